"""g2g init, train and rollback."""

from typing import Annotated

from typer import Option

from g2g_core.cli import terminal
from g2g_core.cli.terminal import progress_bars, tell, tell_notes
from g2g_core.conversion.encoders import choose_encoder
from g2g_core.conversion.guidelines import NewScheme, load_guideline, new_guideline
from g2g_core.conversion.preparation import how_it_begins, prepare
from g2g_core.exchange.new_projects import create_project
from g2g_core.formats import files
from g2g_core.formats.language import Sample, named_language
from g2g_core.formats.lexicon_files import read_lexicon
from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.lexicon import NO_LEXICON
from g2g_core.graphs.prediction import Start
from g2g_core.models.config import Preset
from g2g_core.models.kinds import make_settings
from g2g_core.project.project import Project
from g2g_core.project.round_record import Request
from g2g_core.rounds.opinions import set_trains_spacy
from g2g_core.rounds.rollback import use_round
from g2g_core.rounds.schedule import reserve_round
from g2g_core.rounds.settings import retune
from g2g_core.rounds.steps import run_round


def init(
    project: terminal.ProjectFolder,
    source: terminal.Sources,
    parallel: terminal.Parallel = None,
    guideline: terminal.GuidelineName = None,
    lexicon: terminal.LexiconPath = None,
    add_examples: terminal.AddExamples = False,
    source_layer: terminal.SourceLayer = None,
    target_layer: terminal.TargetLayer = None,
    preset: terminal.PresetName = None,
    encoder: terminal.EncoderName = None,
    seed: terminal.Seed = None,
    overrides: terminal.Overrides = None,
    database: terminal.DatabaseUrl = None,
    source_format: terminal.SourceFormat = None,
    encoding: terminal.Encoding = None,
    language: terminal.Language = "",
    skip_broken: terminal.SkipBroken = False,
    new_scheme: Annotated[NewScheme | None, Option(help="In place of --guideline: what a new one begins with.")] = None,
    start: Annotated[
        Start | None, Option(help="Until there is something to learn from: a copy of the source (default), or no arcs.")
    ] = None,
) -> None:
    """Make a project from your own files."""
    if guideline and new_scheme:
        raise G2GError("Give either --guideline or --new-scheme.")
    settings = make_settings(preset=preset, encoder=encoder, seed=seed, overrides=terminal.parse_overrides(overrides))
    with progress_bars() as progress:
        progress("Reading", 0)
        reader = files.Reader(encoding, source_format, language, skip_broken)
        corpus, sample = reader.corpus(*source), Sample()
        named_language(language)  # refuses a wrong one before the long work
        scheme = load_guideline(guideline) if guideline else None
        if new_scheme:
            scheme = new_guideline(project.resolve().name, new_scheme, corpus, source_layer)
        prepared = prepare(
            sample.watch(corpus()),
            reader.beside(corpus).read(parallel) if parallel else (),
            guideline=scheme,
            lexicon=read_lexicon(lexicon, reader.notes) if lexicon else NO_LEXICON,
            source_layer=source_layer,
            target_layer=target_layer,
            add_examples=add_examples,
            skip_broken=skip_broken,
            advice=reader.advice.skip_broken,
            start=start,
            language=language,
        )
        chosen = choose_encoder(sample.kept, encoder, language)
        settings = settings.with_encoder(chosen.name)
        create_project(project, corpus(), prepared, settings, database=database, progress=progress)
    tell_notes([*reader.notes, *prepared.notes, *how_it_begins(prepared), chosen.note])
    print(f"Made {project}: {prepared.corpus_size:,} sentences, {len(prepared.given):,} of them parallel.")
    print(f"Guideline: {prepared.guideline.name}. Next: g2g serve {project}")


def train(
    project: terminal.ProjectFolder,
    from_scratch: Annotated[bool, Option("--from-scratch", help="Do not start from the last round's parsers.")] = False,
    encoder: Annotated[str | None, Option(help="Change the project's encoder first.")] = None,
    spacy: Annotated[bool | None, Option(help="From now on, also train spaCy's parser as a third opinion.")] = None,
    force: Annotated[bool, Option("--force", help="Publish the round even if it is clearly worse.")] = False,
    preset: Annotated[Preset | None, Option(help="For this round alone; thorough is slower and better.")] = None,
) -> None:
    """Run one round: retrain on the parallel set, and reconvert what nobody has reviewed."""
    opened = Project(project)
    if encoder:
        tell(retune(opened, encoder=encoder))
    if spacy is not None:
        set_trains_spacy(opened, wanted=spacy)
    reserved = reserve_round(opened, Request(from_scratch=from_scratch, force=force, preset=preset))
    with progress_bars() as progress:
        report = run_round(opened, reserved, progress=progress)
    print(
        f"Round {reserved.id}: trained on {len(report.trained_on):,} sentences and converted {report.converted_anew:,}."
    )
    if report.carried_over:
        print(f"  {report.carried_over:,} more, of which the parsers were sure, keep their graphs.")
    for name, figures in report.scores.items():
        print(f"  {name}: LF {figures['lf']:.2f} on {len(report.held_out)} held-out sentences")
    if report.senses is not None:
        print(f"  Senses: F1 {report.senses:.2f}")
    if report.forecast:
        print("The whole corpus has an estimated LF of {:.1f} ({:.1f}–{:.1f}).".format(*report.forecast.lf()))
    if report.expectation:
        print(report.expectation)
    for name, record in report.opinions.items():
        print(f"  {name}: {record.summary}")
    if report.clearly_worse and not force:
        print(f"It is clearly worse, so it is held back. To publish it: g2g rollback {project} --to {reserved.id}")


def rollback(
    project: terminal.ProjectFolder,
    to: Annotated[int, Option(min=0, help="The round whose graphs to show; 0 for the first conversion.")],
) -> None:
    """Go back to an earlier round's graphs, or on to one that was held or rolled back. No correction changes."""
    if again := use_round(Project(project), to):
        print(f"Round {to} has been pruned. Round {again} now trains on the same data, in the background.")
    else:
        print(f"The project shows round {to}.")
