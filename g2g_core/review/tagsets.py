"""The tags that the corpus came with. The editor offers them, and warns of any other."""

from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

from pydantic import BaseModel

from g2g_core.formats.conllu import COLUMNS, HEADER
from g2g_core.graphs.comment_lines import FIXED
from g2g_core.graphs.sentence import Layer
from g2g_core.project.project import Project
from g2g_core.store import properties, sentences
from g2g_core.store.database import Database

_MOST_NAMES = 30  # of items in MISC and of comments; some corpora have ever new ones


class Tagset(BaseModel, frozen=True):
    """Each list has the commonest first."""

    upos: list[str]
    xpos: list[str]
    feats: list[str]  # single features, with their values
    source_labels: list[str]
    misc_names: list[str]
    comment_names: list[str]


def tagset(project: Project) -> Tagset:
    with project.database.reading() as transaction:
        version = properties.SOURCE_VERSION.get(transaction)
    return _tagset(project.database, project.layers.source, version)


@lru_cache(maxsize=8)
def _tagset(database: Database, layer: Layer, _version: str) -> Tagset:
    with database.reading() as transaction:
        cells, comments = _counted(text for _, text, _ in sentences.imported_texts(transaction))
    arcs = cells["DEPREL"] if layer == "tree" else _items(cells["DEPS"], ":", 2)
    return Tagset(
        upos=_commonest(cells["UPOS"]),
        xpos=_commonest(cells["XPOS"]),
        feats=_commonest(_items(cells["FEATS"], "|", 0)),
        source_labels=_commonest(arcs),
        misc_names=_commonest(_items(cells["MISC"], "=", 0))[:_MOST_NAMES],
        comment_names=_commonest(comments)[:_MOST_NAMES],
    )


def _counted(texts: Iterable[str]) -> tuple[dict[str, Counter[str]], Counter[str]]:
    """Each column's cells, and the names of free comments. Parsing the sentences would keep Review waiting."""
    cells = {name: Counter[str]() for name in ("UPOS", "XPOS", "FEATS", "DEPREL", "DEPS", "MISC")}
    comments = Counter[str]()
    for text in texts:
        lines = text.split("\n")
        columns = header[1].split() if (header := HEADER.fullmatch(lines[0])) else COLUMNS
        free = (line for line in lines if line.startswith("#") and "=" in line and not FIXED.match(line))
        comments.update(line[1:].partition("=")[0].strip() for line in free)
        rows = [line.split("\t") for line in lines if line[:1].isdecimal()]
        for name, column in zip(columns, zip(*rows, strict=False), strict=False):
            if name in cells:
                cells[name].update(column)
    return cells, comments


def _items(cells: Counter[str], mark: str, part: int) -> Counter[str]:
    """Split cells at “|”, and count what stands before (`part` 0) or after (2) the `mark` in each item."""
    items = Counter[str]()
    for cell, count in cells.items():
        for item in cell.split("|"):
            items[item.partition(mark)[part]] += count
    return items


def _commonest(counts: Counter[str]) -> list[str]:
    return [name for name, _ in counts.most_common() if name not in ("_", "")]
