"""Following a sentence through splits, joins and removals: what has become of it, and what it was made from."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from g2g_core.graphs import comment_lines
from g2g_core.project.layers import Entry
from g2g_core.project.project import Project
from g2g_core.store import resegmentations, sentences
from g2g_core.store.database import Transaction
from g2g_core.store.records import ResegmentationKind
from g2g_core.store.resegmentations import Resegmentation as Resegmentation

_PARTICIPLES = {"split": "split", "join": "joined", "removal": "taken out"}


class Event(NamedTuple):
    created: float
    author: str
    what: str


class TakenOut(NamedTuple):
    entry: Entry
    resegmentation: Resegmentation


def _replacements(resegmentations: Iterable[Resegmentation]) -> dict[int, list[int]]:
    """For each retired sentence, those that took its place."""
    found: dict[int, list[int]] = {}
    for one in resegmentations:
        found |= dict.fromkeys(one.new, one.old) if one.undone else dict.fromkeys(one.old, one.new)
    return found


def present_ids(project: Project, ids: Iterable[int]) -> list[int]:
    """These sentences in order, with each retired one replaced by those that have its words now, if any do."""
    with project.database.reading() as transaction:
        replacements = _replacements(resegmentations.everything(transaction))

    def present(number: int) -> Iterator[int]:
        if number not in replacements:
            yield number
        for other in replacements.get(number, ()):
            yield from present(other)

    return list(dict.fromkeys(other for number in ids for other in present(number)))


def entry_of(project: Project, sentence_id: int) -> Entry:
    with project.database.reading() as transaction:
        return project.entry(transaction, sentence_id)


def fate_of(project: Project, sentence_id: int) -> tuple[str, list[Entry]]:
    """Why a retired sentence is not in the corpus, and the sentences that have its words now."""
    successors = [entry_of(project, number) for number in present_ids(project, [sentence_id])]
    with project.database.reading() as transaction:
        return fate(transaction, sentence_id), successors


def fate(transaction: Transaction, sentence_id: int) -> str:
    """Why a retired sentence is not in the corpus."""
    for one in reversed(resegmentations.everything(transaction)):
        if one.undone and sentence_id in one.new:
            return f"{one.undone.author} has undone the {one.kind} that made this sentence."
        if not one.undone and sentence_id in one.old:
            return {
                "split": f"{one.made.author} has split this sentence in two.",
                "join": f"{one.made.author} has joined this sentence with another.",
                "removal": f"{one.made.author} has taken this sentence out of the corpus ({one.reason}).",
            }[one.kind]
    return ""


def ancestors(transaction: Transaction, sentence_id: int) -> list[int]:
    """The sentences that it was made from, the nearest first."""
    found = [sentence_id]
    for one in reversed(resegmentations.everything(transaction)):
        if not set(one.new).isdisjoint(found):
            found += one.old
    return found[1:]


def events(project: Project, sentence_id: int) -> list[Event]:
    """The resegmentations of a sentence and of those that it was made from, newest first."""
    with project.database.reading() as transaction:
        family = {sentence_id, *ancestors(transaction, sentence_id)}
        own = [one for one in resegmentations.everything(transaction) if not family.isdisjoint([*one.old, *one.new])]
        named = sentences.by_ids(transaction, {number for one in own for number in (*one.old, *one.new)})
        names = {one.id: one.name or f"sentence {one.id}" for one in named}

    def listed(ids: Sequence[int]) -> str:
        return " and ".join(names[number] for number in ids)

    found = []
    for one in own:
        done = f"{listed(one.old)} {_PARTICIPLES[one.kind]}"
        what = f"{done} into {listed(one.new)}" if one.new else f"{done}: {one.reason}"
        found.append(Event(one.made.created, one.made.author, what))
        if one.undone:
            found.append(Event(one.undone.created, one.undone.author, f"{listed(one.old)} put back"))
    return sorted(found, reverse=True)


def taken_out(project: Project) -> list[TakenOut]:
    """Newest first."""
    with project.database.reading() as transaction:
        removals = {one.old[0]: one for one in resegmentations.standing(transaction) if one.kind == "removal"}
        entries = {entry.id: entry for entry in project.entries(sentences.by_ids(transaction, removals))}
    return [TakenOut(entries[number], resegmentation) for number, resegmentation in reversed(removals.items())]


def headings_left(project: Project, transaction: Transaction, ids: Collection[int]) -> dict[int, list[str]]:
    """The comments with which these sentences begin a document or a paragraph, by the sentence that follows them."""
    found: dict[int, list[str]] = {}
    for entry in sorted(project.entries(sentences.by_ids(transaction, ids)), key=lambda one: one.stored.position):
        if number := resegmentations.following(transaction, entry.stored):
            found[number] = comment_lines.passed_on(
                [*found.get(entry.id, ()), *found.get(number, ())], entry.pair.sentence
            )
    return found


def headings_ever_left(project: Project, transaction: Transaction) -> dict[int, list[str]]:
    """As `headings_left`, for every sentence that was ever taken out: an earlier export may still have them so."""
    removed = {one.old[0] for one in resegmentations.everything(transaction) if one.kind == "removal"}
    return headings_left(project, transaction, removed)


def last_resegmentation(project: Project, sentence_id: int) -> Resegmentation | None:
    """The split, join or removal that has made the sentence or retired it, unless that is undone."""
    with project.database.reading() as transaction:
        return next(
            (one for one in reversed(resegmentations.standing(transaction)) if sentence_id in (*one.old, *one.new)),
            None,
        )


def counts(project: Project) -> Counter[ResegmentationKind]:
    with project.database.reading() as transaction:
        return Counter(one.kind for one in resegmentations.standing(transaction))
