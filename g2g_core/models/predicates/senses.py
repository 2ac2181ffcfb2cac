"""Predicts which words are predicates, and their senses.

Each word has a few candidates: no sense, the lexicon's senses, those that its lemma had in training, and names made by
the patterns seen there (`killing` → `kill.01`). A conditional logit ranks them, from the word's feature atoms, from
where each candidate came from, and from the encoder's vectors.
"""

import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
import scipy
from pydantic import TypeAdapter

from g2g_core.graphs.lexicon import Lexicon, Sense, Use, companions, use_of
from g2g_core.graphs.pair import Pair
from g2g_core.graphs.senses import is_writable_sense
from g2g_core.graphs.sentence import Word
from g2g_core.models.atoms import BAGS, Hashes, joined
from g2g_core.models.features import Ints
from g2g_core.models.member import Arrays, Batch, Floats
from g2g_core.models.predicates.logit import fit, indicators, log_softmax

SENSES = "senses"  # its name in a saved converter
Chances = dict[int, dict[str, float]]  # of one sentence: by word, each sense's probability; "" is for no sense

_FOLDS = 10  # in training, a word's candidates and counts come from the other folds, as a new word's would
_UNITS = 64  # principal components of the encoder's vectors
_PENALTY, _VECTOR_SCALE = 2.0, 4.0
_LEAST_PATTERN = 3  # lemmas
_MOST_EXAMPLES = 200_000  # words
_LEAST_SHARE = 0.005  # of the likeliest sense's probability, from which another is listed
_PARTICLE_LABELS = ("compound:prt", "compound@prt", "prt", "PRT")
_STEM = 4  # letters that a word shares with the senses of related words
_ENDING = re.compile(r"(.*?)((?:\.\w+)?)")
# Each feature joins one of a candidate's traits with some of its word's atoms, or with each value in a bag.
_CONTEXT = "tag; label; frame; label tag; parent label; before; after; opener; [child]; [child_word]; [feature]"
_FEATURES = {
    "sense": f"; pos; form; {_CONTEXT}",
    "any": f"; lemma pos; lemma label; suffix pos; case pos; before pos; after pos; {_CONTEXT}",
    "origin": "; pos; tag; label pos; suffix pos; [child]",
    "rank": "; pos",
    "seen": "; pos",
    "ending": "; pos; label; [child]",
    "stem": "pos; tag; suffix pos",
    "roles": "pos; label pos; [child]; [child_word]",
}


class _Candidate(NamedTuple):
    name: str
    traits: tuple[int, ...]  # hashed, in the order of _FEATURES
    counts: tuple[float, ...]


@lru_cache(1 << 16)
def _hash(*parts: object) -> int:
    return zlib.crc32(repr(parts).encode())


def _pattern(lemma: str, name: str) -> tuple[str, str] | None:
    """The lemma's ending and the sense's, which is ("ing", ".01") for `killing` and `kill.01`."""
    shared = next(
        (at for at, (a, b) in enumerate(zip(lemma, name, strict=False)) if a != b), min(len(lemma), len(name))
    )
    return (lemma[shared:], name[shared:]) if shared >= min(len(lemma), 3) else None


class _Inventory:
    """The senses that words had in training, and the lexicon's: from a word to its candidates."""

    def __init__(self, seen: Mapping[tuple[Use, str], int], lexicon: Lexicon, verbs: Collection[str]) -> None:
        self.lexicon, self.totals, self._verbs = lexicon, Counter[str](), frozenset(verbs)
        self._by_lemma = defaultdict[str, Counter[tuple[str, str]]](Counter)
        patterns = Counter[tuple[str, tuple[str, str]]]()
        for (use, name), count in seen.items():
            self._by_lemma[use.lemma][use.pos, name] = count
            self.totals[name] += count
            if name and (pattern := _pattern(use.lemma, name)):
                patterns[use.pos, pattern] += 1
        self._patterns = defaultdict[str, list[tuple[str, str]]](list)
        for (pos, pattern), count in patterns.most_common():
            self._patterns[pos] += [pattern] * (count >= _LEAST_PATTERN)
        self._by_stem = defaultdict[str, list[str]](list)
        usual = next((new for old, new in self._patterns["VERB"] if not old), None)
        guessed = [verb + usual for verb in sorted(verbs) if usual is not None and verb not in self._by_lemma]
        for name in filter(is_writable_sense, [*filter(None, self.totals), *guessed]):
            self._by_stem[name[:_STEM]].append(name)
        self._remembered = lru_cache(1 << 15)(self._candidates)
        self._particles = lru_cache(1 << 15)(self._particles_of)

    def _particles_of(self, word: Word) -> frozenset[str]:
        return frozenset(part for use, _ in self.lexicon.listed_for(word) for part in use.lemma.split()[1:])

    def candidates(self, pair: Pair, node: int) -> list[_Candidate]:
        """The first is no sense."""
        word = Word(*pair.sentence.words[node - 1][:4])
        near = (wanted := self._particles(word)) and wanted & companions(pair.sentence, node)
        arcs = pair.source.within(len(pair.sentence.words)) if word.pos.startswith("V") else ()
        particles = (pair.sentence.word(d).base_form for h, d, label in arcs if h == node and label in _PARTICLE_LABELS)
        return self._remembered(word, near, next(particles, ""))

    def _candidates(self, word: Word, near: frozenset[str], particle: str) -> list[_Candidate]:
        own = use_of(word)
        seen, origins = self._by_lemma.get(own.lemma, Counter()), dict[str, tuple[object, ...]]()
        listed = [
            ((use.pos != own.pos, not use.pos, min(len(parts), 2), particle in parts), sense.name)
            for use, sense in self.lexicon.listed_for(word)
            if sense.name and near.issuperset(parts := use.lemma.split()[1:])
        ]
        for how, name in sorted(listed, key=lambda one: one[0][:2]):
            origins.setdefault(name, ("listed", *how, any(other[2] for other, _ in listed), bool(particle)))
        for _, name in seen:
            if name:
                origins.setdefault(name, ("seen", bool(listed), bool(particle), f"_{particle}." in name))
        if not listed:
            for old, new in self._patterns.get(own.pos, ()):
                if own.lemma.endswith(old) and is_writable_sense(name := own.lemma.removesuffix(old) + new):
                    origins.setdefault(name, ("made", old, new, name in self.totals, bool(seen), bool(particle)))
                    if particle and not old and is_writable_sense(name := f"{own.lemma}_{particle}{new}"):
                        origins.setdefault(name, ("with particle", new))
            for name in self._by_stem.get(own.lemma[:_STEM], ()) if own.pos in self._patterns else ():
                if (pattern := _pattern(own.lemma, name)) and len(pattern[1].partition(".")[0]) <= _STEM - 1:
                    origins.setdefault(name, ("like", min(len(pattern[0]), 5), min(len(pattern[1]), 6)))
        if not origins:
            return []
        total = sum(count for (pos, _), count in seen.items() if pos == own.pos)
        as_predicate, ranks = total - seen[own.pos, ""], Counter[object]()
        found = [_Candidate("", (0,) * len(_FEATURES), (np.log1p(seen[own.pos, ""]), 0, 0, 0, 0))]
        for name, origin in origins.items():
            count, sense = seen[own.pos, name], self.lexicon.get(name) or Sense(name)
            stem, ending = _ENDING.fullmatch(name).groups()  # type: ignore[union-attr]
            ranks[origin] += 1
            rivals = min(sum(other == origin for other in origins.values()), 4)
            traits = (
                name,
                "",
                origin,
                (origin[:2], min(ranks[origin], 4), rivals, bool(as_predicate)),
                (min(count, 3), min(as_predicate, 3), min(total - as_predicate, 3), name in self.totals),
                (ending, origin[0], stem.lower() == own.lemma),
                (origin[0], stem.lower() == own.lemma, stem in self._verbs, name in self.totals, bool(total)),
                (tuple((role.label, role.kind) for role in sense.roles[:3]), tuple(use.pos for use in sense.uses[:1])),
            )
            counts = (0, np.log1p(count), count / (total + 1), np.log1p(self.totals[name]), np.log1p(len(sense.uses)))
            found.append(_Candidate(name, tuple(map(_hash, traits)), counts))
        return found


class _Table(NamedTuple):
    """The candidates of some words, a row for each."""

    words: Ints  # [words, 2] sentence, node
    starts: Ints  # [words + 1] their first rows
    candidates: list[_Candidate]

    @classmethod
    def of(cls, listed: Iterable[tuple[int, int, list[_Candidate]]]) -> "_Table":
        kept = [one for one in listed if one[2]]
        words = np.array([one[:2] for one in kept], dtype=np.int64).reshape(-1, 2)
        return cls(words, np.cumsum([0, *(len(one[2]) for one in kept)]), [each for one in kept for each in one[2]])

    @property
    def owners(self) -> Ints:
        """[rows] each one's word."""
        return np.repeat(np.arange(len(self.words)), np.diff(self.starts))

    def features(self, batch: Batch) -> tuple[Ints, Hashes]:
        """Rows, and a feature of each. The row of no sense has none."""
        rows = np.setdiff1d(np.arange(len(self.candidates)), self.starts)
        traits = np.array([one.traits for one in self.candidates], dtype=np.uint64)[rows]
        atoms = batch.atom_table.atoms(np.column_stack([self.words, 0 * self.words[:, 0]])[self.owners[rows]])
        found: list[tuple[Ints, Hashes]] = []
        for trait, templates in zip(traits.T, _FEATURES.values(), strict=True):
            for names in map(str.split, templates.split(";")):
                at, columns = np.arange(len(rows)), [atoms.column(f"d.{one}") for one in names if one[0] != "["]
                if len(columns) < len(names):
                    bag = atoms.places[:, 0] + BAGS.index(names[0].strip("[]")) * len(atoms.of_nodes)
                    sizes = atoms.bag_starts[bag + 1] - atoms.bag_starts[bag]
                    at = np.repeat(at, sizes)
                    columns = [atoms.bags[(atoms.bag_starts[bag] + sizes - sizes.cumsum())[at] + np.arange(len(at))]]
                found.append((rows[at], joined([np.full(len(at), len(found)), trait[at], *columns])))
        return np.concatenate([rows for rows, _ in found]), np.concatenate([hashes for _, hashes in found])

    def vectors(self, batch: Batch) -> Floats:
        """[words, width] the encoder's, or none."""
        if batch.vectors is None:
            return np.zeros((len(self.words), 0), dtype=np.float32)
        return np.array([batch.vectors[row][node - 1] for row, node in self.words.tolist()], dtype=np.float32)


def _known_words(pairs: Sequence[Pair]) -> Iterator[tuple[int, int, str]]:
    """(sentence, word, its sense or ""). A sentence with arcs between words but no sense may predate the senses."""
    for row, pair in enumerate(pairs):
        senses = dict(pair.target.senses)
        if senses or not any(arc.head for arc in pair.target):
            for node in range(1, len(pair.sentence.words) + 1):
                is_open = node not in senses and pair.sentence.words[node - 1].misc_value("Sense")  # PropBank's .XX
                if (pair.known is None or node in pair.known or node in pair.known_heads) and not is_open:
                    yield row, node, senses.get(node, "")


_SEEN = TypeAdapter(list[tuple[Use, str, int]])


@dataclass(frozen=True)
class SenseModel:
    lexicon: Lexicon
    seen: Mapping[tuple[Use, str], int]  # how often each word had each sense
    verbs: Sequence[str]  # the corpus's lemmas: where the lexicon is silent, they suggest `protect.01` for `protection`
    names: Sequence[str]  # the senses that have weights for vectors, after "", which stands for any sense
    mean: Floats  # [encoder width]
    axes: Floats  # [encoder width, units]
    features: Hashes  # sorted
    weights: Floats  # of the features, then of the counts, then [names, units]

    @cached_property
    def _inventory(self) -> _Inventory:
        return _Inventory(self.seen, self.lexicon, self.verbs)

    def chances(self, batch: Batch) -> list[Chances]:
        """Each word that could have a sense has its likeliest one listed, however unlikely."""
        table = _Table.of(
            (row, node, self._inventory.candidates(pair, node))
            for row, pair in enumerate(batch.pairs)
            for node in range(1, len(pair.sentence.words) + 1)
        )
        found: list[Chances] = [{} for _ in batch.pairs]
        if table.candidates:
            chances = np.exp(
                log_softmax(self._design(table, batch, *table.features(batch)) @ self.weights, table.starts)
            )
            places = table.words[table.owners].tolist()
            of_senses = chances.copy()
            of_senses[table.starts[:-1]] = 0
            best = np.maximum.reduceat(of_senses, table.starts[:-1])[table.owners]
            for at in np.flatnonzero((of_senses >= _LEAST_SHARE * best) | (of_senses == 0)).tolist():
                found[places[at][0]].setdefault(places[at][1], {})[table.candidates[at].name] = float(chances[at])
        return found

    def _design(self, table: _Table, batch: Batch, rows: Ints, hashes: Hashes) -> "scipy.sparse.csr_array":
        """[rows, weights]"""
        size = len(table.candidates)
        parts = [
            indicators(self.features, rows, hashes, size),
            scipy.sparse.csr_array(np.array([one.counts for one in table.candidates])),
        ]
        if units := self.axes.shape[1]:
            vectors = (table.vectors(batch) - self.mean) @ self.axes
            vectors *= _VECTOR_SCALE / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-6)
            numbers = {name: number for number, name in enumerate(self.names)}
            named = [(at, one.name) for at, one in enumerate(table.candidates) if one.name]
            row, block = np.array([(at, numbers[key]) for at, name in named for key in ("", name) if key in numbers]).T
            cells = np.repeat(row, units), (block[:, None] * units + np.arange(units)).ravel()
            parts.append(
                scipy.sparse.csr_array((vectors[table.owners[row]].ravel(), cells), (size, len(numbers) * units))
            )
        return scipy.sparse.hstack(parts, format="csr")

    @classmethod
    def train(cls, parallel: Batch, lexicon: Lexicon, verbs: Collection[str]) -> "SenseModel | None":
        """None if there are no senses to learn from."""
        pairs = parallel.pairs
        words = list(_known_words(pairs))[:_MOST_EXAMPLES]
        keys = [(use_of(pairs[row].sentence.words[node - 1]), name) for row, node, name in words]
        folds = [
            Counter(key for key, word in zip(keys, words, strict=True) if word[0] % _FOLDS == at)
            for at in range(_FOLDS)
        ]
        seen = Counter(keys)
        others = [_Inventory(seen - fold, lexicon, verbs) for fold in folds]
        listed, gold = [], []
        for row, node, name in words:
            candidates = others[row % _FOLDS].candidates(pairs[row], node)
            if name in (names := [one.name for one in candidates]):
                listed.append((row, node, candidates))
                gold.append(names.index(name))
        if not any(gold):  # no example of a sense
            return None
        table = _Table.of(listed)
        rows, hashes = table.features(parallel)
        common = [name for name, count in Counter(name for _, name in keys).items() if name and count > 1]
        model = cls(
            lexicon,
            seen,
            sorted(verbs),
            ["", *common],
            *_components(table.vectors(parallel)),
            np.unique(hashes),
            np.zeros(0, "f4"),
        )
        return replace(
            model, weights=fit(model._design(table, parallel, rows, hashes), table.starts, np.array(gold), _PENALTY)
        )

    def save(self) -> Arrays:
        seen = _SEEN.dump_json([(*key, count) for key, count in self.seen.items()])
        texts = {"seen": seen, "names": "\n".join(self.names).encode(), "verbs": "\n".join(self.verbs).encode()}
        arrays = {name: getattr(self, name) for name in ("mean", "axes", "features", "weights")}
        return arrays | {name: np.frombuffer(text, dtype=np.uint8) for name, text in texts.items()}

    @classmethod
    def load(cls, saved: Arrays, lexicon: Lexicon) -> "SenseModel":
        seen = {(use, name): count for use, name, count in _SEEN.validate_json(saved["seen"].tobytes())}
        verbs, names = (saved[key].tobytes().decode().split("\n") for key in ("verbs", "names"))
        return cls(lexicon, seen, verbs, names, *(saved[name] for name in ("mean", "axes", "features", "weights")))


def _components(vectors: Floats) -> tuple[Floats, Floats]:
    """The mean and the axes of a PCA."""
    mean, spread = vectors.mean(axis=0), vectors.std(axis=0) + 0.01
    standard = (vectors - mean) / spread
    return mean, np.ascontiguousarray(np.linalg.eigh(standard.T @ standard)[1][:, -_UNITS:] / spread[:, None])
