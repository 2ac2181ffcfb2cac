"""How good the corpus is, as it would be exported now: with the opinions, the rules, and people's work."""

from typing import NamedTuple

from g2g_core.graphs.sentence import words_in
from g2g_core.metrics.forecast import doubt_in
from g2g_core.project.project import Project
from g2g_core.project.provenance import provenance_of
from g2g_core.store import predictions, rounds, sentences


class CorpusEstimate(NamedTuple):
    lf: float  # without root arcs; what people decided counts as right
    low: float  # of the likely range
    high: float
    sentences: int  # decided ones, that it rests on


def corpus_estimate(project: Project) -> CorpusEstimate | None:
    """The shown round's forecast, less the errors expected in the words that people have checked since."""
    with project.database.reading() as transaction:
        if not (forecast := project.report(shown := rounds.newest_published(transaction)).forecast):
            return None
        checked = {
            one.id: {at for at, made in enumerate(provenance_of(one, words_in(one.token_hash)), 1) if made.is_gold}
            for one in sentences.with_work(transaction)
            if one.round_id == shown
        }
        mended = [0.0, 0.0]
        for number, prediction in predictions.of_sentences(transaction, shown, checked).items():
            mended[bool(prediction.advice)] += doubt_in(prediction, checked[number])
    return CorpusEstimate(*forecast.lf(mended), forecast.sentences)
