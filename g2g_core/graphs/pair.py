"""A sentence under both guidelines, and the rules for which layer is which."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from g2g_core.graphs.graph import Graph
from g2g_core.graphs.sentence import Layer, Sentence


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
        return pair.sentence.with_layer(self.target, pair.target)


def default_target_layer(sentences: Sequence[Sentence]) -> Layer:
    return "graph" if not sentences or any(sentence.graph for sentence in sentences) else "tree"
