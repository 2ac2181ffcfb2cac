"""g2g reformat and score, which need neither a project nor a parser."""

import json
from itertools import chain
from pathlib import Path
from typing import Annotated

from typer import Option

from g2g_core.cli import terminal
from g2g_core.cli.terminal import progress_bars, tell, tell_notes
from g2g_core.evaluation import scores
from g2g_core.formats import files
from g2g_core.formats.losses import Losses
from g2g_core.graphs.sentence import Format
from g2g_core.project.outputs import Outputs


def reformat(
    source: terminal.Sources,
    output: terminal.Output,
    to: Annotated[Format | None, Option(help="The format to write. Default: the first file's.")] = None,
    source_format: terminal.SourceFormat = None,
    encoding: terminal.Encoding = None,
    language: terminal.Language = "",
    skip_broken: terminal.SkipBroken = False,
    force: terminal.Force = False,
) -> None:
    """Write a corpus in another format, or cleanly in its own."""
    reader = files.Reader(encoding, source_format, language, skip_broken)
    outputs = Outputs("reformatting", force, corpus=source, reader=reader)
    with outputs.file(output) as path, progress_bars() as progress:
        progress("Reformatting", 0)
        sentences = reader.stream(*source)
        first = next(sentences)
        # CoNLL-U Plus is CoNLL-U, unless a sentence has more columns.
        losses = Losses(form := to or ("conllu-plus" if first.format in ("text", "conllu") else first.format))
        files.write(losses.watch(chain([first], sentences)), path, format=form)
    tell_notes([*reader.notes, *losses.notes()])
    tell(f"Wrote {output} as {losses.title}.")


def score(
    gold: Path,
    system: Path,
    layer: terminal.CommonLayer = None,
    no_root: Annotated[bool, Option("--no-root", help="Leave root arcs out.")] = False,
    as_json: terminal.AsJson = False,
) -> None:
    """Score a system's output against gold."""
    figures, notes = scores.scored(files.spooled(gold), files.spooled(system), layer, root=not no_root)
    tell_notes(notes)
    width = max(3, *map(len, figures)) + 1
    lines = (f"{key.upper():{width}}{value:6.2f}" for key, value in figures.items())
    print(json.dumps(figures) if as_json else "\n".join(lines))
