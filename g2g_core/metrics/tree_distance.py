"""Ordered tree edit distance with unit costs (Zhang and Shasha 1989), compiled."""

from array import array
from collections.abc import Iterable

import numba
import numpy as np
from numpy.typing import NDArray

from g2g_core.graphs.graph import ROOT, Graph

Ints = NDArray[np.int32]


class Forest:
    """Trees in postorder. A node carries only its relation; children are in word order under an artificial root."""

    def __init__(self, trees: Iterable[Graph]) -> None:
        numbers: dict[str | None, int] = {}
        labels = array("i")
        leftmost = array("i")  # each node's leftmost leaf, counted within its tree
        starts = [0]
        for tree in trees:
            relations = {arc.dependent: arc.label for arc in tree}
            children: dict[int, list[int]] = {node: [] for node in (ROOT, *relations)}
            loose = {arc.dependent for arc in tree.arcs_on_cycles()}
            for head, node, _ in sorted(tree, key=lambda arc: -arc.dependent):
                # With a head that is not here, or on a cycle, it hangs on the root.
                children[head if head in children and node not in loose else ROOT].append(node)
            path = [(ROOT, 0)]
            while path:
                node, first = path[-1]
                if children[node]:
                    path.append((children[node].pop(), len(labels) - starts[-1]))
                else:
                    path.pop()
                    labels.append(numbers.setdefault(relations.get(node), len(numbers)))
                    leftmost.append(first)
            starts.append(len(labels))
        self._labels, self._leftmost, self._starts = (
            np.array(one, dtype=np.int32) for one in (labels, leftmost, starts)
        )
        self.sizes = np.diff(starts)  # with the root

    def distances(self, first: NDArray[np.int64], second: NDArray[np.int64]) -> NDArray[np.int64]:
        """Between the trees with these numbers, pair by pair."""
        return np.asarray(_distances(self._labels, self._leftmost, self._starts, first, second))


@numba.njit(cache=True, nogil=True)
def _distances(
    labels: Ints, leftmost: Ints, starts: Ints, first: NDArray[np.int64], second: NDArray[np.int64]
) -> NDArray[np.int64]:
    largest = np.max(starts[1:] - starts[:-1]) if len(starts) > 1 else 0
    is_keyroot = np.zeros(len(labels), dtype=np.bool_)  # the highest node with its leftmost leaf
    for tree in range(len(starts) - 1):
        taken = np.zeros(largest, dtype=np.bool_)
        for node in range(starts[tree + 1] - 1, starts[tree] - 1, -1):
            is_keyroot[node] = not taken[leftmost[node]]
            taken[leftmost[node]] = True
    trees = np.zeros((largest, largest), dtype=np.int32)
    forests = np.zeros((largest + 1, largest + 1), dtype=np.int32)
    results = np.zeros(len(first), dtype=np.int64)
    for pair in range(len(first)):
        a, a_end, b, b_end = (
            starts[first[pair]],
            starts[first[pair] + 1],
            starts[second[pair]],
            starts[second[pair] + 1],
        )
        for i in range(a_end - a):
            if not is_keyroot[a + i]:
                continue
            for j in range(b_end - b):
                if not is_keyroot[b + j]:
                    continue
                left_i, left_j = leftmost[a + i], leftmost[b + j]
                for y in range(j - left_j + 2):
                    forests[0, y] = y
                for x in range(1, i - left_i + 2):
                    forests[x, 0] = x
                    u = left_i + x - 1
                    before_u = leftmost[a + u] - left_i
                    for y in range(1, j - left_j + 2):
                        v = left_j + y - 1
                        before_v = leftmost[b + v] - left_j
                        best = min(forests[x - 1, y], forests[x, y - 1]) + 1
                        if before_u == 0 and before_v == 0:
                            best = min(best, forests[x - 1, y - 1] + (labels[a + u] != labels[b + v]))
                            trees[u, v] = best
                        else:
                            best = min(best, forests[before_u, before_v] + trees[u, v])
                        forests[x, y] = best
        results[pair] = trees[a_end - a - 1, b_end - b - 1]
    return results
