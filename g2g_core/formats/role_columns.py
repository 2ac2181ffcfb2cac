"""Tables with a column of roles for each predicate, and CoreNLP's, which has none.

A predicate's sense goes to MISC, and so does each column that says something else than the word's own fields.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from g2g_core.formats.blocks import Block, LineError, Parsed, Row, block_text, comments_and_rows, parse_blocks
from g2g_core.formats.conllu import COLUMNS, HEADER, rows_of, sentence_from
from g2g_core.graphs.graph import ROOT
from g2g_core.graphs.guideline import is_writable_label
from g2g_core.graphs.sentence import Format, Sentence, Word

SENSE, NO_SENSE, OWN_DEPS = "Sense", "Pred", "Deps"  # keys in MISC
_FLAG = "Flag"
# The columns that may fill each field, the most trusted first.
_SOURCES = {
    "FORM": ("Form", "WholeForm"),
    "LEMMA": ("GoldLemma", "PLemma", "WholeLemma"),
    "UPOS": ("Upos",),
    "XPOS": ("GoldPos", "PPos", "WholePos"),
    "FEATS": ("GoldFeats", "PFeats"),
    "HEAD": ("GoldHead", "PHead"),
    "DEPREL": ("GoldDeprel", "PDeprel"),
    "MISC": ("Misc",),
}
_FIELDS = {column: COLUMNS.index(field) for field, columns in _SOURCES.items() for column in columns}
_BLANK = ("_", "-1")


class Layout(NamedTuple):
    columns: list[str]  # between ID and the roles
    own_cell: str = "_"  # what a predicate has in its own column

    @property
    def is_ud(self) -> bool:
        """Whether it has comments, multiword tokens and empty nodes."""
        return "Upos" in self.columns


_UD = ["Form", "GoldLemma", "Upos", "GoldPos", "GoldFeats", "GoldHead", "GoldDeprel"]
_BOTH = [f"{source}{name}" for name in ("Lemma", "Pos", "Feats", "Head", "Deprel") for source in ("Gold", "P")]
_WHOLE = ["WholeForm", "WholeLemma", "GoldPos", "WholePos"]
LAYOUTS: dict[Format, Layout] = {
    "corenlp": Layout(["Form", "GoldLemma", "GoldPos", "NER", "GoldHead", "GoldDeprel"]),
    "conll2008": Layout([*_WHOLE, "Form", "GoldLemma", "PPos", "GoldHead", "GoldDeprel", SENSE]),
    "conll2009": Layout(["Form", *_BOTH, _FLAG, SENSE]),
    "up1": Layout([*_UD, _FLAG, SENSE]),
    "up1-ewt": Layout([*_UD, OWN_DEPS, "Misc", SENSE], own_cell="V"),
}


def parse_lines(lines: Iterable[str], name: str, form: Format) -> Parsed:
    layout = LAYOUTS[form]

    def build(block: Block) -> Sentence:
        comments, rows = comments_and_rows(block, None if SENSE in layout.columns else 1 + len(layout.columns))
        named = [_named(row, layout) for row in rows]
        has_gold_heads = any(cells["GoldHead"] not in _BLANK for cells in named)
        table = [
            (number, _usual_fields(fields[0], cells, has_gold_heads, deps))
            for (number, fields), cells, deps in zip(rows, named, _roles(rows, named, layout), strict=True)
        ]
        for (_, fields), cells in zip(table, named[1:], strict=False):
            if cells.get("WholeForm") == "_" != cells["Form"]:  # a later part of a hyphenated word
                fields[9] = Word("", misc=fields[9]).with_misc({"SpaceAfter": "No"}).misc
        has_roles = SENSE in layout.columns and len(rows[-1][1]) > len(layout.columns)
        return sentence_from(comments, table, file=name, line=block[0][0], format=form, has_roles=has_roles)

    return parse_blocks(lines, name, build)


def _named(row: Row, layout: Layout) -> dict[str, str]:
    """Files for testing a labeller end after the tree."""
    number, fields = row
    least = 1 + sum(column not in (_FLAG, SENSE) for column in layout.columns)
    if len(fields) < least:
        raise LineError(number, f"expected at least {least} columns separated by tabs, found {len(fields)}")
    cells = dict.fromkeys(layout.columns, "_") | dict(zip(layout.columns, fields[1:], strict=False))
    if cells.get(_FLAG, "_") not in ("Y", "_"):
        raise LineError(number, f"the mark of a predicate must be Y or _, not “{cells[_FLAG][:40]}”")
    return cells


def _roles(rows: Sequence[Row], named: Sequence[dict[str, str]], layout: Layout) -> Iterator[str]:
    """Each row's DEPS."""
    fixed = 1 + len(layout.columns)
    width = max(len(fields) for _, fields in rows) - fixed
    flagged, sensed = ({at for at, cells in enumerate(named) if cells.get(key, "_") != "_"} for key in (_FLAG, SENSE))
    predicates = sorted(next((one for one in (sensed, flagged) if len(one) == width), sensed | flagged))
    for at, (number, fields) in enumerate(rows):
        cells = fields[fixed:]
        is_short = width > 0 and len(cells) < len(predicates) and fields[0].isdecimal()
        if is_short or set(cells[len(predicates) :]) - {"_"}:
            cause = f"expected {fixed + len(predicates)} columns (one for each predicate, after the first {fixed})"
            raise LineError(number, f"{cause}, found {len(fields)}")
        roles = [
            (rows[head][1][0], label)
            for head, cell in zip(predicates, cells, strict=False)
            if cell != "_" and (head, cell) != (at, layout.own_cell)
            for label in cell.split("|")
        ]
        if not all(is_writable_label(label) for _, label in roles):
            raise LineError(number, "a role is empty, or holds a space")
        yield "|".join(f"{head}:{label}" for head, label in roles) or "_"


def _usual_fields(node: str, cells: dict[str, str], has_gold_heads: bool, deps: str) -> list[str]:
    fields = [node, *(next(filter("_".__ne__, _values(cells, field)), "_") for field in COLUMNS[1:])]
    fields[8] = deps
    if cells["GoldPos"] != "_":  # so the word was annotated, and may truly have no features
        fields[5] = cells.get("GoldFeats", "_")
    source = "Gold" if has_gold_heads or "PHead" not in cells else "P"
    head, fields[7] = cells[f"{source}Head"], cells[f"{source}Deprel"]
    fields[6] = "_" if head in _BLANK else head
    misc = {
        column: value.replace("|", "¦")
        for column, value in cells.items()
        if column != _FLAG and value != (fields[_FIELDS[column]] if column in _FIELDS else "_")
    }
    if cells.get(_FLAG) == "Y" and SENSE not in misc:
        misc[NO_SENSE] = "Yes"
    if misc:
        fields[9] = Word("", misc=fields[9]).with_misc(misc).misc
    return fields


def _values(cells: dict[str, str], field: str) -> Iterator[str]:
    return (cells[column] for column in _SOURCES.get(field, ()) if column in cells)


def kept(word: Word, key: str) -> str | None:
    """The cell that MISC holds under this key."""
    value = word.misc_value(key)
    return value and value.replace("¦", "|")


def write(sentences: Iterable[Sentence], form: Format) -> Iterator[str]:
    layout = LAYOUTS[form]
    for whole in sentences:
        sentence = whole if layout.is_ud else whole.without_empty_nodes()
        if SENSE not in layout.columns:
            sentence = replace(sentence, tree=sentence.only_tree())
        rows = [row for row in rows_of(sentence) if layout.is_ud or row[1][0].isdecimal()]
        ids, roles = sentence.node_ids(), dict[tuple[str, str], list[str]]()
        for head, dependent, label in sentence.graph if SENSE in layout.columns else ():
            if head != ROOT:
                roles.setdefault((ids[head], ids[dependent]), []).append(label)
        heads = {head for head, _ in roles}
        predicates = [node for word, (node, *_) in rows if node in heads or kept(word, SENSE) or kept(word, NO_SENSE)]
        lines = []
        for word, fields in rows:
            node = fields[0]
            cells = [_cell(column, word, fields, layout, node in predicates) for column in layout.columns]
            if SENSE in layout.columns:
                blank = {head: [layout.own_cell if head == node else "_"] for head in predicates}
                spare = ["_"] if layout.own_cell != "_" else []  # that file always has one column of roles
                cells += ["|".join(roles.get((head, node), blank[head])) for head in predicates] or spare
            lines.append("\t".join([node, *cells]))
        has_comments = layout.is_ud or sentence.format == form
        comments = [line for line in sentence.comments if has_comments and not HEADER.fullmatch(line)]
        comments = [line for line in comments if layout.is_ud or not line.startswith("# g2g_")]  # tools choke on them
        yield block_text(sentence, comments, lines, apart=has_comments)


def _cell(column: str, word: Word, fields: Sequence[str], layout: Layout, is_predicate: bool) -> str:
    if column == _FLAG:
        return "Y" if is_predicate else "_"
    if column == "Misc":
        return word.with_misc(dict.fromkeys((SENSE, NO_SENSE, OWN_DEPS))).misc
    if value := kept(word, column):
        return value
    if column == SENSE and is_predicate and not (kept(word, NO_SENSE) and _FLAG in layout.columns):
        return next((name for name in (kept(word, "Frame"), word.lemma, word.form) if name and name != "_"), "none")
    if column not in _FIELDS:
        return "_"
    return word.pos if column.endswith("Pos") and word.xpos == "_" and not layout.is_ud else fields[_FIELDS[column]]
