"""The guard that every output passes, so that writing a file destroys nothing.

| the path | is written |
|---|---|
| lies in a project's folder | never |
| is an input | only if it is a corpus that is rewritten, and the new file holds all that the old one did |
| is new or empty, or is just as the same command last wrote it | always |
| holds anything else | only with `force` |
"""

import hashlib
import os
import shutil
import zipfile
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from g2g_core.formats import archives, files
from g2g_core.formats.losses import Losses, holds_all_of
from g2g_core.formats.scratch import scratch_in
from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.sentence import Format, Sentence
from g2g_core.project.paths import home, is_project


def refuse_in_project(*paths: Path | None) -> None:
    for path in filter(None, paths):
        if project := next(filter(is_project, (path.resolve(), *path.resolve().parents)), None):
            raise G2GError(f"{path} is in the project's folder {project}. Write outside it; nothing was changed.")


@dataclass(frozen=True)
class Outputs:
    """The files that one run of a command writes."""

    kind: str  # what they are called in messages, such as "export"
    force: bool = False
    inputs: Sequence[Path | None] = ()  # files and folders that are read, and never replaced
    corpus: Sequence[Path] = ()  # those that may be rewritten in place
    reader: files.Reader = field(default_factory=files.Reader)  # of that corpus
    _written: set[Path] = field(default_factory=set)

    def check(self, path: Path) -> None:
        """Call it before long work, so that a refusal does not come at the end."""
        refuse_in_project(path)
        if path.is_dir():
            raise G2GError(f"{path}: cannot be written (it is a folder)")
        if path.resolve() in self._written:
            raise G2GError(f"{path} is another output of this command, and was kept. Give each a name of its own.")
        if not path.is_file() or not path.stat().st_size:
            return
        if _is_among(path, self.inputs):
            raise G2GError(f"{path} is an input of this command. Choose another name; nothing was changed.")
        if not (self.force or _is_among(path, self.corpus) or self._is_own(path)):
            raise G2GError(
                f"{path} exists, and is not an unchanged earlier {self.kind}. "
                "Choose another name, or replace it with --force. Nothing was changed."
            )

    def check_file(self, path: Path) -> None:
        """As `check`, and its folder must exist."""
        files.check_writable(path)
        self.check(path)

    @contextmanager
    def file(self, path: Path) -> Iterator[Path]:
        """Gives a path to write to. That file takes the place of `path` if the block ends well."""
        self.check_file(path)
        if path.exists() and not path.is_file():  # a pipe or a device
            yield path
            return
        with scratch_in(path.resolve().parent) as scratch:
            yield scratch / path.name
            self._move({scratch / path.name: path})

    @contextmanager
    def folder(self, folder: Path) -> Iterator[Path]:
        """Gives an empty folder to write to. Its files move into `folder` if the block ends well, and all pass."""
        refuse_in_project(folder)
        folder.mkdir(parents=True, exist_ok=True)
        with scratch_in(folder) as scratch:
            yield scratch
            self._move({new: folder / new.name for new in sorted(scratch.iterdir())})

    def _move(self, places: dict[Path, Path]) -> None:
        for new, path in places.items():
            self.check(path)  # again, since someone may have saved it meanwhile
            if _is_among(path, self.corpus) and not self._is_kept_in(path, new):
                raise _loss_over(path)
        for new, path in places.items():
            stamp, target = self._stamp(new), path.resolve()
            if target.exists():
                shutil.copymode(target, new)
            new.replace(target)
            self._written.add(target)
            with suppress(OSError):  # the next run then asks for --force
                _record_of(path).parent.mkdir(parents=True, exist_ok=True)
                _record_of(path).write_text(stamp, "utf-8")

    def _is_kept_in(self, old: Path, new: Path) -> bool:
        if zipfile.is_zipfile(old):  # it may hold files that are no corpus
            return False
        try:
            written = files.Reader(language=self.reader.language).stream(new)
            before = replace(self.reader, skip_broken=False, notes=[], broken=[]).stream(old)
            return all(any(holds_all_of(one, own) for one in written) for own in before)
        except G2GError:  # a broken sentence, which the new file lacks
            return False

    def _stamp(self, path: Path) -> str:
        with path.open("rb") as file:
            return f"{self.kind} {hashlib.file_digest(file, 'sha256').hexdigest()}"

    def _is_own(self, path: Path) -> bool:
        return _record_of(path).is_file() and _record_of(path).read_text("utf-8") == self._stamp(path)


def _record_of(path: Path) -> Path:
    """The file that says what was last written to `path`."""
    return home() / "outputs" / hashlib.sha256(os.fsencode(path.resolve())).hexdigest()


def _is_among(path: Path, inputs: Iterable[Path | None]) -> bool:
    """Whether it is one of these files, or a corpus file in one of these folders."""
    found = (one for given in inputs if given for one in archives.paths_at(given, []))
    return path.is_file() and any(one.exists() and one.samefile(path) for one in found)


def _loss_over(path: str | Path) -> G2GError:
    return G2GError(
        f"{path} is the input, and the output lacks some of what it holds. Choose another name; nothing was changed."
    )


def write(sentences: Iterable[Sentence], path: str | Path, *, format: Format | None = None) -> None:
    """The Python API's. A program that names a file means to replace it, so it needs no `force`."""
    refuse_in_project(Path(path))
    losses, is_output = (
        Losses(format or "conllu-plus"),
        cache(lambda file: Path(file).resolve() == Path(path).resolve()),
    )

    def checked(sentence: Sentence) -> Sentence:
        if format and is_output(sentence.file):
            deque(losses.watch([sentence]), maxlen=0)
            if losses.has_lost:
                raise _loss_over(path)
        return sentence

    files.write(map(checked, sentences), path, format=format)
