"""A figure with its support and its interval, and the resampling of sentences behind it."""

from dataclasses import dataclass

import numpy as np
import scipy
from numpy.typing import NDArray

Floats = NDArray[np.float64]
RESAMPLES = 500
_AT_A_TIME = 50


@dataclass(frozen=True)
class Estimate:
    value: float | None  # None where it is undefined
    support: int
    interval: tuple[float, float] | None = None  # 95%
    reason: str = ""  # why it is undefined

    @classmethod
    def of(cls, values: Floats, support: float, reason: str) -> "Estimate":
        """`values` has the figure on the data, then on each resample; NaN is undefined."""
        if not np.isfinite(values[0]):
            return cls(None, int(support), reason=reason)
        resampled = values[1:][np.isfinite(values[1:])]
        low, high = np.percentile(resampled, [2.5, 97.5]) if len(resampled) else (values[0], values[0])
        return cls(float(values[0]), int(support), (float(low), float(high)))

    def text(self, digits: int) -> str:
        if self.value is None or self.interval is None:
            return f"undefined: {self.reason}"
        return f"{self.value:.{digits}f} ({self.interval[0]:.{digits}f} to {self.interval[1]:.{digits}f})"


def totals(per_sentence: "Floats | scipy.sparse.csr_array") -> Floats:
    """[sentences, counts] → [1 + RESAMPLES, counts]. Every call with as many sentences draws the same resamples."""
    size = per_sentence.shape[0]
    rng = np.random.default_rng(0)
    sums = [np.ones((1, size)) @ per_sentence]
    for _ in range(RESAMPLES // _AT_A_TIME):
        weights = [np.bincount(rng.integers(max(size, 1), size=size), minlength=size) for _ in range(_AT_A_TIME)]
        sums.append(np.array(weights, dtype=np.float64) @ per_sentence)
    return np.concatenate(sums)


def ratio(above: Floats, below: Floats) -> Floats:
    """NaN where there is nothing to divide by."""
    return np.asarray(above / np.where(np.abs(below) > 1e-12, below, np.nan))
