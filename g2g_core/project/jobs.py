"""Long work on a project: reserve a job, run it here or in the background, follow it, cancel it.

A job's progress, log and heartbeat are in the database, where every page and process can see them.
"""

import errno
import logging
import platform
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Generic, Self, TypeVar

from filelock import FileLock, Timeout
from pydantic import BaseModel, TypeAdapter

from g2g_core.graphs.errors import G2GError
from g2g_core.models.config import Progress, no_progress
from g2g_core.project.project import Project
from g2g_core.store import jobs, properties
from g2g_core.store.accounts import Role
from g2g_core.store.database import Database, Transaction
from g2g_core.store.jobs import Job as Job

Request = TypeVar("Request")
Result = TypeVar("Result")
Work = Callable[[Project, Request, "Monitor"], Result]  # it ends with `Monitor.finish`

THIS_MACHINE = platform.node()
STOPPED = "It was stopped before it finished."
_SECONDS_TO_START = 120
_SECONDS_OF_SILENCE = 60  # after which a process on another machine counts as dead
_SECONDS_BETWEEN_UPDATES = 1.0


@dataclass(frozen=True)
class Kind(Generic[Request]):
    """A project runs one job of a kind at a time."""

    name: str  # as it is stored
    title: str  # as the subject of a message
    request: type[Request]
    role: Role = "lead"  # who may start and cancel one


class Monitor:
    """Stores a running job's progress. It is called as a `Progress`, and raises once the job is cancelled."""

    def __init__(self, database: Database, job_id: int, title: str, also: Progress) -> None:
        self._database, self._job_id, self._also = database, job_id, also
        self._ended_error = G2GError(f"{title} was cancelled, or given up for dead. Nothing was changed.")
        self._step, self._done, self._shown = "", 0.0, 0.0
        self.log: list[tuple[float, str]] = []
        self._ended, self._leaving = threading.Event(), threading.Event()
        self._lock = threading.Lock()
        self._thread = threading.Thread(target=self._beat, daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._leaving.set()
        self._thread.join()

    def __call__(self, step: str, done: float) -> None:
        if self._ended.is_set():
            raise self._ended_error
        with self._lock:
            is_new = step != self._step
            self._step, self._done = step, done
            if is_new:
                self.note(step)
            if is_new or time.monotonic() - self._shown > _SECONDS_BETWEEN_UPDATES:
                self._shown = time.monotonic()
                self._also(step, done)

    def note(self, line: str) -> None:
        self.log.append((time.time(), line))

    def finish(self, transaction: Transaction, outcome: str = "") -> None:
        """Call it in the transaction that stores the job's work: then a job is done exactly if its work is stored."""
        if not jobs.finish(transaction, self._job_id, "done", outcome=outcome, log=self.log, progress=1.0):
            raise self._ended_error

    def _beat(self) -> None:
        while not self._leaving.wait(_SECONDS_BETWEEN_UPDATES):
            state = {"step": self._step, "progress": self._done, "log": self.log[:], "heartbeat": time.time()}
            # A database that is away for a moment need not end the work.
            with suppress(G2GError), self._database.writing() as transaction:
                if not jobs.change_unfinished(transaction, self._job_id, **state):
                    self._ended.set()


def _lock(project: Project, kind: Kind[Any]) -> FileLock:
    """Held by whichever process runs the job. The system frees it if that process dies."""
    return FileLock(project.folder / f"{kind.name}.lock")


def _has_died(project: Project, kind: Kind[Any], job: Job) -> bool:
    if job.finished or (job.state == "waiting" and time.time() - job.started < _SECONDS_TO_START):
        return False
    if job.state == "running" and job.machine not in (THIS_MACHINE, ""):
        return time.time() - job.heartbeat > _SECONDS_OF_SILENCE  # a lock may not reach across machines
    if job.state == "waiting" and live_worker(project):
        return False  # the worker is busy with a job of another kind
    try:
        with _lock(project, kind).acquire(blocking=False):
            return True
    except Timeout:
        return False


def latest(project: Project, kind: Kind[Any]) -> Job | None:
    """The newest job of this kind. If its process has died, it is first marked as failed."""
    with project.database.reading() as transaction:
        job = jobs.newest(transaction, kind.name)
    if not job or not _has_died(project, kind, job):
        return job
    with project.database.writing() as transaction:
        jobs.finish(transaction, job.id, "failed", outcome=STOPPED)
        return jobs.newest(transaction, kind.name)


def any_running(project: Project) -> bool:
    with project.database.reading() as transaction:
        names = jobs.unfinished_kinds(transaction)
    return any(job and not job.finished for job in (latest(project, Kind(name, "", BaseModel)) for name in names))


def seconds_left(project: Project, job: Job) -> tuple[float, bool] | None:
    """An estimate, and whether it is for the whole job. Without a like job to go by, it is for the step only."""
    began = next((when for when, line in reversed(job.log) if line == job.step), None)
    if began is None or job.progress < 0.02:
        return None
    in_step = (job.heartbeat - began) * (1 - job.progress) / job.progress
    with project.database.reading() as transaction:
        other = jobs.newest(transaction, job.kind, "done")
    lines = [line for _, line in other.log] if other and other.request == job.request else []
    if other and other.finished and job.step in lines[:-1]:
        return in_step + other.finished - other.log[lines.index(job.step) + 1][0], True
    return in_step, False


def add(transaction: Transaction, kind: Kind[Request], request: Request) -> int:
    """As `reserve`, inside the transaction of a caller that stores more with the job."""
    if (last := jobs.newest(transaction, kind.name)) and last.finished is None:
        raise G2GError(f"{kind.title} is still running. Wait for it to finish.")
    return jobs.add(transaction, kind.name, TypeAdapter(kind.request).dump_python(request, mode="json"))


def reserve(project: Project, kind: Kind[Request], request: Request) -> int:
    project.require(kind.role)
    latest(project, kind)  # clears a dead job out of the way
    with project.database.writing() as transaction:
        return add(transaction, kind, request)


def run(
    project: Project, kind: Kind[Request], job_id: int, work: Work[Request, Result], progress: Progress = no_progress
) -> Result:
    """Run a reserved job, and wait for it. If it fails, the cause is recorded."""
    with _lock(project, kind):
        with project.database.writing() as transaction:
            if not jobs.claim(transaction, job_id, THIS_MACHINE) or not (job := jobs.by_id(transaction, job_id)):
                raise G2GError(f"{kind.title} is not waiting: it was cancelled, or another process has taken it.")
        with Monitor(project.database, job_id, kind.title, progress) as monitor:
            try:
                return work(project, TypeAdapter(kind.request).validate_python(job.request), monitor)
            except BaseException as error:
                with suppress(G2GError), project.database.writing() as transaction:  # the disk may be full
                    jobs.finish(transaction, job_id, "failed", outcome=_cause(error), log=monitor.log)
                if isinstance(error, OSError):
                    raise G2GError(_cause(error)) from error
                raise


def _cause(error: BaseException) -> str:
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return f"The disk is full ({error.strerror}). No annotation was harmed. Free some room, and try again."
    if isinstance(error, G2GError | OSError):
        return str(error)
    return f"{type(error).__name__}: {error}" if isinstance(error, Exception) else STOPPED


def start_in_thread(
    project: Project, kind: Kind[Request], request: Request, work: Work[Request, object]
) -> threading.Thread:
    """Reserve and run a job in this process. That starts sooner than `launch`, but the work must not load torch."""
    job_id = reserve(project, kind, request)

    def go() -> None:
        try:
            run(project, kind, job_id, work)
        except Exception as error:  # the job has recorded it
            logging.getLogger(__name__).warning("%s: %s", kind.title, error, exc_info=not isinstance(error, G2GError))

    thread = threading.Thread(target=go, daemon=True)
    thread.start()
    return thread


def launch(project: Project, job_id: int) -> subprocess.Popen[bytes] | None:
    """Have a reserved job run by `g2g worker` or, if none is there, by a process of its own."""
    if live_worker(project):
        return None
    # -P: no file in the working folder may stand in for a module.
    command = [sys.executable, "-P", "-m", "g2g_core.cli", "job", str(project.folder), str(job_id)]
    with (project.folder / "background.log").open("ab") as log:
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)

    def watch() -> None:
        if process.wait():
            with project.database.writing() as transaction:
                jobs.finish(transaction, job_id, "failed", outcome=STOPPED)

    threading.Thread(target=watch, daemon=True).start()
    return process


def live_worker(project: Project) -> str | None:
    """The machine on which `g2g worker` waits for jobs."""
    with project.database.reading() as transaction:
        worker = properties.WORKER.get(transaction)
    return worker.machine if time.time() - worker.seen < _SECONDS_OF_SILENCE else None


def cancel(project: Project, kind: Kind[Any], job_id: int) -> None:
    """Its process notices within a few seconds, and stores nothing. Cancelling it again is no error."""
    project.require(kind.role)
    with project.database.writing() as transaction:
        jobs.finish(transaction, job_id, "cancelled")
        if not (job := jobs.by_id(transaction, job_id)) or job.state != "cancelled":
            raise G2GError(f"{kind.title} has already ended.")
