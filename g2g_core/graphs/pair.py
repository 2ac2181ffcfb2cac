"""A sentence under both guidelines, and the rules for which layer is which."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from g2g_core.graphs.graph import Arc, Graph
from g2g_core.graphs.sentence import OWN_SOURCE, Layer, Sentence


@dataclass(frozen=True, slots=True)
class Pair:
    """The target is empty until someone, or a model, supplies it."""

    sentence: Sentence
    source: Graph
    target: Graph = field(default_factory=Graph)
    known: frozenset[int] | None = None  # the only words whose target arcs are known, or None for all

    def with_target(self, target: Graph) -> "Pair":
        return Pair(self.sentence, self.source, target, self.known)

    def without_target(self) -> "Pair":
        return Pair(self.sentence, self.source) if self.target or self.known is not None else self

    def known_only_at(self, words: Iterable[int]) -> "Pair":
        known = frozenset(words)
        return Pair(self.sentence, self.source, Graph.of(arc for arc in self.target if arc.dependent in known), known)


@dataclass(frozen=True, slots=True)
class Layers:
    source: Layer
    target: Layer

    def unconverted(self, sentence: Sentence) -> Pair:
        """The sentence as a model may see it: without the layer that the target will replace."""
        if self.source == "graph":
            sentence = as_source(sentence)
        if self.target == "graph":
            sentence = sentence.without_empty_nodes()
            if self.source == "tree":
                sentence = replace(sentence, graph=Graph())
        return Pair(sentence, sentence.layer(self.source))

    def paired(self, source: Sentence, target: Sentence) -> Pair:
        """One sentence from its two files. Empty nodes belong to the graph layer, so a graph target brings its own."""
        pair = self.unconverted(source)
        sentence = replace(pair.sentence, empty_nodes=target.empty_nodes) if self.target == "graph" else pair.sentence
        return Pair(sentence, pair.source, target.layer(self.target))

    def converted(self, pair: Pair) -> Sentence:
        """The sentence as it is exported."""
        sentence = pair.sentence
        if self.source == "graph" and own_source(sentence):
            sentence = with_own_source(sentence, pair.source)  # people may have corrected it
        if self.target == "graph":
            return replace(sentence, graph=pair.target, has_roles=True)
        return replace(sentence, tree=pair.target)


def own_source(sentence: Sentence) -> Graph:
    """The source graph that its file had beside the target graph, and that MISC holds. Most sentences have none."""
    if not any(OWN_SOURCE in word.misc for word in sentence.words):
        return Graph()
    nodes = {name: node for node, name in enumerate(sentence.node_ids())}
    items = (
        (node, *item.partition(":")[::2])
        for node in range(1, sentence.size + 1)
        for item in (sentence.word(node).misc_value(OWN_SOURCE) or "").split("¦")
    )
    return Graph(tuple(Arc(nodes[head], node, label) for node, head, label in items if head in nodes and label))


def with_own_source(sentence: Sentence, source: Graph) -> Sentence:
    ids, incoming = sentence.node_ids(), source.incoming()
    cells = ("¦".join(f"{ids[head]}:{label}" for head, _, label in incoming[node]) for node in range(1, len(ids)))
    return sentence.with_words(
        sentence.word(at).with_misc({OWN_SOURCE: cell or None}) for at, cell in enumerate(cells, 1)
    )


def as_source(sentence: Sentence) -> Sentence:
    """A sentence as part of a source corpus: if it brings its own source graph, that is its graph layer."""
    source = own_source(sentence)
    return replace(sentence, graph=source) if source or sentence.format == "wang22" else sentence


def default_target_layer(sentences: Sequence[Sentence]) -> Layer:
    return "graph" if not sentences or any(sentence.graph for sentence in sentences) else "tree"
