"""Where the bundled files are, and where the user's own go."""

import os
from pathlib import Path

_INSTALLED = Path(__file__).resolve().parents[2]
# A checkout has the app beside this package; a wheel has it in a package of its own.
APP_FOLDER = _INSTALLED if (_INSTALLED / "annotations" / "guidelines").is_dir() else _INSTALLED / "g2g_app"
GUIDELINES = APP_FOLDER / "annotations" / "guidelines"
DEMO_CORPUS = APP_FOLDER / "annotations" / "demo" / "demo-ud-sdg.conllu"
DATABASE_FILE = "project.sqlite"
URL_FILE = "database.url"  # in place of the SQLite file, for PostgreSQL
NO_PROJECT = "-"  # as G2G_PROJECT: the app begins with its start page


def is_project(folder: Path) -> bool:
    return (folder / DATABASE_FILE).is_file() or (folder / URL_FILE).is_file()


def home() -> Path:
    return Path(os.environ.get("G2G_HOME") or Path.home() / ".g2g").resolve()


def projects_folder() -> Path:
    """For the demo and for projects made in the app."""
    return home() / "projects"


def demo_folder() -> Path:
    return projects_folder() / "demo"


def shared_cache() -> Path:
    """Word vectors of conversions outside a project."""
    return home() / "vectors"
