"""Conditional logit: a softmax over each case's own choices. The rows of case n are `starts[n]` to `starts[n + 1]`."""

import numpy as np
import scipy
from numpy.typing import NDArray

from g2g_core.models.atoms import Hashes
from g2g_core.models.features import Ints
from g2g_core.models.member import Floats

_STEPS = 50


def log_softmax(scores: NDArray[np.float64], starts: Ints) -> NDArray[np.float64]:
    sizes = np.diff(starts)
    shifted = scores - np.maximum.reduceat(scores, starts[:-1]).repeat(sizes)
    logs: NDArray[np.float64] = shifted - np.log(np.add.reduceat(np.exp(shifted), starts[:-1])).repeat(sizes)
    return logs


def indicators(features: Hashes, rows: Ints, hashes: Hashes, size: int) -> "scipy.sparse.csr_array":
    """[size, features] with a 1 for each hash in its row. `features` is sorted, and other hashes are left out."""
    columns = np.searchsorted(features, hashes).clip(0, len(features) - 1)
    has = features[columns] == hashes
    return scipy.sparse.csr_array((np.ones(has.sum()), (rows[has], columns[has])), (size, len(features)))


def fit(design: "scipy.sparse.csr_array", starts: Ints, gold: Ints, penalty: float) -> Floats:
    """The likeliest weights for [rows, weights] under a normal prior. `gold` counts from each case's first row."""
    right = starts[:-1] + gold

    def loss(weights: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        logs = log_softmax(design @ weights, starts)
        errors = np.exp(logs)
        errors[right] -= 1
        return penalty * (weights**2).sum() / 2 - logs[right].sum(), errors @ design + penalty * weights

    options = {"maxiter": _STEPS, "maxcor": 5}
    best = scipy.optimize.minimize(loss, np.zeros(design.shape[1]), jac=True, method="L-BFGS-B", options=options)
    return np.asarray(best.x, dtype=np.float32)
