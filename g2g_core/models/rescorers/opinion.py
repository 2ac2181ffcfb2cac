"""An outside parser's graphs or a language model's answers as a rescorer, and the fitting of its weights.

An opinion raises the log-odds of what it says: each arc, its label, and the lack of any other arc into that word. It
abstains on the sentences and words that it does not cover. Its weights are zero unless it proves right, on sentences
that people decided, more often than the committee expected.
"""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import scipy
from numpy.typing import NDArray
from pydantic import BaseModel

from g2g_core.graphs.graph import Arc, Graph, changed_nodes
from g2g_core.graphs.guideline import without_subtype
from g2g_core.graphs.pair import Pair
from g2g_core.graphs.prediction import Answer, Prediction
from g2g_core.models.features import Ints
from g2g_core.models.member import Batch, Floats
from g2g_core.models.templates import Templates

_UNLISTED = 0.005  # the probability of an arc or a label that the committee did not list
_SPREAD, _LABEL_SPREAD = 3.0, 0.8  # how far a weight may stray from 0, and one label's from the others'
_SLOPE_SPREAD = 0.5  # how far the slope may stray from 1
_BOUND = float(np.log((1 - _UNLISTED) / _UNLISTED))
_LEAST_GAIN = 3.0  # in log-likelihood; chance seldom gives as much
_STANDARD_ERRORS = 2  # by which its senses must be better
_FULL_TRUST = 3.0
_DEFERENCE = 2.0  # see `OpinionWeights.deferring`


class LabelWeights(BaseModel, frozen=True):
    usual: float = 0
    by_label: dict[str, float] = {}  # without subtypes
    slope: float = 1  # what the committee's own log-odds still count for, once the opinion has spoken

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
    no_arc_slope: float = 1
    senses: float = 0  # the share of the parsers' wrong senses that it mends, net; if any, its own take their place

    @property
    def counts(self) -> bool:
        return self.arc.most > 0 or self.label.most > 0 or self.senses > 0

    def deferring(self) -> "OpinionWeights":
        """Raised, for an opinion that is better than the parsers. A label that has earned nothing still has nothing.

        Weights from a hundred sentences are too rough for a vote to beat such an opinion alone: on validation data,
        the parsers lost three times as many of the disputes that the fitted weights gave them as they won.
        """

        def raised(own: LabelWeights) -> LabelWeights:
            by_label = {label: round(_DEFERENCE * weight, 2) for label, weight in own.by_label.items()}
            return own.model_copy(update={"usual": round(_DEFERENCE * own.usual, 2), "by_label": by_label})

        arc = raised(self.arc)
        changed = {"arc": arc, "label": raised(self.label), "no_arc": arc.usual, "no_arc_slope": arc.slope}
        return self.model_copy(update=changed)


def sentence_key(pair: Pair) -> Hashable:
    return pair.sentence.id, hash(pair.sentence.forms)


def _revised(odds: NDArray[Any], slope: float, weight: NDArray[Any] | float) -> NDArray[Any]:
    """The log-odds of a claim, given the committee's. They are bounded, since its smallest chances are too small."""
    raised = np.maximum(odds, slope * np.clip(odds, -_BOUND, _BOUND) + weight)
    return np.where(np.greater(weight, 0), raised, odds)


def _raise(scores: Floats, at: int, slope: float, weight: float) -> None:
    """In place, for one of several choices that compete in a softmax."""
    others = scipy.special.logsumexp(np.delete(scores, at)) if len(scores) > 1 else 0
    scores[at] = others + _revised(scores[at] - others, slope, weight)


@dataclass(frozen=True)
class Opinion:
    name: str
    answers: Mapping[Hashable, Answer]  # by `sentence_key`
    weights: OpinionWeights
    labels: Sequence[str]  # the committee's, as are the templates
    templates: Templates
    one_head: bool  # whether a word's heads compete

    def rescore_arcs(self, batch: Batch, candidates: Ints, scores: Floats, by_member: Sequence[Floats]) -> Floats:
        new, weights = scores.copy(), self.weights
        for row, words, arcs in self._answers_for(batch):
            if self.one_head:
                for head, word, label in arcs:
                    _raise(new[row, word], head, weights.arc.slope, weights.arc.of(label))
                continue
            new[row, words] = -_revised(-scores[row, words], weights.no_arc_slope, weights.no_arc)
            heads, nodes = [arc.head for arc in arcs], [arc.dependent for arc in arcs]
            own = np.array([weights.arc.of(arc.label) for arc in arcs])
            new[row, nodes, heads] = _revised(scores[row, nodes, heads], weights.arc.slope, own)
        return new

    def rescore_labels(self, batch: Batch, candidates: Ints, scores: Floats, by_member: Sequence[Floats]) -> Floats:
        said = {(row, node, head): label for row, _, arcs in self._answers_for(batch) for head, node, label in arcs}
        found = [(at, said[key]) for at, key in enumerate(map(tuple, candidates.tolist())) if key in said]
        if not found or len(self.labels) == 1:
            return scores
        rows, columns = [at for at, _ in found], [self._numbers[label] for _, label in found]
        new = scores.copy()
        new[rows, columns] = -np.inf
        others, own = (
            scipy.special.logsumexp(new[rows], axis=1),
            np.array([self.weights.label.of(label) for _, label in found]),
        )
        new[rows, columns] = others + _revised(scores[rows, columns] - others, self.weights.label.slope, own)
        return new

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {label: at for at, label in enumerate(self.labels)}

    def _answers_for(self, batch: Batch) -> Iterator[tuple[int, list[int], list[Arc]]]:
        """The batch's rows that it covers, each with the words that it has a say on, and their arcs as templates.

        It has none on a word to which it gives a label that the committee cannot choose.
        """
        for row, pair in enumerate(batch.pairs):
            if answer := self.answers.get(sentence_key(pair)):
                graph = self.templates.abstract(pair.with_target(answer.graph))
                unknown = {arc.dependent for arc in graph if arc.label not in self._numbers}
                words = [word for word in range(1, batch.lengths[row]) if answer.covers(word) and word not in unknown]
                yield row, words, [arc for arc in graph if arc.dependent in words]

    def senses_for(self, answer: Answer, graph: Graph) -> dict[int, str]:
        """The graph's senses, but the opinion's on the words that it covers if those have proved better."""
        return dict((answer.over(graph) if self.weights.senses else graph).senses)

    def dissent(self, answer: Answer, graph: Graph, size: int) -> list[float]:
        """For each word, 0 if it agrees with the graph there or abstains, or else its weight scaled to 0–1."""
        differing, arcs = changed_nodes(answer.over(graph), graph), answer.graph.incoming()

        def trust(node: int) -> float:
            weights = [max(self.weights.arc.of(arc.label), self.weights.label.of(arc.label)) for arc in arcs[node]]
            return min(1.0, max(weights, default=self.weights.no_arc) / _FULL_TRUST)

        return [trust(node) if node in differing else 0.0 for node in range(1, size + 1)]


class Case(NamedTuple):
    """A decided sentence, with the opinion's answer and the prediction of parsers that had not trained on it."""

    truth: Pair
    said: Answer
    prediction: Prediction


class _Claim(NamedTuple):
    """One thing that an opinion says of a pair of words: an arc, its label, or no arc."""

    label: str
    expected: float  # the committee's probability that it is right
    is_right: bool


def fit_opinion(cases: Sequence[Case]) -> OpinionWeights:
    """Fits one logistic regression for each sort of claim."""
    claims: dict[str, list[_Claim]] = {"arc": [], "label": [], "no arc": []}
    for case in cases:
        for kind, claim in _claims(case):
            claims[kind].append(claim)
    arc = _fit(claims["arc"])
    # Lacking an arc says nothing in an opinion whose own arcs say nothing.
    no_arc = _fit(claims["no arc"]) if arc.most else LabelWeights()
    label, senses = _fit(claims["label"]), _gain_in_senses(cases)
    return OpinionWeights(arc=arc, label=label, no_arc=no_arc.of(""), no_arc_slope=no_arc.slope, senses=senses)


def _gain_in_senses(cases: Iterable[Case]) -> float:
    """0 unless it passes a sign test on the words to which it gives another sense than the parsers do."""
    wins = losses = wrong = 0
    for truth, said, prediction in (case for case in cases if case.truth.target.senses):
        right, theirs, ours = (dict(graph.senses) for graph in (truth.target, said.graph, prediction.graph))
        for word in right | theirs | ours:
            if said.covers(word) and (truth.known is None or word in truth.known):
                is_theirs, is_ours = theirs.get(word) == right.get(word), ours.get(word) == right.get(word)
                wins, losses, wrong = (
                    wins + (is_theirs > is_ours),
                    losses + (is_ours > is_theirs),
                    wrong + (not is_ours),
                )
    return round((wins - losses) / wrong, 3) if wins - losses > _STANDARD_ERRORS * (wins + losses) ** 0.5 else 0


def _claims(case: Case) -> Iterator[tuple[str, _Claim]]:
    truth, said = ({arc[:2]: arc.label for arc in graph} for graph in (case.truth.target, case.said.graph))
    chances = _chances(case.prediction)
    for ends in sorted(truth.keys() | said.keys() | chances.keys()):
        if case.said.covers(ends[1]) and (case.truth.known is None or ends[1] in case.truth.known):
            by_label = chances.get(ends, {})
            any_label = sum(by_label.values())
            if ends not in said:
                # Of the pairs that nobody lists, only those with a true arc would come here, and tilt the fit.
                if any_label:
                    yield "no arc", _Claim("", 1 - any_label, ends not in truth)
                continue
            label = said[ends]
            yield "arc", _Claim(label, any_label, ends in truth)
            if ends in truth and any_label:
                yield "label", _Claim(label, by_label.get(label, 0) / any_label, truth[ends] == label)


def _chances(prediction: Prediction) -> dict[tuple[int, int], dict[str, float]]:
    """The probability of each listed arc's labels."""
    chances: dict[tuple[int, int], dict[str, float]] = {}
    for option in (one for one in prediction.options if not Arc(*one[:3]).sense):
        chances.setdefault((option.head, option.dependent), {})[option.label] = option.probability
    for head, dependent, label in prediction.graph:
        chances.setdefault((head, dependent), {label: prediction.confidence[dependent - 1]})
    return chances


def _fit(claims: Sequence[_Claim]) -> LabelWeights:
    """Logistic regression on the committee's log-odds, with an intercept for each label."""
    if not claims:
        return LabelWeights()
    names, numbers = np.unique([without_subtype(claim.label) for claim in claims], return_inverse=True)
    offsets = scipy.special.logit(np.clip([claim.expected for claim in claims], _UNLISTED, 1 - _UNLISTED))
    right = np.array([claim.is_right for claim in claims], dtype=float)
    spreads = np.array([_SLOPE_SPREAD, _SPREAD, *[_LABEL_SPREAD] * len(names)])

    def loss(weights: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        odds = (1 + weights[0]) * offsets + weights[1] + weights[2:][numbers]
        by_label = np.bincount(numbers, excess := scipy.special.expit(odds) - right, len(names))
        value = (np.logaddexp(0, odds) - right * odds).sum() + ((weights / spreads) ** 2).sum() / 2
        return value, np.array([excess @ offsets, by_label.sum(), *by_label]) + weights / spreads**2

    found = scipy.optimize.minimize(loss, np.zeros(len(spreads)), jac=True, method="L-BFGS-B").x
    # An opinion that is reliably wrong is ignored, and not inverted.
    slope, usual, own = max(0.0, 1 + found[0]), max(0.0, found[1]), np.maximum(0, found[1] + found[2:])
    odds = _revised(offsets, slope, own[numbers])
    gain = (np.logaddexp(0, offsets) - np.logaddexp(0, odds) + right * (odds - offsets)).sum()
    if gain < _LEAST_GAIN + np.count_nonzero(own) / 4:
        return LabelWeights()
    by_label = dict(zip(names.tolist(), own.round(2).tolist(), strict=True))
    return LabelWeights(usual=round(usual, 2), by_label=by_label, slope=round(slope, 2))
