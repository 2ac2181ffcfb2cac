"""Human work: a list that is only ever appended to."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from sqlalchemy import ColumnElement, insert, select, update

from g2g_core.store.database import Transaction
from g2g_core.store.records import Revision, graph_from_json
from g2g_core.store.tables import revisions, sentences

_COLUMNS = tuple(revisions.c.keys())


def revision_from_row(row: Sequence[Any]) -> Revision:
    fields = dict(zip(_COLUMNS, row, strict=True))
    if fields["target"] is not None:
        fields["target"] = graph_from_json(fields["target"])
    if fields["settled"] is not None:
        fields["settled"] = tuple(fields["settled"])
    return Revision(**fields)


def append(transaction: Transaction, revision: Revision) -> Revision:
    """Store it and, unless it is refused, make it the sentence's current revision."""
    values = {name: getattr(revision, name) for name in _COLUMNS if name != "id"}
    values["target"] = None if revision.target is None else revision.target.arcs
    stored = replace(revision, id=transaction.scalars(insert(revisions).returning(revisions.c.id), values).one())
    if not stored.refused:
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


def sent_since(transaction: Transaction, writer: str, number: int, sentence_id: int) -> list[Revision]:
    """The writer's revisions of a sentence with this number or a later one."""
    columns = revisions.c
    return _select(transaction, columns.writer == writer, columns.number >= number, columns.sentence_id == sentence_id)
