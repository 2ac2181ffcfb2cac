"""What was exported is known, and not guessed. What a tool does to a whole file is no correction."""

from pathlib import Path

import pytest
from typer.testing import CliRunner

from g2g_core.cli.main import app_for
from g2g_core.exchange.sync import sync
from g2g_core.formats import files
from g2g_core.formats.spreadsheet import is_retyped, may_be_retyped
from g2g_core.project import backups
from g2g_core.project.paths import DEMO_CORPUS
from g2g_core.project.project import Project
from tests.edits.changing import relabel, set_rules, undo
from tests.exchange.colleagues import RULE, changed, edited, fates, git, last_revision, sent, take_in, unmarked
from tests.samples import demo, entry_of, submit

ODD = Path(__file__).parent / "odd_files"


@pytest.fixture
def copy(tmp_path):
    git(tmp_path, "init", "copy")
    return tmp_path / "copy"


def commit(copy, *numbers, **how):
    files.write(edited(files.read(copy / DEMO_CORPUS.name), *numbers, **how), copy / DEMO_CORPUS.name)
    git(copy, "commit", "-am", "Correct", by="Ann")


def test_halves_of_two_exports_check_nothing(project):
    first = sent(project)
    set_rules(project, RULE)
    pasted = first[:75] + sent(project)[75:]
    assert take_in(project, pasted, accept=True).summary() == "Of 100 sentences, untouched: 100."
    plan = take_in(project, unmarked(pasted), accept=True)
    assert not plan.corrections and 0 < len(plan.left_out) <= 25
    assert fates(take_in(project, edited(pasted, 60, 90), accept=True)) == {60: "accepted", 90: "accepted"}


@pytest.mark.parametrize("accept", [False, True])
@pytest.mark.parametrize("marks", [list, unmarked])
def test_a_correction_that_is_taken_back_leaves_nothing(project, accept, marks):
    original = sent(project)
    take_in(project, marks(edited(original, 5, 60)), accept=accept)
    assert not take_in(project, marks(original), "bob", accept=accept).corrections  # he has taken nothing back
    assert fates(take_in(project, marks(original), accept=accept)) == {5: "amended", 60: "amended"}
    assert sent(project) == original and not take_in(project, marks(original), accept=accept).corrections


def test_taking_back_what_someone_has_checked_since_is_a_conflict(project):
    original = sent(project)
    take_in(project, edited(original, 60))
    submit(project, 60, entry_of(project, 60).pair.target, author="bob")
    assert fates(take_in(project, original)) == {60: "conflict"}


def test_work_on_other_words_of_a_sentence_is_merged(project):
    theirs = edited(sent(project), 60)
    submit(project, 60, changed(entry_of(project, 60).pair.target, "LOC", -1), "draft", "bob")
    assert fates(take_in(project, theirs, accept=True)) == {60: "draft"}  # she has not seen his word
    entry = entry_of(project, 60)
    assert entry.pair.target == changed(theirs[59].graph, "LOC", -1)
    assert [made_by.name for made_by in entry.provenance if made_by.name] == ["ann", "bob"]


def test_after_a_restore_nothing_that_the_project_wrote_is_a_correction(project, copy, tmp_path):
    sync(project, copy)
    backups.back_up(project, tmp_path / "backup.zip")
    set_rules(project, RULE)
    later = sent(project)
    assert sync(project, copy).commit
    commit(copy, 60, which=-1)
    backups.restore(tmp_path / "backup.zip", tmp_path / "restored")
    restored = Project(tmp_path / "restored")

    assert take_in(restored, later, accept=True).summary() == "Of 100 sentences, untouched: 100."
    ruled = next(at for at, one in enumerate(sent(restored), 1) if one.graph != later[at - 1].graph)
    [left] = take_in(restored, edited(later, ruled), accept=True).left_out
    assert "does not know the version" in left.reason
    assert fates(sync(restored, copy).taken_in) == {60: "draft"}
    assert [made_by.name for made_by in entry_of(restored, 60).provenance if made_by.name] == ["Ann"]
    count = last_revision(restored)
    assert not sync(restored, copy).commit and last_revision(restored) == count


def test_a_commit_from_the_time_of_an_undone_merge_changes_only_its_own_word(project, copy):
    number = next(at for at, one in enumerate(demo(), 1) if "'AGT'" in repr(one.graph))
    relabel(project, "AGT", "EXP")
    sync(project, copy)
    undo(project)
    commit(copy, number, which=-1)
    assert fates(sync(project, copy).taken_in) == {number: "draft"}
    assert entry_of(project, number).pair.target == changed(demo()[number - 1].graph, which=-1)


def g2g(*arguments):
    return CliRunner().invoke(app_for(arguments[0]), list(map(str, arguments)))


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("33-misc-dropped", "keeps its own: Gloss"),
        ("33-offsets-added", "untouched: 2"),
        ("34-retyped", "“true” as “TRUE”, “007” as “7”, “1/2” as “2-Jan”"),
        ("34-range-as-date", "A spreadsheet seems to have made a date of a range"),
    ],
)
def test_what_a_tool_does_to_a_whole_file_is_no_correction(tmp_path, name, said):
    folder = tmp_path / "project"
    assert g2g("init", folder, ODD / f"{name[:2]}-source.conllu", "--guideline", "ud").exit_code == 0
    before = sent(Project(folder))
    result = g2g("import", folder, ODD / f"{name}.conllu", "--as", "Ann", "--accept", "--yes")
    assert said in result.output + str(result.exception) and sent(Project(folder)) == before


def test_retyping_is_told_from_correcting():
    retyped = {"true": "TRUE", "1.50": "1.5", "1,000": "1000", "3-4": "4-Mar", "09:30": "9:30", "-ing": "#NAME?"}
    assert all(may_be_retyped(cell) and is_retyped(text, cell) for text, cell in retyped.items())
    corrected = {"truth": "TRUE", "1989": "1998", "1/2": "1/3", "l0": "10", "3rd": "3"}
    assert not any(is_retyped(text, cell) for text, cell in corrected.items())
