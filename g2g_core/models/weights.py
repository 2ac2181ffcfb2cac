"""The committee's mixture weights and its threshold for keeping an arc.

They are fitted on held-out sentences by maximum likelihood, under a normal prior around default values. That also
calibrates the committee's probabilities.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import scipy
from numpy.typing import NDArray
from pydantic import BaseModel

from g2g_core.graphs.graph import ROOT
from g2g_core.models.features import Ints
from g2g_core.models.kinds import KINDS
from g2g_core.models.member import NO_ARC, Batch, Floats, Mask, Member, Mixture, Scores
from g2g_core.models.rescorers.kernel import KERNEL, KernelModel, doubtful_arcs, doubtful_labels

_SPREAD = {KERNEL: 0.4}  # how far a weight is expected to stray from its usual value
_MEMBER_SPREAD, _BIAS_SPREAD = 0.1, 0.2
_EASY = 0.97  # labelled F1
_THRESHOLD_SHARE = 0.44  # of the F1. A half is best for labelled F1; a little less keeps many more right heads


class Weights(BaseModel, frozen=True):
    members: Mixture
    with_analogy: Mixture | None = None  # the members and the kernel model, for where the members leave doubt
    # An arc is kept where it is this likely to be right, label and all.
    threshold: float | None = None  # None keeps it where an arc is likelier than none, as in the paper
    fitted_on: int = 0  # sentences
    f1: float = 0  # the members' on those; earlier converters lack it

    @property
    def is_easy(self) -> bool:
        """Whether the members are so nearly always right that they may take shortcuts."""
        return self.f1 >= _EASY

    def __str__(self) -> str:
        mixture = self.with_analogy or self.members
        listed = ", ".join(f"{name} {mixture.arcs[name]:.2f} and {mixture.labels[name]:.2f}" for name in mixture.arcs)
        how = f", fitted on {self.fitted_on:,} sentences" if self.fitted_on else ""
        return f"Weights for arcs and for labels{how}: {listed}."

    def among(self, names: Sequence[str]) -> "Weights":
        """For a committee of these members, in which those that it lacks have no say."""

        def padded(mixture: Mixture) -> Mixture:
            zeros = dict.fromkeys(names, 0.0)
            return Mixture(arcs=zeros | mixture.arcs, labels=zeros | mixture.labels, bias=mixture.bias)

        both = self.with_analogy and padded(self.with_analogy)
        return self.model_copy(update={"members": padded(self.members), "with_analogy": both})

    @classmethod
    def equal(cls, names: Sequence[str]) -> "Weights":
        shares = dict.fromkeys(names, 1 / len(names))
        return cls(members=Mixture(arcs=shares, labels=shares))

    @classmethod
    def usual(cls, names: Sequence[str], *, kernel: bool, distilled: bool) -> "Weights":
        """The defaults, and the prior's mean. They sum to less than 1, since parsers are overconfident."""

        def shared(neural: float, others: float) -> dict[str, float]:
            kinds = [KINDS[name].is_neural for name in names]
            totals = {True: neural, False: others if any(kinds) else 0.8}
            return {name: totals[kind] / kinds.count(kind) for name, kind in zip(names, kinds, strict=True)}

        if kernel and not any(KINDS[name].is_neural for name in names):  # a stand-in
            members = Mixture(arcs=dict.fromkeys(names, 0.6), labels=dict.fromkeys(names, 0.55))
            both = Mixture(
                arcs=dict.fromkeys(names, 0.33) | {KERNEL: 1.7}, labels=dict.fromkeys(names, 0.14) | {KERNEL: 1.5}
            )
        elif distilled:
            members = Mixture(arcs=shared(0.7, 0.15), labels=shared(0.7, 0.05))
            both = Mixture(arcs=shared(0.75, 0.07) | {KERNEL: 1.1}, labels=shared(0.5, 0.02) | {KERNEL: 0.75})
        else:
            members = Mixture(arcs=shared(0.4, 0.3), labels=shared(0.42, 0.2))
            both = Mixture(arcs=shared(0.3, 0.18) | {KERNEL: 1.3}, labels=shared(0.27, 0.03) | {KERNEL: 1.2})
        return cls(members=members, with_analogy=both if kernel else None, threshold=0.3)


class _Cases(NamedTuple):
    """Some pairs of words in one batch, with each scorer's scores for them."""

    batch: Batch
    places: Ints  # [places, 3]
    scores: list[Floats]  # for each scorer, [places] or [places, labels]
    gold: Ints  # [places] a label's number, or as in Batch.gold_labels

    def asking(self, wanted: Mask, ask: Callable[[Batch, Ints], Floats]) -> "_Cases":
        """Only the wanted pairs, with one more scorer."""
        places = self.places[wanted]
        scores = [*(own[wanted] for own in self.scores), ask(self.batch, places)]
        return _Cases(self.batch, places, scores, self.gold[wanted])


def fit_weights(
    usual: Weights, members: Sequence[Member], kernel: KernelModel | None, held_out: Batch, labels: Sequence[str]
) -> Weights:
    batches = map(held_out.part, held_out.parts())
    both = [_cases(batch, [member.scores(batch) for member in members], labels) for batch in batches]
    arcs, labelled = [one for one, _ in both], [one for _, one in both]
    first, second = _fit(usual.members, arcs, labelled), None
    if kernel and usual.with_analogy:
        second = _fit(
            usual.with_analogy,
            [one.asking(doubtful_arcs(one.places, first.mix_arcs(one.scores)), kernel.arcs) for one in arcs],
            [one.asking(doubtful_labels(one.places, first.mix_labels(one.scores)), kernel.labels) for one in labelled],
        )
    f1, size = _f1(first, arcs, labelled), len(held_out.pairs)
    threshold = round(max(0.2, _THRESHOLD_SHARE * f1), 3)
    return Weights(members=first, with_analogy=second, threshold=threshold, fitted_on=size, f1=round(f1, 4))


def _cases(batch: Batch, scored: Sequence[Scores], labels: Sequence[str]) -> tuple[_Cases, _Cases]:
    """The cases for fitting arcs (every pair of words), and for fitting labels (the target's arcs)."""
    gold, possible = batch.gold_labels(labels), batch.possible_arcs & batch.known[:, :, None]
    labelled = possible & (gold >= 0)
    arcs = np.argwhere(labelled)
    return (
        _Cases(batch, np.argwhere(possible), [one.arcs[possible] for one in scored], gold[possible]),
        _Cases(batch, arcs, [one.labels(arcs) for one in scored], gold[labelled]),
    )


def _f1(mixture: Mixture, arcs: Sequence[_Cases], labelled: Sequence[_Cases]) -> float:
    """Labelled F1 without tops, where an arc is kept if it is likelier than none."""
    right, total = 0, 1
    for pairs, gold in zip(arcs, labelled, strict=True):
        kept = mixture.mix_arcs(pairs.scores) >= 0
        is_right = kept[pairs.gold >= 0] & (mixture.mix_labels(gold.scores).argmax(axis=1) == gold.gold)
        right += int(is_right[gold.places[:, 2] != ROOT].sum())
        total += int((kept.astype(int) + (pairs.gold != NO_ARC))[pairs.places[:, 2] != ROOT].sum())
    return 2 * right / total


def _fit(usual: Mixture, arcs: Sequence[_Cases], labelled: Sequence[_Cases]) -> Mixture:
    def table(cases: Sequence[_Cases]) -> tuple[Floats, Ints]:
        return np.concatenate([np.stack(one.scores, axis=-1) for one in cases]), np.concatenate(
            [one.gold for one in cases]
        )

    spreads = [_SPREAD.get(name, _MEMBER_SPREAD) for name in usual.arcs]
    scores, gold = table(arcs)
    scores = np.column_stack([scores, np.ones(len(scores))])
    against_none = np.stack([np.zeros_like(scores), scores], axis=1)
    *for_arcs, bias = _likeliest(
        against_none, (gold != NO_ARC).astype(int), [*usual.arcs.values(), usual.bias], [*spreads, _BIAS_SPREAD]
    )
    for_labels = _likeliest(*table(labelled), list(usual.labels.values()), spreads)
    return Mixture(
        arcs=dict(zip(usual.arcs, for_arcs, strict=True)),
        labels=dict(zip(usual.labels, for_labels, strict=True)),
        bias=bias,
    )


def _likeliest(scores: Floats, gold: Ints, usual: Sequence[float], spreads: Sequence[float]) -> list[float]:
    """The most probable weights for [cases, choices, scorers]. Only a bias, whose default is 0, may be negative."""
    table, cases = scores.astype(np.float64), np.arange(len(gold))
    observed = table[cases, gold].sum(axis=0)

    def loss(weights: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        chances, strayed = (
            scipy.special.log_softmax(np.einsum("ncv,v->nc", table, weights), axis=1),
            (weights - usual) / spreads,
        )
        gradient = np.einsum("nc,ncv->v", np.exp(chances), table) - observed + strayed / spreads
        return (strayed**2).sum() / 2 - chances[cases, gold].sum(), gradient

    bounds = [(0 if weight else None, None) for weight in usual]
    return [
        round(weight, 3)
        for weight in scipy.optimize.minimize(loss, usual, jac=True, method="L-BFGS-B", bounds=bounds).x.tolist()
    ]
