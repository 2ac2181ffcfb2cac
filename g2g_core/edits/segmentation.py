"""Splitting a sentence, joining two, and taking one out of the corpus.

No stored sentence changes: the old ones retire, and new ones take their place (see `store/resegmentations.py`).
In order: what the new sentences inherit, the plan that a person sees, storing it, and its undo.
"""

import re
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import NamedTuple

from g2g_core.edits.bulk import BulkChange, Outcome, carry_out, caused
from g2g_core.formats import conllu
from g2g_core.graphs import comment_lines
from g2g_core.graphs.comment_lines import named
from g2g_core.graphs.diff import describe_arc
from g2g_core.graphs.empty_nodes import with_empty_nodes_of
from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.graph import ROOT, Graph
from g2g_core.graphs.guideline import Guideline
from g2g_core.graphs.prediction import Prediction
from g2g_core.graphs.segmentation import SPARE_LABEL, Piece, joined, split
from g2g_core.graphs.sentence import Sentence
from g2g_core.graphs.validation import violations
from g2g_core.project.layers import Entry, carried_heads, decided_places, source_with_empty_nodes
from g2g_core.project.project import Project
from g2g_core.project.word_states import WordState, arcs_by_word, shown_words, with_words
from g2g_core.store import audits, claims, comments, predictions, properties, resegmentations, revisions, sentences
from g2g_core.store.accounts import Role
from g2g_core.store.database import Transaction
from g2g_core.store.records import (
    TRAINED_ON,
    Cause,
    Mark,
    NewSentence,
    ResegmentationKind,
    Revision,
    StoredSentence,
    Text,
)
from g2g_core.store.resegmentations import Resegmentation, Signature

ROLE: Role = "adjudicator"  # since it changes what the corpus consists of, for everyone
_JUST_BEHIND = 1e-9  # how much lower the second part's priority is, so that the queue shows the parts in order
_DONE = {"split": "Split", "join": "Joined", "removal": "Took out"}
ON_UNDOING = {
    "split": "The sentence comes back as it was. Work on its parts since then is set aside; to keep it, join them.",
    "join": "The sentences come back as they were. Work on the joined one is set aside; to keep it, split that.",
    "removal": "The sentence comes back as it was, in its place.",
}


def pieces_of(old: Sequence[Sentence], at: int) -> list[Piece]:
    """One sentence is split, and two are joined."""
    return split(old[0], at) if len(old) == 1 else [joined(*old)]


def new_sources(project: Project, transaction: Transaction, old: Sequence[Entry], at: int) -> list[Sentence]:
    """The new sentences' source. It has the words as people left them, since a break may lie inside a source word."""
    return [piece.sentence for piece in pieces_of([_as_a_source(project, transaction, entry) for entry in old], at)]


def _as_a_source(project: Project, transaction: Transaction, entry: Entry) -> Sentence:
    """Under a graph target, the empty nodes that are shown are the target's, and the source's own are hidden."""
    if project.layers.target != "graph":
        return entry.pair.sentence
    words, source = entry.pair.sentence.without_empty_nodes(), source_with_empty_nodes(entry.stored)
    return with_empty_nodes_of(source, words, decided_places(transaction, entry.id)) if source else words


def carried_prediction(piece: Piece, old: Sequence[Prediction], link: str | None) -> Prediction:
    """The parsers' old graphs on a new sentence. It is in doubt wherever an arc had to be made up."""
    graphs = [one.graph for one in old]
    graph = piece.carried(graphs, link)
    changed, confidence = piece.changed(graphs, graph), dict[int, float]()
    for one, numbers in zip(old, piece.numbers, strict=True):
        confidence |= {numbers[word]: value for word, value in enumerate(one.confidence, 1) if word in numbers}
    words = range(1, len(piece.sentence.words) + 1)
    start = old[0].start if all(one.start for one in old) else None
    return Prediction(graph, tuple(0.0 if word in changed else confidence[word] for word in words), start=start)


def carried_work(piece: Piece, old: Sequence[Entry], target: Graph, stored: StoredSentence, cause: Cause) -> Revision:
    """The first revision of the new sentence, `stored`. Nobody has read it, so what was accepted becomes a draft."""
    changed = piece.changed([entry.pair.target for entry in old], target)
    words = {word: WordState(arcs) for word, arcs in arcs_by_word(target, piece.sentence.size).items()}
    for entry, numbers in zip(old, piece.numbers, strict=True):
        for was, state in shown_words(entry).items():
            if (word := numbers.get(was)) and word not in changed:
                checked = state.checked and not entry.accepted
                words[word] = replace(state.renumbered(numbers), arcs=words[word].arcs, checked=checked)
    work = [revision for entry in old if (revision := entry.stored.revision) and revision.target is not None]
    is_whole, blank = stored.round_id is None or any(one.is_whole for one in work), caused(None, stored, cause)
    both = zip(old, piece.numbers, strict=True)
    heads = tuple(mark for one, numbers in both for mark in carried_heads(one.heads, one.pair.target, target, numbers))
    if not (is_whole or heads or any(state.is_fixed for state in words.values())):
        return blank
    first = min(work, key=lambda one: (not one.is_whole, one.origin == "model"), default=blank)
    text = conllu.serialize([piece.sentence]) if piece.sentence.empty_nodes else None
    revision = replace(blank, author=first.author, origin=first.origin, conllu=text, heads=heads)
    return with_words(revision, words, whole=is_whole)


class Wish(NamedTuple):
    """What a person asks for."""

    kind: ResegmentationKind
    sentence_id: int
    at: int = 0  # of a split: the word that begins the second part
    link: str = ""  # of a join: the label by which the second sentence hangs from the first, if it must
    reason: str = ""  # of a removal


class Part(NamedTuple):
    piece: Piece
    target: Graph

    @property
    def name(self) -> str:
        return self.piece.sentence.id


@dataclass(frozen=True)
class Plan:
    wish: Wish
    old: list[Entry]
    parts: list[Part]
    link: str | None  # as `Piece.carried` takes it
    notes: list[str]

    @property
    def version(self) -> list[tuple[object, ...]]:
        """What someone who has seen the plan relies on."""
        return [(entry.id, entry.revision_id, entry.stored.status, entry.stored.conllu) for entry in self.old]

    @property
    def description(self) -> str:
        old, new = " and ".join(entry.name for entry in self.old), " and ".join(part.name for part in self.parts)
        if self.wish.kind == "removal":
            return f"{old} ({self.wish.reason})"
        return f"{old} into {new}" if all(part.name for part in self.parts) else old


def plan(project: Project, wish: Wish) -> Plan:
    project.require(ROLE)
    with project.database.reading() as transaction:
        return plan_in(project, transaction, wish)


def plan_in(project: Project, transaction: Transaction, wish: Wish) -> Plan:
    old = _old(project, transaction, wish)
    if wish.kind == "removal":
        if sum(sentences.count_by_status(transaction).values()) < 2:
            raise G2GError("This is the only sentence of the corpus, so it cannot be taken out.")
        reason = " ".join(wish.reason.replace("\0", "").split())
        return Plan(wish._replace(reason=reason), old, [], None, [])
    link = _link(properties.GUIDELINE.get(transaction), old, wish.link)
    pieces, targets = pieces_of([entry.pair.sentence for entry in old], wish.at), [entry.pair.target for entry in old]
    parts = [
        Part(replace(piece, sentence=comment_lines.named(piece.sentence, name)), piece.carried(targets, link))
        for piece, name in zip(pieces, _names(transaction, old), strict=True)
    ]
    return Plan(wish, old, parts, link, list(_notes(project, old, parts)))


def _old(project: Project, transaction: Transaction, wish: Wish) -> list[Entry]:
    old = [project.entry(transaction, wish.sentence_id)]
    if not (first := old[0]).stored.in_corpus:
        raise G2GError(f"{first.name} is not in the corpus.")
    if wish.kind == "join":
        following = resegmentations.following(transaction, first.stored)
        second = project.entry(transaction, following) if following else None
        if (
            not second
            or second.stored.document != first.stored.document
            or comment_lines.starts_document(second.pair.sentence)
        ):
            raise G2GError(f"{first.name} ends its document, so there is no next sentence to join it with.")
        old.append(second)
    refuse_if_reserved(transaction, [entry.stored for entry in old], keeps_words=wish.kind == "removal")
    return old


def refuse_if_reserved(transaction: Transaction, leaving: Sequence[StoredSentence], *, keeps_words: bool) -> None:
    """Refuse sentences with two versions, and the open audit's: dropping its bad ones would flatter the corpus."""
    audited = audits.in_open_audit(transaction)
    for one in leaving:
        name = one.name or f"sentence {one.id}"
        if one.id in audited:
            raise G2GError(f"{name} belongs to the open audit. Flag it, and mend it once the audit is closed.")
        if one.status == "conflict" and not keeps_words:
            raise G2GError(f"{name} has two versions. Decide between them first.")
        is_begun = one.twice and any(own.target is not None for own in revisions.private(transaction, one.id))
        if is_begun and not keeps_words:
            raise G2GError(f"Two people are annotating {name} blind. Flag it, and mend it once they have finished.")


def labels_to_link(project: Project, wish: Wish) -> list[str]:
    """The labels among which a join must choose; none where the guideline allows its two graphs to stay apart."""
    with project.database.reading() as transaction:
        guideline, old = properties.GUIDELINE.get(transaction), _old(project, transaction, wish)
    return _linking_labels(guideline, old)


def _linking_labels(guideline: Guideline, old: Sequence[Entry]) -> list[str]:
    tops = [entry for entry in old if entry.pair.target.outgoing()[ROOT]]
    if len(tops) < 2 or not (guideline.rules.single_root and guideline.rules.connected):
        return []
    return sorted(guideline.names - {guideline.root_label}, key=str.casefold)


def _link(guideline: Guideline, old: Sequence[Entry], chosen: str) -> str | None:
    if labels := _linking_labels(guideline, old):
        if chosen not in labels:
            raise G2GError("The guideline allows one root. Choose the label by which the second hangs from the first.")
        return chosen
    if not guideline.rules.single_root:
        return None
    return SPARE_LABEL if guideline.rules.connected else ""


def _names(transaction: Transaction, old: Sequence[Entry]) -> list[str]:
    """The new sentences' ids: s1 gives s1a and s1b, which together are s1 again; d-1 and d-2 give d-1+2."""
    names, out = [entry.stored.name for entry in old], resegmentations.taken_out(transaction)
    if not names[0]:
        return [""] * (3 - len(old))
    if len(old) == 1:
        wanted = [f"{names[0]}a", f"{names[0]}b"]
    elif whole := [one.old for one in resegmentations.standing(transaction) if one.new == [entry.id for entry in old]]:
        wanted = [one.name for one in sentences.by_ids(transaction, whole[0])]
    else:
        shared = max(stem for stem in _stems(names[0]) if names[1].startswith(stem))
        wanted = [f"{names[0]}+{names[1].removeprefix(shared)}"]
    numbered = ([name + f"-{number}" * (number > 1) for name in wanted] for number in count(1))
    return next(some for some in numbered if not resegmentations.have_any(transaction, some, out))


def _stems(name: str) -> list[str]:
    """Its beginnings, each up to a punctuation mark."""
    return ["", *(name[: found.end()] for found in re.finditer(r"[\W_]", name))]


def _notes(project: Project, old: Sequence[Entry], parts: Sequence[Part]) -> Iterator[str]:
    layers = {
        "target": ([entry.pair.target for entry in old], [part.target for part in parts]),
        "source": ([e.pair.source for e in old], [part.piece.sentence.layer(project.layers.source) for part in parts]),
    }
    for name, (before, after) in layers.items():
        if changes := _changed_arcs([part.piece for part in parts], before, after):
            yield f"In the {name}, {changes}."
    if len(old) == 1 and (keys := comment_lines.renderings(old[0].pair.sentence)):
        yield f"Both parts get the whole of these comments, which you may want to shorten: {', '.join(keys)}."
    if any(entry.accepted for entry in old):
        yield "What was accepted becomes a draft, until someone accepts it again."


def _changed_arcs(pieces: Sequence[Piece], before: Sequence[Graph], after: Sequence[Graph]) -> str:
    lost, made = list[str](), list[str]()
    for at, (graph, sentence) in enumerate(zip(before, pieces[0].made_from, strict=True)):
        for arc in graph:
            one = Graph((arc,))
            if not any(set(one.renumbered(p.numbers[at])) & set(new) for p, new in zip(pieces, after, strict=True)):
                lost.append(describe_arc(sentence, arc))
    for piece, graph in zip(pieces, after, strict=True):
        kept = {arc for old, numbers in zip(before, piece.numbers, strict=True) for arc in old.renumbered(numbers)}
        made += [describe_arc(piece.sentence, arc) for arc in graph if arc not in kept]
    said = {"these arcs go": lost, "these are made, and need checking": made}
    return "; ".join(f"{what}: {', '.join(arcs)}" for what, arcs in said.items() if arcs)


class Resegmented(NamedTuple):
    message: str
    new: list[int]  # the sentences that it made


def resegment(project: Project, plan: Plan) -> Resegmented:
    """Store the plan. It is refused if someone has saved one of the sentences since the plan was made."""
    if plan.wish.kind == "removal" and not plan.wish.reason:
        raise G2GError("Say why the sentence is to be taken out. Nothing was changed.")
    new = list[int]()

    def store(transaction: Transaction, cause: Cause) -> Outcome:
        now = plan_in(project, transaction, plan.wish)
        if (now.version, now.description) != (plan.version, plan.description):
            raise G2GError("The sentence has changed since it was shown. Look again; nothing was changed.")
        old, wish = [entry.stored for entry in now.old], now.wish
        new.extend(_add_parts(project, transaction, now, cause) if now.parts else ())
        _retire(transaction, old)
        ids, statuses, made = [one.id for one in old], [one.status for one in old], _signed(project)
        fields = {"old": ids, "statuses": statuses, "new": new, "at": wish.at, "reason": wish.reason, "made": made}
        resegmentations.put(
            transaction, Resegmentation.model_validate({"change_id": cause.change_id, "kind": wish.kind, **fields})
        )
        return Outcome(len(old), f"{_DONE[wish.kind]} {now.description}.")

    return Resegmented(carry_out(project, BulkChange(plan.wish.kind, plan.description, ROLE, store)), new)


def _signed(project: Project) -> Signature:
    return Signature(author=project.person.name, created=time.time())


def _add_parts(project: Project, transaction: Transaction, plan: Plan, cause: Cause) -> list[int]:
    old, first_id = [entry.stored for entry in plan.old], resegmentations.next_id(transaction)
    ids = [one.id for one in old]
    sources = new_sources(project, transaction, plan.old, plan.wish.at)
    rows = []
    for number, (part, source) in enumerate(zip(plan.parts, sources, strict=True), first_id):
        text = Text.of(named(source, part.name))
        rows.append(NewSentence(number, part.name, old[0].document, old[0].file, text.conllu, text.token_hash, True))
    resegmentations.add_after(transaction, old[-1], rows)
    parts = {row.id: part for row, part in zip(rows, plan.parts, strict=True)}
    priority = max(state["priority"] for state in sentences.states(transaction, ids).values())

    shown = predictions.shown_for(transaction, ids)
    if all(entry.id in shown and entry.pair.sentence.token_hash == entry.stored.token_hash for entry in plan.old):
        guesses = [shown[one.id] for one in old]
        drafts = {key: carried_prediction(part.piece, guesses, plan.link) for key, part in parts.items()}
        predictions.add(transaction, 0, drafts, {key: part.piece.sentence for key, part in parts.items()})
        predictions.show(transaction, 0, dict.fromkeys(parts, priority))
    work = [
        carried_work(parts[one.id].piece, plan.old, parts[one.id].target, one, cause)
        for one in sentences.by_ids(transaction, parts)
    ]
    revisions.append_all(transaction, work)
    inherited = {
        "flagged": any(one.flagged for one in old),
        "held_out": all(one.held_out for one in old),  # parsers must not be scored on words that they have learned
        "twice": any(one.twice for one in old) and not any(one.has_work for one in old),
    }
    for at, one in enumerate(work):
        sentences.change(transaction, {one.sentence_id: inherited | {"priority": priority - at * _JUST_BEHIND}})
    _copy_open_comments(transaction, ids, list(parts), cause)
    _pass_batch_on(transaction, ids, list(parts))
    return list(parts)


def _copy_open_comments(transaction: Transaction, old: Sequence[int], new: Sequence[int], cause: Cause) -> None:
    remarks = [one for one in comments.on_sentences(transaction, old) if not one.resolved]
    copies = enumerate((one, number) for one in remarks for number in new)
    writer = f"bulk-{cause.change_id}"
    comments.add_all(transaction, [one._replace(sentence_id=to, writer=writer, number=at) for at, (one, to) in copies])


def _pass_batch_on(transaction: Transaction, old: Sequence[int], new: Sequence[int]) -> None:
    assigned = [claim for claim in claims.on_sentences(transaction, old) if claim.kind == "assigned"]
    claims.put(transaction, [claim._replace(sentence_id=number) for claim in assigned[:1] for number in new])


def _retire(transaction: Transaction, old: Sequence[StoredSentence]) -> None:
    """Claims that record a finished blind annotation are kept, in case the sentence comes back."""
    sentences.change(transaction, {one.id: {"in_corpus": False, "status": "retired"} for one in old})
    for one in old:
        for kind in ("leased", "assigned"):
            claims.release(transaction, sentence_id=one.id, kind=kind)
    properties.note_new_source(transaction)


def undo_resegmentation(project: Project, transaction: Transaction, change_id: int) -> Outcome:
    """The old sentences return as they were. The new ones retire, with whatever was saved on them."""
    resegmentation = next(one for one in resegmentations.everything(transaction) if one.change_id == change_id)
    new = list(sentences.by_ids(transaction, resegmentation.new))
    refuse_if_reserved(transaction, new, keeps_words=True)
    had = dict(zip(resegmentation.old, resegmentation.statuses, strict=True))
    for one in list(sentences.by_ids(transaction, had)):  # an undo may have changed its work meanwhile
        status = "conflict" if had[one.id] == "conflict" else one.status_of_work
        sentences.change(transaction, {one.id: {"in_corpus": True, "status": status}})
    if any(one.has_work and not one.held_out for one in new):  # a round may have learned their words meanwhile
        sentences.change(transaction, {number: {"held_out": False} for number in resegmentation.old})
    predictions.show_newest(transaction, resegmentation.old)
    _pass_batch_on(transaction, resegmentation.new, resegmentation.old)
    _retire(transaction, new)
    resegmentations.put(transaction, resegmentation.model_copy(update={"undone": _signed(project)}))
    names = " and ".join(project.entry(transaction, number).name for number in resegmentation.old)
    message = f"{names} {'are' if resegmentation.old[1:] else 'is'} back in the corpus."
    return Outcome(
        len(resegmentation.old), " ".join([message, *_reopen_if_invalid(project, transaction, resegmentation)])
    )


def _reopen_if_invalid(project: Project, transaction: Transaction, resegmentation: Resegmentation) -> list[str]:
    """The guideline may have changed while an accepted sentence was away."""
    guideline, notes = properties.GUIDELINE.get(transaction), []
    for entry in (project.entry(transaction, number) for number in resegmentation.old):
        if entry.stored.status in TRAINED_ON and (broken := violations(entry.pair, guideline)):
            cause = Cause(resegmentation.change_id, resegmentation.kind, project.person.name)
            marks = tuple(
                Mark(word, made_by.kind, made_by.name, False) for word, made_by in enumerate(entry.provenance, 1)
            )
            draft = replace(caused(entry.stored.revision, entry.stored, cause), status="draft", marks=marks)
            revisions.append(transaction, draft)
            notes.append(f"{entry.name} is a draft now, since the guideline has changed. {broken[0].reason}")
    return notes
