"""Steps 2 to 4 of a round: `train` the committee, `score` it on held-out sentences, and `weigh` the outside opinions.

Scoring comes before weighing, so an opinion that has seen the answers cannot raise a round's score.
"""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from g2g_core.active import sampling
from g2g_core.conversion.pipeline import Pipeline, TrainingData, train_pipeline
from g2g_core.formats.disk_list import DiskIndex
from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.graph import Graph, changed_nodes
from g2g_core.graphs.prediction import Prediction
from g2g_core.metrics.error_rates import ErrorRates
from g2g_core.metrics.scores import Counts, f1_interval, gain_interval, score_graph, score_graphs
from g2g_core.models.converter_folder import load_committee
from g2g_core.models.ensemble import Committee
from g2g_core.models.rescorers.opinion import Opinion, Trial, fit_opinion, sentence_key
from g2g_core.models.switching_table import SwitchingTable
from g2g_core.project.jobs import Monitor
from g2g_core.project.project import Project
from g2g_core.project.round_record import OpinionRecord
from g2g_core.rounds.inputs import Checked, FinishedAudit, OutsideOpinion, RoundInputs

_MOST_GROWTH = 1.5  # a parallel set that has grown more is better learned from scratch
_MOST_GROWTH_WHEN_DISTILLED = 2.5  # starting afresh would also lose what a thorough round has gained
SWITCHED_LABELS = "Switched labels"
_LEAST_HELD_OUT = 10  # sentences that two rounds must share to be compared
# For `_is_alike_elsewhere`:
_UNREVIEWED_SAMPLE = 300
_LEAST_TO_COMPARE = 5  # sentences
_STANDARD_ERRORS = 3


@dataclass(frozen=True)
class Trained:
    pipeline: Pipeline
    started_from: int | None  # the round whose parsers it went on training


def checkpoint_folder(project: Project) -> Path:
    return project.folder / "checkpoints"


def train(project: Project, inputs: RoundInputs, monitor: Monitor) -> Trained:
    """Starts from the parsers of the round in use where that is sound, and else from scratch."""
    data, settings = inputs.data, inputs.settings
    monitor.note(
        f"{len(data.training):,} sentences to train on, {len(data.spots):,} spot-reviewed, "
        f"{len(inputs.self_trained):,} for self-training, {len(data.held_out):,} held out. Seed {settings.seed}."
    )
    found = _earlier_parsers(project, inputs)
    earlier = None if isinstance(found, str) else found
    monitor.note(f"Going on from round {inputs.shown_id}." if earlier else f"Starting from scratch: {found}.")
    training_data = TrainingData(
        parallel=[*data.pairs, *inputs.self_trained.values()],
        corpus=inputs.corpus.pairs,
        has_text=bool(inputs.corpus.texts),
        layers=project.layers,
        guideline=inputs.guideline,
        settings=settings,
        cache=project.vector_cache,
        held_out=[entry.pair for entry in data.held_out],
        earlier=earlier,
        checkpoints=checkpoint_folder(project) if settings.recipe.fine_tune else None,
    )
    pipeline = train_pipeline(training_data, monitor)
    monitor.note(str(pipeline.committee.weights))
    return Trained(pipeline, inputs.shown_id if earlier else None)


def _earlier_parsers(project: Project, inputs: RoundInputs) -> Committee | str:
    """The shown round's parsers, or else the reason for starting afresh."""
    data, round_id, report = inputs.data, inputs.shown_id, inputs.shown
    if inputs.request.from_scratch:
        return "that was asked for"
    if not round_id:
        return "there is no earlier round"
    if not report.settings.trains_like(inputs.settings):
        return "the settings have changed"
    if data.held_out and not {entry.revision_id for entry in data.held_out} & set(report.held_out):
        return f"round {round_id} may have seen the held-out sentences"
    try:
        committee, _ = load_committee(project.model_folder(round_id), project.vector_cache, to_retrain=True)
    except G2GError:
        return f"the parsers of round {round_id} are missing or damaged"
    most_growth = _MOST_GROWTH_WHEN_DISTILLED if committee.is_distilled else _MOST_GROWTH
    if len(data.training) > most_growth * len(report.trained_on):
        return "the parallel set has grown by more than half"
    return committee if committee.settings.trains_like(inputs.settings) else "the preset has changed"


@dataclass(frozen=True, kw_only=True)
class Scored:
    """See `Report` for the figures."""

    predicted: Sequence[Prediction] = ()  # for the held-out sentences
    counts: Sequence[Counts] = ()
    scores: Mapping[str, dict[str, float]] = field(default_factory=dict)
    interval: tuple[float, float] | None = None
    gain: tuple[float, float] | None = None
    error_rates: ErrorRates | None = None
    on_audit: sampling.Estimate | None = None


def score(inputs: RoundInputs, trained: Trained, monitor: Monitor) -> Scored:
    """On the held-out sentences, and on an audit that is finished but still open."""
    data, on_audit = inputs.data, _on_audit(inputs.audit, trained.pipeline) if inputs.audit else None
    if not data.held_out:
        return Scored(on_audit=on_audit)
    pairs = [entry.pair for entry in data.held_out]
    gold, predicted = [pair.target for pair in pairs], trained.pipeline.predict_held_out(pairs)
    table = SwitchingTable([entry.pair for entry in data.training])
    outputs = {inputs.settings.method.upper(): [prediction.graph for prediction in predicted]}
    outputs |= {name: [prediction.members[name] for prediction in predicted] for name in predicted[0].members}
    outputs[SWITCHED_LABELS] = [table.likeliest(pair) for pair in pairs]
    counts = [
        score_graph(graph, prediction.graph, root=False).labelled
        for graph, prediction in zip(gold, predicted, strict=True)
    ]
    monitor.note(f"LF {sum(counts, Counts()).f1:.2f} on the held-out sentences.")
    return Scored(
        predicted=predicted,
        counts=counts,
        scores={name: score_graphs(zip(gold, own, strict=True), root=False).figures() for name, own in outputs.items()},
        interval=f1_interval(counts),
        gain=_gain(inputs, counts),
        error_rates=ErrorRates.fit(zip(predicted, gold, strict=True)),
        on_audit=on_audit,
    )


def _gain(inputs: RoundInputs, counts: Sequence[Counts]) -> tuple[float, float] | None:
    """An interval for the gain in LF over the round in use, on the held-out sentences that both have."""
    before = dict(zip(inputs.shown.held_out, inputs.shown.held_out_counts, strict=False))
    keys = [entry.revision_id or 0 for entry in inputs.data.held_out]
    both = [(Counts(*before[key]), now) for key, now in zip(keys, counts, strict=True) if key in before]
    if len(both) < _LEAST_HELD_OUT:
        return None
    return gain_interval([then for then, _ in both], [now for _, now in both])


def _on_audit(audit: FinishedAudit, pipeline: Pipeline) -> sampling.Estimate:
    """Estimates these parsers' LF on all that was unreviewed at the audit's draw. Its sample is kept from them."""
    both = zip(audit.pairs, pipeline.predict(audit.pairs), strict=True)
    counts = (score_graph(pair.target, prediction.graph, root=False).labelled for pair, prediction in both)
    found = [one.gold + one.system - 2 * one.correct for one in counts]
    outside = sampling.total_outside(audit.frame.sizes, audit.strata, found)
    errors = sampling.Estimate(*(count + sum(found) for count in outside))
    return sampling.labelled_f1(errors, 2 * audit.frame.unreviewed_arcs)


@dataclass(frozen=True)
class Weighed:
    pipeline: Pipeline  # with the opinions that count
    records: Mapping[str, OpinionRecord]
    held_out: Sequence[Prediction]  # as that pipeline makes them, for the error model


def weigh(inputs: RoundInputs, trained: Trained, scored: Scored, monitor: Monitor) -> Weighed:
    """Fits each opinion's weights on sentences that people decided, leaving out those whose answer it may have seen."""
    entries, committee = inputs.data.held_out, trained.pipeline.committee
    held_out = [
        Checked(entry.id, entry.pair, prediction, inputs.round_id, entry.stored.revision.created)
        for entry, prediction in zip(entries, scored.predicted, strict=True)
        if entry.stored.revision
    ]
    records, opinions = dict[str, OpinionRecord](), []
    for name, opinion in inputs.opinions.items():
        monitor("Weighing the outside opinions", len(records) / len(inputs.opinions))
        covered = [one for one in (*held_out, *inputs.corrections) if one.sentence_id in opinion.graphs]
        suspect = {one.sentence_id for one in covered if one.decided < opinion.added}
        if suspect and _is_alike_elsewhere(opinion, held_out, inputs, trained.pipeline):
            suspect -= {one.sentence_id for one in held_out}
        fair = [one for one in covered if one.sentence_id not in suspect]
        weights = fit_opinion(Trial(one.truth, opinion.graphs[one.sentence_id], one.prediction) for one in fair)
        records[name] = OpinionRecord(weights=weights, judged_on=len(fair), passed_over=len(suspect))
        monitor.note(f"{name}: {records[name].summary}")
        if weights.counts:
            heard = (number for number in opinion.graphs if number in inputs.corpus and number not in suspect)
            graphs = DiskIndex((sentence_key(row.pair), opinion.graphs[row.id]) for row in inputs.corpus.rows(heard))
            opinions.append(Opinion(graphs, weights, committee.labels, committee.templates))
    pipeline = trained.pipeline.advised_by(opinions)
    predicted = pipeline.predict_held_out(entry.pair for entry in entries) if opinions else scored.predicted
    return Weighed(pipeline, records, predicted)


def _is_alike_elsewhere(
    opinion: OutsideOpinion, held_out: Sequence[Checked], inputs: RoundInputs, pipeline: Pipeline
) -> bool:
    """Whether the opinion differs from our parsers as often on the held-out sentences as on undecided ones.

    If not, it has probably copied or learned people's answers, which a file made after them can have done.
    """
    there = [(opinion.graphs[one.sentence_id], one.prediction) for one in held_out if one.sentence_id in opinion.graphs]
    waiting = [number for number in inputs.waiting if number in opinion.graphs]
    if min(len(there), len(waiting)) < _LEAST_TO_COMPARE:
        return False
    sample = random.Random(0).sample(waiting, min(len(waiting), _UNREVIEWED_SAMPLE))
    predicted = pipeline.predict(inputs.corpus.pairs(sample))
    elsewhere = [(opinion.graphs[number], prediction) for number, prediction in zip(sample, predicted, strict=True)]
    (ours, our_variance), (theirs, their_variance) = _differing(there), _differing(elsewhere)
    return bool(abs(ours - theirs) <= _STANDARD_ERRORS * (our_variance + their_variance) ** 0.5)


def _differing(both: Sequence[tuple[Graph, Prediction]]) -> tuple[float, float]:
    """The share of words on which the two differ, and its variance, with sentences as the units."""
    differing, words = np.array([(len(changed_nodes(said, one.graph)), len(one.confidence)) for said, one in both]).T
    share = differing.sum() / words.sum()
    return share, len(both) * (differing - share * words).var(ddof=1) / words.sum() ** 2
