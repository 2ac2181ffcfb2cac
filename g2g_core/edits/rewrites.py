"""Two changes to the arcs of many sentences: rewriting what a search has found, and deciding the lines of a group.

A rewrite checks nothing, so each word keeps its maker. Decided lines check their own words, and no other.
"""

import time
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from g2g_core.edits.bulk import BulkChange, Outcome, caused
from g2g_core.formats.disk_list import DiskList, chunks
from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.graph import Graph, changed_nodes, overlaid
from g2g_core.graphs.guideline import Guideline
from g2g_core.graphs.senses import BAD_SENSE, is_writable_sense
from g2g_core.graphs.validation import violations
from g2g_core.patterns.matcher import Matcher
from g2g_core.patterns.pattern import Pattern, parse_pattern
from g2g_core.patterns.rewrite import Rewrite
from g2g_core.project.layers import Entry
from g2g_core.project.project import Project
from g2g_core.project.word_states import WordState, by_person, shown_words, with_words
from g2g_core.search.groups import NO_ARC, NO_SENSE, Line, reserved_in
from g2g_core.search.hits import Hit
from g2g_core.store import lexicons, revisions, rule_sets, sentences
from g2g_core.store.database import Transaction
from g2g_core.store.records import Cause, Revision, RevisionStatus, StoredSentence
from g2g_core.store.renames import RenameLog

_DECIDED = "A person has decided it."


class Edit(NamedTuple):
    """What a rewrite does to one sentence."""

    entry: Entry  # as it was previewed
    after: Graph
    obstacle: str = ""  # why it will be left alone, if it will
    decided: int = 0  # how many of the words that the rewrite is about were decided by a person
    private: tuple["Edit", ...] = ()  # the same rewrite in each annotator's version, in double annotation


def plan_rewrite(
    project: Project, hits: Sequence[Hit], text: str, rewrite: Rewrite, *, overrule: bool = False
) -> tuple[Sequence[Edit], BulkChange]:
    """The preview, and the change that it stands for. `text` is the pattern that found the hits.

    Words that a person decided are rewritten only with `overrule`.
    """
    rewrite.check(pattern := parse_pattern(text))
    guideline, edits = project.guideline, DiskList[Edit](among=len(hits))
    for entry, matches in hits:
        if (after := rewrite.apply(entry.pair.target, pattern, matches)) != entry.pair.target:
            edit = _edit(entry, after, guideline, overrule=overrule)
            edits.append(_with_private_versions(project, edit, pattern, rewrite, overrule=overrule))
    return edits, _rewrite_change(f"{rewrite} in {' '.join(text.split())}", edits)


def _edit(entry: Entry, after: Graph, guideline: Guideline, *, overrule: bool) -> Edit:
    before, provenance = entry.pair.target, entry.provenance
    decided = {word for word in changed_nodes(before, after) if provenance[word - 1].kind in ("person", "two people")}
    heads = {mark.word for mark in entry.heads}
    decided |= {arc.dependent for arc in set(before.parts) ^ set(after.parts) if arc.head in heads}
    if decided and not overrule:
        rest = overlaid(after, before, decided)
        if rest == before:
            return Edit(entry, after, _DECIDED, len(decided))
        after = rest
    broken = violations(entry.pair.with_target(after), guideline)
    new = [one for one in broken if one not in violations(entry.pair, guideline)]
    waits = "It waits for an adjudicator." if entry.stored.status == "conflict" else ""
    return Edit(entry, after, new[0].reason if new else waits, len(decided))


def _with_private_versions(project: Project, edit: Edit, pattern: Pattern, rewrite: Rewrite, *, overrule: bool) -> Edit:
    """Rewrite all versions of a sentence that is being annotated twice, or none. Else the two would differ by it."""
    if not edit.entry.stored.twice or edit.obstacle:
        return edit
    with project.database.reading() as transaction:
        versions = project.entries(_private_versions(transaction, edit.entry.stored))
    private = []
    for entry in versions:
        after = rewrite.apply(entry.pair.target, pattern, Matcher(pattern).matches(entry.pair))
        if after != entry.pair.target:
            private.append(_edit(entry, after, project.guideline, overrule=overrule))
    decided = max(one.decided for one in (edit, *private))
    if any(one.obstacle or (one.decided and not overrule) for one in private):
        return edit._replace(obstacle="Two people are annotating it blind, and one has begun.", decided=decided)
    return edit._replace(private=tuple(private), decided=decided)


def _private_versions(transaction: Transaction, stored: StoredSentence) -> list[StoredSentence]:
    last = {one.author: one for one in revisions.private(transaction, stored.id)} if stored.twice else {}
    return [
        stored._replace(revision=one, status=one.sentence_status) for one in last.values() if one.target is not None
    ]


def _rewrite_change(description: str, edits: Sequence[Edit]) -> BulkChange:
    """It changes the sentences that are still as they were previewed."""
    previewed = time.time()

    def is_as_previewed(transaction: Transaction, edit: Edit, now: StoredSentence) -> bool:
        private = [one.revision for one in _private_versions(transaction, now)]
        return _version(now) == _version(edit.entry.stored) and all(one and one.created <= previewed for one in private)

    def store(transaction: Transaction, cause: Cause) -> Outcome:
        if RenameLog(transaction).last_moment > previewed:
            raise G2GError("A label has changed since the preview. Look again; nothing was changed.")
        count = wanted = 0
        for part in chunks(edit for edit in edits if not edit.obstacle):
            now = {one.id: one for one in sentences.by_ids(transaction, [edit.entry.id for edit in part])}
            same = [edit for edit in part if is_as_previewed(transaction, edit, now[edit.entry.id])]
            revisions.append_all(transaction, [new for edit in same for new in _rewritten(edit, cause)])
            count, wanted = count + len(same), wanted + len(part)
        left = f" Left alone, having changed since the preview: {wanted - count:,}." * (count < wanted)
        return Outcome(
            count, f"Rewrote {count:,} sentence{'s' * (count != 1)}. Their review status is unchanged.{left}"
        )

    return BulkChange("rewrite", description, "adjudicator", store)


def _version(stored: StoredSentence) -> tuple[object, ...]:
    return stored.revision_id, stored.status, stored.conllu, stored.predicted, stored.in_corpus


def _rewritten(edit: Edit, cause: Cause) -> Iterator[Revision]:
    for number, (entry, after, *_) in enumerate((edit, *edit.private)):
        words, arcs = shown_words(entry), after.parts_by_word()
        for word in changed_nodes(entry.pair.target, after):
            old = words[word]
            words[word] = WordState(frozenset(arcs[word]), old.kind, old.name, old.checked, rewritten=True)
        revision = caused(entry.stored.revision, entry.stored, cause)
        yield with_words(replace(revision, number=number), words, whole=revision.is_whole)


def may_decide(project: Project, line: Line) -> bool:
    return line.entry.stored.status != "approved" or project.person.may("adjudicator")


def added_heads(ticked: Sequence[Line]) -> str:
    """A warning before these lines are relabelled: one with no arc gets a new one, and keeps its others."""
    if not (lines := [line for line in ticked if line.label == NO_ARC and not all(arc.sense for arc in line.arcs)]):
        return ""
    first = lines[0]
    return (
        f"Ticked lines with no arc: {len(lines):,}. Each word gets one more head, and keeps those that it has: "
        f"“{first.form(first.word)}” stays {first.other_arcs}. To move an arc instead, use Review or a rewrite."
    )


def decision_change(
    project: Project, ticked: Sequence[Line], label: str | None = None, *, unticked: Sequence[Line] = ()
) -> BulkChange:
    """Give the ticked lines this label or sense, as checked. With none, they are confirmed as they were shown."""
    if not ticked:
        raise G2GError("Tick the lines that you have checked. Nothing was changed.")
    is_sense = ticked[0].is_about_sense
    if is_sense and label is not None and not is_writable_sense(label):
        raise G2GError(f"{BAD_SENSE} Nothing was changed.")
    words = {(line.entry.id, line.word) for line in ticked}
    if twin := next((line for line in unticked if (line.entry.id, line.word) in words), None):
        raise G2GError(
            f"{twin.entry.name}: “{twin.form(twin.word)}” has another line that is not ticked, and a word's arcs are "
            "decided together. Tick both or neither, or open it in Review. Nothing was changed."
        )

    def store(transaction: Transaction, cause: Cause) -> Outcome:
        rules, reserved = rule_sets.in_force(transaction), reserved_in(transaction)
        if label is not None and not is_sense and not rules.guideline.allows(label):
            raise G2GError(f"{label} is not a label of the guideline. Nothing was changed.")
        lexicon = lexicons.current(transaction)
        if is_sense and lexicon.source and label not in (None, NO_SENSE) and not lexicon.get(label or ""):
            raise G2GError(f"{label} is not a sense of the lexicon. Add it there first. Nothing was changed.")
        stored = sentences.by_ids(transaction, {line.entry.id for line in ticked} - reserved)
        entries = {entry.id: entry for entry in project.each_entry(stored, rules=rules) if entry.stored.in_corpus}
        same = [now for line in ticked if (now := _as_it_is_now(line, entries)) and may_decide(project, now)]
        by_sentence = defaultdict[int, list[Line]](list)
        for line in same:
            if not line.is_decided or label not in (None, line.label):
                by_sentence[line.entry.id].append(line)
        new = [_decided(lines, label, rules.guideline, cause) for lines in by_sentence.values()]
        revisions.append_all(transaction, new)
        count, stale = sum(map(len, by_sentence.values())), len(ticked) - len(same)
        more = sum(bool(label and added_heads([line])) for line in same)
        message = (
            f"Decided {count:,} line{'s' * (count != 1)}{f' as {label}' * bool(label)}."
            + f" Words that now have one more head: {more:,}." * bool(more)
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


def _decided(lines: Sequence[Line], label: str | None, guideline: Guideline, cause: Cause) -> Revision:
    """The revision for the lines of one sentence."""
    entry, ends = lines[0].entry, {(line.head, line.word) for line in lines}
    graph, words = entry.pair.target, {word for _, word in ends}
    if label and lines[0].is_about_sense:
        graph = graph.with_senses(dict(graph.senses) | dict.fromkeys(words, "" if label == NO_SENSE else label))
    elif label:
        graph = Graph.of([*(arc for arc in graph.parts if arc[:2] not in ends), *((*both, label) for both in ends)])
    before = violations(entry.pair, guideline)
    for broken in violations(entry.pair.with_target(graph), guideline):
        if broken.node in words or broken not in before:
            raise G2GError(f"{entry.name}: {broken.reason} Untick it, or open it in Review. Nothing was changed.")
    return _checked_at(entry, graph, words, cause)


def _checked_at(entry: Entry, graph: Graph, words: Collection[int], cause: Cause) -> Revision:
    revision, arcs = caused(entry.stored.revision, entry.stored, cause), graph.parts_by_word()
    if not revision.is_whole:  # it is this person's spot review
        status: RevisionStatus = "skipped" if revision.status == "skipped" else "spot"
        revision = replace(revision, author=cause.author, origin="editor", status=status)
    checked = {word: by_person(arcs[word], cause.author, checked=True) for word in words}
    return with_words(revision, shown_words(entry) | checked, whole=revision.is_whole)
