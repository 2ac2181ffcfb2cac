"""Tell a treebank's format from its first lines. A format is taken only if the columns hold what its columns hold."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from g2g_core.formats import conllu, propbank, sdp, semeval_flat
from g2g_core.formats.blocks import is_comment, loose_fields, sentence_blocks
from g2g_core.graphs.sentence import ID_COMMENT, Format

Table = list[list[str]]  # a sentence's rows

_MRP = re.compile(r'\s*\{.*"(?:input|nodes|anchors|framework)"\s*:')
_ID = re.compile(r"[0-9]+(?:[-._][0-9]+)?")
_ARCS = re.compile(r"[0-9]+(?:\.[0-9]+)?:\S+")
_FEATURES = re.compile(r".+=.*")
_LABEL = re.compile(r"\S*[^\s0-9]\S*")
_LAST_OF_TEN = re.compile(rf"{_ARCS.pattern}|[0-9|]+")  # DEPS, or CoNLL-X's PHEAD
_HEADS = re.compile(r"[0-9]+(?:\|[0-9]+)*")
_UD_COMMENT = re.compile(r"\s*#\s*(?:sent_id|text)\s*=")
_SENSE = re.compile(r"\S+\.(?:[0-9]+|[A-Z]{2})")
_SENTENCES_ASKED = 200
_MARKED: tuple[Format, ...] = ("up1", "up1-ewt")  # where a sentence with no predicate looks like CoNLL-U


def detect(lines: Sequence[str]) -> Format | None:
    """None for what no reader of treebanks knows. A broken treebank is still told, so that its faults get listed."""
    filled = [line for line in lines if line.strip()]
    if any(_MRP.match(line) for line in filled[:3]):
        return "mrp"
    if filled and semeval_flat.START.match(filled[0]):
        return "semeval16-flat"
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
    if form != "conllu":
        return form
    return _of_ten_columns(tables) if _is_like_conllu(rows) or any(map(_UD_COMMENT.match, filled)) else None


def _holds(rows: Table, column: int, content: re.Pattern[str]) -> bool:
    """Whether most of a column's cells that are not blank have this content. A broken file has a few that do not."""
    cells = [row[column] for row in rows if len(row) > column and row[column] != "_"]
    return 2 * sum(bool(content.fullmatch(cell)) for cell in cells) >= len(cells)


def _is_like_conllu(rows: Table) -> bool:
    """In ten columns, CoNLL-X's free features pass too. A wider file that does not name its columns must be CoNLL-U."""
    is_wide = 2 * sum(len(row) > len(conllu.COLUMNS) for row in rows) > len(rows)
    content = {5: _FEATURES, 6: _HEADS, 7: _LABEL, 8: _ARCS} if is_wide else {6: _HEADS, 8: _LAST_OF_TEN}
    words = [row for row in rows if row[0].isdecimal()]
    # A column with one number for a whole sentence, and no labels beside it, numbers the sentences.
    is_numbering = is_wide and all(row[7:8] == ["_"] for row in words) and any(row[6:7] != ["_"] for row in words)
    return bool(words) and not is_numbering and all(_holds(words, at, kind) for at, kind in content.items())


def _is_word_line(row: Sequence[str]) -> bool:
    """A numbered line of prose has neither a blank nor a head, or ends as a sentence does."""
    if len(row) < 7 or not _ID.fullmatch(row[0]):
        return False
    return ("_" in row or any(map(_HEADS.fullmatch, row[5:9]))) and row[-1][-1] not in ".!?"


def _by_columns(table: Table) -> Format | None:
    words = [row for row in table if row[0].rpartition("_")[2].isdecimal()]  # TIGER's ids are like 12_3
    width = Counter(map(len, words)).most_common(1)[0][0] if words else 10
    columns = list(zip(*(row for row in words if len(row) == width), strict=True))

    def has_heads(at: int, blank: tuple[str, ...] = ()) -> bool:
        return at < width and bool(columns) and all(cell in blank or _HEADS.fullmatch(cell) for cell in columns[at])

    if width == 7:
        return "corenlp" if has_heads(5, ("_",)) else None
    if width <= 10:
        return "conllu"
    if not has_heads(6) or set(columns[7]) == {"_"}:
        if width >= 12 and has_heads(8, ("_", "-1")) and has_heads(9, ("_", "-1")):
            is_unparsed = not has_heads(8) and not has_heads(9)
            if width > 12 and not _holds(words, 12, re.compile("Y")):
                return None
            if not is_unparsed or (width > 12 and set(columns[7]) == {"_"}):
                return "conll2009"
        if has_heads(8) and _holds(words, 9, _LABEL):
            return "conll2008"
    if set(columns[8]) <= {"Y", "_"} and width == 10 + columns[8].count("Y"):
        return "up1"
    senses = [cell for cell in columns[10] if cell != "_"]
    has_roles = any(map(_SENSE.fullmatch, senses)) or any("V" in column for column in columns[11:])
    return "up1-ewt" if has_roles and width == 11 + len(senses) else "conllu"


def _of_ten_columns(tables: Sequence[Table]) -> Format:
    padded = [[[*row, "_", "_"] for row in table if len(row) in (8, 10)] for table in tables]  # ten now were eight
    rows = [row for table in padded for row in table]
    if any(_ARCS.fullmatch(row[9]) for row in rows) and _holds(rows, 9, _ARCS):
        return "wang22"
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
