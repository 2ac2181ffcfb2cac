"""A sentence's graph is computed only here: the round's prediction, the rules, then what people decided."""

import re
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from g2g_core.formats import conllu
from g2g_core.formats.plain_text import PREDICTED, SOURCE_COMMENT
from g2g_core.graphs.comment_lines import free_comments, with_free_comments
from g2g_core.graphs.diff import aligned, merged, on_other_words
from g2g_core.graphs.graph import Graph
from g2g_core.graphs.guideline import Guideline
from g2g_core.graphs.pair import Layers, Pair
from g2g_core.graphs.sentence import Sentence
from g2g_core.graphs.validation import violations
from g2g_core.patterns.rule_set import Obstacle, Ruled, RuleSet
from g2g_core.store import revisions
from g2g_core.store.database import Transaction
from g2g_core.store.records import Revision, StoredSentence, Text

_EMPTY_NODE = re.compile(r"^[0-9]+\.[0-9]+\t", re.MULTILINE)


@lru_cache(maxsize=500)  # each save shows again the next few sentences and their neighbours
def imported_pair(layers: Layers, text: str) -> Pair:
    return layers.unconverted(conllu.parse(text)[0])


def source_of(stored: StoredSentence, revision: Revision | None) -> Text:
    """The newest text of the source that has the revision's words or, failing that, those it was made from."""
    if not revision or revision.target is None or revision.token_hash == stored.token_hash:
        return stored.text
    base = stored.text_in(revision.source_version) or stored.text
    return stored.text_with(revision.token_hash) or stored.text_with(base.token_hash) or base


def pair_at(layers: Layers, stored: StoredSentence, revision: Revision | None) -> Pair:
    """The sentence as that revision left it, with what later releases have changed in the same words."""
    source = source_of(stored, revision)
    pair = imported_pair(layers, source.conllu)
    if not revision or revision.target is None:
        return pair.with_target(stored.predicted)
    if not revision.conllu:
        return pair.with_target(revision.target)
    [sentence] = conllu.parse(revision.conllu)
    if revision.source_version != source.source_version:
        base = imported_pair(layers, (stored.text_in(revision.source_version) or source).conllu).sentence
        if not revision.source_version and base.forms == sentence.forms:
            # In format 2 nobody could mend source arcs or comments, so where those differ, a release has changed them.
            base = with_free_comments(replace(base, tree=sentence.tree, graph=sentence.graph), free_comments(sentence))
        sentence = merged(base, sentence, pair.sentence)
    return Pair(sentence, sentence.layer(layers.source), revision.target)


class Layered(NamedTuple):
    pair: Pair
    revision: Revision | None  # in the numbering of those words
    ruled: Ruled | None  # what lies under people's work; None where a revision holds the whole graph


def layered(layers: Layers, stored: StoredSentence, rules: Callable[[], RuleSet], known: Pair | None = None) -> Layered:
    """`known` has the words that this gave before for the same revision and source, which spares parsing them again."""
    revision = stored.revision
    if not revision or revision.target is None:
        pair = (known or imported_pair(layers, stored.conllu)).with_target(stored.predicted)
        ruled = rules().apply(pair)
        return Layered(pair.with_target(ruled.graph) if ruled.steps else pair, revision, ruled)
    if known and revision.token_hash == stored.token_hash:
        decided = known.with_target(revision.target)
    else:
        decided = pair_at(layers, stored, revision)
    if (settled := revision.settled) is None or not stored.predicted:
        return Layered(decided, revision, None)
    guideline = rules().guideline
    if revision.token_hash != stored.token_hash:
        ruled = rules().apply(imported_pair(layers, stored.conllu).with_target(stored.predicted))
        pair, revision = _on_new_words(layers, stored._replace(predicted=ruled.graph), revision, decided, guideline)
        return Layered(pair, revision, ruled)
    ruled, fixed = rules().apply(decided.with_target(stored.predicted)), {*settled, *revision.held}
    for below in (ruled, _given_way(ruled, stored.predicted)) if ruled.steps else (ruled,):
        if not violations(together := decided.with_target(_overlaid(below.graph, decided.target, fixed)), guideline):
            return Layered(together, revision, below)
    return Layered(decided, revision, None)


def graph_without_words(stored: StoredSentence, rules: RuleSet) -> Graph | None:
    """The graph that `layered` gives, where that can be told without reading the sentence."""
    if not stored.revision or stored.revision.target is None:
        return None if rules.rules else stored.predicted
    return stored.revision.target if stored.revision.settled is None else None


def _given_way(ruled: Ruled, predicted: Graph) -> Ruled:
    reason = "Together with what people decided here, the rules' changes would break the guideline."
    return Ruled(predicted, (), tuple(Obstacle(step.rule, (), reason) for step in ruled.steps))


def _overlaid(below: Graph, above: Graph, words: Collection[int]) -> Graph:
    """These words have their arcs from above, and the others from below."""
    return Graph.of([*(a for a in above if a.dependent in words), *(a for a in below if a.dependent not in words)])


def on_source_words(layers: Layers, stored: StoredSentence, revision: Revision, decided: Pair) -> tuple[Pair, set[int]]:
    """The source's present words, with all of a graph that can follow them; and the words whose arcs came whole."""
    source, base = imported_pair(layers, stored.conllu), source_of(stored, revision)
    sentence = source.sentence
    if base.token_hash == revision.token_hash:
        sentence = on_other_words(sentence, imported_pair(layers, base.conllu).sentence, decided.sentence)
    numbers = {old: new for old, new in aligned(decided.sentence, sentence).items() if new <= len(sentence.words)}
    torn = {arc.dependent for arc in decided.target if arc.head not in numbers}
    whole = {new for old, new in numbers.items() if old and old not in torn}
    target = _overlaid(stored.predicted, decided.target.renumbered(numbers), whole)
    return Pair(sentence, sentence.layer(layers.source), target), whole


def _on_new_words(
    layers: Layers, stored: StoredSentence, revision: Revision, decided: Pair, guideline: Guideline
) -> tuple[Pair, Revision]:
    """A release has changed the words. What was decided about single words follows those that are still there."""
    pair, whole = on_source_words(layers, stored, revision, decided)
    made = stored.predicted
    numbers = {
        old: new
        for old, new in aligned(decided.sentence, pair.sentence).items()
        if new in whole and decided.sentence.word(old).form == pair.sentence.word(new).form
    }
    kept = {numbers[word] for word in (*(revision.settled or ()), *revision.held) if word in numbers}

    def faults(graph: Graph) -> int:
        return len(violations(pair.with_target(graph), guideline))

    graph, allowed = _overlaid(made, pair.target, kept), faults(made)
    if faults(graph) > allowed and faults(graph := pair.target) > allowed:
        graph = made
        for word in sorted(kept):
            if faults(further := _overlaid(graph, pair.target, {word})) <= allowed:
                graph = further
            else:
                kept.remove(word)
    numbers = {old: new for old, new in numbers.items() if new in kept}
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
    )


def source_with_empty_nodes(stored: StoredSentence) -> Sentence | None:
    """A text that a round gave a predicted source has lost them to the one before it."""
    is_predicted = stored.earlier and f"# {SOURCE_COMMENT} = {PREDICTED}\n" in stored.conllu
    text = stored.earlier[-1].conllu if is_predicted else stored.conllu
    return conllu.parse(text)[0] if _EMPTY_NODE.search(text) else None


def decided_places(transaction: Transaction, sentence_id: int) -> set[int]:
    history = revisions.history(transaction, sentence_id)
    texts = {one.conllu for one in history if one.conllu and not (one.refused or one.private)}
    return {node.after for text in texts for node in conllu.parse(text)[0].empty_nodes}
