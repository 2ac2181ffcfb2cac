"""Trains a committee: its members side by side, the kernel model, and the weights.

If the recipe asks for it, the committee then labels a sample of the corpus, and is distilled into its neural members.
"""

import hashlib
import random
from collections import deque
from collections.abc import Callable, Collection, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.guideline import Guideline
from g2g_core.graphs.lexicon import NO_LEXICON, Lexicon, use_of
from g2g_core.graphs.pair import Pair
from g2g_core.models.config import Progress, Settings, no_progress
from g2g_core.models.ensemble import Committee, frozen_encoder
from g2g_core.models.features import Vocabulary
from g2g_core.models.kinds import KINDS, is_plain_average, kinds_of
from g2g_core.models.member import Distillation, Member, ModelConfig, SoftLabels, TrainingBatches
from g2g_core.models.predicates.model import Predicates
from g2g_core.models.predicates.roles import with_entries
from g2g_core.models.rescorers.kernel import KernelModel
from g2g_core.models.templates import Templates
from g2g_core.models.weights import Weights

_LEAST_TO_SET_ASIDE = 60  # sentences; a smaller parallel set gets the default weights
_MOST_SET_ASIDE = 100
_LEAST_TO_REHEARSE = 800  # sentences
_REPLAYED = 1500  # soft-labelled sentences that keep distilled members from forgetting when they are trained further


def train_committee(
    parallel: Sequence[Pair],
    corpus: Iterable[Pair],
    *,
    guideline: Guideline,
    settings: Settings,
    cache: Path,
    lexicon: Lexicon = NO_LEXICON,
    silver: Sequence[Pair] = (),
    held_out: Sequence[Pair] = (),
    earlier: Committee | None = None,
    fresh: Container[tuple[str, ...]] = (),
    checkpoints: Path | None = None,
    progress: Progress = no_progress,
) -> Committee:
    """Train on the parallel set and, with less weight, on `silver`. Only the source side of `corpus` is read.

    The weights are fitted on `held_out`. If there is none, some parallel sentences are set aside for them at first.
    The members go on from `earlier`'s, to which the sentences with the words in `fresh` are new.
    """
    if not any(pair.target for pair in parallel):
        raise G2GError("There is nothing to train on: the parallel set has no target graph.")
    recipe = settings.recipe
    is_neural = any(kind.is_neural for kind in kinds_of(settings))
    sizes = [0 if earlier or not is_neural else recipe.first_stage_sentences, recipe.taught_sentences * is_neural]
    sizes.append(_REPLAYED if earlier and earlier.is_distilled else 0)
    verbs = _verbs_of(parallel) if guideline.senses or any(pair.target.senses for pair in parallel) else None
    if verbs is not None:
        corpus = _noting_verbs(corpus, verbs)
    first, to_distil, replayed = _samples(corpus, sizes, settings.seed + (len(parallel) if earlier else 0))
    if verbs is not None:
        deque(corpus, maxlen=0)  # in case no sample was needed
    if not earlier and not any(pair.source for pair in first):
        first = [pair.without_target() for pair in parallel]
    decided = {pair.sentence.forms for pair in (*parallel, *silver, *held_out)}
    to_distil, replayed = (
        [pair for pair in one if pair.sentence.forms not in decided] for one in (to_distil, replayed)
    )

    blank = _blank(parallel, silver, first, guideline, lexicon, settings, cache, earlier)
    trainer = _Trainer(blank, first, silver, checkpoints, progress, fresh)
    is_weighed = len(settings.members) > 1 and not is_plain_average(settings)
    learned, aside = _set_aside(parallel, settings.seed) if is_weighed and not (held_out or earlier) else (parallel, [])
    committee = trainer.train(learned, earlier, trainer.labelled_by(earlier, replayed, 1)).weighed(held_out or aside)
    if aside:
        trainer = replace(trainer, fresh={pair.sentence.forms for pair in aside})
        committee = replace(trainer.train(parallel, committee, None), weights=committee.weights)
    if distillation := trainer.labelled_by(committee, to_distil, recipe.taught_epochs):
        threshold = committee.weights.threshold
        committee = trainer.distil(committee, parallel, distillation).weighed(held_out)
        if aside:  # those sentences have been trained on by now, so the threshold cannot be fitted again
            committee = replace(committee, weights=committee.weights.model_copy(update={"threshold": threshold}))
    return trainer.with_predicates(committee, parallel, verbs)


def train_stand_in(
    parallel: Sequence[Pair],
    silver: Sequence[Pair],
    *,
    guideline: Guideline,
    settings: Settings,
    cache: Path,
    lexicon: Lexicon,
    held_out: Sequence[Pair],
    like: Committee | None,
) -> Committee:
    """A committee without its neural members. It trains in seconds and is nearly as good, which suits cross-fitting.

    `like` is a committee whose labels and vocabulary it is to share.
    """
    blank = like or _blank(parallel, silver, (), guideline, lexicon, settings, cache, None)
    names = [kind.name for kind in kinds_of(settings) if not kind.is_neural]
    trainer = _Trainer(blank, (), silver, None, no_progress)
    model = like.predicates.sense_model if like and like.predicates else None
    verbs = (model.verbs if model else _verbs_of(parallel)) if guideline.senses else None
    return trainer.with_predicates(trainer.train(parallel, None, None, names).weighed(held_out), parallel, verbs)


def _verbs_of(pairs: Iterable[Pair]) -> set[str]:
    return {use.lemma for pair in pairs for use in map(use_of, pair.sentence.words) if use.pos == "VERB"}


def _noting_verbs(pairs: Iterable[Pair], verbs: set[str]) -> Iterator[Pair]:
    for pair in pairs:
        verbs.update(_verbs_of([pair]))
        yield pair


def _blank(
    parallel: Sequence[Pair],
    silver: Sequence[Pair],
    sample: Sequence[Pair],
    guideline: Guideline,
    lexicon: Lexicon,
    settings: Settings,
    cache: Path,
    earlier: Committee | None,
) -> Committee:
    """A committee with its labels, vocabulary, templates and constraints, but no members yet."""
    recipe, encoder = settings.recipe, frozen_encoder(settings, cache)
    vocabulary, templates, both = None, Templates("", {}), [*parallel, *silver]
    # An induced entry would give away, in training, which words are predicates.
    lexicon = Lexicon(sense for sense in lexicon if not sense.is_induced)
    if recipe.read_source:
        vocabulary = earlier.vocabulary if earlier and earlier.vocabulary else Vocabulary()
        vocabulary = vocabulary.extended(with_entries(both, lexicon), sample)
        templates = Templates.induce(both) if guideline.subtypes else templates
    labels = _labels([pair.with_target(templates.abstract(pair)) for pair in both], vocabulary, guideline)
    has_no_source = settings.is_from_words and "read_source" in settings.overrides  # and not by the preset `paper`
    if recipe.induce_constraints and (has_no_source or not is_plain_average(settings)):
        guideline = guideline.with_induced_constraints(parallel)
    else:
        guideline = guideline.changed(constraints=[one for one in guideline.constraints if one.state != "induced"])
    config, weights = ModelConfig(settings, tuple(labels), vocabulary), Weights.equal(settings.members)
    return Committee(
        config=config, guideline=guideline, templates=templates, encoder=encoder, weights=weights, lexicon=lexicon
    )


def _set_aside(parallel: Sequence[Pair], seed: int) -> tuple[list[Pair], list[Pair]]:
    """Splits the parallel set into sentences to train on and sentences to fit the weights on."""
    size = min(len(parallel) // 8, _MOST_SET_ASIDE) if len(parallel) >= _LEAST_TO_SET_ASIDE else 0
    aside = set(random.Random(seed).sample(range(len(parallel)), size))
    return [pair for at, pair in enumerate(parallel) if at not in aside], [parallel[at] for at in sorted(aside)]


@dataclass(frozen=True)
class _Trainer:
    blank: Committee
    first_stage: Sequence[Pair]
    silver: Sequence[Pair]
    checkpoints: Path | None
    progress: Progress
    fresh: Container[tuple[str, ...]] = ()

    def train(
        self,
        parallel: Sequence[Pair],
        earlier: Committee | None,
        distillation: Distillation | None,
        only: Sequence[str] = (),
    ) -> Committee:
        """Trains every member or `only` some, from `earlier`'s if it is given, and the kernel model."""
        settings = self.blank.settings
        data = self._batches(parallel, earlier, distillation)
        selector = next((name for name in settings.members if not KINDS[name].is_neural), None)
        size, kernels = (
            settings.recipe.analogy_arcs if self.blank.encoder else 0,
            list[KernelModel | None](),
        )

        def train_kernel(name: str, member: Member) -> None:
            if name == selector and size:  # it picks the kernel's examples, while the neural members still train
                kernels.append(KernelModel.train(data.parallel, data.config.labels, member, size, data.silver))

        doing = "Retraining" if earlier else "Training"
        members = self._members(only or settings.members, data, earlier, doing, train_kernel)
        is_distilled = bool(earlier and earlier.is_distilled)
        return replace(self.blank, members=members, kernel=next(iter(kernels), None), is_distilled=is_distilled)

    def with_predicates(
        self, committee: Committee, parallel: Sequence[Pair], verbs: Collection[str] | None
    ) -> Committee:
        """Adds the model of predicates, if there is a lexicon or the target has senses. If not, `verbs` is None."""
        if verbs is None and not committee.lexicon:
            return committee
        self.progress("Learning senses and roles", 0)
        data, lexicon, labels = committee.read([*parallel, *self.silver]), committee.lexicon, committee.labels
        # A task runs on one thread, so the number of cores cannot change the result.
        [predicates] = committee.side_by_side(
            lambda batch: Predicates.train(batch, len(parallel), lexicon, labels, verbs=verbs), [data]
        )
        return replace(committee, predicates=predicates)

    def distil(self, teacher: Committee, parallel: Sequence[Pair], distillation: Distillation) -> Committee:
        """Trains the teacher's neural members further, on its soft labels beside the parallel set."""
        students = [name for name in teacher.members if KINDS[name].is_neural]
        distilled = self._members(students, self._batches(parallel, teacher, distillation), teacher, "Teaching")
        return replace(teacher, members={**teacher.members, **distilled}, is_distilled=True)

    def labelled_by(self, teacher: Committee | None, pairs: Sequence[Pair], epochs: int) -> Distillation | None:
        """The teacher's soft labels, less the sentences for which it gives a label that is no longer in use."""
        if not (teacher and pairs):
            return None
        batch = teacher.read(pairs, self.progress)
        soft_labels = teacher.soft_labels(batch, partial(self.progress, "Labelling the corpus to learn from"))
        labels = self.blank.labels
        numbers = np.array([labels.index(label) if label in labels else -1 for label in teacher.labels])
        renumbered = [
            SoftLabels(np.column_stack([arcs[:, :2], numbers[arcs[:, 2]]]), probability)
            for arcs, probability in soft_labels
        ]
        usable = [at for at, one in enumerate(renumbered) if (one.arcs[:, 2] >= 0).all()]
        batch = replace(batch.part(usable), vocabulary=self.blank.vocabulary)
        return Distillation(batch, [renumbered[at] for at in usable], epochs) if usable else None

    def _batches(
        self, parallel: Sequence[Pair], earlier: Committee | None, distillation: Distillation | None
    ) -> TrainingBatches:
        settings, read = self.blank.settings, partial(self.blank.read, progress=self.progress)
        reads_corpus = not earlier and any(kind.reads_corpus for kind in kinds_of(settings))
        folder = self.checkpoints
        if folder:
            labelled = distillation.batch.pairs if distillation else ()
            folder /= _fingerprint(parallel, [*self.silver, *self.first_stage, *labelled], settings)
        corpus = read(self.first_stage if reads_corpus else [])
        # On a hard task or a small set, a short rehearsal of the old sentences costs about 0.1 LF.
        may_rehearse = earlier and earlier.weights.is_easy and len(parallel) >= _LEAST_TO_REHEARSE
        both, fresh = read([*parallel, *self.silver]), self.fresh if may_rehearse else None
        return TrainingBatches(self.blank.config, both, corpus, folder, distillation, len(self.silver), fresh)

    def _members(
        self,
        names: Sequence[str],
        data: TrainingBatches,
        earlier: Committee | None,
        doing: str,
        then: Callable[[str, Member], None] = lambda name, member: None,
    ) -> dict[str, Member]:
        """Trains these side by side. `then` is called with each one as it finishes, on its thread."""
        done = dict.fromkeys(names, 0.0)
        step = f"{doing} {', '.join(names[:-1])}{' and ' if len(names) > 1 else ''}{names[-1]}"

        def report(name: str, share: float) -> None:
            done[name] = share
            slowest = [share for name, share in done.items() if KINDS[name].is_neural] or list(done.values())
            self.progress(step, sum(slowest) / len(slowest))

        def train(name: str) -> Member:
            member = KINDS[name].train(data, earlier.members[name] if earlier else None, partial(report, name))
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
    """The labels that the members can predict."""
    labels = {arc.label for pair in parallel for arc in pair.target} | ({guideline.root_label} - {""})
    seen = {arc.label for pair in parallel for arc in pair.source}
    if vocabulary and len(seen & labels) > len(seen) / 2:
        # The two schemes share their labels, so one that the parallel set lacks can still be copied.
        labels |= {label for label in vocabulary.source_labels if label not in seen and guideline.allows(label)}
    return sorted(labels)


def _fingerprint(parallel: Sequence[Pair], sample: Sequence[Pair], settings: Settings) -> str:
    """Names the checkpoints' folder, so that only a run with the same data and settings resumes them."""
    checksum = hashlib.sha256(settings.model_dump_json().encode())
    for pair in (*parallel, *sample):
        checksum.update(repr((pair.sentence.words, pair.source, pair.target, sorted(pair.known or ()))).encode())
    return checksum.hexdigest()[:16]
