"""Changes to many sentences at once: following one, listing them, and undoing one."""

from functools import partial

import streamlit as st

from g2g_core.edits import bulk
from g2g_core.edits.undo import Listed, listed, plan_undo
from g2g_core.project import jobs
from g2g_core.project.project import Project
from pages.shared.actions import action
from pages.shared.hits import page_of
from pages.shared.jobs import show_job
from pages.shared.text import counted, plain, when

_LISTED_AT_A_TIME = 10


def show_running_change(project: Project) -> None:
    """Show the progress of a change that goes on in the background."""
    if not project.person.may("adjudicator") or not (job := jobs.latest(project, bulk.BULK_CHANGE)):
        return
    watched = st.session_state.setdefault("watched changes", set())
    if not job.finished:
        watched.add((project.uid, job.id))
    if (project.uid, job.id) in watched or job.outcome == jobs.STOPPED:
        title, advice = bulk.Request.model_validate(job.request).title, "Nothing was changed."
        show_job(project, bulk.BULK_CHANGE, title=title, advice=advice if job.outcome == jobs.STOPPED else "")
        if job.state == "done":
            st.success(plain(job.outcome))
        elif job.state == "cancelled":
            st.info(f"{title} was cancelled. {advice}")


def _undo(project: Project, change_id: int) -> str:
    return bulk.start(project, f"The undoing of change {change_id}", lambda _: plan_undo(project, change_id)[1])


def _undo_button(project: Project, one: Listed, label: str) -> None:
    number = one.record.id
    ask = one.question if one.changes_source or one.changes_labels or one.is_resegmentation else ""
    action(label, partial(_undo, project, number), key=f"{label} {number}", ask=ask, icon=":material/undo:")


def offer_undo(project: Project, *, of_files: bool) -> None:
    """A button for the last change of this page's kind, and the list of all."""
    if not project.person.may("adjudicator") or not (changes := listed(project)):
        return
    own = [one for one in changes if one.came_from_files == of_files and one.record.kind != "undo"]
    if own and not own[0].obstacle and project.person.may(own[0].role):
        last = own[0].record
        _undo_button(project, own[0], f"Undo the last {own[0].kind} ({counted(last.sentences, 'sentence')})")
    with st.popover("All changes to many sentences", key="bulk changes"), st.container(width=640):
        _show_list(project, changes)


def _show_list(project: Project, changes: list[Listed]) -> None:
    for one in page_of(changes, _LISTED_AT_A_TIME, "bulk changes"):
        words, button = st.columns([3, 1], vertical_alignment="center")
        words.text(f"{one.title}\n{when(one.record.created)}, {one.extent}")
        with button:
            if one.obstacle and one.record.kind != "undo":
                st.caption(one.obstacle)
            elif not one.obstacle and project.person.may(one.role):
                _undo_button(project, one, f"Undo change {one.record.id}")
