"""Sentences whose source graph is missing or broken.

A broken tree is taken in, with a note. Plain text and bare tokens get their source graphs from a `SourceParser`, which
is trained on the sentences that have one.
"""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from pathlib import Path

from g2g_core.formats.disk_list import DiskList
from g2g_core.formats.plain_text import PREDICTED, SOURCE_COMMENT, is_unparsed
from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.graph import ROOT, Graph, find_cycle
from g2g_core.graphs.guideline import induce_guideline
from g2g_core.graphs.pair import Pair
from g2g_core.graphs.sentence import Layer, Sentence, Word
from g2g_core.models.config import DIRECT_METHOD, Progress, Settings
from g2g_core.models.ensemble import Committee
from g2g_core.models.training import train_committee

_MOST_TO_LEARN_FROM = 3000  # sentences


def is_bare(sentence: Sentence, layer: Layer) -> bool:
    """Whether it waits for a source graph. Unlike a tree, a graph may rightly have no arcs."""
    return not sentence.layer(layer) and (layer == "tree" or is_unparsed(sentence))


def source_fault(sentence: Sentence, layer: Layer) -> str:
    """What is wrong, if anything. A sentence with no arcs at all is not wrong but unparsed."""
    if layer != "tree" or not sentence.tree:
        return ""
    heads = [ROOT] * (len(sentence.words) + 1)
    for head, dependent, _ in sentence.tree:
        heads[dependent] = head
    if cycle := find_cycle(heads):
        return f"The source's arcs form no tree: HEAD leads from “{sentence.word(cycle[0]).form}” back to itself."
    if len(sentence.tree) < len(sentence.words):
        word = min(set(range(1, len(heads))) - {arc.dependent for arc in sentence.tree})
        return f"The source's arcs form no tree: “{sentence.word(word).form}” has no head."
    return ""


def faults_note(count: int, first: Sentence, fault: str) -> str:
    where = f"{first.file}, line {first.line}"
    return f"Sentences with a broken source tree, which a project flags: {count:,}. The first is in {where}. {fault}"


def displaced_note(count: int, *, has_empty_nodes: bool) -> str:
    nodes = ", and of empty nodes that only stand for an elided head" if has_empty_nodes else ""
    return f"The target takes the place of the source's own DEPS{nodes}. Sentences with DEPS: {count:,}."


def needs_source(pair: Pair, layer: Layer) -> bool:
    return not pair.source and is_bare(pair.sentence, layer)


def from_words_alone(settings: Settings, **more: bool) -> Settings:
    """Settings for a parser that reads only the text. The other methods all need source graphs."""
    overrides = settings.overrides | {"read_source": False} | more
    return settings.model_copy(update={"method": DIRECT_METHOD, "overrides": overrides})


@dataclass(frozen=True)
class SourceParser:
    committee: Committee
    lexicon: "_Lexicon"
    layer: Layer

    @classmethod
    def train(
        cls, treebank: Iterable[Sentence], layer: Layer, settings: Settings, cache: Path, progress: Progress
    ) -> "SourceParser | None":
        """None if there is nothing to train one on, and the converter does without."""
        sound = (one for one in treebank if one.layer(layer) and not source_fault(one, layer))
        known = DiskList(one.without_empty_nodes() for one in sound if not one.comment(SOURCE_COMMENT))
        if not known and not settings.recipe.read_source:
            return None
        if not known:
            raise G2GError(f"Plain text needs a source parser, and no sentence has a source {layer} to train one on.")
        sample = random.Random(settings.seed).sample(known, min(len(known), _MOST_TO_LEARN_FROM))
        pairs = [Pair(one, Graph(), one.layer(layer)) for one in sample]
        committee = train_committee(
            pairs,
            (),
            guideline=induce_guideline(pairs).for_layer(layer).changed(subtypes=False),
            settings=from_words_alone(settings, induce_constraints=False),
            cache=cache,
            progress=lambda _, done: progress("Training the source parser", done),
        )
        return cls(committee, _Lexicon(known, layer), layer)

    def complete(self, pairs: Sequence[Pair]) -> list[Pair]:
        """Each with a source graph. Those that have one stay as they are."""
        bare = [needs_source(pair, self.layer) for pair in pairs]
        predicted = self.committee.predict(Pair(pair.sentence, Graph()) for pair in compress(pairs, bare))
        return [
            self._parsed(pair, next(predicted).graph) if one else pair for pair, one in zip(pairs, bare, strict=True)
        ]

    def _parsed(self, pair: Pair, graph: Graph) -> Pair:
        text, labels = pair.sentence, _labels(graph)
        words = tuple(self.lexicon.tagged(word, labels.get(node, "")) for node, word in enumerate(text.words, 1))
        sentence = replace(text, words=words).with_layer(self.layer, graph).with_comment(SOURCE_COMMENT, PREDICTED)
        return replace(pair, sentence=sentence, source=graph)


def _labels(graph: Graph) -> dict[int, str]:
    return {arc.dependent: arc.label for arc in graph}


class _Lexicon:
    """Tags and lemmas for parsed text, since the members read them: the commonest ones for a word's form and label."""

    def __init__(self, treebank: Sequence[Sentence], layer: Layer) -> None:
        self._counts = defaultdict[tuple[str, str], Counter[tuple[str, ...]]](Counter)
        for sentence in treebank:
            labels = _labels(sentence.layer(layer))
            for node, word in enumerate(sentence.words, 1):
                form, label, tags = word.form.lower(), labels.get(node, ""), (word.upos, word.xpos, word.feats)
                self._counts[form, label][word.lemma, *tags] += 1
                self._counts[form, "*"][word.lemma, *tags] += 1
                self._counts["", label]["_", *tags] += 1

    def tagged(self, word: Word, label: str) -> Word:
        """One that has a tag or a lemma of its own stays as it is."""
        if word.pos != "_" or word.lemma != "_" or word.feats != "_":
            return word
        for key in ((word.form.lower(), label), (word.form.lower(), "*"), ("", label)):
            if key in self._counts:
                lemma, upos, xpos, feats = self._counts[key].most_common(1)[0][0]
                return word._replace(lemma=lemma, upos=upos, xpos=xpos, feats=feats)
        return word
