"""The editor and the server find the same faults in a graph."""

import random
from dataclasses import replace
from typing import get_args

import pytest
from pydantic_core import to_json

from g2g_core.conversion.guidelines import BUNDLED, load_guideline
from g2g_core.formats import files
from g2g_core.graphs.constraints import POS_KINDS, Constraint, Kind, State, breaches
from g2g_core.graphs.document import to_document
from g2g_core.graphs.graph import Graph
from g2g_core.graphs.guideline import Rules
from g2g_core.graphs.pair import Layers, Pair
from g2g_core.graphs.sentence import EmptyNode, Word
from g2g_core.graphs.validation import rulebook, violations
from pages.editor import script
from tests.samples import SHARED_DATA, needs_shared_data, random_pair

ENDINGS = ["", "", "", ":x", "@x", "@x:y", ":", "x", " x", ":x|y", ":\x1f", ":\ufeff", ":{word}", "@𐌰"]


@pytest.fixture
def in_the_editor(page):
    def found(cases, what="violations"):
        lists = page.evaluate(
            """async ([source, what, cases]) => {
              const editor = await import(URL.createObjectURL(new Blob([source], { type: "text/javascript" })));
              const told = ({ rule, node, reason }) => [rule, node, reason];
              return JSON.parse(cases).map(([doc, book]) => editor[what](doc, book).map(told));
            }""",
            [script(), what, to_json([(to_document(pair), rulebook(guideline)) for pair, guideline in cases]).decode()],
        )
        return [sorted(map(tuple, one)) for one in lists]

    return found


def random_case(rng, guideline):
    if rng.random() < 0.5:
        rules = Rules(**{name: rng.random() < 0.6 for name in Rules.model_fields})
        guideline = guideline.changed(rules=rules, root_label=rng.choice([guideline.root_label, "", "{top}"]))
    names = [*rng.sample(sorted(guideline.names), 3), guideline.root_label or "top"]
    pair = random_pair(rng, 4, [name + rng.choice(ENDINGS) for name in names] + names)
    if rng.random() < 0.3:  # the last word becomes an empty node
        sentence = replace(pair.sentence, words=pair.sentence.words[:3], empty_nodes=(EmptyNode(1, Word("$&")),))
        pair = Pair(sentence, Graph(), pair.target)
    return pair, guideline


def test_the_editor_and_the_server_agree_under_every_bundled_guideline(in_the_editor):
    rng = random.Random(0)
    cases = [random_case(rng, guideline) for guideline in map(load_guideline, BUNDLED) for _ in range(200)]
    expected = [sorted(violations(*case)) for case in cases]
    assert in_the_editor(cases) == expected
    checked = {check.rule for _, guideline in cases for check in rulebook(guideline).checks}
    assert {fault.rule for faults in expected for fault in faults} == checked and [] in expected


def test_the_editor_warns_of_the_constraints_that_are_broken(in_the_editor):
    rng, sdg, cases = random.Random(0), load_guideline("sdg"), []
    for _ in range(200):
        constraints = [
            Constraint(kind=kind, label=label, pos=("NOUN",) * (kind in POS_KINDS), state=rng.choice(get_args(State)))
            for kind in get_args(Kind)
            for label in ("AGT", "ROOT")
        ]
        cases.append((random_pair(rng, 4), sdg.changed(constraints=constraints)))
    expected = [
        {(arc.dependent, one.constraint.statement) for one in breaches(pair, guideline.constraints) for arc in one.arcs}
        for pair, guideline in cases
    ]
    assert [{found[1:] for found in one} for one in in_the_editor(cases, "warnings")] == expected
    assert len({token_hash for found in expected for _, token_hash in found}) == 8


@needs_shared_data
def test_every_sud_tree_of_pud_can_be_accepted(in_the_editor):
    sud, trees = load_guideline("sud"), files.read(SHARED_DATA / "pud-ud-sud" / "en_pud-sud-test.conllu")
    cases = [(Layers("tree", "tree").paired(tree, tree), sud) for tree in trees]
    assert in_the_editor(cases) == [violations(*case) for case in cases] == [[]] * 1000
