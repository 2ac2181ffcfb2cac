"""Renaming, merging, deleting or splitting a label."""

from collections.abc import Mapping

import streamlit as st

from g2g_core.edits.bulk import carry_out
from g2g_core.edits.guideline import add_labels
from g2g_core.edits.labels import ROLE, plan_relabelling
from g2g_core.edits.undo import listed, plan_undo
from g2g_core.graphs.renames import is_subtype
from g2g_core.project.project import Project
from g2g_core.search.hits import pattern_from_form
from pages.panels.corpus.groups import open_groups
from pages.shared.actions import action
from pages.shared.frame import Workspace, errors_shown
from pages.shared.text import plain
from pages.shared.widget_state import kept

_OLD, _NEW, _INTO, _PARTS = "label to change", "label's new name", "label to join", "labels to add"


def relabelling_form(workspace: Workspace, then: Mapping[str, object]) -> None:
    """`then` gives new values to the widgets that show the guideline, after a change."""
    project = workspace.project
    if not project.person.may(ROLE):
        st.caption("Only a lead can do this.")
        return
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
        "Add the labels that it splits into. Then go through its uses in groups, and give each the "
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
