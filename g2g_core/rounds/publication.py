"""Step 7 of a round: record it, show its graphs in one transaction, and prune old rounds.

A round that is clearly worse than the one in use is recorded but held back, unless it was forced.
"""

import shutil
from collections.abc import Sequence

from g2g_core.graphs.constraints import Constraint, induce
from g2g_core.models.converter_folder import save_committee
from g2g_core.project.jobs import Monitor
from g2g_core.project.layers import Entry
from g2g_core.project.project import Project
from g2g_core.project.round_record import Report
from g2g_core.rounds.inputs import RoundInputs
from g2g_core.rounds.opinions import SPACY
from g2g_core.rounds.prediction import Conversion, Ranked
from g2g_core.rounds.rollback import whole_rounds
from g2g_core.rounds.schedule import all_rounds
from g2g_core.rounds.silver import SELF
from g2g_core.rounds.training import Scored, Trained, checkpoint_folder
from g2g_core.rounds.weighing import Weighed
from g2g_core.store import lexicons, opinions, predictions, properties, rounds, sentences
from g2g_core.store.database import Transaction

_KEPT = 3  # the newest rounds keep their parsers and all their graphs


def publish(
    project: Project,
    inputs: RoundInputs,
    trained: Trained,
    scored: Scored,
    weighed: Weighed,
    converted: Conversion,
    ranked: Ranked,
    monitor: Monitor,
) -> Report:
    monitor("Publishing", 0)
    round_id, report = inputs.round_id, _record(inputs, trained, scored, weighed, converted, ranked)
    standing: rounds.Standing = "held back" if report.clearly_worse and not inputs.request.force else "published"
    save_committee(trained.pipeline.committee, project.layers, project.model_folder(round_id))
    constraints = induce(inputs.data.pairs, inputs.guideline.constraints)
    monitor.note(f"{report.converted_anew:,} sentences converted. The round is {standing}.")
    with project.database.writing() as transaction:
        monitor.finish(transaction)
        properties.WHOLE_ROUNDS.set(transaction, [*whole_rounds(transaction), round_id])
        if report.copy_of:
            rounds.make_newest_published(transaction, report.copy_of)
        rounds.record(transaction, round_id, standing, report.model_dump())
        sentences.change(transaction, {entry.id: {"held_out": True} for entry in inputs.data.held_out})
        _store_parsed_text(transaction, converted)
        if standing == "published":
            predictions.show(transaction, round_id, ranked.priorities)
            _renew_constraints(transaction, inputs, constraints)
            if inputs.guideline.senses and not (lexicon := lexicons.current(transaction)).source:
                decided = [*inputs.data.pairs, *(entry.pair for entry in inputs.data.held_out)]
                lexicons.replace(transaction, lexicon.with_induced(decided))
            if inputs.trains_spacy:
                _store_spacy_graphs(transaction, converted)
    _prune(project, round_id)
    return report


def _record(
    inputs: RoundInputs, trained: Trained, scored: Scored, weighed: Weighed, converted: Conversion, ranked: Ranked
) -> Report:
    def revision_ids(entries: Sequence[Entry]) -> list[int]:
        return [entry.revision_id or 0 for entry in entries]

    return Report(
        settings=inputs.settings,
        plan=inputs.plan,
        quick=inputs.request.quick,
        started_from=trained.started_from,
        copy_of=inputs.request.like,
        trained_on=revision_ids(inputs.data.training),
        spots=revision_ids(inputs.data.spots),
        self_trained=sorted(number for number, one in trained.silver.items() if one.source == SELF),
        silver=sorted(number for number, one in trained.silver.items() if one.source != SELF),
        held_out=revision_ids(inputs.data.held_out),
        held_out_counts=[(one.correct, one.gold, one.system) for one in scored.counts],
        converted=len(inputs.waiting),
        carried_over=converted.carried_over,
        corpus_checksum=inputs.corpus_checksum,
        scores=dict(scored.scores),
        interval=scored.interval,
        gain=scored.gain,
        on_audit=ranked.on_audit,
        forecast=ranked.forecast,
        error_rates=scored.error_rates,
        missed=scored.missed,
        error_model=ranked.error_model,
        expected_errors=ranked.expected_errors,
        confusion=converted.agreement.confusion,
        pairs=converted.agreement.pairs,
        disputes=converted.agreement.disputes,
        opinions=dict(weighed.records),
    )


def _renew_constraints(transaction: Transaction, inputs: RoundInputs, constraints: Sequence[Constraint]) -> None:
    """Stores the newly induced constraints, unless someone changed them or removed a label while the round ran."""
    guideline = properties.GUIDELINE.get(transaction)
    if guideline.constraints == inputs.guideline.constraints and guideline.names >= inputs.guideline.names:
        properties.GUIDELINE.set(transaction, guideline.changed(constraints=constraints))


def _store_parsed_text(transaction: Transaction, converted: Conversion) -> None:
    for texts in filter(None, converted.parsed):
        sentences.replace_texts(transaction, texts)
        properties.note_new_source(transaction)


def _store_spacy_graphs(transaction: Transaction, converted: Conversion) -> None:
    opinions.remove(transaction, SPACY)
    for part in converted.by_spacy:
        words = {number: pair.sentence for number, pair in part.items()}
        opinions.extend(transaction, SPACY, {number: pair.target for number, pair in part.items()}, words)


def _prune(project: Project, newest: int) -> None:
    """Deletes the parsers and graphs of all but the newest rounds and the one in use."""
    shutil.rmtree(checkpoint_folder(project), ignore_errors=True)
    with project.database.writing() as transaction:
        whole = whole_rounds(transaction)
        kept = {0, *whole[-_KEPT:], rounds.newest_published(transaction)}
        properties.WHOLE_ROUNDS.set(transaction, sorted(kept - {0}))
    # A round that did not finish may have stored some graphs.
    unfinished = [one.id for one in all_rounds(project) if one.state in ("failed", "cancelled")]
    for round_id in {*whole, *unfinished} - kept:
        with project.database.writing() as transaction:
            predictions.prune(transaction, [round_id])
    for round_id in set(range(newest)) - kept:
        shutil.rmtree(project.model_folder(round_id), ignore_errors=True)
