import random
from dataclasses import replace

import networkx
import pytest
from hypothesis import given

from g2g_core.conversion.guidelines import BUNDLED, load_guideline
from g2g_core.formats import conllu, guideline_toml
from g2g_core.graphs.diff import diff
from g2g_core.graphs.document import Node, from_document, to_document
from g2g_core.graphs.errors import InputError
from g2g_core.graphs.graph import Graph
from g2g_core.graphs.guideline import Rules, induce_guideline
from g2g_core.graphs.join import join
from g2g_core.graphs.pair import Pair
from g2g_core.graphs.validation import violations
from tests import samples
from tests.samples import ANN, TO_GRAPH, demo, demo_pairs, pair_of, random_pair

SDG = load_guideline("sdg")


def test_cycles_match_networkx():
    rng = random.Random(0)
    for _ in range(300):
        graph = random_pair(rng, 6).target
        components = networkx.strongly_connected_components(networkx.DiGraph([arc[:2] for arc in graph]))
        assert set(graph.arcs_on_cycles()) == {arc for nodes in components for arc in graph if set(arc[:2]) <= nodes}


def test_every_demo_graph_obeys_the_guideline():
    assert [pair.sentence.id for pair in demo_pairs() if violations(pair, SDG)] == []


@pytest.mark.parametrize(
    ("removed", "added", "rules"),
    [
        ([], [(1, 2, "PAT")], {"cycle"}),
        ([(0, 2, "ROOT")], [], {"no root", "no head"}),
        ([], [(0, 4, "ROOT")], {"several roots"}),
        ([(4, 3, "mDEPD")], [], {"no head"}),
        ([], [(2, 3, "odd")], {"unknown label"}),
        ([], [(2, 3, "ROOT")], {"root label"}),
        ([], [(2, 1, "AGT")], {"two arcs"}),
    ],
)
def test_violations(removed, added, rules):
    pair = ANN.with_target(Graph.of(set(ANN.target) - set(removed) | set(added)))
    assert {violation.rule for violation in violations(pair, SDG)} == rules


def test_an_induced_guideline_has_the_rules_that_the_data_obeys():
    assert induce_guideline(demo_pairs()).rules == SDG.rules
    loose = pair_of("a X 0 root 0:top|2:x", "b X 1 dep 0:top|1:y", "c X 1 dep _")
    assert induce_guideline([loose]).rules == Rules(one_arc_per_pair=True)


@pytest.mark.parametrize("name", BUNDLED)
def test_guidelines_round_trip(name):
    guideline = load_guideline(name)
    assert guideline_toml.parse(guideline_toml.serialize(guideline), name) == guideline


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('name = "x"\n[rules\n', "g.toml, line 2: not valid TOML"),
        ('name = "x"\n[rules]\nacylic = true', "g.toml, line 3: rules → acylic"),
        ('name = "x"\n[[labels]]\nname = "a"\n[[labels]]\nname = "b c"', "g.toml, line 5: .*no space"),
    ],
)
def test_a_bad_guideline_names_its_line(text, message):
    with pytest.raises(InputError, match=message):
        guideline_toml.parse(text, "g.toml")


def test_joining_uses_ids_then_words_and_never_position():
    a, b, c, d = demo()[:4]
    clash = replace(d, comments=c.comments)
    joined = join([a, b, c], [replace(b, comments=()), a, clash, demo()[9]])
    assert joined.matches == {0: 1, 1: 0}
    assert list(joined.clashes) == [2]


@given(samples.sentences())
def test_a_document_gives_back_its_sentence(sentence):
    pair = Pair(sentence, sentence.tree, sentence.graph)
    assert from_document(to_document(pair), sentence, TO_GRAPH) == pair


def test_a_new_word_renumbers_every_layer():
    document = to_document(ANN)
    document.nodes.insert(1, Node(key=99, form="re\tally"))
    document.tree.append((2, 99, "advmod"))
    pair = from_document(document, ANN.sentence, TO_GRAPH)
    assert set(pair.source) == {(3, 1, "nsubj"), (3, 2, "advmod"), (0, 3, "root"), (5, 4, "mark"), (3, 5, "xcomp")}
    assert (5, 1, "AGT") in pair.target.arcs
    assert conllu.parse(conllu.serialize([pair.sentence]))[0].words[1].form == "re ally"
    assert diff(ANN, pair).lines == ["words: [] → [re ally]"]


def test_a_diff_lists_removed_and_added_arcs():
    changed = ANN.with_target(Graph.of(set(ANN.target) - {(2, 1, "EXP")} | {(2, 1, "AGT")}))
    assert diff(ANN, changed).lines == ["− wants → Ann EXP", "+ wants → Ann AGT"]
