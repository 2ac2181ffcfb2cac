"""The clauses of a parsed pattern: what it asks of words and arcs. Features have the names that Grew gives them."""

import re
import unicodedata
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from re import _parser  # type: ignore[attr-defined]
from typing import Any, NamedTuple

import regex

from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.graph import ROOT, Arc, Graph, is_projective
from g2g_core.graphs.pair import Pair
from g2g_core.graphs.senses import FRAME, SENSE
from g2g_core.graphs.sentence import Sentence, Word
from g2g_core.patterns.word_lists import WordList, spellings

_SECONDS_FOR_A_VALUE = 1
_TIMEOUTS_ENDURED = 3  # after these, no value as long as one of them is tried
_LARGEST = 100_000
COLUMNS = ("form", "lemma", "upos", "xpos")
OF_TOKENS = ("textform", "wordform")  # these depend on more than the word's own line
DEGREES = ("__out__", "__in__")  # how many arcs of the target leave a word, and enter it
META = "meta"  # in `meta.sent_id`, it stands for the sentence's comments
LABEL_PARTS = ("1", "2", "deep")  # as in 1:2@deep
NUMBER = r"-?[0-9]{1,15}(?:\.[0-9]+)?"
ROOT_WORD = Word("__0__")
Match = dict[str, int]  # name → node


class Expression:
    """A user's regular expression. It is run by `regex`, which has a timeout and lets other threads run."""

    def __init__(self, text: str) -> None:
        """Raises ValueError with the cause."""
        try:
            re.compile(text)
            if _size(_parser.parse(text)) > _LARGEST:
                raise OverflowError
            self._compiled = regex.compile(text)
            self._too_slow = frozenset[str]()  # a rule meets the same value again and again
        except (re.error, regex.error) as error:
            raise ValueError(error.msg) from error
        except (OverflowError, RecursionError) as error:
            raise ValueError("it repeats or nests too much") from error

    def matches(self, value: str) -> bool:
        slow = self._too_slow
        if not slow or (value not in slow and (len(slow) < _TIMEOUTS_ENDURED or len(value) < min(map(len, slow)))):
            try:
                return any(
                    self._compiled.fullmatch(text, timeout=_SECONDS_FOR_A_VALUE, concurrent=True)
                    for text in {value, unicodedata.normalize("NFC", value)}
                )
            except TimeoutError:
                self._too_slow |= {value}
        raise G2GError(
            f"The regular expression “{self._compiled.pattern}” takes too long on “{value[:40]}”. "
            "Simplify it: a repeat inside a repeat, as in (a+)+, is the usual cause."
        )


def _size(part: Any) -> int:
    """The expression's size with each repeat written out. `regex` does that when compiling, with no timeout."""
    if not isinstance(part, tuple | list | _parser.SubPattern):
        return 0
    if isinstance(part, tuple) and len(part) == 3 and isinstance(part[2], _parser.SubPattern):  # least, most, what
        return int((part[0] or 0) + 1) * _size(part[2])
    return 1 + sum(map(_size, part))


@lru_cache(2**14)
def _items(column: str) -> dict[str, str]:
    parts = (item.partition("=") for item in column.split("|") if column != "_")
    return {name: value for name, _, value in parts}


@lru_cache(2**10)
def _layered(name: str) -> str:
    return re.sub(r"(?<=[^_])__(\w+)$", r"[\1]", name)  # Number__psor is Number[psor]


def listed_feature(name: str, feats: str, misc: str, extra: tuple[tuple[str, str], ...]) -> str | None:
    """The value of a feature in FEATS, in MISC or in a further column; None if the word lacks it."""
    if name == "__RAW_MISC__":
        return None if misc == "_" else misc
    if name.startswith("__MISC__"):
        name, feats = name.removeprefix("__MISC__"), "_"
    for column in (feats, misc):
        for key in (name, _layered(name)):
            if key in column and (value := _items(column).get(key)) is not None:
                return value
    return next((value for key, value in extra if key.lower() == name.lower() and value != "_"), None)


def word_feature(sentence: Sentence, target: Graph, node: int, name: str) -> str | None:
    if name in DEGREES:
        return str(sum(arc[DEGREES.index(name)] == node for arc in target))
    if name == SENSE and (sense := target.sense_of(node)):
        return sense
    word = ROOT_WORD if node == ROOT else sentence.word(node)
    if name in COLUMNS:
        value: str = getattr(word, name)
        return None if value == "_" and name != "form" else value
    listed = listed_feature(name, word.feats, word.misc, word.extra)
    if name == FRAME and listed is None:  # unless the source graph has one of its own
        return target.sense_of(node) or None
    if name not in OF_TOKENS or node == ROOT or listed is not None:
        return listed
    if node > len(sentence.words):
        return "_" if name == "textform" else "__EMPTY__"
    for first, last, token in sentence.multiword_tokens if name == "textform" else ():
        if first <= node <= last:
            return token.form if node == first else "_"
    return word.form


def label_parts(label: str) -> dict[str, str]:
    rest, _, deep = label.partition("@")
    first, _, second = rest.partition(":")
    return {name: part for name, part in zip(LABEL_PARTS, (first, second, deep), strict=True) if part}


@lru_cache(2**12)
def with_part(label: str, part: str, text: str) -> str:
    parts, marks = label_parts(label) | {part: text}, zip(LABEL_PARTS, ("", ":", "@"), strict=True)
    return "".join(mark + parts[name] for name, mark in marks if parts.get(name))


class Values(NamedTuple):
    """A test on a value: it is one of the texts or matches one of the expressions or, if negated, neither."""

    texts: frozenset[str] = frozenset()
    expressions: tuple[Expression, ...] = ()
    negated: bool = True

    def accepts(self, value: str) -> bool:
        found = value in self.texts or (bool(self.expressions) and any(e.matches(value) for e in self.expressions))
        return found != self.negated

    @property
    def only(self) -> frozenset[str] | None:
        """The finite set of accepted values, or None if there is no such set."""
        return None if self.negated or self.expressions else self.texts


class Feature(NamedTuple):
    name: str
    values: Values | None  # None: the word must not have the feature

    def accepts(self, value: str | None) -> bool:
        if self.values is None:
            return value is None
        if value is None:
            return not self.values.negated and "_" in self.values.texts and self.name in ("lemma", "upos", "xpos")
        return self.values.accepts(value)


class Parts(NamedTuple):
    """A test on a label's parts, as in `1=comp, !deep`."""

    features: tuple[Feature, ...]
    only: None = None

    def accepts(self, label: str) -> bool:
        parts = label_parts(label)
        return all(feature.accepts(parts.get(feature.name)) for feature in self.features)


class Edge(NamedTuple):
    head: str
    dependent: str
    in_source: bool
    labels: Values | Parts
    name: str = ""
    enhanced: frozenset[str] = frozenset()  # labels written as E:label, which match only arcs that the tree lacks

    def among(self, pair: Pair) -> Collection[Arc]:
        arcs = (pair.source if self.in_source else pair.target).arcs
        if not self.enhanced:
            return arcs
        return [arc for arc in arcs if arc.label not in self.enhanced or arc not in pair.sentence.tree.arcs]


class Order(NamedTuple):
    first: str
    second: str
    adjacent: bool


class Found(NamedTuple):
    """A match, with its named arcs, and the rows of each word list that fit it."""

    nodes: Match
    arcs: Mapping[str, Arc] = {}
    rows: Mapping[WordList, set[int]] = {}


class Term(NamedTuple):
    """`X.lemma`, `e.label` or `meta.sent_id`."""

    name: str
    feature: str

    def value(self, sentence: Sentence, target: Graph, found: Found) -> str | None:
        if arc := found.arcs.get(self.name):
            return arc.label if self.feature == "label" else label_parts(arc.label).get(self.feature)
        if self.name in found.nodes:
            return word_feature(sentence, target, found.nodes[self.name], self.feature)
        return {"sent_id": sentence.id or None, "text": sentence.text}.get(self.feature, sentence.comment(self.feature))


class Column(NamedTuple):
    word_list: WordList
    name: str

    @property
    def texts(self) -> frozenset[str]:
        return frozenset(self.word_list.rows_with[self.name])


class Comparison(NamedTuple):
    """`X.lemma = Y.lemma`. As in Grew, it fails if either feature is missing."""

    left: Term
    right: Term
    equal: bool

    def holds(self, pair: Pair, found: Found) -> bool:
        left, right = (term.value(pair.sentence, pair.target, found) for term in (self.left, self.right))
        return left is not None and right is not None and (left in spellings(right)) == self.equal


class ValueTest(NamedTuple):
    """A test on an arc's label, or on the sentence's metadata."""

    term: Term
    values: Values | None

    def holds(self, pair: Pair, found: Found) -> bool:
        return Feature(self.term.feature, self.values).accepts(self.term.value(pair.sentence, pair.target, found))


class NumberTest(NamedTuple):
    """`X.__out__ > 2`. It fails if the value is no number."""

    term: Term
    compare: Callable[[float, float], bool]
    number: float

    def holds(self, pair: Pair, found: Found) -> bool:
        value = self.term.value(pair.sentence, pair.target, found)
        return bool(value and re.fullmatch(NUMBER, value)) and self.compare(float(value or 0), self.number)


class Structure(NamedTuple):
    """`is_tree` and its like, about the whole target. As in Grew, the root is a node before the first word."""

    kind: str  # cyclic, forest, tree or projective
    wanted: bool

    def holds(self, pair: Pair, found: Found) -> bool:
        graph, size = pair.target, pair.sentence.size
        if self.kind == "projective":
            places = {node: at for at, node in enumerate([ROOT, *pair.sentence.reading_order()])}
            return is_projective(graph.renumbered(places)) == self.wanted
        is_cyclic = bool(graph.arcs_on_cycles())
        is_forest = not is_cyclic and len({arc.dependent for arc in graph}) == len(graph)
        facts = {"cyclic": is_cyclic, "forest": is_forest, "tree": is_forest and len(graph) == size}
        return facts[self.kind] == self.wanted


class OpenEdge(NamedTuple):
    """An edge with `*` at one end, which any node may fill, even one that has a name."""

    edge: Edge

    def holds(self, pair: Pair, found: Found) -> bool:
        end, name = (1, self.edge.dependent) if self.edge.head == "*" else (0, self.edge.head)
        node = found.nodes[name]
        return any(arc[end] == node and self.edge.labels.accepts(arc.label) for arc in self.edge.among(pair))


class Dominance(NamedTuple):
    above: str
    below: str

    def holds(self, pair: Pair, found: Found) -> bool:
        return found.nodes[self.below] in pair.target.reachable(found.nodes[self.above])


class Distance(NamedTuple):
    first: str
    second: str
    signed: bool
    compare: Callable[[int, int], bool]
    number: int

    def holds(self, pair: Pair, found: Found) -> bool:
        distance = gap(pair.sentence, found.nodes[self.first], found.nodes[self.second])
        return self.compare(distance if self.signed else abs(distance), self.number)


def gap(sentence: Sentence, first: int, second: int) -> int:
    """How many places `second` stands after `first`, counting empty nodes."""
    if not sentence.empty_nodes:
        return second - first
    order = [ROOT, *sentence.reading_order()]
    return order.index(second) - order.index(first)


Condition = Comparison | ValueTest | NumberTest | Structure | OpenEdge | Dominance | Distance


@dataclass
class Clauses:
    """The clauses of one `pattern`, `with` or `without` block."""

    nodes: dict[str, list[Feature]] = field(default_factory=dict)
    choices: list[tuple[str, list[list[Feature]]]] = field(default_factory=list)  # X […]|[…]
    edges: list[Edge] = field(default_factory=list)
    orders: list[Order] = field(default_factory=list)
    conditions: list[Condition] = field(default_factory=list)
    lookups: list[tuple[Term, Column]] = field(default_factory=list)  # all in one word list must fit the same row

    @property
    def named_edges(self) -> dict[str, Edge]:
        return {edge.name: edge for edge in self.edges if edge.name}
