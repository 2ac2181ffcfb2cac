"""Steps 5 and 6 of a round: `convert` every sentence that nobody has accepted, and `rank` them for review.

The graphs are stored chunk by chunk under the round's number, where nothing shows them until it is published.
"""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import tee

from g2g_core.active import sampling
from g2g_core.active.acquisition import AcquisitionFeatures, Candidate
from g2g_core.active.error_model import ErrorModel, Outcomes
from g2g_core.active.strategies import Ranker
from g2g_core.conversion.pipeline import Pipeline, counting
from g2g_core.formats.disk_list import DiskList, chunks
from g2g_core.graphs.pair import Pair
from g2g_core.graphs.prediction import Prediction
from g2g_core.metrics.estimate import Floats
from g2g_core.metrics.forecast import Forecast, Sampled, amounts, doubt_in
from g2g_core.metrics.label_agreement import LabelAgreement, MemberAgreement, MemberTally, agreement_on_labels
from g2g_core.metrics.scores import score_graph
from g2g_core.models.config import Progress
from g2g_core.project.accounts import members
from g2g_core.project.jobs import Monitor
from g2g_core.project.project import Project
from g2g_core.rounds.carry_over import CarryOver, carry_over
from g2g_core.rounds.inputs import Checked, RoundInputs, Row
from g2g_core.rounds.queue_order import priorities, stored_candidates
from g2g_core.rounds.training import Trained, on_audit
from g2g_core.rounds.weighing import Weighed
from g2g_core.store import predictions, properties
from g2g_core.store.records import Text

_PAUSE_FOR_SAVES = 0.15  # seconds, in which the saves that have been waiting take their turns
_STORED_AT_A_TIME = 500  # so that no annotator's save waits long for its turn
_FADING = 0.5  # what a correction counts for with each round since: newer parsers make other mistakes


@dataclass(frozen=True, kw_only=True)
class Conversion:
    features_by_chunk: Iterable[AcquisitionFeatures]  # for the plan that the round began with, and the rules of:
    rules_version: int
    parsed: Iterable[Mapping[int, Text]]  # plain text that now has a source graph
    by_spacy: Sequence[Mapping[int, Pair]]  # with its graphs as targets; no parts if it was not trained
    agreement: MemberAgreement
    amounts: Floats  # for the forecast
    carried_over: int  # sentences


def convert(project: Project, inputs: RoundInputs, trained: Trained, weighed: Weighed, progress: Monitor) -> Conversion:
    progress("Converting", 0)
    data, corpus = inputs.data, inputs.corpus
    pipeline = weighed.pipeline.knowing(entry.pair for entry in (*data.training, *data.held_out))
    features_by_chunk, parsed = DiskList[AcquisitionFeatures](in_memory=0), DiskList[Mapping[int, Text]](in_memory=0)
    tally, done, total, rules = MemberTally(), 0, amounts(()), project.rules
    parts, carried_over = (list(corpus.rows(ids)) for ids in chunks(inputs.waiting)), 0
    for found, kept in _converted(pipeline, parts, carry_over(project, inputs, trained, pipeline)):
        carried_over += kept
        _store(project, inputs.round_id, found, tally)
        features_by_chunk.append(AcquisitionFeatures.of(found, inputs.plan, rules))
        total += amounts(one.prediction for one in found)
        if pipeline.source_parser:
            parsed.append({one.id: Text.of(one.pair.sentence) for one in found if one.id in corpus.texts})
        progress("Converting", (done := done + len(found)) / len(inputs.waiting))
    for chunk in chunks(sorted(corpus.texts.difference(inputs.waiting)) if pipeline.source_parser else ()):
        pairs = pipeline.with_sources(corpus.pairs(chunk))
        parsed.append({number: Text.of(pair.sentence) for number, pair in zip(chunk, pairs, strict=True)})
    if carried_over:
        progress.note(f"{carried_over:,} sure sentences keep the graphs of round {inputs.shown_id}.")
    by_spacy = DiskList(_spacy_graphs(inputs, pipeline, progress) if inputs.trains_spacy else (), in_memory=0)
    return Conversion(
        features_by_chunk=features_by_chunk,
        rules_version=rules.version,
        parsed=parsed,
        by_spacy=by_spacy,
        agreement=tally.agreement,
        amounts=total,
        carried_over=carried_over,
    )


def _converted(
    pipeline: Pipeline, parts: Iterable[list[Row]], carried: CarryOver | None
) -> Iterator[tuple[list[Candidate], int]]:
    """Each part, and how many of its predictions were carried over.

    While the parsers work on one part, the next is read and the one before is stored.
    """

    def parse(rows: list[Row], kept: Mapping[int, Prediction]) -> tuple[list[Candidate], int]:
        both = zip(rows, pipeline.run_except([row.pair for row in rows], kept), strict=True)
        return [Candidate(row.id, pair, prediction, row.document) for row, (pair, prediction) in both], len(kept)

    with ThreadPoolExecutor(1) as parsers:
        begun = list[Future[tuple[list[Candidate], int]]]()
        for rows in parts:
            begun.append(parsers.submit(parse, rows, carried.among(rows) if carried else {}))
            if len(begun) > 1:
                yield begun.pop(0).result()
        yield from (one.result() for one in begun)


def _store(project: Project, round_id: int, found: Sequence[Candidate], tally: MemberTally) -> None:
    pause = _PAUSE_FOR_SAVES if members(project) else 0
    for part in chunks(found, _STORED_AT_A_TIME):
        predicted = {one.id: one.prediction for one in part}
        disputes = tally.add(predicted)
        with project.database.writing() as transaction:
            predictions.add(transaction, round_id, predicted, {one.id: one.pair.sentence for one in part})
            predictions.add_disputes(transaction, round_id, disputes)
        time.sleep(pause)


def _spacy_graphs(inputs: RoundInputs, pipeline: Pipeline, progress: Progress) -> Iterator[dict[int, Pair]]:
    from g2g_core.models.spacy_parser import train_and_parse  # spaCy is slow to import

    root_label, seed, waiting = inputs.guideline.root_label or "root", inputs.settings.seed, inputs.waiting
    parallel = [entry.pair for entry in inputs.data.training]
    corpus, again = tee(pipeline.with_sources(inputs.corpus.pairs(waiting)))
    trees = train_and_parse(parallel, corpus, root_label=root_label, seed=seed, progress=progress)
    both = zip(counting(trees, "Parsing with spaCy", len(waiting), progress), again, strict=True)
    return map(dict, chunks(zip(waiting, (pair.with_target(tree) for tree, pair in both), strict=True)))


@dataclass(frozen=True)
class Ranked:
    error_model: ErrorModel
    priorities: Mapping[int, float]
    expected_errors: float | None
    forecast: Forecast | None
    on_audit: sampling.Estimate | None  # if one is finished but still open


def rank(project: Project, inputs: RoundInputs, weighed: Weighed, converted: Conversion, progress: Progress) -> Ranked:
    """Fits the error model on what people have corrected, and orders the queue by it."""
    progress("Ordering the queue", 0)
    agreement = agreement_on_labels(converted.agreement.confusion, len(converted.agreement.pairs))
    model = _fit_error_model(project, inputs, weighed, agreement)
    forecast = _forecast(project, inputs, weighed, converted) if weighed.held_out else None
    audited = on_audit(inputs.audit, weighed.pipeline) if inputs.audit else None
    ranker = Ranker(model, agreement, inputs.settings.seed + len(inputs.data.training))
    expected = ranker.expected_errors(converted.features_by_chunk) if weighed.held_out else None
    with project.database.reading() as transaction:
        plan, features_by_chunk = properties.PLAN.get(transaction), converted.features_by_chunk
        rules = project.rules
        if (plan.labels, plan.documents, rules.version) != (
            inputs.plan.labels,
            inputs.plan.documents,
            converted.rules_version,
        ):
            found = stored_candidates(project, inputs.round_id, inputs.waiting)
            features_by_chunk = (AcquisitionFeatures.of(chunk, plan, rules) for chunk in chunks(found))
        return Ranked(model, priorities(transaction, features_by_chunk, ranker, plan), expected, forecast, audited)


def _fit_error_model(
    project: Project, inputs: RoundInputs, weighed: Weighed, agreement: Mapping[str, LabelAgreement]
) -> ErrorModel:
    """From this round's predictions for decided sentences, and from what people made of earlier rounds' graphs."""
    fresh = [*weighed.held_out, *weighed.advised]
    parts = [Outcomes.of([one.truth for one in fresh], [one.prediction for one in fresh], agreement)]
    by_round = defaultdict[int, list[tuple[Pair, Prediction]]](list)
    for one in _earlier(inputs, weighed):
        by_round[one.round_id].append((one.truth, one.prediction))
    for age, round_id in enumerate(sorted(by_round, reverse=True), 1):
        pairs, predicted = zip(*by_round[round_id], strict=True)
        parts.append(Outcomes.of(pairs, predicted, project.report(round_id).agreement, _FADING**age))
    return ErrorModel.fit(parts)


def _earlier(inputs: RoundInputs, weighed: Weighed) -> list[Checked]:
    """The corrections of earlier rounds' graphs, less those that an opinion had a say in: its weights have changed."""
    advised = {one.sentence_id for one in weighed.advised}
    return [one for one in inputs.corrections if not one.prediction.advice and one.sentence_id not in advised]


def _forecast(project: Project, inputs: RoundInputs, weighed: Weighed, converted: Conversion) -> Forecast:
    """The checked sentences' predictions go through the rules first, as the corpus's do."""
    rules, sample = project.rules, []
    alone = {one.sentence_id: one for one in (*_earlier(inputs, weighed), *weighed.cross_fitted, *weighed.held_out)}
    for number, truth, prediction, _, _ in (*alone.values(), *weighed.advised):
        if truth.known is None and len(truth.sentence.words) == len(prediction.confidence):
            graph = rules.apply(truth.with_target(prediction.graph)).graph
            counts = score_graph(truth.target, graph, root=False).labelled
            sample.append(Sampled(number, bool(prediction.advice), doubt_in(prediction), counts))
    decided = (entry for entry in (*inputs.data.training, *inputs.data.held_out) if entry.stored.in_corpus)
    return Forecast.fit(sample, converted.amounts, sum(bool(arc.head) for one in decided for arc in one.pair.target))
