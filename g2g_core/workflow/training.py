"""One round: train on the parallel set, score, reconvert, rank and publish."""

import random
import shutil
import threading
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

from g2g_core.active.priority import priority, word_doubts
from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.graph import Graph
from g2g_core.graphs.pair import Pair
from g2g_core.graphs.prediction import Prediction
from g2g_core.metrics.bootstrap import f1_interval
from g2g_core.metrics.error_rates import ErrorRates
from g2g_core.metrics.label_agreement import label_pairs
from g2g_core.metrics.scores import score_graph, score_graphs
from g2g_core.models.committee import Committee, train_committee
from g2g_core.models.saving import load_committee, save_committee
from g2g_core.models.settings import Progress, Settings, no_progress
from g2g_core.models.switching import SwitchingTable
from g2g_core.store import opinions, rounds, sentences
from g2g_core.store.records import Ranked
from g2g_core.workflow.opinions import SPACY, trains_spacy
from g2g_core.workflow.project import Entry, Project
from g2g_core.workflow.rounds import STOPPED, Report, latest_report, training_lock

SWITCHED_LABELS = "Switched labels"
_LEAST_TO_HOLD_OUT = 20  # a smaller parallel set is all needed for training
_MOST_GROWTH_WHEN_WARM = 1.5  # a parallel set that has grown more is better learned from scratch
_SECONDS_BETWEEN_UPDATES = 1.0


def run_round(
    project: Project, round_id: int, *, from_scratch: bool = False, progress: Progress = no_progress
) -> Report:
    """Run a round that `reserve_round` has made. If it fails, the cause is recorded and nothing else changes."""
    with training_lock(project):
        try:
            return _run(project, round_id, from_scratch, _Recorder(project, round_id, progress))
        except BaseException as error:
            cause = str(error) if isinstance(error, G2GError | OSError) else f"{type(error).__name__}: {error}"
            with project.database.writing() as transaction:
                rounds.fail(transaction, round_id, cause if isinstance(error, Exception) else STOPPED)
            raise


class _Recorder:
    """Progress that the pages can see."""

    def __init__(self, project: Project, round_id: int, also: Progress) -> None:
        self._project, self._round_id, self._also = project, round_id, also
        self._last_step, self._last_time = "", 0.0
        self._lock = threading.Lock()

    def __call__(self, step: str, done: float) -> None:
        with self._lock:
            if step != self._last_step or time.monotonic() - self._last_time > _SECONDS_BETWEEN_UPDATES:
                self._last_step, self._last_time = step, time.monotonic()
                self._also(step, done)
                with self._project.database.writing() as transaction:
                    rounds.set_progress(transaction, self._round_id, step, done)


def _run(project: Project, round_id: int, from_scratch: bool, progress: Progress) -> Report:
    progress("Reading the corpus", 0)
    settings = project.settings
    training, held_out = _split(project)
    with project.database.reading() as transaction:
        corpus = {number: project.imported_pair(text) for number, text in sentences.imported_texts(transaction)}
    started_from, earlier = (None, None) if from_scratch else _earlier(project, settings, training, held_out)
    pairs = [entry.pair for entry in training]
    committee = train_committee(
        pairs,
        corpus.values(),
        guideline=project.guideline,
        settings=settings,
        cache=project.vector_cache,
        earlier=earlier,
        checkpoints=project.folder / "checkpoints" if settings.recipe.fine_tune else None,
        progress=progress,
    )
    report = Report(
        settings=settings,
        started_from=started_from,
        trained_on=[entry.revision_id or 0 for entry in training],
        held_out=[entry.revision_id or 0 for entry in held_out],
    )
    if held_out:
        _score(report, committee, SwitchingTable(pairs), [entry.pair for entry in held_out])

    accepted = {entry.id for entry in (*training, *held_out)}
    waiting = [number for number in corpus if number not in accepted]
    predictions: dict[int, Prediction] = {}
    progress("Converting", 0)
    for number, prediction in zip(waiting, committee.predict(corpus[number] for number in waiting), strict=True):
        predictions[number] = prediction
        progress("Converting", len(predictions) / len(waiting))

    others = {}
    if trains_spacy(project):
        others[SPACY] = _spacy_graphs(committee, pairs, {number: corpus[number] for number in waiting}, progress)

    progress("Publishing", 1)
    save_committee(committee, project.layers, project.model_folder(round_id))
    _publish(project, round_id, predictions, others, report)
    shutil.rmtree(project.folder / "checkpoints", ignore_errors=True)
    return report


def _split(project: Project) -> tuple[list[Entry], list[Entry]]:
    """Sentences are held out once, so that rounds compare, and every later correction is trained on."""
    parallel = project.parallel_set()
    held = {entry.id for entry in parallel if entry.stored.held_out}
    if not held and len(parallel) >= _LEAST_TO_HOLD_OUT:
        size = min(100, max(len(parallel) // 10, min(20, len(parallel) // 5)))
        # The corpus's own sentences say most about it, and among those the ones that no queue has picked.
        own = [entry for entry in parallel if entry.stored.in_corpus]
        given = [entry for entry in own if entry.stored.revision and entry.stored.revision.origin == "parallel set"]
        pool = next(entries for entries in (given, own, parallel) if len(entries) >= 2 * size)
        held = {entry.id for entry in random.Random(0).sample(pool, size)}
        with project.database.writing() as transaction:
            sentences.hold_out(transaction, held)
    return [entry for entry in parallel if entry.id not in held], [entry for entry in parallel if entry.id in held]


def _earlier(
    project: Project, settings: Settings, training: Sequence[Entry], held_out: Sequence[Entry]
) -> tuple[int | None, Committee | None]:
    """The last round's parsers, if going on from them is sound. Otherwise, or if they are gone, start afresh."""
    if latest := latest_report(project):
        round_id, report = latest
        never_saw_held_out = not held_out or bool({entry.revision_id for entry in held_out} & set(report.held_out))
        similar = len(training) <= _MOST_GROWTH_WHEN_WARM * len(report.trained_on)
        if report.settings == settings and never_saw_held_out and similar:
            with suppress(G2GError):
                committee, _ = load_committee(project.model_folder(round_id), project.vector_cache)
                if committee.settings.recipe == settings.recipe:
                    return round_id, committee
    return None, None


def _score(report: Report, committee: Committee, table: SwitchingTable, held_out: Sequence[Pair]) -> None:
    gold = [pair.target for pair in held_out]
    predictions = list(committee.predict(Pair(pair.sentence, pair.source) for pair in held_out))
    outputs = {committee.settings.method.upper(): [prediction.graph for prediction in predictions]}
    outputs |= {name: [prediction.members[name] for prediction in predictions] for name in committee.members}
    outputs[SWITCHED_LABELS] = [table.likeliest(pair) for pair in held_out]
    for name, graphs in outputs.items():
        report.scores[name] = score_graphs(zip(gold, graphs, strict=True), root=False).figures()
    report.error_rates = ErrorRates.fit(zip(predictions, gold, strict=True))
    report.interval = f1_interval(
        [score_graph(graph, guess.graph, root=False).labelled for graph, guess in zip(gold, predictions, strict=True)]
    )


def _spacy_graphs(
    committee: Committee, parallel: Sequence[Pair], corpus: dict[int, Pair], progress: Progress
) -> dict[int, Graph]:
    from g2g_core.models.transition import train_and_parse  # spaCy is slow to import

    root_label, seed = committee.guideline.root_label or "root", committee.settings.seed
    trees = train_and_parse(parallel, corpus.values(), root_label=root_label, seed=seed, progress=progress)
    graphs = {}
    for number, tree in zip(corpus, trees, strict=True):
        graphs[number] = tree
        progress("Parsing with spaCy", len(graphs) / len(corpus))
    return graphs


def _publish(
    project: Project,
    round_id: int,
    predictions: dict[int, Prediction],
    others: dict[str, dict[int, Graph]],
    report: Report,
) -> None:
    confusion = Counter[tuple[str, str]]()
    disputed: set[tuple[int, str, str]] = set()
    for number, prediction in predictions.items():
        if len(prediction.members) == 2:
            labels = label_pairs(*prediction.members.values())
            confusion.update(labels)
            disputed.update((number, first, second) for first, second in labels if first != second)
    report.converted = len(predictions)
    report.confusion = sorted((*labels, count) for labels, count in confusion.items())
    agreement = report.agreement
    ranked = [Ranked(number, guess, priority(word_doubts(guess, agreement))) for number, guess in predictions.items()]
    with project.database.writing() as transaction:
        rounds.publish(transaction, round_id, ranked, sorted(disputed), report.model_dump())
        for name, graphs in others.items():
            opinions.replace(transaction, name, graphs)
