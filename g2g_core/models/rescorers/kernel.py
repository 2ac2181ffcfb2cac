"""Rescores uncertain arcs by their similarity to examples from the parallel set, with kernel ridge regression.

A "place" is a dependent and a possible head. Two places are similar if the encoder's vectors of their words are close
and their feature atoms are equal, so what is known of one verb carries over to verbs like it. That is too slow for
every pair of words, so the model is asked only where the members are unsure.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import scipy
from numpy.typing import NDArray

from g2g_core.graphs.graph import ROOT
from g2g_core.models.features import Ints
from g2g_core.models.member import NO_ARC, Arrays, Batch, Floats, Mask, Member, Mixture

KERNEL = "analogy"  # its name in weights and in saved converters
_SURE = 0.98  # it is asked only about arcs and labels that are less certain
_UNITS = 128  # principal components of the encoder's vectors
_SAMPLE_SENTENCES = 500  # for the PCA
_NOISE, _SILVER_NOISE = 0.1, 0.3  # the ridge penalty
_FLOOR = 0.03  # added to a label's regression output before its log is taken
_ARC_SHARE = 0.7  # examples for arcs, as a share of those for labels
_ROWS_AT_A_TIME = 256
_SAVED_AS = ("vectors", "words", "facts")  # the fields of _Places in a saved converter
_VECTORS = ("dependent", "opener", "head")  # the opener is the leftmost of the dependent and its own dependents

# A kernel is a sum of terms: factor * exp(-sum of weight * distance). A distance is 1 - cosine for vectors, and 0 or 1
# for atoms. Saved converters depend on these numbers, so changing them needs a new converter format.
Kernel = Sequence[tuple[float, dict[str, float]]]
_FOR_LABELS: Kernel = (
    (4, {"dependent": 0.14, "opener": 0.18, "h.pos": 0.09, "d.pos": 0.06, "last": 0.06}),
    (2, {"head": 0.75, "opener": 0.4, "first": 0.6, "side": 1, "h.lemma": 0.15, "h.frame": 0.05}),
)
_FOR_ARCS: Kernel = (
    (1, {"head": 0.7, "h.lemma": 0.3, "h.pos": 0.5, "turns": 0.5}),
    (
        1,
        {
            "head": 0.3,
            "dependent": 0.3,
            "opener": 0.2,
            "path": 1,
            "first": 0.4,
            "side": 0.5,
            "h.frame": 0.2,
            "h.tag": 0.2,
        },
    ),
)
_ATOMS = sorted({name for _, weights in (*_FOR_LABELS, *_FOR_ARCS) for name in weights} - set(_VECTORS))


class _Places(NamedTuple):
    vectors: Floats  # [words, units] of length 1
    words: Ints  # [vectors of a place, places] rows of `vectors`
    atoms: NDArray[np.int32]  # [atoms, places]


class _Projection(NamedTuple):
    """PCA of the encoder's vectors."""

    mean: Floats
    axes: Floats  # [encoder width, units]

    @classmethod
    def fit(cls, batch: Batch) -> "_Projection":
        assert batch.vectors is not None
        vectors = np.concatenate(batch.vectors[:_SAMPLE_SENTENCES]).astype(np.float32)
        mean, spread = vectors.mean(axis=0), vectors.std(axis=0) + 0.01
        standard = (vectors - mean) / spread
        return cls(mean, np.ascontiguousarray(np.linalg.eigh(standard.T @ standard)[1][:, -_UNITS:] / spread[:, None]))

    def places(self, batch: Batch, arcs: Ints) -> _Places:
        """None of the arcs may come from the root, which has no vector."""
        assert batch.vectors is not None
        atoms = batch.atom_table.atoms(arcs)
        dependent, head = atoms.places.T[:2]
        nodes = np.stack([dependent, batch.atom_table.leftmost[dependent], head])
        used, words = np.unique(nodes - arcs[:, 0] - 1, return_inverse=True)  # less the roots before each
        vectors = (np.concatenate(batch.vectors)[used].astype(np.float32) - self.mean) @ self.axes
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-6
        hashes = np.stack([atoms.column(name) for name in _ATOMS])
        return _Places(vectors, words.reshape(nodes.shape), (hashes ^ (hashes >> np.uint64(32))).astype(np.int32))


@dataclass(frozen=True)
class _Regression:
    kernel: Kernel
    examples: _Places
    coefficients: Floats  # [examples, outputs]

    @cached_property
    def _vectors(self) -> Floats:
        """[vectors of a place, examples, units]"""
        return self.examples.vectors[self.examples.words].astype(np.float32)

    def _likeness(self, places: _Places, *, triangle: bool = False) -> Iterator[tuple[slice, Floats]]:
        """The kernel matrix, as blocks of [some of the places, examples]. A triangle's blocks end at the diagonal."""
        from g2g_core.models.rescorers.kernel_loop import exponents  # numba is slow to import

        for start in range(0, places.words.shape[1], _ROWS_AT_A_TIME):
            some = slice(start, start + _ROWS_AT_A_TIME)
            wanted = slice(some.stop if triangle else None)
            vectors, others = self._vectors[:, wanted], np.ascontiguousarray(self.examples.atoms[:, wanted])
            distinct = [np.unique(words, return_inverse=True) for words in places.words[:, some]]
            ends = np.cumsum([0, *(len(words) for words, _ in distinct)])
            cosines = np.empty((ends[-1], vectors.shape[1]), dtype=np.float32)
            for at, (words, _) in enumerate(distinct):
                np.matmul(places.vectors[words], vectors[at].T, out=cosines[ends[at] : ends[at + 1]])
            rows = np.stack([row for _, row in distinct]) + ends[:-1, None]
            atoms, terms = places.atoms[:, some].copy(), []
            for factor, weights in self.kernel:
                listed = [
                    np.log(factor) - sum(weights.values()),
                    *(weights.get(key, 0) for key in (*_VECTORS, *_ATOMS)),
                ]
                term = exponents(cosines, rows, atoms, others, np.array(listed, dtype=np.float32))
                terms.append(np.exp(term, out=term))
            yield some, sum(terms[1:], terms[0])

    def predict(self, places: _Places) -> Floats:
        found = np.empty((places.words.shape[1], self.coefficients.shape[1]), dtype=np.float32)
        for some, likeness in self._likeness(places):
            found[some] = likeness @ self.coefficients
        return found

    @classmethod
    def fit(cls, kernel: Kernel, examples: _Places, targets: Floats, noise: NDArray[Any]) -> "_Regression":
        halved = examples._replace(vectors=examples.vectors.astype(np.float16))  # as they are saved
        likeness = np.empty((len(targets), len(targets)), dtype=np.float32)
        places = halved._replace(vectors=halved.vectors.astype(np.float32))
        for some, rows in cls(kernel, halved, targets)._likeness(places, triangle=True):  # Cholesky reads no more
            likeness[some, : some.stop] = rows
        likeness[np.diag_indices(len(targets))] += noise.astype(np.float32)
        factor = scipy.linalg.cho_factor(likeness.T, overwrite_a=True, check_finite=False)
        return cls(kernel, halved, np.ascontiguousarray(scipy.linalg.cho_solve(factor, targets, check_finite=False)))


@dataclass(frozen=True)
class KernelModel:
    """Two regressions: whether a place has an arc, and which label it has."""

    projection: _Projection
    for_arcs: _Regression
    for_labels: _Regression

    def arcs(self, batch: Batch, arcs: Ints) -> Floats:
        """From about -1 for no arc to 1 for an arc."""
        return self.for_arcs.predict(self.projection.places(batch, arcs))[:, 0]

    def labels(self, batch: Batch, arcs: Ints) -> Floats:
        """[arcs, labels] log-probabilities, roughly."""
        scores: Floats = np.log(self.for_labels.predict(self.projection.places(batch, arcs)).clip(0) + _FLOOR)
        return scores

    @classmethod
    def train(
        cls, parallel: Batch, labels: Sequence[str], selector: Member, size: int, silver: int = 0
    ) -> "KernelModel | None":
        """Fits on the `size` places that `selector` scores worst. None if all arcs are tops.

        The last `silver` sentences are trusted less.
        """
        hard_arcs, hard_labels = _hardest(parallel, labels, selector)
        if not len(hard_labels):
            return None
        hard_arcs, hard_labels = hard_arcs[: round(_ARC_SHARE * min(size, 2 * len(hard_labels)))], hard_labels[:size]
        projection = _Projection.fit(parallel)

        def fit(kernel: Kernel, places: Ints, targets: NDArray[Any]) -> _Regression:
            noise = np.where(places[:, 0] < len(parallel.pairs) - silver, _NOISE, _SILVER_NOISE)
            return _Regression.fit(
                kernel, projection.places(parallel, places[:, :3]), targets.astype(np.float32), noise
            )

        for_arcs = fit(_FOR_ARCS, hard_arcs, np.where(hard_arcs[:, 3:] == NO_ARC, -1, 1))
        return cls(projection, for_arcs, fit(_FOR_LABELS, hard_labels, hard_labels[:, 3:] == np.arange(len(labels))))

    def save(self) -> Arrays:
        arrays = dict(self.projection._asdict())
        for name, part in (("arcs", self.for_arcs), ("labels", self.for_labels)):
            own = dict(zip(_SAVED_AS, part.examples, strict=True)) | {"coefficients": part.coefficients}
            arrays |= {f"{name}.{field}": array for field, array in own.items()}
        return arrays

    @classmethod
    def load(cls, saved: Arrays) -> "KernelModel":
        def part(name: str, kernel: Kernel) -> _Regression:
            examples = _Places(*(saved[f"{name}.{field}"] for field in _SAVED_AS))
            if examples.atoms.shape != (len(_ATOMS), examples.words.shape[1]):  # the compiled loop checks no index
                raise ValueError("the kernel rescorer's tables do not fit each other")
            return _Regression(kernel, examples, saved[f"{name}.coefficients"])

        return cls(_Projection(saved["mean"], saved["axes"]), part("arcs", _FOR_ARCS), part("labels", _FOR_LABELS))


def _hardest(parallel: Batch, labels: Sequence[str], selector: Member) -> tuple[Ints, Ints]:
    """Pairs of words and arcs, each as [places, 4] sentence, dependent, head, label or NO_ARC; the hardest first."""
    pairs, pair_ease, arcs, arc_ease = [], [], [], []
    for numbers in parallel.parts():
        batch = parallel.part(numbers)
        scores, gold = selector.scores(batch), batch.gold_labels(labels)
        near = batch.only_known(batch.atom_table.near_pairs())
        near = near[near[:, 2] != ROOT]
        label = gold[tuple(near.T)]
        pairs.append(np.column_stack([np.array(numbers)[near[:, 0]], near[:, 1:], label]))
        pair_ease.append(scores.arcs[tuple(near.T)] * np.where(label == NO_ARC, -1, 1))
        arcs.append(pairs[-1][label >= 0])
        arc_ease.append(scores.labels(near[label >= 0])[np.arange(len(arcs[-1])), arcs[-1][:, 3]])
    pair_order, arc_order = (np.argsort(np.concatenate(ease), kind="stable") for ease in (pair_ease, arc_ease))
    return np.concatenate(pairs)[pair_order], np.concatenate(arcs)[arc_order]


@dataclass(frozen=True)
class KernelRescorer:
    """Where the members leave doubt, mixes their scores anew, with the kernel model as one more scorer."""

    model: KernelModel
    mixture: Mixture

    def rescore_arcs(self, batch: Batch, candidates: Ints, scores: Floats, by_member: Sequence[Floats]) -> Floats:
        asked, rescored = candidates[doubtful_arcs(candidates, scores[*candidates.T])], scores.copy()
        rescored[*asked.T] = self.mixture.mix_arcs(
            [*(own[*asked.T] for own in by_member), self.model.arcs(batch, asked)]
        )
        return rescored

    def rescore_labels(self, batch: Batch, candidates: Ints, scores: Floats, by_member: Sequence[Floats]) -> Floats:
        rows, rescored = doubtful_labels(candidates, scores), scores.copy()
        by_scorer = [*(own[rows] for own in by_member), self.model.labels(batch, candidates[rows])]
        rescored[rows] = self.mixture.mix_labels(by_scorer)
        return rescored


def doubtful_arcs(arcs: Ints, scores: Floats) -> Mask:
    probability = scipy.special.expit(scores)
    doubtful: Mask = (arcs[:, 2] != ROOT) & (probability > 1 - _SURE) & (probability < _SURE)
    return doubtful


def doubtful_labels(arcs: Ints, scores: Floats) -> Mask:
    doubtful: Mask = (arcs[:, 2] != ROOT) & (scipy.special.softmax(scores, axis=1).max(axis=1) < _SURE)
    return doubtful
