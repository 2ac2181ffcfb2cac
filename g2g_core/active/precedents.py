"""The places that people have decided, and those among them that are most like a given one.

A place is two words that an arc joins, in the source or in the target. Two places are alike if the same path in the
source leads from the word to its head, and the more so the more of their words are the same.
"""

from collections import defaultdict
from collections.abc import Collection, Container, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice

from g2g_core.active.rivals import Votes
from g2g_core.graphs.pair import Pair

LIKENESSES = ("the same words", "the same head", "the same word", "the same parts of speech", "the same path")
NO_ARC = ""
_STEPS = 3
_MARKERS = ("ADP", "SCONJ", "PART")
_LEXICAL = 3  # the likenesses that name a word
_SHOWN = 4
_SMOOTHING = 3  # a looser likeness counts as so many places of the next closer one
_FAR_WEIGHT = 0.1
_NEWEST = 30  # of the places that are equally alike, only so many are looked at
Path = tuple[tuple[str, bool], ...]  # each step's label, and whether it goes up; empty if the two are far apart


class Surroundings:
    """What a sentence's source says about pairs of its words."""

    def __init__(self, pair: Pair) -> None:
        words = pair.sentence.words
        self.lemmas, self.tags = ["", *(word.base_form for word in words)], ["", *(word.pos for word in words)]
        self.markers = [""] * len(self.tags)  # a word's preposition, or the like
        self.steps: list[list[tuple[int, tuple[str, bool]]]] = [[] for _ in self.tags]
        for head, word, label in pair.source.within(len(words)):
            self.steps[word].append((head, (label, True)))
            self.steps[head].append((word, (label, False)))
            if self.tags[word] in _MARKERS and not self.markers[head]:
                self.markers[head] = self.lemmas[word]

    def paths(self, word: int, steps: int = _STEPS) -> dict[int, Path]:
        """The shortest from the word to each node that is near it."""
        found: dict[int, Path] = {word: ()}
        waiting = [word]
        for node in waiting:
            for other, step in self.steps[node] if len(found[node]) < steps else ():
                if other not in found:
                    found[other] = (*found[node], step)
                    waiting.append(other)
        del found[word]
        return found

    def keys(self, head: int, word: int, path: Path) -> tuple[int, ...]:
        """One for each of LIKENESSES. Hashes take a third of the memory, and never leave this process."""
        lemmas, tags, marker = self.lemmas, self.tags, self.markers[word]
        return (
            hash((0, path, marker, lemmas[head], lemmas[word])),
            hash((1, path, marker, lemmas[head], tags[word])),
            hash((2, path, marker, tags[head], lemmas[word])),
            hash((3, path, marker, tags[head], tags[word])),
            hash((4, path)),
        )[: None if path else _LEXICAL]


@dataclass(frozen=True, slots=True, eq=False)
class Place:
    sentence: int
    head: int
    word: int
    label: str  # or NO_ARC


class Precedents:
    """An index of decided places. It is updated by sentence, so a save's cost does not grow with the work done."""

    def __init__(self) -> None:
        self._places = defaultdict[int, list[Place]](list)
        self._sentences: dict[int, tuple[Pair, Collection[int]]] = {}

    def __contains__(self, number: int) -> bool:
        return number in self._sentences

    def update(self, sentences: Mapping[int, tuple[Pair, Collection[int]]]) -> None:
        """Replaces these sentences' places. Each comes with its decided words, whose arcs alone count."""
        new = {number: one for number, one in sentences.items() if one != self._sentences.get(number)}
        earlier = {number: self._sentences.pop(number) for number in new if number in self._sentences}
        # Each list is gone through once, however many sentences a bulk change has touched.
        for key in {key for number, one in earlier.items() for _, keys in _places(number, *one) for key in keys}:
            self._places[key] = [place for place in self._places[key] if place.sentence not in earlier]
        for number, (pair, decided) in new.items():
            if decided:
                self._sentences[number] = pair, decided
                for place, keys in _places(number, pair, decided):
                    for key in keys:
                        self._places[key].append(place)

    def pair(self, number: int) -> Pair:
        return self._sentences[number][0]

    def most_alike(self, around: Surroundings, head: int, word: int, hidden: Container[int]) -> list[tuple[Place, str]]:
        """A few places, each with what it shares. Among equals each label comes once before any comes twice."""
        found: dict[Place, str] = {}
        for key, likeness in zip(around.keys(head, word, around.paths(word).get(head, ())), LIKENESSES, strict=False):
            places = [place for place in self._newest(key, hidden) if place not in found]
            labels = [place.label for place in places]
            turns = {place: labels[:at].count(place.label) for at, place in enumerate(places)}
            found |= dict.fromkeys(sorted(places, key=turns.__getitem__), likeness)
            if len(found) >= _SHOWN:
                break
        return list(found.items())[:_SHOWN]

    def votes(self, around: Surroundings, word: int, heads: Container[int], hidden: Container[int]) -> Votes:
        """For the words near this one, how often similar places have each label. `heads` are those that it has."""
        votes: dict[tuple[int, str], float] = {}
        for head, path in around.paths(word).items():
            shares: dict[str, float] = {}
            for key in reversed(around.keys(head, word, path)):
                if places := self._newest(key, hidden):
                    step = 1 / (len(places) + _SMOOTHING)
                    shares = {label: share * _SMOOTHING * step for label, share in shares.items()}
                    for place in places:
                        shares[place.label] = shares.get(place.label, 0) + step
            # Far places are kept only if they have an arc, so they overstate the chance of one.
            weight = 1 if len(path) == 1 or head in heads else _FAR_WEIGHT
            votes |= {(head, label): weight * share for label, share in shares.items() if label != NO_ARC}
        return votes

    def _newest(self, key: int, hidden: Container[int]) -> list[Place]:
        places = reversed(self._places.get(key, ()))
        return list(islice((place for place in places if place.sentence not in hidden), _NEWEST))


def _places(number: int, pair: Pair, decided: Collection[int]) -> Iterator[tuple[Place, tuple[int, ...]]]:
    around, size = Surroundings(pair), len(pair.sentence.words)
    incoming = pair.target.within(size).incoming()
    for word in decided:
        if word <= size:
            near, labels = around.paths(word, 1), [(arc.head, arc.label) for arc in incoming[word]]
            joined = {head for head, _ in labels}
            paths = near if joined <= near.keys() else around.paths(word)
            for head, label in (*labels, *((head, NO_ARC) for head in near if head not in joined)):
                yield Place(number, head, word, label), around.keys(head, word, paths.get(head, ()))
