import pytest
from playwright.sync_api import sync_playwright

from g2g_core.conversion.preparation import prepare
from g2g_core.exchange.new_projects import create_project
from g2g_core.formats import conllu
from g2g_core.project import jobs
from g2g_core.rounds.schedule import ROUND, reserve_round
from tests.browser.chromium import FLAGS, installed_chromium
from tests.browser.driving import ForkedServer, be_patient

# With no GPU, drawing spinners and fades takes a quarter of the browser's time.
_NO_ANIMATIONS = """addEventListener("DOMContentLoaded", () => {
  const style = document.head.appendChild(document.createElement("style"));
  style.textContent = "*, ::before, ::after { animation: none !important; transition: none !important }";
})"""


@pytest.fixture(scope="package")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=installed_chromium(), args=FLAGS)


@pytest.fixture
def new_page(browser):
    """Each page is a visitor of its own. None may raise a script error or call on any other host."""
    contexts, problems = [], []

    def check(request):
        if not request.url.startswith(("http://127.0.0.1:", "https://127.0.0.1:", "data:", "blob:")):
            problems.append(request.url)

    def make():
        context = browser.new_context(viewport={"width": 1400, "height": 1000}, ignore_https_errors=True)
        context.add_init_script(_NO_ANIMATIONS)
        be_patient(context)
        context.on("weberror", lambda one: problems.append(one.error))
        context.on("request", check)
        contexts.append(context)
        return context.new_page()

    yield make
    for context in contexts:
        context.close()
    assert problems == []


@pytest.fixture
def page(new_page):
    return new_page()


@pytest.fixture
def serve():
    servers = []

    def start(project=None):
        servers.append(ForkedServer(project and project.folder).start())
        return servers[-1]

    yield start
    for server in servers:
        server.kill()


@pytest.fixture
def server(serve, trained):
    return serve(trained)


@pytest.fixture
def project_of(tmp_path, small):
    """A project in which the given CoNLL-U is both source and parallel set. No round trains."""

    def make(text, **options):
        sentences = conllu.parse(text)
        project = create_project(tmp_path / "own", sentences, prepare(sentences, sentences, **options), small)
        jobs.cancel(project, ROUND, reserve_round(project).job.id)  # or the server would start the first
        return project

    return make
