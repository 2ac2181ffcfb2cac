"""Computes the queue's priorities from a round's stored graphs, the rules and the lead's plan."""

from collections.abc import Iterable, Iterator, Sequence

from g2g_core.active.acquisition import AcquisitionFeatures, Candidate
from g2g_core.active.plan import Plan
from g2g_core.active.strategies import Ranker, rank
from g2g_core.formats.disk_list import chunks
from g2g_core.project.project import Project
from g2g_core.project.round_record import Report
from g2g_core.store import predictions, properties, rounds, sentences
from g2g_core.store.database import Transaction


def ranker_of(report: Report) -> Ranker:
    return Ranker(report.error_model, report.agreement, report.settings.seed + len(report.trained_on))


def priorities(
    transaction: Transaction, features_by_chunk: Iterable[AcquisitionFeatures], ranker: Ranker, plan: Plan
) -> dict[int, float]:
    """By sentence id, from 1 for the first in the queue down towards 0."""
    settled = {one.id: one.revision.settled or () for one in sentences.partly_settled(transaction) if one.revision}
    order = rank(features_by_chunk, ranker, plan, settled)
    return {number: 1 - place / len(order) for place, number in enumerate(order)}


def stored_candidates(project: Project, round_id: int, ids: Sequence[int] | None = None) -> Iterator[Candidate]:
    """By default those that nobody has accepted. One that the round did not see has its first conversion."""
    with project.database.reading() as transaction:
        if ids is None:
            accepted = sentences.versions(transaction, parallel_only=True)
            ids = [number for number in sentences.corpus_ids(transaction) if number not in accepted]
        for chunk in chunks(ids):
            found = predictions.of_sentences(transaction, round_id, chunk)
            found |= predictions.of_sentences(transaction, 0, set(chunk) - found.keys())
            for number, text, document in sentences.imported_texts(transaction, chunk):
                if number in found:
                    yield Candidate(number, project.imported_pair(text), found[number], document)


def stored_priorities(project: Project, round_id: int, plan: Plan) -> dict[int, float]:
    rules, candidates = project.rules, stored_candidates(project, round_id)
    features_by_chunk = (AcquisitionFeatures.of(chunk, plan, rules) for chunk in chunks(candidates))
    with project.database.reading() as transaction:
        return priorities(transaction, features_by_chunk, ranker_of(project.report(round_id)), plan)


def set_plan(project: Project, plan: Plan) -> None:
    """Stores the plan, and reorders the queue at once if that depends on what changed."""
    project.require("lead")
    before, ordering = project.plan, {"strategy", "aim", "labels", "documents"}
    with project.database.writing() as transaction:
        properties.PLAN.set(transaction, plan)
    if plan.model_dump(include=ordering) != before.model_dump(include=ordering):
        reorder(project)


def reorder(project: Project) -> None:
    """Orders the queue anew, after a change of the plan or of the rules."""
    with project.database.reading() as transaction:
        shown = rounds.newest_published(transaction)
    order = stored_priorities(project, shown, project.plan)
    with project.database.writing() as transaction:
        if rounds.newest_published(transaction) == shown:  # a newer round has brought its own order
            sentences.change(transaction, {number: {"priority": value} for number, value in order.items()})
