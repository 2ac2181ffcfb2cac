"""Agreement with no correction for chance, pooled over all pairs of raters."""

from collections import Counter
from collections.abc import Sequence, Set
from itertools import combinations

import numpy as np

from g2g_core.graphs.graph import Arc, Graph
from g2g_core.metrics.estimate import Estimate, ratio, totals
from g2g_core.metrics.panel import Row

TREE_MEASURES = ("exact_match", "uas", "las", "label_accuracy")
GRAPH_MEASURES = ("exact_match", "uf", "lf", "uf_several_heads", "lf_several_heads")


def _shared(first: Set[object], second: Set[object]) -> tuple[int, int]:
    return 2 * len(first & second), len(first) + len(second)


def _f1_counts(first: set[Arc], second: set[Arc]) -> tuple[int, ...]:
    return *_shared({arc[:2] for arc in first}, {arc[:2] for arc in second}), *_shared(first, second)


def pair_counts(first: Graph, second: Graph, *, trees: bool) -> tuple[int, ...]:
    """What agrees and what was counted, for each measure in turn."""
    ours, theirs = set(first), set(second)
    counts = (int(ours == theirs), 1, *_f1_counts(ours, theirs))
    if trees:
        return *counts, *_shared({arc[1:] for arc in ours}, {arc[1:] for arc in theirs})
    heads = (Counter(dependent for _, dependent in {arc[:2] for arc in arcs}) for arcs in (ours, theirs))
    several = {node for counter in heads for node, count in counter.items() if count > 1}
    return *counts, *_f1_counts(*({arc for arc in arcs if arc.dependent in several} for arcs in (ours, theirs)))


def overlap(rows: Sequence[Row], *, trees: bool) -> dict[str, Estimate]:
    """The support is the number of sentences in which the measure counted something."""
    names = TREE_MEASURES if trees else GRAPH_MEASURES
    counts = np.zeros((len(rows), 2 * len(names)))
    for index, row in enumerate(rows):
        for first, second in combinations([graph for graph in row if graph is not None], 2):
            counts[index] += pair_counts(first, second, trees=trees)
    sums = totals(counts)
    return {
        name: Estimate.of(
            100 * ratio(sums[:, 2 * at], sums[:, 2 * at + 1]),
            int(np.count_nonzero(counts[:, 2 * at + 1])),
            "no word has several heads" if "several" in name else "no sentence has two analyses with arcs",
        )
        for at, name in enumerate(names)
    }
