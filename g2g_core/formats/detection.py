"""Tell a file's format from its first lines."""

import re
from collections.abc import Sequence
from itertools import pairwise, takewhile

from g2g_core.formats import conllu, sdp
from g2g_core.formats.blocks import is_comment
from g2g_core.graphs.sentence import Format

# Enough like a table that a broken one gets its faults listed, and is not read as running text.
_TABLE = re.compile(
    r"""\s*(?:"?#\s*(?:sent_id|text)\s*=|"?[0-9][-.0-9]*"?(?:\t|[ ,;].*[ ,;]"?_\b)|.*\t.*\t|<[?!a-z]|\[\s*\{)"""
)


def detect(lines: Sequence[str]) -> Format:
    filled = [line for line in lines if line.strip()]
    if any(line.lstrip().startswith("{") or '"anchors":' in line for line in filled[:3]):
        return "mrp"
    if any(line.strip().strip('"') == sdp.HEADER for line in filled[:10]):
        return "sdp2015"
    comments = [line for line in filled if is_comment(line.lstrip('"'))]
    headers = [header[1].split() for line in comments if (header := conllu.HEADER.fullmatch(line.strip('"\t')))]
    if headers and tuple(headers[0]) != conllu.COLUMNS:
        return "conllu"
    table = [sdp.loose_fields(line) if line.strip() else [] for line in lines if not is_comment(line.lstrip('"'))]
    rows = [row for row in table if row]
    if rows and all(len(row) >= 6 and {row[4], row[5]} <= {"+", "-"} for row in rows[:3]):
        first = list(takewhile(bool, table[table.index(rows[0]) :]))
        return "sdp2015" if len(first[0]) - sum(row[5:6] == ["+"] for row in first) == 7 else "sdp2014"
    if rows and not any(_TABLE.match(line[:500]) for line in filled):
        return "text"
    return _of_ten_columns([[*row, "_", "_"] for row in table if len(row) in (8, 10)])


def _of_ten_columns(rows: Sequence[Sequence[str]]) -> Format:
    """Each row has two blanks added, so one of ten had eight columns."""
    if not rows or any(":" in row[8] for row in rows):
        return "conllu"
    if any(re.fullmatch(r"[0-9]+(\|[0-9]+)+", row[6]) for row in rows):
        return "sequoia"
    if all(row[8] == row[9] == "_" for row in rows):
        repeats = any(a[:2] == b[:2] and a[6] != b[6] for a, b in pairwise(rows))
        if repeats or {row[7] for row in rows if row[6] == "0"} == {"Root"}:
            return "semeval16"
    # With its last two columns empty, CoNLL-X is CoNLL-U.
    is_older = all(len(row) == 10 for row in rows) or all(row[8].isdecimal() for row in rows)
    return "conllx" if is_older else "conllu"
