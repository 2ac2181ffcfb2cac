"""A sentence as it is shown. Its graph is computed by `shown`, and never patched:

    the round's prediction  →  the rules, in order  →  what people decided

People's work is a revision, which holds the words that were checked, edited or rewritten (see `word_states.py`), and
all the arcs from each head whose card was confirmed. It hides the layers below altogether only if it is whole:
accepted, annotated blind, or with other words than the source.
"""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache

from g2g_core.formats import conllu
from g2g_core.formats.plain_text import PREDICTED, SOURCE_COMMENT
from g2g_core.graphs.diff import aligned, merged, on_other_words
from g2g_core.graphs.document import Document, to_document
from g2g_core.graphs.graph import Graph, overlaid
from g2g_core.graphs.guideline import Guideline
from g2g_core.graphs.pair import Layers, Pair
from g2g_core.graphs.sentence import Sentence
from g2g_core.graphs.validation import violations
from g2g_core.patterns.rule_set import Obstacle, Ruled, RuleSet
from g2g_core.project.provenance import Provenance, provenance_of
from g2g_core.store import revisions
from g2g_core.store.database import Transaction
from g2g_core.store.records import TRAINED_ON, Mark, Revision, StoredSentence, Text

_EMPTY_NODE = re.compile(r"^[0-9]+\.[0-9]+\t", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Entry:
    """A sentence as it is shown."""

    stored: StoredSentence  # its revision is in the numbering of the words that are shown
    pair: Pair
    ruled: Ruled | None = None  # the graph under people's work; None where a revision holds the whole graph
    rules_version: int = 0

    @property
    def id(self) -> int:
        return self.stored.id

    @property
    def name(self) -> str:
        return self.stored.name or f"sentence {self.id}"

    @property
    def revision_id(self) -> int | None:
        return self.stored.revision_id

    @property
    def author(self) -> str:
        return self.stored.revision.author if self.stored.revision else ""

    @property
    def settled(self) -> tuple[int, ...]:
        """The words that a person has checked, in a sentence that nobody has read whole."""
        return (self.stored.revision.settled if self.stored.revision else None) or ()

    @property
    def fixed_words(self) -> Collection[int]:
        """The words whose arcs no round or rule changes, since they were checked, edited or rewritten."""
        return self.stored.revision.fixed_words if self.stored.revision else ()

    @property
    def heads(self) -> tuple[Mark, ...]:
        """Those whose card was confirmed, in a sentence that nobody has read whole."""
        return self.stored.revision.heads if self.stored.revision else ()

    @property
    def confirmed_heads(self) -> list[int]:
        """Those of them whose arcs nobody has edited since."""
        return [mark.word for mark in self.heads if mark.checked]

    @property
    def accepted(self) -> bool:
        return self.stored.status in TRAINED_ON

    @property
    def provenance(self) -> list[Provenance]:
        """Who decided each word's arcs."""
        provenance = provenance_of(self.stored, self.pair.sentence.size, self.ruled)
        for mark in self.heads:
            for _, word, _ in self.pair.target.outgoing()[mark.word]:
                provenance[word - 1] = provenance[word - 1]._replace(on_card_of=mark.name)
        return provenance

    @property
    def source_version(self) -> str:
        """The version of the source's text that it is shown with."""
        return source_of(self.stored, self.stored.revision).source_version

    @property
    def document(self) -> Document:
        return to_document(self.pair, self.source_version, self.rules_version)


def shown(
    layers: Layers,
    stored: StoredSentence,
    rules: RuleSet,
    *,
    predicted: Graph | None = None,
    same_words: Pair | None = None,
) -> Entry:
    """Put the three layers together. The editor, a save, a search, the export and the data sheet all get it here.

    `predicted` replaces the first layer, for instance with the graph of an earlier round that someone saw.
    `same_words` is an earlier result's pair for the same revision and source, which spares parsing it again.
    """
    revision, predicted = stored.revision, stored.predicted if predicted is None else predicted
    if not revision or revision.target is None:  # nobody has touched the graph
        pair = (same_words or imported_pair(layers, stored.conllu)).with_target(predicted)
        ruled = rules.apply(pair)
        return Entry(stored, pair.with_target(ruled.graph) if ruled.steps else pair, ruled, rules.version)

    if same_words and revision.token_hash == stored.token_hash:
        decided = same_words.with_target(revision.target)
    else:
        decided = pair_at(layers, stored, revision)
    if revision.is_whole or not (predicted or stored.start):  # it hides the layers below, or there are none
        return Entry(stored, decided, None, rules.version)

    if revision.token_hash != stored.token_hash:  # it holds single words, and a source update has changed the words
        ruled = rules.apply(imported_pair(layers, stored.conllu).with_target(predicted))
        pair, moved = _on_new_words(layers, stored, revision, decided, ruled.graph, rules.guideline)
        return Entry(stored._replace(revision=moved), pair, ruled, rules.version)

    # Where the result would add a violation of the guideline, first the rules give way, and then the prediction.
    ruled, fixed = rules.apply(decided.with_target(predicted)), revision.fixed_words
    for below in (ruled, _given_way(ruled, predicted)) if ruled.steps else (ruled,):
        together = decided.with_target(overlaid(below.graph, decided.target, fixed, revision.fixed_heads))
        broken = {one[:2] for one in violations(together, rules.guideline)}
        if not broken or broken <= {one[:2] for one in violations(decided, rules.guideline)}:
            return Entry(stored, together, below, rules.version)
    return Entry(stored, decided, None, rules.version)


def graph_without_words(stored: StoredSentence, rules: RuleSet) -> Graph | None:
    """The graph that `shown` would give, if that can be told without parsing the sentence."""
    if not stored.revision or stored.revision.target is None:
        return None if rules.rules else stored.predicted
    return stored.revision.target if stored.revision.settled is None else None


def carried_heads(heads: Iterable[Mark], before: Graph, after: Graph, numbers: Mapping[int, int]) -> tuple[Mark, ...]:
    """Confirmed heads in a later graph, with its `numbers`. One whose arcs differ is still held, but not checked."""

    def is_same(head: int) -> bool:
        old = {(numbers.get(word), label) for own, word, label in before.parts if own == head}
        return old == {(word, label) for own, word, label in after.parts if own == numbers[head]}

    kept = (mark for mark in heads if mark.word in numbers)
    return tuple(mark._replace(word=numbers[mark.word], checked=mark.checked and is_same(mark.word)) for mark in kept)


def _given_way(ruled: Ruled, predicted: Graph) -> Ruled:
    reason = "Together with what people decided here, the rules' changes would break the guideline."
    return Ruled(predicted, (), tuple(Obstacle(step.rule, (), reason) for step in ruled.steps))


@lru_cache(maxsize=500)  # each save shows again the next few sentences and their neighbours
def imported_pair(layers: Layers, text: str) -> Pair:
    return layers.unconverted(conllu.parse(text)[0])


def source_of(stored: StoredSentence, revision: Revision | None) -> Text:
    """The newest text of the source with the revision's words or, failing that, with the words it began from."""
    if not revision or revision.target is None or revision.token_hash == stored.token_hash:
        return stored.text
    base = stored.text_in(revision.source_version) or stored.text
    return stored.text_with(revision.token_hash) or stored.text_with(base.token_hash) or base


def pair_at(layers: Layers, stored: StoredSentence, revision: Revision | None) -> Pair:
    """The sentence as that revision left it, merged with what source updates have changed since."""
    source = source_of(stored, revision)
    pair = imported_pair(layers, source.conllu)
    if not revision or revision.target is None:
        return pair.with_target(stored.predicted)
    if not revision.conllu:
        return pair.with_target(revision.target)
    [sentence] = conllu.parse(revision.conllu)
    if revision.source_version != source.source_version:
        base = imported_pair(layers, (stored.text_in(revision.source_version) or source).conllu).sentence
        sentence = merged(base, sentence, pair.sentence)
    return Pair(sentence, sentence.layer(layers.source), revision.target)


def on_source_words(
    layers: Layers, stored: StoredSentence, revision: Revision, decided: Pair, below: Graph
) -> tuple[Pair, set[int]]:
    """Carry a revision over to the source's present words. Also gives the words that kept all their arcs.

    The other words get their arcs from `below`.
    """
    source, base = imported_pair(layers, stored.conllu), source_of(stored, revision)
    sentence = source.sentence
    if base.token_hash == revision.token_hash:
        sentence = on_other_words(sentence, imported_pair(layers, base.conllu).sentence, decided.sentence)
    numbers = {old: new for old, new in aligned(decided.sentence, sentence).items() if new <= len(sentence.words)}
    torn = {arc.dependent for arc in decided.target if arc.head not in numbers}
    whole = {new for old, new in numbers.items() if old and old not in torn}
    target = overlaid(below, decided.target.renumbered(numbers), whole)
    return Pair(sentence, sentence.layer(layers.source), target), whole


def _on_new_words(
    layers: Layers, stored: StoredSentence, revision: Revision, decided: Pair, made: Graph, guideline: Guideline
) -> tuple[Pair, Revision]:
    """Lay the decided words that a source update has left over `made`, as far as that adds no violation."""
    pair, whole = on_source_words(layers, stored, revision, decided, made)
    numbers = {
        old: new
        for old, new in aligned(decided.sentence, pair.sentence).items()
        if new in whole and decided.sentence.word(old).form == pair.sentence.word(new).form
    }
    kept = {numbers[word] for word in revision.fixed_words if word in numbers}

    def faults(graph: Graph) -> int:
        return len(violations(pair.with_target(graph), guideline))

    graph, allowed = overlaid(made, pair.target, kept), faults(made)
    if faults(graph) > allowed and faults(graph := pair.target) > allowed:
        graph = made
        for word in sorted(kept):
            if faults(further := overlaid(graph, pair.target, {word})) <= allowed:
                graph = further
            else:
                kept.remove(word)
    numbers, nodes = {old: new for old, new in numbers.items() if new in kept}, aligned(decided.sentence, pair.sentence)
    moved = decided.target.renumbered(nodes)
    heads = carried_heads(revision.heads, decided.target, moved, nodes)
    if heads and faults(further := overlaid(graph, moved, (), {mark.word for mark in heads})) <= allowed:
        graph = further
    earlier_labels = (arc for arc in revision.earlier_labels if arc.dependent in numbers and arc.head in nodes)
    is_plain = pair.sentence == imported_pair(layers, stored.conllu).sentence
    return pair.with_target(graph), replace(
        revision,
        token_hash=stored.token_hash,
        source_version=stored.text.source_version,
        conllu=None if is_plain else conllu.serialize([pair.sentence]),
        target=graph,
        settled=tuple(numbers[word] for word in revision.settled or () if word in numbers),
        held=tuple(numbers[word] for word in revision.held if word in numbers),
        marks=tuple(mark._replace(word=numbers[mark.word]) for mark in revision.marks if mark.word in numbers),
        heads=carried_heads(revision.heads, decided.target, graph, nodes),
        earlier_labels=tuple(
            arc._replace(head=nodes[arc.head], dependent=nodes[arc.dependent]) for arc in earlier_labels
        ),
    )


def source_with_empty_nodes(stored: StoredSentence) -> Sentence | None:
    """The imported sentence, if it has empty nodes. Predicting a source drops them, so the text before that counts."""
    is_predicted = stored.earlier and f"# {SOURCE_COMMENT} = {PREDICTED}\n" in stored.conllu
    text = stored.earlier[-1].conllu if is_predicted else stored.conllu
    return conllu.parse(text)[0] if _EMPTY_NODE.search(text) else None


def decided_places(transaction: Transaction, sentence_id: int) -> set[int]:
    """The words after which a revision of the sentence has ever had an empty node."""
    history = revisions.history(transaction, sentence_id)
    texts = {one.conllu for one in history if one.conllu and not (one.refused or one.private)}
    return {node.after for text in texts for node in conllu.parse(text)[0].empty_nodes}
