"""A project's agreement as tables, and as one HTML file."""

import html
from collections.abc import Iterable
from typing import NamedTuple

from g2g_core.evaluation import charts
from g2g_core.evaluation.agreement import Table, label_table, measure_table
from g2g_core.evaluation.charts import Chart, Mark
from g2g_core.evaluation.project_agreement import ProjectAgreement
from g2g_core.project.project import Project

_STYLE = """body{font:15px system-ui;max-width:60em;margin:2em auto;padding:0 1em}
table{display:block;overflow-x:auto}td,th{padding:2px 10px;text-align:left}"""


class Sheet(NamedTuple):
    rows: Table
    marks: list[Mark]  # for each row, or for none


def _sheet(rows: Iterable[tuple[dict[str, object], Mark]]) -> Sheet:
    both = list(rows)
    return Sheet([row for row, _ in both], [mark for _, mark in both])


def label_sheet(found: ProjectAgreement) -> Sheet:
    measures = {row["Label"]: row for row in label_table(found.agreement, as_numbers=True)}
    return _sheet(
        (
            {"Label": one.label, "F1": None, "Disputed arcs": one.disputed, "Arcs": one.arcs} | measures[one.label],
            charts.label_mark(found, one.label),
        )
        for one in found.labels
    )


def sheets(project: Project, found: ProjectAgreement) -> dict[str, Sheet]:
    """Those that have rows."""
    estimate = ("Expected errors", "At least", "At most")
    first, second = found.parsers if len(found.parsers) == 2 else ("one parser", "another")
    every = {
        "Measures": Sheet(measure_table(found.agreement, as_numbers=True), []),
        "Agreement by label": label_sheet(found),
        "Expected errors": _sheet(
            (
                {"Label": one.label, "Arcs": one.arcs, "Disputed": one.disputed}
                | dict(zip(estimate, (round(value, 1) for value in one.expected or ()), strict=False))
                | ({"Of those, missing": round(one.missing, 1)} if one.expected else {}),
                charts.errors_mark(found, one),
            )
            for one in found.errors
        ),
        "Confusions": _sheet(
            (
                dict(zip((f"By {first}", f"By {second}", "Arcs"), (*charts.named(labels), arcs), strict=True)),
                charts.confusion_mark(found, labels),
            )
            for labels, arcs in found.confusion.items()
        ),
        "Parsers": _sheet(
            ({"Parser": pair[0], "Against": pair[1], found.f1_name: round(f1, 2)}, charts.pair_mark(found, pair))
            for pair, f1 in found.matrix.items()
        ),
        "Disagreement": _sheet(
            (
                {"By": title, "Group": group.name, "Items": group.items, "Disputed": len(group.disputes)},
                charts.group_mark(found, title, group),
            )
            for title, groups in found.groups.items()
            for group in groups
        ),
        "Rounds": _sheet(
            (
                {"Round": number, "Parser": pair[0], "Against": pair[1], "Labelled F1": round(f1, 2)},
                charts.round_mark(project, number, pair),
            )
            for pair, points in found.trend.items()
            for number, f1 in points.items()
        ),
    }
    return {title: sheet for title, sheet in every.items() if sheet.rows}


def _charts(project: Project, found: ProjectAgreement) -> dict[str, Chart]:
    """Those that show something."""
    every = {
        "Expected errors": charts.errors_chart(found),
        "Agreement by label": charts.label_chart(found),
        "Confusions": charts.confusion_chart(found),
        "Parser against parser": charts.parser_chart(found),
        **{title: charts.group_chart(found, title) for title in found.groups},
        "Over rounds": charts.trend_chart(project, found),
    }
    return {title: chart for title, chart in every.items() if any(chart.marks)}


def _element(tag: str, text: object) -> str:
    return f"<{tag}>{html.escape('' if text is None else str(text))}</{tag}>"


def as_html(project: Project, found: ProjectAgreement) -> str:
    """Needs no network: the plotting library is inside."""
    heading = f"Agreement in {project.name}, round {found.round_id}: {', '.join(found.parsers)}"
    heading += "" if found.agreement.labelled else ", with labels ignored"
    parts = [f'<!doctype html><meta charset="utf-8"><style>{_STYLE}</style>']
    parts += (_element("title", heading), _element("h1", heading))
    parts += (_element("p", note) for note in found.agreement.notes)
    for index, (title, chart) in enumerate(_charts(project, found).items()):
        # Streamlit's template, which is the default inside the app, has placeholders for colours.
        figure = chart.figure.update_layout(template="plotly_white")
        drawn = figure.to_html(full_html=False, include_plotlyjs=index == 0, config={"displayModeBar": False})
        parts += (_element("h2", title), _element("p", chart.note), drawn)
    for title, (table, _) in sheets(project, found).items():
        rows = ["".join(_element("th", name) for name in table[0])]
        rows += ("".join(_element("td", cell) for cell in row.values()) for row in table)
        parts += (_element("h2", title), "<table>", *(f"<tr>{row}</tr>" for row in rows), "</table>")
    return "\n".join(parts)
