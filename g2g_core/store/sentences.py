"""Queries on sentences: their current state, the queue, flags and comments."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

from sqlalchemy import ColumnElement, and_, func, insert, select, update

from g2g_core.store.database import Transaction
from g2g_core.store.records import OPEN, TRAINED_ON, Comment, NewSentence, Status, StoredSentence, graph_from_json
from g2g_core.store.revisions import revision_from_row
from g2g_core.store.tables import comments, predictions, revisions, sentences

_IDS_PER_QUERY = 10_000
_OWN_COLUMNS = StoredSentence._fields[:-2]


def add(transaction: Transaction, new: Sequence[NewSentence]) -> None:
    blank = {"held_out": False, "flagged": False, "status": "unreviewed", "priority": 0.0}
    transaction.execute(insert(sentences), [sentence._asdict() | blank for sentence in new])


def _load(transaction: Transaction, *conditions: ColumnElement[bool]) -> Iterator[StoredSentence]:
    current = and_(predictions.c.sentence_id == sentences.c.id, predictions.c.round_id == sentences.c.round_id)
    query = (
        select(*(sentences.c[name] for name in _OWN_COLUMNS), predictions.c.graph, revisions)
        .select_from(
            sentences.outerjoin(predictions, current).outerjoin(revisions, revisions.c.id == sentences.c.revision_id)
        )
        .where(*conditions)
        .order_by(sentences.c.id)
    )
    own = len(_OWN_COLUMNS)
    for row in transaction.execute(query):
        revision = revision_from_row(row[own + 1 :]) if row[own + 1] is not None else None
        yield StoredSentence._make((*row[:own], graph_from_json(row[own] or ()), revision))


def by_ids(transaction: Transaction, ids: Collection[int]) -> Iterator[StoredSentence]:
    ordered = sorted(ids)
    for start in range(0, len(ordered), _IDS_PER_QUERY):
        yield from _load(transaction, sentences.c.id.in_(ordered[start : start + _IDS_PER_QUERY]))


def in_corpus(transaction: Transaction) -> Iterator[StoredSentence]:
    return _load(transaction, sentences.c.in_corpus)


def parallel_set(transaction: Transaction) -> Iterator[StoredSentence]:
    return _load(transaction, sentences.c.status.in_(TRAINED_ON))


def imported_texts(transaction: Transaction) -> list[tuple[int, str]]:
    """The corpus as it was imported."""
    query = select(sentences.c.id, sentences.c.conllu).where(sentences.c.in_corpus).order_by(sentences.c.id)
    return [(number, text) for number, text in transaction.execute(query)]


def versions(transaction: Transaction, *, parallel_only: bool = False) -> dict[int, tuple[Any, ...]]:
    """For each sentence, its revision, round and flag: they change whenever it does."""
    columns = sentences.c
    query = select(columns.id, columns.revision_id, columns.round_id, columns.flagged)
    if parallel_only:
        query = query.where(columns.status.in_(TRAINED_ON))
    return {row[0]: tuple(row[1:]) for row in transaction.execute(query).all()}


def count_by_status(transaction: Transaction, *, corpus: bool = True) -> dict[Status, int]:
    query = select(sentences.c.status, func.count()).where(sentences.c.in_corpus == corpus)
    return dict(transaction.execute(query.group_by(sentences.c.status)).all())


def count_open(transaction: Transaction) -> int:
    return transaction.scalars(select(func.count()).where(sentences.c.status.in_(OPEN))).one()


def queue(transaction: Transaction, size: int) -> list[int]:
    """Unfinished drafts, then the most doubtful sentences, then the skipped ones in the order they were skipped."""
    columns = sentences.c
    parts = (
        ("draft", columns.priority.desc()),
        ("unreviewed", columns.priority.desc()),
        ("skipped", columns.revision_id),
    )
    ids: list[int] = []
    for status, order in parts:
        if len(ids) < size:
            query = select(columns.id).where(columns.status == status).order_by(order).limit(size - len(ids))
            ids += transaction.scalars(query)
    return ids


def open_by_priority(transaction: Transaction) -> list[int]:
    query = select(sentences.c.id).where(sentences.c.status.in_(OPEN)).order_by(sentences.c.priority.desc())
    return list(transaction.scalars(query))


def hold_out(transaction: Transaction, ids: Collection[int]) -> None:
    transaction.execute(update(sentences).where(sentences.c.id.in_(ids)).values(held_out=True))


def set_flag(transaction: Transaction, sentence_id: int, *, flagged: bool) -> None:
    transaction.execute(update(sentences).where(sentences.c.id == sentence_id).values(flagged=flagged))


def add_comment(transaction: Transaction, comment: Comment) -> None:
    """A comment that arrives twice is stored once."""
    same = select(comments.c.id).where(comments.c.writer == comment.writer, comments.c.number == comment.number)
    if transaction.scalar(same) is None:
        transaction.execute(insert(comments).values(comment._asdict()))


def comments_on(transaction: Transaction, sentence_id: int) -> list[Comment]:
    query = select(*(comments.c[name] for name in Comment._fields)).where(comments.c.sentence_id == sentence_id)
    return [Comment._make(row) for row in transaction.execute(query.order_by(comments.c.id))]
