"""Start rounds and follow them. The training itself is in `training`, which runs in a process of its own."""

import subprocess
import sys
import threading
import time
from contextlib import suppress

from filelock import FileLock, Timeout
from pydantic import BaseModel

from g2g_core.graphs.errors import G2GError
from g2g_core.metrics.error_rates import ErrorRates
from g2g_core.metrics.label_agreement import Confusion, by_label
from g2g_core.models.settings import Settings
from g2g_core.store import rounds, sentences
from g2g_core.store.records import TRAINED_ON, Round
from g2g_core.workflow.project import Project

_SECONDS_TO_START = 120
STOPPED = "The round was stopped before it finished."


class Report(BaseModel):
    """What a published round records about itself."""

    settings: Settings = Settings()
    started_from: int | None = None  # the round whose parsers it went on training
    trained_on: list[int] = []  # revisions
    held_out: list[int] = []  # revisions
    converted: int = 0
    scores: dict[str, dict[str, float]] = {}  # on the held-out sentences, root arcs left out
    interval: tuple[float, float] | None = None  # of the committee's LF
    error_rates: ErrorRates | None = None  # on the held-out sentences
    confusion: list[tuple[str, str, int]] = []  # between the two members, on the converted sentences

    @property
    def confusion_counts(self) -> Confusion:
        return {(first, second): count for first, second, count in self.confusion}

    @property
    def agreement(self) -> dict[str, float]:
        return {label: counts.f1 for label, counts in by_label(self.confusion_counts).items()}


def training_lock(project: Project) -> FileLock:
    """Held by whichever process trains. The system frees it if that process dies."""
    return FileLock(project.folder / "training.lock")


def is_held(lock: FileLock) -> bool:
    try:
        with lock.acquire(blocking=False):
            return False
    except Timeout:
        return True


def all_rounds(project: Project) -> list[Round]:
    """Oldest first, without the drafts. A round whose process has died is marked as failed."""
    with project.database.reading() as transaction:
        found = rounds.all_rounds(transaction)
    last = found[-1]
    should_be_running = last.state == "running" or (
        last.state == "waiting" and time.time() - last.started > _SECONDS_TO_START
    )
    if should_be_running and not is_held(training_lock(project)):
        with project.database.writing() as transaction:
            rounds.fail(transaction, last.id, STOPPED)
            found = rounds.all_rounds(transaction)
    return found[1:]


def latest_report(project: Project) -> tuple[int, Report] | None:
    published = [one for one in all_rounds(project) if one.state == "published"]
    return (published[-1].id, Report.model_validate(published[-1].report)) if published else None


def reserve_round(project: Project) -> int:
    all_rounds(project)  # clears a dead round out of the way
    with project.database.writing() as transaction:
        last = rounds.all_rounds(transaction)[-1]
        if last.finished is None:
            raise G2GError(f"Round {last.id} is still training. Wait for it to finish.")
        counts = [sentences.count_by_status(transaction, corpus=corpus) for corpus in (True, False)]
        if not any(status in found for found in counts for status in TRAINED_ON):
            raise G2GError("There is nothing to train on yet. Correct and accept a few sentences in Review first.")
        return rounds.add_waiting(transaction)


def in_background(project: Project, *arguments: str) -> subprocess.Popen[bytes]:
    """Run a `g2g` command, with its output in the project's log."""
    with (project.folder / "background.log").open("ab") as log:
        command = [sys.executable, "-m", "g2g_core.cli", *arguments]
        return subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)


def start_round(project: Project) -> int:
    round_id = reserve_round(project)
    process = in_background(project, "train", str(project.folder), "--reserved-round", str(round_id))

    def watch() -> None:
        if process.wait():
            with project.database.writing() as transaction:
                rounds.fail(transaction, round_id, STOPPED)

    threading.Thread(target=watch, daemon=True).start()
    return round_id


def start_first_round(project: Project) -> None:
    """Unless one is published or training already, or there is nothing to train on."""
    if latest_report(project) is None:
        with suppress(G2GError):
            start_round(project)
