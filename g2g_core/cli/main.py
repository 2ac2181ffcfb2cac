"""The `g2g` command. It loads only the module of the command that is asked for, and none for `--help`."""

import atexit
import gc
import io
import keyword
import signal
import sys
from importlib import import_module
from typing import TYPE_CHECKING

from g2g_core.graphs.errors import G2GError

if TYPE_CHECKING:
    import typer

_ABOUT = "Convert a treebank to a new guideline, and correct the result in the browser."
# By task: each command, the module that has a function of its name, and its line in `g2g --help`.
COMMANDS = {
    "Start": {
        "demo": ("server", "Open the demo project in your browser."),
        "init": ("projects", "Make a project from a treebank."),
        "serve": ("server", "Open a project in your browser, or make one there."),
        "status": ("status", "Show how far a project has come, and what to do next."),
    },
    "Improve the graphs": {
        "train": ("projects", "Run a round: retrain the parsers, and convert again."),
        "ask": ("ask", "Ask a language model what the parsers doubt."),
        "opinion": ("agreement", "Add another parser's graphs."),
        "plan": ("audit", "Choose what is reviewed next."),
        "audit": ("audit", "Measure the corpus by a random sample."),
        "rollback": ("projects", "Show an earlier round's graphs."),
    },
    "Change many sentences": {
        "add": ("edits", "Add sentences, or update the source."),
        "rules": ("edits", "Load or print the project's rules."),
        "relabel": ("edits", "Rename, merge or delete a label."),
        "changes": ("edits", "List these changes."),
        "undo": ("edits", "Take one back."),
    },
    "Share and publish": {
        "export": ("export", "Write the corpus as it stands."),
        "import": ("exchange", "Take in a corrected export."),
        "sync": ("exchange", "Exchange corrections through git."),
        "release": ("exchange", "Write the corpus for publishing."),
    },
    "Work on files, with no project": {
        "convert": ("conversion", "Train on a parallel set, and convert a corpus."),
        "reformat": ("file_tools", "Write a corpus in another format."),
        "score": ("file_tools", "Score one file against another."),
        "agree": ("agreement", "Measure how far files agree."),
        "vote": ("agreement", "Combine files by voting."),
        "experiment": ("experiments", "Compare the methods of conversion."),
        "simulate": ("experiments", "Compare orders of review."),
    },
    "Look after a project": {
        "user": ("team", "Manage its accounts."),
        "worker": ("team", "Train its rounds apart from the server."),
        "backup": ("team", "Write a backup."),
        "restore": ("team", "Make a project from a backup."),
        "check": ("team", "Look for damage."),
    },
}
_MODULES = {name: module for group in COMMANDS.values() for name, (module, _) in group.items()} | {"job": "team"}


def usage() -> str:
    lines = ["Usage: g2g COMMAND [ARGUMENTS]", "", _ABOUT]
    for task, group in COMMANDS.items():
        lines += ["", f"{task}:", *(f"  {name:<12}{about}" for name, (_, about) in group.items())]
    return "\n".join([*lines, "", "g2g COMMAND --help lists a command's options. g2g --version prints the version."])


def app_for(name: str) -> "typer.Typer":
    import typer

    if name not in _MODULES:
        from difflib import get_close_matches

        advice = "".join(f" Did you mean {other}?" for other in get_close_matches(name, _MODULES, 1))
        raise G2GError(f"There is no command {name}.{advice} g2g --help lists them.")
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
    app.callback()(lambda: None)  # with a callback, Typer expects a command's name even if there is only one
    command = getattr(import_module(f"g2g_core.cli.{_MODULES[name]}"), f"{name}_" if keyword.iskeyword(name) else name)
    if isinstance(command, typer.Typer):
        app.add_typer(command, name=name)
    else:
        app.command(name)(command)
    return app


def main() -> None:
    gc.set_threshold(100_000, 20, 100)  # a corpus is millions of small objects with no cycles among them
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # redirected on Windows, it would be in the ANSI code page
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    atexit.register(gc.freeze)  # or ending takes longer than some commands do
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # so that unfinished files are removed
    first = "".join(sys.argv[1:2])
    try:
        if first == "--version":
            from importlib.metadata import version

            print(f"G2G Annotator {version('g2g-annotator')}")
        elif first in ("", "--help", "-h"):
            print(usage())
        else:
            app_for(first)(prog_name="g2g")
    except G2GError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        sys.exit(f"Error: {error.filename}: {error.strerror}" if error.filename else f"Error: {error}")
