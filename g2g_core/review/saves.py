"""Saving an annotator's work: how each change from the editor becomes a revision.

A change may arrive twice or late, and is never dropped for being stale or invalid.
"""

import time
from collections.abc import Collection
from dataclasses import replace

from g2g_core.edits.guideline import BAD_LABEL, add_labels, may_name_label
from g2g_core.edits.lexicon import add_role, add_sense
from g2g_core.edits.lineage import fate
from g2g_core.edits.rewording import carried_over
from g2g_core.formats import conllu
from g2g_core.graphs.diff import aligned
from g2g_core.graphs.document import Document, Triple, from_document, unwritable
from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.graph import Graph
from g2g_core.graphs.lexicon import use_of
from g2g_core.graphs.pair import Pair
from g2g_core.graphs.sentence import token_hash_of, words_in
from g2g_core.graphs.validation import violations
from g2g_core.project.blind_audit import hidden_ids
from g2g_core.project.layers import Entry, carried_heads
from g2g_core.project.project import Project
from g2g_core.project.word_states import (
    Words,
    arcs_by_word,
    by_person,
    have_same_nodes,
    held_words,
    shown_words,
    with_words,
)
from g2g_core.review.changes import (
    Change,
    CommentChange,
    Flag,
    GraphChange,
    NewComment,
    NewInLexicon,
    NewLabel,
    Receipt,
    Spot,
)
from g2g_core.review.double_annotation import is_private, own_view, take_in, with_ruling_provenance
from g2g_core.store import audits, claims, comments, predictions, properties, revisions, rule_sets, sentences
from g2g_core.store.database import Transaction
from g2g_core.store.records import TRAINED_ON, Comment, DatedArc, Mark, Revision
from g2g_core.store.renames import RenameLog

# The fields of a revision that hold the sentence.
_OF_THE_GRAPH = (
    "token_hash",
    "source_version",
    "conllu",
    "target",
    "settled",
    "held",
    "marks",
    "heads",
    "earlier_labels",
)


def save(project: Project, change: Change) -> Receipt:
    if isinstance(change, NewLabel):
        if not project.person.may("adjudicator"):  # an error would make the editor send it again and again
            return Receipt(outcome="invalid", message="Only an adjudicator or a lead may add a label.")
        if not may_name_label(change.text):
            return Receipt(outcome="invalid", message=BAD_LABEL)
        add_labels(project, [change.text], change.definition)
        return Receipt(outcome="saved")
    if isinstance(change, NewInLexicon):
        return _add_to_lexicon(project, change)
    with project.database.writing() as transaction:
        entry = project.entry(transaction, change.sentence)
        if isinstance(change, NewComment):
            about, text = (text.replace("\0", "") for text in (change.about, change.text))  # PostgreSQL has no NUL
            comment = Comment(entry.id, project.person.name, time.time(), about, text, change.writer, change.number)
            comments.add(transaction, comment)
        elif isinstance(change, CommentChange):
            for comment in comments.on_sentences(transaction, [entry.id]):
                if f"{comment.writer}:{comment.number}" == change.key:
                    if comment.author != project.person.name:
                        return Receipt(outcome="invalid", message="Only its author may change a comment.")
                    comments.change(transaction, comment, change.text.replace("\0", "").strip())
        elif isinstance(change, Flag):
            sentences.change(transaction, {entry.id: {"flagged": change.flagged}})
        else:
            return _save_graph(project, transaction, own_view(project, transaction, entry), change)
    return Receipt(outcome="saved")


def _add_to_lexicon(project: Project, change: NewInLexicon) -> Receipt:
    try:
        if change.label:
            add_role(project, change.text, change.label)
        else:
            add_sense(project, change.text, use_of(change.word.word()))
    except G2GError as error:
        return Receipt(outcome="invalid", message=str(error))
    return Receipt(outcome="saved")


def _save_graph(project: Project, transaction: Transaction, entry: Entry, change: GraphChange) -> Receipt:
    """Each step is one of the functions below, in this order."""
    refusal = _refusal(project, transaction, entry, change)
    is_hidden = entry.stored.status != "conflict" and entry.id in hidden_ids(transaction)
    if not change.document and (refusal or is_hidden or entry.accepted or entry.stored.status == "conflict"):
        return Receipt(outcome="saved", revision=change.base)  # passing over a sentence never takes anything back

    revision, problem = _new_revision(project, entry, change, is_refused=bool(refusal)), ""
    if change.document:
        _check_writable(transaction, entry, change.document)
        document = _in_todays_labels(transaction, change.document)
        revision, pair = _with_document(project, entry, document, revision)
        revision, problem = _with_status(project, transaction, entry, pair, revision)
        if revision.status == "approved":
            revision = with_ruling_provenance(transaction, revision, pair.sentence.size)
        elif revision.status == "accepted":  # it checks every word, which needs no marks
            revision = replace(revision, earlier_labels=_labels_checked_before(entry, revision))
        else:
            seen, opened = _as_seen(project, transaction, entry, change, document)
            words = _with_edits(seen, opened, pair, revision.author)
            numbers = aligned(opened.pair.sentence, pair.sentence)
            revision = replace(revision, heads=carried_heads(opened.heads, opened.pair.target, pair.target, numbers))
            if revision.status == "spot" and isinstance(change, Spot) and change.heads:
                revision, words = _with_confirmed(project, revision, words, change.heads)
            elif revision.status == "spot" and isinstance(change, Spot):
                words = _with_checks(words, change.settled, revision.author)
            revision = _with_word_states(project, transaction, opened, revision, words)
            if document.suggested is not None and revision.status != "spot":  # no layer below has that graph
                revision = with_words(revision, words, whole=True)
            if (
                opened.revision_id != entry.revision_id
                and pair == opened.pair
                and revision.status != "spot"
                and not is_hidden
            ):
                revision = _as_opened(opened, revision)
        revision = _on_todays_words(project, transaction, entry, revision)
    elif entry.stored.revision:  # a skip decides nothing
        revision = replace(revision, **{name: getattr(entry.stored.revision, name) for name in _OF_THE_GRAPH})

    if is_hidden and revision.status not in TRAINED_ON:  # a half-drawn graph stays out of the corpus
        revision = replace(revision, private=True)

    if earlier := revisions.sent_since(transaction, change.writer, change.number, entry.id):
        revision = earlier[-1]  # it has arrived before
    else:
        revision = revisions.append(transaction, revision)
        if not revision.refused:
            _follow_up(project, transaction, entry, revision, by_head=isinstance(change, Spot) and bool(change.heads))
    if revision.refused:
        message = refusal or "Someone saved this sentence while you had it open."
        return Receipt(outcome="conflict", revision=entry.revision_id, message=message)
    return Receipt(outcome="invalid" if problem else "saved", revision=revision.id, message=problem)


def _refusal(project: Project, transaction: Transaction, entry: Entry, change: GraphChange) -> str:
    """Why the change may not become the current revision, if so. It is then kept in the history only."""
    current, status, decides = entry.stored.revision, entry.stored.status, project.person.may("adjudicator")
    if status == "retired":
        return fate(transaction, entry.id)
    if status == "conflict" and not (decides and change.adjudicating):
        return "This sentence waits for an adjudicator."
    if status == "approved" and not decides:
        return f"{entry.author} has approved this sentence, so only an adjudicator can change it."
    if current and current.id != change.base and current.writer != change.writer:
        if current.cause:
            return f"{current.cause} changed this sentence while you had it open."
        return f"{current.author} saved this sentence while you had it open."
    return ""


def _new_revision(project: Project, entry: Entry, change: GraphChange, *, is_refused: bool) -> Revision:
    """Who saved what and when, as yet without a graph."""
    return Revision(
        sentence_id=entry.id,
        parent_id=change.base if is_refused else entry.revision_id,
        round_id=change.round,
        author=project.person.name,
        created=time.time(),
        status=change.kind,
        origin="adjudication" if entry.stored.status == "conflict" and not is_refused else "editor",
        target=None,
        writer=change.writer,
        number=change.number,
        refused=is_refused,
        private=is_private(project, entry),
    )


def _check_writable(transaction: Transaction, entry: Entry, document: Document) -> None:
    """Refuse values that CoNLL-U cannot hold, unless the sentence has had them before.

    A document with no `comments` is from an older editor, which let anything be typed. It must still arrive, so its
    tabs become spaces instead.
    """
    if document.comments is None or not unwritable(document):
        return
    history = revisions.history(transaction, entry.id)
    texts = {entry.stored.conllu, *(one.conllu for one in entry.stored.earlier), *(one.conllu for one in history)}
    if fault := unwritable(document, [conllu.parse(text)[0] for text in texts if text]):
        raise G2GError(f"{entry.name}: {fault}")


def _in_todays_labels(transaction: Transaction, document: Document) -> Document:
    """Apply the renames since the editor was opened. A label that the guideline still has is meant as it stands."""
    if not (renames := RenameLog(transaction)).last_moment:
        return document
    allows = properties.GUIDELINE.get(transaction).allows

    def renamed(arcs: list[Triple]) -> list[Triple]:
        return [(head, word, label if allows(label) else renames.successor(label)) for head, word, label in arcs]

    suggested = document.suggested and renamed(document.suggested)
    return document.model_copy(update={"target": renamed(document.target), "suggested": suggested})


def _with_document(project: Project, entry: Entry, document: Document, revision: Revision) -> tuple[Revision, Pair]:
    """Add the words and the graph. They are read against the source version that the editor showed, old or not."""
    stored, token_hash = entry.stored, token_hash_of([node.word().form for node in document.nodes if not node.empty])
    base = stored.text_in(document.source_version) or stored.text_with(token_hash) or stored.text
    source = project.imported_pair(base.conllu).sentence
    pair = from_document(document, source, project.layers)
    text = None if pair.sentence == source and token_hash == stored.token_hash else conllu.serialize([pair.sentence])
    if text:
        token_hash = conllu.parse(text, entry.name)[0].token_hash  # what is stored must open again
    version = base.source_version
    return replace(revision, conllu=text, target=pair.target, token_hash=token_hash, source_version=version), pair


def _with_status(
    project: Project, transaction: Transaction, entry: Entry, pair: Pair, revision: Revision
) -> tuple[Revision, str]:
    """What cannot count as checked becomes a draft, with the reason. What an adjudicator accepts is approved."""
    problem = ""
    if revision.status in ("accepted", "spot") and (broken := violations(pair, project.guideline)):
        problem = broken[0].reason
    elif revision.status == "spot" and (revision.private or entry.id in audits.in_open_audit(transaction)):
        problem = "This sentence is to be checked whole."
    elif revision.status == "spot" and (revision.token_hash != entry.stored.token_hash or pair.sentence.empty_nodes):
        problem = "Its words have changed, so check it whole and accept it."
    if problem:
        return replace(revision, status="draft"), f"Saved as a draft only. {problem}"
    is_ruling = revision.origin == "adjudication" and revision.status == "accepted"
    return replace(revision, status="approved") if is_ruling else revision, ""


def _labels_checked_before(entry: Entry, revision: Revision) -> tuple[DatedArc, ...]:
    """A word that was gold already is not decided anew, so undoing a merge still gives it its old label."""
    if not (before := entry.stored.revision) or not have_same_nodes(before, revision):
        return ()
    checked = {word for word, state in held_words(before).items() if state.checked}
    return tuple(arc for arc in before.earlier_labels if arc.dependent in checked)


def _as_seen(
    project: Project, transaction: Transaction, entry: Entry, change: GraphChange, document: Document
) -> tuple[Entry, Entry]:
    """The sentence as the editor showed it before this change, and before the first of the drafts that it has sent.

    A round or a rule may have come since the editor was opened, and its changes are not the person's.
    """
    if document.suggested is not None:  # unsent work from an older editor, which could show a graph of its own
        nodes = range(words_in(entry.stored.token_hash) + 1)
        predicted = Graph.of(arc for arc in document.suggested if arc[0] in nodes and arc[1] in nodes[1:])
    else:
        prediction = predictions.of_sentence(transaction, change.round, entry.id)
        predicted = prediction.graph if prediction else entry.stored.predicted
    rules, first = rule_sets.in_force(transaction, up_to=document.rules), entry.stored.revision
    seen = project.shown(entry.stored, rules, predicted=predicted)
    if not first or first.writer != change.writer or entry.stored.status == "conflict":
        return seen, seen
    history = {one.id: one for one in revisions.history(transaction, entry.id)}
    while first and first.writer == change.writer and first.status == "draft":
        first = history.get(first.parent_id or 0)
    opened = entry.stored._replace(revision=first)
    return seen, project.shown(opened._replace(status=opened.status_of_work), rules, predicted=predicted)


def _with_edits(seen: Entry, opened: Entry, pair: Pair, author: str) -> Words:
    """The words whose arcs the person changed become theirs, unchecked. One that they changed back is as it was."""

    def renumbered(entry: Entry) -> Words:
        old, numbers = entry.pair.sentence, aligned(entry.pair.sentence, pair.sentence)
        return {
            numbers[word]: state.renumbered(numbers)
            for word, state in shown_words(entry).items()
            if word in numbers and old.word(word).form == pair.sentence.word(numbers[word]).form
            if all(arc.head in numbers for arc in state.arcs)
        }

    before, words = (renumbered(opened), renumbered(seen)), Words()
    for word, arcs in arcs_by_word(pair.target, pair.sentence.size).items():
        same = (states[word] for states in before if word in states and states[word].arcs == arcs)
        words[word] = next(same, None) or by_person(arcs, author, checked=False)
    return words


def _with_checks(words: Words, pointed_out: Collection[int], author: str) -> Words:
    """A spot review checks the words that were pointed out, and those that this person has edited."""
    return {
        word: by_person(state.arcs, author, checked=True)
        if word in pointed_out or (state.kind, state.name, state.checked) == ("person", author, False)
        else state
        for word, state in words.items()
    }


def _with_confirmed(
    project: Project, revision: Revision, words: Words, heads: Collection[int]
) -> tuple[Revision, Words]:
    """A card checks all the arcs from its head. Where a word has only one head, that checks its dependents whole."""
    marks = {mark.word: mark for mark in revision.heads}
    marks |= {head: Mark(head, "person", revision.author, True) for head in heads if head in words}
    for word, state in words.items() if project.guideline.rules.single_head else ():
        if any(arc.head in heads and arc.head != word for arc in state.arcs):
            words = words | {word: by_person(state.arcs, revision.author, checked=True)}
    return replace(revision, heads=tuple(sorted(marks.values()))), words


def _with_word_states(
    project: Project, transaction: Transaction, opened: Entry, revision: Revision, words: Words
) -> Revision:
    """If every word is checked, a spot review accepts the sentence, and an accepted one stays so."""
    if all(state.checked for state in words.values()) and revision.origin == "editor":
        if opened.accepted and opened.stored.revision:
            revision = replace(revision, status=opened.stored.revision.status, round_id=opened.stored.revision.round_id)
        elif revision.status == "spot":
            revision = replace(revision, status="accepted")
    source = project.imported_pair(opened.stored.conllu).sentence
    is_whole = (
        revision.private
        or revision.origin == "adjudication"
        or opened.id in audits.in_open_audit(transaction)
        # No round has a graph for other words or empty nodes than the source's.
        or revision.token_hash != source.token_hash
        or (revision.conllu is not None and conllu.parse(revision.conllu)[0].node_ids() != source.node_ids())
    )
    return with_words(revision, words, whole=is_whole)


def _as_opened(opened: Entry, revision: Revision) -> Revision:
    """The person has taken back all their edits, so the sentence has its old words, status and author again."""
    if not (earlier := opened.stored.revision):
        return replace(revision, target=None, conllu=None, settled=None, marks=(), heads=())
    if earlier.private != revision.private:
        return revision
    fields = _OF_THE_GRAPH if revision.status == "skipped" else (*_OF_THE_GRAPH, "status", "author", "origin")
    return replace(revision, round_id=earlier.round_id, **{name: getattr(earlier, name) for name in fields})


def _on_todays_words(project: Project, transaction: Transaction, entry: Entry, revision: Revision) -> Revision:
    """An editor that was opened before a source update must not bring the old words back."""
    stored = entry.stored._replace(revision=revision, status=revision.sentence_status)
    base = stored.text_in(revision.source_version) or stored.text
    has_todays_words = revision.token_hash in (stored.token_hash, entry.pair.sentence.token_hash)
    if revision.refused or not revision.is_whole or has_todays_words or base.token_hash == stored.token_hash:
        return revision
    return carried_over(project, project.shown(stored, rule_sets.in_force(transaction)), stored.predicted)


def _follow_up(project: Project, transaction: Transaction, entry: Entry, revision: Revision, *, by_head: bool) -> None:
    """Bring the sentence's place in the queues up to date."""
    if revision.private:
        take_in(project, transaction, entry.stored, revision)
        return
    if revision.origin == "adjudication" and revision.status != "approved":
        sentences.change(transaction, {entry.id: {"status": "conflict"}})
    if entry.stored.twice:
        sentences.change(transaction, {entry.id: {"twice": False}})  # the project's owner has taken it over
    heads_left = {arc.head for arc in revision.target or () if arc.head} - revision.fixed_heads
    if revision.status == "spot" and not (by_head and heads_left):
        sentences.change(transaction, {entry.id: {"priority": 0.0}})
    if revision.status != "draft":
        claims.release(transaction, sentence_id=entry.id)
