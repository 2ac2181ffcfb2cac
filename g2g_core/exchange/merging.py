"""The three-way merge of one sentence: the exported base, the project's version (ours) and the file's (theirs).

Only the words that the file changed come in. If people have worked on one of those here since, it is a conflict.
"""

from collections.abc import Collection
from dataclasses import replace
from typing import Literal, NamedTuple

from g2g_core.exchange.versions import Base, Memory, Offer
from g2g_core.formats import conllu
from g2g_core.graphs.diff import aligned, merged
from g2g_core.graphs.graph import Graph
from g2g_core.graphs.pair import Pair
from g2g_core.graphs.sentence import Sentence
from g2g_core.graphs.validation import violations
from g2g_core.project.layers import Entry, carried_heads
from g2g_core.project.word_states import (
    TEXT,
    Words,
    WordState,
    arcs_by_word,
    by_person,
    changed_words,
    graph_of,
    held_words,
    shown_words,
    with_words,
)
from g2g_core.store import revisions
from g2g_core.store.exchanged import Version
from g2g_core.store.records import Revision, RevisionStatus
from g2g_core.store.renames import RenameLog

# "amended" leaves the sentence as far checked as it was before its author's corrections: only tags changed, or the
# corrections were taken back.
Fate = Literal["accepted", "draft", "amended", "conflict"]


class Merged(NamedTuple):
    fate: Fate
    reason: str
    after: Pair  # the sentence afterwards or, in a conflict, the side that the file proposes
    revision: Revision  # as yet with no time and no writer
    sent: Version  # as the file has it, by which the file is known when it comes again


class Merge:
    """`result` is the whole procedure. Graphs are in today's labels, and words in the file's numbering."""

    def __init__(self, memory: Memory, renames: RenameLog, entry: Entry, offer: Offer, base: Base) -> None:
        self._memory, self._renames, self._entry, self._offer, self._base = memory, renames, entry, offer, base
        self._guideline, returned = memory.rules.guideline, offer.returned
        self._history = {one.id: one for one in revisions.history(memory.transaction, entry.id)}
        last = memory.pair_of(entry.stored, base.last)
        self._as_sent = returned.view.corrected(last, returned.sentence, self._guideline.root_label)
        self._old_labels = {arc.label for arc in last.target.parts}
        self._before, self._theirs = self._in_todays_labels(last), self._in_todays_labels(self._as_sent)
        self._numbers = aligned(last.sentence, self._theirs.sentence)
        self._arcs = arcs_by_word(self._theirs.target, self._theirs.sentence.size)
        seen = base.exported if base.last.status == "conflict" else base.last  # a conflict's side was never current
        self._changed_here = changed_words(self._history.get(seen.revision_id or 0), entry.stored.revision)

    def result(self, *, accept: bool) -> Merged | None:
        """None if it would change nothing."""
        entry, returned = self._entry, self._offer.returned
        is_as_exported = self._memory.equals(returned.sentence, returned, self._base.exported)
        is_as_before = self._memory.equals(returned.sentence, returned, self._base.last)
        if is_as_before and (is_as_exported or not accept or self._base.last.status != "draft" or self._changed_here):
            return None
        if not _have_same_nodes(entry.pair.sentence, self._before.sentence):
            if returned.view.same(returned.view.shown(entry.pair), returned.view.shown(self._theirs)):
                return None
            return self._conflict("Its words have changed here since.", self._theirs.sentence, {})

        ours = {
            self._numbers[at]: one.renumbered(self._numbers)
            for at, one in shown_words(entry).items()
            if at in self._numbers
        }
        corrected = self._corrected_words()
        differing = {word for word in corrected if word not in ours or ours[word].arcs != self._arcs[word]}
        edits = {word: self._theirs_at(word, checked=False) for word in differing}
        sentence, words = self._merged_text(), self._fitted(ours | edits)
        if dispute := self._dispute(ours, differing):
            return self._conflict(dispute, sentence, words)
        if self._new_violation(sentence, words):
            return self._conflict(
                "Together with what people have done here since, it breaks the guideline.", sentence, words
            )

        fate: Fate = "draft" if edits else "amended"
        broken = violations(self._pair(sentence, words), self._guideline)
        reason = broken[0].reason if broken else ""
        if accept and not is_as_exported and (edits or not entry.accepted):
            checked, doubt = self._all_checked(words)
            broken = violations(self._pair(sentence, checked), self._guideline)
            reason = broken[0].reason if broken else doubt
            fate, words = (fate, words) if reason else ("accepted", checked)
        if fate != "accepted" and (restored := self._taken_back(corrected, is_as_exported=is_as_exported)):
            fate, words = "draft" if edits.keys() - restored.keys() else "amended", words | restored
            reason = f"It takes back an earlier correction. {reason}".strip()
        elif fate == "draft" and entry.accepted:
            reason = f"It was accepted, and the changed words must be checked again. {reason}".strip()
        if words == ours and sentence == entry.pair.sentence and fate != "accepted":
            return None
        return self._merged(fate, reason, sentence, words)

    def _in_todays_labels(self, pair: Pair) -> Pair:
        """A label that the file brings anew, and the guideline has today, is meant as it is today."""
        renamed = self._renames.since(self._base.exported.created)

        def name(label: str) -> str:
            if label in self._old_labels:
                return renamed(label)
            return label if self._guideline.allows(label) else renamed.unless_deleted(label)

        return pair.with_target(
            Graph.of((head, word, new) for head, word, label in pair.target.parts if (new := name(label)))
        )

    def _corrected_words(self) -> set[int]:
        """The words that are new in the file, or have other arcs there than in the base."""
        before, kept = self._before.target.renumbered(self._numbers), set(self._numbers.values())
        torn = {self._numbers.get(arc.dependent) for arc in self._before.target if arc.head not in self._numbers}
        arcs = arcs_by_word(before, len(self._arcs))
        return {word for word in arcs if arcs[word] != self._arcs[word] or word not in kept or word in torn}

    def _theirs_at(self, word: int, *, checked: bool) -> WordState:
        """It keeps the file's spelling of a label that has been merged since, for when that is undone."""
        name = dict(self._offer.editors).get(word, self._offer.author)
        state, written = (
            by_person(self._arcs[word], name, checked=checked),
            frozenset(self._as_sent.target.parts_by_word()[word]),
        )
        return (
            state
            if written == state.arcs
            else replace(state, as_written=written, written_at=self._base.exported.created)
        )

    def _merged_text(self) -> Sentence:
        """The words, tags and source arcs."""
        base, ours, theirs = self._before.sentence, self._entry.pair.sentence, self._theirs.sentence
        return ours if theirs == base else theirs if ours == base else merged(base, theirs, ours)

    def _fitted(self, words: Words) -> Words:
        """Where a newer round's arcs do not fit the corrections, the arcs that the author saw stand in for them."""
        sentence = self._theirs.sentence
        if _have_same_nodes(sentence, self._before.sentence) and not self._new_violation(sentence, words):
            return words
        rules = {self._numbers.get(word): rule for word, rule in self._base.exported.ruled}
        return {
            word: state
            if state.is_fixed or state.arcs == self._arcs[word]
            else WordState(self._arcs[word], "rule" if word in rules else "round", rules.get(word, ""))
            for word, state in words.items()
        }

    def _new_violation(self, sentence: Sentence, words: Words) -> bool:
        """Whether merging has made a fault that neither side has."""
        known = {one.rule for side in (self._theirs, self._entry.pair) for one in violations(side, self._guideline)}
        return any(one.rule not in known for one in violations(self._pair(sentence, words), self._guideline))

    def _dispute(self, ours: Words, differing: Collection[int]) -> str:
        """Why the file may not simply overrule the project, if so."""
        entry, revision = self._entry, self._entry.stored.revision
        here = {self._numbers.get(word) for word in self._changed_here}
        is_disputed = any(word in here and ours[word].is_fixed for word in differing)
        if TEXT in self._changed_here and _have_same_nodes(self._theirs.sentence, self._before.sentence):
            sides = self._entry.pair.sentence, self._theirs.sentence
            first, second = (merged(self._before.sentence, *both) for both in (sides, sides[::-1]))
            is_disputed |= (first.words, first.tree, first.graph) != (second.words, second.tree, second.graph)
        if revision and is_disputed:
            who = str(revision.cause or revision.author)
            return f"{who} has worked on the same words here since."
        return f"{entry.author} has approved it." if differing and entry.stored.status == "approved" else ""

    def _all_checked(self, words: Words) -> tuple[Words, str]:
        """The words as checked by the author, and why they cannot be, if so. Only what the file shows was checked."""
        ambiguous, checked = self._renames.merged_into_at(self._base.exported.created), Words()
        for word, state in words.items():
            if state.arcs == self._arcs[word]:
                own = self._theirs_at(word, checked=True)
                checked[word] = replace(state, kind=own.kind, name=own.name, rewritten=False) if state.checked else own
            elif state.checked:
                checked[word] = state
            elif state.is_fixed:
                return words, "Other words have changed here since, and nobody has checked those."
            elif any(arc.label in ambiguous for arc in self._arcs[word]):
                return words, "It was exported while two of its labels were merged, so it must be checked again."
            else:
                checked[word] = self._theirs_at(word, checked=True)
        return checked, ""

    def _taken_back(self, corrected: set[int], *, is_as_exported: bool) -> Words:
        """The words in which the file is as exported again, with their states from before its first import.

        If all of it is, then also the words that an earlier import only checked.
        """
        made = [one for v in self._base.taken_in if (one := self._history.get(v.revision_id or 0)) and not one.refused]
        stored, project = self._entry.stored, self._memory.project
        exported = self._in_todays_labels(self._memory.pair_of(stored, self._base.exported))
        if not made or not _have_same_nodes(exported.sentence, self._theirs.sentence):
            return {}
        first = self._history.get(made[0].parent_id or 0)
        earlier = project.shown(stored._replace(revision=first, status="unreviewed"), self._memory.rules)
        if not _have_same_nodes(earlier.pair.sentence, exported.sentence):
            return {}
        arcs = arcs_by_word(exported.target, len(self._arcs))
        back = {word for word in corrected if arcs[word] == self._arcs[word]}
        for one in made if is_as_exported else ():
            back |= changed_words(self._history.get(one.parent_id or 0), one)
        states = shown_words(earlier) | held_words(first if first and first.is_whole else None)
        return {word: states[word] for word in back - self._changed_here if word in states}

    def _pair(self, sentence: Sentence, words: Words) -> Pair:
        return Pair(sentence, sentence.layer(self._memory.project.layers.source), graph_of(words))

    def _conflict(self, reason: str, sentence: Sentence, words: Words) -> Merged:
        return self._merged(
            "conflict", reason, sentence, {word: WordState(arcs) for word, arcs in self._arcs.items()} | words
        )

    def _merged(self, fate: Fate, reason: str, sentence: Sentence, words: Words) -> Merged:
        entry, project, exported = self._entry, self._memory.project, self._base.exported
        stored, current = entry.stored, entry.stored.revision
        has_our_words = _have_same_nodes(entry.pair.sentence, self._before.sentence)
        version = entry.source_version if has_our_words else exported.source_version
        source = project.imported_pair(stored.conllu).sentence
        if current and current.target is not None and sentence == entry.pair.sentence:
            text, version = current.conllu, current.source_version
        else:
            text = None if sentence == source else conllu.serialize([sentence])
        revision = Revision(
            sentence_id=stored.id,
            parent_id=entry.revision_id,
            round_id=exported.round_id if fate == "accepted" else entry.provenance[0].round_id,
            author=self._offer.author,
            created=0,
            status=self._status(fate, words),
            origin="import",
            token_hash=sentence.token_hash,
            source_version=version,
            conllu=text,
            target=None,
            heads=carried_heads(
                entry.heads, entry.pair.target, graph_of(words), aligned(entry.pair.sentence, sentence)
            ),
            writer="",
            refused=fate == "conflict",
        )
        is_whole = fate == "conflict" or not _have_same_nodes(sentence, source)
        is_plain = self._as_sent.sentence == self._memory.pair_of(stored, exported._replace(conllu=None)).sentence
        sent = exported._replace(
            status="draft" if fate == "amended" else fate,
            conllu=None if is_plain else conllu.serialize([self._as_sent.sentence]),
            target=self._as_sent.target,
            sender=self._offer.author,
        )
        return Merged(fate, reason, self._pair(sentence, words), with_words(revision, words, whole=is_whole), sent)

    def _status(self, fate: Fate, words: Words) -> RevisionStatus:
        status = self._entry.stored.status
        if fate != "conflict" and all(state.checked for state in words.values()):
            return "approved" if status == "approved" else "accepted"
        return "skipped" if (fate, status) == ("amended", "skipped") else "draft"


def _have_same_nodes(first: Sentence, second: Sentence) -> bool:
    return (first.forms, first.node_ids()) == (second.forms, second.node_ids())
