import random
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from typer.testing import CliRunner

from g2g_core.cli.main import app_for
from g2g_core.exchange.export import export
from g2g_core.graphs.errors import G2GError
from g2g_core.project import backups
from g2g_core.project.accounts import sign_in
from g2g_core.project.project import Project
from g2g_core.review import audits
from g2g_core.review.cards import cards
from g2g_core.review.changes import NewComment
from g2g_core.review.saves import save
from tests import crashing
from tests.samples import submit


def g2g(*words, **options):
    return CliRunner().invoke(app_for(words[0]), list(map(str, words)), catch_exceptions=False, **options).stdout


@pytest.fixture
def kill_at_random(trained, database):
    return lambda times: crashing.kill_at_random(trained, times, random.Random(0), database)


@pytest.mark.both_databases
def test_a_kill_loses_no_confirmed_save_and_leaves_nothing_half_done(kill_at_random):
    tally = kill_at_random(1)
    assert tally.pop("confirmed saves") > 0 and list(tally.values()) == [1, 1, 1, 1]


@pytest.mark.parametrize("victim", [crashing.saving, crashing.training])
def test_a_full_disk_gives_a_clear_message_and_harms_nothing(trained, victim):
    message = crashing.run_out_of_room(trained, victim, 150_000)
    assert "is the disk full?" in message or "The disk is full" in message
    assert submit(trained, 90).outcome == "saved"


def test_a_corrupt_vector_cache_is_rebuilt_with_a_message(trained, new_round):
    for path in trained.vector_cache.rglob("*"):
        if path.is_file():
            path.write_bytes(b"rubbish" * 1000)
    steps = []
    assert new_round(trained, progress=lambda step, _: steps.append(step)).lf > 50
    assert any("damaged" in step for step in steps)
    crashing.check_whole(trained)


def test_a_live_project_moves_to_postgresql_and_back(trained, tmp_path, new_postgresql):
    g2g("user", "add", trained.folder, "lead", "--role", "lead", input="long enough\n")
    g2g("audit", trained.folder, "--draw", 20)
    g2g("plan", trained.folder, "--aim", "clean", "--label", "AGT")
    save(trained, NewComment(writer="tab", number=1, sentence=60, text="猫 'x'"))
    with ThreadPoolExecutor(1) as pool:
        busy = pool.submit(lambda: [submit(trained, number) for number in range(51, 90)])
        g2g("backup", trained.folder, "-o", tmp_path / "live.zip")
        busy.result()
    g2g("restore", tmp_path / "live.zip", tmp_path / "live")
    assert "is whole" in g2g("check", tmp_path / "live")

    g2g("backup", trained.folder, "-o", tmp_path / "first.zip")
    g2g("restore", tmp_path / "first.zip", tmp_path / "server", "--database", url := new_postgresql())
    on_server = Project(tmp_path / "server")
    for one in (trained, on_server):
        assert submit(one, 95).outcome == "saved"
    g2g("backup", on_server.folder, "-o", tmp_path / "second.zip")
    g2g("restore", tmp_path / "second.zip", tmp_path / "back")
    back = Project(tmp_path / "back")
    assert list(export(back)) == list(export(trained)) and cards(back, range(101)) == cards(trained, range(101))
    assert sign_in(back, "lead", "long enough") and back.plan.labels == ("AGT",)
    assert audits.newest_sample(back).drawn == audits.newest_sample(trained).drawn
    assert list(backups.notes(back)) == []
    with pytest.raises(G2GError, match="is not empty"):
        backups.restore(tmp_path / "first.zip", tmp_path / "again", url)
    with pytest.raises(G2GError, match="already exists"):
        backups.restore(tmp_path / "first.zip", back.folder)


def test_a_damaged_backup_is_refused(trained_backup, tmp_path):
    (tmp_path / "cut.zip").write_bytes(trained_backup.read_bytes()[:5000])
    with zipfile.ZipFile(tmp_path / "other.zip", "w") as archive:
        archive.writestr("project.sqlite", "no database")
    for name in ("cut.zip", "other.zip"):
        with pytest.raises(G2GError, match=name):
            backups.restore(tmp_path / name, tmp_path / "restored")
        assert not (tmp_path / "restored").exists()


@pytest.mark.both_databases
def test_check_names_the_damage(trained):
    with trained.database.writing() as transaction:
        transaction.exec_driver_sql("DELETE FROM predictions WHERE sentence_id = 70")
        transaction.exec_driver_sql("UPDATE sentences SET conllu = 'rubbish' WHERE id = 80")
    with pytest.raises(G2GError, match=r"(?s)no graph, the first being sentence 70.*sentence 80 cannot be read"):
        g2g("check", trained.folder)
