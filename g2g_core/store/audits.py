"""Random samples for measuring the corpus. All are kept, and at most one is open."""

import time
from collections.abc import Collection, Sequence
from typing import NamedTuple

from pydantic import BaseModel
from sqlalchemy import Select, func, insert, or_, select, update

from g2g_core.formats import conllu
from g2g_core.graphs.graph import Graph
from g2g_core.graphs.sentence import Sentence
from g2g_core.store.database import Transaction
from g2g_core.store.records import TRAINED_ON, Revision, graph_from_json
from g2g_core.store.renames import renamed_since
from g2g_core.store.revisions import BY_HAND, by_ids
from g2g_core.store.tables import audited, audits, revisions, sentences


class Frame(BaseModel, frozen=True):
    """The corpus at the moment of the draw."""

    sizes: list[int]  # of the strata
    reviewed_arcs: int
    unreviewed_arcs: int
    curve: list[tuple[int, int, float]]  # sentences, words, and the share of expected errors in them, worst first
    reviewed_senses: int = 0
    unreviewed_senses: int = 0


class Audit(NamedTuple):
    id: int
    created: float
    round_id: int
    blind: bool
    open: bool
    frame: Frame


class Drawn(NamedTuple):
    sentence_id: int
    stratum: int
    graph: Graph
    sentence: Sentence  # the words that the graph is for


def add(transaction: Transaction, round_id: int, frame: Frame, sample: Sequence[Drawn], *, blind: bool) -> None:
    close(transaction)
    values = {"created": time.time(), "round_id": round_id, "blind": blind, "open": True, "frame": frame.model_dump()}
    number = transaction.scalars(insert(audits).returning(audits.c.id), values).one()
    rows = [
        {"audit_id": number, "sentence_id": sentence_id, "turn": turn, "stratum": stratum, "graph": graph.parts}
        | {"conllu": conllu.serialize([sentence]), "withdrawn": False}
        for turn, (sentence_id, stratum, graph, sentence) in enumerate(sample)
    ]
    transaction.execute(insert(audited), rows)


def close(transaction: Transaction) -> None:
    last = select(func.coalesce(func.max(revisions.c.id), 0)).scalar_subquery()
    transaction.execute(update(audits).where(audits.c.open).values(open=False, last_revision=last))


def newest_first(transaction: Transaction) -> list[Audit]:
    rows = transaction.execute(select(*(audits.c[name] for name in Audit._fields)).order_by(audits.c.id.desc()))
    return [Audit._make((*row[:-1], Frame.model_validate(row.frame))) for row in rows]


def newest(transaction: Transaction) -> Audit | None:
    return next(iter(newest_first(transaction)), None)


def sample(transaction: Transaction, audit_id: int) -> list[Drawn]:
    """In the order of review, without those that are withdrawn."""
    own = audited.c
    query = select(own.sentence_id, own.stratum, own.graph, own.conllu).where(own.audit_id == audit_id, ~own.withdrawn)
    renamed = renamed_since(
        transaction, transaction.scalar(select(audits.c.created).where(audits.c.id == audit_id)) or 0
    )
    return [
        Drawn(number, stratum, renamed.graph(graph_from_json(arcs)), conllu.parse(text)[0])
        for number, stratum, arcs, text in transaction.execute(query.order_by(own.turn))
    ]


def drawn_token_hashes(transaction: Transaction, audit_id: int) -> dict[int, str]:
    """The token hash of each sentence at the draw, withdrawn ones included."""
    query = select(audited.c.sentence_id, audited.c.conllu).where(audited.c.audit_id == audit_id)
    return {number: text and conllu.parse(text)[0].token_hash for number, text in transaction.execute(query)}


def withdraw(transaction: Transaction, audit_id: int, ids: Collection[int]) -> None:
    """Mark these sentences of the audit as withdrawn, and all its others as not."""
    change = update(audited).where(audited.c.audit_id == audit_id)
    transaction.execute(change.values(withdrawn=audited.c.sentence_id.in_(ids)))


def count_withdrawn(transaction: Transaction, audit_id: int) -> int:
    return transaction.scalars(select(func.count()).where(audited.c.audit_id == audit_id, audited.c.withdrawn)).one()


def checked(transaction: Transaction, audit_id: int) -> dict[int, Revision]:
    """For each drawn sentence that a person accepted while the audit was open, the last revision so accepted."""
    own = revisions.c
    query = select(func.max(own.id)).select_from(
        audited.join(audits).join(revisions, own.sentence_id == audited.c.sentence_id)
    )
    meanwhile = own.created >= audits.c.created, or_(audits.c.open, own.id <= audits.c.last_revision)
    accepted = own.status.in_(TRAINED_ON), BY_HAND, ~own.refused, ~own.private
    query = query.where(audits.c.id == audit_id, *meanwhile, *accepted).group_by(own.sentence_id)
    return {one.sentence_id: one for one in by_ids(transaction, list(transaction.scalars(query)))}


def open_ids() -> Select[int]:
    return select(audited.c.sentence_id).join(audits).where(audits.c.open, ~audited.c.withdrawn)


def hidden_ids(transaction: Transaction) -> set[int]:
    """The sentences of an open blind audit that nobody has accepted yet."""
    query = open_ids().join(sentences, sentences.c.id == audited.c.sentence_id)
    return set(transaction.scalars(query.where(audits.c.blind, sentences.c.status.not_in(TRAINED_ON))))


def in_open_audit(transaction: Transaction) -> dict[int, bool]:
    """Each of its sentences, and whether it is to be reviewed blind."""
    return dict(transaction.execute(open_ids().add_columns(audits.c.blind)).all())
