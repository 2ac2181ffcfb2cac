import random
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from typer.testing import CliRunner

from g2g_core.cli.main import app_for
from g2g_core.conversion.preparation import prepare
from g2g_core.edits.bulk import carry_out
from g2g_core.evaluation.team import people_agreement
from g2g_core.exchange import imports
from g2g_core.exchange.data_sheet import data_sheet
from g2g_core.exchange.export import export, record_export, write_target
from g2g_core.exchange.imports import import_change, plan_import
from g2g_core.exchange.matching import Finder
from g2g_core.exchange.new_projects import create_project
from g2g_core.formats import files
from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.graph import Graph, changed_nodes
from g2g_core.graphs.sentence import EmptyNode, Word
from g2g_core.project import backups
from g2g_core.project.people import Person
from g2g_core.project.project import Project
from g2g_core.project.provenance import checking
from g2g_core.review.audits import close_audit, newest_sample, start_audit
from g2g_core.review.cards import cards
from g2g_core.review.saves import save
from g2g_core.store import exchanged, predictions
from tests.edits.changing import everything, longer, relabel, relabelled, release, set_rules, undo
from tests.exchange.colleagues import (
    RULE,
    another_round,
    changed,
    edited,
    fates,
    last_revision,
    recorded,
    sent,
    take_in,
)
from tests.samples import change_to, demo, entry_of, submit, without_graphs

STORED = Path(__file__).parents[1] / "stored"


def as_arborator_writes(sentence):
    words = [word._replace(feats="|".join(word.feats.split("|")[::-1])) for word in sentence.words]
    comments = ("# user_id = ann", "# timestamp = 17", *sentence.comments[::-1])
    return replace(sentence, words=tuple(words), comments=comments, graph=Graph(sentence.graph.arcs[::-1]))


TOOLS = {
    "text editor": lambda one: one,
    "reordering": as_arborator_writes,
    "only words": lambda one: replace(one, words=tuple(Word(word.form) for word in one.words), tree=Graph()),
    "only ids": lambda one: replace(one, comments=(f"# sent_id = {one.id}",)),
}


@pytest.mark.parametrize("tool", ["text editor", "reordering", "only words"])
def test_only_what_the_colleague_changed_comes_in_whatever_has_happened_since(project, tool):
    sent(project)
    another_round(project, "LOC")
    set_rules(project, RULE)
    exported = sent(project)
    theirs = [TOOLS[tool](one) for one in edited(exported, 60, 61, 62)]
    set_rules(project, "")
    another_round(project, "MANN")
    submit(project, 61, author="bob")
    submit(project, 70, author="bob")
    release(
        project, [relabelled(one) if at in (59, 79) else one for at, one in enumerate(without_graphs(demo()[:100]))]
    )
    with project.database.writing() as transaction:
        predictions.prune(transaction, [1])
    sent(project)
    before, ours = everything(project), entry_of(project, 60).pair.target

    plan = take_in(project, theirs)
    assert fates(plan) == {60: "draft", 61: "conflict", 62: "draft"} and not plan.left_out and not plan.notes
    assert [one.id for one, now in zip(before, everything(project), strict=True) if one != now] == [60, 61, 62]
    entry = entry_of(project, 60)
    assert entry.pair.source == relabelled(demo()[59]).tree
    assert entry.pair.sentence.words == demo()[59].words
    [word] = changed_nodes(exported[59].graph, theirs[59].graph)
    assert [at for at, made_by in enumerate(entry.provenance, 1) if made_by.name == "ann"] == [word]
    assert changed_nodes(ours, entry.pair.target) == {word} and word not in changed_nodes(
        entry.pair.target, theirs[59].graph
    )
    provenance = entry.provenance + entry_of(project, 62).provenance
    assert {(made_by.kind, made_by.is_gold) for made_by in provenance} == {("round", False), ("person", False)}
    assert "| Checked by a person | 1 |" in data_sheet(project)

    count = last_revision(project)
    sent(project)
    assert not take_in(project, theirs).corrections and last_revision(project) == count
    assert list(backups.faults(project)) == []


@pytest.mark.both_databases
def test_accepting_checks_only_corrected_sound_sentences_and_an_undo_takes_all_back(project):
    original, sheet = sent(project), data_sheet(project)
    submit(project, 62, author="bob")
    theirs = edited(edited(original, 5, 60, 62), 61, label="NONSENSE")
    plan = take_in(project, theirs, accept=True)
    assert fates(plan) == {5: "accepted", 60: "accepted", 61: "draft", 62: "conflict"}
    assert "NONSENSE" in plan.details()[1].outcome and "+ " in plan.details()[1].changes
    assert str(entry_of(project, 60).provenance[0]) == "Checked by ann"
    assert "| Checked by a person | 2 |" in data_sheet(project)
    assert not take_in(project, theirs, accept=True).corrections

    assert undo(project) == "Put back 4 sentences."
    now = sent(project)
    assert now[:61] == original[:61] and now[61].comment("g2g_status") == "accepted"
    assert data_sheet(project) != sheet and "| Given with the parallel set | 50 |" in data_sheet(project)
    assert fates(take_in(project, theirs)) == {5: "draft", 60: "draft", 61: "draft", 62: "conflict"}
    assert fates(take_in(project, theirs, accept=True)) == {5: "accepted", 60: "accepted"}
    submit(project, 60)
    assert "In 1, what people have changed since stays." in undo(project)
    assert entry_of(project, 5).stored.status == "draft" and list(backups.faults(project)) == []


def test_an_adjudicator_settles_a_conflict_and_the_file_does_not_reopen_it(project):
    theirs = edited(sent(project), 60)
    submit(project, 60, author="ann")
    take_in(project, theirs)
    entry, [card] = entry_of(project, 60), cards(project, [60])
    assert entry.pair.target == demo()[59].graph and not any(made_by.is_gold for made_by in entry.provenance)
    assert card.mode == "adjudication" and "ann and ann (imported) differ" in card.reason
    assert card.doubtful == [1]  # the one word that both have worked on
    assert "waits for an adjudicator" in take_in(project, edited(theirs, 60, which=1)).left_out[0].reason
    save(project, change_to(entry, theirs[59].graph, "draft", adjudicating=True))
    assert cards(project, [60])[0].rivals == card.rivals
    save(project, change_to(entry_of(project, 60), demo()[59].graph, adjudicating=True))
    entry = entry_of(project, 60)
    assert (entry.stored.status, checking(entry.provenance)) == ("approved", "Checked by a person")
    assert not take_in(project, theirs, accept=True).corrections and people_agreement(project) is None
    assert fates(take_in(project, edited(sent(project), 60))) == {60: "conflict"}


def test_a_colleague_goes_on_in_the_same_file_and_another_differs(project):
    original = sent(project, status_comments=False)
    take_in(project, first := edited(original, 60))
    assert fates(take_in(project, second := edited(original, 60, 61, label="LOC"))) == {60: "draft", 61: "draft"}
    assert entry_of(project, 60).pair.target == second[59].graph != first[59].graph
    assert fates(take_in(project, edited(original, 61, label="MANN"), "bob")) == {61: "conflict"}
    assert fates(take_in(project, edited(sent(project), 60, label="MANN"), "bob")) == {60: "draft"}


def test_going_back_to_an_earlier_rounds_graph_is_a_correction_that_only_a_mark_tells(project):
    first = sent(project)
    another_round(project)
    theirs = sent(project)
    theirs[59] = replace(theirs[59], graph=first[59].graph)
    plan = take_in(project, list(map(TOOLS["only ids"], theirs)), accept=True)
    [left] = plan.left_out
    assert not plan.corrections and left.sentence.id == theirs[59].id and "several versions" in left.reason
    assert fates(take_in(project, theirs)) == {60: "draft"}
    assert not take_in(project, first, "bob").corrections


def test_a_file_of_no_export_is_compared_with_the_models_graphs(project):
    submit(project, 60, entry_of(project, 60).pair.target)
    submit(project, 61)
    found = fates(take_in(project, demo()[:100], accept=True))
    assert found.pop(60) == "conflict" and set(found.values()) == {"accepted"} and min(found) > 50 and 61 not in found
    [lost] = take_in(project, edited([demo()[70].with_comment("g2g_round", "7")], 1)).left_out
    assert "round 7" in lost.reason


def test_changed_words_are_taken_or_listed(project):
    theirs = sent(project)
    split = longer(theirs[59], "O")
    numbers = {0: 0} | {node: node + 1 for node in range(1, split.size)}
    theirs[59] = replace(split, graph=Graph.of([*theirs[59].graph.renumbered(numbers), (2, 1, "mDEPD")]))
    for at, fields in ((60, {"lemma": "other"}), (61, {"form": theirs[61].words[0].form + "x"})):
        theirs[at] = replace(theirs[at], words=(theirs[at].words[0]._replace(**fields), *theirs[at].words[1:]))
    theirs[61] = replace(theirs[61], comments=("# note = a typo",))
    theirs[62] = replace(demo()[200], comments=theirs[62].comments)
    theirs[63] = replace(theirs[63], graph=Graph())
    theirs[64:65] = [edited(theirs, 65, label=label)[64] for label in ("TIME", "LOC")]
    theirs += [
        demo()[201],
        *(
            edited(theirs, 80, label=label)[79].with_comment("user_id", name)
            for label, name in (("TIME", "bob"), ("LOC", "Ann"))
        ),
    ]
    plan = take_in(project, theirs)
    assert fates(plan) == {60: "draft", 61: "amended", 62: "amended", 79: "draft"} and "a typo" in plan.notes[0]
    reasons = [one.reason.split(".")[0] for one in plan.left_out]
    assert [sum(part in reason for reason in reasons) for part in ("too unlike", "no graph", "several", "no such")] == [
        1,
        1,
        3,
        1,
    ]
    now = sent(project)
    assert all(
        (now[at].words, now[at].tree, now[at].graph) == (theirs[at].words, theirs[at].tree, theirs[at].graph)
        for at in (59, 60, 61)
    )
    assert now[59].text.startswith("O ") and now[78].graph == theirs[-1].graph
    assert not take_in(project, theirs).corrections and list(backups.faults(project)) == []

    release(project, [longer(one) if at == 89 else one for at, one in enumerate(without_graphs(demo()[:99]))])
    plan = take_in(project, edited(now, 90, 100)[85:])
    assert fates(plan) == {90: "conflict"} and "not in the corpus" in plan.left_out[0].reason
    assert "differ on the words themselves" in cards(project, [90])[0].note


def test_an_export_is_recorded_only_by_the_step_that_records_it(project):
    def count():
        with project.database.reading() as transaction:
            return sum(map(len, exchanged.by_sentence(transaction, range(1, 101)).values()))

    versions = []
    assert len(list(export(project, given_out=versions))) == 100 and count() == 0
    record_export(project, versions)
    assert count() == 100
    for _ in range(3):  # a version is kept once, however often it goes out
        for text in (RULE, ""):
            set_rules(project, text)
            sent(project)
    set_rules(project, RULE)
    assert (
        count()
        == 100
        + sum(one.digest != other.comment("g2g_version") for one, other in zip(versions, sent(project), strict=True))
        < 150
    )


def test_other_formats_come_back_with_nothing_lost(project, tmp_path):
    for number, form in enumerate(("semeval16", "sdp2015", "mrp", "conll2009"), 60):
        write_target(recorded(project), "graph", path := tmp_path / form, form)
        before, theirs = entry_of(project, number).pair, edited(files.read(path), number)
        assert fates(take_in(project, theirs)) == {number: "draft"}, form
        after = entry_of(project, number).pair
        assert after.sentence == before.sentence and len(changed_nodes(before.target, after.target)) == 1


def test_a_tree_target_and_a_sources_empty_nodes(tmp_path, small):
    source = without_graphs(demo()[:30])
    prepared = prepare(source, [relabelled(one) for one in source[:20]], target_layer="tree")
    trees = create_project(tmp_path / "trees", source, prepared, small)
    theirs = sent(trees)
    theirs[25] = longer(theirs[25])
    assert fates(take_in(trees, theirs)) == {26: "draft"}
    pair = entry_of(trees, 26).pair
    assert pair.target == theirs[25].tree and set(longer(source[25]).tree) - set(pair.source) == {
        next(iter(pair.target))
    }

    source[25] = replace(source[25], empty_nodes=(EmptyNode(1, Word("_", misc="Entity=(e1)")),))
    graphs = create_project(tmp_path / "graphs", source, prepare(source, demo()[:20]), small)
    theirs = sent(graphs)
    assert theirs[25].empty_nodes and not take_in(graphs, theirs).corrections
    theirs = edited(theirs, 26)
    assert fates(take_in(graphs, theirs, accept=True)) == {26: "accepted"}
    assert (sent(graphs)[25].empty_nodes, sent(graphs)[25].graph) == (theirs[25].empty_nodes, theirs[25].graph)


def test_repeated_sentences_with_no_ids_are_told_apart_by_their_neighbours(tmp_path, small):
    source = [replace(demo()[at if at % 4 else 0], comments=()) for at in range(40)]
    project = create_project(
        tmp_path / "p", without_graphs(source), prepare(without_graphs(source), source[1:4]), small
    )
    theirs, rng = sent(project), random.Random(0)
    for number in range(9, 38, 4):
        part = edited(theirs, number)[rng.randrange(number - 1) : rng.randint(number, 40)]
        assert list(fates(plan_import(project, part, "ann"))) == [number]


@pytest.mark.parametrize("version", ["format-1", "format-2"])
@pytest.mark.parametrize("tool", ["text editor", "only ids"])
def test_an_earlier_versions_export_is_known_after_its_round_is_gone(tmp_path, version, tool):
    if version == "format-1":
        shutil.copytree(STORED / version / "project", tmp_path / "old")
    else:
        backups.restore(STORED / version / "backup.zip", tmp_path / "old")
    project, theirs = Project(tmp_path / "old"), [*map(TOOLS[tool], files.read(STORED / version / "export.conllu"))]
    close_audit(project)
    waiting = [one for one in everything(project) if one.status == "unreviewed" and not (one.revision or one.twice)]
    another_round(project, numbers=[one.id for one in waiting])
    with project.database.writing() as transaction:
        predictions.prune(transaction, range(max(one.round_id for one in waiting) + 1))
    sent(project)
    plan = take_in(project, edited(theirs, waiting[0].position), accept=True)
    doubtful = [one.forms for one in theirs if one.id in {other.name for other in waiting}] * (tool == "only ids")
    assert fates(plan).keys() <= {waiting[0].id} and all(one.sentence.forms in doubtful for one in plan.left_out)
    assert fates(plan) or theirs[waiting[0].position - 1].id in {one.sentence.id for one in plan.left_out}


def test_a_save_during_the_comparison_is_never_overwritten(project, monkeypatch):
    theirs, find = edited(sent(project), 60), Finder.find

    def find_after_a_save(*given):
        submit(project, 60)
        return find(*given)

    monkeypatch.setattr(Finder, "find", find_after_a_save)
    plan = plan_import(project, theirs, "ann")
    with pytest.raises(G2GError, match="changed since the preview"):
        carry_out(project, import_change(project, plan))


def test_roles_the_audit_a_stale_preview_and_a_failure_leave_the_project_as_it_was(project, monkeypatch):
    theirs = edited(sent(project), *range(51, 101))
    with pytest.raises(G2GError, match="Only an adjudicator"):
        plan_import(project.acting_as(Person("one", "annotator")), theirs, "one")
    for read, name, cause in (
        (theirs, " ", "Say who"),
        (without_graphs(theirs), "a", "DEPS"),
        (demo()[200:], "a", "none"),
    ):
        with pytest.raises(G2GError, match=cause):
            plan_import(project, read, name)
    plan = plan_import(project, theirs, "ann")
    with pytest.raises(G2GError, match="Only an adjudicator"):
        carry_out(project.acting_as(Person("one", "annotator")), import_change(project, plan))
    start_audit(project, 20, blind=True, seed=0)
    before = everything(project)
    with pytest.raises(G2GError, match="changed since the preview"):
        carry_out(project, import_change(project, plan))
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(imports.claims, "release_all", lambda *_: 1 / 0)
        take_in(project, theirs)
    assert everything(project) == before
    assert set(fates(take_in(project, theirs, accept=True))).isdisjoint(newest_sample(project).waiting)
    close_audit(project)
    assert len(take_in(project, theirs).corrections) == 20


def test_labels_come_back_under_the_names_that_they_have_now(project):
    theirs = edited(sent(project), 60, 61)
    relabel(project, "TIME", "WHEN")
    submit(project, 61, changed(entry_of(project, 61).pair.target, "LOC"), kind="draft")
    assert fates(take_in(project, theirs, accept=True)) == {60: "accepted", 61: "conflict"}
    assert "WHEN" in {arc.label for arc in entry_of(project, 60).pair.target}
    assert "WHEN" in {one.arc.label for one in cards(project, [61])[0].proposed}
    assert not take_in(project, theirs, accept=True).corrections
    undo(project, 1)
    assert "TIME" in {arc.label for arc in entry_of(project, 60).pair.target}


def test_the_command_shows_what_would_change_and_takes_it_in(project, tmp_path):
    files.write(edited(sent(project), 60), tmp_path / "back.conllu")
    command = ["import", str(project.folder), str(tmp_path / "back.conllu"), "--as", "Ann Lee", "--accept"]
    shown = CliRunner().invoke(app_for("import"), [*command, "--dry-run"]).output
    assert f"{demo()[59].id}, by Ann Lee: accepted" in shown and "TIME" in shown and not entry_of(project, 60).accepted
    for said in ("corrected and accepted: 1.", "already in the project: 1. Nothing was changed."):
        assert f"untouched: 99; {said}" in CliRunner().invoke(app_for("import"), [*command, "--yes"]).stdout
