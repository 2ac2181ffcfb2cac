"""What the editor shows to help with a decision: how labels are used, precedents, and each parser's view of an arc.

A precedent is a similar place that people have decided. Both indexes here follow the project through a `ChangeFeed`.
"""

import threading
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import lru_cache

from pydantic import BaseModel

from g2g_core.active.precedents import Precedents, Surroundings
from g2g_core.active.rivals import Rival, rivals
from g2g_core.graphs.diff import describe_arc
from g2g_core.graphs.graph import ROOT, Arc
from g2g_core.graphs.guideline import Rules
from g2g_core.graphs.pair import Pair
from g2g_core.graphs.prediction import Prediction
from g2g_core.graphs.sentence import Sentence
from g2g_core.project.corpus import ChangeFeed
from g2g_core.project.layers import Entry
from g2g_core.project.project import Project
from g2g_core.store import audits

_EXAMPLES = 3
_USUAL = 0.15  # the share of heads from which a label is one of their usual roles
_EXAMPLE_MARGIN = 2  # words on either side


class Usage(BaseModel, frozen=True):
    counts: dict[str, dict[str, int]]  # of each label, between two parts of speech; under "", in all
    examples: dict[str, list[str]]
    roles: dict[str, list[str]]  # the labels that heads with each part of speech often have, the commonest first


class LabelUsage:
    """Examples of each label in accepted sentences, and counts for ordering labels where no parser scores them."""

    def __init__(self, project: Project) -> None:
        self._feed = ChangeFeed(project)
        self._accepted: dict[int, Entry] = {}
        self._counts = defaultdict[str, Counter[str]](Counter)
        self._examples = defaultdict[str, list[str]](list)
        self._heads = defaultdict[str, Counter[str]](Counter)  # those with each label; under "", all
        self._lock = threading.Lock()

    def accepted(self) -> list[Entry]:
        with self._lock:
            self._catch_up()
            return list(self._accepted.values())

    def current(self) -> Usage:
        with self._lock:
            self._catch_up()
            examples = {label: found[::-1] for label, found in self._examples.items()}
            roles = {
                pos: [label for label, count in heads.most_common() if label and count >= _USUAL * heads[""]]
                for pos, heads in self._heads.items()
            }
            return Usage(counts=dict(self._counts), examples=examples, roles=roles)

    def _catch_up(self) -> None:
        entries = self._feed.revised()
        changed = {entry.id for entry in entries}
        uncounted = [entry for entry in entries if entry.accepted]
        if not changed.isdisjoint(self._accepted):
            uncounted[:0] = [entry for entry in self._accepted.values() if entry.id not in changed]
            self._accepted, self._counts, self._examples = {}, defaultdict(Counter), defaultdict(list)
            self._heads.clear()
        for entry in uncounted:
            self._accepted[entry.id] = entry
            self._count(entry)

    def _count(self, entry: Entry) -> None:
        sentence = entry.pair.sentence
        for head, arcs in entry.pair.target.outgoing().items():
            if head != ROOT:
                self._heads[sentence.word(head).pos].update({"", *(arc.label for arc in arcs)})
        for arc in entry.pair.target:
            if arc.head != ROOT:
                self._counts[f"{sentence.word(arc.head).pos} {sentence.word(arc.dependent).pos}"][arc.label] += 1
                self._counts[""][arc.label] += 1
            examples = self._examples[arc.label]
            if len(examples) < _EXAMPLES or (entry.stored.revision and entry.stored.revision.origin == "editor"):
                examples[:] = [*examples, excerpt(sentence, arc.head, arc.dependent)][-_EXAMPLES:]


def excerpt(sentence: Sentence, head: int, word: int) -> str:
    ends = [node for node in (head, word) if 0 < node <= len(sentence.words)] or [1]
    shown = [
        node for node in range(1, len(sentence.words) + 1) if any(abs(node - end) <= _EXAMPLE_MARGIN for end in ends)
    ]
    words = [("" if node - 1 in shown or node == shown[0] else "… ") + sentence.word(node).form for node in shown]
    return f"“{' '.join(words)}”: {describe_arc(sentence, Arc(head, word, '')).rstrip()}"


@dataclass(frozen=True)
class Precedent:
    sentence: int
    head: int
    word: int
    label: str  # empty where people left the two words unjoined
    likeness: str
    excerpt: str


@dataclass(frozen=True)
class Say:
    """What one parser of the committee gives a pair of words."""

    member: str
    label: str  # empty if it has no arc there
    probability: float | None


@dataclass(frozen=True)
class Evidence:
    """The evidence for an arc from this head to this word."""

    head: int
    word: int
    members: list[Say]
    precedents: list[Precedent]


class DecidedPlaces:
    """An index of precedents: accepted sentences, settled words and given files. It hides the open audit's."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._feed = ChangeFeed(project)
        self._precedents = Precedents()
        self._audited: frozenset[int] = frozenset()
        self._lock = threading.Lock()
        # Each save shows the next few sentences again. A new precedent can wait; a changed one clears this cache.
        self._remembered = lru_cache(maxsize=200)(self._rivals)

    def catch_up(self) -> None:
        with self._lock:
            with self._project.database.reading() as transaction:
                audited = frozenset(audits.in_open_audit(transaction))
            revised = self._feed.revised()
            if audited != self._audited or any(entry.id in self._precedents for entry in revised):
                self._remembered.cache_clear()
            self._audited = audited
            self._precedents.update({entry.id: (entry.pair, _decided(entry)) for entry in revised})

    def rivals(
        self, number: int, pair: Pair, prediction: Prediction, rules: Rules, words: Iterable[int]
    ) -> dict[int, list[Rival]]:
        with self._lock:
            return self._remembered(number, pair.with_target(prediction.graph), prediction, rules, tuple(words))

    def _rivals(
        self, number: int, pair: Pair, prediction: Prediction, rules: Rules, words: Collection[int]
    ) -> dict[int, list[Rival]]:
        around, incoming, hidden = Surroundings(pair), pair.target.incoming(), self._audited | {number}
        votes = {
            word: self._precedents.votes(around, word, {arc.head for arc in incoming[word]}, hidden) for word in words
        }
        return rivals(prediction, rules, votes)

    def evidence(self, entry: Entry, prediction: Prediction | None) -> list[Evidence]:
        """For each target arc between words. A word with no target arc gets it for its source arcs."""
        pair, size = entry.pair, len(entry.pair.sentence.words)
        attached = {arc.dependent for arc in pair.target}
        arcs = [*pair.target.within(size), *(arc for arc in pair.source.within(size) if arc.dependent not in attached)]
        around = Surroundings(pair)
        with self._lock:
            return [
                Evidence(
                    head,
                    word,
                    _says(prediction, head, word) if prediction else [],
                    self._most_alike(around, head, word, entry.id),
                )
                for head, word in dict.fromkeys(arc[:2] for arc in arcs if entry.id not in self._audited)
            ]

    def _most_alike(self, around: Surroundings, head: int, word: int, own: int) -> list[Precedent]:
        return [
            Precedent(
                place.sentence,
                place.head,
                place.word,
                place.label,
                likeness,
                excerpt(self._precedents.pair(place.sentence).sentence, place.head, place.word),
            )
            for place, likeness in self._precedents.most_alike(around, head, word, self._audited | {own})
        ]


def _decided(entry: Entry) -> list[int]:
    return [word for word, made_by in enumerate(entry.provenance, 1) if made_by.is_gold and not made_by.rewritten]


def _says(prediction: Prediction, head: int, word: int) -> list[Say]:
    chances = {option.label: option.by_member for option in prediction.options if option[:2] == (head, word)}
    says = []
    for at, (name, graph) in enumerate(prediction.views.items()):
        label = next((arc.label for arc in graph if arc[:2] == (head, word)), "")
        says.append(Say(name, label, chances[label][at] if at < len(chances.get(label, ())) else None))
    return says
