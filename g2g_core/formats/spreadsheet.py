"""CSV that a spreadsheet opens as it is."""

import csv
import io
from collections.abc import Mapping, Sequence


def to_csv(rows: Sequence[Mapping[str, object]]) -> bytes:
    """Text that would be run as a formula gets an apostrophe before it. The byte order mark tells Excel it is UTF-8."""
    text = io.StringIO()
    lines = [list(rows[0]), *(row.values() for row in rows)] if rows else []
    csv.writer(text).writerows(map(_harmless, line) for line in lines)
    return text.getvalue().encode("utf-8-sig")


def _harmless(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell
