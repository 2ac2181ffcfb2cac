"""Before a search parses anything, the database rules out the sentences that lack a word or a label that it names."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from g2g_core.patterns.clauses import Clauses
from g2g_core.patterns.features import COLUMNS
from g2g_core.patterns.pattern import parse_pattern
from g2g_core.patterns.rules import Rule
from g2g_core.store import rule_sets, sentences
from g2g_core.store.database import Transaction
from g2g_core.store.exchange.renames import RenameLog
from g2g_core.store.search import candidates
from g2g_core.store.search.candidates import Clue
from g2g_core.workflow.corpus.search import Filters, folded
from g2g_core.workflow.project.paging import StoredEntries
from g2g_core.workflow.project.project import Entry

_MOST_CLUES, _MOST_CHOICES, _LONGEST = 6, 20, 200  # beyond these, the database would be slower than the search
_TEXT_COMMENT = re.compile(r"^# text = \S", re.MULTILINE)


def narrowed(transaction: Transaction, filters: Filters, pattern: str) -> list[int]:
    """In corpus order: every sentence that passes and matches, and some others."""
    parsed = parse_pattern(pattern) if pattern.strip() else None
    blocks = [parsed.wanted, *parsed.required] if parsed else []
    labels = [filters.labels, *(clue for block in blocks for clue in _labels(block, in_source=False))]
    shows_stored_labels = not rule_sets.in_force(transaction).rules and not RenameLog(transaction).last_moment
    ids = candidates.candidates(
        transaction,
        in_text=_usable(clue for block in blocks for clue in (*_words(block), *_labels(block, in_source=True))),
        labels=_usable(labels) if shows_stored_labels else [],
        statuses=filters.statuses,
        authors=filters.annotators,
        flagged=filters.flagged,
    )
    return _with_text(transaction, ids, pieces) if (pieces := folded(filters.text).split()) else ids


def where_rules_may_match(entries: Sequence[Entry], rules: Iterable[Rule]) -> Sequence[Entry]:
    """Those in memory are all left in. Target labels rule out nothing, since an earlier rule may give them."""
    if not isinstance(entries, StoredEntries):
        return entries
    with entries.project.database.reading() as transaction:
        ruled_out = set(sentences.corpus_ids(transaction))
        for block in (rule.pattern.wanted for rule in rules):
            clues = _usable([*_words(block), *_labels(block, in_source=True)])
            ruled_out.difference_update(candidates.candidates(transaction, in_text=clues))
    return replace(entries, ids=[number for number in entries.ids if number not in ruled_out])


def _words(block: Clauses) -> Iterator[Clue]:
    """A value that begins with “_” may stand for what no line has."""
    for name, values in (feature for features in block.nodes.values() for feature in features):
        if values and values.only and not any(text.startswith("_") for text in values.only):
            yield [f"\t{text}\t" for text in values.only] if name in COLUMNS else values.only


def _labels(block: Clauses, *, in_source: bool) -> Iterator[Clue]:
    return (edge.labels.only for edge in block.edges if edge.in_source == in_source and edge.labels.only)


def _usable(clues: Iterable[Clue]) -> list[Clue]:
    fit = (clue for clue in clues if all(len(text) <= _LONGEST and "\0" not in text for text in clue))
    return [clue for clue in fit if 0 < len(clue) <= _MOST_CHOICES][:_MOST_CLUES]


def _with_text(transaction: Transaction, ids: Sequence[int], pieces: Sequence[str]) -> list[int]:
    """Not in SQL, which folds the case of few letters. With no `# text`, a piece may span several words."""
    edited = candidates.with_other_text(transaction)
    return [
        number
        for number, text, _ in sentences.imported_texts(transaction, ids)
        if number in edited
        or not _TEXT_COMMENT.search(text)
        or all(map(folded(f"sentence {number} {text}").__contains__, pieces))
    ]
