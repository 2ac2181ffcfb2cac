"""The versions of each sentence that exports gave out and imports took in, so that a file can be compared with them."""

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import delete, insert, select

from g2g_core.graphs.graph import Graph
from g2g_core.store.database import Transaction
from g2g_core.store.records import Status, graph_from_json
from g2g_core.store.tables import exchanged
from g2g_core.store.token_hashes import in_parts

_own = exchanged.c


class Version(NamedTuple):
    """See `tables.exchanged` for the fields."""

    sentence_id: int
    digest: str
    status: Status
    round_id: int
    revision_id: int | None
    source_version: str
    conllu: str | None
    target: Graph
    ruled: tuple[tuple[int, str], ...]
    created: float
    sender: str = ""
    change_id: int | None = None
    id: int = 0  # given by the store

    def was_made_from(self, base: "Version") -> bool:
        """Whether an import took it in as a correction of that version. Format 3 tells that only by the time."""
        return bool(self.sender) and (self.digest == base.digest or self.created == base.created)


def add(transaction: Transaction, new: Collection[Version]) -> None:
    rows = [one._asdict() | {"target": one.target.parts} for one in new]
    if rows:
        transaction.execute(insert(exchanged), [{key: row[key] for key in row if key != "id"} for row in rows])


def given_out(transaction: Transaction, sentence_ids: Collection[int]) -> set[tuple[int, str]]:
    """Each version of these sentences that an export has had, as the id and the digest."""
    query = select(_own.sentence_id, _own.digest).where(_own.sender == "", _own.sentence_id.in_(sentence_ids))
    return {(number, digest) for number, digest in transaction.execute(query)}


def taken_in(transaction: Transaction) -> set[int]:
    """The sentences of which an import has brought a version."""
    return set(transaction.scalars(select(_own.sentence_id).where(_own.sender != "")))


def edited_texts(transaction: Transaction) -> dict[int, set[str]]:
    """For each sentence, the exchanged texts that differ from the source's."""
    found: dict[int, set[str]] = {}
    for number, text in transaction.execute(select(_own.sentence_id, _own.conllu).where(_own.conllu.is_not(None))):
        found.setdefault(number, set()).add(text)
    return found


def by_sentence(transaction: Transaction, sentence_ids: Collection[int]) -> dict[int, list[Version]]:
    """Oldest first."""
    found = {number: list[Version]() for number in sentence_ids}
    query = select(*(_own[name] for name in Version._fields)).order_by(_own.id)
    for part in in_parts(sentence_ids):
        for row in transaction.execute(query.where(_own.sentence_id.in_(part))):
            ruled = tuple((word, rule) for word, rule in row.ruled)
            found[row.sentence_id].append(Version._make(row)._replace(target=graph_from_json(row.target), ruled=ruled))
    return found


def forget(transaction: Transaction, change_id: int, sentence_ids: Collection[int]) -> None:
    """Delete the versions that an import took in, when it is undone."""
    for part in in_parts(sentence_ids):
        transaction.execute(delete(exchanged).where(_own.change_id == change_id, _own.sentence_id.in_(part)))
