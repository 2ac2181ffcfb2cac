"""Intervals from resampling sentences."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from g2g_core.metrics.scores import Counts

_RESAMPLES = 1000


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
