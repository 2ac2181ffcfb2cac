import csv
import io
from collections import Counter
from dataclasses import replace
from itertools import combinations

import pytest

from g2g_core import G2GError, Graph, agree
from g2g_core.evaluation import charts
from g2g_core.evaluation.agreement import measure_table
from g2g_core.evaluation.agreement_report import as_html, sheets
from g2g_core.evaluation.project_agreement import AgreementView
from g2g_core.formats.spreadsheet import to_csv
from g2g_core.graphs.graph import changed_nodes
from g2g_core.metrics.label_agreement import words_in_dispute
from g2g_core.review.cards import cards
from g2g_core.review.queues import disputed_queue
from g2g_core.rounds.opinions import import_opinion
from g2g_core.search.view import CorpusView
from g2g_core.store import properties
from tests.samples import demo, guesses_of, submit


def view_of(project):
    return AgreementView(CorpusView(project))


def rows_of(data):
    return list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"))))


def test_any_three_members_are_counted_by_pairs(trained, new_round):
    members = ["LS", "GGLT", "DFT"]
    trained.set_settings(trained.settings.model_copy(update={"method": "ls+gglt+dft"}))
    submit(trained, 51)
    report = new_round(trained)
    found, guesses = view_of(trained).current(), guesses_of(trained, 2)
    assert found.parsers == members and list(found.matrix) == list(combinations(members, 2))
    assert {pair: points[2] for pair, points in found.trend.items() if 2 in points} == pytest.approx(found.matrix)
    assert report.overall_agreement == pytest.approx(found.f1.value)
    arcs = Counter(arc.label for one in guesses.values() for graph in one.members.values() for arc in graph)
    for one in found.labels:
        assert report.agreement[one.label] == pytest.approx((one.f1, 2 / 3 * arcs[one.label]))
        words = {number: own for number, guess in guesses.items() if (own := words_in_dispute(guess, one.label))}
        assert found.with_label(one.label) == words and set(disputed_queue(trained, one.label).ids) == set(words)
    [card] = cards(trained, list(found.between("GGLT", "DFT"))[:1])
    assert card.reason.startswith("The parsers differ on") and card.disputed + card.proposed
    with pytest.raises(G2GError, match="other than those"):
        import_opinion(trained, " dft", demo()[:100])

    old, new = charts.trend_chart(trained, found).marks[0]
    before = {
        number: sorted(changed_nodes(one.members["LS"], one.members["GGLT"]))
        for number, one in guesses_of(trained, 1).items()
    }
    assert old.places() == {number: words for number, words in before.items() if words} != new.places()
    assert (old.queue(trained).round_id, new.queue(trained).round_id) == (1, 2)
    with trained.database.writing() as transaction:
        properties.WHOLE_ROUNDS.set(transaction, [2])
    with pytest.raises(G2GError, match="Round 1 is too old"):
        old.queue(trained)


def test_the_least_agreed_labels_come_first_and_open_their_words(trained):
    found = view_of(trained).current()
    least, most = (charts.label_chart(found, order, 3) for order in ("Least agreement", "Most disputed arcs"))
    assert least.figure.data[1].x[0] == 0 and least.figure.data[0].x[0] == 100
    assert most.marks[0][0].title == f"Disputed: {max(found.labels, key=lambda one: one.disputed).label}"
    mark = least.marks[0][0]
    assert mark.queue(trained).marked == mark.places()
    for number in mark.places():
        submit(trained, number)
    with pytest.raises(G2GError, match="have all been reviewed"):
        mark.queue(trained)


@pytest.mark.parametrize("without", [[], ["GGLT", "LINEAR"]])
def test_the_heat_map_leaves_out_nothing_larger_than_it_draws(trained, without):
    import_opinion(trained, "gold", demo()[:100])
    found = view_of(trained).current(without=without)
    chart, sizes = charts.confusion_chart(found), sorted(found.confusion.values(), reverse=True)
    drawn = [int(text) for text in chart.figure.data[0].text]
    assert 12 <= len(drawn) < len(sizes) and drawn == sizes[: len(drawn)]
    assert all(
        0 < sum(map(len, mark.places().values())) <= arcs for mark, arcs in zip(*chart.marks, drawn, strict=True)
    )


def test_the_errors_follow_the_choice_of_parsers_and_no_bar_is_empty(trained):
    import_opinion(trained, "gold", demo()[:100])
    view, totals = view_of(trained), set()
    for choice in ({}, {"without": ["gold"]}, {"labelled": False}, {"without": ["gold"], "labelled": False}):
        found = view.current(**choice)
        totals.add(sum(one.disputed for one in found.errors))
        marks = zip(found.errors, charts.errors_chart(found, None).marks[0], strict=True)
        assert all(mark.queue(trained).ids for one, mark in marks if one.arcs or one.disputed)
        assert all(one.expected[0] - one.missing <= one.arcs for one in found.errors)
    assert len(totals) == 4


def test_with_labels_ignored_nothing_is_called_labelled(trained):
    found = view_of(trained).current(without=["GGLT"], labelled=False)
    tables = sheets(trained, found)
    measures = {row["Measure"]: row["Value"] for row in tables["Measures"].rows}
    assert "Labelled F1" not in measures and not {"Agreement by label", "Confusions"} & set(tables)
    assert measures["Unlabelled F1"] == tables["Parsers"].rows[0]["Unlabelled F1"] == round(found.f1.value, 2)
    assert "with labels ignored" in as_html(trained, found)
    trees = [replace(one, graph=Graph()) for one in demo()[:5]]
    names = [row["Measure"] for row in measure_table(agree(trees, trees, labelled=False))]
    assert names == ["Exact match", "UAS", "α, plain", "α, diff", "α, norm"]


def test_a_csv_has_one_number_in_a_cell(trained):
    tables = sheets(trained, view_of(trained).current())
    cells = [cell for row in rows_of(to_csv(tables["Agreement by label"].rows)) for cell in list(row.values())[1:]]
    assert min(float(cell) for cell in cells if cell) < 0
    for row in rows_of(to_csv(tables["Measures"].rows)):
        assert row["Note"] or float(row["Value, 95% low"]) <= float(row["Value"]) <= float(row["Value, 95% high"])


def test_csv_cells_are_never_formulas():
    [row] = rows_of(to_csv([{"a": "=1+1", "b": "@x", "c": -1.5, "d": 'é,"'}]))
    assert list(row.values()) == ["'=1+1", "'@x", "-1.5", 'é,"']
