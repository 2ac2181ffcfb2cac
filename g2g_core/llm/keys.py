"""The keys that the web server holds. They are in its memory alone, each for the address that it was given with."""

import os
from pathlib import Path

from g2g_core.llm.client import KEY_VARIABLE, Server
from g2g_core.project.accounts import members
from g2g_core.project.project import Project

URL_VARIABLE = "G2G_API_URL"  # the address that the key in the environment belongs to

_held: dict[tuple[Path, str], str] = {}


def _plain(url: str) -> str:
    return url.strip().rstrip("/")


def hold(project: Project, server: Server) -> None:
    """Until the web server stops, for a later run and for reviewers who ask why."""
    if server.key:
        _held[project.folder, _plain(server.url)] = server.key


def held_for(project: Project, url: str) -> str:
    is_named = _plain(url) == _plain(os.environ.get(URL_VARIABLE, ""))
    return _held.get((project.folder, _plain(url))) or (os.environ.get(KEY_VARIABLE, "").strip() if is_named else "")


def spare_key(project: Project) -> str:
    """The environment's key, while no address has it. In a team, only whoever starts the server may give it one."""
    key = os.environ.get(KEY_VARIABLE, "").strip()
    return "" if os.environ.get(URL_VARIABLE) or key in _held.values() or members(project) else key
