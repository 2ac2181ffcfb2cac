"""The app's own loop of rounds, queue and saves, with gold graphs in the annotator's place."""

import random
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from g2g_core.active.plan import Plan
from g2g_core.conversion.guidelines import conform, recognise_guideline
from g2g_core.conversion.pipeline import Pipeline
from g2g_core.conversion.preparation import Prepared
from g2g_core.evaluation.simulation_results import Simulation, first_look
from g2g_core.exchange.new_projects import create_project
from g2g_core.graphs.document import to_document
from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.graph import Graph
from g2g_core.graphs.pair import Layers, Pair
from g2g_core.graphs.validation import violations
from g2g_core.metrics.scores import score_graphs
from g2g_core.models.config import Progress, Settings, no_progress
from g2g_core.models.converter_folder import load_committee
from g2g_core.project.project import Project
from g2g_core.review.cards import cards
from g2g_core.review.changes import Accept, Spot
from g2g_core.review.queues import upcoming
from g2g_core.review.saves import save
from g2g_core.rounds.queue_order import set_plan
from g2g_core.rounds.schedule import latest_report, reserve_round
from g2g_core.rounds.steps import run_round


@dataclass(frozen=True)
class Setup:
    layers: Layers
    pool: Sequence[Pair]  # the project's corpus; the project gets a target only when the annotator gives it
    test: Sequence[Pair]  # never in the project
    start: int  # sentences of the pool, drawn anew for each seed, that are the first parallel set
    words: int  # the review ends once so many are annotated, those of the start included
    step: int  # words between two rounds


def simulate(
    setup: Setup,
    plans: dict[str, Plan],
    settings: Settings,
    seeds: Sequence[int],
    *,
    cache: Path | None = None,
    progress: Progress = no_progress,
) -> Simulation:
    if setup.start >= len(setup.pool):
        raise G2GError(f"{len(setup.pool)} sentences leave none to review after a start of {setup.start}.")
    results = Simulation(words=setup.words)
    with tempfile.TemporaryDirectory(prefix="g2g-simulation-") as scratch:
        vectors = cache or Path(scratch) / "vectors"
        for seed in seeds:
            first = Path(scratch) / f"seed-{seed}"
            progress(f"Seed {seed}: the first round", 0)
            gold = _begin(first, setup, settings.model_copy(update={"seed": seed}))
            with _opened(first, vectors) as project:
                run_round(project, reserve_round(project))
                results.first_looks.append(first_look(project, gold, plans))
                begun = sum(len(entry.pair.sentence.words) for entry in project.parallel_set())
                start = (begun, _test_lf(project, setup.test)) if setup.words > begun and setup.test else None
            for name, plan in plans.items() if start else ():
                with _opened(shutil.copytree(first, Path(scratch) / "run"), vectors) as project:
                    set_plan(project, plan)
                    curve = [start] if start else []
                    for point in _review(project, gold, setup, begun):
                        curve.append(point)
                        progress(f"Seed {seed}: {name}", min(1, point[0] / setup.words))
                results.curves.setdefault(name, []).append(curve)
                shutil.rmtree(project.folder)
    return results


@contextmanager
def _opened(folder: Path, vectors: Path) -> Iterator[Project]:
    project = Project(folder)
    project.vector_cache = vectors
    with closing(project.database):
        yield project


def _begin(folder: Path, setup: Setup, settings: Settings) -> dict[int, Pair]:
    """Make the project, and give the gold graph of each of its sentences. The guideline is that of the whole pool."""
    layer = setup.layers.target
    pool, guideline, _ = conform(list(setup.pool), recognise_guideline(setup.pool, layer).for_layer(layer))
    given = {at: pool[at] for at in sorted(random.Random(settings.seed).sample(range(len(pool)), setup.start))}
    source = [setup.layers.unconverted(pair.sentence).sentence for pair in pool]
    files = {sentence.file: (sentence.format, sentence.checksum) for sentence in source}
    prepared = Prepared(setup.layers, guideline, len(pool), given, [], [], files=files)
    create_project(folder, source, prepared, settings).database.close()
    return dict(enumerate(pool, 1))


def _test_lf(project: Project, test: Sequence[Pair]) -> float:
    round_id, _ = latest_report(project) or (0, None)
    pipeline = Pipeline(*load_committee(project.model_folder(round_id), project.vector_cache))
    guesses = pipeline.predict(project.layers.unconverted(pair.sentence) for pair in test)
    both = ((pair.target, guess.graph) for pair, guess in zip(test, guesses, strict=True))
    return score_graphs(both, root=False).labelled.f1


def _review(project: Project, gold: dict[int, Pair], setup: Setup, words: int) -> Iterator[tuple[int, float]]:
    """After each round, the words annotated so far and the LF on the test sentences."""
    numbers, passed = count(), set[int]()
    while words < setup.words:
        before, goal = words, min(setup.words, (words + setup.step // 2) // setup.step * setup.step + setup.step)
        while words < goal and (
            ids := [one for one in upcoming(project, None, None, len(passed) + 1) if one not in passed]
        ):
            [card] = cards(project, ids[:1])
            pair = gold[card.id]
            change = Accept(
                writer="gold",
                number=next(numbers),
                sentence=card.id,
                base=card.revision,
                round=card.round,
                document=to_document(pair),
            )
            if card.mode == "spot" and _spot(project, change, pair, card.doubtful):
                words += len(card.doubtful)
                continue
            if save(project, change).outcome != "saved":
                passed.add(card.id)
            words += len(pair.sentence.words)
        if words == before:
            return
        run_round(project, reserve_round(project))
        yield words, _test_lf(project, setup.test)


def _spot(project: Project, change: Accept, gold: Pair, doubtful: Sequence[int]) -> bool:
    """False if the gold arcs of these words do not fit the rest, so that the annotator must read it all."""
    with project.database.reading() as transaction:
        shown = project.entry(transaction, change.sentence).pair
    arcs = [arc for arc in shown.target if arc.dependent not in doubtful]
    mixed = shown.with_target(Graph.of([*arcs, *(arc for arc in gold.target if arc.dependent in doubtful)]))
    if gold.sentence.empty_nodes or violations(mixed, project.guideline):
        return False
    spot = Spot(**change.model_dump(exclude={"kind", "document"}), settled=list(doubtful), document=to_document(mixed))
    return save(project, spot).outcome == "saved"
