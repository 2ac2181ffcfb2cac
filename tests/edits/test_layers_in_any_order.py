"""All that decides words, in any order, against a plain dictionary of who decided each one.

The words never change here, so the dictionary tells each one's label and provenance exactly. Each step is by a new
person, so that no two decisions look alike.
"""

from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

import pytest
from hypothesis import strategies as st
from hypothesis.stateful import initialize, invariant, precondition, rule

from g2g_core.edits.undo import listed
from g2g_core.exchange.sync import sync
from g2g_core.formats import files
from g2g_core.project.double_share import set_double_share
from g2g_core.project.people import Person
from g2g_core.review.audits import close_audit, start_audit
from g2g_core.review.saves import save
from tests.edits.any_order import IDS, Machine, picked, star, with_label
from tests.edits.changing import decide, groups_of, relabel, rewrite, undo
from tests.exchange.colleagues import fates, git, sent, take_in
from tests.samples import by, change_to, entry_of, submit

NUMBERS, WORDS, TOP = (1, 2, 3), (1, 2, 3), 2
WORD, PICK = st.sampled_from((1, 3)), st.integers(0, 11)


@dataclass(eq=False)
class Label:
    """A label where it was once written. Unlike the project, the model rewrites them all at each rename."""

    name: str
    before: dict = field(default_factory=dict)  # its name before each rename that it has been through


class Word(NamedTuple):
    label: Label
    kind: str
    name: str = ""
    is_gold: bool = False
    rewritten: bool = False

    @property
    def said(self):
        return self.label.name, *self[1:]


class Export(NamedTuple):
    read: list
    shown: dict  # each word's label
    decided: dict
    merges: dict  # that stood then


class Layers(Machine):
    def start_model(self):
        self.labels, self.renames, self.changes = [], {}, {}
        self.names, self.fresh = ["AGT", "PAT", "EXP", "LOC"], (f"NEW{number}" for number in count())
        self.people = (f"Person {number}" for number in count())
        self.predicted = self.rule = self.file = self.copy = None
        given = {word: self.label("ROOT" if word == TOP else "AGT") for word in WORDS}
        self.decided = {(1, word): Word(label, "given file", "parallel set", True) for word, label in given.items()}

    def label(self, name):
        self.labels.append(Label(name))
        return self.labels[-1]

    def pick(self, at):
        return picked(self.names, at)

    def shown(self, key):
        """The dictionary's word, or else the rule's, or else the round's."""
        if key in self.decided or key[1] == TOP:
            return self.decided.get(key, Word(Label("ROOT"), "round"))
        if self.rule and self.rule[0].name == self.predicted.name != self.rule[1].name:
            return Word(self.rule[1], "rule", "r")
        return Word(self.predicted, "round")

    def checked(self, key, name, person, kind="person"):
        """A word that is gold already, and is confirmed, keeps its label's past."""
        old = self.shown(key)
        return Word(old.label if old.is_gold and old.label.name == name else self.label(name), kind, person, True)

    def accepted(self, number, person, names=(), kind="person"):
        names = {word: self.shown((number, word)).label.name for word in WORDS} | dict(names)
        return {(number, word): self.checked((number, word), name, person, kind) for word, name in names.items()}

    def note_change(self, new):
        """A change is the words that it changed, from what to what. None stands for a word that nobody decided."""
        self.changes[self.last_change()] = {key: (self.decided.get(key), word) for key, word in new.items()}
        self.put(new)

    def put(self, new):
        self.decided = {key: word for key, word in (self.decided | new).items() if word}

    @initialize(merges=st.booleans())
    def begin_with_all_three_layers_and_a_rename(self, merges):
        self.publish_a_round(0)
        self.change_the_rule((0, 1))
        self.edit(2, 1, "spot", 2)
        self.export()
        self.rename(0, 2 if merges else None)
        self.rewrite_a_label(0, 1, overrule=merges)

    @rule(at=PICK)
    def publish_a_round(self, at):
        self.predicted = self.label(self.pick(at))
        self.publish({number: star(number, target=self.pick(at)) for number in (2, 3)})

    @rule(picks=st.none() | st.tuples(PICK, PICK))
    def change_the_rule(self, picks):
        names = picks and [self.pick(at) for at in picks]
        if names and names != (self.rule and [label.name for label in self.rule]):
            self.put_rule(None)  # twice, since a rule that is back at once counts as the same rule
            self.put_rule(("LOC", "ROOT"))
            self.put_rule(names)
            self.rule = [self.label(name) for name in names]
        elif not names:
            self.put_rule(None)
            self.rule = None

    @rule(number=IDS, word=WORD, kind=st.sampled_from(["draft", "spot", "accepted", "taken back"]), at=PICK)
    def edit(self, number, word, kind, at):
        entry, name, person, key = entry_of(self.project, number), self.pick(at), next(self.people), (number, word)
        is_other = name != self.shown(key).label.name
        if kind == "taken back" and is_other:
            for step, graph in enumerate((with_label(entry.pair.target, word, name), entry.pair.target)):
                save(by(self.project, person), change_to(entry, graph, "draft", writer=person, number=step))
        elif kind == "accepted" or (kind == "spot" and not entry.accepted) or (kind == "draft" and is_other):
            assert self.save_label(entry, word, name, kind, person).outcome == "saved"
            one = {key: Word(self.label(name), "person", person, kind == "spot")}
            self.put(self.accepted(number, person, {word: name}) if kind == "accepted" else one)

    @rule(number=IDS, word=WORD, at=st.none() | PICK)
    def decide_a_line(self, number, word, at):
        groups, name = groups_of(self.project, "pattern { H -> W }"), None if at is None else self.pick(at)
        lines = [line for group in groups for line in group.lines if (line.entry.id, line.word) == (number, word)]
        decide(by(self.project, person := next(self.people)), lines, name)
        old = self.shown((number, word))
        if not old.is_gold or old.rewritten or name not in (None, old.label.name):
            self.note_change({(number, word): Word(self.label(name or old.label.name), "person", person, True)})

    @rule(old=PICK, new=PICK, overrule=st.booleans())
    def rewrite_a_label(self, old, new, overrule):
        old, new = self.pick(old), self.pick(new)
        rewrite(self.project, f"pattern {{ H -[{old}]-> W }}", new, overrule=overrule)
        words = {(number, word): self.shown((number, word)) for number in NUMBERS for word in WORDS}
        found = {
            key: word._replace(label=self.label(new), rewritten=True)
            for key, word in words.items()
            if word.label.name == old != new and (overrule or word.kind not in ("person", "two people"))
        }
        if found:
            self.note_change(found)

    @rule(at=PICK, into=st.none() | PICK)
    def rename(self, at, into):
        old, new = self.pick(at), next(self.fresh) if into is None else self.pick(into)
        if old == new or old == "LOC":
            return
        relabel(self.project, old, new)
        self.renames[change := self.last_change()] = old, new, self.names
        self.names = list(dict.fromkeys(new if name == old else name for name in self.names))
        for label in self.labels:
            label.before[change], label.name = label.name, new if label.name == old else label.name

    def exported(self, read):
        shown = {(number, word): self.shown((number, word)).label.name for number in NUMBERS for word in WORDS}
        merges = {change: new for change, (_, new, names) in self.renames.items() if new in names}
        return Export(read, {key: self.label(name) for key, name in shown.items()}, self.decided, merges)

    def corrected(self, read, number, word, name):
        graph = with_label(read[number - 1].layer(self.target_layer), word, name)
        return [one.with_layer(self.target_layer, graph) if at == number else one for at, one in enumerate(read, 1)]

    @rule()
    def export(self):
        self.file = self.exported(sent(self.project))

    @precondition(lambda self: self.file)
    @rule(number=IDS, word=WORD, at=PICK, accept=st.booleans(), is_taken_back=st.booleans())
    def import_a_correction(self, number, word, at, accept, is_taken_back):
        file, name, person, key = self.file, self.pick(at), next(self.people), (number, word)
        assert not take_in(self.project, file.read, person, accept=True).corrections  # whatever has happened since
        labels = {arc.label for arc in file.read[number - 1].layer(self.target_layer)}
        if name in {*labels, file.shown[key].name, self.shown(key).label.name}:
            return
        plan = take_in(self.project, self.corrected(file.read, number, word, name), person, accept=accept)
        now, then = self.decided.get(key), file.decided.get(key)
        if now and now is not then and (fates(plan) == {number: "conflict"} or not then or now.said != then.said):
            assert fates(plan) == {number: "conflict"}
            assert not any(made_by.is_gold for made_by in entry_of(self.project, number).provenance)
            undo(self.project)
            return
        new = (accept and self.checked_from(file, key, name, person)) or {key: Word(self.label(name), "person", person)}
        before = {other: self.decided.get(other) for other in new}
        self.note_change(new)
        if is_taken_back:
            take_in(self.project, file.read, person, accept=accept)
            self.note_change(before)

    def checked_from(self, file, key, name, person):
        """The whole sentence as its colleague saw it. None if it has other words by now that nobody has checked."""
        new = {key: Word(self.label(name), "person", person, True)}
        ambiguous = {label for change, label in file.merges.items() if change not in self.renames}
        for other in {(key[0], word) for word in WORDS} - {key}:
            ours, theirs = self.shown(other), file.shown[other]
            if ours.label.name == theirs.name:
                new[other] = Word(ours.label if ours.is_gold else theirs, "person", person, True)
            elif not ours.is_gold:
                if other in self.decided or theirs.name in ambiguous:
                    return None
                new[other] = Word(theirs, "person", person, True)
        return new

    @rule(number=IDS, word=WORD, at=PICK, is_restored=st.booleans())
    def sync_a_commit(self, number, word, at, is_restored):
        """A restore in between makes the project forget a rule, and the commit that had its graphs."""
        name, person, key = self.pick(at), next(self.people), (number, word)
        if not self.copy:
            git(self.project.folder.parent, "init", copy := self.project.folder.with_suffix(".git"))
            self.copy = copy
        assert not sync(self.project, self.copy).taken_in.corrections
        if is_restored:
            forgotten = self.project
            self.go_on_from_a_backup()
            self.in_a_copy(
                forgotten, lambda: (self.put_rule((self.predicted.name, name)), sync(self.project, self.copy))
            )
            assert not sync(self.project, self.copy).taken_in.corrections
        elif name != self.shown(key).label.name:
            [path] = self.copy.glob("input*")
            files.write(self.corrected(files.read(path), number, word, name), path)
            git(self.copy, "commit", "-am", "Correct", by=person)
            found = fates(sync(self.project, self.copy).taken_in)
            if found == {number: "conflict"}:  # git cannot tell which of two versions with equal lines was seen
                assert key in self.decided
                undo(self.project)
            else:
                assert found == {number: "draft"}
                self.note_change({key: Word(self.label(name), "person", person)})

    def in_a_copy(self, project, work):
        own = self.project
        self._open(project.folder)
        work()
        self.project.database.close()
        own.database.close()
        self._open(own.folder)

    @rule(word=WORD, at=PICK, is_finished=st.booleans())
    def audit_blind(self, word, at, is_finished):
        if all(entry_of(self.project, number).accepted for number in NUMBERS):
            return
        start_audit(self.project, 20, seed=0)
        number, name, person = self.open_audit().waiting[0], self.pick(at), next(self.people)
        graph = with_label(entry_of(self.project, number).pair.target, word, name)
        submit(self.project, number, graph.within(2), "draft", person)
        if is_finished:
            submit(self.project, number, graph, author=person)
            self.put(
                {
                    key: one._replace(label=self.label(one.label.name))
                    for key, one in self.accepted(number, person, {word: name}).items()
                }
            )
        close_audit(self.project)

    @rule(at=PICK, agree=st.booleans())
    def annotate_twice(self, at, agree):
        set_double_share(self.project, 1)
        if number := next((one.id for one in self.view.entries() if entry_of(self.project, one.id).stored.twice), None):
            people, graph = [next(self.people) for _ in range(3)], star(number, target=self.pick(at)).target
            for person, own in zip(people, (graph, graph if agree else with_label(graph, 1, "TIME")), strict=False):
                submit(self.project.acting_as(Person(person, "annotator")), number, own)
            if not agree:
                ruling = change_to(entry_of(self.project, number), graph, adjudicating=True)
                save(by(self.project, people[2]), ruling)
                self.save(
                    entry := entry_of(self.project, number), entry.pair, "accepted", people[2]
                )  # ends the approval
            names = {arc.dependent: arc.label for arc in graph}
            who = (f"{people[0]} and {people[1]}", "two people") if agree else (people[2], "person")
            self.put({(number, word): Word(self.label(name), who[1], who[0], True) for word, name in names.items()})
        set_double_share(self.project, 0)

    @rule(at=PICK)
    def undo_a_change(self, at):
        if not (found := [one.record.id for one in listed(self.project) if not one.obstacle]):
            return
        words = self.changes.get(change := picked(found, at), {})
        later = [other for other, its in self.changes.items() if other > change and its.keys() & words.keys()]
        assert self.in_the_way_of(change) == max(later, default=None)
        if later:
            return
        undo(self.project, change)
        self.changes.pop(change, None)
        self.put({key: before for key, (before, after) in words.items() if self.decided.get(key) is after})
        if change in self.renames:
            old, new, self.names = self.renames.pop(change)
            for label in self.labels:
                label.name = label.before.get(change, old if label.name == new not in self.names else label.name)

    @invariant()
    def each_word_has_the_label_and_the_maker_that_the_dictionary_says(self):
        for entry in self.view.entries():
            labels = {word: label for _, word, label in entry.pair.target}
            for word, one in enumerate(entry.provenance, 1):
                found = labels[word], one.kind, one.name, one.is_gold, one.rewritten
                assert found == self.shown((entry.id, word)).said, (entry.id, word)
            assert not entry.accepted or all(one.is_gold for one in entry.provenance)


class TreeLayers(Layers):
    target_layer = "tree"


@pytest.mark.both_databases
def test_who_decided_each_word_holds_in_any_order(tmp_path, database):
    Layers.run(tmp_path, database, runs=8, steps=25)


@pytest.mark.both_databases
def test_and_with_a_tree_as_the_target(tmp_path, database):
    TreeLayers.run(tmp_path, database, runs=4, steps=25)
