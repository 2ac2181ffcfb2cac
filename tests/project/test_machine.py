"""What the product assumes of the machine that it runs on."""

import os
import signal
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest
from filelock import FileLock

from g2g_core import Converter, G2GError, write
from g2g_core.formats.scratch import scratch_in
from g2g_core.project.backups import back_up, restore
from g2g_core.project.project import Project
from g2g_core.store import database as databases
from tests.formats.tools import g2g
from tests.samples import demo, eventually, submit


def names(folder):
    return sorted(path.name for path in folder.iterdir())


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_command_leaves_nothing_for_good(tmp_path, stop):
    write(demo(), tmp_path / "source.conllu")
    command = [sys.executable, "-m", "g2g_core.cli", "reformat", "/dev/stdin", "-o", tmp_path / "out.conllu"]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as process:
        process.stdin.write((tmp_path / "source.conllu").read_bytes() * 10)  # and it waits for more
        eventually(lambda: list(tmp_path.glob(".*/.*/out.conllu")))
        write(demo()[:1], tmp_path / "other.conllu")
        assert list(tmp_path.glob(".*/.*/out.conllu")), "a living process's work was swept away"
        process.send_signal(stop)
        process.wait()
    if stop == signal.SIGKILL:
        assert len(names(tmp_path)) > 2
        with scratch_in(tmp_path):
            pass
    assert names(tmp_path) == ["other.conllu", "source.conllu"]


def test_private_files_stay_private(project, tmp_path):
    back_up(project, tmp_path / "backup.zip")
    restore(tmp_path / "backup.zip", tmp_path / "restored")
    (tmp_path / "export.conllu").touch(0o600)
    for _ in range(2):
        write(demo()[:1], tmp_path / "export.conllu")
    paths = ("backup.zip", "export.conllu", "project/project.sqlite", "restored/project.sqlite")
    assert [(tmp_path / path).stat().st_mode & 0o777 for path in paths] == [0o600] * 4


def test_writers_of_different_processes_take_turns(project, monkeypatch):
    monkeypatch.setattr(databases, "_WAIT_SECONDS", 0.05)
    with FileLock(project.folder / "project.sqlite.lock"), pytest.raises(G2GError, match="is busy"):
        submit(project, 60)
    assert submit(project, 60).outcome == "saved"
    with project.database.reading() as transaction:
        assert transaction.exec_driver_sql("PRAGMA fullfsync").scalar() == 1


def test_an_old_sqlite_is_named_on_opening(project, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    with pytest.raises(G2GError, match=r"need SQLite 3\.35"):
        Project(project.folder)


def test_postgresql_in_another_encoding_is_refused_and_leaves_room_to_try_again(project, tmp_path, new_postgresql):
    back_up(project, tmp_path / "backup.zip")
    for encoding in ("SQL_ASCII", "LATIN1"):
        with pytest.raises(G2GError, match=f"has the encoding {encoding}"):
            restore(tmp_path / "backup.zip", tmp_path / "restored", new_postgresql(encoding))
    restore(tmp_path / "backup.zip", tmp_path / "restored", new_postgresql())
    assert len(Project(tmp_path / "restored").parallel_set()) == 50


def test_what_a_file_manager_leaves_does_not_occupy_a_folder(project, tmp_path):
    for name in ("restored", "release", "converter"):
        (tmp_path / name).mkdir()
        (tmp_path / name / ".DS_Store").touch()
    back_up(project, tmp_path / "backup.zip")
    restore(tmp_path / "backup.zip", tmp_path / "restored")
    g2g("release", tmp_path / "restored", "-o", tmp_path / "release")
    (tmp_path / "release" / "Thumbs.db").touch()
    g2g("release", tmp_path / "restored", "-o", tmp_path / "release")
    Converter.train(demo()[:20], demo()[:20], method="linear").save(tmp_path / "converter")
    assert "converter.json" in names(tmp_path / "converter") and "README.md" in names(tmp_path / "release")


def test_redirected_output_is_utf8_whatever_the_code_page(project):
    rule = 'rule r { pattern { e: V -> S; V [form="看"] } commands { del_edge e } }'
    (project.folder.parent / "in.grs").write_text(rule, "utf-8")
    g2g("rules", project.folder, project.folder.parent / "in.grs", "--yes")
    command = [sys.executable, "-m", "g2g_core.cli", "rules", project.folder]
    assert subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"}).decode() == rule + "\n"


def test_no_output_is_made_in_a_folder_that_windows_would_close_to_colleagues(project, tmp_path, monkeypatch):
    """There `mkdir(mode=0o700)` sets an owner-only ACL, which a file keeps when it is moved out."""
    closed, mkdir = [], os.mkdir
    monkeypatch.setattr(
        os, "mkdir", lambda path, mode=0o777: closed.append(mode == 0o700 and path) or mkdir(path, mode)
    )
    g2g("export", project.folder, "-o", tmp_path / "export.conllu")
    g2g("release", project.folder, "-o", tmp_path / "release")
    assert closed and not any(path and Path(path).is_relative_to(tmp_path) for path in closed)
