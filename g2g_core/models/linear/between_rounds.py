"""The linear parser goes on learning between rounds, one decided sentence at a time.

Its features get further weights, which are added to the committee's stored log-probabilities. So it learns only what
the committee got wrong, and needs neither torch nor the round's parsers.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import softmax

from g2g_core.graphs.constraints import Checker
from g2g_core.graphs.graph import Arc, Graph
from g2g_core.graphs.guideline import Guideline
from g2g_core.graphs.pair import Pair
from g2g_core.graphs.prediction import Prediction
from g2g_core.graphs.validation import violations
from g2g_core.models.linear import loops
from g2g_core.models.linear.features import TEMPLATES
from g2g_core.models.member import Batch, Floats

_NO_ARC = ""
_BITS = 17  # of a feature's place among a label's weights
_RATE, _STEPS, _FIRST_SQUARES = 0.02, 2, 0.1
_UNLISTED_LABEL, _UNLISTED_ARC = 0.002, 0.0002  # stand in for probabilities too small to have been stored
_LEAST_ERROR = 0.02
_MARGIN = 1.0  # in log-odds, by which another analysis must win


class _Places(NamedTuple):
    """A sentence's pairs of words that could be arcs."""

    rows: dict[tuple[int, int], int]  # by head and dependent
    features: sparse.csr_array  # [places, the sentence's distinct features]
    slots: np.ndarray  # of those features among the weights


@lru_cache(maxsize=100)
def _places(pair: Pair, ends: frozenset[tuple[int, int]]) -> _Places:
    reading = Batch([pair]).reading
    listed = sorted(ends | {(head, word) for _, word, head in reading.near_pairs().tolist()})
    hashes, starts = loops.list_features(reading.facts(np.array([(0, word, head) for head, word in listed])), TEMPLATES)
    slots, columns = np.unique(hashes >> np.uint64(64 - _BITS), return_inverse=True)
    features = sparse.csr_array((np.ones(len(columns), dtype=np.float32), columns, starts))
    return _Places({place: row for row, place in enumerate(listed)}, features, slots.astype(np.intp))


class Learner:
    def __init__(self) -> None:
        self._weights = defaultdict[str, Floats](lambda: np.zeros(1 << _BITS, dtype=np.float32))
        self._squares = np.full(1 << _BITS, _FIRST_SQUARES, dtype=np.float32)  # Adagrad's, shared by all labels

    def learn(self, truth: Pair, guess: Prediction) -> None:
        """`guess` is from parsers that have not learned this sentence."""
        labels, places, scores = self._table(truth, guess, truth.target)
        wanted = np.zeros_like(scores)
        wanted[np.arange(len(scores)), _choices(truth.target, places, labels)] = 1
        is_known = np.array([truth.known is None or word in truth.known for _, word in places.rows])
        for _ in range(_STEPS):
            errors = (softmax(scores, axis=1) - wanted) * is_known[:, None]
            errors[np.abs(errors) < _LEAST_ERROR] = 0
            gradient = places.features.T @ errors
            self._squares[places.slots] += (gradient**2).sum(axis=1) / 2
            step = -_RATE * gradient / np.sqrt(self._squares[places.slots, None])
            for column in np.flatnonzero(errors.any(axis=0)):
                self._weights[labels[column]][places.slots] += step[:, column]
            scores += places.features @ step

    def revised(self, pair: Pair, guess: Prediction, guideline: Guideline) -> Graph:
        """It breaks no more rules or constraints than the guess does."""
        if not self._weights:
            return guess.graph
        checker = Checker(guideline.constraints)

        def faults(graph: Graph) -> int:
            return len(violations(pair.with_target(graph), guideline)) + len(checker.breaches(pair.with_target(graph)))

        graph, changes = guess.graph, dict(self._changes(pair, guess, one_head=guideline.rules.single_head))
        for words in [changes, *({word} for word in changes)] if changes else ():
            kept = (arc for arc in graph if arc.dependent not in words)
            if faults(other := Graph.of([*kept, *(arc for word in words for arc in changes[word])])) <= faults(graph):
                graph = other
        return graph

    def _changes(self, pair: Pair, guess: Prediction, *, one_head: bool) -> Iterator[tuple[int, list[Arc]]]:
        labels, places, scores = self._table(pair, guess, Graph())
        rows, before = np.arange(len(scores)), _choices(guess.graph, places, labels)
        scores[rows, before] += _MARGIN
        after, chances, ends = scores.argmax(axis=1), softmax(scores, axis=1), list(places.rows)
        for word in sorted({ends[row][1] for row in np.flatnonzero(after != before)}):
            own = [row for row, (_, dependent) in enumerate(ends) if dependent == word and after[row]]
            if one_head:
                own = sorted(own, key=lambda row: -chances[row, after[row]])[:1]
            yield word, [Arc(*ends[row], labels[after[row]]) for row in own]

    def _table(self, pair: Pair, guess: Prediction, truth: Graph) -> tuple[list[str], _Places, Floats]:
        """The labels, with no arc as the first; the places; and the scores of each place's labels."""
        arcs = [*guess.graph, *truth, *(Arc(*option[:3]) for option in guess.options)]
        places = _places(pair.without_target(), frozenset(arc[:2] for arc in arcs))
        labels = list(dict.fromkeys([_NO_ARC, *self._weights, *(arc.label for arc in arcs)]))
        chances = np.zeros((len(places.rows), len(labels)), dtype=np.float32)
        for head, word, label in guess.graph:
            chances[places.rows[head, word], labels.index(label)] = guess.confidence[word - 1]
        for head, word, label, chance, _ in guess.options:
            chances[places.rows[head, word], labels.index(label)] = chance
        joined = chances.sum(axis=1).clip(max=1)
        chances[:, 0] = 1 - joined
        scores: Floats = np.log(chances + (_UNLISTED_ARC + _UNLISTED_LABEL * joined[:, None]))
        # The threshold or a constraint may have chosen a less likely analysis, and that must stand until more is known.
        scores[np.arange(len(scores)), _choices(guess.graph, places, labels)] = scores.max(axis=1)
        learned = np.zeros((len(places.slots), len(labels)), dtype=np.float32)
        for label, weights in self._weights.items():
            learned[:, labels.index(label)] = weights[places.slots]
        return labels, places, scores + places.features @ learned


def _choices(graph: Graph, places: _Places, labels: list[str]) -> np.ndarray:
    chosen = np.zeros(len(places.rows), dtype=np.intp)
    for head, word, label in graph:
        chosen[places.rows[head, word]] = labels.index(label)
    return chosen
