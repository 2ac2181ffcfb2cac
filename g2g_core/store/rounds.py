"""Rounds, and the states that they go through."""

import time
from typing import Any

from sqlalchemy import func, insert, select, update

from g2g_core.store.database import Transaction
from g2g_core.store.records import Round, RoundState
from g2g_core.store.tables import rounds

_SUMMARY = [rounds.c[name] for name in Round._fields]


def all_rounds(transaction: Transaction) -> list[Round]:
    """Oldest first."""
    return [Round._make(row) for row in transaction.execute(select(*_SUMMARY).order_by(rounds.c.id))]


def last(transaction: Transaction) -> Round:
    return Round._make(transaction.execute(select(*_SUMMARY).order_by(rounds.c.id.desc()).limit(1)).one())


def newest_published(transaction: Transaction) -> int:
    """The round whose graphs are shown."""
    return transaction.scalar(select(func.max(rounds.c.id)).where(rounds.c.state == "published")) or 0


def report(transaction: Transaction, round_id: int | None) -> dict[str, Any]:
    return transaction.scalar(select(rounds.c.report).where(rounds.c.id == round_id)) or {}


def add_waiting(transaction: Transaction, request: dict[str, Any] | None = None) -> int:
    number: int = transaction.scalars(select(func.coalesce(func.max(rounds.c.id) + 1, 0))).one()
    new = Round(number, "waiting", "Starting", 0.0, time.time(), None, "", request or {}, [], "", time.time())
    transaction.execute(insert(rounds).values(new._asdict() | {"report": {}}))
    return number


def change_unfinished(transaction: Transaction, round_id: int, **values: object) -> bool:
    """False if the round has ended meanwhile: cancelled, or given up for dead."""
    unfinished = update(rounds).where(rounds.c.id == round_id, rounds.c.finished.is_(None))
    return bool(transaction.execute(unfinished.values(values)).rowcount)


def claim(transaction: Transaction, round_id: int, machine: str) -> bool:
    """Only one process gets a waiting round."""
    waiting = update(rounds).where(rounds.c.id == round_id, rounds.c.state == "waiting")
    return bool(transaction.execute(waiting.values(state="running", machine=machine, heartbeat=time.time())).rowcount)


def finish(transaction: Transaction, round_id: int, state: RoundState, **values: object) -> bool:
    return change_unfinished(transaction, round_id, state=state, finished=time.time(), **values)


def make_newest_published(transaction: Transaction, round_id: int) -> None:
    later = update(rounds).where(rounds.c.id > round_id, rounds.c.state == "published")
    transaction.execute(later.values(state="rolled back"))
    transaction.execute(update(rounds).where(rounds.c.id == round_id).values(state="published"))
