"""A sync with a git working copy: take in what people have committed, and then commit the corpus as it stands."""

import time
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import starmap
from pathlib import Path

from filelock import FileLock, Timeout

from g2g_core.edits.bulk import carry_out
from g2g_core.edits.lineage import headings_ever_left
from g2g_core.exchange.commits import FileHistory
from g2g_core.exchange.export import each_exported, file_name_for, remember
from g2g_core.exchange.file_view import FileView
from g2g_core.exchange.git import Commit, WorkingCopy
from g2g_core.exchange.git_files import Ours, Rewriter
from g2g_core.exchange.import_plan import ImportPlan, plan_for
from g2g_core.exchange.imports import import_change
from g2g_core.exchange.version_marks import version_of
from g2g_core.exchange.versions import Memory, Offer, Recognised
from g2g_core.formats import conllu, files
from g2g_core.formats.disk_list import DiskIndex, DiskList
from g2g_core.formats.scratch import scratch_in
from g2g_core.graphs.errors import G2GError, InputError
from g2g_core.graphs.sentence import Sentence
from g2g_core.models.config import Progress, no_progress
from g2g_core.project.layers import Entry
from g2g_core.project.outputs import refuse_in_project
from g2g_core.project.project import Project
from g2g_core.store import properties, sentences
from g2g_core.store.exchanged import Version

_HEADS_KEPT = 50  # of the last syncs, by which the commits that are new to the project are told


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
        self._known: dict[str, set[int]] = {}  # by file; see `Memory.known`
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
        known = (file.read[at] for name, file in found.items() for at in self._known[name]) if plan.left_out else ()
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
        if own := [at for at, one in enumerate(commits) if self._is_ours(one)]:
            commits = commits[: own[-1] + 1]  # what came before the first sync corrects nothing
        by_people = [one for one in commits if not self._is_ours(one) or self._copy.trees_as_made(one)]
        history = FileHistory(memory, self._copy, name, file, self._scratch / "read")
        known = self._known[name] = memory.known(file)
        unexplained = file.ids.keys() - known
        for offer in history.offers(by_people if own or known else [], self._fresh, known, is_ours=bool(own)):
            unexplained.discard(offer.returned.at)
            yield offer
        if unexplained and not own:
            if not self._force:
                raise G2GError(
                    f"{name} was committed before the first sync, with its own versions of {len(unexplained):,} "
                    "sentences. Sync into another folder, or replace them with --force. Nothing was changed."
                )
            self._notes.append(
                f"{name} was there before the first sync. Its versions of {len(unexplained):,} sentences were not "
                f"taken in, and stay in commit {self._copy.head[:10]}."
            )

    def _exported(self, plan: ImportPlan) -> tuple[Rewriter, dict[str, list[int]]]:
        """The corpus to write, and each file's ids. It is recorded first, so that git has no unknown version."""
        project, moment = self._project, time.time()
        given_out, by_name = DiskList[Version](in_memory=0), defaultdict[str, list[int]](list)

        def noted(entry: Entry, sentence: Sentence) -> tuple[int, Ours]:
            given_out.append(version_of(project.layers, entry, moment))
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
        """The new content of each file that changes. None for one that has no sentences left."""
        changed: dict[str, Path | None] = {}
        for at, (name, own) in enumerate(ids.items()):
            there = found.get(name, Recognised())
            if new := rewriter.rewritten(own, there):
                path = self._scratch / str(at)
                with path.open("w", encoding="utf-8", newline=self._line_ends.get(name, "\n")) as file:
                    file.writelines(conllu.write_plus(new))
                if (has_sentences := path.stat().st_size) or name in found:
                    changed[name] = path if has_sentences else None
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
