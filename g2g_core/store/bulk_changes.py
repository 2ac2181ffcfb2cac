"""The list of changes that were made to many sentences at once, and what undoing one must put back."""

import time
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy import delete, func, insert, select, update

from g2g_core.formats.disk_list import DiskList, chunks
from g2g_core.store import properties
from g2g_core.store.database import Transaction
from g2g_core.store.records import BulkKind, Cause
from g2g_core.store.tables import bulk_changes, disputes, opinions, predictions, set_aside
from g2g_core.store.token_hashes import in_parts

_PARSERS_GRAPHS = (predictions, disputes, opinions)


class BulkRecord(NamedTuple):
    """See `tables.bulk_changes` for the fields."""

    id: int
    kind: BulkKind
    description: str
    author: str
    created: float
    sentences: int
    undone: bool


def add(transaction: Transaction, kind: BulkKind, description: str, author: str) -> Cause:
    values = BulkRecord(0, kind, description, author, time.time(), 0, False)._asdict()
    del values["id"]
    return Cause(transaction.scalars(insert(bulk_changes).returning(bulk_changes.c.id), values).one(), kind, author)


def change(transaction: Transaction, change_id: int, **values: object) -> None:
    transaction.execute(update(bulk_changes).where(bulk_changes.c.id == change_id).values(values))


def newest_first(transaction: Transaction) -> list[BulkRecord]:
    query = select(*(bulk_changes.c[name] for name in BulkRecord._fields)).order_by(bulk_changes.c.id.desc())
    return [BulkRecord._make(row) for row in transaction.execute(query)]


def keep(transaction: Transaction, change_id: int, name: str, rows: Collection[Mapping[str, Any]]) -> None:
    """Set rows aside for the change's undo, which will `take` them by this name."""
    if rows:
        transaction.execute(insert(set_aside), [{"change_id": change_id, "name": name, "row": row} for row in rows])


def take(transaction: Transaction, change_id: int, name: str) -> Sequence[dict[str, Any]]:
    kept = set_aside.c.change_id == change_id, set_aside.c.name == name
    count = transaction.scalars(select(func.count()).where(*kept)).one()
    query = select(set_aside.c.row).where(*kept).execution_options(stream_results=True)
    rows = DiskList(transaction.scalars(query), among=count)
    transaction.execute(delete(set_aside).where(*kept))
    return rows


def with_something_kept(transaction: Transaction) -> set[int]:
    return set(transaction.scalars(select(set_aside.c.change_id).distinct()))


def remove_graphs(transaction: Transaction, sentence_ids: Collection[int]) -> None:
    for table in _PARSERS_GRAPHS:
        for part in in_parts(sentence_ids):
            transaction.execute(delete(table).where(table.c.sentence_id.in_(part)))


def set_graphs_aside(transaction: Transaction, change_id: int, sentence_ids: Collection[int]) -> None:
    """Move these sentences' predictions, disputes and opinions to where the undo finds them."""
    for table in _PARSERS_GRAPHS:
        for part in in_parts(sentence_ids):
            rows = transaction.execute(select(table).where(table.c.sentence_id.in_(part))).mappings()
            keep(transaction, change_id, table.name, [dict(row) for row in rows])
    remove_graphs(transaction, sentence_ids)


def keep_opinion_versions(transaction: Transaction, change_id: int) -> None:
    """Call it once in a change that sets graphs aside: its undo must know which opinions are still the same."""
    keep(transaction, change_id, "opinion versions", [properties.OPINIONS.get(transaction)])


def put_graphs_back(transaction: Transaction, change_id: int) -> None:
    """Undo `set_graphs_aside`, except for an opinion that has been replaced or removed since."""
    [then], now = take(transaction, change_id, "opinion versions"), properties.OPINIONS.get(transaction)
    for table in _PARSERS_GRAPHS:
        rows = take(transaction, change_id, table.name)
        for part in chunks(
            row for row in rows if table is not opinions or now.get(row["name"]) == then.get(row["name"])
        ):
            transaction.execute(insert(table), part)
