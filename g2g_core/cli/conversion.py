"""g2g convert: from file to file, with no project."""

from functools import partial
from pathlib import Path
from tempfile import gettempdir
from typing import Annotated

from typer import Option

from g2g_core.cli import terminal
from g2g_core.cli.terminal import progress_bars, tell, tell_notes
from g2g_core.conversion.cluster import check_installed, graphs_from_cluster
from g2g_core.conversion.converter import converted_on_cluster, converted_sentences, load_pipeline, training_data_of
from g2g_core.conversion.encoders import choose_encoder
from g2g_core.conversion.guidelines import load_guideline
from g2g_core.conversion.pipeline import counting, train_pipeline
from g2g_core.conversion.preparation import prepare
from g2g_core.conversion.rule_files import Tally, check_labels, load_rules
from g2g_core.exchange.export import write_target
from g2g_core.formats import files
from g2g_core.formats.language import Sample
from g2g_core.formats.lexicon_files import read_lexicon
from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.lexicon import NO_LEXICON
from g2g_core.models.converter_folder import check_free, save_committee
from g2g_core.models.kinds import make_settings
from g2g_core.project.outputs import Outputs, refuse_in_project


def convert(
    source: terminal.Sources,
    output: terminal.Output,
    parallel: terminal.Parallel = None,
    guideline: terminal.GuidelineName = None,
    lexicon: terminal.LexiconPath = None,
    add_examples: terminal.AddExamples = False,
    method: terminal.MethodName = None,
    preset: terminal.PresetName = None,
    encoder: terminal.EncoderName = None,
    seed: terminal.Seed = None,
    freeze: terminal.FreezeWhat = None,
    overrides: terminal.Overrides = None,
    source_layer: terminal.SourceLayer = None,
    target_layer: terminal.TargetLayer = None,
    save: Annotated[Path | None, Option(help="Save the trained converter in this folder.")] = None,
    converter: Annotated[Path | None, Option(help="Use a saved converter instead of training one.")] = None,
    rules: Annotated[Path | None, Option(help="Rules in Grew's syntax, to run on each converted graph.")] = None,
    ray: Annotated[
        str | None,
        Option(metavar="ADDRESS|local", help="With --converter: share out the work over a Ray cluster."),
    ] = None,
    checkpoints: Annotated[
        Path | None, Option(help="Keep a checkpoint here after each epoch, and resume from it.")
    ] = None,
    to: terminal.OutputFormat = None,
    source_format: terminal.SourceFormat = None,
    encoding: terminal.Encoding = None,
    language: terminal.Language = "",
    skip_broken: terminal.SkipBroken = False,
    force: terminal.Force = False,
) -> None:
    """Train on a parallel set and convert a corpus."""
    choices = {"method": method, "preset": preset, "encoder": encoder, "seed": seed, "freeze": freeze}
    settings = make_settings(**choices, overrides=terminal.parse_overrides(overrides))
    for_training = (*choices.values(), parallel, guideline, overrides, source_layer, target_layer, checkpoints)
    if converter and (add_examples or lexicon or any(value is not None for value in for_training)):
        raise G2GError("A saved converter is trained already: give --converter with only the source, -o and any rules.")
    if ray is not None:
        check_installed()
        if not (ray and converter):
            raise G2GError("--ray takes an address or “local”, and needs --converter. Make one first, with --save.")
    reader = files.Reader(encoding, source_format, language, skip_broken)
    kept = [parallel, rules, lexicon, Path(guideline) if guideline else None]
    outputs = Outputs("conversion", force, inputs=kept, corpus=source, reader=reader)
    outputs.check_file(output)
    refuse_in_project(save, checkpoints)
    wanted = load_rules(rules) if rules else []
    corpus = reader.corpus(*source)
    with progress_bars() as progress:
        progress("Reading", 0)
        prepared, sample = None, Sample()
        if not converter:
            prepared = prepare(
                sample.watch(corpus()),
                reader.beside(corpus).read(parallel) if parallel else (),
                guideline=load_guideline(guideline) if guideline else None,
                lexicon=read_lexicon(lexicon, reader.notes) if lexicon else NO_LEXICON,
                source_layer=source_layer,
                target_layer=target_layer,
                add_examples=add_examples,
                skip_broken=skip_broken,
                advice=reader.advice.skip_broken,
            )
        size = prepared.corpus_size if prepared else sum(1 for _ in corpus())
        tell_notes([*reader.notes, *(prepared.notes if prepared else ())])

        if save:
            check_free(save)
        if prepared:
            tell_notes(check_labels(wanted, prepared.guideline, str(rules)))
            chosen = choose_encoder(sample.kept, encoder, language)
            training_data = training_data_of(prepared, corpus, settings.with_encoder(chosen.name), checkpoints)
            tell(chosen.note)
            pipeline = train_pipeline(training_data, progress)
            pipeline = pipeline.knowing(prepared.parallel)
        else:
            pipeline = load_pipeline(converter or Path())
            tell_notes(check_labels(wanted, pipeline.committee.present_guideline, str(rules)))
        if save:
            save_committee(pipeline.committee, pipeline.layers, save)
        tally = Tally(wanted, pipeline.committee.present_guideline.for_layer(pipeline.layers.target))
        if ray and converter:
            room = Path(gettempdir()) if output.exists() and not output.is_file() else output.resolve().parent
            predict = partial(graphs_from_cluster, converter=converter, address=ray, room=room)
            converted = converted_on_cluster(pipeline, corpus, predict, tally)
        else:
            converted = converted_sentences(pipeline, corpus(), prepared.given if prepared else {}, tally)
        with outputs.file(output) as path:
            notes = write_target(counting(converted, "Converting", size, progress), pipeline.layers.target, path, to)
    tell_notes(notes)
    tell(*tally.lines(), f"Wrote {size:,} sentences to {output}.")
