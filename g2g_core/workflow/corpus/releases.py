"""What new files would do to a project: add sentences to it, or replace its source with a new release."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Generic, TypeVar

from g2g_core.graphs.errors import Fault, InputError
from g2g_core.graphs.pair import Layers
from g2g_core.graphs.sentence import Sentence
from g2g_core.store import properties, sentences
from g2g_core.store.database import Transaction
from g2g_core.store.mending import log
from g2g_core.store.records import NewSentence, Outline, StoredSentence
from g2g_core.workflow.conversion.source_faults import displaced_note, faults_note, is_bare, source_fault
from g2g_core.workflow.corpus.mending.replaying import replayed
from g2g_core.workflow.corpus.source_files import new_names, same_files
from g2g_core.workflow.corpus.sources import Arrival, SourcePlan, files_of, rows_for
from g2g_core.workflow.project.project import Project

Known = TypeVar("Known", Outline, StoredSentence)


@dataclass(frozen=True)
class _Present(Generic[Known]):
    version: str
    paths: dict[str, str]
    everything: list[Known]  # in order
    corpus: list[Known]
    next_id: int
    mendings: list[log.Mending]
    unmended: list[Known]  # the corpus, and what was split, joined or taken out of it


def _present(
    project: Project, new: Sequence[Sentence], read: Callable[[Transaction], Iterable[Known]]
) -> _Present[Known]:
    project.require("lead")
    if not any(one.layer(project.layers.source) for one in new) and any(one.tree or one.graph for one in new):
        cause = f"no sentence has a {project.layers.source}, which this project converts from"
        raise InputError([Fault(new[0].file, 0, cause)])
    with project.database.reading() as transaction:
        everything = list(read(transaction))
        version, paths = properties.SOURCE_VERSION.get(transaction), properties.SOURCE_PATHS.get(transaction)
        mendings = log.standing(transaction)
    mended = {number for one in mendings for number in one.old}
    corpus = [one for one in everything if one.in_corpus]
    unmended = [one._replace(in_corpus=True) for one in everything if one.in_corpus or one.id in mended]
    return _Present(version, paths, everything, corpus, max(one.id for one in everything) + 1, mendings, unmended)


def _names(new: Sequence[Sentence], same: dict[str, str], taken: Collection[str]) -> dict[str, str]:
    return same | new_names((one.file for one in new if one.file not in same), taken)


def plan_addition(project: Project, new: Sequence[Sentence]) -> SourcePlan:
    """At the end of the corpus."""
    present = _present(project, new, sentences.outlines)
    known = {(one.name, one.wording) for one in present.unmended if one.name}
    fresh = [one for one in new if (one.id, one.wording) not in known]
    same = same_files(new, present.unmended, present.paths, must_overlap=True)
    names = _names(fresh, same, {one.file for one in present.corpus})
    rows = rows_for(fresh, names, present.next_id)
    notes = [f"Sentences added: {len(fresh):,}." + " The next round converts them." * bool(fresh)]
    if len(fresh) < len(new):
        notes.append(f"Left out, since the project has them already: {len(new) - len(fresh):,}.")
    notes += _source_notes(project, fresh)
    ids = Counter(one.name for one in present.corpus) + Counter(row.name for row in rows)
    if shared := sorted({row.name for row in rows if row.name and ids[row.name] > 1}):
        notes.append(f"{len(shared):,} ids, such as {shared[0]}, are now shared by several sentences; all are kept.")
    return SourcePlan(
        kind="addition",
        version=present.version,
        files=files_of(fresh, names),
        arrivals=[Arrival(row, one) for row, one in zip(rows, fresh, strict=True)],
        order=[*(one.id for one in present.corpus), *(row.id for row in rows)],
        notes=notes,
    )


def plan_release(project: Project, new: Sequence[Sentence], broken: Sequence[Fault] = ()) -> SourcePlan:
    """The project's other files stay, unless the release has none of its files. `broken` ones stay as they were."""
    present = _present(project, new, sentences.everything)
    same = same_files(new, present.unmended, present.paths, must_overlap=False)
    files = list(dict.fromkeys(one.file for one in present.corpus))
    replaced = set(same.values() or files)
    names = _names(new, same, files if same else ())
    formats, paired = files_of(new, names), set(same.values())
    before = [one for one in present.unmended if one.file in replaced]
    mended = replayed(
        project,
        present.mendings,
        present.everything,
        new,
        broken,
        lambda: _matches(before, rows_for(new, names, 0), paired),
    )
    rows = [row for at, row in enumerate(rows_for(mended.sentences, names, 0)) if at not in mended.out]
    new, broken = [one for at, one in enumerate(mended.sentences) if at not in mended.out], mended.broken
    old = [one for one in present.corpus if one.file in replaced]
    outside = [one for one in present.everything if not one.in_corpus and one.status != "retired"]
    matches = _matches([*old, *outside], rows, paired)
    ids = count(present.next_id)
    arrivals = [
        _arrival(project, row._replace(id=matches[at].id if at in matches else next(ids)), one, matches.get(at))
        for at, (row, one) in enumerate(zip(rows, new, strict=True))
    ]
    matched = {one.id for one in matches.values()}
    kept = _left_out_as_broken(old, arrivals, broken, matched)
    gone = [one for one in old if one.id not in matched and one.id not in kept]
    by_file = {name: list[int]() for name in (*files, *names.values())}
    for one in present.corpus:
        if one.file not in replaced:
            by_file[one.file].append(one.id)
    for row in (arrival.row for arrival in arrivals):
        by_file[row.file].append(row.id)
    order = _with_kept([number for part in by_file.values() for number in part], kept, present.corpus)
    return SourcePlan(
        kind="new release",
        version=present.version,
        files=formats,
        replaced=[name for name in files if name in replaced],
        arrivals=[one for one in arrivals if one.is_different],
        gone=gone,
        refreshed=mended.refreshed,
        order=order,
        is_reordered=order != [one.id for one in present.corpus],
        notes=_release_notes(arrivals, len(gone), len(kept)) + mended.notes + _source_notes(project, new),
    )


def _source_notes(project: Project, new: Sequence[Sentence]) -> list[str]:
    layer, notes = project.layers.source, []
    if bare := sum(is_bare(one, layer) for one in new):
        notes.append(f"Sentences with no source {layer}: {bare:,}. A round predicts one, if it has any to learn from.")
    elif not any(one.layer(layer) for one in new) and new:
        notes.append(f"They have no source {layer}, so the parsers will read only their words and tags.")
    if project.layers == Layers("tree", "graph") and (filled := sum(bool(one.graph) for one in new)):
        notes.append(displaced_note(filled, has_empty_nodes=any(one.empty_nodes for one in new)))
    if broken := [one for one in new if source_fault(one, layer)]:
        notes.append(faults_note(len(broken), broken[0], source_fault(broken[0], layer)))
    return notes


def _release_notes(arrivals: Sequence[Arrival], gone: int, kept: int) -> list[str]:
    flagged, new = sum(bool(one.change) for one in arrivals), sum(one.enters for one in arrivals)
    counts = f"changed and flagged: {flagged:,}; new: {new:,}; gone: {gone:,}"
    notes = [f"Of the new release's {len(arrivals):,} sentences, {counts}."]
    if gone:
        notes.append("Work on those that are gone stays in the project, outside the corpus.")
    if kept:
        notes.append(f"Kept as they were, since the release has a broken sentence in their place: {kept:,}.")
    return notes


def _matches(
    old: Sequence[StoredSentence], new: Sequence[NewSentence], paired: Collection[str]
) -> dict[int, StoredSentence]:
    """By id and words, then by words, then by id where the words have changed; always first within the same file."""
    matches: dict[int, StoredSentence] = {}

    def join(key: Callable[[StoredSentence | NewSentence], Hashable], *, only_unique: bool = False) -> None:
        taken, free = {one.id for one in matches.values()}, defaultdict[Hashable, deque[StoredSentence]](deque)
        for one in old:
            if one.id not in taken and (own := key(one)):
                free[own].append(one)
        waiting = {at: key(row) for at, row in enumerate(new) if at not in matches}
        repeats = Counter(waiting.values())
        for at, own in waiting.items():
            if not (found := free.get(own)):
                continue
            # Each of two files may have its own sentence 1.
            is_elsewhere = found[0].file in paired and new[at].file in paired
            if not (only_unique and (len(found) > 1 or repeats[own] > 1 or is_elsewhere)):
                matches[at] = found.popleft()

    join(lambda one: one.name and (one.file, one.name, one.wording))
    join(lambda one: one.name and (one.name, one.wording))
    join(lambda one: (one.file, one.wording))
    join(lambda one: one.wording)
    join(lambda one: one.in_corpus and one.name and (one.file, one.name))
    join(lambda one: one.in_corpus and one.name, only_unique=True)
    return matches


def _arrival(project: Project, row: NewSentence, sentence: Sentence, before: StoredSentence | None) -> Arrival:
    change = ""
    if before and before.wording != row.wording:
        change = f"words, which now read: {' '.join(sentence.forms)}"
    elif before and before.conllu != row.conllu:
        old, new = project.imported_pair(before.conllu), project.layers.unconverted(sentence)
        tags = [[word._replace(misc="_") for word in pair.sentence.words] for pair in (old, new)]
        change = "" if old.source == new.source and tags[0] == tags[1] else "arcs or tags"
    return Arrival(row, sentence, before, change)


def _left_out_as_broken(
    old: Sequence[StoredSentence], arrivals: Sequence[Arrival], broken: Sequence[Fault], matched: Collection[int]
) -> set[int]:
    """The sentences that the release seems to lack, but may have: those with a broken one's id, or in its place."""
    lacking = {one.id: one for one in old if one.id not in matched}
    named, before_gap, last = defaultdict[str, list[int]](list), defaultdict[int | None, list[int]](list), None
    for one in old:
        if one.id in lacking:
            named[one.name].append(one.id)
            before_gap[last].append(one.id)
        else:
            last = one.id
    files = {path: at for at, path in enumerate(dict.fromkeys(one.sentence.file for one in arrivals))}
    places: list[tuple[int, int, int | Fault]] = [
        *((files[one.sentence.file], one.sentence.line, one.row.id) for one in arrivals if one.row.id in matched),
        *((files.get(fault.file, len(files)), fault.line, fault) for fault in broken),
    ]
    kept, last = set[int](), None
    for _, _, found in sorted(places, key=lambda place: place[:2]):
        if not isinstance(found, Fault):
            last = found
        elif found.sentence and (same_id := named[found.sentence]):
            kept.update(set(same_id) & set(before_gap[last]) or same_id)
        else:
            kept.update(number for number in before_gap[last] if not (found.sentence and lacking[number].name))
    return kept


def _with_kept(order: Sequence[int], kept: Collection[int], corpus: Sequence[StoredSentence]) -> list[int]:
    """Each after the sentence that it followed."""
    after: Mapping[int | None, list[int]] = defaultdict(list)
    staying, last = set(order), None
    for one in corpus:
        if one.id in kept:
            after[last].append(one.id)
        elif one.id in staying:
            last = one.id
    return [*after[None], *(number for first in order for number in (first, *after[first]))]
