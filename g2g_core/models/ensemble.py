"""Weigh the members' scores, and decode a graph for the committee and for each member.

Trained parsers with all that they need to convert a sentence.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, softmax

from g2g_core.formats.disk_list import chunks
from g2g_core.graphs.constraints import Checker
from g2g_core.graphs.graph import ROOT, Arc, Graph
from g2g_core.graphs.guideline import Guideline
from g2g_core.graphs.pair import Pair
from g2g_core.graphs.prediction import Option, Prediction
from g2g_core.graphs.renames import Renamings
from g2g_core.models.config import Progress, Settings, no_progress
from g2g_core.models.decoding import Candidates, choose_arcs, obey
from g2g_core.models.features import Ints, Vocabulary
from g2g_core.models.kinds import KINDS
from g2g_core.models.member import IMPOSSIBLE, Batch, Floats, Member, ModelConfig, Scores, SoftLabels
from g2g_core.models.rescorers.kernel import KernelRescorer
from g2g_core.models.templates import Filler, Templates
from g2g_core.models.weights import Weights, doubtful_arcs, doubtful_labels, fit_weights

_SURE = 0.98  # no options are listed for a word above this confidence
_LEAST_OPTION = 0.02
_LEAST_MEMBERS_OPTION = 0.15


@dataclass(frozen=True)
class _Verdicts:
    """For each voice (the committee, then each member) and each candidate arc."""

    arcs: Ints  # [candidates, 3] sentence, dependent, head
    choices: Ints  # [voices, candidates] a label, or -1 for no arc
    probability: Floats  # [voices, candidates, labels] of the arc with that label
    overruled: NDArray[np.bool_]  # [candidates] whether a constraint changed the committee's choice
    confidence: NDArray[np.float64]  # [sentences, nodes] the committee's
    graphs: list[Graph]  # the committee's


@dataclass(frozen=True, kw_only=True)
class Ensemble:
    members: Mapping[str, Member]
    analogy: KernelRescorer | None
    weights: Weights
    evidence: Sequence[Callable[[Batch], Scores]]  # from outside the committee, and already weighed
    labels: tuple[str, ...]
    guideline: Guideline
    templates: Templates

    def predict(self, batch: Batch) -> list[Prediction]:
        fillers = [Filler(self.templates, pair) for pair in batch.pairs]
        verdicts = self._judge(batch, fillers)
        members = [self._graphs_like(verdicts, choice, fillers) for choice in verdicts.choices[1:]]
        options = self._options(verdicts, fillers)
        for row, (graph, filler) in enumerate(zip(verdicts.graphs, fillers, strict=True)):
            for _, node, label in graph if filler.certainty else ():
                verdicts.confidence[row, node] *= filler.certainty.get((node, label), 1)
        confidence = verdicts.confidence.round(6).tolist()
        return [
            Prediction(
                verdicts.graphs[row],
                tuple(confidence[row][1:length]),
                {name: graphs[row] for name, graphs in zip(self.members, members, strict=True)},
                tuple(options[row]),
            )
            for row, length in enumerate(batch.lengths.tolist())
        ]

    def teach(self, batch: Batch) -> list[SoftLabels]:
        """The committee's probabilities; or its choice, where a constraint has overruled them."""
        verdicts = self._judge(batch, [Filler(self.templates, pair) for pair in batch.pairs])
        chosen = verdicts.choices[0, :, None] == np.arange(len(self.labels))
        whole = np.where(verdicts.overruled[:, None], chosen, verdicts.probability[0])
        main = np.where(whole >= _LEAST_OPTION, whole, 0)
        main *= (whole.sum(axis=1) / main.sum(axis=1).clip(_LEAST_OPTION))[:, None]
        candidate, label = main.nonzero()
        sentence, dependent, head = verdicts.arcs[candidate].T
        ends = np.searchsorted(sentence, np.arange(1, len(batch.pairs)))
        arcs, probability = np.column_stack([head, dependent, label]), main[candidate, label]
        return list(map(SoftLabels, np.split(arcs, ends), np.split(probability, ends)))

    @property
    def _one_head(self) -> bool:
        return self.guideline.rules.single_head and self.guideline.rules.connected

    def _arc_probability(self, scores: Floats) -> Floats:
        probability: Floats = softmax(scores, axis=-1) if self._one_head else expit(scores)
        return probability

    def _judge(self, batch: Batch, fillers: Sequence[Filler]) -> _Verdicts:
        arcs, choices, arc_scores, label_scores = self._score(batch)
        places = tuple(arcs.T)
        arc_probability, label_probability = self._arc_probability(arc_scores), softmax(label_scores, axis=-1)
        probability = label_probability * arc_probability[:, *places, None]
        if self.weights.threshold is None:
            gains = arc_scores[0, *places, None] + (label_scores[0] - label_scores[0].max(axis=1, keepdims=True))
        else:
            gains = probability[0] - np.float32(self.weights.threshold)
        gains[label_scores[0] <= IMPOSSIBLE] = IMPOSSIBLE
        best = np.full(batch.possible_arcs.shape, IMPOSSIBLE, dtype=np.float32)
        best[places] = gains.max(axis=1)
        kept = choose_arcs(best, batch.lengths, self.guideline.rules)[places]
        free = np.where(kept, label_scores[0].argmax(axis=1), -1)
        choices[0], graphs = self._constrained(batch, arcs, gains, free, fillers)

        right = np.ones_like(best) if self._one_head else 1 - arc_probability[0]
        chosen = np.flatnonzero(choices[0] >= 0)
        right[tuple(arcs[chosen].T)] = probability[0, chosen, choices[0, chosen]]
        return _Verdicts(arcs, choices, probability, choices[0] != free, right.prod(axis=-1).astype(np.float64), graphs)

    def _score(self, batch: Batch) -> tuple[Ints, Ints, Floats, Floats]:
        """The candidates, and for each voice its choices, its scores of all pairs, and those of candidates' labels."""
        scored, outside = [one.scores(batch) for one in self.members.values()], [one(batch) for one in self.evidence]
        mixture, own_arcs = self.weights.members, [one.arcs for one in scored]
        added_arcs = sum((one.arcs for one in outside), np.zeros_like(own_arcs[0]))
        mixed_arcs = mixture.mix_arcs(own_arcs)
        arc_scores = np.where(batch.possible_arcs, [mixed_arcs + added_arcs, *own_arcs], np.float32(IMPOSSIBLE))
        kept = np.stack([choose_arcs(voice, batch.lengths, self.guideline.rules) for voice in arc_scores])

        # Labels are scored only for arcs that are kept, or nearly.
        likely = (self._arc_probability(arc_scores[0]) >= _LEAST_OPTION) & batch.possible_arcs
        arcs = np.argwhere(kept.any(axis=0) | likely)
        own_labels = [one.labels(arcs) for one in scored]
        mixed_labels = mixture.mix_labels(own_labels)
        if self.analogy and (both := self.weights.with_analogy):
            asked = arcs[doubtful_arcs(arcs, mixed_arcs[tuple(arcs.T)])]
            at = tuple(asked.T)
            voices = [*(own[at] for own in own_arcs), self.analogy.arcs(batch, asked)]
            arc_scores[0, *at] = both.mix_arcs(voices) + added_arcs[at]
            rows = doubtful_labels(arcs, mixed_labels)
            voices = [*(own[rows] for own in own_labels), self.analogy.labels(batch, arcs[rows])]
            mixed_labels[rows] = both.mix_labels(voices)
        label_scores = np.stack([sum((one.labels(arcs) for one in outside), mixed_labels), *own_labels])
        label_scores = self._keep_root_label_for_tops(label_scores, arcs[:, 2])
        return arcs, np.where(kept[:, *arcs.T], label_scores.argmax(axis=-1), -1), arc_scores, label_scores

    def _keep_root_label_for_tops(self, scores: Floats, head: Ints) -> Floats:
        is_root_label = np.array([label == self.guideline.root_label for label in self.labels])
        if not is_root_label.any():
            return scores
        return np.where((head == ROOT)[:, None] == is_root_label, scores, np.float32(IMPOSSIBLE))

    @cached_property
    def _checker(self) -> Checker:
        return Checker(self.guideline.constraints)

    def _constrained(
        self, batch: Batch, arcs: Ints, gains: Floats, free: Ints, fillers: Sequence[Filler]
    ) -> tuple[Ints, list[Graph]]:
        choice, graphs = free.copy(), self._graphs(arcs, free, fillers, np.arange(len(fillers)))
        starts = np.searchsorted(arcs[:, 0], np.arange(len(fillers) + 1))
        for row, pair in enumerate(batch.pairs if self.guideline.constraints else ()):
            if self._checker.breaches(pair.with_target(graphs[row])):
                own = slice(starts[row], starts[row + 1])
                candidates = Candidates(arcs[own, 1:], gains[own], batch.lengths[row])
                choice[own], graphs[row] = self._repaired(pair, candidates, free[own], fillers[row])
        return choice, list(graphs.values())

    def _repaired(self, pair: Pair, candidates: Candidates, free: Ints, filler: Filler) -> tuple[Ints, Graph]:
        ends = [(head, dependent) for dependent, head in candidates.arcs.tolist()]

        def graph_of(choice: Ints) -> Graph:
            chosen = zip(ends, choice.tolist(), strict=True)
            return Graph(tuple(Arc(*at, filler.fill(self.labels[label], at[1])) for at, label in chosen if label >= 0))

        def conflicts(choice: Ints) -> list[list[tuple[int, bool]]]:
            return [
                [(ends.index(arc[:2]), at == 0 or constraint.kind == "once") for at, arc in enumerate(involved[:2])]
                for constraint, involved in self._checker.breaches(pair.with_target(graph_of(choice)))
            ]

        choice = obey(candidates, free, self.guideline.rules, conflicts)
        return choice, graph_of(choice)

    def _graphs(self, arcs: Ints, choice: Ints, fillers: Sequence[Filler], rows: Ints) -> dict[int, Graph]:
        found: dict[int, list[Arc]] = {row: [] for row in rows.tolist()}
        wanted = (choice >= 0) & np.isin(arcs[:, 0], rows)
        for row, dependent, head, label in np.column_stack([arcs, choice])[wanted].tolist():
            found[row].append(Arc(head, dependent, fillers[row].fill(self.labels[label], dependent)))
        return {row: Graph(tuple(own)) for row, own in found.items()}

    def _graphs_like(self, verdicts: _Verdicts, choice: Ints, fillers: Sequence[Filler]) -> list[Graph]:
        """A member that agrees with the committee on a sentence shares its graph."""
        own = self._graphs(verdicts.arcs, choice, fillers, np.unique(verdicts.arcs[choice != verdicts.choices[0], 0]))
        return [own.get(row, graph) for row, graph in enumerate(verdicts.graphs)]

    def _options(self, verdicts: _Verdicts, fillers: Sequence[Filler]) -> list[list[Option]]:
        (sentence, dependent, _), choices = verdicts.arcs.T, verdicts.choices
        doubtful = verdicts.confidence < _SURE
        disputed = (choices != choices[0]).any(axis=0)
        doubtful[sentence[disputed], dependent[disputed]] = True
        listed = np.flatnonzero(doubtful[sentence, dependent])

        probability = verdicts.probability[:, listed]
        favoured = (probability >= _LEAST_MEMBERS_OPTION) | (choices[:, listed, None] == np.arange(len(self.labels)))
        arc, label = ((probability[0] >= _LEAST_OPTION) | favoured.any(axis=0)).nonzero()
        places = np.column_stack([verdicts.arcs[listed[arc]], label]).tolist()
        chances = probability[:, arc, label].T.astype(np.float64).round(3).tolist()
        labels = self.labels
        options: list[list[Option]] = [[] for _ in fillers]
        for (row, node, head, number), (chance, *by_member) in zip(places, chances, strict=True):
            options[row].append(Option(head, node, fillers[row].fill(labels[number], node), chance, tuple(by_member)))
        return options


if TYPE_CHECKING:
    from g2g_core.models.encoder.frozen import FrozenEncoder

Item = TypeVar("Item")
Result = TypeVar("Result")
_FOLDS = 3


def frozen_encoder(settings: Settings, cache: Path | None) -> "FrozenEncoder | None":
    recipe = settings.recipe
    if recipe.fine_tune or not any(KINDS[name].is_neural for name in settings.members):
        return None
    from g2g_core.models.encoder.frozen import FrozenEncoder  # loads torch

    return FrozenEncoder(settings.encoder, layers=recipe.encoder_layers, cache=cache)


@dataclass(frozen=True, kw_only=True)
class Committee:
    basis: ModelConfig
    guideline: Guideline  # with the constraints that it obeys
    templates: Templates
    encoder: "FrozenEncoder | None"
    weights: Weights
    members: Mapping[str, Member] = field(default_factory=dict)
    analogy: KernelRescorer | None = None
    is_taught: bool = False  # whether its neural members have learned from a committee's guesses on the corpus
    evidence: Sequence[Callable[[Batch], Scores]] = ()  # added as it is to the weighted scores, and not saved
    renamings: Renamings = field(default_factory=Renamings)  # since it was trained; only what it predicts has them

    @property
    def present_guideline(self) -> Guideline:
        return self.renamings.guideline(self.guideline)

    @property
    def settings(self) -> Settings:
        return self.basis.settings

    @property
    def vocabulary(self) -> Vocabulary | None:
        return self.basis.vocabulary

    def read(self, pairs: Sequence[Pair], progress: Progress = no_progress) -> Batch:
        """As members read them: with the encoder's vectors, and with templates for the targets' labels."""
        vectors = self.encoder.vectors([pair.sentence.forms for pair in pairs], progress) if self.encoder else None
        abstracted = [pair.with_target(self.templates.abstract(pair)) if pair.target else pair for pair in pairs]
        return Batch(abstracted, vectors, self.vocabulary)

    def side_by_side(self, task: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        return self.encoder.side_by_side(task, items) if self.encoder else map(task, items)

    def predict(self, pairs: Iterable[Pair]) -> Iterator[Prediction]:
        """A prediction for each pair, in order. The pairs' targets are not looked at."""
        for chunk in chunks(pair.without_target() for pair in pairs):
            yield from map(self.renamings.prediction, self._ask(Ensemble.predict, self.read(chunk)))

    def teach(self, batch: Batch, progress: Callable[[float], None]) -> list[SoftLabels]:
        guesses: list[SoftLabels] = []
        for numbers in chunks(range(len(batch.pairs))):
            progress(numbers[0] / len(batch.pairs))
            guesses += self._ask(Ensemble.teach, batch.part(numbers))
        return guesses

    def _ask(self, question: Callable[[Ensemble, Batch], list[Result]], chunk: Batch) -> list[Result]:
        ensemble = Ensemble(
            members=self.members,
            analogy=self.analogy,
            weights=self.weights,
            evidence=self.evidence,
            labels=self.basis.labels,
            guideline=self.guideline,
            templates=self.templates,
        )

        def ask(numbers: list[int]) -> dict[int, Result]:
            return dict(zip(numbers, question(ensemble, chunk.part(numbers)), strict=True))

        answers: dict[int, Result] = {}
        for part in self.side_by_side(ask, chunk.parts()):
            answers |= part
        return [answers[number] for number in range(len(chunk.pairs))]

    def weighed(self, held_out: Sequence[Pair]) -> "Committee":
        """With weights fitted on sentences that no member has learned, or the usual ones if there are none."""
        if self.settings.is_plain:
            return self
        usual = Weights.usual(list(self.members), analogy=self.analogy is not None, taught=self.is_taught)
        if not held_out:
            return replace(self, weights=usual)
        members, labels = list(self.members.values()), self.basis.labels
        # On one thread, as all else, so that the number of cores changes nothing.
        [weights] = self.side_by_side(
            lambda batch: fit_weights(usual, members, self.analogy, batch, labels), [self.read(held_out)]
        )
        return replace(self, weights=weights)

    def predict_held_out(self, held_out: Sequence[Pair]) -> list[Prediction]:
        """For the sentences that the weights were fitted on: each is converted with weights from the others alone."""
        found: dict[int, Prediction] = {}
        for fold in range(_FOLDS):
            others = [pair for number, pair in enumerate(held_out) if number % _FOLDS != fold]
            guesses = self.weighed(others).predict(held_out[fold::_FOLDS])
            found.update(zip(range(fold, len(held_out), _FOLDS), guesses, strict=True))
        return [found[number] for number in range(len(held_out))]
