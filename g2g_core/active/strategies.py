"""Query strategies, and the order of the review queue.

A strategy gives each word a worth, by default its probability of being wrong. `rank` sorts sentences by their worth for
each word of reading, and then diversifies the head of the queue, so that it does not ask the same thing twice.
"""

import heapq
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from g2g_core.active.acquisition import AcquisitionFeatures, Recurrence, varied
from g2g_core.active.error_model import ErrorModel
from g2g_core.active.plan import Aim, Plan, StrategyName
from g2g_core.active.signals import Floats, Signals
from g2g_core.formats.disk_list import DiskList
from g2g_core.metrics.label_agreement import LabelAgreement
from g2g_core.models.member import Mask

EFFORT_TO_OPEN = 4  # what it costs to take in a new sentence, in words
_DIVERSE = 400  # so many sentences are picked one by one, more than are reviewed between two rounds
_MOST_TO_VARY = 20_000  # in a larger corpus, the first queue is picked from so many random sentences
_WORTH_COUNTING = 0.02
# What a doubt is still worth after one like it is in the batch: on the same word, and in the same construction.
_REPEATS: dict[Aim, tuple[float, float]] = {"teach": (0.3, 0.7), "clean": (0.8, 1.0)}

Strategy = Callable[[Signals, ErrorModel], Floats]  # what a look at each word is worth
STRATEGIES: dict[StrategyName, Strategy] = {
    "default": lambda signals, model: model.probabilities(signals),
    "uncertainty": lambda signals, _: signals.uncertainty,
    "disagreement": lambda signals, _: signals.disputed,
    "label-agreement": lambda signals, _: signals.label_disagreement,
    "random": lambda signals, _: np.zeros(len(signals.labels)),  # all tie, and ties fall at random
}


Doubts = list[
    tuple[float, Hashable, Hashable]
]  # for each word: its worth, and the two keys of `AcquisitionFeatures.alike`


class Ranker(NamedTuple):
    """What a round knows about where its graphs are wrong."""

    error_model: ErrorModel
    agreement: Mapping[str, LabelAgreement]
    seed: int

    def expected_errors(self, features_by_chunk: Iterable[AcquisitionFeatures]) -> float:
        return float(
            sum(self.error_model.probabilities(one.signals.given(self.agreement)).sum() for one in features_by_chunk)
        )

    def worth(self, features: AcquisitionFeatures, plan: Plan, settled: Mapping[int, Collection[int]]) -> Floats:
        """For each word, the strategy's value; 0 for one that is settled, or outside the plan's focus."""
        signals = features.signals.given(self.agreement)
        worth = STRATEGIES[plan.strategy](signals, self.error_model) * features.counted
        for number, own in zip(features.ids, signals.by_sentence(worth), strict=True):
            if number in settled:
                own[[node - 1 for node in settled[number] if node <= len(own)]] = 0
        return worth


class _Part(NamedTuple):
    """One chunk of sentences."""

    features: AcquisitionFeatures
    worth: Floats  # of each word
    places: slice  # of its sentences among all


def rank(
    features_by_chunk: Iterable[AcquisitionFeatures],
    ranker: Ranker,
    plan: Plan,
    settled: Mapping[int, Collection[int]] = {},
) -> list[int]:
    """All the ids, the most rewarding first. Sentences outside the focus follow, and duplicates come last."""
    parts, ids, twins, in_focus, is_start = DiskList[_Part](in_memory=0), list[int](), [], [], True
    for features in (one for one in features_by_chunk if one.ids):
        parts.append(
            _Part(features, ranker.worth(features, plan, settled), slice(len(ids), len(ids) + len(features.ids)))
        )
        ids += features.ids
        twins.append(features.twins)
        in_focus.append(features.in_focus)
        is_start = is_start and features.constructions is not None
    if not ids:
        return []
    shuffled = np.argsort(ids)[np.random.default_rng(ranker.seed).permutation(len(ids))]
    is_first, inside = np.zeros(len(ids), dtype=bool), np.concatenate(in_focus)
    is_first[shuffled[np.unique(np.concatenate(twins)[shuffled], return_index=True)[1]]] = True
    if plan.aim == "teach":
        parts = DiskList(_with_recurrence(parts, is_first), in_memory=0)
    density = np.concatenate([np.bincount(one.sentence_of_word, worth) / _efforts(one) for one, worth, _ in parts])
    best = shuffled[np.argsort(-density[shuffled], kind="stable")]
    focused, others, last = (best[group[best]].tolist() for group in (is_first & inside, is_first & ~inside, ~is_first))
    if plan.strategy != "random" and is_start:
        sample = set(shuffled[(is_first & inside)[shuffled]][:_MOST_TO_VARY].tolist())
        focused = _varied([at for at in focused if at in sample], parts) + [at for at in focused if at not in sample]
    elif plan.strategy != "random":
        head = focused[: 5 * _DIVERSE]
        focused[: len(head)] = _diverse(head, _doubts(parts, set(head)), plan.aim)
    return [ids[at] for at in (*focused, *others, *last)]


def _efforts(features: AcquisitionFeatures) -> list[int]:
    return [int(length) + EFFORT_TO_OPEN for length in np.diff(features.signals.starts)]


def _with_recurrence(parts: Iterable[_Part], is_first: Mask) -> Iterator[_Part]:
    """Scales each word's worth by `Recurrence`. Duplicates of a sentence are neither counted nor scaled."""
    recurrence = Recurrence()
    for features, worth, places in parts:
        sentence = features.sentence_of_word
        recurrence.count(features.recurring, sentence, worth * is_first[places][sentence])
    for features, worth, places in parts:
        sentence = features.sentence_of_word
        counts = is_first[places][sentence]
        factors = recurrence.factors(features.recurring, sentence, worth * counts)
        yield _Part(features, np.where(counts, worth * factors, worth), places)


def _varied(order: list[int], parts: Iterable[_Part]) -> list[int]:
    wanted = set(order)
    known = {
        at: both
        for features, _, places in parts
        for at, both in enumerate(zip(features.constructions or (), _efforts(features), strict=True), places.start)
        if at in wanted
    }
    return [order[at] for at in varied([known[at][0] for at in order], [known[at][1] for at in order])]


def _doubts(parts: Iterable[_Part], wanted: Collection[int]) -> dict[int, Doubts]:
    known = {}
    for features, worth, places in parts:
        for own, at in enumerate(range(places.start, places.stop)):
            if at in wanted:
                words = slice(*features.signals.starts[own : own + 2])
                known[at] = list(zip(worth[words].tolist(), *features.alike[words].T.tolist(), strict=True))
    return known


def _diverse(order: list[int], known: Mapping[int, Doubts], aim: Aim) -> list[int]:
    """Picks greedily, discounting the doubts that picked sentences share. Gains only fall, so a lazy heap will do."""
    same_word, same_construction = _REPEATS[aim]
    words, constructions = defaultdict[Hashable, float](float), defaultdict[Hashable, float](float)

    def gain(at: int) -> float:
        total = sum(value * same_word ** words[w] * same_construction ** constructions[c] for value, w, c in known[at])
        return float(total / (len(known[at]) + EFFORT_TO_OPEN))

    waiting = [(-gain(at), turn, at) for turn, at in enumerate(order)]
    heapq.heapify(waiting)
    picked: list[int] = []
    while waiting and len(picked) < _DIVERSE:
        _, turn, at = heapq.heappop(waiting)
        fresh = (-gain(at), turn, at)
        if waiting and fresh > waiting[0]:
            heapq.heappush(waiting, fresh)
            continue
        picked.append(at)
        for value, word, construction in known[at]:
            if value >= _WORTH_COUNTING:
                words[word] += value
                constructions[construction] += value
    return picked + [at for _, _, at in sorted(waiting, key=lambda item: item[1])]
