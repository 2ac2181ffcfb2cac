"""The sentences that could match, told from their stored texts and graphs without parsing any."""

import json
from collections.abc import Collection, Sequence

from sqlalchemy import ColumnElement, Text, and_, cast, or_, select

from g2g_core.store.database import Transaction
from g2g_core.store.predictions import SHOWN
from g2g_core.store.tables import predictions, revisions, sentences

Clue = Collection[str]  # a sentence must have one of these

_own = sentences.c
_WITH_WORK = sentences.outerjoin(revisions, revisions.c.id == _own.revision_id)
_HAS_OTHER_TEXT = or_(revisions.c.conllu.is_not(None), revisions.c.wording != _own.wording)


def _has_all(column: ColumnElement[str], clues: Sequence[Clue]) -> ColumnElement[bool]:
    return and_(*(or_(*(column.contains(text, autoescape=True) for text in clue)) for clue in clues))


def candidates(
    transaction: Transaction,
    *,
    in_text: Sequence[Clue],
    labels: Sequence[Clue] = (),
    statuses: Collection[str] = (),
    authors: Collection[str] = (),
    flagged: bool = False,
) -> list[int]:
    """In corpus order. The clues let through more than they must; the other conditions are exact."""
    source, conditions = _WITH_WORK, list[ColumnElement[bool]]([_own.in_corpus])
    if in_text:
        is_unusual = _HAS_OTHER_TEXT | _own.conllu.startswith("# global.columns")
        conditions.append(is_unusual | _has_all(_own.conllu, in_text))
    # Earlier formats escaped other letters in JSON.
    if quoted := [list(map(json.dumps, clue)) for clue in labels if all(map(str.isascii, clue))]:
        source = source.outerjoin(predictions, SHOWN)
        conditions.append(_own.revision_id.is_not(None) | _has_all(cast(predictions.c.graph, Text), quoted))
    conditions += [_own.status.in_(statuses)] * bool(statuses) + [revisions.c.author.in_(authors)] * bool(authors)
    conditions += [_own.flagged] * flagged
    return list(transaction.scalars(select(_own.id).select_from(source).where(*conditions).order_by(_own.position)))


def with_other_text(transaction: Transaction) -> set[int]:
    """Those that are not shown as they were imported."""
    return set(transaction.scalars(select(_own.id).select_from(_WITH_WORK).where(_HAS_OTHER_TEXT)))


def authors(transaction: Transaction) -> list[str]:
    return list(transaction.scalars(select(revisions.c.author).distinct()))
