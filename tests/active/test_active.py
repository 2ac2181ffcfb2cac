import json
from dataclasses import replace

import numpy as np
import pytest
import torch
from typer.testing import CliRunner

from g2g_core import write
from g2g_core.active.acquisition import AcquisitionFeatures, Candidate
from g2g_core.active.error_model import ErrorModel, Outcomes, calibration_error
from g2g_core.active.plan import Plan
from g2g_core.active.signals import signals_of
from g2g_core.active.strategies import STRATEGIES, Ranker, rank
from g2g_core.cli.main import app_for
from g2g_core.conversion import pipeline
from g2g_core.conversion.preparation import prepare
from g2g_core.evaluation.simulation_results import Simulation
from g2g_core.exchange.new_projects import create_project
from g2g_core.formats.disk_list import chunks
from g2g_core.graphs.graph import Graph, changed_nodes
from g2g_core.graphs.prediction import Option, Prediction
from g2g_core.metrics.label_agreement import LabelAgreement
from g2g_core.models.biaffine.batches import gold_arcs, items_of, make_batch
from g2g_core.models.converter_folder import load_committee
from g2g_core.review.cards import cards
from g2g_core.review.queues import upcoming
from g2g_core.review.saves import save
from g2g_core.rounds.queue_order import set_plan, stored_candidates
from tests.conftest import SMALL_OPTIONS
from tests.samples import change_to, demo, demo_pairs, entry_of, pair_of, without_graphs


def candidate(number, confidence, *, forms=None, label="AGT", other=None, **fields):
    """A flat sentence with one word for each confidence. `other` is the second parser's label for the last word."""
    forms = forms or [f"w{number}-{at}" for at in range(len(confidence))]
    pair = pair_of(f"{forms[0]} X 0 root 0:ROOT", *(f"{form} X 1 dep 1:{label}" for form in forms[1:]))
    second = Graph.of([*pair.target.arcs[:-1], (1, len(forms), other or label)])
    return Candidate(number, pair, Prediction(pair.target, confidence, {"LS": pair.target, "GGLT": second}), **fields)


def signals(found, agreement=None):
    return signals_of([one.pair.source for one in found], [one.prediction for one in found], agreement or {})


def order(*found, agreement=None, seed=0, at_a_time=1000, **plan):
    digests = (AcquisitionFeatures.of(chunk, Plan(**plan)) for chunk in chunks(found, at_a_time))
    return rank(digests, Ranker(ErrorModel(), agreement or {}, seed), Plan(**plan))


@pytest.mark.parametrize("plan", [{}, {"aim": "clean"}, {"labels": ("PAT",)}, {"strategy": "random"}])
def test_the_order_is_the_same_however_the_corpus_is_cut_up(trained, plan):
    found = list(stored_candidates(trained, 1))
    found += [one._replace(id=one.id + 100) for one in found[:9]]
    assert order(*found, **plan) == order(*found[::-1], at_a_time=7, **plan)


@pytest.mark.parametrize(("strategy", "first"), [("uncertainty", 1), ("disagreement", 2), ("label-agreement", 3)])
def test_each_strategy_follows_its_signal_and_the_default_follows_all(strategy, first):
    found = [candidate(0, (1, 0.9)), candidate(1, (1, 0.5)), candidate(2, (1, 0.9), other="PAT")]
    found.append(candidate(3, (1, 0.9), label="TIME"))
    agreement = {"TIME": LabelAgreement(50, 200)}
    assert order(*found, strategy=strategy, agreement=agreement)[0] == first
    assert order(*found, agreement=agreement)[-1] == 0


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_every_sentence_is_offered_once_and_a_duplicate_last(strategy):
    found = [candidate(number, (1, 0.9)) for number in range(20)]
    found += [candidate(number, (1, 0.1), forms=["Thank", "you"]) for number in (20, 21)]
    ranked = order(*found, strategy=strategy)
    assert sorted(ranked) == list(range(22)) and ranked[-1] in (20, 21) and ranked == order(*found, strategy=strategy)


def test_length_does_not_win():
    assert order(candidate(1, (1, 0.5, 0.5, *[1] * 40)), candidate(2, (1, 0.5, 1))) == [2, 1]


def test_teaching_prefers_a_new_problem_and_cleaning_the_likelier_error():
    alike = [candidate(number, (1, 0.3), forms=[f"v{number}", "it"]) for number in range(20)]
    new = [candidate(number, (1, 0.4), forms=[f"v{number}", "now"], label="TIME") for number in range(20, 40)]
    assert max(order(*alike, *new, aim="clean")[:2]) < 20 <= order(*alike, *new, aim="teach")[1]


def test_teaching_prefers_a_doubt_that_recurs_to_a_greater_one_that_does_not():
    usual = [candidate(number, (1, 0.6, 1), forms=["give", "her", f"w{number}"]) for number in range(20)]
    signatures = [candidate(number, (1, 0.3, 0.3), forms=["Ann", "Lee", "555"]) for number in range(20, 40)]
    found = [*usual, *signatures, candidate(40, (1, *[0.3] * 6), forms=["links", *["www"] * 6])]
    assert order(*found, aim="teach")[0] < 20 <= min(order(*found, aim="clean")[:2])


def test_one_members_doubt_counts_even_if_the_others_outweigh_it():
    def with_chances(*chances):
        one = candidate(1, (1, 0.8))
        return one._replace(prediction=replace(one.prediction, options=(Option(1, 2, "AGT", 0.8, chances),)))

    alike, split = (signals([with_chances(*chances)]) for chances in ((0.8, 0.8), (0.99, 0.3)))
    assert ErrorModel().probabilities(alike)[1] < ErrorModel().probabilities(split)[1]


def test_an_outside_opinion_that_dissents_brings_its_sentence_forward():
    found = [candidate(number, (1, 0.8)) for number in range(9)]
    found[5] = found[5]._replace(prediction=replace(found[5].prediction, dissent=(0, 0.5)))
    assert order(*found)[0] == 5


@pytest.mark.parametrize("round_id", [0, 1])
def test_the_expected_number_of_errors_is_near_the_true_one(trained, round_id):
    guesses, report = list(stored_candidates(trained, round_id)), trained.report(round_id)
    true = sum(len(changed_nodes(one.prediction.graph, demo()[one.id - 1].graph)) for one in guesses)
    assert report.expected_errors == pytest.approx(true, rel=0.2) and "the 50 converted" in report.expectation


def test_a_focus_comes_first():
    found = candidate(1, (1, 0.1)), candidate(2, (1, 0.9), label="obl:in"), candidate(3, (1, 0.99), document="b")
    assert (order(*found, labels=("obl",)), order(*found, documents=("b",))) == ([2, 1, 3], [3, 1, 2])


def test_a_fit_corrects_the_probabilities_and_learns_a_bad_label():
    rng = np.random.default_rng(0)
    found = [candidate(at, tuple(rng.uniform(0.5, 1, 6)), label=("AGT", "TIME")[at % 2]) for at in range(1200)]
    seen, unseen = signals(found[:600]), signals(found[600:])
    wrong, later = (
        1.0 * (rng.random(3600) < [0.8 if name == "TIME" else 0.02 for name in one.labels]) for one in (seen, unseen)
    )
    fitted = ErrorModel.fit([Outcomes(seen, wrong, np.ones(3600))])
    errors = [calibration_error(model.probabilities(unseen), later) for model in (ErrorModel(), fitted)]
    assert errors[1] < 0.03 < errors[0]


def test_the_loss_ignores_the_words_that_are_not_known(trained):
    committee, _ = load_committee(trained.model_folder(1), trained.vector_cache)
    [pair], parser, device = demo_pairs(0, 1), committee.members["LS"].parser, torch.device("cpu")

    def loss(known):
        shown = pair if known is None else pair.known_only_at(known)
        [item] = items_of(committee.read([shown]))
        items = [item.with_gold(shown.target, {arc.label: 0 for arc in shown.target})]
        return parser.loss(make_batch(items, device), *gold_arcs(items, device)).item()

    rest = range(3, len(pair.sentence.words) + 1)
    assert 0 < loss([1, 2]) < loss(None) == pytest.approx(loss([1, 2]) + loss(rest), rel=1e-3)


@pytest.mark.both_databases
def test_spot_review_settles_trains_and_keeps_only_its_words(trained, monkeypatch, new_round):
    set_plan(trained, Plan(spot=True))
    number = upcoming(trained, None, None, 1)[0]
    entry = entry_of(trained, number)
    odd = next(arc for arc in entry.pair.target if arc.head and arc.dependent != 1)
    edited = Graph.of(arc._replace(label="MATL") if arc == odd else arc for arc in entry.pair.target)
    assert save(trained, change_to(entry, edited, "spot", settled=[1])).outcome == "saved"
    settled = entry_of(trained, number)
    assert (settled.settled, settled.stored.status) == ((1, odd.dependent), "unreviewed")
    assert upcoming(trained, None, None, 100)[-1] == number

    seen, train = [], pipeline.train_committee
    monkeypatch.setattr(
        pipeline, "train_committee", lambda pairs, *rest, **more: seen.extend(pairs) or train(pairs, *rest, **more)
    )
    assert new_round(trained).spots == [settled.revision_id]
    assert seen[-1].known == {arc.dependent for arc in seen[-1].target} == {1, odd.dependent}
    later, [card] = entry_of(trained, number), cards(trained, [number])
    assert later.stored.round_id == 2 and not changed_nodes(edited, later.pair.target) & {1, odd.dependent}
    assert card.mode == "spot" and card.doubtful and not set(card.doubtful) & {1, odd.dependent}
    others = sorted(set(range(1, len(later.pair.sentence.words) + 1)) - set(later.settled))
    save(trained, change_to(later, later.pair.target, "spot", settled=others))
    assert entry_of(trained, number).accepted


def test_a_duplicate_of_an_accepted_sentence_gets_its_graph_but_not_its_status(tmp_path, small, new_round):
    source = without_graphs([*demo()[:10], replace(demo()[0], comments=("# sent_id = again",))])
    project = create_project(tmp_path / "twins", source, prepare(source, demo()[:10]), small)
    new_round(project)
    twin = entry_of(project, 11)
    assert (twin.pair.target, twin.accepted) == (demo()[0].graph, False)


def test_words_saved_is_read_off_the_mean_curves():
    curves = {
        "random": [[(0, 80), (1000, 90)]],
        "good": [[(0, 80), (500, 90), (1000, 95)]],
        "bad": [[(0, 80), (1000, 85)]],
    }
    results = Simulation(words=1000, curves=curves)
    assert (results.words_saved("good"), results.words_saved("bad")) == (pytest.approx(50, abs=1), None)


def test_simulate_runs_the_loop(tmp_path, tiny_encoder):
    write(demo()[:60], tmp_path / "gold.conllu")
    options = ["--strategies", "default", "--spot", "--start", "20", "--words", "400", "--step", "400", "--seeds", "1"]
    command = ["simulate", str(tmp_path / "gold.conllu"), "-o", str(tmp_path), "--encoder", tiny_encoder]
    result = CliRunner().invoke(app_for(command[0]), [*command, *options, *SMALL_OPTIONS], catch_exceptions=False)
    curves = json.loads((tmp_path / "simulation.json").read_text())["curves"]
    assert "| default |" in result.stdout and (tmp_path / "simulation.html").exists()
    assert "one of the numbered rivals for" in result.stdout
    assert result.stdout.count("Expected against true") == 3
    assert curves["default"][0][0] == curves["random"][0][0] and curves["default"][0][-1][0] >= 400
