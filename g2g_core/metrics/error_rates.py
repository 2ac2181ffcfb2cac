"""How often checked arcs were wrong, and from that and the words' doubt how many unchecked ones are."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from g2g_core.graphs.graph import ROOT, Arc, Graph, changed_nodes
from g2g_core.graphs.prediction import Prediction
from g2g_core.metrics.estimate import Floats

_DRAWS = 2000


def arcs_with_disputes(prediction: Prediction) -> Iterator[tuple[Arc, bool]]:
    """The committee's arcs below the tops, each with whether some member lacks it."""
    members = [set(graph) for graph in prediction.members.values() if graph is not prediction.graph]
    return ((arc, any(arc not in arcs for arcs in members)) for arc in prediction.graph.arcs if arc.head != ROOT)


def missed_labels(checked: Iterable[tuple[Prediction, Graph]]) -> dict[str, int]:
    """For each label, the right arcs below the tops that the committee's graphs lack."""
    missed = (
        arc for prediction, gold in checked for arc in gold if arc.head != ROOT and arc not in prediction.graph.arcs
    )
    return dict(Counter(arc.label for arc in missed))


class ErrorRates(NamedTuple):
    """Counts of checked arcs."""

    agreed: int = 0
    agreed_wrong: int = 0
    disputed: int = 0
    disputed_wrong: int = 0
    right_on_wrong_words: int = 0  # the word has another arc that is wrong, or lacks one

    @classmethod
    def fit(cls, checked: Iterable[tuple[Prediction, Graph]]) -> "ErrorRates":
        counts = [0] * len(cls._fields)
        for prediction, gold in checked:
            wrong_words = changed_nodes(prediction.graph, gold)
            for arc, disputed in arcs_with_disputes(prediction):
                counts[2 * disputed] += 1
                counts[2 * disputed + 1] += arc not in gold.arcs
                counts[-1] += arc in gold.arcs and arc.dependent in wrong_words
        return cls(*counts)

    @property
    def wrong(self) -> int:
        return self.agreed_wrong + self.disputed_wrong

    def scaled(self, count: int, arcs: int) -> float:
        """What happened `count` times beside the checked arcs, beside so many others."""
        return count * arcs / max(1, self.agreed + self.disputed)

    def expected(self, doubt: Floats, missed: int = 0, arcs: int = 0) -> tuple[float, float, float]:
        """The wrong ones among some arcs, given for each the probability that its word is wrong; and the missing ones.

        So many were `missed` in the checked sentences, and the unchecked ones have so many `arcs` of any label.

        The 95% interval allows for chance, and for the few errors from which those probabilities were learned.
        """
        rng, seen = np.random.default_rng(0), self.wrong + 0.5
        mean = float(doubt.sum()) * seen / (seen + self.right_on_wrong_words)
        rates = np.minimum(mean / max(1, len(doubt)) * rng.gamma(seen, 1 / seen, _DRAWS), 1)
        missing = rng.poisson(self.scaled(1, arcs) * rng.gamma(missed + 0.5, 1, _DRAWS))
        low, high = np.percentile(rng.binomial(len(doubt), rates) + missing, [2.5, 97.5])
        mean += self.scaled(missed, arcs)
        return mean, min(mean, float(low)), max(mean, float(high))
