"""Taking a change's revisions back, word by word.

Each word that the change set gets its earlier state again, unless a person has changed that word since. If a later
change that still stands has set one of those words, or has split or joined the sentence, the undo is refused: undoing
that one afterwards would bring the word back as this change left it.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from g2g_core.edits.bulk import caused
from g2g_core.formats.disk_list import DiskList, chunks
from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.graph import overlaid
from g2g_core.graphs.validation import violations
from g2g_core.patterns.rule_set import RuleSet
from g2g_core.project.project import Project
from g2g_core.project.word_states import (
    Words,
    changed_words,
    have_same_nodes,
    held_words,
    own_text,
    shown_words,
    with_words,
)
from g2g_core.store import bulk_changes, resegmentations, revisions, rule_sets, sentences
from g2g_core.store.database import Transaction
from g2g_core.store.records import OF_PEOPLE, TRAINED_ON, Cause, Mark, Revision, StoredSentence

_NOT_YET_KNOWN = Cause(0, "undo", "")


class Reversal(NamedTuple):
    new: Sequence[Revision]  # which `append` stores
    put_back: set[int]  # the sentences that they are for
    left: set[int]  # those in which people's later work has kept something from being put back

    def append(self, transaction: Transaction, cause: Cause) -> None:
        for part in chunks(self.new):
            revisions.append_all(transaction, [replace(one, cause=cause, writer=cause.writer) for one in part])


class _Versions(NamedTuple):
    """A sentence's revisions that were current in turn, or one annotator's private ones."""

    stored: StoredSentence  # with the last of them
    every: list[Revision]  # oldest first
    made: Revision  # by the change that is undone

    def parent_of(self, revision: Revision) -> Revision | None:
        return next((one for one in self.every if one.id == revision.parent_id), None)

    @property
    def later(self) -> list[Revision]:
        return [one for one in self.every if one.id > self.made.id]


def plan_reversal(project: Project, transaction: Transaction, change_id: int) -> Reversal:
    """It only reads. It raises an error that names the newest change in the way, if there is one."""
    records = bulk_changes.newest_first(transaction)
    undone = {change_id, *(one.id for one in records if one.undone)}
    standing = {one.id for one in records if one.kind != "undo"} - undone
    replaced_by = {old: one.change_id for one in resegmentations.standing(transaction) if one.new for old in one.old}
    rules, new = rule_sets.in_force(transaction), DiskList[Revision]()
    put_back, left, in_the_way = set[int](), set[int](), set[int]()
    for versions in _versions_in(transaction, change_id):
        stored, made = versions.stored, versions.made
        own, since = changed_words(versions.parent_of(made), made), changed_words(made, stored.revision)
        later = {one.change_id: one for one in versions.later if one.change_id in standing}
        in_the_way.update(key for key, one in later.items() if own & changed_words(versions.parent_of(one), one))
        in_the_way.update([replaced_by[stored.id]] if stored.id in replaced_by else ())
        if revision := _reverted(project, rules, versions, own, undone):
            new.append(replace(revision, number=made.number))
            put_back.add(stored.id)
        elif not own & since:  # the words are as the change left them, but do not fit the later changes without it
            in_the_way.update(later)
        if not revision or own & since:
            left.add(stored.id)
    if in_the_way:
        raise G2GError(f"Change {change_id} cannot be undone. Undo change {max(in_the_way)} first.")
    return Reversal(new, put_back, left)


def _versions_in(transaction: Transaction, change_id: int) -> Iterator[_Versions]:
    for ids in chunks(revisions.sentences_in_change(transaction, change_id)):
        stored = {one.id: one for one in sentences.by_ids(transaction, ids)}
        found = defaultdict[tuple[int, str | None], list[Revision]](list)
        for one in revisions.not_refused(transaction, ids):
            found[one.sentence_id, one.author if one.private else None].append(one)
        for (number, _), every in found.items():
            for made in every:
                if made.change_id == change_id and (stored[number].twice or not made.private):
                    yield _Versions(stored[number]._replace(revision=every[-1]), every, made)


def _reverted(
    project: Project, rules: RuleSet, versions: _Versions, own: set[int], undone: Collection[int]
) -> Revision | None:
    """The sentence without what the change did to its `own` words. None if nothing can be put back."""
    stored, made, current = versions.stored, versions.made, versions.every[-1]
    before, since = versions.parent_of(made), changed_words(made, current)
    if not made.cause and any(map(_is_accepting, versions.later)):  # an import that its own author may have confirmed
        return None
    if not have_same_nodes(before, made, current):
        return None if since else caused(before, stored, _NOT_YET_KNOWN)
    if own and own <= since:
        return None

    old, back = held_words(before), own - since
    words = {word: state for word, state in held_words(current).items() if word not in back}
    words |= {word: old[word] for word in back & old.keys()}
    text = before if own_text(current) == own_text(made) != own_text(before) else current

    # Usually the sentence has been just so before. Then its status, its author and its round come back too.
    valid = [one for one in reversed(versions.every) if one.change_id not in undone]
    heads = _heads(before) if current.heads == made.heads else current.heads
    for earlier in (*valid, None):
        is_same = (held_words(earlier), _heads(earlier), own_text(earlier)) == (words, heads, own_text(text))
        if is_same and have_same_nodes(earlier, current):
            same = caused(earlier, stored, _NOT_YET_KNOWN)
            is_skipped_since = current.status == "skipped" != made.status and same.status not in TRAINED_ON
            return replace(same, status="skipped") if is_skipped_since else same
    if heads and current.heads == made.heads and before and before.target and current.target:
        target = overlaid(current.target, before.target, back)  # the confirmed heads' arcs go back too
        stored = stored._replace(revision=replace(current, target=target, heads=heads))
        text = stored.revision if text is current else text
    return _with_held_words(project, rules, stored, words, text, valid)


def _heads(revision: Revision | None) -> tuple[Mark, ...]:
    return revision.heads if revision else ()


def _is_accepting(revision: Revision) -> bool:
    return not revision.change_id and revision.status in TRAINED_ON


def _with_held_words(
    project: Project, rules: RuleSet, stored: StoredSentence, held: Words, text: Revision | None, valid: list[Revision]
) -> Revision | None:
    """A revision with these words, the text of `text`, and the status that follows. None if it adds a violation.

    `valid` are the sentence's revisions that no undo has taken back, newest first.
    """
    now, revision = project.shown(stored, rules), caused(stored.revision, stored, _NOT_YET_KNOWN)
    below = project.shown(stored._replace(revision=None, status="unreviewed"), rules)
    if revision.token_hash == stored.token_hash and below.pair.sentence.node_ids() == now.pair.sentence.node_ids():
        arcs = overlaid(below.pair.target, now.pair.target, (), revision.fixed_heads)
        words = shown_words(replace(below, pair=below.pair.with_target(arcs))) | held
        is_whole = revision.is_whole and revision.status not in TRAINED_ON and held.keys() >= words.keys()
    else:  # the rounds' graphs are for other words
        words, is_whole = held, revision.is_whole
    accepted = next((one for one in valid if one.status in TRAINED_ON), None)
    if accepted and len(held) == now.pair.sentence.size and all(state.checked for state in held.values()):
        author, origin = accepted.author, accepted.origin
        revision = replace(revision, status=accepted.status, author=author, origin=origin, round_id=accepted.round_id)
    elif revision.status in TRAINED_ON:
        revision = replace(revision, status="draft")
    if not own_text(text) and not revision.heads and not any(state.kind in OF_PEOPLE for state in held.values()):
        revision = replace(revision, author="", origin="model")
    if text is not stored.revision:
        version = text.source_version if text and text.conllu else stored.text.source_version
        revision = replace(revision, conllu=own_text(text), source_version=version)
    revision = with_words(revision, words, whole=is_whole)
    after = project.shown(stored._replace(revision=revision), rules)
    known = {one[:2] for one in violations(now.pair, rules.guideline)}
    return revision if all(one[:2] in known for one in violations(after.pair, rules.guideline)) else None
