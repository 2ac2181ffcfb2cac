"""Guideline: read and edit the project's labels, shape, constraints and lexicon."""

import streamlit as st

from g2g_core.formats import guideline_sheet, guideline_toml
from pages.panels.guideline.constraints import show_constraints
from pages.panels.guideline.form import REOPEN, GuidelineForm
from pages.panels.guideline.lexicon import show_lexicon
from pages.panels.guideline.relabelling import relabelling_form
from pages.shared.actions import download
from pages.shared.frame import enter
from pages.shared.text import plain
from pages.shared.widget_state import remembered

workspace = enter()
project = workspace.project
form = GuidelineForm(project)

with st.container(horizontal=True, vertical_alignment="center"):
    st.title(plain(project.guideline.name.strip() or "Guideline"), anchor=False)
    buttons = st.container(horizontal=True, vertical_alignment="center", width="content")
    with st.popover("Download"):
        st.caption("Either has the guideline as it is saved, less its lexicon, and can start another project.")
        download("Download as a spreadsheet", lambda: guideline_sheet.serialize(project.guideline), "guideline.xlsx")
        download("Download as TOML", lambda: guideline_toml.serialize(project.guideline), "guideline.toml")

labels, notes, constraints, lexicon, relabelling = st.tabs(
    ["Labels", "Notes and shape", "Constraints", "Lexicon", "Rename, merge, delete or split a label"],
    key=remembered("guideline"),
    on_change="rerun",
)
with labels:  # the form's two tabs are always drawn, since a hidden widget would lose its value
    form.labels()
with notes:
    form.notes()
with buttons:
    form.buttons()
if constraints.open:
    with constraints:
        show_constraints(workspace)
if lexicon.open:
    with lexicon:
        show_lexicon(project)
if relabelling.open:
    with relabelling:
        relabelling_form(workspace, REOPEN)
