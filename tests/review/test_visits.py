"""Queues, and what Review holds at each step of one."""

import pytest

from g2g_core.active.plan import Plan
from g2g_core.graphs.errors import G2GError
from g2g_core.project.project import Project
from g2g_core.review.audits import newest_sample, start_audit
from g2g_core.review.cards import cards
from g2g_core.review.evidence import DecidedPlaces
from g2g_core.review.history import entry_to_inspect, opinions_in_round
from g2g_core.review.queues import Queue, disputed_queue, keep_queue, kept_queue
from g2g_core.review.visits import first_sentence, linked_queue, prefetch
from g2g_core.rounds.queue_order import set_plan
from g2g_core.store import predictions, queues
from tests.samples import guesses_of


@pytest.mark.both_databases
def test_the_queues_opened_last_are_kept(project, monkeypatch):
    monkeypatch.setattr(queues, "_KEPT", 2)
    first, second, third = (Queue(f"{title}\0", [60, 55], {60: [3, 1]}, True, 1) for title in "abc")
    names = [keep_queue(project, queue) for queue in (first, second, first, third)]
    assert [kept_queue(Project(project.folder), name) for name in names[2:]] == [first, third]
    for name in (names[1], "\0"):
        with pytest.raises(G2GError, match="no longer kept"):
            kept_queue(project, name)


def test_a_queue_goes_on_where_it_was_left(project):
    queue = Queue("Mine", [70, 60, 80])
    assert first_sentence(project, queue, "") == 70
    assert prefetch(project, DecidedPlaces(project), queue, 60, changed=[], trail=[70]).upcoming == [80]
    assert prefetch(project, DecidedPlaces(project), queue, 5, changed=[], trail=[70, 60, 61]).upcoming == [60, 80]


def test_a_disputed_label_and_a_focus_mark_their_words(trained):
    guesses = guesses_of(trained, 1)

    def arcs(number):
        return [{arc for arc in graph if arc.label == "FEAT"} for graph in guesses[number].members.values()]

    queue = kept_queue(trained, linked_queue(trained, "", "FEAT"))
    assert queue.ids
    for card in cards(trained, queue.ids, queue):
        assert set(card.marked) == {arc[1] for arc in set.union(*arcs(card.id)) - set.intersection(*arcs(card.id))}
    assert not any(card.marked for card in cards(trained, queue.ids))
    set_plan(trained, Plan(labels=("FEAT",)))
    for card in cards(trained, queue.ids):
        assert set(card.marked) >= {arc.dependent for arc in set.union(*arcs(card.id))}
        assert card.marked[0] in guesses[card.id].disputed_words()
    start_audit(trained, 20, blind=False, seed=0)
    assert set(disputed_queue(trained, "FEAT").ids) == set(queue.ids) - set(newest_sample(trained).waiting)


def test_an_earlier_rounds_queue_shows_that_rounds_parsers(trained):
    entry = entry_to_inspect(trained, 60)
    later = type(entry)(entry.stored._replace(round_id=2), entry.pair)
    with trained.database.reading() as transaction:
        members = predictions.of_sentence(transaction, 1, 60).members
    assert opinions_in_round(trained, later, 1)[1] == members != opinions_in_round(trained, later, None)[1]
