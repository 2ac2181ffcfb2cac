"""Combine analyses by voting on arcs (Sagae and Lavie 2006)."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from g2g_core.graphs.graph import ROOT, Graph, maximum_spanning_tree
from g2g_core.metrics.panel import Row

_FIRST_WINS_TIES = 1e-6


def vote(row: Row, weights: Sequence[float], size: int, *, tree: bool) -> Graph:
    """A tree is the maximum spanning tree of the votes. A graph has the arcs with more than half of them."""
    labels = defaultdict[tuple[int, int], defaultdict[str, float]](lambda: defaultdict(float))
    scores = np.zeros((size + 1, size + 1))
    total = 0.0
    for rank, (graph, weight) in enumerate(zip(row, weights, strict=True)):
        if graph is not None:
            weight *= 1 + _FIRST_WINS_TIES / 2**rank
            total += weight
            for head, dependent, label in graph.within(size):
                labels[head, dependent][label] += weight
            for head, dependent in {arc[:2] for arc in graph.within(size)}:
                scores[dependent, head] += weight
    if tree:
        ends = [(head, node) for node, head in enumerate(maximum_spanning_tree(scores).tolist()) if node]
    else:
        ends = [(head, node) for node, head in np.argwhere(scores > total / 2).tolist()]
    arcs = []
    for head, node in ends:
        votes = labels[head, node] or {"root" if head == ROOT else "dep": 0.0}
        majority = [] if tree else [label for label, weight in votes.items() if weight > total / 2]
        arcs += [(head, node, label) for label in majority or [max(votes, key=votes.__getitem__)]]
    return Graph.of(arcs)
