"""Queries on sentences: their texts, their current state, and which of them could match a search."""

import json
import sys
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Select, and_, bindparam, cast, exists, func, insert, or_, select, types, update

from g2g_core.formats.disk_list import chunks
from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.sentence import words_in
from g2g_core.store.database import Transaction
from g2g_core.store.predictions import SHOWN, START
from g2g_core.store.records import OPEN, TRAINED_ON, NewSentence, Outline, Status, StoredSentence, Text, graph_from_json
from g2g_core.store.renames import RenameLog
from g2g_core.store.revisions import CAUSED_BY, COLUMNS, INHERITED, LOOKED_AT, revision_from_row
from g2g_core.store.tables import bulk_changes, opinions, predictions, revisions, sentences
from g2g_core.store.token_hashes import in_parts

Clue = Collection[str]  # strings of which a matching sentence has at least one

_own = sentences.c
_WITH_WORK = sentences.outerjoin(revisions, revisions.c.id == _own.revision_id)
_HAS_OTHER_TEXT = or_(revisions.c.conllu.is_not(None), revisions.c.token_hash != _own.token_hash)
_OWN_COLUMNS = StoredSentence._fields[:-4]
_MAKERS = predictions.c.detail["makers"]
_ALL = (
    select(*(sentences.c[name] for name in _OWN_COLUMNS), predictions.c.graph, predictions.c.labelled, *COLUMNS)
    .add_columns(START, _MAKERS)
    .select_from(
        sentences.outerjoin(predictions, SHOWN)
        .outerjoin(revisions, revisions.c.id == sentences.c.revision_id)
        .outerjoin(bulk_changes, CAUSED_BY)
    )
    .order_by(sentences.c.position)
)
_IS_PRESENT = sentences.c.status != "retired"
_BY_IDS = _ALL.where(sentences.c.id.in_(bindparam("ids")))
_VERSIONS = select(*(sentences.c[name] for name in ("id", "revision_id", "round_id", "flagged", "status")))
_VERSIONS_BY_IDS = _VERSIONS.where(sentences.c.id.in_(bindparam("ids")))
_other = sentences.alias().c
_NEAREST = select(_other.id).where(_other.in_corpus).limit(1)
_WITH_NEIGHBOURS = select(
    sentences.c.id,
    _NEAREST.where(_other.position < sentences.c.position).order_by(_other.position.desc()).scalar_subquery(),
    _NEAREST.where(_other.position > sentences.c.position).order_by(_other.position).scalar_subquery(),
).where(sentences.c.id.in_(bindparam("ids")))


def add(transaction: Transaction, new: Sequence[NewSentence]) -> None:
    blank = {"held_out": False, "flagged": False, "twice": False, "status": "unreviewed", "priority": 0.0}
    if new:
        own = ({"position": one.id, "words": words_in(one.token_hash), "earlier": [], **one._asdict()} for one in new)
        transaction.execute(insert(sentences), [blank | row for row in own])


def replace_texts(transaction: Transaction, new: Mapping[int, Text]) -> None:
    """Keep each old text too, for revisions and open editors. Remove parsers' graphs of the old words first."""
    for part in chunks(new):
        values = {}
        query = select(sentences.c.id, sentences.c.earlier, sentences.c.token_hash, sentences.c.conllu)
        for number, earlier, *present in transaction.execute(query.where(sentences.c.id.in_(part))):
            kept = [text for text in (*map(Text._make, earlier), Text._make(present)) if text != new[number]]
            values[number] = new[number]._asdict() | {"words": words_in(new[number].token_hash), "earlier": kept}
        change(transaction, values)
        for table in (predictions, opinions):
            stale = select(table.c.sentence_id).join(sentences).where(table.c.token_hash != sentences.c.token_hash)
            if number := transaction.scalar(stale.where(sentences.c.id.in_(part)).limit(1)):
                raise G2GError(f"Sentence {number} has a parser's graph for other words. Nothing was changed.")


def _load(transaction: Transaction, query: Select[*tuple[Any, ...]], **values: object) -> Iterator[StoredSentence]:
    own, renames = len(_OWN_COLUMNS), RenameLog(transaction)
    for *row, start, makers in transaction.execute(query, values):
        revision = revision_from_row(row[own + 2 :], renames) if row[own + 2] is not None else None
        predicted = renames.since(row[own + 1] or 0).graph(graph_from_json(row[own] or ()))
        earlier = tuple(map(Text._make, row[own - 1]))
        advised = tuple((word, name) for name, words in makers.items() for word in words) if makers else ()
        yield StoredSentence._make((*row[: own - 1], earlier, predicted, revision, start, advised))


def by_ids(transaction: Transaction, ids: Collection[int]) -> Iterator[StoredSentence]:
    for part in in_parts(ids):
        yield from _load(transaction, _BY_IDS, ids=part)


def everything(transaction: Transaction) -> Iterator[StoredSentence]:
    return _in_order(transaction, list(transaction.scalars(select(sentences.c.id).order_by(sentences.c.position))))


def _in_order(transaction: Transaction, ids: Sequence[int]) -> Iterator[StoredSentence]:
    """A part at a time, since PostgreSQL's driver would fetch all of a query's rows at once."""
    return (one for page in chunks(ids) for one in by_ids(transaction, page))


def outlines(transaction: Transaction) -> list[Outline]:
    query = select(*(sentences.c[name] for name in Outline._fields)).order_by(sentences.c.position)
    return [Outline(number, name, sys.intern(file), *rest) for number, name, file, *rest in transaction.execute(query)]


def all_token_hashes(transaction: Transaction) -> Iterator[tuple[int, str, bool, bool, set[str]]]:
    """In order: each sentence's id, its name, whether it is in the corpus or retired, and all its token hashes."""
    columns = _own.id, _own.name, _own.in_corpus, ~_IS_PRESENT, _own.token_hash, revisions.c.token_hash, _own.earlier
    query = select(*columns).select_from(_WITH_WORK).order_by(_own.position).execution_options(stream_results=True)
    for number, name, in_corpus, is_retired, own, revised, earlier in transaction.execute(query):
        yield number, name, in_corpus, is_retired, {own, revised or own, *(text[0] for text in earlier)}


def with_work(transaction: Transaction) -> Iterator[StoredSentence]:
    """Those of the corpus whose graph is not the model's alone."""
    return _revised(transaction, sentences.c.in_corpus, revisions.c.origin != "model")


def with_revision(transaction: Transaction) -> Iterator[StoredSentence]:
    return _revised(transaction)


def _revised(transaction: Transaction, *conditions: ColumnElement[bool]) -> Iterator[StoredSentence]:
    """In pages, since after a rewrite or an import all sentences may have a revision."""
    query = select(sentences.c.id).join(revisions, revisions.c.id == sentences.c.revision_id).where(*conditions)
    return _in_order(transaction, list(transaction.scalars(query.order_by(sentences.c.position))))


def states(transaction: Transaction, ids: Collection[int]) -> dict[int, dict[str, Any]]:
    """The columns that a source update may change, for its undo. The text is given by its source version."""
    names = ("id", "name", "document", "file", "in_corpus", "flagged", "status", "round_id", "priority")
    query = select(sentences.c.token_hash, sentences.c.conllu, *(sentences.c[name] for name in names))
    return {
        row.id: dict(zip(names, row[2:], strict=True), source_version=Text._make(row[:2]).source_version)
        for part in in_parts(ids)
        for row in transaction.execute(query.where(sentences.c.id.in_(part)))
    }


def order(transaction: Transaction) -> list[int]:
    """The corpus's ids in order, with the retired sentences in their places."""
    query = select(sentences.c.id).where(sentences.c.in_corpus | ~_IS_PRESENT)
    return list(transaction.scalars(query.order_by(sentences.c.position)))


def arrange(transaction: Transaction, ids: Sequence[int]) -> None:
    """Put these first, in this order. A retired sentence that is not among them stays after its predecessor."""
    own, placed = sentences.c, set(ids)
    places, followers, last = dict[int, int](), defaultdict[int | None, list[int]](list), None
    query = select(own.id, own.position, ~_IS_PRESENT).order_by(own.position)
    for number, position, is_retired in transaction.execute(query):
        places[number] = position
        if number in placed:
            last = number
        elif is_retired:
            followers[last].append(number)
    first = [*followers[None], *(number for leader in ids for number in (leader, *followers[leader]))]
    wanted = enumerate([*first, *sorted(places.keys() - set(first))], 1)
    change(transaction, {number: {"position": at} for at, number in wanted if places[number] != at})


def in_corpus(transaction: Transaction) -> Iterator[StoredSentence]:
    return _in_order(transaction, corpus_ids(transaction))


def corpus_ids(transaction: Transaction) -> list[int]:
    query = select(sentences.c.id).where(sentences.c.in_corpus).order_by(sentences.c.position)
    return list(transaction.scalars(query))


def parallel_set(transaction: Transaction) -> Iterator[StoredSentence]:
    return _load(transaction, _ALL.where(sentences.c.status.in_(TRAINED_ON)))


def partly_settled(transaction: Transaction) -> Iterator[StoredSentence]:
    """Those in which some words or heads are checked, and the sentence as a whole is not."""
    partial = _ALL.where(
        revisions.c.origin != "model", _own.status != "conflict", revisions.c.settled.is_not(None), _IS_PRESENT
    )
    found = _load(transaction, partial)
    return (one for one in found if (work := one.revision) and (work.settled or any(h.checked for h in work.heads)))


def imported_texts(transaction: Transaction, ids: Sequence[int] | None = None) -> Iterator[tuple[int, str, str]]:
    """As they were imported, by default the whole corpus: each sentence's id, text and document."""
    own, ids = sentences.c, corpus_ids(transaction) if ids is None else ids
    for page in chunks(ids):
        rows = transaction.execute(select(own.id, own.conllu, own.document).where(own.id.in_(page)))
        found = {number: (number, text, document) for number, text, document in rows}
        yield from (found[number] for number in page)


def versions(transaction: Transaction, *, parallel_only: bool = False) -> dict[int, tuple[Any, ...]]:
    """For each sentence in corpus order, a tuple that changes whenever it does. It begins with the revision's id."""
    query = _VERSIONS.where(sentences.c.status.in_(TRAINED_ON) if parallel_only else _IS_PRESENT)
    return {row[0]: row[1:] for row in transaction.execute(query.order_by(sentences.c.position)).all()}


def versions_of(transaction: Transaction, ids: Collection[int]) -> dict[int, tuple[Any, ...]]:
    found = (transaction.execute(_VERSIONS_BY_IDS, {"ids": part}).all() for part in in_parts(ids))
    return {row[0]: row[1:] for rows in found for row in rows}


def count(transaction: Transaction) -> int:
    """All of them, with the examples and the retired ones."""
    return transaction.scalars(select(func.count()).select_from(sentences)).one()


def count_by_status(transaction: Transaction, *, corpus: bool = True) -> dict[Status, int]:
    query = select(sentences.c.status, func.count()).where(sentences.c.in_corpus == corpus)
    return dict(transaction.execute(query.group_by(sentences.c.status)).all())


def count_open(transaction: Transaction) -> int:
    return transaction.scalars(select(func.count()).where(sentences.c.status.in_(OPEN), sentences.c.in_corpus)).one()


def open_by_priority(transaction: Transaction) -> list[int]:
    query = (
        select(sentences.c.id)
        .where(sentences.c.status.in_(OPEN), sentences.c.in_corpus)
        .order_by(sentences.c.priority.desc())
    )
    return list(transaction.scalars(query))


def with_status(transaction: Transaction, status: Status) -> list[int]:
    return list(
        transaction.scalars(select(sentences.c.id).where(sentences.c.status == status).order_by(sentences.c.id))
    )


def annotated_twice(transaction: Transaction) -> list[int]:
    return list(transaction.scalars(select(sentences.c.id).where(sentences.c.twice)))


def untouched(transaction: Transaction) -> list[int]:
    """The sentences that nobody has worked on."""
    worked_on = exists().where(revisions.c.sentence_id == sentences.c.id, LOOKED_AT | INHERITED)
    return list(transaction.scalars(select(sentences.c.id).where(~worked_on, _IS_PRESENT)))


def neighbours(transaction: Transaction, ids: Collection[int]) -> list[int]:
    """These sentences, and those of the corpus before and after each."""
    rows = transaction.execute(_WITH_NEIGHBOURS, {"ids": list(ids)})
    return list({number for row in rows for number in row if number})


def documents(transaction: Transaction) -> list[str]:
    return sorted(transaction.scalars(select(sentences.c.document).where(sentences.c.in_corpus).distinct()))


def files(transaction: Transaction) -> list[str]:
    """The names of the corpus's files, in order."""
    query = select(sentences.c.file).where(sentences.c.in_corpus).group_by(sentences.c.file)
    return list(transaction.scalars(query.order_by(func.min(sentences.c.position))))


def change(transaction: Transaction, values: Mapping[int, Mapping[str, object]]) -> None:
    """Set the same columns of several sentences."""
    for rows in chunks({"number": number, **own} for number, own in values.items()):
        transaction.execute(update(sentences).where(sentences.c.id == bindparam("number")), rows)


def _has_all(column: ColumnElement[str], clues: Sequence[Clue]) -> ColumnElement[bool]:
    return and_(*(or_(*(column.contains(text, autoescape=True) for text in clue)) for clue in clues))


def candidates(
    transaction: Transaction,
    *,
    in_text: Sequence[Clue],
    labels: Sequence[Clue] = (),
    statuses: Collection[str] = (),
    authors: Collection[str] = (),
    flagged: bool = False,
) -> list[int]:
    """The sentences that could match a search, by their stored strings. Clues are lenient, the rest is exact."""
    source, conditions = _WITH_WORK, list[ColumnElement[bool]]([_own.in_corpus])
    if in_text:
        is_unusual = _HAS_OTHER_TEXT | _own.conllu.startswith("# global.columns")
        conditions.append(is_unusual | _has_all(_own.conllu, in_text))
    if labels:
        quoted = [[json.dumps(label, ensure_ascii=False) for label in clue] for clue in labels]
        source = source.outerjoin(predictions, SHOWN)
        conditions.append(_own.revision_id.is_not(None) | _has_all(cast(predictions.c.graph, types.Text), quoted))
    conditions += [_own.status.in_(statuses)] * bool(statuses) + [revisions.c.author.in_(authors)] * bool(authors)
    conditions += [_own.flagged] * flagged
    return list(transaction.scalars(select(_own.id).select_from(source).where(*conditions).order_by(_own.position)))


def with_other_text(transaction: Transaction) -> set[int]:
    """The sentences whose words, tags or comments are not those of the source's present text."""
    return set(transaction.scalars(select(_own.id).select_from(_WITH_WORK).where(_HAS_OTHER_TEXT)))


def authors(transaction: Transaction) -> list[str]:
    return list(transaction.scalars(select(revisions.c.author).distinct()))
