"""The error model's inputs: what is known about each converted word before anyone has checked it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from g2g_core.graphs.graph import Graph
from g2g_core.graphs.prediction import Prediction
from g2g_core.metrics.label_agreement import LabelAgreement

Floats = NDArray[np.float64]
_LEAST = 1e-6  # confidences are stored with six decimals


@dataclass(frozen=True)
class Signals:
    """One value for each word of several sentences, end to end."""

    starts: list[int]  # where each sentence begins, and where the last one ends
    labels: list[str]  # of the word's first arc
    source_labels: list[str]
    uncertainty: Floats
    member_doubt: Floats  # the most that any member has about one of the word's arcs, or for a rival arc
    dissent: Floats  # of outside opinions, as far as they have earned weight
    advised: Floats  # whether an opinion had a say
    disputed: Floats
    label_disagreement: Floats  # between the parsers on the word's labels, over the whole corpus
    label_rarity: Floats
    nearby_uncertainty: Floats  # the highest among its heads and dependents
    not_one_head: Floats
    new_head: Floats  # one that the source does not give it
    arc_words: NDArray[np.intp]  # for each arc, the place of its dependent
    arc_labels: list[str]

    def given(self, agreement: Mapping[str, LabelAgreement]) -> "Signals":
        """A copy with the signals that need `agreement`: how far the members agree on each label, over the whole
        corpus.
        """
        known = {
            label: (1 - counts.f1 / 100, counts.arcs**-0.5) if (counts := agreement.get(label)) else (0.0, 0.0)
            for label in set(self.arc_labels)
        }
        highest = np.zeros((len(self.labels), 2))
        np.maximum.at(highest, self.arc_words, np.array([known[label] for label in self.arc_labels]).reshape(-1, 2))
        return replace(self, label_disagreement=highest[:, 0], label_rarity=highest[:, 1])

    def by_sentence(self, values: Floats) -> list[Floats]:
        return [values[start:end] for start, end in zip(self.starts, self.starts[1:], strict=False)]

    @property
    def switches(self) -> list[str]:
        return [f"{source} {label}" for source, label in zip(self.source_labels, self.labels, strict=True)]

    def features(self) -> dict[str, Floats]:
        own = _log_odds(self.uncertainty)
        lengths = np.diff(self.starts)
        means = np.add.reduceat(self.uncertainty, self.starts[:-1]) / lengths if len(lengths) else np.zeros(0)
        return {
            "constant": np.ones_like(own),
            "uncertainty": own,
            "high uncertainty": np.maximum(own + 3, 0) * (1 - self.advised),
            "member doubt": np.sqrt(self.member_doubt),
            "outside dissent": self.dissent,
            "advised": self.advised,
            # Once the parsers find an opinion's answer unlikely, it says little more that they find it very unlikely.
            "unlikely advice": self.advised * np.maximum(own, 0),
            "disputed": self.disputed,
            "label disagreement": self.label_disagreement,
            "label rarity": self.label_rarity,
            "nearby uncertainty": self.nearby_uncertainty,
            "sentence uncertainty": np.sqrt(np.repeat(means, lengths)),
            "not one head": self.not_one_head,
            "new head": self.new_head,
        }


def _log_odds(probability: Floats) -> Floats:
    clipped = np.clip(probability, _LEAST, 1 - _LEAST)
    odds: Floats = np.log(clipped / (1 - clipped))
    return odds


def signals_of(
    sources: Iterable[Graph], predictions: Sequence[Prediction], agreement: Mapping[str, LabelAgreement]
) -> Signals:
    starts = [0, *accumulate(len(prediction.confidence) for prediction in predictions)]
    total = starts[-1]
    uncertainty = [1 - value for prediction in predictions for value in prediction.confidence]
    dissent = [value for one in predictions for value in one.dissent or [0.0] * len(one.confidence)]
    labels, source_labels = [""] * total, [""] * total
    doubt, disputed, nearby, heads, new_head, advised = ([0.0] * total for _ in range(6))
    arc_words, arc_labels = [], []
    for start, source, prediction in zip(starts, sources, predictions, strict=False):
        size, before = len(prediction.confidence), start - 1
        joined = set()
        for head, dependent, label in source:
            if 0 < dependent <= size:
                source_labels[before + dependent] = label
                joined.add((head, dependent))
        for head, dependent, label in prediction.graph:
            at = before + dependent
            labels[at] = labels[at] or label
            heads[at] += 1
            arc_words.append(at)
            arc_labels.append(label)
            if (head, dependent) not in joined:
                new_head[at] = 1
            if head:
                nearby[at] = max(nearby[at], uncertainty[before + head])
                nearby[before + head] = max(nearby[before + head], uncertainty[at])
        for node in prediction.advice.heard if prediction.advice else ():
            advised[before + node] = 1
        if prediction.advice and prediction.advice.by_stand_in:
            continue  # the members only repeat what they trained on
        chosen = set(prediction.graph.parts)
        for head, dependent, label, chance, by_member in prediction.options:
            chances = by_member or (chance,)  # the first conversion has no members
            against = 1 - min(chances) if (head, dependent, label) in chosen else max(chances)
            doubt[before + dependent] = max(doubt[before + dependent], against)
        for node in prediction.disputed_words():
            disputed[before + node] = 1
    not_one_head = [count != 1 for count in heads]
    return Signals(
        starts=starts,
        labels=labels,
        source_labels=source_labels,
        uncertainty=np.array(uncertainty, dtype=float),
        member_doubt=np.array(doubt, dtype=float),
        dissent=np.array(dissent, dtype=float),
        advised=np.array(advised, dtype=float),
        disputed=np.array(disputed, dtype=float),
        label_disagreement=np.zeros(total),
        label_rarity=np.zeros(total),
        nearby_uncertainty=np.array(nearby, dtype=float),
        not_one_head=np.array(not_one_head, dtype=float),
        new_head=np.array(new_head, dtype=float),
        arc_words=np.array(arc_words, dtype=np.intp),
        arc_labels=arc_labels,
    ).given(agreement)
