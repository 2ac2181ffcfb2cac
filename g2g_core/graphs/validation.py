"""A guideline's rules as a list of checks, and what those find in a graph.

The editor gets the same list, to show faults while someone types. Its `rules.js` knows only what each `Search` means.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, NamedTuple

from g2g_core.graphs.constraints import Constraint, Kind
from g2g_core.graphs.graph import ROOT, Arc, Graph
from g2g_core.graphs.guideline import NOT_IN_LABELS, SUBTYPE_MARKS, Guideline, Rules
from g2g_core.graphs.pair import Pair

Search = Literal["any", "none", "siblings", "second heads", "doubles", "cycles", "headless", "unreachable"]


@dataclass(frozen=True)
class Arcs:
    """The arcs that a check is about. None means any."""

    from_root: bool | None = None
    listed: bool | None = None  # whether the guideline allows the label
    label: str | None = None
    other_than: str | None = None


@dataclass(frozen=True)
class Check:
    rule: str
    search: Search
    reason: str  # may name {word}, {head}, {label} and {count}
    arcs: Arcs = Arcs()
    unless: tuple[str, ...] = ()  # rules that, if broken, explain this fault already


@dataclass(frozen=True)
class Caution:
    """A constraint, for the editor to warn of: a search of the arcs with the label whose `end` lacks the `tags`."""

    search: Search
    reason: str
    label: str
    end: Literal["head", "dependent"]
    tags: tuple[str, ...]


_CAUTIOUS_SEARCHES: dict[Kind, Search] = {
    "once": "siblings",
    "sole": "second heads",
    "head_pos": "any",
    "dependent_pos": "any",
}


@dataclass(frozen=True)
class Rulebook:
    labels: list[str]
    subtype_marks: str  # after one of these, anything may follow a label
    not_in_labels: str
    empty_nodes: bool  # whether they take part; in a tree they do not
    checks: tuple[Check, ...]
    cautions: list[Caution]


class Violation(NamedTuple):
    rule: str
    node: int  # 0 where the whole sentence is at fault
    reason: str


def rulebook(guideline: Guideline) -> Rulebook:
    return Rulebook(
        sorted(guideline.names),
        SUBTYPE_MARKS if guideline.subtypes else "",
        NOT_IN_LABELS,
        not guideline.rules.single_head,
        _checks(guideline.rules, guideline.root_label),
        [_caution(constraint) for constraint in guideline.constraints if constraint.state != "dropped"],
    )


def _caution(constraint: Constraint) -> Caution:
    end: Literal["head", "dependent"] = "head" if constraint.kind == "head_pos" else "dependent"
    return Caution(_CAUTIOUS_SEARCHES[constraint.kind], constraint.statement, constraint.label, end, constraint.pos)


@lru_cache
def _checks(rules: Rules, root_label: str) -> tuple[Check, ...]:
    tops, root = Arcs(from_root=True), root_label.replace("{", "{{").replace("}", "}}")
    odd_tops = Arcs(from_root=True, listed=True, other_than=root_label)
    false_tops = Arcs(from_root=False, label=root_label)
    in_force = {
        Check("unknown label", "any", "The label {label} on {word} is not in the guideline.", Arcs(listed=False)): True,
        Check("root label", "any", f"{{word}} is a top, so its label must be {root}.", odd_tops): root_label,
        Check("root label", "any", "{word} has the label {label}, which is for tops only.", false_tops): root_label,
        Check("no root", "none", "No word is the root.", tops): rules.single_root or rules.connected,
        Check("several roots", "siblings", "{word} is one of {count} roots; only one is allowed.", tops): (
            rules.single_root
        ),
        Check("no head", "headless", "{word} has no head."): rules.connected,
        Check("cycle", "cycles", "{word} is on a cycle."): rules.acyclic,
        Check(
            "unreachable",
            "unreachable",
            "{word} cannot be reached from the root.",
            unless=("no root", "no head", "cycle"),
        ): rules.connected,
        Check("several heads", "second heads", "{word} has {count} heads; only one is allowed."): rules.single_head,
        Check("two arcs", "doubles", "{count} arcs join {head} to {word}."): (
            rules.one_arc_per_pair and not rules.single_head
        ),
    }
    return tuple(check for check, holds in in_force.items() if holds)


class _Place(NamedTuple):
    word: int
    head: int = ROOT
    label: str = ""
    times: int = 0


def violations(pair: Pair, guideline: Guideline) -> list[Violation]:
    sentence, graph = pair.sentence, pair.target
    nodes = range(1, 1 + (len(sentence.words) if guideline.rules.single_head else sentence.size))

    def name(node: int) -> str:
        return f"“{sentence.word(node).form}”" if node else "the root"

    found: list[Violation] = []
    for check in _checks(guideline.rules, guideline.root_label):
        if not any(violation.rule in check.unless for violation in found):
            chosen = _chosen(graph.arcs, check.arcs, guideline)
            for word, head, label, count in sorted(set(_SEARCHES[check.search](chosen, graph, nodes))):
                reason = check.reason.format(word=name(word), head=name(head), label=label, count=count)
                found.append(Violation(check.rule, word, reason))
    return found


def _chosen(arcs: Sequence[Arc], wanted: Arcs, guideline: Guideline) -> Sequence[Arc]:
    if wanted.from_root is not None:
        arcs = [arc for arc in arcs if (arc.head == ROOT) == wanted.from_root]
    if wanted.label is not None:
        arcs = [arc for arc in arcs if arc.label == wanted.label]
    if wanted.other_than is not None:
        arcs = [arc for arc in arcs if arc.label != wanted.other_than]
    if wanted.listed is not None:
        arcs = [arc for arc in arcs if guideline.allows(arc.label) == wanted.listed]
    return arcs


def _siblings(arcs: Sequence[Arc], _graph: Graph, _nodes: range) -> Iterable[_Place]:
    ends = {arc[:2] for arc in arcs}
    counts = Counter(head for head, _ in ends)
    return (_Place(word, head, times=counts[head]) for head, word in ends if counts[head] > 1)


def _second_heads(arcs: Sequence[Arc], graph: Graph, _nodes: range) -> Iterable[_Place]:
    counts = Counter(arc.dependent for arc in graph)
    return (_Place(word, times=counts[word]) for _, word, _ in arcs if counts[word] > 1)


def _doubles(arcs: Sequence[Arc], _graph: Graph, _nodes: range) -> Iterable[_Place]:
    counts = Counter(arc[:2] for arc in arcs)
    return (_Place(word, head, times=count) for (head, word), count in counts.items() if count > 1)


# Each gets the arcs that the check is about, the whole graph, and the nodes that take part.
_SEARCHES: dict[Search, Callable[[Sequence[Arc], Graph, range], Iterable[_Place]]] = {
    "any": lambda arcs, _, __: (_Place(word, head, label) for head, word, label in arcs),
    "none": lambda arcs, _, __: [] if arcs else [_Place(ROOT)],
    "siblings": _siblings,
    "second heads": _second_heads,
    "doubles": _doubles,
    "cycles": lambda _, graph, __: (_Place(arc.dependent) for arc in graph.arcs_on_cycles()),
    "headless": lambda arcs, _, nodes: map(_Place, set(nodes) - {arc.dependent for arc in arcs}),
    "unreachable": lambda _, graph, nodes: map(_Place, set(nodes) - graph.reachable(ROOT)),
}
