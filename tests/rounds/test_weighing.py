import random

from g2g_core.graphs.graph import Graph
from g2g_core.metrics.scores import score_graphs
from g2g_core.project.round_record import Request
from g2g_core.rounds.opinions import imported_sentences, remove_opinion, store_opinion
from g2g_core.rounds.schedule import reserve_round
from g2g_core.rounds.steps import run_round
from tests.samples import demo, entry_of, guesses_of, submit

LABELS = sorted({arc.label for sentence in demo()[:50] for arc in sentence.graph if arc.head})
COVERED, ABSTAINED = range(61, 91), range(91, 101)


def gold(number):
    return demo()[number - 1].graph


def junk(number):
    rng, size = random.Random(number), len(demo()[number - 1].words)
    return Graph.of((rng.randint(1, size), node, rng.choice(LABELS)) for node in range(1, size + 1))


def mislabelled(number):
    return Graph.of(arc._replace(label="PAT" if arc.label == "AGT" else "AGT") for arc in gold(number))


def give(project, name, graph_of):
    store_opinion(project, name, {number: graph_of(number) for number in range(1, 91)}, imported_sentences(project))


def shown(project, numbers):
    return [entry_of(project, number).pair.target for number in numbers]


def lf(project):
    return score_graphs(zip(map(gold, COVERED), shown(project, COVERED), strict=True), root=False).labelled.f1


def again(project):
    """The same parsers each time, so that only the opinions differ."""
    return run_round(project, reserve_round(project, Request(like=1, from_scratch=True, force=True)))


def test_an_opinion_counts_as_far_as_it_has_earned_and_never_in_the_score(trained):
    first, before, lf_before = trained.report(1), shown(trained, range(61, 101)), lf(trained)
    give(trained, "junk", junk)
    give(trained, "copies the answers", lambda number: gold(number) if number <= 50 else junk(number))
    report = again(trained)
    assert [record.weights.counts for record in report.opinions.values()] == [False, False]
    assert [(record.judged_on, record.passed_over) for record in report.opinions.values()] == [(10, 0), (0, 10)]
    assert report.scores == first.scores and shown(trained, range(61, 101)) == before

    remove_opinion(trained, "junk")
    give(trained, "good", gold)
    give(trained, "wrong labels", mislabelled)
    report = again(trained)
    assert report.opinions["good"].weights.label.usual > 2 and report.opinions["wrong labels"].weights.label.most == 0
    assert report.scores == first.scores and lf(trained) > lf_before + 15
    assert shown(trained, ABSTAINED) == before[-10:]
    found = guesses_of(trained, 3)
    assert any(any(found[number].dissent) for number in COVERED) and not any(found[n].dissent for n in ABSTAINED)


def test_an_opinion_on_unreviewed_sentences_earns_its_weight_from_later_corrections(trained):
    store_opinion(trained, "late", {number: gold(number) for number in range(51, 91)}, imported_sentences(trained))
    before = lf(trained)
    for number in range(51, 61):
        submit(trained, number)
    record = run_round(trained, reserve_round(trained, Request(force=True))).opinions["late"]
    assert (record.judged_on, record.weights.counts) == (10, True) and lf(trained) > before + 15
