"""The log of splits, joins and removals: which sentences took the place of which, and where they stand.

A resegmentation changes no stored sentence and no graph. The old sentences are retired, with all that was made for
their words, and keep their places in the corpus; the new ones are added. So an undo is exact, and a round that is
running can still store its graphs.
"""

from collections.abc import Collection, Sequence

from pydantic import BaseModel
from sqlalchemy import delete, func, select, update

from g2g_core.store import sentences as stored_sentences
from g2g_core.store.bulk_changes import keep
from g2g_core.store.database import Transaction
from g2g_core.store.records import RESEGMENTATIONS, NewSentence, ResegmentationKind, Status, StoredSentence
from g2g_core.store.tables import bulk_changes, sentences, set_aside

_own = sentences.c
_NAME = "mending"  # of its rows in `set_aside`


class Signature(BaseModel, frozen=True):
    author: str
    created: float


class Resegmentation(BaseModel, frozen=True):
    change_id: int
    kind: ResegmentationKind
    old: list[int]
    statuses: list[Status]  # that the old sentences had
    new: list[int]
    at: int = 0  # of a split: the word that begins the second part
    reason: str = ""  # of a removal
    made: Signature
    undone: Signature | None = None


def put(transaction: Transaction, resegmentation: Resegmentation) -> None:
    transaction.execute(delete(set_aside).where(set_aside.c.change_id == resegmentation.change_id))
    keep(transaction, resegmentation.change_id, _NAME, [resegmentation.model_dump()])


def everything(transaction: Transaction) -> list[Resegmentation]:
    """Oldest first."""
    changes = select(bulk_changes.c.id).where(bulk_changes.c.kind.in_(RESEGMENTATIONS))
    query = select(set_aside.c.row).where(set_aside.c.change_id.in_(changes)).order_by(set_aside.c.change_id)
    return [Resegmentation.model_validate(row) for row in transaction.scalars(query)]


def standing(transaction: Transaction) -> list[Resegmentation]:
    """Those that are not undone."""
    return [one for one in everything(transaction) if not one.undone]


def taken_out(transaction: Transaction) -> list[int]:
    return [one.old[0] for one in standing(transaction) if one.kind == "removal"]


def next_id(transaction: Transaction) -> int:
    last: int = transaction.scalars(select(func.max(_own.id))).one()
    return last + 1


def following(transaction: Transaction, one: StoredSentence) -> int | None:
    """The next sentence of the corpus in the same file."""
    later = select(_own.id).where(_own.in_corpus, _own.position > one.position, _own.file == one.file)
    number: int | None = transaction.scalar(later.order_by(_own.position).limit(1))
    return number


def add_after(transaction: Transaction, one: StoredSentence, new: Sequence[NewSentence]) -> None:
    later = update(sentences).where(_own.position > one.position)
    transaction.execute(later.values(position=_own.position + len(new)))
    stored_sentences.add(transaction, new)
    stored_sentences.change(transaction, {row.id: {"position": at} for at, row in enumerate(new, one.position + 1)})


def have_any(transaction: Transaction, names: Collection[str], also: Collection[int]) -> bool:
    """Whether a sentence of the corpus, or one of `also`, has one of these names."""
    rows = transaction.execute(select(_own.id, _own.in_corpus).where(_own.name.in_(names)))
    return any(in_corpus or number in also for number, in_corpus in rows)
