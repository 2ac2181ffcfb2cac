import shutil
import subprocess
import sys

import pytest

from g2g_core.active.plan import Plan
from g2g_core.conversion.source_graphs import from_words_alone
from g2g_core.evaluation.effort import learning_curve
from g2g_core.exchange.data_sheet import data_sheet
from g2g_core.exchange.export import export
from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.graph import Graph
from g2g_core.project import backups, jobs
from g2g_core.project.people import Person
from g2g_core.project.round_record import Request
from g2g_core.rounds import publication
from g2g_core.rounds.queue_order import set_plan
from g2g_core.rounds.rollback import move_for, use_round
from g2g_core.rounds.schedule import (
    ROUND,
    all_rounds,
    reserve_round,
    start_round,
    start_round_if_due,
)
from g2g_core.rounds.settings import corpus_language, retune
from g2g_core.rounds.steps import run_round
from tests.samples import demo, entry_of, eventually, guesses_of, submit


def states(project):
    return [one.state for one in all_rounds(project)]


def test_a_cancelled_round_stops_and_publishes_nothing(trained):
    before, reserved = list(export(trained)), reserve_round(trained)

    def cancel(step, done):
        if step == "Converting" and states(trained)[-1] == "running":
            jobs.cancel(trained, ROUND, reserved.job.id)

    with pytest.raises(G2GError, match="was cancelled"):
        run_round(trained, reserved, progress=cancel)
    assert states(trained) == ["published", "cancelled"] and list(export(trained)) == before


@pytest.mark.both_databases
def test_a_clearly_worse_round_is_held_back_and_any_can_be_shown(trained, new_round):
    first = list(export(trained))[50:]
    untrained = {**trained.settings.overrides, "epochs": 1, "most_epochs": 1, "batch_words": 5000}
    trained.set_settings(trained.settings.model_copy(update={"method": "ls+gglt", "overrides": untrained}))
    assert new_round(trained).clearly_worse
    assert states(trained) == ["published", "held back"] and list(export(trained))[50:] == first
    use_round(trained, 2)
    assert {one.comment("g2g_round") for one in list(export(trained))[50:]} == {"2"}
    submit(trained, 100)
    use_round(trained, 1)
    assert states(trained) == ["published", "rolled back"] and list(export(trained))[50:-1] == first[:-1]
    assert entry_of(trained, 100).pair.target == demo()[99].graph and not list(backups.faults(trained))


def test_old_rounds_are_pruned_and_can_be_trained_again(trained, monkeypatch, new_round):
    monkeypatch.setattr(publication, "_KEPT", 1)
    first = [sentence.graph for sentence in export(trained)]
    submit(trained, 60)
    new_round(trained)
    assert [path.name for path in (trained.folder / "models").iterdir()] == ["round-2"]
    assert list(guesses_of(trained, 1)) == [60]
    curve = list(learning_curve(trained))
    assert [point.effort.words for point in curve] == [0, len(demo()[59].words)] and curve[0].corrections > 0
    assert move_for(trained, 2) == ("Roll back round 2", 1, True)
    assert use_round(trained, 1) == 3
    eventually(lambda: states(trained)[-1] == "published")
    assert states(trained) == ["published", "rolled back", "published"]
    assert [point.round_id for point in learning_curve(trained)] == [1]
    assert move_for(trained, 3) == ("Roll back round 3", 0, False)
    assert trained.report(3).trained_on == trained.report(1).trained_on
    assert [sentence.graph for sentence in export(trained)][60:] == first[60:]


def test_self_training_adds_only_agreed_unreviewed_sentences(trained, new_round):
    trained.set_settings(trained.settings.model_copy(update={"method": "ls+gglt"}))  # three small parsers never agree
    new_round(trained, Request(force=True))
    set_plan(trained, Plan(self_training=True))
    agreed = [number for number, one in guesses_of(trained, 2).items() if not one.disputed_words()]
    submit(trained, agreed[0], Graph(), "draft")
    assert new_round(trained).self_trained == agreed[1:] != []


@pytest.mark.both_databases
def test_a_worker_takes_the_round_that_falls_due(team):
    set_plan(team.lead, Plan(auto_after=2))
    worker = subprocess.Popen([sys.executable, "-m", "g2g_core.cli", "worker", team.lead.folder])
    try:
        eventually(lambda: jobs.live_worker(team.lead))
        submit(team.one, 60, author="one")
        start_round_if_due(team.one)
        submit(team.one, 61, author="one")
        assert states(team.lead) == ["published"]
        start_round_if_due(team.one)
        eventually(lambda: states(team.lead) == ["published", "published"])
        assert len(team.lead.report(2).trained_on) == 42 and not (team.lead.folder / "background.log").exists()
        start_round(team.lead)
        eventually(lambda: states(team.lead)[-1] == "running")
    finally:
        worker.kill()
        worker.wait()
    assert states(team.lead)[-1] == "failed"


def test_a_new_encoder_is_for_later_rounds_and_a_wrong_one_changes_nothing(trained, tiny_encoder, tmp_path, new_round):
    before = trained.settings
    other = shutil.copytree(tiny_encoder, tmp_path / "other-encoder")
    (shutil.copytree(other, tmp_path / "no-weights") / "model.safetensors").unlink()
    for name, cause in [(str(tmp_path / "no-weights"), "could not be downloaded or loaded"), (" ", "Give the encoder")]:
        with pytest.raises(G2GError, match=f"{cause}.* Nothing was changed"):
            retune(trained, encoder=name, preset="thorough")
    with pytest.raises(G2GError, match="Only a lead"):
        retune(trained.acting_as(Person("judge", "adjudicator")), encoder=str(other))
    assert trained.settings == before and corpus_language(trained).code == "en"

    assert "other-encoder and the preset fast. The next one trains from scratch" in retune(trained, encoder=str(other))
    assert "other-encoder" not in data_sheet(trained)
    report = new_round(trained, Request(force=True))
    assert (report.started_from, report.settings.encoder) == (None, str(other))
    assert len(list(trained.vector_cache.iterdir())) == 2 and "encoder other-encoder," in data_sheet(trained)
    use_round(trained, 1)
    assert "other-encoder" not in data_sheet(trained) and trained.settings.encoder == str(other)


def test_the_method_follows_the_preset_unless_the_project_has_its_own(project):
    before = project.settings
    running = reserve_round(project)
    assert f"Round {running.id} has started already" in retune(project, preset="paper")
    assert (project.settings.method, project.settings.recipe.fine_tune) == ("ls+gglt", True)
    retune(project, preset="fast")
    assert project.settings == before
    project.set_settings(from_words_alone(before))
    retune(project, preset="thorough")
    assert project.settings == from_words_alone(before).with_preset("thorough")
