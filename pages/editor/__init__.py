"""The arc editor: a Streamlit component in plain ES modules, and the server's half of its exchange."""

import re
from functools import cache
from pathlib import Path
from typing import Any

import streamlit as st
from pydantic import TypeAdapter

from g2g_core.graphs.errors import G2GError
from g2g_core.project.project import Project
from g2g_core.review.changes import Accept, Receipt, Spot
from g2g_core.review.saves import save
from g2g_core.rounds.schedule import start_round_if_due
from pages.editor.exchange import Message, PageData, SentChange

KEY = "editor"
_FOLDER = Path(__file__).parent
_PAGE_DATA = TypeAdapter(PageData)
_IMPORT = re.compile(r'^import \{[^}]*\} from "\./([\w.]+)";\n', re.MULTILINE)


@cache
def script() -> str:
    """A component takes one module, so join ours, each after those it imports. Their top-level names must differ."""
    sources: dict[str, str] = {}

    def add(name: str) -> None:
        if name not in sources:
            source = (_FOLDER / name).read_text(encoding="utf-8")
            for imported in _IMPORT.findall(source):
                add(imported)
            sources[name] = _IMPORT.sub("", source)

    add("main.js")
    return "\n".join(sources.values())


@st.cache_resource(show_spinner=False)
def _component() -> Any:
    css = (_FOLDER / "editor.css").read_text(encoding="utf-8")
    return st.components.v2.component("g2g_editor", js=script(), css=css)


def last_message(project: Project) -> Message | None:
    sent = (st.session_state.get(KEY) or {}).get("message")
    message = Message.model_validate(sent) if sent else None
    return message if message and message.project == project.uid else None


def save_changes(project: Project, message: Message) -> dict[str, Receipt]:
    """A receipt for each change. One that could not be stored stays with the editor, which sends it again."""
    earlier: dict[str, Receipt] = st.session_state.get("receipts", {})
    sent = {_name(change): change for change in message.changes}
    receipts = {name: earlier.get(name) or _save(project, change) for name, change in sent.items()}
    st.session_state["receipts"] = {name: one for name, one in receipts.items() if one.outcome != "error"}
    if any(isinstance(change, Accept | Spot) for name, change in sent.items() if name not in earlier):
        start_round_if_due(project)
    return receipts


def _name(change: SentChange) -> str:
    fields = dict(change)
    return f"{fields.get('writer')}:{fields.get('number')}"


def _save(project: Project, change: SentChange) -> Receipt:
    if isinstance(change, dict):
        return Receipt(outcome="error", message="The server cannot read a change that this browser has kept.")
    try:
        return save(project, change)
    except G2GError as error:
        return Receipt(outcome="error", message=str(error))


def mount(data: PageData) -> None:
    _component()(key=KEY, data=_PAGE_DATA.dump_python(data, mode="json"), on_message_change=lambda: None)
