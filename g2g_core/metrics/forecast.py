"""Estimates a converted corpus's LF from the doubt of its words, and from the errors that such doubt has meant so far.

It is a ratio estimator, so a sample of checked sentences that happens to be hard or easy misleads it little. Sentences
on which an opinion had a say have ratios of their own.
"""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel

from g2g_core.graphs.graph import ROOT
from g2g_core.graphs.prediction import Prediction
from g2g_core.metrics.estimate import Floats, totals
from g2g_core.metrics.scores import Counts

_LEAST_DOUBT = 0.005  # of a word, since even the surest are sometimes wrong
_MOST_DOUBT_OF_ADVICE = 0.5  # the parsers' doubt overstates how often an opinion is wrong to overrule them
# Decided sentences are no random sample, and other parsers may have predicted them. That can put the errors out by this
# factor, however large the sample: on the demo, there are 1.36 times as many as it shows.
_BIAS = 1.4


def doubt_in(prediction: Prediction, words: Collection[int] | None = None) -> float:
    heard = set(prediction.advice.heard) if prediction.advice else ()
    return sum(
        min(1 - chance, _MOST_DOUBT_OF_ADVICE if word in heard else 1) + _LEAST_DOUBT
        for word, chance in enumerate(prediction.confidence, 1)
        if words is None or word in words
    )


def amounts(predictions: Iterable[Prediction]) -> Floats:
    """The doubt in those without advice and in those with it, and their arcs below the tops."""
    found = np.zeros(3)
    for one in predictions:
        found[int(bool(one.advice))] += doubt_in(one)
        found[2] += sum(arc.head != ROOT for arc in one.graph)
    return found


class Sampled(NamedTuple):
    """A checked sentence, as parsers that had not trained on it predicted it."""

    sentence: int
    is_advised: bool
    doubt: float
    counts: Counts


class Forecast(BaseModel, frozen=True):
    """Each pair has a value for the sentences without advice, and one for those with it."""

    sentences: int  # that it rests on
    doubt: tuple[float, float]
    errors: tuple[float, float]  # wrong and missing arcs, for each unit of doubt
    shortfall: tuple[float, float]  # likewise, the true arcs less the predicted
    spread: tuple[float, float]  # factors on the errors, for the likely range
    arcs: float  # predicted
    decided_arcs: int  # in the corpus's accepted sentences

    @classmethod
    def fit(cls, sample: Sequence[Sampled], converted: Floats, decided_arcs: int) -> "Forecast":
        """`converted` is the `amounts` of the corpus. A sentence may be sampled both with advice and without."""
        rows = {number: row for row, number in enumerate({one.sentence for one in sample})}
        table = np.zeros((len(rows), 2, 3))
        for number, is_advised, doubt, one in sample:
            table[rows[number], int(is_advised)] += (
                doubt,
                one.gold + one.system - 2 * one.correct,
                one.gold - one.system,
            )
        sums = totals(table.reshape(len(rows), -1)).reshape(-1, 2, 3)
        sums = np.where(sums[:, :, :1] > 0, sums, sums.sum(axis=1, keepdims=True))  # one kind stands in for the other
        rates = (sums[:, :, 1:] + [1, 0]) / (
            sums[:, :, :1] + 0.5
        )  # a sample with no error does not prove there is none
        is_paired = table[:, 0, 0] * table[:, 1, 0] > 0
        if 0 < 2 * is_paired.sum() < len(rows):
            # Few have advice. Without it, they show how much harder or easier they are than the whole sample.
            doubts, wrong = totals(table[:, 0, :2] * is_paired[:, None]).T
            rates[:, 1, 0] *= rates[:, 0, 0] * (doubts + 0.5) / (wrong + 1)
        errors = rates[:, :, 0] @ converted[:2] + 1e-9
        low, high = np.hypot(np.log(np.percentile(errors / errors[0], [2.5, 97.5])), np.log(_BIAS))
        return cls(
            sentences=len(rows),
            doubt=converted[:2].tolist(),
            errors=rates[0, :, 0].tolist(),
            shortfall=rates[0, :, 1].tolist(),
            spread=np.exp([-low, high]).tolist(),
            arcs=converted[2],
            decided_arcs=decided_arcs,
        )

    def lf(self, mended: Sequence[float] = (0, 0)) -> tuple[float, float, float]:
        """Of the whole corpus, with its interval. `mended` is the doubt of the words that people have checked since."""
        left = np.maximum(np.subtract(self.doubt, mended), 0)
        arcs = 2 * (self.arcs + self.decided_arcs) + np.dot(self.shortfall, 2 * np.array(self.doubt) - left)
        errors = np.dot(self.errors, left) * np.array([1, *self.spread[::-1]])
        value, low, high = np.clip(100 * (1 - errors / max(arcs, 1)), 0, 100).tolist()
        return value, low, high
