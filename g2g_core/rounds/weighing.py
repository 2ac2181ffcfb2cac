"""Step 4 of a round: `weigh` each outside opinion against the parsers, on sentences that people decided.

That takes predictions from parsers that did not train on the sentence. The committee gives them for the held-out
sentences. For the others, and for the silver, they come from stand-ins, each trained without one fold (cross-fitting).
"""

import random
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from g2g_core.conversion.pipeline import Pipeline, stand_in_for
from g2g_core.formats.disk_list import DiskIndex
from g2g_core.graphs.graph import Graph, changed_nodes
from g2g_core.graphs.prediction import Prediction
from g2g_core.metrics.scores import gain_interval, score_graph
from g2g_core.models.kinds import is_plain_average
from g2g_core.models.rescorers.opinion import Case, Opinion, fit_opinion, sentence_key
from g2g_core.project.jobs import Monitor
from g2g_core.project.round_record import OpinionRecord
from g2g_core.rounds.inputs import Checked, OutsideOpinion, RoundInputs, is_bundled
from g2g_core.rounds.silver import FOLDS, SELF, fold_of
from g2g_core.rounds.training import Scored, Trained

_MOST_CROSS_FITTED = 1000  # decided sentences, the newest
_FEW = 60  # checked sentences; with fewer, the estimate of the corpus can be ten points off
_LEAST_TO_PROVE = 10  # sentences
# For `_is_alike_elsewhere`:
_UNREVIEWED_SAMPLE = 300
_LEAST_TO_COMPARE = 5  # sentences
_STANDARD_ERRORS = 3


@dataclass(frozen=True)
class Weighed:
    pipeline: Pipeline  # with the opinions that count
    records: Mapping[str, OpinionRecord]
    held_out: Sequence[Checked]  # as the parsers alone predict them
    cross_fitted: Sequence[Checked]  # likewise, by the stand-ins
    advised: Sequence[Checked]  # those of both on which an opinion has a say, as the pipeline predicts them

    @property
    def trusted(self) -> set[str]:
        return {name for name, record in self.records.items() if record.is_better}


def weigh(inputs: RoundInputs, trained: Trained, scored: Scored, monitor: Monitor) -> Weighed:
    """Fits each opinion's weights on sentences that people decided, leaving out those whose answer it may have seen."""
    entries, committee = inputs.data.held_out, trained.pipeline.committee
    held_out = [
        Checked(entry.id, entry.pair, prediction, inputs.round_id, entry.stored.revision.created)
        for entry, prediction in zip(entries, scored.predicted, strict=True)
        if entry.stored.revision
    ]
    stand_ins, cross_fitted = _cross_fit(inputs, trained, monitor)
    learned = [one.pair for one in trained.silver.values() if one.source != SELF] + [one.truth for one in cross_fitted]
    routes = {sentence_key(pair): fold_of(pair) for pair in learned}
    pipeline = replace(trained.pipeline, stand_ins=[one.committee for one in stand_ins], routes=routes)
    records, opinions = dict[str, OpinionRecord](), []
    for name, opinion in inputs.opinions.items():
        monitor("Weighing the outside opinions", len(records) / len(inputs.opinions))
        covered = [one for one in (*held_out, *cross_fitted) if one.sentence_id in opinion.answers]
        suspect = {one.sentence_id for one in covered if opinion.may_have_seen(one.decided)}
        if suspect and _is_alike_elsewhere(opinion, held_out, inputs, pipeline):
            suspect -= {one.sentence_id for one in held_out}
        cases = [
            Case(one.truth, opinion.answers[one.sentence_id], one.prediction)
            for one in covered
            if one.sentence_id not in suspect
        ]
        weights = fit_opinion(cases)
        if is_better := weights.counts and _is_better(cases, so_far=name in trained.trusted):
            weights = weights.deferring()
        records[name] = OpinionRecord(
            weights=weights,
            judged_on=len(cases),
            passed_over=len(suspect),
            version=opinion.added,
            trial=opinion.trial,
            sentences=len(opinion.answers),
            is_better=is_better,
            silver=sum(one.source == name for one in trained.silver.values()),
        )
        monitor.note(f"{name}: {records[name].summary}")
        if weights.counts:
            if inputs.audit and opinion.may_have_seen(inputs.audit.drawn):
                suspect.update(inputs.audit.ids)
            heard = (number for number in opinion.answers if number in inputs.corpus and number not in suspect)
            answers = DiskIndex((sentence_key(row.pair), opinion.answers[row.id]) for row in inputs.corpus.rows(heard))
            opinions.append(Opinion(name, answers, weights, committee.labels, committee.templates, committee.one_head))
    if not opinions:
        return Weighed(trained.pipeline, records, held_out, cross_fitted, ())
    pipeline = pipeline.advised_by(opinions)
    predicted = [
        *pipeline.predict_held_out(one.truth for one in held_out),
        *pipeline.predict(one.truth for one in cross_fitted),
    ]
    both = zip((*held_out, *cross_fitted), predicted, strict=True)
    return Weighed(
        pipeline, records, held_out, cross_fitted, [one._replace(prediction=new) for one, new in both if new.advice]
    )


def _cross_fit(inputs: RoundInputs, trained: Trained, monitor: Monitor) -> tuple[list[Pipeline], list[Checked]]:
    """A stand-in for each fold, and their predictions for the trained-on sentences that can judge an opinion.

    While few sentences can tell how good the corpus is, all the trained-on ones are predicted, if that is quick.
    """
    data, opinions = inputs.data, inputs.opinions.values()
    own = [
        (revision, pair)
        for entry, pair in zip((*data.training, *data.spots), data.pairs, strict=True)
        if (revision := entry.stored.revision) and pair.sentence.token_hash == entry.stored.token_hash
        if not is_bundled(entry.stored)
    ]
    decided = [
        (revision, pair)
        for revision, pair in own
        if any(revision.sentence_id in one.answers and not one.may_have_seen(revision.created) for one in opinions)
    ]
    checkable = len(data.held_out) + max(len(decided), len(inputs.corrections))
    if data.held_out and checkable < _FEW and not is_plain_average(inputs.settings):
        decided = own
    decided = sorted(decided, key=lambda both: both[0].id)[-_MOST_CROSS_FITTED:]
    learned = [pair for _, pair in decided] + [one.pair for one in trained.silver.values() if one.source != SELF]
    stand_ins, checked = list[Pipeline](), list[Checked]()
    for fold in range(FOLDS if learned else 0):
        monitor("Training parsers for cross-checking", fold / FOLDS)
        unseen = {pair.sentence.forms for pair in learned if fold_of(pair) == fold}
        stand_ins.append(stand_in_for(trained.data.without(unseen), trained.pipeline))
        part = [both for both in decided if fold_of(both[1]) == fold]
        for (revision, pair), prediction in zip(part, stand_ins[-1].predict(pair for _, pair in part), strict=True):
            checked.append(Checked(revision.sentence_id, pair, prediction, inputs.round_id, revision.created))
    return stand_ins, checked


def _is_better(cases: Sequence[Case], *, so_far: bool) -> bool:
    """It takes a clear gain to be trusted, and a clear loss to forfeit that: parsers that learn from it catch up."""
    if len(cases) < _LEAST_TO_PROVE:
        return so_far
    ours, theirs = (
        [
            score_graph(one.truth.target, _at(graph, one.truth.known), root=False).labelled
            for one, graph in zip(cases, graphs, strict=True)
        ]
        for graphs in ([one.prediction.graph for one in cases], [one.said.over(one.prediction.graph) for one in cases])
    )
    low, high = gain_interval(ours, theirs)
    return high >= 0 if so_far else low > 0


def _at(graph: Graph, words: Collection[int] | None) -> Graph:
    return graph if words is None else Graph.of(arc for arc in graph if arc.dependent in words)


def _is_alike_elsewhere(
    opinion: OutsideOpinion, held_out: Sequence[Checked], inputs: RoundInputs, pipeline: Pipeline
) -> bool:
    """Whether the opinion differs from our parsers as often on the held-out sentences as on undecided ones.

    If not, it has probably copied or learned people's answers, which a file made after them can have done.
    """
    there = [
        (opinion.answers[one.sentence_id].graph, one.prediction)
        for one in held_out
        if one.sentence_id in opinion.answers
    ]
    waiting = [number for number in inputs.waiting if number in opinion.answers]
    if min(len(there), len(waiting)) < _LEAST_TO_COMPARE:
        return False
    sample = random.Random(0).sample(waiting, min(len(waiting), _UNREVIEWED_SAMPLE))
    predicted = pipeline.predict(inputs.corpus.pairs(sample))
    elsewhere = [
        (opinion.answers[number].graph, prediction) for number, prediction in zip(sample, predicted, strict=True)
    ]
    (ours, our_variance), (theirs, their_variance) = _differing(there), _differing(elsewhere)
    return bool(abs(ours - theirs) <= _STANDARD_ERRORS * (our_variance + their_variance) ** 0.5)


def _differing(both: Sequence[tuple[Graph, Prediction]]) -> tuple[float, float]:
    """The share of words on which the two differ, and its variance, with sentences as the units."""
    changed = (changed_nodes(said.without_senses(), one.graph.without_senses()) for said, one in both)
    differing, words = np.array([[len(nodes) for nodes in changed], [len(one.confidence) for _, one in both]])
    share = differing.sum() / words.sum()
    return share, len(both) * (differing - share * words).var(ddof=1) / words.sum() ** 2
