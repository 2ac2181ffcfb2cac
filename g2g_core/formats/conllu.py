"""CoNLL-U and CoNLL-U Plus. Every field and comment is kept, so a well-formed file is written back byte for byte."""

import json
import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from g2g_core.formats.blocks import (
    Block,
    LineError,
    Parsed,
    Row,
    block_text,
    comments_and_rows,
    is_comment,
    parse_blocks,
)
from g2g_core.formats.spreadsheet import is_date
from g2g_core.graphs.errors import Fault, InputError
from g2g_core.graphs.graph import Arc, Graph
from g2g_core.graphs.guideline import is_writable_label
from g2g_core.graphs.sentence import MAX_WORDS, EmptyNode, MultiwordToken, Sentence, Word

COLUMNS = ("ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC")
HEADER = re.compile(r"\s*#\s*global\.columns\s*=(.*)")
STANDOFF = "this is a stand-off file, with no words of its own. Give it together with the treebank that it is about"
_RANGE = re.compile(r"([0-9]{1,6})-([0-9]{1,6})")


def parse(text: str, name: str = "input") -> list[Sentence]:
    """Parse text as projects store it. The result for a text that we wrote must never change."""
    found = list(parse_lines(text.split("\n"), name))
    sentences = [one for one in found if isinstance(one, Sentence)]
    if len(sentences) < len(found) or not found:
        raise InputError(
            [one for one in found if isinstance(one, Fault)] or [Fault(name, 0, "there is no sentence in it")]
        )
    return sentences


def parse_lines(lines: Iterable[str], name: str) -> Parsed:
    columns: tuple[str, ...] = COLUMNS

    def build(block: Block) -> Sentence:
        nonlocal columns
        for at, (number, line) in enumerate(block):
            if not is_comment(line):
                break
            if header := HEADER.fullmatch(line):
                columns = _columns(Fault(name, number, ""), header[1])
                block = block if columns == COLUMNS else block[:at] + block[at + 1 :]
                break
        present = _columns_of(block) if columns == COLUMNS else columns
        comments, rows = comments_and_rows(block, None if present != columns else len(columns))
        if present == COLUMNS:
            return sentence_from(comments, rows, file=name, line=block[0][0])
        rows = [(number, _in_usual_order(dict(zip(present, fields, strict=False)))) for number, fields in rows]
        return sentence_from(comments, rows, file=name, line=block[0][0], format="conllu-plus", columns=present)

    return parse_blocks(lines, name, build)


def _columns(place: Fault, text: str) -> tuple[str, ...]:
    columns = tuple(text.split())
    if columns[:1] != ("ID",) or len(set(columns)) < len(columns):
        raise InputError([place._replace(cause="global.columns must begin with ID, and name no column twice")])
    if "FORM" not in columns:
        raise InputError([place._replace(cause=STANDOFF)])
    return columns


def _columns_of(block: Block) -> tuple[str, ...]:
    """The columns of a block with no header: more than ten only if every word has more, else it is a stray tab."""
    if block[-1][1].count("\t") < len(COLUMNS):
        return COLUMNS
    words = [line for _, line in block if line.partition("\t")[0].isdecimal()]
    widest = max((line.rstrip(" \t").count("\t") for line in words), default=0)
    return _unnamed(widest + 1) if all(line.count("\t") >= widest for line in words) else COLUMNS


def _unnamed(count: int) -> tuple[str, ...]:
    """The columns of a file with no header: those after the tenth go by their numbers."""
    return (*COLUMNS, *map(str, range(len(COLUMNS) + 1, count + 1)))


def _in_usual_order(fields: dict[str, str]) -> list[str]:
    usual = [fields.pop(name, "_") for name in COLUMNS]
    return usual + [part for item in fields.items() if item[1] != "_" for part in item]


def _word(fields: Sequence[str], unused: Sequence[int] = ()) -> Word:
    """A word from its fields. The `unused` columns belong to no layer on this line, so they are kept in `extra`."""
    extra = tuple((COLUMNS[at], fields[at]) for at in unused if fields[at] != "_") if unused else ()
    if len(fields) > 10:
        extra += tuple(zip(fields[10::2], fields[11::2], strict=True))
    return Word(fields[1], fields[2], fields[3], fields[4], fields[5], fields[9], extra)


def sentence_from(comments: Sequence[str], rows: Sequence[Row], **origin: Any) -> Sentence:
    """Build a sentence from rows of CoNLL-U's ten fields, followed by a name and a value for each extra one."""
    words: list[Row] = []
    empty: list[Row] = []
    empty_nodes: list[EmptyNode] = []
    ranges: list[tuple[int, MultiwordToken]] = []
    for number, fields in rows:
        count = len(words)
        if fields[0] == str(count + 1):
            words.append((number, fields))
        elif fields[0] == f"{count}.{1 + sum(node.after == count for node in empty_nodes)}":
            empty.append((number, fields))
            empty_nodes.append(EmptyNode(count, _word(fields, (6, 7))))
        elif span := _RANGE.fullmatch(fields[0]):
            first, last = int(span[1]), int(span[2])
            if first != count + 1 or last <= first or (ranges and ranges[-1][1].last >= first):
                raise LineError(number, f"the range {fields[0]} does not cover the words that follow it")
            ranges.append((number, MultiwordToken(first, last, _word(fields, (6, 7, 8)))))
        else:
            hint = "; is a blank line missing before this sentence?" if fields[0] == "1" else ""
            if is_date(fields[0]) and fields[6:8] == ["_", "_"] and fields[0].count(".") != 1:
                hint = ". A spreadsheet seems to have made a date of a range such as 1-2: open the columns as text"
            raise LineError(number, f"expected the ID {count + 1}, found “{fields[0][:40]}”{hint}")
        if len(words) + len(empty) > MAX_WORDS:
            raise LineError(number, f"the sentence has more than {MAX_WORDS:,} words")
    if not words:
        raise LineError(rows[-1][0], "the sentence has no words")
    if ranges and ranges[-1][1].last > len(words):
        raise LineError(ranges[-1][0], "the range runs past the end of the sentence")

    rows = words + empty
    nodes = {fields[0]: node for node, (_, fields) in enumerate(rows, 1)} | {"0": 0}
    return Sentence(
        words=tuple([_word(fields, (7,) if fields[6] == "_" else ()) for _, fields in words]),
        tree=_tree(words, nodes),
        graph=_graph(rows, nodes),
        comments=tuple(comments),
        empty_nodes=tuple(empty_nodes),
        multiword_tokens=tuple(token for _, token in ranges),
        **origin,
    )


def _tree(words: Sequence[Row], nodes: dict[str, int]) -> Graph:
    arcs = []
    for node, (number, fields) in enumerate(words, 1):
        if fields[6] != "_":
            head = nodes.get(fields[6], -1)
            if not 0 <= head <= len(words):
                raise LineError(number, f"HEAD is “{fields[6]}”, but the sentence has words 1 to {len(words)}")
            if not is_writable_label(fields[7]):
                raise LineError(number, f"DEPREL “{fields[7]}” holds a space or a “|”")
            arcs.append(Arc(head, node, fields[7]))
    return Graph(tuple(arcs))


def _graph(rows: Sequence[Row], nodes: dict[str, int]) -> Graph:
    arcs = []
    for node, (number, fields) in enumerate(rows, 1):
        if fields[8] != "_":
            for item in fields[8].split("|"):
                head, _, label = item.strip().partition(":")
                if not is_writable_label(label):
                    raise LineError(number, f"DEPS holds “{item}”, which is not HEAD:LABEL")
                if head not in nodes:
                    raise LineError(number, f"DEPS names the head “{head}”, which is no word of this sentence")
                arcs.append(Arc(nodes[head], node, label))
    return Graph(tuple(arcs))


def serialize(sentences: Iterable[Sentence]) -> str:
    tables = [_table(sentence) for sentence in sentences]
    return "".join(_in_columns(tables, dict.fromkeys(name for table in tables for name in table.columns)))


def write(sentences: Iterable[Sentence]) -> Iterator[str]:
    """Each sentence's text, in ten columns."""
    for position, sentence in enumerate(sentences):
        comments = [line for line in sentence.comments if not (position and HEADER.fullmatch(line))]
        yield block_text(sentence, comments, ["\t".join(fields) for _, fields in rows_of(sentence)])


def write_plus(sentences: Iterable[Sentence]) -> Iterator[str]:
    """CoNLL-U Plus with every column that any sentence has. The header names them all, so the rest waits on disk."""
    columns: dict[str, None] = {}
    with tempfile.TemporaryFile("w+", encoding="utf-8", newline="\n") as waiting:
        for table in map(_table, sentences):
            columns |= dict.fromkeys(table.columns)
            waiting.write(json.dumps(table) + "\n")
        waiting.seek(0)
        yield from _in_columns((_Table(*json.loads(line)) for line in waiting), columns)


class _Table(NamedTuple):
    columns: Sequence[str]
    head: list[str]  # the lines before the words
    lines: list[str]
    after: Sequence[str]
    has_header: bool  # whether it had one that names just the usual columns


def _table(sentence: Sentence) -> _Table:
    rows, columns = rows_of(sentence), sentence.columns or COLUMNS
    if sentence.columns:
        filled = {name for _, fields in rows for name, field in zip(COLUMNS, fields, strict=True) if field != "_"}
        columns = tuple(dict.fromkeys([*columns, *(name for name in COLUMNS if name in filled)]))
        named = (dict(word.extra) | dict(zip(COLUMNS, fields, strict=True)) for word, fields in rows)
        lines = ["\t".join(fields.get(name, "_") for name in columns) for fields in named]
    else:
        lines = ["\t".join(fields) for _, fields in rows]
    comments = [line for line in sentence.comments if not HEADER.fullmatch(line)]
    return _Table(columns, [*sentence.before, *comments], lines, sentence.after, len(comments) < len(sentence.comments))


def _in_columns(tables: Iterable[_Table], names: Iterable[str]) -> Iterator[str]:
    columns = tuple(names)
    for position, table in enumerate(tables):
        if not position and (table.has_header or columns != _unnamed(len(columns))):
            yield f"# global.columns = {' '.join(columns)}\n"
        lines = table.lines
        if tuple(table.columns) != columns:
            named = (dict(zip(table.columns, line.split("\t"), strict=True)) for line in lines)
            lines = ["\t".join(fields.get(name, "_") for name in columns) for fields in named]
        yield "\n".join([*table.head, *lines, "", *table.after]) + "\n"


def rows_of(sentence: Sentence) -> list[tuple[Word, list[str]]]:
    """Each line's word and ten fields."""
    ids = sentence.node_ids()
    order = sentence.reading_order()
    tree = {arc.dependent: arc for arc in sentence.tree}
    graph = sentence.graph.incoming()
    ranges = {token.first: token for token in sentence.multiword_tokens}
    words = [*sentence.words, *(node.word for node in sentence.empty_nodes)]
    rows = []
    for node in order:
        if token := ranges.get(node):
            rows.append(_row(f"{token.first}-{token.last}", token.word, None, "_"))
        deps = "_"
        if arcs := graph.get(node):
            if sentence.empty_nodes:  # their numbers are not in reading order, which DEPS follows
                arcs.sort(key=lambda arc: order.index(arc.head) if arc.head else -1)
            deps = "|".join([f"{ids[arc.head]}:{arc.label}" for arc in arcs])
        rows.append(_row(ids[node], words[node - 1], tree.get(node), deps))
    return rows


def _row(node_id: str, word: Word, arc: Arc | None, deps: str) -> tuple[Word, list[str]]:
    head, label = (str(arc.head), arc.label) if arc else ("_", "_")
    if word.extra:
        stray = dict(word.extra)
        deps = stray.get("DEPS", deps)
        if not arc:
            head, label = stray.get("HEAD", "_"), stray.get("DEPREL", "_")
    return word, [node_id, word.form, word.lemma, word.upos, word.xpos, word.feats, head, label, deps, word.misc]
