"""A source's empty nodes, which no model sees, put back into the converted sentence."""

from collections.abc import Collection
from dataclasses import replace

from g2g_core.graphs.diff import aligned
from g2g_core.graphs.graph import Graph
from g2g_core.graphs.sentence import EmptyNode, Sentence, Word, with_references

_OF_THE_GRAPH = ("_", "CopyOf", "Ellipsis")  # in MISC


def _is_annotated(word: Word) -> bool:
    return bool(word.extra) or any(item.partition("=")[0] not in _OF_THE_GRAPH for item in word.misc.split("|"))


def with_empty_nodes_of(source: Sentence, converted: Sentence, decided: Collection[int] = ()) -> Sentence:
    """Each comes with its own arcs. One that only stands for an elided head goes with the graph that was replaced.

    `decided` has the words after which a person or a given file has had an empty node, so that their choice stands.
    """
    if not source.empty_nodes:
        return converted
    numbers = aligned(source.without_empty_nodes(), converted.without_empty_nodes())
    heads, taken = {arc.head for arc in source.graph}, {*decided, *(node.after for node in converted.empty_nodes)}
    kept, has_moved = {}, source.forms != converted.forms
    for node, (after, word) in enumerate(source.empty_nodes, len(source.words) + 1):
        place = max(new for old, new in numbers.items() if old <= after)
        if place not in taken and (node not in heads or _is_annotated(word)):
            kept[node] = EmptyNode(place, (with_references(word, numbers) if has_moved else word).renumbered(numbers))
    if not kept:
        return converted
    count = len(converted.words)
    together = [(one, False, node) for node, one in enumerate(converted.empty_nodes, count + 1)]
    together = sorted([*together, *((one, True, node) for node, one in kept.items())], key=lambda item: item[0].after)
    own = {node: node for node in range(count + 1)}
    for new, (_, is_kept, old) in enumerate(together, count + 1):
        (numbers if is_kept else own)[old] = new
    restored = Graph.of(arc for arc in source.graph if arc.dependent in kept).renumbered(numbers)
    graph = Graph.of([*converted.graph.renumbered(own), *restored])
    return replace(converted, empty_nodes=tuple(one for one, _, _ in together), graph=graph)


def without_empty_nodes_of(source: Sentence, exported: Sentence, decided: Collection[int] = ()) -> Sentence:
    """The reverse of `with_empty_nodes_of`, for each of those nodes that nobody has changed or hung a word from."""
    count, given = len(exported.words), with_empty_nodes_of(source, exported.without_empty_nodes(), decided)

    def described(sentence: Sentence, node: int) -> object:
        touching = (
            arc for arc in sentence.graph if arc.dependent == node or (arc.head == node and arc.dependent <= count)
        )
        arcs = {(min(head, count + 1), min(word, count + 1), label) for head, word, label in touching}
        return sentence.empty_nodes[node - count - 1], arcs

    restored = [described(given, node) for node in range(count + 1, given.size + 1)]
    kept = [node for node in range(exported.size + 1) if node <= count or described(exported, node) not in restored]
    empty = tuple(exported.empty_nodes[node - count - 1] for node in kept if node > count)
    return replace(
        exported, empty_nodes=empty, graph=exported.graph.renumbered({old: new for new, old in enumerate(kept)})
    )
