"""Checks that a stored graph fits its words. Each graph names them by their `Sentence.token_hash`."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from sqlalchemy import select

from g2g_core.formats import conllu
from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.graph import Graph
from g2g_core.graphs.sentence import Sentence, words_in
from g2g_core.store.database import Transaction
from g2g_core.store.records import Revision, Text, graph_from_json
from g2g_core.store.tables import audited, opinions, predictions, revisions, sentences

_IDS_PER_QUERY = 10_000


def in_parts(ids: Collection[int]) -> Iterator[list[int]]:
    """Cut the ids into parts that one query can name."""
    ordered = sorted(ids)
    return (ordered[start : start + _IDS_PER_QUERY] for start in range(0, len(ordered), _IDS_PER_QUERY))


def _known(transaction: Transaction, ids: Collection[int]) -> dict[int, list[str]]:
    """The token hashes that each sentence's source has had, the present one first."""
    query = select(sentences.c.id, sentences.c.token_hash, sentences.c.earlier)
    return {
        number: [token_hash, *(Text._make(text).token_hash for text in earlier)]
        for part in in_parts(ids)
        for number, token_hash, earlier in transaction.execute(query.where(sentences.c.id.in_(part)))
    }


def _fits(graph: Graph, size: int) -> bool:
    return all(head <= size and dependent <= size for head, dependent, _ in graph.parts)


def _is_sound(token_hash: str, own_text: str | None, target: Graph, known: Collection[str]) -> bool:
    if not own_text:
        return token_hash in known and _fits(target, words_in(token_hash))
    [sentence] = conllu.parse(own_text)
    return token_hash == sentence.token_hash and _fits(target, sentence.size)


def _refusal(sentence_id: int) -> G2GError:
    return G2GError(f"A graph was made for other words than sentence {sentence_id} has now. Nothing was changed.")


def check_graphs(
    transaction: Transaction, graphs: Mapping[int, Graph], made_for: Mapping[int, Sentence]
) -> dict[int, str]:
    """A parser's graph must be for the source's present words. Gives their token hashes."""
    token_hashes = {number: known[0] for number, known in _known(transaction, graphs).items()}
    for number, token_hash in token_hashes.items():
        if made_for[number].token_hash != token_hash or not _fits(graphs[number], words_in(token_hash)):
            raise _refusal(number)
    return token_hashes


def check_revisions(transaction: Transaction, new: Collection[Revision]) -> None:
    """A person's graph may also be for earlier words of the source, or for words of its own."""
    known = _known(transaction, {one.sentence_id for one in new})
    for one in new:
        if one.target is not None and not _is_sound(one.token_hash, one.conllu, one.target, known[one.sentence_id]):
            raise _refusal(one.sentence_id)


def mismatches(transaction: Transaction) -> Iterator[tuple[str, int]]:
    """The kind and the sentence of each stored graph that does not fit its words."""

    def rows(*columns: Any) -> Any:
        return transaction.execute(select(*columns).execution_options(stream_results=True))

    known = _known(transaction, list(transaction.scalars(select(sentences.c.id))))
    for kind, table in (("a prediction", predictions), ("an opinion", opinions)):
        for number, token_hash, arcs in rows(table.c.sentence_id, table.c.token_hash, table.c.graph):
            if not _is_sound(token_hash, None, graph_from_json(arcs), known.get(number, [])[:1]):
                yield kind, number
    own = revisions.c
    for number, token_hash, text, arcs in rows(own.sentence_id, own.token_hash, own.conllu, own.target):
        try:
            if arcs is not None and not _is_sound(token_hash, text, graph_from_json(arcs), known.get(number, [])):
                yield "a revision", number
        except G2GError:
            yield "a revision", number
    for number, text, arcs in rows(audited.c.sentence_id, audited.c.conllu, audited.c.graph):
        if text and not _fits(graph_from_json(arcs), conllu.parse(text)[0].size):
            yield "an audited graph", number
