"""The linear parser's inner loops, compiled by numba. Both models train by Adagrad, with feature dropout.

Numba's cache names the classes of the arguments, and fails to load if one is gone. So if `FeatureAtoms` or `Index` is
moved or renamed, rename this file too: an upgrade leaves the old cache in place.
"""

from typing import NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from g2g_core.models.atoms import FeatureAtoms, Hashes
from g2g_core.models.features import Ints
from g2g_core.models.member import Floats, Mask

_ODD = np.uint64(0x9E3779B97F4A7C15)
_LEAST_ERROR = 0.002  # most pairs are plainly no arc, and teach nothing

Numbers = NDArray[np.int32]


class Index(NamedTuple):
    """Sorted hashes, in parts by their first bits. They are spread evenly, so most parts have at most one."""

    hashes: Hashes
    starts: Numbers  # [parts + 1]
    shift: np.uint64

    @classmethod
    def of(cls, hashes: Hashes) -> "Index":
        bits = len(hashes).bit_length() + 1
        shift = np.uint64(64 - bits)
        sizes = np.bincount((hashes >> shift).astype(np.int64), minlength=1 << bits)
        return cls(hashes, np.append(0, sizes.cumsum()).astype(np.int32), shift)


@numba.njit(cache=True, nogil=True, inline="always")
def _mix(total: np.uint64, value: np.uint64) -> np.uint64:
    return (total ^ (total >> np.uint64(29)) ^ value) * _ODD


@numba.njit(cache=True, nogil=True, inline="always")
def _slot(feature: np.uint64, size: int) -> np.uint64:
    """A feature's row in a table whose size is a power of two."""
    return (feature >> np.uint64(40)) & np.uint64(size - 1)


@numba.njit(cache=True, nogil=True, inline="always")
def _place(known: Index, value: np.uint64) -> int:
    """The value's position among the known hashes, or -1."""
    part, found = value >> known.shift, -1
    for at in range(known.starts[part], known.starts[part + np.uint64(1)]):
        found = at if known.hashes[np.uint32(at)] == value else found
    return found


@numba.njit(cache=True, nogil=True)
def _features(atoms: FeatureAtoms, templates: Ints, pair: int, row: Hashes, found: Hashes) -> int:
    """Write the pair's features into `found`, and count them. `row` is room to work in."""
    own, each = atoms.of_pairs.shape[1], atoms.of_nodes.shape[1]
    for atom in range(own):
        row[atom] = atoms.of_pairs[pair, atom]
    for place in range(4):
        for atom in range(each):
            row[own + place * each + atom] = atoms.of_nodes[atoms.places[pair, place], atom]
    count = 0
    for number in range(len(templates)):
        total = np.uint64(number + 1) * _ODD
        for column in range(2, 6):
            total = _mix(total, row[templates[number, column]])
        if templates[number, 0] < 0:
            found[count] = total
            count += 1
        else:
            bag = templates[number, 1] * len(atoms.of_nodes) + atoms.places[pair, templates[number, 0]]
            for at in range(atoms.bag_starts[bag], atoms.bag_starts[bag + 1]):
                found[count] = _mix(_mix(total, atoms.bags[at]), total)
                count += 1
    return count


@numba.njit(cache=True, nogil=True)
def _longest(starts: Ints) -> int:
    longest = 1
    for at in range(1, len(starts)):
        longest = max(longest, starts[at] - starts[at - 1])
    return longest


@numba.njit(cache=True, nogil=True)
def _room(atoms: FeatureAtoms, templates: Ints) -> tuple[Hashes, Hashes]:
    """Buffers for `_features`."""
    size = atoms.of_pairs.shape[1] + 4 * atoms.of_nodes.shape[1]
    return np.empty(size, np.uint64), np.empty(len(templates) * _longest(atoms.bag_starts), np.uint64)


@numba.njit(cache=True, nogil=True)
def list_features(atoms: FeatureAtoms, templates: Ints) -> tuple[Hashes, Ints]:
    """All pairs' features end to end, and where each pair's start."""
    row, found = _room(atoms, templates)
    starts = np.zeros(len(atoms.places) + 1, np.int64)
    for pair in range(len(atoms.places)):
        starts[pair + 1] = starts[pair] + _features(atoms, templates, pair, row, found)
    features = np.empty(starts[-1], np.uint64)
    for pair in range(len(atoms.places)):
        _features(atoms, templates, pair, row, features[starts[pair] :])
    return features, starts


@numba.njit(cache=True, nogil=True)
def lack_all(atoms: FeatureAtoms, templates: Ints, known: Index) -> Mask:
    """[pairs] whether none of a pair's features is known."""
    row, found = _room(atoms, templates)
    lacking = np.ones(len(atoms.places), np.bool_)
    for pair in range(len(lacking)):
        for at in range(_features(atoms, templates, pair, row, found)):
            if _place(known, found[at]) >= 0:
                lacking[pair] = False
                break
    return lacking


@numba.njit(cache=True, nogil=True)
def score_arcs(atoms: FeatureAtoms, templates: Ints, table: Floats) -> Floats:
    row, found = _room(atoms, templates)
    scores = np.zeros(len(atoms.places), np.float32)
    for pair in range(len(scores)):
        total = 0.0
        for at in range(_features(atoms, templates, pair, row, found)):
            total += table[_slot(found[at], len(table))]
        scores[pair] = total
    return scores


@numba.njit(cache=True, nogil=True, inline="always")
def _draw(state: np.uint64) -> tuple[np.uint64, float]:
    """A linear congruential generator: its next state, and a number in [0, 1)."""
    state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return state, (state >> np.uint64(40)) / (1 << 24)


@numba.njit(cache=True, nogil=True)
def learn_arcs(
    atoms: FeatureAtoms,
    templates: Ints,
    is_arc: Mask,
    order: Ints,
    table: Floats,
    rate: float,
    dropout: float,
    seed: int,
) -> None:
    """Logistic regression. `table` is [features, 2]: each weight, with its summed squared gradients."""
    row, found = _room(atoms, templates)
    state = np.uint64(seed)
    for pair in order:
        kept, score = 0, 0.0
        for at in range(_features(atoms, templates, pair, row, found)):
            state, chance = _draw(state)
            found[kept] = _slot(found[at], len(table))
            kept += chance >= dropout
        for at in range(kept):
            score += table[found[at], 0]
        error = 1 / (1 + np.exp(-score / (1 - dropout))) - is_arc[pair]
        if abs(error) > _LEAST_ERROR:
            for at in range(kept):
                table[found[at], 1] += error * error
                table[found[at], 0] -= rate * error / np.sqrt(table[found[at], 1])


@numba.njit(cache=True, nogil=True)
def score_labels(
    atoms: FeatureAtoms, templates: Ints, known: Index, row_starts: Numbers, labels: Numbers, weights: Floats, size: int
) -> Floats:
    """Each of the `known` features has a row of weights, for all labels or only some."""
    row, found = _room(atoms, templates)
    scores = np.zeros((len(atoms.places), size), np.float32)
    for arc in range(len(scores)):
        own = scores[arc]
        for feature in found[: _features(atoms, templates, arc, row, found)]:
            number = _place(known, feature)
            if number >= 0:
                start, end = np.uint32(row_starts[number]), np.uint32(row_starts[number + 1])
                if end - start == size:  # this loop takes several labels at a time
                    for label in range(np.uint32(size)):
                        own[label] += weights[start + label]
                else:
                    for at in range(start, end):
                        own[np.uint32(labels[at])] += weights[at]  # unsigned indices are not checked for wrapping
    return scores


@numba.njit(cache=True, nogil=True)
def learn_labels(
    rows: Numbers,
    starts: Ints,
    row_starts: Numbers,
    labels: Numbers,
    table: Floats,
    size: int,
    gold: Ints,
    order: Ints,
    rate: float,
    dropout: float,
    seed: int,
) -> None:
    """A softmax over labels. `rows` lists the arcs' features; see `learn_arcs` and `score_labels` for the rest."""
    state, found, cells = np.uint64(seed), np.empty(_longest(starts), np.int32), table.ravel()
    for arc in order:
        kept, errors = 0, np.zeros(size, np.float32)
        for row in rows[starts[arc] : starts[arc + 1]]:
            state, chance = _draw(state)
            found[kept] = row
            kept += chance >= dropout
        for row in found[:kept]:
            start, end = np.uint32(row_starts[row]), np.uint32(row_starts[row + 1])
            if end - start == size:
                for label in range(np.uint32(size)):
                    errors[label] += cells[np.uint32(2) * (start + label)]
            else:
                for at in range(start, end):
                    errors[labels[at]] += table[at, 0]
        best, total = errors.max(), 0.0
        for label in range(size):
            errors[label] = np.exp((errors[label] - best) / (1 - dropout))
            total += errors[label]
        for label in range(size):
            errors[label] = errors[label] / total - (label == gold[arc])
        if -errors[gold[arc]] > _LEAST_ERROR:
            erring = np.flatnonzero(np.abs(errors) > _LEAST_ERROR / 10)
            for row in found[:kept]:
                start, end = row_starts[row], row_starts[row + 1]
                for step in range(len(erring) if end - start == size else end - start):
                    at = start + (erring[step] if end - start == size else step)
                    error = errors[labels[at]]
                    if abs(error) > _LEAST_ERROR / 10:
                        table[at, 1] += error * error
                        table[at, 0] -= rate * error / np.sqrt(table[at, 1])
