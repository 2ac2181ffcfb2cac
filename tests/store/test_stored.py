"""What a released version stored must open whole in every later one."""

import json
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from g2g_core import Converter, read, score
from g2g_core.edits.lineage import taken_out
from g2g_core.evaluation.project_agreement import AgreementView
from g2g_core.exchange.export import export
from g2g_core.formats import conllu
from g2g_core.project.accounts import sign_in
from g2g_core.project.backups import faults, restore
from g2g_core.project.project import Project
from g2g_core.review.audits import findings, newest_sample, samples
from g2g_core.review.cards import cards
from g2g_core.review.queues import disputed_queue
from g2g_core.rounds.opinions import opinion_names
from g2g_core.rounds.schedule import reserve_round
from g2g_core.rounds.steps import run_round
from g2g_core.search.hits import Filters
from g2g_core.search.view import CorpusView
from tests.edits.changing import publish, undo
from tests.exchange.colleagues import changed, edited, fates, take_in, unmarked
from tests.samples import demo, entry_of


@pytest.fixture(autouse=True)
def in_a_copy(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(Path(__file__).parents[1] / "stored" / "format-1", tmp_path / "copy"))


def test_a_project_of_format_1_opens_whole_and_trains_on():
    project = Project(Path("project"))
    assert unmarked(export(project)) == read("export.conllu")
    [card] = cards(project, [22])
    assert (card.status, card.flagged, card.comments[0].text) == ("draft", True, "Is this a role?")
    assert card.rivals and opinion_names(project) == ["other"]
    assert len(run_round(project, reserve_round(project)).trained_on) == 17
    assert [project.report(number).settings.method for number in (1, 2)] == ["ls+gglt", "ls+gglt+linear"]


def test_a_backup_of_format_2_opens_whole_on_either_database(new_postgresql):
    stored = Path(__file__).parents[1] / "stored" / "format-2"
    for name, url in (("file", None), ("server", new_postgresql())):
        restore(stored / "backup.zip", Path(name), url)
        project = Project(Path(name))
        assert unmarked(export(project)) == read(stored / "export.conllu") and project.plan.spot
        assert sign_in(project, "lead", "long enough") and len(newest_sample(project).waiting) == 19
        assert [card.mode for card in cards(project, [23, 24])] == ["adjudication", "spot"]
        assert entry_of(project, 24).settled == (1,) and project.report(2).error_model.label_offsets
        assert sorted(disputed_queue(project, "PAT").ids) == [24, 27, 46, 55]  # and four in the audit
        found = AgreementView(CorpusView(project)).current()
        assert found.trend["LS", "GGLT"][2] == pytest.approx(84.9365) and found.errors[0].expected
        assert project.report(2).agreement["PAT"] == pytest.approx((200 * 51 / 118, 118))
    assert run_round(project, reserve_round(project)).spots


@pytest.mark.both_databases
def test_an_estimate_that_format_2_lost_to_a_new_draw_and_an_edit_is_back(database):
    restore(Path(__file__).parents[1] / "stored" / "format-2" / "audits.zip", Path("audited"), database())
    unfinished, closed = samples(Project(Path("audited")))
    assert len(unfinished.waiting) == 20 and findings(closed).lf == pytest.approx((81.9477, 78.2414, 85.2349))


def test_rows_of_format_2_that_format_3_still_held_are_migrated():
    restore(Path(__file__).parents[1] / "stored" / "format-3" / "backup.zip", Path("restored"))
    with closing(sqlite3.connect("restored/project.sqlite")) as connection, connection:
        query = "SELECT id, conllu, revision_id FROM sentences WHERE in_corpus AND status = 'accepted'"
        number, text, revision = connection.execute(query).fetchone()
        [source] = conllu.parse(text)
        corrected = source.with_words([source.words[0]._replace(lemma="corrected"), *source.words[1:]])
        outdated = replace(corrected, tree=source.tree.within(1)).with_comment("note", "dropped by a source update")
        query = "UPDATE revisions SET edition = '', conllu = ? WHERE id = ?"
        connection.execute(query, (conllu.serialize([outdated]), revision))
        [other] = connection.execute("SELECT id FROM sentences WHERE revision_id IS NULL").fetchone()
        query = "UPDATE predictions SET graph = ? WHERE sentence_id = ?"
        connection.execute(query, (json.dumps([[0, 1, "主语"]]), other))
        connection.execute("DELETE FROM rule_sets")  # with rules or renames, the database is not asked for labels
        connection.execute("DELETE FROM properties WHERE key = 'renames'")
    project = Project(Path("restored"))
    assert entry_of(project, number).pair.sentence == corrected
    assert [hit.entry.id for hit in CorpusView(project).find(Filters(labels=["主语"]))] == [other]


@pytest.mark.both_databases
def test_senses_move_from_misc_into_the_graphs(database):
    stored = Path(__file__).parents[1] / "stored" / "format-3-senses"
    restore(stored / "backup.zip", Path("restored"), database())
    project, earlier = Project(Path("restored")), read(stored / "export.conllu")

    def said(sentences):
        return [(one.graph, [set(word.misc.split("|")) for word in one.words]) for one in sentences]

    assert project.guideline.senses and said(export(project)) == said(earlier) and not list(faults(project))
    assert not take_in(project, earlier).corrections
    pairs = {number: entry_of(project, number).pair for number in range(1, 9)}
    assert not any("Sense" in word.misc for pair in pairs.values() for word in pair.sentence.words)
    publish(project, {number: pairs[number].with_target(pairs[number].target.without_senses()) for number in (4, 5, 6)})
    senses = [entry_of(project, number).pair.target.sense_of(2) for number in pairs]
    assert senses == ["tell.01", "like.01", "read.01", "write.01", "sell.01", "", "", "see.01"]


def test_a_migration_backs_up_first():
    Project(Path("project"))
    [backup] = Path("project/backups").iterdir()
    restore(backup, Path("restored"))
    with closing(sqlite3.connect("restored/project.sqlite")) as connection:
        assert connection.execute("SELECT version_num FROM alembic_version").fetchall() == [("1",)]
    assert unmarked(export(Project(Path("restored")))) == read("export.conllu")


def test_a_converter_of_format_1_gives_what_it_gave():
    earlier = read("export.conllu")[22:]
    converted = list(Converter.load("project/models/round-1").convert(earlier))
    assert score(earlier, converted)["lf"] > 97  # another processor may round a close call the other way


def test_a_backup_of_format_3_and_its_converter_of_format_2_open_whole():
    stored = Path(__file__).parents[1] / "stored" / "format-3"
    restore(stored / "backup.zip", Path("restored"))
    project = Project(Path("restored"))
    assert unmarked(export(project)) == read(stored / "export.conllu")  # with a rule, and AGT renamed
    assert project.report(1).opinions["other"].weights.counts and "AGENT" in project.guideline.names
    earlier = read(stored / "converted.conllu")
    assert score(earlier, list(Converter.load(project.model_folder(1)).convert(earlier)))["lf"] > 97


def test_a_backup_of_format_4_opens_whole_with_its_models_answers_and_its_import():
    stored = Path(__file__).parents[1] / "stored" / "format-4"
    restore(stored / "backup.zip", Path("restored"))
    project, exported = Project(Path("restored")), read(stored / "export.conllu")
    assert list(export(project)) == exported and not list(faults(project))
    assert project.report(2).opinions["big"].weights.counts and "big" in opinion_names(project)
    undo(project)
    assert [number for number, one in enumerate(export(project), 1) if one != exported[number - 1]] == [60]


def test_a_converter_of_format_3_gives_what_it_gave():
    stored = Path(__file__).parents[1] / "stored" / "converter-3"
    earlier = read(stored / "converted.conllu")
    assert score(earlier, list(Converter.load(stored / "converter").convert(earlier)))["lf"] > 97


def test_a_backup_with_mended_sentences_opens_whole_and_its_mendings_can_be_undone():
    stored = Path(__file__).parents[1] / "stored" / "format-3-mended"
    restore(stored / "backup.zip", Path("restored"))
    project = Project(Path("restored"))
    assert unmarked(export(project)) == read(stored / "export.conllu") and not list(faults(project))
    assert [(one.entry.id, one.resegmentation.reason) for one in taken_out(project)] == [(1, "A heading")]
    for _ in ("removal", "join", "split"):
        undo(project)
    exported = list(export(project))
    assert [one.forms for one in exported] == [one.forms for one in demo()[:12]] and entry_of(project, 2).accepted
    assert (exported[5].comment("note"), exported[5].tree.incoming()[1][0].label) == ("Mended", "dep")


CHANGED = Path(__file__).parents[1] / "stored" / "format-3-changed"


@pytest.fixture
def changed_project(database):
    """Of format 3, with a rewrite, an import, a merge, an addition and a source update, and an export before each."""
    restore(CHANGED / "backup.zip", Path("restored"), database())
    return Project(Path("restored"))


@pytest.mark.both_databases
def test_a_backup_with_standing_changes_opens_whole_and_each_can_be_undone(changed_project):
    assert unmarked(export(changed_project)) == read(CHANGED / "export.conllu") and not list(faults(changed_project))
    for number in (5, 4, 3, 2, 1):
        undo(changed_project, number)
        assert unmarked(export(changed_project)) == read(CHANGED / f"before-change-{number}.conllu"), number
    assert not list(faults(changed_project))


def test_the_exports_of_format_3_still_import(changed_project):
    for path in CHANGED.glob("*.conllu"):  # rightly, or with the doubtful sentences listed
        assert not take_in(
            changed_project, read(path), "Bo" if path.stem == "imported" else "Cy", accept=True
        ).corrections
    theirs = read(CHANGED / "export.conllu")
    plan = take_in(changed_project, edited(theirs, 12, which=-1), accept=True)
    assert (fates(plan), list(plan.left_out)) == ({13: "accepted"}, [])
    assert entry_of(changed_project, 13).pair.target == changed(theirs[11].graph, which=-1)
    plan = take_in(changed_project, edited(read(CHANGED / "before-change-2.conllu"), 2, 9, which=-1), "Di")
    assert {one.sentence.id for one in plan.left_out} | {one.entry.name for one in plan.corrections} >= {
        demo()[1].id,
        demo()[8].id,
    }
    assert all(len(one.changes()) == 2 for one in plan.corrections)
