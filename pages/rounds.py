"""Rounds: retrain, and see how each round scored."""

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from g2g_core.workflow.overview import standing
from g2g_core.workflow.rounds import Report, start_round
from pages.parts.frame import enter, errors_shown
from pages.parts.text import counted, when
from pages.parts.training import show_training

project = enter().project
state = standing(project)

st.title("Rounds", anchor=False)
st.markdown(
    "A round retrains LS and GGLT on the accepted sentences, and reconverts what nobody has reviewed. "
    "You can go on reviewing meanwhile; your work is never overwritten."
)
with st.container(horizontal=True, vertical_alignment="center"):
    pressed = st.button("Train a new round", type="primary", disabled=bool(state.training))
    st.caption(f"{counted(state.new_corrections, 'accepted sentence')} that no round has seen yet.")
if pressed:
    with errors_shown():
        start_round(project)
        st.rerun()
show_training(project, state.rounds)

reports = {one.id: Report.model_validate(one.report) for one in state.rounds if one.state == "published"}
rows = []
for one in reversed(state.rounds):
    row: dict[str, object] = {"Round": one.id, "State": one.state, "Started": when(one.started)}
    if one.finished:
        row["Seconds"] = round(one.finished - one.started)
    if report := reports.get(one.id):
        row |= {"Trained on": len(report.trained_on), "Held out": len(report.held_out), "Converted": report.converted}
        row |= {f"LF, {name}": round(figures["lf"], 2) for name, figures in report.scores.items()}
    rows.append(row)
if rows:
    st.dataframe(pd.DataFrame(rows), hide_index=True, placeholder="")

scored = {number: report for number, report in reports.items() if report.scores}
if scored:
    st.subheader("Accuracy on held-out sentences", anchor=False)
    figure = go.Figure()
    for symbol, name in enumerate(list(scored.values())[-1].scores):
        points = {number: report.scores[name]["lf"] for number, report in scored.items() if name in report.scores}
        figure.add_scatter(x=list(points), y=list(points.values()), name=name, marker={"symbol": symbol, "size": 9})
    intervals = [(report.interval or (0, 0), lf) for report, lf in zip(scored.values(), figure.data[0].y, strict=False)]
    figure.data[0].error_y = {
        "array": [high - lf for (_, high), lf in intervals],
        "arrayminus": [lf - low for (low, _), lf in intervals],
    }
    axis = {"title": "Round", "dtick": 1, "range": [min(scored) - 0.5, max(scored) + 0.5]}
    st.plotly_chart(figure.update_layout(xaxis=axis, yaxis_title="LF", height=340, margin={"t": 10}))
    st.caption(
        "LF is labelled F1 without root arcs, on accepted sentences that no round trains on. "
        "The bars are 95% intervals: a change within them may be chance. "
        "“Switched labels” keeps the source's arcs and only renames them."
    )
elif reports:
    st.info("There are no scores yet. From 20 accepted sentences on, some are held out to measure each round.")
