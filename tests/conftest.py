import json
import os
import shutil

import pytest
from hypothesis import settings as property_settings

from g2g_core.models.settings import Settings
from g2g_core.workflow.importing import create_project
from g2g_core.workflow.preparation import prepare
from g2g_core.workflow.project import Project
from g2g_core.workflow.rounds import reserve_round
from tests.samples import demo, without_graphs

property_settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=100, database=None)
property_settings.load_profile("seeded")

SMALL = {
    "input_units": 48,
    "lstm_layers": 1,
    "lstm_units": 16,
    "arc_units": 16,
    "label_units": 8,
    "pair_units": 32,
    "first_stage_sentences": 40,
    "first_stage_epochs": 1,
    "tsft_epochs": 1,
    "batch_words": 100,
    "epochs": 8,
    "most_epochs": 8,
}
SMALL_OPTIONS = [part for name, value in SMALL.items() for part in ("--set", f"{name}={json.dumps(value)}")]


@pytest.fixture(scope="session", autouse=True)
def own_home(tmp_path_factory):
    os.environ["G2G_HOME"] = str(tmp_path_factory.mktemp("home"))
    os.environ["G2G_ANNOTATOR"] = "tester"


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    """A real RoBERTa with random weights and a window of 64 pieces."""
    import torch
    from transformers import RobertaConfig, RobertaModel, RobertaTokenizer

    folder = tmp_path_factory.mktemp("encoder")
    tokenizer = RobertaTokenizer().train_new_from_iterator([sentence.text for sentence in demo()], vocab_size=1200)
    tokenizer.save_pretrained(folder)
    config = RobertaConfig(
        vocab_size=len(tokenizer),
        hidden_size=32,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=64,
        max_position_embeddings=66,
    )
    torch.manual_seed(0)
    RobertaModel(config).save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="session")
def small(tiny_encoder):
    return Settings(encoder=tiny_encoder, overrides=SMALL)


def _project(folder, settings):
    source = without_graphs(demo()[:100])
    return create_project(folder, source, prepare(source, demo()[:50]), settings)


@pytest.fixture
def project(tmp_path, small):
    """100 demo sentences. The first 50 are parallel; the others have drafts."""
    return _project(tmp_path / "project", small)


@pytest.fixture(scope="session")
def trained_folder(tmp_path_factory, small):
    from g2g_core.workflow.training import run_round

    project = _project(tmp_path_factory.mktemp("trained") / "project", small)
    run_round(project, reserve_round(project))
    project.database.close()
    return project.folder


@pytest.fixture
def trained(tmp_path, trained_folder):
    """The same project after one round."""
    return Project(shutil.copytree(trained_folder, tmp_path / "trained"))
