"""Stores the first conversion: graphs for sentences that no round has seen. They count as round 0."""

import random
from collections.abc import Sequence
from pathlib import Path

from g2g_core.active.acquisition import AcquisitionFeatures, Candidate
from g2g_core.active.error_model import ErrorModel, Outcomes
from g2g_core.active.plan import Plan
from g2g_core.conversion.preparation import Prepared
from g2g_core.formats.disk_list import DiskList
from g2g_core.graphs.pair import Pair
from g2g_core.graphs.prediction import Prediction
from g2g_core.metrics.error_rates import ErrorRates
from g2g_core.models.first_conversion import first_converter
from g2g_core.project.paths import DEMO_CORPUS
from g2g_core.project.round_record import Report
from g2g_core.rounds.inputs import LEAST_TO_HOLD_OUT
from g2g_core.rounds.queue_order import priorities, ranker_of
from g2g_core.store import predictions, rounds
from g2g_core.store.database import Transaction
from g2g_core.store.renames import renamed_since_round

_MOST_CHECKED = 200  # sentences, from at most two fifths of the parallel set, since each fifth takes a training


def calibrate(prepared: Prepared) -> Report:
    """Round 0's report, with an error model from cross-validation on the user's parallel set."""
    own, bundled = list(prepared.given.values()), list[Pair]()
    for pair in prepared.examples:
        (bundled if Path(pair.sentence.file).name == DEMO_CORPUS.name else own).append(pair)
    if len(own) < LEAST_TO_HOLD_OUT:
        return Report()
    random.Random(0).shuffle(own)
    checked, size = own[: min(_MOST_CHECKED, 2 * (len(own) // 5))], min(_MOST_CHECKED, len(own) // 5)
    predicted: list[Prediction] = []
    for start in range(0, len(checked), size):
        part = checked[start : start + size]
        rest = [*own[:start], *own[start + len(part) :], *bundled]
        predicted += first_converter(rest, prepared.guideline, lexicon=prepared.lexicon)(
            pair.without_target() for pair in part
        )
    return Report(
        error_rates=ErrorRates.fit(zip(predicted, (pair.target for pair in checked), strict=True)),
        error_model=ErrorModel.fit([Outcomes.of(checked, predicted, {})]),
    )


class FirstConversion:
    """Stores new sentences' graphs as they come, and puts them in the queue when all are there."""

    def __init__(self, transaction: Transaction) -> None:
        self._transaction = transaction
        self.features_by_chunk = DiskList[AcquisitionFeatures](in_memory=0)
        self.count = 0
        self._bare: set[int] = set()

    @property
    def has_parsed(self) -> bool:
        return len(self._bare) < self.count

    def add(self, converted: Sequence[Candidate]) -> None:
        words = {one.id: one.pair.sentence for one in converted}
        predictions.add(self._transaction, 0, {one.id: one.prediction for one in converted}, words)
        self.features_by_chunk.append(AcquisitionFeatures.of(converted, Plan()))
        self.count += len(converted)
        self._bare.update(one.id for one in converted if not one.pair.source)

    def show(self) -> None:
        transaction = self._transaction
        report = Report.model_validate(rounds.report(transaction, 0)).renamed(renamed_since_round(transaction, 0))
        order = priorities(transaction, self.features_by_chunk, ranker_of(report), Plan())
        # A round's graph is a better use of anyone's time than one of these, and these than a bare text.
        behind = 1 if rounds.newest_published(transaction) else 0
        predictions.show(transaction, 0, {key: value - behind - (key in self._bare) for key, value in order.items()})
