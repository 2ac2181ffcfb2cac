"""The few things that are asked of git. None of them reaches a remote, or rewrites a commit."""

import os
import re
import subprocess
import tempfile
import unicodedata
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import BinaryIO, NamedTuple

from g2g_core.graphs.errors import G2GError

_UNFINISHED = {
    "MERGE_HEAD": "a merge is not finished",
    "CHERRY_PICK_HEAD": "a cherry-pick is not finished",
    "REVERT_HEAD": "a revert is not finished",
    "rebase-merge": "a rebase is not finished",
    "rebase-apply": "a rebase is not finished",
    "index.lock": "another git command is running, or has left its index.lock behind",
}
_PLAIN_FILE = "100644"
_TREE_TRAILER = "G2G-Tree: "  # names a commit's own tree, so that it shows if the commit is amended or rebased


class Commit(NamedTuple):
    id: str
    tree: str
    parents: list[str]
    author: str
    message: str
    files: list[str]  # that it changed; of a merge, those that are unlike all its parents


class WorkingCopy:
    """A folder of a git working copy, at its top or below. Files are named from that folder."""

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
        """Run git. A failure only means "no" if its message has `or_empty` in it, or if both are empty."""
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
        """Write a file of a commit or a tree to `path`, as it would be checked out. It is empty if that lacks it."""
        with path.open("wb") as file:
            if self._list("ls-tree", "-z", commit, "--", name):
                whole = self._prefix + name
                self._run("cat-file", "--filters", f"--path={whole}", f"{commit}:{whole}", into=file)

    def commits(self, *, without: Collection[str] = ()) -> list[Commit]:
        """Commits that touch the folder, each before its parents. Not those in `without`, or their ancestors."""
        if not self.head:
            return []
        options = "-z", "--topo-order", "--full-history", "--no-show-signature", "--no-follow", "--encoding=UTF-8"
        revisions = "--ignore-missing", self.head, *(f"^{one}" for one in without)
        names = "-c", "--root", "--name-only", "--no-renames", "--no-relative"
        found: list[Commit] = []
        for part in self._list("log", *options, *names, "--format=/%H%n%T%n%P%n%aN%n%B", *revisions, "--", "."):
            if part.startswith("/"):  # as no file's name does
                name, tree, parents, author, message = os.fsencode(part[1:]).decode(errors="replace").split("\n", 4)
                found.append(Commit(name, tree, parents.split(), author, message, []))
            else:
                found[-1].files.append(part.removeprefix("\n").removeprefix(self._prefix))
        return found

    def trees_as_made(self, commit: Commit) -> list[str]:
        """What `commit` below made of a commit that has since been amended or rebased, if git still has that."""
        named = set(re.findall(rf"{_TREE_TRAILER}([0-9a-f]{{40,64}})", commit.message))
        trees = () if commit.tree in named else sorted(named)
        return [
            tree for tree in trees if self._ask("cat-file", "--batch-check", given=tree.encode()).split()[1] == "tree"
        ]

    def commit(self, files: Mapping[str, Path | None], message: str, name: str) -> str:
        """Commit these files; None deletes one. `message` ends with a trailer, and `name` signs if git knows nobody.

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
        message += f"{_TREE_TRAILER}{tree}\n"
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
