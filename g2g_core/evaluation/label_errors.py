"""How many of each label's arcs in the converted graphs are likely to be wrong, or missing."""

from array import array
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from g2g_core.active.signals import signals_of
from g2g_core.graphs.pair import Pair
from g2g_core.graphs.prediction import Prediction
from g2g_core.metrics.scores import scored_arcs
from g2g_core.project.round_record import Report

_MOST_DOUBTFUL = 20  # arcs of each label


class LabelErrors(NamedTuple):
    label: str
    arcs: int
    disputed: int  # arcs to which one of the compared parsers gives it, and another does not
    expected: tuple[float, float, float] | None  # wrong or missing, with its interval; None with no held-out sentences
    missing: float  # of those
    suspects: dict[int, list[int]]  # by sentence, the words of its most doubtful arcs


class ArcDoubts:
    """Takes a round's graphs a part at a time, and keeps three numbers for each arc."""

    def __init__(self, report: Report) -> None:
        self._report = report
        self._by_label = defaultdict[str, tuple["array[int]", "array[float]"]](lambda: (array("q"), array("d")))

    def add(self, pairs: Sequence[Pair], predictions: Mapping[int, Prediction]) -> None:
        signals = signals_of((pair.source for pair in pairs), list(predictions.values()), self._report.agreement)
        by_sentence = signals.by_sentence(self._report.error_model.probabilities(signals))
        for (number, prediction), doubt in zip(predictions.items(), by_sentence, strict=True):
            for _, dependent, label in sorted(scored_arcs(prediction.graph, root=False), key=lambda arc: arc[1]):
                places, doubts = self._by_label[label]
                places.extend((number, dependent))
                doubts.append(doubt[dependent - 1])

    def errors(self, disputed: Mapping[str, int] = {}) -> list[LabelErrors]:
        """The most first. A label that the graphs never have is listed too, if it is missed or disputed."""
        errors, rates, missed = [], self._report.error_rates, self._report.missed
        arcs = 0 if missed is None else sum(len(own) for _, own in self._by_label.values())
        for label in sorted({*self._by_label, *(missed or ()), *filter(disputed.get, disputed)}):
            places, doubts = map(np.asarray, self._by_label[label])
            suspects: dict[int, list[int]] = {}
            for number, dependent in places.reshape(-1, 2)[
                np.argsort(-doubts, kind="stable")[:_MOST_DOUBTFUL]
            ].tolist():
                suspects.setdefault(number, []).append(dependent)
            lacked = (missed or {}).get(label, 0)
            expected, missing = (
                (rates.expected(doubts, lacked, arcs), rates.scaled(lacked, arcs)) if rates else (None, 0)
            )
            errors.append(LabelErrors(label, len(doubts), disputed.get(label, 0), expected, missing, suspects))
        return sorted(errors, key=lambda one: -(one.expected[0] if one.expected else one.disputed))
