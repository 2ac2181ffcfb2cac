"""Step 4: let each outside opinion earn its weight. The round has been scored already, so none can raise its score."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from g2g_core.formats.scratch import Shelf
from g2g_core.graphs.graph import Graph, changed_nodes
from g2g_core.graphs.prediction import Prediction
from g2g_core.models.outside import Opinion, Trial, fit_opinion, sentence_key
from g2g_core.workflow.conversion.pipeline import Pipeline
from g2g_core.workflow.project.monitoring import Monitor
from g2g_core.workflow.project.round_record import OpinionRecord
from g2g_core.workflow.rounds.gathering import Checked, Gathered, OutsideOpinion
from g2g_core.workflow.rounds.scoring import Scored
from g2g_core.workflow.rounds.training import Trained

_UNREVIEWED_SAMPLE = 300
_LEAST_TO_COMPARE = 5  # sentences
_STANDARD_ERRORS = 3


@dataclass(frozen=True)
class Weighed:
    pipeline: Pipeline  # with the opinions that count
    records: Mapping[str, OpinionRecord]
    held_out: Sequence[Prediction]  # as that pipeline makes them, for the error model


def weigh(gathered: Gathered, trained: Trained, scored: Scored, monitor: Monitor) -> Weighed:
    entries, committee = gathered.data.held_out, trained.pipeline.committee
    held_out = [
        Checked(entry.id, entry.pair, guess, gathered.round_id, entry.stored.revision.created)
        for entry, guess in zip(entries, scored.guesses, strict=True)
        if entry.stored.revision
    ]
    records, opinions = dict[str, OpinionRecord](), []
    for name, opinion in gathered.opinions.items():
        monitor("Weighing the outside opinions", len(records) / len(gathered.opinions))
        covered = [one for one in (*held_out, *gathered.corrections) if one.sentence_id in opinion.graphs]
        suspect = {one.sentence_id for one in covered if one.decided < opinion.added}
        if suspect and _is_alike_elsewhere(opinion, held_out, gathered, trained.pipeline):
            suspect -= {one.sentence_id for one in held_out}
        fair = [one for one in covered if one.sentence_id not in suspect]
        weights = fit_opinion(Trial(one.truth, opinion.graphs[one.sentence_id], one.guess) for one in fair)
        records[name] = OpinionRecord(weights=weights, judged_on=len(fair), passed_over=len(suspect))
        monitor.note(f"{name}: {records[name].summary}")
        if weights.counts:
            heard = (number for number in opinion.graphs if number in gathered.corpus and number not in suspect)
            graphs = Shelf((sentence_key(row.pair), opinion.graphs[row.id]) for row in gathered.corpus.rows(heard))
            opinions.append(Opinion(graphs, weights, committee.basis.labels, committee.templates))
    pipeline = trained.pipeline.advised_by(opinions)
    guesses = pipeline.predict_held_out(entry.pair for entry in entries) if opinions else scored.guesses
    return Weighed(pipeline, records, guesses)


def _is_alike_elsewhere(
    opinion: OutsideOpinion, held_out: Sequence[Checked], gathered: Gathered, pipeline: Pipeline
) -> bool:
    """A file made after people decided a sentence may have their answer, by copying it or by learning it.

    Such a file differs from our parsers more, or less, often there than on the sentences that nobody has decided.
    """
    there = [(opinion.graphs[one.sentence_id], one.guess) for one in held_out if one.sentence_id in opinion.graphs]
    waiting = [number for number in gathered.waiting if number in opinion.graphs]
    if min(len(there), len(waiting)) < _LEAST_TO_COMPARE:
        return False
    sample = random.Random(0).sample(waiting, min(len(waiting), _UNREVIEWED_SAMPLE))
    guesses = pipeline.predict(gathered.corpus.pairs(sample))
    elsewhere = [(opinion.graphs[number], guess) for number, guess in zip(sample, guesses, strict=True)]
    (ours, our_variance), (theirs, their_variance) = _differing(there), _differing(elsewhere)
    return bool(abs(ours - theirs) <= _STANDARD_ERRORS * (our_variance + their_variance) ** 0.5)


def _differing(both: Sequence[tuple[Graph, Prediction]]) -> tuple[float, float]:
    """The share of words on which the two differ, and its variance, with sentences as the units."""
    differing, words = np.array([(len(changed_nodes(said, one.graph)), len(one.confidence)) for said, one in both]).T
    share = differing.sum() / words.sum()
    return share, len(both) * (differing - share * words).var(ddof=1) / words.sum() ** 2
