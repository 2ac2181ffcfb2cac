"""The Guideline page's panels: its constraints, and renaming, merging, deleting or splitting a label."""

from collections.abc import Mapping
from functools import partial
from math import ceil
from typing import get_args

import streamlit as st

from g2g_core.edits.bulk import carry_out
from g2g_core.edits.guideline import add_constraint, add_labels, exceptions_to, set_constraint_state
from g2g_core.edits.labels import ROLE, plan_relabelling
from g2g_core.edits.undo import listed, plan_undo
from g2g_core.graphs.constraints import POS_KINDS, Constraint, Kind, State
from g2g_core.graphs.renames import is_subtype
from g2g_core.project.project import Project
from g2g_core.search.hits import pattern_from_form
from pages.panels.corpus.groups import open_groups
from pages.shared.actions import action
from pages.shared.frame import Workspace, errors_shown
from pages.shared.hits import open_hits
from pages.shared.text import counted, plain
from pages.shared.widget_state import kept, remembered

_ROWS = 10
_KINDS: dict[Kind, str] = {
    "once": "A head has it at most once",
    "sole": "A word with it has no second head",
    "head_pos": "Its head has one of these parts of speech",
    "dependent_pos": "A word with it has one of these parts of speech",
}
_OLD, _NEW, _INTO, _PARTS = "label to change", "label's new name", "label to join", "labels to add"


def show_constraints(workspace: Workspace) -> None:
    project = workspace.project
    guideline = project.guideline
    st.subheader("Constraints", anchor=False)
    st.caption(
        "What a label almost never does. Each round induces them from the accepted sentences, and its graphs obey all "
        "that are not dropped. One that a lead confirms or drops stays so. In Review a broken one is only a warning."
    )
    found = sorted(guideline.constraints, key=lambda one: (one.label, one.kind))
    if len(found) > _ROWS:
        labels = sorted({one.label for one in found})
        label = st.selectbox(
            "Only those about", labels, None, placeholder="Any label", width=300, **kept("constrained")
        )
        found = [one for one in found if label in (None, one.label)]
    rows = st.container(gap="xsmall")
    page = st.pagination(ceil(len(found) / _ROWS)) if len(found) > _ROWS else 1
    with rows:
        for constraint in found[(page - 1) * _ROWS :][:_ROWS]:
            _show(project, constraint)
        if not found:
            st.markdown("There are none yet.")
    if project.person.may("lead"):
        with st.expander("Add a constraint"):
            _adding_form(workspace, sorted(guideline.names | {one.label for one in guideline.constraints}))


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
    first, second, third = st.columns([1, 2, 2])
    label = first.selectbox("Label", labels, None, **kept("constraint's label"))
    kind = second.selectbox("Constraint", get_args(Kind), format_func=_KINDS.__getitem__, **kept("constraint's kind"))
    tags = third.multiselect(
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


def relabelling_form(workspace: Workspace, then: Mapping[str, object]) -> None:
    """`then` gives new values to the widgets that show the guideline, after a change."""
    project = workspace.project
    if not project.person.may(ROLE):
        return
    panel = st.expander("Rename, merge, delete or split a label", key=remembered("relabelling"), on_change="rerun")
    if not panel.open:
        return
    with panel:
        with st.spinner("Reading the corpus…"):
            used = workspace.corpus.labels_in_use()
        labels = sorted(project.guideline.names | used, key=str.casefold)
        first, second, third = st.columns([2, 3, 3], vertical_alignment="bottom")
        old = first.selectbox("Label to change", labels, None, **kept(_OLD))
        how = second.radio("Change", ["Rename", "Merge", "Delete", "Split"], horizontal=True, **kept("label's change"))
        new = None
        if how == "Rename":
            new = third.text_input("New name", **kept(_NEW)).strip()
        elif how == "Merge":
            new = third.selectbox("Into", [one for one in labels if one != old], None, **kept(_INTO))
        if how == "Split":
            parts = third.text_input("New labels, if any", placeholder="With spaces between", **kept(_PARTS)).split()
            _split(project, old, parts, used, then)
        elif old and (new or how == "Delete"):
            with errors_shown():
                _preview(project, old, new, then)
        _offer_undo(project, then)


def _preview(project: Project, old: str, new: str | None, then: Mapping[str, object]) -> None:
    plan = plan_relabelling(project, old, new)
    st.markdown(plain("\n".join(plan.lines)))
    verb = "Merge" if plan.renaming.merges else "Rename" if new else "Delete"
    action(
        f"{verb} the label",
        lambda: carry_out(project, plan.change),
        key="relabel",
        ask="" if plan.renaming.backwards else plan.lines[0],
        seen=(project.uid, plan.renaming),
        working="Changing the label…",
        then={**then, _OLD: None, _NEW: "", _INTO: None},
        type="primary",
    )


def _split(project: Project, old: str | None, parts: list[str], used: set[str], then: Mapping[str, object]) -> None:
    st.caption(
        "Add the labels that it splits into. Then go through its uses in groups on the Corpus page, and give each the "
        "label that it should have. The next round learns from those. Keep the old label for the rest, or merge it."
    )

    def add() -> str:
        add_labels(project, parts)
        return f"The guideline now allows {', '.join(parts)}."

    subtypes = project.guideline.subtypes
    uses = sorted(one for one in used if old and (one == old or (subtypes and is_subtype(one, old))))
    with st.container(horizontal=True):
        action("Add the labels", add, then={**then, _PARTS: ""}, disabled=not parts)
        if st.button("Decide its uses", type="primary", disabled=not uses):
            open_groups(pattern_from_form({}, {}, target=uses, source=[]))


def _offer_undo(project: Project, then: Mapping[str, object]) -> None:
    if last := next((one for one in listed(project) if one.changes_labels and not one.obstacle), None):
        record = last.record
        with st.container(horizontal=True, vertical_alignment="center"):
            action(
                f"Undo the {record.kind}",
                lambda: carry_out(project, plan_undo(project, record.id)[1]),
                key=f"undo relabelling {record.id}",
                ask=last.question,
                then=then,
                icon=":material/undo:",
            )
            st.caption(plain(f"{record.description} ({last.extent})."))
