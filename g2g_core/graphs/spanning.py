"""The maximum spanning tree of a table of arc scores (Chu and Liu 1965, Edmonds 1967)."""

import numpy as np
from numpy.typing import NDArray

from g2g_core.graphs.graph import find_cycle


def maximum_spanning_tree(scores: NDArray[np.floating], *, single_root: bool = True) -> NDArray[np.intp]:
    """Each node's head, given `scores[dependent, head]`. Node 0 is the root, and its entry is 0."""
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
