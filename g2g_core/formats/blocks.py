"""What the readers share: from bytes to lines, from lines to sentence blocks, and from a line to its fields."""

import codecs
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import BinaryIO, cast

import filetype
import webencodings

from g2g_core.graphs.errors import Fault, G2GError, InputError
from g2g_core.graphs.sentence import ID_COMMENT, Sentence

_LONGEST_LINE = 1 << 22
_MEDIA = {"image": "a picture", "audio": "a sound recording", "video": "a video"}
Block = list[tuple[int, str]]  # a sentence's numbered lines
Row = tuple[int, list[str]]  # a line's number and its fields
Parsed = Iterator[Sentence | Fault]  # a broken sentence gives its first fault
_LONGEST_BLOCK = 1 << 22  # characters
_NAMING = re.compile(r"\s*#\s*(sent_id|text)\b|#[0-9]+\s*$")  # a sentence has one of each
_NO_TEXT = re.compile(r"\s*#\s*text\s*=\s*$")
_FILE_HEADER = re.compile(r"\s*#\s*(global\.columns|SDP 2015)")


def opened(path: Path) -> BinaryIO:
    try:
        return path.open("rb")
    except OSError as error:
        raise InputError([Fault(str(path), 0, f"cannot be read ({error.strerror})")]) from error


def text_lines(file: BinaryIO, name: str, encoding: str | None = None, advice: str = "") -> Iterator[str]:
    """The lines, without their ends. A byte order mark overrules `encoding`. `advice` says how to name another."""
    buffered = io.BufferedReader(cast(io.RawIOBase, file))
    start = buffered.peek()
    codec = webencodings.decode(start[:4], _named(encoding or "utf-8"))[1].codec_info.name

    def refusal(line: int, sign: str) -> InputError:
        if (kind := filetype.guess(start)) and (b"\0" in start or kind.extension == "pdf"):
            what = _MEDIA.get(kind.mime.partition("/")[0], "a document or an archive")
            return InputError([Fault(name, 0, f"it is {what} ({kind.extension.upper()}), and no corpus")])
        return InputError([Fault(name, line, f"{sign}. Save it as UTF-8. {advice}".strip())])

    done, before = 0, ""
    with io.TextIOWrapper(buffered, codec, newline="") as text:
        try:
            for line in iter(partial(text.readline, _LONGEST_LINE), ""):
                if "\0" in line:
                    raise refusal(done + 1, "this is not a text file, or it is UTF-16 with no byte order mark")
                if len(line) == _LONGEST_LINE:
                    raise InputError([Fault(name, done + 1, "this line goes on for megabytes")])
                if line != "\r\n" or not before.endswith("\r"):  # CR CR LF is one line end, converted twice
                    done += 1
                    yield line.rstrip("\r\n\x1a").removeprefix("\ufeff")  # `cat` leaves a mark at each seam
                before = line
        except UnicodeError as error:
            passed = error.object[: error.start].count(b"\n") if isinstance(error, UnicodeDecodeError) else 0
            raise refusal(done + passed + 1, f"the text is not {codec.upper()}") from error


def _named(encoding: str) -> webencodings.Encoding:
    try:
        b"a\0\0\0".decode(encoding, "replace")
    except (LookupError, ValueError) as error:
        raise G2GError(f"“{encoding}” is no encoding. Try cp1252, latin-1, cp1251, gb18030 or shift_jis.") from error
    return webencodings.Encoding(encoding, codecs.lookup(encoding))


class LineError(Exception):
    def __init__(self, line: int, cause: str) -> None:
        self.line, self.cause = line, cause


def parse_blocks(lines: Iterable[str], name: str, build: Callable[[Block], Sentence]) -> Parsed:
    for before, block, after in sentence_blocks(lines, name):
        try:
            sentence = build(block)
        except LineError as error:
            ids = (found[1].strip() for _, line in block if (found := ID_COMMENT.match(line.lstrip())))
            yield Fault(name, error.line, error.cause, next(ids, ""))
        else:
            yield replace(sentence, before=before, after=after) if before or after else sentence


def sentence_blocks(lines: Iterable[str], name: str) -> Iterator[tuple[tuple[str, ...], Block, tuple[str, ...]]]:
    """Each sentence's lines, as (comment-only blocks before it, its own block, comments that end the file).

    Comments that stand alone are given to the next sentence, unless they are a sentence of their own with no words.
    """
    last: tuple[tuple[str, ...], Block] | None = None
    apart: list[str] = []
    waiting: Block = []
    names, is_wordless = set[str | None](), False  # of the waiting comments
    for block in _paragraphs(lines, name):
        if is_wordless or (names and names & _names(block)):
            apart += [*(line.strip("\t") for _, line in waiting if not _FILE_HEADER.match(line)), ""]
            waiting, names = [one for one in waiting if _FILE_HEADER.match(one[1])], set()
        waiting += block
        if all(is_comment(line) for _, line in reversed(block)):
            names, is_wordless = names | _names(block), any(_NO_TEXT.match(line) for _, line in block)
        else:
            if last:
                yield *last, ()
            last, apart, waiting = (tuple(apart), waiting), [], []
            names, is_wordless = set(), False
    if last:
        yield *last, (*apart, *(line.strip("\t") for _, line in waiting), *([""] if waiting else []))


def _names(block: Block) -> set[str | None]:
    return {found[1] for _, line in block if (found := _NAMING.match(line))}


def _paragraphs(lines: Iterable[str], name: str) -> Iterator[Block]:
    block: Block = []
    size = 0
    for number, line in enumerate(lines, 1):
        if line and not line.isspace():
            block.append((number, line))
            if (size := size + len(line) + 8) > _LONGEST_BLOCK:
                cause = "this sentence goes on for megabytes; are blank lines missing?"
                raise InputError([Fault(name, block[0][0], cause)])
        elif block:
            yield block
            block, size = [], 0
    if block:
        yield block


def block_text(sentence: Sentence, comments: Sequence[str], lines: Sequence[str], *, apart: bool = True) -> str:
    """A sentence's lines as text. With `apart`, the comment-only blocks around it are written too."""
    before, after = (sentence.before, sentence.after) if apart else ((), ())
    return "\n".join([*before, *comments, *lines, "", *after]) + "\n"


def is_comment(line: str) -> bool:
    return line.lstrip().startswith("#")


def comments_and_rows(block: Block, columns: int | None) -> tuple[list[str], list[Row]]:
    """Split a block into comments and rows of fields. If `columns` is None, any number of fields will do."""
    comments, rows = [], []
    for number, line in block:
        if line[0] not in "123456789" and is_comment(line):
            comments.append(line.lstrip().rstrip("\t"))
        else:
            rows.append((number, fields_of(number, line, columns) if columns else loose_fields(line)))
    return comments, rows


def loose_fields(line: str) -> list[str]:
    text = line.strip(" \t")
    return _unpadded(text.split("\t")) if "\t" in text else text.split()


def fields_of(number: int, line: str, columns: int) -> list[str]:
    fields = line.split("\t")
    if len(fields) != columns:
        fields = line.strip(" \t").split("\t")
    if len(fields) != columns:
        if len(line.split()) != columns:
            cause = f"expected {columns} columns separated by tabs, found {len(fields)}"
            raise LineError(number, cause + (f" in “{line[:40]}”" if len(fields) == 1 else ""))
        fields = line.split()
    return _unpadded(fields) if " " in line or "\xa0" in line or "" in fields else fields


def _unpadded(fields: list[str]) -> list[str]:
    """Strip padding from fields. Spaces in a form, a lemma or MISC stay, unless the other columns are padded too."""
    bare = [field.strip(" ") if "=" in field else field.strip(" \xa0") for field in fields]
    if len(fields) > 3 and bare[0] == fields[0] and bare[4:-1] == fields[4:-1]:
        bare[1:3] = fields[1:3]
    elif len(fields) > 1 and not bare[1]:
        bare[1] = fields[1]
    return [field or "_" for field in bare]
