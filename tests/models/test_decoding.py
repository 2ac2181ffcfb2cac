from itertools import permutations, product

import networkx
import numpy as np
import pytest

from g2g_core.graphs.graph import Graph, find_cycle, maximum_spanning_tree
from g2g_core.graphs.guideline import Guideline, Label, Rules
from g2g_core.graphs.pair import Pair
from g2g_core.graphs.sentence import Sentence, Word
from g2g_core.graphs.validation import violations
from g2g_core.models.decoding import Candidates, choose_arcs, obey
from g2g_core.models.features import find_paths


@pytest.mark.parametrize("single_root", [True, False])
def test_the_spanning_tree_matches_brute_force(single_root):
    rng = np.random.default_rng(0)
    for size in [2, 3, 4, 5, 6] * 8:
        scores = rng.normal(size=(size, size))
        trees = [
            (0, *heads)
            for heads in product(range(size), repeat=size - 1)
            if (heads.count(0) == 1 or not single_root) and not find_cycle((0, *heads))
        ]
        best = max(trees, key=lambda heads: sum(scores[node, heads[node]] for node in range(1, size)))
        assert tuple(maximum_spanning_tree(scores, single_root=single_root)) == best


def random_scores(seed):
    lengths = np.array([2, 3, 5, 7, 7, 7])
    scores = np.random.default_rng(seed).normal(-0.5, size=(6, 7, 7)).astype(np.float32)
    nodes = np.arange(7) < lengths[:, None]
    scores[~(nodes[:, :, None] & nodes[:, None, :]) | np.eye(7, dtype=bool)] = -1e4
    scores[:, 0] = -1e4
    return scores, lengths


@pytest.mark.parametrize("flags", list(product([False, True], repeat=4)))
def test_decoding_obeys_any_rules(flags):
    rules = Rules(**dict(zip(("single_root", "connected", "acyclic", "single_head"), flags, strict=True)))
    guideline = Guideline(name="g", root_label="", labels=(Label(name="x"),), rules=rules)
    for seed in range(15):
        scores, lengths = random_scores(seed)
        for kept, length in zip(choose_arcs(scores, lengths, rules), lengths, strict=True):
            graph = Graph.of((head, node, "x") for node, head in np.argwhere(kept).tolist())
            assert graph == graph.within(length - 1)
            assert violations(Pair(Sentence(words=(Word("w"),) * (length - 1)), Graph(), graph), guideline) == []


def test_without_rules_an_arc_exists_where_its_score_is_not_negative():
    scores, lengths = random_scores(0)
    assert (choose_arcs(scores, lengths, Rules()) == (scores >= 0)).all()


def test_paths_match_networkx():
    rng = np.random.default_rng(0)
    for _ in range(30):
        ends = {(int(head), int(node)) for head, node in rng.integers([0, 1], 9, size=(10, 2)) if head != node}
        paths = find_paths(np.array([(*arc, 1, 1) for arc in ends]), 9, 9)
        graph = networkx.Graph(list(ends))
        distances = dict(networkx.all_pairs_shortest_path_length(graph, cutoff=3))
        found = dict(zip(zip(paths.dependent, paths.head, strict=True), (paths.steps >= 0).sum(axis=1), strict=True))
        assert found == {(a, b): steps for a in distances for b, steps in distances[a].items() if a and steps}
        for dependent, head, via in zip(paths.dependent, paths.head, paths.via, strict=True):
            assert networkx.is_path(graph, [dependent, *via[via >= 0], head])


@pytest.mark.parametrize("rules", [Rules(), Rules(connected=True, single_head=True, single_root=True)])
def test_the_search_under_constraints_matches_brute_force(rules):
    """Label 0 may come once from a head, and a word with label 1 has no second head."""
    arcs = np.array([(1, 0), (1, 2), (2, 0), (2, 1), (3, 1), (3, 2)])
    guideline = Guideline(name="g", root_label="", labels=(Label(name="x"),), rules=rules)

    def conflicts(choice):
        pairs = [(a, b) for a, b in permutations(range(len(arcs)), 2) if min(choice[a], choice[b]) >= 0]
        twice = [[(a, True), (b, True)] for a, b in pairs if arcs[a, 1] == arcs[b, 1] and choice[a] == choice[b] == 0]
        return twice + [[(a, True), (b, False)] for a, b in pairs if arcs[a, 0] == arcs[b, 0] and choice[a] == 1]

    def fits(choice):
        graph = Graph.of((head, node, "x") for node, head in arcs[choice >= 0].tolist())
        return not violations(Pair(Sentence(words=(Word("w"),) * 3), Graph(), graph), guideline)

    every = np.array([choice for choice in map(np.array, product((-1, 0, 1), repeat=len(arcs))) if fits(choice)])
    allowed = np.array([not conflicts(choice) for choice in every])
    for seed in range(25):
        gains = np.random.default_rng(seed).normal(size=(len(arcs), 2)).astype(np.float32)
        totals = np.where(every >= 0, gains[range(len(arcs)), every], 0).sum(axis=1)
        found = obey(Candidates(arcs, gains, 4), every[totals.argmax()], rules, conflicts)
        assert found.tolist() == every[allowed][totals[allowed].argmax()].tolist()
