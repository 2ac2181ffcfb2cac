"""Find a pattern's matches in a sentence. As in Grew, two names never stand for the same word."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache

from conllu.parser import parse_dict_value

from g2g_core.graphs.graph import ROOT
from g2g_core.graphs.pair import Pair
from g2g_core.graphs.pattern import Clauses, Edge, Feature, Pattern
from g2g_core.graphs.sentence import Word

Match = dict[str, int]  # name → node
_COLUMNS = ("form", "lemma", "upos", "xpos")
_ROOT_WORD = Word("__0__")  # Grew's name for it


@cache
def _features(feats: str) -> dict[str, str | None]:
    return parse_dict_value(feats) or {}


def _value(word: Word, name: str) -> str | None:
    if name in _COLUMNS:
        value: str = getattr(word, name)
        return None if value == "_" and name != "form" else value
    return _features(word.feats).get(name) or (_features(word.misc).get(name) if name in word.misc else None)


def _has(word: Word, features: Sequence[Feature]) -> bool:
    for name, values in features:
        value = _value(word, name)
        if value is not None if values is None else value is None or not values.accepts(value):
            return False
    return True


class _Search:
    """One block of clauses: edges bind their nodes first, since there are far fewer arcs than pairs of words."""

    def __init__(self, clauses: Clauses) -> None:
        self._clauses = clauses
        self._edges: list[tuple[Edge, Callable[[str], bool]]] = [(e, cache(e.labels.accepts)) for e in clauses.edges]

    def extend(self, pair: Pair, match: Match) -> Iterator[Match]:
        candidates = []
        for edge, accepts in self._edges:
            graph = pair.source if edge.in_source else pair.target
            if not (ends := {(head, node): None for head, node, label in graph.arcs if accepts(label)}):
                return
            candidates.append((edge, list(ends)))
        if all(self._fits(pair, name, node) for name, node in match.items()) and self._in_order(pair, match):
            yield from self._bind_edges(pair, match, candidates)

    def _fits(self, pair: Pair, name: str, node: int) -> bool:
        features = self._clauses.nodes.get(name)
        return not features or _has(pair.sentence.word(node) if node != ROOT else _ROOT_WORD, features)

    def _in_order(self, pair: Pair, match: Match) -> bool:
        for first, second, adjacent in self._clauses.orders:
            if first in match and second in match:
                order = [ROOT, *pair.sentence.reading_order()]
                gap = order.index(match[second]) - order.index(match[first])
                if gap != 1 if adjacent else gap < 1:
                    return False
        return True

    def _with(self, pair: Pair, match: Match, name: str, node: int) -> Match | None:
        if name in match:
            return match if match[name] == node else None
        if node in match.values() or not self._fits(pair, name, node):
            return None
        longer = match | {name: node}
        return longer if self._in_order(pair, longer) else None

    def _bind_edges(
        self, pair: Pair, match: Match, edges: Sequence[tuple[Edge, list[tuple[int, int]]]]
    ) -> Iterator[Match]:
        if not edges:
            yield from self._bind_nodes(pair, match)
            return
        edge, ends = edges[0]
        for head, dependent in ends:
            if (half := self._with(pair, match, edge.head, head)) and (
                whole := self._with(pair, half, edge.dependent, dependent)
            ):
                yield from self._bind_edges(pair, whole, edges[1:])

    def _bind_nodes(self, pair: Pair, match: Match) -> Iterator[Match]:
        name = next((name for name in self._clauses.nodes if name not in match), None)
        if name is None:
            yield match
            return
        for node in self._places(pair, match, name):
            if longer := self._with(pair, match, name, node):
                yield from self._bind_nodes(pair, longer)

    def _places(self, pair: Pair, match: Match, name: str) -> Sequence[int]:
        size = pair.sentence.size
        for first, second, adjacent in self._clauses.orders if not pair.sentence.empty_nodes else ():
            if adjacent and name in (first, second) and (other := second if name == first else first) in match:
                node = match[other] + (-1 if name == first else 1)
                return [node] if 1 <= node <= size else []
        return range(1, size + 1)


class Matcher:
    def __init__(self, pattern: Pattern) -> None:
        self._wanted = _Search(pattern.wanted)
        self._unwanted = [_Search(clauses) for clauses in pattern.unwanted]

    def matches(self, pair: Pair) -> Iterator[Match]:
        for match in self._wanted.extend(pair, {}):
            if not any(next(search.extend(pair, match), None) for search in self._unwanted):
                yield match
