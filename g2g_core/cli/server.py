"""g2g demo and serve."""

import os
import runpy
import socket
import sys
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from g2g_core.exchange.new_projects import open_demo
from g2g_core.graphs.errors import G2GError
from g2g_core.project.accounts import check_exposure, members
from g2g_core.project.paths import APP_FOLDER, NO_PROJECT
from g2g_core.project.project import Project

Port = Annotated[int | None, Option(min=1, max=65535, help="Default: 8501, or the next free port.")]
NoBrowser = Annotated[bool, Option("--no-browser", help="Do not open a browser.")]
LOOPBACK = "127.0.0.1"


def demo(port: Port = None, no_browser: NoBrowser = False) -> None:
    """Create or reopen the demo project, and serve it."""
    serve(open_demo().folder, LOOPBACK, port, no_browser)


def serve(
    project: Annotated[
        Path | None, Argument(metavar="[PROJECT]", help="The project's folder. Without it, make or choose one there.")
    ] = None,
    host: Annotated[str, Option(help="The address to listen on.")] = LOOPBACK,
    port: Port = None,
    no_browser: NoBrowser = False,
) -> None:
    """Open the app."""
    opened = Project(project) if project else None
    check_exposure(opened, host)
    # Another site can have its name lead to this machine, and would then be a visitor who needs no account.
    hosts = [] if opened and members(opened) else sorted({host, "localhost", LOOPBACK, "::1"})
    if opened:
        opened.database.close()
    settings = dict(_flattened(tomllib.loads((APP_FOLDER / ".streamlit" / "config.toml").read_text("utf-8"))))
    settings |= {"server.address": host, "server.headless": True}  # or Streamlit would show advice for programmers
    if opened and (opened.folder / "secrets.toml").is_file():
        settings["secrets.files"] = opened.folder / "secrets.toml"
    if port:
        _check_free(host, port)
        settings["server.port"] = port
    os.environ["G2G_PROJECT"] = str(opened.folder) if opened else NO_PROJECT
    flags = [f"--{name}={value}" for name, value in settings.items()]
    flags += [f"--server.allowedHosts={name}" for name in hosts]
    sys.path.insert(0, str(APP_FOLDER))  # for `pages`
    sys.argv = ["streamlit", "run", str(APP_FOLDER / "pages" / "shared" / "server.py"), *flags]
    sys.argv += [] if no_browser else ["--", "--open-browser"]
    runpy.run_module("streamlit", run_name="__main__")


def _flattened(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, object]]:
    for name, value in table.items():
        yield from _flattened(value, f"{prefix}{name}.") if isinstance(value, dict) else [(prefix + name, value)]


def _check_free(host: str, port: int) -> None:
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        raise G2GError(f"Cannot listen on {host}, port {port} ({error.strerror}). Try another --port.") from error
