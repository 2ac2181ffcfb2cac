"""What a model's answers do to the rounds, the review and the figures."""

import shutil
import sys
from contextlib import closing

import pytest

from g2g_core.active.rivals import UNADVISED, analysis_of
from g2g_core.cli.main import main
from g2g_core.conversion.preparation import prepare
from g2g_core.evaluation.estimate import corpus_estimate
from g2g_core.evaluation.project_agreement import AgreementView
from g2g_core.exchange.data_sheet import data_sheet
from g2g_core.exchange.new_projects import create_project
from g2g_core.graphs.graph import Graph, changed_nodes
from g2g_core.llm import chat, trial
from g2g_core.llm.answers import models_of, switch
from g2g_core.metrics.scores import score_graphs
from g2g_core.project import jobs
from g2g_core.project.project import Project
from g2g_core.project.round_record import Request
from g2g_core.review.cards import cards
from g2g_core.rounds.opinions import remove_opinion
from g2g_core.rounds.schedule import reserve_round
from g2g_core.rounds.steps import run_round
from g2g_core.search.view import CorpusView
from tests.llm import stand_in
from tests.llm.conftest import gold
from tests.samples import demo, entry_of, guesses_of, submit, without_graphs

ASKED, NEVER_ASKED = range(51, 91), range(91, 101)


def answer(project, graph_of):
    files = chat.question_files(project)
    return chat.take_replies(project, "big", [stand_in.reply_to(text, graph_of) for text in files.values()])


def shown(project, numbers):
    return [entry_of(project, number).pair.target for number in numbers]


def lf(project, numbers, truth=gold):
    return score_graphs(zip(map(truth, numbers), shown(project, numbers), strict=True), root=False).labelled.f1


@pytest.fixture(scope="session")
def advised_template(built_once, ready_template):
    def build(folder):
        project = Project(shutil.copytree(ready_template / "project", folder / "project"))
        with closing(project.database):
            answer(project, lambda number: None if number in NEVER_ASKED else gold(number))
            run_round(project, reserve_round(project))

    return built_once("advised", build)


@pytest.fixture
def advised(tmp_path, advised_template):
    project = Project(shutil.copytree(advised_template / "project", tmp_path / "advised"))
    with closing(project.database):
        yield project


def test_the_answers_reach_the_graphs_and_the_parsers(ready, advised):
    assert lf(ready, ASKED) < 80 and lf(advised, ASKED) > 95
    assert lf(advised, NEVER_ASKED) > lf(ready, NEVER_ASKED)
    report, found = advised.report(2), guesses_of(advised, 2)
    assert report.silver == list(ASKED) and len(report.trained_on) == 40 and not models_of(advised)[0].awaits_round
    assert all(found[number].advice.by_stand_in for number in ASKED) and not any(found[n].advice for n in NEVER_ASKED)
    # Parsers that had trained on the answers would hardly ever differ from them.
    assert score_graphs(((gold(n), found[n].advice.unadvised) for n in ASKED), root=False).labelled.f1 < 85


def test_review_names_the_model_and_keeps_the_parsers_analysis(advised):
    found = guesses_of(advised, 2)
    for card in cards(advised, ASKED):
        prediction = found[card.id]
        for word in changed_nodes(prediction.advice.unadvised, prediction.graph) - changed_nodes(
            prediction.graph, gold(card.id)
        ):
            if word in prediction.advice.heard:
                first, second, *_ = card.rivals[word]
                assert card.provenance[word] == "Made by big in round 2, not checked" and "big" in first.parsers
                assert UNADVISED in second.parsers
                assert second.arcs == analysis_of(prediction.advice.unadvised.incoming()[word])
    assert sum("big" in said for card in cards(advised, ASKED) for said in card.provenance.values()) > 50


def test_every_figure_includes_it(ready, advised):
    for project in (ready, advised):
        assert corpus_estimate(project).lf == pytest.approx(lf(project, range(1, 101)), abs=4)
    before = corpus_estimate(advised).lf
    submit(advised, 95)
    assert corpus_estimate(advised).lf > before
    words = sum(made_by.name == "big" for number in ASKED for made_by in entry_of(advised, number).provenance)
    sheet = data_sheet(advised)
    assert (
        f"| big | language model | {words} | 40 |" in sheet
        and "model-labelled" in sheet
        and "raised the score" in sheet
    )
    agreement = AgreementView(CorpusView(advised)).current()
    assert agreement.parsers == ["LS", "GGLT", "LINEAR", "big"] and ("LINEAR", "big") in agreement.trend


@pytest.mark.parametrize("withdraw", [lambda one: switch(one, "big", on=False), lambda one: remove_opinion(one, "big")])
def test_a_withdrawn_model_leaves_no_trace(ready, advised, new_round, withdraw):
    withdraw(advised)
    report = new_round(advised)
    assert (report.started_from, report.silver, report.opinions) == (None, [], {})
    assert entry_of(advised, 51).stored.round_id == 3 and guesses_of(advised, 3) == guesses_of(ready, 1)
    assert "big" not in data_sheet(advised)


def test_corrections_go_on_judging_it_by_label(advised, new_round):
    before = advised.report(2).opinions["big"]
    for number in range(51, 81):
        submit(
            advised, number, Graph.of(arc._replace(label="EXP") if arc.label == "AGT" else arc for arc in gold(number))
        )
    after = new_round(advised, Request(force=True)).opinions["big"]
    assert after.judged_on == before.judged_on + 30
    assert after.weights.label.of("AGT") < min(before.weights.label.of("AGT"), after.weights.label.of("PAT")) - 1


@pytest.mark.both_databases
def test_a_tree_target(tmp_path, small, database, new_round):
    def tree(number):
        return Graph.of(
            arc._replace(label=f"{arc.label}{arc.head % 2}") if arc.head else arc for arc in demo()[number - 1].tree
        )

    source = without_graphs(demo()[:70])
    given = [one.with_layer("tree", tree(number)) for number, one in enumerate(source[:50], 1)]
    settings = small.model_copy(update={"method": "linear"})
    project = create_project(tmp_path / "trees", source, prepare(source, given), settings, database=database())
    with closing(project.database):
        new_round(project)
        before = lf(project, range(51, 71), tree)
        jobs.run(project, trial.DRAFTS, trial.reserve_drafts(project), trial.make_drafts)
        answer(project, tree)
        new_round(project, Request(force=True))
        assert before < 85 and lf(project, range(51, 71), tree) > 95


def test_the_command(ready, oracle, tmp_path, monkeypatch, capsys):
    def g2g(*words):
        monkeypatch.setattr(sys, "argv", ["g2g", "ask", str(ready.folder), *map(str, words)])
        with pytest.raises(SystemExit) as stopped:
            main()
        return stopped.value.code or capsys.readouterr().out

    assert "Nothing was sent" in g2g("--url", oracle.url, "--model", "big", "--dry-run", "--yes")
    assert g2g("--url", oracle.url, "--model", "big") and not oracle.requests  # no terminal, and no --yes
    assert "Answers: 5," in g2g("--url", oracle.url, "--model", "big", "--sentences", 5, "--yes")
    folder = tmp_path / "out"
    assert "trial-001.txt" in g2g("--questions", folder, "--model", "chat", "--sentences", 7)
    assert "is not empty" in g2g("--questions", folder)
    for path in (paths := list(folder.iterdir())):
        path.write_text(stand_in.reply_to(path.read_text("utf-8"), gold), "utf-16")
    assert "chat passed its trial" in g2g("--answers", *paths, "--model", "chat", "--yes")
    g2g("--model", "big", "--remove", "--yes")
    assert "switched off" in g2g("--model", "chat", "--off") and "big" not in g2g()
