"""Starts rounds, on request or when one is due, and lists them.

A round is a job: it is reserved in the database here, and a worker or a new process runs `steps.run_round`.
"""

from collections.abc import Callable
from contextlib import suppress

from g2g_core.graphs.errors import G2GError
from g2g_core.project import jobs
from g2g_core.project.project import Project
from g2g_core.project.round_record import Report, Request
from g2g_core.store import audits, revisions, rounds, sentences
from g2g_core.store.records import TRAINED_ON
from g2g_core.store.rounds import Round as Round

ROUND = jobs.Kind(rounds.JOB_KIND, "The round", Request)
HANDFUL = 5  # of reviewed sentences, after which a project that began with nothing gets suggestions


def all_rounds(project: Project) -> list[Round]:
    """Oldest first, without the first conversion."""
    jobs.latest(project, ROUND)  # marks a round whose process has died
    with project.database.reading() as transaction:
        return rounds.all_rounds(transaction)[1:]


def latest_report(project: Project) -> tuple[int, Report] | None:
    """Of the round whose graphs are shown."""
    with project.database.reading() as transaction:
        shown = rounds.newest_published(transaction)
    return (shown, project.report(shown)) if shown else None


def reserve_round(project: Project, request: Request | None = None) -> Round:
    project.require(ROUND.role)
    return _reserve(project, request or Request())


def _reserve(project: Project, request: Request) -> Round:
    jobs.latest(project, ROUND)
    with project.database.writing() as transaction:
        if (last := rounds.last(transaction)).finished is None:
            raise G2GError(f"Round {last.id} is still training. Wait for it to finish.")
        counts = [sentences.count_by_status(transaction, corpus=corpus) for corpus in (True, False)]
        if not any(status in found for found in counts for status in TRAINED_ON):
            raise G2GError("There is nothing to train on yet. Correct and accept a few sentences in Review first.")
        rounds.add(transaction, jobs.add(transaction, ROUND, request))
        return rounds.last(transaction)


def start_round(project: Project, request: Request | None = None) -> int:
    reserved = reserve_round(project, request)
    jobs.launch(project, reserved.job.id)
    return reserved.id


def start_first_round(project: Project) -> None:
    """Starts one, unless one is published or training already, or there is nothing to train on."""
    if project.start:  # the lead decides when there is enough for a full one
        start_round_if_due(project)
    elif not any(one.state in ("published", "rolled back", "cancelled") for one in all_rounds(project)):
        with suppress(G2GError):
            jobs.launch(project, _reserve(project, Request()).job.id)


def start_round_if_due(project: Project) -> None:
    """Starts a full round if the plan's `auto_after` is reached, or else a quick one if that is due. Needs no role."""
    needed = project.plan.auto_after
    is_full = bool(needed) and _reviewed_since(project, lambda one: not is_quick(one)) >= needed
    if is_full or until_quick_round(project) == 0:
        with suppress(G2GError, OSError):
            jobs.launch(project, _reserve(project, Request(quick=not is_full)).job.id)


def is_quick(one: Round) -> bool:
    return Request.model_validate(one.job.request).quick


def until_quick_round(project: Project) -> int | None:
    """How many more sentences must be reviewed. None if no more come: after a full round, or a rollback."""
    if not project.start or not project.settings.recipe.read_source:
        return None
    made = [one for one in all_rounds(project) if one.state in ("published", "held back", "rolled back")]
    if not all(is_quick(one) and one.state == "published" for one in made):
        return None
    learned = len(project.report(made[-1].id).trained_on) if made else 0
    return max(0, max(HANDFUL, learned // 3) - _reviewed_since(project, lambda _: True))


def _reviewed_since(project: Project, counts: Callable[[Round], bool]) -> int:
    """The sentences reviewed since the start of the last round that `counts`, which may be round 0.

    The open audit's do not count, since no round learns from them.
    """
    with project.database.reading() as transaction:
        last = [one for one in rounds.all_rounds(transaction) if counts(one)][-1]
        return revisions.count_reviewed_since(transaction, last.started, without=audits.in_open_audit(transaction))
