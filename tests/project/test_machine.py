"""What the product assumes of the machine that it runs on."""

import signal
import sqlite3
import subprocess
import sys

import pytest
from filelock import FileLock

from g2g_core import G2GError, write
from g2g_core.formats.scratch import scratch_in
from g2g_core.project.backups import back_up, restore
from g2g_core.project.project import Project
from g2g_core.store import database as databases
from tests.samples import demo, eventually, submit


def names(folder):
    return sorted(path.name for path in folder.iterdir())


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_command_leaves_nothing_for_good(tmp_path, stop):
    write(demo(), tmp_path / "source.conllu")
    command = [sys.executable, "-m", "g2g_core.cli", "reformat", "/dev/stdin", "-o", tmp_path / "out.conllu"]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as process:
        process.stdin.write((tmp_path / "source.conllu").read_bytes() * 10)  # and it waits for more
        eventually(lambda: list(tmp_path.glob(".*/out.conllu")))
        write(demo()[:1], tmp_path / "other.conllu")
        assert list(tmp_path.glob(".*/out.conllu")), "a living process's work was swept away"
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
