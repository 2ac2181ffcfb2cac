"""Step 6: learn from the corrections so far where parsers go wrong, and order the queue by that."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from g2g_core.active.digests import Digest
from g2g_core.active.error_model import ErrorModel, Outcomes
from g2g_core.active.strategies import Ranker
from g2g_core.formats.scratch import chunks
from g2g_core.graphs.pair import Pair
from g2g_core.graphs.prediction import Prediction
from g2g_core.metrics.label_agreement import LabelAgreement, agreement_on_labels
from g2g_core.models.settings import Progress
from g2g_core.store import properties
from g2g_core.workflow.project.project import Project
from g2g_core.workflow.rounds.converting import Conversion
from g2g_core.workflow.rounds.gathering import Gathered
from g2g_core.workflow.rounds.queue_order import priorities, stored_candidates
from g2g_core.workflow.rounds.weighing import Weighed

_FADING = 0.5  # what a correction counts for with each round since: newer parsers make other mistakes


@dataclass(frozen=True)
class Ranked:
    error_model: ErrorModel
    priorities: Mapping[int, float]
    expected_errors: float | None


def rank(project: Project, gathered: Gathered, weighed: Weighed, converted: Conversion, progress: Progress) -> Ranked:
    progress("Ordering the queue", 0)
    agreement = agreement_on_labels(converted.agreement.confusion, len(converted.agreement.pairs))
    model = _fit_error_model(project, gathered, weighed.held_out, agreement)
    ranker = Ranker(model, agreement, gathered.settings.seed + len(gathered.data.training))
    expected = ranker.expected_errors(converted.digests) if weighed.held_out else None
    with project.database.reading() as transaction:
        plan, digests = properties.PLAN.get(transaction), converted.digests
        if (plan.labels, plan.documents) != (gathered.plan.labels, gathered.plan.documents):
            found = stored_candidates(project, gathered.round_id, gathered.waiting)
            digests = (Digest.of(chunk, plan) for chunk in chunks(found))
        return Ranked(model, priorities(transaction, digests, ranker, plan), expected)


def _fit_error_model(
    project: Project, gathered: Gathered, held_out: Sequence[Prediction], agreement: Mapping[str, LabelAgreement]
) -> ErrorModel:
    """From the held-out sentences, and from what people made of earlier rounds' graphs before training on them."""
    parts = [Outcomes.of([entry.pair for entry in gathered.data.held_out], held_out, agreement)]
    by_round = defaultdict[int, list[tuple[Pair, Prediction]]](list)
    for one in gathered.corrections:
        by_round[one.round_id].append((one.truth, one.guess))
    for age, round_id in enumerate(sorted(by_round, reverse=True), 1):
        pairs, guesses = zip(*by_round[round_id], strict=True)
        parts.append(Outcomes.of(pairs, guesses, project.report(round_id).agreement, _FADING**age))
    return ErrorModel.fit(parts)
