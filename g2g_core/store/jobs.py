"""Long work of any kind: what was asked for, and how far it has come."""

import time
from typing import Literal, NamedTuple

from pydantic import JsonValue
from sqlalchemy import insert, select, update

from g2g_core.store.database import Transaction
from g2g_core.store.tables import jobs

JobState = Literal["waiting", "running", "done", "cancelled", "failed"]


class Job(NamedTuple):
    """See `tables.jobs` for the fields."""

    id: int
    kind: str
    request: JsonValue
    state: JobState
    started: float
    finished: float | None = None
    step: str = "Starting"
    progress: float = 0.0
    log: tuple[tuple[float, str], ...] = ()
    outcome: str = ""
    machine: str = ""
    heartbeat: float = 0.0


COLUMNS = [jobs.c[name] for name in Job._fields]


def add(transaction: Transaction, kind: str, request: JsonValue) -> int:
    values = Job(0, kind, request, "waiting", time.time(), heartbeat=time.time())._asdict()
    del values["id"]
    number: int = transaction.scalars(insert(jobs).returning(jobs.c.id), values).one()
    return number


def by_id(transaction: Transaction, job_id: int) -> Job | None:
    row = transaction.execute(select(*COLUMNS).where(jobs.c.id == job_id)).first()
    return Job._make(row) if row else None


def newest(transaction: Transaction, kind: str, state: JobState | None = None) -> Job | None:
    query = select(*COLUMNS).where(jobs.c.kind == kind, *([jobs.c.state == state] if state else []))
    row = transaction.execute(query.order_by(jobs.c.id.desc()).limit(1)).first()
    return Job._make(row) if row else None


def unfinished_kinds(transaction: Transaction) -> set[str]:
    return set(transaction.scalars(select(jobs.c.kind).where(jobs.c.finished.is_(None))))


def claim(transaction: Transaction, job_id: int, machine: str) -> bool:
    """Only one process gets a waiting job."""
    waiting = update(jobs).where(jobs.c.id == job_id, jobs.c.state == "waiting")
    return bool(transaction.execute(waiting.values(state="running", machine=machine, heartbeat=time.time())).rowcount)


def change_unfinished(transaction: Transaction, job_id: int, **values: object) -> bool:
    """False if the job has ended meanwhile: cancelled, or given up for dead."""
    unfinished = update(jobs).where(jobs.c.id == job_id, jobs.c.finished.is_(None))
    return bool(transaction.execute(unfinished.values(values)).rowcount)


def finish(transaction: Transaction, job_id: int, state: JobState, **values: object) -> bool:
    return change_unfinished(transaction, job_id, state=state, finished=time.time(), **values)
