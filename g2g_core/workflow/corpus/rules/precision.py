"""How often people have decided as a rule would."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from g2g_core.graphs.diff import describe_arc
from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.graph import Arc
from g2g_core.graphs.pair import Pair
from g2g_core.patterns.clauses import Clauses, Edge, Match, OpenEdge, Values
from g2g_core.patterns.commands import AddEdge, Effect, SetLabel, effect_of
from g2g_core.patterns.matching import Matcher
from g2g_core.patterns.pattern import Pattern
from g2g_core.patterns.rules import Rule
from g2g_core.workflow.corpus.search import Hit
from g2g_core.workflow.project.paging import revised
from g2g_core.workflow.project.project import Entry
from g2g_core.workflow.rounds.gathering import is_bundled


class Place(NamedTuple):
    hit: Hit
    remark: str


class Precision(NamedTuple):
    agreeing: int
    exceptions: list[Place]

    @property
    def cases(self) -> int:
        return self.agreeing + len(self.exceptions)

    def __str__(self) -> str:
        if not self.cases:
            return "It matches nothing that people have decided, so its precision is not known."
        share = 100 * self.agreeing // self.cases  # rounded down, so that 100% means no exception
        places = f"{self.agreeing:,} of {self.cases:,} place{'s' * (self.cases > 1)}"
        return f"Precision {share}%: people decided as the rule would in {places}."


def precision(rule: Rule, entries: Sequence[Entry]) -> Precision:
    """Of the rule alone. A place counts once, if it matches the model's graph that people corrected, or their own."""
    matcher, agreeing, exceptions = Matcher(_unguarded(rule)), 0, list[Place]()
    for entry in revised(entries):
        if (revision := entry.stored.revision) and not is_bundled(entry.stored):
            decided, verdicts = entry.pair, dict[frozenset[tuple[str, int]], Place | None]()
            graphs = [decided]
            if revision.wording == entry.stored.wording and (predicted := entry.stored.predicted):
                graphs.append(decided.with_target(predicted))
            for nodes, effect in _effects(rule, matcher, graphs):
                if _is_decided(entry, effect) and not verdicts.get(key := frozenset(nodes.items())):
                    agrees = effect.absent.isdisjoint(decided.target.arcs) and effect.present <= set(
                        decided.target.arcs
                    )
                    verdicts[key] = None if agrees else Place(Hit(entry, [nodes]), _difference(decided, effect))
            exceptions += filter(None, verdicts.values())
            agreeing += sum(verdict is None for verdict in verdicts.values())
    return Precision(agreeing, exceptions)


def _effects(rule: Rule, matcher: Matcher, graphs: Iterable[Pair]) -> Iterator[tuple[Match, Effect]]:
    for pair in graphs:
        for found in matcher.found(pair):
            try:
                effect = effect_of(rule.commands, pair.sentence, pair.target.arcs, found)
            except G2GError:
                continue  # the rule would do nothing here
            if effect.present or effect.absent:
                yield found.nodes, effect


def _is_decided(entry: Entry, effect: Effect) -> bool:
    if entry.accepted:
        return True
    makers = entry.makers
    return all(arc.dependent and makers[arc.dependent - 1].is_gold for arc in effect.present | effect.absent)


def _difference(decided: Pair, effect: Effect) -> str:
    def listed(arcs: Iterable[Arc]) -> str:
        return ", ".join(describe_arc(decided.sentence, arc) for arc in sorted(arcs) if arc.dependent) or "no arc"

    words = {arc.dependent for arc in effect.present | effect.absent}
    wanted = f"gives {listed(effect.present)}" if effect.present else f"deletes {listed(effect.absent)}"
    return f"People have {listed(arc for arc in decided.target if arc.dependent in words)}. The rule {wanted}."


def _unguarded(rule: Rule) -> Pattern:
    """Rules for Grew must not match their own result, or they would never end. But there people agree with them."""
    wanted, named = rule.pattern.wanted, rule.pattern.wanted.named_edges
    made: list[tuple[str, str, str]] = []
    for command in rule.commands:
        if isinstance(command, AddEdge | SetLabel) and len(command.spelling) == 1:
            [(part, pieces)] = command.spelling
            edge = command if isinstance(command, AddEdge) else named.get(command.name)
            if edge and part == "label" and len(pieces) == 1 and isinstance(pieces[0], str):
                made.append((edge.head, edge.dependent, pieces[0]))

    def own(edge: Edge) -> set[str]:
        return {label for head, word, label in made if edge[:3] in ((head, word, False), ("*", word, False))}

    def widened(edge: Edge) -> Edge:
        if isinstance(edge.labels, Values) and edge.labels.negated:
            return edge._replace(labels=edge.labels._replace(texts=edge.labels.texts - own(edge)))
        return edge

    def is_guard(block: Clauses) -> bool:
        edges = block.edges + [one.edge for one in block.conditions if isinstance(one, OpenEdge)]
        is_bare = len(edges) == 1 == len(block.edges) + len(block.conditions) and not any(block.nodes.values())
        return is_bare and edges[0].labels.only is not None and edges[0].labels.only <= own(edges[0])

    return rule.pattern._replace(
        wanted=replace(wanted, edges=list(map(widened, wanted.edges))),
        unwanted=[block for block in rule.pattern.unwanted if not is_guard(block)],
    )
