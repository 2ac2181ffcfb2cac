"""A file of the working copy with the project's graphs in it, and no other change.

Take in what others have committed to a working copy, and commit the corpus as it stands.
"""

import time
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import starmap
from operator import eq
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from g2g_core.edits.bulk import carry_out
from g2g_core.edits.lineage import headings_ever_left
from g2g_core.exchange.export import each_exported, file_name_for, remember, version_of
from g2g_core.exchange.file_view import FileView, is_same_word
from g2g_core.exchange.git import Commit, History, WorkingCopy
from g2g_core.exchange.import_plan import ImportPlan, plan_for
from g2g_core.exchange.imports import import_change
from g2g_core.exchange.versions import Memory, Offer, Recognised, Returned
from g2g_core.formats import conllu, files
from g2g_core.formats.disk_list import DiskIndex, DiskList
from g2g_core.formats.scratch import scratch_in
from g2g_core.graphs.comment_lines import ROUND_COMMENT, STATUS_COMMENT, is_heading
from g2g_core.graphs.errors import G2GError, InputError
from g2g_core.graphs.graph import Graph, changed_nodes
from g2g_core.graphs.sentence import Sentence
from g2g_core.models.config import Progress, no_progress
from g2g_core.project.layers import Entry
from g2g_core.project.outputs import refuse_in_project
from g2g_core.project.project import Project
from g2g_core.store import properties, sentences
from g2g_core.store.exchanged import Version
from g2g_core.store.records import Status


class Ours(NamedTuple):
    """A sentence as it is exported."""

    name: str
    status: Status
    sentence: Sentence


class Rewriter:
    """What could not be taken in stays in a file, as does a version that awaits adjudication.

    `inherited` has the headings that a sentence may have had from one that was taken out.
    """

    def __init__(self, ours: Mapping[int, Ours], plan: ImportPlan, inherited: Mapping[int, Sequence[str]]) -> None:
        self.ours, self._inherited = ours, inherited
        self._left_out = {_place(one.sentence) for one in plan.left_out}
        disputed = (plan.corrections[at] for at, (fate, _) in enumerate(plan.outcomes) if fate == "conflict")
        self._staying = self._left_out | {_place(one.offer.returned) for one in disputed}

    def rewritten(self, ids: Sequence[int], there: Recognised) -> Sequence[Sentence] | None:
        """The file that is to have these sentences. None if it stays as it is."""
        new = DiskList(self._sentences(ids, there), among=len(self.ours))
        is_same = len(new) == len(there.everything) and all(map(eq, new, map(_as_read, there.everything)))
        return None if is_same and new else new

    def leaves_out(self, one: Returned | Sentence) -> bool:
        return _place(one) in self._left_out

    def _sentences(self, ids: Sequence[int], there: Recognised) -> Iterator[Sentence]:
        own, placed, following, last = set(ids), dict[int, int](), defaultdict[int, list[int]](list), 0
        for at in range(len(there.everything)):
            if (number := there.ids.get(at, 0)) in own and number not in placed:
                placed[last := number] = at
            elif self.leaves_out(there.everything[at]):
                following[last].append(at)
        yield from (_as_read(there.everything[at]) for at in following[0])
        for number in ids:
            ours = self.ours[number]
            yield self._merged(ours, there[placed[number]]) if number in placed else _without_status(ours.sentence)
            yield from (_as_read(there.everything[at]) for at in following.get(number, ()))

    def _merged(self, ours: Ours, theirs: Returned) -> Sentence:
        is_disputed = ours.status == "conflict" and any(one.status == "conflict" and one.sender for one in theirs.same)
        if is_disputed or _place(theirs) in self._staying:
            return theirs.as_read
        return _updated(ours.sentence, theirs, self._inherited.get(theirs.stored.id, ()))


def _place(one: Returned | Sentence) -> tuple[str, int]:
    return _as_read(one).file, _as_read(one).line


def _as_read(one: Returned | Sentence) -> Sentence:
    return one.as_read if isinstance(one, Returned) else one


def _without_status(sentence: Sentence) -> Sentence:
    """These would go out of date, or change every sentence with each round."""
    return sentence.with_comment(STATUS_COMMENT, None).with_comment(ROUND_COMMENT, None)


def _key(comment: str) -> str:
    return comment[1:].partition("=")[0].strip()


def _comments(ours: Sentence, theirs: Sentence, known: Collection[str]) -> tuple[str, ...]:
    """People's own stay. One that the project has had, among the `known` lines, follows the project."""
    outdated, keys = set(known) - set(ours.comments), Counter(map(_key, ours.comments))
    newer = {_key(line): line for line in ours.comments if line not in theirs.comments}
    is_reworded = ours.text_from_tokens() != theirs.text_from_tokens()
    kept = [
        newer.pop(_key(line), line * (line in ours.comments))
        if line in outdated or (is_reworded and _key(line) == "text")
        else line
        for line in theirs.comments
    ]
    present = set(map(_key, kept))
    lacking = [
        line for line in ours.comments if line not in kept and (_key(line) not in present or keys[_key(line)] > 1)
    ]
    first = [line for line in lacking if is_heading(line)]
    return (*first, *filter(None, kept), *(line for line in lacking if line not in first))


def _updated(ours: Sentence, returned: Returned, inherited: Sequence[str]) -> Sentence:
    """People's own order of a word's features and heads stays."""
    ours, theirs = _without_status(ours), _without_status(returned.as_read)
    comments = ours.comments
    if theirs.comments != comments:
        comments = _comments(
            ours, theirs, [*inherited, *(line for text in returned.texts for line in text.split("\n"))]
        )
    if ours.node_ids() == theirs.node_ids():
        nodes = range(1, ours.size + 1)
        ours = ours.with_words(
            theirs.word(at) if is_same_word(ours.word(at), theirs.word(at)) else ours.word(at) for at in nodes
        )
        changed = changed_nodes(ours.graph, theirs.graph)
        arcs = [*(arc for arc in theirs.graph if arc.dependent not in changed)]
        ours = replace(ours, graph=Graph((*arcs, *(arc for arc in ours.graph if arc.dependent in changed))))
    return replace(ours, comments=comments)


_HEADS_KEPT = 50


@dataclass
class Synced:
    taken_in: ImportPlan
    notes: list[str]
    commit: str = ""
    written: list[str] = field(default_factory=list)


def sync(project: Project, folder: Path, progress: Progress = no_progress, *, force: bool = False) -> Synced:
    """Each of its two steps is whole or nothing, and a second run does whatever the first did not reach."""
    project.require("lead")
    refuse_in_project(folder)
    try:
        with FileLock(project.folder / "sync.lock").acquire(blocking=False), scratch_in(project.folder) as scratch:
            return _Sync(project, WorkingCopy(folder), scratch, force=force).run(progress)
    except Timeout as error:
        raise G2GError("Another sync of this project is running. Nothing was changed.") from error


class _Sync:
    def __init__(self, project: Project, copy: WorkingCopy, scratch: Path, *, force: bool) -> None:
        self._force = force  # whether to replace graphs that were committed before the first sync
        self._project, self._copy, self._scratch = project, copy, scratch
        self._notes, self._line_ends = list[str](), dict[str, str]()
        self._trailer = f"G2G-Project: {project.uid}"
        with project.database.reading() as transaction:
            self._seen, formats = properties.SYNCED.get(transaction), properties.FORMATS.get(transaction)
            self._names = _names(sentences.files(transaction), formats, copy)
        self._commits = copy.commits()
        self._fresh = {one.id for one in copy.commits(without=self._seen)}
        self._written = {name for one in self._commits if self._is_ours(one) for name in one.files}

    def _is_ours(self, commit: Commit) -> bool:
        return self._trailer in commit.message

    def run(self, progress: Progress) -> Synced:
        project, copy = self._project, self._copy
        former = sorted(name for name in self._written if name.endswith((".conllu", ".conllup")) and copy.has(name))
        names = list(dict.fromkeys([*self._names.values(), *former]))
        copy.check_clean(names)
        progress("Reading the working copy", 0)
        found, plan = self._plan(list(filter(copy.has, names)))
        if plan.corrections:
            progress("Taking in", 0.4)
            carry_out(project, import_change(project, plan))
        progress("Writing", 0.5)
        synced = Synced(plan, self._notes)
        rewriter, ids = self._exported(plan)
        if changed := self._new_files(rewriter, {name: ids.get(name, ()) for name in names}, found):
            synced.written = list(changed)
            message = f"Update the annotation of {' '.join(project.name.split())}\n\n{self._trailer}\n"
            synced.commit = copy.commit(changed, message, project.person.name)
        # A change back to an old version shows only in a fresh commit, which must stay so until it is taken in.
        known = (file[at] for file in found.values() for at in file.known) if plan.left_out else ()
        if copy.head not in self._seen and not any(map(rewriter.leaves_out, known)):
            with project.database.writing() as transaction:
                properties.SYNCED.set(transaction, [*self._seen, copy.head][-_HEADS_KEPT:])
        return synced

    def _plan(self, names: Sequence[str]) -> tuple[dict[str, Recognised], ImportPlan]:
        with self._project.database.reading() as transaction:
            memory = Memory(self._project, transaction)
            found = {name: self._recognised(memory, name) for name in names}
            offered = (offer for name, file in found.items() for offer in self._offers(memory, name, file))
            offers = DiskList(offered, among=memory.finder.size)
            description = f"commits by {', '.join(dict.fromkeys(offer.author for offer in offers))}"
            return found, plan_for(memory, offers, found.values(), description, accept=False)

    def _recognised(self, memory: Memory, name: str) -> Recognised:
        self._copy.fetch(self._copy.head, name, path := self._scratch / "read")
        with path.open("rb") as file:
            self._line_ends[name] = "\r\n" if (first := file.readline()).endswith(b"\r\n") else "\n"
            if not (first.strip() or any(map(bytes.strip, file))):
                return Recognised()
        try:
            read = files.Reader(format="conllu", advice=files.Advice()).read_data([(path, name)])
        except InputError as error:
            raise InputError(error.faults, advice="Mend that, commit, and sync again. Nothing was changed.") from error
        return memory.recognise(read, FileView(self._project.layers, read))

    def _offers(self, memory: Memory, name: str, file: Recognised) -> Iterator[Offer]:
        commits = [one for one in self._commits if name in one.files]
        others = [one for one in commits if not self._is_ours(one)] if memory.has_versions else []
        unexplained, authors = file.ids.keys() - file.known, dict[int, str]()
        for offer in History(memory, self._copy, name, self._scratch / "read").offers(file, others, self._fresh):
            authors[offer.returned.at] = offer.author
            if offer.base:
                unexplained.discard(offer.returned.at)
                yield offer
        if unexplained and name not in self._written:
            if not self._force:
                raise G2GError(
                    f"{name} was committed before the first sync, with its own versions of {len(unexplained):,} "
                    "sentences. Sync into another folder, or replace them with --force. Nothing was changed."
                )
            self._notes.append(
                f"{name} was there before the first sync. Its versions of {len(unexplained):,} sentences were not "
                f"taken in, and stay in commit {self._copy.head[:10]}."
            )
        elif unexplained:
            # Such as those of an amended commit of ours. The file as a whole then says what they were made from.
            for guessed in memory.offers(file.returned, commits[0].author or "git"):
                if guessed.returned.at in unexplained:
                    yield guessed._replace(author=authors.get(guessed.returned.at, guessed.author))

    def _exported(self, plan: ImportPlan) -> tuple[Rewriter, dict[str, list[int]]]:
        """And each file's sentences. The project notes what it gives out first, so that it knows whatever git has."""
        project, moment = self._project, time.time()
        given_out, by_name = DiskList[Version](in_memory=0), defaultdict[str, list[int]](list)

        def noted(entry: Entry, sentence: Sentence) -> tuple[int, Ours]:
            given_out.append(version_of(entry, moment))
            by_name[self._names[sentence.file]].append(entry.id)
            return entry.id, Ours(entry.name, entry.stored.status, sentence)

        with project.database.reading() as transaction:
            if properties.SOURCE_VERSION.get(transaction) != plan.source_version:
                raise G2GError("The project's source has changed meanwhile. Sync again; nothing was committed.")
            exported = each_exported(project, transaction, status_comments=False)
            ours = DiskIndex(starmap(noted, exported), among=len(sentences.corpus_ids(transaction)))
            rewriter = Rewriter(ours, plan, headings_ever_left(project, transaction))
        remember(project, given_out)
        return rewriter, by_name

    def _new_files(
        self, rewriter: Rewriter, ids: Mapping[str, Sequence[int]], found: Mapping[str, Recognised]
    ) -> dict[str, Path | None]:
        changed: dict[str, Path | None] = {}
        for at, (name, own) in enumerate(ids.items()):
            there = found.get(name, Recognised())
            if new := rewriter.rewritten(own, there):
                changed[name] = path = self._scratch / str(at)
                with path.open("w", encoding="utf-8", newline=self._line_ends.get(name, "\n")) as file:
                    file.writelines(conllu.write_plus(new))
            elif new is not None and name in found:
                changed[name] = None
            present = set(there.ids.values())
            if name in self._written and (lacking := [number for number in own if number not in present]):
                self._notes.append(
                    f"{name} lacked {len(lacking):,} of the project's sentences, such as "
                    f"{rewriter.ours[lacking[0]].name}. It has them now."
                )
        return changed


def _names(sources: Collection[str], formats: Mapping[str, str], copy: WorkingCopy) -> dict[str, str]:
    """Each source file's name in the working copy, where all are CoNLL-U, since it holds everything."""
    names: dict[str, str] = {}
    for source in sources:
        name = file_name_for(source) + ("" if formats.get(source, "conllu").startswith("conllu") else ".conllu")
        while copy.spelling_of(name).casefold() in map(str.casefold, names.values()):
            name = f"more-{name}"
        names[source] = copy.spelling_of(name)
    return names
