from collections import Counter

import pytest

from g2g_core.active.plan import Plan
from g2g_core.conversion.preparation import bundled_examples, prepare
from g2g_core.edits.bulk import carry_out
from g2g_core.edits.labels import plan_relabelling
from g2g_core.evaluation.effort import accuracy_of
from g2g_core.evaluation.estimate import corpus_estimate
from g2g_core.evaluation.label_errors import ArcDoubts
from g2g_core.evaluation.overview import Quality, disputed_labels, quality, standing
from g2g_core.evaluation.project_agreement import AgreementView
from g2g_core.exchange.new_projects import create_project
from g2g_core.models.config import Settings
from g2g_core.project import jobs
from g2g_core.project.round_record import Report, Request
from g2g_core.review import audits
from g2g_core.review.saves import save
from g2g_core.rounds.inputs import read_inputs
from g2g_core.rounds.queue_order import set_plan
from g2g_core.rounds.rollback import use_round
from g2g_core.rounds.schedule import start_round_if_due
from g2g_core.search.view import CorpusView
from tests.samples import change_to, demo, entry_of, guesses_of, submit, without_graphs


def test_the_bundled_examples_never_measure_accuracy(tmp_path):
    source = without_graphs(demo()[:30])
    project = create_project(tmp_path / "project", source, prepare(source), Settings())

    def held_out():
        return read_inputs(project, Request(), lambda step, done: None).data.held_out

    assert standing(project).examples == len(bundled_examples()) and not held_out()
    for number in range(1, 21):
        submit(project, number)
    own = held_out()
    assert own and all(entry.stored.in_corpus for entry in own)
    for entries, sentences in ((own, len(own)), ([entry_of(project, 31)], None)):
        scores = {project.settings.method.upper(): {"lf": 90}}
        found = accuracy_of(project, Report(held_out=[entry.revision_id for entry in entries], scores=scores))
        assert (found and found.sentences) == sentences


def test_spot_reviews_count_as_new_and_an_open_audit_comes_first(trained):
    assert standing(trained).next_step()[0] == "review"
    submit(trained, 51)
    for entry in (entry_of(trained, number) for number in range(52, 71)):
        save(trained, change_to(entry, entry.pair.target, "spot", settled=[1]))
    state = standing(trained)
    assert (state.new_accepted, state.new_spots, state.next_step()[0]) == (1, 19, "rounds")
    audits.start_audit(trained, 20)
    assert "0 of 20" in standing(trained).next_step()[1]
    for number in audits.newest_sample(trained).waiting:
        submit(trained, number)
    assert standing(trained).next_step()[0] == "audit"
    audits.close_audit(trained)
    assert standing(trained).next_step()[0] == "rounds"


def test_what_is_new_follows_the_round_in_use_and_leaves_out_the_open_audit(trained, new_round, monkeypatch):
    submit(trained, 51)
    new_round(trained, Request(force=True))
    assert standing(trained).new_accepted == 0
    use_round(trained, 1)
    assert (standing(trained).new_accepted, standing(trained).untried) == (1, 0)

    monkeypatch.setattr(jobs, "launch", lambda *_: None)
    set_plan(trained, Plan(auto_after=5))
    audits.start_audit(trained, 20)
    for number in audits.newest_sample(trained).waiting:
        submit(trained, number)
    start_round_if_due(trained)
    assert (standing(trained).new_accepted, standing(trained).training) == (1, None)
    audits.close_audit(trained)
    start_round_if_due(trained)
    assert standing(trained).new_accepted == 21 and standing(trained).training


def test_the_quality_is_the_best_figure_that_there_is(project, trained, tmp_path):
    assert quality(project) == Quality("Not known yet. The next full round measures it.")
    source = without_graphs(demo()[:30])
    small = create_project(tmp_path / "small", source, prepare(source, demo()[:8]), Settings())
    assert "Accept 12 more" in quality(small).text
    assert quality(trained)[1:] == ("estimate", *corpus_estimate(trained)[:3])
    audits.start_audit(trained, 20)
    for number in audits.newest_sample(trained).waiting:
        submit(trained, number)
    assert quality(trained)[1:] == ("audit", *audits.findings(audits.newest_sample(trained)).lf)
    use_round(trained, 0)
    assert quality(trained).lf is None


def test_a_label_has_one_count_of_disputed_arcs(trained):
    def counts():
        found = AgreementView(CorpusView(trained)).current()
        by_label, by_errors = (
            {one.label: one.disputed for one in own if one.disputed} for own in (found.labels, found.errors)
        )
        assert by_label == by_errors == dict(ranked := disputed_labels(trained))
        assert [arcs for _, arcs in ranked] == sorted(by_label.values(), reverse=True)
        return by_label

    before = counts()
    assert trained.report(1).model_copy(update={"disputes": None}).disputed == Counter(before)  # as format 3 has it
    carry_out(trained, plan_relabelling(trained, "EXP", "AGT").change)
    assert counts()["AGT"] < before["AGT"] + before["EXP"]


def test_a_label_that_is_always_missed_has_expected_errors(trained):
    report, guesses = trained.report(1), guesses_of(trained, 1)
    assert sum(report.missed.values()) == sum(gold - correct for correct, gold, _ in report.held_out_counts)
    doubts = ArcDoubts(report.model_copy(update={"missed": {"NEVER": 3}}))
    doubts.add([entry_of(trained, number).pair for number in guesses], guesses)
    errors = {one.label: one for one in doubts.errors()}
    scale = sum(one.arcs for one in errors.values()) / sum(system for _, _, system in report.held_out_counts)
    mean, low, high = errors["NEVER"].expected
    assert errors["NEVER"].arcs == 0 and low < mean == pytest.approx(3 * scale) and mean < high
