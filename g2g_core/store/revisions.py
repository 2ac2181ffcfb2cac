"""People's work on sentences. Revisions are only ever appended; `project/word_states.py` reads them word by word."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

from sqlalchemy import Boolean, ColumnElement, bindparam, case, func, insert, select, update

from g2g_core.graphs.graph import changed_nodes
from g2g_core.store.database import Transaction
from g2g_core.store.records import (
    OF_LABELS,
    RESEGMENTATIONS,
    TRAINED_ON,
    Cause,
    DatedArc,
    Mark,
    Revision,
    Step,
    graph_from_json,
)
from g2g_core.store.renames import RenameLog
from g2g_core.store.tables import bulk_changes, revisions, sentences
from g2g_core.store.token_hashes import check_revisions, in_parts

COLUMNS = (*revisions.c, bulk_changes.c.kind, bulk_changes.c.author)
CAUSED_BY = bulk_changes.c.id == revisions.c.change_id
BY_HAND = revisions.c.change_id.is_(None)
_DECISIONS = select(bulk_changes.c.id).where(bulk_changes.c.kind == "decision", ~bulk_changes.c.undone).correlate(None)
LOOKED_AT = BY_HAND | revisions.c.change_id.in_(_DECISIONS)
_RESEGMENTING = select(bulk_changes.c.id).where(bulk_changes.c.kind.in_(RESEGMENTATIONS)).correlate(None)
# Work from before a split or a join.
INHERITED = revisions.c.change_id.in_(_RESEGMENTING) & (revisions.c.origin != "model")
_NOT_OF_LABELS = BY_HAND | bulk_changes.c.kind.not_in(OF_LABELS)
_NAMES = tuple(revisions.c.keys())
_ALL = select(*COLUMNS).select_from(revisions.outerjoin(bulk_changes, CAUSED_BY)).order_by(revisions.c.id)


def revision_from_row(row: Sequence[Any], renames: RenameLog) -> Revision:
    fields = dict(zip(_NAMES, row[:-2], strict=True))
    earlier, fields["earlier_labels"] = fields["earlier_labels"], ()
    if fields["target"] is not None and (earlier or renames.since(fields["created"])):
        words = {arc[1] for arc in earlier or ()}
        own = ((*arc, fields["created"]) for arc in fields["target"] if arc[1] not in words)
        arcs = list(map(DatedArc._make, (*(earlier or ()), *own)))
        renamed = {arc.dependent for arc in arcs if renames.has_touched(arc)}
        fields["target"] = renames.today(arcs)
        fields["earlier_labels"] = tuple(arc for arc in arcs if arc.dependent in renamed)
    elif fields["target"] is not None:
        fields["target"] = graph_from_json(fields["target"])
    if fields["settled"] is not None:
        fields["settled"] = tuple(fields["settled"])
    fields["held"], fields["marks"] = tuple(fields["held"]), tuple(map(Mark._make, fields["marks"]))
    fields["heads"] = tuple(map(Mark._make, fields["heads"] or ()))
    change_id = fields.pop("change_id")
    return Revision(**fields, cause=Cause(change_id, *row[-2:]) if change_id else None)


def _row(revision: Revision, renames: RenameLog) -> dict[str, object]:
    values = {name: getattr(revision, name) for name in _NAMES if name not in ("id", "change_id")}
    values |= {"earlier_labels": None, "change_id": revision.cause.change_id if revision.cause else None}
    if revision.target is not None:
        values["target"] = revision.target.parts
        if revision.earlier_labels:  # they hold only for the words that still have those arcs
            changed = changed_nodes(renames.today(revision.earlier_labels), revision.target)
            values["earlier_labels"] = [arc for arc in revision.earlier_labels if arc.dependent not in changed]
    return values


def append(transaction: Transaction, revision: Revision) -> Revision:
    return append_all(transaction, [revision])[0]


def append_all(transaction: Transaction, new: Sequence[Revision]) -> list[Revision]:
    """Each becomes current, and gives its sentence's status, unless it is refused or private or only records a rename.

    A bulk change neither ends a conflict nor brings a retired sentence back.
    """
    if not new:
        return []
    check_revisions(transaction, new)
    adding = insert(revisions).returning(revisions.c.sentence_id, revisions.c.number, revisions.c.id)
    renames = RenameLog(transaction)
    ids = {row[:2]: row.id for row in transaction.execute(adding, [_row(one, renames) for one in new])}
    stored = [replace(one, id=ids[one.sentence_id, one.number]) for one in new]
    current = [
        {"number": one.sentence_id, "revision_id": one.id, "own": one.sentence_status, "is_bulk": bool(one.cause)}
        for one in stored
        if not (one.refused or one.private or (one.cause and one.cause.kind in OF_LABELS))
    ]
    if current:
        status = sentences.c.status
        stays = bindparam("is_bulk", type_=Boolean) & ((status == "conflict") | (status == "retired"))
        changed = update(sentences).where(sentences.c.id == bindparam("number"))
        transaction.execute(
            changed.values(status=case((stays, status), else_=bindparam("own", type_=status.type))), current
        )
    return stored


def _select(transaction: Transaction, *conditions: ColumnElement[bool]) -> list[Revision]:
    renames = RenameLog(transaction)
    return [revision_from_row(row, renames) for row in transaction.execute(_ALL.where(*conditions))]


def history(transaction: Transaction, sentence_id: int, *, with_renames: bool = False) -> list[Revision]:
    """Oldest first."""
    wanted = _NOT_OF_LABELS | ~bulk_changes.c.undone if with_renames else _NOT_OF_LABELS
    return _select(transaction, revisions.c.sentence_id == sentence_id, wanted)


def by_ids(transaction: Transaction, ids: Collection[int]) -> list[Revision]:
    return [revision for part in in_parts(ids) for revision in _select(transaction, revisions.c.id.in_(part))]


def sentences_in_change(transaction: Transaction, change_id: int) -> list[int]:
    query = select(revisions.c.sentence_id).where(
        (revisions.c.change_id == change_id) | (revisions.c.writer == f"bulk-{change_id}")
    )
    return sorted(set(transaction.scalars(query)))


def not_refused(transaction: Transaction, sentence_ids: Sequence[int]) -> list[Revision]:
    """Oldest first."""
    wanted = revisions.c.sentence_id.in_(sentence_ids)
    return _select(transaction, wanted, _NOT_OF_LABELS, ~revisions.c.refused)


def reviews_behind(transaction: Transaction) -> dict[int, int]:
    """For each revision that a bulk change made from people's work, the revision of that work."""
    own, work = revisions.c, revisions.alias().c
    before = (
        work.sentence_id == own.sentence_id,
        work.id <= own.id,
        work.change_id.is_(None) | work.change_id.in_(_DECISIONS) | work.change_id.in_(_RESEGMENTING),
    )
    last = select(func.max(work.id)).where(*before, ~work.refused, ~work.private).scalar_subquery()
    return dict(transaction.execute(select(own.id, last).where(~BY_HAND, own.origin != "model")).all())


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
    query = query.join(sentences).where(own.origin.in_(("editor", "adjudication")), BY_HAND, ~own.refused)
    query = query.order_by(own.id)
    return [Step._make(row) for row in transaction.execute(query)]


def count_reviewed_since(transaction: Transaction, moment: float, without: Collection[int]) -> int:
    """The sentences that people have accepted or spot-reviewed."""
    own = revisions.c
    query = select(own.sentence_id).where(own.created > moment, ~own.refused, ~own.private)
    by_hand = BY_HAND & (own.origin != "parallel set")
    return len(
        set(transaction.scalars(query.where(by_hand, own.status.in_(("spot", *TRAINED_ON))))).difference(without)
    )


def sent_since(transaction: Transaction, writer: str, number: int, sentence_id: int) -> list[Revision]:
    """The writer's revisions of a sentence with this number or a later one."""
    columns = revisions.c
    return _select(transaction, columns.writer == writer, columns.number >= number, columns.sentence_id == sentence_id)
