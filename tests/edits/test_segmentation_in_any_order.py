"""Splits, joins and removals among saves, rounds, rules, renames, releases, audits, imports and undos."""

from dataclasses import replace

import pytest
from hypothesis import strategies as st
from hypothesis.stateful import initialize, invariant, rule

from g2g_core.conversion.source_graphs import source_fault
from g2g_core.edits.bulk import carry_out
from g2g_core.edits.source_updates import plan_addition, plan_release
from g2g_core.edits.undo import listed
from g2g_core.evaluation.overview import standing, who_made
from g2g_core.exchange.imports import plan_import
from g2g_core.formats import conllu
from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.graph import Graph
from g2g_core.graphs.validation import violations
from g2g_core.review.cards import cards
from g2g_core.review.history import whole_history
from g2g_core.review.queues import upcoming
from tests.edits import changing
from tests.edits.any_order import LABELS, Machine, picked
from tests.exchange.colleagues import recorded, unmarked
from tests.samples import entry_of, pair_of

PLACES = st.integers(0, 11)
NUMBERS = (1, 2, 3, 4)


def original(number, tag="X"):
    """No two words of the corpus are alike."""
    rows = (f"a{number} {tag} 2 dep 2:AGT", f"b{number} {tag} 0 root 0:ROOT", f"c{number} {tag} 2 dep 2:PAT")
    pair = pair_of(*rows, name=f"s{number}")
    sentence = pair.sentence.with_comment("text", pair.sentence.text)
    return replace(pair, sentence=replace(sentence, comments=("# newdoc id = d",) * (number == 1) + sentence.comments))


def analyses(entry):
    """Each word with its heads, by their forms."""
    forms, incoming = ("", *entry.pair.sentence.forms), entry.pair.target.incoming()
    return [(form, frozenset(forms[arc.head] for arc in incoming[word])) for word, form in enumerate(forms) if word]


class Resegmentations(Machine):
    corpus = tuple(map(original, NUMBERS))

    def start_model(self):
        self.seen = set(analyses(entry_of(self.project, 1)))  # what a person has confirmed, or a file has given
        self.out = {}  # by change: the words that it took out
        self.open_editor, self.old_export = None, self.exported()

    def check_history(self, sentence_id):
        for version in whole_history(self.project, entry_of(self.project, sentence_id)):
            assert version.pair.target == version.pair.target.within(version.pair.sentence.size)

    def check_at_the_end(self):
        assert not plan_import(self.project, self.old_export, "ann").corrections

    def exported(self):
        return conllu.parse(conllu.serialize(recorded(self.project)), "input")

    def at(self, place):
        return picked(self.view.entries(), place)

    def send(self, entry, kind, label):
        word = entry.pair.target.arcs[-1].dependent
        self.seen.update(analyses(entry)[word - 1 : word] if kind == "spot" else analyses(entry) * (kind == "accepted"))
        return self.save_label(entry, word, label, kind)

    @rule(place=PLACES, kind=st.sampled_from(["draft", "spot", "accepted"]), label=LABELS)
    def review(self, place, kind, label):
        self.send(self.at(place), kind, label)

    @rule(place=PLACES)
    def save_late_and_open_an_editor(self, place):
        if (entry := self.open_editor) and (now := entry_of(self.project, entry.id)).stored.status == "retired":
            assert self.send(entry, "accepted", "EXP").outcome == "conflict"
            assert entry_of(self.project, entry.id) == now and whole_history(self.project, now)[0].revision.refused
        self.open_editor = self.at(place)

    @rule(kind=st.sampled_from(["split", "join", "removal"]), place=PLACES, word=PLACES, is_undone=st.booleans())
    def mend(self, kind, place, word, is_undone):
        entry, before, entries = self.at(place), self.exported(), list(self.view.entries())
        size, sample = len(entry.pair.sentence.words), self.open_audit()
        involved = {entry.id, *([self.at(place + 1).id] if kind == "join" else [])}
        is_audited = sample and involved & {one.sentence_id for one in sample.drawn}
        cannot = {"split": size == 1, "join": entry is entries[-1], "removal": len(entries) == 1}[kind]
        wish = {"at": 2 + word % max(1, size - 1), "link": "mDEPD", "reason": "noise"}
        if cannot or is_audited:
            with pytest.raises(G2GError):
                changing.mend(self.project, kind, entry.id, **wish)
            return
        new = changing.mend(self.project, kind, entry.id, **wish).new
        assert not any(entry_of(self.project, number).accepted for number in new)
        if is_undone:
            changing.undo(self.project)
            assert self.exported() == before
        elif kind == "removal":
            self.out[self.last_change()] = entry.pair.sentence.forms

    @initialize(first=st.tuples(st.sampled_from(["split", "join"]), PLACES, PLACES), place=PLACES)
    def begin_with_resegmentations_over_work(self, first, place):
        self.review(1, "spot", "EXP")
        self.save_late_and_open_an_editor(first[1])
        self.mend(*first, is_undone=False)
        self.mend("removal", place, 0, is_undone=False)

    @rule(at=PLACES)
    def undo_a_change(self, at):
        if found := self.undoable():
            try:
                changing.undo(self.project, number := picked(found, at).record.id)
            except G2GError as error:
                assert "open audit" in str(error)
            else:
                self.out.pop(number, None)

    @rule(tag=st.sampled_from(["X", "NOUN", "VERB"]), is_undone=st.booleans())
    def release_with_other_tags(self, tag, is_undone):
        source, before = [original(number, tag).sentence for number in NUMBERS], self.exported()
        changes = len(listed(self.project))
        changing.release(self.project, source)
        after = self.exported()
        old, new = ([(one.comments, one.tree, one.graph) for one in unmarked(some)] for some in (before, after))
        assert new == old
        assert {word.upos for one in after for word in one.words} == {tag}
        assert plan_release(self.project, source).is_empty and plan_addition(self.project, source).is_empty
        if is_undone and len(listed(self.project)) > changes:
            changing.undo(self.project)
            assert self.exported() == before

    @rule(label=LABELS)
    def publish_a_round(self, label):
        pairs = {
            one.id: self.project.imported_pair(one.stored.conllu) for one in self.view.entries() if not one.accepted
        }
        for number, pair in pairs.items():
            pairs[number] = pair.with_target(Graph.of((h, word, label if h else "ROOT") for h, word, _ in pair.source))
        self.publish(pairs)

    @rule(at=PLACES)
    def roll_back(self, at):
        self.use_round(at)

    @rule(old=LABELS, new=LABELS, as_a_rule=st.booleans())
    def relabel(self, old, new, as_a_rule):
        if as_a_rule:
            self.put_rule((old, new))
        else:
            carry_out(self.project, changing.planned(self.project, f"pattern {{ e: H -[{old}]-> W }}", new)[1])

    @rule()
    def rename_the_link_and_back(self):
        changing.relabel(self.project, "mDEPD", "LINK")
        assert not any(arc.label == "mDEPD" for one in self.exported() for arc in one.graph)
        changing.undo(self.project)

    @rule()
    def open_or_close_an_audit(self):
        self.toggle_audit(may_start=not all(one.accepted for one in self.view.entries()) and len(self.rounds) > 1)

    @invariant()
    def the_corpus_has_each_word_once_and_in_order(self):
        exported, out = self.exported(), {form for forms in self.out.values() for form in forms}
        wanted = [form for number in NUMBERS for form in original(number).sentence.forms if form not in out]
        assert [form for one in exported for form in one.forms] == wanted
        assert [one.forms for one in exported] == [one.pair.sentence.forms for one in self.view.entries()]
        assert len({one.id for one in exported}) == len(exported)
        assert [one.comment("newdoc id") for one in exported] == ["d", *[None] * len(exported[1:])]
        assert all(one.comment("text") == one.text_from_tokens() and not source_fault(one, "tree") for one in exported)

    @invariant()
    def only_the_corpus_is_offered_and_only_what_people_saw_is_gold(self):
        entries, guideline = self.view.entries(), self.project.guideline
        ids = [entry.id for entry in entries]
        assert self.project.parallel_set() == [entry for entry in entries if entry.accepted]
        assert set(upcoming(self.project, None, None, 20)) <= set(ids)
        assert standing(self.project).total == sum(who_made(self.project).values()) == len(ids)
        beside = [[one and one.id for one in card.neighbours] for card in cards(self.project, ids)]
        assert beside == [list(both) for both in zip([None, *ids], [*ids[1:], None], strict=False)]
        for entry in entries:
            assert not violations(entry.pair, guideline)
            assert {
                one for one, made_by in zip(analyses(entry), entry.provenance, strict=True) if made_by.is_gold
            } <= self.seen


def test_the_corpus_stays_whole_in_any_order(tmp_path, database):
    Resegmentations.run(tmp_path, database, runs=8, steps=20)
