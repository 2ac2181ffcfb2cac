import re
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest

from g2g_core import Converter
from g2g_core.active.plan import Plan
from g2g_core.conversion.preparation import prepare
from g2g_core.edits.bulk import carry_out
from g2g_core.edits.guideline import add_constraint, add_labels
from g2g_core.edits.labels import plan_relabelling
from g2g_core.edits.rewrites import decision_change
from g2g_core.edits.rules import rules_as_file
from g2g_core.edits.undo import listed
from g2g_core.evaluation.overview import standing
from g2g_core.exchange.export import export
from g2g_core.exchange.new_projects import create_project
from g2g_core.formats.spreadsheet import to_csv
from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.graph import Graph
from g2g_core.graphs.guideline import Guideline, Label
from g2g_core.graphs.renames import Renaming, Renamings
from g2g_core.graphs.validation import violations
from g2g_core.models.converter_folder import load_committee
from g2g_core.models.renamed_labels import write_renamings
from g2g_core.project import backups
from g2g_core.project.people import Person
from g2g_core.project.project import Project
from g2g_core.project.provenance import checking
from g2g_core.review.audits import newest_sample, start_audit
from g2g_core.review.history import versions
from g2g_core.review.saves import save
from g2g_core.rounds.inputs import spot_reviewed
from g2g_core.rounds.opinions import import_opinion
from g2g_core.rounds.queue_order import set_plan
from g2g_core.rounds.rollback import use_round
from g2g_core.rounds.schedule import reserve_round
from g2g_core.rounds.steps import run_round
from g2g_core.search.groups import line_rows
from g2g_core.search.view import CorpusView
from g2g_core.store import opinions, predictions, revisions, sentences
from tests.edits.changing import decide, groups_of, longer, planned, relabel, release, set_rules, undo
from tests.exchange.colleagues import unmarked
from tests.samples import change_to, demo, entry_of, guesses_of, pair_of, submit, without_graphs

RULE = "rule r { pattern { H -[source:nmod:poss]-> W; e: H -> W } commands { e.label = AGT } }"
SOME = without_graphs(demo()[60:75])


def named(graph, old, new):
    return Graph.of(arc._replace(label=new) if arc.label == old else arc for arc in graph if new or arc.label != old)


def converted(folder):
    return [sentence.graph for sentence in Converter.load(folder).convert(SOME)]


def all_graphs(project):
    found = [entry.pair.target for entry in CorpusView(project).entries()]
    found += [one.graph for one in newest_sample(project).drawn] + list(newest_sample(project).checked.values())
    with project.database.reading() as transaction:
        found += [
            one.target for number in range(1, 101) for one in revisions.history(transaction, number) if one.target
        ]
        found += opinions.graphs(transaction, "other").values()
        for guess in (guess for number in (0, 1) for guess in guesses_of(project, number).values()):
            found += [guess.graph, *guess.members.values(), Graph.of(option[:3] for option in guess.options)]
    return found


def standings(project):
    return [(one.stored.status, one.revision_id, one.provenance) for one in CorpusView(project).entries()]


def the_rest(project):
    with project.database.reading() as transaction:
        disputed = sorted(predictions.disputed_in(transaction, 1, "AGT"))
    report = project.report(1).model_dump()
    return project.guideline, project.plan, report, rules_as_file(project), disputed, list(export(project))


@pytest.mark.both_databases
def test_a_rename_and_a_merge_reach_everything_and_are_undone_exactly(trained):
    set_rules(trained, RULE)
    import_opinion(trained, "other", demo()[:100])
    set_plan(trained, Plan(labels=("AGT", "PAT")))
    add_constraint(trained, "head_pos", "AGT", [word.pos for one in demo() for word in one.words])  # no rule breaks it
    start_audit(trained, 20, blind=False, seed=0)
    submit(trained, newest_sample(trained).waiting[0])
    graphs, stood, rest = all_graphs(trained), standings(trained), the_rest(trained)
    made, agreement = converted(trained.model_folder(1)), trained.report(1).agreement
    assert any(arc.label == "AGT" for graph in made for arc in graph) and rest[4]

    for old, new in (("AGT", "ACTOR"), ("AGT", "PAT"), ("ROOT", "top")):
        relabel(trained, old, new)
        assert all_graphs(trained) == [named(graph, old, new) for graph in graphs]
        assert converted(trained.model_folder(1)) == [named(graph, old, new) for graph in made]
        assert standings(trained) == stood or new == "PAT"  # the rule then finds some of its work done
        assert [one[:2] for one in standings(trained)] == [one[:2] for one in stood]
        assert not re.search(rf"\b{old}\b", repr(the_rest(trained)[1:4])) and not trained.guideline.allows(old)
        assert not any(violations(entry.pair, trained.guideline) for entry in trained.parallel_set())
        if new == "ACTOR":
            assert trained.report(1).agreement[new] == agreement[old] and trained.plan.labels == ("ACTOR", "PAT")
            assert ("head_pos", new) in {one.key for one in trained.guideline.constraints if one.state == "confirmed"}
            with trained.database.reading() as transaction:
                assert predictions.disputed_in(transaction, 1, new) == rest[4]
            entry = next(one for one in trained.parallel_set() if any(arc.label == new for arc in one.pair.target))
            assert versions(trained, entry)[0].revision.cause.kind == "rename"
        undo(trained)
        assert (all_graphs(trained), standings(trained), the_rest(trained)) == (graphs, stood, rest)
    assert converted(trained.model_folder(1)) == made


def test_rounds_rollbacks_and_backups_go_on_under_the_new_names(trained, tmp_path):
    relabel(trained, "AGT", "ACTOR")
    relabel(trained, "EXP", "PAT")
    relabel(trained, "PAT", "AGT")  # a name that is free again
    earlier, _ = load_committee(trained.model_folder(1), trained.vector_cache, to_retrain=True)
    assert earlier.members["LS"].parser.labels.count("AGT") == 2 and "PAT" not in earlier.labels
    first = [entry.pair.target for entry in CorpusView(trained).entries()]

    reserved = reserve_round(trained)
    with pytest.raises(G2GError, match="Round 2 is training"):
        relabel(trained, "ACTOR", "DOER")
    assert run_round(trained, reserved).started_from == 1
    labels = {arc.label for graph in converted(trained.model_folder(2)) for arc in graph}
    assert "ACTOR" in labels and labels <= trained.guideline.names
    use_round(trained, 1)
    assert [entry.pair.target for entry in CorpusView(trained).entries()] == first

    backups.back_up(trained, tmp_path / "backup.zip")
    backups.restore(tmp_path / "backup.zip", tmp_path / "restored")
    restored = Project(tmp_path / "restored")
    assert list(export(restored)) == list(export(trained))
    with pytest.raises(G2GError, match="Undo change 3 first"):
        undo(restored, 1)
    for _ in range(3):
        undo(restored)
    assert [one.graph for one in export(restored)][:50] == [one.graph for one in demo()[:50]]
    assert {arc.label for graph in converted(restored.model_folder(2)) for arc in graph} <= restored.guideline.names
    restored.database.close()


KILLED = """
import os, sys
from g2g_core.cli.main import main
from g2g_core.project import storage
setattr(storage, sys.argv.pop(), lambda *_: os._exit(9))
main()
"""


def test_a_kill_before_or_after_the_commit_leaves_all_or_nothing(trained, tmp_path):
    folder, before = trained.model_folder(1), unmarked(export(trained))
    made = converted(folder)
    for place, new in (("mark_as_behind", "AGT"), ("write_renamings", "ACTOR")):
        command = [sys.executable, "-c", KILLED, "relabel", trained.folder, "AGT", "ACTOR", place]
        killed = subprocess.run(command, capture_output=True, text=True, check=False)
        assert killed.returncode == 9 and "AGT will be renamed to ACTOR" in killed.stdout
        assert converted(folder) == [named(graph, "AGT", new) for graph in made]
        assert unmarked(export(trained)) == [replace(one, graph=named(one.graph, "AGT", new)) for one in before]
        assert trained.guideline.allows(new) and len(listed(trained)) == (new == "ACTOR")
    Converter.load(shutil.copytree(folder, tmp_path / "copy")).save(tmp_path / "again")
    assert converted(tmp_path / "again") == converted(folder)


def test_a_deleted_label_leaves_no_word_of_a_saved_parser_without_a_head(trained):
    write_renamings(trained.model_folder(1), Renamings([Renaming(old="mPUNC", new="")]))
    for sentence, graph in zip(SOME, converted(trained.model_folder(1)), strict=True):
        assert {arc.dependent for arc in graph if arc.label != "mPUNC"} == set(range(1, sentence.size + 1))


def test_graphs_that_a_release_has_set_aside_come_back_renamed(project):
    before, source = entry_of(project, 60).pair.target, without_graphs(demo()[:100])
    release(project, [*source[:59], longer(source[59]), *source[60:]])
    relabel(project, "mPUNC", "STOP")
    undo(project, 1)
    assert entry_of(project, 60).pair.target == named(before, "mPUNC", "STOP") != before


def test_refusals_and_what_was_open_during_a_rename(project):
    before = list(export(project))
    for old, new, message in (
        ("agt", "X", "Did you mean AGT"),
        ("AGT", "a b", "no space"),
        ("AGT", "", "needs a name"),
        ("AGT", "AGT", "already"),
        ("AGT", "ROOT", "root label"),
        ("ROOT", None, "root label"),
        ("AGT", None, "would break the guideline"),
    ):
        with pytest.raises(G2GError, match=message):
            relabel(project, old, new)
    judge = project.acting_as(Person("judge", "adjudicator"))
    with pytest.raises(G2GError, match="Only a lead"):
        carry_out(judge, plan_relabelling(project, "AGT", "ACTOR").change)
    assert list(export(project)) == before and not listed(project)

    number = next(at for at in range(51, 101) if any(arc.label == "AGT" for arc in demo()[at - 1].graph))
    tab = change_to(entry_of(project, number), demo()[number - 1].graph)
    rewrite, late = planned(project, "pattern { H -[PAT]-> W }", "AGT")[1], plan_relabelling(project, "PAT", "AGT")
    relabel(project, "AGT", "ACTOR")
    assert save(project, tab).outcome == "saved"
    assert entry_of(project, number).pair.target == named(demo()[number - 1].graph, "AGT", "ACTOR")
    for change in (rewrite, late.change):
        with pytest.raises(G2GError, match="since the preview"):
            carry_out(project, change)
    with pytest.raises(G2GError, match="Only a lead"):
        undo(judge)
    add_labels(project, ["AGT", "SPARE"])
    with pytest.raises(G2GError, match="a new label AGT"):
        undo(project)


def test_subtypes_follow_their_label_and_a_deletion_takes_its_arcs(tmp_path, small):
    pair = pair_of("= X 2 a 2:obl:in|3:extra", "go X 0 root 0:root", "b X 2 a 2:obl", "c X 2 a 2:oblong")
    labels = [Label(name=name, definition=name) for name in ("obl", "extra", "oblong")]
    given = [replace(pair.sentence, graph=pair.target)]
    prepared = prepare([pair.sentence], given, guideline=Guideline(name="own", subtypes=True, labels=labels))
    project = create_project(tmp_path / "own", [pair.sentence], prepared, small)
    guideline = project.guideline
    for old, new, wanted in (
        ("obl", "OBL", "OBL:in extra root OBL oblong"),
        ("obl:in", "LOC", "LOC extra root obl oblong"),
        ("obl:in", "obl", "obl extra root obl oblong"),
        ("obl", "obl:bare", "obl:in extra root obl:bare oblong"),
        ("obl", None, "extra root oblong"),
    ):
        relabel(project, old, new)
        assert [arc.label for arc in entry_of(project, 1).pair.target] == wanted.split()
        assert not violations(entry_of(project, 1).pair, project.guideline)
        add_labels(project, ["later"])
        undo(project)
        assert entry_of(project, 1).pair.target == pair.target
        assert set(guideline.labels) < set(project.guideline.labels)
    set_rules(project, "rule r { pattern { e: H -[extra]-> W } commands { del_edge e } }")
    with pytest.raises(G2GError, match="rules name it: r"):
        relabel(project, "extra", None)

    keys = ("Word's lemma", "Source path")
    table = to_csv(line_rows(groups_of(project, 'pattern { H -["obl:in"]-> W }', *keys), keys)).decode("utf-8-sig")
    assert table.splitlines()[1] == "'=,a↑,s1,go,'=,obl:in,extra of b,⟦=⟧ ⟦go⟧ b c,Given with the parallel set"
    project.database.close()


@pytest.mark.both_databases
def test_only_ticked_lines_are_decided_and_they_are_gold(team):
    start_audit(team.lead, 20, blind=True, seed=0)
    hidden = set(newest_sample(team.lead).waiting)
    with team.lead.database.writing() as transaction:
        sentences.change(transaction, {(twice := min(set(range(51, 101)) - hidden)): {"twice": True}})
    pattern = "pattern { H -[source:det|nsubj]-> W; H -> W }"
    groups = groups_of(team.one, pattern, "Source path")
    assert sorted(group.values for group in groups) == [("det↑",), ("nsubj↑",)]
    lines = [line for group in groups for line in group.lines]
    assert not {line.entry.id for line in lines} & {*hidden, twice}

    def gold():
        entries = list(CorpusView(team.lead).entries())
        return {(one.id, word) for one in entries for word, made_by in enumerate(one.provenance, 1) if made_by.is_gold}

    before, exported = gold(), list(export(team.lead))
    first, second, stale, *_ = {line.entry.id: line for line in lines if not line.is_decided}.values()
    given = next(line for line in lines if line.is_decided)
    with pytest.raises(G2GError, match="for tops only"):
        decide(team.one, [first], "ROOT")
    with pytest.raises(G2GError, match="another line that is not ticked"):
        decision_change(team.one, [first], unticked=[first._replace(head=0)])
    decide(team.two, [stale], "TIME")
    message = decide(team.one, [first, given, stale], "LOC")
    assert message == "Decided 2 lines as LOC. Left alone, having changed since they were shown: 1."
    assert decide(team.one, [second]) == "Decided 1 line."
    ticked = {(line.entry.id, line.word) for line in (first, second, stale)}
    assert gold() == before | ticked and standing(team.lead).new_spots == 3
    with team.lead.database.reading() as transaction:
        assert {(one.id, *one.revision.settled) for one in spot_reviewed(transaction)} == ticked
    for line, status in ((first, "unreviewed"), (given, "accepted")):
        entry = entry_of(team.lead, line.entry.id)
        assert (line.head, line.word, "LOC") in entry.pair.target.arcs and entry.stored.status == status
        assert (
            str(entry.provenance[line.word - 1]) == "Checked by one"
            and checking(entry.provenance) != "Checked by a person"
        )
    for _ in range(3):
        undo(team.judge)
    assert gold() == before and list(export(team.lead)) == exported
