"""Grew's lexicons: a line of column names, then one line for each entry, with tabs between the columns."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from g2g_core.patterns.scanner import Scanner

BLOCK = r"#BEGIN[ \t]+(\w+)[ \t]*\n((?:.*\n)*?)[ \t]*#END"


class Cell(NamedTuple):
    text: str
    start: int


def spellings(text: str) -> set[str]:
    """An accent may be stored with its letter or after it, whichever way it was typed."""
    return {text, unicodedata.normalize("NFC", text), unicodedata.normalize("NFD", text)}


class WordList:
    def __init__(self) -> None:
        self.columns: dict[str, list[Cell]] = {}
        self.rows_with: dict[str, defaultdict[str, set[int]]] = {}

    def read(self, scanner: Scanner, start: int, end: int) -> None:
        """Add the rows in that stretch of the scanner's text. As in Grew, two lists of one name are united."""
        header, *rows = list(_lines(scanner.text, start, end)) or [[]]
        if not header:
            raise scanner.error("a word list begins with a line that names its columns.", start)
        if self.columns and self.columns.keys() != {name.text for name in header}:
            raise scanner.error("an earlier word list has this name, and other columns.", start)
        for row in rows:
            if len(row) != len(header):
                cause = f"this line has {len(row)} columns, and the list has {len(header)}. Put tabs between them."
                raise scanner.error(cause, row[0].start)
        for name, place in {name.text: place for place, name in enumerate(header)}.items():
            cells, rows_with = self.columns.setdefault(name, []), self.rows_with.setdefault(name, defaultdict(set))
            for row in rows:
                for text in spellings(row[place].text):
                    rows_with[text].add(len(cells))
                cells.append(row[place])


def _lines(text: str, start: int, end: int) -> Iterator[list[Cell]]:
    for line in re.compile(r"[^\n]+").finditer(text, start, end):
        if line[0].strip() and not line[0].lstrip().startswith("%"):
            cells = re.compile(r"\S(?:[^\t]*\S)?").finditer(text, *line.span())
            yield [Cell(cell[0], cell.start()) for cell in cells]


def read_word_lists(scanner: Scanner) -> dict[str, WordList]:
    """Parse the `#BEGIN … #END` blocks that come next."""
    lists: dict[str, WordList] = {}
    while scanner.peek("#BEGIN"):
        if not (block := scanner.take(BLOCK)):
            raise scanner.error("a word list stands between a line “#BEGIN name” and a line “#END”.")
        lists.setdefault(block[1], WordList()).read(scanner, *block.span(2))
    return lists
