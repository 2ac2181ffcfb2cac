"""What a rule would do, before it is saved."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from g2g_core.formats.scratch import Spool, overflowing
from g2g_core.graphs.diff import describe_arc
from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.graph import Graph
from g2g_core.graphs.guideline import Guideline
from g2g_core.graphs.pair import Pair
from g2g_core.patterns.applying import Obstacle, RuleSet
from g2g_core.patterns.clauses import Found
from g2g_core.patterns.commands import effect_of
from g2g_core.patterns.matching import Matcher
from g2g_core.patterns.rules import Rule
from g2g_core.workflow.conversion.rule_files import describe_obstacle
from g2g_core.workflow.corpus.narrowing import where_rules_may_match
from g2g_core.workflow.corpus.rules.precision import Place, Precision, precision
from g2g_core.workflow.corpus.search import Hit, seconds_to_search
from g2g_core.workflow.project.project import Entry

SAMPLE = 20  # sentences


@dataclass(frozen=True)
class Preview:
    hits: Sequence[Hit]  # in the graphs that rules apply to
    matches: int
    changes: list[Place]  # in a sample of those, spread over the corpus
    left_out: list[Place]  # likewise
    precision: Precision


def preview(rule: Rule, earlier: Collection[str], entries: Sequence[Entry], guideline: Guideline) -> Preview:
    """On the graphs as the `earlier` rules leave them. Raises G2GError if its pattern is too loose or too slow."""
    matcher = Matcher(rule.pattern, seconds_to_search(len(entries)))
    hits: Spool[Hit] = overflowing(among=len(entries))
    places = 0
    for entry, pair in open_graphs(where_rules_may_match(entries, [rule]), earlier):
        if matches := matcher.matches(pair):
            hits.append(Hit(entry, matches))
            places += len(matches)
    alone, changes, left_out = RuleSet([rule.switched(True)], guideline), list[Place](), list[Place]()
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
    return Preview(hits, places, changes, left_out, precision(rule, entries))


def open_graphs(entries: Iterable[Entry], earlier: Collection[str]) -> Iterator[tuple[Entry, Pair]]:
    """Each sentence that rules apply to, with the graph that a rule after the `earlier` ones would get."""
    for entry in entries:
        if ruled := entry.ruled:
            graph = ruled.after(earlier) if ruled.steps else ruled.graph
            yield entry, entry.pair if graph is entry.pair.target else entry.pair.with_target(graph)


def _change(entry: Entry, pair: Pair, after: Graph) -> str:
    before, now = set(pair.target), set(after)
    arcs = sorted(before ^ now, key=lambda arc: (arc.dependent, arc in now))
    lines = (
        f"{'+' if arc in now else '−'} {describe_arc(pair.sentence, arc)}"
        for arc in arcs
        if arc.dependent not in entry.fixed_words
    )
    return ";  ".join(lines)


def _would_change(rule: Rule, pair: Pair, found: Found, fixed: Collection[int]) -> bool:
    arcs = pair.target.arcs
    try:
        effect = effect_of(rule.commands, pair.sentence, arcs, found)
    except G2GError:
        return True  # so that the sample shows why not
    return any(arc.dependent not in fixed for arc in effect.present.difference(arcs) | effect.absent.intersection(arcs))


def place_of(entry: Entry, obstacle: Obstacle) -> Place:
    return Place(Hit(entry, [{str(word): word for word in obstacle.words}]), describe_obstacle(entry.pair, obstacle))
