"""Acquisition features: all that the queue's order is computed from, as arrays for a chunk of sentences.

With them come two measures of representativeness. `Recurrence` favours doubts that come back elsewhere in the corpus.
`varied` orders the first queue, before any parser has doubts, so that it covers the source's constructions.
"""

import heapq
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from g2g_core.active.plan import Plan
from g2g_core.active.signals import Floats, Signals, signals_of
from g2g_core.graphs.graph import Arc
from g2g_core.graphs.guideline import without_subtype
from g2g_core.graphs.pair import Pair
from g2g_core.graphs.prediction import Prediction
from g2g_core.models.member import Mask
from g2g_core.models.switching_table import case_of
from g2g_core.patterns.rule_set import RuleSet

_ONE_OFF = 0.1  # what a doubt is worth if there is no other like it


Keys = NDArray[np.int64]  # hashes, which hold only within one process
_PICKED = 400  # one by one; more than anyone annotates before a parser takes over
_REPEAT = 0.3  # what a construction is still worth for each time that it has been seen


class Candidate(NamedTuple):
    """A converted sentence that could be offered for review."""

    id: int
    pair: Pair
    prediction: Prediction
    document: str = ""


def twin_key(pair: Pair) -> Hashable:
    """Equal for sentences that differ in nothing that decides their graph."""
    return tuple(pair.sentence.forms), pair.source


def words_with_label(prediction: Prediction, labels: Sequence[str]) -> list[int]:
    """Those to which any parser gives one of the labels, or a subtype of one."""
    arcs = (arc for graph in (prediction.graph, *prediction.members.values()) for arc in graph)
    return sorted({node for _, node, label in arcs if label in labels or without_subtype(label) in labels})


@dataclass(frozen=True, kw_only=True)
class AcquisitionFeatures:
    ids: list[int]
    signals: Signals  # without the members' agreement, which is known only once the whole corpus is converted
    in_focus: Mask  # [sentences]
    counted: Mask  # [words] all but those that rules settle, or that a focus on labels passes over
    twins: Keys  # [sentences]
    recurring: Keys  # [words, 2]
    alike: Keys  # [words, 2] the word with its label, and the source's label with it
    constructions: list[list[int]] | None  # only while no parser has made any of the graphs

    @classmethod
    def of(cls, candidates: Sequence[Candidate], plan: Plan, rules: RuleSet | None = None) -> "AcquisitionFeatures":
        pairs, predictions = [one.pair for one in candidates], [one.prediction for one in candidates]
        signals = signals_of((pair.source for pair in pairs), predictions, {})
        in_focus = np.array([not plan.documents or one.document in plan.documents for one in candidates], dtype=bool)
        counted = np.ones(len(signals.labels), dtype=bool)
        for at in np.flatnonzero(in_focus) if plan.labels else ():
            start, end = signals.starts[at : at + 2]
            wanted = np.isin(np.arange(1, end - start + 1), words_with_label(predictions[at], plan.labels))
            in_focus[at] = wanted.any()
            counted[start:end] = wanted | ~in_focus[at]
        for start, end, one in zip(signals.starts, signals.starts[1:], candidates, strict=False):
            if rules and (settled := rules.settled_words(one.pair, one.prediction)):
                counted[start:end] &= ~np.isin(np.arange(1, end - start + 1), list(settled))
        forms = (form.lower() for pair in pairs for form in pair.sentence.forms)
        alike = (zip(others, signals.labels, strict=True) for others in (forms, signals.source_labels))
        is_start = all(prediction.start for prediction in predictions)
        return cls(
            ids=[one.id for one in candidates],
            signals=signals,
            in_focus=in_focus,
            counted=counted,
            twins=_keys(zip(in_focus.tolist(), map(twin_key, pairs), strict=True)),
            recurring=_keys(key for pair in pairs for word in recurring_keys(pair) for key in word).reshape(-1, 2),
            alike=np.column_stack([_keys(own) for own in alike]),
            constructions=[list(map(hash, constructions(pair))) for pair in pairs] if is_start else None,
        )

    @property
    def sentence_of_word(self) -> NDArray[np.intp]:
        return np.repeat(np.arange(len(self.ids)), np.diff(self.signals.starts))


def _keys(values: Iterable[Hashable]) -> Keys:
    return np.fromiter(map(hash, values), dtype=np.int64)


def recurring_keys(pair: Pair) -> list[tuple[tuple[str, str], tuple[str, str]]]:
    """For each word, its source label with its lemma, and with its head's."""
    lemmas = [(word.form if word.lemma == "_" else word.lemma).lower() for word in pair.sentence.words]
    keys = [((lemma, ""), (lemma, "")) for lemma in lemmas]
    for head, dependent, label in pair.source.within(len(lemmas)):
        keys[dependent - 1] = (lemmas[dependent - 1], label), (lemmas[(head or dependent) - 1], label)
    return keys


class Recurrence:
    """Weighs a word's doubt by how much doubt there is about similar words in other sentences.

    Correcting a name or a link in a signature teaches the parsers little, however unsure they are of it. Each argument
    has a row for each word; `keys` are hashes of the two `recurring_keys`.
    """

    def __init__(self) -> None:
        self._totals = (Counter[int](), Counter[int]())

    def count(self, keys: NDArray[np.int64], sentence: NDArray[np.intp], doubt: Floats) -> None:
        for totals, kind in zip(self._totals, keys.T, strict=True):
            distinct, _, summed, _ = _by_key(kind, sentence, doubt)
            totals.update(dict(zip(distinct, summed.tolist(), strict=True)))

    def factors(self, keys: NDArray[np.int64], sentence: NDArray[np.intp], doubt: Floats) -> Floats:
        """Call it after `count` has seen every chunk. Near 1 for a word whose keys are often doubted elsewhere."""
        others = np.zeros(keys.T.shape)
        for row, totals, kind in zip(others, self._totals, keys.T, strict=True):
            distinct, place, _, in_sentence = _by_key(kind, sentence, doubt)
            row[:] = np.array([totals[key] for key in distinct])[place] - in_sentence
        return np.asarray(((others + _ONE_OFF) / (others + 1)).mean(axis=0))


def _by_key(
    keys: NDArray[np.int64], sentence: NDArray[np.intp], doubt: Floats
) -> tuple[list[int], NDArray[np.intp], Floats, Floats]:
    """The distinct keys, each word's place among them, their doubt, and the part of it in each word's own sentence.

    A sentence adds at most 1 to a key, so that one long list does not pass for a recurring doubt.
    """
    distinct, place = np.unique(keys, return_inverse=True)
    size = sentence[-1] + 1
    cells, cell = np.unique(place * size + sentence, return_inverse=True)
    in_cell = np.minimum(np.bincount(cell, doubt), 1.0)
    return distinct.tolist(), place, np.bincount(cells // size, in_cell).astype(np.float64), in_cell[cell]


def construction_of(pair: Pair, arc: Arc) -> Hashable:
    """A source arc's label, the tags of its ends and its direction."""
    return *case_of(pair.sentence, arc), arc.head < arc.dependent


def constructions(pair: Pair) -> list[Hashable]:
    """One for each source arc. Without arcs, the words stand in."""
    found = [construction_of(pair, arc) for arc in pair.source]
    return found or [form.lower() for form in pair.sentence.forms]


def varied(sentences: Sequence[Sequence[Hashable]], efforts: Sequence[int]) -> list[int]:
    """Orders sentences, each given as its constructions, by greedy coverage. Gives their positions.

    Each next sentence has the most unseen constructions for the effort of reading it; common ones count more.
    """
    own = [list(dict.fromkeys(found)) for found in sentences]
    worth = {one: count**0.5 for one, count in Counter(one for found in own for one in found).items()}

    def gain(at: int) -> float:
        return float(sum(worth[one] for one in own[at]) / efforts[at])

    waiting = [(-gain(at), at) for at in range(len(own))]
    heapq.heapify(waiting)
    picked: list[int] = []
    while waiting and len(picked) < _PICKED:
        _, at = heapq.heappop(waiting)
        fresh = (-gain(at), at)
        if waiting and fresh > waiting[0]:  # gains only fall, so the others' are upper bounds
            heapq.heappush(waiting, fresh)
            continue
        picked.append(at)
        for one in own[at]:
            worth[one] *= _REPEAT
    return picked + [at for _, at in sorted(waiting)]
