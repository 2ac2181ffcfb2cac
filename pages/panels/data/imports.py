"""The Data page's uploads: more sentences, a source update, more of the parallel set, and a corrected export."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd
import streamlit as st

from g2g_core.edits import bulk
from g2g_core.edits.source_updates import plan_addition, plan_release
from g2g_core.edits.sources import SourcePlan, source_change
from g2g_core.exchange.import_plan import Detail, ImportPlan
from g2g_core.exchange.imports import import_change, plan_import
from g2g_core.exchange.parallel_sets import Corpus, ParallelPlan, parallel_set_change, plan_parallel
from g2g_core.formats.disk_list import DiskList
from g2g_core.formats.drawing import Drawing
from g2g_core.formats.spreadsheet import to_csv
from g2g_core.graphs.diff import diff
from g2g_core.graphs.errors import G2GError
from g2g_core.project.project import Project
from pages.panels.review.sentence import show_picture
from pages.shared.actions import action, download, times_done
from pages.shared.text import plain
from pages.shared.uploads import ACCEPTED, read_uploads, reading_options, show_prose
from pages.shared.widget_state import kept
from pages.shared.words import explain

_PREVIEWED = 1000


@dataclass
class _WaitingSources:
    plan: SourcePlan | None = None
    reading: Sequence[str] = ()  # the reader's notes


def adding_form(project: Project) -> None:
    waiting = st.session_state.setdefault(f"release for {project.uid}", _WaitingSources())
    if waiting.plan:
        _preview_sources(project, waiting, waiting.plan)
        return

    def submit() -> str | None:
        project.require("lead")
        new = read_uploads(reader, uploads)
        plan = plan_release(project, new, reader.broken) if is_release else plan_addition(project, new)
        plan = replace(plan, notes=[*plan.notes, *reader.notes])
        if is_release and plan.is_empty:
            return "\n".join(["The project has this source already. Nothing was changed.", *plan.notes])
        if not is_release and (plan.is_empty or not plan.has_prose):
            return _start(project, plan)
        waiting.plan, waiting.reading = plan, reader.notes
        return None

    with st.form("add sentences", border=False):
        key = f"files to add {times_done('add')}"
        uploads = st.file_uploader("Files to add", accept_multiple_files=True, help=ACCEPTED, key=key)
        is_release = st.checkbox(
            "They are an update of the source. Work stays, and changed sentences are flagged.",
            help="You will see what it changes before anything is changed.",
            **kept("is release"),
        )
        reader = reading_options("add")
        action("Add to this project", submit, key="add", submit=True, working="Reading the files…")


def _start(project: Project, plan: SourcePlan) -> str | None:
    description = "The addition" if plan.kind == "addition" else "The source update"
    return bulk.start(project, description, lambda progress: source_change(project, plan, progress))


def _preview_sources(project: Project, waiting: _WaitingSources, plan: SourcePlan) -> None:
    def take_in() -> str | None:
        waiting.plan = None
        return _start(project, plan)

    is_release = plan.kind == "new release"
    if is_release:
        _show_release(plan)
    if plan.has_prose:
        show_prose((one.sentence for one in plan.arrivals), () if is_release else waiting.reading)
    with st.container(horizontal=True):
        label = "Update the source" if is_release else "Add these sentences"
        action(label, take_in, type="primary", working="Importing…")
        st.button("Cancel", key="cancel release", on_click=setattr, args=(waiting, "plan", None))


def _show_release(plan: SourcePlan) -> None:
    (st.warning if plan.gone else st.info)(plain(f"Nothing has been changed yet. {plan.question}"))
    if rows := plan.details:
        frame = pd.DataFrame(rows[:_PREVIEWED], columns=["File", "Sentence", "What happens"])
        st.dataframe(frame, hide_index=True, height=min(280, 38 + 35 * len(rows)))
    shown = [f"The first {_PREVIEWED:,} of {len(rows):,} are shown."] if len(rows) > _PREVIEWED else []
    st.caption(plain("\n".join([*shown, *plan.notes[1:], "A source update can be undone."])))


@dataclass
class _WaitingParallel:
    plan: ParallelPlan | None = None


def parallel_form(project: Project) -> None:
    waiting = st.session_state.setdefault(f"parallel set for {project.folder}", _WaitingParallel())
    if waiting.plan:
        _preview_parallel(project, waiting, waiting.plan)
        return

    def read() -> None:
        if not uploads:
            raise G2GError("Choose at least one file of converted sentences.")
        corpus = Corpus.of(project)
        found = read_uploads(replace(reader, treebank=corpus.sentences), uploads)
        plan = plan_parallel(project, corpus, found, skip_broken=reader.skip_broken, advice=reader.advice.skip_broken)
        waiting.plan = replace(plan, notes=[*reader.notes, *plan.notes])

    with st.form("parallel set", border=False):
        st.markdown("Sentences that are converted already. They count as right, and the next round learns from them.")
        key = f"parallel files {times_done('add parallel')}"
        uploads = st.file_uploader(
            "Files of the parallel set", help=explain("parallel set"), accept_multiple_files=True, key=key
        )
        reader = reading_options("parallel", takes_text=False)
        action("Show what they would add", read, key="read parallel", submit=True, working="Reading the files…")


def _preview_parallel(project: Project, waiting: _WaitingParallel, plan: ParallelPlan) -> None:
    def take_in() -> str:
        waiting.plan = None
        return bulk.start(project, "The addition to the parallel set", lambda _: parallel_set_change(project, plan))

    said = "Nothing has been changed yet. This is what would happen." if plan.size else "There is nothing to add."
    (st.warning if plan.left_alone else st.info)(plain("\n".join([said, plan.summary(), *plan.notes])))
    if rows := plan.details():
        frame = pd.DataFrame(rows[:_PREVIEWED], columns=["Sentence", "What happens"])
        st.dataframe(frame, hide_index=True, height=min(280, 38 + 35 * len(rows)))
    if len(rows) > _PREVIEWED:
        st.caption(f"The first {_PREVIEWED:,} of {len(rows):,} are shown.")
    with st.container(horizontal=True):
        if plan.size:
            action("Add them to the parallel set", take_in, key="add parallel", type="primary", working="Adding…")
        label = "Cancel" if plan.size else "Back"
        st.button(label, key="cancel parallel", on_click=setattr, args=(waiting, "plan", None))


@dataclass
class _WaitingCorrections:
    plan: ImportPlan | None = None


def corrections_form(project: Project) -> None:
    waiting = st.session_state.setdefault(f"corrections for {project.folder}", _WaitingCorrections())
    if waiting.plan:
        _preview_corrections(project, waiting, waiting.plan)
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


def _preview_corrections(project: Project, waiting: _WaitingCorrections, plan: ImportPlan) -> None:
    def take_in() -> str:
        waiting.plan = None
        return bulk.start(project, "The import", lambda _: import_change(project, plan))

    said = f"Nothing has been changed yet. {plan.question}" if plan.corrections else "There is nothing to take in."
    (st.warning if plan.left_out else st.info)(plain("\n".join([said, plan.summary(), *plan.notes])))
    rows = DiskList.view(_row, plan.details())
    if rows:
        st.dataframe(pd.DataFrame(rows[:_PREVIEWED]), hide_index=True, height=min(320, 38 + 35 * len(rows)))
    if len(rows) > _PREVIEWED:
        st.caption(f"The first {_PREVIEWED:,} of {len(rows):,} are shown. The CSV has all.")
    if drawn := plan.corrections[:_PREVIEWED]:
        at = st.selectbox("Draw the changes in", range(len(drawn)), format_func=lambda at: drawn[at].entry.name)
        show_picture(
            Drawing.of_diff(drawn[at].merged.after.sentence, diff(drawn[at].entry.pair, drawn[at].merged.after))
        )
    with st.container(horizontal=True):
        if plan.corrections:
            action("Take them in", take_in, type="primary", working="Importing…")
        if rows:
            download("Download as CSV", lambda: to_csv(rows), "corrections.csv", "text/csv")
        label = "Cancel" if plan.corrections else "Back"
        st.button(label, key="cancel corrections", on_click=setattr, args=(waiting, "plan", None))
