"""Trained parsers with all that they need to convert a sentence."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from g2g_core.formats.scratch import chunks
from g2g_core.graphs.guideline import Guideline
from g2g_core.graphs.pair import Pair
from g2g_core.graphs.prediction import Prediction
from g2g_core.graphs.renaming import Renamings
from g2g_core.models.analogy import Analogy
from g2g_core.models.ensemble import Ensemble
from g2g_core.models.features import Vocabulary
from g2g_core.models.kinds import KINDS
from g2g_core.models.member import Basis, Batch, Guess, Member, Scores
from g2g_core.models.settings import Progress, Settings, no_progress
from g2g_core.models.templates import Templates
from g2g_core.models.weights import Weights, fit_weights

if TYPE_CHECKING:
    from g2g_core.models.encoding.frozen import FrozenEncoder

Item = TypeVar("Item")
Result = TypeVar("Result")
_FOLDS = 3


def frozen_encoder(settings: Settings, cache: Path | None) -> "FrozenEncoder | None":
    recipe = settings.recipe
    if recipe.fine_tune or not any(KINDS[name].is_neural for name in settings.members):
        return None
    from g2g_core.models.encoding.frozen import FrozenEncoder  # loads torch

    return FrozenEncoder(settings.encoder, layers=recipe.encoder_layers, cache=cache)


@dataclass(frozen=True, kw_only=True)
class Committee:
    basis: Basis
    guideline: Guideline  # with the constraints that it obeys
    templates: Templates
    encoder: "FrozenEncoder | None"
    weights: Weights
    members: Mapping[str, Member] = field(default_factory=dict)
    analogy: Analogy | None = None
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

    def teach(self, batch: Batch, progress: Callable[[float], None]) -> list[Guess]:
        guesses: list[Guess] = []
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
