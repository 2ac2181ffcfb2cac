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
from g2g_core.graphs.senses import FRAME, NO_OWN_CELL, NO_SENSE, SENSE, UNDECIDED
from g2g_core.graphs.sentence import ID_COMMENT, Format, Sentence, Word

OWN_DEPS = "Deps"  # a key in MISC
UNLABELLED = "propbank", "no-up"  # the comment by which Universal PropBank marks a sentence that nobody labelled
_ID_PREFIX = "g2g_id_prefix"  # a comment: TIGER writes word 3 of sentence 12 as 12_3
_FILLED = "# g2g_empty_roles = _"  # a sentence with no predicate had a column of roles all the same, filled with “_”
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
        if prefix := rows[0][1][0].rpartition("_")[0]:
            rows = [(number, [fields[0].removeprefix(f"{prefix}_"), *fields[1:]]) for number, fields in rows]
            comments += [f"# sent_id = {prefix}"] * (not any(map(ID_COMMENT.match, comments)))
            comments.append(f"# {_ID_PREFIX} = {prefix}")
        named = [_named(row, layout) for row in rows]
        has_gold_heads = any(cells["GoldHead"] not in _BLANK for cells in named)
        table = [
            (number, _usual_fields(fields[0], cells, has_gold_heads, deps))
            for (number, fields), cells, deps in zip(rows, named, _roles(rows, named, layout), strict=True)
        ]
        for (_, fields), cells in zip(table, named[1:], strict=False):
            if cells.get("WholeForm") == "_" != cells["Form"]:  # a later part of a hyphenated word
                fields[9] = Word("", misc=fields[9]).with_misc({"SpaceAfter": "No"}).misc
        sensed = [
            (own, fields)
            for (_, own), (_, fields), cells in zip(rows, table, named, strict=True)
            if cells.get(SENSE, "_") != "_"
        ]
        for column, (own, fields) in enumerate(sensed if layout.own_cell != "_" else (), 1 + len(layout.columns)):
            if own[column : column + 1] == ["_"]:
                fields[9] = Word("", misc=fields[9]).with_misc({NO_OWN_CELL: "_"}).misc
        is_flagged = any(cells.get(_FLAG) == "Y" for cells in named)
        if not (sensed or is_flagged) and rows[-1][1][len(layout.columns) :] == ["_", "_"]:
            comments.append(_FILLED)
        sentence = sentence_from(comments, table, file=name, line=block[0][0], format=form)
        has_columns = SENSE in layout.columns and len(rows[-1][1]) > len(layout.columns)
        return replace(sentence, has_roles=has_columns and not is_marked_unlabelled(sentence))

    return parse_blocks(lines, name, build)


def is_marked_unlabelled(sentence: Sentence) -> bool:
    return sentence.comment(UNLABELLED[0]) == UNLABELLED[1]


def is_unlabelled(sentence: Sentence) -> bool:
    """Whether it comes from a file of roles in which nobody labelled it. That is not the same as having no roles."""
    is_from_roles = sentence.format in (*LAYOUTS, "up2") and sentence.format != "corenlp"
    has_any = sentence.has_roles or sentence.graph or any(kept(word, SENSE) for word in sentence.words)
    return not has_any and (is_from_roles or is_marked_unlabelled(sentence))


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


def is_marked_predicate(word: Word) -> bool:
    """Whether it is one even if it has no arguments."""
    return any(word.misc_value(key) for key in (SENSE, FRAME, NO_SENSE))


def sense_cell(word: Word) -> str:
    """What a predicate has in a column of senses. That may not be empty, so one with no sense is written `tell.XX`."""
    return kept(word, SENSE) or kept(word, FRAME) or "_".join(word.base_form.split()) + UNDECIDED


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
        predicates = [node for word, (node, *_) in rows if node in heads or is_marked_predicate(word)]
        predicates = predicates if SENSE in layout.columns else []
        prefix, lines = None if layout.is_ud else sentence.comment(_ID_PREFIX), []
        has_no_labels = SENSE in layout.columns and is_unlabelled(sentence)
        for word, fields in rows:
            node = fields[0]
            columns = [name for name in layout.columns if not (has_no_labels and name in (_FLAG, SENSE))]
            cells = [_cell(column, word, fields, layout, node in predicates) for column in columns]
            own_cell = kept(word, NO_OWN_CELL) or layout.own_cell
            cells += ["|".join(roles.get((head, node), [own_cell if head == node else "_"])) for head in predicates]
            cells += ["_"] * (_FILLED in sentence.comments and SENSE in columns and not predicates)
            if layout.own_cell != "_":  # those files always have a sense and a column of roles, if only empty ones
                cells += [""] * (len(layout.columns) + 1 - len(cells))
            lines.append("\t".join([f"{prefix}_{node}" if prefix else node, *cells]))
        has_comments = layout.is_ud or sentence.format == form
        comments = [line for line in sentence.comments if has_comments and not HEADER.fullmatch(line)]
        comments = [line for line in comments if layout.is_ud or not line.startswith("# g2g_")]  # tools choke on them
        comments = [line for line in comments if line not in (f"# sent_id = {prefix}", _FILLED)]
        yield block_text(sentence, comments, lines, apart=has_comments)


def _cell(column: str, word: Word, fields: Sequence[str], layout: Layout, is_predicate: bool) -> str:
    if column == _FLAG:
        return "Y" if is_predicate else "_"
    if column == "Misc":
        return word.with_misc(dict.fromkeys((SENSE, NO_SENSE, OWN_DEPS, NO_OWN_CELL))).misc
    if value := kept(word, column):
        return value
    if column == SENSE and is_predicate and not (kept(word, NO_SENSE) and _FLAG in layout.columns):
        return sense_cell(word)
    if column not in _FIELDS:
        return "_"
    return word.pos if column.endswith("Pos") and word.xpos == "_" and not layout.is_ud else fields[_FIELDS[column]]
