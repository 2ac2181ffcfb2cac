"""Data: export the corpus, or make a project from your own files."""

import streamlit as st

from g2g_core.formats import conllu
from g2g_core.workflow.data_sheet import data_sheet
from g2g_core.workflow.exporting import export
from pages.parts.frame import enter, openable_projects, switch_to
from pages.parts.new_project import new_project_form
from pages.parts.text import plain

project = enter().project
st.title("Data", anchor=False)
if (notes := st.session_state.pop("import notes", None)) is not None:
    st.success(f"**{plain(project.name)}** was made, and is now the open project.")
    for note in notes:
        st.info(plain(note))
    st.page_link("pages/overview.py", label="Go to its Overview", icon=":material/arrow_forward:")

left, right = st.columns([2, 3], gap="large")
with left:
    st.subheader(f"Export {plain(project.name)}", anchor=False)
    column = "DEPS, beside the source tree" if project.layers.target == "graph" else "HEAD and DEPREL"
    st.markdown(f"CoNLL-U, with each sentence's newest graph in {column}.")
    comments = st.checkbox("Add each sentence's status and round as comments", value=True)
    accepted = st.checkbox("Only accepted sentences")
    st.download_button(
        "Download CoNLL-U",
        lambda: conllu.serialize(export(project, status_comments=comments, accepted_only=accepted)),
        f"{project.folder.name}.conllu",
        "text/plain",
        type="primary",
        on_click="ignore",
    )
    st.download_button(
        "Download a data sheet",
        lambda: data_sheet(project, accepted_only=accepted),
        f"{project.folder.name}-data-sheet.md",
        on_click="ignore",
        help="What people checked, what a model made, and the audit's estimate.",
    )
    if others := [other for other in openable_projects() if other.folder != project.folder]:
        st.subheader("Open another project", anchor=False)
        for other in others:
            if st.button(plain(other.name), key=f"open-{other.folder}", icon=":material/folder:"):
                switch_to(other.folder)
                st.switch_page("pages/overview.py")
if not project.person.in_team:
    with right:
        st.subheader("New project", anchor=False)
        new_project_form(project)
