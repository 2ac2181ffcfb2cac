"""g2g agree, vote and opinion."""

import json
import sys
from pathlib import Path
from typing import Annotated

from rich.console import Console
from rich.table import Table
from typer import Argument, Option

from g2g_core.cli import terminal
from g2g_core.cli.terminal import progress_bars, tell, tell_notes
from g2g_core.conversion.pipeline import counting
from g2g_core.evaluation import agreement
from g2g_core.evaluation import agreement as tables
from g2g_core.evaluation.agreement import combine, read_label_map
from g2g_core.formats import files
from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.sentence import Layer
from g2g_core.project.outputs import Outputs
from g2g_core.project.project import Project
from g2g_core.rounds import opinions

Files = Annotated[list[Path], Argument(metavar="FILE...", help="Analyses of the same text.")]
LabelMap = Annotated[Path | None, Option(help="A file with two labels a line: the old and the new.")]


def agree(
    paths: Files,
    layer: terminal.CommonLayer = None,
    label_map: LabelMap = None,
    unlabelled: Annotated[bool, Option("--unlabelled", help="Ignore labels.")] = False,
    as_json: terminal.AsJson = False,
) -> None:
    """Measure how far parsers or annotators agree."""
    mapping = agreement.read_label_map(label_map) if label_map else None
    with progress_bars() as progress:
        progress("Measuring", 0)
        found = agreement.agree(*map(files.spooled, paths), layer=layer, label_map=mapping, labelled=not unlabelled)
    tell_notes(found.notes)
    if as_json:
        print(json.dumps(tables.as_json(found)))
        return
    shown = {"Agreement": tables.measure_table(found)}
    if found.without_alignment:
        shown["Without alignment"] = tables.measure_table(found.without_alignment)
    if not unlabelled:
        shown["By label"] = tables.label_table(found)
    console = Console(markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 200)
    for title, rows in shown.items():
        table = Table(*(rows[0] if rows else ()), title=title, title_justify="left", box=None)
        for row in rows:
            table.add_row(*map(str, row.values()))
        console.print(table, "")


def vote(
    paths: Files,
    output: terminal.Output,
    weights: Annotated[str | None, Option(help="One for each file, with commas. Default: equal.")] = None,
    layer: terminal.CommonLayer = None,
    force: terminal.Force = False,
) -> None:
    """Combine analyses by voting on arcs. The first file gives the words, and wins ties."""
    try:
        numbers = [float(weight) for weight in weights.split(",")] if weights else None
    except ValueError as error:
        raise G2GError(f"--weights {weights}: expected numbers with commas between them") from error
    with Outputs("vote", force, inputs=paths).file(output) as new:
        voted, notes = combine([files.spooled(path) for path in paths], numbers, layer)
        files.write(voted, new)
    tell_notes(notes)
    tell(f"Wrote {output}.")


def opinion(
    project: terminal.ProjectFolder,
    name: Annotated[str, Argument(help="What to call the parser.")],
    path: Annotated[Path | None, Argument(metavar="[FILE]", help="Its output.")] = None,
    pipeline: Annotated[str | None, Option(help="Run this installed spaCy pipeline on the text instead.")] = None,
    remove: Annotated[bool, Option("--remove", help="Remove the opinion instead.")] = False,
    layer: Annotated[Layer | None, Option(help="Default: the graph where DEPS is filled, else the tree.")] = None,
    label_map: LabelMap = None,
) -> None:
    """Add another parser's opinion to a project's Agreement page."""
    if sum(map(bool, (path, pipeline, remove))) != 1:
        raise G2GError("Give one of a file, --pipeline and --remove.")
    opened, mapping = Project(project), read_label_map(label_map) if label_map else None
    if path:
        tell(*opinions.import_opinion(opened, name, files.spooled(path), layer=layer, label_map=mapping))
    elif pipeline:
        from g2g_core.models.spacy_parser import run_pipeline  # spaCy is slow to import

        corpus = opinions.imported_sentences(opened)
        with progress_bars() as progress:
            parses = run_pipeline(pipeline, (sentence.text_from_tokens() for sentence in corpus.values()))
            parsed = counting(parses, "Parsing", len(corpus), progress)
            notes = opinions.import_by_sentence(opened, name, corpus, parsed, mapping)
        tell(*notes)
    else:
        opinions.remove_opinion(opened, name)
