"""What the parsers read of the source graph, word by word, and the numbering of those features.

The shortest path in the source graph between each pair of words that are at most three steps apart.
"""

import hashlib
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from g2g_core.graphs.graph import ROOT
from g2g_core.graphs.pair import Pair
from g2g_core.graphs.sentence import Word

Ints = NDArray[np.int64]
_LEAST_COUNT = 2  # a feature seen once could only be memorised


class SourceFeatures(NamedTuple):
    features: Ints  # [features] all nodes' feature numbers, the root's first
    counts: Ints  # [nodes] how many each node has
    arcs: Ints  # [arcs, 4] head, dependent, label number, rank among the head's dependents with that label


@lru_cache(maxsize=1 << 15)
def _own_features(word: Word) -> tuple[str, ...]:
    morphology = word.feats.split("|") if word.feats != "_" else ()
    return (f"pos {word.upos}", f"tag {word.xpos}", f"lemma {word.base_form}", *(f"has {item}" for item in morphology))


def word_features(pair: Pair) -> list[list[str]]:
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


@lru_cache(maxsize=1 << 16)
def _hash(name: str) -> int:
    return int.from_bytes(hashlib.blake2b(name.encode(), digest_size=8).digest(), signed=True)


class HashedFeatures(NamedTuple):
    """As in SourceFeatures, but with hashes for numbers, so that they hold for every vocabulary."""

    features: Ints
    counts: Ints
    arcs: Ints  # [arcs, 5] and last the label without its subtype

    @classmethod
    def of(cls, pair: Pair) -> "HashedFeatures":
        names, arcs = word_features(pair), []
        ranks: dict[tuple[int, str], int] = {}
        for head, dependent, label in pair.source.within(len(pair.sentence.words)):
            base = label.partition(":")[0]
            rank = ranks[head, base] = ranks.get((head, base), 0) + 1
            arcs.append((head, dependent, _hash(label), rank, _hash(base)))
        return cls(
            np.array([_hash(name) for row in names for name in row], dtype=np.int64),
            np.array([len(row) for row in names], dtype=np.int64),
            np.array(arcs, dtype=np.int64).reshape(-1, 5),
        )


class _Numbering:
    def __init__(self, numbers: Mapping[str, int]) -> None:
        rows = sorted([*((_hash(name), number) for name, number in numbers.items()), (np.iinfo(np.int64).max, -1)])
        self._hashes, self._numbers = np.array(rows, dtype=np.int64).T.copy()

    def __call__(self, hashes: Ints) -> Ints:
        """-1 for a name that has none."""
        at = np.searchsorted(self._hashes, hashes)
        return np.where(self._hashes[at] == hashes, self._numbers[at], -1)


def cut(joined: Ints, sizes: Sequence[int]) -> list[Ints]:
    return [joined[start:end] for start, end in pairwise(accumulate(sizes, initial=0))]


class Vocabulary:
    """Numbers only ever get added, so an earlier converter's weights stay valid."""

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

    @cached_property
    def _numberings(self) -> tuple[_Numbering, _Numbering]:
        return _Numbering(self.features), _Numbering(self.source_labels)

    def number(self, sentences: Sequence[HashedFeatures]) -> list[SourceFeatures]:
        if not sentences:
            return []
        of_features, of_labels = self._numberings
        hashes, counts, arcs = (np.concatenate(part) for part in zip(*sentences, strict=True))
        features, (label, base) = of_features(hashes), of_labels(arcs[:, [2, 4]].T)
        arcs[:, 2] = np.where(label > 0, label, base.clip(0))
        known = np.add.reduceat(features >= 0, counts.cumsum() - counts, dtype=np.int64)  # no node has no feature
        by_node = cut(known, nodes := [len(one.counts) for one in sentences])
        sizes = np.add.reduceat(known, np.cumsum(nodes) - nodes).tolist()
        own_arcs = cut(arcs[:, :4], [len(one.arcs) for one in sentences])
        return list(map(SourceFeatures, cut(features[features >= 0], sizes), by_node, own_arcs))


STEPS = 3
_DISTANCE_BOUNDS = np.array([-16, -8, -4, -2, -1, 0, 1, 2, 3, 5, 9, 17])
_DISTANCES = len(_DISTANCE_BOUNDS) + 1
_RANK_GAPS = 6  # -2..2, or not between siblings
_SHAPES = 3**STEPS
SHAPE_FEATURES = _SHAPES + _DISTANCES * (1 + STEPS) + _RANK_GAPS * (STEPS - 1)


class Paths(NamedTuple):
    """One row for each near pair, sorted by dependent, then head. Nodes are numbered across the whole batch."""

    dependent: Ints  # [pairs]
    head: Ints  # [pairs]
    via: Ints  # [pairs, STEPS - 1] the nodes on the way from the dependent, or -1
    steps: Ints  # [pairs, STEPS] 2 * label number + 1 if it goes up, or -1
    shape: Ints  # [pairs, 2 * STEPS + 1] features of direction and word order, below SHAPE_FEATURES


def find_paths(arcs: Ints, nodes: int, width: int) -> Paths:
    """`arcs` is as in SourceFeatures, with sentence s holding the nodes from s * width."""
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
