from g2g_core.conversion.preparation import bundled_examples, prepare
from g2g_core.evaluation.effort import accuracy_of
from g2g_core.evaluation.overview import standing
from g2g_core.exchange.new_projects import create_project
from g2g_core.models.config import Settings
from g2g_core.project.round_record import Report, Request
from g2g_core.review import audits
from g2g_core.review.saves import save
from g2g_core.rounds.inputs import read_inputs
from tests.samples import change_to, demo, entry_of, submit, without_graphs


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
