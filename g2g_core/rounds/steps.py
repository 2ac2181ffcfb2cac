"""A round from top to bottom. Each step takes frozen values and gives one.

Only the last changes the graphs, the queue or the guideline that people see, so a round that fails or is cancelled
leaves them as they were. `schedule` reserves the round and starts the process that runs this.
"""

from g2g_core.models.config import Progress, no_progress
from g2g_core.project import jobs
from g2g_core.project.jobs import Monitor
from g2g_core.project.project import Project
from g2g_core.project.round_record import Report, Request
from g2g_core.rounds.inputs import read_inputs
from g2g_core.rounds.prediction import convert, rank
from g2g_core.rounds.publication import publish
from g2g_core.rounds.schedule import ROUND
from g2g_core.rounds.training import score, train
from g2g_core.rounds.weighing import weigh
from g2g_core.store.rounds import Round


def all_steps(project: Project, request: Request, monitor: Monitor) -> Report:
    # inputs.py: a snapshot of the parallel set, the settings and the corpus's ids
    inputs = read_inputs(project, request, monitor)
    # training.py: a committee, which also learns from the opinions that are trusted, and its held-out scores
    trained = train(project, inputs, inputs.trusted, monitor)
    scored = score(inputs, trained, monitor)
    # weighing.py: weights for each outside opinion; if that changes which are trusted, all three steps once more
    weighed = weigh(inputs, trained, scored, monitor)
    if weighed.trusted != inputs.trusted:
        trained = train(project, inputs, weighed.trusted, monitor)
        scored = score(inputs, trained, monitor)
        weighed = weigh(inputs, trained, scored, monitor)
    # prediction.py: a graph for each unaccepted sentence, stored out of sight, and a new order for the queue
    converted = convert(project, inputs, trained, weighed, monitor)
    ranked = rank(project, inputs, weighed, converted, monitor)
    # publication.py: all of that is shown at once, unless the round is clearly worse than the one in use
    return publish(project, inputs, trained, scored, weighed, converted, ranked, monitor)


def run_round(project: Project, reserved: Round, *, progress: Progress = no_progress) -> Report:
    """Run a round that `reserve_round` has made. If it fails, the cause is recorded and nothing else changes."""
    return jobs.run(project, ROUND, reserved.job.id, all_steps, progress)
