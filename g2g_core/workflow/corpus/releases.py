"""What new files would do to a project: add sentences to it, or replace its source with a new release."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count

from g2g_core.formats.scratch import Spool, chunks, overflowing, picked
from g2g_core.graphs.errors import Fault, InputError
from g2g_core.graphs.pair import Layers
from g2g_core.graphs.sentence import Sentence
from g2g_core.store import properties, sentences
from g2g_core.store.database import Transaction
from g2g_core.store.mending import log
from g2g_core.store.records import NewSentence, Outline, StoredSentence
from g2g_core.workflow.conversion.source_faults import displaced_note, faults_note, is_bare, source_fault
from g2g_core.workflow.corpus.mending.replaying import replayed
from g2g_core.workflow.corpus.release_matching import left_out_as_broken, matched, with_kept
from g2g_core.workflow.corpus.source_files import Glance, new_names, same_files
from g2g_core.workflow.corpus.sources import Arrival, SourcePlan, files_of, with_rows
from g2g_core.workflow.project.project import Project


@dataclass(frozen=True)
class _Present:
    version: str
    paths: dict[str, str]
    everything: list[Outline]  # in order
    corpus: list[Outline]
    outside: list[Outline]  # but not retired
    next_id: int
    mendings: list[log.Mending]
    unmended: list[Outline]  # the corpus, and what was split, joined or taken out of it

    @classmethod
    def of(cls, transaction: Transaction) -> "_Present":
        everything, mendings = sentences.outlines(transaction), log.standing(transaction)
        mended = {number for one in mendings for number in one.old}
        retired = set(sentences.with_status(transaction, "retired"))
        return cls(
            properties.SOURCE_VERSION.get(transaction),
            properties.SOURCE_PATHS.get(transaction),
            everything,
            [one for one in everything if one.in_corpus],
            [one for one in everything if not one.in_corpus and one.id not in retired],
            max(one.id for one in everything) + 1,
            mendings,
            [
                one if one.in_corpus else one._replace(in_corpus=True)
                for one in everything
                if one.in_corpus or one.id in mended
            ],
        )


def _checked(project: Project, new: Sequence[Sentence]) -> list[Glance]:
    project.require("lead")
    if not any(one.layer(project.layers.source) for one in new) and any(one.tree or one.graph for one in new):
        cause = f"no sentence has a {project.layers.source}, which this project converts from"
        raise InputError([Fault(new[0].file, 0, cause)])
    return list(map(Glance.at, new))


def _names(new: Sequence[Glance], same: dict[str, str], taken: Collection[str]) -> dict[str, str]:
    return same | new_names((one.file for one in new if one.file not in same), taken)


def plan_addition(project: Project, new: Sequence[Sentence]) -> SourcePlan:
    """At the end of the corpus."""
    glances = _checked(project, new)
    with project.database.reading() as transaction:
        present = _Present.of(transaction)
    known = {(one.name, one.wording) for one in present.unmended if one.name}
    places = [at for at, one in enumerate(glances) if (one.id, one.wording) not in known]
    same, fresh = same_files(glances, present.unmended, present.paths, must_overlap=True), picked(glances, places)
    names = _names(fresh, same, {one.file for one in present.corpus})
    notes = [f"Sentences added: {len(fresh):,}." + " The next round converts them." * bool(fresh)]
    if len(fresh) < len(new):
        notes.append(f"Left out, since the project has them already: {len(new) - len(fresh):,}.")
    notes += _source_notes(project, picked(new, places))
    ids = Counter(one.name for one in present.corpus) + Counter(one.id for one in fresh)
    if shared := sorted({one.id for one in fresh if one.id and ids[one.id] > 1}):
        notes.append(f"{len(shared):,} ids, such as {shared[0]}, are now shared by several sentences; all are kept.")
    arrivals = (Arrival(row, one) for row, one in with_rows(picked(new, places), names, present.next_id))
    return SourcePlan(
        kind="addition",
        version=present.version,
        files=files_of(fresh, names),
        arrivals=overflowing(arrivals, among=len(fresh)),
        order=[*(one.id for one in present.corpus), *range(present.next_id, present.next_id + len(fresh))],
        notes=notes,
    )


def plan_release(project: Project, new: Sequence[Sentence], broken: Sequence[Fault] = ()) -> SourcePlan:
    """The project's other files stay, unless the release has none of its files. `broken` ones stay as they were."""
    glances = _checked(project, new)
    with project.database.reading() as transaction:
        return _plan_release(project, transaction, new, glances, broken)


def _plan_release(
    project: Project, transaction: Transaction, new: Sequence[Sentence], glances: list[Glance], broken: Sequence[Fault]
) -> SourcePlan:
    present = _Present.of(transaction)
    same = same_files(glances, present.unmended, present.paths, must_overlap=False)
    files = list(dict.fromkeys(one.file for one in present.corpus))
    paired, names = set(same.values()), _names(glances, same, files if same else ())
    replaced = paired or set(files)
    before = [one for one in present.unmended if one.file in replaced]
    match = partial(matched, before, glances, names, paired)
    mended = replayed(project, transaction, present.mendings, present.everything, new, broken, match)
    every = glances if mended.sentences is new else map(Glance.at, mended.sentences)
    coming = [one for at, one in enumerate(every) if at not in mended.out]
    old = [one for one in present.corpus if one.file in replaced]
    matches, free = matched([*old, *present.outside], coming, names, paired), count(present.next_id)
    ids = [matches[at].id if at in matches else next(free) for at in range(len(coming))]
    kept, present_again = left_out_as_broken(old, coming, matches, mended.broken), set(ids)
    gone = [one for one in old if one.id not in present_again and one.id not in kept]

    by_file = {name: list[int]() for name in (*files, *names.values())}
    for one in present.corpus:
        if one.file not in replaced:
            by_file[one.file].append(one.id)
    for number, glance in zip(ids, coming, strict=True):
        by_file[names[glance.file]].append(number)
    order = with_kept([number for part in by_file.values() for number in part], kept, present.corpus)

    rows = (both for at, both in enumerate(with_rows(mended.sentences, names, 0)) if at not in mended.out)
    changes = _Changes(_arrivals(project, transaction, rows, ids), len(ids))
    staying = picked(mended.sentences, [at for at in range(len(mended.sentences)) if at not in mended.out])
    return SourcePlan(
        kind="new release",
        version=present.version,
        files=files_of(glances, names),
        replaced=[name for name in files if name in replaced],
        arrivals=changes.arrivals,
        gone=gone,
        work_gone=sum(one.has_work for one in sentences.by_ids(transaction, [one.id for one in gone])),
        details=[*(_detail(one, "leaves the corpus") for one in gone), *changes.changed, *changes.new],
        refreshed=mended.refreshed,
        order=order,
        is_reordered=order != [one.id for one in present.corpus],
        notes=changes.notes(len(gone), len(kept)) + mended.notes + _source_notes(project, staying),
    )


def _arrivals(
    project: Project, transaction: Transaction, rows: Iterable[tuple[NewSentence, Sentence]], ids: Sequence[int]
) -> Iterator[Arrival]:
    for part in chunks(zip(ids, rows, strict=True)):
        stored = {one.id: one for one in sentences.by_ids(transaction, [number for number, _ in part])}
        for number, (row, sentence) in part:
            yield _arrival(project, row._replace(id=number), sentence, stored.get(number))


def _arrival(project: Project, row: NewSentence, sentence: Sentence, before: StoredSentence | None) -> Arrival:
    change = ""
    if before and before.wording != row.wording:
        change = f"words, which now read: {' '.join(sentence.forms)}"
    elif before and before.conllu != row.conllu:
        old, new = project.imported_pair(before.conllu), project.layers.unconverted(sentence)
        tags = [[word._replace(misc="_") for word in pair.sentence.words] for pair in (old, new)]
        change = "" if old.source == new.source and tags[0] == tags[1] else "arcs or tags"
    return Arrival(row, sentence, before, change)


def _detail(one: Outline | NewSentence, what: str) -> tuple[str, str, str]:
    return one.file, one.name or f"sentence {one.id}", what


class _Changes:
    """Of a release's sentences, those that the corpus does not have just so."""

    def __init__(self, every: Iterable[Arrival], size: int) -> None:
        self.arrivals: Spool[Arrival] = overflowing(among=size)
        self.changed, self.new = list[tuple[str, str, str]](), list[tuple[str, str, str]]()
        self._size, self._entering = size, 0
        for one in every:
            self._entering += one.enters
            if one.is_different:
                self.arrivals.append(one)
            if one.change:
                self.changed.append(_detail(one.row, f"has other {one.change}"))
            elif one.enters:
                self.new.append(_detail(one.row, "is new"))

    def notes(self, gone: int, kept: int) -> list[str]:
        counts = f"changed and flagged: {len(self.changed):,}; new: {self._entering:,}; gone: {gone:,}"
        notes = [f"Of the new release's {self._size:,} sentences, {counts}."]
        if gone:
            notes.append("Work on those that are gone stays in the project, outside the corpus.")
        if kept:
            notes.append(f"Kept as they were, since the release has a broken sentence in their place: {kept:,}.")
        return notes


def _source_notes(project: Project, new: Sequence[Sentence]) -> list[str]:
    layer, notes, counts, broken = project.layers.source, [], Counter[str](), list[int]()
    for at, one in enumerate(new):
        counts.update(
            bare=is_bare(one, layer), source=bool(one.layer(layer)), deps=bool(one.graph), empty=len(one.empty_nodes)
        )
        broken += [at] if source_fault(one, layer) else ()
    if bare := counts["bare"]:
        notes.append(f"Sentences with no source {layer}: {bare:,}. A round predicts one, if it has any to learn from.")
    elif new and not counts["source"]:
        notes.append(f"They have no source {layer}, so the parsers will read only their words and tags.")
    if project.layers == Layers("tree", "graph") and counts["deps"]:
        notes.append(displaced_note(counts["deps"], has_empty_nodes=bool(counts["empty"])))
    if broken:
        notes.append(faults_note(len(broken), first := new[broken[0]], source_fault(first, layer)))
    return notes
