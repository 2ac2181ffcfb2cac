import pytest

from g2g_core.active.plan import Plan
from g2g_core.graphs.graph import Graph, changed_nodes
from g2g_core.graphs.validation import violations
from g2g_core.project.round_record import Request
from g2g_core.review.audits import newest_sample, start_audit
from g2g_core.review.cards import cards
from g2g_core.review.queues import Queue
from g2g_core.review.saves import Draft, Spot, save
from g2g_core.review.suggestions import Suggester
from g2g_core.rounds import steps
from g2g_core.rounds.queue_order import set_plan
from g2g_core.rounds.schedule import reserve_round
from tests.samples import demo, entry_of, submit

LATER = range(81, 101)


def articles(number):
    return {node for node, word in enumerate(demo()[number - 1].words, 1) if word.lemma == "the"}


def relabelled(project, suggester):
    """The cards, by id, in which an article has the label that `teach` gives it."""
    found = cards(project, LATER, suggester=suggester)
    return {
        card.id: card
        for card in found
        if any(word in articles(card.id) and label == "SCO" for _, word, label in card.document.target)
    }


def teach(project, kind="accepted"):
    for number in [one for one in range(51, 81) if articles(one)][:6]:
        graph = Graph.of(a._replace(label="SCO") if a[1] in articles(number) else a for a in demo()[number - 1].graph)
        assert submit(project, number, graph, kind).outcome == "saved"


@pytest.mark.both_databases
def test_a_correction_reaches_the_next_sentences_and_only_review_sees_that(trained):
    suggester, before = Suggester(trained), [entry_of(trained, number) for number in LATER]
    assert cards(trained, LATER, suggester=suggester) == cards(trained, LATER) and not relabelled(trained, suggester)
    teach(trained)
    found = relabelled(trained, suggester)
    assert len(found) > 0.7 * sum(bool(articles(number)) for number in LATER)
    assert found == relabelled(trained, Suggester(trained))  # as after a restart
    assert before == [entry_of(trained, number) for number in LATER]
    for number, card in found.items():
        pair = entry_of(trained, number).pair
        changed = changed_nodes(pair.target, graph := Graph.of(card.document.target))
        assert not violations(pair.with_target(graph), trained.guideline) and changed <= set(card.doubtful)
        assert {card.provenance[word] for word in changed} == {"Suggested by recent corrections, not checked"}
    assert cards(trained, LATER, Queue("Hits", [*LATER]), suggester=suggester) == cards(trained, LATER, Queue("", []))

    start_audit(trained, 20, seed=1)
    drawn = set(newest_sample(trained).waiting)
    assert drawn & found.keys() and relabelled(trained, suggester).keys() == found.keys() - drawn
    teach(trained, "draft")
    assert not relabelled(trained, suggester)


def test_a_suggestion_that_someone_leaves_alone_is_not_their_work(trained):
    teach(trained)
    set_plan(trained, Plan(spot=True))
    drafted, spotted, *_ = relabelled(trained, Suggester(trained)).values()
    about = {"writer": "tab", "round": 1}
    save(trained, Draft(number=1, sentence=drafted.id, document=drafted.document, **about))
    entry = entry_of(trained, drafted.id)
    assert entry.pair.target == Graph.of(drafted.document.target) and {one.kind for one in entry.provenance} == {
        "round"
    }
    save(trained, Spot(number=2, sentence=spotted.id, document=spotted.document, settled=spotted.doubtful, **about))
    entry = entry_of(trained, spotted.id)
    assert entry.pair.target == Graph.of(spotted.document.target)
    assert {word for word, one in enumerate(entry.provenance, 1) if one.is_gold} == set(spotted.doubtful)


def test_a_running_round_s_graphs_are_offered_until_it_fails(trained, monkeypatch):
    suggester, seen = Suggester(trained), []

    def meanwhile(*_):
        seen.extend(card.reason for card in cards(trained, LATER, suggester=suggester))
        raise KeyboardInterrupt

    monkeypatch.setattr(steps, "rank", meanwhile)
    with pytest.raises(KeyboardInterrupt):
        steps.run_round(trained, reserve_round(trained, Request(force=True)))
    assert any("Suggested by round 2, which is still running" in reason for reason in seen)
    assert cards(trained, LATER, suggester=suggester) == cards(trained, LATER)
