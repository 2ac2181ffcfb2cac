"""The Rules page's tabs, and tables of places that open in Review."""

from collections.abc import Mapping, Sequence

import pandas as pd
import streamlit as st

from g2g_core.workflow.corpus.rules.precision import Place
from g2g_core.workflow.project.project import Project
from pages.parts.queues import open_hits
from pages.parts.results import marked_text, page_of

TABS, LIST, WRITE, FILE = "rule tabs", "The rules", "Write a rule", "Load or download a file"
WAY, TEXT, OPENED = "rule way", "rule text", "opened rule"
_PAGE = 100


def to_editor(text: str, *, is_saved: bool = False) -> Mapping[str, object]:
    """The session's state with that text open."""
    return {TABS: WRITE, WAY: "Text", TEXT: text, OPENED: text if is_saved else ""}


def show_places(project: Project, title: str, places: Sequence[Place], column: str) -> None:
    shown, text = page_of(places, _PAGE, title), "Text (click to open)"
    table = st.dataframe(
        pd.DataFrame(
            [(hit.entry.name, remark, marked_text(hit)) for hit, remark in shown], columns=["Sentence", column, text]
        ),
        hide_index=True,
        height=min(283, 38 + 35 * len(shown)),
        on_select="rerun",
        selection_mode="single-cell",
        column_config={"Sentence": st.column_config.TextColumn(width=140)},
        key=f"places {title}",
    )
    for row, _ in table.selection.cells:
        if row < len(shown):
            open_hits(project, title, (place.hit for place in places), start=shown[row].hit.entry.id)
