"""A bulk change to graphs. Its revisions name it as their cause, and keep each word's maker, status and doubt.

Rewrite what a search has found.

Decide the ticked lines of a group. Their words are then checked, as in a spot review, and no other word is.
"""

import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from g2g_core.edits.bulk import BulkChange, Outcome
from g2g_core.formats.disk_list import DiskList, chunks
from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.graph import Graph, changed_nodes
from g2g_core.graphs.guideline import Guideline
from g2g_core.graphs.validation import violations
from g2g_core.patterns.pattern import parse_pattern
from g2g_core.patterns.rewrite import Rewrite
from g2g_core.project.layers import Entry
from g2g_core.project.project import Project
from g2g_core.search.groups import Line, reserved_in
from g2g_core.search.hits import Hit
from g2g_core.store import revisions, rule_sets, sentences
from g2g_core.store.database import Transaction
from g2g_core.store.records import BulkKind, Cause, Mark, Revision, StoredSentence
from g2g_core.store.renames import RenameLog


class Edit(NamedTuple):
    entry: Entry  # as it was previewed, with the version of its words
    after: Graph
    obstacle: str  # why it will be left alone, if it will


def preview(project: Project, wanted: Iterable[tuple[Entry, Graph]], among: int = 0) -> Sequence[Edit]:
    """Every sentence that would change. A change that adds a violation of the guideline is left out."""
    guideline = project.guideline
    edits = DiskList[Edit](among=among)
    for entry, after in wanted:
        if after != entry.pair.target:
            broken = violations(entry.pair.with_target(after), guideline)
            new = [one for one in broken if one not in violations(entry.pair, guideline)]
            waits = "It waits for an adjudicator." if entry.stored.status == "conflict" else ""
            edits.append(Edit(entry, after, new[0].reason if new else waits))
    return edits


def graph_change(kind: BulkKind, description: str, edits: Sequence[Edit]) -> BulkChange:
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
        return Outcome(count, _message("Rewrote", count, wanted, "the preview"))

    return BulkChange(kind, description, "adjudicator", store)


def _version(stored: StoredSentence) -> tuple[object, ...]:
    return stored.revision and stored.revision.id, stored.status, stored.conllu, stored.predicted, stored.in_corpus


def _message(done: str, count: int, wanted: int, moment: str) -> str:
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
        revision = replace(
            revision, settled=(), token_hash=stored.token_hash, source_version=stored.text.source_version
        )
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


def undo_revisions(transaction: Transaction, change_id: int, cause: Cause) -> Outcome:
    """Undo it in each sentence where it is the last thing that still stands."""
    changed = revisions.sentences_in_change(transaction, change_id)
    count = sum(_put_back(transaction, change_id, part, cause) for part in chunks(changed))
    return Outcome(count, _message("Put back", count, len(changed), "the change"))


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


def plan_rewrite(
    project: Project, hits: Sequence[Hit], text: str, rewrite: Rewrite
) -> tuple[Sequence[Edit], BulkChange]:
    """The preview, and the change that it stands for. `text` is the pattern that found the hits."""
    rewrite.check(pattern := parse_pattern(text))
    wanted = ((entry, rewrite.apply(entry.pair.target, pattern, matches)) for entry, matches in hits)
    edits = preview(project, wanted, len(hits))
    return edits, graph_change("rewrite", f"{rewrite} in {' '.join(text.split())}", edits)


def may_decide(project: Project, line: Line) -> bool:
    return line.entry.stored.status != "approved" or project.person.may("adjudicator")


def decision_change(
    project: Project, ticked: Sequence[Line], label: str | None = None, *, unticked: Sequence[Line] = ()
) -> BulkChange:
    """With no label, the lines are confirmed as they were shown."""
    if not ticked:
        raise G2GError("Tick the lines that you have checked. Nothing was changed.")
    words = {(line.entry.id, line.word) for line in ticked}
    if twin := next((line for line in unticked if (line.entry.id, line.word) in words), None):
        raise G2GError(
            f"{twin.entry.name}: “{twin.form(twin.word)}” has another line that is not ticked, and a word's arcs are "
            "decided together. Tick both or neither, or open it in Review. Nothing was changed."
        )

    def store(transaction: Transaction, cause: Cause) -> Outcome:
        rules, reserved = rule_sets.in_force(transaction), reserved_in(transaction)
        if label is not None and not rules.guideline.allows(label):
            raise G2GError(f"{label} is not a label of the guideline. Nothing was changed.")
        stored = sentences.by_ids(transaction, {line.entry.id for line in ticked} - reserved)
        entries = {entry.id: entry for entry in project.each_entry(stored, rules=rules) if entry.stored.in_corpus}
        same = [now for line in ticked if (now := _as_it_is_now(line, entries)) and may_decide(project, now)]
        by_sentence = defaultdict[int, list[Line]](list)
        for line in same:
            if not line.is_decided or label not in (None, line.label):
                by_sentence[line.entry.id].append(line)
        new = [_revision(lines, label, rules.guideline, cause) for lines in by_sentence.values()]
        revisions.append_all(transaction, new)
        count, stale = sum(map(len, by_sentence.values())), len(ticked) - len(same)
        message = (
            f"Decided {count:,} line{'s' * (count != 1)}{f' as {label}' * bool(label)}."
            + f" Decided so already: {len(same) - count:,}." * (count < len(same))
            + f" Left alone, having changed since they were shown: {stale:,}." * bool(stale)
        )
        return Outcome(len(new), message)

    return BulkChange("decision", f"lines relabelled as {label}" if label else "lines confirmed", "annotator", store)


def _as_it_is_now(line: Line, entries: dict[int, Entry]) -> Line | None:
    """None if it no longer says what was shown."""
    entry = entries.get(line.entry.id)
    if not entry or entry.pair.sentence.size != line.entry.pair.sentence.size:
        return None
    now = line._replace(entry=entry, made_by=entry.provenance[line.word - 1])
    return now if now.identity == line.identity else None


def _revision(lines: Sequence[Line], label: str | None, guideline: Guideline, cause: Cause) -> Revision:
    entry, ends = lines[0].entry, {(line.head, line.word) for line in lines}
    graph, words = entry.pair.target, {word for _, word in ends}
    if label:
        graph = Graph.of([*(arc for arc in graph if arc[:2] not in ends), *((*both, label) for both in ends)])
    before = violations(entry.pair, guideline)
    for broken in violations(entry.pair.with_target(graph), guideline):
        if broken.node in words or broken not in before:
            raise G2GError(f"{entry.name}: {broken.reason} Untick it, or open it in Review. Nothing was changed.")
    return _checked_at(entry, words, replace(caused(entry.stored.revision, entry.stored, cause), target=graph))


def _checked_at(entry: Entry, words: Collection[int], revision: Revision) -> Revision:
    assert revision.cause
    stored, earlier, name = entry.stored, entry.stored.revision, revision.cause.author
    marks = {mark.word: mark for mark in revision.marks}
    if not earlier or earlier.target is None:
        revision = replace(
            revision, settled=(), token_hash=stored.token_hash, source_version=stored.text.source_version
        )
    if revision.settled is not None:  # the other words go on following rounds and rules
        settled = tuple(sorted({*revision.settled, *words}))
        revision = replace(revision, settled=settled, author=name, origin="editor", status="spot")
        provenance = enumerate(entry.provenance, 1)
        marks = {word: Mark(word, one.kind, one.name, one.is_gold) for word, one in provenance if one.kind != "round"}
    marks |= {word: Mark(word, "person", name, True) for word in words}
    held = tuple(word for word in revision.held if word not in words)
    return replace(revision, held=held, marks=tuple(sorted(marks.values())))
