"""Run rules on a graph. The result depends only on the sentence, the graph, the rules and the guideline."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from operator import itemgetter
from typing import NamedTuple

from g2g_core.graphs.constraints import Checker
from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.graph import ROOT, Arc, Graph, changed_nodes
from g2g_core.graphs.guideline import Guideline
from g2g_core.graphs.pair import Pair
from g2g_core.graphs.prediction import Prediction
from g2g_core.graphs.validation import violations
from g2g_core.patterns.clauses import COLUMNS, Found
from g2g_core.patterns.commands import effect_of
from g2g_core.patterns.matcher import Limit, Matcher
from g2g_core.patterns.rules import Rule

_STEPS_FOR_A_WORD = 1000
_STEPS_FOR_A_CHECK = 25  # of a changed graph against the guideline
_LIKELY = 0.2  # another head that is as probable keeps a word in doubt
_IN_ORDER = itemgetter(1, 0, 2)  # as in Graph.of
_LONGEST_LABEL = 200  # a rule can build a label out of itself
_Needs = list[tuple[str, frozenset[str]]]


class Step(NamedTuple):
    """What one rule changed."""

    rule: str
    added: tuple[Arc, ...]
    removed: tuple[Arc, ...]


class Obstacle(NamedTuple):
    """A place that a rule left as it was."""

    rule: str
    words: tuple[int, ...]  # none if the rule gave up on the whole sentence
    reason: str


class Ruled(NamedTuple):
    """A graph after the rules, with what each rule changed and where one was held back."""

    graph: Graph
    steps: tuple[Step, ...] = ()
    obstacles: tuple[Obstacle, ...] = ()

    def words(self) -> dict[int, str]:
        """The last rule that changed each word's arcs."""
        return {arc.dependent: step.rule for step in self.steps for arc in (*step.removed, *step.added)}

    def arcs(self) -> dict[Arc, str]:
        """The rule that made each arc."""
        made = {arc: step.rule for step in self.steps for arc in step.added}
        return {arc: rule for arc, rule in made.items() if arc in self.graph.parts}

    def removals(self) -> dict[Arc, str]:
        """The rule that deleted each arc, and gave that word no other."""
        return {
            arc: step.rule
            for step in self.steps
            for arc in step.removed
            if all(new.dependent != arc.dependent for new in step.added) and arc not in self.graph.parts
        }

    def after(self, rules: Collection[str]) -> Graph:
        """The graph as it was when only these rules, which are the first ones, had run."""
        graph = self.graph
        for step in reversed(self.steps):
            if step.rule not in rules:
                graph = _changed(graph, step.removed, step.added)
        return graph


def _changed(graph: Graph, added: Iterable[Arc], removed: Iterable[Arc]) -> Graph:
    arcs = set(graph.parts).difference(removed).union(added)
    return Graph(tuple(sorted(arcs, key=_IN_ORDER)))


class _Inventory(dict[str, set[str]]):
    """The labels, lemmas or tags that a sentence has, listed when first asked for."""

    def __init__(self, pair: Pair) -> None:
        self._pair = pair

    def __missing__(self, kind: str) -> set[str]:
        if kind in COLUMNS:
            sentence, column = self._pair.sentence, COLUMNS.index(kind)
            words = (*sentence.words, *(node.word for node in sentence.empty_nodes))
            self[kind] = {str(word[column]) for word in words} | {"__0__", "_"}
        else:
            self[kind] = {arc[2] for arc in (self._pair.source if kind == "source" else self._pair.target).arcs}
        return self[kind]


@lru_cache(1024)
def _prepared(rule: Rule) -> tuple[Matcher, _Needs]:
    """A rule's matcher, and the labels and words that a sentence needs for any match. Most sentences lack them."""
    wanted = rule.pattern.wanted
    needs = [("source" if edge.in_source else "target", edge.labels.only) for edge in wanted.edges]
    features = (feature for features in wanted.nodes.values() for feature in features)
    needs += [(name, values.only) for name, values in features if name in COLUMNS and values]
    return Matcher(rule.pattern, None), [(kind, texts) for kind, texts in needs if texts is not None]


class RuleSet:
    """The rules that are on, under one guideline. Several threads may use it at once."""

    def __init__(self, rules: Sequence[Rule], guideline: Guideline, version: int = 0) -> None:
        self.rules = [rule for rule in rules if rule.is_on]
        self.guideline, self.version = guideline, version
        self._prepared = [(rule, *_prepared(rule)) for rule in self.rules]
        confirmed = [constraint for constraint in guideline.constraints if constraint.state == "confirmed"]
        self._constraints = Checker(confirmed) if confirmed else None

    def apply(self, pair: Pair) -> Ruled:
        return self._run(self._prepared, pair) if self.rules else Ruled(pair.target)

    def settled_words(self, pair: Pair, prediction: Prediction) -> set[int]:
        """The words that the rules change, and on which all members' graphs agree after the rules."""
        if not self.rules:
            return set()
        ruled = self.apply(pair.with_target(prediction.graph))
        words, used = set(ruled.words()), {step.rule for step in ruled.steps}
        joined = {arc[:2] for arc in (*prediction.graph, *ruled.graph)} if words else ()
        joined = {*joined, *(arc[:2] for step in ruled.steps for arc in (*step.added, *step.removed) if arc.sense)}
        words -= {one.dependent for one in prediction.options if one.probability > _LIKELY and one[:2] not in joined}
        for graph in (one.with_senses(dict(prediction.graph.senses)) for one in prediction.members.values()):
            if words and not words.isdisjoint(changed_nodes(graph, prediction.graph)):
                own = self._run([one for one in self._prepared if one[0].name in used], pair.with_target(graph))
                words -= changed_nodes(own.graph, ruled.graph)
        return words

    def _run(self, prepared: Iterable[tuple[Rule, Matcher, _Needs]], pair: Pair) -> Ruled:
        steps, obstacles, inventory = [], [], _Inventory(pair)
        for rule, matcher, needs in prepared:
            for kind, texts in needs:
                if texts.isdisjoint(inventory[kind]):
                    break
            else:
                try:
                    after, left = self._to_the_end(rule, matcher, pair)
                except G2GError as error:
                    after, left = pair, [Obstacle(rule.name, (), str(error))]
                obstacles += left
                if after is not pair and (old := set(pair.target.parts)) != (new := set(after.target.parts)):
                    steps.append(Step(rule.name, tuple(sorted(new - old)), tuple(sorted(old - new))))
                    pair, inventory["target"] = after, {arc[2] for arc in new}
        return Ruled(pair.target, tuple(steps), tuple(obstacles))

    def _to_the_end(self, rule: Rule, matcher: Matcher, pair: Pair) -> tuple[Pair, list[Obstacle]]:
        """Apply a rule until nothing changes, as Grew's `Onf`. It ends, since a removed arc never returns."""
        limit, gone = Limit(steps=_STEPS_FOR_A_WORD * (pair.sentence.size + 5)), set[Arc]()
        while True:
            start, obstacles = pair, dict[Obstacle, None]()
            for found in matcher.found(start, limit):
                try:
                    effect = effect_of(rule.commands, pair.sentence, pair.target, found)
                except G2GError as error:
                    obstacles[Obstacle(rule.name, _words(found), str(error))] = None
                    continue
                added = effect.present.difference(pair.target.parts)
                removed = effect.absent.intersection(pair.target.parts)
                if not (added or removed) or not added.isdisjoint(gone):
                    continue
                if pair is not start and found not in matcher.found(pair, limit, found.nodes):
                    continue
                limit.spend(_STEPS_FOR_A_CHECK)
                after = pair.with_target(_changed(pair.target, added, removed))
                if reason := next(self._new_faults(pair, after, added, removed), ""):
                    obstacles[Obstacle(rule.name, _words(found), reason)] = None
                else:
                    pair, gone = after, gone | removed
            if pair is start:
                return pair, list(obstacles)

    def _new_faults(self, before: Pair, after: Pair, added: set[Arc], removed: set[Arc]) -> Iterator[str]:
        for arc in sorted(added):
            if arc.dependent in (ROOT, arc.head) and not (arc.sense and self.guideline.senses):
                yield "An arc would lead to the root, or from a word to itself."
            if len(arc.label) > _LONGEST_LABEL:
                raise G2GError("The rule makes a label longer and longer.")
        if not self._is_harmless(before, added, removed) and (faults := violations(after, self.guideline)):
            known = violations(before, self.guideline)
            yield from (f"With the change: {fault.reason}" for fault in faults if fault not in known)
        if self._constraints and (breaches := self._constraints.breaches(after)):
            old = self._constraints.breaches(before)
            for constraint, arcs in breaches:
                if not any(one.constraint == constraint and set(arcs) <= set(one.arcs) for one in old):
                    yield f"The guideline says: {constraint.statement}"

    def _is_harmless(self, before: Pair, added: set[Arc], removed: set[Arc]) -> bool:
        """Whether a change cannot break the guideline, which spares a full check: most only relabel."""
        guideline, rules = self.guideline, self.guideline.rules
        for head, _, label in added:
            if head == ROOT or label == guideline.root_label or not guideline.allows(label):
                return False
        if removed or rules.acyclic or rules.single_head or rules.one_arc_per_pair:
            return sorted([arc[:2] for arc in added]) == sorted([arc[:2] for arc in removed])
        return {arc[1] for arc in added} <= {arc[1] for arc in before.target.arcs}


def _words(found: Found) -> tuple[int, ...]:
    return tuple(sorted(set(found.nodes.values()) - {ROOT}))
