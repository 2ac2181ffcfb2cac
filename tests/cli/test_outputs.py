"""No command destroys anything by a slip."""

import os
from pathlib import Path

import pytest
from typer.testing import CliRunner

from g2g_core import G2GError, read, write
from g2g_core.cli.main import app_for
from g2g_core.project.paths import DEMO_CORPUS
from tests.formats.tools import g2g
from tests.samples import demo, submit, without_graphs

SOURCE = DEMO_CORPUS.name


@pytest.fixture(autouse=True)
def folder(project, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(without_graphs(demo()[:100]), SOURCE)
    write(demo()[:50], "parallel.conllu")
    Path("broken.conllu").write_text(Path("parallel.conllu").read_text().replace("\t3\tdet", "\t99\tdet", 1))
    Path("link").symlink_to("project")
    os.link("parallel.conllu", "twin.conllu")


def refusal(command):
    """Its message. It has changed no file."""

    def contents():
        return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file() and "sqlite-" not in path.name}

    before, words = contents(), command.split()
    result = CliRunner().invoke(app_for(words[0]), words, input="n\n")
    assert isinstance(result.exception, G2GError), result.output
    assert {path: content for path, content in contents().items() if content or path in before} == before
    return str(result.exception)


def test_nothing_is_written_into_a_projects_folder():
    for command in (
        "export project -o project/project.sqlite --force",
        "export project -o link/new.conllu",
        "export project --split -o project/new",
        "export project -o out.conllu --data-sheet project/project.sqlite --force",
        "reformat parallel.conllu -o project/project.sqlite --force",
        "vote parallel.conllu twin.conllu -o project/project.sqlite",
        f"convert {SOURCE} -o project/project.sqlite",
        f"convert {SOURCE} -o out.conllu --save project/models/round-1",
        f"convert {SOURCE} -o out.conllu --checkpoints project",
        "experiment parallel.conllu -o project",
        "simulate parallel.conllu -o project",
        "backup project -o project/project.sqlite-journal",
        "release project -o project/models",
        "sync project project",
        f"init project/models {SOURCE} --parallel parallel.conllu",
    ):
        assert "in the project's folder" in refusal(command), command
    with pytest.raises(G2GError, match="in the project's folder"):
        write(demo(), "project/project.sqlite")


def test_an_input_is_rewritten_only_with_no_loss():
    for command in (
        "reformat parallel.conllu -o parallel.conllu --to conllx --force",
        "reformat broken.conllu -o broken.conllu --skip-broken",
        f"convert {SOURCE} --parallel parallel.conllu -o twin.conllu --force",
        f"vote parallel.conllu {SOURCE} -o parallel.conllu",
    ):
        assert "input" in refusal(command), command
    with pytest.raises(G2GError, match="is the input"):
        write(read("parallel.conllu"), "parallel.conllu", format="conllx")
    write(read("parallel.conllu")[:40], "parallel.conllu")
    g2g("reformat", SOURCE, "parallel.conllu", "-o", "both.conllu")
    Path("parallel.conllu").write_bytes(Path("parallel.conllu").read_bytes().replace(b"\n", b"\r\n"))
    g2g("reformat", "parallel.conllu", "-o", "parallel.conllu")
    assert read("parallel.conllu") == demo()[:40] and b"\r" not in Path("parallel.conllu").read_bytes()
    Path("text.txt").write_text("Ann left. Bo stayed at home.\n")
    g2g("reformat", "text.txt", "-o", "text.txt")


def test_an_export_replaces_only_an_unchanged_earlier_export(project):
    for options in ("--split -o .", "-o parallel.conllu", "-o out.conllu --data-sheet parallel.conllu"):
        assert "--force" in refusal(f"export project {options}")
    assert "both" in refusal("export project -o out.conllu --data-sheet out.conllu --force")
    for number in (60, 61):
        submit(project, number)
        g2g("export", "project", "-o", "out.conllu", "--data-sheet", "sheet.md")
        g2g("export", "project", "--split", "-o", "parts", "--data-sheet", "parts/sheet.md")
        assert read("out.conllu")[number - 1].comment("g2g_status") == "accepted"
    assert "--force" in refusal("reformat parallel.conllu -o out.conllu")
    write(demo()[:100], "out.conllu")
    assert "--force" in refusal("export project -o out.conllu")
    g2g("export", "project", "-o", "out.conllu", "--force")
    assert read("out.conllu") == read("parts")


def test_with_no_terminal_only_yes_answers_a_question(project):
    write(without_graphs(demo()[:90]), SOURCE)
    for command in (f"add project {SOURCE} --new-release", "undo project"):
        assert "--yes" in refusal(command)
        g2g(*command.split(), "--yes")
    write(without_graphs(demo()[100:103]), "more.conllu")
    g2g("add", "project", "more.conllu")  # it never asks
