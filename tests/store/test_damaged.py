"""A project of format 2, made by that release: Ann reviewed, Bob rewrote, and new releases damaged it."""

from pathlib import Path

import pytest

from g2g_core import read
from g2g_core.edits.undo import listed
from g2g_core.exchange.data_sheet import data_sheet
from g2g_core.exchange.export import export
from g2g_core.project import backups
from g2g_core.project.project import Project
from g2g_core.review.audits import findings, newest_sample
from g2g_core.review.history import versions
from tests.edits.changing import longer, relabelled, shorter, undo
from tests.exchange.colleagues import unmarked
from tests.samples import demo, entry_of, submit

STORED = Path(__file__).parents[1] / "stored" / "format-2-damaged"


@pytest.fixture
def project(tmp_path, database):
    backups.restore(STORED / "backup.zip", tmp_path / "project", database())
    return Project(tmp_path / "project")


@pytest.mark.both_databases
def test_its_rewrites_become_bulk_changes_that_checked_nothing(project):
    assert list(unmarked(export(project)))[:15] == read(STORED / "export.conllu")
    entries = [entry_of(project, number) for number in (1, 11, 12, 13, 14, 15)]
    assert [(one.author, one.settled, str(one.provenance[-1])) for one in entries] == [
        ("parallel set", (), "Given with the parallel set, then rewritten"),
        ("Ann", (), "Checked by Ann, then rewritten"),
        ("Ann", (1,), "Made by the first conversion, then rewritten, not checked"),
        ("", (), "Made by the first conversion, then rewritten, not checked"),
        ("Ann", (2,), "Made by the first conversion, then rewritten, not checked"),
        ("Ann", (), "Made by the first conversion, not checked"),
    ]
    assert str(entries[-1].provenance[0]) == "Edited by Ann, not checked"
    assert "| Checked by a person | 4 |" in data_sheet(project) and "parallel set | 10 |" in data_sheet(project)
    found = [(one.record.kind, one.record.author, one.record.undone) for one in listed(project)]
    assert found == [("rewrite", "Bob", False), ("undo", "Bob", False), ("rewrite", "Bob", True), found[0]]
    assert "Put back 5" in undo(project, 1) and entry_of(project, 1).pair.target == demo()[0].graph
    assert entry_of(project, 14).settled == (2,)  # the later review of another word stays


def test_its_graphs_are_on_their_words_again(project):
    assert not list(backups.faults(project))
    # Rewrites that were undone after a release, and rewrites from a preview before one.
    for number, edit in ((16, longer), (17, shorter), (19, shorter), (20, longer)):
        entry, source = entry_of(project, number), edit(demo()[number - 1])
        assert (entry.pair.sentence.forms, entry.pair.target) == (source.forms, entry.stored.predicted)
        assert versions(project, entry)
    corrected, spot = entry_of(project, 21).pair, entry_of(project, 22)
    assert (corrected.sentence.words[0].lemma, corrected.source) == ("mine", relabelled(demo()[20]).tree)
    assert (spot.pair.sentence.forms, spot.settled) == (longer(demo()[21]).forms, (2,))
    for number in newest_sample(project).waiting:
        submit(project, number, entry_of(project, number).pair.target)
    sample = newest_sample(project)
    assert findings(sample).lf.value == 100 and 23 in sample.checked and sample.withdrawn >= 3
