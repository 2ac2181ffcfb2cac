"""Intervals from resampling sentences."""

from collections.abc import Sequence

import numpy as np

from g2g_core.metrics.scores import Counts

_RESAMPLES = 1000


def f1_interval(per_sentence: Sequence[Counts], *, seed: int = 0) -> tuple[float, float]:
    """The 95% percentile interval of the pooled F1."""
    counts = np.array([(2 * one.correct, one.gold + one.system) for one in per_sentence])
    rng = np.random.default_rng(seed)
    totals = np.array([counts[rng.integers(len(counts), size=len(counts))].sum(axis=0) for _ in range(_RESAMPLES)])
    low, high = np.percentile(100 * totals[:, 0] / np.maximum(totals[:, 1], 1), [2.5, 97.5])
    return float(low), float(high)
