"""Feature atoms: hashed properties of a pair of words, of their dependents, and of the source path between them.

The linear parser conjoins atoms into features, and the kernel model compares them. Saved converters depend on these
hashes, so a change here needs a new converter format.
"""

import zlib
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from g2g_core.graphs.pair import Pair
from g2g_core.graphs.sentence import Word
from g2g_core.models.features import STEPS, Ints, find_paths

Hashes = NDArray[np.uint64]

PLACES = "dhvw"  # the dependent, the head, and the words on the way from one to the other
_OF_WORD = ("form", "lemma", "pos", "tag", "suffix", "case")
# `frame` is the set of its dependents' labels, `opener` the lemma of its leftmost dependent if that comes before it,
# `parent` its head's lemma, and `before` and `after` the tags beside it.
_OF_NODE = (*_OF_WORD, "label", "parent", "frame", "opener", "before", "after")
# `turns` is the path without its labels, `first` and `last` are its steps at the dependent and at the head, and `order`
# says on which sides of those two the words on the way lie.
_OF_PAIR = ("any", "path", "turns", "first", "last", "side", "span", "order")
COLUMNS = (*_OF_PAIR, *(f"{place}.{atom}" for place in PLACES for atom in _OF_NODE))
BAGS = ("child", "child_word", "feature")  # atoms that have several values for one node
_LARGEST_BAG = 12
_SPANS = np.array([-16, -8, -4, -2, -1, 0, 1, 2, 3, 5, 9, 17])
_NEIGHBOURS = (-2, -1, 1, 2)  # are scored even where no short path leads to them
_ODD = np.uint64(0x9E3779B97F4A7C15)


class FeatureAtoms(NamedTuple):
    """The atoms of some pairs of nodes. A batch's nodes are numbered end to end, and one more stands for none."""

    places: Ints  # [pairs, 4] d, h, v, w
    of_pairs: Hashes  # [pairs, atoms]
    of_nodes: Hashes  # [nodes + 1, atoms]
    bags: Hashes  # [values]
    bag_starts: Ints  # [kinds of bag * (nodes + 1) + 1]

    def only(self, pairs: NDArray[np.bool_]) -> "FeatureAtoms":
        return self._replace(places=self.places[pairs], of_pairs=self.of_pairs[pairs])

    def column(self, name: str) -> Hashes:
        """One of COLUMNS, for each pair."""
        place, _, atom = name.rpartition(".")
        if not place:
            return self.of_pairs[:, _OF_PAIR.index(atom)]
        return self.of_nodes[:, _OF_NODE.index(atom)].take(self.places[:, PLACES.index(place)])


@lru_cache(maxsize=1 << 12)
def _hash(text: str) -> int:
    return zlib.crc32(text.encode())


@lru_cache(maxsize=1 << 15)
def _of_word(word: Word) -> tuple[tuple[int, ...], tuple[int, ...]]:
    form = word.form
    case = f"{form[:1].isupper()} {form.isupper()} {form.isalpha()} {any(map(str.isdigit, form))}"
    atoms = (form.lower(), word.base_form, word.pos, f"{word.xpos} {word.upos}", form.lower()[-3:], case)
    morphology = tuple(map(_hash, word.feats.split("|") if word.feats != "_" else ()))
    return (*map(_hash, atoms), len(morphology)), morphology


_ROOT = _of_word(Word("", "", "ROOT"))


def joined(columns: Sequence[NDArray[np.integer]]) -> Hashes:
    """One hash for each row of these columns."""
    total = np.zeros(len(columns[0]), dtype=np.uint64)
    for column in columns:
        total = (total ^ (total >> np.uint64(29)) ^ column.astype(np.uint64)) * _ODD
    return total


class _HashedWords(NamedTuple):
    """One sentence's words and source arcs as hashes, with its root first."""

    nodes: Ints  # [nodes, atoms of a word + 1] and last how many morphological features it has
    morphology: Ints  # [features]
    arcs: Ints  # [arcs, 3] head, dependent, label

    @classmethod
    def of(cls, pair: Pair) -> "_HashedWords":
        words = [_ROOT, *map(_of_word, pair.sentence.words)]
        arcs = [(head, node, _hash(label)) for head, node, label in pair.source.within(len(words) - 1) if head != node]
        return cls(
            np.array([atoms for atoms, _ in words], dtype=np.int64),
            np.array([value for _, values in words for value in values], dtype=np.int64),
            np.array(arcs, dtype=np.int64).reshape(-1, 3),
        )


class AtomTable:
    """The atoms of each node in a batch, and its source paths, from which any pair's atoms are looked up."""

    def __init__(self, pairs: Sequence[Pair], lengths: Ints) -> None:
        sentences = [_HashedWords.of(pair) for pair in pairs]
        self.starts = lengths.cumsum() - lengths  # of each sentence's nodes
        self._width, self._nodes = int(lengths.max()), int(lengths.sum())
        owners = np.repeat(np.arange(len(sentences)), [len(one.arcs) for one in sentences])
        arcs = np.column_stack([owners, np.concatenate([one.arcs for one in sentences])])
        head, dependent = arcs.T[1:3] + self.starts[owners]
        self._read_nodes(sentences, head, dependent, arcs[:, 3])
        padded = np.column_stack([arcs[:, 1:3] + arcs[:, :1] * self._width, arcs[:, 3], np.zeros_like(arcs[:, 3])])
        self._paths = find_paths(padded, len(sentences) * self._width, self._width)
        self._near = self._paths.dependent * self._width + self._paths.head % self._width
        self._lengths = lengths

    def _read_nodes(self, sentences: Sequence[_HashedWords], head: Ints, dependent: Ints, label: Ints) -> None:
        rows = np.concatenate([*(one.nodes for one in sentences), [_ROOT[0]]])
        own = rows[:, :-1].astype(np.uint64)
        lemma, pos = own[:, _OF_WORD.index("lemma")], own[:, _OF_WORD.index("pos")]
        nodes = np.arange(len(own))
        node_label, parent, frame = (np.zeros(len(own), dtype=np.uint64) for _ in range(3))
        np.maximum.at(node_label, dependent, label.astype(np.uint64))
        np.maximum.at(parent, dependent, lemma[head])
        kinds = np.unique(head << 32 | label)
        np.add.at(frame, kinds >> 32, joined([kinds & 0xFFFFFFFF]))
        self.leftmost = leftmost = nodes.copy()  # of the word and its dependents: often a preposition or a conjunction
        np.minimum.at(leftmost, head, dependent)
        opener = np.where(leftmost < nodes, lemma[leftmost], 0)
        self._of_nodes = np.column_stack([own, node_label, parent, frame, opener, np.roll(pos, 1), np.roll(pos, -1)])

        features = np.concatenate([one.morphology for one in sentences]).astype(np.uint64)
        owners = np.concatenate([kinds >> 32, head + len(own), np.repeat(nodes, rows[:, -1]) + 2 * len(own)])
        values = np.concatenate([joined([kinds & 0xFFFFFFFF]), joined([label, lemma[dependent]]), features])
        order = np.argsort(owners, kind="stable")
        order = order[np.arange(len(order)) - np.searchsorted(owners[order], owners[order]) < _LARGEST_BAG]
        self._bags = values[order]
        self._bag_starts = np.searchsorted(owners[order], np.arange(len(BAGS) * len(own) + 1))

    def near_pairs(self) -> Ints:
        """[pairs, 3] sentence, dependent, head: those a few steps apart, neighbours, and each word with the root."""
        sentence, word = np.nonzero(np.arange(1, self._width) < self._lengths[:, None])
        word = word[:, None] + 1
        heads = np.column_stack([word + _NEIGHBOURS, 0 * word]).clip(0)
        beside = ((sentence[:, None] * self._width + word) * self._width + heads)[heads < self._lengths[sentence, None]]
        near = np.sort(np.concatenate([self._near, beside]))
        near = near[np.diff(near, prepend=-1) > 0]
        return np.column_stack(np.unravel_index(near, (len(self._lengths), self._width, self._width)))

    def atoms(self, pairs: Ints) -> FeatureAtoms:
        """For [pairs, 3] sentence, dependent, head."""
        sentence, dependent, head = pairs.T
        wanted = (sentence * self._width + dependent) * self._width + head
        row = np.searchsorted(self._near, wanted)
        row[np.append(self._near, -1)[row] != wanted] = -1
        steps = np.vstack([self._paths.steps, [-1] * STEPS])[row]
        via = np.vstack([self._paths.via, [-1] * (STEPS - 1)])[row]
        start = self.starts[sentence, None]
        ends = np.column_stack([dependent, head])
        places = np.column_stack([ends + start, np.where(via < 0, self._nodes, via % self._width + start)])
        side = np.where(head == 0, 0, np.sign(head - dependent))
        of_pairs = [
            np.zeros(len(pairs), dtype=np.uint64),
            joined([*steps.T, head == 0]),
            joined([*np.where(steps < 0, 2, steps % 2).T, head == 0]),
            steps[:, 0],
            steps[np.arange(len(steps)), (steps >= 0).sum(axis=1) - 1],
            side,
            np.searchsorted(_SPANS, np.abs(side) * (head - dependent), side="right"),
            joined(
                [np.where(node == self._nodes, 2, node < places[:, end]) for node in places.T[2:] for end in (0, 1)]
            ),
        ]
        hashes = np.column_stack([column.astype(np.uint64) for column in of_pairs])
        return FeatureAtoms(places, hashes, self._of_nodes, self._bags, self._bag_starts)
