"""g2g experiment."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from g2g_core.cli import options
from g2g_core.cli.terminal import progress_bars, tell, tell_notes
from g2g_core.formats import files
from g2g_core.graphs.errors import G2GError
from g2g_core.models.settings import make_settings
from g2g_core.workflow.conversion.encoders import choose_encoder
from g2g_core.workflow.conversion.guidelines import load_guideline
from g2g_core.workflow.experiments import design as design
from g2g_core.workflow.experiments.methods import run_experiment, run_project_experiment
from g2g_core.workflow.experiments.results import as_markdown, write_results
from g2g_core.workflow.project.project import Project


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
        str | None, Option(help="With commas, of: dft, tsft, ls, gglt, gglt-frozen, linear, ls+gglt, ls+gglt+linear.")
    ] = None,
    curve: Annotated[bool, Option("--curve", help="Also train on 200, 500, 1,000 and 2,000 sentences.")] = False,
    sizes: Annotated[str | None, Option(help="Other sizes for the curve, with commas.")] = None,
    guideline: options.GuidelineName = None,
    add_examples: options.AddExamples = False,
    source_layer: options.SourceLayer = None,
    target_layer: options.TargetLayer = None,
    preset: options.PresetName = None,
    encoder: options.EncoderName = None,
    seed: options.Seed = None,
    overrides: options.Overrides = None,
    checkpoints: Annotated[Path | None, Option(help="Keep checkpoints here, and resume from them.")] = None,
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
    if output:
        output.mkdir(parents=True, exist_ok=True)
    with progress_bars() as progress:
        if project:
            results = run_project_experiment(Project(project), chosen, progress)
        else:
            settings = make_settings(
                preset=preset, encoder=encoder, seed=seed, overrides=options.parse_overrides(overrides)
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
        write_results(results, output)
        tell(f"Wrote results.md, results.json and results.html to {output}.")
