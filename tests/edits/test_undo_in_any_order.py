"""After any changes, undone in any order that is allowed, the export and the rules are as they were."""

import random
from contextlib import suppress
from dataclasses import replace

import pytest
from hypothesis import strategies as st
from hypothesis.stateful import initialize, rule

from g2g_core.edits.bulk import carry_out
from g2g_core.edits.rewrites import plan_rewrite
from g2g_core.edits.rules import rules_as_file, switch_rule
from g2g_core.edits.undo import listed
from g2g_core.graphs.errors import G2GError
from g2g_core.patterns.rewrite import Rewrite
from g2g_core.search.hits import search
from tests.edits import changing
from tests.edits.any_order import Machine, picked, star, with_label
from tests.exchange.colleagues import sent, take_in
from tests.samples import entry_of

PICK = st.integers(0, 23)
RULES = """
rule one { pattern { e: H -[LOC]-> W } commands { e.label = TIME } }
rule two { pattern { e: H -[PAT]-> W; H << W } commands { e.label = EXP } }
"""


def original(number, first=None):
    pair = star(number, [first or f"a{number}", "top", f"b{number}", f"c{number}"])
    return replace(pair, sentence=replace(pair.sentence, file="input"))


class Undoing(Machine):
    corpus = tuple(map(original, (1, 2, 3, 4)))

    @initialize(seed=PICK)
    def begin_with_work_of_each_kind(self, seed):
        self.publish(
            {
                number: original(number).with_target(star(0, ["a", "top", "b", "c"], target="PAT").target)
                for number in (2, 3, 4)
            }
        )
        changing.set_rules(self.project, RULES)
        self.save_label(entry_of(self.project, 2), 1, "LOC", "accepted")
        self.save_label(entry_of(self.project, 3), 3, "AGT", "spot")
        self.source = {number: original(number).sentence for number in (1, 2, 3, 4)}
        self.random, self.file = random.Random(seed), sent(self.project)
        self.before = self.state()

    def state(self):
        entries = [(one.provenance, one.stored.flagged) for one in self.view.entries()]
        return sent(self.project), rules_as_file(self.project), self.project.guideline, entries

    def label(self, at):
        used = {arc.label for one in self.view.entries() for arc in one.pair.target if arc.head}
        return picked(sorted(used | ({"AGT", "LOC"} & self.project.guideline.names)), at)

    @rule(old=PICK, new=PICK, overrule=st.booleans(), side=st.sampled_from(["<<", ">>"]))
    def rewrite(self, old, new, overrule, side):
        changing.rewrite(
            self.project, f"pattern {{ H -[{self.label(old)}]-> W; H {side} W }}", self.label(new), overrule=overrule
        )

    @rule()
    def reattach(self):
        pattern = "pattern { H -> W; H -> N; N < W }"
        hits = search(self.view.entries(), pattern)
        carry_out(self.project, plan_rewrite(self.project, hits, pattern, Rewrite("re-attach", "H", "W", "", "N"))[1])

    @rule(old=PICK, new=st.none() | PICK)
    def rename_or_merge(self, old, new):
        if (old := self.label(old)) != (new := f"{old}x" if new is None else self.label(new)):
            changing.relabel(self.project, old, new)

    @rule()
    def switch_a_rule_off_and_on(self):
        for on in (False, True):
            switch_rule(self.project, "one", self.view.entries(), on=on)

    @rule(at=PICK, label=st.none() | PICK)
    def decide_a_line(self, at, label):
        lines = [line for group in changing.groups_of(self.project, "pattern { H -> W }") for line in group.lines]
        with suppress(G2GError):  # as for the root's arc
            changing.decide(self.project, [picked(lines, at)], None if label is None else self.label(label))

    @rule(at=PICK, word=PICK, label=st.none() | PICK, accept=st.booleans(), is_fresh=st.booleans())
    def import_a_correction(self, at, word, label, accept, is_fresh):
        self.file = sent(self.project) if is_fresh else self.file
        one = picked(self.file, at)
        word = picked(range(1, one.size + 1), word)
        if label is None:
            one = one.with_words(old._replace(lemma=f"l{at}") if old is one.word(word) else old for old in one.words)
        else:
            one = one.with_layer(self.target_layer, with_label(one.layer(self.target_layer), word, self.label(label)))
        with suppress(G2GError):  # its sentence may be gone
            take_in(self.project, [one], picked(["ann", "bob"], at // 4), accept=accept)

    @rule(kind=st.sampled_from(["split", "join", "removal"]), at=PICK)
    def resegment(self, kind, at):
        with suppress(G2GError):
            changing.mend(self.project, kind, picked(self.view.entries(), at).id, at=3, link="mDEPD", reason="noise")

    @rule(number=st.integers(1, 5), first=st.sampled_from(["", "x", "y"]))
    def update_the_source(self, number, first):
        if number not in self.source:
            changing.add(self.project, [original(number).sentence])
        else:
            new = self.source | {number: first and original(number, first).sentence}
            changing.release(self.project, list(filter(None, new.values())))

    @rule()
    def undo_one(self):
        if found := self.undoable():
            changing.undo(self.project, self.random.choice(found).record.id)

    def check_at_the_end(self):
        while self.undoable():
            self.undo_one()
        assert all(one.record.undone or one.record.kind == "undo" for one in listed(self.project))
        assert self.state() == self.before


class UndoingInTrees(Undoing):
    target_layer = "tree"


@pytest.mark.parametrize("machine", [Undoing, UndoingInTrees])
@pytest.mark.both_databases
def test_all_is_as_it_was_after_any_changes_are_undone_in_any_allowed_order(tmp_path, database, machine):
    machine.run(tmp_path, database, runs=8, steps=10)
