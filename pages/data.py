"""Data: export or release the corpus, take files in, back the project up, or make or restore another."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from g2g_core.exchange.imports import ROLE as IMPORTER
from pages.panels.data.changes import offer_undo, show_running_change
from pages.panels.data.exports import export_form, release_form
from pages.panels.data.imports import adding_form, corrections_form, parallel_form
from pages.shared.frame import enter, offer_deletion, project_list, served_folder, switch_to
from pages.shared.new_project import MADE, backup_form, naming_form, new_project_form, restoring_form
from pages.shared.text import plain
from pages.shared.widget_state import remembered

project = enter().project
person, served = project.person, served_folder()


def folded(label: str, key: str, form: Callable[[], None]) -> None:
    panel = st.expander(label, key=key, on_change="rerun")
    if panel.open:
        with panel:
            form()


def export() -> None:
    st.subheader(f"Export {plain(project.name)}", anchor=False)
    export_form(project)


def take_in() -> None:
    folded("Take in corrected files", "correcting", partial(corrections_form, project))
    if person.may("lead"):
        folded("Add sentences, or update the source", "adding", partial(adding_form, project))
        folded("Add to the parallel set", "adding parallel", partial(parallel_form, project))
    offer_undo(project, of_files=True)


def this_project() -> None:
    left, right = st.columns(2, gap="large")
    with left:
        naming_form(project, served)
    with right:
        backup_form(project)
        if not person.in_team:
            offer_deletion(project, "Delete this project")


def other_projects() -> None:
    project_list(besides=project.folder)
    folded("Restore a backup", "restoring", partial(restoring_form, person, served))


st.title("Data", anchor=False)
if made := st.session_state.get(MADE):
    switch_to(made, "pages/overview.py")
show_running_change(project)

every: list[tuple[str, Callable[[], None], bool]] = [
    ("Export", export, True),
    ("Release", partial(release_form, project), person.may("lead")),
    ("Take in files", take_in, person.may(IMPORTER)),
    ("This project", this_project, person.may("lead")),
    ("New project", partial(new_project_form, person, served), not person.in_team),
    ("Other projects", other_projects, not person.in_team),
]
forms = {title: form for title, form, is_allowed in every if is_allowed}
for tab, form in zip(st.tabs(list(forms), key=remembered("data"), on_change="rerun"), forms.values(), strict=True):
    if tab.open:
        with tab:
            form()
