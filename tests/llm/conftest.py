import shutil
from contextlib import closing
from functools import partial

import pytest

from g2g_core.llm import asking, trial
from g2g_core.llm.client import Server
from g2g_core.project import jobs
from g2g_core.project.project import Project
from tests.llm import stand_in
from tests.samples import demo


def gold(number):
    return demo()[number - 1].graph


def ask(project, url, *, key="", count=50, limit=10**7, name="big"):
    server = Server(url, name, key)
    job_id = jobs.reserve(project, asking.ASKING, asking.request_for(project, server, count, limit))
    return " ".join(jobs.run(project, asking.ASKING, job_id, partial(asking.ask, server)))


@pytest.fixture(scope="session")
def ready_template(built_once, trained_template):
    def build(folder):
        project = Project(shutil.copytree(trained_template / "project", folder / "project"))
        with closing(project.database):
            jobs.run(project, trial.DRAFTS, trial.reserve_drafts(project), trial.make_drafts)

    return built_once("ready", build)


@pytest.fixture
def ready(tmp_path, ready_template):
    """`trained`, with the trial's drafts."""
    project = Project(shutil.copytree(ready_template / "project", tmp_path / "ready"))
    with closing(project.database):
        yield project


@pytest.fixture
def oracle():
    """A server whose model knows the demo's graphs."""
    with stand_in.serving(stand_in.knowing(gold)) as server:
        yield server
