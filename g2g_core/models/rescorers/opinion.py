"""An outside parser's graphs as a rescorer, and the fitting of its weights.

An opinion adds a weight to the score of each arc and label that it has, and abstains on sentences that it lacks. Its
weights are zero unless it proves right, on sentences that people decided, more often than the committee expected.
"""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel
from scipy.optimize import minimize
from scipy.special import expit, logit

from g2g_core.graphs.graph import Graph, changed_nodes
from g2g_core.graphs.guideline import without_subtype
from g2g_core.graphs.pair import Pair
from g2g_core.graphs.prediction import Prediction
from g2g_core.models.features import Ints
from g2g_core.models.member import Batch, Floats
from g2g_core.models.templates import Templates

_UNLISTED = 0.005  # the probability of an arc or a label that the committee did not list
_SPREAD, _LABEL_SPREAD = 3.0, 1.5  # how far a weight may stray from 0, and one label's from the others'
_LEAST_GAIN = 3.0  # in log-likelihood; chance seldom gives as much
_FULL_TRUST = 3.0


class LabelWeights(BaseModel, frozen=True):
    usual: float = 0
    by_label: dict[str, float] = {}  # without subtypes

    def of(self, label: str) -> float:
        return self.by_label.get(without_subtype(label), self.usual)

    @property
    def most(self) -> float:
        return max([self.usual, *self.by_label.values()])


class OpinionWeights(BaseModel, frozen=True):
    """Each is added to the committee's log-odds of what the opinion says."""

    arc: LabelWeights = LabelWeights()  # that there is an arc, where it has one
    label: LabelWeights = LabelWeights()  # that the arc has its label
    no_arc: float = 0

    @property
    def counts(self) -> bool:
        return self.arc.most > 0 or self.label.most > 0


def sentence_key(pair: Pair) -> Hashable:
    return pair.sentence.id, hash(pair.sentence.forms)


@dataclass(frozen=True)
class Opinion:
    graphs: Mapping[Hashable, Graph]  # by `sentence_key`
    weights: OpinionWeights
    labels: Sequence[str]  # the committee's, as are the templates
    templates: Templates

    def rescore_arcs(self, batch: Batch, candidates: Ints, scores: Floats, by_member: Sequence[Floats]) -> Floats:
        added = np.zeros_like(scores)
        for row, graph in self._graphs_for(batch):
            added[row] = -self.weights.no_arc
            for head, dependent, label in graph:
                added[row, dependent, head] = self.weights.arc.of(label)
        return scores + added

    def rescore_labels(self, batch: Batch, candidates: Ints, scores: Floats, by_member: Sequence[Floats]) -> Floats:
        added, numbers = np.zeros_like(scores), {label: at for at, label in enumerate(self.labels)}
        said = {(row, node, head): label for row, graph in self._graphs_for(batch) for head, node, label in graph}
        for at, (row, node, head) in enumerate(candidates.tolist()):
            if (label := said.get((row, node, head), "")) in numbers:
                added[at, numbers[label]] = self.weights.label.of(label)
        return scores + added

    def _graphs_for(self, batch: Batch) -> Iterator[tuple[int, Graph]]:
        """The batch's rows that it has a graph for, each with that graph in the committee's label templates."""
        for row, pair in enumerate(batch.pairs):
            if (graph := self.graphs.get(sentence_key(pair))) is not None:
                yield row, self.templates.abstract(pair.with_target(graph))

    def dissent(self, pair: Pair, graph: Graph) -> list[float] | None:
        """For each word, 0 if it agrees with the graph there, or else its weight scaled to 0–1. None if it abstains."""
        if (own := self.graphs.get(sentence_key(pair))) is None:
            return None
        differing, arcs = changed_nodes(own, graph), own.incoming()

        def trust(node: int) -> float:
            weights = [max(self.weights.arc.of(arc.label), self.weights.label.of(arc.label)) for arc in arcs[node]]
            return min(1.0, max(weights, default=self.weights.no_arc) / _FULL_TRUST)

        return [trust(node) if node in differing else 0.0 for node in range(1, len(pair.sentence.words) + 1)]


class Trial(NamedTuple):
    """A decided sentence, with the graph of the opinion and that of a committee that had not trained on it."""

    truth: Pair
    said: Graph
    prediction: Prediction


class _Claim(NamedTuple):
    """One thing that an opinion says of a pair of words: an arc, its label, or no arc."""

    label: str
    expected: float  # the committee's probability that it is right
    is_right: bool


def fit_opinion(trials: Iterable[Trial]) -> OpinionWeights:
    """Fits one logistic regression for each sort of claim."""
    claims: dict[str, list[_Claim]] = {"arc": [], "label": [], "no arc": []}
    for trial in trials:
        for kind, claim in _claims(trial):
            claims[kind].append(claim)
    arc = _fit(claims["arc"])
    # Lacking an arc says nothing in an opinion whose own arcs say nothing.
    return OpinionWeights(arc=arc, label=_fit(claims["label"]), no_arc=_fit(claims["no arc"]).of("") if arc.most else 0)


def _claims(trial: Trial) -> Iterator[tuple[str, _Claim]]:
    truth, said = ({arc[:2]: arc.label for arc in graph} for graph in (trial.truth.target, trial.said))
    chances = _chances(trial.prediction)
    for ends in sorted(truth.keys() | said.keys() | chances.keys()):
        if trial.truth.known is None or ends[1] in trial.truth.known:
            by_label = chances.get(ends, {})
            any_label = sum(by_label.values())
            if ends not in said:
                yield "no arc", _Claim("", 1 - any_label, ends not in truth)
                continue
            label = said[ends]
            yield "arc", _Claim(label, any_label, ends in truth)
            if ends in truth and any_label:
                yield "label", _Claim(label, by_label.get(label, 0) / any_label, truth[ends] == label)


def _chances(prediction: Prediction) -> dict[tuple[int, int], dict[str, float]]:
    """The probability of each listed arc's labels. If opinions had a say in it, the members' mean is used."""
    chances: dict[tuple[int, int], dict[str, float]] = {}
    for option in prediction.options:
        chance = fmean(option.by_member) if prediction.dissent else option.probability
        chances.setdefault((option.head, option.dependent), {})[option.label] = chance
    for head, dependent, label in prediction.graph:
        chances.setdefault((head, dependent), {label: prediction.confidence[dependent - 1]})
    return chances


def _fit(claims: Sequence[_Claim]) -> LabelWeights:
    """Logistic regression, with the committee's log-odds as the offset."""
    if not claims:
        return LabelWeights()
    names, numbers = np.unique([without_subtype(claim.label) for claim in claims], return_inverse=True)
    offsets = logit(np.clip([claim.expected for claim in claims], _UNLISTED, 1 - _UNLISTED))
    right = np.array([claim.is_right for claim in claims], dtype=float)
    spreads = np.array([_SPREAD, *[_LABEL_SPREAD] * len(names)])

    def loss(weights: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        odds = offsets + weights[0] + weights[1:][numbers]
        by_label = np.bincount(numbers, expit(odds) - right, len(names))
        value = (np.logaddexp(0, odds) - right * odds).sum() + ((weights / spreads) ** 2).sum() / 2
        return value, np.array([by_label.sum(), *by_label]) + weights / spreads**2

    found = minimize(loss, np.zeros(len(spreads)), jac=True, method="L-BFGS-B").x
    # An opinion that is reliably wrong is ignored, and not inverted.
    usual, own = max(0.0, found[0]), np.maximum(0, found[0] + found[1:])
    odds = offsets + own[numbers]
    gain = (np.logaddexp(0, offsets) - np.logaddexp(0, odds) + right * own[numbers]).sum()
    if gain < _LEAST_GAIN + np.count_nonzero(own) / 4:
        return LabelWeights()
    return LabelWeights(usual=round(usual, 2), by_label=dict(zip(names.tolist(), own.round(2).tolist(), strict=True)))
