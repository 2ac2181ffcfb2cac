"""Methods: how the ways of converting compare, and the label-switching table."""

import pandas as pd
import streamlit as st

from g2g_core.evaluation.experiment_results import as_markdown, plot, read_results, tables
from g2g_core.evaluation.experiments import COMPARISON, result_files, start_comparison
from g2g_core.models.kinds import KINDS
from g2g_core.models.switching_table import SwitchingTable
from g2g_core.project import jobs
from pages.shared.actions import action, download
from pages.shared.frame import enter, errors_shown
from pages.shared.jobs import show_job
from pages.shared.text import plain

MEMBERS = "\n".join(f"| {kind.name} | {kind.about} |" for kind in KINDS.values())
GLOSSARY = f"""
| name | meaning |
|---|---|
{MEMBERS}
| A+B | A committee, which weighs the scores of these parsers together. |
| Copy the source, Switched labels | Baselines: the source's arcs, with their own labels or the likeliest new ones. |
| LP, LR, LF | Labelled precision, recall and F1, from 0 to 100: an arc is right if its head and its label are. |
| UP, UR, UF | The same, unlabelled: only the head must be right. |
| Pseudo data | The source graphs, with labels drawn from the switching table. |
"""

workspace = enter()
project = workspace.project
st.title("Methods", anchor=False)
with st.expander("What the names mean"):
    st.markdown(GLOSSARY)
comparison, switching = st.tabs(["Comparison", "Switching table"], key="methods", on_change="rerun")

if switching.open:
    st.markdown(
        "What became of each source label in the accepted sentences, where the arc itself stayed. "
        "One of the parsers, Label Switching (LS), first practises on source graphs that this table has relabelled."
    )
    table = SwitchingTable(entry.pair for entry in workspace.usage.accepted())
    rows = [
        (case[2], case[0], case[1], label, 100 * probability, table.counts[case][label])
        for case in sorted(table.counts, key=lambda case: -table.counts[case].total())
        for label, probability in table.probabilities(case).items()
    ]
    frame = pd.DataFrame(rows, columns=["Source label", "Head POS", "Word POS", "Target label", "Probability", "Arcs"])
    if chosen := st.multiselect("Source labels", sorted({row[0] for row in rows}), placeholder="All"):
        frame = frame[frame["Source label"].isin(chosen)]
    share = st.column_config.ProgressColumn(format="%.0f%%", min_value=0, max_value=100)
    st.dataframe(frame, hide_index=True, height=520, column_config={"Probability": share})
    st.stop()

with st.container(horizontal=True, vertical_alignment="center"):
    is_running = bool((job := jobs.latest(project, COMPARISON)) and not job.finished)
    action(
        "Compare on this project",
        lambda: start_comparison(project),
        type="primary",
        disabled=is_running or not project.person.may("lead"),
    )
    with st.popover("Open a results file"):
        upload = st.file_uploader("A results.json from `g2g experiment`", type="json")
    st.caption("A comparison cross-validates on the accepted sentences. It takes several minutes, and changes nothing.")
show_job(project, COMPARISON)

saved = result_files(project)
if not upload and not saved:
    if not is_running:
        st.info("No comparison has finished on this project yet.")
    st.stop()
with errors_shown():
    if upload:
        results = read_results(upload.getvalue(), upload.name)
    else:
        path = st.selectbox("Run", saved, format_func=lambda path: path.parent.name) if len(saved) > 1 else saved[0]
        results = read_results(path.read_bytes(), path.name)
    st.markdown(f"**{plain(results.name)}.** {plain(results.summary)}")
    st.plotly_chart(plot(results))
    for title, cells in tables(results).items():
        st.subheader(title, anchor=False)
        st.dataframe(pd.DataFrame(cells), hide_index=True)
    download("Download as Markdown", lambda: as_markdown(results), "results.md")
