"""What the parsers read of the source graph, word by word, and the numbering of those features."""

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
