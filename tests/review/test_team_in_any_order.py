"""Blind audits, double annotation and releases in a random order. The oracle is a dictionary of who accepted what."""

import random
from contextlib import closing
from dataclasses import replace

import pytest

from g2g_core.conversion.preparation import prepare
from g2g_core.exchange.export import export
from g2g_core.exchange.new_projects import create_project
from g2g_core.exchange.release import make_release
from g2g_core.formats import files
from g2g_core.graphs.graph import Graph
from g2g_core.project import accounts, backups
from g2g_core.project.double_share import set_double_share, stop_waiting
from g2g_core.project.people import Person
from g2g_core.review import audits
from g2g_core.review.cards import cards
from tests.edits.changing import add
from tests.samples import demo, entry_of, submit, without_graphs

STEPS = ["accept"] * 6 + ["draw"] * 3 + ["audit", "audit", "share", "stop waiting", "add", "release", "release"]


@pytest.mark.both_databases
@pytest.mark.parametrize("layer", ["graph", "tree"])
def test_only_what_people_accepted_is_gold_and_nothing_moves(tmp_path, small, database, layer):
    rng, source = random.Random(layer), without_graphs(demo()[:100])
    truth = demo()[:100]
    if layer == "tree":
        truth = [replace(one, tree=Graph.of((d - 1, d, "next") for _, d, _ in one.tree)) for one in source]
    size, numbers = 70, {one.id: number for number, one in enumerate(source, 1)}
    project = create_project(
        tmp_path / "p", source[:size], prepare(source[:size], truth[:20]), small, database=database()
    )
    roles = {"lead": "lead", "one": "annotator", "two": "annotator"}
    for name, role in roles.items():
        accounts.add_account(project, name, role, None)
    lead, *people = (project.acting_as(Person(*both)) for both in roles.items())
    gold = dict.fromkeys(range(1, 21), "parallel set")
    waiting, parts, hidden = {}, {}, set()

    with closing(project.database):
        for step in (step for _ in range(2) for step in rng.sample(STEPS, len(STEPS))):
            person = rng.choice(people)
            name, unchecked = person.person.name, set(range(1, size + 1)) - gold.keys()
            number = rng.choice(sorted(rng.choice([hidden, waiting, unchecked]) or unchecked))
            if step == "accept":
                is_twice = entry_of(project, number).stored.twice
                assert submit(person, number, truth[number - 1].layer(layer)).outcome == "saved"
                if not is_twice:
                    gold[number] = name
                elif waiting.setdefault(number, name) != name:
                    gold[number] = f"{waiting.pop(number)} and {name}"
            elif step == "draw" and (free := sorted(hidden - waiting.keys())):
                submit(person, free[0], Graph(truth[free[0] - 1].layer(layer).arcs[:1]), "draft")
            elif step == "audit" and hidden:
                audits.close_audit(lead)
                hidden = set()
            elif step == "audit":
                audits.start_audit(lead, 20, seed=number)
                hidden = set(audits.newest_sample(lead).waiting)
                assert not any(card.document.target for card in cards(person, hidden))
            elif step == "share":
                set_double_share(lead, rng.choice([0.5, 1]))
            elif step == "stop waiting":
                ended = {one: waiting.pop(one) for one in waiting.keys() - hidden}
                assert stop_waiting(lead) == len(ended)
                gold |= ended
            elif step == "add":
                add(lead, source[size : (size := size + 10)])
            elif step == "release":
                made = make_release(lead)
                now = {one.id: at.stem for at in made.files if at.suffix == ".conllu" for one in files.read(at)}
                assert parts.items() <= now.items() and all(numbers[one] in gold for one in now if now[one] == "test")
                parts = now
            hidden -= gold.keys()

            exported = list(export(lead))
            assert {at + 1 for at in prepare(source[:size], exported, target_layer=layer).given} == gold.keys()
            assert {number: entry_of(project, number).author for number in gold} == gold
            assert {numbers[one.id] for one in exported if one.comment("g2g_status") == "waiting"} == waiting.keys()
            assert all(len(one.layer(layer)) >= len(one.words) for one in exported)
            assert {numbers[one.id] for one in export(person)} == set(range(1, size + 1)) - hidden
        assert not list(backups.faults(project)) and len(gold) > 23
