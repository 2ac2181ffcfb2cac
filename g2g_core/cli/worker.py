"""Run the jobs that train parsers, apart from the web server."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from g2g_core.evaluation.experiments import COMPARISON, compare_on_project
from g2g_core.graphs.errors import G2GError
from g2g_core.llm.trial import DRAFTS, make_drafts
from g2g_core.project import jobs
from g2g_core.project.project import Project
from g2g_core.rounds.schedule import ROUND
from g2g_core.rounds.steps import all_steps
from g2g_core.store import jobs as stored
from g2g_core.store import properties

_WORK: dict[jobs.Kind[Any], jobs.Work[Any, object]] = {
    ROUND: all_steps,
    COMPARISON: compare_on_project,
    DRAFTS: make_drafts,
}
_SECONDS_BETWEEN_LOOKS = 2
_SECONDS_BETWEEN_SIGNS_OF_LIFE = 10


def run_job(project: Project, job_id: int) -> None:
    with project.database.reading() as transaction:
        job = stored.by_id(transaction, job_id)
    if not (kind := next((kind for kind in _WORK if job and kind.name == job.kind), None)):
        raise G2GError(f"This project has no job {job_id} for a worker.")
    project.follow_guideline()
    jobs.run(project, kind, job_id, _WORK[kind])


def work(project: Project, say: Callable[[str], None]) -> None:
    """Until interrupted. A job that fails records its cause, and the worker goes on."""
    leaving = threading.Event()
    announcer = threading.Thread(target=_announce, args=(project, leaving), daemon=True)
    announcer.start()
    try:
        while True:
            for kind in _WORK:
                try:
                    if (job := jobs.latest(project, kind)) and job.state == "waiting":
                        say(f"{kind.title} begins.")
                        run_job(project, job.id)
                        say(f"{kind.title} is done.")
                except Exception as error:
                    say(f"{type(error).__name__}: {error}")
            time.sleep(_SECONDS_BETWEEN_LOOKS)
    finally:
        leaving.set()
        announcer.join()


def _announce(project: Project, leaving: threading.Event) -> None:
    """Also while a job runs, or the server would take the next one upon itself."""

    def sign(seen: float) -> None:
        with suppress(G2GError), project.database.writing() as transaction:
            properties.WORKER.set(transaction, properties.Worker(machine=jobs.THIS_MACHINE, seen=seen))

    sign(time.time())
    while not leaving.wait(_SECONDS_BETWEEN_SIGNS_OF_LIFE):
        sign(time.time())
    sign(0)
