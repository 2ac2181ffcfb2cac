"""The commands that measure with gold graphs: experiment compares methods, and simulate compares review strategies."""

import random
from pathlib import Path
from typing import Annotated, get_args

from typer import Argument, Option

from g2g_core.active.plan import Aim, Plan, StrategyName
from g2g_core.cli import terminal
from g2g_core.cli.terminal import progress_bars, tell, tell_notes
from g2g_core.conversion.encoders import choose_encoder
from g2g_core.conversion.guidelines import load_guideline
from g2g_core.evaluation import experiments as design
from g2g_core.evaluation import simulation, simulation_results
from g2g_core.evaluation.experiment_results import as_markdown, write_results
from g2g_core.evaluation.experiments import METHODS, material_from, run_experiment, run_project_experiment
from g2g_core.formats import files
from g2g_core.graphs.errors import G2GError
from g2g_core.models.kinds import KINDS, make_settings
from g2g_core.project.outputs import Outputs, refuse_in_project
from g2g_core.project.project import Project

_MOST_TESTED = 2000


def _results_in(folder: Path | None, stem: str, *, force: bool) -> Outputs:
    """Refuses the folder before any training, if the results could not go there."""
    outputs = Outputs("result", force)
    if folder:
        for suffix in ("md", "json", "html"):
            outputs.check(folder / f"{stem}.{suffix}")
        folder.mkdir(parents=True, exist_ok=True)
    return outputs


def experiment(
    source: Annotated[list[Path] | None, Argument(help="The source corpus.")] = None,
    gold: Annotated[list[Path] | None, Option(help="Files with target graphs. Default: the source files.")] = None,
    project: Annotated[Path | None, Option(help="Use a project's sentences, and show the results in its app.")] = None,
    output: Annotated[Path | None, Option("--output", "-o", help="The folder for the results.")] = None,
    folds: Annotated[int | None, Option(min=2, help="Cross-validate. Default: 5, unless a split is given.")] = None,
    first: Annotated[int | None, Option(min=1, help="Train on the first N gold sentences; test on the rest.")] = None,
    train_ids: Annotated[Path | None, Option(help="A file of the training sentences' ids.")] = None,
    test_ids: Annotated[Path | None, Option(help="A file of the test sentences' ids.")] = None,
    bundled: Annotated[bool, Option("--bundled", help="Train on the bundled SDG examples alone.")] = False,
    methods: Annotated[
        str | None, Option(help=f"With commas, of: {', '.join(dict.fromkeys([*map(str.lower, KINDS), *METHODS]))}.")
    ] = None,
    curve: Annotated[bool, Option("--curve", help="Also train on 200, 500, 1,000 and 2,000 sentences.")] = False,
    sizes: Annotated[str | None, Option(help="Other sizes for the curve, with commas.")] = None,
    guideline: terminal.GuidelineName = None,
    add_examples: terminal.AddExamples = False,
    source_layer: terminal.SourceLayer = None,
    target_layer: terminal.TargetLayer = None,
    preset: terminal.PresetName = None,
    encoder: terminal.EncoderName = None,
    seed: terminal.Seed = None,
    overrides: terminal.Overrides = None,
    checkpoints: Annotated[Path | None, Option(help="Keep checkpoints here, and resume from them.")] = None,
    force: terminal.Force = False,
) -> None:
    """Compare the methods on sentences whose target graphs are known."""
    if bool(project) == bool(source):
        raise G2GError("Give either source files or --project.")
    if sum(map(bool, (folds, first, train_ids or test_ids, bundled))) > 1:
        raise G2GError("Give only one of --folds, --first, --bundled, and --train-ids with --test-ids.")
    try:
        curve_sizes = [int(size) for size in sizes.split(",")] if sizes else list(design.CURVE if curve else ())
    except ValueError as error:
        raise G2GError(f"--sizes {sizes}: expected whole numbers with commas between them") from error
    chosen = design.Choices(
        methods=methods.lower().split(",") if methods else None,
        folds=folds or 5,
        first=first,
        train_ids=train_ids,
        test_ids=test_ids,
        bundled=bundled,
        add_examples=add_examples,
        sizes=curve_sizes,
    )
    refuse_in_project(checkpoints)
    outputs = _results_in(output, "results", force=force)
    with progress_bars() as progress:
        if project:
            results = run_project_experiment(Project(project), chosen, progress)
        else:
            settings = make_settings(
                preset=preset, encoder=encoder, seed=seed, overrides=terminal.parse_overrides(overrides)
            )
            corpus = files.spooled(*source or ())
            answers = files.spooled(*gold) if gold else corpus
            rules = load_guideline(guideline) if guideline else None
            material, notes = design.material_from(corpus, answers, rules, source_layer, target_layer)
            tell_notes(notes)
            reading = choose_encoder(corpus, encoder)
            tell(reading.note)
            settings = settings.with_encoder(reading.name)
            results = run_experiment(material, chosen, settings, checkpoints=checkpoints, progress=progress)
    print(as_markdown(results))
    if output:
        with outputs.folder(output) as folder:
            write_results(results, folder)
        tell(f"Wrote results.md, results.json and results.html to {output}.")


def simulate(
    source: Annotated[list[Path], Argument(help="The source corpus.")],
    gold: Annotated[list[Path] | None, Option(help="Files with target graphs. Default: the source files.")] = None,
    output: Annotated[Path | None, Option("--output", "-o", help="The folder for the table and the plot.")] = None,
    strategies: Annotated[str | None, Option(help="With commas; see g2g plan. Default: all.")] = None,
    aim: Annotated[Aim, Option(help="Of the strategies other than random.")] = "teach",
    spot: Annotated[bool, Option("--spot", help="They settle only the doubtful words.")] = False,
    self_training: Annotated[bool, Option("--self-training", help="They use self-training.")] = False,
    start: Annotated[int, Option(min=1, help="Sentences in the first parallel set.")] = 100,
    words: Annotated[int, Option(min=0, help="Stop at so many annotated words.")] = 7500,
    step: Annotated[int, Option(min=1, help="Words between two rounds.")] = 1000,
    pool: Annotated[int, Option(min=2, help="At most so many sentences to choose from.")] = 4000,
    seeds: Annotated[int, Option(min=1, help="How many runs to average.")] = 3,
    source_layer: terminal.SourceLayer = None,
    target_layer: terminal.TargetLayer = None,
    encoder: terminal.EncoderName = None,
    overrides: terminal.Overrides = None,
    force: terminal.Force = False,
) -> None:
    """Run the review loop with gold graphs as the annotator, and compare each strategy with random order."""
    known = get_args(StrategyName)
    names = [name.strip() for name in strategies.split(",")] if strategies else list(known)
    if unknown := set(names) - set(known):
        raise G2GError(f"There is no strategy {min(unknown)}. Choose from: {', '.join(known)}.")
    shared = {"aim": aim, "spot": spot, "self_training": self_training}
    plans = {name: Plan.model_validate(shared | {"strategy": name}) for name in names} | {
        "random": Plan(strategy="random")
    }
    settings = make_settings(encoder=encoder, overrides=terminal.parse_overrides(overrides))
    outputs = _results_in(output, "simulation", force=force)
    with progress_bars() as progress:
        corpus = files.spooled(*source)
        answers = files.spooled(*gold) if gold else corpus
        material, notes = material_from(corpus, answers, None, source_layer, target_layer)
        tell_notes(notes)
        chosen = choose_encoder(corpus, encoder)
        tell(chosen.note)
        settings = settings.with_encoder(chosen.name)
        order = random.Random(0).sample(list(material.gold), len(material.gold))
        tested = min(_MOST_TESTED, len(order) // 5)
        setup = simulation.Setup(material.layers, order[tested:][:pool], order[:tested], start, words, step)
        results = simulation.simulate(setup, plans, settings, range(seeds), progress=progress)
    print(simulation_results.as_markdown(results))
    if output:
        with outputs.folder(output) as folder:
            simulation_results.write_results(results, folder)
        tell(f"Wrote simulation.md, simulation.json and simulation.html to {output}.")
