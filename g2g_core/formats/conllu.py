"""CoNLL-U. Every field and comment is kept as written, so a well-formed file is written back byte for byte."""

import re
from collections.abc import Iterable, Iterator, Sequence

from g2g_core.graphs.errors import Fault, InputError
from g2g_core.graphs.graph import Arc, Graph, find_cycle
from g2g_core.graphs.guideline import is_writable_label
from g2g_core.graphs.sentence import MAX_WORDS, EmptyNode, MultiwordToken, Sentence, Word

COLUMNS = ("ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC")
_RANGE = re.compile(r"([0-9]{1,6})-([0-9]{1,6})")
_SPREADSHEET_QUOTED = re.compile(r'"((?:[^"]|"")*(?:""|[,;])(?:[^"]|"")*)"')
_MOST_FAULTS = 1000

Row = tuple[int, list[str]]  # a line's number and its fields


class _LineError(Exception):
    def __init__(self, line: int, cause: str) -> None:
        self.line, self.cause = line, cause


def parse(text: str, name: str = "input") -> list[Sentence]:
    return list(parse_lines(text.split("\n"), name))


def parse_lines(lines: Iterable[str], name: str) -> Iterator[Sentence]:
    """The sentences, one at a time. If any was broken, an InputError with each one's first fault follows the last."""
    faults: list[Fault] = []
    found = False
    for block in _blocks(lines):
        found = True
        try:
            yield _sentence(block, name)
        except _LineError as error:
            faults.append(Fault(name, error.line, error.cause))
            if len(faults) == _MOST_FAULTS:
                break
    if faults or not found:
        raise InputError(faults or [Fault(name, 0, "there is no sentence in it")])


def _blocks(lines: Iterable[str]) -> Iterator[list[tuple[int, str]]]:
    """Each sentence's numbered lines. Comments that stand alone go to the next sentence."""
    block: list[tuple[int, str]] = []
    has_words = False
    for number, line in enumerate(lines, 1):
        if line.startswith('"#'):
            line = line.rstrip(" \t")[1:].removesuffix('"').replace('""', '"')
        if line.strip():
            block.append((number, line))
            has_words = has_words or not line.lstrip().startswith("#")
        elif has_words:
            yield block
            block, has_words = [], False
    if has_words:
        yield block


def _fields(number: int, line: str) -> list[str]:
    fields = line.split("\t")
    if len(fields) != len(COLUMNS):
        fields = line.strip(" \t").split("\t")
    if len(fields) != len(COLUMNS):
        if len(line.split()) != len(COLUMNS):
            cause = f"expected 10 columns separated by tabs, found {len(fields)}"
            raise _LineError(number, cause + (f" in “{line[:40]}”" if len(fields) == 1 else ""))
        fields = line.split()
    if '"' in line:
        fields = [_unquoted(field) for field in fields]
    if " " in line or "\xa0" in line or "" in fields:
        fields = [field.strip(" \xa0") or "_" for field in fields]
    return fields


def _unquoted(field: str) -> str:
    """A spreadsheet quotes a cell that holds a quote or a separator. Any other quotes are the user's."""
    quoted = _SPREADSHEET_QUOTED.fullmatch(field)
    return quoted[1].replace('""', '"') if quoted else field


def _word(fields: Sequence[str]) -> Word:
    stray_label = (("DEPREL", fields[7]),) if fields[6] == "_" and fields[7] != "_" else ()
    return Word(fields[1], fields[2], fields[3], fields[4], fields[5], fields[9], stray_label)


def _sentence(block: Sequence[tuple[int, str]], name: str) -> Sentence:
    comments: list[str] = []
    words: list[Row] = []
    empty: list[Row] = []
    empty_nodes: list[EmptyNode] = []
    ranges: list[tuple[int, MultiwordToken]] = []
    for number, line in block:
        if line.lstrip().startswith("#"):
            comments.append(line.lstrip().rstrip("\t"))
            continue
        fields = _fields(number, line)
        count = len(words)
        if fields[0] == str(count + 1):
            words.append((number, fields))
        elif fields[0] == f"{count}.{1 + sum(node.after == count for node in empty_nodes)}":
            empty.append((number, fields))
            empty_nodes.append(EmptyNode(count, _word(fields)))
        elif span := _RANGE.fullmatch(fields[0]):
            first, last = int(span[1]), int(span[2])
            if first != count + 1 or last <= first or (ranges and ranges[-1][1].last >= first):
                raise _LineError(number, f"the range {fields[0]} does not cover the words that follow it")
            ranges.append((number, MultiwordToken(first, last, _word(fields))))
        else:
            hint = "; is a blank line missing before this sentence?" if fields[0] == "1" else ""
            raise _LineError(number, f"expected the ID {count + 1}, found “{fields[0][:40]}”{hint}")
        if len(words) + len(empty) > MAX_WORDS:
            raise _LineError(number, f"the sentence has more than {MAX_WORDS:,} words")
    if not words:
        raise _LineError(block[-1][0], "the sentence has no words")
    if ranges and ranges[-1][1].last > len(words):
        raise _LineError(ranges[-1][0], "the range runs past the end of the sentence")

    rows = words + empty
    nodes = {fields[0]: node for node, (_, fields) in enumerate(rows, 1)} | {"0": 0}
    return Sentence(
        words=tuple([_word(fields) for _, fields in words]),
        tree=_tree(words, nodes),
        graph=_graph(rows, nodes),
        comments=tuple(comments),
        empty_nodes=tuple(empty_nodes),
        multiword_tokens=tuple(token for _, token in ranges),
        file=name,
        line=block[0][0],
    )


def _tree(words: Sequence[Row], nodes: dict[str, int]) -> Graph:
    arcs = []
    heads = [0] * (len(words) + 1)
    for node, (number, fields) in enumerate(words, 1):
        if fields[6] != "_":
            head = nodes.get(fields[6], -1)
            if not 0 <= head <= len(words):
                raise _LineError(number, f"HEAD is “{fields[6]}”, but the sentence has words 1 to {len(words)}")
            if not is_writable_label(fields[7]):
                raise _LineError(number, f"DEPREL “{fields[7]}” holds a space or a “|”")
            heads[node] = head
            arcs.append(Arc(head, node, fields[7]))
    if cycle := find_cycle(heads):
        raise _LineError(words[cycle[0] - 1][0], f"HEAD leads from word {cycle[0]} back to itself, so this is no tree")
    return Graph(tuple(arcs))


def _graph(rows: Sequence[Row], nodes: dict[str, int]) -> Graph:
    arcs = []
    for node, (number, fields) in enumerate(rows, 1):
        if fields[8] != "_":
            for item in fields[8].split("|"):
                head, _, label = item.strip().partition(":")
                if not is_writable_label(label):
                    raise _LineError(number, f"DEPS holds “{item}”, which is not HEAD:LABEL")
                if head not in nodes:
                    raise _LineError(number, f"DEPS names the head “{head}”, which is no word of this sentence")
                arcs.append(Arc(nodes[head], node, label))
    return Graph(tuple(arcs))


def serialize(sentences: Iterable[Sentence]) -> str:
    return "".join(_block(sentence) for sentence in sentences)


def _block(sentence: Sentence) -> str:
    ids = sentence.node_ids()
    order = sentence.reading_order()
    tree = {arc.dependent: arc for arc in sentence.tree}
    graph = sentence.graph.incoming()
    ranges = {token.first: token for token in sentence.multiword_tokens}
    lines = list(sentence.comments)
    for node in order:
        if token := ranges.get(node):
            lines.append(_line(f"{token.first}-{token.last}", token.word, None, "_"))
        arcs = graph[node]
        if sentence.empty_nodes:  # their numbers are not in reading order, which DEPS follows
            arcs.sort(key=lambda arc: order.index(arc.head) if arc.head else -1)
        deps = "|".join(f"{ids[arc.head]}:{arc.label}" for arc in arcs)
        lines.append(_line(ids[node], sentence.word(node), tree.get(node), deps or "_"))
    return "\n".join(lines) + "\n\n"


def _line(node_id: str, word: Word, arc: Arc | None, deps: str) -> str:
    head, label = (str(arc.head), arc.label) if arc else ("_", dict(word.extra).get("DEPREL", "_"))
    return "\t".join((node_id, word.form, word.lemma, word.upos, word.xpos, word.feats, head, label, deps, word.misc))
