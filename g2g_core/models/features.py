"""Features of the source graph: those of each word, and the shortest path between words up to three steps apart.

The biaffine parser embeds both. `atoms.py` uses the same paths for the linear parser and the kernel model.
"""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from g2g_core.graphs.graph import ROOT
from g2g_core.graphs.pair import Pair
from g2g_core.graphs.sentence import Word

Ints = NDArray[np.int64]
_LEAST_COUNT = 2  # a feature seen once could only be memorised
STEPS = 3  # of the longest path
# The sizes of the parts of `Paths.shape`:
_DISTANCE_BOUNDS = np.array([-16, -8, -4, -2, -1, 0, 1, 2, 3, 5, 9, 17])
_DISTANCES = len(_DISTANCE_BOUNDS) + 1
_RANK_GAPS = 6  # -2..2, or not between siblings
_SHAPES = 3**STEPS
SHAPE_FEATURES = _SHAPES + _DISTANCES * (1 + STEPS) + _RANK_GAPS * (STEPS - 1)


class SourceFeatures(NamedTuple):
    features: Ints  # [features] all nodes' feature numbers, the root's first
    counts: Ints  # [nodes] how many each node has
    arcs: Ints  # [arcs, 4] head, dependent, label number, rank among the head's dependents with that label


@lru_cache(maxsize=1 << 15)
def _own_features(word: Word) -> tuple[str, ...]:
    morphology = word.feats.split("|") if word.feats != "_" else ()
    return (f"pos {word.upos}", f"tag {word.xpos}", f"lemma {word.base_form}", *(f"has {item}" for item in morphology))


def word_features(pair: Pair) -> list[list[str]]:
    """For each node, the root first, the names of its features."""
    words = pair.sentence.words
    features: list[list[str]] = [["root"], *(list(_own_features(word)) for word in words)]
    for head, dependent, label in pair.source.within(len(words)):
        word = words[dependent - 1]
        features[dependent].append(f"is {label}")
        if head != ROOT:
            base = label.partition(":")[0]
            features[dependent].append(f"is {base} {head < dependent} {words[head - 1].pos}")
            features[head] += (f"child {label}", f"child {base} {word.base_form}")
    return features


class Vocabulary:
    """Numbers for word features and source labels. It only grows at its end, so that earlier weights stay valid."""

    def __init__(self, features: Sequence[str] = (), source_labels: Sequence[str] = ("",)) -> None:
        self.features = {name: number for number, name in enumerate(features)}
        self.source_labels = {name: number for number, name in enumerate(source_labels)}  # 0 is an unknown label

    def extended(self, parallel: Sequence[Pair], corpus: Sequence[Pair]) -> "Vocabulary":
        counts = Counter(name for pair in parallel for names in word_features(pair) for name in names)
        features = [name for name, count in counts.items() if count >= _LEAST_COUNT]
        labels = [arc.label for pair in (*parallel, *corpus) for arc in pair.source]
        return Vocabulary(
            list(dict.fromkeys([*self.features, "root", *features])),
            list(dict.fromkeys([*self.source_labels, *labels])),
        )

    def featurise(self, pair: Pair) -> SourceFeatures:
        """Unknown features are left out. An unknown label falls back on its bare type, and then on 0."""
        known = [[self.features[name] for name in names if name in self.features] for names in word_features(pair)]
        arcs, ranks = [], Counter[tuple[int, str]]()
        for head, dependent, label in pair.source.within(len(pair.sentence.words)):
            base = label.partition(":")[0]
            ranks[head, base] += 1
            number = self.source_labels.get(label) or self.source_labels.get(base, 0)
            arcs.append((head, dependent, number, ranks[head, base]))
        return SourceFeatures(
            np.array([number for numbers in known for number in numbers], dtype=np.int64),
            np.array([len(numbers) for numbers in known], dtype=np.int64),
            np.array(arcs, dtype=np.int64).reshape(-1, 4),
        )


class Paths(NamedTuple):
    """One row for each near pair, sorted by dependent, then head. Nodes are numbered across the whole batch."""

    dependent: Ints  # [pairs]
    head: Ints  # [pairs]
    via: Ints  # [pairs, STEPS - 1] the nodes on the way from the dependent, or -1
    steps: Ints  # [pairs, STEPS] 2 * label number + 1 if it goes up, or -1
    shape: Ints  # [pairs, 2 * STEPS + 1] features of direction and word order, below SHAPE_FEATURES


def find_paths(arcs: Ints, nodes: int, width: int) -> Paths:
    """All shortest paths of a batch at once, by extending every walk one edge at a time.

    `arcs` is as in SourceFeatures, but sentence s has the nodes from s * width.
    """
    head, dependent, label, rank = arcs.T
    start, end = np.concatenate([dependent, head]), np.concatenate([head, dependent])
    order = np.argsort(start, kind="stable")
    start, end = start[order], end[order]
    step, rank = np.concatenate([2 * label + 1, 2 * label])[order], np.concatenate([rank, rank])[order]
    first_edge = np.searchsorted(start, np.arange(nodes + 1))

    walks = np.flatnonzero(start % width)[:, None]  # [walks, length] of edges; the root is never a dependent
    found = [walks]
    for _ in range(STEPS - 1):
        at = end[walks[:, -1]]
        degree = first_edge[at + 1] - first_edge[at]
        parent = np.repeat(np.arange(len(walks)), degree)
        edge = first_edge[at][parent] + np.arange(len(parent)) - (np.cumsum(degree) - degree)[parent]
        walks = np.column_stack([walks[parent], edge])
        walks = walks[(start[walks] != end[edge][:, None]).all(axis=1)]
        found.append(walks)

    edges = np.concatenate([np.pad(w, ((0, 0), (0, STEPS - w.shape[1])), constant_values=-1) for w in found])
    last = np.concatenate([end[w[:, -1]] for w in found])
    _, shortest = np.unique(start[edges[:, 0]] * width + last % width, return_index=True)
    edges, last = edges[shortest], last[shortest]

    taken = edges >= 0
    first = start[edges[:, 0]]
    steps = np.where(taken, step[edges], -1)
    directions = np.where(taken, 1 + steps % 2, 0)
    spans = np.column_stack([last - first, np.where(taken, end[edges] - start[edges], 0)])
    between_siblings = (directions[:, :-1] == 2) & (steps[:, :-1] - 1 == steps[:, 1:])
    gaps = np.where(between_siblings, np.clip(rank[edges[:, 1:]] - rank[edges[:, :-1]], -2, 2) + 2, _RANK_GAPS - 1)
    shape = np.column_stack(
        [
            directions @ 3 ** np.arange(STEPS),
            _SHAPES + np.searchsorted(_DISTANCE_BOUNDS, spans, side="right") + _DISTANCES * np.arange(1 + STEPS),
            _SHAPES + _DISTANCES * (1 + STEPS) + gaps + _RANK_GAPS * np.arange(STEPS - 1),
        ]
    )
    return Paths(first, last, np.where(taken[:, 1:], start[edges[:, 1:]], -1), steps, shape)
