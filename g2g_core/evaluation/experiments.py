"""The paper's comparison of methods, for any pair of layers: the splits, the runs, and the job for a project."""

import random
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from g2g_core.conversion.pipeline import TrainingData, train_pipeline
from g2g_core.conversion.preparation import bundled_examples, prepare
from g2g_core.conversion.source_graphs import needs_source
from g2g_core.evaluation.experiment_results import PseudoData, Results, Row, Similarity, write_results
from g2g_core.formats.blocks import opened, text_lines
from g2g_core.formats.disk_list import DiskList
from g2g_core.graphs.errors import Fault, G2GError, InputError
from g2g_core.graphs.graph import Graph
from g2g_core.graphs.guideline import Guideline, induce_guideline
from g2g_core.graphs.pair import Layers, Pair
from g2g_core.graphs.sentence import Layer, Sentence
from g2g_core.metrics.scores import Counts, Scores, f1_interval, score_changes, score_graph, score_graphs
from g2g_core.models.config import DEFAULT_METHOD, DIRECT_METHOD, PAPER_METHOD, Progress, Settings, no_progress
from g2g_core.models.kinds import KINDS, VARIANTS, make_settings
from g2g_core.models.switching_table import SwitchingTable
from g2g_core.project import jobs
from g2g_core.project.jobs import Monitor
from g2g_core.project.paths import shared_cache
from g2g_core.project.project import Project
from g2g_core.store import sentences

CURVE = (200, 500, 1000, 2000)
_NEURAL = [name for name, kind in KINDS.items() if kind.is_neural]
METHODS = (*map(str.lower, _NEURAL), *VARIANTS, PAPER_METHOD, DEFAULT_METHOD)
# The other rows follow these.
_ROW_ORDER = ("Copy the source", "Switched labels", *_NEURAL, *(variant.title for variant in VARIANTS.values()))


@dataclass(frozen=True)
class Material:
    name: str
    layers: Layers
    corpus: Sequence[Pair]  # source graphs only
    gold: Sequence[Pair]
    guideline: Guideline | None  # None: induced from each training set, so that no test label is known in advance


@dataclass(frozen=True, kw_only=True)
class Choices:
    methods: Sequence[str] | None = None
    folds: int = 5
    first: int | None = None
    train_ids: Path | None = None
    test_ids: Path | None = None
    bundled: bool = False
    add_examples: bool = False
    sizes: Sequence[int] = ()


class Split(NamedTuple):
    train: Sequence[Pair]
    test: Sequence[Pair]
    spare: Sequence[Pair] = ()  # in neither; the curve draws on them once `train` is used up


def material_from(
    corpus: Sequence[Sentence],
    answers: Sequence[Sentence],
    guideline: Guideline | None,
    source_layer: Layer | None,
    target_layer: Layer | None,
) -> tuple[Material, list[str]]:
    prepared = prepare(corpus, answers, guideline=guideline, source_layer=source_layer, target_layer=target_layer)
    layers = prepared.layers
    if answers is corpus and layers.source == layers.target:
        raise G2GError(f"Source and target are the same {layers.source}. Give the target graphs with --gold.")
    name = f"{Path(corpus[0].file).name} ({layers.source}) → {Path(answers[0].file).name} ({layers.target})"
    pairs = DiskList(map(layers.unconverted, corpus), among=len(corpus))
    return Material(name, layers, pairs, prepared.parallel, guideline and prepared.guideline), prepared.notes


def splits(gold: Sequence[Pair], choices: Choices) -> tuple[list[Split], str]:
    """The splits, and a few words on how they were made. Folds do not depend on the seed."""
    if choices.bundled:
        found, how = [Split(bundled_examples(), gold)], "bundled examples only"
    elif choices.first:
        found, how = [Split(gold[: choices.first], gold[choices.first :])], "a fixed split"
    elif choices.train_ids and choices.test_ids:
        found, how = [_by_ids(gold, choices.train_ids, choices.test_ids)], "a fixed split"
    elif choices.train_ids or choices.test_ids:
        raise G2GError("Give both --train-ids and --test-ids.")
    else:
        order, count = random.Random(0).sample(list(gold), len(gold)), choices.folds
        rest = [[pair for index, pair in enumerate(order) if index % count != fold] for fold in range(count)]
        found, how = [Split(rest[fold], order[fold::count]) for fold in range(count)], f"{count} folds"
    if not all(split.train and split.test for split in found):
        raise G2GError(f"{len(gold)} sentences with target graphs are too few for {how}.")
    if choices.add_examples and not choices.bundled:
        examples = bundled_examples(besides=(pair.sentence for pair in gold))
        return [split._replace(train=[*split.train, *examples]) for split in found], f"{how}, with the bundled examples"
    return found, how


def _by_ids(gold: Sequence[Pair], train_ids: Path, test_ids: Path) -> Split:
    unused = {pair.sentence.id: pair for pair in gold}
    parts: list[list[Pair]] = []
    for path in (train_ids, test_ids):
        with opened(path) as file:
            names = [
                (number, line.strip()) for number, line in enumerate(text_lines(file, str(path)), 1) if line.strip()
            ]
        if not names:
            raise InputError([Fault(str(path), 0, "there is no id in it")])
        parts.append([])
        for number, name in names:
            if name not in unused:
                raise InputError([Fault(str(path), number, f"“{name}” is listed twice, or is no gold sentence's id")])
            parts[-1].append(unused.pop(name))
    return Split(parts[0], parts[1], random.Random(0).sample(list(unused.values()), len(unused)))


COMPARISON = jobs.Kind("comparison", "The comparison", Choices)


def start_comparison(project: Project) -> None:
    """Start a job that compares the project's committee with a parser trained on the parallel set alone."""
    jobs.launch(project, jobs.reserve(project, COMPARISON, Choices(methods=[DIRECT_METHOD, project.settings.method])))


def results_folder(project: Project) -> Path:
    return project.folder / "experiments"


def result_files(project: Project) -> list[Path]:
    """The files of the project's comparisons, newest first."""
    return sorted(results_folder(project).glob("*/results.json"), reverse=True)


@dataclass(frozen=True)
class _Runner:
    material: Material
    settings: Settings
    cache: Path
    checkpoints: Path | None

    def outputs(self, split: Split, methods: Sequence[str], progress: Progress) -> dict[str, list[Graph]]:
        """Each method's graphs for the test sentences. No model is shown their targets."""
        layers, corpus = self.material.layers, self.material.corpus
        test = [pair.without_target() for pair in split.test]
        table = SwitchingTable(split.train)
        outputs = {
            "Copy the source": [pair.source for pair in test],
            "Switched labels": [table.likeliest(pair) for pair in test],
        }
        for method in methods:
            training_data = TrainingData(
                parallel=split.train,
                corpus=lambda: corpus,
                has_text=any(needs_source(pair, layers.source) for pair in corpus),
                layers=layers,
                guideline=(self.material.guideline or induce_guideline(split.train)).for_layer(layers.target),
                settings=make_settings(**self.settings.model_dump() | _choices(method)),
                cache=self.cache,
                checkpoints=self.checkpoints,
            )
            pipeline = train_pipeline(training_data, progress).knowing(split.train)
            progress("Converting the test sentences", 0)
            predictions = pipeline.predict(test)
            outputs[VARIANTS[method].title if method in VARIANTS else method.upper()] = [
                prediction.graph for prediction in predictions
            ]
            if len(members := pipeline.committee.members) > 1:
                outputs = {name: [one.members[name] for one in predictions] for name in members} | outputs
        return outputs

    def rows(self, parts: Sequence[Split], methods: Sequence[str], progress: Progress) -> list[Row]:
        pooled = defaultdict[str, list[Graph]](list)
        for number, split in enumerate(parts, 1):
            where = f"{len(split.train):,} sentences" + (f", fold {number} of {len(parts)}" if len(parts) > 1 else "")
            for name, graphs in self.outputs(split, methods, _saying_where(progress, where)).items():
                pooled[name] += graphs
        test = [pair for split in parts for pair in split.test]
        size = round(sum(len(split.train) for split in parts) / len(parts))
        others = sorted(pooled.keys() - _ROW_ORDER, key=lambda name: (name.count("+"), name))
        names = [name for name in (*_ROW_ORDER, *others) if name in pooled]
        return [_row(name, size, test, pooled[name]) for name in names]


def run_experiment(
    material: Material,
    choices: Choices,
    settings: Settings,
    *,
    cache: Path | None = None,
    checkpoints: Path | None = None,
    progress: Progress = no_progress,
) -> Results:
    methods = _methods(choices.methods, settings)
    parts, how = splits(material.gold, choices)
    runner = _Runner(material, settings, cache or shared_cache(), checkpoints)
    rows = runner.rows(parts, methods, progress)
    available = min(len(split.train) + len(split.spare) for split in parts)
    curve: list[Row] = []
    for size in sorted({size for size in choices.sizes if 0 < size <= available}):
        smaller = [Split([*split.train, *split.spare][:size], split.test) for split in parts]
        same = all(len(split.train) == size for split in parts)
        curve += rows if same else runner.rows(smaller, methods, progress)
    return Results(
        name=material.name,
        split=how,
        test_sentences=sum(len(split.test) for split in parts),
        settings=settings,
        rows=rows,
        curve=curve,
        sizes_left_out=[size for size in choices.sizes if size > available],
        similarity=_similarity(material.gold),
        pseudo_data=[_pseudo_data(parts, size, settings.seed) for size in sorted({r.parallel for r in rows + curve})],
    )


def run_project_experiment(project: Project, choices: Choices, progress: Progress) -> Results:
    """On the project's parallel set. Its progress and results go where the Methods page finds them."""
    return jobs.run(project, COMPARISON, jobs.reserve(project, COMPARISON, choices), compare_on_project, progress)


def compare_on_project(project: Project, choices: Choices, monitor: Monitor) -> Results:
    monitor("Reading the corpus", 0)
    with project.database.reading() as transaction:
        corpus = DiskList(project.imported_pair(text) for _, text, _ in sentences.imported_texts(transaction))
    gold = [entry.pair for entry in project.parallel_set()]
    material = Material(project.name, project.layers, corpus, gold, project.guideline)
    results = run_experiment(material, choices, project.settings, cache=project.vector_cache, progress=monitor)
    write_results(results, results_folder(project) / time.strftime("%Y-%m-%d-%H%M%S"))
    with project.database.writing() as transaction:
        monitor.finish(transaction)
    return results


def _saying_where(progress: Progress, where: str) -> Progress:
    return lambda step, done: progress(f"{step} ({where})", done)


def _choices(method: str) -> dict[str, str]:
    return VARIANTS[method].choices if method in VARIANTS else {"method": method}


def _methods(wanted: Sequence[str] | None, settings: Settings) -> list[str]:
    need_fine_tuning = [name.lower() for name, kind in KINDS.items() if kind.needs_fine_tuning]
    left_out = [DEFAULT_METHOD] if settings.recipe.fine_tune else need_fine_tuning
    methods = list(dict.fromkeys(wanted or (name for name in METHODS if name not in left_out)))
    for name in methods:
        if name not in METHODS and not set(name.upper().split("+")) <= KINDS.keys():
            raise G2GError(f"There is no method “{name}”. Choose among {', '.join(METHODS)}.")
        make_settings(**settings.model_dump() | _choices(name))  # refused now rather than after other training
    # The paper's committee has the very parsers that its members would be alone, so they get their rows from it.
    return [name for name in methods if PAPER_METHOD not in methods or name not in PAPER_METHOD.split("+")]


def _row(method: str, size: int, test: Sequence[Pair], graphs: Sequence[Graph]) -> Row:
    each = [score_graph(pair.target, graph, root=False) for pair, graph in zip(test, graphs, strict=True)]
    changes = [score_changes(pair.source, pair.target, graph) for pair, graph in zip(test, graphs, strict=True)]
    return Row(
        method=method,
        parallel=size,
        figures=sum(each, Scores()).figures(),
        lf_interval=f1_interval([scores.labelled for scores in each]),
        changed_f1=sum(changes, Counts()).f1,
        changed_interval=f1_interval(changes),
    )


def _similarity(gold: Sequence[Pair]) -> Similarity:
    words = sum(len(pair.sentence.words) for pair in gold)
    source, target = ({arc.label for pair in gold for arc in getattr(pair, side)} for side in ("source", "target"))
    return Similarity(
        sentences=len(gold),
        source_labels=len(source),
        target_labels=len(target),
        shared_labels=len(source & target),
        source_arcs_per_word=sum(len(pair.source) for pair in gold) / words,
        target_arcs_per_word=sum(len(pair.target) for pair in gold) / words,
        figures=score_graphs(((pair.target, pair.source) for pair in gold), root=False).figures(),
    )


def _pseudo_data(parts: Sequence[Split], size: int, seed: int) -> PseudoData:
    """Score the labels that LS samples from the switching table, on the test sentences."""
    rng = random.Random(seed)
    scores, label_shares, covered, arcs = Scores(), [], 0, 0
    for split in parts:
        table = SwitchingTable([*split.train, *split.spare][:size])
        sampled = [(pair.target, table.sample(pair, rng)) for pair in split.test]
        scores += score_graphs(sampled, root=False)
        produced = {arc.label for _, graph in sampled for arc in graph}
        needed = [arc.label for graph, _ in sampled for arc in graph]
        label_shares.append(len(produced & set(needed)) / len(set(needed)))
        covered, arcs = covered + sum(label in produced for label in needed), arcs + len(needed)
    coverage = 100 * sum(label_shares) / len(parts)
    return PseudoData(
        parallel=size, figures=scores.figures(), label_coverage=coverage, arc_coverage=100 * covered / arcs
    )
