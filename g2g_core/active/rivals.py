"""Rivals: the competing analyses of a word, from the committee, from each member, and from precedents.

Also the line that tells an annotator why a sentence is in the queue.
"""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from math import prod

from g2g_core.graphs.graph import Arc
from g2g_core.graphs.guideline import Rules
from g2g_core.graphs.prediction import Option, Prediction
from g2g_core.metrics.label_agreement import LabelAgreement

MOST_RIVALS = 12  # the editor lists the nine likeliest that fit the guideline
UNADVISED = "the parsers alone"
_LEAST_CHANCE = 0.001
_PRECEDENTS_WEIGHT = 0.1
_MOVED_WEIGHT = 0.3  # of a head's probability, the share that goes to the label that the word has now
Analysis = tuple[tuple[int, str], ...]  # all of a word's heads, each with its label
Votes = Mapping[tuple[int, str], float]  # for a head and a label, its share of the similar places


@dataclass(frozen=True)
class Rival:
    arcs: Analysis
    probability: float | None  # the committee's; None where it has listed none
    parsers: dict[str, float | None]  # those that chose it, each with its own probability
    from_precedents: bool = False  # no parser has thought of one of its arcs
    sense: str | None = None  # the word's, "" for none; None where taking the analysis leaves the sense alone


def rivals(prediction: Prediction, rules: Rules, votes: Mapping[int, Votes]) -> dict[int, list[Rival]]:
    """For each word in `votes`: the graph's analysis, each member's and opinion's, then likely others."""
    options = defaultdict[int, list[Option]](list)
    for option in prediction.options:
        if not Arc(*option[:3]).sense:
            options[option.dependent].append(option)
    chosen = prediction.graph.incoming()
    members = {name: graph.incoming() for name, graph in prediction.views.items()}
    unadvised = prediction.advice.unadvised.incoming() if prediction.advice else chosen
    found = {}
    for word, own_votes in votes.items():
        theirs = {name: analysis_of(arcs[word]) for name, arcs in members.items()}
        if set(unadvised[word]) != set(chosen[word]):
            theirs[UNADVISED] = analysis_of(unadvised[word])
        offered = _of_word(analysis_of(chosen[word]), theirs, options[word], own_votes, rules)
        if len(offered) > 1:
            found[word] = offered
    return found


def analysis_of(arcs: Iterable[Arc]) -> Analysis:
    return tuple(sorted((arc.head, arc.label) for arc in arcs))


def _of_word(
    own: Analysis, theirs: dict[str, Analysis], options: list[Option], votes: Votes, rules: Rules
) -> list[Rival]:
    """`own` is the committee's analysis, and `theirs` each member's, followed by the others'."""
    # The parsers list no options for a word that they are sure of.
    believed = {(option.head, option.label): option.probability for option in options} or dict.fromkeys(own, 1.0)
    mixed = {
        arc: (1 - _PRECEDENTS_WEIGHT) * believed.get(arc, 0) + _PRECEDENTS_WEIGHT * votes.get(arc, 0)
        for arc in (*believed, *votes)
    }
    chance = partial(_probability, options=options, rules=rules)
    chosen = own, theirs.get(UNADVISED, own), *theirs.values()
    analyses = *chosen, *_likeliest(mixed, rules), *_single_arcs(mixed, own)
    return [
        Rival(
            analysis,
            chance(analysis),
            {name: chance(analysis, member=at) for at, name in enumerate(theirs) if theirs[name] == analysis},
            analysis not in theirs.values() and any(arc in votes and arc not in believed for arc in analysis),
        )
        for analysis in list(dict.fromkeys(analyses))[:MOST_RIVALS]
    ]


def _likeliest(chances: Votes, rules: Rules) -> list[Analysis]:
    """A beam over the heads, each of which is absent or has one label."""
    by_head = defaultdict[int, dict[str, float]](dict)
    for (head, label), chance in sorted(chances.items()):
        if chance >= _LEAST_CHANCE:
            by_head[head][label] = chance
    beam: list[tuple[float, Analysis]] = [(1.0, ())]
    for head, labels in by_head.items():
        absent = 1.0 if _is_tree(rules) else max(1 - sum(labels.values()), 2 * _LEAST_CHANCE)
        longer = [
            (so_far * chance, (*arcs, (head, label)))
            for so_far, arcs in beam
            if not (arcs and rules.single_head)
            for label, chance in labels.items()
        ]
        beam = heapq.nlargest(2 * MOST_RIVALS, [*((so_far * absent, arcs) for so_far, arcs in beam), *longer])
    return [arcs for chance, arcs in beam if chance >= _LEAST_CHANCE and (arcs or not rules.connected)]


def _single_arcs(chances: Votes, own: Analysis) -> list[Analysis]:
    """What fills a short list: each arc alone, and the word's present labels under each other head."""
    heads = defaultdict[int, float](float)
    for (head, _), chance in chances.items():
        heads[head] += chance
    moved = {(head, label): _MOVED_WEIGHT * heads[head] for head in heads for _, label in own if head}
    ranked = {arc: chances.get(arc, 0) + moved.get(arc, 0) for arc in (*chances, *moved)}
    return [(arc,) for arc in sorted(ranked, key=lambda arc: -ranked[arc])]


def _is_tree(rules: Rules) -> bool:
    """Then the heads' probabilities already exclude each other."""
    return rules.single_head and rules.connected


def _probability(analysis: Analysis, *, options: list[Option], rules: Rules, member: int | None = None) -> float | None:
    """That these arcs are there with these labels and no other head is, taking a graph's arcs as independent."""
    if member is not None and any(member >= len(option.by_member) for option in options):
        return None  # an opinion has no probabilities
    by_arc, by_head = defaultdict[tuple[int, str], float](float), defaultdict[int, float](float)
    for option in options:
        chance = option.probability if member is None else option.by_member[member]
        by_arc[option.head, option.label] += chance
        by_head[option.head] += chance
    if not options or any(arc not in by_arc for arc in analysis):
        return None
    probability = prod(by_arc[arc] for arc in analysis)
    if not _is_tree(rules):
        absent = {head: max(0.0, 1 - chance) for head, chance in by_head.items()}
        probability *= prod(absent[head] for head in absent.keys() - {head for head, _ in analysis})
        if rules.connected:  # the word must have some head, however unlikely each one is
            probability /= max(1 - prod(absent.values()), 1e-6)
    return round(min(1.0, probability), 3)


def reason(prediction: Prediction, doubtful: int, agreement: Mapping[str, LabelAgreement]) -> str:
    """One sentence on why it is worth a look. `doubtful` counts its words that are likely wrong."""
    parts = []
    if not prediction.members:
        parts.append("from the first conversion: no round has seen it yet")
    if disputed := len(prediction.disputed_words()):
        others = [name for name in prediction.views if name not in prediction.members]
        parts.append(f"{' and '.join(['the parsers', *others])} differ on {_counted_words(disputed)}")
    parts.append(f"{_counted_words(doubtful)} in doubt")
    share, weakest = min(
        ((agreement[label].f1, label) for _, _, label in prediction.graph if label in agreement), default=(100, "")
    )
    if share < 80:
        parts.append(f"the parsers agree on only {share:.0f}% of {weakest} arcs")
    line = "; ".join(parts)
    return f"{line[0].upper()}{line[1:]}."


def _counted_words(count: int) -> str:
    return {0: "no word", 1: "1 word"}.get(count, f"{count} words")
