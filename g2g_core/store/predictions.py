"""The graphs that each round made, and which of them the sentences show."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from sqlalchemy import (
    ARRAY,
    Float,
    Integer,
    Select,
    bindparam,
    case,
    cast,
    delete,
    exists,
    func,
    insert,
    or_,
    select,
    update,
)

from g2g_core.graphs.graph import Graph
from g2g_core.graphs.prediction import Advice, Option, Prediction, Start
from g2g_core.graphs.sentence import Sentence
from g2g_core.store.database import Transaction
from g2g_core.store.records import TRAINED_ON, graph_from_json
from g2g_core.store.renames import RenameLog, renamed_since_round
from g2g_core.store.tables import disputes, predictions, revisions, rounds, sentences
from g2g_core.store.token_hashes import check_graphs, in_parts

_own = predictions.c
SHOWN = (sentences.c.id == _own.sentence_id) & (sentences.c.round_id == _own.round_id)
_first = predictions.alias().c
START = (
    select(_first.detail["start"].as_string())
    .where(_first.sentence_id == sentences.c.id, _first.round_id == 0)
    .scalar_subquery()
)
_WHOLE = select(_own.sentence_id, _own.graph, _own.detail, _own.labelled)


def add(
    transaction: Transaction, round_id: int, new: Mapping[int, Prediction], made_for: Mapping[int, Sentence]
) -> None:
    """Store a round's graphs. Nobody sees them until `show`."""
    token_hashes = check_graphs(transaction, {number: one.graph for number, one in new.items()}, made_for)
    labelled = RenameLog(transaction).last_moment
    rows = [
        {
            "round_id": round_id,
            "sentence_id": number,
            "graph": prediction.graph.parts,
            "detail": detail_of(prediction),
            "labelled": labelled,
            "token_hash": token_hashes[number],
        }
        for number, prediction in new.items()
    ]
    if rows:
        transaction.execute(insert(predictions), rows)


def add_disputes(transaction: Transaction, round_id: int, disputed: Iterable[tuple[int, str, str]]) -> None:
    if rows := [dict(zip(disputes.c.keys(), (round_id, *row), strict=True)) for row in disputed]:
        transaction.execute(insert(disputes), rows)


def show(transaction: Transaction, round_id: int, priorities: Mapping[int, float]) -> None:
    """Make the round's graphs current for these sentences. An accepted one keeps its round."""
    if not priorities:
        return
    still_open = [sentences.c.status != status for status in (*TRAINED_ON, "retired")]
    change = update(sentences).where(*still_open).values(round_id=round_id)
    if transaction.dialect.name == "postgresql":  # a statement for each row would hold up all saves for seconds
        columns = cast(list(priorities), ARRAY(Integer)), cast(list(priorities.values()), ARRAY(Float))
        new = func.unnest(*columns).table_valued("id", "priority").render_derived()
        transaction.execute(change.where(sentences.c.id == new.c.id).values(priority=new.c.priority))
    else:
        rows = [{"number": number, "priority": priority} for number, priority in priorities.items()]
        transaction.execute(change.where(sentences.c.id == bindparam("number")), rows)


def show_newest(transaction: Transaction, ids: Collection[int]) -> None:
    """Each of these sentences shows the newest published graph that it has. An accepted one keeps its round."""
    published = _own.sentence_id == sentences.c.id, rounds.c.state == "published"
    newest = select(func.max(_own.round_id)).join(rounds).where(*published).scalar_subquery()
    for part in in_parts(ids):
        chosen = update(sentences).where(sentences.c.id.in_(part), sentences.c.status.not_in(TRAINED_ON))
        transaction.execute(chosen.values(round_id=func.coalesce(newest, sentences.c.round_id)))


def prune(transaction: Transaction, round_ids: Collection[int]) -> None:
    """Drop these rounds' graphs, except any that is shown or that a person started from."""
    shown = exists().where(SHOWN)
    worked_on = exists().where(revisions.c.sentence_id == _own.sentence_id, revisions.c.round_id == _own.round_id)
    transaction.execute(delete(predictions).where(_own.round_id.in_(round_ids), ~shown, ~worked_on))
    transaction.execute(delete(disputes).where(disputes.c.round_id.in_(round_ids)))


def detail_of(prediction: Prediction) -> dict[str, object]:
    """All of it but its graph, for JSON."""
    members = {name: None if graph is prediction.graph else graph.parts for name, graph in prediction.members.items()}
    detail: dict[str, object] = {"confidence": prediction.confidence, "members": members, "options": prediction.options}
    rare: dict[str, object] = {"dissent": prediction.dissent, "start": prediction.start}
    if advice := prediction.advice:
        own, *others = (
            None if one == prediction.graph else one.parts for one in (advice.unadvised, *advice.opinions.values())
        )
        rare["advice"] = own, advice.heard, dict(zip(advice.opinions, others, strict=True)), advice.by_stand_in
        rare["makers"] = advice.makers
    return detail | {name: value for name, value in rare.items() if value}


def sentences_of(transaction: Transaction, round_id: int) -> set[int]:
    return set(transaction.scalars(select(_own.sentence_id).where(_own.round_id == round_id)))


def of_sentences(transaction: Transaction, round_id: int | None, ids: Collection[int]) -> dict[int, Prediction]:
    parts = (_WHOLE.where(_own.round_id == round_id, _own.sentence_id.in_(part)) for part in in_parts(ids))
    return {number: one for query in parts for number, one in _read(transaction, query).items()}


def of_sentence(transaction: Transaction, round_id: int | None, sentence_id: int) -> Prediction | None:
    return of_sentences(transaction, round_id, [sentence_id]).get(sentence_id)


def shown_for(transaction: Transaction, ids: Collection[int]) -> dict[int, Prediction]:
    return _read(transaction, _WHOLE.join(sentences, SHOWN).where(sentences.c.id.in_(ids)))


def count_starts(transaction: Transaction) -> Counter[Start | None]:
    """Count the corpus's sentences by their start: a copy, empty, or None where a model made the shown graph."""
    query = select(case((sentences.c.round_id == 0, START))).where(sentences.c.in_corpus)
    return Counter(transaction.scalars(query))


def _read(transaction: Transaction, query: Select[*tuple[Any, ...]]) -> dict[int, Prediction]:
    renames = RenameLog(transaction)
    return {
        number: renames.since(labelled).prediction(prediction_from(graph_from_json(arcs), detail))
        for number, arcs, detail, labelled in transaction.execute(query)
    }


def prediction_from(graph: Graph, detail: dict[str, Any]) -> Prediction:
    def other(arcs: list[Any] | None) -> Graph:
        return graph if arcs is None else graph_from_json(arcs)

    advice = None
    if "advice" in detail:
        unadvised, heard, said, by_stand_in = detail["advice"]
        makers = {name: tuple(words) for name, words in detail.get("makers", {}).items()}
        advice = Advice(other(unadvised), tuple(heard), {name: other(said[name]) for name in said}, makers, by_stand_in)
    return Prediction(
        graph,
        tuple(detail["confidence"]),
        {name: other(arcs) for name, arcs in detail["members"].items()},
        tuple(Option._make((*option[:-1], tuple(option[-1]))) for option in detail["options"]),
        tuple(detail.get("dissent", ())),
        detail.get("start"),
        advice,
    )


def disputed_in(transaction: Transaction, round_id: int, label: str | None = None) -> list[int]:
    """The sentences on which the round's members differed, or where some but not all gave an arc this label."""
    query = select(disputes.c.sentence_id).where(disputes.c.round_id == round_id).distinct()
    if renamed := renamed_since_round(transaction, round_id):
        rows = transaction.execute(query.add_columns(disputes.c.first_label, disputes.c.second_label))
        found = ((number, {renamed(first), renamed(second)}) for number, first, second in rows)
        return sorted({number for number, both in found if len(both) > 1 and label in (None, *both)})
    if label is not None:
        query = query.where(or_(disputes.c.first_label == label, disputes.c.second_label == label))
    return list(transaction.scalars(query))
