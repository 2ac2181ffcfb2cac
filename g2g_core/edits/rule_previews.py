"""What rules do to a corpus.

In order: how often people have decided as a rule would, what a rule would do before it is saved, and what the saved
rules do as things stand.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import NamedTuple

from g2g_core.conversion.rule_files import describe_obstacle
from g2g_core.formats.disk_list import DiskList
from g2g_core.graphs.diff import describe_arc
from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.graph import Arc, Graph
from g2g_core.graphs.guideline import Guideline
from g2g_core.graphs.pair import Pair
from g2g_core.graphs.senses import SENSE
from g2g_core.patterns.clauses import Clauses, Edge, Feature, Found, Match, OpenEdge, Values
from g2g_core.patterns.commands import AddEdge, Effect, SetLabel, SetSense, effect_of
from g2g_core.patterns.matcher import Matcher
from g2g_core.patterns.pattern import Pattern
from g2g_core.patterns.rule_set import Obstacle, RuleSet
from g2g_core.patterns.rules import Rule
from g2g_core.project.corpus import Entries
from g2g_core.project.layers import Entry
from g2g_core.rounds.inputs import is_bundled
from g2g_core.search.hits import Hit, seconds_to_search, where_rules_may_match

_LEAST_FOR_PRECISION = 5  # places; a rule drawn from a correction always agrees with that one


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
        if self.cases < _LEAST_FOR_PRECISION:
            return f"People decided as the rule would in {places}, which is too few to tell its precision."
        return f"Precision {share}%: people decided as the rule would in {places}."


def precision(rule: Rule, entries: Entries) -> Precision:
    """Without the other rules. A place counts once, in the model's graph that people corrected, or in theirs."""
    matcher, agreeing, exceptions = Matcher(_unguarded(rule)), 0, list[Place]()
    for entry in entries.with_revision():
        if (revision := entry.stored.revision) and not is_bundled(entry.stored):
            decided, verdicts = entry.pair, dict[frozenset[tuple[str, int]], Place | None]()
            graphs = [decided]
            if revision.token_hash == entry.stored.token_hash and (predicted := entry.stored.predicted):
                graphs.append(decided.with_target(predicted))
            for nodes, effect in _effects(rule, matcher, graphs):
                if _is_decided(entry, effect) and not verdicts.get(key := frozenset(nodes.items())):
                    theirs = set(decided.target.parts)
                    agrees = effect.absent.isdisjoint(theirs) and effect.present <= theirs
                    verdicts[key] = None if agrees else Place(Hit(entry, [nodes]), _difference(decided, effect))
            exceptions += filter(None, verdicts.values())
            agreeing += sum(verdict is None for verdict in verdicts.values())
    return Precision(agreeing, exceptions)


def _effects(rule: Rule, matcher: Matcher, graphs: Iterable[Pair]) -> Iterator[tuple[Match, Effect]]:
    for pair in graphs:
        for found in matcher.found(pair):
            try:
                effect = effect_of(rule.commands, pair.sentence, pair.target, found)
            except G2GError:
                continue  # the rule would do nothing here
            if effect.present or effect.absent:
                yield found.nodes, effect


def _is_decided(entry: Entry, effect: Effect) -> bool:
    if entry.accepted:
        return True
    provenance = entry.provenance
    return all(arc.dependent and provenance[arc.dependent - 1].is_gold for arc in effect.present | effect.absent)


def _difference(decided: Pair, effect: Effect) -> str:
    def listed(arcs: Iterable[Arc]) -> str:
        return ", ".join(describe_arc(decided.sentence, arc) for arc in sorted(arcs) if arc.dependent) or "no arc"

    words = {arc.dependent for arc in effect.present | effect.absent}
    wanted = f"gives {listed(effect.present)}" if effect.present else f"deletes {listed(effect.absent)}"
    return f"People have {listed(arc for arc in decided.target.parts if arc.dependent in words)}. The rule {wanted}."


def _unguarded(rule: Rule) -> Pattern:
    """The pattern without the clauses that keep the rule from matching its own result, where people agree with it."""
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

    sensed = {command.node for command in rule.commands if isinstance(command, SetSense)}

    def is_kept(node: str, feature: Feature) -> bool:
        return not (node in sensed and feature.name == SENSE and feature.values and feature.values.negated)

    nodes = {node: [one for one in features if is_kept(node, one)] for node, features in wanted.nodes.items()}
    return rule.pattern._replace(
        wanted=replace(wanted, nodes=nodes, edges=list(map(widened, wanted.edges))),
        unwanted=[block for block in rule.pattern.unwanted if not is_guard(block)],
    )


SAMPLE = 20  # sentences


@dataclass(frozen=True)
class Preview:
    hits: Sequence[Hit]  # in the graphs that rules apply to
    matches: int
    arcs: int  # that it would make, relabel, move or delete
    sentences: int  # that have one of those
    changes: list[Place]  # in a sample of those, spread over the corpus
    left_out: list[Place]  # likewise
    precision: Precision


def preview(rule: Rule, earlier: Collection[str], entries: Entries, guideline: Guideline) -> Preview:
    """What the rule would do after the `earlier` ones. Raises G2GError if its pattern is too loose or too slow."""
    matcher = Matcher(rule.pattern, seconds_to_search(len(entries)))
    hits = DiskList[Hit](among=len(entries))
    alone, changes, left_out = RuleSet([rule.switched(True)], guideline), list[Place](), list[Place]()
    places = arcs = sentences = 0
    for entry, pair in open_graphs(where_rules_may_match(entries, [rule]), earlier):
        if matches := matcher.matches(pair):
            hits.append(Hit(entry, matches))
            changed = arcs_changed(alone, entry, pair)
            places, arcs, sentences = places + len(matches), arcs + changed, sentences + bool(changed)
    stride = max(1, len(hits) // SAMPLE)
    spread = (hits[at].entry for start in range(stride) for at in range(start, len(hits), stride))
    sampled, again = 0, Matcher(rule.pattern, None)  # each of these has been searched in time
    for entry, pair in open_graphs(spread, earlier):
        if any(_would_change(rule, pair, one, entry.fixed_words) for one in again.found(pair)):
            ruled = alone.apply(pair)
            if ruled.steps:
                changes.append(Place(Hit(entry, again.matches(pair)), _change(entry, pair, ruled.graph)))
            left_out += [place_of(entry, obstacle) for obstacle in ruled.obstacles]
            if (sampled := sampled + 1) == SAMPLE:
                break
    return Preview(hits, places, arcs, sentences, changes, left_out, precision(rule, entries))


def arcs_changed(rules: RuleSet, entry: Entry, pair: Pair) -> int:
    """Counted as in `Outcome`. The words that people have decided keep theirs."""
    ruled, fixed = rules.apply(pair), entry.fixed_words
    return sum(arc.dependent not in fixed for arc in (*ruled.arcs(), *ruled.removals()))


def open_graphs(entries: Iterable[Entry], earlier: Collection[str]) -> Iterator[tuple[Entry, Pair]]:
    """Each sentence that rules apply to, with the graph that a rule after the `earlier` ones would get."""
    for entry in entries:
        if ruled := entry.ruled:
            graph = ruled.after(earlier) if ruled.steps else ruled.graph
            yield entry, entry.pair if graph is entry.pair.target else entry.pair.with_target(graph)


def _change(entry: Entry, pair: Pair, after: Graph) -> str:
    before, now = set(pair.target.parts), set(after.parts)
    arcs = sorted(before ^ now, key=lambda arc: (arc.dependent, arc in now))
    lines = (
        f"{'+' if arc in now else '−'} {describe_arc(pair.sentence, arc)}"
        for arc in arcs
        if arc.dependent not in entry.fixed_words and all(arc.head != mark.word for mark in entry.heads)
    )
    return ";  ".join(lines)


def _would_change(rule: Rule, pair: Pair, found: Found, fixed: Collection[int]) -> bool:
    arcs = pair.target.parts
    try:
        effect = effect_of(rule.commands, pair.sentence, pair.target, found)
    except G2GError:
        return True  # so that the sample shows why not
    return any(arc.dependent not in fixed for arc in effect.present.difference(arcs) | effect.absent.intersection(arcs))


def place_of(entry: Entry, obstacle: Obstacle) -> Place:
    return Place(Hit(entry, [{str(word): word for word in obstacle.words}]), describe_obstacle(entry.pair, obstacle))


@dataclass
class Outcome:
    """What one rule does to the corpus. What a later rule or a person has overruled does not count."""

    made: int = 0  # arcs
    deleted: int = 0  # with no new arc on the same word in their place
    words: dict[int, list[int]] = field(default_factory=dict)  # of those arcs, by sentence: dependents, then heads
    left_out: DiskList[Place] = field(default_factory=DiskList)


def outcomes(rules: Iterable[Rule], entries: Entries) -> Mapping[str, Outcome]:
    """Each rule's outcome by its name; an unknown name gives an empty one. The entries must be under these `rules`."""
    found = defaultdict[str, Outcome](Outcome)
    for entry in where_rules_may_match(entries, (rule for rule in rules if rule.is_on)):
        if not (ruled := entry.ruled):
            continue
        for obstacle in ruled.obstacles:
            found[obstacle.rule].left_out.append(place_of(entry, obstacle))
        if ruled.steps:
            fixed, places = entry.fixed_words, defaultdict[str, list[tuple[int, int]]](list)
            for arcs, is_made in ((ruled.arcs(), True), (ruled.removals(), False)):
                for (head, word, _), name in arcs.items():
                    if word not in fixed:
                        found[name].made += is_made
                        found[name].deleted += not is_made
                        places[name].append((word, head))
            for name, ends in places.items():
                found[name].words[entry.id] = list(dict.fromkeys(filter(None, chain(*zip(*sorted(ends), strict=True)))))
    return found
