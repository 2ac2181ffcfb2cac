"""Precision, recall and F1 over arcs, with bootstrap intervals over sentences."""

from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from g2g_core.graphs.graph import ROOT, Arc, Graph

_RESAMPLES = 1000


@dataclass(frozen=True, slots=True)
class Counts:
    """The counts behind every precision, recall and F1. Figures are 0–100, and 0 where nothing was counted."""

    correct: int = 0
    gold: int = 0
    system: int = 0

    @classmethod
    def of(cls, gold: Set[object], system: Set[object]) -> "Counts":
        return cls(len(gold & system), len(gold), len(system))

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(self.correct + other.correct, self.gold + other.gold, self.system + other.system)

    @property
    def precision(self) -> float:
        return 100 * self.correct / self.system if self.system else 0.0

    @property
    def recall(self) -> float:
        return 100 * self.correct / self.gold if self.gold else 0.0

    @property
    def f1(self) -> float:
        return 200 * self.correct / (self.gold + self.system) if self.gold + self.system else 0.0


@dataclass(frozen=True, slots=True)
class Scores:
    unlabelled: Counts = Counts()
    labelled: Counts = Counts()

    def __add__(self, other: "Scores") -> "Scores":
        return Scores(self.unlabelled + other.unlabelled, self.labelled + other.labelled)

    def figures(self) -> dict[str, float]:
        return {
            prefix + name: figure
            for prefix, counts in (("u", self.unlabelled), ("l", self.labelled))
            for name, figure in (("p", counts.precision), ("r", counts.recall), ("f", counts.f1))
        }


def scored_arcs(graph: Graph, *, root: bool) -> set[Arc]:
    return {arc for arc in graph if root or arc.head != ROOT}


def score_graph(gold: Graph, system: Graph, *, root: bool) -> Scores:
    gold_arcs, system_arcs = scored_arcs(gold, root=root), scored_arcs(system, root=root)
    return Scores(
        Counts.of({arc[:2] for arc in gold_arcs}, {arc[:2] for arc in system_arcs}),
        Counts.of(gold_arcs, system_arcs),
    )


def score_graphs(pairs: Iterable[tuple[Graph, Graph]], *, root: bool) -> Scores:
    """The total over (gold, system) pairs."""
    return sum((score_graph(gold, system, root=root) for gold, system in pairs), Scores())


def score_senses(gold: Graph, system: Graph) -> Counts:
    """A sense is right only on the right word, so finding the predicates counts too."""
    return Counts.of(set(gold.senses), set(system.senses))


def score_changes(source: Graph, gold: Graph, system: Graph) -> Counts:
    """Labelled counts on just the arcs that the source does not have, root arcs left out."""
    given = set(source)
    return Counts.of(scored_arcs(gold, root=False) - given, scored_arcs(system, root=False) - given)


def f1_interval(per_sentence: Sequence[Counts], *, seed: int = 0) -> tuple[float, float]:
    """The 95% percentile interval of the pooled F1."""
    low, high = np.percentile(_resampled(per_sentence, seed), [2.5, 97.5])
    return float(low), float(high)


def gain_interval(before: Sequence[Counts], after: Sequence[Counts], *, seed: int = 0) -> tuple[float, float]:
    """The 95% percentile interval of the change in pooled F1 on the same sentences."""
    low, high = np.percentile(_resampled(after, seed) - _resampled(before, seed), [2.5, 97.5])
    return float(low), float(high)


def _resampled(per_sentence: Sequence[Counts], seed: int) -> NDArray[np.float64]:
    counts = np.array([(2 * one.correct, one.gold + one.system) for one in per_sentence])
    rng = np.random.default_rng(seed)
    totals = np.array([counts[rng.integers(len(counts), size=len(counts))].sum(axis=0) for _ in range(_RESAMPLES)])
    scores: NDArray[np.float64] = 100 * totals[:, 0] / np.maximum(totals[:, 1], 1)
    return scores
