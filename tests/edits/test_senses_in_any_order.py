"""All that decides senses, in any order, against a plain dictionary. Changes to arcs must leave senses alone."""

from itertools import count

import pytest
from hypothesis import strategies as st
from hypothesis.stateful import initialize, invariant, precondition, rule

from g2g_core.exchange.export import export
from g2g_core.exchange.sync import sync
from g2g_core.formats import files
from g2g_core.graphs.senses import senses_in
from g2g_core.patterns.pattern import parse_pattern
from g2g_core.search.groups import NO_SENSE, Ends, grouped
from g2g_core.search.hits import search
from tests.edits.any_order import IDS, Machine, star
from tests.edits.changing import decide, relabel, set_rules, undo
from tests.exchange.colleagues import git, sent, take_in
from tests.predicates import with_sense
from tests.samples import by, entry_of

SENSES, WORD = st.sampled_from(["", "a.01", "a.02", "a.03"]), st.sampled_from((1, 3))
KEYS = [(number, word) for number in (1, 2, 3) for word in (1, 3)]


def sensed(number, sense):
    """The top has a sense too, so that every file has some."""
    return star(number).with_target(star(number).target.with_senses({1: sense, 2: "top.01", 3: sense}))


def corrected(read, number, word, sense):
    one = read[number - 1]
    words = (own.with_misc({"Sense": sense or None}) if at == word else own for at, own in enumerate(one.words, 1))
    return [*read[: number - 1], one.with_words(words), *read[number:]]


class Senses(Machine):
    corpus = (sensed(1, "a.01"), star(2), star(3))

    def start_model(self):
        self.people, self.label, self.copy = (f"Person {number}" for number in count()), "AGT", None
        self.decided = dict.fromkeys(KEYS[:2], ("a.01", "parallel set"))  # each with who made it
        self.predicted, self.ruled, self.last = "", None, None

    def shown(self, key):
        by_rule = self.ruled not in (None, self.predicted)
        return self.decided.get(key, (self.ruled, "r") if by_rule else (self.predicted, ""))

    def put(self, new, *, is_change=False):
        self.last = (self.last_change(), self.decided) if is_change else None
        self.decided = self.decided | new

    @initialize(sense=SENSES)
    def begin(self, sense):
        self.publish_a_round(sense)

    @rule(sense=SENSES)
    def publish_a_round(self, sense):
        pairs = {number: star(number, target=self.label) for number in (2, 3)}
        senses = dict(sensed(2, sense).target.senses)
        self.publish({key: pair.with_target(pair.target.with_senses(senses)) for key, pair in pairs.items()})
        self.predicted = sense

    @rule(sense=st.none() | SENSES)
    def change_the_rule(self, sense):
        command = f"W.Sense = {sense}" if sense else "del_feat W.Sense"
        text = f"rule r {{ pattern {{ H [form=top]; H -> W }} commands {{ {command} }} }}"
        set_rules(self.project, "" if sense is None else text)
        self.ruled = sense

    @rule(number=IDS, word=WORD, sense=SENSES, kind=st.sampled_from(["draft", "spot", "accepted"]))
    def edit(self, number, word, sense, kind):
        entry, person, key = entry_of(self.project, number), next(self.people), (number, word)
        if sense != self.shown(key)[0]:
            self.save(entry, entry.pair.with_target(with_sense(entry.pair.target, word, sense)), kind, person, word)
            whole = [other for other in KEYS if other[0] == number and kind == "accepted"]
            self.put({other: (self.shown(other)[0], person) for other in whole} | {key: (sense, person)})

    @rule(number=IDS, word=WORD, sense=SENSES)
    def decide_a_line(self, number, word, sense):
        text, person = "pattern { V [] }", next(self.people)
        groups, _ = grouped(self.project, search(self.view.entries(), text), parse_pattern(text), Ends("V", "V"), [])
        if sense != self.shown((number, word))[0]:
            lines = [line for line in groups[0].lines if (line.entry.id, line.word) == (number, word)]
            decide(by(self.project, person), lines, sense or NO_SENSE)
            self.put({(number, word): (sense, person)}, is_change=True)

    @rule(number=IDS, word=WORD, sense=SENSES)
    def import_a_correction(self, number, word, sense):
        person, is_other = next(self.people), sense != self.shown((number, word))[0]
        plan = take_in(self.project, corrected(sent(self.project), number, word, sense), person)
        assert len(plan.corrections) == is_other
        if is_other:
            self.put({(number, word): (sense, person)}, is_change=True)

    @rule(number=IDS, word=WORD)
    def correct_through_git(self, number, word):
        if not self.copy:
            self.copy = next(self._folders)
            self.copy.mkdir()
            git(self.copy, "init")
        person, sense = next(self.people), f"a.{next(self.people).split()[1]}"
        sync(self.project, self.copy)
        git(self.copy, "add", "-A")
        git(self.copy, "commit", "--allow-empty", "-m", "Sync")
        [path] = self.copy.rglob("*.conllu")
        files.write(corrected(files.read(path), number, word, sense), path)
        git(self.copy, "commit", "-am", "Correct", by=person)
        sync(self.project, self.copy)
        self.put({(number, word): (sense, person)})

    @precondition(lambda self: self.last)
    @rule()
    def undo_the_last_change(self):
        undo(self.project, self.last[0])
        self.decided, self.last = self.last[1], None

    @rule()
    def rename_the_label(self):
        relabel(self.project, self.label, self.label + "X")
        self.label += "X"

    @precondition(lambda self: not self.copy)
    @rule()
    def restore(self):
        self.go_on_from_a_backup()

    @invariant()
    def each_sense_and_its_maker_are_the_dictionarys(self):
        entries, exported = list(self.view.entries()), list(export(self.project))
        for number, word in KEYS:
            entry = entries[number - 1]
            assert (entry.pair.target.sense_of(word), entry.provenance[word - 1].name) == self.shown((number, word))
            assert senses_in(exported[number - 1]) == dict(entry.pair.target.senses)
            assert entry.pair.target.without_senses() == star(number, target=self.label).target


@pytest.mark.both_databases
def test_senses_are_what_was_decided_in_any_order(tmp_path, database):
    Senses.run(tmp_path, database, runs=6, steps=15)
