"""Agreement: on which labels the two parsers differ."""

import plotly.graph_objects as go
import streamlit as st

from g2g_core.metrics.label_agreement import by_label
from g2g_core.metrics.scores import Counts
from g2g_core.workflow.review import disputed_queue
from g2g_core.workflow.rounds import all_rounds, latest_report
from pages.parts.frame import enter
from pages.parts.queues import open_queue
from pages.parts.text import counted, in_plot
from pages.parts.training import show_training

SHOWN = 20

project = enter().project
st.title("Agreement", anchor=False)
show_training(project, all_rounds(project))
latest = latest_report(project)
if not latest or not latest[1].confusion:
    st.info("Agreement appears here once a round has converted some sentences.")
    st.stop()

round_id, report = latest
first, second = report.settings.members
labels = by_label(report.confusion_counts)
st.markdown(
    f"In round {round_id}, {first} and {second} agree on **{sum(labels.values(), Counts()).f1:.1f}%** of the arcs in "
    f"{counted(report.converted, 'converted sentence')}. Click a bar to review its disputed sentences."
)
st.caption("Agreement is not accuracy: the parsers share an encoder, and some of their errors too.")
count = None if len(labels) > SHOWN and st.toggle(f"Show all {len(labels)} labels") else SHOWN
disputed = {name: counts.gold + counts.system - 2 * counts.correct for name, counts in labels.items()}
names = sorted(labels, key=lambda name: (-disputed[name], name))[:count]
confused = sorted((row for row in report.confusion if row[0] != row[1]), key=lambda row: -row[2])[:count]


def bars(key: str, ticks: list[str], values: list[float], texts: list[str], axis: str) -> int | None:
    """The number of the bar that was clicked."""
    figure = go.Figure(go.Bar(x=values, y=list(range(len(ticks))), text=texts, orientation="h", hoverinfo="text"))
    figure.update_traces(
        textposition="outside", cliponaxis=False, hovertext=[f"{in_plot(t)}: click to review" for t in ticks]
    )
    figure.update_layout(
        height=90 + 25 * len(ticks),
        margin={"t": 0, "b": 0, "r": 130},
        dragmode=False,
        xaxis={"title": axis, "side": "top", "range": [0, max(values, default=1)]},
        yaxis={"tickvals": list(range(len(ticks))), "ticktext": list(map(in_plot, ticks)), "autorange": "reversed"},
    )
    chart = st.plotly_chart(
        figure, key=key, on_select="rerun", selection_mode="points", config={"displayModeBar": False}
    )
    return next((int(point["point_index"]) for point in chart.selection.points), None)


left, right = st.columns(2, gap="large")
with left:
    st.subheader("By label, the most disputed first", anchor=False)
    texts = [f"{labels[name].f1:.0f}% ({disputed[name]:,} disputed)" for name in names]
    if (clicked := bars("labels", names, [labels[name].f1 for name in names], texts, "Agreement, %")) is not None:
        open_queue(project, disputed_queue(project, names[clicked]))
with right:
    st.subheader(f"Which labels they confuse ({first} / {second})", anchor=False)
    ticks = [f"{ours or 'no arc'} / {theirs or 'no arc'}" for ours, theirs, _ in confused]
    counts = [row[2] for row in confused]
    if (clicked := bars("confusions", ticks, list(counts), [f"{n:,}" for n in counts], "Arcs")) is not None:
        open_queue(project, disputed_queue(project, *confused[clicked][:2]))
