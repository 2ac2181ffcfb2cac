import gc
import inspect
import json
import os
import shutil
from contextlib import closing
from types import SimpleNamespace

# Before NumPy and torch load. Every core has tests of its own, and spare threads would only spin.
os.environ.update(OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1", OMP_WAIT_POLICY="PASSIVE")

import pytest
from filelock import FileLock
from hypothesis import settings as property_settings
from hypothesis.internal.conjecture import providers

from g2g_core.conversion.preparation import prepare
from g2g_core.exchange.new_projects import create_project
from g2g_core.models.config import ENGLISH_ENCODER, Settings
from g2g_core.project.accounts import add_account
from g2g_core.project.backups import back_up, restore
from g2g_core.project.people import Person
from g2g_core.project.project import Project
from g2g_core.rounds.schedule import reserve_round
from g2g_core.rounds.steps import run_round
from tests import postgres
from tests.samples import demo, without_graphs

gc.set_threshold(100_000, 20, 100)  # as the command sets it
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

# `make test-quick` leaves out every test that uses one of these, except for one browser test.
SLOW_FIXTURES = {"browser", "serve", "new_postgresql", "convert_in_new_process", "kill_at_random"}  # other programs
SLOW_FIXTURES |= {"small_model", "advised", "real_encoder", "new_round", "train", "g2g"}  # training
QUICK_BROWSER_TEST = "test_a_keyboard_review_of_the_queue"


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: uses a slow fixture; set by conftest.py, never by hand")


@pytest.hookimpl(tryfirst=True)  # before `-m` selects
def pytest_collection_modifyitems(items):
    for item in items:
        on_postgresql = hasattr(item, "callspec") and item.callspec.params.get("database") == "postgresql"
        encodes = "tiny_encoder" in inspect.signature(item.function).parameters  # not merely through a project
        is_slow = on_postgresql or encodes or SLOW_FIXTURES.intersection(item.fixturenames)
        if is_slow and item.name != QUICK_BROWSER_TEST:
            item.add_marker("slow")


@pytest.fixture(scope="session", autouse=True)
def own_home(tmp_path_factory):
    os.environ["G2G_HOME"] = str(tmp_path_factory.mktemp("home"))
    os.environ["G2G_ANNOTATOR"] = "tester"
    os.environ["G2G_ENCODER"] = os.environ["G2G_HOME"] + "/no/encoder"  # so that none is downloaded by accident


@pytest.fixture(scope="session")
def built_once(tmp_path_factory):
    """Gives the folder of a name. The first process of the run to ask fills it with `build`, and the others wait."""
    own = tmp_path_factory.getbasetemp()
    shared = own.parent if "PYTEST_XDIST_WORKER" in os.environ else own

    def folder_of(name, build):
        folder, done = shared / f"shared-{name}", shared / f"shared-{name}.done"
        with FileLock(shared / f"shared-{name}.lock"):
            if not done.exists():
                shutil.rmtree(folder, ignore_errors=True)  # after a failed try
                folder.mkdir()
                build(folder)
                done.touch()
        return folder

    return folder_of


def _save_tiny_encoder(folder):
    import torch
    from transformers import RobertaConfig, RobertaModel, RobertaTokenizer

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


@pytest.fixture(scope="session")
def tiny_encoder(built_once):
    """A real RoBERTa with random weights and a window of 64 pieces."""
    return str(built_once("encoder", _save_tiny_encoder))


@pytest.fixture
def real_encoder():
    """The default one, which is downloaded on first use."""
    return ENGLISH_ENCODER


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


def _save_template(folder, settings, *, is_trained):
    source = without_graphs(demo()[:100])
    project = create_project(folder / "project", source, prepare(source, demo()[:50]), settings)
    with closing(project.database):
        if is_trained:
            run_round(project, reserve_round(project))
        back_up(project, folder / "backup.zip")


def _copy_of(template, folder, url):
    if url:
        restore(template / "backup.zip", folder, url)
        if (vectors := template / "project" / "vectors").exists():
            shutil.copytree(vectors, folder / "vectors")
    else:
        shutil.copytree(template / "project", folder)
    project = Project(folder)
    with closing(project.database):
        yield project


@pytest.fixture(scope="session")
def project_template(built_once, small):
    return built_once("project", lambda folder: _save_template(folder, small, is_trained=False))


@pytest.fixture(scope="session")
def trained_template(built_once, small):
    return built_once("trained", lambda folder: _save_template(folder, small, is_trained=True))


@pytest.fixture
def project(tmp_path, project_template, database):
    """100 demo sentences. The first 50 are parallel; the others have their first conversion."""
    yield from _copy_of(project_template, tmp_path / "project", database())


@pytest.fixture
def trained(tmp_path, trained_template, database):
    """The same project after one round."""
    yield from _copy_of(trained_template, tmp_path / "trained", database())


@pytest.fixture(scope="session")
def trained_backup(trained_template):
    return trained_template / "backup.zip"


@pytest.fixture
def new_round():
    """Runs a project's next round in this process, and gives its report."""
    return lambda project, request=None, **options: run_round(project, reserve_round(project, request), **options)


@pytest.fixture
def team(trained):
    """That project as each member of a team has it."""
    roles = {"lead": "lead", "judge": "adjudicator", "one": "annotator", "two": "annotator"}
    for name, role in roles.items():
        add_account(trained, name, role, None)
    return SimpleNamespace(**{name: trained.acting_as(Person(name, role)) for name, role in roles.items()})
