"""Rounds: the job that makes each one, and what became of its graphs."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from sqlalchemy import func, insert, select, update

from g2g_core.store import jobs
from g2g_core.store.database import Transaction
from g2g_core.store.jobs import Job, JobState
from g2g_core.store.tables import jobs as jobs_table
from g2g_core.store.tables import rounds

Standing = Literal["published", "held back", "rolled back"]  # of a round that has made its graphs
JOB_KIND = "round"
_UNFINISHED = "unfinished"
_ALL = select(rounds.c.id, rounds.c.state, *jobs.COLUMNS).join(jobs_table, jobs_table.c.id == rounds.c.job_id)


class Round(NamedTuple):
    id: int
    state: Standing | JobState
    job: Job

    @property
    def started(self) -> float:
        return self.job.started

    @property
    def finished(self) -> float | None:
        return self.job.finished


def _round(row: Sequence[Any]) -> Round:
    job = Job._make(row[2:])
    return Round(row[0], job.state if row[1] == _UNFINISHED else row[1], job)


def all_rounds(transaction: Transaction) -> list[Round]:
    """Oldest first."""
    return [_round(row) for row in transaction.execute(_ALL.order_by(rounds.c.id))]


def last(transaction: Transaction) -> Round:
    return _round(transaction.execute(_ALL.order_by(rounds.c.id.desc()).limit(1)).one())


def newest_published(transaction: Transaction) -> int:
    """The round whose graphs are shown."""
    return transaction.scalar(select(func.max(rounds.c.id)).where(rounds.c.state == "published")) or 0


def report(transaction: Transaction, round_id: int | None) -> dict[str, Any]:
    return transaction.scalar(select(rounds.c.report).where(rounds.c.id == round_id)) or {}


def add(transaction: Transaction, job_id: int) -> int:
    number: int = transaction.scalars(select(func.coalesce(func.max(rounds.c.id) + 1, 0))).one()
    transaction.execute(insert(rounds).values(id=number, state=_UNFINISHED, report={}, job_id=job_id))
    return number


def add_first_conversion(transaction: Transaction, report: dict[str, Any]) -> None:
    """Round 0, with which a project begins."""
    job_id = jobs.add(transaction, JOB_KIND, {})
    jobs.finish(transaction, job_id, "done")
    record(transaction, add(transaction, job_id), "published", report)


def record(transaction: Transaction, round_id: int, standing: Standing, report: dict[str, Any]) -> None:
    transaction.execute(update(rounds).where(rounds.c.id == round_id).values(state=standing, report=report))


def make_newest_published(transaction: Transaction, round_id: int) -> None:
    later = update(rounds).where(rounds.c.id > round_id, rounds.c.state == "published")
    transaction.execute(later.values(state="rolled back"))
    transaction.execute(update(rounds).where(rounds.c.id == round_id).values(state="published"))
