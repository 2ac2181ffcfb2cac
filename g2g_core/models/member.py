"""The interfaces of a committee's parts, and the data that they share.

A `Kind` trains or loads a `Member`, which gives `Scores` for a `Batch`. A `Mixture` adds up the members' scores, and
each `Rescorer` may then revise the sum.
"""

from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from g2g_core.graphs.pair import Pair
from g2g_core.models.atoms import AtomTable
from g2g_core.models.config import Settings
from g2g_core.models.encoder.cache import Vectors, Words
from g2g_core.models.features import Ints, SourceFeatures, Vocabulary

Floats = NDArray[np.float32]
Mask = NDArray[np.bool_]
Arrays = Mapping[str, NDArray[Any]]
IMPOSSIBLE = -1e4  # the score of an arc or a label that must not be chosen
NO_ARC = -2  # in place of a label's number
_PART_WORDS = 3000
_GOLD_WEIGHT = 2  # against silver


@dataclass(frozen=True)
class Batch:
    """Sentences as members read them. Node 0 of each is its root, and all are padded to `width` nodes."""

    pairs: Sequence[Pair]
    vectors: Sequence[Vectors] | None = None  # the frozen encoder's, for each sentence
    vocabulary: Vocabulary | None = None

    @cached_property
    def lengths(self) -> Ints:
        return np.array([len(pair.sentence.words) + 1 for pair in self.pairs], dtype=np.int64)

    @property
    def width(self) -> int:
        return int(self.lengths.max())

    @cached_property
    def sources(self) -> list[SourceFeatures] | None:
        return list(map(self.vocabulary.featurise, self.pairs)) if self.vocabulary else None

    @cached_property
    def shared(self) -> dict[object, Any]:
        """A place for work that several members need, such as the batch as tensors, so that it is done once."""
        return {}

    @cached_property
    def atom_table(self) -> AtomTable:
        return AtomTable(self.pairs, self.lengths)

    @cached_property
    def possible_arcs(self) -> Mask:
        """[sentences, dependent, head]"""
        nodes = np.arange(self.width) < self.lengths[:, None]
        possible: Mask = nodes[:, :, None] & nodes[:, None, :] & ~np.eye(self.width, dtype=bool)
        possible[:, 0] = False
        return possible

    @cached_property
    def known(self) -> Mask:
        """[sentences, nodes] the words whose target arcs are known."""
        known: Mask = (np.arange(self.width) < self.lengths[:, None]) & (np.arange(self.width) > 0)
        for row, pair in zip(known, self.pairs, strict=True):
            if pair.known is not None:
                row &= np.isin(np.arange(self.width), list(pair.known))
        return known

    @cached_property
    def known_heads(self) -> Mask:
        """[sentences, nodes] the heads all of whose target arcs are known, even to words that are not."""
        known = np.zeros_like(self.known)
        for row, pair in zip(known, self.pairs, strict=True):
            row[list(pair.known_heads)] = True
        return known

    def only_known(self, pairs: Ints) -> Ints:
        """Of [pairs, 3] sentence, dependent, head: those of which it is known whether they have an arc."""
        return pairs[self.known[pairs[:, 0], pairs[:, 1]] | self.known_heads[pairs[:, 0], pairs[:, 2]]]

    def gold_arcs(self, labels: Sequence[str]) -> Ints:
        """[arcs, 4] sentence, dependent, head, and the label's number or -1."""
        numbers = {label: number for number, label in enumerate(labels)}
        arcs = [
            (sentence, dependent, head, numbers.get(label, -1))
            for sentence, pair in enumerate(self.pairs)
            for head, dependent, label in pair.target.within(len(pair.sentence.words))
            if head != dependent
        ]
        return np.array(arcs, dtype=np.int64).reshape(-1, 4)

    def gold_labels(self, labels: Sequence[str]) -> Ints:
        """[sentences, dependent, head] the number of a target arc's label, NO_ARC, or -1 for another label."""
        found, gold = np.full(self.possible_arcs.shape, NO_ARC), self.gold_arcs(labels)
        found[tuple(gold.T[:3])] = gold[:, 3]
        return found

    def parts(self) -> list[list[int]]:
        """Sentence numbers in groups of similar length that are small enough to score at once, the longest first."""
        return by_length(self.lengths, _PART_WORDS)[::-1]

    def part(self, numbers: Sequence[int]) -> "Batch":
        vectors = None if self.vectors is None else [self.vectors[number] for number in numbers]
        return Batch([self.pairs[number] for number in numbers], vectors, self.vocabulary)


class Scores(NamedTuple):
    """One member's scores for a batch. The committee adds them up with weights, so zeros mean no opinion."""

    arcs: Floats  # [sentences, dependent, head] log P(an arc) - log P(none)
    # Few pairs of words are worth labelling: [arcs, 3] sentence, dependent, head → [arcs, labels] log P(label | arc)
    labels: Callable[[Ints], Floats]


class Mixture(BaseModel, frozen=True):
    """A weight for each scorer's arcs and labels. The scorers are the members, and perhaps the kernel model last."""

    arcs: dict[str, float]
    labels: dict[str, float]
    bias: float = 0  # for an arc, against none

    def mix_arcs(self, scores: Sequence[Floats]) -> Floats:
        return _weighted(self.arcs, scores) + np.float32(self.bias)

    def mix_labels(self, scores: Sequence[Floats]) -> Floats:
        return _weighted(self.labels, scores)


def _weighted(weights: Mapping[str, float], scores: Sequence[Floats]) -> Floats:
    first, *others = (np.float32(weight) * own for weight, own in zip(weights.values(), scores, strict=True))
    return sum(others, first)


@dataclass(frozen=True)
class ModelConfig:
    """What the members of one committee have in common."""

    settings: Settings
    labels: tuple[str, ...]
    vocabulary: Vocabulary | None  # None where the parsers read only the text


class SoftLabels(NamedTuple):
    """A committee's probabilities for one sentence's arcs, as a training target."""

    arcs: Ints  # [arcs, 3] head, dependent, label number; a pair of words may come with several labels
    probability: Floats  # [arcs]


@dataclass(frozen=True)
class Distillation:
    """Unreviewed sentences with a committee's soft labels, for its members to train on."""

    batch: Batch
    soft_labels: Sequence[SoftLabels]
    epochs: int


@dataclass(frozen=True)
class TrainingBatches:
    """What the members of one committee are trained on."""

    config: ModelConfig
    parallel: Batch  # with templates for labels
    corpus: Batch  # a sample, with no targets
    checkpoints: Path | None = None
    distillation: Distillation | None = None  # only for a member that starts from an earlier one
    silver: int = 0  # so many of `parallel`, the last ones, have graphs that no person made
    fresh: Container[Words] | None = None  # those new to an earlier member, if it need only rehearse the others

    @property
    def gold(self) -> int:
        return len(self.parallel.pairs) - self.silver

    @property
    def epoch(self) -> list[int]:
        """The numbers of the sentences in one pass, in which gold comes more often than silver."""
        return [*range(len(self.parallel.pairs)), *[*range(self.gold)] * (_GOLD_WEIGHT - 1) * bool(self.silver)]


class Member(Protocol):
    """A trained parser."""

    def scores(self, batch: Batch) -> Scores: ...

    def save(self) -> Arrays: ...


class Rescorer(Protocol):
    """Revises the members' weighted scores before decoding. It has no graph of its own.

    Each method gets the scores so far and each member's own, changes none in place, and returns new scores. To abstain
    on a sentence, a word or a pair of words, it returns their scores as they came.
    """

    def rescore_arcs(self, batch: Batch, candidates: Ints, scores: Floats, by_member: Sequence[Floats]) -> Floats:
        """[sentences, dependent, head]. `candidates` are the likely arcs so far; raising another pair adds it."""

    def rescore_labels(self, batch: Batch, candidates: Ints, scores: Floats, by_member: Sequence[Floats]) -> Floats:
        """[candidates, labels]"""


class Kind(Protocol):
    """How to train and load one sort of member. `kinds.py` lists them all."""

    @property
    def name(self) -> str:
        """In capitals. `--method` and a saved converter's files use it."""

    @property
    def about(self) -> str:
        """One sentence for the Methods page."""

    @property
    def is_neural(self) -> bool:
        """Whether it reads the encoder's vectors, and can train on soft labels."""

    @property
    def reads_corpus(self) -> bool:
        """Whether it pretrains on a sample of the source corpus."""

    @property
    def needs_fine_tuning(self) -> bool:
        """Whether it is of use only with a fine-tuned encoder."""

    def train(self, data: TrainingBatches, earlier: Member | None, progress: Callable[[float], None]) -> Member:
        """`earlier` is a member of this kind to start from, and must not be changed."""

    def load(self, config: ModelConfig, saved: Arrays) -> Member: ...


def by_length(lengths: Ints, batch_words: int, rng: np.random.Generator | None = None) -> list[list[int]]:
    """Batches of sentence numbers, of similar length so that little is padding. With `rng`, they differ each time."""
    order = np.argsort(lengths * rng.uniform(0.9, 1.1, len(lengths)) if rng else lengths, kind="stable")
    batches: list[list[int]] = [[]]
    for index in order.tolist():
        if batches[-1] and (len(batches[-1]) + 1) * lengths[index] > batch_words:
            batches.append([])
        batches[-1].append(index)
    return [batches[index] for index in rng.permutation(len(batches))] if rng else batches
