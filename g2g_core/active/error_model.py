"""The probability that a converted word is wrong: a logistic model, refitted from the project's own corrections."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import scipy
from pydantic import BaseModel

from g2g_core.active.signals import Floats, Signals, signals_of
from g2g_core.graphs.graph import changed_nodes
from g2g_core.graphs.pair import Pair
from g2g_core.graphs.prediction import Prediction
from g2g_core.metrics.label_agreement import LabelAgreement

DOUBTFUL = 0.1  # from here on, a word is pointed out to the annotator

# The prior, which prevails while corrections are few, stays near the committee's own probabilities.
# The other signals start from zero, since on validation data what they say in one conversion misleads in another.
_PRIOR = {"constant": -0.2, "uncertainty": 1.0, "member doubt": 0.4, "outside dissent": 1.0}
_PRIOR |= {"advised": -0.3, "unlikely advice": -0.8}
_PULL = {"constant": 0.5, "uncertainty": 30.0}
_USUAL_PULL, _OFFSET_PULL = 15.0, 6.0


class Outcomes(NamedTuple):
    """Converted words that someone has checked."""

    signals: Signals
    wrong: Floats  # 1 or 0
    counts: Floats  # how much each counts

    @classmethod
    def of(
        cls,
        truth: Sequence[Pair],
        predictions: Sequence[Prediction],
        agreement: Mapping[str, LabelAgreement],
        weight: float = 1.0,
    ) -> "Outcomes":
        wrong, counts = [], []
        for pair, prediction in zip(truth, predictions, strict=True):
            changed = changed_nodes(prediction.graph, pair.target)
            for node in range(1, len(prediction.confidence) + 1):
                wrong.append(float(node in changed))
                counts.append(weight if pair.known is None or node in pair.known else 0.0)
        return cls(
            signals_of((pair.source for pair in truth), predictions, agreement), np.array(wrong), np.array(counts)
        )


class ErrorModel(BaseModel):
    weights: dict[str, float] = _PRIOR
    label_offsets: dict[str, float] = {}
    switch_offsets: dict[str, float] = {}  # for a source label together with the label that it was given

    def probabilities(self, signals: Signals) -> Floats:
        log_odds = np.array([self.label_offsets.get(label, 0.0) for label in signals.labels])
        log_odds += [self.switch_offsets.get(switch, 0.0) for switch in signals.switches]
        for name, values in signals.features().items():
            log_odds += self.weights.get(name, 0.0) * values
        probabilities: Floats = scipy.special.expit(log_odds)
        return probabilities

    @classmethod
    def fit(cls, parts: Sequence[Outcomes]) -> "ErrorModel":
        """Logistic regression, with an L2 penalty that pulls each weight towards its prior value."""
        if not any(len(part.wrong) for part in parts):
            return cls()
        features = [part.signals.features() for part in parts]
        labels, of_labels = _one_hot([label for part in parts for label in part.signals.labels])
        switches, of_switches = _one_hot([switch for part in parts for switch in part.signals.switches])
        dense = np.vstack([np.column_stack(list(own.values())) for own in features])
        table = scipy.sparse.hstack([scipy.sparse.csr_array(dense), of_labels, of_switches], format="csr")
        wrong, counts = np.hstack([(part.wrong, part.counts) for part in parts])
        names, offsets = list(features[0]), len(labels) + len(switches)
        prior = np.array([_PRIOR.get(name, 0.0) for name in names] + [0.0] * offsets)
        pull = np.array([_PULL.get(name, _USUAL_PULL) for name in names] + [_OFFSET_PULL] * offsets)

        def loss(weights: Floats) -> tuple[float, Floats]:
            log_odds, away = table @ weights, weights - prior
            value = counts @ (np.logaddexp(0, log_odds) - wrong * log_odds) + pull @ away**2 / 2
            return value, table.T @ (counts * (scipy.special.expit(log_odds) - wrong)) + pull * away

        found = iter(scipy.optimize.minimize(loss, prior, jac=True, method="L-BFGS-B").x.round(4).tolist())
        weights, by_label, by_switch = ({key: next(found) for key in keys} for keys in (names, labels, switches))
        return cls(weights=weights, label_offsets=by_label, switch_offsets=by_switch)


def _one_hot(values: Sequence[str]) -> tuple[list[str], "scipy.sparse.csr_array"]:
    names, numbers = np.unique(values, return_inverse=True)
    return names.tolist(), scipy.sparse.csr_array((np.ones(len(values)), (np.arange(len(values)), numbers)))


def calibration_error(probabilities: Floats, wrong: Floats, bins: int = 10) -> float:
    """The expected calibration error, over bins of equal width."""
    places = np.minimum((probabilities * bins).astype(int), bins - 1)
    return float(np.abs(np.bincount(places, probabilities - wrong)).sum() / len(wrong))
