"""A round from top to bottom. Each step takes frozen values and gives one; only the last changes what is shown."""

from g2g_core.models.config import Progress, no_progress
from g2g_core.project import jobs
from g2g_core.project.jobs import Monitor
from g2g_core.project.project import Project
from g2g_core.project.round_record import Report, Request
from g2g_core.rounds.inputs import gather
from g2g_core.rounds.prediction import convert, rank
from g2g_core.rounds.publication import publish
from g2g_core.rounds.schedule import ROUND
from g2g_core.rounds.training import score, train, weigh
from g2g_core.store.rounds import Round


def all_steps(project: Project, request: Request, monitor: Monitor) -> Report:
    gathered = gather(project, request, monitor)
    trained = train(project, gathered, monitor)
    scored = score(gathered, trained, monitor)
    weighed = weigh(gathered, trained, scored, monitor)
    converted = convert(project, gathered, scored, weighed, monitor)
    ranked = rank(project, gathered, weighed, converted, monitor)
    return publish(project, gathered, trained, scored, weighed, converted, ranked, monitor)


def run_round(project: Project, reserved: Round, *, progress: Progress = no_progress) -> Report:
    """Run a round that `reserve_round` has made. If it fails, the cause is recorded and nothing else changes."""
    return jobs.run(project, ROUND, reserved.job.id, all_steps, progress)
