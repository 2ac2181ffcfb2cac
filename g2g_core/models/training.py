"""Train a committee: its members, the analogy and the weights; then let it teach its neural members.

Graphs for the time before the first round: the linear parser's, which needs no torch and no download.
"""

import hashlib
import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import tee
from pathlib import Path

import numpy as np

from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.graph import ROOT, Graph, tree_backbone
from g2g_core.graphs.guideline import Guideline
from g2g_core.graphs.pair import Pair
from g2g_core.graphs.prediction import Prediction, Start
from g2g_core.models.config import Progress, Settings, no_progress
from g2g_core.models.ensemble import Committee, frozen_encoder
from g2g_core.models.features import Vocabulary
from g2g_core.models.kinds import KINDS
from g2g_core.models.linear.method import LINEAR
from g2g_core.models.member import Distillation, Member, ModelConfig, SoftLabels, TrainingBatches
from g2g_core.models.rescorers.kernel import KernelRescorer
from g2g_core.models.templates import Templates
from g2g_core.models.weights import Weights

_LEAST_TO_SET_ASIDE = 60  # sentences; a smaller parallel set gets the usual weights
_MOST_SET_ASIDE = 100
_REMINDERS = 1500  # sentences of the corpus that keep taught members from forgetting, in a round that teaches no more


def train_committee(
    parallel: Sequence[Pair],
    corpus: Iterable[Pair],
    *,
    guideline: Guideline,
    settings: Settings,
    cache: Path,
    held_out: Sequence[Pair] = (),
    earlier: Committee | None = None,
    checkpoints: Path | None = None,
    progress: Progress = no_progress,
) -> Committee:
    """Train on the parallel set. Only the source side of `corpus` is read.

    The weights are fitted on `held_out`. If there is none, some parallel sentences are set aside for them at first.
    """
    if not any(pair.target for pair in parallel):
        raise G2GError("There is nothing to train on: the parallel set has no target graph.")
    recipe = settings.recipe
    is_neural = any(KINDS[name].is_neural for name in settings.members)
    sizes = [0 if earlier or not is_neural else recipe.first_stage_sentences, recipe.taught_sentences * is_neural]
    sizes.append(_REMINDERS if earlier and earlier.is_taught else 0)
    first, taught, reminders = _samples(corpus, sizes, settings.seed + (len(parallel) if earlier else 0))
    if not earlier and not any(pair.source for pair in first):
        first = [pair.without_target() for pair in parallel]
    decided = {pair.sentence.forms for pair in (*parallel, *held_out)}
    taught, reminders = ([pair for pair in one if pair.sentence.forms not in decided] for one in (taught, reminders))

    blank = _blank(parallel, first, guideline, settings, cache, earlier)
    trainer = _Trainer(blank, first, checkpoints, progress)
    is_weighed = len(settings.members) > 1 and not settings.is_plain
    learned, aside = _set_aside(parallel, settings.seed) if is_weighed and not (held_out or earlier) else (parallel, [])
    committee = trainer.train(learned, earlier, trainer.training_data(earlier, reminders, 1)).weighed(held_out or aside)
    if aside:
        committee = replace(trainer.train(parallel, committee, None), weights=committee.weights)
    if training_data := trainer.training_data(committee, taught, recipe.taught_epochs):
        threshold, committee = (
            committee.weights.threshold,
            trainer.teach(committee, parallel, training_data).weighed(held_out),
        )
        if aside:  # those sentences have been learned by now, so only what was found before is of use
            committee = replace(committee, weights=committee.weights.model_copy(update={"threshold": threshold}))
    return committee


def _blank(
    parallel: Sequence[Pair],
    sample: Sequence[Pair],
    guideline: Guideline,
    settings: Settings,
    cache: Path,
    earlier: Committee | None,
) -> Committee:
    """A committee with no members yet."""
    recipe, encoder = settings.recipe, frozen_encoder(settings, cache)
    vocabulary, templates = None, Templates("", {})
    if recipe.read_source:
        vocabulary = (earlier.vocabulary if earlier and earlier.vocabulary else Vocabulary()).extended(parallel, sample)
        templates = Templates.induce(parallel) if guideline.subtypes else templates
    labels = _labels([pair.with_target(templates.abstract(pair)) for pair in parallel], vocabulary, guideline)
    has_no_source = settings.is_from_words and "read_source" in settings.overrides  # and not by the preset `paper`
    if recipe.induce_constraints and (has_no_source or not settings.is_plain):
        guideline = guideline.with_induced_constraints(parallel)
    else:
        guideline = guideline.changed(constraints=[one for one in guideline.constraints if one.state != "induced"])
    basis, weights = ModelConfig(settings, tuple(labels), vocabulary), Weights.equal(settings.members)
    return Committee(basis=basis, guideline=guideline, templates=templates, encoder=encoder, weights=weights)


def _set_aside(parallel: Sequence[Pair], seed: int) -> tuple[list[Pair], list[Pair]]:
    size = min(len(parallel) // 8, _MOST_SET_ASIDE) if len(parallel) >= _LEAST_TO_SET_ASIDE else 0
    aside = set(random.Random(seed).sample(range(len(parallel)), size))
    return [pair for at, pair in enumerate(parallel) if at not in aside], [parallel[at] for at in sorted(aside)]


@dataclass(frozen=True)
class _Trainer:
    blank: Committee
    first_stage: Sequence[Pair]
    checkpoints: Path | None
    progress: Progress

    def train(
        self, parallel: Sequence[Pair], earlier: Committee | None, training_data: Distillation | None
    ) -> Committee:
        settings = self.blank.settings
        course = self._course(parallel, earlier, training_data)
        guide = next((name for name in settings.members if not KINDS[name].is_neural), None)
        size, analogies = settings.recipe.analogy_arcs if self.blank.encoder else 0, list[KernelRescorer | None]()

        def learn_analogy(name: str, member: Member) -> None:
            if name == guide and size:  # meanwhile the neural members are still training
                analogies.append(KernelRescorer.train(course.parallel, course.basis.labels, member, size))

        doing = "Retraining" if earlier else "Training"
        members = self._members(settings.members, course, earlier, doing, learn_analogy)
        is_taught = bool(earlier and earlier.is_taught)
        return replace(self.blank, members=members, analogy=next(iter(analogies), None), is_taught=is_taught)

    def teach(self, teacher: Committee, parallel: Sequence[Pair], training_data: Distillation) -> Committee:
        pupils = [name for name in teacher.members if KINDS[name].is_neural]
        taught = self._members(pupils, self._course(parallel, teacher, training_data), teacher, "Teaching")
        return replace(teacher, members={**teacher.members, **taught}, is_taught=True)

    def training_data(self, teacher: Committee | None, pairs: Sequence[Pair], epochs: int) -> Distillation | None:
        """The teacher's guesses, less the sentences for which it uses a label that is no longer in use."""
        if not (teacher and pairs):
            return None
        batch = teacher.read(pairs, self.progress)
        guesses = teacher.teach(batch, partial(self.progress, "Labelling the corpus to learn from"))
        labels = self.blank.basis.labels
        numbers = np.array([labels.index(label) if label in labels else -1 for label in teacher.basis.labels])
        renumbered = [
            SoftLabels(np.column_stack([arcs[:, :2], numbers[arcs[:, 2]]]), probability)
            for arcs, probability in guesses
        ]
        usable = [at for at, guess in enumerate(renumbered) if (guess.arcs[:, 2] >= 0).all()]
        batch = replace(batch.part(usable), vocabulary=self.blank.vocabulary)
        return Distillation(batch, [renumbered[at] for at in usable], epochs) if usable else None

    def _course(
        self, parallel: Sequence[Pair], earlier: Committee | None, training_data: Distillation | None
    ) -> TrainingBatches:
        settings, read = self.blank.settings, partial(self.blank.read, progress=self.progress)
        reads_corpus = not earlier and any(KINDS[name].reads_corpus for name in settings.members)
        folder = self.checkpoints
        if folder:
            guessed = training_data.batch.pairs if training_data else ()
            folder /= _fingerprint(parallel, [*self.first_stage, *guessed], settings)
        return TrainingBatches(
            self.blank.basis, read(parallel), read(self.first_stage if reads_corpus else []), folder, training_data
        )

    def _members(
        self,
        names: Sequence[str],
        course: TrainingBatches,
        earlier: Committee | None,
        doing: str,
        then: Callable[[str, Member], None] = lambda name, member: None,
    ) -> dict[str, Member]:
        done = dict.fromkeys(names, 0.0)
        step = f"{doing} {', '.join(names[:-1])}{' and ' if len(names) > 1 else ''}{names[-1]}"

        def report(name: str, share: float) -> None:
            done[name] = share
            slowest = [share for name, share in done.items() if KINDS[name].is_neural] or list(done.values())
            self.progress(step, sum(slowest) / len(slowest))

        def train(name: str) -> Member:
            member = KINDS[name].train(course, earlier.members[name] if earlier else None, partial(report, name))
            then(name, member)
            return member

        return dict(zip(names, self.blank.side_by_side(train, names), strict=True))


def _samples(corpus: Iterable[Pair], sizes: Sequence[int | None], seed: int) -> list[list[Pair]]:
    """Uniform samples in one pass (reservoir sampling), with no target in them. A size of None takes all."""
    wanted = [(size, random.Random(seed + at), list[Pair]()) for at, size in enumerate(sizes)]
    for seen, pair in enumerate(corpus if any(size != 0 for size in sizes) else ()):
        for size, rng, sample in wanted:
            if size is None or seen < size:
                sample.append(pair)
            elif size and (place := rng.randrange(seen + 1)) < size:
                sample[place] = pair
    return [[pair.without_target() for pair in sample] for _, _, sample in wanted]


def _labels(parallel: Sequence[Pair], vocabulary: Vocabulary | None, guideline: Guideline) -> list[str]:
    labels = {arc.label for pair in parallel for arc in pair.target} | ({guideline.root_label} - {""})
    seen = {arc.label for pair in parallel for arc in pair.source}
    if vocabulary and len(seen & labels) > len(seen) / 2:
        # The two schemes share their labels, so one that the parallel set lacks can still be copied.
        labels |= {label for label in vocabulary.source_labels if label not in seen and guideline.allows(label)}
    return sorted(labels)


def _fingerprint(parallel: Sequence[Pair], sample: Sequence[Pair], settings: Settings) -> str:
    """A checkpoint is resumed only by a run with the same data and settings."""
    digest = hashlib.sha256(settings.model_dump_json().encode())
    for pair in (*parallel, *sample):
        digest.update(repr((pair.sentence.words, pair.source, pair.target, sorted(pair.known or ()))).encode())
    return digest.hexdigest()[:16]


def drafter(
    parallel: Sequence[Pair], guideline: Guideline, start: Start | None = None
) -> Callable[[Iterable[Pair]], Iterable[Prediction]]:
    """Drafts have doubts and options, but no members: they are no committee's."""
    examples = [pair for pair in parallel if pair.source and pair.target]
    if not examples:
        return lambda pairs: (_started(pair, guideline, start) for pair in pairs)
    parser = train_committee(examples, (), guideline=guideline, settings=Settings(method=LINEAR.name), cache=Path())

    def drafts(pairs: Iterable[Pair]) -> Iterator[Prediction]:
        every, to_parse = tee(pairs)
        guesses = parser.predict(pair for pair in to_parse if pair.source)
        for pair in every:
            yield _alone(next(guesses)) if pair.source else _started(pair, guideline, start)

    return drafts


def _alone(guess: Prediction) -> Prediction:
    return Prediction(guess.graph, guess.confidence, {}, tuple(one._replace(by_member=()) for one in guess.options))


def _started(pair: Pair, guideline: Guideline, start: Start | None) -> Prediction:
    """With nothing to learn from, or no source to read, the source stands in, unless no arcs are wanted."""
    size, top = len(pair.sentence.words), guideline.root_label
    if start == "empty":
        return Prediction(Graph(), (0.0 if pair.source else 1.0,) * size, start="empty")
    graph = Graph.of(arc._replace(label=top) if top and arc.head == ROOT else arc for arc in pair.source.within(size))
    if guideline.rules.single_head and guideline.rules.connected:
        spare = next((label.name for label in guideline.labels if label.name != top), "dep")
        spare = "dep" if guideline.allows("dep") else spare
        graph = tree_backbone(graph, size, top, spare, single_root=guideline.rules.single_root)
    if pair.source:
        return Prediction(graph, (0.0,) * size, start="copy")
    return Prediction(graph, (1.0,) * size, start=None if graph else "empty")
