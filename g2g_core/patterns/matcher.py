"""Find a pattern's matches in a sentence. As in Grew, two names never stand for the same word.

A block of clauses becomes a chain of steps. Each binds a name or two in every way that fits, and calls the next.
"""

import time
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import lru_cache, partial
from math import inf
from operator import attrgetter
from typing import Any

from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.graph import ROOT, Arc
from g2g_core.graphs.pair import Pair
from g2g_core.graphs.senses import FRAME, SENSE
from g2g_core.patterns.clauses import (
    COLUMNS,
    DEGREES,
    OF_TOKENS,
    ROOT_WORD,
    Clauses,
    Edge,
    Feature,
    Found,
    Match,
    Order,
    gap,
    listed_feature,
    word_feature,
)
from g2g_core.patterns.pattern import Pattern
from g2g_core.patterns.word_lists import WordList

__all__ = ["MOST_SECONDS", "Limit", "Match", "Matcher"]

_TOO_LOOSE = "This pattern is too loose to search. Join its nodes with arcs, or give them features."
_MOST_MATCHES = 2000  # in one sentence
_MOST_REJECTED = 250_000  # likewise, by `without` or by a comparison
MOST_SECONDS = 30
_remembering = lru_cache(2**15)  # a corpus repeats the same few values, so each is judged once


class Limit:
    """A budget for matching, checked at every step. Rules count steps, since those do not vary between runs."""

    __slots__ = ("_deadline", "_steps")

    def __init__(self, *, seconds: float | None = None, steps: float = inf) -> None:
        self._deadline, self._steps = seconds and time.monotonic() + seconds, steps

    def spend(self, steps: int = 1) -> None:
        self._steps -= steps
        if self._steps < 0 or (self._deadline and time.monotonic() > self._deadline):
            raise G2GError(_TOO_LOOSE)

    def judging(self, accepts: Callable[[Any], bool], value: object) -> bool:
        self.spend()
        return accepts(value)


class _Run:
    """The search of one sentence, with what is bound so far."""

    __slots__ = ("arcs", "kept", "limit", "nodes", "pair", "rows", "tried", "words")

    def __init__(self, pair: Pair, limit: Limit, nodes: Match) -> None:
        self.pair, self.limit, self.nodes, self.tried = pair, limit, nodes, 0
        self.words = (ROOT_WORD, *pair.sentence.words)
        if pair.sentence.empty_nodes:
            self.words += tuple(node.word for node in pair.sentence.empty_nodes)
        self.arcs: dict[str, Arc] = {}
        self.kept: list[Found] = []
        self.rows: Mapping[WordList, set[int]] = {}


_Step = Callable[[_Run], bool]  # whether to stop
_Filter = Callable[[_Run, Iterable[int]], list[int]]  # gives the nodes that pass


def _feature_filter(feature: Feature, limit: Limit) -> _Filter:
    name, accepts = feature.name, _remembering(partial(limit.judging, feature.accepts))
    if name in (*OF_TOKENS, *DEGREES, SENSE, FRAME):
        return lambda run, nodes: [
            node for node in nodes if accepts(word_feature(run.pair.sentence, run.pair.target, node, name))
        ]
    if name not in COLUMNS:
        read = attrgetter("feats", "misc", "extra")
        passes = _remembering(lambda columns: accepts(listed_feature(name, *columns)))
        return lambda run, nodes: [node for node in nodes if passes(read(run.words[node]))]
    column, blank = COLUMNS.index(name), None if name == "form" else "_"
    if feature.values and (texts := feature.values.only) is not None:
        return lambda run, nodes: [node for node in nodes if run.words[node][column] in texts]
    return lambda run, nodes: [
        node for node in nodes if accepts(None if (text := run.words[node][column]) == blank else text)
    ]


def _choice_filter(choices: Sequence[Sequence[_Filter]]) -> _Filter:
    return lambda run, nodes: [node for node in nodes if any(_filtered(run, [node], filters) for filters in choices)]


def _filtered(run: _Run, nodes: Sequence[int], filters: Iterable[_Filter]) -> Sequence[int]:
    for passing in filters:
        if not (nodes := passing(run, nodes)):
            break
    return nodes


def _cost(clauses: Clauses, bound: Collection[str], item: Edge | str) -> int:
    """A rank for the order of binding: whatever has the fewest candidates goes first."""
    if isinstance(item, Edge):
        free = sum(end not in bound for end in item[:2])
        return 2 * free + (item.labels.only is None) + (3 if free == 2 else 0)
    if _neighbour(clauses, bound, item):
        return 4
    listed = {name for name, values in clauses.nodes[item] if values and values.only is not None}
    return 5 if listed & {"form", "lemma"} else 9 if clauses.nodes[item] else 10


def _neighbour(clauses: Clauses, bound: Collection[str], name: str) -> tuple[str, int] | None:
    for first, second, adjacent in clauses.orders:
        if adjacent and name in (first, second) and (other := second if name == first else first) in bound:
            return other, -1 if name == first else 1
    return None


class _Chain:
    """Makes the steps for one block."""

    def __init__(self, clauses: Clauses, limit: Limit) -> None:
        self._clauses, self._limit = clauses, limit
        self._node_filters = {name: [_feature_filter(one, limit) for one in own] for name, own in clauses.nodes.items()}
        for name, choices in clauses.choices:
            self._node_filters[name].append(
                _choice_filter([[_feature_filter(one, limit) for one in own] for own in choices])
            )

    def to(self, last: _Step, given: Collection[str] = ()) -> _Step:
        """`given` names are bound before it starts."""
        clauses, bound, orders = self._clauses, set(given), list(self._clauses.orders)
        builders = [partial(self._check, name) for name in given if self._node_filters.get(name)]
        edges = list(dict.fromkeys(clauses.edges))
        while True:
            for order in [one for one in orders if bound.issuperset(one[:2])]:
                orders.remove(order)
                builders.append(partial(_in_order, order))
            waiting: list[Edge | str] = [*edges, *(name for name in clauses.nodes if name not in bound)]
            if not waiting:
                break
            if isinstance(item := min(waiting, key=partial(_cost, clauses, bound)), Edge):
                edges.remove(item)
                builders.append(partial(self._bind_edge, item, frozenset(bound)))
                bound.update(item[:2])
            else:
                builders.append(partial(self._bind_node, item, frozenset(bound)))
                bound.add(item)
        for make in reversed(builders):
            last = make(last)
        return last

    def _check(self, name: str, then: _Step) -> _Step:
        filters = self._node_filters[name]
        return lambda run: bool(_filtered(run, [run.nodes[name]], filters)) and then(run)

    def _bind_node(self, name: str, bound: Collection[str], then: _Step) -> _Step:
        filters, beside = self._node_filters[name], _neighbour(self._clauses, bound, name)
        first = ROOT if any(edge.head == name for edge in self._clauses.edges) else 1

        def step(run: _Run) -> bool:
            nodes = run.nodes
            places: Sequence[int] = range(first, len(run.words))
            if beside and not run.pair.sentence.empty_nodes:
                places = [place] if (place := nodes[beside[0]] + beside[1]) in places else []
            places = _filtered(run, places, filters)
            run.limit.spend(1 + len(places))
            taken, stop = tuple(nodes.values()), False
            for nodes[name] in places:
                if nodes[name] not in taken and (stop := then(run)):
                    break
            nodes.pop(name, None)
            return stop

        return step

    def _bind_edge(self, edge: Edge, bound: Collection[str], then: _Step) -> _Step:
        head, dependent, _, labels, name, _ = edge
        texts, accepts = labels.only, _remembering(partial(self._limit.judging, labels.accepts))
        has_head, has_dependent, is_loop = head in bound, dependent in bound, head == dependent
        free = [(end, one, self._node_filters[one]) for end, one in enumerate((head, dependent)) if one not in bound]
        names = {one for _, one, _ in free}

        def step(run: _Run) -> bool:
            nodes, arcs = run.nodes, edge.among(run.pair)
            if has_dependent:
                word = nodes[dependent]
                arcs = [arc for arc in arcs if arc[1] == word and (not has_head or arc[0] == nodes[head])]
            elif has_head:
                top = nodes[head]
                arcs = [arc for arc in arcs if arc[0] == top]
            arcs = [arc for arc in arcs if accepts(arc[2])] if texts is None else [a for a in arcs if a[2] in texts]
            if not arcs:
                return False
            if not name and len(arcs) > 1:  # where two arcs join the same words, only a named edge matches each
                arcs = {arc[:2]: arc for arc in arcs}.values()
            run.limit.spend(len(arcs))
            taken, stop = tuple(nodes.values()), False
            for arc in arcs:
                for end, one, filters in free:
                    nodes[one] = node = arc[1] if end else arc[0]
                    if node in taken or (filters and not _filtered(run, (node,), filters)):
                        break
                else:
                    if name:
                        run.arcs[name] = arc
                    if stop := (arc[0] == arc[1]) == is_loop and then(run):
                        break
            for one in names:
                nodes.pop(one, None)
            return stop

        return step


def _in_order(order: Order, then: _Step) -> _Step:
    def step(run: _Run) -> bool:
        distance = gap(run.pair.sentence, run.nodes[order.first], run.nodes[order.second])
        return (distance == 1 if order.adjacent else distance > 0) and then(run)

    return step


def _checked(clauses: Clauses, pair: Pair, found: Found) -> Found | None:
    """Test a block's conditions. Gives the match with its lexicon rows, or None if one fails."""
    for term, (word_list, column) in clauses.lookups:
        rows = word_list.rows_with[column].get(term.value(pair.sentence, pair.target, found) or "", set())
        if not (rows := rows & found.rows.get(word_list, rows)):
            return None
        found = Found(found.nodes, found.arcs, {**found.rows, word_list: rows})
    for condition in clauses.conditions:
        if not condition.holds(pair, found):
            return None
    return found


def _holds(clauses: Clauses, run: _Run) -> bool:
    return _checked(clauses, run.pair, Found(run.nodes, run.arcs, run.rows)) is not None


class Matcher:
    """For one search. It raises G2GError once that has found too much, or taken too long."""

    def __init__(self, pattern: Pattern, seconds: float | None = MOST_SECONDS) -> None:
        self._limit, self._wanted = Limit(seconds=seconds), pattern.wanted
        names, chain = list(pattern.wanted.nodes), _Chain(pattern.wanted, self._limit)
        self._anywhere, self._in_place = chain.to(self._keep), chain.to(self._keep, names)
        self._filters = [
            (_Chain(clauses, self._limit).to(partial(_holds, clauses), names), required)
            for blocks, required in ((pattern.required, True), (pattern.unwanted, False))
            for clauses in blocks
        ]

    def _keep(self, run: _Run) -> bool:
        run.tried += 1
        if found := _checked(self._wanted, run.pair, Found(run.nodes.copy(), run.arcs.copy())):
            for extends, required in self._filters:
                run.rows = found.rows
                holds, run.arcs = extends(run), dict(found.arcs)  # without the arcs that the block has named
                if holds != required:
                    break
            else:
                run.kept.append(found)
        if len(run.kept) == _MOST_MATCHES or run.tried - len(run.kept) == _MOST_REJECTED:
            raise G2GError(_TOO_LOOSE)
        return False

    def matches(self, pair: Pair) -> list[Match]:
        return [found.nodes for found in self.found(pair)]

    def found(self, pair: Pair, limit: Limit | None = None, at: Match | None = None) -> list[Found]:
        """The matches in a sentence. With `at`, only those that bind the names to those nodes."""
        run = _Run(pair, limit or self._limit, at or {})
        (self._in_place if at else self._anywhere)(run)
        return run.kept
