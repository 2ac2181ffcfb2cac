"""An outside opinion as a voice in the committee. It abstains where it has no sentence, and must earn its weight."""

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
from g2g_core.models.member import Batch, Floats, Scores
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

    def scores(self, batch: Batch) -> Scores:
        arcs = np.zeros(batch.possible_arcs.shape, dtype=np.float32)
        numbers, said = {label: at for at, label in enumerate(self.labels)}, {}
        for row, pair in enumerate(batch.pairs):
            if (graph := self.graphs.get(sentence_key(pair))) is not None:
                arcs[row] = -self.weights.no_arc
                for head, dependent, label in self.templates.abstract(pair.with_target(graph)):
                    arcs[row, dependent, head] = self.weights.arc.of(label)
                    if label in numbers:
                        said[row, dependent, head] = numbers[label], self.weights.label.of(label)

        def labels(places: Ints) -> Floats:
            scores = np.zeros((len(places), len(numbers)), dtype=np.float32)
            for at, place in enumerate(places.tolist()):
                if found := said.get(tuple(place)):
                    scores[at, found[0]] = found[1]
            return scores

        return Scores(arcs, labels)

    def dissent(self, pair: Pair, graph: Graph) -> list[float] | None:
        """For each word, up to 1 if it would give the word other arcs than the graph does. None if it abstains."""
        if (own := self.graphs.get(sentence_key(pair))) is None:
            return None
        differing, arcs = changed_nodes(own, graph), own.incoming()

        def trust(node: int) -> float:
            weights = [max(self.weights.arc.of(arc.label), self.weights.label.of(arc.label)) for arc in arcs[node]]
            return min(1.0, max(weights, default=self.weights.no_arc) / _FULL_TRUST)

        return [trust(node) if node in differing else 0.0 for node in range(1, len(pair.sentence.words) + 1)]


class Trial(NamedTuple):
    """A sentence that people decided, with what the opinion says, and what parsers said that had not learned it."""

    truth: Pair
    said: Graph
    guess: Prediction


class _Claim(NamedTuple):
    label: str
    expected: float  # the committee's probability that it is right
    is_right: bool


def fit_opinion(trials: Iterable[Trial]) -> OpinionWeights:
    """An opinion counts as far as it is right more often than the committee would have thought."""
    claims: dict[str, list[_Claim]] = {"arc": [], "label": [], "no arc": []}
    for trial in trials:
        for kind, claim in _claims(trial):
            claims[kind].append(claim)
    arc = _fit(claims["arc"])
    # Lacking an arc says nothing in an opinion whose own arcs say nothing.
    return OpinionWeights(arc=arc, label=_fit(claims["label"]), no_arc=_fit(claims["no arc"]).of("") if arc.most else 0)


def _claims(trial: Trial) -> Iterator[tuple[str, _Claim]]:
    truth, said = ({arc[:2]: arc.label for arc in graph} for graph in (trial.truth.target, trial.said))
    chances = _chances(trial.guess)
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


def _chances(guess: Prediction) -> dict[tuple[int, int], dict[str, float]]:
    """Of each listed arc. Where opinions had a say in the guess, only the parsers' own are free of them."""
    chances: dict[tuple[int, int], dict[str, float]] = {}
    for option in guess.options:
        chance = fmean(option.by_member) if guess.dissent else option.probability
        chances.setdefault((option.head, option.dependent), {})[option.label] = chance
    for head, dependent, label in guess.graph:
        chances.setdefault((head, dependent), {label: guess.confidence[dependent - 1]})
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
    # Being wrong on purpose earns nothing: no weight falls below 0.
    usual, own = max(0.0, found[0]), np.maximum(0, found[0] + found[1:])
    odds = offsets + own[numbers]
    gain = (np.logaddexp(0, offsets) - np.logaddexp(0, odds) + right * own[numbers]).sum()
    if gain < _LEAST_GAIN + np.count_nonzero(own) / 4:
        return LabelWeights()
    return LabelWeights(usual=round(usual, 2), by_label=dict(zip(names.tolist(), own.round(2).tolist(), strict=True)))
