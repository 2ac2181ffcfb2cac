"""Storing an addition or a source update that `source_updates.py` has planned, and undoing one.

In order: the unique name that each source file has in the project and in exports, the plan, storing it, and its undo.
New tags and arcs reach people's work when it is read (`project/layers.py`). For new words, see `rewording.py`.
"""

import sys
import time
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count, takewhile
from pathlib import PurePath
from typing import Any, Literal, NamedTuple

from g2g_core.active.acquisition import Candidate
from g2g_core.conversion.pipeline import counting
from g2g_core.conversion.source_graphs import source_fault
from g2g_core.edits.bulk import BulkChange, Outcome
from g2g_core.edits.rewording import carried_over
from g2g_core.formats.disk_list import DiskList, chunks
from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.sentence import Format, Layer, Sentence
from g2g_core.models.config import Progress, no_progress
from g2g_core.models.first_conversion import first_converter
from g2g_core.project.double_share import choose_doubles
from g2g_core.project.layers import source_of
from g2g_core.project.project import Project
from g2g_core.rounds.first_conversion import FirstConversion
from g2g_core.rounds.schedule import all_rounds
from g2g_core.store import audits, bulk_changes, claims, comments, predictions, properties, revisions, rounds, sentences
from g2g_core.store.bulk_changes import BulkRecord
from g2g_core.store.database import Transaction
from g2g_core.store.records import Cause, Comment, NewSentence, Outline, StoredSentence, Text, kind_title

_PLACE = ("name", "document", "file", "in_corpus")


class Glance(NamedTuple):
    """The few facts about an incoming sentence that are needed to match it."""

    id: str
    token_hash: str
    file: str
    line: int
    format: Format
    checksum: str

    @classmethod
    def at(cls, sentence: Sentence) -> "Glance":
        file, checksum = sys.intern(sentence.file), sys.intern(sentence.checksum)
        return cls(sentence.id, sentence.token_hash, file, sentence.line, sentence.format, checksum)


def new_names(paths: Iterable[str], taken: Collection[str] = ()) -> dict[str, str]:
    """Give each path a unique name: its file name, or else that with its folders or a number before it."""
    paths, names = list(dict.fromkeys(paths)), dict[str, str]()
    repeated, used = Counter(PurePath(path).name for path in paths), set(taken)
    for path in paths:
        parts = [part for part in PurePath(path).parts if part not in (PurePath(path).anchor, "..")] or [""]
        longer = ["-".join(parts[-size:]) for size in range(1 + (repeated[parts[-1]] > 1), len(parts) + 1)]
        numbered = (f"{number}-{parts[-1]}" for number in count(2))
        names[path] = next(name for some in (longer, parts[-1:], numbered) for name in some if name not in used)
        used.add(names[path])
    return names


def same_files(
    new: Sequence[Glance], corpus: Sequence[Outline], paths: Mapping[str, str], *, must_overlap: bool
) -> dict[str, str]:
    """Map each incoming path to the project's file that it is a version of, if there is one.

    Among files of the same name, that is the one with most of its sentences, or else with the most similar folders.
    """
    holders: dict[tuple[str, str], tuple[str, ...]] = {}
    for one in corpus:
        if one.file not in (files := holders.get((one.name, one.token_hash), ())):
            holders[one.name, one.token_hash] = (*files, one.file)
    sizes = Counter(one.file for one in new)
    shared = Counter((one.file, name) for one in new for name in holders.get((one.id, one.token_hash), ()))
    namesakes: dict[str, set[str]] = {}
    for name in {one.file for one in corpus}:
        # Format 2 kept no paths, but put the folder before a repeated name.
        endings = [PurePath(paths[name]).name] if name in paths else _endings(name)
        for ending in (name, *endings):
            namesakes.setdefault(ending, set()).add(name)
    scores = {
        (path, name): (2 * shared[path, name] > size, likeness, shared[path, name])
        for path, size in sizes.items()
        for name in sorted(namesakes.get(PurePath(path).name, ()))
        if (likeness := _likeness(PurePath(path), name, paths.get(name))) or shared[path, name]
        if shared[path, name] or not must_overlap
    }
    found: dict[str, str] = {}
    taken: set[str] = set()
    for (path, name), score in sorted(scores.items(), key=lambda item: item[1], reverse=True):
        if path not in found and name not in taken:
            rivals = [one for one in sorted(namesakes[PurePath(path).name] - taken) if scores.get((path, one)) == score]
            if len(rivals) > 1 and not must_overlap:
                raise G2GError(
                    f"{path} could be an update of {' or of '.join(rivals)}. Give it one of these names. "
                    "Nothing was changed."
                )
            found[path] = name
            taken.add(name)
    return found


def _endings(name: str) -> list[str]:
    return [name[at + 1 :] for at, letter in enumerate(name) if letter == "-"]


def _likeness(path: PurePath, name: str, known: str | None) -> int:
    """How many parts the two paths share at their ends."""
    pairs = zip(reversed(path.parts), reversed(PurePath(known or name).parts), strict=False)
    same = len(list(takewhile(lambda both: both[0] == both[1], pairs)))
    return max(same, name == path.name, 2 * (name == f"{path.parent.name}-{path.name}"))


class SourceFile(NamedTuple):
    path: str
    format: Format
    checksum: str


class Arrival(NamedTuple):
    """A sentence of the new files."""

    row: NewSentence
    sentence: Sentence
    before: StoredSentence | None = None
    change: str = ""  # what a person should look at again

    @property
    def enters(self) -> bool:
        return not self.before or not self.before.in_corpus

    @property
    def needs_graph(self) -> bool:
        return not self.before or not self.before.in_corpus or self.before.token_hash != self.row.token_hash

    @property
    def is_different(self) -> bool:
        return any(getattr(self.row, name) != getattr(self.before, name, None) for name in (*_PLACE, "conllu"))


@dataclass(frozen=True, kw_only=True)
class SourcePlan:
    kind: Literal["addition", "new release"]
    version: str  # of the source that it was made for
    files: Mapping[str, SourceFile]
    replaced: Sequence[str] = ()  # the project's files
    arrivals: Sequence[Arrival]  # only those that the corpus does not have just so
    gone: Sequence[Outline] = ()
    work_gone: int = 0  # how many of those have people's work or a given graph
    details: Sequence[tuple[str, str, str]] = ()  # of an update: a sentence's file, its name, and what happens to it
    refreshed: Mapping[int, Text] = field(default_factory=dict)  # of sentences that are taken out, and stay so
    order: Sequence[int]  # of the whole corpus afterwards
    is_reordered: bool = False
    notes: Sequence[str]

    @property
    def is_empty(self) -> bool:
        return not (self.arrivals or self.gone or self.refreshed or self.is_reordered)

    @property
    def has_prose(self) -> bool:
        return any(file.format == "text" for file in self.files.values())

    @property
    def question(self) -> str:
        work = self.work_gone
        leaving = (
            f" Those that are gone will leave the corpus, among them {work:,} with people's work or a given graph."
        )
        return f"This update replaces {_some(self.replaced)}. {self.notes[0]}{leaving * bool(self.gone)}"


def _some(names: Collection[str]) -> str:
    return ", ".join(list(names)[:5]) + (f" and {len(names) - 5:,} more files" if len(names) > 5 else "")


def files_of(new: Sequence[Glance], names: Mapping[str, str]) -> dict[str, SourceFile]:
    return {names[one.file]: SourceFile(one.file, one.format, one.checksum) for one in new}


def rows_for(
    new: Sequence[Sentence], names: Mapping[str, str], first_id: int, *, in_corpus: bool = True
) -> list[NewSentence]:
    return [row for row, _ in with_rows(new, names, first_id, in_corpus=in_corpus)]


def with_rows(
    new: Iterable[Sentence], names: Mapping[str, str], first_id: int, *, in_corpus: bool = True
) -> Iterator[tuple[NewSentence, Sentence]]:
    document, last_file = "", None
    for number, sentence in enumerate(new, first_id):
        file, text = names[sentence.file], Text.of(sentence)
        document, last_file = sentence.comment("newdoc id") or (document if file == last_file else file), file
        yield NewSentence(number, sentence.id, document, file, text.conllu, text.token_hash, in_corpus), sentence


def note_files(transaction: Transaction, files: Mapping[str, SourceFile]) -> None:
    formats, paths = properties.FORMATS.get(transaction), properties.SOURCE_PATHS.get(transaction)
    properties.FORMATS.set(transaction, formats | {name: file.format for name, file in files.items()})
    properties.SOURCE_PATHS.set(transaction, paths | {name: file.path for name, file in files.items()})
    checksums = {name: file.checksum for name, file in files.items()}
    properties.SOURCE_CHECKSUMS.set(transaction, properties.SOURCE_CHECKSUMS.get(transaction) | checksums)


def source_change(project: Project, plan: SourcePlan, progress: Progress = no_progress) -> BulkChange:
    """Convert the plan's new sentences, which is the slow part, and give the change that stores it all."""
    all_rounds(project)  # clears a dead round out of the way
    drafts = _drafts(project, plan.arrivals, progress)

    def store(transaction: Transaction, cause: Cause) -> Outcome:
        refuse_while_training(transaction)
        if properties.SOURCE_VERSION.get(transaction) != plan.version:
            raise G2GError("The source has changed since the files were read, or a label has. Nothing was changed.")
        if not plan.is_empty:
            _store(project, transaction, plan, drafts, cause)
        count = len(plan.arrivals) + len(plan.gone) + len(plan.refreshed) or len(plan.order) * plan.is_reordered
        return Outcome(count, "\n".join(plan.notes))

    return BulkChange(plan.kind, _some(plan.files), "lead", store)


def _drafts(project: Project, arrivals: Sequence[Arrival], progress: Progress) -> Sequence[Candidate]:
    drafts = DiskList[Candidate](among=len(arrivals))
    if any(one.needs_graph for one in arrivals):
        draft = first_converter(
            [entry.pair for entry in project.parallel_set()], project.guideline, project.start, project.lexicon
        )
        for part in chunks(
            one for one in counting(arrivals, "Making the first conversion", len(arrivals), progress) if one.needs_graph
        ):
            pairs = {one.row.id: project.layers.unconverted(one.sentence) for one in part}
            drafts.extend(map(Candidate, pairs, pairs.values(), draft(pairs.values())))
    return drafts


def refuse_while_training(transaction: Transaction) -> None:
    if (last := rounds.last(transaction)).finished is None:
        raise G2GError(f"Round {last.id} is training. Wait for it, or cancel it; nothing was changed.")


def _store(
    project: Project, transaction: Transaction, plan: SourcePlan, drafts: Sequence[Candidate], cause: Cause
) -> None:
    whole = {
        "order": sentences.order(transaction),
        "formats": properties.FORMATS.get(transaction),
        "checksums": properties.SOURCE_CHECKSUMS.get(transaction),
    }
    bulk_changes.keep(
        transaction, cause.change_id, "corpus", [whole | {"paths": properties.SOURCE_PATHS.get(transaction)}]
    )
    bulk_changes.keep_opinion_versions(transaction, cause.change_id)
    bulk_changes.keep(transaction, cause.change_id, "taken out", sentences.states(transaction, plan.refreshed).values())
    sentences.replace_texts(transaction, plan.refreshed)
    for ids in chunks(gone := [one.id for one in plan.gone]):
        _set_aside(transaction, cause, ids, losing=set(ids), flagged=())
        sentences.change(transaction, {number: {"in_corpus": False} for number in ids})
    for arrivals in chunks(plan.arrivals):
        _take_in(transaction, cause, arrivals, project.layers.source)
    note_files(transaction, plan.files)
    _carry_work_over(project, transaction, plan.arrivals, drafts, cause)
    new, accepted = FirstConversion(transaction), sentences.versions(transaction, parallel_only=True)
    for part in chunks(one for one in drafts if one.id not in accepted):
        new.add(part)
    new.show()
    _finish(project, transaction, plan.order, gone)


def _carry_work_over(
    project: Project, transaction: Transaction, arrivals: Sequence[Arrival], drafts: Sequence[Candidate], cause: Cause
) -> None:
    """A whole graph would go on showing the old words. Work on single words moves to the new ones when it is read."""
    reworded = {one.row.id for one in arrivals if one.before and one.before.token_hash != one.row.token_hash}
    for part in chunks(one for one in drafts if one.id in reworded):
        converted = {one.id: one.prediction.graph for one in part}
        whole = [
            one
            for one in sentences.by_ids(transaction, converted)
            if one.revision and one.revision.is_whole and one.revision.token_hash != one.token_hash
        ]
        new = [carried_over(project, entry, converted[entry.id], cause) for entry in project.entries(whole)]
        revisions.append_all(transaction, new)


def _take_in(transaction: Transaction, cause: Cause, arrivals: Sequence[Arrival], layer: Layer) -> None:
    sentences.add(transaction, [one.row._replace(in_corpus=False) for one in arrivals if not one.before])
    flagged = {one.row.id: reason for one in arrivals if (reason := _reason(one, layer))}
    losing = {one.row.id for one in arrivals if one.needs_graph}
    _set_aside(transaction, cause, [one.row.id for one in arrivals], losing=losing, flagged=flagged)
    texts = {one.row.id: Text(one.row.token_hash, one.row.conllu) for one in arrivals if one.before}
    sentences.replace_texts(transaction, texts)
    sentences.change(transaction, {one.row.id: {key: getattr(one.row, key) for key in _PLACE} for one in arrivals})
    flag(transaction, flagged, cause.author, f"bulk-{cause.change_id}")


def _set_aside(
    transaction: Transaction, cause: Cause, ids: Sequence[int], *, losing: Collection[int], flagged: Collection[int]
) -> None:
    """For the undo: these sentences as they are now, and the graphs of those that are `losing` theirs."""
    rows = [
        state | {"loses_graphs": number in losing, "is_flagged": number in flagged}
        for number, state in sentences.states(transaction, ids).items()
    ]
    bulk_changes.keep(transaction, cause.change_id, "sentences", rows)
    bulk_changes.set_graphs_aside(transaction, cause.change_id, losing)


def _reason(arrival: Arrival, layer: Layer) -> str:
    """Why an incoming sentence should be flagged for a person, or ""."""
    changed = f"A source update changed this sentence's {arrival.change}" if arrival.change else ""
    is_affected = arrival.enters or arrival.change
    return ". ".join(filter(None, (changed, source_fault(arrival.sentence, layer) if is_affected else "")))


def flag(transaction: Transaction, reasons: Mapping[int, str], author: str, writer: str) -> None:
    sentences.change(transaction, {number: {"flagged": True} for number in reasons})
    now = time.time()
    comments.add_all(transaction, [Comment(key, author, now, "", text, writer, key) for key, text in reasons.items()])


def undo_source_change(project: Project, transaction: Transaction, record: BulkRecord) -> Outcome:
    """Undo the newest change to the source. Sentences that it brought stay in the project, outside the corpus."""
    refuse_while_training(transaction)
    [whole], losing, leaving = bulk_changes.take(transaction, record.id, "corpus"), list[int](), list[int]()
    for part in chunks(bulk_changes.take(transaction, record.id, "sentences")):
        _put_back_sentences(transaction, {row["id"]: row for row in part})
        losing += (row["id"] for row in part if row["loses_graphs"])
        leaving += (row["id"] for row in part if not row["in_corpus"])
    _put_back_texts(transaction, bulk_changes.take(transaction, record.id, "taken out"))
    bulk_changes.put_graphs_back(transaction, record.id)
    predictions.show_newest(transaction, losing)
    comments.remove_by(transaction, f"bulk-{record.id}")
    properties.FORMATS.set(transaction, whole["formats"])
    properties.SOURCE_PATHS.set(transaction, whole["paths"])
    properties.SOURCE_CHECKSUMS.set(transaction, whole.get("checksums", {}))  # format 3 kept none
    _finish(project, transaction, whole["order"], leaving)
    return Outcome(record.sentences, f"The source is as it was before change {record.id} ({kind_title(record.kind)}).")


def _put_back_sentences(transaction: Transaction, rows: Mapping[int, Mapping[str, Any]]) -> None:
    losing = [number for number, row in rows.items() if row["loses_graphs"]]
    bulk_changes.remove_graphs(transaction, losing)
    _put_back_texts(transaction, rows.values())
    sentences.change(transaction, {number: {key: row[key] for key in _PLACE} for number, row in rows.items()})
    sentences.change(transaction, {key: {"flagged": row["flagged"]} for key, row in rows.items() if row["is_flagged"]})
    sentences.change(transaction, {key: {name: rows[key][name] for name in ("round_id", "priority")} for key in losing})


def _put_back_texts(transaction: Transaction, rows: Iterable[Mapping[str, Any]]) -> None:
    source_versions = {row["id"]: row["source_version"] for row in rows}
    texts = {
        one.id: one.text_in(source_versions[one.id]) or one.text
        for one in sentences.by_ids(transaction, source_versions)
    }
    sentences.replace_texts(transaction, texts)


def _finish(project: Project, transaction: Transaction, order: Sequence[int], leaving: Collection[int]) -> None:
    sentences.arrange(transaction, order)
    claims.release_all(transaction, leaving)
    _withdraw_from_audit(transaction)
    choose_doubles(project, transaction)
    properties.note_new_source(transaction)


def _withdraw_from_audit(transaction: Transaction) -> None:
    """A drawn sentence counts only as long as what people check is what was drawn."""
    if not (audit := audits.newest(transaction)) or not audit.open:
        return
    drawn, checked = audits.drawn_token_hashes(transaction, audit.id), audits.checked(transaction, audit.id)
    withdrawn = []
    for stored in sentences.by_ids(transaction, drawn):
        work = checked.get(stored.id) or stored.revision
        token_hashes = {stored.token_hash}
        if work and work.target is not None and work.settled is None:
            token_hashes = {work.token_hash, source_of(stored, work).token_hash}
        if drawn[stored.id] not in token_hashes or not (stored.in_corpus or stored.id in checked):
            withdrawn.append(stored.id)
    audits.withdraw(transaction, audit.id, withdrawn)
