"""From agreement to expected errors: how often an arc is wrong when the parsers agree on it, and when they do not."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from g2g_core.graphs.graph import ROOT, Arc, Graph
from g2g_core.graphs.prediction import Prediction

_DRAWS = 2000


def arcs_with_disputes(prediction: Prediction) -> Iterator[tuple[Arc, bool]]:
    """The committee's arcs below the tops, each with whether some member lacks it."""
    members = [set(graph) for graph in prediction.members.values() if graph is not prediction.graph]
    return ((arc, any(arc not in arcs for arcs in members)) for arc in prediction.graph.arcs if arc.head != ROOT)


class ErrorRates(NamedTuple):
    agreed: int = 0
    agreed_wrong: int = 0
    disputed: int = 0
    disputed_wrong: int = 0

    @classmethod
    def fit(cls, checked: Iterable[tuple[Prediction, Graph]]) -> "ErrorRates":
        counts = [0, 0, 0, 0]
        for prediction, gold in checked:
            for arc, disputed in arcs_with_disputes(prediction):
                counts[2 * disputed] += 1
                counts[2 * disputed + 1] += arc not in gold.arcs
        return cls(*counts)

    def expected(self, agreed: float, disputed: float) -> tuple[float, float, float]:
        """The errors among so many arcs, and a 95% interval that allows for few checked sentences (Jeffreys prior)."""
        rng = np.random.default_rng(0)
        mean, draws = 0.0, np.zeros(_DRAWS)
        for arcs, seen, wrong in ((agreed, *self[:2]), (disputed, *self[2:])):
            mean += arcs * (wrong + 0.5) / (seen + 1)
            draws += rng.poisson(arcs * rng.beta(wrong + 0.5, seen - wrong + 0.5, _DRAWS))
        low, high = np.percentile(draws, [2.5, 97.5])
        return mean, min(mean, float(low)), max(mean, float(high))
