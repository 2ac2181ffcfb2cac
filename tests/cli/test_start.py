"""A command that trains nothing loads none of the slow libraries."""

import subprocess
import sys

import pytest

SLOW = {"torch", "numba", "scipy.special", "scipy.sparse", "scipy.optimize", "openpyxl", "iso639", "openai", "rich"}
LOADED = """
import atexit, sys
from g2g_core.cli.main import main
atexit.register(lambda: print(*sys.modules))
main()
"""


@pytest.mark.parametrize("words", [["changes"], ["status"], ["export", "-o", "out.conllu"]])
def test_a_light_command_loads_no_slow_library(words, project, tmp_path):
    command = [sys.executable, "-c", LOADED, words[0], project.folder, *words[1:]]
    loaded = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout.split()
    assert "sqlalchemy" in loaded and not SLOW.intersection(loaded)
