"""What the committee asks of a member, and what it gives one to learn from and to score."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from g2g_core.graphs.pair import Pair
from g2g_core.models.encoder.cache import Vectors
from g2g_core.models.features import Ints, SourceFeatures, Vocabulary
from g2g_core.models.featurised import hashed_features, hashed_words
from g2g_core.models.linear.features import Reading

if TYPE_CHECKING:
    from g2g_core.models.config import Settings

Floats = NDArray[np.float32]
Mask = NDArray[np.bool_]
Arrays = Mapping[str, NDArray[Any]]
IMPOSSIBLE = -1e4
NO_ARC = -2
_PART_WORDS = 3000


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
        return self.vocabulary.number(list(map(hashed_features, self.pairs))) if self.vocabulary else None

    @cached_property
    def shared(self) -> dict[object, Any]:
        """For what members of one kind would each work out."""
        return {}

    @cached_property
    def reading(self) -> Reading:
        return Reading(list(map(hashed_words, self.pairs)), self.lengths)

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
        """Sentence numbers in groups that are small enough to be scored, the longest first."""
        return by_length(self.lengths, _PART_WORDS)[::-1]

    def part(self, numbers: Sequence[int]) -> "Batch":
        vectors = None if self.vectors is None else [self.vectors[number] for number in numbers]
        return Batch([self.pairs[number] for number in numbers], vectors, self.vocabulary)


class Scores(NamedTuple):
    """The committee adds these up with weights, so a member abstains by giving zeros."""

    arcs: Floats  # [sentences, dependent, head] log P(an arc) - log P(none)
    # Few pairs of words are worth labelling: [arcs, 3] sentence, dependent, head → [arcs, labels] log P(label | arc)
    labels: Callable[[Ints], Floats]


@dataclass(frozen=True)
class ModelConfig:
    """What the members of one committee have in common."""

    settings: "Settings"
    labels: tuple[str, ...]
    vocabulary: Vocabulary | None  # None where the parsers read only the text


class SoftLabels(NamedTuple):
    """A committee's view of one sentence, for members to learn from."""

    arcs: Ints  # [arcs, 3] head, dependent, label number; a pair of words may come with several labels
    probability: Floats  # [arcs]


@dataclass(frozen=True)
class Distillation:
    batch: Batch
    guesses: Sequence[SoftLabels]
    epochs: int


@dataclass(frozen=True)
class TrainingBatches:
    """What the members of one committee are trained on."""

    basis: ModelConfig
    parallel: Batch  # with templates for labels
    corpus: Batch  # a sample, with no targets
    checkpoints: Path | None = None
    taught: Distillation | None = None  # for a member that goes on from an earlier one


class Member(Protocol):
    def scores(self, batch: Batch) -> Scores: ...

    def save(self) -> Arrays: ...


class Kind(Protocol):
    """A way to make a member."""

    @property
    def name(self) -> str: ...

    @property
    def is_neural(self) -> bool:
        """Whether it is one of the paper's parsers, which read the encoder's vectors and can be taught."""

    @property
    def reads_corpus(self) -> bool: ...

    @property
    def needs_fine_tuning(self) -> bool: ...

    def train(self, course: TrainingBatches, earlier: Member | None, progress: Callable[[float], None]) -> Member:
        """`earlier` is of this kind, and is left as it is."""

    def load(self, basis: ModelConfig, saved: Arrays) -> Member: ...


def by_length(lengths: Ints, batch_words: int, rng: np.random.Generator | None = None) -> list[list[int]]:
    """Batches of sentence numbers, of similar length so that little is padding. With `rng`, they differ each time."""
    order = np.argsort(lengths * rng.uniform(0.9, 1.1, len(lengths)) if rng else lengths, kind="stable")
    batches: list[list[int]] = [[]]
    for index in order.tolist():
        if batches[-1] and (len(batches[-1]) + 1) * lengths[index] > batch_words:
            batches.append([])
        batches[-1].append(index)
    return [batches[index] for index in rng.permutation(len(batches))] if rng else batches
