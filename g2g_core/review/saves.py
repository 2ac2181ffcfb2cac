"""What the editor sends, and what it gets back.

Changes wait in browsers, which an upgrade does not reach: a new field needs a default, and no field may be renamed.

Save an annotator's work. A change may arrive twice or late, and is never dropped for being stale or invalid.

What a save decides: which words it is for, and which of them the person edited or checked.
"""

import time
from dataclasses import replace
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from g2g_core.edits.guideline import BAD_LABEL, add_labels, may_name_label
from g2g_core.edits.lineage import fate
from g2g_core.formats import conllu
from g2g_core.graphs.diff import aligned
from g2g_core.graphs.document import Document, Triple, from_document, unwritable
from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.graph import Graph, changed_nodes
from g2g_core.graphs.pair import Pair
from g2g_core.graphs.sentence import token_hash_of, words_in
from g2g_core.graphs.validation import violations
from g2g_core.project.project import Entry, Project
from g2g_core.review.double_annotation import is_private, own_view, take_in, with_ruling_provenance
from g2g_core.store import audits, claims, comments, predictions, properties, revisions, rule_sets, sentences
from g2g_core.store.database import Transaction
from g2g_core.store.records import TRAINED_ON, Comment, Mark, Revision
from g2g_core.store.renames import RenameLog


class _Change(BaseModel, frozen=True):
    writer: str  # one opening of the editor
    number: int = Field(ge=0, lt=2**31)  # the writer's count of its changes
    sentence: int


class _GraphChange(_Change, frozen=True):
    """It holds the whole sentence, so a later one from the same writer stands in for an earlier one."""

    base: int | None = None  # the revision that the writer opened
    round: int | None = None  # the round whose graph it saw
    adjudicating: bool = False  # whether it saw the two versions


class Draft(_GraphChange, frozen=True):
    kind: Literal["draft"] = "draft"
    document: Document


class Skip(_GraphChange, frozen=True):
    kind: Literal["skipped"] = "skipped"
    document: Document | None = None  # only if the graph was edited


class Spot(_GraphChange, frozen=True):
    kind: Literal["spot"] = "spot"
    document: Document
    settled: list[int] = []  # the words that were pointed out


class Accept(_GraphChange, frozen=True):
    kind: Literal["accepted"] = "accepted"
    document: Document


class NewComment(_Change, frozen=True):
    kind: Literal["comment"] = "comment"
    text: str
    about: str = ""  # an arc in words


class Flag(_Change, frozen=True):
    kind: Literal["flag"] = "flag"
    flagged: bool


class NewLabel(_Change, frozen=True):
    kind: Literal["label"] = "label"
    text: str
    definition: str = ""


GraphChange = Draft | Skip | Spot | Accept
Change = Annotated[GraphChange | NewComment | Flag | NewLabel, Field(discriminator="kind")]


class Receipt(BaseModel, frozen=True):
    outcome: Literal["saved", "conflict", "invalid", "error"]  # after an error the editor sends the change again
    revision: int | None = None
    message: str = ""


def save(project: Project, change: Change) -> Receipt:
    if isinstance(change, NewLabel):
        if not project.person.may("adjudicator"):  # an error would make the editor send it again and again
            return Receipt(outcome="invalid", message="Only an adjudicator or a lead may add a label.")
        if not may_name_label(change.text):
            return Receipt(outcome="invalid", message=BAD_LABEL)
        add_labels(project, [change.text], change.definition)
        return Receipt(outcome="saved")
    with project.database.writing() as transaction:
        entry = project.entry(transaction, change.sentence)
        if isinstance(change, NewComment):
            about, text = (text.replace("\0", "") for text in (change.about, change.text))  # PostgreSQL has no NUL
            comment = Comment(entry.id, project.person.name, time.time(), about, text, change.writer, change.number)
            comments.add(transaction, comment)
        elif isinstance(change, Flag):
            sentences.change(transaction, {entry.id: {"flagged": change.flagged}})
        else:
            return _save_graph(project, transaction, own_view(project, transaction, entry), change)
    return Receipt(outcome="saved")


def _save_graph(project: Project, transaction: Transaction, entry: Entry, change: GraphChange) -> Receipt:
    current = entry.stored.revision
    refusal = fate(transaction, entry.id) if entry.stored.status == "retired" else _refusal(project, entry, change)
    if not change.document and (refusal or entry.accepted or entry.stored.status == "conflict"):
        return Receipt(outcome="saved", revision=change.base)  # passing over a sentence never takes anything back
    revision = Revision(
        sentence_id=entry.id,
        parent_id=change.base if refusal else entry.revision_id,
        round_id=change.round,
        author=project.person.name,
        created=time.time(),
        status=change.kind,
        origin="adjudication" if entry.stored.status == "conflict" and not refusal else "editor",
        target=None,
        writer=change.writer,
        number=change.number,
        refused=bool(refusal),
        private=is_private(project, entry),
    )
    problem = ""
    if change.document:
        check_writable(transaction, entry, change.document)
        document = in_todays_labels(transaction, change.document)
        revision, pair = with_document(project, entry, document, revision)
        revision, problem = _with_status(project, transaction, entry, pair, revision)
        pointed_out = set(change.settled if isinstance(change, Spot) else ())
        revision = with_provenance(project, transaction, entry, revision, pair, pointed_out, document)
        if revision.status == "approved":
            revision = with_ruling_provenance(transaction, revision, pair.sentence.size)
    elif current:
        revision = with_graph_of(current, revision)
    if earlier := revisions.sent_since(transaction, change.writer, change.number, entry.id):
        revision = earlier[-1]
    else:
        revision = revisions.append(transaction, revision)
        if not revision.refused:
            _follow_up(project, transaction, entry, revision)
    if revision.refused:
        message = refusal or "Someone saved this sentence while you had it open."
        return Receipt(outcome="conflict", revision=entry.revision_id, message=message)
    return Receipt(outcome="invalid" if problem else "saved", revision=revision.id, message=problem)


def _refusal(project: Project, entry: Entry, change: GraphChange) -> str:
    """Why the change is only kept in the history, if it is."""
    current, status, decides = entry.stored.revision, entry.stored.status, project.person.may("adjudicator")
    if status == "conflict" and not (decides and change.adjudicating):
        return "This sentence waits for an adjudicator."
    if status == "approved" and not decides:
        return f"{entry.author} has approved this sentence, so only an adjudicator can change it."
    if current and current.id != change.base and current.writer != change.writer:
        if current.cause:
            return f"{current.cause.author}'s {current.cause.kind} changed this sentence while you had it open."
        return f"{current.author} saved this sentence while you had it open."
    return ""


def _with_status(
    project: Project, transaction: Transaction, entry: Entry, pair: Pair, revision: Revision
) -> tuple[Revision, str]:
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


def _follow_up(project: Project, transaction: Transaction, entry: Entry, revision: Revision) -> None:
    if revision.private:
        take_in(project, transaction, entry.stored, revision)
        return
    if revision.origin == "adjudication" and revision.status != "approved":
        sentences.change(transaction, {entry.id: {"status": "conflict"}})
    if entry.stored.twice:
        sentences.change(transaction, {entry.id: {"twice": False}})  # the project's owner has taken it over
    if revision.status == "spot":
        sentences.change(transaction, {entry.id: {"priority": 0.0}})
    if revision.status != "draft":
        claims.release(transaction, sentence_id=entry.id)


def in_todays_labels(transaction: Transaction, document: Document) -> Document:
    """The editor may have been opened before a rename. A label that the guideline still has is meant as it stands."""
    if not (renames := RenameLog(transaction)).last_moment:
        return document
    allows = properties.GUIDELINE.get(transaction).allows

    def renamed(arcs: list[Triple]) -> list[Triple]:
        return [(head, word, label if allows(label) else renames.successor(label)) for head, word, label in arcs]

    suggested = document.suggested and renamed(document.suggested)
    return document.model_copy(update={"target": renamed(document.target), "suggested": suggested})


def check_writable(transaction: Transaction, entry: Entry, document: Document) -> None:
    """An earlier editor refused nothing, and may have left changes in a browser. Their tabs become spaces."""
    if document.comments is None or not unwritable(document):
        return
    history = revisions.history(transaction, entry.id)
    texts = {entry.stored.conllu, *(one.conllu for one in entry.stored.earlier), *(one.conllu for one in history)}
    if fault := unwritable(document, [conllu.parse(text)[0] for text in texts if text]):
        raise G2GError(f"{entry.name}: {fault}")


def with_document(project: Project, entry: Entry, document: Document, revision: Revision) -> tuple[Revision, Pair]:
    """The editor may have been opened before a release, so the document is read against the text that it names."""
    stored, token_hash = entry.stored, token_hash_of([node.word().form for node in document.nodes if not node.empty])
    base = stored.text_in(document.source_version) or stored.text_with(token_hash) or stored.text
    source = project.imported_pair(base.conllu).sentence
    pair = from_document(document, source, project.layers)
    text = None if pair.sentence == source and token_hash == stored.token_hash else conllu.serialize([pair.sentence])
    if text:
        token_hash = conllu.parse(text, entry.name)[0].token_hash  # what is stored must open again
    return replace(
        revision, conllu=text, target=pair.target, token_hash=token_hash, source_version=base.source_version
    ), pair


def with_graph_of(current: Revision, revision: Revision) -> Revision:
    """A skip decides nothing."""
    kept = ("token_hash", "source_version", "conllu", "target", "settled", "held", "marks")
    return replace(revision, **{name: getattr(current, name) for name in kept})


def _leaves_the_target_open(transaction: Transaction, entry: Entry, revision: Revision, pair: Pair) -> bool:
    """Whether only tags, comments or the source were mended, where the target is still the rounds' to make."""
    current = entry.stored.revision
    is_whole = current is not None and current.target is not None and current.settled is None
    if is_whole or revision.status not in ("draft", "skipped") or revision.private or revision.origin != "editor":
        return False
    return (
        pair.sentence != entry.pair.sentence
        and pair.target in (entry.pair.target, current and current.target)
        and revision.token_hash == entry.stored.token_hash
        and pair.sentence.empty_nodes == entry.pair.sentence.empty_nodes
        and entry.id not in audits.in_open_audit(transaction)
    )


def with_provenance(
    project: Project,
    transaction: Transaction,
    entry: Entry,
    revision: Revision,
    pair: Pair,
    pointed_out: set[int],
    document: Document,
) -> Revision:
    """Accepting checks every word. Otherwise those that the person left alone keep their makers."""
    if revision.status in TRAINED_ON:
        return _whole(revision)
    guess = predictions.of_sentence(transaction, revision.round_id, entry.id)
    seen, rules = guess.graph if guess else None, rule_sets.in_force(transaction, up_to=document.rules)
    if document.suggested is not None:  # the person has not made those changes
        nodes = range(words_in(entry.stored.token_hash) + 1)
        seen = Graph.of(arc for arc in document.suggested if arc[0] in nodes and arc[1] in nodes[1:])
        [entry] = project.entries([entry.stored._replace(predicted=seen)], rules=rules)
    if _leaves_the_target_open(transaction, entry, revision, pair):
        earlier = entry.stored.revision or revision
        return replace(revision, settled=entry.settled, held=earlier.held, marks=earlier.marks)
    if seen is not None and (revision.round_id, document.rules) != (entry.stored.round_id, entry.rules_version):
        [entry] = project.entries([entry.stored._replace(predicted=seen)], rules=rules)
    before, numbers = entry.pair, aligned(entry.pair.sentence, pair.sentence)
    same = {new for old, new in numbers.items() if old and before.sentence.word(old) == pair.sentence.word(new)}
    edited = changed_nodes(before.target.renumbered(numbers), pair.target)
    provenance = {numbers[old]: made_by for old, made_by in enumerate(entry.provenance, 1) if old in numbers}
    marks = {
        word: Mark(word, made_by.kind, made_by.name, made_by.is_gold and not entry.accepted)
        for word, made_by in provenance.items()
        if made_by.kind != "round"
    }
    for word in edited | (set(range(1, pair.sentence.size + 1)) - same):
        marks[word] = Mark(word, "person", revision.author, word in marks and marks[word].checked)
    held, settled = {word for word, made_by in provenance.items() if made_by.rewritten} - edited, None
    if revision.status == "spot":
        words = set(range(1, len(pair.sentence.words) + 1))
        source = project.imported_pair(entry.stored.conllu)
        made = Graph() if seen is None else rules.apply(source.with_target(seen)).graph
        corrected = changed_nodes(made, pair.target)
        of_rules = {word: mark for word, mark in marks.items() if mark.kind == "rule" and word not in pointed_out}
        corrected -= of_rules.keys()
        marks = {word: mark._replace(checked=True) for word, mark in marks.items() if mark.checked or word in corrected}
        marks |= {word: Mark(word, "person", revision.author, True) for word in pointed_out & words}
        if marks.keys() == words:
            return _whole(replace(revision, status="accepted"))
        held, settled = held - pointed_out, tuple(sorted(marks))
        marks |= of_rules
    return replace(revision, settled=settled, held=tuple(sorted(held)), marks=tuple(sorted(marks.values())))


def _whole(revision: Revision) -> Revision:
    return replace(revision, settled=None, held=(), marks=())
