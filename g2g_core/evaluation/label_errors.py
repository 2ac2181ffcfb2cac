"""How many of each label's arcs in the converted graphs are likely to be wrong."""

from array import array
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from g2g_core.active.signals import signals_of
from g2g_core.graphs.pair import Pair
from g2g_core.graphs.prediction import Prediction
from g2g_core.graphs.sentence import MAX_WORDS
from g2g_core.metrics.scores import scored_arcs
from g2g_core.project.round_record import Report

_MOST_DOUBTFUL = 20  # arcs of each label
_NONE = np.zeros((0, 3), dtype=np.int64)


class LabelErrors(NamedTuple):
    label: str
    arcs: int
    disputed: int  # of those, by the parsers that are compared
    expected: tuple[float, float, float] | None  # with its interval; None with no held-out sentences
    suspects: dict[int, list[int]]  # by sentence, the words of the disputed arcs, or else of the most doubtful


class ArcDoubts:
    """Takes a round's graphs a part at a time, and keeps four numbers for each arc."""

    def __init__(self, report: Report) -> None:
        self._report = report
        self._by_label = defaultdict[str, tuple["array[int]", "array[float]"]](lambda: (array("q"), array("d")))

    def add(self, pairs: Sequence[Pair], predictions: Mapping[int, Prediction]) -> None:
        signals = signals_of((pair.source for pair in pairs), list(predictions.values()), self._report.agreement)
        by_sentence = signals.by_sentence(self._report.error_model.probabilities(signals))
        for (number, prediction), doubt in zip(predictions.items(), by_sentence, strict=True):
            for head, dependent, label in sorted(scored_arcs(prediction.graph, root=False), key=lambda arc: arc[1]):
                places, doubts = self._by_label[label]
                places.extend((number, head, dependent))
                doubts.append(doubt[dependent - 1])

    def errors(self, disputed: NDArray[np.int64] = _NONE) -> list[LabelErrors]:
        """The most first. `disputed` is [arcs, 3] sentence, head, dependent."""
        errors, rates, disputed_keys = [], self._report.error_rates, _keys(disputed)
        for label, (flat, own) in sorted(self._by_label.items()):
            places, doubts = np.asarray(flat).reshape(-1, 3), np.asarray(own)
            troubled = np.flatnonzero(np.isin(keys := _keys(places), disputed_keys))
            shown = troubled if len(troubled) else np.lexsort((keys, doubts))[::-1][:_MOST_DOUBTFUL]
            suspects: dict[int, list[int]] = {}
            for number, _, dependent in places[shown].tolist():
                suspects.setdefault(number, []).append(dependent)
            errors.append(LabelErrors(label, len(doubts), len(troubled), rates and rates.expected(doubts), suspects))
        return sorted(errors, key=lambda one: -(one.expected[0] if one.expected else one.disputed))


def _keys(places: NDArray[np.int64]) -> NDArray[np.int64]:
    return places @ (MAX_WORDS + 1) ** np.array([2, 1, 0], dtype=np.int64)
