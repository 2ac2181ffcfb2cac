"""Steps 2 and 3 of a round: `train` the committee, and `score` it on held-out sentences.

No opinion has a say in that score, so one that has seen the answers cannot raise it.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from g2g_core.active import sampling
from g2g_core.conversion.pipeline import Pipeline, TrainingData, train_pipeline
from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.prediction import Prediction
from g2g_core.metrics.error_rates import ErrorRates, missed_labels
from g2g_core.metrics.scores import Counts, f1_interval, gain_interval, score_graph, score_graphs, score_senses
from g2g_core.models.converter_folder import load_committee
from g2g_core.models.ensemble import Committee
from g2g_core.models.switching_table import SwitchingTable
from g2g_core.project.jobs import Monitor
from g2g_core.project.project import Project
from g2g_core.rounds.inputs import FinishedAudit, RoundInputs
from g2g_core.rounds.silver import SELF, Silver, choose_silver

_MOST_GROWTH = 1.5  # a parallel set that has grown more is better learned from scratch
_MOST_GROWTH_WHEN_DISTILLED = 2.5  # starting afresh would also lose what a thorough round has gained
SWITCHED_LABELS = "Switched labels"
_LEAST_HELD_OUT = 10  # sentences that two rounds must share to be compared


@dataclass(frozen=True)
class Trained:
    pipeline: Pipeline
    started_from: int | None  # the round whose parsers it went on training
    data: TrainingData
    trusted: Collection[str]  # the opinions that it was to learn from
    silver: Mapping[int, Silver]
    has_unlearned: bool  # whether the round in use had learned from an opinion that this one has not


def checkpoint_folder(project: Project) -> Path:
    return project.folder / "checkpoints"


def train(project: Project, inputs: RoundInputs, trusted: Collection[str], monitor: Monitor) -> Trained:
    """Starts from the parsers of the round in use where that is sound, and else from scratch."""
    data, settings, silver = inputs.data, inputs.settings, choose_silver(inputs, trusted)
    own = sum(one.source == SELF for one in silver.values())
    monitor.note(
        f"{len(data.training):,} sentences to train on, {len(data.spots):,} spot-reviewed, {len(silver) - own:,} from "
        f"opinions, {own:,} for self-training, {len(data.held_out):,} held out. Seed {settings.seed}."
    )
    unlearned = [
        name
        for name, record in inputs.shown.opinions.items()
        if record.silver and not (name in trusted and inputs.opinions[name].added == record.version)
    ]
    found = (
        f"they must forget {', '.join(unlearned)}"
        if unlearned
        else _earlier_parsers(project, inputs, len(silver) - own)
    )
    earlier = None if isinstance(found, str) else found
    monitor.note(f"Going on from round {inputs.shown_id}." if earlier else f"Starting from scratch: {found}.")
    material = replace(training_data(project, inputs, silver), earlier=earlier, fresh=_fresh(inputs, silver))
    pipeline = train_pipeline(material, monitor)
    monitor.note(str(pipeline.committee.weights))
    return Trained(pipeline, inputs.shown_id if earlier else None, material, trusted, silver, bool(unlearned))


def training_data(project: Project, inputs: RoundInputs, silver: Mapping[int, Silver]) -> TrainingData:
    return TrainingData(
        parallel=inputs.data.pairs,
        silver=[one.pair for one in silver.values()],
        corpus=inputs.corpus.pairs,
        has_text=bool(inputs.corpus.texts),
        layers=project.layers,
        guideline=inputs.guideline,
        lexicon=inputs.lexicon,
        settings=inputs.settings,
        cache=project.vector_cache,
        held_out=[entry.pair for entry in inputs.data.held_out],
        checkpoints=checkpoint_folder(project) if inputs.settings.recipe.fine_tune else None,
    )


def _fresh(inputs: RoundInputs, silver: Mapping[int, Silver]) -> set[tuple[str, ...]]:
    """The words of each sentence that the round in use did not train on, or not as it is now."""
    shown = inputs.shown
    revisions, ids = {*shown.trained_on, *shown.spots}, {*shown.silver, *shown.self_trained}
    gold = (entry.pair for entry in (*inputs.data.training, *inputs.data.spots) if entry.revision_id not in revisions)
    return {pair.sentence.forms for pair in (*gold, *(one.pair for number, one in silver.items() if number not in ids))}


def _earlier_parsers(project: Project, inputs: RoundInputs, silver: int) -> Committee | str:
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
    if any(not sense.is_induced for sense in inputs.lexicon) != bool(committee.lexicon):
        return "a lexicon has come or gone"
    most_growth = _MOST_GROWTH_WHEN_DISTILLED if committee.is_distilled else _MOST_GROWTH
    if len(data.training) + silver > most_growth * (len(report.trained_on) + len(report.silver)):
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
    missed: dict[str, int] | None = None


def score(inputs: RoundInputs, trained: Trained, monitor: Monitor) -> Scored:
    if not (data := inputs.data).held_out:
        return Scored()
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
    scores = {name: score_graphs(zip(gold, own, strict=True), root=False).figures() for name, own in outputs.items()}
    if any(graph.senses for graph in gold):
        senses = sum(map(score_senses, gold, (prediction.graph for prediction in predicted)), Counts()).f1
        scores[inputs.settings.method.upper()]["senses"] = senses
        monitor.note(f"F1 {senses:.2f} on their senses.")
    return Scored(
        predicted=predicted,
        counts=counts,
        scores=scores,
        interval=f1_interval(counts),
        gain=None if trained.has_unlearned else _gain(inputs, counts),  # that loss was asked for
        error_rates=ErrorRates.fit(zip(predicted, gold, strict=True)),
        missed=missed_labels(zip(predicted, gold, strict=True)),
    )


def _gain(inputs: RoundInputs, counts: Sequence[Counts]) -> tuple[float, float] | None:
    """An interval for the gain in LF over the round in use, on the held-out sentences that both have."""
    before = dict(zip(inputs.shown.held_out, inputs.shown.held_out_counts, strict=False))
    keys = [entry.revision_id or 0 for entry in inputs.data.held_out]
    both = [(Counts(*before[key]), now) for key, now in zip(keys, counts, strict=True) if key in before]
    if len(both) < _LEAST_HELD_OUT:
        return None
    return gain_interval([then for then, _ in both], [now for _, now in both])


def on_audit(audit: FinishedAudit, pipeline: Pipeline) -> sampling.Estimate:
    """Estimates this pipeline's LF on all that was unreviewed at the audit's draw. Its sample is kept from them."""
    both = zip(audit.pairs, pipeline.predict(audit.pairs), strict=True)
    counts = (score_graph(pair.target, prediction.graph, root=False).labelled for pair, prediction in both)
    found = [one.gold + one.system - 2 * one.correct for one in counts]
    outside = sampling.total_outside(audit.frame.sizes, audit.strata, found)
    errors = sampling.Estimate(*(count + sum(found) for count in outside))
    return sampling.labelled_f1(errors, 2 * audit.frame.unreviewed_arcs)
