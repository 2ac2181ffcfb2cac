"""What spares work must not change what is learned."""

import numpy as np
import torch
from scipy.special import log_softmax

from g2g_core.models.biaffine.parser import PathLayer
from g2g_core.models.config import Settings
from g2g_core.models.features import SHAPE_FEATURES, STEPS
from g2g_core.models.linear import inner_loops
from g2g_core.models.linear.features import PRUNING_TEMPLATES, TEMPLATES
from g2g_core.models.linear.parser import CandidatePruner, LinearParser
from g2g_core.models.member import Batch, ModelConfig
from tests.samples import demo_pairs


def near(pairs):
    batch = Batch(pairs)
    places = batch.atom_table.near_pairs()
    return batch.atom_table.atoms(places), batch.gold_labels([])[tuple(places.T)] == -1


def test_the_sieve_spares_most_pairs_and_one_arc_lets_its_like_through():
    (atoms, is_arc), (unseen, is_unseen_arc) = near(demo_pairs(0, 300)), near(demo_pairs(300))
    pruner = CandidatePruner.fit(atoms, is_arc)
    passes = pruner.passes(unseen)
    assert pruner.passes(atoms)[is_arc].all() and passes.mean() < 0.4 and passes[is_unseen_arc].mean() > 0.99
    features = inner_loops.list_features(unseen, PRUNING_TEMPLATES)[0].reshape(len(passes), -1)
    assert (passes != np.isin(features, pruner.barren).any(axis=1)).all()
    is_arc[corrected := np.flatnonzero(~pruner.passes(atoms))[0]] = True
    assert CandidatePruner.fit(atoms, is_arc).passes(atoms)[corrected]


def test_a_label_scores_the_sum_of_its_saved_weights():
    labels = tuple(sorted({arc.label for pair in demo_pairs() for arc in pair.target}))
    parser = LinearParser.train(ModelConfig(Settings(), labels, None), Batch(demo_pairs(0, 60)), lambda _: None)
    saved, batch = parser.save(), Batch(demo_pairs(60, 65))
    table = np.zeros((len(saved["features"]), len(labels)))
    table[np.repeat(np.arange(len(table)), np.diff(saved["row_starts"])), saved["labels"]] = saved["weights"]
    features, starts = inner_loops.list_features(
        batch.atom_table.atoms(arcs := batch.gold_arcs(labels)[:, :3]), TEMPLATES
    )
    rows = dict(zip(saved["features"].tolist(), table, strict=True))
    sums = [sum(rows.get(one, 0) for one in own.tolist()) for own in np.split(features, starts[1:-1])]
    np.testing.assert_allclose(parser.scores(batch).labels(arcs), log_softmax(sums, axis=1), atol=1e-4)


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
