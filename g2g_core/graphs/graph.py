"""Dependency graphs, and algorithms on them. Nodes are numbered; node 0 is the root, and an arc from it marks a top."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

ROOT = 0
_SENSE = "sense "  # no label has a space in it


class Arc(NamedTuple):
    head: int
    dependent: int
    label: str

    @property
    def sense(self) -> str:
        """The sense that this loop stands for, or "" for a true arc."""
        return self.label[len(_SENSE) :] if self.label.startswith(_SENSE) else ""


def sense_loop(word: int, sense: str) -> Arc:
    """A word's sense in the form of an arc, so that it can be stored, compared and undone with the arcs into it."""
    return Arc(word, word, _SENSE + sense)


@dataclass(frozen=True, slots=True, eq=False)
class Graph:
    """A set of arcs, and the senses of some words. The arcs' order is kept so that a file can be written as it came.

    Iterating gives only the arcs. To make one graph out of others, pick from their `parts`, which has the senses too.
    """

    arcs: tuple[Arc, ...] = ()
    senses: tuple[tuple[int, str], ...] = ()  # (word, sense), by word

    def __post_init__(self) -> None:
        """Sense loops that were given among the arcs become senses."""
        for head, dependent, _ in self.arcs:
            if head == dependent:
                senses = dict(self.senses) | {arc.head: arc.sense for arc in self.arcs if arc.sense}
                object.__setattr__(self, "senses", tuple(sorted(senses.items())))
                object.__setattr__(self, "arcs", tuple(arc for arc in self.arcs if not arc.sense))
                return

    @classmethod
    def of(cls, arcs: Iterable[tuple[int, int, str]]) -> "Graph":
        """The graph of these (head, dependent, label) triples, in CoNLL-U's order."""
        return cls(tuple(sorted({Arc(*arc) for arc in arcs}, key=lambda arc: (arc.dependent, arc.head, arc.label))))

    def __iter__(self) -> Iterator[Arc]:
        return iter(self.arcs)

    def __len__(self) -> int:
        return len(self.arcs)

    def __bool__(self) -> bool:
        return bool(self.arcs or self.senses)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Graph) and set(self.arcs) == set(other.arcs) and self.senses == other.senses

    def __hash__(self) -> int:
        return hash(frozenset(self.arcs))

    @property
    def parts(self) -> tuple[Arc, ...]:
        """The arcs, and then a loop for each sense."""
        return (*self.arcs, *(sense_loop(*one) for one in self.senses)) if self.senses else self.arcs

    def sense_of(self, word: int) -> str:
        return next((sense for node, sense in self.senses if node == word), "")

    def with_senses(self, senses: Mapping[int, str]) -> "Graph":
        """The same arcs, with just these senses. An empty one is none."""
        return Graph(self.arcs, tuple(sorted(one for one in senses.items() if one[1])))

    def without_senses(self) -> "Graph":
        return Graph(self.arcs) if self.senses else self

    def parts_by_word(self) -> defaultdict[int, list[Arc]]:
        """Each node's arcs from its heads, and the loop of its sense."""
        parts = self.incoming()
        for word, sense in self.senses:
            parts[word].append(sense_loop(word, sense))
        return parts

    def incoming(self) -> defaultdict[int, list[Arc]]:
        """Each node's arcs from its heads."""
        arcs = defaultdict(list)
        for arc in self.arcs:
            arcs[arc.dependent].append(arc)
        return arcs

    def outgoing(self) -> defaultdict[int, list[Arc]]:
        """Each node's arcs to its dependents."""
        arcs = defaultdict(list)
        for arc in self.arcs:
            arcs[arc.head].append(arc)
        return arcs

    def within(self, size: int) -> "Graph":
        """Keep the arcs among nodes 0 to `size`. With the number of words as `size`, that drops empty nodes' arcs."""
        return Graph(tuple(arc for arc in self.parts if arc.head <= size and arc.dependent <= size))

    def renumbered(self, numbers: Mapping[int, int]) -> "Graph":
        """Map old node numbers to new ones. Arcs of a node that has no new number are dropped."""
        return Graph.of((numbers[h], numbers[d], label) for h, d, label in self.parts if h in numbers and d in numbers)

    def reachable(self, start: int) -> set[int]:
        """The nodes that can be reached from `start` in one step or more."""
        outgoing = self.outgoing()
        seen: set[int] = set()
        waiting = [start]
        while waiting:
            for arc in outgoing[waiting.pop()]:
                if arc.dependent not in seen:
                    seen.add(arc.dependent)
                    waiting.append(arc.dependent)
        return seen

    def arcs_on_cycles(self) -> list[Arc]:
        # Peel off nodes with no head left; what remains lies on or below a cycle.
        outgoing = self.outgoing()
        heads_left = {node: len(arcs) for node, arcs in self.incoming().items()}
        free = [node for node in outgoing if node not in heads_left]
        while free:
            for arc in outgoing.pop(free.pop(), ()):
                heads_left[arc.dependent] -= 1
                if not heads_left[arc.dependent]:
                    free.append(arc.dependent)
        rest = Graph(tuple(arc for arcs in outgoing.values() for arc in arcs))
        below = {node: rest.reachable(node) for node in {arc.dependent for arc in rest}}
        return [arc for arc in rest if arc.head in below[arc.dependent]]


def changed_nodes(first: Graph, second: Graph) -> set[int]:
    """The nodes whose heads, labels or senses differ between two graphs."""
    return set() if first is second else {arc.dependent for arc in set(first.parts) ^ set(second.parts)}


def overlaid(below: Graph, above: Graph, words: Container[int], heads: Container[int] = ()) -> Graph:
    """The arcs into these words and from these heads, and their senses, are from above. The others are from below."""
    upper = (arc for arc in above.parts if arc.dependent in words or arc.head in heads)
    return Graph.of([*upper, *(arc for arc in below.parts if arc.dependent not in words and arc.head not in heads)])


def find_cycle(heads: Sequence[int]) -> list[int]:
    """The nodes of one cycle, given each node's only head. Empty if all nodes lead to the root."""
    visited_from = [0] * len(heads)
    for start in range(1, len(heads)):
        node = start
        while node and not visited_from[node]:
            visited_from[node], node = start, heads[node]
        if node and visited_from[node] == start:
            cycle = [node]
            while heads[cycle[-1]] != node:
                cycle.append(heads[cycle[-1]])
            return cycle
    return []


def tree_backbone(graph: Graph, size: int, root_label: str, spare_label: str, *, single_root: bool = True) -> Graph:
    """Reduce a graph to a tree, in which each word keeps the head that is nearest to a top.

    A part that no top reaches is attached to the first top as `spare_label`. If `root_label` is empty, tops keep their
    labels.
    """
    outgoing, nodes = graph.outgoing(), range(1, size + 1)
    tops = [arc._replace(label=root_label or arc.label) for arc in outgoing[ROOT][: 1 if single_root else None]]
    heads: dict[int, Arc] = {}

    def grow(*waiting: Arc) -> None:
        arcs = list(waiting)
        for arc in arcs:
            if arc.dependent not in heads:
                heads[arc.dependent] = arc
                arcs += outgoing[arc.dependent]

    grow(*tops)
    for node in sorted((node for node in nodes if node not in heads), key=lambda n: -len(graph.reachable(n) | {n})):
        tops = tops or [Arc(ROOT, node, root_label or "root")]
        grow(tops[0], Arc(tops[0].dependent, node, spare_label))
    return Graph.of(heads.values())


def is_projective(graph: Graph) -> bool:
    """Whether no two arcs cross."""
    open_ends: list[int] = []
    for left, right in sorted((sorted(arc[:2]) for arc in graph), key=lambda ends: (ends[0], -ends[1])):
        while open_ends and open_ends[-1] <= left:
            open_ends.pop()
        if open_ends and right > open_ends[-1]:
            return False
        open_ends.append(right)
    return True


def maximum_spanning_tree(scores: NDArray[np.floating], *, single_root: bool = True) -> NDArray[np.intp]:
    """Each node's head by Chu-Liu/Edmonds, given `scores[dependent, head]`. The root's own entry is 0."""
    table = scores.astype(np.float64)
    np.fill_diagonal(table, 0)
    if single_root:  # a toll above any possible gain, so that it is paid only once
        table[:, 0] -= 1 + len(table) * np.ptp(table)
    np.fill_diagonal(table, -np.inf)
    table[0, 1:], table[0, 0] = -np.inf, 0

    contractions = []
    while cycle := find_cycle((heads := table.argmax(axis=1)).tolist()):
        outside = np.ones(len(table), dtype=bool)
        outside[cycle] = False
        inner, outer = np.array(cycle), np.flatnonzero(outside)
        entering = table[inner][:, outer] - table[inner, heads[inner]][:, None]
        leaving = table[outer][:, inner]
        contractions.append((heads, inner, outer, entering.argmax(axis=0), leaving.argmax(axis=1)))
        smaller = np.full((len(outer) + 1, len(outer) + 1), -np.inf)  # the cycle is its last node
        smaller[:-1, :-1] = table[outer][:, outer]
        smaller[-1, :-1], smaller[:-1, -1] = entering.max(axis=0), leaving.max(axis=1)
        table = smaller

    for expanded, inner, outer, entry, departure in reversed(contractions):
        from_cycle = heads[:-1] == len(outer)
        expanded[outer] = np.where(from_cycle, inner[departure], np.append(outer, 0)[heads[:-1]])
        expanded[inner[entry[heads[-1]]]] = outer[heads[-1]]
        heads = expanded
    return np.asarray(heads)
