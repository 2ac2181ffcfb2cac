"""Rounds and their predictions."""

import time
from collections.abc import Iterable, Sequence
from typing import Any

from sqlalchemy import and_, bindparam, delete, exists, func, insert, or_, select, update

from g2g_core.graphs.graph import Graph
from g2g_core.graphs.prediction import Option, Prediction
from g2g_core.store.database import Transaction
from g2g_core.store.records import TRAINED_ON, Ranked, Round, graph_from_json
from g2g_core.store.tables import disputes, predictions, revisions, rounds, sentences


def all_rounds(transaction: Transaction) -> list[Round]:
    """Oldest first."""
    query = select(*(rounds.c[name] for name in Round._fields)).order_by(rounds.c.id)
    return [Round._make(row) for row in transaction.execute(query)]


def newest_published(transaction: Transaction) -> int:
    return transaction.scalar(select(func.max(rounds.c.id)).where(rounds.c.state == "published")) or 0


def report(transaction: Transaction, round_id: int | None) -> dict[str, Any]:
    return transaction.scalar(select(rounds.c.report).where(rounds.c.id == round_id)) or {}


def add_waiting(transaction: Transaction) -> int:
    number: int = transaction.scalars(select(func.coalesce(func.max(rounds.c.id) + 1, 0))).one()
    new = Round(number, "waiting", "Starting", 0.0, time.time(), None, "", {})
    transaction.execute(insert(rounds).values(new._asdict()))
    return number


def _change(transaction: Transaction, round_id: int, **values: object) -> None:
    unfinished = and_(rounds.c.id == round_id, rounds.c.finished.is_(None))
    transaction.execute(update(rounds).where(unfinished).values(values))


def set_progress(transaction: Transaction, round_id: int, step: str, progress: float) -> None:
    _change(transaction, round_id, state="running", step=step, progress=progress)


def fail(transaction: Transaction, round_id: int, error: str) -> None:
    _change(transaction, round_id, state="failed", error=error, finished=time.time())


def publish(
    transaction: Transaction,
    round_id: int,
    ranked: Sequence[Ranked],
    disputed: Iterable[tuple[int, str, str]],
    report: dict[str, Any],
) -> None:
    """Make the round's graphs current. Revisions are not touched, and an accepted sentence keeps its round."""
    if ranked:
        rows = [
            {"round_id": round_id, "sentence_id": number, "graph": guess.graph.arcs, "detail": _detail(guess)}
            for number, guess, _ in ranked
        ]
        transaction.execute(insert(predictions), rows)
        still_open = [sentences.c.status != status for status in TRAINED_ON]
        transaction.execute(
            update(sentences).where(sentences.c.id == bindparam("number"), *still_open).values(round_id=round_id),
            [{"number": number, "priority": priority} for number, _, priority in ranked],
        )
    if dispute_rows := [dict(zip(disputes.c.keys(), (round_id, *row), strict=True)) for row in disputed]:
        transaction.execute(insert(disputes), dispute_rows)
    _prune(transaction)
    _change(transaction, round_id, state="published", step="Done", progress=1.0, report=report, finished=time.time())


def _prune(transaction: Transaction) -> None:
    """Keep the round before, which an open editor may still show, and any graph that a person started from."""
    previous = newest_published(transaction)
    own = predictions.c
    shown = exists().where(sentences.c.id == own.sentence_id, sentences.c.round_id == own.round_id)
    worked_on = exists().where(revisions.c.sentence_id == own.sentence_id, revisions.c.round_id == own.round_id)
    transaction.execute(delete(predictions).where(own.round_id < previous, ~shown, ~worked_on))


def _detail(prediction: Prediction) -> dict[str, object]:
    members = {name: None if graph is prediction.graph else graph.arcs for name, graph in prediction.members.items()}
    return {"confidence": prediction.confidence, "members": members, "options": prediction.options}


def predictions_of(
    transaction: Transaction, round_id: int | None, sentence_id: int | None = None
) -> dict[int, Prediction]:
    own = predictions.c
    query = select(own.sentence_id, own.graph, own.detail).where(own.round_id == round_id).order_by(own.sentence_id)
    if sentence_id:
        query = query.where(own.sentence_id == sentence_id)
    return {number: _prediction(graph_from_json(arcs), detail) for number, arcs, detail in transaction.execute(query)}


def prediction(transaction: Transaction, round_id: int | None, sentence_id: int) -> Prediction | None:
    return predictions_of(transaction, round_id, sentence_id).get(sentence_id)


def _prediction(graph: Graph, detail: dict[str, Any]) -> Prediction:
    return Prediction(
        graph,
        tuple(detail["confidence"]),
        {name: graph if arcs is None else graph_from_json(arcs) for name, arcs in detail["members"].items()},
        tuple(Option._make((*option[:-1], tuple(option[-1]))) for option in detail["options"]),
    )


def disputed_in(transaction: Transaction, round_id: int, label: str | None = None) -> list[int]:
    """The sentences on which the round's two parsers differed, or where just one of them gave an arc this label."""
    query = select(disputes.c.sentence_id).where(disputes.c.round_id == round_id).distinct()
    if label is not None:
        query = query.where(or_(disputes.c.first_label == label, disputes.c.second_label == label))
    return list(transaction.scalars(query))
