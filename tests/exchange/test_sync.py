import unicodedata
from dataclasses import replace
from types import SimpleNamespace

import pytest

from g2g_core.exchange.git import WorkingCopy
from g2g_core.exchange.sync import sync
from g2g_core.formats import files
from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.graph import changed_nodes
from g2g_core.project.paths import DEMO_CORPUS
from g2g_core.project.people import Person
from g2g_core.review.audits import close_audit, newest_sample, start_audit
from g2g_core.review.saves import save
from tests.edits.changing import add, undo
from tests.exchange.colleagues import another_round, changed, edited, fates, git, last_revision, sent
from tests.samples import change_to, demo, entry_of, submit, without_graphs

NAME = f"data/{DEMO_CORPUS.name}"


@pytest.fixture
def clones(project, tmp_path, monkeypatch):
    """Two of one repository, after a first sync into a folder of ours. Git has no settings, and so knows nobody."""
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "none"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    git(tmp_path, "init", "--bare", "shared")
    git(tmp_path, "clone", "shared", "ours")
    (tmp_path / "ours" / "data").mkdir()
    assert sync(project, tmp_path / "ours" / "data").written == [DEMO_CORPUS.name]
    assert git(tmp_path / "shared", "rev-list", "--all") == ""
    git(tmp_path / "ours", "push", "origin", "HEAD")
    git(tmp_path, "clone", "shared", "theirs")
    return SimpleNamespace(ours=tmp_path / "ours", theirs=tmp_path / "theirs", data=tmp_path / "ours" / "data")


def commit(folder, by, change):
    files.write(change(files.read(folder / NAME)), folder / NAME)
    git(folder, "commit", "-am", "Correct", by=by)


def test_a_decomposed_name_finds_the_composed_one_that_git_has_on_macos(clones, project):
    name = unicodedata.normalize("NFD", "français.conllu")
    add(project, [replace(one, file=name) for one in without_graphs(demo()[100:103])])
    assert sync(project, clones.data).written == ["français.conllu"]
    path = clones.data / "français.conllu"
    files.write(edited(files.read(path), 2), path)
    git(clones.ours, "commit", "-am", "Correct", by="Ann")
    assert len(sync(project, clones.data).taken_in.corrections) == 1


def test_a_file_committed_with_crlf_keeps_its_line_ends_under_autocrlf(clones, project):
    path = clones.ours / NAME
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    git(clones.ours, "commit", "-am", "Windows", by="Ann")
    git(clones.ours, "config", "core.autocrlf", "true")
    submit(project, 60, changed(entry_of(project, 60).pair.target))
    assert sync(project, clones.data).commit
    added, removed, _ = git(clones.ours, "show", "--numstat", "--format=").split()
    assert 0 < int(added) == int(removed) <= 2


def pull(clones, *how):
    git(clones.theirs, "push")
    git(clones.ours, "pull", *(how or ["--no-rebase"]))


def is_at_rest(project, clones):
    before = git(clones.ours, "rev-parse", "HEAD"), last_revision(project)
    sync(project, clones.data)
    return before == (git(clones.ours, "rev-parse", "HEAD"), last_revision(project)) and not git(
        clones.ours, "status", "-s"
    )


def test_two_clones_exchange_only_the_lines_that_changed_under_their_authors_names(project, clones):
    assert files.read(clones.ours / NAME) == sent(project, status_comments=False) and is_at_rest(project, clones)
    commit(clones.theirs, "Änn", lambda read: edited(read, 60, 61, 62))
    commit(clones.theirs, "Bob", lambda read: [*edited(read, 61, 63, which=1), demo()[200].with_comment("note", "new")])
    commit(clones.theirs, "Bob", lambda read: [*read[:61], sent(project, status_comments=False)[61], *read[62:]])
    submit(project, 70, changed(entry_of(project, 70).pair.target))
    sync(project, clones.data)
    assert git(clones.ours, "show", "--numstat", "--format=") == f"1\t1\t{NAME}"

    pull(clones, "--rebase")
    another_round(project, numbers=[80])
    plan = sync(project, clones.data).taken_in
    assert fates(plan) == dict.fromkeys((60, 61, 63), "draft") and len(plan.left_out) == 1
    assert [entry_of(project, number).author for number in (60, 61, 63)] == ["Änn", "Änn and Bob", "Bob"]
    assert sorted(made_by.name for made_by in entry_of(project, 61).provenance if made_by.name) == ["Bob", "Änn"]
    assert git(clones.ours, "show", "--numstat", "--format=") == f"1\t1\t{NAME}"
    assert files.read(clones.ours / NAME)[:100] == sent(project, status_comments=False) and is_at_rest(project, clones)
    assert files.read(clones.ours / NAME)[100].comment("note") == "new"

    assert not sync(project, clones.theirs / "data").taken_in.corrections  # out of date, which corrects nothing
    assert (clones.theirs / NAME).read_bytes() == (clones.ours / NAME).read_bytes()
    undo(project)
    assert not sync(project, clones.data).taken_in.corrections and entry_of(project, 60).stored.status == "unreviewed"
    assert files.read(clones.ours / NAME)[:100] == sent(project, status_comments=False)


def test_what_cannot_be_taken_in_stays_in_the_file_until_it_can(project, clones):
    start_audit(project, 20, blind=False, seed=0)
    drawn = newest_sample(project).waiting
    both, reverted = sorted(set(range(51, 101)) - set(drawn))[:2]
    original = files.read(clones.theirs / NAME)
    commit(clones.theirs, "Ann", lambda read: edited(read, drawn[0], both, reverted))
    submit(project, both, changed(original[both - 1].graph, "LOC", 1))
    pull(clones)
    synced = sync(project, clones.data)
    assert fates(synced.taken_in) == {both: "conflict", reverted: "draft"} and not synced.commit
    assert is_at_rest(project, clones)

    commit(clones.theirs, "Bob", lambda read: [*read[: reverted - 1], original[reverted - 1], *read[reverted:]])
    pull(clones)
    save(project, change_to(entry_of(project, both), demo()[both - 1].graph, adjudicating=True))
    close_audit(project)
    assert fates(sync(project, clones.data).taken_in) == {drawn[0]: "draft", reverted: "draft"}
    assert [entry_of(project, number).author for number in (drawn[0], reverted)] == ["Ann", "Bob"]
    assert not changed_nodes(entry_of(project, reverted).pair.target, original[reverted - 1].graph)
    assert files.read(clones.ours / NAME)[both - 1].graph == demo()[both - 1].graph and is_at_rest(project, clones)

    files.write(edited(files.read(clones.ours / NAME), 5), clones.ours / NAME)
    git(clones.ours, "commit", "-a", "--amend", "--no-edit")
    assert fates(sync(project, clones.data).taken_in) == {5: "draft"}


def test_an_unclean_copy_is_refused_and_a_failure_leaves_it_clean(project, clones, tmp_path, monkeypatch):
    def refused(cause, folder=clones.data, person=project):
        before = git(clones.ours, "rev-parse", "HEAD"), git(clones.ours, "status", "-s"), last_revision(project)
        with pytest.raises(G2GError, match=cause):
            sync(person, folder)
        assert before == (
            git(clones.ours, "rev-parse", "HEAD"),
            git(clones.ours, "status", "-s"),
            last_revision(project),
        )

    refused("Only a lead", person=project.acting_as(Person("judge", "adjudicator")))
    refused("not in a git working copy", project.folder.parent)
    commit(clones.theirs, "Ann", lambda read: edited(read, 60))
    files.write(edited(files.read(clones.ours / NAME), 60, label="LOC"), clones.ours / NAME)
    refused("uncommitted")
    git(clones.ours, "commit", "-am", "Correct")
    git(clones.theirs, "push")
    git(clones.ours, "pull", "--no-rebase", check=False)
    refused("unmerged")
    git(clones.ours, "commit", "-am", "Merge, with its markers")
    refused(r"conllu, line \d+")
    git(clones.ours, "reset", "--hard", "@{upstream}")

    add(project, [replace(demo()[300], file="-more *.conllu")])
    (clones.data / "-more *.conllu").write_text("mine")
    refused("would be overwritten")
    (clones.data / "-more *.conllu").rename(clones.data / "notes.txt")
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(WorkingCopy, "_identity", lambda *_: 1 / 0)
        sync(project, clones.data)
    assert git(clones.ours, "status", "-s") == "?? data/notes.txt"
    assert sync(project, clones.data).written == ["-more *.conllu"] and entry_of(project, 60).author == "Ann"
    undo(project, 1)
    sync(project, clones.data)
    assert git(clones.ours, "ls-files") == NAME


def test_a_file_from_before_the_first_sync_corrects_nothing_and_keeps_its_line_ends(project, tmp_path):
    git(tmp_path, "init", "treebank")
    files.write(demo()[:100], path := tmp_path / "treebank" / DEMO_CORPUS.name)
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    git(path.parent, "add", ".")
    git(path.parent, "commit", "-m", "Begin")
    before = path.read_bytes()
    with pytest.raises(G2GError, match=r"before the first sync.*--force"):
        sync(project, path.parent)
    assert path.read_bytes() == before and git(path.parent, "rev-list", "--count", "HEAD") == "1"
    synced = sync(project, path.parent, force=True)
    assert not synced.taken_in.corrections and "before the first sync" in synced.notes[0]
    assert path.read_bytes().count(b"\r\n") == path.read_bytes().count(b"\n")
    assert files.read(path) == sent(project, status_comments=False) and not sync(project, path.parent).commit
