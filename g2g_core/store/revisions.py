"""Human work: a list that is only ever appended to."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

from sqlalchemy import ColumnElement, func, insert, select, update

from g2g_core.store.database import Transaction
from g2g_core.store.records import TRAINED_ON, Revision, Step, graph_from_json
from g2g_core.store.tables import revisions, sentences

IDS_PER_QUERY = 10_000
_COLUMNS = tuple(revisions.c.keys())


def revision_from_row(row: Sequence[Any]) -> Revision:
    fields = dict(zip(_COLUMNS, row, strict=True))
    if fields["target"] is not None:
        fields["target"] = graph_from_json(fields["target"])
    if fields["settled"] is not None:
        fields["settled"] = tuple(fields["settled"])
    return Revision(**fields)


def append(transaction: Transaction, revision: Revision) -> Revision:
    """Store it and, unless it is refused or private, make it the sentence's current revision."""
    values = {name: getattr(revision, name) for name in _COLUMNS if name != "id"}
    values["target"] = None if revision.target is None else revision.target.arcs
    stored = replace(revision, id=transaction.scalars(insert(revisions).returning(revisions.c.id), values).one())
    if not (stored.refused or stored.private):
        current = update(sentences).where(sentences.c.id == stored.sentence_id)
        transaction.execute(current, {"revision_id": stored.id, "status": stored.sentence_status})
    return stored


def _select(transaction: Transaction, *conditions: ColumnElement[bool]) -> list[Revision]:
    rows = transaction.execute(select(revisions).where(*conditions).order_by(revisions.c.id))
    return [revision_from_row(row) for row in rows]


def history(transaction: Transaction, sentence_id: int) -> list[Revision]:
    """Oldest first."""
    return _select(transaction, revisions.c.sentence_id == sentence_id)


def by_id(transaction: Transaction, revision_id: int) -> Revision:
    return _select(transaction, revisions.c.id == revision_id)[0]


def by_writer(transaction: Transaction, writer: str) -> list[Revision]:
    return _select(transaction, revisions.c.writer == writer)


def by_ids(transaction: Transaction, ids: Collection[int]) -> list[Revision]:
    ordered = sorted(ids)
    parts = (ordered[start : start + IDS_PER_QUERY] for start in range(0, len(ordered), IDS_PER_QUERY))
    return [revision for part in parts for revision in _select(transaction, revisions.c.id.in_(part))]


def last_id(transaction: Transaction) -> int:
    return transaction.scalar(select(func.max(revisions.c.id))) or 0


def made_after(transaction: Transaction, revision_id: int) -> dict[int, int]:
    """The sentence of each later revision."""
    query = select(revisions.c.id, revisions.c.sentence_id).where(revisions.c.id > revision_id)
    return dict(transaction.execute(query).all())


def private(transaction: Transaction, sentence_id: int | None = None) -> list[Revision]:
    one = [revisions.c.sentence_id == sentence_id] if sentence_id else []
    return _select(transaction, revisions.c.private, ~revisions.c.refused, *one)


def activity(transaction: Transaction) -> list[Step]:
    """Every save from the editor, oldest first, without its graph."""
    own = revisions.c
    query = select(own.id, own.sentence_id, own.author, own.created, own.status, own.settled, sentences.c.words)
    query = query.join(sentences).where(own.origin.in_(("editor", "adjudication")), ~own.refused).order_by(own.id)
    return [Step._make(row) for row in transaction.execute(query)]


def count_reviewed_since(transaction: Transaction, moment: float) -> int:
    """The sentences that people have accepted or spot-reviewed."""
    own = revisions.c
    query = select(func.count(own.sentence_id.distinct())).where(own.created > moment, ~own.refused, ~own.private)
    by_hand = own.origin.in_(("editor", "agreement", "adjudication"))
    return transaction.scalars(query.where(by_hand, own.status.in_(("spot", *TRAINED_ON)))).one()


def pin_words(transaction: Transaction, sentence_id: int, conllu: str) -> None:
    """Before the imported text is replaced, the revisions that rely on it get a copy."""
    relying = revisions.c.sentence_id == sentence_id, revisions.c.conllu.is_(None), revisions.c.target.is_not(None)
    transaction.execute(update(revisions).where(*relying).values(conllu=conllu))


def sent_since(transaction: Transaction, writer: str, number: int, sentence_id: int) -> list[Revision]:
    """The writer's revisions of a sentence with this number or a later one."""
    columns = revisions.c
    return _select(transaction, columns.writer == writer, columns.number >= number, columns.sentence_id == sentence_id)
