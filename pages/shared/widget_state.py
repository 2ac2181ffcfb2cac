"""Keys for widgets that must keep what was typed or chosen."""

from typing import Any

import streamlit as st


def kept(key: str) -> dict[str, Any]:
    """The arguments by which an input outlasts a visit to another page."""
    return {"key": key, "persist_state": "session"}


def over_saved(key: str, saved: object) -> str:
    """For a widget whose default is a saved value, given here as the widget would return it.

    What the person changed stays, also over a restart of the server. What they left alone follows what is saved.
    """
    shown = st.session_state.setdefault("saved values", {})
    if key in shown and shown[key] != saved and st.session_state.get(key, shown[key]) == shown[key]:
        st.session_state[key] = saved
    shown[key] = saved
    return key


def remembered(key: str) -> str:
    """For tabs and expanders with `on_change="rerun"`, which have no `persist_state`."""
    memory = st.session_state.setdefault("open panels", {})
    if key in st.session_state:
        memory[key] = st.session_state[key]
    elif key in memory:
        st.session_state[key] = memory[key]
    return key


def as_first_shown(key: str, saved: str) -> str:
    """What a form began from. The browser holds it, so it outlasts a restart. Set the key to "" to begin anew."""
    if st.session_state.get(key) == "":
        st.session_state[key] = saved
    with st.container(key=f"unseen-{key}"):
        return st.text_area(key, saved, key=key) or saved
