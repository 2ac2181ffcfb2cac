import pytest

from g2g_core import G2GError, read, score
from g2g_core.active.rivals import Rival, rivals
from g2g_core.formats import conllu
from g2g_core.graphs.graph import Graph
from g2g_core.graphs.guideline import Rules
from g2g_core.graphs.prediction import Option, Prediction
from g2g_core.metrics.label_agreement import MemberTally, by_label, label_pairs, words_in_dispute
from g2g_core.metrics.scores import Counts, f1_interval, score_changes, score_graphs
from tests.samples import ANN, ANN_ROWS, SHARED_DATA, demo, needs_shared_data, text_of

GOLD = conllu.parse(text_of(*ANN_ROWS))
SYSTEM = conllu.parse(text_of("Ann PROPN 2 nsubj:pass 2:AGT", ANN_ROWS[1], "to PART 2 mark 4:mDEPD", ANN_ROWS[3]))


def test_graph_scores():
    assert score(GOLD, SYSTEM) == pytest.approx({"up": 100, "ur": 80, "uf": 800 / 9, "lp": 75, "lr": 60, "lf": 200 / 3})
    assert score(GOLD, SYSTEM, root=False)["lf"] == pytest.approx(400 / 7)


def test_las_ignores_subtypes_and_lf_does_not():
    figures = score(GOLD, SYSTEM, layer="tree")
    assert (figures["uas"], figures["las"], figures["lf"]) == (75, 75, 50)


def test_the_system_may_hold_more_sentences_but_not_fewer():
    assert score(demo()[:2], demo()[::-1])["lf"] == 100
    with pytest.raises(G2GError, match="line 21: the system file has no sentence"):
        score(demo()[:2], demo()[:1])


@needs_shared_data
def test_ewt_trees_against_their_graphs_give_the_reference_values():
    ewt = [sentence for path in (SHARED_DATA / "ewt-2.5").glob("*.conllu") for sentence in read(path)]
    figures = score_graphs(((sentence.graph, sentence.tree) for sentence in ewt), root=False).figures()
    assert (round(figures["uf"], 2), round(figures["lf"], 2)) == (96.89, 83.52)


def test_changed_arcs_leave_out_what_the_source_has():
    source = Graph.of([(0, 1, "root"), (1, 2, "a"), (1, 3, "b")])
    gold = Graph.of([(0, 1, "root"), (1, 2, "a"), (1, 3, "c"), (2, 3, "d")])
    assert score_changes(source, gold, Graph.of([(1, 2, "a"), (1, 3, "c")])) == Counts(1, 2, 1)


def test_the_interval_has_the_width_that_theory_gives():
    low, high = f1_interval([Counts(1, 1, 1)] * 200 + [Counts(0, 1, 1)] * 200)
    assert (low, high) == pytest.approx((45.1, 54.9), abs=0.7)


def test_agreement_by_label():
    pairs = sorted(label_pairs(GOLD[0].graph, SYSTEM[0].graph))
    assert pairs == [("AGT", ""), ("EXP", "AGT"), ("ROOT", "ROOT"), ("dCONT", "dCONT"), ("mDEPD", "mDEPD")]
    assert by_label({("a", "a"): 3, ("a", "b"): 1, ("", "a"): 2}) == {"a": Counts(3, 4, 5), "b": Counts(0, 0, 1)}


def test_rivals_begin_with_the_committee_and_each_parser():
    options = [(2, 1, "EXP", 0.6, (0.9, 0.3)), (2, 1, "AGT", 0.4, (0.1, 0.7)), (4, 1, "AGT", 0.5, (1.0, 0.0))]
    members = {"LS": ANN.target, "GGLT": SYSTEM[0].graph}
    first, second, *_ = rivals(
        Prediction(ANN.target, (0.3, 1, 1, 1), members, tuple(map(Option._make, options))), Rules(), {1: {}}
    )[1]
    assert first == Rival(((2, "EXP"), (4, "AGT")), 0.3, {"LS": 0.9})
    assert second == Rival(((2, "AGT"),), 0.2, {"GGLT": 0.7})


def test_a_word_that_must_have_a_head_shares_its_probability_among_unlikely_ones():
    options = (Option(2, 3, "SCO", 0.01, ()), Option(4, 3, "mDEPD", 0.03, ()))
    found = rivals(Prediction(ANN.target, (1, 1, 0, 1), {}, options), Rules(connected=True), {3: {}})[3]
    assert [rival.probability for rival in found] == pytest.approx([0.75, 0.25, None], abs=0.01)
    assert found[2].arcs == ((2, "mDEPD"),)  # its own label, under the other head


def test_a_third_member_is_compared_with_each_of_the_others():
    usual, odd = (Graph.of([(0, 1, "root"), (1, 2, label)]) for label in "ab")
    guess = Prediction(usual, (1, 1), {"x": usual, "y": usual, "z": odd})
    tally = MemberTally()
    disputes, found = tally.add({7: guess}), tally.agreement
    assert found.pairs == [("x", "y", 100), ("x", "z", 50), ("y", "z", 50)]
    assert (found.confusion, disputes) == ([("a", "a", 1), ("a", "b", 2), ("root", "root", 3)], [(7, "a", "b")])
    assert [words_in_dispute(guess, label) for label in ("a", "b", "root")] == [[2], [2], []]
