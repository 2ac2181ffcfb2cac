"""Tables as spreadsheets save and open them."""

import csv
import io
import math
import re
from collections.abc import Mapping, Sequence

_QUOTED = re.compile(r'"(?:[^"]|"")*+"')
_NUMBER = re.compile(r"[0-9.]*")
_TEXT = re.compile(r"#\s*text\s*=(.*)")
_MONTH = r"[^\W\d_]{3,9}\.?"
_DATE = re.compile(
    rf"\d{{1,4}}(?:[-/.:]\d{{1,4}}){{1,2}}(?: [AP]M)?|\d{{1,2}}[-. ]+{_MONTH}(?:[- ]\d+)?|{_MONTH}[- ]\d{{1,4}}"
)
_AMOUNT = re.compile(r"[-+$€£]?(?:\d[\d,]*\.?\d*|\.\d+)(?:[eE][-+]?\d+)?%?")
_WORDS_OF_ITS_OWN = ("TRUE", "FALSE", "#NAME?", "#VALUE!")


def to_csv(rows: Sequence[Mapping[str, object]]) -> bytes:
    """Text that would be run as a formula gets an apostrophe before it. The byte order mark tells Excel it is UTF-8."""
    text = io.StringIO()
    lines = [list(rows[0]), *(row.values() for row in rows)] if rows else []
    csv.writer(text).writerows(map(_harmless, line) for line in lines)
    return text.getvalue().encode("utf-8-sig")


def _harmless(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def may_be_retyped(cell: str) -> bool:
    """A quick test that passes every cell which `is_retyped` could accept."""
    return cell in _WORDS_OF_ITS_OWN or (not cell.isalpha() and any(map(str.isdigit, cell)))


def is_retyped(text: str, cell: str) -> bool:
    """Whether a spreadsheet that opens `text` may save `cell` for it: TRUE for true, 7 for 007, or 2-Jan for 1/2."""
    if cell in _WORDS_OF_ITS_OWN:
        return text.upper() == cell or (cell.startswith("#") and text.startswith(("=", "+", "-", "@")))
    if _AMOUNT.fullmatch(text) and _AMOUNT.fullmatch(cell):
        first, second = (float(one.strip("$€£%").replace(",", "")) for one in (text, cell))
        return first == second or ("E" in cell and math.isclose(first, second, rel_tol=0.01))
    # Which number is the month depends on the country, so only a change of the date's shape is a sign.
    has_other_shape = re.sub(r"\d+", "0", text) != re.sub(r"\d+", "0", cell)
    is_same = [*map(int, re.findall(r"\d+", text))] == [*map(int, re.findall(r"\d+", cell))]
    return bool(_DATE.fullmatch(text) and is_date(cell)) and (has_other_shape or is_same)


def is_date(cell: str) -> bool:
    return bool(_DATE.fullmatch(cell))


def has_quoted_cells(lines: Sequence[str]) -> bool:
    """Whether a treebank makes sense only as a spreadsheet saves it. A well-formed one may have a token like `","`."""
    if not any("\t" in line for line in lines):
        return False
    text, is_likely, is_possible = None, False, True
    for line in lines:
        if found := _TEXT.match(line):
            text = found[1]
        elif not line.strip():
            text = None
        if '"' not in line:
            continue
        cells = line.rstrip(" \t").split("\t")
        quoted = [bool(_QUOTED.fullmatch(cell)) for cell in cells]
        is_all_text = len(cells) > 4 and all(
            is_quoted or _NUMBER.fullmatch(cell) for cell, is_quoted in zip(cells, quoted, strict=True)
        )
        if is_all_text or (quoted[0] and line.startswith('"#')):
            return True
        if any('"' in cell and not is_quoted for cell, is_quoted in zip(cells, quoted, strict=True)):
            is_possible = False  # a spreadsheet leaves no quote bare
        elif len(cells) > 4 and cells[0].isdecimal():
            is_odd_word = quoted[1] and (cells[1] not in text if text is not None else cells[1] == '""""')
            is_likely = is_likely or is_odd_word or any(quoted[3:9])
    return is_likely and is_possible


def unquoted(line: str) -> str:
    is_plain = '"' not in line or line.startswith("#") or len(line) > csv.field_size_limit()
    return line if is_plain else "\t".join(next(csv.reader([line], delimiter="\t")))
