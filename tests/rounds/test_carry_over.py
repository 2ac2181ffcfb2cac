"""On an easy task a round keeps the graphs that the parsers were sure of. Corrections must spread all the same."""

import shutil
from contextlib import closing
from dataclasses import replace

import pytest

from g2g_core.conversion.preparation import prepare
from g2g_core.edits.bulk import carry_out
from g2g_core.edits.source_updates import plan_release
from g2g_core.edits.sources import source_change
from g2g_core.exchange.new_projects import create_project
from g2g_core.graphs.graph import Graph
from g2g_core.models.config import Settings
from g2g_core.project.project import Project
from g2g_core.project.round_record import Request
from g2g_core.rounds import carry_over
from g2g_core.rounds.schedule import all_rounds, reserve_round
from g2g_core.rounds.steps import run_round
from tests.samples import demo, easy_demo, entry_of, guesses_of, submit, without_graphs

GIVEN = 200


@pytest.fixture
def easy(built_once, tmp_path, monkeypatch):
    def build(folder):
        source = without_graphs(demo())
        project = create_project(folder / "p", source, prepare(source, easy_demo()[:GIVEN]), Settings(method="linear"))
        with closing(project.database):
            run_round(project, reserve_round(project))

    monkeypatch.setattr(carry_over, "_SAMPLE", 60)
    project = Project(shutil.copytree(built_once("easy", build) / "p", tmp_path / "easy"))
    with closing(project.database):
        yield project


def kept(project):
    """The sentences whose predictions are the same in both rounds, to the last digit."""
    first, second = guesses_of(project, 1), guesses_of(project, 2)
    return {number for number in second if first[number] == second[number]}


def relabelled(number, is_meant, label):
    sentence = easy_demo()[number - 1]
    return Graph.of(arc._replace(label=label) if is_meant(sentence, arc) else arc for arc in sentence.graph)


def having(is_meant):
    numbered = enumerate(easy_demo()[GIVEN:], GIVEN + 1)
    return [number for number, sentence in numbered if any(is_meant(sentence, arc) for arc in sentence.graph)]


def test_only_sure_sentences_keep_their_graphs_and_the_round_says_so(easy, new_round):
    submit(easy, GIVEN + 1, easy_demo()[GIVEN].graph)
    report, first = new_round(easy), guesses_of(easy, 1)
    assert report.converted == len(guesses_of(easy, 2)) == len(demo()) - GIVEN - 1
    assert report.converted / 3 < report.carried_over <= len(kept(easy)) < report.converted
    assert all(min(first[number].confidence) >= 0.7 for number in kept(easy))
    assert f"{report.carried_over} sure sentences keep the graphs of round 1" in str(all_rounds(easy)[-1].job.log)


def test_a_correction_of_a_rare_word_reaches_the_sure_sentences_that_have_it(easy, new_round, monkeypatch):
    def is_meant(sentence, arc):
        return sentence.word(arc.dependent).lemma == "she" and arc.label == "NSUBJ"

    monkeypatch.setattr(carry_over, "_ONE_IN", 100)  # the demo is small
    corrected, *others = having(is_meant)
    assert any(min(guesses_of(easy, 1)[number].confidence) >= 0.7 for number in others)
    submit(easy, corrected, relabelled(corrected, is_meant, "AMOD"))
    assert new_round(easy).carried_over and kept(easy).isdisjoint(others)


def test_a_change_to_something_common_has_everything_converted(easy, new_round):
    def is_meant(sentence, arc):
        return sentence.word(arc.dependent).lemma == "the"

    for number in having(is_meant)[:55]:
        submit(easy, number, relabelled(number, is_meant, "AMOD"))
    report = new_round(easy, Request(force=True))
    assert report.started_from == 1 and not report.carried_over


def mend_gold(project):
    number = next(number for number in range(1, GIVEN) if not entry_of(project, number).stored.held_out)
    submit(project, number, relabelled(number, lambda _, arc: arc.head, "AMOD"))


def update_source(project):
    *others, last = without_graphs(demo())
    retagged = replace(last, words=(last.words[0]._replace(upos="X"), *last.words[1:]))
    carry_out(project, source_change(project, plan_release(project, [*others, retagged])))


@pytest.mark.parametrize("change", [mend_gold, update_source])
def test_nothing_is_kept_that_rests_on_what_is_gone(easy, new_round, change):
    change(easy)
    report = new_round(easy, Request(force=True))
    assert report.started_from == 1 and not report.carried_over
