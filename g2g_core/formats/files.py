"""Read and write corpus files in any format."""

import gzip
import hashlib
import io
import os
import shutil
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import BinaryIO, NamedTuple, TextIO

from g2g_core.formats import archives, kinds, plain_text, spreadsheet
from g2g_core.formats.blocks import Parsed, text_lines
from g2g_core.formats.detection import detect
from g2g_core.formats.disk_list import DiskList, chunks
from g2g_core.formats.propbank import Standoff
from g2g_core.formats.prose import is_prose
from g2g_core.formats.scratch import scratch_in
from g2g_core.graphs.errors import FAULTS_SHOWN, Fault, G2GError, InputError
from g2g_core.graphs.graph import Graph
from g2g_core.graphs.sentence import Format, Sentence

_HOW_TO_CONVERT = (
    "Export CoNLL-U from the tool that made it. If it has a numbered word a line, you can also name its columns "
    "on a first line such as “# global.columns = ID FORM UPOS”."
)
_CHARACTERS_TO_TELL_FORMAT = 200_000
_MOST_FAULTS = 1000
_NO_TREE = "Sentences whose heads are only placeholders, with no labels, were read as having no tree"


class Remarks:
    """Collects notes on what was read in a way that may surprise: the count and the first place of each kind."""

    def __init__(self) -> None:
        self._found: dict[str, tuple[str, int]] = {}

    def watch(self, parsed: Parsed) -> Parsed:
        """Pass one file's sentences through. Placeholder heads are dropped, unless it is an unlabelled treebank."""
        is_unlabelled_treebank = False
        for part in chunks(parsed):
            unlabelled = [one for one in part if isinstance(one, Sentence) and _is_unlabelled(one.tree)]
            is_unlabelled_treebank |= not all(_is_placeholder(one.tree) for one in unlabelled)
            for one in part:
                if isinstance(one, Sentence):
                    self._look_at(one)
                    if not is_unlabelled_treebank and _is_unlabelled(one.tree):
                        self._add(_NO_TREE, f"{one.file}, line {one.line}")
                        one = replace(one, tree=Graph())
                yield one

    def _look_at(self, sentence: Sentence) -> None:
        place = f"{sentence.file}, line {sentence.line}"
        for lines, side in ((sentence.before, "before"), (sentence.after, "after")):
            for comments in "\n".join(lines).split("\n\n") if lines else ():
                name = Sentence(words=(), comments=tuple(comments.split("\n"))).id
                if name or side == "before":
                    what = "Sentences with no words are not counted, and only their comments are kept"
                    self._add(what, f"{f'sentence {name}, ' if name else ''}{side} the sentence in {place}")
        if sentence.format == "wang22":
            self._add("Column 9 was read as the target graph, and column 10 as the source graph. Sentences", place)

    def _add(self, what: str, place: str) -> None:
        first, count = self._found.get(what, (place, 0))
        self._found[what] = first, count + 1

    def notes(self) -> list[str]:
        return [f"{what}: {count:,}. The first: {place}." for what, (place, count) in self._found.items()]


def _is_unlabelled(tree: Graph) -> bool:
    return bool(tree) and all(arc.label == "_" for arc in tree)


def _is_placeholder(tree: Graph) -> bool:
    """Tools with no parser attach each word to the one before it, as Stanza does, or all to the root."""
    return all(arc.head == arc.dependent - 1 for arc in tree) or not any(arc.head for arc in tree)


class Advice(NamedTuple):
    """Hints for error messages on how to set each option of a reader. Empty where the user cannot set it."""

    encoding: str = ""
    prose: str = ""
    language: str = ""
    skip_broken: str = ""


def _flags(command: str) -> Advice:
    return Advice(
        f"Or name its encoding, as in: {command}--encoding cp1252",
        f"If it is one of them after all, say which, as in: {command}--from text",
        f"For rules that fit any language, use: {command}--language xx",
        f"To go on without these sentences, use: {command}--skip-broken",
    )


_OWN_FLAGS, _THROUGH_REFORMAT = _flags(""), _flags("g2g reformat FILE -o NEW ")


@dataclass
class Reader:
    encoding: str | None = None  # of every file with no byte order mark
    format: Format | None = None  # None: told from each file's content
    language: str = ""  # a name or a code; empty: told from the words
    skip_broken: bool = False
    notes: list[str] = field(default_factory=list)  # what the user should know
    broken: list[Fault] = field(default_factory=list)  # the sentences that were left out
    advice: Advice = _OWN_FLAGS
    treebank: Callable[[], Iterable[Sentence]] | None = None  # for stand-off files that come without theirs

    def beside(self, source: Callable[[], Iterable[Sentence]]) -> "Reader":
        """A reader for the parallel set of this source. It detects the format anew."""
        advice = self.advice._replace(prose="")
        return replace(self, format=None, treebank=source, advice=advice)

    def read(self, *paths: Path) -> list[Sentence]:
        return list(self.stream(*paths))

    def spooled(self, *paths: Path) -> Sequence[Sentence]:
        """As `read`, but a large corpus waits on disk."""
        return DiskList(self.stream(*paths))

    def stream(self, *paths: Path) -> Iterator[Sentence]:
        """One at a time, so that a corpus need not fit in memory. Faults are raised after the last."""
        stored = [path for path in paths if path.is_dir() or path.is_file()]  # a pipe can be read only once
        return self._sentences(
            (file for path in paths for file in archives.files_at(path, self.notes)),
            (file for path in stored for file in archives.files_at(path, [])),
        )

    def corpus(self, *paths: Path) -> Callable[[], Iterator[Sentence]]:
        """A function that reads the corpus anew at each call. A pipe is spooled; notes come from the first pass."""
        if any(path.is_fifo() or path.is_relative_to("/dev") for path in paths):
            return self.spooled(*paths).__iter__
        is_noted = False

        def one_pass() -> Iterator[Sentence]:
            nonlocal is_noted
            reader = replace(self, notes=[], broken=[])
            yield from reader.stream(*paths)
            if not is_noted:
                self.notes[:0], self.broken[:0], is_noted = reader.notes, reader.broken, True

        return one_pass

    def read_data(self, uploads: Iterable[tuple[bytes | Path, str]]) -> Sequence[Sentence]:
        """Read uploads, given as (content, name). A repeated name gets a number as its folder."""
        seen, given = Counter[str](), []
        for data, name in uploads:
            seen[name] += 1
            given.append((data, f"{seen[name]}/{name}" if seen[name] > 1 else name))

        def opened(notes: list[str]) -> archives.Opened:
            for data, name in given:
                with data.open("rb") if isinstance(data, Path) else io.BytesIO(data) as file:
                    yield from archives.files_in(file, name, notes)

        return DiskList(self._sentences(opened(self.notes), opened([])))

    def _sentences(self, files: archives.Opened, same_files: archives.Opened) -> Iterator[Sentence]:
        faults: list[Fault] = []
        good = broken = 0
        for found in self._joined(files, same_files):
            if isinstance(found, Sentence):
                good += 1
                yield found
                continue
            if found.line:
                broken += 1
                self.broken.append(found)
            if len(faults) < _MOST_FAULTS:
                faults.append(found)
            elif not (self.skip_broken and good):
                raise InputError(faults)
        if faults and not (self.skip_broken and good):
            raise InputError(faults, advice=self.advice.skip_broken if good and broken else "")
        self.notes += [f"Left out: {fault}" for fault in faults[: FAULTS_SHOWN * 5]]
        if broken:
            self.notes.append(f"Broken sentences left out: {broken:,}.")

    def _joined(self, files: archives.Opened, same_files: archives.Opened) -> Parsed:
        """Parse the files, joining stand-off files to their treebank. Those may come last, hence two passes."""
        standoff, is_alone, remarks = Standoff(), True, Remarks()
        for file, name in same_files:
            standoff.take(self._lines(file, name), name)
        for file, name in files:
            if name not in standoff.files:
                is_alone = False
                parsed = _with_checksum(self._parsed(file, name), _checksum(file))
                yield from remarks.watch(standoff.join(one) if isinstance(one, Sentence) else one for one in parsed)
        if is_alone and self.treebank:
            yield from map(standoff.join, filter(standoff.has, self.treebank()))
        self.notes += [*remarks.notes(), *standoff.report(has_treebank=not is_alone or bool(self.treebank))]

    def _lines(self, file: BinaryIO, name: str) -> Iterator[str]:
        return text_lines(file, name, self.encoding, self.advice.encoding)

    def _parsed(self, file: BinaryIO, name: str) -> Parsed:
        rest, start, size = self._lines(file, name), [], 0
        while size < _CHARACTERS_TO_TELL_FORMAT and (line := next(rest, None)) is not None:
            start.append(line)
            size += len(line) + 1
        lines: Iterable[str] = chain(start, rest)
        is_quoted = self.format not in ("text", "mrp") and spreadsheet.has_quoted_cells(start)
        form = self.format or detect(list(map(spreadsheet.unquoted, start)) if is_quoted else start)
        if not form and name.endswith(".conllu") and any(line.startswith("1\t") for line in start):
            form = "conllu"  # too broken to be told, but its faults say more than a guess would
        if not form and (name.lower().endswith(".csv") or not is_prose(start)):
            number, first = next((at, " ".join(line.split())) for at, line in enumerate(start, 1) if line.strip())
            cause = f"this is neither running text nor a treebank format that can be read. It begins “{first[:80]}”"
            raise InputError([Fault(name, number, cause)], advice=f"{_HOW_TO_CONVERT}\n{self.advice.prose}".strip())
        if form in (None, "text"):
            parsed = plain_text.parse_lines(lines, name, self.language, self.notes, self.advice.language)
        else:
            if is_quoted:
                lines = map(spreadsheet.unquoted, lines)
                self.notes.append(f"{name} was read as saved by a spreadsheet, without the quotes around its cells.")
            parsed = kinds.parse(form, lines, name, self.notes)
        yield next(parsed, Fault(name, 0, "there is no sentence in it"))
        yield from parsed


def _checksum(file: BinaryIO) -> str:
    """SHA-256, of a file that has not been read yet. A pipe can be read only once, and so gets none."""
    if not file.seekable():
        return ""
    digest = hashlib.sha256()
    while part := file.read(1 << 20):
        digest.update(part)
    file.seek(0)
    return digest.hexdigest()


def _with_checksum(parsed: Parsed, checksum: str) -> Parsed:
    return (replace(one, checksum=checksum) if isinstance(one, Sentence) else one for one in parsed)


def read(path: str | Path, *, encoding: str | None = None, format: Format | None = None) -> list[Sentence]:
    """The sentences of a file, a folder or an archive."""
    return Reader(encoding, format, advice=_THROUGH_REFORMAT).read(Path(path))


def spooled(*paths: Path) -> Sequence[Sentence]:
    """For a command that has no options for reading. Each is read on its own."""
    return DiskList(one for path in paths for one in Reader(advice=_THROUGH_REFORMAT).stream(path))


def read_data(data: bytes, name: str) -> Sequence[Sentence]:
    """Read one upload with the default options."""
    return Reader(advice=Advice()).read_data([(data, name)])


def write(sentences: Iterable[Sentence], path: str | Path, *, format: Format | None = None) -> None:
    """CoNLL-U by default, packed if the name ends in .gz. A path that a user gave goes through `project.outputs`."""
    parts = kinds.write(format or "conllu-plus", sentences)
    with replacing(Path(path)) as file:
        if str(path).endswith(".gz"):
            with gzip.GzipFile("", "wb", 6, file.buffer, mtime=0) as packed:
                packed.writelines(part.encode() for part in parts)
        else:
            file.writelines(parts)


@contextmanager
def replacing(path: Path) -> Iterator[TextIO]:
    """A text file that takes the place of `path` if, and when, the block ends well. It keeps that one's permissions."""
    if path.exists() and not path.is_file():  # a pipe or device is written to, not replaced
        with _text_file(path, path) as file:
            yield file
        return
    check_writable(path)
    target = path.resolve()
    with scratch_in(target.parent) as scratch:
        with _text_file(scratch / target.name, path) as file:
            yield file
        if target.exists():
            shutil.copymode(target, scratch / target.name)
        (scratch / target.name).replace(target)


def _text_file(path: Path, shown: Path) -> TextIO:
    try:
        return path.open("w", encoding="utf-8", newline="\n")
    except OSError as error:
        raise G2GError(f"{shown}: cannot be written ({error.strerror})") from error


def check_writable(path: Path) -> None:
    """Refuse a path that cannot be written, so that long work does not fail at its end."""
    is_special = path.exists() and not path.is_file()
    if path.is_dir() or not (is_special or os.access(path.resolve().parent, os.W_OK)):
        cause = "it is a folder" if path.is_dir() else "its folder is missing or read-only"
        raise G2GError(f"{path}: cannot be written ({cause})")
