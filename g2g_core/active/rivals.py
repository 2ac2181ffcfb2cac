"""The competing analyses of each doubtful word."""

from collections import defaultdict
from math import prod
from typing import NamedTuple

from g2g_core.graphs.prediction import Option, Prediction

MOST_RIVALS = 6
Analysis = tuple[tuple[int, str], ...]  # all of a word's heads, each with its label


class Rival(NamedTuple):
    arcs: Analysis
    probability: float
    parsers: dict[str, float]  # those that chose it, each with its own probability


def rivals(prediction: Prediction) -> dict[int, list[Rival]]:
    """First the committee's analysis and each parser's; then the likeliest that differ from it by one arc."""
    options = defaultdict[int, list[Option]](list)
    for option in prediction.options:
        options[option.dependent].append(option)
    chosen = prediction.graph.incoming()
    members = {name: graph.incoming() for name, graph in prediction.members.items()}
    found = {}
    for node, offered in options.items():
        own = tuple(sorted((arc.head, arc.label) for arc in chosen[node]))
        theirs = {name: tuple(sorted((arc.head, arc.label) for arc in arcs[node])) for name, arcs in members.items()}
        near = sorted(_one_arc_away(own, offered), key=lambda analysis: -_probability(analysis, offered))
        found[node] = [
            Rival(
                analysis,
                _probability(analysis, offered),
                {
                    name: _probability(analysis, offered, at)
                    for at, name in enumerate(theirs)
                    if theirs[name] == analysis
                },
            )
            for analysis in list(dict.fromkeys([own, *theirs.values(), *near]))[:MOST_RIVALS]
        ]
    return found


def _one_arc_away(analysis: Analysis, options: list[Option]) -> list[Analysis]:
    near = [tuple(arc for arc in analysis if arc != dropped) for dropped in analysis if len(analysis) > 1]
    best_for_head = {option.head: option for option in sorted(options, key=lambda option: option.probability)}
    for option in options:
        arc, others = (option.head, option.label), [kept for kept in analysis if kept[0] != option.head]
        if len(others) < len(analysis):
            near.append(tuple(sorted([*others, arc])))
        elif best_for_head[option.head] is option:
            near.append((arc,))
            if sum(other.probability for other in options) > 1.01:  # never so in a tree, where heads share a total of 1
                near.append(tuple(sorted([*others, arc])))
    return near


def _probability(analysis: Analysis, options: list[Option], member: int | None = None) -> float:
    """That these arcs are there with these labels and no other head is, taking arcs as independent."""
    by_arc, by_head = defaultdict[tuple[int, str], float](float), defaultdict[int, float](float)
    for option in options:
        chance = option.probability if member is None else option.by_member[member]
        by_arc[option.head, option.label] += chance
        by_head[option.head] += chance
    heads = {head for head, _ in analysis}
    absent = prod(max(0.0, 1 - chance) for head, chance in by_head.items() if head not in heads)
    return round(min(1.0, prod(by_arc[arc] for arc in analysis) * absent), 3)
