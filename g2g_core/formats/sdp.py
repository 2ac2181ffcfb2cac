"""Read the SDP 2015 format (DM, PAS, PSD). A top becomes an arc from the root; a frame goes to MISC."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from g2g_core.graphs.errors import Fault, InputError
from g2g_core.graphs.graph import ROOT, Graph
from g2g_core.graphs.guideline import is_writable_label
from g2g_core.graphs.sentence import MAX_WORDS, Sentence, Word

HEADER = "#SDP 2015"
TOP_LABEL = "root"
_FIXED_COLUMNS = 7  # ID FORM LEMMA POS TOP PRED FRAME; one column for each predicate follows


def parse_lines(lines: Iterable[str], name: str) -> Iterator[Sentence]:
    numbered = ((number, line.strip()) for number, line in enumerate(lines, 1) if line.strip() != HEADER)
    found = False
    for is_block, block in groupby(numbered, key=lambda item: bool(item[1])):
        if is_block:
            found = True
            yield _sentence(list(block), name)
    if not found:
        raise InputError([Fault(name, 0, "there is no sentence in it")])


def _sentence(block: Sequence[tuple[int, str]], name: str) -> Sentence:
    ids = [line[1:].strip() for _, line in block if line.startswith("#")]
    rows = [(number, line.split("\t") if "\t" in line else line.split()) for number, line in block if line[0] != "#"]
    if not 0 < len(rows) <= MAX_WORDS:
        raise InputError([Fault(name, block[0][0], f"a sentence needs between 1 and {MAX_WORDS:,} words")])
    predicates = [node for node, (_, fields) in enumerate(rows, 1) if fields[5:6] == ["+"]]
    words, arcs = [], []
    for node, (number, fields) in enumerate(rows, 1):
        if cause := _fault(node, fields, len(predicates)):
            raise InputError([Fault(name, number, cause)])
        _, form, lemma, pos, top, _, frame, *labels = (field.strip() or "_" for field in fields)
        words.append(Word(form, lemma, xpos=pos, misc="_" if frame == "_" else f"Frame={frame}"))
        arcs += [(head, node, label) for head, label in zip(predicates, labels, strict=True) if label != "_"]
        if top == "+":
            arcs.append((ROOT, node, TOP_LABEL))
    comments = tuple(f"# sent_id = {value}" for value in ids[:1])
    return Sentence(words=tuple(words), graph=Graph.of(arcs), comments=comments, file=name, line=block[0][0])


def _fault(node: int, fields: Sequence[str], predicates: int) -> str:
    if len(fields) != _FIXED_COLUMNS + predicates:
        return f"expected {_FIXED_COLUMNS + predicates} columns for {predicates} predicates, found {len(fields)}"
    if fields[0] != str(node):
        return f"expected the ID {node}, found “{fields[0][:40]}”"
    if not {fields[4], fields[5]} <= {"+", "-"}:
        return "TOP and PRED must be + or -"
    if not all(is_writable_label(label.strip() or "_") for label in fields[_FIXED_COLUMNS:]):
        return "a label holds a space or a “|”"
    return ""
