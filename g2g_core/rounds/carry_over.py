"""Which sentences a round need not convert again, because a few corrections cannot change their graphs.

A prediction is carried over if all the parsers were sure of it. Two checks see to it that corrections still spread.
A change to something common shows in a random sample, and then nothing is carried over. A change to something rare
could slip through that, so sentences with a rare word or construction that was just corrected are always converted.
"""

import random
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence, Set
from dataclasses import dataclass
from functools import cached_property

from g2g_core.active.acquisition import construction_of
from g2g_core.conversion.pipeline import Pipeline
from g2g_core.graphs.constraints import Checker
from g2g_core.graphs.graph import changed_nodes
from g2g_core.graphs.guideline import Guideline
from g2g_core.graphs.pair import Pair
from g2g_core.graphs.prediction import Prediction
from g2g_core.models.ensemble import Committee
from g2g_core.project.project import Project
from g2g_core.rounds.inputs import RoundInputs, Row
from g2g_core.rounds.training import Trained
from g2g_core.store import predictions

_SURE = 0.7  # the least confidence in each word
_SAMPLE = 600  # sentences
_LEAST_SAVING = 0.3  # of the sample's words
_ONE_IN = 1000  # words: so many of the sample's may change, and what is less frequent in the parallel set is rare


@dataclass(frozen=True)
class CarryOver:
    project: Project
    round_id: int  # whose predictions these are
    guideline: Guideline
    corrected: Set[Hashable]  # rare `_traits` of the words that the earlier parsers had wrong

    @cached_property
    def _checker(self) -> Checker:
        return Checker(self.guideline.constraints)

    def among(self, rows: Sequence[Row]) -> dict[int, Prediction]:
        """The predictions that stand, by their place in `rows`."""
        with self.project.database.reading() as transaction:
            stored = predictions.of_sentences(transaction, self.round_id, [row.id for row in rows])
        found = ((at, row.pair, stored.get(row.id)) for at, row in enumerate(rows))
        return {at: one for at, pair, one in found if one and self._stands(pair, one)}

    def _stands(self, pair: Pair, prediction: Prediction) -> bool:
        return (
            _SURE <= min(prediction.confidence) < 1  # a twin has 1, and its graph is not the parsers'
            and not prediction.advice
            and all(graph == prediction.graph for graph in prediction.members.values())
            and self.corrected.isdisjoint(trait for _, trait in _traits(pair))
            and all(self.guideline.allows(arc.label) for arc in prediction.graph)
            and not self._checker.breaches(pair.with_target(prediction.graph))
        )


def carry_over(project: Project, inputs: RoundInputs, trained: Trained, pipeline: Pipeline) -> CarryOver | None:
    """None if every sentence must be converted, or if that is hardly slower."""
    earlier, committee = trained.data.earlier, pipeline.committee
    if not earlier or len(inputs.waiting) < 3 * _SAMPLE or not _has_only_learned_more(inputs, earlier, pipeline):
        return None
    carried = CarryOver(project, inputs.shown_id, committee.guideline, _corrected(trained, earlier))
    rows = list(inputs.corpus.rows(sorted(random.Random(inputs.round_id).sample(inputs.waiting, _SAMPLE))))
    before = carried.among(rows)
    words = sum(len(one.confidence) for one in before.values())
    if words < _LEAST_SAVING * sum(len(row.pair.sentence.words) for row in rows):
        return None
    both = zip(before.values(), pipeline.predict(rows[at].pair for at in before), strict=True)
    changed = sum(len(changed_nodes(old.graph, new.graph)) for old, new in both)
    return carried if changed * _ONE_IN <= words else None


def _has_only_learned_more(inputs: RoundInputs, earlier: Committee, pipeline: Pipeline) -> bool:
    """Whether new decisions are all that has changed since the round in use."""
    shown, committee = inputs.shown, pipeline.committee
    still_gold = {entry.revision_id for entry in (*inputs.data.training, *inputs.data.spots)}
    return (
        shown.corpus_checksum == inputs.corpus_checksum
        and still_gold.issuperset([*shown.trained_on, *shown.spots])
        and earlier.guideline.rules == committee.guideline.rules
        and not (inputs.request.like or inputs.settings.recipe.taught_sentences)
        and not (pipeline.opinions or pipeline.source_parser or committee.predicates)
    )


def _corrected(trained: Trained, earlier: Committee) -> set[Hashable]:
    parallel = trained.data.parallel
    fresh = [pair for pair in parallel if pair.sentence.forms in trained.data.fresh]
    counts = Counter(trait for pair in parallel for _, trait in _traits(pair))
    words = sum(len(pair.sentence.words) for pair in parallel)
    return {
        trait
        for pair, prediction in zip(fresh, earlier.predict(fresh), strict=True)
        for wrong in [changed_nodes(prediction.graph, pair.target)]
        for word, trait in _traits(pair)
        if word in wrong and (counts[trait] - 1) * _ONE_IN < words
    }


def _traits(pair: Pair) -> Iterator[tuple[int, Hashable]]:
    """For the dependent of each source arc: the label with its lemma, and the construction."""
    words = pair.sentence.words
    for arc in pair.source.within(len(words)):
        yield arc.dependent, (arc.label, words[arc.dependent - 1].base_form)
        yield arc.dependent, construction_of(pair, arc)
