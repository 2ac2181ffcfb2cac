"""Keys for widgets that must keep what was typed or chosen."""

from typing import Any

import streamlit as st


def kept(key: str) -> dict[str, Any]:
    """Keyword arguments that make an input keep its value during a visit to another page."""
    return {"key": key, "persist_state": "session"}


def over_saved(key: str, saved: object) -> str:
    """Prepare the key of a widget that edits a saved value. Give `saved` as the widget would return it.

    A value that the person changed is kept, also over a restart of the server. An untouched one follows what is saved.
    """
    shown = st.session_state.setdefault("saved values", {})
    if key in shown and shown[key] != saved and st.session_state.get(key, shown[key]) == shown[key]:
        st.session_state[key] = saved
    shown[key] = saved
    return key


def remembered(key: str) -> str:
    """Prepare the key of tabs or an expander so that the choice is kept. They have no `persist_state`."""
    memory = st.session_state.setdefault("open panels", {})
    if key in st.session_state:
        memory[key] = st.session_state[key]
    elif key in memory:
        st.session_state[key] = memory[key]
    return key


def as_first_shown(key: str, saved: str) -> str:
    """The value that a form was opened with. The browser holds it over a restart; set the key to "" to reset."""
    if st.session_state.get(key) == "":
        st.session_state[key] = saved
    with st.container(key=f"unseen-{key}"):
        return st.text_area(key, saved, key=key) or saved
