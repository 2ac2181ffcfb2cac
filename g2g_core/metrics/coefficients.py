"""Agreement among any number of raters: plain overlap, and S, π, κ and nominal α, which correct for chance.

Agreement is counted over pairs of raters. With no rating missing, π is then Fleiss's, and κ is Davies and Fleiss's.
"""

from collections import Counter
from collections.abc import Sequence, Set
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from g2g_core.graphs.graph import Arc, Graph
from g2g_core.metrics.estimate import Estimate, Floats, ratio, totals
from g2g_core.metrics.label_agreement import NO_ARC
from g2g_core.metrics.panel import MISSING, Items, Row

TREE_MEASURES = ("exact_match", "uas", "las", "label_accuracy")
GRAPH_MEASURES = ("exact_match", "uf", "lf", "uf_several_heads", "lf_several_heads")
_SENTENCES_AT_A_TIME = 10_000
_NO_ITEMS = "no item has two ratings"
_ONE_CATEGORY = "every rating is the same, so chance alone explains the agreement"


def _shared(first: Set[object], second: Set[object]) -> tuple[int, int]:
    return 2 * len(first & second), len(first) + len(second)


def _f1_counts(first: set[Arc], second: set[Arc]) -> tuple[int, ...]:
    return *_shared({arc[:2] for arc in first}, {arc[:2] for arc in second}), *_shared(first, second)


def pair_counts(first: Graph, second: Graph, *, trees: bool) -> tuple[int, ...]:
    """For two graphs, (agreements, cases) of each measure in turn, as one flat tuple."""
    ours, theirs = set(first), set(second)
    counts = (int(ours == theirs), 1, *_f1_counts(ours, theirs))
    if trees:
        return *counts, *_shared({arc[1:] for arc in ours}, {arc[1:] for arc in theirs})
    heads = (Counter(dependent for _, dependent in {arc[:2] for arc in arcs}) for arcs in (ours, theirs))
    several = {node for counter in heads for node, count in counter.items() if count > 1}
    return *counts, *_f1_counts(*({arc for arc in arcs if arc.dependent in several} for arcs in (ours, theirs)))


def overlap(rows: Sequence[Row], *, trees: bool) -> dict[str, Estimate]:
    """Agreement not corrected for chance. An estimate's support is the sentences in which it counted something."""
    names = TREE_MEASURES if trees else GRAPH_MEASURES
    counts = np.zeros((len(rows), 2 * len(names)))
    for index, row in enumerate(rows):
        for first, second in combinations([graph for graph in row if graph is not None], 2):
            counts[index] += pair_counts(first, second, trees=trees)
    sums = totals(counts)
    return {
        name: Estimate.of(
            100 * ratio(sums[:, 2 * at], sums[:, 2 * at + 1]),
            int(np.count_nonzero(counts[:, 2 * at + 1])),
            "no word has several heads" if "several" in name else "no sentence has two analyses with arcs",
        )
        for at, name in enumerate(names)
    }


@dataclass(frozen=True)
class _Sums:
    """The totals behind the coefficients, for the data and each resample: [1 + resamples, categories]."""

    both: Floats  # pairs of ratings that agree on the category
    ends: Floats  # ratings of it, once for each pair that they are in
    by_rater: list[Floats]
    pair_counts: dict[tuple[int, int], Floats]  # [1 + resamples, 1] items that both raters have
    unlike: Floats  # [1 + resamples] disagreeing pairs, weighted as in α's coincidence matrix

    @property
    def pairs(self) -> Floats:
        return np.asarray(self.ends.sum(axis=1, keepdims=True) / 2)


def _sums(items: Items) -> _Sums:
    raters, table = items.ratings.shape[1], sparse.vstack(list(map(_by_sentence, items.parts(_SENTENCES_AT_A_TIME))))
    widths = [len(items.categories)] * (2 + raters) + [1] * len(items.rater_pairs)
    both, ends, *rest = np.split(totals(table), np.cumsum(widths), axis=1)
    pair_counts = dict(zip(items.rater_pairs, rest[raters:-1], strict=True))
    return _Sums(both, ends, rest[:raters], pair_counts, rest[-1][:, 0])


def _by_sentence(items: Items) -> sparse.csr_array:
    """[sentences, the columns of all the sums in turn]"""
    shape = (items.sentences, len(items.categories))
    rated = items.ratings != MISSING
    partners = rated.sum(axis=1) - 1

    def tally(weights: NDArray[np.number], rater: int) -> sparse.csr_array:
        rows = rated[:, rater]
        return sparse.csr_array(
            (weights[rows].astype(float), (items.sentence[rows], items.ratings[rows, rater])), shape
        )

    def per_sentence(weights: NDArray[np.generic]) -> sparse.csr_array:
        return sparse.csr_array(np.bincount(items.sentence, weights.astype(float), items.sentences)[:, None])

    raters = range(items.ratings.shape[1])
    alike = [(items.ratings == items.ratings[:, [rater]]).sum(axis=1) - 1 for rater in raters]
    unlike = np.sum([rated[:, rater] * (partners - alike[rater]) for rater in raters], axis=0) / partners
    blocks = [
        sum(tally(alike[rater] / 2, rater) for rater in raters),
        sum(tally(partners, rater) for rater in raters),
        *(tally(np.ones(len(partners)), rater) for rater in raters),
        *(per_sentence(rated[:, first] & rated[:, second]) for first, second in items.rater_pairs),
        per_sentence(unlike),
    ]
    return sparse.hstack(blocks, format="csr")


def _beyond_chance(observed: Floats, expected: Floats | float) -> Floats:
    return ratio(observed - expected, np.ones_like(observed) - expected)


def coefficients(items: Items) -> tuple[dict[str, Estimate], dict[str, dict[str, Estimate]]]:
    """Overall, and for each label against all other categories. Agreement is 0–100; coefficients are at most 1."""
    sums = _sums(items)
    pooled = ratio(sums.ends, 2 * sums.pairs)
    shares = [np.nan_to_num(ratio(own, own.sum(axis=1, keepdims=True))) for own in sums.by_rater]
    weights = {pair: ratio(count, sums.pairs) for pair, count in sums.pair_counts.items()}
    both_yes = np.sum([weight * shares[a] * shares[b] for (a, b), weight in weights.items()], axis=0)
    both_no = np.sum([weight * (1 - shares[a]) * (1 - shares[b]) for (a, b), weight in weights.items()], axis=0)

    ratings = np.sum(sums.by_rater, axis=0)
    count = ratings.sum(axis=1)
    observed = ratio(sums.both.sum(axis=1), sums.pairs[:, 0])
    overall = {
        "observed": 100 * observed,
        "bennett_s": _beyond_chance(observed, 1 / max(1, int(np.count_nonzero(ratings[0])))),
        "scott_pi": _beyond_chance(observed, (pooled**2).sum(axis=1)),
        "cohen_kappa": _beyond_chance(observed, both_yes.sum(axis=1)),
        "alpha_nominal": 1 - ratio(sums.unlike * (count - 1), count**2 - (ratings**2).sum(axis=1)),
    }
    binary = 1 - ratio(sums.ends - 2 * sums.both, sums.pairs)
    by_label = {
        "f1": 100 * ratio(2 * sums.both, sums.ends),
        "observed": 100 * binary,
        "bennett_s": _beyond_chance(binary, 0.5),
        "scott_pi": _beyond_chance(binary, pooled**2 + (1 - pooled) ** 2),
        "cohen_kappa": _beyond_chance(binary, both_yes + both_no),
    }
    reason = _ONE_CATEGORY if len(items.sentence) else _NO_ITEMS
    return (
        {name: Estimate.of(values, len(items.sentence), reason) for name, values in overall.items()},
        {
            label: {name: Estimate.of(values[:, at], ratings[0, at], reason) for name, values in by_label.items()}
            for at, label in sorted(enumerate(items.categories), key=lambda item: -ratings[0, item[0]])
            if label != NO_ARC
        },
    )
