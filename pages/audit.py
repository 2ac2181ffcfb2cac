"""Audit: how good is the part that nobody has read?"""

from functools import partial

import pandas as pd
import streamlit as st

from g2g_core.review import audits
from pages.shared.actions import action, save_widget
from pages.shared.frame import enter
from pages.shared.text import when
from pages.shared.widget_state import kept, over_saved
from pages.shared.words import explain

project = enter().project
is_lead = project.person.may("lead")
samples, goal = audits.samples(project), audits.goal_of(project)
findings = {one.audit.id: found for one in samples if (found := audits.findings(one))}
current = next((one for one in samples if one.audit.open), None)


def save_goal(wanted: float | None) -> str:
    audits.set_goal(project, wanted)
    return f"The goal is now LF {wanted:g}." if wanted else "There is no goal now."


def close() -> str:
    audits.close_audit(project)
    return "The audit is closed. The next round trains on its accepted sentences."


def draw(size: int, *, blind: bool) -> str:
    return f"{audits.start_audit(project, size, blind=blind):,} sentences were drawn."


def show_findings(sample: audits.Sample, found: audits.Findings) -> None:
    if found.is_upper_bound:
        st.warning("These are upper bounds: the annotators saw the graphs, and people tend to accept what they see.")
    unread, whole, left, right = st.columns(4)
    named = (unread, "LF of the unread part", found.unread_lf), (whole, "LF of the whole corpus", found.lf)
    for column, name, lf in named:
        column.metric(name + ", at most" * found.is_upper_bound, f"{lf.value:.2f}" if lf else "–", help=explain("LF"))
        column.caption(f"95% interval: {lf.low:.2f}–{lf.high:.2f}" if lf else "The sample took in all of it.")
    left.metric(found.errors_title, f"{found.errors.value:,.0f}")
    left.caption(f"95% interval: {found.errors.low:,.0f}–{found.errors.high:,.0f}")
    wanted = right.number_input(
        "Goal, LF of the whole corpus",
        value=goal,
        step=0.5,
        placeholder="such as 99",
        disabled=not is_lead,
        key=over_saved("goal", goal),
    )
    if goal and is_lead:
        with right:
            action("Remove the goal", lambda: save_goal(None), type="tertiary")
    if wanted != goal:
        save_widget("goal", goal, lambda: save_goal(wanted))
    if goal:
        (st.success if found.verdict(goal) == "met" else st.info)(found.advice(goal))
    rows = [(label, *map(round, estimate)) for label, estimate in found.by_label.items()]
    columns = ["Label", found.errors_title, "95% interval, from", "to"]
    st.dataframe(pd.DataFrame(rows, columns=columns), hide_index=True, height=320)
    st.caption(
        f"From {len(sample.drawn)} of {sum(found.frame.sizes):,} unreviewed sentences, drawn on "
        f"{when(sample.audit.created)} from {sample.graphs_from}. Later work is not reflected. "
        "The whole corpus includes the accepted graphs, which count as right. Root arcs are left out. An arc with a "
        "wrong label or head counts once as wrong and once as missing."
    )


def summary(sample: audits.Sample) -> dict[str, object]:
    found = findings.get(sample.audit.id)
    return {
        "Audit": sample.audit.id,
        "Drawn": when(sample.audit.created),
        "From": sample.graphs_from,
        "Blind": "yes" if sample.audit.blind else "no",
        "State": f"{'open' if sample.audit.open else 'closed'}, {sample.progress}",
        "Estimate": found.headline if found else "none",
    }


st.title("Audit", anchor=False)
st.markdown("How good is the part that nobody has read, and so the whole corpus? Annotate a random sample to find out.")

if current:
    if current.waiting:
        done = 1 - len(current.waiting) / len(current.drawn)
        st.progress(done, text=f"{current.progress}. The estimate comes when all are.")
    with st.container(horizontal=True, vertical_alignment="center"):
        if current.waiting and st.button("Review the sample", type="primary"):
            st.switch_page("pages/review.py", query_params={"queue": "audit"})
        action("Close the audit", close, ask=current.loss_on_closing, seen=current.audit.id, disabled=not is_lead)
        st.caption("While it is open, its sentences stay out of training. Once all are checked, they score each round.")

else:
    with st.form("new audit", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        size = st.number_input("Sentences to draw", value=100, step=10, width=200, key="sample size")
        drawing = st.container(width="content")
        blind = st.checkbox(
            "Blind: annotate from nothing. Showing the graphs is quicker, but gives only an upper bound.",
            value=True,
            key="blind",
        )
        with drawing:
            work = partial(draw, size, blind=blind)
            action("Draw the sample", work, submit=True, working="Drawing…", type="primary", disabled=not is_lead)

if finished := {one.audit.id: one for one in samples if one.audit.id in findings}:
    newest = number = max(finished)
    with st.container(horizontal=True, vertical_alignment="center"):
        heading = st.empty()
        if len(finished) > 1:
            number = st.selectbox("Show audit", finished, width=160, **kept(f"audit {newest}"))
    heading.subheader(f"What audit {number} found", anchor=False)
    show_findings(finished[number], findings[number])

if samples:
    st.subheader("Every audit", anchor=False)
    st.dataframe(pd.DataFrame(map(summary, samples)), hide_index=True)
