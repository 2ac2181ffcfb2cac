"""CoNLL-U and CoNLL-U Plus. Every field and comment is kept, so a well-formed file is written back byte for byte."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from g2g_core.formats.blocks import Block, LineError, Parsed, Row, comments_and_rows, is_comment, parse_blocks
from g2g_core.graphs.errors import Fault, InputError
from g2g_core.graphs.graph import Arc, Graph, find_cycle
from g2g_core.graphs.guideline import is_writable_label
from g2g_core.graphs.sentence import MAX_WORDS, EmptyNode, MultiwordToken, Sentence, Word

COLUMNS = ("ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC")
HEADER = re.compile(r"\s*#\s*global\.columns\s*=(.*)")
_RANGE = re.compile(r"([0-9]{1,6})-([0-9]{1,6})")


def parse(text: str, name: str = "input") -> list[Sentence]:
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
                columns = _columns(number, header[1])
                block = block if columns == COLUMNS else block[:at] + block[at + 1 :]
                break
        comments, rows = comments_and_rows(block, len(columns))
        if columns == COLUMNS:
            return sentence_from(comments, rows, file=name, line=block[0][0])
        rows = [(number, _in_usual_order(dict(zip(columns, fields, strict=True)))) for number, fields in rows]
        return sentence_from(comments, rows, file=name, line=block[0][0], format="conllu-plus", columns=columns)

    return parse_blocks(lines, name, build)


def _columns(number: int, text: str) -> tuple[str, ...]:
    columns = tuple(text.split())
    if columns[:1] != ("ID",) or "FORM" not in columns or len(set(columns)) < len(columns):
        raise LineError(number, "global.columns must begin with ID, have FORM, and name no column twice")
    return columns


def _in_usual_order(fields: dict[str, str]) -> list[str]:
    usual = [fields.pop(name, "_") for name in COLUMNS]
    return usual + [part for item in fields.items() if item[1] != "_" for part in item]


def _word(fields: Sequence[str]) -> Word:
    stray_label = (("DEPREL", fields[7]),) if fields[6] == "_" and fields[7] != "_" else ()
    extra = (*stray_label, *zip(fields[10::2], fields[11::2], strict=True)) if len(fields) > 10 else stray_label
    return Word(fields[1], fields[2], fields[3], fields[4], fields[5], fields[9], extra)


def sentence_from(comments: Sequence[str], rows: Sequence[Row], **origin: Any) -> Sentence:
    """The rows have CoNLL-U's ten fields, and then a name and a value for each extra one."""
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
            empty_nodes.append(EmptyNode(count, _word(fields)))
        elif span := _RANGE.fullmatch(fields[0]):
            first, last = int(span[1]), int(span[2])
            if first != count + 1 or last <= first or (ranges and ranges[-1][1].last >= first):
                raise LineError(number, f"the range {fields[0]} does not cover the words that follow it")
            ranges.append((number, MultiwordToken(first, last, _word(fields))))
        else:
            hint = "; is a blank line missing before this sentence?" if fields[0] == "1" else ""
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
        words=tuple([_word(fields) for _, fields in words]),
        tree=_tree(words, nodes),
        graph=_graph(rows, nodes),
        comments=tuple(comments),
        empty_nodes=tuple(empty_nodes),
        multiword_tokens=tuple(token for _, token in ranges),
        **origin,
    )


def _tree(words: Sequence[Row], nodes: dict[str, int]) -> Graph:
    arcs = []
    heads = [0] * (len(words) + 1)
    for node, (number, fields) in enumerate(words, 1):
        if fields[6] != "_":
            head = nodes.get(fields[6], -1)
            if not 0 <= head <= len(words):
                raise LineError(number, f"HEAD is “{fields[6]}”, but the sentence has words 1 to {len(words)}")
            if not is_writable_label(fields[7]):
                raise LineError(number, f"DEPREL “{fields[7]}” holds a space or a “|”")
            heads[node] = head
            arcs.append(Arc(head, node, fields[7]))
    if cycle := find_cycle(heads):
        raise LineError(words[cycle[0] - 1][0], f"HEAD leads from word {cycle[0]} back to itself, so this is no tree")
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
    return "".join(write(sentences))


def write(sentences: Iterable[Sentence], *, plus: bool = True) -> Iterator[str]:
    """Each sentence's text. With `plus`, a sentence from a CoNLL-U Plus file keeps its columns."""
    columns: tuple[str, ...] = COLUMNS
    for position, sentence in enumerate(sentences):
        rows, comments = rows_of(sentence), sentence.comments
        if plus and (sentence.columns or columns != COLUMNS):
            filled = {name for _, fields in rows for name, field in zip(COLUMNS, fields, strict=True) if field != "_"}
            known = columns if position else sentence.columns
            wanted = tuple(dict.fromkeys([*known, *sentence.columns, *(name for name in COLUMNS if name in filled)]))
            comments = tuple(line for line in comments if not HEADER.fullmatch(line))
            if wanted != columns:
                columns, comments = wanted, (f"# global.columns = {' '.join(wanted)}", *comments)
            named = (dict(word.extra) | dict(zip(COLUMNS, fields, strict=True)) for word, fields in rows)
            lines = ["\t".join(fields.get(name, "_") for name in columns) for fields in named]
        else:
            lines = ["\t".join(fields) for _, fields in rows]
        yield "\n".join([*comments, *lines]) + "\n\n"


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
    head, label = (str(arc.head), arc.label) if arc else ("_", dict(word.extra).get("DEPREL", "_"))
    return word, [node_id, word.form, word.lemma, word.upos, word.xpos, word.feats, head, label, deps, word.misc]
