"""The harness for tests that do a project's operations in a random order.

A test subclasses `Machine`, gives its corpus, and adds Hypothesis rules and invariants. The operations here are plain
methods, so that each machine chooses which to draw and what must hold after them.
"""

import os
import re
import shutil
from dataclasses import replace
from itertools import count
from typing import NamedTuple

from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, run_state_machine_as_test

from g2g_core.conversion.guidelines import load_guideline
from g2g_core.conversion.preparation import prepare
from g2g_core.edits.undo import listed, plan_undo
from g2g_core.exchange.new_projects import create_project
from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.graph import Graph
from g2g_core.graphs.pair import Layers
from g2g_core.models.config import Settings
from g2g_core.project import backups
from g2g_core.project.project import Project
from g2g_core.review.audits import close_audit, newest_sample, start_audit
from g2g_core.review.cards import cards
from g2g_core.review.saves import save
from g2g_core.rounds.rollback import use_round
from g2g_core.search.view import CorpusView
from tests.edits.changing import everything, publish, set_rules
from tests.samples import by, change_to, pair_of

IDS = st.integers(1, 3)
PEOPLE = st.sampled_from(["Ann", "Bob"])
LABELS = st.sampled_from(["AGT", "PAT", "EXP"])


def star(number, words=None, label="dep", target="AGT"):
    """Every word hangs from the one called "top", so an arc that has slipped shows."""
    words = words or ["a", "top", f"b{number}"]
    top = words.index("top") + 1
    arcs = ("0 root 0:ROOT" if word == "top" else f"{top} {label} {top}:{target}" for word in words)
    return pair_of(*(f"{word} X {arc}" for word, arc in zip(words, arcs, strict=True)), name=f"s{number}")


def with_label(graph, word, label):
    """An arc from the root keeps its own."""
    return Graph.of(arc._replace(label=label) if arc.dependent == word and arc.head else arc for arc in graph)


def picked(choices, at):
    return choices[at % len(choices)]


class Decider(NamedTuple):
    kind: str
    name: str
    is_gold: bool


class Machine(RuleBasedStateMachine):
    corpus = (star(1), star(2), star(3))  # only the first one's target is given
    guideline, target_layer = "sdg", "graph"

    @classmethod
    def run(cls, folder, database, *, runs, steps):
        """Each run has a copy of one project. `database` is the fixture of that name."""
        source, guideline = [pair.sentence for pair in cls.corpus], load_guideline(cls.guideline)
        given = Layers("tree", cls.target_layer).converted(cls.corpus[0])
        prepared = prepare(source, [given], guideline=guideline, target_layer=cls.target_layer)
        create_project(folder / "template", source, prepared, Settings()).database.close()
        folders = (folder / str(number) for number in count())
        runs = -(-runs // 4) if database() else runs  # a run on PostgreSQL takes four times as long
        limits = settings(
            max_examples=runs * int(os.environ.get("G2G_MORE_RUNS", "1")),
            stateful_step_count=steps,
            suppress_health_check=list(HealthCheck),
            phases=[Phase.generate],
        )
        run_state_machine_as_test(lambda: cls(folder / "template", folders, database), settings=limits)

    def __init__(self, template, folders, database):
        super().__init__()
        self._folders, self._database = folders, database
        self._open(shutil.copytree(template, next(folders)))
        if url := database():
            self._move(url)
        self.rounds = [0]
        self.start_model()

    def start_model(self):
        """Set up what the invariants compare the project with."""

    def _open(self, folder):
        self.project = Project(folder)
        self.view = CorpusView(self.project)

    def _move(self, url):
        folder = next(self._folders)
        backups.back_up(self.project, folder.with_suffix(".zip"))
        backups.restore(folder.with_suffix(".zip"), folder, url)
        self.project.database.close()
        self._open(folder)

    def teardown(self):
        try:
            assert not list(backups.faults(self.project))
            for stored in everything(self.project):
                assert cards(self.project, [stored.id])
                self.check_history(stored.id)
            self.check_at_the_end()
        finally:
            self.project.database.close()

    def check_history(self, sentence_id):
        """After a run, for each sentence that the project has ever had."""

    def check_at_the_end(self):
        """For what is too slow to check after every step."""

    def who_decided(self):
        """What the project says of each (sentence, word), to compare with a model's plain dictionary."""
        return {
            (entry.id, word): Decider(one.kind, one.name, one.is_gold)
            for entry in self.view.entries()
            for word, one in enumerate(entry.provenance, 1)
        }

    def undoable(self):
        return [one for one in listed(self.project) if not one.obstacle and not self.in_the_way_of(one.record.id)]

    def in_the_way_of(self, change):
        """The change that a refusal to undo this one names, if it is refused."""
        try:
            plan_undo(self.project, change)
        except G2GError as error:
            return int(re.search(r"Undo change (\d+) first", str(error))[1])
        return None

    def last_change(self):
        return listed(self.project)[0].record.id

    def open_audit(self):
        sample = newest_sample(self.project)
        return sample if sample and sample.audit.open else None

    def save(self, entry, pair, kind, person="tester", word=None):
        """As an editor that was opened on `entry` would. A spot save settles `word`."""
        fields = {"settled": [word]} if kind == "spot" else {}
        return save(by(self.project, person), change_to(replace(entry, pair=pair), pair.target, kind, **fields))

    def save_label(self, entry, word, label, kind, person="tester"):
        return self.save(entry, entry.pair.with_target(with_label(entry.pair.target, word, label)), kind, person, word)

    def publish(self, pairs):
        self.rounds.append(publish(self.project, pairs))

    def use_round(self, at):
        use_round(self.project, picked(self.rounds, at))

    def put_rule(self, labels):
        """The one rule, which turns the first label into the second. None leaves no rule."""
        text = "rule r {{ pattern {{ e: H -[{}]-> W }} commands {{ e.label = {} }} }}"
        set_rules(self.project, text.format(*labels) if labels else "")

    def toggle_audit(self, *, may_start):
        if self.open_audit():
            close_audit(self.project)
        elif may_start:
            start_audit(self.project, 20, blind=False, seed=0)

    def go_on_from_a_backup(self):
        self._move(self._database())
