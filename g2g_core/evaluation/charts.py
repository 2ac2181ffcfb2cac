"""A project's agreement as Plotly charts. Every row and cell can be clicked, and leads to the words behind it."""

import html
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Literal, NamedTuple

import plotly.graph_objects as go

from g2g_core.evaluation.label_errors import LabelErrors
from g2g_core.evaluation.project_agreement import Group, Places, ProjectAgreement, disputed_in_round
from g2g_core.graphs.errors import G2GError
from g2g_core.project.project import Project
from g2g_core.review.queues import Queue, queue_of

LIGHT, DARK = "#9dbcf5", "#3b6fd4"
_TRACK = "rgba(128, 128, 128, 0.1)"
_SHADES = [[0, "#dce7fb"], [1, "#6f9cf0"]]  # light enough for black figures in both themes
_CELL = 0.92  # of the distance between two cells
SHOWN = 20
_GRID_SIDE, _GRID_CELLS = 12, 30
_LINES = ("#4f83ec", "#e0823d", "#3fa37a", "#b565c9", "#d1525b", "#8a8f98")
LabelOrder = Literal["Least agreement", "Most disputed arcs"]


def text(name: str) -> str:
    """Escape a name, since Plotly reads HTML in its labels."""
    return html.escape(name, quote=False)


def _axis(names: Sequence[str], *, downwards: bool = True, **more: object) -> dict[str, object]:
    """A categorical axis. Its places are numbered, so that no name is read as a number or a date."""
    ticks = [text(name if len(name) <= 30 else f"{name[:14]}…{name[-15:]}") for name in names]
    ends = [-0.5, len(names) - 0.5][:: -1 if downwards else 1]
    plain = {"zeroline": False, "showgrid": False, "ticklabelstandoff": 4}
    return {"tickvals": list(range(len(names))), "ticktext": ticks, "range": ends} | plain | more


def figure(traces: Sequence[go.Bar | go.Scatter], height: int, **layout: object) -> go.Figure:
    legend = {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "itemclick": False, "itemdoubleclick": False}
    shared = {"margin": dict.fromkeys("tblr", 5), "dragmode": False, "barmode": "overlay", "legend": legend}
    made = go.Figure(traces, {"height": height} | shared | layout)
    return made.update_xaxes(automargin=True).update_yaxes(automargin=True)


def bar(values: Sequence[float], name: str = "", colour: str = LIGHT, **more: object) -> go.Bar:
    return go.Bar(x=values, name=name, showlegend=bool(name), marker_color=colour, **more)


def rows(
    names: Sequence[str], figures: Sequence[str], hints: Sequence[str], bars: Sequence[go.Bar], title: str, end: float
) -> go.Figure:
    """A bar chart. Each bar lies on a track up to `end`, with its figures beside it, so a zero can be clicked too."""
    shared = {"y": list(range(len(names))), "orientation": "h", "hovertext": hints, "hoverinfo": "text"}
    track = bar([end] * len(names), colour=_TRACK).update(shared)
    return figure(
        [track, *(one.update(shared, yaxis="y2") for one in bars)],
        70 + 23 * len(names) + 30 * any(one.showlegend for one in bars),
        xaxis={"title": title, "showgrid": True, "range": [0, end], "tickangle": 0},
        yaxis=_axis(names),
        yaxis2=_axis(figures, overlaying="y", side="right"),
    )


def grid(down: Sequence[str], across: Sequence[str], cells: Mapping[tuple[str, str], float], digits: int) -> go.Figure:
    """A heat map. It is built of bars, since Plotly's own heat map does not report clicks."""
    values = list(cells.values())
    squares = go.Bar(
        orientation="h",
        base=[across.index(column) - _CELL / 2 for _, column in cells],
        x=[_CELL] * len(cells),
        y=[down.index(row) for row, _ in cells],
        width=_CELL,
        text=[f"{value:.{digits}f}" for value in values],
        textposition="inside",
        insidetextanchor="middle",
        textangle=0,
        textfont={"color": "#111", "size": 12},
        hovertext=[text(f"{row} / {column}: {value:,.{digits}f}") for (row, column), value in cells.items()],
        hoverinfo="text",
        marker={"color": [value**0.5 for value in values], "colorscale": _SHADES},
    )
    xaxis = _axis(across, downwards=False, side="top", tickangle=-45, showgrid=True, ticklabeloverflow="allow")
    return figure([squares], 120 + 32 * len(down), xaxis=xaxis, yaxis=_axis(down, showgrid=True))


class Mark(NamedTuple):
    """What a clicked row or cell stands for."""

    title: str
    places: Callable[[], Places]
    round_id: int

    def queue(self, project: Project) -> Queue:
        """The review queue of its words. If there are none, an error says why."""
        places = self.places()
        queue = queue_of(project, self.title, places, words=places, round_id=self.round_id)
        if not queue.ids:
            cause = (
                "Its sentences have all been reviewed, or are in the open audit." if places else "There is no such arc."
            )
            raise G2GError(f"{self.title}. {cause}")
        return queue


class Chart(NamedTuple):
    figure: go.Figure
    marks: list[list[Mark]]  # for each trace of the figure, and each of its points
    note: str = ""


def _in_rows(figure: go.Figure, marks: list[Mark], note: str = "") -> Chart:
    return Chart(figure, [marks] * len(figure.data), note)


def label_mark(found: ProjectAgreement, label: str) -> Mark:
    return Mark(f"Disputed: {label}", partial(found.with_label, label), found.round_id)


def errors_mark(found: ProjectAgreement, one: LabelErrors) -> Mark:
    """A label's arcs that may be wrong. These are more than the disputed ones: members can agree on an error."""
    if one.disputed:
        return Mark(f"Disputed: {one.label}", lambda: found.with_label(one.label) or one.suspects, found.round_id)
    return Mark(f"Most doubtful: {one.label}", one.suspects.copy, found.round_id)


def confusion_mark(found: ProjectAgreement, labels: tuple[str, str]) -> Mark:
    title = "Disputed: {} against {}".format(*named(labels))
    return Mark(title, partial(found.confusing, *labels), found.round_id)


def pair_mark(found: ProjectAgreement, parsers: tuple[str, str]) -> Mark:
    return Mark("{} against {}".format(*parsers), partial(found.between, *parsers), found.round_id)


def group_mark(found: ProjectAgreement, title: str, group: Group) -> Mark:
    return Mark(f"{title}: {group.name}", partial(found.places, group.disputes), found.round_id)


def round_mark(project: Project, round_id: int, members: tuple[str, str]) -> Mark:
    title = "Disputed in round {}: {} against {}".format(round_id, *members)
    return Mark(title, partial(disputed_in_round, project, round_id, members), round_id)


def named(labels: tuple[str, str]) -> tuple[str, str]:
    return labels[0] or "no arc", labels[1] or "no arc"


def errors_chart(found: ProjectAgreement, count: int | None = SHOWN) -> Chart:
    shown = found.errors[:count]
    spans = [one.expected for one in shown if one.expected]
    disputed = [one.disputed for one in shown]
    bars = [bar(disputed, "Disputed" if found.agreement.labelled else "Head disputed", DARK, width=0.22)]
    note = "Disputes are among the chosen parsers. "
    if spans:
        whiskers = {
            "array": [high - mean for mean, _, high in spans],
            "arrayminus": [mean - low for mean, low, _ in spans],
            "color": "#6b7280",
            "thickness": 1,
        }
        bars[0].offset = 0.18
        bars.insert(0, bar([mean for mean, _, _ in spans], "Expected errors (95% interval)", error_x=whiskers))
        note += (
            "Expected errors are arcs that have the label wrongly, or should have it and are missing. They are a rough "
            "guide, from the errors in the held-out sentences."
        )
    else:
        note += "Errors are estimated once some sentences are held out."
    figure = rows(
        [one.label for one in shown],
        [f"{one.expected[0] if one.expected else one.disputed:,.0f}" for one in shown],
        [
            f"The graphs have {one.arcs:,}. Missing: about {one.missing:,.0f}. Disputed: {one.disputed:,}."
            for one in shown
        ],
        bars,
        "Arcs",
        1.02 * max([1, *disputed, *(high for _, _, high in spans)]),
    )
    return _in_rows(figure, [errors_mark(found, one) for one in shown], note)


def label_chart(found: ProjectAgreement, order: LabelOrder = "Least agreement", count: int | None = SHOWN) -> Chart:
    labels = found.labels if order == "Least agreement" else sorted(found.labels, key=lambda one: -one.disputed)
    shown = labels[:count]
    figure = rows(
        [one.label for one in shown],
        [f"{one.f1:.0f} ({one.disputed:,} disputed)" for one in shown],
        [f"F1 {one.f1:.1f}; {one.disputed:,} of {one.arcs:,} arcs are disputed" for one in shown],
        [bar([one.f1 for one in shown])],
        "Agreement, F1",
        100,
    )
    note = "An arc is disputed if one parser gives it the label and another does not."
    if "las" in found.agreement.measures:
        note += " In trees, F1 compares each word's label whatever its head."
    return _in_rows(figure, [label_mark(found, one.label) for one in shown], note)


def confusion_chart(found: ProjectAgreement) -> Chart:
    """The largest confusions for which there is room, so that none left out is larger than one that is drawn."""
    cells: dict[tuple[str, str], int] = {}
    for labels, arcs in list(found.confusion.items())[:_GRID_CELLS]:
        if any(len(set(side)) > _GRID_SIDE for side in zip(labels, *cells, strict=True)):
            break
        cells[labels] = arcs
    down, across = (list(dict.fromkeys(named(labels)[side] for labels in cells)) for side in (0, 1))
    figure = grid(down, across, {named(labels): arcs for labels, arcs in cells.items()}, 0)
    sides = found.parsers if len(found.parsers) == 2 else ("One parser", "Another")
    figure.update_layout(yaxis_title=text(sides[0]), xaxis_title=text(sides[1]))
    note = f"The {len(cells)} largest of {len(found.confusion):,} confusions, in arcs. The tables have them all."
    return _in_rows(figure, [confusion_mark(found, labels) for labels in cells], note)


def parser_chart(found: ProjectAgreement) -> Chart:
    cells = found.matrix | {(second, first): f1 for (first, second), f1 in found.matrix.items()}
    figure = grid(found.parsers, found.parsers, cells, 1)
    return _in_rows(figure, [pair_mark(found, pair) for pair in cells], f"{found.f1_name} over arcs.")


def group_chart(found: ProjectAgreement, title: str) -> Chart:
    groups: Sequence[Group] = found.groups[title][:SHOWN]
    shares = [100 * len(group.disputes) / group.items for group in groups]
    figure = rows(
        [group.name for group in groups],
        [f"{share:.1f}" for share in shares],
        [f"{len(group.disputes):,} of {group.items:,}" for group in groups],
        [bar(shares)],
        "Disputed arcs, %",
        1.1 * max([1, *shares]),
    )
    return _in_rows(figure, [group_mark(found, title, group) for group in groups])


def trend_chart(project: Project, found: ProjectAgreement) -> Chart:
    lines = [
        go.Scatter(
            x=list(points),
            y=list(points.values()),
            name=text(" and ".join(members)),
            marker={"size": 12, "color": _LINES[at % len(_LINES)]},
            mode="lines+markers",
            showlegend=True,
        )
        for at, (members, points) in enumerate(found.trend.items())
    ]
    rounds = sorted({number for points in found.trend.values() for number in points})
    trend = figure(lines, 300, xaxis={"title": "Round", "tickvals": rounds}, yaxis={"title": "Labelled F1"})
    marks = [[round_mark(project, number, members) for number in points] for members, points in found.trend.items()]
    return Chart(trend, marks, "Between each round's own parsers, whichever are compared in the other charts.")
