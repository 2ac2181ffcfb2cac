import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

from g2g_core.conversion.guidelines import load_guideline
from g2g_core.conversion.pipeline import Pipeline
from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.graph import Graph
from g2g_core.graphs.guideline import induce_guideline
from g2g_core.graphs.pair import Pair
from g2g_core.graphs.sentence import Sentence
from g2g_core.graphs.validation import violations
from g2g_core.metrics.scores import score_graphs
from g2g_core.models.biaffine import stages
from g2g_core.models.config import Settings
from g2g_core.models.converter_folder import load_committee, save_committee
from g2g_core.models.encoder import frozen
from g2g_core.models.encoder.frozen import FrozenEncoder
from g2g_core.models.features import Vocabulary, word_features
from g2g_core.models.first_conversion import first_converter
from g2g_core.models.kinds import make_settings
from g2g_core.models.switching_table import SwitchingTable
from g2g_core.models.templates import Filler, Templates
from g2g_core.models.training import train_committee
from tests.samples import TO_GRAPH, demo_pairs, easy_demo, pair_of

SDG = load_guideline("sdg")
TEST = demo_pairs(400)


@pytest.fixture
def train(tmp_path, small):
    def run(parallel=None, corpus=None, guideline=SDG, overrides=(), options=(), **choices):
        settings = small.model_copy(update=choices | {"overrides": small.overrides | dict(overrides)})
        parallel, corpus = parallel or demo_pairs(0, 60), corpus or demo_pairs()
        return train_committee(
            parallel, corpus, guideline=guideline, settings=settings, cache=tmp_path, **dict(options)
        )

    return run


def lf(committee, pairs=TEST):
    return score_graphs(
        ((p.target, q.graph) for p, q in zip(pairs, committee.predict(pairs), strict=True)), root=False
    ).labelled.f1


def test_real_roberta_beats_switched_labels_by_far(real_encoder, tmp_path):
    parallel = demo_pairs(0, 200)
    settings = Settings(encoder=real_encoder, overrides={"epochs": 8, "most_epochs": 8, "first_stage_sentences": 100})
    committee = train_committee(parallel, parallel, guideline=SDG, settings=settings, cache=tmp_path)
    table = SwitchingTable(parallel)
    assert (
        lf(committee)
        > score_graphs(((pair.target, table.likeliest(pair)) for pair in TEST), root=False).labelled.f1 + 8
    )


def test_on_an_easy_task_plain_sentences_skip_the_encoder_and_old_ones_are_only_rehearsed(train, tmp_path, monkeypatch):
    easy = [TO_GRAPH.paired(one, one) for one in easy_demo()]
    guideline, others = induce_guideline(easy), easy[300:]
    save_committee(train(easy[:290], easy, guideline), TO_GRAPH, tmp_path / "saved")
    pipeline = Pipeline(*load_committee(tmp_path / "saved", tmp_path))
    whole, encoded, vectors = pipeline.predict(others), [], FrozenEncoder.vectors
    with monkeypatch.context() as patch:
        patch.setattr(FrozenEncoder, "vectors", lambda self, some, _: encoded.extend(some) or vectors(self, some))
        quick = list(pipeline.convert(others))
    assert 0 < len(encoded) < 0.7 * len(others)
    assert sum(pair.target != one.graph for pair, one in zip(quick, whole, strict=True)) <= 1
    assert all(len(one.members) == 3 for one in whole)  # a round hears every parser
    assert not train().plain_cases(TEST)  # SDG is not easy

    fresh, learned, fit = {pair.sentence.forms for pair in easy[290:300]}, [], stages.fit
    monkeypatch.setattr(stages, "_LEAST_REHEARSED", 50)
    monkeypatch.setattr("g2g_core.models.training._LEAST_TO_REHEARSE", 300)
    monkeypatch.setattr(stages, "fit", lambda *given, **more: learned.append(given[1]) or fit(*given, **more))
    later = train(easy[:300], easy, guideline, options={"earlier": pipeline.committee, "fresh": fresh})
    assert [(len(items), fresh <= {item.words for item in items}) for items in learned] == [(60, True)] * 2
    assert lf(later, others) > 98


def test_output_depends_on_the_seed_and_never_on_the_answers(train):
    blind = [Pair(pair.sentence, pair.source) for pair in demo_pairs()]
    first = list(train().predict(TEST))
    assert list(train(corpus=blind).predict(blind[400:])) == first
    assert list(train(seed=1).predict(TEST)) != first


@pytest.mark.parametrize("preset", ["fast", "paper"])
def test_a_saved_committee_gives_the_same_valid_graphs(train, tmp_path, preset):
    committee = train(
        preset=preset,
        method="ls+gglt" if preset == "paper" else "ls+gglt+linear",
        overrides={"epochs": 2, "most_epochs": 2},
    )
    predictions = list(committee.predict(TEST))
    for pair, prediction in zip(TEST, predictions, strict=True):
        for graph in (prediction.graph, *prediction.members.values()):
            assert violations(pair.with_target(graph), SDG) == []
    save_committee(committee, TO_GRAPH, tmp_path / "saved")
    assert {path.suffix for path in (tmp_path / "saved").iterdir()} == {".json", ".safetensors"}
    assert list(load_committee(tmp_path / "saved", tmp_path)[0].predict(TEST)) == predictions
    with pytest.raises(G2GError, match="holds other files"):
        save_committee(committee, TO_GRAPH, tmp_path)


def test_the_paper_preset_resumes_to_the_same_weights(train, tmp_path):
    def run(**options):
        short = {"epochs": 3, "most_epochs": 3}
        return train(demo_pairs(0, 15), method="ls", preset="paper", overrides=short, options=options)

    def interrupt(step, done):
        if done > 0.7:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run(checkpoints=tmp_path / "checkpoints", progress=interrupt)
    shares = []
    resumed = run(checkpoints=tmp_path / "checkpoints", progress=lambda step, done: shares.append(done))
    assert not any(0.21 < share < 0.45 or share < 0.19 for share in shares)
    unbroken = run().members["LS"].parser.state_dict()
    assert all(
        torch.equal(weight, unbroken[name]) for name, weight in resumed.members["LS"].parser.state_dict().items()
    )


def test_a_new_label_works_after_a_warm_start(train):
    def renamed(pair):
        return pair.with_target(
            Graph.of(arc._replace(label="mSTOP") if arc.label == "mPUNC" else arc for arc in pair.target)
        )

    guideline = SDG.with_labels(["mSTOP"])
    options = {"earlier": train()}
    later = train(
        list(map(renamed, demo_pairs(0, 60))), guideline=guideline, overrides={"warm_share": 0.5}, options=options
    )
    assert "mSTOP" in {arc.label for prediction in later.predict(TEST) for arc in prediction.graph}
    assert lf(later, list(map(renamed, TEST))) > 55


def test_a_sentence_longer_than_the_window_is_converted_whole(train):
    words = tuple(word for pair in demo_pairs(0, 12) for word in pair.sentence.words)
    tree = Graph.of((node - 1, node, "dep") for node in range(1, len(words) + 1))
    long = Pair(Sentence(words=words, tree=tree), tree)
    [prediction] = train().predict([long])
    assert len(words) > 150
    assert violations(long.with_target(prediction.graph), SDG) == []


def test_graphs_with_several_tops_and_loose_words_serve_as_source_and_target(train):
    def loose(pair):
        def keep(graph):
            content = [arc for arc in graph if pair.sentence.word(arc.dependent).upos not in ("PUNCT", "DET")]
            tops = [(0, node, "top") for node, word in enumerate(pair.sentence.words, 1) if word.upos == "VERB"]
            return Graph.of([arc for arc in content if arc.head] + tops)

        return Pair(pair.sentence, keep(pair.target), keep(pair.source))

    parallel, test = list(map(loose, demo_pairs(0, 100))), list(map(loose, TEST))
    committee = train(parallel, parallel, induce_guideline(parallel))
    graphs = [prediction.graph for prediction in committee.predict(test)]
    assert any(len(graph.outgoing()[0]) > 1 for graph in graphs)
    assert sum(len(graph.incoming()) < len(pair.sentence.words) for graph, pair in zip(graphs, test, strict=True)) > 35
    assert lf(committee, test) > 55


def test_templates_are_induced_for_any_names():
    def phrase(marker, label):
        return pair_of("sat V 0 top 0:top", f"{marker} P 3 k 3:k", f"it N 1 mod 1:mod:{label}")

    joined = pair_of("sat V 0 top 0:top", "out P 4 k 4:k", "of P 2 glue 2:glue", "it N 1 mod 1:mod:out_of")
    templates = Templates.induce([phrase(word, word) for word in ("on", "by", "in")] + [joined, phrase("at", "poss")])
    assert "mod:[word]" in {arc.label for arc in templates.abstract(joined)}
    assert "mod:poss" in {arc.label for arc in templates.abstract(phrase("at", "poss"))}
    assert Filler(templates, phrase("Under", "x")).fill("mod:[word]", 3) == "mod:under"
    assert Filler(templates, joined).fill("mod:[word]", 4) == "mod:out_of"
    assert Filler(templates, phrase("|", "x")).fill("mod:[word]", 3) == "mod"


def test_vectors_of_another_make_are_never_read_and_nothing_is_reported(tiny_encoder, tmp_path, monkeypatch):
    words = [demo_pairs(0, 1)[0].sentence.forms]

    def vectors():
        return FrozenEncoder(tiny_encoder, layers=2, cache=tmp_path).vectors(words)[0]

    with monkeypatch.context() as earlier:
        earlier.setattr(frozen, "_VERSION", 1)
        earlier.setattr(FrozenEncoder, "_encode", lambda *_: [np.zeros((len(words[0]), 32), dtype=np.float16)])
        assert not vectors().any()
    in_int8 = vectors()
    monkeypatch.setattr(frozen, "gpu", lambda: torch.device("cpu"))  # a GPU's path, with no GPU
    assert 0 < np.abs(vectors() - in_int8).max() < 0.05 and len(list(tmp_path.iterdir())) == 3

    (home := tmp_path / "home").mkdir()
    command = [sys.executable, "-c", "import g2g_core.models.encoder.int8"]
    subprocess.run(command, env={"HOME": str(home)}, check=True, cwd=Path(__file__).parents[2])
    assert not list(home.iterdir())


def test_vectors_do_not_depend_on_the_batch_and_a_damaged_cache_rebuilds(tiny_encoder, tmp_path):
    sentences = [pair.sentence.forms for pair in demo_pairs(0, 80)]
    together = FrozenEncoder(tiny_encoder, layers=2, cache=tmp_path / "a").vectors(sentences)
    alone = FrozenEncoder(tiny_encoder, layers=2, cache=tmp_path / "b")
    assert all(
        np.array_equal(alone.vectors([words])[0], vectors) for words, vectors in zip(sentences, together, strict=True)
    )
    for path in (tmp_path / "a").rglob("*.sqlite"):
        path.write_bytes(b"x" * 5000)
    again = FrozenEncoder(tiny_encoder, layers=2, cache=tmp_path / "a").vectors(sentences)
    assert all(map(np.array_equal, again, together))


def test_a_relative_encoder_folder_is_stored_whole(tiny_encoder, monkeypatch):
    monkeypatch.chdir(Path(tiny_encoder).parent)
    assert make_settings(encoder=Path(tiny_encoder).name).encoder == tiny_encoder
    assert make_settings(encoder="some/hub-name").encoder == "some/hub-name"


@pytest.mark.parametrize("kind", ["mt5", "xlnet"])
def test_an_encoder_of_another_kind_is_refused(kind, tiny_encoder, tmp_path):
    from transformers import AutoConfig, AutoModel, AutoTokenizer

    sizes = {"num_layers": 1, "d_ff": 8} if kind == "mt5" else {"n_layer": 1, "d_inner": 8, "n_head": 2}
    AutoModel.from_config(AutoConfig.for_model(kind, vocab_size=1200, d_model=8, **sizes)).save_pretrained(tmp_path)
    AutoTokenizer.from_pretrained(tiny_encoder).save_pretrained(tmp_path)
    with pytest.raises(G2GError, match=f"of the kind “{kind}”"):
        FrozenEncoder(str(tmp_path), layers=1, cache=tmp_path / "cache").vectors([("Hello",)])


def test_a_project_gets_its_drafts_without_torch(tmp_path):
    code = """import sys, g2g_core.models.converter_folder
from g2g_core.exchange.new_projects import open_demo
sys.exit(not open_demo().guideline.constraints or 'torch' in sys.modules)"""
    assert subprocess.run([sys.executable, "-c", code], env=os.environ | {"G2G_HOME": str(tmp_path)}).returncode == 0


def test_drafts_obey_the_guideline_and_beat_switched_labels():
    parallel = demo_pairs(0, 100)
    drafts, table = list(first_converter(parallel, SDG)(TEST)), SwitchingTable(parallel)
    assert not any(violations(pair.with_target(one.graph), SDG) for pair, one in zip(TEST, drafts, strict=True))
    switched = score_graphs(((pair.target, table.likeliest(pair)) for pair in TEST), root=False)
    linear = score_graphs(((pair.target, one.graph) for pair, one in zip(TEST, drafts, strict=True)), root=False)
    assert linear.labelled.f1 > switched.labelled.f1 + 5
    assert any(one.options for one in drafts)
    tree_rules = SDG.for_layer("tree")
    odd = [replace(one, source=Graph(one.target.arcs[2:])) for one in TEST] + [Pair(TEST[0].sentence, Graph())]
    for pair, one in zip(odd, first_converter(parallel[:1], tree_rules)(odd), strict=True):
        assert violations(pair.with_target(one.graph), tree_rules) == []


@pytest.mark.parametrize(
    "choices",
    [
        {"method": "tsft"},
        {"overrides": {"epoch": 1}},
        {"overrides": {"epochs": 0}},
        {"seed": -1},
        {"method": "ls+ls"},
        {"method": "ls+"},
    ],
)
def test_bad_settings_are_refused(choices):
    with pytest.raises(G2GError):
        make_settings(**choices)


def test_epochs_that_the_user_sets_are_also_the_ceiling():
    assert make_settings(overrides={"epochs": 2}).recipe.most_epochs == 2
    assert make_settings(overrides={"epochs": 2, "most_epochs": 9}).recipe.most_epochs == 9


def test_a_vocabulary_numbers_the_features_and_labels_that_it_knows():
    vocabulary = Vocabulary().extended(demo_pairs(0, 5), [])
    known, labels = vocabulary.features, vocabulary.source_labels
    for pair in demo_pairs(5, 60):
        features, counts, arcs = vocabulary.featurise(pair)
        by_node = [own.tolist() for own in np.split(features, counts.cumsum()[:-1])]
        assert by_node == [[known[name] for name in names if name in known] for names in word_features(pair)]
        assert arcs[:, 2].tolist() == [labels.get(a.label) or labels.get(a.label.split(":")[0], 0) for a in pair.source]
