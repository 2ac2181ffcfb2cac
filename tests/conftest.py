import json
import os
import shutil
from types import SimpleNamespace

import pytest
from hypothesis import settings as property_settings
from hypothesis.internal.conjecture import providers

from g2g_core.conversion.preparation import prepare
from g2g_core.exchange.new_projects import create_project
from g2g_core.models.config import Settings
from g2g_core.project.accounts import add_account
from g2g_core.project.backups import back_up, restore
from g2g_core.project.people import Person
from g2g_core.project.project import Project
from g2g_core.rounds.schedule import reserve_round
from tests import postgres
from tests.samples import demo, without_graphs

property_settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=100, database=None)
property_settings.load_profile("seeded")
# Hypothesis would also draw on the constants of whichever of our modules are loaded, which undoes the seed.
providers._get_local_constants = lambda: providers._local_constants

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
    os.environ["G2G_ENCODER"] = os.environ["G2G_HOME"] + "/no/encoder"  # so that none is downloaded by accident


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


@pytest.fixture(scope="session")
def new_postgresql():
    with postgres.server() as new_database:
        yield new_database


@pytest.fixture
def database(request):
    """Gives None, for SQLite. In a second run of a test marked `both_databases`, it gives a new database's URL."""
    return request.getfixturevalue("new_postgresql") if getattr(request, "param", "") == "postgresql" else lambda: None


def pytest_generate_tests(metafunc):
    if metafunc.definition.get_closest_marker("both_databases") and "database" in metafunc.fixturenames:
        metafunc.parametrize("database", ["sqlite", "postgresql"], indirect=True)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """`make test` runs two processes. Each has the same tests in the same order every time."""
    for item in items:
        item.add_marker(pytest.mark.xdist_group("browser" if item.path.parent.name == "browser" else "below"))


def _project(folder, settings, database=None):
    source = without_graphs(demo()[:100])
    return create_project(folder, source, prepare(source, demo()[:50]), settings, database=database)


@pytest.fixture
def project(tmp_path, small, database):
    """100 demo sentences. The first 50 are parallel; the others have drafts."""
    made = _project(tmp_path / "project", small, database())
    yield made
    made.database.close()


@pytest.fixture(scope="session")
def trained_backup(tmp_path_factory, small):
    from g2g_core.rounds.steps import run_round

    folder = tmp_path_factory.mktemp("trained")
    project = _project(folder / "project", small)
    run_round(project, reserve_round(project))
    back_up(project, folder / "backup.zip")
    return folder / "backup.zip"


@pytest.fixture
def trained(tmp_path, trained_backup, database):
    """The same project after one round."""
    restore(trained_backup, tmp_path / "trained", database())
    shutil.copytree(trained_backup.parent / "project" / "vectors", tmp_path / "trained" / "vectors")
    made = Project(tmp_path / "trained")
    yield made
    made.database.close()


@pytest.fixture
def team(trained):
    """That project as each member of a team has it."""
    roles = {"lead": "lead", "judge": "adjudicator", "one": "annotator", "two": "annotator"}
    for name, role in roles.items():
        add_account(trained, name, role, None)
    return SimpleNamespace(**{name: trained.acting_as(Person(name, role)) for name, role in roles.items()})
