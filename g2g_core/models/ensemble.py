"""The trained committee: from sentences to predicted graphs, with their confidences and alternatives.

For each batch, the members' scores are mixed and rescored (`_score`), and a graph is decoded that obeys the guideline's
shape and constraints (`_decode`). A "scorer" here is the committee as a whole, at index 0, or one member.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import numpy as np
import scipy
from numpy.typing import NDArray

from g2g_core.formats.disk_list import chunks
from g2g_core.graphs.constraints import Checker
from g2g_core.graphs.graph import ROOT, Arc, Graph
from g2g_core.graphs.guideline import Guideline
from g2g_core.graphs.lexicon import Lexicon
from g2g_core.graphs.pair import Pair
from g2g_core.graphs.prediction import Advice, Option, Prediction
from g2g_core.graphs.renames import Renamings
from g2g_core.models.config import Progress, Settings, no_progress
from g2g_core.models.decoding import Candidates, choose_arcs, obey
from g2g_core.models.features import Ints, Vocabulary
from g2g_core.models.kinds import KINDS, is_plain_average, kinds_of
from g2g_core.models.member import IMPOSSIBLE, Batch, Floats, Mask, Member, ModelConfig, Rescorer, SoftLabels
from g2g_core.models.predicates.model import Predicates
from g2g_core.models.predicates.roles import with_entries
from g2g_core.models.predicates.senses import Chances
from g2g_core.models.rescorers.kernel import KernelModel, KernelRescorer
from g2g_core.models.templates import Filler, Templates
from g2g_core.models.weights import Weights, fit_weights

if TYPE_CHECKING:
    from g2g_core.models.encoder.frozen import FrozenEncoder

Item = TypeVar("Item")
Result = TypeVar("Result")
_FOLDS = 3
_SURE = 0.98  # no options are listed for a word above this confidence
# From held-out F1 to the least confidence in each word of a plain sentence. Any less would cost over 0.1 LF.
_PLAIN = (0.985, 0.992), (0.9, 0.75)
_LEAST_OPTION = 0.02  # the probability from which an arc is a candidate
_FORBIDDEN = np.float32(100)  # off an arc that its head's sense does not take; the guideline's shape may still need it
_LEAST_MEMBERS_OPTION = 0.15  # one member's probability, from which an arc is listed as an option


@dataclass(frozen=True)
class _Decoded:
    """A batch's candidate arcs, with each scorer's choices and probabilities."""

    arcs: Ints  # [candidates, 3] sentence, dependent, head
    choices: Ints  # [scorers, candidates] a label, or -1 for no arc
    probability: Floats  # [scorers, candidates, labels] of the arc with that label
    overruled: NDArray[np.bool_]  # [candidates] whether a constraint changed the committee's choice
    confidence: NDArray[np.float64]  # [sentences, nodes] the committee's
    graphs: list[Graph]  # the committee's
    unadvised: dict[int, Graph]  # its graphs without its `rescorers`, if it has any
    senses: list[Chances]  # for each sentence, if it has `predicates`


class _Scored(NamedTuple):
    """A batch's candidate arcs, with each scorer's choices and scores."""

    arcs: Ints
    choices: Ints  # the committee's own row is for `_decode` to fill
    arc_scores: Floats  # [scorers, sentences, dependent, head]
    label_scores: Floats  # [scorers, candidates, labels]
    advised: tuple[Floats, Floats]  # the committee's two after its `rescorers`


@dataclass(frozen=True, kw_only=True)
class Committee:
    """Trained members, with all else that it takes to convert a sentence."""

    config: ModelConfig
    guideline: Guideline  # with the constraints that it obeys
    templates: Templates
    encoder: "FrozenEncoder | None"
    weights: Weights
    members: Mapping[str, Member] = field(default_factory=dict)
    kernel: KernelModel | None = None
    lexicon: Lexicon = field(default_factory=Lexicon)  # the members read its entries as features of words
    predicates: Predicates | None = None  # if there are senses or a lexicon
    is_distilled: bool = False  # whether its neural members have trained on soft labels
    rescorers: Sequence[Rescorer] = ()  # opinions: they sway its choices but not its probabilities; not saved
    renamings: Renamings = field(default_factory=Renamings)  # of labels since training; applied to its predictions

    @property
    def present_guideline(self) -> Guideline:
        """With the labels as they are called now."""
        return self.renamings.guideline(self.guideline)

    @property
    def settings(self) -> Settings:
        return self.config.settings

    @property
    def vocabulary(self) -> Vocabulary | None:
        return self.config.vocabulary

    @property
    def labels(self) -> tuple[str, ...]:
        return self.config.labels

    def read(self, pairs: Sequence[Pair], progress: Progress = no_progress) -> Batch:
        """A batch for the members: with the encoder's vectors, the lexicon's entries, and templates for labels."""
        vectors = self.encoder.vectors([pair.sentence.forms for pair in pairs], progress) if self.encoder else None
        abstracted = [pair.with_target(self.templates.abstract(pair)) if pair.target else pair for pair in pairs]
        return Batch(with_entries(abstracted, self.lexicon), vectors, self.vocabulary)

    def side_by_side(self, task: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """Like `map`, but on all cores if there is a frozen encoder."""
        return self.encoder.side_by_side(task, items) if self.encoder else map(task, items)

    def predict(self, pairs: Iterable[Pair]) -> Iterator[Prediction]:
        """A prediction for each pair, in order. The pairs' targets are not looked at."""
        for chunk in chunks(pair.without_target() for pair in pairs):
            yield from map(self.renamings.prediction, self._in_parts(self._predictions, self.read(chunk)))

    def plain_cases(self, chunk: Sequence[Pair]) -> dict[int, Prediction]:
        """By place, the predictions of which the members that need no encoder are sure.

        Only an easy task has enough of them to be worth this first look.
        """
        quick = {name: member for name, member in self.members.items() if not KINDS[name].is_neural}
        if not (self.weights.is_easy and quick and self.encoder) or self.predicates or self.rescorers:
            return {}
        weights = Weights.equal(list(quick)).model_copy(update={"threshold": self.weights.threshold})
        alone = replace(self, members=quick, kernel=None, encoder=None, weights=weights)
        found, least = self._in_parts(alone._predictions, alone.read(chunk)), np.interp(self.weights.f1, *_PLAIN)
        return {at: self.renamings.prediction(one) for at, one in enumerate(found) if min(one.confidence) >= least}

    def soft_labels(self, batch: Batch, progress: Callable[[float], None]) -> list[SoftLabels]:
        """Training targets for distilling the committee into its members."""
        found: list[SoftLabels] = []
        for numbers in chunks(range(len(batch.pairs))):
            progress(numbers[0] / len(batch.pairs))
            found += self._in_parts(self._soft_labels, batch.part(numbers))
        return found

    def weighed(self, held_out: Sequence[Pair]) -> "Committee":
        """A copy with weights fitted on sentences that no member has learned, or default ones if there are none."""
        if is_plain_average(self.settings):
            return self
        usual = Weights.usual(list(self.members), kernel=self.kernel is not None, distilled=self.is_distilled)
        if not held_out:
            return replace(self, weights=usual)
        members = list(self.members.values())
        # A task runs on one thread, so the number of cores cannot change the weights.
        [weights] = self.side_by_side(
            lambda batch: fit_weights(usual, members, self.kernel, batch, self.labels), [self.read(held_out)]
        )
        return replace(self, weights=weights)

    def predict_held_out(self, held_out: Sequence[Pair]) -> list[Prediction]:
        """Cross-validated predictions: each fold is converted with weights that are fitted on the other folds."""
        found: dict[int, Prediction] = {}
        for fold in range(_FOLDS):
            others = [pair for number, pair in enumerate(held_out) if number % _FOLDS != fold]
            predictions = self.weighed(others).predict(held_out[fold::_FOLDS])
            found.update(zip(range(fold, len(held_out), _FOLDS), predictions, strict=True))
        return [found[number] for number in range(len(held_out))]

    def _in_parts(self, task: Callable[[Batch], list[Result]], chunk: Batch) -> list[Result]:
        """Runs a task on groups of sentences of similar length, and gives its results in the chunk's order."""

        def run(numbers: list[int]) -> dict[int, Result]:
            return dict(zip(numbers, task(chunk.part(numbers)), strict=True))

        results: dict[int, Result] = {}
        for part in self.side_by_side(run, chunk.parts()):
            results |= part
        return [results[number] for number in range(len(chunk.pairs))]

    def _predictions(self, batch: Batch) -> list[Prediction]:
        fillers = [Filler(self.templates, pair) for pair in batch.pairs]
        decoded = self._decode(batch, fillers)
        members = [self._graphs_like(decoded, choice, fillers) for choice in decoded.choices[1:]]
        options = self._options(decoded, fillers)
        for row, (graph, filler) in enumerate(zip(decoded.graphs, fillers, strict=True)):
            for _, node, label in graph if filler.certainty else ():
                decoded.confidence[row, node] *= filler.certainty.get((node, label), 1)
        confidence = decoded.confidence.round(6).tolist()
        predictions = [
            Prediction(
                decoded.graphs[row],
                tuple(confidence[row][1:length]),
                {name: graphs[row] for name, graphs in zip(self.members, members, strict=True)},
                tuple(options[row]),
                advice=Advice(decoded.unadvised[row]) if decoded.unadvised else None,
            )
            for row, length in enumerate(batch.lengths.tolist())
        ]
        return list(map(self.predicates.with_senses, predictions, decoded.senses)) if self.predicates else predictions

    def _soft_labels(self, batch: Batch) -> list[SoftLabels]:
        """The committee's probabilities, or its hard choice where a constraint overruled them."""
        decoded = self._decode(batch, [Filler(self.templates, pair) for pair in batch.pairs])
        chosen = decoded.choices[0, :, None] == np.arange(len(self.labels))
        whole = np.where(decoded.overruled[:, None], chosen, decoded.probability[0])
        main = np.where(whole >= _LEAST_OPTION, whole, 0)
        main *= (whole.sum(axis=1) / main.sum(axis=1).clip(_LEAST_OPTION))[:, None]
        candidate, label = main.nonzero()
        sentence, dependent, head = decoded.arcs[candidate].T
        ends = np.searchsorted(sentence, np.arange(1, len(batch.pairs)))
        arcs, probability = np.column_stack([head, dependent, label]), main[candidate, label]
        return list(map(SoftLabels, np.split(arcs, ends), np.split(probability, ends)))

    @property
    def one_head(self) -> bool:
        """Whether the target is a tree, so that a word's heads compete in a softmax."""
        return self.guideline.rules.single_head and self.guideline.rules.connected

    def _arc_probability(self, scores: Floats) -> Floats:
        probability: Floats = scipy.special.softmax(scores, axis=-1) if self.one_head else scipy.special.expit(scores)
        return probability

    def _decode(self, batch: Batch, fillers: Sequence[Filler]) -> _Decoded:
        """Chooses the committee's arcs and labels. A word's confidence is the chance that all its choices are right."""
        arcs, choices, arc_scores, label_scores, advised = self._score(batch)
        probability, unadvised = self._probability(arcs, arc_scores, label_scores), {}
        senses, forbidden = self._senses(batch, arcs, probability[0])
        gains, free = self._choose(batch, arcs, arc_scores[0], label_scores[0], probability[0], forbidden)
        if self.rescorers:
            unadvised = self._graphs(arcs, free, fillers, np.arange(len(fillers)))
            senses, forbidden = self._senses(batch, arcs, swayed := self._probability(arcs, *advised))
            forbidden &= swayed <= probability[0] + _LEAST_OPTION  # an opinion may know better than the lexicon
            gains, free = self._choose(batch, arcs, *advised, swayed, forbidden)
        choices[0], graphs = self._constrained(batch, arcs, gains, free, fillers)

        right = np.ones_like(arc_scores[0]) if self.one_head else 1 - self._arc_probability(arc_scores[0])
        chosen = np.flatnonzero(choices[0] >= 0)
        right[*arcs[chosen].T] = probability[0, chosen, choices[0, chosen]]
        confidence = right.prod(axis=-1).astype(np.float64)
        return _Decoded(arcs, choices, probability, choices[0] != free, confidence, graphs, unadvised, senses)

    def _senses(self, batch: Batch, arcs: Ints, probability: Floats) -> tuple[list[Chances], Mask]:
        """The senses that fit these arcs, and the [candidates, labels] that they forbid."""
        if not self.predicates:
            return [], np.zeros(probability.shape, dtype=bool)
        return self.predicates.read(batch, arcs, probability)

    def _probability(self, arcs: Ints, arc_scores: Floats, label_scores: Floats) -> Floats:
        """[..., candidates, labels] of the arc with that label."""
        probability: Floats = (
            scipy.special.softmax(label_scores, axis=-1) * self._arc_probability(arc_scores)[..., *arcs.T, None]
        )
        return probability

    def _choose(
        self, batch: Batch, arcs: Ints, arc_scores: Floats, label_scores: Floats, probability: Floats, forbidden: Mask
    ) -> tuple[Floats, Ints]:
        """What each candidate gains with each label, and the best choice that has the guideline's shape."""
        if self.weights.threshold is None:
            gains = arc_scores[*arcs.T, None] + (label_scores - label_scores.max(axis=1, keepdims=True))
        else:
            gains = probability - np.float32(self.weights.threshold)
        gains[forbidden] -= _FORBIDDEN
        gains[label_scores <= IMPOSSIBLE] = IMPOSSIBLE
        best = np.full(batch.possible_arcs.shape, IMPOSSIBLE, dtype=np.float32)
        best[*arcs.T] = gains.max(axis=1)
        kept = choose_arcs(best, batch.lengths, self.guideline.rules)[*arcs.T]
        return gains, np.where(kept, (label_scores - _FORBIDDEN * forbidden).argmax(axis=1), -1)

    def _score(self, batch: Batch) -> _Scored:
        rules, mixture = self.guideline.rules, self.weights.members
        scored = [member.scores(batch) for member in self.members.values()]
        kernel = [KernelRescorer(self.kernel, both)] if self.kernel and (both := self.weights.with_analogy) else []
        inner: list[Rescorer] = [*kernel, *([self.predicates] if self.predicates else [])]

        def masked(scores: Floats) -> Floats:
            return np.where(batch.possible_arcs, scores, np.float32(IMPOSSIBLE))

        own_arcs, mixed = [masked(one.arcs) for one in scored], masked(mixture.mix_arcs([one.arcs for one in scored]))
        own_kept = np.stack([choose_arcs(scores, batch.lengths, rules) for scores in own_arcs])
        is_candidate = own_kept.any(axis=0) | self._likely(batch, mixed)
        arc_steps, candidates = [mixed], np.argwhere(is_candidate)  # the scores before and after each rescorer
        for rescorer in (*inner, *self.rescorers):
            arc_steps.append(masked(rescorer.rescore_arcs(batch, candidates, arc_steps[-1], own_arcs)))
        if (arc_steps[-1] != mixed)[~is_candidate].any():  # a rescorer may favour an arc that no member thought of
            candidates = np.argwhere(is_candidate | self._likely(batch, arc_steps[-1]))

        own_labels = [one.labels(candidates) for one in scored]
        label_steps = [mixture.mix_labels(own_labels)]
        for rescorer in (*inner, *self.rescorers):
            label_steps.append(rescorer.rescore_labels(batch, candidates, label_steps[-1], own_labels))
        label_scores = self._keep_root_label_for_tops(
            np.stack([label_steps[len(inner)], *own_labels]), candidates[:, 2]
        )
        advised = arc_steps[-1], self._keep_root_label_for_tops(label_steps[-1], candidates[:, 2])

        choices = np.full((len(label_scores), len(candidates)), -1)
        choices[1:] = np.where(own_kept[:, *candidates.T], label_scores[1:].argmax(axis=-1), -1)
        return _Scored(candidates, choices, np.stack([arc_steps[len(inner)], *own_arcs]), label_scores, advised)

    def beside(self, other: "Committee") -> "Committee":
        """A copy that also gives the graphs of the other's members, which have no say in its own."""
        members = {**other.members, **self.members}
        return replace(self, members=members, weights=self.weights.among(list(members)))

    def _likely(self, batch: Batch, arc_scores: Floats) -> Mask:
        """The arcs that decoding would keep, or nearly. Only these have their labels scored."""
        nearly = (self._arc_probability(arc_scores) >= _LEAST_OPTION) & batch.possible_arcs
        return choose_arcs(arc_scores, batch.lengths, self.guideline.rules) | nearly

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
        """`free` is the choice without constraints. Sentences that break one are decoded again."""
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

    def _graphs_like(self, decoded: _Decoded, choice: Ints, fillers: Sequence[Filler]) -> list[Graph]:
        """A member's graphs. Where it agrees with the committee, they share one object, which saves memory."""
        own = self._graphs(decoded.arcs, choice, fillers, np.unique(decoded.arcs[choice != decoded.choices[0], 0]))
        return [own.get(row, graph) for row, graph in enumerate(decoded.graphs)]

    def _options(self, decoded: _Decoded, fillers: Sequence[Filler]) -> list[list[Option]]:
        """For each sentence, the likely arcs of the words that are uncertain or that the members dispute."""
        (sentence, dependent, _), choices = decoded.arcs.T, decoded.choices
        doubtful = decoded.confidence < _SURE
        disputed = (choices != choices[0]).any(axis=0)
        doubtful[sentence[disputed], dependent[disputed]] = True
        listed = np.flatnonzero(doubtful[sentence, dependent])

        probability = decoded.probability[:, listed]
        favoured = (probability >= _LEAST_MEMBERS_OPTION) | (choices[:, listed, None] == np.arange(len(self.labels)))
        arc, label = ((probability[0] >= _LEAST_OPTION) | favoured.any(axis=0)).nonzero()
        places = np.column_stack([decoded.arcs[listed[arc]], label]).tolist()
        chances = probability[:, arc, label].T.astype(np.float64).round(3).tolist()
        labels = self.labels
        options: list[list[Option]] = [[] for _ in fillers]
        for (row, node, head, number), (chance, *by_member) in zip(places, chances, strict=True):
            options[row].append(Option(head, node, fillers[row].fill(labels[number], node), chance, tuple(by_member)))
        return options


def frozen_encoder(settings: Settings, cache: Path | None) -> "FrozenEncoder | None":
    """None if no member reads vectors, or if each fine-tunes an encoder of its own."""
    recipe = settings.recipe
    if recipe.fine_tune or not any(kind.is_neural for kind in kinds_of(settings)):
        return None
    from g2g_core.models.encoder.frozen import FrozenEncoder  # loads torch

    return FrozenEncoder(settings.encoder, layers=recipe.encoder_layers, cache=cache)
