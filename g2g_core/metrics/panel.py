"""Several analyses of the same sentences, and the items on which they can agree."""

from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from g2g_core.graphs.graph import Graph
from g2g_core.metrics.label_agreement import NO_ARC

MISSING = -1
Mask = NDArray[np.bool_]
Row = Sequence[Graph | None]  # each rater's graph for one sentence, or None where it has none


@dataclass(frozen=True)
class Items:
    sentence: NDArray[np.int32]  # [items] in order
    head: NDArray[np.int32]
    dependent: NDArray[np.int32]
    ratings: NDArray[np.int32]  # [items, raters] category numbers, or MISSING; 0 is "no arc"
    categories: list[str]
    sentences: int

    @property
    def rater_pairs(self) -> list[tuple[int, int]]:
        return list(combinations(range(self.ratings.shape[1]), 2))

    def disputed(self) -> Mask:
        highest = self.ratings.max(axis=1, keepdims=True)
        return np.asarray(((self.ratings != highest) & (self.ratings != MISSING)).any(axis=1))

    def parts(self, size: int) -> Iterator["Items"]:
        """Those of so many sentences at a time, which are numbered from 0 again."""
        for first in range(0, self.sentences or 1, size):
            own = slice(*np.searchsorted(self.sentence, [first, first + size]))
            sentence, count = self.sentence[own] - first, min(size, self.sentences - first)
            yield Items(sentence, self.head[own], self.dependent[own], self.ratings[own], self.categories, count)

    def unlabelled(self) -> "Items":
        """The same items, rated only by whether there is an arc."""
        return replace(self, ratings=np.minimum(self.ratings, 1), categories=[NO_ARC, "arc"])


def items_of(rows: Sequence[Row], raters: int, *, by_word: bool = False) -> Items:
    """An item is a head and a dependent that some rater joins, and its category is the label or "no arc".

    Pairs that nobody joins are no items, so they cannot inflate agreement. `by_word` makes each word an item instead.
    """
    numbers = {NO_ARC: 0}
    table = array("i")
    for sentence, row in enumerate(rows):
        labels = [None if graph is None else _labels(graph, by_word) for graph in row]
        if sum(own is not None for own in labels) > 1:
            for ends in dict.fromkeys(ends for own in labels for ends in own or ()):
                table.extend((sentence, *ends))
                for own in labels:
                    table.append(MISSING if own is None else numbers.setdefault(own.get(ends, NO_ARC), len(numbers)))
    columns = np.asarray(table, dtype=np.int32).reshape(-1, 3 + raters)
    return Items(columns[:, 0], columns[:, 1], columns[:, 2], columns[:, 3:], list(numbers), len(rows))


def _labels(graph: Graph, by_word: bool) -> dict[tuple[int, int], str]:
    """Two arcs on one pair make one category of both their labels."""
    labels: dict[tuple[int, int], str] = {}
    for head, dependent, label in graph.arcs:
        ends = (0 if by_word else head, dependent)
        labels[ends] = "|".join(sorted([*labels[ends].split("|"), label])) if ends in labels else label
    return labels
