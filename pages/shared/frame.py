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
from g2g_core.exchange.new_projects import known_projects, open_demo
from g2g_core.graphs.errors import G2GError
from g2g_core.project.accounts import members, openable_beside
from g2g_core.project.paths import APP_FOLDER, NO_PROJECT
from g2g_core.project.project import Project
from g2g_core.review.evidence import DecidedPlaces, LabelUsage
from g2g_core.rounds.schedule import start_first_round
from g2g_core.search.view import CorpusView
from pages.shared.actions import DESK, open_desk, show_message
from pages.shared.new_project import start_page
from pages.shared.sign_in import identification, keep_signed_in, refuse_other_machines, run_script, sign_in_form
from pages.shared.text import explained, plain

# Ours, since Streamlit would fetch one of its own from the internet.
ICON = Path(__file__).with_name("icon.svg").read_text(encoding="utf-8")
_STYLE = Path(__file__).with_name("frame.css")
_SCRIPT = Path(__file__).with_name("frame.js").read_text(encoding="utf-8")
_request = threading.local()


@dataclass(frozen=True)
class Workspace:
    """One project as this visitor may use it, with what all its visitors share."""

    project: Project
    usage: LabelUsage
    decided: DecidedPlaces
    corpus: CorpusView
    agreement: AgreementView


@st.cache_resource(show_spinner="Opening the project…")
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


def _move_to(folder: Path) -> None:
    """Switch to another project, and forget what was chosen or typed for the last one."""
    for key in set(st.session_state) - {DESK} if "folder" in st.session_state else ():
        del st.session_state[key]
    st.session_state["folder"] = folder


def switch_to(folder: Path, page: str) -> NoReturn:
    _move_to(folder)
    st.switch_page(page)


def _open_workspace() -> Workspace | None:
    """Open the project that the address names by uid. A tab also names the folder: a restored copy shares the uid."""
    uid, name = st.query_params.get("project"), st.query_params.get("folder")

    def is_meant(project: Project) -> bool:
        return (uid or project.uid) == project.uid and (name or project.folder.name) == project.folder.name

    if (served := _served()) and members(served):
        st.session_state["folder"] = served_folder()
    folder = st.session_state.get("folder", served_folder())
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
    if chosen := start_page(openable_projects()):
        st.session_state["folder"] = chosen  # so that the move clears the form
        switch_to(chosen, "pages/overview.py")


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
