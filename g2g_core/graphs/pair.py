"""A sentence under both guidelines, and the rules for which layer is which."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from g2g_core.graphs.graph import Arc, Graph, overlaid
from g2g_core.graphs.senses import FRAME, OF_PREDICATES, SENSE, sense_in, senses_in, with_senses_in_misc, without_items
from g2g_core.graphs.sentence import OWN_SOURCE, Layer, Sentence, Word


@dataclass(frozen=True, slots=True)
class Pair:
    """The target is empty until someone, or a model, supplies it."""

    sentence: Sentence
    source: Graph
    target: Graph = field(default_factory=Graph)
    known: frozenset[int] | None = None  # the only words whose target arcs are known, or None for all
    known_heads: frozenset[int] = frozenset()  # all the arcs from these are known too

    def with_target(self, target: Graph) -> "Pair":
        return Pair(self.sentence, self.source, target, self.known, self.known_heads)

    def without_target(self) -> "Pair":
        return Pair(self.sentence, self.source) if self.target or self.known is not None else self

    def known_only_at(self, words: Iterable[int], heads: Iterable[int] = ()) -> "Pair":
        known, known_heads = frozenset(words), frozenset(heads)
        return Pair(self.sentence, self.source, overlaid(Graph(), self.target, known, known_heads), known, known_heads)


@dataclass(frozen=True, slots=True)
class Layers:
    source: Layer
    target: Layer
    senses: bool = False  # whether the target has senses, which only a graph can
    sense_key: str = SENSE  # their name in MISC when they are written: SDP's frames keep theirs

    def unconverted(self, sentence: Sentence) -> Pair:
        """The sentence as a model may see it: without the layer that the target will replace."""
        if self.source == "graph":
            sentence = as_source(sentence)
        if self.target == "graph":
            sentence = sentence.without_empty_nodes()
            if self.source == "tree":
                sentence = replace(sentence, graph=Graph())
        if self.senses:  # a source graph keeps its frames
            sentence = without_items(sentence, {*OF_PREDICATES} - ({FRAME} if self.source == "graph" else set()))
        return Pair(sentence, sentence.layer(self.source))

    def paired(self, source: Sentence, target: Sentence) -> Pair:
        """One sentence from its two files. Empty nodes belong to the graph layer, so a graph target brings its own."""
        pair = self.unconverted(source)
        sentence = replace(pair.sentence, empty_nodes=target.empty_nodes) if self.target == "graph" else pair.sentence
        if self.senses:
            nodes = range(1, sentence.size + 1)
            sentence = sentence.with_words(_as_predicate(sentence.word(node), target.word(node)) for node in nodes)
        return Pair(sentence, pair.source, self.target_of(target))

    def target_of(self, sentence: Sentence) -> Graph:
        """The target that a file gives this sentence."""
        graph = sentence.layer(self.target)
        return graph.with_senses(senses_in(sentence)) if self.senses else graph

    def converted(self, pair: Pair) -> Sentence:
        """The sentence as it is exported."""
        sentence = pair.sentence
        if self.source == "graph" and own_source(sentence):
            sentence = with_own_source(sentence, pair.source)  # people may have corrected it
        if self.senses or pair.target.senses:
            sentence = with_senses_in_misc(without_items(sentence, [FRAME]), dict(pair.target.senses), self.sense_key)
        if self.target == "graph":
            return replace(sentence, graph=pair.target.without_senses(), has_roles=True)
        return replace(sentence, tree=pair.target)


def _as_predicate(own: Word, given: Word) -> Word:
    """The word with all that a parallel file says of it as a predicate, except the sense, which is the graph's."""
    items = {key: value for key in OF_PREDICATES if key != FRAME and (value := given.misc_value(key))}
    if sense_in(given):
        items.pop(SENSE, None)
    return own.with_misc(items) if items else own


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
