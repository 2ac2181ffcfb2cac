import shutil
import time

import pytest

from g2g_core.conversion import pipeline
from g2g_core.exchange.export import export
from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.graph import Graph
from g2g_core.metrics.scores import score_graphs
from g2g_core.project import backups, jobs
from g2g_core.review.cards import cards
from g2g_core.review.queues import disputed_queue, upcoming
from g2g_core.rounds.schedule import all_rounds, latest_report, reserve_round
from g2g_core.rounds.steps import run_round
from g2g_core.store import predictions
from tests.samples import demo, entry_of, submit

pytestmark = pytest.mark.both_databases


def lf(project):
    return score_graphs(
        ((demo()[n - 1].graph, entry_of(project, n).pair.target) for n in range(51, 101)), root=False
    ).labelled.f1


def test_a_round_replaces_the_drafts_and_scores_on_other_sentences(project, trained):
    _, report = latest_report(trained)
    assert (len(report.trained_on), len(report.held_out), report.converted) == (40, 10, 50)
    assert not set(report.trained_on) & set(report.held_out)
    assert list(report.scores) == ["LS+GGLT+LINEAR", "LS", "GGLT", "LINEAR", "Switched labels"]
    assert {sentence.comment("g2g_round") for sentence in list(export(trained))[50:]} == {"1"}
    assert lf(trained) != lf(project) and lf(trained) > 55


def test_the_next_round_trains_on_corrections_alone_and_overwrites_nothing(trained, monkeypatch):
    accepted, unfinished = submit(trained, 60), Graph(demo()[60].graph.arcs[1:])
    submit(trained, 61, unfinished, "draft")
    seen = []
    train = pipeline.train_committee
    monkeypatch.setattr(
        pipeline, "train_committee", lambda pairs, *rest, **more: seen.extend(pairs) or train(pairs, *rest, **more)
    )

    def accept_meanwhile(step, done):
        if step == "Publishing":
            submit(trained, 62)

    before = latest_report(trained)[1]
    report = run_round(trained, reserve_round(trained), progress=accept_meanwhile)
    assert (report.started_from, report.held_out) == (1, before.held_out)
    assert report.trained_on == [*before.trained_on, accepted.revision]
    assert (len(seen), seen[-1].target) == (41, demo()[59].graph)
    assert [entry_of(trained, n).pair.target for n in (60, 61, 62)] == [demo()[59].graph, unfinished, demo()[61].graph]
    # The draft's other words follow the new round.
    assert [sentence.comment("g2g_round") for sentence in list(export(trained))[59:63]] == ["1", "2", "1", "2"]


def test_a_missing_model_folder_means_training_afresh(trained):
    shutil.rmtree(trained.model_folder(1))
    assert "round 1 do not load" in next(backups.notes(trained))
    assert run_round(trained, reserve_round(trained)).started_from is None
    assert "round 1 are missing" in str(all_rounds(trained)[-1].job.log)


def test_a_missing_encoder_fails_the_round_and_keeps_the_drafts(project, tmp_path):
    project.set_settings(project.settings.model_copy(update={"encoder": str(tmp_path / "no" / "model")}))
    before = list(export(project))
    with pytest.raises(G2GError, match="could not be downloaded"):
        run_round(project, reserve_round(project))
    [failed] = all_rounds(project)
    assert failed.state == "failed" and "could not be downloaded" in failed.job.outcome
    assert list(export(project)) == before


def test_one_round_at_a_time_and_a_killed_one_is_noticed(project):
    process = jobs.launch(project, reserve_round(project).job.id)
    while all_rounds(project)[0].state == "waiting":
        time.sleep(0.02)
    with pytest.raises(G2GError, match="still training"):
        reserve_round(project)
    process.kill()
    process.wait()
    assert [(one.state, one.job.outcome) for one in all_rounds(project)] == [("failed", jobs.STOPPED)]
    assert reserve_round(project).id == 2


def test_the_queue_and_the_disputes_follow_the_predictions(trained):
    queue = upcoming(trained, None, None, 100)
    shown = cards(trained, queue)
    assert sorted(queue) == list(range(51, 101))
    assert sum(len(card.doubtful) for card in shown[:10]) > sum(len(card.doubtful) for card in shown[-10:])
    with trained.database.reading() as transaction:
        members = {n: predictions.of_sentence(transaction, 1, n).members for n in queue}
    differing = {
        n: {arc.label for graph in own.values() for arc in set(own["LS"]) ^ set(graph)} for n, own in members.items()
    }
    assert disputed_queue(trained, "AGT").ids == [n for n in queue if "AGT" in differing[n]] != []
