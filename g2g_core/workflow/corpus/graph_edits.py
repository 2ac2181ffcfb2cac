"""A bulk change to graphs. Its revisions name it as their cause, and keep each word's maker, status and doubt."""

import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from g2g_core.formats.scratch import Spool, chunks, overflowing
from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.graph import Graph, changed_nodes
from g2g_core.graphs.validation import violations
from g2g_core.store import revisions, sentences
from g2g_core.store.database import Transaction
from g2g_core.store.exchange.renames import RenameLog
from g2g_core.store.records import BulkKind, Cause, Revision, StoredSentence
from g2g_core.workflow.corpus.bulk import BulkChange, Outcome
from g2g_core.workflow.project.project import Entry, Project


class Edit(NamedTuple):
    entry: Entry  # as it was previewed, with the version of its words
    after: Graph
    obstacle: str  # why it will be left alone, if it will


def preview(project: Project, wanted: Iterable[tuple[Entry, Graph]], among: int = 0) -> Sequence[Edit]:
    """Every sentence that would change. A change that adds a violation of the guideline is left out."""
    guideline = project.guideline
    edits: Spool[Edit] = overflowing(among=among)
    for entry, after in wanted:
        if after != entry.pair.target:
            broken = violations(entry.pair.with_target(after), guideline)
            new = [one for one in broken if one not in violations(entry.pair, guideline)]
            waits = "It waits for an adjudicator." if entry.stored.status == "conflict" else ""
            edits.append(Edit(entry, after, new[0].reason if new else waits))
    return edits


def editing(kind: BulkKind, description: str, edits: Sequence[Edit]) -> BulkChange:
    """It changes the sentences that are still as they were previewed."""
    previewed = time.time()

    def store(transaction: Transaction, cause: Cause) -> Outcome:
        if RenameLog(transaction).last_moment > previewed:
            raise G2GError("A label has changed since the preview. Look again; nothing was changed.")
        count = wanted = 0
        for part in chunks(edit for edit in edits if not edit.obstacle):
            now = {one.id: _version(one) for one in sentences.by_ids(transaction, [edit.entry.id for edit in part])}
            new = [_edited(entry, after, cause) for entry, after, _ in part if now[entry.id] == _version(entry.stored)]
            count, wanted = count + len(revisions.append_all(transaction, new)), wanted + len(part)
        return Outcome(count, _news("Rewrote", count, wanted, "the preview"))

    return BulkChange(kind, description, "adjudicator", store)


def _version(stored: StoredSentence) -> tuple[object, ...]:
    return stored.revision and stored.revision.id, stored.status, stored.conllu, stored.predicted, stored.in_corpus


def _news(done: str, count: int, wanted: int, moment: str) -> str:
    left = f" Left alone, having changed since {moment}: {wanted - count:,}." if count < wanted else ""
    return f"{done} {count:,} sentence{'s' * (count != 1)}. Their review status is unchanged.{left}"


def caused(before: Revision | None, stored: StoredSentence, cause: Cause) -> Revision:
    """A copy that differs only in its cause. Of no revision, it leaves the model's graph standing."""
    before = before or Revision(
        sentence_id=stored.id, author="", created=0, status="draft", origin="model", target=None, writer=""
    )
    is_whole = before.target is not None and before.settled is None
    return replace(
        before,
        parent_id=stored.revision.id if stored.revision else None,
        round_id=before.round_id if is_whole else stored.round_id,
        created=time.time(),
        cause=cause,
        writer=f"bulk-{cause.change_id}",
        number=0,
    )


def _edited(entry: Entry, after: Graph, cause: Cause) -> Revision:
    stored, revision = entry.stored, caused(entry.stored.revision, entry.stored, cause)
    if revision.target is None:
        revision = replace(revision, settled=(), wording=stored.wording, edition=stored.text.edition)
    held = changed_nodes(entry.pair.target, after) | set(revision.held)
    return replace(revision, target=after, held=tuple(sorted(held)))


def still_standing(history: Iterable[Revision]) -> list[Revision]:
    """Of the revisions that have been current in one sentence, those that no undo has taken back."""
    standing: list[Revision] = []
    for revision in history:
        if revision.cause and revision.cause.kind == "undo":
            del standing[-1:]
        else:
            standing.append(revision)
    return standing


def put_back(transaction: Transaction, change_id: int, cause: Cause) -> Outcome:
    """Undo it in each sentence where it is the last thing that still stands."""
    changed = revisions.sentences_in_change(transaction, change_id)
    count = sum(_put_back(transaction, change_id, part, cause) for part in chunks(changed))
    return Outcome(count, _news("Put back", count, len(changed), "the change"))


def _put_back(transaction: Transaction, change_id: int, ids: Sequence[int], cause: Cause) -> int:
    histories = defaultdict[int, list[Revision]](list)
    for revision in revisions.ever_current(transaction, ids):
        histories[revision.sentence_id].append(revision)
    standing = {number: still_standing(history) for number, history in histories.items()}
    new = []
    for stored in sentences.by_ids(transaction, standing):
        *earlier, last = standing[stored.id]
        if last.cause and last.cause.change_id == change_id and stored.status not in ("conflict", "retired"):
            new.append(caused(earlier[-1] if earlier else None, stored, cause))
    return len(revisions.append_all(transaction, new))
