"""The few things that are asked of git. None of them reaches a remote, or rewrites a commit.

Who changed each sentence of a file in git, and which version they started from.
"""

import hashlib
import os
import subprocess
import tempfile
import unicodedata
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial
from itertools import chain, groupby
from pathlib import Path
from typing import BinaryIO, NamedTuple

from g2g_core.exchange.versions import Memory, Offer, Recognised, Returned
from g2g_core.formats import conllu
from g2g_core.formats.disk_list import DiskList, picked
from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.graph import changed_nodes
from g2g_core.graphs.sentence import Sentence

_UNFINISHED = {
    "MERGE_HEAD": "a merge is not finished",
    "CHERRY_PICK_HEAD": "a cherry-pick is not finished",
    "REVERT_HEAD": "a revert is not finished",
    "rebase-merge": "a rebase is not finished",
    "rebase-apply": "a rebase is not finished",
    "index.lock": "another git command is running, or has left its index.lock behind",
}
_PLAIN_FILE = "100644"


class Commit(NamedTuple):
    id: str
    parents: list[str]
    author: str
    message: str
    files: list[str]  # that it changed; of a merge, those that are unlike all its parents


class WorkingCopy:
    """A folder of one, at its top or below. Files are named from that folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        if not folder.is_dir():
            raise G2GError(f"{folder} is not a folder. Make a working copy there with git clone or git init.")
        if self._ask("rev-parse", "--is-inside-work-tree", or_empty="not a git repository") != "true":
            raise G2GError(f"{folder} is not in a git working copy. Make one with git clone or git init.")
        self._prefix = self._ask("rev-parse", "--show-prefix")
        self.head = self._ask("rev-parse", "--quiet", "--verify", "HEAD", or_empty="")  # empty before the first commit
        listed = self._list("ls-tree", "-z", self.head) if self.head else []
        self._modes = {line.partition("\t")[2]: line.split()[0] for line in listed}

    def _run(
        self,
        *arguments: str,
        given: bytes = b"",
        env: Mapping[str, str] = {},
        or_empty: str | None = None,
        into: BinaryIO | None = None,
    ) -> bytes:
        """`or_empty` is in the complaint that only means "no": where it is empty, git must have failed silently."""
        try:
            # In a session of its own, and not through `subprocess.run`, so that git ends its step if we are killed.
            process = subprocess.Popen(
                ["git", "--literal-pathspecs", *arguments],
                cwd=self.folder,
                env={**os.environ, "LC_ALL": "C", **env},
                stdin=subprocess.PIPE,
                stdout=into or subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=True,
            )
        except FileNotFoundError as error:
            raise G2GError("This needs git, which is not installed: see https://git-scm.com.") from error
        output, errors = process.communicate(given)
        complaint = errors.decode(errors="replace").strip()
        if process.returncode and not (or_empty in complaint if or_empty else or_empty == complaint):
            raise G2GError(f"{self.folder}: git {arguments[0]} failed. {complaint}")
        return output

    def _ask(
        self, *arguments: str, given: bytes = b"", env: Mapping[str, str] = {}, or_empty: str | None = None
    ) -> str:
        return os.fsdecode(self._run(*arguments, given=given, env=env, or_empty=or_empty)).strip()

    def _list(self, *arguments: str) -> list[str]:
        return [os.fsdecode(part) for part in self._run(*arguments).split(b"\0") if part]

    def check_clean(self, names: Collection[str]) -> None:
        """Files that git does not track are no obstacle, unless they have one of these names."""
        changed = self._list("status", "--porcelain", "-z", "--untracked-files=no", "--no-renames")
        unmerged = [line for line in changed if "U" in line[:2] or line[:2] in ("AA", "DD")]
        own = self.folder / self._ask("rev-parse", "--git-dir")
        causes = [
            *(f"{line[3:]} has unmerged changes. Finish the merge" for line in unmerged),
            *(f"{cause}. Finish or abort that" for name, cause in _UNFINISHED.items() if (own / name).exists()),
            *(f"{line[3:]} has uncommitted changes. Commit or discard them" for line in changed),
            *(
                f"{name} is uncommitted, and would be overwritten. Commit or move it"
                for name in names
                if name not in self._modes and os.path.lexists(self.folder / name)
            ),
            *(
                f"{name} is a link or a folder. Move it"
                for name in names
                if not self._modes.get(name, _PLAIN_FILE).startswith("100")
            ),
        ]
        if not self._ask("symbolic-ref", "--quiet", "HEAD", or_empty=""):
            causes.append("no branch is checked out. Switch to one")
        if causes:
            raise G2GError(f"{self.folder}: {causes[0]}, and sync again. Nothing was changed.")

    def spelling_of(self, name: str) -> str:
        """A file's name as git has it. On macOS git composes accents, so a new name is composed everywhere."""
        composed = unicodedata.normalize("NFC", name)
        known = (other for other in self._modes if unicodedata.normalize("NFC", other) == composed)
        return name if name in self._modes else next(known, composed)

    def has(self, name: str) -> bool:
        return name in self._modes

    def fetch(self, commit: str, name: str, path: Path) -> None:
        """Write it as it would be checked out. It is empty if that commit lacks it."""
        with path.open("wb") as file:
            if self._list("ls-tree", "-z", commit, "--", name):
                whole = self._prefix + name
                self._run("cat-file", "--filters", f"--path={whole}", f"{commit}:{whole}", into=file)

    def commits(self, *, without: Collection[str] = ()) -> list[Commit]:
        """That touch the folder, each before its parents. `without` leaves out those and their ancestors."""
        if not self.head:
            return []
        options = "-z", "--topo-order", "--full-history", "--no-show-signature", "--no-follow", "--encoding=UTF-8"
        revisions = "--ignore-missing", self.head, *(f"^{one}" for one in without)
        names = "-c", "--root", "--name-only", "--no-renames", "--no-relative"
        found: list[Commit] = []
        for part in self._list("log", *options, *names, "--format=/%H%n%P%n%aN%n%B", *revisions, "--", "."):
            if part.startswith("/"):  # as no file's name does
                name, parents, author, message = os.fsencode(part[1:]).decode(errors="replace").split("\n", 3)
                found.append(Commit(name, parents.split(), author, message, []))
            else:
                found[-1].files.append(part.removeprefix("\n").removeprefix(self._prefix))
        return found

    def commit(self, files: Mapping[str, Path | None], message: str, name: str) -> str:
        """None deletes a file. `name` signs it if git knows nobody.

        The commit is made beside the working copy, which then moves to it in one step and so is never half written.
        """
        with tempfile.TemporaryDirectory() as scratch:
            env = {"GIT_INDEX_FILE": f"{scratch}/index"}
            self._run("read-tree", self.head or "--empty", env=env)
            for file, content in files.items():
                if content is None:
                    self._run("update-index", "--force-remove", "--", file, env=env)
                else:
                    # Like `git add`, and unlike `hash-object`, leave the line ends of a file committed with CRLF.
                    has_crlf = self._ask("ls-files", "--eol", "--", file).startswith(("i/crlf", "i/mixed"))
                    filters = "--no-filters" if has_crlf else f"--path={file}"
                    blob = self._ask("hash-object", "-w", filters, "--", str(content))
                    entry = f"{self._modes.get(file, _PLAIN_FILE)} {blob}\t{self._prefix}{file}\0"
                    self._run("update-index", "-z", "--index-info", given=os.fsencode(entry), env=env)
            tree = self._ask("write-tree", env=env)
        parent = ("-p", self.head) if self.head else ()
        signed = ["-S"] * (self._ask("config", "--bool", "commit.gpgsign", or_empty="") == "true")
        made = self._ask("commit-tree", *signed, *parent, tree, given=message.encode(), env=self._identity(name))
        self._run("merge", "--quiet", "--ff-only", "--no-overwrite-ignore", "--no-verify-signatures", made)
        self.head = made
        return made

    def _identity(self, name: str) -> dict[str, str]:
        spare = {"name": name, "email": os.environ.get("EMAIL", "")}
        return {
            variable: value
            for key, value in spare.items()
            if not self._ask("config", f"user.{key}", or_empty="")
            for role in ("AUTHOR", "COMMITTER")
            if (variable := f"GIT_{role}_{key.upper()}") not in os.environ
        }


@dataclass(slots=True)
class _Trail:
    """From a sentence as it stands, back to a version that the project knows."""

    authors: list[str] = field(default_factory=list)  # newest first
    merger: str = ""  # who counts only if nobody else changed it
    editors: dict[int, str] = field(default_factory=dict)
    base: int = 0  # that version's id
    has_ended: bool = False


class _States:
    """Each state that a file's sentences have had, kept once: most are the same in every commit."""

    def __init__(self, among: int) -> None:
        self.sentences = DiskList[Sentence](among=among)
        self._places: dict[bytes, range] = {}

    def read(self, path: Path) -> Iterator[int]:
        """The places of its sentences. A commit on the way may hold broken ones that a later commit has mended."""
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            lines = (line.removesuffix("\n") for line in file)
            header = first if conllu.HEADER.fullmatch(first := next(lines, "")) else ""
            for is_block, block in groupby(chain(() if header else [first], lines), bool):
                yield from self._of_block([header, *block]) if is_block else ()

    def _of_block(self, lines: list[str]) -> range:
        if (key := hashlib.blake2b("\n".join(lines).encode(), digest_size=16).digest()) not in self._places:
            start = len(self.sentences)
            self.sentences.extend(one for one in conllu.parse_lines(lines, "") if isinstance(one, Sentence))
            self._places[key] = range(start, len(self.sentences))
        return self._places[key]


class History:
    """Of one file. Its commits pass through `scratch`, one at a time."""

    def __init__(self, memory: Memory, copy: WorkingCopy, name: str, scratch: Path) -> None:
        self._memory, self._copy, self._name, self._scratch = memory, copy, name, scratch
        self._states = _States(memory.finder.size)

    def _places_at(self, commit: str) -> dict[int, int]:
        """Of each of the project's sentences, among the states."""
        self._copy.fetch(commit, self._name, self._scratch)
        places = list(self._states.read(self._scratch))
        found = self._memory.finder.find(picked(self._states.sentences, places))
        return {number: places[at] for at, number in found.items()}

    def offers(self, file: Recognised, commits: Sequence[Commit], fresh: Collection[str]) -> Iterator[Offer]:
        """`commits` are other people's, newest first, and `fresh` those that no sync has seen.

        A sentence that is as the project once had it is merely out of date, unless a fresh commit has made it so.
        """
        trails, places_at = dict[int, _Trail](), lru_cache(maxsize=3)(self._places_at)
        for commit in commits:
            shown: list[dict[int, int]] = []  # by the commit, then by its parents; read only if a sentence needs them
            for at, number in file.ids.items():
                trail = trails.get(at) or _Trail()
                if trail.has_ended or (commit.id not in fresh and (at in file.known or trail.base)):
                    continue
                shown = shown or [places_at(one) for one in (commit.id, *commit.parents)]
                after, *before = (places.get(number) for places in shown)
                if after is not None and after not in before:
                    now, trails[at] = file[at], trail
                    state = partial(self._state, now)
                    self._follow(trail, now, commit, state(after), [state(one) for one in before if one is not None])
        for at, trail in sorted(trails.items()):
            if author := " and ".join(dict.fromkeys(trail.authors[::-1])) or trail.merger:
                yield from self._offer(trail, file[at], author)

    def _state(self, now: Returned, place: int) -> Sentence:
        return self._memory.bare(self._states.sentences[place], now.stored)

    def _follow(
        self, trail: _Trail, now: Returned, commit: Commit, after: Sentence, before: Sequence[Sentence]
    ) -> None:
        author, known = commit.author or "git", self._memory.versions_like
        if any(now.view.same(after, one) for one in before):
            return
        is_last_word = not (trail.authors or trail.merger) and now.view.same(after, now.sentence)
        if not is_last_word and (known(after, now) or (now.same and not (trail.authors or trail.merger))):
            trail.has_ended = True
        elif len(commit.parents) > 1:
            trail.merger = trail.merger or author
        else:
            trail.authors.append(author)
            for one in before:
                trail.base = max((version.id for version in known(one, now)), default=trail.base)
                if one.forms == after.forms == now.sentence.forms:
                    words = changed_nodes(now.view.target(one), now.view.target(after))
                    words |= {at for at in range(1, len(one.words) + 1) if one.word(at) != after.word(at)}
                    trail.editors = dict.fromkeys(words, author) | trail.editors

    def _offer(self, trail: _Trail, now: Returned, author: str) -> Iterator[Offer]:
        base = next((version for version in now.versions if version.id == trail.base), None)
        if not base:
            if not now.same:
                yield Offer(now, None, author)
        elif base not in now.same:
            again = [version for version in now.same if version.sender and version.id > base.id]
            yield Offer(now, again[-1] if again else base, author, editors=tuple(trail.editors.items()))
