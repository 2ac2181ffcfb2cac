"""g2g simulate."""

import random
from pathlib import Path
from typing import Annotated, get_args

from typer import Argument, Option

from g2g_core.active.plan import Aim, Plan, StrategyName
from g2g_core.cli import options
from g2g_core.cli.terminal import progress_bars, tell, tell_notes
from g2g_core.formats import files
from g2g_core.graphs.errors import G2GError
from g2g_core.models.settings import make_settings
from g2g_core.workflow.conversion.encoders import choose_encoder
from g2g_core.workflow.experiments import simulation, simulation_results
from g2g_core.workflow.experiments.design import material_from

_MOST_TESTED = 2000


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
    source_layer: options.SourceLayer = None,
    target_layer: options.TargetLayer = None,
    encoder: options.EncoderName = None,
    overrides: options.Overrides = None,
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
    settings = make_settings(encoder=encoder, overrides=options.parse_overrides(overrides))
    if output:
        output.mkdir(parents=True, exist_ok=True)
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
        simulation_results.write_results(results, output)
        tell(f"Wrote simulation.md, simulation.json and simulation.html to {output}.")
