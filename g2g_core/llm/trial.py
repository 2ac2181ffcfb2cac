"""The trial, which a model must pass before its answers count: it is asked about sentences that people have decided.

Their drafts come from parsers that did not learn them, and the examples leave them out. Making those drafts is a job of
its own, since it loads the encoder. They serve every model until another round is shown.
"""

import random
from dataclasses import replace

from pydantic import BaseModel

from g2g_core.conversion.pipeline import stand_in_for
from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.pair import Pair
from g2g_core.llm.questions import USUAL, question_about, round_to_ask_about
from g2g_core.metrics.scores import Counts, f1_interval, gain_interval, score_graph
from g2g_core.project import jobs
from g2g_core.project.layers import Entry
from g2g_core.project.project import Project
from g2g_core.project.round_record import Request
from g2g_core.rounds.inputs import is_bundled, read_inputs
from g2g_core.rounds.silver import FOLDS, choose_silver
from g2g_core.rounds.training import training_data
from g2g_core.store import audits, language_models, opinions, questions, rounds, sentences
from g2g_core.store.database import Transaction
from g2g_core.store.language_models import LEAST_IN_TRIAL, Trial
from g2g_core.store.questions import Question
from g2g_core.store.renames import RenameLog

SIZE = 120  # sentences, or half of the decided ones


class DraftsRequest(BaseModel, frozen=True):
    round_id: int


DRAFTS = jobs.Kind("trial", "The trial's preparation", DraftsRequest)


def _fit_for_trial(entry: Entry) -> bool:
    """Decided whole, for the source's own words."""
    is_plain = entry.pair.sentence.token_hash == entry.stored.token_hash
    return entry.accepted and is_plain and not is_bundled(entry.stored) and all(one.is_gold for one in entry.provenance)


def has_drafts(project: Project) -> bool:
    with project.database.reading() as transaction:
        return bool(questions.of_trial(transaction, rounds.newest_published(transaction)))


def make_drafts(project: Project, request: DraftsRequest, monitor: jobs.Monitor) -> None:
    with project.database.reading() as transaction:
        labelled = RenameLog(transaction).last_moment
    inputs = read_inputs(project, Request(), monitor)
    held_out, others = (
        [one for one in part if _fit_for_trial(one)] for part in (inputs.data.held_out, inputs.data.training)
    )
    random.Random(0).shuffle(others)
    others.sort(key=lambda entry: not entry.stored.in_corpus)
    chosen = [*held_out, *others][: min(SIZE, (len(held_out) + len(others)) // 2)]
    data, made = training_data(project, inputs, choose_silver(inputs, inputs.trusted)), []
    for fold in range(FOLDS):
        monitor("Training parsers without the trial's sentences", fold / FOLDS)
        if left_out := chosen[fold::FOLDS]:
            unseen = {entry.pair.sentence.forms for entry in left_out}
            pipeline = stand_in_for(replace(data, held_out=()).without(unseen))
            pairs = [project.imported_pair(entry.stored.conllu) for entry in left_out]
            for entry, pair, draft in zip(left_out, pairs, pipeline.predict(pairs), strict=True):
                made.append(question_about(project, entry.id, pair, draft, labelled, USUAL))
    if len(made := [one for one in made if min(one.draft.confidence) < USUAL.doubt]) < LEAST_IN_TRIAL:
        raise G2GError(
            f"A trial needs {LEAST_IN_TRIAL} decided sentences that the parsers doubt, and as many again for examples. "
            "Accept more sentences first."
        )
    with project.database.writing() as transaction:
        monitor.finish(transaction)
        questions.add(transaction, (one._replace(trial_round=request.round_id) for one in made))


def reserve_drafts(project: Project) -> int:
    return jobs.reserve(project, DRAFTS, DraftsRequest(round_id=round_to_ask_about(project)))


def start_drafts(project: Project) -> None:
    """In another process, since the web server must not load the encoder. Not if they are there, or on their way."""
    if not has_drafts(project) and (not (job := jobs.latest(project, DRAFTS)) or job.finished):
        jobs.launch(project, reserve_drafts(project))


def trial_questions(project: Project) -> list[tuple[Question, Pair]]:
    """Those of the shown round that are still fit to ask, each with its words and source alone."""
    with project.database.reading() as transaction:
        found = questions.of_trial(transaction, rounds.newest_published(transaction))
        gold, log = _gold(project, transaction, [one.sentence_id for one in found]), RenameLog(transaction)
    return [
        (
            one._replace(draft=log.since(one.labelled).prediction(one.draft), labelled=log.last_moment),
            project.imported_pair(entry.stored.conllu),
        )
        for one in found
        if (entry := gold.get(one.sentence_id)) and entry.stored.token_hash == one.token_hash
    ]


def _gold(project: Project, transaction: Transaction, ids: list[int]) -> dict[int, Entry]:
    entries = project.entries(sentences.by_ids(transaction, set(ids) - set(audits.in_open_audit(transaction))))
    return {entry.id: entry for entry in entries if _fit_for_trial(entry)}


def has_passed(transaction: Transaction, name: str) -> bool:
    trial = language_models.get(transaction, name).trial
    return trial is not None and trial.passed


def judge(project: Project, transaction: Transaction, name: str) -> Trial:
    """Scores all its answers to trial questions, and records the verdict."""
    answers = opinions.answers(transaction, name)
    before, after = list[Counts](), list[Counts]()
    tried = [number for number, answer in answers.items() if answer.trial_draft is not None]
    for number, entry in _gold(project, transaction, tried).items():
        gold, answer = entry.pair.target.within(len(entry.pair.sentence.words)), answers[number]
        assert answer.trial_draft is not None
        before.append(score_graph(gold, answer.trial_draft, root=False).labelled)
        after.append(score_graph(gold, answer.graph, root=False).labelled)
    trial = Trial(sentences=0)
    if after:
        trial = Trial(
            sentences=len(after),
            before=sum(before, Counts()).f1,
            after=sum(after, Counts()).f1,
            interval=f1_interval(after),
            gain=gain_interval(before, after),
        )
    language_models.change(transaction, name, trial=trial)
    return trial
