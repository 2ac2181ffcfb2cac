"""Take in a file that someone has corrected elsewhere."""

from dataclasses import dataclass, replace

import pandas as pd
import streamlit as st

from g2g_core.formats.drawing import Drawing
from g2g_core.formats.scratch import Lazy
from g2g_core.formats.spreadsheet import to_csv
from g2g_core.graphs.diff import diff
from g2g_core.graphs.errors import G2GError
from g2g_core.workflow.corpus import bulk
from g2g_core.workflow.exchange.corrections import ImportPlan, plan_import, storing
from g2g_core.workflow.exchange.planning import Detail
from g2g_core.workflow.project.project import Project
from pages.parts.actions import action, download, times_done
from pages.parts.sentence_panels import show_picture
from pages.parts.text import plain
from pages.parts.uploads import read_uploads, reading_options

_PREVIEWED = 1000


@dataclass
class _Waiting:
    plan: ImportPlan | None = None


def corrections_form(project: Project) -> None:
    waiting = st.session_state.setdefault(f"corrections for {project.folder}", _Waiting())
    if waiting.plan:
        _preview(project, waiting, waiting.plan)
        return

    def compare() -> None:
        if not uploads:
            raise G2GError("Choose at least one corrected file.")
        plan = plan_import(project, read_uploads(reader, uploads), name, accept=accept)
        waiting.plan = replace(plan, notes=[*reader.notes, *plan.notes])

    with st.form("corrections form", border=False):
        uploads = st.file_uploader(
            "Corrected files",
            accept_multiple_files=True,
            help="An export of this project, after ArboratorGrew, ConlluEditor or a text editor.",
            key=f"corrected files {times_done('compare')}",
        )
        name = st.text_input("Who corrected them", key="corrected by", persist_state="session")
        accept = st.checkbox(
            "That person checked each corrected sentence whole, so accept it",
            key="accept corrections",
            help="Otherwise they come in as drafts. A sentence that was not touched is never accepted.",
        )
        reader = reading_options("corrections", takes_text=False)
        action("Show what would change", compare, key="compare", submit=True, working="Comparing…")


def _row(one: Detail) -> dict[str, object]:
    return {"Sentence": one.sentence, "Outcome": one.outcome, "Changes": one.changes}


def _preview(project: Project, waiting: _Waiting, plan: ImportPlan) -> None:
    def take_in() -> str:
        waiting.plan = None
        return bulk.start(project, "The import", lambda _: storing(project, plan))

    said = f"Nothing has been changed yet. {plan.question}" if plan.corrections else "There is nothing to take in."
    (st.warning if plan.left_out else st.info)(plain("\n".join([said, plan.summary(), *plan.notes])))
    rows = Lazy(_row, plan.details())
    if rows:
        st.dataframe(pd.DataFrame(rows[:_PREVIEWED]), hide_index=True, height=min(320, 38 + 35 * len(rows)))
    if len(rows) > _PREVIEWED:
        st.caption(f"The first {_PREVIEWED:,} of {len(rows):,} are shown. The CSV has all.")
    if drawn := plan.corrections[:_PREVIEWED]:
        at = st.selectbox("Draw the changes in", range(len(drawn)), format_func=lambda at: drawn[at].entry.name)
        show_picture(Drawing.of_diff(drawn[at].after.sentence, diff(drawn[at].before, drawn[at].after)))
    with st.container(horizontal=True):
        if plan.corrections:
            action("Take them in", take_in, type="primary", working="Importing…")
        if rows:
            download("Download as CSV", lambda: to_csv(rows), "corrections.csv", "text/csv")
        label = "Cancel" if plan.corrections else "Back"
        st.button(label, key="cancel corrections", on_click=setattr, args=(waiting, "plan", None))
