"""Read and write corpus files."""

import io
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO, TextIO

from g2g_core.formats import conllu, sdp
from g2g_core.formats.decoding import opened, text_lines
from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.sentence import Sentence

_LINES_TO_TELL_FORMAT = 10


def read(path: str | Path) -> list[Sentence]:
    """The sentences of a CoNLL-U or SDP 2015 file."""
    return list(stream(Path(path)))


def stream(path: Path) -> Iterator[Sentence]:
    """The sentences one at a time, so that a corpus need not fit in memory."""
    with opened(path) as file:
        yield from _parse(file, str(path))


def read_data(data: bytes, name: str) -> list[Sentence]:
    return list(_parse(io.BytesIO(data), name))


def _parse(file: BinaryIO, name: str) -> Iterator[Sentence]:
    lines = text_lines(file, name)
    start = list(islice(lines, _LINES_TO_TELL_FORMAT))
    form = sdp if sdp.HEADER in map(str.strip, start) else conllu
    sentences: Iterator[Sentence] = form.parse_lines(chain(start, lines), name)
    return sentences


def write(sentences: Iterable[Sentence], path: str | Path) -> None:
    """Write CoNLL-U. An existing file is replaced only once the new one is whole."""
    with replacing(Path(path)) as file:
        for sentence in sentences:
            file.write(conllu.serialize([sentence]))


@contextmanager
def replacing(path: Path) -> Iterator[TextIO]:
    """A text file that takes the place of `path` if, and when, the block ends well."""
    special = path.exists() and not path.is_file()  # a pipe or device is written to, not replaced
    target = path if special else path.resolve()
    partial = target if special else target.with_name(f".{target.name}.{os.getpid()}.partial")
    try:
        try:
            file = partial.open("w", encoding="utf-8", newline="\n")
        except OSError as error:
            raise G2GError(f"{path}: cannot be written ({error.strerror})") from error
        with file:
            yield file
        if not special:
            partial.replace(target)
    finally:
        if not special and partial.exists():
            partial.unlink()


def check_writable(path: Path) -> None:
    """Find out before long work, not after it."""
    if path.is_dir() or not (path.exists() or os.access(path.resolve().parent, os.W_OK)):
        cause = "it is a folder" if path.is_dir() else "its folder is missing or read-only"
        raise G2GError(f"{path}: cannot be written ({cause})")
