"""Why this arc: precedents, and the rivals that come from them."""

import random

from g2g_core.active.precedents import Precedents, Surroundings
from g2g_core.active.rivals import rivals
from g2g_core.graphs.graph import Graph
from g2g_core.graphs.guideline import TREE_RULES, Rules
from g2g_core.graphs.prediction import Prediction
from g2g_core.review.audits import close_audit, newest_sample, start_audit
from g2g_core.review.evidence import DecidedPlaces
from g2g_core.review.saves import save
from g2g_core.review.visits import prefetch
from g2g_core.store import sentences
from tests.samples import ANN, change_to, demo, demo_pairs, entry_of, pair_of, submit


def subject(form, verb, deps):
    return pair_of(f"{form} NOUN 2 nsubj {deps}", f"{verb} VERB 0 root 0:ROOT")


def whole(pair):
    return pair, range(1, len(pair.sentence.words) + 1)


def index_of(pairs):
    index = Precedents()
    index.update({number: whole(pair) for number, pair in pairs.items()})
    return index


def test_the_closest_places_come_first_and_an_odd_one_is_not_crowded_out():
    pairs = [subject("cats", "sleep", "2:ODD"), *[subject("cats", "sleep", "2:EXP")] * 9, subject("cats", "eat", "_")]
    index = index_of(dict(enumerate(pairs)))

    def alike(form, verb, hidden=()):
        found = index.most_alike(Surroundings(subject(form, verb, "_")), 2, 1, hidden)
        return [(place.label, likeness) for place, likeness in found[:2]]

    assert alike("dogs", "sleep") == [("EXP", "the same head"), ("ODD", "the same head")]
    assert alike("cats", "eat") == [("", "the same words"), ("EXP", "the same word")]
    assert alike("cats", "eat", range(11)) == []


def test_an_index_that_was_changed_is_as_one_made_anew():
    rng, pairs, index, kept = random.Random(0), demo_pairs(0, 30), Precedents(), {}
    for _ in range(40):
        batch = {number: rng.choice([*pairs, *[None] * 8]) for number in rng.sample(range(12), 3)}
        index.update({number: whole(pair) if pair else (ANN, ()) for number, pair in batch.items()})
        for number, pair in batch.items():
            if kept.get(number) != pair:
                kept.pop(number, None)
                kept |= {number: pair} if pair else {}
    anew = index_of(kept)
    for around in map(Surroundings, pairs):
        assert index.votes(around, 2, (), ()) == anew.votes(around, 2, (), ())


def test_a_precedent_is_a_rival_even_where_the_parsers_are_sure():
    sure, votes = Prediction(ANN.target, (1, 1, 1, 1)), {3: {(4, "SCO"): 0.8, (2, "mDEPD"): 0.3}, 4: {}}
    found = rivals(sure, TREE_RULES, votes)
    assert [rival.arcs for rival in found[3]] == [((4, "mDEPD"),), ((4, "SCO"),), ((2, "mDEPD"),)] and 4 not in found
    assert [(rival.probability, rival.from_precedents) for rival in found[3][:2]] == [(None, False), (None, True)]
    assert [rival.from_precedents for rival in rivals(sure, Rules(), votes)[4]] == [False, False]
    assert ((2, "mDEPD"), (4, "mDEPD")) in [rival.arcs for rival in rivals(sure, Rules(), votes)[3]]


def test_only_what_people_decided_and_may_see_is_a_precedent(team):
    project, decided = team.lead, DecidedPlaces(team.lead)

    def cited():
        hands = [prefetch(project, decided, None, number, changed=[], trail=[]) for number in range(1, 101, 4)]
        return {(one.sentence, one.word) for hand in hands for arc in hand.evidence for one in arc.precedents}

    def sentences_cited():
        return {number for number, _ in cited() if number > 50}

    assert cited() and not sentences_cited()
    with project.database.writing() as transaction:
        sentences.change(transaction, {62: {"twice": True}})
    submit(team.one, 62)
    submit(project, 63, kind="draft")
    submit(project, 64)
    entry = entry_of(project, 66)
    last = len(entry.pair.sentence.words)
    assert save(project, change_to(entry, entry.pair.target, "spot", settled=[last])).outcome == "saved"
    assert sentences_cited() == {64, 66} and {word for number, word in cited() if number == 66} == {last}
    submit(project, 64, Graph(), kind="draft")
    assert sentences_cited() == {66}

    start_audit(project, 20, blind=False, seed=0)
    drawn = next(number for number in newest_sample(project).waiting if number != 62)
    assert prefetch(project, decided, None, drawn, changed=[], trail=[]).evidence == []
    submit(project, drawn)
    assert drawn not in sentences_cited()
    close_audit(project)
    assert drawn in sentences_cited()


def test_a_mended_precedent_leaves_the_rivals_at_once(trained):
    decided, gold = DecidedPlaces(trained), demo()[49].graph

    def offered():
        card = prefetch(trained, decided, None, 60, changed=[], trail=[]).cards[0]
        return {label for found in card.rivals.values() for rival in found for _, label in rival.arcs}

    assert "dMATL" not in offered()
    submit(trained, 50, Graph.of(arc._replace(label="dMATL") if arc.head else arc for arc in gold))
    assert "dMATL" in offered()
    submit(trained, 50, gold)
    assert "dMATL" not in offered()
