"""What a lexicon's entries say about arcs: as features of words for the members, and as scores for labels."""

import re
import zlib
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from g2g_core.graphs.lexicon import Lexicon, Sense, use_of
from g2g_core.graphs.pair import Pair
from g2g_core.graphs.sentence import Word
from g2g_core.models.atoms import Hashes, joined
from g2g_core.models.features import Ints
from g2g_core.models.member import Batch, Floats
from g2g_core.models.predicates.logit import fit, indicators

_PENALTY = 3.0
_MOST_ARCS = 20_000
_GLOSS_WORDS = 4
# A label's trait is joined with each of these sets of an arc's atoms.
_OF_LABEL = ("any", "path", "d.opener", "d.lemma", "d.pos side", "path h.tag", "path h.frame")
_OF_ENTRY = ("any", "first side", "d.opener", "d.lemma", "d.pos", "path h.pos")


def with_entries(pairs: Sequence[Pair], lexicon: Lexicon) -> Sequence[Pair]:
    """The pairs with each word's entries among its FEATS, where every member reads them."""
    return [_with_entries(pair, lexicon) for pair in pairs] if lexicon else pairs


def _with_entries(pair: Pair, lexicon: Lexicon) -> Pair:
    def featured(node: int, word: Word) -> Word:
        if not (senses := lexicon.senses_of(pair.sentence, node)):
            return word
        own = use_of(word).pos
        return word._replace(
            feats=_entry_features(tuple(senses), own) + ("" if word.feats == "_" else f"|{word.feats}")
        )

    words = tuple(featured(*one) for one in enumerate(pair.sentence.words, 1))
    return replace(pair, sentence=replace(pair.sentence, words=words))


@lru_cache(1 << 14)
def _entry_features(senses: tuple[Sense, ...], pos: str) -> str:
    fits = any(use.pos in ("", pos) for use in senses[0].uses)
    labels = ",".join(sorted({role.label for sense in senses for role in sense.roles}))
    roles = (f"Role={role.label}:{role.kind}" for role in senses[0].roles[:4])
    return "|".join([f"Listed={pos}:{fits}", f"Roles={labels}", *roles])


@lru_cache(1 << 14)
def _traits(sense: Sense, labels: tuple[str, ...]) -> Ints:
    """[traits, 2] a label's number, and a hash of something that the sense says about it."""
    found, listed = [], [role.label for role in sense.roles]
    for number, label in enumerate(labels):
        if role := sense.role(label):
            words = re.findall(r"\w{2,}", role.gloss.lower())[:_GLOSS_WORDS]
            traits = [(label, role.kind), ("kind", role.kind), (label, *listed), ("place", listed.index(role.label))]
            found += [(number, trait) for trait in (*traits, *words)]
        found += [(number, (label, "beside", role.kind)) for role in sense.roles[2:] if label not in listed]
    return np.array([(number, zlib.crc32(repr(one).encode())) for number, one in found], dtype=np.int64).reshape(-1, 2)


def _features(
    batch: Batch, arcs: Ints, traits: Sequence[Ints], size: int, templates: Sequence[str]
) -> tuple[Ints, Hashes]:
    """Rows of [arcs * labels], and a feature of each."""
    atoms, owner = batch.atom_table.atoms(arcs), np.repeat(np.arange(len(arcs)), list(map(len, traits)))
    label, trait = np.concatenate(traits).T
    hashes = [
        joined([np.full(len(owner), number), trait, *(atoms.column(name)[owner] for name in template.split())])
        for number, template in enumerate(templates)
    ]
    return np.tile(owner * size + label, len(templates)), np.concatenate(hashes)


class RoleModel(NamedTuple):
    """How well an argument suits each role of a sense: a role glossed “instrument” goes with `with`, at any number.

    It is fitted beside plain features of the labels, which are then dropped, so it holds what the lexicon adds.
    """

    features: Hashes  # sorted
    weights: Floats

    def scores(self, batch: Batch, arcs: Ints, senses: Sequence[Sense], labels: tuple[str, ...]) -> Floats:
        """[arcs, labels], given the sense of each arc's head."""
        found = _features(batch, arcs, [_traits(sense, labels) for sense in senses], len(labels), _OF_ENTRY)
        scores: Floats = indicators(self.features, *found, len(arcs) * len(labels)) @ self.weights
        return scores.reshape(len(arcs), len(labels)).astype(np.float32)

    @classmethod
    def train(cls, batch: Batch, gold: Ints, senses: Sequence[Sense], labels: tuple[str, ...]) -> "RoleModel | None":
        """`gold` is [arcs, 4] sentence, dependent, head, label."""
        gold, size = gold[:_MOST_ARCS], len(labels)
        traits = [_traits(sense, labels) for sense in senses[:_MOST_ARCS]]
        if not any(map(len, traits)):
            return None
        rows, hashes = _features(batch, gold[:, :3], traits, size, _OF_ENTRY)
        plain = np.column_stack([np.arange(size)] * 2)
        plain_rows, plain_hashes = _features(batch, gold[:, :3], [plain] * len(gold), size, _OF_LABEL)
        rows, every = np.concatenate([rows, plain_rows]), np.concatenate([hashes, plain_hashes])
        features = np.unique(every[rows % size == gold[rows // size, 3]])  # those of a right label
        design = indicators(features, rows, every, len(gold) * size)
        weights, kept = fit(design, np.arange(len(gold) + 1) * size, gold[:, 3], _PENALTY), np.isin(features, hashes)
        return cls(features[kept], weights[kept]) if kept.any() else None
