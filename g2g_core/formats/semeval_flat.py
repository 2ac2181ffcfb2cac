"""SemEval-2016's flat format: a line of words, `[1]猫/NN`, and a line of arcs, `[2]跑_[1]猫(Agt)`."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

from g2g_core.formats.blocks import LineError, Parsed
from g2g_core.graphs.errors import Fault
from g2g_core.graphs.graph import Arc, Graph
from g2g_core.graphs.guideline import is_writable_label
from g2g_core.graphs.sentence import MAX_WORDS, Sentence, Word

START = re.compile(r"\s*\[0\]Root/Root\s")
_ITEMS = re.compile(r"\s+(?=\[[0-9]+\])")  # a form may hold a space
_WORD = re.compile(r"\[([0-9]{1,6})\]([^\t]+)/([^/\s]+)")
_ARC = re.compile(r"\[([0-9]{1,6})\].+?_\[([0-9]{1,6})\].+\(([^()]+)\)")


def parse_lines(lines: Iterable[str], name: str) -> Parsed:
    count = 0

    def sentence_number(numbered: tuple[int, str]) -> int:
        nonlocal count
        count += bool(START.match(numbered[1]))
        return count

    for _, block in groupby(((at, line) for at, line in enumerate(lines, 1) if line.strip()), sentence_number):
        try:
            yield _sentence(list(block), name)
        except LineError as error:
            yield Fault(name, error.line, error.cause)


def _sentence(block: list[tuple[int, str]], name: str) -> Sentence:
    (first, text), *rest = block
    items = _ITEMS.split(text.strip())[1:]
    if not START.match(text) or not 0 < len(items) <= MAX_WORDS:
        raise LineError(first, f"expected [0]Root/Root and then 1 to {MAX_WORDS:,} words")
    words = []
    for node, item in enumerate(items, 1):
        if not (word := _WORD.fullmatch(item)) or int(word[1]) != node:
            raise LineError(first, f"expected [{node}]WORD/TAG, found “{item[:40]}”")
        words.append(Word(word[2], upos=word[3], xpos=word[3]))
    arcs = []
    for number, line in rest:
        for item in _ITEMS.split(line.strip()):
            arc = _ARC.fullmatch(item)
            if not (arc and int(arc[1]) <= len(words) and 0 < int(arc[2]) <= len(words) and is_writable_label(arc[3])):
                raise LineError(number, f"“{item[:40]}” is no arc [N]HEAD_[N]WORD(LABEL) of this sentence")
            arcs.append(Arc(int(arc[1]), int(arc[2]), arc[3]))
    graph = Graph(tuple(dict.fromkeys(arcs)))
    return Sentence(words=tuple(words), graph=graph, file=name, line=first, format="semeval16-flat")


def write(sentences: Iterable[Sentence]) -> Iterator[str]:
    for sentence in sentences:
        names = [f"[{node}]{form}" for node, form in enumerate(["Root", *(word.form for word in sentence.words)])]
        tags = ["Root", *(word.pos.replace("/", "-") for word in sentence.words)]
        arcs = (f"{names[head]}_{names[node]}({label})" for head, node, label in sentence.only_graph())
        yield f"{' '.join(map('/'.join, zip(names, tags, strict=True)))}\n{' '.join(arcs)}\n\n"
