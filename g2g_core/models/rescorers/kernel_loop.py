"""The kernel rescorer's inner loop, compiled by numba."""

import numba
import numpy as np
from numpy.typing import NDArray

from g2g_core.models.features import Ints
from g2g_core.models.member import Floats


@numba.njit(cache=True, nogil=True, fastmath=True)
def exponents(
    cosines: Floats, rows: Ints, atoms: NDArray[np.int32], others: NDArray[np.int32], weights: Floats
) -> Floats:
    """[places, examples] of one term. `weights` is a constant, then those of the vectors, then those of the atoms."""
    found = np.empty((rows.shape[1], cosines.shape[1]), np.float32)
    for place in range(len(found)):
        row = found[place]
        row[:] = weights[0]
        for number in range(len(rows)):
            weight, cosine = weights[1 + number], cosines[rows[number, place]]
            for example in range(len(row) if weight else 0):
                row[example] += weight * cosine[example]
        for number in range(len(atoms)):
            weight, own, theirs = weights[1 + len(rows) + number], atoms[number, place], others[number]
            for example in range(len(row) if weight else 0):
                row[example] += weight if theirs[example] == own else np.float32(0)
    return found
