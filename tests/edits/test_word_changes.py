"""A change is the words that it changed: crossing two changes gives no wrong gold, and loses nobody's work."""

from dataclasses import replace

import pytest

from g2g_core.edits.rules import rules_as_file, switch_rule
from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.graph import Graph, changed_nodes
from g2g_core.project.double_share import set_double_share
from g2g_core.review.cards import cards
from g2g_core.review.saves import save
from g2g_core.search.view import CorpusView
from tests.edits.changing import add, decide, groups_of, mend, planned, relabel, release, rewrite, set_rules, undo
from tests.exchange.colleagues import RULE, changed, edited, fates, sent, take_in
from tests.samples import by, change_to, demo, entry_of, submit, without_graphs

SOURCE = without_graphs(demo()[:100])
DETERMINERS = "pattern { H -[source:det]-> W; H -> W }"


def count(project, label):
    return sum(arc.label == label for one in sent(project)[:50] for arc in one.graph)


def gold(project, number):
    return [made_by.is_gold for made_by in entry_of(project, number).provenance]


def respelt(sentence, word, **fields):
    return sentence.with_words(
        one._replace(**fields) if at == word else one for at, one in enumerate(sentence.words, 1)
    )


BETWEEN = {
    "a rewrite": lambda project: rewrite(project, DETERMINERS, "QUAN"),
    "an import": lambda project: take_in(project, edited(sent(project), *range(1, 51)), accept=True),
    "decided lines": lambda project: decide(project, groups_of(project, DETERMINERS)[0].lines, "QUAN"),
}


@pytest.mark.parametrize("change", BETWEEN)
@pytest.mark.parametrize("order", [(2, 1), (1, 2)])
def test_a_merge_is_undone_whatever_came_between(project, change, order):
    before, gold_arcs = sent(project), count(project, "CONT")
    relabel(project, "CONT", "PAT")
    BETWEEN[change](project)
    for number in order:
        undo(project, number)
    assert sent(project) == before and count(project, "CONT") == gold_arcs > 0


def test_a_save_and_a_switched_rule_leave_the_other_merged_labels_alone(project):
    set_rules(project, RULE + "\nrule other { pattern { e: H -[CONT]-> W; W [upos=X] } commands { e.label = EXP } }")
    rules, number = rules_as_file(project), next(at for at, one in enumerate(demo(), 1) if "CONT" in repr(one.graph))
    relabel(project, "CONT", "PAT")
    for on in (False, True):
        switch_rule(project, "det", CorpusView(project).entries(), on=on)
    for kind in ("draft", "accepted"):
        submit(project, number, changed(entry_of(project, number).pair.target, which=-1), kind)
    undo(project, 1)
    assert rules_as_file(project) == rules and "CONT" in repr(entry_of(project, number).pair.target)


def test_a_file_from_the_time_of_an_undone_merge_changes_only_its_own_word(project):
    number = next(at for at, one in enumerate(demo(), 1) if "'AGT'" in repr(one.graph))
    relabel(project, "AGT", "EXP")
    theirs = edited(sent(project), number, which=-1)
    undo(project)
    [correction] = take_in(project, theirs, accept=True).corrections
    entry = entry_of(project, number)
    assert entry.pair.target == changed(demo()[number - 1].graph, which=-1) and entry.accepted
    assert len(correction.changes()) == 2  # one arc goes, and one comes


def test_rewrites_of_other_words_are_undone_in_any_order_and_of_the_same_words_newest_first(project):
    before = sent(project)
    rewrite(project, "pattern { H -[source:nmod:poss]-> W; H -> W }", "SCO")
    rewrite(project, "pattern { H -[source:amod]-> W; H -> W }", "QUAN")
    rewrite(project, "pattern { H -[source:amod]-> W; H -> W }", "TIME")
    with pytest.raises(G2GError, match="Undo change 3 first"):
        undo(project, 2)
    for number in (1, 3, 2):
        undo(project, number)
    assert sent(project) == before


@pytest.mark.parametrize("last", ["draft", "skipped"])
def test_an_edit_that_is_taken_back_leaves_nothing(project, last):
    set_rules(project, RULE)
    ruled = next(one for one in CorpusView(project).entries() if one.ruled and one.ruled.steps)
    word, before = min(ruled.ruled.words()), sent(project)
    for entry in (ruled, entry_of(project, 1)):
        without = Graph.of(arc for arc in entry.pair.target if arc.dependent != word)
        save(project, change_to(entry, without, "draft", writer="tab", number=1))
        assert entry_of(project, entry.id).stored.status == "draft"
        save(project, change_to(entry, entry.pair.target, last, writer="tab", number=2))
    assert sent(project)[0] == before[0] and (last == "skipped" or sent(project) == before)
    set_rules(project, "")
    assert entry_of(project, ruled.id).pair.target == ruled.stored.predicted


def test_a_rewrite_counts_decided_words_apart_and_leaves_them_unless_asked(project):
    line = next(one for group in groups_of(project, DETERMINERS) for one in group.lines if one.entry.id > 50)
    decide(by(project, "Ann"), [line])
    assert sum(edit.decided for edit in planned(project, DETERMINERS, "SCO")[0]) == 1
    for overrule, label in ((False, line.label), (True, "SCO")):
        rewrite(project, DETERMINERS, "SCO", overrule=overrule)
        assert [arc.label for arc in entry_of(project, line.entry.id).pair.target.incoming()[line.word]] == [label]


@pytest.mark.parametrize("how", ["left", "asked", "asked and undone"])
def test_a_rewrite_makes_no_conflict_between_two_annotators(team, how):
    set_double_share(team.lead, 1)
    number = next(edit.entry.id for edit in planned(team.lead, DETERMINERS, "SCO")[0] if edit.entry.stored.twice)
    submit(team.one, number, entry_of(team.lead, number).pair.target)
    rewrite(team.lead, DETERMINERS, "SCO", overrule=how != "left")
    if how == "asked and undone":
        undo(team.lead)
    submit(team.two, number, entry_of(team.lead, number).pair.target)
    entry = entry_of(team.lead, number)
    assert entry.accepted and ("SCO" in repr(entry.pair.target)) == (how == "asked")


@pytest.mark.parametrize("fields", [{"lemma": "mended"}, {"misc": "Sense=tell.01"}])
def test_an_import_outside_the_graph_leaves_a_sentence_as_checked_as_it_was(project, fields):
    theirs, before = sent(project), [entry_of(project, number) for number in (1, 60)]
    for at in (0, 59):
        theirs[at] = respelt(theirs[at], 1, **fields)
    assert fates(take_in(project, theirs)) == {1: "amended", 60: "amended"}
    for old in before:
        new = entry_of(project, old.id)
        assert (new.stored.status, new.provenance) == (old.stored.status, old.provenance)
        assert new.pair.sentence.words == theirs[old.id - 1].words


def test_an_addition_that_is_undone_and_made_again_brings_its_work_back(project):
    add(project, new := without_graphs(demo()[100:103]))
    submit(project, 101)
    before = sent(project)
    undo(project)
    add(project, new)
    assert sent(project)[:101] == before[:101] and entry_of(project, 101).accepted


@pytest.mark.both_databases
def test_a_hidden_name_leaves_the_exports_and_only_that_word_waits_for_a_check(project):
    submit(project, 60)
    before, size = sent(project), len(demo()[59].words)
    hidden = respelt(SOURCE[59], 2, form="NAME", lemma="NAME").with_text_after(SOURCE[59])
    release(project, [hidden if at == 59 else one for at, one in enumerate(SOURCE)])
    now = sent(project)[59]
    assert (now.words, now.text, now.graph) == (hidden.words, hidden.text, demo()[59].graph)
    assert gold(project, 60) == [word != 2 for word in range(1, size + 1)] and cards(project, [60])[0].doubtful == [2]
    undo(project)
    assert sent(project) == before


def test_an_editor_that_was_open_during_a_source_update_does_not_bring_the_old_word_back(project):
    opened = entry_of(project, 60)
    release(project, [respelt(one, 2, form="NAME") if at == 59 else one for at, one in enumerate(SOURCE)])
    assert save(project, change_to(opened, demo()[59].graph)).outcome == "saved"
    now = sent(project)[59]
    assert (now.forms[1], now.graph, gold(project, 60).count(False)) == ("NAME", demo()[59].graph, 1)


def test_a_source_update_keeps_the_work_on_the_parts_of_a_split_sentence(project):
    parts = mend(project, "split", 60, at=3).new
    graphs = [entry_of(project, number).pair.target for number in parts]
    for number, graph in zip(parts, graphs, strict=True):
        submit(project, number, graph)
    release(project, [respelt(one, 4, form="NAME") if at == 59 else one for at, one in enumerate(SOURCE)])
    assert [entry_of(project, number).pair.target for number in parts] == graphs
    assert all(gold(project, parts[0])) and gold(project, parts[1]).count(False) == 1
    assert sent(project)[60].forms[1] == "NAME" and len(sent(project)) == 101


def test_a_source_update_that_drops_half_of_a_joined_sentence_keeps_the_gold_of_the_other(project):
    [both] = mend(project, "join", 22, link="eCOO").new
    submit(project, both, entry_of(project, both).pair.target)
    before = sent(project)
    release(project, [*SOURCE[:22], *SOURCE[23:]])
    first = sent(project)[21]
    assert not changed_nodes(first.graph, demo()[21].graph) and first.comment("g2g_status") == "accepted"
    assert replace(first, comments=(), graph=Graph()) == replace(SOURCE[21], comments=(), has_roles=first.has_roles)
    undo(project)
    assert sent(project) == before
