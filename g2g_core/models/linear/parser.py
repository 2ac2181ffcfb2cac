"""A sparse linear parser, with two models over the same hashed features.

Logistic regression says whether a pair of words has an arc, and a softmax gives its label. Only pairs that are near in
the source graph or in the text are scored, less those that candidate pruning rules out.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import log_softmax

from g2g_core.models.atoms import FeatureAtoms, Hashes
from g2g_core.models.features import Ints
from g2g_core.models.linear import inner_loops
from g2g_core.models.linear.features import PRUNING_TEMPLATES, TEMPLATES
from g2g_core.models.member import Arrays, Batch, Floats, Mask, ModelConfig, Scores

_OFTEN = 150  # pairs with a feature, none of them an arc, from which it prunes
_ARC_EPOCHS, _ARC_RATE, _ARC_DROPOUT = 6, 0.08, 0.3
_LABEL_EPOCHS, _LABEL_RATE, _LABEL_DROPOUT = 12, 0.1, 0.4
_MOST_BITS = 22  # of a feature's place in the table of arcs' weights
_FIRST_SQUARES = 0.1  # Adagrad's sum starts here, or a slight error would move a new feature as far as a gross one
_COMMON = 20  # a feature seen this often has a weight for every label; a rarer one only for those it was seen with
_FILLED_FROM = 6  # a row is made dense if it has a weight for one label in so many
_LEAST_WEIGHT = 0.003  # smaller ones are not kept


class CandidatePruner(NamedTuple):
    """Rules out pairs of words whose kind of path is common in the parallel set, and never has an arc there."""

    barren: Hashes  # the features that prune a pair, sorted

    @classmethod
    def fit(cls, atoms: FeatureAtoms, is_arc: Mask) -> "CandidatePruner":
        """A single arc, such as one correction, is enough to keep all pairs like it."""
        features = _pruning_features(atoms)
        seen, counts = np.unique(features, return_counts=True)
        return cls(np.setdiff1d(seen[counts >= _OFTEN], features[is_arc]))

    def passes(self, atoms: FeatureAtoms) -> Mask:
        return inner_loops.lack_all(atoms, PRUNING_TEMPLATES, inner_loops.Index.of(self.barren))


def _pruning_features(atoms: FeatureAtoms) -> Hashes:
    """[pairs, features]"""
    return inner_loops.list_features(atoms, PRUNING_TEMPLATES)[0].reshape(-1, len(PRUNING_TEMPLATES))


class _Labeller(NamedTuple):
    """The label model's weights, as a sparse matrix in CSR form with a row for each feature."""

    features: Hashes  # sorted
    row_starts: inner_loops.Numbers  # [features + 1]
    labels: inner_loops.Numbers  # [weights]
    weights: Floats

    def filled_in(self, size: int) -> "_Labeller":
        """The same weights with the long rows made dense, which is quicker to add up."""
        lengths = np.diff(self.row_starts)
        is_long = lengths * _FILLED_FROM >= size
        starts = np.append(0, np.where(is_long, size, lengths).cumsum())
        row = np.repeat(np.arange(len(lengths)), lengths)
        places = starts[row] + np.where(is_long[row], self.labels, np.arange(len(row)) - self.row_starts[row])
        labels, weights = np.zeros(starts[-1], dtype=np.int32), np.zeros(starts[-1], dtype=np.float32)
        labels[places], weights[places] = self.labels, self.weights
        return _Labeller(self.features, starts.astype(np.int32), labels, weights)


@dataclass(frozen=True)
class LinearParser:
    arc_table: Floats  # by a feature's hash
    pruner: CandidatePruner
    far: float  # the score of every pair that is not near, or is pruned
    labeller: _Labeller
    label_count: int

    def scores(self, batch: Batch) -> Scores:
        atom_table = batch.atom_table
        near = atom_table.near_pairs()
        passes = self.pruner.passes(atoms := atom_table.atoms(near))
        arcs = np.full(batch.possible_arcs.shape, self.far, dtype=np.float32)
        arcs[tuple(near[passes].T)] = inner_loops.score_arcs(atoms.only(passes), TEMPLATES, self.arc_table)
        return Scores(arcs, lambda pairs: self._label_scores(atom_table.atoms(pairs)))

    @cached_property
    def _label_tables(self) -> tuple[inner_loops.Index, inner_loops.Numbers, inner_loops.Numbers, Floats]:
        features, starts, labels, weights = self.labeller.filled_in(self.label_count)
        return inner_loops.Index.of(features), starts, labels, weights

    def _label_scores(self, atoms: FeatureAtoms) -> Floats:
        scores: Floats = log_softmax(
            inner_loops.score_labels(atoms, TEMPLATES, *self._label_tables, self.label_count), axis=1
        )
        return scores

    def save(self) -> Arrays:
        used = np.flatnonzero(self.arc_table).astype(np.int32)
        arcs = {"arc_features": used, "arc_weights": self.arc_table[used], "far": np.array([self.far])}
        arcs["arc_table_bits"] = np.array([len(self.arc_table).bit_length() - 1])
        return arcs | self.pruner._asdict() | self.labeller._asdict()

    @classmethod
    def load(cls, config: ModelConfig, saved: Arrays) -> "LinearParser":
        table = np.zeros(1 << min(int(saved["arc_table_bits"][0]), _MOST_BITS), dtype=np.float32)
        table[saved["arc_features"]] = saved["arc_weights"]
        labeller = _Labeller(*(saved[name] for name in _Labeller._fields))
        # The compiled loops check no index.
        starts, labels = labeller.row_starts, labeller.labels
        if not (
            len(starts) == len(labeller.features) + 1
            and (starts[0], starts[-1], len(labeller.weights)) == (0, len(labels), len(labels))
            and (np.diff(starts) >= 0).all()
            and ((labels >= 0) & (labels < len(config.labels))).all()
        ):
            raise ValueError("the linear parser's tables do not fit each other")
        pruner = CandidatePruner(saved.get("barren", np.zeros(0, dtype=np.uint64)))  # format 2 scores every near pair
        return cls(table, pruner, float(saved["far"][0]), labeller, len(config.labels))

    @classmethod
    def train(cls, config: ModelConfig, parallel: Batch, progress: Callable[[float], None]) -> "LinearParser":
        rng = np.random.default_rng(config.settings.seed)
        atom_table, gold = parallel.atom_table, parallel.gold_arcs(config.labels)
        near = parallel.only_known(atom_table.near_pairs())
        shape = (len(parallel.pairs), parallel.width, parallel.width)
        is_arc = np.isin(np.ravel_multi_index(tuple(near.T), shape), np.ravel_multi_index(tuple(gold.T[:3]), shape))
        pruner = CandidatePruner.fit(atoms := atom_table.atoms(near), is_arc)
        passes, known = pruner.passes(atoms), parallel.known.sum(axis=1) + parallel.known_heads.sum(axis=1)
        far_pairs = (known * (parallel.lengths - 1)).sum() - passes.sum()
        far = float(np.log((len(gold) - is_arc.sum() + 1) / (far_pairs + 1000)))
        table = _train_arcs(atoms.only(passes), is_arc[passes], rng, lambda done: progress(0.3 * done))
        labeller = _train_labels(atom_table.atoms(gold[:, :3]), gold[:, 3].copy(), len(config.labels), rng)
        progress(1.0)
        return cls(table, pruner, far, labeller, len(config.labels))


def _new_table(size: int) -> Floats:
    return np.tile(np.array([0, _FIRST_SQUARES], dtype=np.float32), (size, 1))


def _train_arcs(
    atoms: FeatureAtoms, is_arc: Mask, rng: np.random.Generator, progress: Callable[[float], None]
) -> Floats:
    table = _new_table(1 << min((256 * len(is_arc)).bit_length(), _MOST_BITS))
    for epoch in range(_ARC_EPOCHS):
        order, seed = rng.permutation(len(is_arc)), int(rng.integers(2**32))
        inner_loops.learn_arcs(atoms, TEMPLATES, is_arc, order, table, _ARC_RATE, _ARC_DROPOUT, seed)
        progress((epoch + 1) / _ARC_EPOCHS)
    return np.where(np.abs(table[:, 0]) < _LEAST_WEIGHT, np.float32(0), table[:, 0])


def _train_labels(atoms: FeatureAtoms, gold: Ints, size: int, rng: np.random.Generator) -> _Labeller:
    found, starts = inner_loops.list_features(atoms, TEMPLATES)
    features, rows, counts = np.unique(found, return_inverse=True, return_counts=True)
    seen = rows * size + np.repeat(gold, np.diff(starts))
    common = np.flatnonzero(counts >= _COMMON)[:, None] * size + np.arange(size)
    cells = np.sort(np.concatenate([seen, common.ravel()]))
    row, labels = np.divmod(cells[np.diff(cells, prepend=-1) > 0], size)
    table = _new_table(len(row))
    model = (rows.astype(np.int32), starts, _starts(row, len(features)), labels.astype(np.int32), table, size)
    for _ in range(_LABEL_EPOCHS):
        order, seed = rng.permutation(len(gold)), int(rng.integers(2**32))
        inner_loops.learn_labels(*model, gold, order, _LABEL_RATE, _LABEL_DROPOUT, seed)
    kept = np.abs(table[:, 0]) >= _LEAST_WEIGHT
    used, row = np.unique(row[kept], return_inverse=True)
    return _Labeller(features[used], _starts(row, len(used)), labels[kept].astype(np.int32), table[kept, 0])


def _starts(row: Ints, rows: int) -> inner_loops.Numbers:
    return np.searchsorted(row, np.arange(rows + 1)).astype(np.int32)
