"""The project's lexicon. It may have ten thousand senses, so a process reads it only when its version has changed."""

import time
import uuid

from g2g_core.graphs.lexicon import Lexicon, Sense
from g2g_core.store.database import Transaction
from g2g_core.store.properties import Property
from g2g_core.store.renames import RenameLog

_SENSES = Property("lexicon", list[tuple[Sense, float]], [])  # each with the time of its labels: see `renames.py`
_ABOUT = Property("lexicon_about", tuple[str, str], ("", ""))  # its version, and its source
_MOST_KEPT = 4
_read: dict[tuple[str, float], Lexicon] = {}


def current(transaction: Transaction) -> Lexicon:
    version, source = _ABOUT.get(transaction)
    if not version:
        return Lexicon()
    log = RenameLog(transaction)
    if (lexicon := _read.get((version, log.last_moment))) is None:
        lexicon = Lexicon((_as_today(*one, log) for one in _SENSES.get(transaction)), source)
        if len(_read) >= _MOST_KEPT:
            _read.clear()
        _read[version, log.last_moment] = lexicon
    return lexicon


def _as_today(sense: Sense, moment: float, log: RenameLog) -> Sense:
    return sense.relabelled(renamed) if (renamed := log.since(moment)) else sense


def replace(transaction: Transaction, lexicon: Lexicon) -> None:
    """A sense that has not changed keeps its stored labels and their time, so that a merge can be undone in it."""
    log = RenameLog(transaction)
    known = {_as_today(*one, log): one for one in _SENSES.get(transaction)}
    now = max(time.time(), log.last_moment)
    _SENSES.set(transaction, [known.get(sense, (sense, now)) for sense in lexicon])
    _ABOUT.set(transaction, (uuid.uuid4().hex, lexicon.source))
