"""Graphs from others than the project's own committee: outside parsers, and language models."""

import time
from collections.abc import Collection, Mapping

from sqlalchemy import delete, func, insert, select

from g2g_core.graphs.graph import Graph
from g2g_core.graphs.prediction import Answer
from g2g_core.graphs.sentence import Sentence
from g2g_core.store import language_models, properties
from g2g_core.store.database import Transaction
from g2g_core.store.records import graph_from_json
from g2g_core.store.renames import RenameLog
from g2g_core.store.tables import opinions
from g2g_core.store.token_hashes import check_graphs, in_parts


def versions(transaction: Transaction) -> dict[str, float]:
    """Each opinion's name, and when it was last replaced. A language model's only grows, so it has its first time."""
    return properties.OPINIONS.get(transaction)


def in_use(transaction: Transaction) -> dict[str, float]:
    """As `versions`, without a language model that is switched off or has not passed its trial."""
    models = language_models.by_name(transaction)
    return {name: added for name, added in versions(transaction).items() if name not in models or models[name].counts}


def remove(transaction: Transaction, name: str) -> None:
    transaction.execute(delete(opinions).where(opinions.c.name == name))
    known = {other: when for other, when in versions(transaction).items() if other != name}
    properties.OPINIONS.set(transaction, known)
    language_models.remove(transaction, name)


def extend(transaction: Transaction, name: str, graphs: Mapping[int, Graph], made_for: Mapping[int, Sentence]) -> None:
    """Add graphs to an opinion, for sentences on which it has none yet."""
    if graphs:
        rows = [
            {"name": name, "sentence_id": number, "graph": graphs[number].parts, "token_hash": token_hash}
            for number, token_hash in check_graphs(transaction, graphs, made_for).items()
        ]
        transaction.execute(insert(opinions), rows)
        properties.OPINIONS.set(transaction, versions(transaction) | {name: time.time()})


def add_answers(
    transaction: Transaction, name: str, new: Mapping[int, Answer], made_for: Mapping[int, Sentence]
) -> None:
    """Add a language model's answers, in today's labels. Each replaces any that it gave for that sentence before."""
    labelled = RenameLog(transaction).last_moment
    token_hashes = check_graphs(transaction, {number: one.graph for number, one in new.items()}, made_for)
    for number, one in new.items():
        sets = [sorted(words or ()) for words in (one.words, one.changed, one.unsure)]
        detail = [*sets, None if one.trial_draft is None else one.trial_draft.parts, labelled]
        row = {"name": name, "sentence_id": number, "graph": one.graph.parts, "token_hash": token_hashes[number]}
        transaction.execute(delete(opinions).where(opinions.c.name == name, opinions.c.sentence_id == number))
        transaction.execute(insert(opinions), row | {"detail": detail})
    if new:
        known = versions(transaction)
        properties.OPINIONS.set(transaction, known | {name: known.get(name, time.time())})


def answers(transaction: Transaction, name: str, ids: Collection[int] | None = None) -> dict[int, Answer]:
    query = select(opinions.c.sentence_id, opinions.c.graph, opinions.c.detail).where(opinions.c.name == name)
    queries = [query] if ids is None else [query.where(opinions.c.sentence_id.in_(part)) for part in in_parts(ids)]
    log, added, found = RenameLog(transaction), versions(transaction).get(name, 0), {}
    for number, arcs, detail in (row for part in queries for row in transaction.execute(part)):
        if detail is None:
            found[number] = Answer(log.since(added).graph(graph_from_json(arcs)))
        else:
            words, changed, unsure, draft, labelled = detail
            rename = log.since(labelled).graph
            sets = frozenset(words), frozenset(changed), frozenset(unsure)
            found[number] = Answer(
                rename(graph_from_json(arcs)), *sets, None if draft is None else rename(graph_from_json(draft))
            )
    return found


def graphs(transaction: Transaction, name: str, ids: Collection[int] | None = None) -> dict[int, Graph]:
    return {number: answer.graph for number, answer in answers(transaction, name, ids).items()}


def sentences_of(transaction: Transaction, name: str) -> set[int]:
    return set(transaction.scalars(select(opinions.c.sentence_id).where(opinions.c.name == name)))


def sizes(transaction: Transaction) -> dict[str, int]:
    """How many sentences each one has."""
    return dict(transaction.execute(select(opinions.c.name, func.count()).group_by(opinions.c.name)).all())
