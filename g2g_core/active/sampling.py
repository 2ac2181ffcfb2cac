"""For audits: draws a stratified random sample of sentences, and estimates from it the errors in the rest."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy

from g2g_core.active.signals import Floats

_PER_STRATUM = 12  # sentences, about
_MOST_STRATA = 8
_FLOOR = 0.1  # of the mean expected errors: even the surest sentences get their share of the sample
_UNSEEN = 1.0  # errors that the upper bound allows for beyond those that the sample found


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


def stratify(disputed: Sequence[bool], expected: Floats, size: int) -> tuple[list[list[int]], list[int]]:
    """The positions in each stratum, and how many to draw from it.

    Sentences are divided by whether the parsers agree on them, and then by the errors expected in them. The sample is
    shared out by the spread that a count with that mean has (Neyman allocation), with at least two from each stratum.
    """
    spread = np.sqrt(expected + _FLOOR * expected.mean() + 1e-9)
    wanted = min(_MOST_STRATA, max(2, size // _PER_STRATUM))
    strata: list[list[int]] = []
    for flag in (False, True):
        members = np.flatnonzero(np.array(disputed) == flag)
        if len(members):
            members = members[np.argsort(expected[members], kind="stable")]
            mass = np.cumsum(spread[members])
            parts = max(1, round(wanted * mass[-1] / spread.sum()))
            cuts = np.searchsorted(mass, mass[-1] * np.arange(1, parts) / parts)
            strata += [part.tolist() for part in np.split(members, cuts) if len(part)]
    masses = [spread[stratum].sum() for stratum in strata]
    counts = [min(2, len(stratum)) for stratum in strata]
    while sum(counts) < min(size, len(expected)):
        not_full = (at for at, stratum in enumerate(strata) if counts[at] < len(stratum))
        counts[max(not_full, key=lambda at: masses[at] / (counts[at] + 0.5))] += 1
    return strata, counts


def draw(strata: Sequence[Sequence[int]], counts: Sequence[int], rng: np.random.Generator) -> list[tuple[int, int]]:
    """Positions with their strata, shuffled so that the order gives no stratum away."""
    drawn = [
        (stratum[at], number)
        for number, (stratum, count) in enumerate(zip(strata, counts, strict=True))
        for at in rng.choice(len(stratum), count, replace=False)
    ]
    return [drawn[at] for at in rng.permutation(len(drawn))]


def total_outside(sizes: Sequence[int], strata: Sequence[int], values: Sequence[float]) -> Estimate:
    """The total of a count over the sentences that were not drawn, with a 95% interval.

    Errors are rare and come in clumps, so a normal interval is too low. This one is a gamma interval, after Fay and
    Feuer (1997), with the mean weight in the upper bound as in Tiwari, Clegg and Zou (2006).
    """
    total = variance = 0.0
    weights = np.zeros(len(values))
    counts, numbers = np.array(values, dtype=float), np.array(strata)
    for group in _collapsed(sizes, strata):
        inside, size = np.isin(numbers, group), sum(sizes[number] for number in group)
        found = counts[inside]
        if rest := size - len(found):
            weights[inside] = rest / len(found)
            total += rest * found.mean()
            variance += rest * size * found.var(ddof=1) / len(found)
    if not weights.any():
        return Estimate(0.0, 0.0, 0.0)
    low = _gamma_quantile(total, variance, 0.025) if total > 0 and variance else max(total, 0.0)
    more, more_variance = _UNSEEN * weights.mean(), _UNSEEN**2 * (weights**2).mean()
    return Estimate(total, low, _gamma_quantile(max(total, 0.0) + more, variance + more_variance, 0.975))


def _collapsed(sizes: Sequence[int], strata: Sequence[int]) -> list[list[int]]:
    """Drawn sentences may leave the corpus. A stratum left with too few to show a spread joins its neighbour."""
    drawn = Counter(strata)

    def is_thin(group: list[int]) -> bool:
        return sum(drawn[number] for number in group) < min(2, sum(sizes[number] for number in group))

    groups: list[list[int]] = []
    for number in range(len(sizes)):
        groups.append([number])
        while len(groups) > 1 and (is_thin(groups[-1]) or is_thin(groups[-2])):
            groups[-2:] = [groups[-2] + groups[-1]]
    return groups


def _gamma_quantile(mean: float, variance: float, share: float) -> float:
    return float(scipy.special.gammaincinv(mean**2 / variance, share) * variance / mean)


def labelled_f1(errors: Estimate, arcs: float) -> Estimate:
    """`errors` counts wrong and missing arcs, and `arcs` those of the corpus and of the truth together."""
    value, high, low = (max(0.0, 100 * (1 - count / max(arcs, 1))) for count in errors)
    return Estimate(value, low, high)
