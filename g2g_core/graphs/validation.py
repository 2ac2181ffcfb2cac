"""Check a target graph against its guideline. The editor's `rules.js` shows the same checks while typing."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from g2g_core.graphs.graph import ROOT, Graph
from g2g_core.graphs.guideline import Guideline
from g2g_core.graphs.pair import Pair


class Violation(NamedTuple):
    rule: str
    node: int  # 0 where the whole sentence is at fault
    reason: str


def violations(pair: Pair, guideline: Guideline) -> list[Violation]:
    sentence = pair.sentence
    # In a tree, empty nodes take no part.
    size = len(sentence.words) if guideline.rules.single_head else sentence.size
    names = ["the root"] + [f"“{sentence.word(node).form}”" for node in range(1, sentence.size + 1)]
    return [*_label_violations(pair.target, guideline, names), *_shape_violations(pair.target, size, guideline, names)]


def _label_violations(graph: Graph, guideline: Guideline, names: Sequence[str]) -> Iterator[Violation]:
    root_label = guideline.root_label
    for head, node, label in graph:
        if not guideline.allows(label):
            yield Violation("unknown label", node, f"The label {label} on {names[node]} is not in the guideline.")
        elif root_label and head == ROOT and label != root_label:
            yield Violation("root label", node, f"{names[node]} is a top, so its label must be {root_label}.")
        elif root_label and head != ROOT and label == root_label:
            yield Violation("root label", node, f"{names[node]} has the label {root_label}, which is for tops only.")


def _shape_violations(graph: Graph, size: int, guideline: Guideline, names: Sequence[str]) -> Iterator[Violation]:
    rules = guideline.rules
    incoming = graph.incoming()
    tops = sorted({arc.dependent for arc in graph if arc.head == ROOT})
    if not tops and (rules.single_root or rules.connected):
        yield Violation("no root", ROOT, "No word is the root.")
    if rules.single_root and len(tops) > 1:
        for node in tops:
            yield Violation("several roots", node, f"{names[node]} is one of {len(tops)} roots; only one is allowed.")
    headless = [node for node in range(1, size + 1) if not incoming[node]] if rules.connected else []
    for node in headless:
        yield Violation("no head", node, f"{names[node]} has no head.")
    on_cycles = sorted({arc.dependent for arc in graph.arcs_on_cycles()}) if rules.acyclic else []
    for node in on_cycles:
        yield Violation("cycle", node, f"{names[node]} is on a cycle.")
    if rules.connected and tops and not headless and not on_cycles:
        for node in sorted(set(range(1, size + 1)) - graph.reachable(ROOT)):
            yield Violation("unreachable", node, f"{names[node]} cannot be reached from the root.")
    for node, arcs in sorted(incoming.items()):
        if rules.single_head and len(arcs) > 1:
            yield Violation("several heads", node, f"{names[node]} has {len(arcs)} heads; only one is allowed.")
        elif rules.one_arc_per_pair:
            for head, count in Counter(arc.head for arc in arcs).items():
                if count > 1:
                    yield Violation("two arcs", node, f"{count} arcs join {names[head]} to {names[node]}.")
