"""The paper's equations, against direct computation."""

import random
from collections import Counter

import pytest
import torch

from g2g_core.conversion.guidelines import load_guideline
from g2g_core.graphs.graph import Graph
from g2g_core.graphs.guideline import Guideline
from g2g_core.models.biaffine import stages as biaffine_stages
from g2g_core.models.biaffine.batches import Arcs, Item, make_batch
from g2g_core.models.biaffine.parser import Biaffine, Transferred, score_all_pairs
from g2g_core.models.switching_table import SwitchingTable
from g2g_core.models.training import train_committee
from tests.samples import demo_pairs, pair_of


def randomised(module):
    generator = torch.Generator().manual_seed(0)
    for weight in module.parameters():
        weight.data = torch.randn(weight.shape, generator=generator)
    return module


def direct(x, y, U, W, b):
    return torch.stack([x @ U[channel] @ y + W[channel] @ torch.cat([x, y]) + b[channel] for channel in range(len(b))])


def subject(label):
    return pair_of(f"Ann PROPN 2 nsubj 2:{label}", "ran VERB 0 root 0:ROOT")


def test_switching_probabilities_count_only_arcs_in_both_layers():
    moved = pair_of("Ann PROPN 2 nsubj 0:ROOT", "ran VERB 0 root 1:PAT")
    table = SwitchingTable([subject("AGT")] * 3 + [subject("EXP"), moved])
    assert table.probabilities(("VERB", "PROPN", "nsubj")) == {"AGT": 0.75, "EXP": 0.25}
    assert table.probabilities(("VERB", "NOUN", "nsubj")) == {"nsubj": 1}
    rng = random.Random(0)
    drawn = Counter(table.sample(moved, rng).arcs[0].label for _ in range(4000))
    assert drawn["EXP"] / 4000 == pytest.approx(0.25, abs=0.02)


def test_the_biaffine_scorer():
    x, y = torch.randn(2, 200, 4)
    labels, arcs = randomised(Biaffine(4, 3)), randomised(Biaffine(4, 1))
    assert torch.allclose(labels(x, y)[150], direct(x[150], y[150], *labels.weights()), atol=1e-4)
    assert torch.allclose(
        score_all_pairs(arcs, x[None], y[None])[0, 3, 7], direct(x[3], y[7], *arcs.weights()), atol=1e-4
    )


def test_linear_transfer():
    scorer = randomised(Transferred(Biaffine(4, 3), 5))
    U_s, W_s, b_s = scorer.source.weights()
    U_t = (U_s.permute(1, 2, 0) @ scorer.V_u.T).permute(2, 0, 1)
    W_t = (W_s.T @ scorer.V_w.T).T
    x, y = torch.randn(2, 1, 4)
    assert torch.allclose(scorer.weights()[0], U_t, atol=1e-5)
    assert torch.allclose(scorer(x, y)[0], direct(x[0], y[0], U_t, W_t, scorer.V_w @ b_s), atol=1e-4)


@pytest.fixture
def stages(monkeypatch, tmp_path, small):
    """Train one member, and give its weights before and after each stage, and whether that stage read the source."""

    def run(**choices):
        seen = []
        fit = biaffine_stages.fit

        def watched(parser, items, *arguments, **options):
            before = {name: weight.clone() for name, weight in parser.named_parameters()}
            fit(parser, items, *arguments, **options)
            after = {name: weight.clone() for name, weight in parser.named_parameters()}
            seen.append((before, after, parser.reader is not None or items[0].source is not None))

        monkeypatch.setattr(biaffine_stages, "fit", watched)
        settings = small.model_copy(update=choices | {"overrides": small.overrides | {"epochs": 1, "most_epochs": 1}})
        train_committee(
            demo_pairs(0, 20), demo_pairs(), guideline=load_guideline("sdg"), settings=settings, cache=tmp_path
        )
        return seen

    return run


@pytest.mark.parametrize("preset", ["fast", "paper"])
@pytest.mark.parametrize("freeze", ["biaffine", "all"])
def test_gglt_keeps_its_frozen_weights(stages, preset, freeze):
    (_, source, first_reads_source), (before, after, second_reads_source) = stages(
        method="gglt", preset=preset, freeze=freeze
    )
    same = {name for name in source if torch.equal(source[name], after[name.replace("_scorer.", "_scorer.source.")])}
    assert same == {name for name in source if freeze == "all" or "_scorer." in name}
    assert not torch.equal(before["label_scorer.V_u"], after["label_scorer.V_u"])
    assert (first_reads_source, second_reads_source) == (False, preset == "fast")


def test_tsft_keeps_only_the_encoder(stages):
    (_, first, _), (second, _, _) = stages(method="tsft", preset="paper")
    same = {name for name in first if torch.equal(first[name], second[name])}
    assert same == {name for name in first if name.startswith("encoder.")} != set()


def test_ls_goes_on_from_its_first_stage_and_dft_has_none(stages):
    (_, first, _), (second, _, _) = stages(method="ls")
    assert all(torch.equal(first[name], second[name]) for name in first if not name.startswith("label_scorer"))
    assert len(stages(method="dft")) == 1


def test_the_ensemble_averages_arc_and_label_scores(small, tmp_path):
    small = small.model_copy(update={"method": "ls+gglt"})
    free = Guideline(name="no rules", root_label="")
    committee = train_committee(demo_pairs(0, 40), demo_pairs(), guideline=free, settings=small, cache=tmp_path)
    differences = 0
    for pair in demo_pairs(40, 50):
        words = pair.sentence.forms
        item = Item(words, committee.encoder.vectors([words])[0], committee.vocabulary.featurise(pair))
        batch = make_batch([item], torch.device("cpu"))
        ls, gglt = (member.parser for member in committee.members.values())
        with torch.no_grad():
            one, other = ls(batch), gglt(batch)
            arcs = Arcs(*((one.arcs + other.arcs) / 2 >= 0).nonzero().T)
            best = ((ls.label_scores(batch, one, arcs) + gglt.label_scores(batch, other, arcs)) / 2).argmax(dim=1)
        labels = [ls.labels[number] for number in best]
        [prediction] = committee.predict([pair])
        assert prediction.graph == Graph.of(zip(arcs.head.tolist(), arcs.dependent.tolist(), labels, strict=True))
        differences += len(prediction.disputed_words())
    assert differences
