"""What every page starts with: the open project, and errors shown as messages."""

import gc
import json
import os
import runpy
import sys
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NoReturn
from urllib.parse import urlencode

import streamlit as st

from g2g_core.evaluation.project_agreement import AgreementView
from g2g_core.exchange.new_projects import delete_project, known_projects, open_demo, why_not_deleted
from g2g_core.graphs.errors import G2GError
from g2g_core.project.accounts import members, openable_beside
from g2g_core.project.paths import APP_FOLDER, NO_PROJECT, demo_folder, is_project
from g2g_core.project.people import owner
from g2g_core.project.project import Project
from g2g_core.review.evidence import DecidedPlaces, LabelUsage
from g2g_core.rounds.schedule import start_first_round
from g2g_core.search.view import CorpusView
from pages.shared.actions import DESK, action, open_desk, show_message
from pages.shared.new_project import MADE, new_project_form, restoring_form
from pages.shared.sign_in import (
    identification,
    keep_signed_in,
    refuse_other_machines,
    run_script,
    show_identity,
    sign_in_form,
)
from pages.shared.text import explained, plain

# Ours, since Streamlit would fetch one of its own from the internet.
ICON = Path(__file__).with_name("icon.svg").read_text(encoding="utf-8")
_STYLE = Path(__file__).with_name("frame.css")
_SCRIPT = Path(__file__).with_name("frame.js").read_text(encoding="utf-8")
UNSAVED = "has unsaved changes"  # in the session: of the guideline
_request = threading.local()


@dataclass(frozen=True)
class Workspace:
    """One project as this visitor may use it, with what all its visitors share."""

    project: Project
    usage: LabelUsage
    decided: DecidedPlaces
    corpus: CorpusView
    agreement: AgreementView


def _close(workspace: Workspace) -> None:
    workspace.corpus.close()
    workspace.project.close()


@st.cache_resource(show_spinner="Opening the project…", on_release=_close)
def _workspace(folder: Path) -> Workspace:
    gc.set_threshold(100_000, 20, 100)  # a corpus is millions of small objects with no cycles among them
    sys.setswitchinterval(0.0005)  # while the corpus is read, a save waits this long after each query
    project = Project(folder)
    corpus = CorpusView(project)
    workspace = Workspace(project, LabelUsage(project), DecidedPlaces(project), corpus, AgreementView(corpus))
    start_first_round(project)
    corpus.keep_fresh(then=workspace.agreement.current)
    return workspace


@st.cache_resource(show_spinner="Starting…")
def _load_libraries() -> None:
    """Import what tables and charts need now, so that nobody waits for it in the middle of their work."""
    import pandas as pd
    import plotly.graph_objects as go

    pd.DataFrame({"a": ["b"]})
    go.Figure([go.Bar(x=[0], error_x={"array": [0]}), go.Scatter(x=[0])], {"xaxis": {"title": "x"}}).to_json()


@st.cache_resource(show_spinner="Making the demo project…")
def served_folder() -> Path | None:
    if (given := os.environ.get("G2G_PROJECT")) == NO_PROJECT:
        return None
    return Path(given).resolve() if given else open_demo().folder


def _served() -> Project | None:
    return _workspace(folder).project if (folder := served_folder()) else None


def openable_projects() -> list[Project]:
    return openable_beside(_served(), known_projects())


def _move_to(folder: Path | None) -> None:
    """Switch to another project, and forget what was chosen or typed for the last one."""
    for key in set(st.session_state) - {DESK} if "folder" in st.session_state else ():
        del st.session_state[key]
    st.session_state["folder"] = folder


def switch_to(folder: Path, page: str) -> NoReturn:
    _move_to(folder)
    st.switch_page(page)


def offer_deletion(project: Project, label: str) -> None:
    def delete() -> str:
        _workspace.clear(project.folder)  # first, since Windows cannot move a file that is open
        return delete_project(project.folder, served_folder())

    cause = why_not_deleted(project, served_folder())
    question = f"{project.name} will be deleted for good, with all the work in it and the backups in its folder."
    action(label, delete, key=f"delete {project.folder}", ask=question, disabled=bool(cause), help=cause or None)


def project_list(*, besides: Path | None = None) -> None:
    """The projects that can be opened or deleted."""
    for project in openable_projects():
        if project.folder != besides:
            with st.container(horizontal=True):
                if st.button(plain(project.name), key=f"open-{project.folder}", icon=":material/folder:", width=320):
                    switch_to(project.folder, "pages/overview.py")
                offer_deletion(project, "Delete")


def _open_workspace() -> Workspace | None:
    """Open the project that the address names by uid. A tab also names the folder: a restored copy shares the uid."""
    uid, name = st.query_params.get("project"), st.query_params.get("folder")

    def is_meant(project: Project) -> bool:
        return (uid or project.uid) == project.uid and (name or project.folder.name) == project.folder.name

    if (served := _served()) and members(served):
        st.session_state["folder"] = served_folder()
    folder = st.session_state.get("folder", served_folder())
    if folder != served_folder() and not is_project(folder):  # it has been deleted
        _move_to(served_folder())
        st.switch_page("pages/overview.py")
    if not (folder or uid or name):
        return None
    if not (folder and is_meant(_workspace(folder).project)):
        if not (meant := next(filter(is_meant, openable_projects()), None)):
            st.query_params.clear()  # the menu's link to this page would keep them
            raise G2GError("This link is for a project that is not on this server.")
        _move_to(folder := meant.folder)
    st.session_state["folder"] = folder
    return _workspace(folder)


def _keep_in_address(project: Project) -> None:
    """Put the project in the address, for reloads. `st.query_params` would add history steps, and trap Back."""
    marks = {"project": project.uid, "folder": project.folder.name}
    script = ""
    if project.folder != served_folder() and "folder" not in st.query_params:
        script = f"g2gMarkAddress({json.dumps(urlencode(marks))}) // {uuid.uuid4()}"
    run_script("address", script)


@contextmanager
def errors_shown() -> Iterator[None]:
    try:
        yield
    except (G2GError, OSError) as error:
        st.error(plain(explained(error)), icon=":material/error:")


def _start() -> None:
    refuse_other_machines()
    show_message(new_page=False)
    open_desk(None, new_page=False)
    st.session_state["folder"] = None  # so that a move clears the form
    if made := st.session_state.get(MADE):
        switch_to(made, "pages/overview.py")
    st.container(key="start").title("G2G Annotator", anchor=False)
    left, right = st.columns([1, 2], gap="large")
    with left:
        st.markdown(
            "Put a treebank under a new guideline. You annotate a few sentences, parsers suggest graphs for the "
            "rest, and they learn from your corrections."
        )
        st.subheader("Open a project", anchor=False)
        project_list()
        if not is_project(demo_folder()) and st.button("Try the demo"):
            with st.spinner("Making the demo project…"):
                folder = open_demo().folder
            switch_to(folder, "pages/overview.py")
        with st.expander("Restore a backup"):
            restoring_form(owner(), None)
    with right:
        st.subheader("New project", anchor=False)
        new_project_form(owner(), None)


def run_page(page: Any) -> None:
    st.html(_STYLE)
    run_script("frame", _SCRIPT)
    st.container(key="unseen-rejoin").button("Rejoin", key="rejoin")  # frame.js presses it
    _load_libraries()
    with errors_shown():
        _request.workspace = None
        if not (shared := _open_workspace()):
            _start()
            return
        _keep_in_address(shared.project)
        identify = identification(shared.project)
        person = identify()
        new_page = st.session_state.get("page") != page.title
        show_message(new_page=new_page and "page" in st.session_state)
        if not person:
            st.session_state.pop("page", None)  # whoever signs in next begins a visit, with no open question
            sign_in_form(shared.project)
            return
        keep_signed_in(shared.project)
        _request.workspace = replace(shared, project=shared.project.acting_as(person, identify))
        show_identity(_request.workspace.project)
        if st.session_state.get(UNSAVED) and page.title != "Guideline":
            st.container(key="unseen-unsaved").empty()  # frame.js warns before the tab is closed
        if new_page:  # pages use this to tell a new visit from a rerun
            st.session_state["page"] = page.title
            st.session_state.pop("visit", None)
        open_desk(_request.workspace.project, new_page=new_page)
        page.run()


def enter() -> Workspace:
    """Call first on every page. Streamlit may run a page without app.py on a server's first request; go through it."""
    workspace: Workspace | None = vars(_request).pop("workspace", None)
    if workspace is None:
        runpy.run_path(str(APP_FOLDER / "app.py"))
        st.stop()
    return workspace
