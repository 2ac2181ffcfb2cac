"""Data: export or release the corpus, take files in, back the project up, or make or restore another."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from g2g_core.exchange.imports import ROLE as IMPORTER
from pages.panels.data.changes import offer_undo, show_running_change
from pages.panels.data.exports import export_form, release_form
from pages.panels.data.imports import adding_form, corrections_form, parallel_form
from pages.shared.frame import enter, openable_projects, served_folder, switch_to
from pages.shared.new_project import MADE, backup_form, has_made_project, naming_form, new_project_form, restoring_form
from pages.shared.text import plain

project = enter().project


def folded(label: str, key: str, form: Callable[[], None]) -> None:
    panel = st.expander(label, key=key, on_change="rerun")
    if panel.open:
        with panel:
            form()


st.title("Data", anchor=False)
if made := st.session_state.get(MADE):
    switch_to(made, "pages/data.py")
if has_made_project():
    st.page_link("pages/overview.py", label="Go to its Overview", icon=":material/arrow_forward:")

show_running_change(project)

left, right = st.columns(2, gap="large")
with left:
    st.subheader(f"Export {plain(project.name)}", anchor=False)
    export_form(project)
    if project.person.may("lead"):
        st.subheader("Release", anchor=False)
        release_form(project)
    if project.person.may(IMPORTER):
        st.subheader("Take in", anchor=False)
        folded("Take in corrected files", "correcting", partial(corrections_form, project))
    if project.person.may("lead"):
        folded("Add sentences, or a new release of the source", "adding", partial(adding_form, project))
        folded("Add to the parallel set", "adding parallel", partial(parallel_form, project))
    offer_undo(project, of_files=True)
    if project.person.may("lead"):
        st.subheader("This project", anchor=False)
        backup_form(project)
        folded("Rename or describe it", "renaming", partial(naming_form, project))
    if others := [other for other in openable_projects() if other.folder != project.folder]:
        st.subheader("Open another project", anchor=False)
        for other in others:
            if st.button(plain(other.name), key=f"open-{other.folder}", icon=":material/folder:"):
                switch_to(other.folder, "pages/overview.py")
if not project.person.in_team:
    with right:
        st.subheader("New project", anchor=False)
        new_project_form(project.person)
        folded("Restore a backup", "restoring", partial(restoring_form, project.person, served_folder()))
