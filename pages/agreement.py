"""Agreement: where the parsers differ, and what that says about errors."""

from functools import partial
from typing import get_args

import streamlit as st

from g2g_core.evaluation import agreement_report as report
from g2g_core.evaluation import charts
from g2g_core.formats.spreadsheet import to_csv
from g2g_core.rounds.schedule import all_rounds
from pages.panels.agreement import choose_parsers, show_chart, show_dead_end, show_people, show_sheet, show_weights
from pages.shared.actions import download
from pages.shared.frame import enter
from pages.shared.jobs import show_training
from pages.shared.text import counted, plain
from pages.shared.widget_state import kept, remembered
from pages.shared.words import explain

workspace = enter()
project = workspace.project
show = partial(show_chart, project)

with st.container(horizontal=True, vertical_alignment="center"):
    st.title("Agreement", anchor=False)
    without, labelled = choose_parsers(project)
    beside = st.container(width="content")
show_training(project, all_rounds(project))
show_dead_end()
with st.spinner("Measuring agreement…"):
    found = workspace.agreement.current(without=without, labelled=labelled)
if not found:
    st.info(
        "Under Compare, tick at least two parsers that have an opinion on the same sentences."
        if without
        else "Agreement appears here once at least two parsers have an opinion, as after the first round."
    )
    show_people(project)
    st.stop()

with beside:
    download("Report as HTML", partial(report.as_html, project, found), "agreement.html")
pairs = "; ".join(f"{first} and {second} {f1:.1f}" for (first, second), f1 in found.matrix.items())
graphs = f"round {found.round_id}" if found.round_id else "the first conversion"
st.markdown(
    f"On the {counted(len(found.ids), 'sentence')} of {graphs}, "
    f"{plain(', '.join(found.parsers))} agree with {'a labelled' if labelled else 'an unlabelled'} F1 of "
    f"**{found.f1.text(1)}**{plain(f': {pairs}') if len(found.parsers) > 2 else ''}. "
    "Click any bar, square, point or row to review the words in dispute. "
    "Agreement is not accuracy: parsers share some of their errors.",
    help=explain(" ".join([*found.parsers, "F1"])),
)
for note in found.agreement.notes:
    st.warning(plain(note))
errors, labels, places, parsers, people, numbers = st.tabs(
    ["Errors", "Labels", "Where", "Parsers and rounds", "People", "Tables"],
    key=remembered("agreement"),
    on_change="rerun",
)

if labels.open and not labelled:
    st.info("Labels are being ignored. Switch that off under Compare to see them.")
elif errors.open or labels.open:
    with st.container(horizontal=True, vertical_alignment="center", gap="large"):
        orders = get_args(charts.LabelOrder)
        order = labels.open and st.radio(
            "Order", orders, horizontal=True, label_visibility="collapsed", **kept("label order")
        )
        is_long = len(found.errors if errors.open else found.labels) > charts.SHOWN
        every = is_long and st.toggle("Show all labels", **kept("all labels"))
    count = None if every else charts.SHOWN
    left, right = st.columns(2, gap="large")
    with left:
        if order:
            show("Agreement by label", charts.label_chart(found, order, count))
        else:
            what = "expected errors" if any(one.expected for one in found.errors) else "disputed arcs"
            show(f"Labels by {what}", charts.errors_chart(found, count))
    with right:
        if found.confusion:
            show("Which labels they confuse", charts.confusion_chart(found))
    if labels.open:
        st.subheader("Every label", anchor=False, help="A click on a column's name sorts by it.")
        show_sheet(project, "Every label", report.label_sheet(found))
elif places.open:
    groups = (("Sentence length", "Arc length", "Projectivity"), ("POS", "Document"))
    for column, titles in zip(st.columns(2, gap="large"), groups, strict=True):
        with column:
            for title in titles:
                show(title, charts.group_chart(found, title))
elif parsers.open:
    left, right = st.columns(2, gap="large")
    with left:
        show("Parser against parser", charts.parser_chart(found))
    with right:
        if found.trend:
            show("Over rounds", charts.trend_chart(project, found))
    show_weights(project)
elif people.open:
    show_people(project)
elif numbers.open:
    for title, sheet in report.sheets(project, found).items():
        with st.container(horizontal=True, vertical_alignment="center"):
            st.subheader(title, anchor=False, width="content")
            download("CSV", partial(to_csv, sheet.rows), f"{title}.csv", key=title, icon=":material/download:")
        show_sheet(project, title, sheet)
