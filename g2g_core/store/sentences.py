"""Queries on sentences: their text and their current state."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from sqlalchemy import Select, bindparam, func, insert, select, update

from g2g_core.store.database import Transaction
from g2g_core.store.predictions import SHOWN
from g2g_core.store.records import OPEN, TRAINED_ON, NewSentence, Status, StoredSentence, graph_from_json
from g2g_core.store.revisions import IDS_PER_QUERY, revision_from_row
from g2g_core.store.tables import predictions, revisions, sentences

_OWN_COLUMNS = StoredSentence._fields[:-2]
_ALL = (
    select(*(sentences.c[name] for name in _OWN_COLUMNS), predictions.c.graph, revisions)
    .select_from(
        sentences.outerjoin(predictions, SHOWN).outerjoin(revisions, revisions.c.id == sentences.c.revision_id)
    )
    .order_by(sentences.c.position)
)
_BY_IDS = _ALL.where(sentences.c.id.in_(bindparam("ids")))


def add(transaction: Transaction, new: Sequence[NewSentence]) -> None:
    blank = {"held_out": False, "flagged": False, "twice": False, "status": "unreviewed", "priority": 0.0}
    if new:
        transaction.execute(
            insert(sentences), [sentence._asdict() | blank | {"position": sentence.id} for sentence in new]
        )


def _load(transaction: Transaction, query: Select[Any], **values: object) -> Iterator[StoredSentence]:
    own = len(_OWN_COLUMNS)
    for row in transaction.execute(query, values):
        revision = revision_from_row(row[own + 1 :]) if row[own + 1] is not None else None
        yield StoredSentence._make((*row[:own], graph_from_json(row[own] or ()), revision))


def by_ids(transaction: Transaction, ids: Collection[int]) -> Iterator[StoredSentence]:
    ordered = sorted(ids)
    for start in range(0, len(ordered), IDS_PER_QUERY):
        yield from _load(transaction, _BY_IDS, ids=ordered[start : start + IDS_PER_QUERY])


def in_corpus(transaction: Transaction) -> Iterator[StoredSentence]:
    return _load(transaction, _ALL.where(sentences.c.in_corpus))


def parallel_set(transaction: Transaction) -> Iterator[StoredSentence]:
    return _load(transaction, _ALL.where(sentences.c.status.in_(TRAINED_ON)))


def partly_settled(transaction: Transaction) -> Iterator[StoredSentence]:
    """Those in which a spot review or a rewrite has decided some words."""
    return _load(transaction, _ALL.where(sentences.c.revision_id.is_not(None), revisions.c.settled.is_not(None)))


def imported_texts(transaction: Transaction) -> list[tuple[int, str, str]]:
    """The corpus as it was imported: each sentence's id, text and document."""
    own = sentences.c
    query = select(own.id, own.conllu, own.document).where(own.in_corpus).order_by(own.position)
    return [(number, text, document) for number, text, document in transaction.execute(query)]


def versions(transaction: Transaction, *, parallel_only: bool = False) -> dict[int, tuple[Any, ...]]:
    """For each sentence, in corpus order, what changes whenever it does: first of all its revision."""
    columns = sentences.c
    query = select(columns.id, columns.revision_id, columns.round_id, columns.flagged, columns.status)
    if parallel_only:
        query = query.where(columns.status.in_(TRAINED_ON))
    return {row[0]: tuple(row[1:]) for row in transaction.execute(query.order_by(columns.position)).all()}


def count_by_status(transaction: Transaction, *, corpus: bool = True) -> dict[Status, int]:
    query = select(sentences.c.status, func.count()).where(sentences.c.in_corpus == corpus)
    return dict(transaction.execute(query.group_by(sentences.c.status)).all())


def count_open(transaction: Transaction) -> int:
    return transaction.scalars(select(func.count()).where(sentences.c.status.in_(OPEN), sentences.c.in_corpus)).one()


def open_by_priority(transaction: Transaction) -> list[int]:
    query = (
        select(sentences.c.id)
        .where(sentences.c.status.in_(OPEN), sentences.c.in_corpus)
        .order_by(sentences.c.priority.desc())
    )
    return list(transaction.scalars(query))


def with_status(transaction: Transaction, status: Status) -> list[int]:
    return list(
        transaction.scalars(select(sentences.c.id).where(sentences.c.status == status).order_by(sentences.c.id))
    )


def untouched(transaction: Transaction) -> list[int]:
    """The sentences that nobody has worked on."""
    worked_on = select(revisions.c.sentence_id)
    return list(transaction.scalars(select(sentences.c.id).where(sentences.c.id.not_in(worked_on))))


def neighbours(transaction: Transaction, ids: Collection[int]) -> list[int]:
    """These sentences, and the ones before and after each."""
    places = transaction.scalars(select(sentences.c.position).where(sentences.c.id.in_(ids)))
    around = {place + step for place in places for step in (-1, 0, 1)}
    return list(transaction.scalars(select(sentences.c.id).where(sentences.c.position.in_(around))))


def last_id(transaction: Transaction) -> int:
    return transaction.scalar(select(func.max(sentences.c.id))) or 0


def documents(transaction: Transaction) -> list[str]:
    return sorted(transaction.scalars(select(sentences.c.document).where(sentences.c.in_corpus).distinct()))


def change(transaction: Transaction, values: Mapping[int, Mapping[str, object]]) -> None:
    """Set the same columns of several sentences."""
    if values:
        rows = [{"number": number, **own} for number, own in values.items()]
        transaction.execute(update(sentences).where(sentences.c.id == bindparam("number")), rows)
