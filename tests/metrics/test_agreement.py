"""The measures, against independent libraries and published values."""

import random
from dataclasses import replace
from itertools import combinations

import krippendorff
import numpy as np
import pytest
from apted import APTED
from apted.helpers import Tree
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score

from g2g_core import Graph, agree, alpha, read
from g2g_core.graphs.graph import is_projective
from g2g_core.metrics import alpha as alpha_module
from g2g_core.metrics.alpha import structure_alphas
from g2g_core.metrics.coefficients import coefficients, overlap
from g2g_core.metrics.error_rates import ErrorRates
from g2g_core.metrics.panel import items_of
from g2g_core.metrics.tree_distance import Forest
from tests.samples import ANN, SHARED_DATA, demo, needs_shared_data, random_pair


def random_tree(rng, most=9):
    nodes = rng.sample(range(1, most + 1), rng.randint(1, most))
    return Graph.of((rng.choice([0, *nodes[:at]]), node, rng.choice("abc")) for at, node in enumerate(nodes))


def for_apted(tree, node=0, label="root"):
    return Tree(label, *(for_apted(tree, arc.dependent, arc.label) for arc in tree if arc.head == node))


def rated(seed, raters, missing=0.0):
    """[items][raters] labels, and the same as one-word sentences."""
    rng = random.Random(seed)
    truths = rng.choices("abcd", [5, 3, 1, 1], k=60)
    units = [
        [None if rng.random() < missing else rng.choice([truth] * 4 + ["a", "b"]) for _ in range(raters)]
        for truth in truths
    ]
    return units, items_of([[label and Graph.of([(0, 1, label)]) for label in unit] for unit in units], raters)


def test_tree_edit_distance_matches_apted():
    rng = random.Random(0)
    trees = [random_tree(rng) for _ in range(30)]
    first, second = np.triu_indices(30)
    expected = [
        APTED(for_apted(trees[a]), for_apted(trees[b])).compute_edit_distance()
        for a, b in zip(first, second, strict=True)
    ]
    assert Forest(trees).distances(first, second).tolist() == expected


@pytest.mark.parametrize("seed", range(5))
def test_kappa_matches_scikit_learn(seed):
    units, items = rated(seed, 2)
    first, second = np.array(units).T
    overall, labels = coefficients(items)
    assert overall["cohen_kappa"].value == pytest.approx(cohen_kappa_score(first, second))
    assert overall["scott_pi"].value == pytest.approx(cohen_kappa_score([*first, *second], [*second, *first]))
    assert overall["bennett_s"].value == pytest.approx(
        (np.mean(first == second) - 1 / len(labels)) / (1 - 1 / len(labels))
    )
    for label, own in labels.items():
        assert own["cohen_kappa"].value == pytest.approx(cohen_kappa_score(first == label, second == label))
        assert own["cohen_kappa"].support == np.sum(np.array(units) == label)


def test_the_many_rater_forms_match_their_definitions():
    units, items = rated(0, 4)
    table = np.array(units)
    pairs = list(combinations(range(4), 2))
    observed = np.mean([table[:, a] == table[:, b] for a, b in pairs])
    fleiss = sum(np.mean(table == label) ** 2 for label in "abcd")
    davies = np.mean([sum(np.mean(table[:, a] == k) * np.mean(table[:, b] == k) for k in "abcd") for a, b in pairs])
    overall, _ = coefficients(items)
    assert overall["scott_pi"].value == pytest.approx((observed - fleiss) / (1 - fleiss))
    assert overall["cohen_kappa"].value == pytest.approx((observed - davies) / (1 - davies))
    low, high = overall["scott_pi"].interval
    assert low < overall["scott_pi"].value < high < low + 0.5


@pytest.mark.parametrize("seed", range(5))
def test_alpha_with_missing_annotations_matches_krippendorff(seed):
    units, items = rated(seed, 4, missing=0.35)
    numbers = [[label and ord(label) for label in unit] for unit in units]
    data = np.array(numbers, dtype=float).T
    nominal = krippendorff.alpha(data, level_of_measurement="nominal")
    assert (alpha(units).value, coefficients(items)[0]["alpha_nominal"].value) == pytest.approx((nominal, nominal))
    assert alpha(numbers, lambda a, b: (a - b) ** 2).value == pytest.approx(
        krippendorff.alpha(data, level_of_measurement="interval")
    )


def test_graph_alpha_uses_the_arcs_that_only_one_graph_has():
    rng = random.Random(0)
    rows = [[random_pair(rng, 3).target for _ in range(3)] for _ in range(12)]
    expected = alpha(rows, lambda a, b: (len(set(a) ^ set(b)) / (len(a) + len(b) + 2)) ** 2)
    assert structure_alphas(rows, trees=False)["alpha_norm"].value == pytest.approx(expected.value)


def test_sampled_alpha_is_within_its_reported_error(monkeypatch):
    rng = random.Random(0)
    rows = [[sentence.tree, sentence.tree if rng.random() < 0.6 else random_tree(rng)] for sentence in demo()[:120]]
    exact = structure_alphas(rows, trees=True)["alpha_plain"]
    monkeypatch.setattr(alpha_module, "MOST_PAIRS", 3000)
    sampled = structure_alphas(rows, trees=True)["alpha_plain"]
    assert exact.sampling_error == 0 < abs(sampled.value - exact.value) < 3 * sampled.sampling_error < 0.05


def test_pairs_that_nobody_joins_are_no_items():
    fewer = Graph.of(set(ANN.target) - {(4, 1, "AGT")})
    overall, _ = coefficients(items_of([[ANN.target, fewer]], 2))
    assert (overall["observed"].value, overall["observed"].support) == (80, 5)
    measures = overlap([[ANN.target, fewer], [fewer, fewer]], trees=False)
    assert (measures["exact_match"].value, measures["lf_several_heads"].value) == pytest.approx((50, 200 / 3))


def test_an_undefined_value_says_why():
    same = replace(ANN.sentence, graph=Graph.of([(0, 1, "a")]))
    measures = agree([same], [same]).measures
    assert (measures["lf"].value, measures["cohen_kappa"].value, measures["alpha_plain"].value) == (100, None, None)
    assert "every rating is the same" in measures["cohen_kappa"].text(2)
    assert measures["lf_several_heads"].reason == "no word has several heads"
    assert all(one.value is None for one in agree(demo()[:2], demo()[2:4]).measures.values())


@needs_shared_data
@pytest.mark.parametrize(
    ("name", "alphas", "las"),
    [("caterpillar", (0.997612, 0.988721, 0.998912), 99.1304), ("danish", (0.983827, 0.930487, 0.988325), 93.9665)],
)
def test_skjaerholts_reference_values(name, alphas, las):
    measures = agree(
        *(read(SHARED_DATA / "ndt-agreement" / f"{who}-{name}.conll") for who in ("odin", "thor"))
    ).measures
    assert [measures[f"alpha_{form}"].value for form in ("plain", "diff", "norm")] == pytest.approx(alphas, abs=1e-6)
    assert measures["las"].value == pytest.approx(las, abs=1e-4)


def test_projectivity_matches_brute_force():
    rng = random.Random(0)
    for tree in (random_tree(rng, 5) for _ in range(200)):
        spans = [sorted(arc[:2]) for arc in tree]
        assert is_projective(tree) != any(a < c < b < d for a, b in spans for c, d in spans)


def test_expected_errors_narrow_with_more_evidence():
    doubt = np.full(1000, 0.2)
    few, many = ErrorRates(100, 5, 10, 5, 10).expected(doubt), ErrorRates(10_000, 500, 1000, 500, 1000).expected(doubt)
    assert many[0] == pytest.approx(100, abs=0.1)
    assert few[1] < many[1] < 100 < many[2] < few[2]


@given(st.lists(st.floats(0, 1), min_size=1), st.integers(0, 99))
def test_no_more_errors_are_expected_than_there_are_arcs(doubt, wrong):
    mean, low, high = ErrorRates(99, wrong).expected(np.array(doubt))
    assert 0 <= low <= mean <= high <= len(doubt)
