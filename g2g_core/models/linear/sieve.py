"""Most pairs of near words are joined by a kind of path that never makes an arc. Those need no score of their own."""

from typing import NamedTuple

import numpy as np

from g2g_core.models.linear import loops
from g2g_core.models.linear.facts import Facts, Hashes
from g2g_core.models.linear.features import SIEVE
from g2g_core.models.member import Mask

_OFTEN = 150  # pairs


class Sieve(NamedTuple):
    barren: Hashes  # features, sorted

    @classmethod
    def fit(cls, facts: Facts, is_arc: Mask) -> "Sieve":
        """A single arc, such as one correction, keeps all pairs like it in."""
        features = _features(facts)
        seen, counts = np.unique(features, return_counts=True)
        return cls(np.setdiff1d(seen[counts >= _OFTEN], features[is_arc]))

    def passes(self, facts: Facts) -> Mask:
        return loops.lack_all(facts, SIEVE, loops.Index.of(self.barren))


def _features(facts: Facts) -> Hashes:
    """[pairs, features]"""
    return loops.list_features(facts, SIEVE)[0].reshape(-1, len(SIEVE))
