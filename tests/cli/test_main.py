import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from g2g_core import G2GError
from g2g_core.cli.main import COMMANDS, app_for
from tests.formats.tools import g2g

ROOT = Path(__file__).parents[2]
NAMES = [name for group in COMMANDS.values() for name in group]


def run(flag):
    """What it prints, and the packages that it loads."""
    command = [sys.executable, "-X", "importtime", "-m", "g2g_core.cli", flag]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    return done.stdout, set(re.findall(r"\| +(\w+)", done.stderr))


def test_help_groups_every_command_and_loads_no_library():
    said, loaded = run("--help")
    assert re.findall(r"(?m)^  (\w+)", said) == NAMES and all(f"\n{task}:\n" in said for task in COMMANDS)
    assert "g2g_core" in loaded and not loaded & {"typer", "numpy", "pydantic", "sqlalchemy"}


def test_version_is_the_packages():
    assert run("--version")[0].split()[-1] == tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]


def test_each_command_has_its_own_help_and_is_in_the_manual():
    manual = (ROOT / "docs" / "commands.md").read_text("utf-8")
    for name in NAMES:
        assert "Usage" in g2g(name, "--help") and re.search(rf"`(g2g )?{name}\b", manual)
    with pytest.raises(G2GError, match="Did you mean export"):
        app_for("exprot")
