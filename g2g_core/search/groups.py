"""A search's matches as concordance lines, one for each pair of words, grouped by features such as the label."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from g2g_core.active.precedents import Surroundings
from g2g_core.formats.disk_list import DiskList
from g2g_core.graphs.graph import ROOT, Arc
from g2g_core.patterns.matcher import Match
from g2g_core.patterns.pattern import Pattern
from g2g_core.project.layers import Entry
from g2g_core.project.project import Project
from g2g_core.project.provenance import Provenance
from g2g_core.search.hits import Hit
from g2g_core.store import audits, lexicons, sentences
from g2g_core.store.database import Transaction

NO_ARC, NO_SENSE, NONE = "(no arc)", "(no sense)", "(none)"
_MARGIN = 5  # words on either side of the two


class Ends(NamedTuple):
    """The names, in a pattern, of the two words that a line is about."""

    head: str | None  # None for each head that the word has; the word's own name for its sense
    word: str

    @classmethod
    def of(cls, pattern: Pattern) -> "Ends":
        edge = min(pattern.wanted.edges, key=lambda one: one.in_source, default=None)
        return cls(edge.head, edge.dependent) if edge else cls(None, next(iter(pattern.wanted.nodes), ""))


class Line(NamedTuple):
    entry: Entry
    head: int  # the word itself, in a line about its sense
    word: int
    made_by: Provenance  # of the word's arcs

    @property
    def arcs(self) -> tuple[Arc, ...]:
        """All arcs into the word, and its sense. The line shows them, since deciding the line settles the word."""
        return tuple(sorted(arc for arc in self.entry.pair.target.parts if arc.dependent == self.word))

    @property
    def is_about_sense(self) -> bool:
        return self.head == self.word

    def is_about(self, arc: Arc) -> bool:
        return arc[:2] == (self.head, self.word) and bool(arc.sense) == self.is_about_sense

    @property
    def identity(self) -> tuple[object, ...]:
        """What the line shows. If any of it changes, a tick on the line no longer holds."""
        return self.entry.id, self.entry.pair.sentence.token_hash, self.head, self.word, self.arcs

    @property
    def is_decided(self) -> bool:
        return self.made_by.is_gold and not self.made_by.rewritten

    @property
    def label(self) -> str:
        said = " and ".join(arc.sense or arc.label for arc in self.arcs if self.is_about(arc))
        return said or (NO_SENSE if self.is_about_sense else NO_ARC)

    @property
    def other_arcs(self) -> str:
        others = (arc for arc in self.arcs if not self.is_about(arc))
        return ", ".join(arc.label if arc.sense else f"{arc.label} of {self.form(arc.head)}" for arc in others)

    def form(self, node: int) -> str:
        return "the root" if node == ROOT else self.entry.pair.sentence.word(node).form

    def context(self) -> list[tuple[int | None, str]]:
        """The nodes near the two, each with its form. None stands for words that are left out."""
        order = list(self.entry.pair.sentence.reading_order())
        ends = [order.index(node) for node in (self.head, self.word) if node != ROOT]
        parts: list[tuple[int | None, str]] = []
        for place, node in enumerate(order):
            if any(abs(place - end) <= _MARGIN for end in ends):
                parts.append((node, self.form(node)))
            elif not parts or parts[-1][0]:
                parts.append((None, "…"))
        return parts


class _Reader:
    """Computes the features by which one sentence's lines are grouped."""

    def __init__(self, entry: Entry) -> None:
        self._pair = entry.pair

    @cached_property
    def _around(self) -> Surroundings:
        return Surroundings(self._pair)

    def lemma(self, node: int) -> str:
        return self._pair.sentence.word(node).base_form if node else NONE

    def pos(self, node: int) -> str:
        return self._pair.sentence.word(node).pos if node else NONE

    def sense(self, node: int) -> str:
        return self._pair.target.sense_of(node) or NO_SENSE

    def roles(self, node: int) -> str:
        return " ".join(sorted(arc.label for arc in self._pair.target if arc.head == node)) or NONE

    def marker(self, line: Line) -> str:
        return (line.word < len(self._around.markers) and self._around.markers[line.word]) or NONE

    def path(self, line: Line) -> str:
        path = self._around.paths(line.word).get(line.head) if line.word < len(self._around.steps) else None
        return " ".join(f"{label}{'↑' if is_up else '↓'}" for label, is_up in path) if path else "(far apart)"


_Key = Callable[[_Reader, Line, Match], str]
_KEYS: dict[str, _Key] = {
    "Label": lambda _, line, __: line.label,
    "Source path": lambda reader, line, _: reader.path(line),
    "Marker": lambda reader, line, _: reader.marker(line),
    "Head's lemma": lambda reader, line, _: reader.lemma(line.head),
    "Word's lemma": lambda reader, line, _: reader.lemma(line.word),
    "Head's POS": lambda reader, line, _: reader.pos(line.head),
    "Word's POS": lambda reader, line, _: reader.pos(line.word),
}


_OF_PREDICATES: dict[str, _Key] = {
    "Sense": lambda reader, line, _: reader.sense(line.word),
    "Its roles": lambda reader, line, _: reader.roles(line.word),
    **{name: _KEYS[name] for name in ("Word's lemma", "Word's POS")},
}
_OF_SENSES: dict[str, _Key] = {"Head's sense": lambda reader, line, _: reader.sense(line.head)}


def keys_for(pattern: Pattern, ends: Ends, *, senses: bool = False) -> dict[str, _Key]:
    def lemma_of(name: str) -> _Key:
        return lambda reader, _, match: reader.lemma(match[name])

    keys = _OF_PREDICATES if senses and ends.head == ends.word else _KEYS | (_OF_SENSES if senses else {})
    return keys | {f"Lemma of {name}": lemma_of(name) for name in pattern.wanted.nodes if name not in ends}


class Group(NamedTuple):
    values: tuple[str, ...]  # of the keys
    lines: Sequence[Line]  # those that are not decided first
    decided: int

    @property
    def name(self) -> str:
        return "  ·  ".join(self.values)


def reserved_in(transaction: Transaction) -> set[int]:
    """The sentences that must be checked whole, and without a look at what a model or another person made."""
    whole = (*sentences.annotated_twice(transaction), *sentences.with_status(transaction, "conflict"))
    return {*whole, *audits.in_open_audit(transaction)}


def grouped(
    project: Project, hits: Sequence[Hit], pattern: Pattern, ends: Ends, keys: Sequence[str]
) -> tuple[list[Group], int]:
    """The groups, largest first; and how many of the project's sentences are reserved, and so left out."""
    with project.database.reading() as transaction:
        reserved = reserved_in(transaction)
    senses = project.layers.senses
    chosen = [keys_for(pattern, ends, senses=senses)[key] for key in keys]
    # To spare memory, a line is held as (its hit's index, head, word), with whether it is decided.
    groups = defaultdict[tuple[str, ...], dict[tuple[int, int, int], bool]](dict)
    for at, hit in enumerate(hits):
        reader = _Reader(hit.entry)
        for line, match in _lines(hit, ends, senses=senses) if hit.entry.id not in reserved else ():
            groups[tuple(key(reader, line, match) for key in chosen)][at, line.head, line.word] = line.is_decided

    def line_at(place: tuple[int, int, int]) -> Line:
        entry, head, word = hits[place[0]].entry, *place[1:]
        return Line(entry, head, word, entry.provenance[word - 1])

    found = [
        Group(values, DiskList.view(line_at, sorted(own, key=own.__getitem__)), sum(own.values()))
        for values, own in groups.items()
    ]
    return sorted(found, key=lambda group: (-len(group.lines), group.values)), len(reserved)


def _lines(hit: Hit, ends: Ends, *, senses: bool) -> Iterator[tuple[Line, Match]]:
    provenance, pair = hit.entry.provenance, hit.entry.pair
    for match in hit.matches:
        if word := match.get(ends.word):
            own = (arc.head for arc in pair.target.arcs if arc.dependent == word)
            heads = [match[ends.head]] if ends.head else list(own) or [a.head for a in pair.source.incoming()[word]]
            heads = [word] if senses and ends.head == ends.word else [head for head in heads if head != word]
            yield from ((Line(hit.entry, head, word, provenance[word - 1]), match) for head in heads)


def senses_for(project: Project, lines: Sequence[Line]) -> dict[str, str]:
    """What these lines' words may be given, with glosses: the lexicon's senses, those that they have, and none."""
    with project.database.reading() as transaction:
        lexicon = lexicons.current(transaction)
    listed = (sense for line in lines for sense in lexicon.senses_of(line.entry.pair.sentence, line.word))
    glosses = dict.fromkeys(line.label for line in lines) | {sense.name: sense.gloss for sense in listed}
    return {name: glosses[name] or "" for name in sorted(glosses.keys() - {"", NO_SENSE})} | {NO_SENSE: ""}


def group_rows(groups: Iterable[Group], keys: Sequence[str]) -> list[dict[str, object]]:
    return [
        dict(zip(keys, group.values, strict=True)) | {"Matches": len(group.lines), "Decided": group.decided}
        for group in groups
    ]


def line_rows(groups: Iterable[Group], keys: Sequence[str]) -> list[dict[str, object]]:
    return [dict(zip(keys, group.values, strict=True)) | _row(line) for group in groups for line in group.lines]


def _row(line: Line) -> dict[str, object]:
    marked = (f"⟦{form}⟧" if node in (line.head, line.word) else form for node, form in line.context())
    return {
        "Sentence": line.entry.name,
        "Head": line.form(line.head),
        "Word": line.form(line.word),
        "Label": line.label,
        "The word's other arcs": line.other_arcs,
        "Context": " ".join(marked),
        "Who decided": str(line.made_by),
    }
