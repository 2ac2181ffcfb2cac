import threading
import time

import pytest

from g2g_core.evaluation.experiments import COMPARISON, Choices
from g2g_core.graphs.errors import G2GError
from g2g_core.project import jobs
from g2g_core.search import view
from g2g_core.store import jobs as stored
from g2g_core.store import properties
from tests.samples import eventually

SETTING = jobs.Kind("setting", "Setting the goal", float)


def set_goal(project, goal, monitor):
    with project.database.writing() as transaction:
        properties.GOAL.set(transaction, 100 / goal)
        monitor.finish(transaction, "It is set.")


def ending(project, kind=SETTING):
    job = jobs.latest(project, kind)
    with project.database.reading() as transaction:
        return job.state, job.outcome, properties.GOAL.get(transaction)


@pytest.mark.both_databases
def test_a_job_is_done_exactly_if_its_work_is_stored(project):
    jobs.start_in_thread(project, SETTING, 4, set_goal).join()
    assert ending(project) == ("done", "It is set.", 25)
    with pytest.raises(G2GError, match="already ended"):
        jobs.cancel(project, SETTING, jobs.latest(project, SETTING).id)
    jobs.start_in_thread(project, SETTING, 0, set_goal).join()
    assert ending(project) == ("failed", "ZeroDivisionError: float division by zero", 25)

    begun, go_on = threading.Event(), threading.Event()
    thread = jobs.start_in_thread(project, SETTING, 2, lambda *all: (begun.set(), go_on.wait(), set_goal(*all)))
    begun.wait()
    with pytest.raises(G2GError, match="still running"):
        jobs.reserve(project, SETTING, 1)
    for _ in range(2):
        jobs.cancel(project, SETTING, jobs.latest(project, SETTING).id)
    go_on.set()
    thread.join()
    assert ending(project) == ("cancelled", "", 25)


def test_a_killed_comparison_says_so_and_no_stray_module_is_run(project, tmp_path, monkeypatch):
    (tmp_path / "random.py").write_text("raise SystemExit('the wrong module')")
    monkeypatch.chdir(tmp_path)
    process = jobs.launch(project, jobs.reserve(project, COMPARISON, Choices(methods=["dft"])))
    eventually(lambda: jobs.latest(project, COMPARISON).state != "waiting")
    assert jobs.latest(project, COMPARISON).state == "running"
    process.kill()
    process.wait()
    assert ending(project, COMPARISON)[:2] == ("failed", jobs.STOPPED)


@pytest.mark.both_databases
def test_silence_from_another_machine_counts_as_death(project):
    number = jobs.reserve(project, SETTING, 1)
    with project.database.writing() as transaction:
        assert [stored.claim(transaction, number, machine) for machine in ("far", "farther")] == [True, False]
    assert ending(project)[0] == "running"
    with project.database.writing() as transaction:
        stored.change_unfinished(transaction, number, heartbeat=time.time() - 100)
    assert ending(project)[0] == "failed" and jobs.reserve(project, SETTING, 1) > number


def test_time_left_adds_the_later_steps_of_the_last_such_job(project):
    running = stored.Job(9, SETTING.name, 1, "running", 200, None, "Training", 0.25, [(200, "Training")], heartbeat=210)
    assert jobs.seconds_left(project, running) == (30, False)
    with project.database.writing() as transaction:
        log = [(0, "Training"), (70, "Converting")]
        stored.change_unfinished(transaction, jobs.add(transaction, SETTING, 1.0), state="done", finished=100, log=log)
    assert jobs.seconds_left(project, running) == (60, True)


def test_reading_ahead_goes_on_after_an_error(project, monkeypatch):
    monkeypatch.setattr(view, "_SECONDS_BETWEEN_LOOKS", 0.01)
    corpus, followed, reading = view.CorpusView(project), threading.Event(), project.database.reading
    failures = [G2GError("The database is away."), ValueError("Something else.")]

    def unreliable():
        if failures:
            raise failures.pop()
        return reading()

    monkeypatch.setattr(project.database, "reading", unreliable)
    corpus.keep_fresh(then=followed.set)
    assert followed.wait(60) and not failures
    corpus.close()
