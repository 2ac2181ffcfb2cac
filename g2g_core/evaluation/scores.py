"""Score one file against another."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from g2g_core.formats.disk_list import DiskList
from g2g_core.graphs.errors import Fault, G2GError, InputError
from g2g_core.graphs.graph import Graph
from g2g_core.graphs.join import join
from g2g_core.graphs.senses import senses_in
from g2g_core.graphs.sentence import Layer, Sentence
from g2g_core.metrics.alignment import Stretch, as_one_graph, stretches
from g2g_core.metrics.scores import Scores, score_graph, score_graphs

_COLUMNS: dict[Layer, str] = {"tree": "HEAD", "graph": "DEPS"}


def score(
    gold: Sequence[Sentence], system: Sequence[Sentence], *, layer: Layer | None = None, root: bool = True
) -> dict[str, float]:
    """up, ur, uf, lp, lr and lf, from 0 to 100; for trees also uas and las, the latter ignoring label subtypes.

    Where the gold has senses, "senses" is their F1. Every gold sentence must be in `system`, which may hold others
    too, or else the two must spell the same text.
    """
    return scored(gold, system, layer, root=root)[0]


def scored(
    gold: Sequence[Sentence], system: Sequence[Sentence], layer: Layer | None, *, root: bool
) -> tuple[dict[str, float], list[str]]:
    """The figures, and notes on what was compared."""
    (gold, system), layer, notes = on_one_layer([gold, system], layer)
    headless = sum(len(one.words) - len(one.tree) for one in gold) if layer == "tree" else 0
    if headless:
        notes.append(f"Words that have no head in the gold file were not scored: {headless:,}.")
    whole = plain = Scores()
    for ours, theirs in _paired(gold, system, layer):
        if headless:  # a word that the gold file lacks has a number below 0, and is an error still
            known = {arc.dependent for arc in ours}
            theirs = Graph.of(arc for arc in theirs if arc.dependent in known or arc.dependent < 0)
        whole += score_graph(ours, theirs, root=root)
        if layer == "tree":
            plain += score_graph(_no_subtypes(ours), _no_subtypes(theirs), root=root)
    figures = whole.figures()
    if layer == "tree":
        figures |= {"uas": plain.unlabelled.f1, "las": plain.labelled.f1}
    if any(map(senses_in, gold)):
        both = _paired(DiskList.view(_senses_as_graph, gold), DiskList.view(_senses_as_graph, system), "graph")
        figures["senses"] = score_graphs(both, root=False).labelled.f1
    return figures, notes


def _senses_as_graph(sentence: Sentence) -> Sentence:
    """With a loop for each sense in place of its graph, so that senses are aligned and counted as arcs are."""
    return replace(sentence, graph=Graph.of((node, node, f"={sense}") for node, sense in senses_in(sentence).items()))


class Comparable(NamedTuple):
    analyses: Sequence[Sequence[Sentence]]
    layer: Layer
    notes: list[str]


def on_one_layer(analyses: Sequence[Sequence[Sentence]], wanted: Layer | None) -> Comparable:
    """The graph where each analysis has one, else the tree, else whichever each has."""
    names = [(one[0].file if one else "") or f"analysis {number}" for number, one in enumerate(analyses, 1)]
    has = {layer: [any(one.layer(layer) for one in sentences) for sentences in analyses] for layer in _COLUMNS}
    for name, has_tree, has_graph in zip(names, has["tree"], has["graph"], strict=True):
        if not (has_tree or has_graph):
            raise G2GError(f"{name}: HEAD and DEPS are empty, so there is nothing to compare.")
    if wanted and not all(has[wanted]):
        cause = f"{names[has[wanted].index(False)]}: {_COLUMNS[wanted]} is empty, so there is no {wanted} to compare."
        raise G2GError(f"{cause} Leave out --layer, and what the files have is compared.")
    if wanted or all(has["graph"]):
        return Comparable(analyses, wanted or "graph", [])
    treed = ", ".join(name for name, has_graph in zip(names, has["graph"], strict=True) if not has_graph)
    if all(has["tree"]):
        return Comparable(analyses, "tree", [f"{treed} has no DEPS, so the trees were scored."] * any(has["graph"]))
    as_graphs = [
        sentences if has_graph else DiskList.view(lambda one: replace(one, graph=one.tree), sentences)
        for sentences, has_graph in zip(analyses, has["graph"], strict=True)
    ]
    note = f"The files share no layer, so the trees of {treed} were compared with the others' graphs."
    return Comparable(as_graphs, "graph", [note])


def _paired(gold: Sequence[Sentence], system: Sequence[Sentence], layer: Layer) -> Iterator[tuple[Graph, Graph]]:
    joined = join(system, gold)
    missing = [index for index in range(len(gold)) if index not in joined.matches]
    if not missing:
        return (
            (ours.layer(layer), renumbered(system[joined.matches[at]], ours, layer)) for at, ours in enumerate(gold)
        )
    try:
        return (_as_two_graphs(one, layer) for one in stretches(gold, system))
    except InputError as error:
        cause = "the system file has no sentence with this id or these words"
        faults = [joined.clashes.get(at, Fault(gold[at].file, gold[at].line, cause)) for at in missing]
        raise InputError([*error.faults, *faults]) from error


def _as_two_graphs(stretch: Stretch, layer: Layer) -> tuple[Graph, Graph]:
    gold, system, matches = stretch
    places = ((index, node) for index, sentence in enumerate(gold) for node in range(1, len(sentence.words) + 1))
    numbers = {place: number for number, place in enumerate(places, 1)}
    theirs = {place: numbers[match] for place, match in matches.items()}
    return as_one_graph(gold, layer, numbers), as_one_graph(system, layer, theirs)


def renumbered(sentence: Sentence, like: Sentence, layer: Layer) -> Graph:
    """An empty node matches the one with the same ID, whatever other empty nodes each sentence has."""
    numbers = {name: node for node, name in enumerate(like.node_ids())}
    nodes = [numbers.get(name, like.size + node) for node, name in enumerate(sentence.node_ids())]
    return Graph.of((nodes[head], nodes[dependent], label) for head, dependent, label in sentence.layer(layer))


def _no_subtypes(graph: Graph) -> Graph:
    return Graph.of((head, dependent, label.partition(":")[0]) for head, dependent, label in graph)
