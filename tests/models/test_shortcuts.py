"""What spares work must not change what is learned."""

import numpy as np
import torch

from g2g_core.models.biaffine.source_reader import PathLayer
from g2g_core.models.linear.sieve import Sieve
from g2g_core.models.member import Batch
from g2g_core.models.paths import SHAPE_FEATURES, STEPS
from tests.samples import demo_pairs


def near(pairs):
    batch = Batch(pairs)
    places = batch.reading.near_pairs()
    return batch.reading.facts(places), batch.gold_labels([])[tuple(places.T)] == -1


def test_the_sieve_spares_most_pairs_and_one_arc_lets_its_like_through():
    (facts, is_arc), (unseen, is_unseen_arc) = near(demo_pairs(0, 300)), near(demo_pairs(300))
    sieve = Sieve.fit(facts, is_arc)
    passes = sieve.passes(unseen)
    assert sieve.passes(facts)[is_arc].all() and passes.mean() < 0.4 and passes[is_unseen_arc].mean() > 0.99
    is_arc[corrected := np.flatnonzero(~sieve.passes(facts))[0]] = True
    assert Sieve.fit(facts, is_arc).passes(facts)[corrected]


def test_few_pairs_get_the_vectors_that_they_would_among_many():
    generator, layer = torch.Generator().manual_seed(0), PathLayer(6, 4, source_labels=3, scale=2.0)
    for pairs in (0, 1, 30):
        inputs = (
            torch.randn(10, 6, generator=generator),
            torch.randint(-1, 10, (pairs, STEPS + 1), generator=generator),
            torch.randint(-1, 6, (pairs, STEPS), generator=generator),
            torch.randint(SHAPE_FEATURES, (pairs, 2 * STEPS + 1), generator=generator),
        )
        torch.testing.assert_close(layer.of_few(*inputs), layer(*inputs))
