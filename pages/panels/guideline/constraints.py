"""The guideline's constraints: listing, confirming, dropping and adding them."""

from functools import partial
from typing import get_args

import streamlit as st

from g2g_core.edits.guideline import add_constraint, exceptions_to, set_constraint_state
from g2g_core.graphs.constraints import POS_KINDS, Constraint, Kind, State, recounted
from g2g_core.project.project import Project
from pages.shared.actions import action
from pages.shared.frame import Workspace
from pages.shared.hits import open_hits, page_of
from pages.shared.text import counted, plain
from pages.shared.widget_state import kept

_ROWS = 6
_KINDS: dict[Kind, str] = {
    "once": "A head has it at most once",
    "sole": "A word with it has no second head",
    "head_pos": "Its head has one of these parts of speech",
    "dependent_pos": "A word with it has one of these parts of speech",
}


def show_constraints(workspace: Workspace) -> None:
    project = workspace.project
    guideline = project.guideline

    st.caption(
        "What a label almost never does. Each round induces them from the accepted sentences, and its graphs obey all "
        "that are not dropped. One that a lead confirms or drops stays so. In Review a broken one is only a warning."
    )
    found = recounted(guideline.constraints, [entry.pair for entry in workspace.usage.accepted()])
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if project.person.may("lead"):
            with st.popover("Add a constraint"):
                _adding_form(workspace, sorted(guideline.names | {one.label for one in guideline.constraints}))
        if len(found) > _ROWS:
            labels = sorted({one.label for one in found})
            label = st.selectbox(
                "Only those about", labels, None, placeholder="Any label", width=300, **kept("constrained")
            )
            found = [one for one in found if label in (None, one.label)]
        shown = page_of(found, _ROWS, f"{len(found)} constraints")
    with st.container(gap="xsmall"):
        for constraint in shown:
            _show(project, constraint)
    if not found:
        st.markdown("There are none yet.")


def _show(project: Project, constraint: Constraint) -> None:
    name = f"{constraint.kind} {constraint.label}"
    statement, counts, state, buttons = st.columns([5, 3, 1.2, 3.8], vertical_alignment="center")
    statement.markdown(plain(constraint.statement))
    counts.markdown(f"{counted(constraint.cases, 'case')}, {counted(constraint.exceptions, 'exception')}")
    state.badge(constraint.state, color="green" if constraint.state == "confirmed" else "gray")
    with buttons, st.container(horizontal=True):
        choices: dict[str, State] = {"Confirm": "confirmed", "Drop": "dropped"}
        for label, wanted in choices.items():
            action(
                label,
                partial(_decide, project, constraint, wanted),
                key=f"{label} {name}",
                seen=constraint.pos,
                disabled=constraint.state == wanted or not project.person.may("lead"),
            )
        if constraint.exceptions and st.button("Exceptions", key=f"exceptions {name}", help="Open them in Review"):
            open_hits(project, f"Exceptions to “{constraint.statement}”", exceptions_to(project, constraint))


def _decide(project: Project, constraint: Constraint, state: State) -> str:
    set_constraint_state(project, constraint, state)
    return f"{state.capitalize()}: {constraint.statement}"


def _adding_form(workspace: Workspace, labels: list[str]) -> None:
    label = st.selectbox("Label", labels, None, width=400, **kept("constraint's label"))
    kind = st.selectbox("Constraint", get_args(Kind), format_func=_KINDS.__getitem__, **kept("constraint's kind"))
    tags = st.multiselect(
        "Parts of speech",
        workspace.corpus.inventory().tags,
        accept_new_options=True,
        disabled=kind not in POS_KINDS,
        **kept("constraint's tags"),
    )

    def add() -> str:
        made = add_constraint(workspace.project, kind, label or "", tags if kind in POS_KINDS else [])
        return (
            f"Added: {made.statement} It has {counted(made.cases, 'case')} and {counted(made.exceptions, 'exception')}."
        )

    earlier = [one for one in workspace.project.guideline.constraints if one.key == (kind, label) and one.pos]
    action("Add the constraint", add, ask=f"This replaces “{earlier[0].statement}”" if earlier else "")
