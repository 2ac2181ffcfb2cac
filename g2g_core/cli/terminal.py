"""What the commands share: options, questions and progress bars.

Progress and notes go to standard error, which leaves standard output for results.
"""

import json
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.sentence import Format, Layer
from g2g_core.models import config
from g2g_core.models.config import DEFAULT_METHOD, Freeze, Method, Preset

ProjectFolder = Annotated[Path, Argument(metavar="PROJECT", help="The project's folder.")]
Output = Annotated[Path, Option("--output", "-o", help="The file to write.")]
Parallel = Annotated[Path | None, Option(help="Sentences that already have their target graphs.")]
GuidelineName = Annotated[
    str | None,
    Option("--guideline", help="sdg, eud, ud, sud, semeval16, propbank, or a file. Default: by the parallel set."),
]
LexiconPath = Annotated[
    Path | None,
    Option("--lexicon", help="Senses and their roles: PropBank's frames (a folder or zip), or a spreadsheet."),
]
SourceLayer = Annotated[Layer | None, Option(help="Default: the tree where there is one.")]
TargetLayer = Annotated[Layer | None, Option(help="Default: the graph where DEPS is filled, else the tree.")]
CommonLayer = Annotated[Layer | None, Option(help="Default: the graph where every file has DEPS, else the tree.")]
MethodName = Annotated[Method | None, Option("--method", case_sensitive=False, help=f"Default: {DEFAULT_METHOD}.")]
PresetName = Annotated[Preset | None, Option("--preset", help="fast (the default), thorough, or paper (on a GPU).")]
EncoderName = Annotated[
    str | None, Option("--encoder", help="A Hugging Face model or a folder. Default: RoBERTa for English, else XLM-R.")
]
Seed = Annotated[int | None, Option(help="The same seed gives the same output. Default: 0.")]
FreezeWhat = Annotated[Freeze | None, Option("--freeze", help="What GGLT keeps fixed. Default: biaffine.")]
Overrides = Annotated[
    list[str] | None, Option("--set", metavar="NAME=VALUE", help="Change a number of the preset, such as epochs=10.")
]
AddExamples = Annotated[bool, Option("--add-examples", help="Also learn from the bundled English SDG examples.")]
DatabaseUrl = Annotated[
    str | None, Option("--database", metavar="URL", help="An empty PostgreSQL database to use in place of a file.")
]
Sources = Annotated[list[Path], Argument(help="The corpus: files, folders, .gz or .zip.")]
Encoding = Annotated[str | None, Option(help="Of the files, if not UTF-8: such as cp1252 or gb18030.")]
SourceFormat = Annotated[Format | None, Option("--from", help="The corpus's format. Default: told from the content.")]
OutputFormat = Annotated[Format | None, Option("--to", help="The format to write. Default: CoNLL-U.")]
Language = Annotated[str, Option(help="A name or a code, such as French or fr. Default: told from the corpus.")]
SkipBroken = Annotated[bool, Option("--skip-broken", help="Leave broken sentences out, and list them.")]
Yes = Annotated[bool, Option("--yes", help="Do not ask first.")]
Force = Annotated[bool, Option("--force", help="Replace a file that this command did not write, or that has changed.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]


def parse_overrides(items: list[str] | None) -> dict[str, object] | None:
    overrides = {}
    for item in items or ():
        name, _, value = item.partition("=")
        try:
            overrides[name] = json.loads(value)
        except ValueError as error:
            raise G2GError(f"--set {item}: expected NAME=VALUE, with a number, true, false or null") from error
    return overrides or None


def tell(*lines: str) -> None:
    for line in lines:
        print(line, file=sys.stderr, flush=True)


def tell_notes(notes: Iterable[str]) -> None:
    tell(*(f"Note: {note}" for note in notes))


def ask_first(question: str, *, yes: bool) -> None:
    """Ends the command unless the answer is yes. With no terminal to ask on, only `--yes` gives it."""
    if yes or not sys.stdin.isatty():
        tell(question)
        if not yes:
            raise G2GError("There is no terminal to ask on, so nothing was changed. To go on, add --yes.")
    else:
        typer.confirm(f"{question} Go on?", abort=True, err=True)


@contextmanager
def progress_bars() -> Iterator[config.Progress]:
    """A bar for the current step on a terminal; elsewhere a line when each step begins."""
    if not sys.stderr.isatty():
        begun = set[str]()

        def announce(step: str, _done: float) -> None:
            if step not in begun:
                begun.add(step)
                tell(f"{step}…")

        yield announce
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskID, TaskProgressColumn, TextColumn, TimeRemainingColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeRemainingColumn()
    tasks: dict[str, TaskID] = {}
    with Progress(*columns, console=Console(stderr=True), transient=True) as bars:

        def show(step: str, done: float) -> None:
            if step not in tasks:
                for task in tasks.values():
                    bars.update(task, visible=False)
                tasks[step] = bars.add_task(step, total=1)
            bars.update(tasks[step], completed=done)

        yield show
