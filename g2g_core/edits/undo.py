"""Take an import back, in each sentence that nobody has worked on since.

The list of bulk changes, and taking one back.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

from g2g_core.edits import labels as relabelling
from g2g_core.edits import labels as taking_back
from g2g_core.edits import rewrites, sources
from g2g_core.edits import segmentation as resegmentation
from g2g_core.edits.bulk import BulkChange, Outcome
from g2g_core.edits.rewrites import caused, still_standing
from g2g_core.formats.disk_list import chunks
from g2g_core.graphs.errors import G2GError
from g2g_core.project.project import Project
from g2g_core.rounds.schedule import all_rounds
from g2g_core.store import bulk_changes, exchanged, predictions, resegmentations, revisions, sentences
from g2g_core.store.accounts import Role
from g2g_core.store.bulk_changes import BulkRecord
from g2g_core.store.database import Transaction
from g2g_core.store.records import OF_LABELS, RESEGMENTATIONS, Cause


def undo_import(transaction: Transaction, change_id: int, cause: Cause) -> Outcome:
    rows = bulk_changes.take(transaction, change_id, "sentences")
    count = sum(_put_back(transaction, change_id, {row["id"]: row for row in part}, cause) for part in chunks(rows))
    left = f" Left alone, having changed since the import: {len(rows) - count:,}." * (count < len(rows))
    return Outcome(count, f"Put back {count:,} sentence{'s' * (count != 1)}.{left}")


def _put_back(transaction: Transaction, change_id: int, rows: Mapping[int, Mapping[str, Any]], cause: Cause) -> int:
    new, undone = [], []
    for stored in sentences.by_ids(transaction, rows):
        history, row = revisions.history(transaction, stored.id), rows[stored.id]
        made = next(one for one in history if one.id == row["made"])
        standing = still_standing(one for one in history if not (one.refused or one.private))
        if made.refused:
            is_ruled_on = any(one.id > made.id and one.origin in ("adjudication", "import") for one in history)
            if stored.status == "conflict" and not is_ruled_on:
                undone.append(stored.id)
        elif (
            standing[-1:] == [made]
            and stored.status not in ("conflict", "retired")
            and stored.token_hash == row["token_hash"]
        ):
            new.append(caused(standing[-2] if standing[1:] else None, stored, cause))
            undone.append(stored.id)
    revisions.append_all(transaction, new)
    sentences.change(transaction, {key: {name: rows[key][name] for name in ("status", "twice")} for key in undone})
    predictions.show_newest(transaction, undone)
    exchanged.forget(transaction, change_id, undone)
    return len(undone)


_OF_THE_SOURCE = ("addition", "new release")


class Listed(NamedTuple):
    record: BulkRecord
    obstacle: str  # why it cannot be undone, if it cannot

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
        return f"Change {self.record.id}, {self.record.kind}: {self.record.description}"

    @property
    def extent(self) -> str:
        count, author = self.record.sentences, self.record.author
        return f"{count:,} sentence{'s' * (count != 1)}" + f", by {author}" * bool(author)

    @property
    def question(self) -> str:
        effect = (
            "The source goes back to what it was. People's work stays; on sentences that leave, outside the corpus."
            if self.changes_source
            else "Sentences that someone has worked on since stay as they are."
        )
        if self.changes_labels:
            effect = "It gets its old name everywhere." if self.record.kind == "rename" else taking_back.LATER_WORK
        if self.is_resegmentation:
            effect = resegmentation.ON_UNDOING[self.record.kind]
        return f"{self.title} ({self.extent}) will be undone. {effect}"


def listed(project: Project) -> list[Listed]:
    """Newest first."""
    with project.database.reading() as transaction:
        return _listed(transaction)


def _listed(transaction: Transaction) -> list[Listed]:
    records, kept = bulk_changes.newest_first(transaction), bulk_changes.with_something_kept(transaction)
    source = next((one.id for one in records if one.kind in _OF_THE_SOURCE and not one.undone), None)
    labels = next((one.id for one in records if one.kind in OF_LABELS and not one.undone), None)
    standing = {one.change_id: one for one in resegmentations.standing(transaction)}
    retired_by = {number: one.change_id for one in standing.values() for number in one.old}
    release = next((one.id for one in records if one.kind == "new release" and not one.undone), 0)

    def resting_on(record: BulkRecord) -> int:
        """The newest change that has taken over its sentences, if one has."""
        if record.kind in _OF_THE_SOURCE:
            return max(source or 0, max(standing, default=0))
        if record.kind in OF_LABELS:
            return labels or 0
        made = standing[record.id].new if record.id in standing else ()
        return max((max(release, retired_by.get(number, 0)) for number in made), default=0)

    def obstacle(record: BulkRecord) -> str:
        if record.undone:
            return "It has been undone."
        if record.kind == "undo":
            return "It is an undo."
        if record.kind in _OF_THE_SOURCE and record.id not in kept:
            return "An earlier version of G2G Annotator made it."
        return f"Undo change {later} first." if (later := resting_on(record)) > record.id else ""

    return [Listed(record, obstacle(record)) for record in records]


def _undoable(transaction: Transaction, change_id: int | None) -> Listed:
    found = [one for one in _listed(transaction) if one.record.id == change_id or not (change_id or one.obstacle)]
    if not found:
        raise G2GError(f"This project has no change {change_id}." if change_id else "There is no change to undo.")
    if found[0].obstacle:
        raise G2GError(f"Change {change_id} cannot be undone. {found[0].obstacle}")
    return found[0]


def plan_undo(project: Project, change_id: int | None = None) -> tuple[Listed, BulkChange]:
    """By default of the newest change that can be undone."""
    project.require("adjudicator")
    all_rounds(project)  # clears a dead round out of the way
    with project.database.reading() as transaction:
        chosen = _undoable(transaction, change_id)
    number = chosen.record.id

    def store(transaction: Transaction, cause: Cause) -> Outcome:
        _undoable(transaction, number)
        bulk_changes.change(transaction, number, undone=True)
        if chosen.changes_source:
            return sources.undo_source_change(project, transaction, chosen.record)
        if chosen.changes_labels:
            return taking_back.undo_relabelling(project, transaction, chosen.record)
        if chosen.is_resegmentation:
            return resegmentation.undo_resegmentation(project, transaction, number)
        if chosen.record.kind == "import":
            return undo_import(transaction, number, cause)
        return rewrites.undo_revisions(transaction, number, cause)

    return chosen, BulkChange("undo", f"change {number}", chosen.role, store, relabelling.afterwards(project))
