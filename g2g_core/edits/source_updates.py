"""Plan an addition or a source update: which of the project's sentences each incoming one is, and which are gone."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count

from g2g_core.conversion.source_graphs import displaced_note, faults_note, is_bare, source_fault
from g2g_core.edits.replay import replayed
from g2g_core.edits.sources import Arrival, Glance, SourcePlan, files_of, new_names, same_files, with_rows
from g2g_core.formats.disk_list import DiskList, chunks, picked
from g2g_core.graphs.errors import Fault, InputError
from g2g_core.graphs.pair import as_source
from g2g_core.graphs.sentence import Sentence
from g2g_core.project.project import Project
from g2g_core.store import properties, resegmentations, sentences
from g2g_core.store.database import Transaction
from g2g_core.store.records import NewSentence, Outline, StoredSentence
from g2g_core.store.resegmentations import Resegmentation


def matched(
    old: Sequence[Outline], new: Sequence[Glance], names: Mapping[str, str], paired: Collection[str]
) -> dict[int, Outline]:
    """The project's sentence for each place in `new` that has one.

    They are joined by id and words, then by words, then by id where the words have changed; first within one file.
    """
    matches: dict[int, Outline] = {}

    def join(key: Callable[[Outline], Hashable], *, only_unique: bool = False) -> None:
        taken, free = {one.id for one in matches.values()}, defaultdict[Hashable, list[Outline]](list)
        for one in reversed(old):
            if one.id not in taken and (own := key(one)):
                free[own].append(one)
        waiting = {
            at: own
            for at, one in enumerate(new)
            if at not in matches and (own := key(Outline(0, one.id, names[one.file], one.token_hash, True))) in free
        }
        repeats = Counter(waiting.values() if only_unique else ())
        for at, own in waiting.items():
            if not (found := free[own]):
                continue
            # Each of two files may have its own sentence 1.
            is_elsewhere = found[-1].file in paired and names[new[at].file] in paired
            if not (only_unique and (len(found) > 1 or repeats[own] > 1 or is_elsewhere)):
                matches[at] = found.pop()

    join(lambda one: one.name and (one.file, one.name, one.token_hash))
    join(lambda one: one.name and (one.name, one.token_hash))
    join(lambda one: (one.file, one.token_hash))
    join(lambda one: one.token_hash)
    join(lambda one: one.in_corpus and one.name and (one.file, one.name))
    join(lambda one: one.in_corpus and one.name, only_unique=True)
    return matches


def left_out_as_broken(
    old: Sequence[Outline], new: Sequence[Glance], matches: Mapping[int, Outline], broken: Sequence[Fault]
) -> set[int]:
    """The sentences that the update seems to lack, but may have: those with a broken one's id, or in its place."""
    if not broken:
        return set()
    present = {one.id for one in matches.values()}
    lacking = {one.id: one for one in old if one.id not in present}
    named, before_gap, last = defaultdict[str, list[int]](list), defaultdict[int | None, list[int]](list), None
    for one in old:
        if one.id in lacking:
            named[one.name].append(one.id)
            before_gap[last].append(one.id)
        else:
            last = one.id
    files = {path: at for at, path in enumerate(dict.fromkeys(one.file for one in new))}
    places: list[tuple[int, int, int | Fault]] = [
        *((files[one.file], one.line, matches[at].id) for at, one in enumerate(new) if at in matches),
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


def with_kept(order: Sequence[int], kept: Collection[int], corpus: Sequence[Outline]) -> list[int]:
    """The order with the `kept` sentences in it, each after the sentence that it followed."""
    after = defaultdict[int | None, list[int]](list)
    staying, last = set(order), None
    for one in corpus:
        if one.id in kept:
            after[last].append(one.id)
        elif one.id in staying:
            last = one.id
    return [*after[None], *(number for first in order for number in (first, *after.get(first, ())))]


@dataclass(frozen=True)
class _Present:
    """The project's sentences when the plan is made."""

    version: str
    paths: dict[str, str]
    everything: list[Outline]  # in order
    corpus: list[Outline]
    outside: list[Outline]  # but not retired
    next_id: int
    resegmentations: list[Resegmentation]
    unmended: list[Outline]  # the corpus, and what was split, joined or taken out of it

    @classmethod
    def of(cls, transaction: Transaction) -> "_Present":
        everything, standing = sentences.outlines(transaction), resegmentations.standing(transaction)
        mended = {number for one in standing for number in one.old}
        retired = set(sentences.with_status(transaction, "retired"))
        return cls(
            properties.SOURCE_VERSION.get(transaction),
            properties.SOURCE_PATHS.get(transaction),
            everything,
            [one for one in everything if one.in_corpus],
            [one for one in everything if not one.in_corpus and one.id not in retired],
            max(one.id for one in everything) + 1,
            standing,
            [
                one if one.in_corpus else one._replace(in_corpus=True)
                for one in everything
                if one.in_corpus or one.id in mended
            ],
        )


def _checked(project: Project, new: Sequence[Sentence]) -> list[Glance]:
    project.require("lead")
    if not any(project.layers.unconverted(one).source for one in new) and any(one.tree or one.graph for one in new):
        cause = f"no sentence has a {project.layers.source}, which this project converts from"
        raise InputError([Fault(new[0].file, 0, cause)])
    return list(map(Glance.at, new))


def _names(new: Sequence[Glance], same: dict[str, str], taken: Collection[str]) -> dict[str, str]:
    return same | new_names((one.file for one in new if one.file not in same), taken)


def plan_addition(project: Project, new: Sequence[Sentence]) -> SourcePlan:
    """Plan to append the sentences that the corpus lacks. One that the project has outside it returns with its work."""
    glances = _checked(project, new)
    with project.database.reading() as transaction:
        return _plan_addition(project, transaction, new, glances)


def _plan_addition(
    project: Project, transaction: Transaction, new: Sequence[Sentence], glances: list[Glance]
) -> SourcePlan:
    present = _Present.of(transaction)
    known = {(one.name, one.token_hash) for one in present.unmended if one.name}
    places = [at for at, one in enumerate(glances) if (one.id, one.token_hash) not in known]
    same, fresh = same_files(glances, present.unmended, present.paths, must_overlap=True), picked(glances, places)
    names = _names(fresh, same, {one.file for one in present.corpus})
    notes = [f"Sentences added: {len(fresh):,}." + " The next round converts them." * bool(fresh)]
    if len(fresh) < len(new):
        notes.append(f"Left out, since the project has them already: {len(new) - len(fresh):,}.")
    notes += _source_notes(project, picked(new, places))
    ids = Counter(one.name for one in present.corpus) + Counter(one.id for one in fresh)
    if shared := sorted({one.id for one in fresh if one.id and ids[one.id] > 1}):
        notes.append(f"{len(shared):,} ids, such as {shared[0]}, are now shared by several sentences; all are kept.")
    returning, free = matched(present.outside, fresh, names, ()), count(present.next_id)
    numbers = [returning[at].id if at in returning else next(free) for at in range(len(fresh))]
    arrivals = _arrivals(project, transaction, with_rows(picked(new, places), names, 0), numbers)
    return SourcePlan(
        kind="addition",
        version=present.version,
        files=files_of(fresh, names),
        arrivals=DiskList(arrivals, among=len(fresh)),
        order=[*(one.id for one in present.corpus), *numbers],
        notes=notes,
    )


def plan_release(project: Project, new: Sequence[Sentence], broken: Sequence[Fault] = ()) -> SourcePlan:
    """Plan a source update. The project's other files stay, unless `new` has none of its files.

    A sentence in whose place the update has a `broken` one stays as it was.
    """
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
    mended = replayed(project, transaction, present.resegmentations, present.everything, new, broken, match)
    every = glances if mended.sentences is new else map(Glance.at, mended.sentences)
    coming = [one for at, one in enumerate(every) if at not in mended.out]
    old = [one for one in present.corpus if one.file in replaced]
    matches, free = matched([*old, *present.outside], coming, names, paired), count(present.next_id)
    unmatched = {one.id: one for one in old if one.id in mended.remade.values() and one not in matches.values()}
    for at, place in enumerate(place for place in range(len(mended.sentences)) if place not in mended.out):
        if at not in matches and mended.remade.get(place) in unmatched:
            matches[at] = unmatched[mended.remade[place]]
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
        details=[
            *(_detail(one, "leaves the corpus") for one in gone),
            *changes.changed,
            *changes.new,
            *changes.amended,
        ],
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
    if before and before.token_hash != row.token_hash:
        change = f"words, which now read: {' '.join(sentence.forms)}"
    elif before and before.conllu != row.conllu:
        old, new = project.imported_pair(before.conllu), project.layers.unconverted(sentence)
        tags = [[word._replace(misc="_") for word in pair.sentence.words] for pair in (old, new)]
        change = "" if old.source == new.source and tags[0] == tags[1] else "arcs or tags"
    return Arrival(row, sentence, before, change)


def _detail(one: Outline | NewSentence, what: str) -> tuple[str, str, str]:
    return one.file, one.name or f"sentence {one.id}", what


class _Changes:
    """Sorts incoming sentences into changed and new ones. Those that the corpus has just so are dropped."""

    def __init__(self, every: Iterable[Arrival], size: int) -> None:
        self.arrivals = DiskList[Arrival](among=size)
        self.changed, self.new = list[tuple[str, str, str]](), list[tuple[str, str, str]]()
        self.amended = list[tuple[str, str, str]]()  # changed in ways that no graph depends on
        self._size, self._entering = size, 0
        for one in every:
            self._entering += one.enters
            if one.is_different:
                self.arrivals.append(one)
            if one.change:
                self.changed.append(_detail(one.row, f"has other {one.change}"))
            elif one.enters:
                self.new.append(_detail(one.row, "is new"))
            elif one.before and one.before.conllu != one.row.conllu:
                self.amended.append(_detail(one.row, "has other MISC, DEPS or comments, and is not flagged"))

    def notes(self, gone: int, kept: int) -> list[str]:
        amended = f"changed only in MISC, DEPS or comments: {len(self.amended):,}; " * bool(self.amended)
        counts = f"{amended}changed and flagged: {len(self.changed):,}; new: {self._entering:,}; gone: {gone:,}"
        notes = [f"Of the update's {self._size:,} sentences, {counts}."]
        if gone:
            notes.append("Work on those that are gone stays in the project, outside the corpus.")
        if kept:
            notes.append(f"Kept as they were, since the update has a broken sentence in their place: {kept:,}.")
        return notes


def _source_notes(project: Project, new: Sequence[Sentence]) -> list[str]:
    layer, notes, counts, broken = project.layers.source, [], Counter[str](), list[int]()
    for at, one in enumerate(map(as_source, new)):
        counts.update(
            bare=is_bare(one, layer), source=bool(one.layer(layer)), deps=bool(one.graph), empty=len(one.empty_nodes)
        )
        broken += [at] if source_fault(one, layer) else ()
    if bare := counts["bare"]:
        notes.append(f"Sentences with no source {layer}: {bare:,}. A round predicts one, if it has any to learn from.")
    elif new and not counts["source"]:
        notes.append(f"They have no source {layer}, so the parsers will read only their words and tags.")
    if (project.layers.source, project.layers.target) == ("tree", "graph") and counts["deps"]:
        notes.append(displaced_note(counts["deps"], has_empty_nodes=bool(counts["empty"])))
    if broken:
        notes.append(faults_note(len(broken), first := new[broken[0]], source_fault(first, layer)))
    return notes
