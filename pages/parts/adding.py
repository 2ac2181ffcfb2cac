"""Put more sentences into a project, or a new release of its source."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd
import streamlit as st

from g2g_core.workflow.corpus import bulk
from g2g_core.workflow.corpus.releases import plan_addition, plan_release
from g2g_core.workflow.corpus.sources import SourcePlan, storing
from g2g_core.workflow.project.project import Project
from pages.parts.actions import action, times_done
from pages.parts.keeping import kept
from pages.parts.prose import show_prose
from pages.parts.text import plain
from pages.parts.uploads import ACCEPTED, read_uploads, reading_options

_PREVIEWED = 1000


@dataclass
class _Waiting:
    plan: SourcePlan | None = None
    reading: Sequence[str] = ()  # the reader's notes


def adding_form(project: Project) -> None:
    waiting = st.session_state.setdefault(f"release for {project.uid}", _Waiting())
    if waiting.plan:
        _preview(project, waiting, waiting.plan)
        return

    def submit() -> str | None:
        project.require("lead")
        new = read_uploads(reader, uploads)
        plan = plan_release(project, new, reader.broken) if is_release else plan_addition(project, new)
        plan = replace(plan, notes=[*plan.notes, *reader.notes])
        if is_release and plan.is_empty:
            return "\n".join(["The project has this release already. Nothing was changed.", *plan.notes])
        if not is_release and (plan.is_empty or not plan.has_prose):
            return _start(project, plan)
        waiting.plan, waiting.reading = plan, reader.notes
        return None

    with st.form("add sentences", border=False):
        key = f"files to add {times_done('add')}"
        uploads = st.file_uploader("Files to add", accept_multiple_files=True, help=ACCEPTED, key=key)
        is_release = st.checkbox(
            "They are a new release of the source. Work stays, and changed sentences are flagged.",
            help="You will see what it changes before anything is changed.",
            **kept("is release"),
        )
        reader = reading_options("add")
        action("Add to this project", submit, key="add", submit=True, working="Reading the files…")


def _start(project: Project, plan: SourcePlan) -> str | None:
    description = "The addition" if plan.kind == "addition" else "The import of the release"
    return bulk.start(project, description, lambda progress: storing(project, plan, progress))


def _preview(project: Project, waiting: _Waiting, plan: SourcePlan) -> None:
    def take_in() -> str | None:
        waiting.plan = None
        return _start(project, plan)

    is_release = plan.kind == "new release"
    if is_release:
        _show_release(plan)
    if plan.has_prose:
        show_prose((one.sentence for one in plan.arrivals), () if is_release else waiting.reading)
    with st.container(horizontal=True):
        label = "Import this release" if is_release else "Add these sentences"
        action(label, take_in, type="primary", working="Importing…")
        st.button("Cancel", key="cancel release", on_click=setattr, args=(waiting, "plan", None))


def _show_release(plan: SourcePlan) -> None:
    (st.warning if plan.gone else st.info)(plain(f"Nothing has been changed yet. {plan.question}"))
    if rows := plan.details:
        frame = pd.DataFrame(rows[:_PREVIEWED], columns=["File", "Sentence", "What happens"])
        st.dataframe(frame, hide_index=True, height=min(280, 38 + 35 * len(rows)))
    shown = [f"The first {_PREVIEWED:,} of {len(rows):,} are shown."] if len(rows) > _PREVIEWED else []
    st.caption(plain("\n".join([*shown, *plan.notes[1:], "A release can be undone."])))
