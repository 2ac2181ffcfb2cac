"""What the default committee adds to the paper's pair: weights, the kernel rescorer, constraints and distillation."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from g2g_core.graphs.constraints import Constraint, breaches
from g2g_core.graphs.graph import Graph
from g2g_core.graphs.validation import violations
from g2g_core.models.converter_folder import load_committee
from g2g_core.models.member import NO_ARC, Scores
from g2g_core.models.rescorers import kernel
from g2g_core.models.weights import Weights, fit_weights
from tests.samples import demo_pairs

HELD_OUT, TEST = demo_pairs(100, 130), demo_pairs(400)


@pytest.fixture
def committee(trained):
    return load_committee(trained.model_folder(1), trained.vector_cache)[0]


def test_a_member_that_guesses_loses_its_weight_and_a_good_one_gains(committee):
    rng, labels = np.random.default_rng(0), committee.config.labels

    def noise(*shape):
        return 5 * rng.normal(size=shape).astype(np.float32)

    random_member = SimpleNamespace(
        scores=lambda b: Scores(noise(*b.possible_arcs.shape), lambda a: noise(len(a), len(labels)))
    )
    usual = Weights.usual(["LS", "LINEAR"], kernel=False, distilled=False)
    fitted = fit_weights(
        usual, [random_member, committee.members["LINEAR"]], None, committee.read(HELD_OUT), labels
    ).members
    assert max(fitted.arcs["LS"], fitted.labels["LS"]) < 0.08
    assert min(fitted.arcs["LINEAR"], fitted.labels["LINEAR"]) > 0.4


def test_no_held_out_sentence_has_a_say_in_its_own_prediction(committee):
    first = HELD_OUT[0]
    spoilt = [first.with_target(Graph.of(arc._replace(label="TIME") for arc in first.target)), *HELD_OUT[1:]]
    before, after = committee.predict_held_out(HELD_OUT), committee.predict_held_out(spoilt)
    assert before[0] == after[0]
    assert before[1] != after[1]


def test_decoding_obeys_constraints_with_the_rules_unless_they_are_dropped(committee):
    wanted = [
        Constraint(kind="once", label="mDEPD"),
        Constraint(kind="sole", label="AGT"),
        Constraint(kind="head_pos", label="mPUNC", pos=["VERB"]),
        Constraint(kind="dependent_pos", label="FEAT", pos=["ADJ"]),
    ]

    def broken(state):
        guideline = committee.guideline.changed(constraints=[one.model_copy(update={"state": state}) for one in wanted])
        predictions = replace(committee, guideline=guideline).predict(TEST)
        pairs = [pair.with_target(prediction.graph) for pair, prediction in zip(TEST, predictions, strict=True)]
        assert not any(violations(pair, guideline) for pair in pairs)
        return {breach.constraint.kind for pair in pairs for breach in breaches(pair, wanted)}

    assert len(broken("dropped")) >= 3
    assert broken("confirmed") == set()


def test_a_rescorer_can_overrule_the_members_and_can_abstain(committee):
    answers = {pair.sentence.forms: pair for pair in TEST}

    def gold(batch):
        return committee.read([answers[pair.sentence.forms] for pair in batch.pairs]).gold_labels(committee.labels)

    def saying(weight):
        def arcs(batch, candidates, scores, by_member):
            return scores + np.where(gold(batch) == NO_ARC, -weight, weight).astype(np.float32)

        def labels(batch, candidates, scores, by_member):
            return scores + np.float32(weight) * (gold(batch)[*candidates.T][:, None] == np.arange(scores.shape[1]))

        oracle = SimpleNamespace(rescore_arcs=arcs, rescore_labels=labels)
        return list(replace(committee, rescorers=[oracle]).predict(TEST))

    alone = list(committee.predict(TEST))
    right = [sum(one.graph == pair.target for one, pair in zip(own, TEST, strict=True)) for own in (alone, saying(40))]
    assert [replace(one, advice=None) for one in saying(0)] == alone
    assert [one.advice.unadvised for one in saying(40)] == [one.advice.unadvised for one in saying(0)]
    assert right[0] < len(TEST) / 2 < right[1]


def test_the_kernel_model_is_kernel_ridge_regression(committee):
    batch = committee.read(TEST[:3])
    arcs = np.array([arc for arc in batch.gold_arcs(committee.config.labels)[:, :3] if arc[2]])
    places, fitted = committee.kernel.projection.places(batch, arcs), committee.kernel.for_labels
    own, theirs = (one.vectors.astype(float)[one.words] for one in (places, fitted.examples))
    distance = dict(zip(kernel._VECTORS, 1 - own @ theirs.transpose(0, 2, 1), strict=True))
    distance |= dict(zip(kernel._ATOMS, places.atoms[:, :, None] != fitted.examples.atoms[:, None], strict=True))
    likeness = sum(
        factor * np.exp(-sum(weight * distance[name] for name, weight in weights.items()))
        for factor, weights in fitted.kernel
    )
    assert np.allclose(fitted.predict(places), likeness @ fitted.coefficients, atol=2e-3)
