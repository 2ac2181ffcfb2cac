"""A confirmed card settles the arcs from its head, and no others."""

from dataclasses import replace

import pytest
import torch

from g2g_core.evaluation.overview import who_made
from g2g_core.graphs.graph import Graph
from g2g_core.models.biaffine.batches import gold_arcs, items_of
from g2g_core.models.member import Batch
from g2g_core.project.round_record import Request
from g2g_core.review.cards import cards
from g2g_core.review.heads import lemma_queue
from g2g_core.review.saves import save
from g2g_core.rounds.inputs import read_inputs
from tests.edits.changing import mend, publish, relabel, release, rewrite, set_rules, undo
from tests.exchange.colleagues import sent, take_in
from tests.predicates import allow_several_heads, as_source, project_with_senses, told, told_pair
from tests.samples import change_to, entry_of

CONFIRMED = {(3, 1, "ARG0"), (3, 4, "ARG1")}
OBJECTS = "pattern { H -[source:obj]-> W; H -> W }"


@pytest.fixture
def confirmed(tmp_path):
    """The card of “told” in sentence 2."""
    project = allow_several_heads(project_with_senses(tmp_path / "project"))
    entry = entry_of(project, 2)
    assert save(project, change_to(entry, entry.pair.target, "spot", heads=[3])).outcome == "saved"
    return project


def differing_round(project, number=2):
    target = Graph.of([(0, 3, "root"), (3, 2, "ARG1"), (2, 1, "ARG1")]).with_senses({3: "tell.01", 2: "have.03"})
    publish(project, {number: entry_of(project, number).pair.with_target(target)})


def arcs_from(project, head, number=2):
    return {arc for arc in entry_of(project, number).pair.target if arc.head == head}


def test_a_round_and_a_rule_change_only_the_other_heads(confirmed):
    differing_round(confirmed)
    set_rules(confirmed, "rule r { pattern { e: H -[ARG1]-> W } commands { e.label = ARG0 } }")
    entry = entry_of(confirmed, 2)
    assert set(entry.pair.target) == {*CONFIRMED, (0, 3, "root"), (2, 1, "ARG0")}
    assert dict(entry.pair.target.senses) == {2: "have.03", 3: "tell.02"}
    assert entry.stored.status == "unreviewed" and not any(one.is_gold for one in entry.provenance)
    assert "checked only on a head's card" in str(entry.provenance[3])
    assert who_made(confirmed)["Made by a model, partly checked or edited"] == 1


def test_the_parsers_learn_just_its_pairs(confirmed):
    pair = read_inputs(confirmed, Request(), lambda *_: None).data.pairs[-1]
    assert (set(pair.target), pair.target.senses) == (CONFIRMED, ((3, "tell.02"),))
    batch = Batch([pair])
    assert {head for *_, head in batch.only_known(batch.atom_table.near_pairs())} == {3}
    item = items_of(batch)[0].with_gold(pair.target, {"ARG0": 0, "ARG1": 1})
    assert gold_arcs([item], torch.device("cpu"))[3][0].sum(dim=0).tolist() == [0, 0, 0, 5, 0]


def test_an_edit_keeps_the_card_but_needs_confirming_again(confirmed):
    entry = entry_of(confirmed, 2)
    edited = Graph.of(arc for arc in entry.pair.target.parts if arc.dependent != 4)
    save(confirmed, change_to(entry, edited, "draft", writer="tab", number=1))
    differing_round(confirmed)
    assert arcs_from(confirmed, 3) == {(3, 1, "ARG0")} and cards(confirmed, [2])[0].confirmed == []
    assert entry_of(confirmed, 2).stored.status == "draft"
    entry = entry_of(confirmed, 2)
    save(confirmed, change_to(entry, entry.pair.target, "spot", heads=[3]))
    assert (entry_of(confirmed, 2).stored.status, cards(confirmed, [2])[0].confirmed) == ("unreviewed", [3])


def imported(project):
    read = sent(project)
    read[1] = replace(read[1], graph=Graph.of([*read[1].graph, (4, 2, "ARG0")]))
    take_in(project, read)


def reworded(project):
    source = [as_source(told(number)) for number in range(1, 7)]
    source[1] = source[1].with_words(word._replace(form=word.form.replace("has", "had")) for word in source[1].words)
    release(project, source)


@pytest.mark.parametrize(
    "change",
    [
        imported,
        reworded,
        lambda project: rewrite(project, OBJECTS, "ARG0"),
        lambda project: (rewrite(project, OBJECTS, "ARG0", overrule=True), undo(project)),
        lambda project: (relabel(project, "ARG1", "ARG0"), undo(project)),
        lambda project: (mend(project, "join", 2), undo(project)),
    ],
)
def test_it_outlasts_other_changes(confirmed, change):
    change(confirmed)
    differing_round(confirmed)
    assert arcs_from(confirmed, 3) == CONFIRMED and entry_of(confirmed, 2).confirmed_heads == [3]


def test_it_outlasts_the_undo_of_an_earlier_change(confirmed):
    rewrite(confirmed, OBJECTS, "ARG0")
    entry = entry_of(confirmed, 3)
    save(confirmed, change_to(entry, entry.pair.target, "spot", heads=[3]))
    undo(confirmed)
    assert arcs_from(confirmed, 3, 3) == {(3, 1, "ARG0"), (3, 4, "ARG0")} and arcs_from(confirmed, 3, 4) == CONFIRMED


def test_it_follows_its_head_into_a_joined_sentence(confirmed):
    entry = entry_of(confirmed, 3)
    save(confirmed, change_to(entry, entry.pair.target, "spot", heads=[3]))
    mend(confirmed, "join", 2)
    assert entry_of(confirmed, 7).confirmed_heads == [3, 7]


def test_where_a_word_has_one_head_its_dependents_are_checked(tmp_path):
    project = project_with_senses(tmp_path / "project")
    entry = entry_of(project, 2)
    save(project, change_to(entry, entry.pair.target, "spot", heads=[3]))
    assert entry_of(project, 2).settled == (1, 4)


def test_a_lemma_s_queue_has_its_open_uses_by_sense(confirmed):
    publish(confirmed, {5: told_pair(5)})
    queue = lemma_queue(confirmed, "Tell")
    assert (queue.ids[0], sorted(queue.ids), queue.marked[5]) == (5, [3, 4, 5, 6], [3])
    assert not lemma_queue(confirmed, "tel").ids


def test_accepting_the_sentence_ends_its_cards(confirmed):
    entry = entry_of(confirmed, 2)
    save(confirmed, change_to(entry, entry.pair.target))
    assert not entry_of(confirmed, 2).heads and not cards(confirmed, [2])[0].may_confirm
