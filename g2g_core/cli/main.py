"""The `g2g` command. Only the module of the command that is asked for is loaded, so that it starts quickly."""

import gc
import io
import keyword
import signal
import sys
from importlib import import_module

import typer

from g2g_core.graphs.errors import G2GError

# Each command and the module that has a function of its name, in the order of `g2g --help`.
_COMMANDS = {
    "demo": "server",
    "init": "projects",
    "add": "edits",
    "changes": "edits",
    "undo": "edits",
    "serve": "server",
    "train": "projects",
    "rollback": "projects",
    "rules": "edits",
    "relabel": "edits",
    "plan": "audit",
    "audit": "audit",
    "export": "projects",
    "import": "exchange",
    "sync": "exchange",
    "release": "exchange",
    "convert": "conversion",
    "reformat": "file_tools",
    "score": "file_tools",
    "agree": "agreement",
    "vote": "agreement",
    "opinion": "agreement",
    "experiment": "experiments",
    "simulate": "experiments",
    "worker": "team",
    "job": "team",
    "backup": "team",
    "restore": "team",
    "check": "team",
    "user": "team",
}


def app_for(asked: str = "") -> typer.Typer:
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.callback(help="Convert a treebank to a new guideline, and correct the result in the browser.")(lambda: None)
    for name in [asked] if asked in _COMMANDS else _COMMANDS:
        module = import_module(f"g2g_core.cli.{_COMMANDS[name]}")
        command = getattr(module, f"{name}_" if keyword.iskeyword(name) else name)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name, hidden=name == "job")(command)
    return app


def main() -> None:
    gc.set_threshold(100_000, 20, 100)  # a corpus is millions of small objects with no cycles among them
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # redirected on Windows, it would be in the ANSI code page
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # so that unfinished files are removed
    try:
        app_for("".join(sys.argv[1:2]))(prog_name="g2g")
    except G2GError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        sys.exit(f"Error: {error.filename}: {error.strerror}" if error.filename else f"Error: {error}")
