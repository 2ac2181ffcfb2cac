"""Krippendorff's α = 1 − Do/De, with any distance and with missing annotations."""

from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain, combinations
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from g2g_core.graphs.graph import Arc, Graph
from g2g_core.metrics.estimate import Estimate, Floats, ratio, totals
from g2g_core.metrics.panel import Row

Value = TypeVar("Value")
Numbers = NDArray[np.int64]
MOST_PAIRS = 500_000  # of annotations; beyond it De is estimated from this many random pairs


@dataclass(frozen=True)
class Alpha(Estimate):
    sampling_error: float = 0.0  # the standard error that sampling De adds


def _pairable(units: Sequence[Sequence[Value | None]]) -> tuple[Iterator[Value], list[int]]:
    def groups() -> Iterator[list[Value]]:
        return (group for unit in units if len(group := [value for value in unit if value is not None]) > 1)

    return chain.from_iterable(groups()), list(map(len, groups()))


def _alphas(sizes: Sequence[int], distances: Callable[[Numbers, Numbers], list[Floats]], forms: int) -> list[Alpha]:
    """The annotations are numbered unit by unit. Intervals resample the units for Do, and hold De fixed."""
    if not sizes:
        return [Alpha(None, 0, reason="nothing has two annotations")] * forms
    count = sum(sizes)
    within = [
        (unit, *pair)
        for unit, (end, size) in enumerate(zip(accumulate(sizes), sizes, strict=True))
        for pair in combinations(range(end - size, end), 2)
    ]
    unit, first, second = np.array(within).T
    sampled = count * (count - 1) // 2 > MOST_PAIRS
    if sampled:
        rng = np.random.default_rng(0)
        some = rng.integers(count, size=MOST_PAIRS)
        others = (some + rng.integers(1, count, size=MOST_PAIRS)) % count
    else:
        some, others = np.triu_indices(count, 1)
    alphas = []
    for near, far in zip(distances(first.copy(), second.copy()), distances(some, others), strict=True):
        observed = totals(np.column_stack([2 * np.bincount(unit, near) / (np.array(sizes) - 1), sizes]))
        values = 1 - ratio(observed[:, 0], observed[:, 1] * far.mean())
        plain = Estimate.of(values, len(sizes), "no two annotations differ, so no disagreement is expected")
        error = (
            abs(1 - plain.value) * far.std() / far.mean() / len(far) ** 0.5
            if sampled and plain.value is not None
            else 0
        )
        alphas.append(Alpha(**vars(plain), sampling_error=float(error)))
    return alphas


def alpha(units: Sequence[Sequence[Value | None]], distance: Callable[[Value, Value], float] | None = None) -> Alpha:
    """Each unit lists its annotations, with None for a missing one. The default distance is nominal."""
    pairable, sizes = _pairable(units)
    values = list(pairable)
    between = distance or (lambda first, second: float(first != second))

    def distances(first: Numbers, second: Numbers) -> list[Floats]:
        return [np.array([between(values[a], values[b]) for a, b in zip(first, second, strict=True)], dtype=np.float64)]

    return _alphas(sizes, distances, 1)[0]


class _ArcSets:
    """The distance between two graphs is the number of labelled arcs that only one of them has."""

    def __init__(self, graphs: Iterable[Graph]) -> None:
        numbers, columns, starts = dict[Arc, int](), array("i"), array("i", [0])
        for graph in graphs:
            columns.extend(sorted({numbers.setdefault(arc, len(numbers)) for arc in graph}))
            starts.append(len(columns))
        self._sets = sparse.csr_array(
            (np.ones(len(columns), dtype=np.int16), columns, starts), (len(starts) - 1, len(numbers) + 1)
        )
        self.sizes = np.diff(starts) + 1

    def distances(self, first: Numbers, second: Numbers) -> Numbers:
        shared = self._sets[first].multiply(self._sets[second]).sum(axis=1)
        return np.asarray(self.sizes[first] + self.sizes[second] - 2 - 2 * shared)


def structure_alphas(rows: Sequence[Row], *, trees: bool) -> dict[str, Estimate]:
    """Skjærholt's (2014) three forms, over tree edit distance or, for graphs, over arc sets."""
    from g2g_core.metrics.tree_distance import Forest  # numba is slow to import

    graphs, sizes = _pairable(rows)
    space = Forest(graphs) if trees else _ArcSets(graphs)

    def distances(first: Numbers, second: Numbers) -> list[Floats]:
        edits, a, b = space.distances(first, second).astype(np.float64), space.sizes[first], space.sizes[second]
        return [edits**2, (edits - np.abs(a - b)) ** 2, (edits / (a + b)) ** 2]

    return dict(zip(("alpha_plain", "alpha_diff", "alpha_norm"), _alphas(sizes, distances, 3), strict=True))
