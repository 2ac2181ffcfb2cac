import io
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest

from g2g_core.conversion.guidelines import load_guideline
from g2g_core.conversion.preparation import prepare
from g2g_core.evaluation.overview import standing
from g2g_core.exchange import new_projects
from g2g_core.exchange.export import export
from g2g_core.exchange.new_projects import create_project, folder_for, open_demo, restore_upload
from g2g_core.formats import conllu
from g2g_core.graphs.errors import G2GError, InputError
from g2g_core.graphs.graph import Graph, changed_nodes
from g2g_core.project import backups, jobs
from g2g_core.project.accounts import add_account, members
from g2g_core.project.paths import projects_folder
from g2g_core.project.people import Person, owner
from g2g_core.project.project import Project, rename
from g2g_core.review.queues import upcoming
from g2g_core.review.visits import first_sentence
from g2g_core.rounds.schedule import ROUND, reserve_round
from tests.exchange.colleagues import sent
from tests.samples import ANN_ROWS, demo, entry_of, submit, text_of, without_graphs

SDG = load_guideline("sdg")


def test_the_demo_holds_140_graphs_and_no_others():
    project = open_demo()
    assert standing(project).counts == {"accepted": 140, "unreviewed": 300}
    assert len(project.parallel_set()) == 140
    assert not any(conllu.parse(entry_of(project, n).stored.conllu)[0].graph for n in range(1, 441, 7))
    assert "model-labelled" in project.description
    assert open_demo().uid == project.uid


def test_the_sources_own_graphs_are_never_shown_as_conversions(tmp_path, small):
    project = create_project(tmp_path / "p", demo()[:30], prepare(demo()[:30], demo()[:5]), small)
    pair = entry_of(project, 12).pair
    assert not pair.sentence.graph
    assert {arc[:2] for arc in pair.target} == {arc[:2] for arc in pair.source}


def test_a_parallel_file_in_another_order_is_joined_and_the_rest_listed():
    a, b, c, d, e = demo()[:5]
    parallel = [replace(c, comments=()), a, replace(d, comments=b.comments), e, replace(b, graph=Graph())]
    prepared = prepare(without_graphs([a, b, c]), parallel)
    assert {position: pair.target for position, pair in prepared.given.items()} == {0: a.graph, 2: c.graph}
    assert [pair.target for pair in prepared.examples] == [e.graph]
    assert ["word 1 of sentence" in prepared.notes[0], "has no target graph" in prepared.notes[1]] == [True, True]


def test_labels_are_respelt_or_added_and_broken_rules_refused():
    def prepared(old, new):
        sentences = conllu.parse(text_of(*ANN_ROWS).replace(old, new), "p.conllu")
        return prepare(sentences, sentences, guideline=SDG)

    assert (2, 1, "EXP") in prepared("EXP", "Exp").parallel[0].target.arcs
    assert prepared("EXP", "FEEL").guideline.allows("FEEL")
    with pytest.raises(InputError, match=r"p\.conllu, line 1: .* is on a cycle"):
        prepared("0:ROOT", "0:ROOT|1:PAT")


def test_only_english_starts_from_the_bundled_examples():
    assert len(prepare(without_graphs(demo()[:3])).examples) == 440
    assert prepare(conllu.parse(text_of("Kissa NOUN 2 nsubj _", "nukkuu VERB 0 root _"))).examples == []


def test_a_failed_import_leaves_nothing(tmp_path, small, monkeypatch):
    def fail(*arguments):
        raise OSError("disk full")

    monkeypatch.setattr(new_projects, "flag", fail)
    with pytest.raises(OSError, match="disk full"):
        create_project(tmp_path / "p", demo()[:9], prepare(demo()[:9], demo()[:5]), small)
    assert list(tmp_path.iterdir()) == []


def test_an_existing_project_is_not_overwritten(project, small):
    with pytest.raises(G2GError, match="already exists"):
        create_project(project.folder, demo()[:9], prepare(demo()[:9], demo()[:5]), small)


def test_a_name_cannot_leave_the_projects_folder():
    assert folder_for("../../My corpus", owner()) == projects_folder() / "my-corpus"


def test_export_changes_only_deps_and_adds_status(project):
    submit(project, 60)
    exported = list(export(project))
    assert without_graphs(export(project, status_comments=False)) == without_graphs(demo()[:100])
    assert [sentence.graph for sentence in exported[:50]] == [sentence.graph for sentence in demo()[:50]]
    assert [sentence.comment("g2g_status") for sentence in exported[58:60]] == ["unreviewed", "accepted"]
    assert len(list(export(project, accepted_only=True))) == 51


def test_a_tree_target_is_exported_as_a_tree_even_from_a_broken_draft(tmp_path, small):
    source = without_graphs(demo()[:12])
    renamed = [replace(s, tree=Graph.of(arc._replace(label=arc.label.upper()) for arc in s.tree)) for s in source]
    project = create_project(tmp_path / "p", source, prepare(source, renamed[:10]), small)
    submit(project, 1, Graph(renamed[0].tree.arcs[1:]), "draft")
    exported = list(export(project))
    assert exported[0].tree == renamed[0].tree
    assert all(arc.label.isupper() for arc in exported[11].tree)
    assert not any(sentence.graph for sentence in exported)


def test_the_bundled_examples_can_join_an_sdg_parallel_set():
    own = conllu.parse(text_of(*ANN_ROWS))
    assert len(prepare(own, own, add_examples=True).parallel) == 441
    with pytest.raises(G2GError, match="serve only"):
        prepare(own, own, guideline=load_guideline("eud"), add_examples=True)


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


def test_two_projects_never_share_a_name_and_one_can_be_deleted(project, tmp_path, monkeypatch):
    monkeypatch.setenv("G2G_HOME", str(tmp_path / "home"))
    source, served = without_graphs(demo()[:5]), project.folder

    def make(name):
        folder = folder_for(name, owner(), served)
        return create_project(folder, source, prepare(source, demo()[:3]), project.settings, name=name)

    first, second = make("Ours"), make("Ours!")
    for attempt in (
        lambda: make("OURS"),
        lambda: make(project.name),
        lambda: new_projects.rename_project(second, " ours ", "", served),
    ):
        with pytest.raises(G2GError, match="There is a project named"):
            attempt()
    new_projects.rename_project(first, "OURS", "", served)

    job = reserve_round(first).job
    add_account(second, "ann", "lead", None)
    for one, cause in ((first, "is running"), (second, "has no accounts"), (project, "was started on")):
        with pytest.raises(G2GError, match=cause):
            new_projects.delete_project(one.folder, served)
    jobs.cancel(first, ROUND, job.id)
    assert new_projects.delete_project(first.folder, served) == "OURS was deleted."
    assert list(projects_folder().iterdir()) == [second.folder] and make("Ours").uid != first.uid


def test_the_demo_opens_on_a_short_sentence_with_one_error_until_someone_has_worked():
    project = open_demo()
    first = first_sentence(project, None, "")
    entry = entry_of(project, first)
    assert len(changed_nodes(entry.pair.target, demo()[first - 1].graph)) == 1 and entry.pair.sentence.size <= 10
    submit(project, 1)
    assert first_sentence(project, None, "") == upcoming(project, None, None, 1)[0] != first
