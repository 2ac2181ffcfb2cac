"""People, their sign-ins, and failed attempts."""

import time
from typing import Literal, NamedTuple

from sqlalchemy import delete, insert, select, update

from g2g_core.store.database import Transaction
from g2g_core.store.tables import accounts, attempts, sessions

Role = Literal["annotator", "adjudicator", "lead"]  # each may do all that the ones before it may
_FORGET_SECONDS = 86_400
_NOBODY = ""  # an ended session keeps its row until it expires, so that it cannot be begun again


class Account(NamedTuple):
    name: str
    role: Role
    password_hash: str | None


def all_accounts(transaction: Transaction) -> list[Account]:
    return [Account._make(row) for row in transaction.execute(select(accounts).order_by(accounts.c.name))]


def put(transaction: Transaction, account: Account) -> None:
    remove(transaction, account.name)
    transaction.execute(insert(accounts).values(account._asdict()))


def remove(transaction: Transaction, name: str) -> None:
    transaction.execute(delete(accounts).where(accounts.c.name == name))


def add_session(transaction: Transaction, token_hash: str, name: str, expires: float) -> None:
    transaction.execute(delete(sessions).where(sessions.c.expires < time.time()))
    transaction.execute(insert(sessions).values(token_hash=token_hash, name=name, expires=expires))


def of_session(transaction: Transaction, token_hash: str) -> Account | None:
    query = select(accounts).join(sessions, sessions.c.name == accounts.c.name)
    row = transaction.execute(
        query.where(sessions.c.token_hash == token_hash, sessions.c.expires > time.time())
    ).first()
    return Account._make(row) if row else None


def has_had_session(transaction: Transaction, token_hash: str) -> bool:
    return transaction.scalar(select(sessions.c.name).where(sessions.c.token_hash == token_hash)) is not None


def end_sessions(transaction: Transaction, name: str | None = None, *, beginning: str = "") -> None:
    """End the sessions whose key has this beginning: this person's or, with no name, anyone's."""
    query = update(sessions).where(sessions.c.token_hash.startswith(beginning))
    transaction.execute((query if name is None else query.where(sessions.c.name == name)).values(name=_NOBODY))


def failures(transaction: Transaction, name: str) -> tuple[int, float]:
    """How many attempts in a row have failed, and when the last one did."""
    row = transaction.execute(select(attempts.c.failures, attempts.c.last).where(attempts.c.name == name)).first()
    return (row[0], row[1]) if row else (0, 0.0)


def set_failures(transaction: Transaction, name: str, count: int) -> None:
    now = time.time()
    transaction.execute(delete(attempts).where((attempts.c.name == name) | (attempts.c.last < now - _FORGET_SECONDS)))
    if count:
        transaction.execute(insert(attempts).values(name=name, failures=count, last=now))
