"""The probability that a converted word is wrong: a logistic model, refitted from the project's own corrections."""

from collections.abc import Sequence
from operator import itemgetter

import numpy as np
from pydantic import BaseModel
from scipy import optimize, sparse, special

from g2g_core.active.signals import Floats, Signals

DOUBTFUL = 0.1  # from here on, a word is pointed out to the annotator

# Where a fit starts, and what it is pulled towards while corrections are few. Fitted on validation data.
_PRIOR = {
    "constant": -0.1,
    "uncertainty": 0.6,
    "high uncertainty": -0.3,
    "disputed": 0.2,
    "label disagreement": 1.8,
    "label rarity": 2.5,
    "nearby uncertainty": 0.4,
    "sentence uncertainty": 1.2,
    "not one head": 0.9,
    "new head": -0.3,
}
_PULL = {"constant": 0.5, "uncertainty": 30.0, "high uncertainty": 10.0}
_USUAL_PULL = 4.0


class ErrorModel(BaseModel):
    weights: dict[str, float] = _PRIOR
    label_offsets: dict[str, float] = {}

    def probabilities(self, signals: Signals) -> Floats:
        log_odds = np.array([self.label_offsets.get(label, 0.0) for label in signals.labels])
        for name, values in signals.features().items():
            log_odds += self.weights.get(name, 0.0) * values
        probabilities: Floats = special.expit(log_odds)
        return probabilities

    @classmethod
    def fit(cls, parts: Sequence[tuple[Signals, Floats, Floats]]) -> "ErrorModel":
        """Each part has some words' signals, whether each word was wrong, and how much it counts."""
        labels = [label for signals, _, _ in parts for label in signals.labels]
        if not labels:
            return cls()
        names, numbers = np.unique(labels, return_inverse=True)
        features = np.vstack([np.column_stack(itemgetter(*_PRIOR)(signals.features())) for signals, _, _ in parts])
        one_hot = sparse.csr_array((np.ones(len(labels)), (np.arange(len(labels)), numbers)))
        table = sparse.hstack([sparse.csr_array(features), one_hot], format="csr")
        wrong, counts = (np.concatenate([part[column] for part in parts]) for column in (1, 2))
        prior = np.array([*_PRIOR.values(), *[0.0] * len(names)])
        pull = np.array([_PULL.get(name, _USUAL_PULL) for name in _PRIOR] + [_USUAL_PULL] * len(names))

        def loss(weights: Floats) -> tuple[float, Floats]:
            log_odds, away = table @ weights, weights - prior
            value = counts @ (np.logaddexp(0, log_odds) - wrong * log_odds) + pull @ away**2 / 2
            return value, table.T @ (counts * (special.expit(log_odds) - wrong)) + pull * away

        found = optimize.minimize(loss, prior, jac=True, method="L-BFGS-B").x.round(4).tolist()
        return cls(
            weights=dict(zip(_PRIOR, found, strict=False)),
            label_offsets=dict(zip(names.tolist(), found[len(_PRIOR) :], strict=True)),
        )


def calibration_error(probabilities: Floats, wrong: Floats, bins: int = 10) -> float:
    """The expected calibration error, over bins of equal width."""
    places = np.minimum((probabilities * bins).astype(int), bins - 1)
    return float(np.abs(np.bincount(places, probabilities - wrong)).sum() / len(wrong))
