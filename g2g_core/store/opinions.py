"""Graphs from parsers other than the project's own committee."""

import time
from collections.abc import Collection, Mapping

from sqlalchemy import delete, insert, select

from g2g_core.graphs.graph import Graph
from g2g_core.graphs.sentence import Sentence
from g2g_core.store import properties
from g2g_core.store.database import Transaction
from g2g_core.store.records import graph_from_json
from g2g_core.store.renames import renamed_since
from g2g_core.store.tables import opinions
from g2g_core.store.token_hashes import check_graphs


def versions(transaction: Transaction) -> dict[str, float]:
    """Each opinion's name, and when it was last replaced."""
    return properties.OPINIONS.get(transaction)


def remove(transaction: Transaction, name: str) -> None:
    transaction.execute(delete(opinions).where(opinions.c.name == name))
    known = {other: when for other, when in versions(transaction).items() if other != name}
    properties.OPINIONS.set(transaction, known)


def extend(transaction: Transaction, name: str, graphs: Mapping[int, Graph], made_for: Mapping[int, Sentence]) -> None:
    """Add graphs to an opinion, for sentences on which it has none yet."""
    if graphs:
        rows = [
            {"name": name, "sentence_id": number, "graph": graphs[number].arcs, "token_hash": token_hash}
            for number, token_hash in check_graphs(transaction, graphs, made_for).items()
        ]
        transaction.execute(insert(opinions), rows)
        properties.OPINIONS.set(transaction, versions(transaction) | {name: time.time()})


def graphs(transaction: Transaction, name: str, ids: Collection[int] | None = None) -> dict[int, Graph]:
    query = select(opinions.c.sentence_id, opinions.c.graph).where(opinions.c.name == name)
    if ids is not None:
        query = query.where(opinions.c.sentence_id.in_(ids))
    renamed = renamed_since(transaction, versions(transaction).get(name, 0))
    return {number: renamed.graph(graph_from_json(arcs)) for number, arcs in transaction.execute(query)}
