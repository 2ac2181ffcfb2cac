"""Bytes to lines of text, however the file was saved."""

import codecs
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from g2g_core.graphs.errors import Fault, InputError

_CHUNK_BYTES = 1 << 20
_LONGEST_LINE = 1 << 22
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def opened(path: Path) -> BinaryIO:
    try:
        return path.open("rb")
    except OSError as error:
        raise InputError([Fault(str(path), 0, f"cannot be read ({error.strerror})")]) from error


def text_lines(file: BinaryIO, name: str) -> Iterator[str]:
    """The lines, without line ends or byte order marks."""
    chunk = file.read(_CHUNK_BYTES)
    encoding = _encoding(chunk)
    decoder = codecs.getincrementaldecoder(encoding)()
    unfinished, lines_done = "", 0
    while True:
        try:
            text = unfinished + decoder.decode(chunk, final=not chunk)
        except UnicodeDecodeError as error:
            line = lines_done + error.object.count(b"\n", 0, error.start) + 1
            cause = f"the text is not {encoding.upper()} (byte 0x{error.object[error.start]:02x}); save it as UTF-8"
            raise InputError([Fault(name, line, cause)]) from error
        if "\0" in text or len(unfinished) > _LONGEST_LINE:
            line = lines_done + text.count("\n", 0, max(0, text.find("\0"))) + 1
            raise InputError([Fault(name, line, "this is not a text file")])
        settled = text.rstrip("\r") if chunk else text.removesuffix("\x1a")  # a "\n" may follow in the next chunk
        lines = settled.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n").split("\n")
        if chunk:
            unfinished = lines.pop() + text[len(settled) :]
        lines_done += len(lines)
        for line_text in lines:
            yield line_text.removeprefix("\ufeff")  # files joined with `cat` carry a mark at each seam
        if not chunk:
            return
        chunk = file.read(_CHUNK_BYTES)


def _encoding(start: bytes) -> str:
    for mark, encoding in _BYTE_ORDER_MARKS:
        if start.startswith(mark):
            return encoding
    # Every format starts with an ASCII character, so its zero byte gives away UTF-16 with no mark.
    if len(start) > 1 and (start[0] == 0) != (start[1] == 0):
        return "utf-16-be" if start[0] == 0 else "utf-16-le"
    return "utf-8"
