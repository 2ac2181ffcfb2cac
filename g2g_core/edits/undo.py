"""The list of changes to many sentences, and undoing one of them.

Each kind is taken back by its own module. Whatever a change did to graphs is taken back by `reversal.py`.
"""

from typing import NamedTuple

from g2g_core.edits import labels, segmentation, sources
from g2g_core.edits.bulk import BulkChange, Outcome
from g2g_core.edits.reversal import Reversal, plan_reversal
from g2g_core.formats.disk_list import chunks
from g2g_core.graphs.errors import G2GError
from g2g_core.project.corpus import ProjectState
from g2g_core.project.project import Project
from g2g_core.rounds.schedule import all_rounds
from g2g_core.store import bulk_changes, exchanged, predictions, resegmentations, revisions, sentences
from g2g_core.store.accounts import Role
from g2g_core.store.bulk_changes import BulkRecord
from g2g_core.store.database import Transaction
from g2g_core.store.records import OF_LABELS, RESEGMENTATIONS, Cause
from g2g_core.store.records import kind_title as kind_title

_OF_THE_SOURCE = ("addition", "new release")


class Listed(NamedTuple):
    record: BulkRecord
    obstacle: str  # why it cannot be undone. `plan_undo` may find another, since it compares the sentences' words.

    @property
    def kind(self) -> str:
        return kind_title(self.record.kind)

    @property
    def changes_source(self) -> bool:
        return self.record.kind in _OF_THE_SOURCE

    @property
    def came_from_files(self) -> bool:
        return self.changes_source or self.record.kind == "import"

    @property
    def changes_labels(self) -> bool:
        return self.record.kind in OF_LABELS

    @property
    def is_resegmentation(self) -> bool:
        return self.record.kind in RESEGMENTATIONS

    @property
    def role(self) -> Role:
        """Who may undo it."""
        return "lead" if self.changes_source or self.changes_labels else "adjudicator"

    @property
    def title(self) -> str:
        return f"Change {self.record.id}, {self.kind}: {self.record.description}"

    @property
    def extent(self) -> str:
        count, author = self.record.sentences, self.record.author
        return f"{count:,} sentence{'s' * (count != 1)}" + f", by {author}" * bool(author)

    @property
    def question(self) -> str:
        if self.changes_source:
            effect = (
                "The source goes back to what it was. People's work stays; on sentences that leave, outside the corpus."
            )
        elif self.changes_labels:
            effect = "It gets its old name everywhere." if self.record.kind == "rename" else labels.LATER_WORK
        elif self.is_resegmentation:
            effect = segmentation.ON_UNDOING[self.record.kind]
        else:
            effect = "Words that someone has changed or checked since stay as they are."
        return f"{self.title} ({self.extent}) will be undone. {effect}"


def listed(project: Project) -> list[Listed]:
    """Newest first."""
    with project.database.reading() as transaction:
        return _listed(transaction)


def _listed(transaction: Transaction) -> list[Listed]:
    records, kept = bulk_changes.newest_first(transaction), bulk_changes.with_something_kept(transaction)
    of_source = next((one.id for one in records if one.kind in _OF_THE_SOURCE and not one.undone), 0)
    of_labels = next((one.id for one in records if one.kind in OF_LABELS and not one.undone), 0)
    update = next((one.id for one in records if one.kind == "new release" and not one.undone), 0)
    standing = {one.change_id: one for one in resegmentations.standing(transaction)}
    retired_by = {number: one.change_id for one in standing.values() for number in one.old}

    def newest_that_rests_on(record: BulkRecord) -> int:
        if record.kind in _OF_THE_SOURCE:
            return max(of_source, max(standing, default=0))
        if record.kind in OF_LABELS:
            return of_labels
        made = standing[record.id].new if record.id in standing else ()
        return max((max(update, retired_by.get(number, 0)) for number in made), default=0)

    def obstacle(record: BulkRecord) -> str:
        if record.undone:
            return "It has been undone."
        if record.kind == "undo":
            return "It is an undo."
        if record.kind in _OF_THE_SOURCE and record.id not in kept:
            return "An earlier version of G2G Annotator made it."
        return f"Undo change {later} first." if (later := newest_that_rests_on(record)) > record.id else ""

    return [Listed(record, obstacle(record)) for record in records]


def plan_undo(project: Project, change_id: int | None = None) -> tuple[Listed, BulkChange]:
    """By default of the newest change that can be undone. An order that cannot work is refused here."""
    project.require("adjudicator")
    all_rounds(project)  # clears a dead round out of the way
    with project.database.reading() as transaction:
        chosen, planned_at = _undoable(transaction, change_id), ProjectState.of(transaction)
        planned = _reversal(project, transaction, chosen)
    number = chosen.record.id

    def store(transaction: Transaction, cause: Cause) -> Outcome:
        _undoable(transaction, number)
        reversal = planned if ProjectState.of(transaction) == planned_at else _reversal(project, transaction, chosen)
        bulk_changes.change(transaction, number, undone=True)
        if chosen.changes_labels:
            return labels.undo_relabelling(project, transaction, chosen.record)
        if chosen.is_resegmentation:
            return segmentation.undo_resegmentation(project, transaction, number)
        reversal.append(transaction, cause)
        if chosen.changes_source:
            return sources.undo_source_change(project, transaction, chosen.record)
        if chosen.record.kind == "import":
            reversal = _undo_rest_of_import(transaction, number, reversal)
        predictions.show_newest(transaction, reversal.put_back)  # rounds pass over a sentence while it is accepted
        count, left = len(reversal.put_back), len(reversal.left)
        stays = f" In {left:,}, what people have changed since stays." * bool(left)
        return Outcome(count, f"Put back {count:,} sentence{'s' * (count != 1)}.{stays}")

    return chosen, BulkChange("undo", f"change {number}", chosen.role, store, labels.afterwards(project))


def _undoable(transaction: Transaction, change_id: int | None) -> Listed:
    found = [one for one in _listed(transaction) if one.record.id == change_id or not (change_id or one.obstacle)]
    if not found:
        raise G2GError(f"This project has no change {change_id}." if change_id else "There is no change to undo.")
    if found[0].obstacle:
        raise G2GError(f"Change {change_id} cannot be undone. {found[0].obstacle}")
    return found[0]


def _reversal(project: Project, transaction: Transaction, chosen: Listed) -> Reversal:
    if chosen.changes_labels or chosen.is_resegmentation:  # these changed no stored graph
        return Reversal((), set(), set())
    return plan_reversal(project, transaction, chosen.record.id)


def _undo_rest_of_import(transaction: Transaction, change_id: int, reversal: Reversal) -> Reversal:
    """End the conflicts that it began, bring back double annotation, and forget that its file has come in."""
    put_back, left = set(reversal.put_back), set(reversal.left)
    for part in chunks(bulk_changes.take(transaction, change_id, "sentences")):
        rows = {row["id"]: row for row in part}
        for stored in sentences.by_ids(transaction, rows.keys() - put_back - left):
            later = [one for one in revisions.history(transaction, stored.id) if one.id > rows[stored.id]["made"]]
            is_ruled_on = any(one.origin in ("adjudication", "import") and not one.cause for one in later)
            if stored.status == "conflict" and not is_ruled_on:
                sentences.change(transaction, {stored.id: {"status": stored.status_of_work}})
                put_back.add(stored.id)
            else:
                left.add(stored.id)
        sentences.change(
            transaction, {key: {"twice": True} for key in rows.keys() & put_back - left if rows[key]["twice"]}
        )
    exchanged.forget(transaction, change_id, put_back)
    return Reversal(reversal.new, put_back, left)
