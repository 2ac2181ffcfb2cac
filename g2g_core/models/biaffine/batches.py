"""From sentences to tensors. A batch has `sentences × width` nodes; each sentence's first node is its root."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from g2g_core.graphs.graph import Graph
from g2g_core.models import member
from g2g_core.models.encoder.cache import Vectors, Words
from g2g_core.models.features import Ints, SourceFeatures, find_paths


class Item(NamedTuple):
    """One sentence, ready for batching."""

    words: Words
    vectors: Vectors | None  # None where the parser runs its own encoder
    source: SourceFeatures | None = None  # None where it reads only the text
    gold: Ints | None = None  # [arcs, 3] head, dependent, label number
    known: frozenset[int] | None = None  # the only words whose arcs are in `gold`, or None for all
    probability: member.Floats | None = None  # of each of those arcs, where they are soft labels
    known_heads: frozenset[int] = frozenset()  # all the arcs from these are in `gold` too

    def with_gold(self, graph: Graph, labels: Mapping[str, int]) -> "Item":
        arcs = [(head, node, labels[label]) for head, node, label in graph.within(len(self.words)) if head != node]
        return self._replace(gold=np.array(arcs, dtype=np.int64).reshape(-1, 3))


class SourceBatch(NamedTuple):
    features: Tensor  # [features]
    offsets: Tensor  # [nodes] where each node's features start
    arcs: Tensor  # [arcs, 3] head, dependent, label number
    label: Tensor  # [nodes] the number of a source label that the node has, or 0
    dependent: Tensor  # [pairs]; this and the rest are as in Paths
    head: Tensor
    via: Tensor
    steps: Tensor
    shape: Tensor


class Arcs(NamedTuple):
    sentence: Tensor  # [arcs]
    dependent: Tensor  # [arcs] within the sentence
    head: Tensor  # [arcs]


class Batch(NamedTuple):
    words: list[Words]
    lengths: Tensor  # [sentences] with the root
    vectors: Tensor | None  # [words, encoder width]
    source: SourceBatch | None

    @property
    def width(self) -> int:
        return 1 + max(map(len, self.words))

    def is_node(self) -> Tensor:
        """[sentences, width]"""
        return torch.arange(self.width, device=self.lengths.device) < self.lengths[:, None]

    def possible_arcs(self) -> Tensor:
        """[sentences, dependent, head]"""
        nodes = self.is_node()
        possible = nodes[:, :, None] & nodes[:, None, :] & ~torch.eye(self.width, dtype=torch.bool, device=nodes.device)
        possible[:, 0] = False
        return possible


def items_of(batch: member.Batch) -> list[Item]:
    nothing = [None] * len(batch.pairs)
    return [
        Item(pair.sentence.forms, vectors, source, known=pair.known, known_heads=pair.known_heads)
        for pair, vectors, source in zip(batch.pairs, batch.vectors or nothing, batch.sources or nothing, strict=True)
    ]


def make_batch(items: Sequence[Item], device: torch.device) -> Batch:
    lengths = [len(item.words) + 1 for item in items]
    vectors = [item.vectors for item in items if item.vectors is not None]
    sources = [item.source for item in items if item.source is not None]
    return Batch(
        [item.words for item in items],
        torch.tensor(lengths, device=device),
        torch.from_numpy(np.concatenate(vectors)).to(device).float() if vectors else None,
        _source_batch(sources, max(lengths), device) if sources else None,
    )


def _source_batch(sources: Sequence[SourceFeatures], width: int, device: torch.device) -> SourceBatch:
    counts = np.zeros((len(sources), width), dtype=np.int64)
    for row, source in enumerate(sources):
        counts[row, : len(source.counts)] = source.counts
    arcs = np.concatenate([source.arcs for source in sources])
    arcs[:, :2] += np.repeat(np.arange(len(sources)) * width, [len(source.arcs) for source in sources])[:, None]
    label = np.zeros(counts.size, dtype=np.int64)
    label[arcs[:, 1]] = arcs[:, 2]
    features = np.concatenate([source.features for source in sources])
    arrays = (features, counts.cumsum() - counts.ravel(), arcs[:, :3], label, *find_paths(arcs, counts.size, width))
    return SourceBatch(*(torch.from_numpy(np.ascontiguousarray(array)).to(device) for array in arrays))


def gold_arcs(items: Sequence[Item], device: torch.device) -> tuple[Arcs, Tensor, Tensor, Tensor]:
    """The arcs, their label numbers and probabilities, and for [sentences, dependent, head] whether that is known."""
    golds = [item.gold for item in items if item.gold is not None]
    sentence = torch.from_numpy(np.repeat(np.arange(len(golds)), [len(gold) for gold in golds])).to(device)
    head, dependent, label = torch.from_numpy(np.concatenate(golds)).to(device).T
    width = 1 + max(len(item.words) for item in items)
    known = np.ones((len(items), width, width), dtype=np.float32)
    for pairs, item in zip(known, items, strict=True):
        if item.known is not None:
            pairs[:] = 0
            pairs[[node for node in item.known if node < width]] = pairs[:, list(item.known_heads)] = 1
    chances = [
        np.ones(len(gold), dtype=np.float32) if item.probability is None else item.probability
        for item, gold in zip(items, golds, strict=True)
    ]
    probability = torch.from_numpy(np.concatenate(chances)).to(device)
    return Arcs(sentence, dependent, head), label, probability, torch.from_numpy(known).to(device)
