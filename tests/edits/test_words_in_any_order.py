"""Saves, word edits, rewrites, rules, undos, releases, audits, restores and rollbacks in any order, against a model."""

from dataclasses import replace
from itertools import count

from hypothesis import strategies as st
from hypothesis.stateful import (
    initialize,
    invariant,
    precondition,
    rule,
)

from g2g_core.edits import sources
from g2g_core.edits.bulk import carry_out
from g2g_core.edits.undo import listed
from g2g_core.exchange.export import export
from g2g_core.graphs.graph import Graph, changed_nodes
from g2g_core.graphs.pair import Pair
from g2g_core.graphs.prediction import Prediction
from g2g_core.review.audits import samples
from g2g_core.review.history import versions
from tests.edits.any_order import IDS, LABELS, PEOPLE, Machine, picked, star, with_label
from tests.edits.changing import everything, planned, release, undo
from tests.samples import entry_of

EDITS = st.sampled_from(["longer", "shorter", "relabelled", "dropped"])


def is_in_place(pair, graph):
    forms = ("", *pair.sentence.forms)
    return sorted((forms[word], forms[head]) for head, word, _ in graph) == sorted(
        (form, "" if form == "top" else "top") for form in forms[1:]
    )


class Words(Machine):
    def start_model(self):
        self.fresh = (f"w{number}" for number in count())
        self.source = {number: (["a", "top", f"b{number}"], "dep") for number in (1, 2, 3)}
        self.earlier_sources = []

        self.confirmed = {number: set() for number in self.source}  # the words that a person may have checked
        self.confirmed[1].update(self.source[1][0])
        self.relabelling = None  # the rule's old and new label
        self.open_editor, self.preview, self.is_restored = None, None, False

    def check_history(self, sentence_id):
        for version in versions(self.project, entry_of(self.project, sentence_id)):
            assert not version.revision or not version.pair.target or is_in_place(version.pair, version.pair.target)

    def send(self, entry, person, kind, pair, word=None):
        receipt = self.save(entry, pair, kind, person, word)
        now = entry_of(self.project, entry.id)
        if receipt.outcome == "conflict":
            assert now.revision_id != entry.revision_id
            assert versions(self.project, now)[0].pair.target == pair.target
            return
        self.confirmed[entry.id].update(pair.sentence.forms if kind == "accepted" else ())
        if now.pair.sentence.forms != pair.sentence.forms:  # it was made for words that the source had before
            assert now.stored.earlier
            return
        assert now.pair.target == pair.target or now.settled
        if kind == "accepted":
            assert now.accepted and {made_by.name for made_by in now.provenance} == {person}

    def decide(self, entry, person, kind, label):
        word = next(arc.dependent for arc in entry.pair.target if arc.head)
        self.confirmed[entry.id].add(entry.pair.sentence.word(word).form)

        self.send(entry, person, kind, entry.pair.with_target(with_label(entry.pair.target, word, label)), word)

    @rule(number=IDS, person=PEOPLE, kind=st.sampled_from(["draft", "spot", "spot", "accepted"]), label=LABELS)
    def review(self, number, person, kind, label):
        if (entry := entry_of(self.project, number)).pair.target:
            self.decide(entry, person, kind, label)

    @initialize(edits=st.lists(st.tuples(st.integers(2, 3), EDITS), min_size=1, max_size=2))
    def begin_with_releases_over_work(self, edits):
        """Few runs are quick enough, so each begins where the faults lie."""
        self.review(2, "Ann", "spot", "PAT")
        self.open_or_close_an_audit()
        self.open_an_editor_and_a_preview(3)
        for number, edit in edits:
            self.import_a_release(number, edit, is_undone=False)

    def gold(self):
        return {
            (entry.id, form)
            for entry in self.view.entries()
            for form, made_by in zip(entry.pair.sentence.forms, entry.provenance, strict=True)
            if made_by.is_gold
        }

    @rule(number=IDS)
    def open_an_editor_and_a_preview(self, number):
        self.open_editor = entry_of(self.project, number)
        self.preview = planned(self.project, "pattern { H -[AGT|PAT]-> W }", "EXP")[1]

    @precondition(lambda self: self.open_editor and self.open_editor.pair.target)
    @rule(person=PEOPLE, kind=st.sampled_from(["draft", "accepted"]), label=LABELS)
    def save_late(self, person, kind, label):
        entry, self.open_editor = self.open_editor, None
        self.decide(entry, person, kind, label)

    @rule(number=IDS, person=PEOPLE, kind=st.sampled_from(["draft", "accepted"]))
    def add_a_word_by_hand(self, number, person, kind):
        entry = entry_of(self.project, number)
        pair = star(number, [next(self.fresh), *entry.pair.sentence.forms])
        self.confirmed[number].add(pair.sentence.forms[0])  # a spot review checks what its author has edited
        self.send(entry, person, kind, pair)

    @rule(number=IDS, person=PEOPLE, at=st.integers(0, 5))
    def restore_a_version(self, number, person, at):
        entry = entry_of(self.project, number)
        found = [one.pair for one in versions(self.project, entry) if is_in_place(one.pair, one.pair.target)]
        if found:
            pair = picked(found, at)
            self.confirmed[number].update(pair.sentence.forms)
            self.send(entry, person, "draft", pair)

    def unchanged_by(self, change):
        def decided():
            return [
                (
                    entry.stored.status,
                    entry.author,
                    entry.pair.sentence,
                    [(*one[:2], one.is_gold) for one in entry.provenance],
                )
                for entry in self.view.entries()
            ]

        before = decided()
        change()
        assert decided() == before

    @rule(old=LABELS, new=LABELS, is_undone=st.booleans())
    def rewrite(self, old, new, is_undone):
        before, changes = list(export(self.project)), len(listed(self.project))
        self.unchanged_by(
            lambda: carry_out(
                self.project, planned(self.project, f"pattern {{ H -[{old}]-> W }}", new, overrule=True)[1]
            )
        )
        assert old == new or not any(arc.label == old for one in export(self.project) for arc in one.graph)
        if is_undone and len(listed(self.project)) > changes:
            undo(self.project)
            assert list(export(self.project)) == before

    @precondition(lambda self: self.preview)
    @rule()
    def rewrite_late(self):
        self.unchanged_by(lambda: carry_out(self.project, self.preview))

    @rule(at=st.integers(0, 3))
    def undo_a_change(self, at):
        if found := self.undoable():
            chosen = picked(found, at)
            if chosen.changes_source:
                undo(self.project, chosen.record.id)
                self.source = self.earlier_sources.pop()
            else:
                self.unchanged_by(lambda: undo(self.project, chosen.record.id))

    @rule(number=IDS, edit=EDITS, is_undone=st.booleans())
    def import_a_release(self, number, edit, is_undone):
        new, before, gold = dict(self.source), list(export(self.project)), self.gold()
        words, label = new.get(number, (["a", "top", f"b{number}"], "dep"))
        if edit == "dropped" and number in new and len(new) > 1:
            del new[number]
        elif number not in new:
            gone = next(one for one in everything(self.project) if one.id == number)
            new[number] = list(self.project.imported_pair(gone.conllu).sentence.forms), label
        elif edit == "shorter" and words[0] != "top":
            new[number] = words[1:], label
        else:
            new[number] = (words, next(self.fresh)) if edit == "relabelled" else ([next(self.fresh), *words], label)
        release(self.project, [replace(star(key, *new[key]).sentence, file="input") for key in sorted(new)])
        assert {(key, form) for key, form in gold if key in new and form in new[key][0]} <= self.gold()
        if is_undone:
            undo(self.project)
            assert list(export(self.project)) == before
        else:
            self.earlier_sources.append(self.source)
            self.source = new

    @rule(label=LABELS)
    def publish_a_round(self, label):
        self.publish({key: star(key, *self.source[key], label) for key in self.waiting()})

    def waiting(self):
        return [entry.id for entry in self.view.entries() if not entry.accepted]

    @rule(labels=st.none() | st.tuples(LABELS, LABELS), is_undone=st.booleans())
    def change_the_rule(self, labels, is_undone):
        before = list(self.view.entries())
        self.put_rule(labels)
        for old, new in zip(before, self.view.entries(), strict=True):
            assert old.stored.status == new.stored.status and old.revision_id == new.revision_id
            gold = {word for word, made_by in enumerate(old.provenance, 1) if made_by.is_gold}
            assert gold.isdisjoint(changed_nodes(old.pair.target, new.pair.target))
        if is_undone:
            self.put_rule(self.relabelling)
            assert [(one.pair, one.provenance) for one in self.view.entries()] == [
                (one.pair, one.provenance) for one in before
            ]
        else:
            self.relabelling = labels

    @invariant()
    def the_rule_holds_wherever_nobody_decided(self):
        old, new = self.relabelling or ("", "")
        for entry in self.view.entries():
            if entry.stored.status == "unreviewed":
                predicted = {arc.dependent: arc.label for arc in entry.stored.predicted}
                for (_, word, label), made_by in zip(entry.pair.target, entry.provenance, strict=True):
                    if word not in entry.fixed_words:
                        is_ruled = predicted[word] == old != new
                        assert (label, made_by.kind) == ((new, "rule") if is_ruled else (predicted[word], "round"))

    @rule(at=st.integers(0, 3))
    def roll_back(self, at):
        self.use_round(at)

    @rule()
    def open_or_close_an_audit(self):
        self.toggle_audit(may_start=self.waiting())

    @precondition(lambda self: self.earlier_sources and not self.is_restored)
    @rule()
    def restore_a_backup(self):
        before, self.is_restored = list(export(self.project)), True
        self.go_on_from_a_backup()
        assert list(export(self.project)) == before

    @invariant()
    def every_graph_is_on_its_words_and_has_its_maker(self):
        entries = list(self.view.entries())
        assert entries == self.project.entries(one for one in everything(self.project) if one.in_corpus)
        assert [entry.id for entry in entries] == sorted(self.source)
        for entry in entries:
            pair, (words, label) = entry.pair, self.source[entry.id]
            assert is_in_place(pair, pair.target) and is_in_place(pair, pair.source)
            if list(pair.sentence.forms) == words:
                assert {arc.label for arc in pair.source if arc.head} == {label} or entry.stored.revision.conllu
            else:
                assert entry.stored.status in ("draft", "accepted")
            gold = {
                form: one.name for form, one in zip(pair.sentence.forms, entry.provenance, strict=True) if one.is_gold
            }
            assert gold.keys() <= self.confirmed[entry.id]
            assert not entry.accepted or len(gold) == pair.sentence.size

    @invariant()
    def an_audit_compares_graphs_of_the_same_words(self):
        for sample in samples(self.project):
            for one in sample.drawn:
                if sample.audit.open and one.sentence_id in sample.waiting:
                    entry = entry_of(self.project, one.sentence_id)
                    is_as_drawn = entry.pair.sentence.forms == one.sentence.forms
                    assert entry.stored.in_corpus and (is_as_drawn or entry.stored.status == "draft")
                assert is_in_place(Pair(one.sentence, Graph()), one.graph) or one.sentence_id in sample.checked
                if truth := sample.checked.get(one.sentence_id):
                    assert {arc[:2] for arc in one.graph} <= {arc[:2] for arc in truth}


def stars(pairs):
    """A first conversion that gets every head right. A real one errs on new source labels, which looks like a slip."""
    return [Prediction(star(0, pair.sentence.forms).target, (0.5,) * pair.sentence.size) for pair in pairs]


def test_graphs_stay_on_their_words_in_any_order(tmp_path, database, monkeypatch):
    monkeypatch.setattr(sources, "first_converter", lambda *_: stars)
    Words.run(tmp_path, database, runs=12, steps=25)
