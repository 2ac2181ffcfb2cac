"""Read and write corpus files."""

import io
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from g2g_core.formats import conllu
from g2g_core.formats.decoding import opened, text_lines
from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.sentence import Sentence


def read(path: str | Path) -> list[Sentence]:
    """The sentences of a CoNLL-U file."""
    return list(stream(Path(path)))


def stream(path: Path) -> Iterator[Sentence]:
    """The sentences one at a time, so that a corpus need not fit in memory."""
    with opened(path) as file:
        yield from conllu.parse_lines(text_lines(file, str(path)), str(path))


def read_data(data: bytes, name: str) -> list[Sentence]:
    return list(conllu.parse_lines(text_lines(io.BytesIO(data), name), name))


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
