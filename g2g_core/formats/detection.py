"""Tell a file's format from its first lines, and name a format that we do not read."""

import csv
import re
import tomllib
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import PurePath

from g2g_core.formats import conllu, propbank, sdp
from g2g_core.formats.blocks import is_comment, loose_fields, sentence_blocks
from g2g_core.formats.plain_text import UNSPACED, has_ids
from g2g_core.graphs.sentence import ID_COMMENT, Format

Table = list[list[str]]  # a sentence's rows

_MRP = re.compile(r'\s*\{.*"(?:input|nodes|anchors|framework)"\s*:')
_ID = re.compile(r"[0-9]+(?:[-.][0-9]+)?")
_HEADS = re.compile(r"[0-9]+(?:\|[0-9]+)*")
_UD_COMMENT = re.compile(r"\s*#\s*(?:sent_id|text)\s*=")
_SENSE = re.compile(r"\S+\.(?:[0-9]+|[A-Z]{2})")
_SENTENCES_ASKED = 200
_MARKED: tuple[Format, ...] = ("up1", "up1-ewt")  # where a sentence with no predicate looks like CoNLL-U
_LINES_ASKED, _LINE_START = 400, 2000
_EXPORT = "Export CoNLL-U from the tool that made it"
_NAME_COLUMNS = "If it has a word a line, numbered in its first column, name the columns on a first line such as "
_SENTENCE_END = re.compile(r"""[^\W\d][.!?…。！？؟।]+["”’»)]*\s*$""")
_TAG = re.compile(r"[^\sa-z]*[A-Z0-9_*][^\sa-z]*|[BIES]-\w+|\W")
# What only such a file begins with.
_SIGNATURES = {
    r"#FORMAT=WebAnno": ("WebAnno TSV", "Export CoNLL-U from WebAnno or INCEpTION"),
    r"(?i)<\?xml\s|<!DOCTYPE\s|<(html|TEI|corpus)\b[^>]*>\s*(<|$)": ("XML or HTML", _EXPORT),
    r"\{\\rtf[0-9]": ("a document in RTF", "Save it as plain text"),
    r"%PDF-[0-9]": ("a document in PDF", "Save it as plain text"),
    r"\\documentclass[\[{]": ("LaTeX", "Save it as plain text"),
    r'File type = "ooTextFile': ("a Praat TextGrid", _EXPORT),
    r"@(UTF8|Begin)\s*$": ("a CHAT transcript", _EXPORT),
    r"#(BOS|FORMAT) [0-9]": ("the NEGRA export format", _EXPORT),
    r"#begin document ": ("CoNLL-2012 columns", _EXPORT),
}
# What most lines of such a file look like.
_SHAPES = {
    r"[\w:]+\(.+-[0-9]+'*, ?.+-[0-9]+'*\)$": ("Stanford dependency triples", "Let the parser write CoNLL-U"),
    r"\(\w+ / \S|:[\w-]+ +[(\w\"-]|# ::\w": ("AMR graphs in PENMAN notation", _EXPORT),
    r"(\( *)+[A-Z][^\s()]* *(\(|$|[^\s()]+\)+ *(\(|$))|\(\S+ \S+\)\)|\($": (
        "bracketed trees, as in the Penn Treebank",
        "Convert them to dependencies in CoNLL-U",
    ),
    r"\[\.?[A-Z][\w'-]* .*\[\.?[A-Z][\w'-]* .*\]": ("labelled brackets", "Convert them to dependencies in CoNLL-U"),
    r"""[\[{ ]*["'][^"']*["'] *: *(["'\[{0-9-]|true|false|null)|[\[\]{}, ]+$|\[+ *["{\[].*[\]}],?$|"[^"]*",$""": (
        "JSON",
        _EXPORT,
    ),
    r"<[^<>]+>$|<(\w+)\b[^<>]*>.*</\1>$|<\w+ [\w:]+=[\"']": ("XML or HTML", _EXPORT),
    r"[TRE][0-9]+\t\S+ \S+ \S+": ("brat's stand-off annotation", _EXPORT),
    r'"<.+>"$|"[^"]+" [A-Z<@]\S*( [A-Z<@#]\S*)*$': ("Constraint Grammar output", _EXPORT),
    r"\\[a-z_]+( |$)": ("Toolbox interlinear text, or LaTeX", _EXPORT),
    r"(\S+[/_|][A-Z.,:$`'()-][^\sa-z]*( +|$)){2,}+$": ("tagged text, as in word/TAG", "Convert it to CoNLL-U"),
    r"\[+[\w.\" -]+\]+$|[\w.\"-]+ *= *\S|(- )?[a-z_]+:( \S+)?$": ("a settings file, such as TOML", "Give a corpus"),
}
_SUFFIXES = {
    ".csv": ("a table in CSV", "Save its sentences as plain text, or a treebank with tabs between its columns"),
    ".toml": ("a settings file, such as TOML", "Give a corpus"),
}


def detect(lines: Sequence[str]) -> Format | None:
    """None for what no reader of treebanks knows. A broken treebank is still told, so that its faults get listed."""
    filled = [line for line in lines if line.strip()]
    if any(_MRP.match(line) for line in filled[:3]):
        return "mrp"
    if any(line.strip() == sdp.HEADER for line in filled[:10]):
        return "sdp2015"
    header = next((found[1].split() for line in filled if (found := conllu.HEADER.fullmatch(line))), None)
    if header is not None and tuple(header) != conllu.COLUMNS:
        return "up2" if propbank.HEADS in header else "conllu"
    tables = [
        [loose_fields(line) for _, line in block if not is_comment(line)] for _, block, _ in sentence_blocks(lines, "")
    ]
    rows = [row for table in tables for row in table]
    if not rows:
        return "conllu" if not filled or any(map(ID_COMMENT.match, filled)) else None
    if all(len(row) >= 6 and {row[4], row[5]} <= {"+", "-"} for row in rows[:3]):
        return "sdp2015" if len(rows[0]) - sum(row[5:6] == ["+"] for row in tables[0]) == 7 else "sdp2014"
    if 2 * sum(map(_is_word_line, rows)) < len(rows):
        is_broken = any(map(_UD_COMMENT.match, filled)) and any(map(_is_word_line, rows))
        return "conllu" if is_broken else None
    votes = Counter(map(_by_columns, tables[:_SENTENCES_ASKED]))
    marked = next((form for form in _MARKED if 10 * votes[form] > votes["conllu"]), None)
    form = marked or votes.most_common(1)[0][0]
    return _of_ten_columns(tables) if form == "conllu" else form


def _is_word_line(row: Sequence[str]) -> bool:
    """A numbered line of prose has neither a blank nor a head, or ends as a sentence does."""
    if len(row) < 7 or not _ID.fullmatch(row[0]):
        return False
    return ("_" in row or any(map(_HEADS.fullmatch, row[5:9]))) and row[-1][-1] not in ".!?"


def _by_columns(table: Table) -> Format | None:
    words = [row for row in table if row[0].isdecimal()]
    width = Counter(map(len, words)).most_common(1)[0][0] if words else 10
    columns = list(zip(*(row for row in words if len(row) == width), strict=True))

    def has_heads(at: int, blank: tuple[str, ...] = ()) -> bool:
        return at < width and bool(columns) and all(cell in blank or _HEADS.fullmatch(cell) for cell in columns[at])

    if width == 7:
        return "corenlp" if has_heads(5, ("_",)) else None
    if width <= 10:
        return "conllu"
    if not has_heads(6):
        if width >= 12 and has_heads(8, ("_", "-1")) and has_heads(9, ("_", "-1")):
            is_unparsed = not has_heads(8) and not has_heads(9)
            if not is_unparsed or (width > 12 and set(columns[12]) <= {"Y", "_"} and set(columns[7]) == {"_"}):
                return "conll2009"
        if has_heads(8):
            return "conll2008"
    if set(columns[8]) <= {"Y", "_"} and width == 10 + columns[8].count("Y"):
        return "up1"
    senses = [cell for cell in columns[10] if cell != "_"]
    has_roles = any(map(_SENSE.fullmatch, senses)) or any("V" in column for column in columns[11:])
    return "up1-ewt" if has_roles and width == 11 + len(senses) else "conllu"


def _of_ten_columns(tables: Sequence[Table]) -> Format:
    padded = [[[*row, "_", "_"] for row in table if len(row) in (8, 10)] for table in tables]  # ten now were eight
    rows = [row for table in padded for row in table]
    if not rows or any(":" in row[8] for row in rows):
        return "conllu"
    words = [row for row in rows if row[0].isdecimal()]
    if any("|" in row[6] and _HEADS.fullmatch(row[6]) for row in words):
        return "sequoia"
    if len(words) == len(rows) and all(row[8] == row[9] == "_" for row in rows):
        repeats = any(a[:2] == b[:2] and a[6] != b[6] for table in padded for a, b in pairwise(table))
        if repeats or {row[7] for row in rows if row[6] == "0"} == {"Root"}:
            return "semeval16"
    # With its last two columns empty, CoNLL-X is CoNLL-U.
    is_older = all(len(row) == 10 for row in rows) or all(row[8].isdecimal() for row in rows)
    return "conllx" if is_older else "conllu"


_NAME_COLUMNS += "“# global.columns = ID FORM UPOS”"


def foreign_format(lines: Sequence[str], name: str) -> str | None:
    """What it looks like and what to do about it, or None for running text."""
    filled = [line.strip()[:_LINE_START] for line in lines if line.strip()][:_LINES_ASKED]
    body = [line for line in filled if not line.startswith("#") or line.startswith("# ::")] or filled
    found = (
        next((named for start, named in _SIGNATURES.items() if re.match(start, filled[0])), None)
        or (_SUFFIXES[".toml"] if _is_toml(lines) else None)
        or next((named for shape, named in _SHAPES.items() if _most([re.match(shape, one) for one in body])), None)
        or _table([line for line in body if not re.fullmatch("<[^<>]+>", line)])
        or _SUFFIXES.get(PurePath(name).suffix.lower())
    )
    return found and f"it looks like {found[0]}, which cannot be read as a corpus. {found[1]}."


def _most(answers: Sequence[object], share: float = 0.6) -> bool:
    return sum(map(bool, answers)) > share * len(answers)


def _is_toml(lines: Sequence[str]) -> bool:
    with suppress(ValueError, RecursionError):
        return any(value != {} for value in tomllib.loads("\n".join(lines)).values())
    return False


def _table(lines: Sequence[str]) -> tuple[str, str] | None:
    if _most(["\t" in line for line in lines]):
        cells = [line.split("\t") for line in lines]
        is_dialogue = _most([len(row) == 2 and row[0].endswith(":") and " " in row[1] for row in cells])
        return None if has_ids(lines) or is_dialogue else ("columns between tabs", _NAME_COLUMNS)
    if len(lines) < 2:
        return None
    if any(_is_separated(lines, mark) for mark in ",;|"):
        return _SUFFIXES[".csv"]
    rows = [line.split() for line in lines]
    width, count = Counter(map(len, rows)).most_common(1)[0]
    if count < 0.8 * len(rows) or _most([_SENTENCE_END.search(line) for line in lines], 0.4):
        return None
    if width == 1:
        is_list = len(rows) > 2 and _most([len(line) < 5 or not UNSPACED.search(line) for line in lines])
        return ("a list with one word a line", "Put each sentence on a line of its own") if is_list else None
    columns = list(zip(*(row for row in rows if len(row) == width), strict=True))
    has_tags = any(_most(list(map(_TAG.fullmatch, column)), 0.8) and column[0].isascii() for column in columns[1:])
    repeats = len(rows) > 5 and 2 * len(set(columns[-1])) <= len(rows) and width < 5
    return ("columns of words and tags, as in CoNLL-2003", _NAME_COLUMNS) if has_tags or repeats else None


def _is_separated(lines: Sequence[str], mark: str) -> bool:
    """Prose has a space after its commas, seldom as many in each line, and ends its lines as sentences."""
    rows = [next(csv.reader([line], delimiter=mark, skipinitialspace=True)) for line in lines]
    width, count = Counter(map(len, rows)).most_common(1)[0]
    if width < 2 or count < 0.7 * len(rows):
        return False
    tight = re.compile(rf"{re.escape(mark)}(?![\s”’]|(?<=[0-9],)[0-9]+ |\" )")
    if _most([tight.search(line) and not UNSPACED.search(line) for line in lines]):
        return True
    is_short = all(len(cell.split()) <= 2 for row in rows for cell in row)
    return is_short and count == len(rows) > 2 and not any(_SENTENCE_END.search(line) for line in lines)
