"""Questions for a language model whose replies may come later, or more than once: those in files, and the trial's.

A reply names only what it changes, so it must be read against the draft that was asked about, whatever round is shown
by then.
"""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from sqlalchemy import ColumnElement, delete, insert, select

from g2g_core.formats.disk_list import chunks
from g2g_core.graphs.prediction import Prediction
from g2g_core.store.database import Transaction
from g2g_core.store.predictions import detail_of, prediction_from
from g2g_core.store.records import graph_from_json
from g2g_core.store.tables import questions

_own = questions.c


class Question(NamedTuple):
    code: str  # by which a reply names it
    sentence_id: int
    token_hash: str
    draft: Prediction
    words: tuple[int, ...]  # on which an answer has a say, even if it leaves them as they are
    labelled: float  # its labels are those of this time: see `renames.py`
    trial_round: int | None = None  # for a trial's question, the round that was shown when its draft was made


def add(transaction: Transaction, new: Iterable[Question]) -> None:
    """One with the same code is replaced."""
    for part in chunks(new):
        transaction.execute(delete(questions).where(_own.code.in_([one.code for one in part])))
        rows = [one._asdict() | {"draft": [one.draft.graph.parts, detail_of(one.draft)]} for one in part]
        transaction.execute(insert(questions), rows)


def _select(transaction: Transaction, condition: ColumnElement[bool]) -> list[Question]:
    query = select(*(_own[name] for name in Question._fields)).where(condition).order_by(_own.code)
    return [
        Question(code, number, token_hash, prediction_from(graph_from_json(arcs), detail), tuple(words), *rest)
        for code, number, token_hash, (arcs, detail), words, *rest in transaction.execute(query)
    ]


def by_codes(transaction: Transaction, codes: Collection[str]) -> list[Question]:
    return [one for part in chunks(codes) for one in _select(transaction, _own.code.in_(part))]


def of_trial(transaction: Transaction, round_id: int) -> list[Question]:
    return _select(transaction, _own.trial_round == round_id)
