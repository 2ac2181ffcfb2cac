import io
import zipfile
from pathlib import Path

import pytest

from g2g_core.exchange.new_projects import restore_upload
from g2g_core.graphs.errors import G2GError
from g2g_core.project import backups
from g2g_core.project.accounts import add_account, members
from g2g_core.project.paths import projects_folder
from g2g_core.project.people import Person, owner
from g2g_core.project.project import Project, rename
from tests.exchange.colleagues import sent
from tests.samples import submit


@pytest.fixture(autouse=True)
def empty_home(tmp_path, monkeypatch):
    monkeypatch.setenv("G2G_HOME", str(tmp_path / "home"))


def restored(data, name="", served=None):
    return Project(restore_upload(io.BytesIO(data), "monday.zip", name, owner(), served).folder)


def zipped(**files):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


@pytest.mark.both_databases
def test_a_download_has_all_but_the_accounts_and_comes_back_beside_its_original(trained):
    submit(trained, 60)
    add_account(trained, "ann", "lead", "a long password")
    seen_by_another = trained.acting_as(Person("bo", "adjudicator"))
    rename(trained, "  Été /  2 ", "Notes")
    assert (seen_by_another.name, seen_by_another.description) == ("Été / 2", "Notes")
    for refused in (lambda: backups.backup_to_download(seen_by_another), lambda: rename(seen_by_another, "Mine", "")):
        with pytest.raises(G2GError, match="Only a lead"):
            refused()
    data = backups.backup_to_download(trained.acting_as(Person("ann", "lead")))
    assert b"argon2" not in zipfile.ZipFile(io.BytesIO(data)).read("project.sqlite")

    first, second, third = restored(data), restored(data), restored(data)
    assert [one.name for one in (first, second, third)] == ["Été / 2", "Été / 2 (restored)", "Été / 2 (restored 2)"]
    assert first.uid == trained.uid and len({first.uid, second.uid, third.uid}) == 3
    assert sent(second) == sent(trained) and not members(second)
    assert [*backups.faults(second), *backups.notes(second)] == []
    rename(first, "Other", "")
    assert restored(data).folder.name == "été-2-2" and Project(first.folder).name == "Other"
    assert restored(data, "Copy", trained.folder).uid != trained.uid


def test_backups_of_the_command_line_and_of_older_formats_are_taken(project, tmp_path):
    add_account(project, "ann", "lead", "a long password")
    backups.back_up(project, tmp_path / "team.zip")
    with (tmp_path / "team.zip").open("rb") as file:
        folder, message = restore_upload(file, "team.zip", "", owner())
    assert "Its accounts were left out" in message and not members(Project(folder))
    for stored in ("format-2", "format-3"):
        again = restored((Path(__file__).parents[1] / "stored" / stored / "backup.zip").read_bytes())
        assert again.parallel_set() and list(backups.faults(again)) == []


def test_what_cannot_be_restored_leaves_nothing_behind(project):
    data = backups.backup_to_download(project)
    kept = restored(data, "Mine").folder
    for content, name, cause in [
        (b"no zip", "", "monday.zip is not a backup"),
        (data[: len(data) // 2], "", "monday.zip is not a backup"),
        (zipped(**{"train.conllu": "a release"}), "", "monday.zip is not a backup"),
        (zipped(**{"project.sqlite": "no database" * 100}), "", "monday.zip: file is not a database"),
        (zipped(**{"project.sqlite": ""}), "", "monday.zip holds no project"),
        (data, "mine", "There is a project named mine already"),
        (data, "../..", "needs a letter or a digit"),
    ]:
        with pytest.raises(G2GError, match=cause):
            restored(content, name)
    with pytest.raises(G2GError, match="A team's server has one project"):
        restore_upload(io.BytesIO(data), "monday.zip", "", Person("ann", "lead"))
    assert list(projects_folder().iterdir()) == [kept]
