"""Who has which sentence, and so what each person is offered next."""

import time
from collections.abc import Collection
from functools import lru_cache
from typing import Literal, NamedTuple

from sqlalchemy import ColumnElement, Select, bindparam, case, delete, exists, func, insert, or_, select

from g2g_core.store import audits
from g2g_core.store.database import Transaction
from g2g_core.store.records import OPEN
from g2g_core.store.tables import accounts, claims, revisions, sentences
from g2g_core.store.token_hashes import in_parts

# "done" and "passed" say that one person has accepted or skipped a sentence that is annotated twice.
Kind = Literal["leased", "assigned", "done", "passed"]


class Claim(NamedTuple):
    sentence_id: int
    name: str
    kind: Kind
    expires: float | None = None


def _live() -> ColumnElement[bool]:
    return or_(claims.c.expires.is_(None), claims.c.expires > bindparam(None, callable_=lambda: time.time()))


def put(transaction: Transaction, new: Collection[Claim]) -> None:
    if rows := list({claim[:2]: claim._asdict() for claim in new}.values()):
        transaction.execute(delete(claims).where(*_having({key: bindparam(key) for key in Claim._fields[:2]})), rows)
        transaction.execute(insert(claims), rows)


def _having(values: dict[str, object]) -> list[ColumnElement[bool]]:
    return [claims.c[column] == value for column, value in values.items()]


def release(transaction: Transaction, **values: object) -> None:
    transaction.execute(delete(claims).where(*_having(values)))


def release_all(transaction: Transaction, sentence_ids: Collection[int]) -> None:
    for part in in_parts(sentence_ids):
        transaction.execute(delete(claims).where(claims.c.sentence_id.in_(part)))


def live(transaction: Transaction, **values: object) -> list[Claim]:
    return [Claim._make(row) for row in transaction.execute(select(claims).where(_live(), *_having(values)))]


def on_sentences(transaction: Transaction, ids: Collection[int]) -> list[Claim]:
    query = select(claims).where(_live(), claims.c.sentence_id.in_(ids))
    return [Claim._make(row) for row in transaction.execute(query)]


def _has(*conditions: ColumnElement[bool]) -> ColumnElement[bool]:
    return sentences.c.id.in_(select(claims.c.sentence_id).where(*conditions))


@lru_cache
def _free_for(name: str) -> list[ColumnElement[bool]]:
    here = claims.c.sentence_id == sentences.c.id
    # An annotator cannot settle a conflict, so their claim on one keeps nobody from it.
    annotators = select(accounts.c.name).where(accounts.c.role == "annotator")
    may_work = (sentences.c.status != "conflict") | claims.c.name.not_in(annotators)
    others = select(func.count()).where(here, claims.c.name != name, claims.c.kind != "passed", _live(), may_work)
    over = exists().where(here, claims.c.name == name, claims.c.kind.in_(("done", "passed")))
    return [others.scalar_subquery() < case((sentences.c.twice, 2), else_=1), ~over]


def free_among(transaction: Transaction, name: str, ids: Collection[int]) -> set[int]:
    return set(transaction.scalars(select(sentences.c.id).where(sentences.c.id.in_(ids), *_free_for(name))))


def queue(transaction: Transaction, size: int, name: str | None = None, *, unclaimed: bool = False) -> list[int]:
    """Drafts, then the most doubtful sentences, then the skipped ones in the order they were skipped.

    For a member of a team: first their own drafts and batch, and sentences that wait for a second version; never
    what others have. `unclaimed` leaves out the person's batch too.
    """
    ids: dict[int, None] = {}
    for query in _queue_parts(size, name, unclaimed):
        if len(ids) < size:
            ids |= dict.fromkeys(transaction.scalars(query))
    return list(ids)[:size]


def first_unreviewed(transaction: Transaction) -> list[int]:
    """The one that comes first in the project's order, whoever has it. Empty if there is none."""
    return list(transaction.scalars(_queue_parts(1, None, False)[1]))


def count_spot_reviewed(transaction: Transaction) -> int:
    """The corpus's unreviewed sentences that have had a spot review."""
    query = select(func.count()).select_from(sentences.join(revisions, revisions.c.id == sentences.c.revision_id))
    is_open = sentences.c.in_corpus & (sentences.c.status == "unreviewed")
    return transaction.scalars(
        query.where(is_open, revisions.c.status == "spot", revisions.c.change_id.is_(None))
    ).one()


@lru_cache  # building these takes longer than running them
def _queue_parts(size: int, name: str | None, unclaimed: bool) -> list[Select[int]]:
    own, best = sentences.c, sentences.c.priority.desc()
    unreviewed, draft = own.status == "unreviewed", own.status == "draft"
    parts: list[tuple[list[ColumnElement[bool]], ColumnElement[float]]] = [
        ([draft], best),
        ([unreviewed], best),
        ([own.status == "skipped"], own.revision_id),
    ]
    common: list[ColumnElement[bool]] = [own.in_corpus, own.id.not_in(audits.open_ids())]
    if name:
        common += _free_for(name)
        assigned = _has(claims.c.name == name, claims.c.kind == "assigned")
        if unclaimed:
            common.append(~assigned)
        parts[:0] = [
            ([draft, exists().where(revisions.c.id == own.revision_id, revisions.c.author == name)], best),
            ([assigned, own.status.in_(OPEN)], best),
            ([_has(claims.c.kind == "done"), own.status.in_(OPEN)], best),
        ]
    return [select(own.id).where(*conditions, *common).order_by(order).limit(size) for conditions, order in parts]
