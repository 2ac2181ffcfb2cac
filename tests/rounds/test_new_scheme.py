"""A project that begins with no parallel set, and perhaps with no labels."""

import random
from dataclasses import replace

import pytest

from g2g_core.active.acquisition import constructions
from g2g_core.cli.worker import run_job
from g2g_core.conversion.guidelines import new_guideline
from g2g_core.conversion.preparation import prepare
from g2g_core.edits import bulk
from g2g_core.edits.source_updates import plan_addition
from g2g_core.edits.sources import source_change
from g2g_core.evaluation.overview import standing, who_made
from g2g_core.exchange.data_sheet import data_sheet
from g2g_core.exchange.export import export
from g2g_core.exchange.new_projects import create_project
from g2g_core.formats import conllu
from g2g_core.graphs.graph import Graph
from g2g_core.graphs.guideline import Guideline
from g2g_core.models.config import Settings
from g2g_core.project import jobs
from g2g_core.project.people import Person
from g2g_core.project.round_record import Request
from g2g_core.review.cards import cards
from g2g_core.review.changes import NewLabel
from g2g_core.review.queues import queue_line, upcoming
from g2g_core.review.saves import save
from g2g_core.rounds import schedule
from g2g_core.rounds.inputs import read_inputs
from g2g_core.rounds.rollback import use_round
from tests.samples import demo, demo_pairs, entry_of, submit, without_graphs

FIVE = {"root": "root", "nsubj": "SUBJ", "obj": "OBJ", "punct": "PUNCT", "det": "DET"}


def started(folder, start, layer, size=60, database=None, guideline=None):
    source = without_graphs(demo()[:size])
    prepared = prepare(source, guideline=guideline or Guideline(name="Ours"), target_layer=layer, start=start)
    return create_project(folder / "new", source, prepared, Settings(encoder="no/such-model"), database=database)


def in_five_labels(number):
    return Graph.of(arc._replace(label=FIVE.get(arc.label, "MOD")) for arc in demo()[number - 1].tree)


def make_label(project, name, **fields):
    return save(project, NewLabel(writer="tab", number=1, sentence=1, text=name, **fields))


def make_labels(project):
    for name in (*FIVE.values(), "MOD"):
        make_label(project, name)


@pytest.mark.both_databases
@pytest.mark.parametrize(
    ("start", "layer", "untouched", "begun"),
    [
        ("copy", "graph", "Copied from the source, not checked", "Copied from the source, partly checked or edited"),
        ("empty", "tree", "Not annotated yet", "Partly annotated"),
    ],
)
def test_what_a_sentence_starts_from_is_no_ones_decision(tmp_path, database, start, layer, untouched, begun):
    project = started(tmp_path, start, layer, 10, database())
    make_labels(project)
    submit(project, 1, in_five_labels(1))
    submit(
        project,
        2,
        Graph.of([*entry_of(project, 2).pair.target.arcs[1:], in_five_labels(2).arcs[0]._replace(label="MOD")]),
        "draft",
    )
    bulk.carry_out(project, source_change(project, plan_addition(project, without_graphs(demo()[10:12]))))
    counts = {untouched: 8, begun: 1, "Checked by a person": 1, "Made by a model, not checked": 2}
    assert who_made(project) == counts
    assert all(f"| {row} | {count} |" in data_sheet(project) for row, count in counts.items())
    assert [entry.id for entry in read_inputs(project, Request(), lambda step, done: None).data.training] == [1]
    [card] = cards(project, [3])
    assert not card.doubtful and "model" not in card.provenance[1]
    assert len(list(export(project, accepted_only=True))) == 1
    notes = []
    back = conllu.parse(conllu.serialize(export(project, notes=notes)))
    assert back[0].layer(layer) == in_five_labels(1)
    assert back[2].layer(layer) == (demo()[2].tree if start == "copy" else Graph())
    assert back[2].comment("g2g_status") == "unreviewed"
    assert f"In {8 + (layer == 'tree')} of the sentences, no person" in notes[0]  # a half-drawn tree is not written
    project.database.close()


def test_labels_are_made_on_the_spot_by_those_who_may(tmp_path):
    project = started(tmp_path, "empty", "graph", 3)
    assert make_label(project.acting_as(Person("one", "annotator")), "AGT").outcome == "invalid"
    assert [make_label(project, name).outcome for name in ("a b", "", "_")] == ["invalid"] * 3
    assert submit(project, 1, Graph.of([(2, 1, "AGT")])).outcome == "invalid" and not project.guideline.labels
    make_label(project.acting_as(Person("two", "adjudicator")), "AGT", definition="Who acts.")
    assert make_label(project, "AGT").outcome == "saved"
    assert [(one.name, one.definition) for one in project.guideline.labels] == [("AGT", "Who acts.")]
    assert submit(project, 1, Graph.of([(2, 1, "AGT")])).outcome == "saved"


def test_with_the_sources_labels_a_copy_can_be_accepted_as_it_is(tmp_path):
    project = started(
        tmp_path, "copy", "tree", 5, guideline=new_guideline("Ours", "source-labels", demo()[:5].__iter__, None)
    )
    assert submit(project, 1, entry_of(project, 1).pair.target).outcome == "saved"


def test_the_first_queue_covers_more_constructions_than_chance(tmp_path):
    project, pairs = started(tmp_path, "empty", "graph", 440), demo_pairs()
    first = [pairs[number - 1] for number in upcoming(project, None, None, 20)]
    words = sum(len(pair.sentence.words) for pair in first)

    def covered(some):
        seen = [one for pair in some for one in constructions(pair)]
        return len(set(seen[:words]))

    assert covered(first) > max(covered(random.Random(seed).sample(pairs, 100)) for seed in range(20))
    assert queue_line(project, None, None).startswith("A varied sample")


def test_suggestions_come_after_a_handful_with_no_encoder(tmp_path, monkeypatch):
    monkeypatch.setattr(jobs, "launch", run_job)  # here, and not in a process of its own
    project = started(tmp_path, "empty", "tree")
    text = replace(demo()[70], tree=Graph(), graph=Graph(), format="text")
    bulk.carry_out(project, source_change(project, plan_addition(project, [text])))
    make_labels(project)
    advice, rounds = [], []
    for _ in range(21):
        advice.append(standing(project).next_step()[1])
        submit(project, number := upcoming(project, None, None, 1)[0], in_five_labels(number))
        schedule.start_first_round(project)  # as a restart of the server does
        rounds.append(standing(project).shown)
    assert rounds == [0] * 4 + [1] * 5 + [2] * 5 + [3] * 5 + [4] * 2
    assert "in 5 sentences" in advice[0] and "Accept 2 more" in advice[3] and "accepted 4 more" in advice[6]
    assert not project.report(4).held_out and "Round 4: LINEAR" in data_sheet(project)
    waiting = [entry for number in range(1, 61) if not (entry := entry_of(project, number)).accepted]
    right = [arc in in_five_labels(entry.id).arcs for entry in waiting for arc in entry.pair.target]
    assert sum(right) > 0.8 * len(right) > 0
    assert who_made(project) == {"Checked by a person": 21, "Made by a model, not checked": 39, "Not annotated yet": 1}
    assert standing(project).next_step()[0] == "review"
    for entry in waiting[:29]:
        submit(project, entry.id, in_five_labels(entry.id))
    assert standing(project).next_step()[0] == "rounds"
    use_round(project, 0)
    assert who_made(project)["Not annotated yet"] == 11 and schedule.until_quick_round(project) is None
