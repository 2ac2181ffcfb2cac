"""Edits, decisions, rounds, rules, renames, imports and undos in any order, against a plain model of who decided what.

The words never change here, so the model can tell each one's label and provenance exactly.
"""

from dataclasses import dataclass, field, replace
from itertools import count

from hypothesis import strategies as st
from hypothesis.stateful import initialize, invariant, rule

from g2g_core.edits.bulk import carry_out
from g2g_core.exchange.imports import import_change, plan_import
from tests.edits.any_order import IDS, PEOPLE, Machine, picked, star, with_label
from tests.edits.changing import decide, groups_of, relabel, undo
from tests.exchange.colleagues import fates, sent
from tests.samples import by, entry_of

WORDS = (1, 3)  # beside the top
WORD, PICK = st.sampled_from(WORDS), st.integers(0, 11)
BY_ROUND, BY_RULE = ("round", "", False), ("rule", "r", False)


@dataclass(eq=False)
class Written:
    """A label where it was once stored. Unlike the project, the model rewrites them all at each rename."""

    name: str
    before: dict = field(default_factory=dict)  # each rename that it has been through


@dataclass(eq=False)
class Work:
    words: dict  # each one's label and maker; the others follow rounds and rules
    status: str
    change: int | None = None


class Layers(Machine):
    def start_model(self):
        self.written, self.renames = [], {}
        self.names, self.fresh = ["AGT", "PAT", "EXP", "LOC"], (f"NEW{number}" for number in count())
        self.work = {number: [Work({}, "unreviewed")] for number in (1, 2, 3)}
        self.note(1, dict.fromkeys(WORDS, ("AGT", ("given file", "parallel set", True))), "accepted")
        self.predicted = self.rule = self.file = None
        self.sent_out = {number: [] for number in self.work}

    def write(self, name):
        self.written.append(Written(name))
        return self.written[-1]

    def note(self, number, words, status, change=None):
        own = {word: (self.write(name), made_by) for word, (name, made_by) in words.items()}
        self.work[number].append(Work(own, status, change))

    def pick(self, at):
        return picked(self.names, at)

    def expected(self, number):
        below = self.predicted.name, BY_ROUND
        if self.rule and self.rule[0].name == below[0] != self.rule[1].name:
            below = self.rule[1].name, BY_RULE
        return dict.fromkeys(WORDS, below) | self.own(number)

    def own(self, number):
        return {word: (label.name, made_by) for word, (label, made_by) in self.work[number][-1].words.items()}

    def status(self, number):
        return self.work[number][-1].status

    def reopened(self, number):
        """A draft takes back the checking of an accepted sentence."""
        stays = self.status(number) != "accepted"
        return {
            word: (name, (*made_by[:2], made_by[2] and stays))
            for word, (name, made_by) in self.expected(number).items()
        }

    @initialize(merges=st.booleans())
    def begin_with_all_three_layers_and_a_rename(self, merges):
        self.publish_a_round(0)
        self.change_the_rule((0, 1))
        self.edit(2, 1, "Ann", "spot", 2)
        self.export()
        self.rename(1, 2 if merges else None)

    @rule(at=PICK)
    def publish_a_round(self, at):
        self.predicted = self.write(self.pick(at))
        self.publish({number: star(number, target=self.pick(at)) for number in (2, 3)})

    @rule(picks=st.none() | st.tuples(PICK, PICK))
    def change_the_rule(self, picks):
        names = picks and [self.pick(at) for at in picks]
        if names != (self.rule and [label.name for label in self.rule]):
            self.put_rule(names)
            self.rule = names and [self.write(name) for name in names]

    @rule(number=IDS, word=WORD, person=PEOPLE, kind=st.sampled_from(["draft", "spot", "spot", "accepted"]), at=PICK)
    def edit(self, number, word, person, kind, at):
        entry, name, words = entry_of(self.project, number), self.pick(at), self.reopened(number)
        if kind == "accepted":
            words = {key: (name if key == word else words[key][0], ("person", person, True)) for key in WORDS}
        elif kind == "draft" and name != words[word][0]:
            words[word] = name, ("person", person, words[word][1][2])
        elif kind == "spot" and self.status(number) == "unreviewed":
            words = self.own(number) | {word: (name, ("person", person, True))}
        else:
            return
        assert self.save_label(entry, word, name, kind, person).outcome == "saved"
        self.note(number, words, "unreviewed" if kind == "spot" else kind)

    @rule(number=IDS, word=WORD, person=PEOPLE, at=st.none() | PICK)
    def decide_a_line(self, number, word, person, at):
        groups, name = groups_of(self.project, "pattern { H -> W }"), None if at is None else self.pick(at)
        lines = [line for group in groups for line in group.lines if (line.entry.id, line.word) == (number, word)]
        decide(by(self.project, person), lines, name)
        shown, (_, _, is_gold) = self.expected(number)[word]
        if not is_gold or name not in (None, shown):
            words = self.own(number) | {word: (name or shown, ("person", person, True))}
            self.note(number, words, self.status(number), self.last_change())

    @rule(at=PICK, into=st.none() | PICK)
    def rename(self, at, into):
        old, new = self.pick(at), next(self.fresh) if into is None else self.pick(into)
        if old == new:
            return
        relabel(self.project, old, new)
        self.renames[change := self.last_change()] = old, new, self.names
        self.names = list(dict.fromkeys(new if name == old else name for name in self.names))
        for label in self.written:
            label.before[change], label.name = label.name, new if label.name == old else label.name

    @rule()
    def export(self):
        shown = {
            number: {word: (self.write(name), made_by) for word, (name, made_by) in self.expected(number).items()}
            for number in self.work
        }
        self.file = sent(self.project), shown, {number: own[-1] for number, own in self.work.items()}
        for number, work in self.file[2].items():
            self.sent_out[number].append((work, shown[number]))

    @rule(number=IDS, word=WORD, at=PICK, accept=st.booleans())
    def import_a_correction(self, number, word, at, accept):
        if not self.file:
            return self.export()
        (read, shown, work), name, self.file = self.file, self.pick(at), None
        assert not plan_import(self.project, read, "Cy").corrections  # whatever has happened since
        theirs, now = {key: label.name for key, (label, _) in shown[number].items()}, self.reopened(number)
        if name in {arc.label for arc in read[number - 1].graph} | {theirs[word], now[word][0]}:
            return None
        earlier = [{key: label.name for key, (label, _) in words.items()} for _, words in self.sent_out[number]]
        if theirs | {word: name} in earlier:  # such a file is that earlier export, untouched
            return None
        read[number - 1] = replace(read[number - 1], graph=with_label(read[number - 1].graph, word, name))
        plan = plan_import(self.project, read, "Cy", accept=accept)
        # A file may be as near to an earlier export as to the last. Then nobody's work is overwritten on a guess.
        is_ambiguous = len({one for one, _ in self.sent_out[number]}) > 1 and fates(plan) == {number: "conflict"}
        if is_ambiguous or work[number] is not self.work[number][-1]:
            if self.status(number) != "draft":  # one that a merge has made equal to its parent is no work
                assert fates(plan) == {number: "conflict"}
                carry_out(self.project, import_change(self.project, plan))
                assert not any(made_by.is_gold for made_by in entry_of(self.project, number).provenance)
                undo(self.project)
            return None
        carry_out(self.project, import_change(self.project, plan))
        provenance = {
            key: shown[number][key][1] if made_by in (BY_ROUND, BY_RULE) else made_by
            for key, (_, made_by) in now.items()
        }
        provenance |= dict.fromkeys(WORDS if accept else [word], ("person", "Cy", accept))
        words = {key: (name if key == word else theirs[key], provenance[key]) for key in WORDS}
        return self.note(number, words, "accepted" if accept else "draft", self.last_change())

    @rule(at=st.integers(0, 2))
    def undo_a_change(self, at):
        if not (found := self.undoable()):
            return
        undo(self.project, change := picked(found, at).record.id)
        if change in self.renames:
            old, new, self.names = self.renames.pop(change)
            for label in self.written:
                label.name = label.before.get(change, old if label.name == new not in self.names else label.name)
        for own in self.work.values():
            if own[-1].change == change:
                own.pop()
                own[-1].words = {
                    key: (self.write(label.name), made_by) for key, (label, made_by) in own[-1].words.items()
                }

    @invariant()
    def each_word_has_the_label_and_the_maker_that_the_model_says(self):
        assert set(self.names) <= self.project.guideline.names
        assert not {old for old, _, _ in self.renames.values()} & self.project.guideline.names
        deciders = self.who_decided()
        for entry in self.view.entries():
            found = {word: (label, deciders[entry.id, word]) for head, word, label in entry.pair.target if head}
            assert (entry.stored.status, found) == (self.status(entry.id), self.expected(entry.id))


def test_who_decided_what_holds_in_any_order(tmp_path, database):
    Layers.run(tmp_path, database, runs=8, steps=25)
