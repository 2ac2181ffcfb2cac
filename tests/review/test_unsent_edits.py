"""An earlier version could offer another graph than the round's. Edits that began from one may wait in a browser."""

from g2g_core.active.plan import Plan
from g2g_core.graphs.document import Document
from g2g_core.graphs.graph import Graph
from g2g_core.review.cards import cards
from g2g_core.review.changes import Draft, Spot
from g2g_core.review.saves import save
from g2g_core.rounds.queue_order import set_plan
from tests.samples import entry_of


def with_a_suggestion(project, number):
    """The document with two arcs relabelled by a suggestion, and their words."""
    document = cards(project, [number])[0].document
    words = sorted({word for head, word, label in document.target if head and label != "SCO"})[:2]
    arcs = [(head, word, "SCO" if word in words else label) for head, word, label in document.target]
    return Document.model_validate(document.model_dump() | {"target": arcs, "suggested": arcs}), words


def test_a_suggestion_that_someone_left_alone_arrives_and_is_not_their_work(trained):
    set_plan(trained, Plan(spot=True))
    document, _ = with_a_suggestion(trained, 81)
    assert save(trained, Draft(writer="tab", round=1, number=1, sentence=81, document=document)).outcome == "saved"
    entry = entry_of(trained, 81)
    assert entry.pair.target == Graph.of(document.target) and {one.kind for one in entry.provenance} == {"round"}

    document, words = with_a_suggestion(trained, 82)
    save(trained, Spot(writer="tab", round=1, number=2, sentence=82, document=document, settled=words[:1]))
    entry = entry_of(trained, 82)
    assert entry.pair.target.incoming()[words[0]] == Graph.of(document.target).incoming()[words[0]]
    assert [word for word, one in enumerate(entry.provenance, 1) if one.is_gold] == words[:1]
