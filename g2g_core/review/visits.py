"""A visit to Review: where an address leads, and which sentences the editor holds at each step."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from g2g_core.edits.lineage import present_ids
from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.lexicon import Lexicon
from g2g_core.project.project import Project
from g2g_core.review.cards import Card, cards, has_imported_words
from g2g_core.review.demo import demo_opening
from g2g_core.review.double_annotation import own_view
from g2g_core.review.evidence import DecidedPlaces, Evidence
from g2g_core.review.heads import lemma_queue
from g2g_core.review.queues import Queue, audit_queue, conflict_queue, disputed_queue, keep_queue, queue_line, upcoming
from g2g_core.store import lexicons, predictions, sentences

_FETCHED_AHEAD = 4


@dataclass(frozen=True)
class Prefetch:
    """What the editor gets at each step, so that it can show the next sentence without waiting."""

    upcoming: list[int]
    cards: list[Card]
    evidence: list[Evidence]
    place: str  # in the queue, in words
    lexicon: Lexicon


def linked_queue(project: Project, name: str, label: str | None, lemma: str = "") -> str:
    """The stored queue for a link, or "" for the main one. One that shrinks with the work is stored as it is now."""
    if lemma:
        return keep_queue(project, lemma_queue(project, lemma))
    if label is not None:
        return keep_queue(project, disputed_queue(project, label))
    standing = {"audit": audit_queue, "conflicts": conflict_queue}.get(name)
    return keep_queue(project, standing(project)) if standing else name


def first_sentence(project: Project, queue: Queue | None, linked: str) -> int | None:
    if not linked:
        return (None if queue else demo_opening(project)) or next(iter(upcoming(project, queue, None, 1)), None)
    if not (linked.isdecimal() and len(linked) < 10 and cards(project, [int(linked)])):
        raise G2GError(f"This project has no sentence {linked}.")
    return next(iter(present_ids(project, [int(linked)])), int(linked))


def find_sentence(project: Project, asked: str) -> int | None:
    """The sentence of the corpus that has this `sent_id`, or else this number."""
    with project.database.reading() as transaction:
        corpus = [one for one in sentences.outlines(transaction) if one.in_corpus]
    named = (one.id for one in corpus if one.name == asked)
    return next(named, None) or next((one.id for one in corpus if str(one.id) == asked), None)


def next_after_removal(project: Project, before: Queue | None, queue: Queue | None, removed: int | None) -> int | None:
    """`before` is the queue as it was with that sentence in it."""
    if queue and before and removed in before.ids:
        queue = replace(queue, ids=present_ids(project, before.ids[before.ids.index(removed) :]))
    return first_sentence(project, queue, "")


def prefetch(
    project: Project,
    decided: DecidedPlaces,
    queue: Queue | None,
    current: int | None,
    *,
    changed: Iterable[int],
    trail: Sequence[int],
) -> Prefetch:
    """The open sentence, the next few, and those just `changed`. `trail` has those that were open before."""
    ahead = upcoming(project, queue and _rest(queue, current, trail), current, _FETCHED_AHEAD)
    ids = dict.fromkeys([*([current] if current else []), *ahead, *changed])
    decided.catch_up()
    shown = cards(project, ids, queue, decided)
    evidence = _evidence(project, decided, current) if current and shown and shown[0].id == current else []
    with project.database.reading() as transaction:
        lexicon = lexicons.current(transaction)
    return Prefetch(ahead, shown, evidence, queue_line(project, queue, current), lexicon)


def _evidence(project: Project, decided: DecidedPlaces, number: int) -> list[Evidence]:
    with project.database.reading() as transaction:
        entry = own_view(project, transaction, project.entry(transaction, number))
        prediction = predictions.of_sentence(transaction, entry.stored.round_id, number)
    return decided.evidence(entry, prediction if has_imported_words(project, entry) else None)


def _rest(queue: Queue, current: int | None, trail: Sequence[int]) -> Queue:
    """After a look at a sentence outside it, a queue goes on where it was left."""
    left_at = next((number for number in (current, *reversed(trail)) if number in queue.ids), None)
    return replace(queue, ids=queue.ids[queue.ids.index(left_at) :]) if left_at else queue
