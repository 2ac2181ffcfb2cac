"""Buttons that change a project or give out its contents. Every page's are made here, so that all behave alike."""

import json
import time
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import streamlit as st

from g2g_core.graphs.errors import G2GError
from g2g_core.project.project import Project
from pages.shared.text import explained, plain
from pages.shared.widget_state import as_first_shown

DESK = "desk"
_NEWS_SECONDS = 5  # message outlasts the runs that a second click or a finished round starts


class _Deed(NamedTuple):
    key: str
    label: str
    work: Callable[[], str | None]
    question: str
    working: str
    then: Mapping[str, object]


@dataclass
class _Message:
    text: str
    is_refusal: bool
    shown_since: float | None = None


@dataclass
class _Desk:
    """The state of a tab's actions. It is a plain object, since a click can stop a run at any use of `st`."""

    project: Project | None = None  # the start page has none
    done: Counter[str] = field(default_factory=Counter)
    turns: Counter[str] = field(default_factory=Counter)  # of each button: how many identities it has used up
    seen: dict[str, object] = field(default_factory=dict)
    to_set: dict[str, object] = field(default_factory=dict)
    asking: _Deed | None = None
    message: _Message | None = None


def _desk() -> _Desk:
    desk: _Desk = st.session_state.setdefault(DESK, _Desk())
    return desk


def show_message(*, new_page: bool) -> None:
    """What the last action did."""
    desk = _desk()
    if desk.message and (since := desk.message.shown_since) and (new_page or time.time() > since + _NEWS_SECONDS):
        desk.message = None
    with st.container(key="message", horizontal=True, vertical_alignment="center", wrap=False):
        if message := desk.message:
            (st.error if message.is_refusal else st.success)(plain(message.text))
            st.button("Dismiss", type="tertiary", on_click=setattr, args=(desk, "message", None))
            message.shown_since = message.shown_since or time.time()


def open_desk(project: Project | None, *, new_page: bool) -> None:
    """Call before each page: it records who is acting, and shows a pending confirmation."""
    desk = _desk()
    desk.project = project
    st.session_state.update(desk.to_set)
    desk.to_set = {}
    # The browser holds the turns too: after a restart of the server, its buttons must still be known.
    if desk.turns:
        st.session_state["turns"] = json.dumps(desk.turns)
    desk.turns |= Counter(json.loads(as_first_shown("turns", "{}")))
    if new_page:
        desk.asking, desk.seen = None, {}
    if desk.asking:
        st.dialog("Are you sure?", on_dismiss=lambda: setattr(desk, "asking", None))(_ask)(desk, desk.asking)


def _ask(desk: _Desk, deed: _Deed) -> None:
    st.markdown(plain(deed.question))
    with st.container(horizontal=True):
        yes = st.button(f"Yes, {deed.label[0].lower()}{deed.label[1:]}", type="primary")
        no = st.button("No, go on" if deed.label.startswith("Cancel") else "Cancel")
    if yes and desk.asking is deed:
        _perform(desk, deed)
    if yes or no:
        desk.asking = None
        st.rerun()


def _perform(desk: _Desk, deed: _Deed) -> None:
    with st.spinner(deed.working, show_time=True) if deed.working else nullcontext():
        desk.asking = None
        try:
            if desk.project:
                desk.project.require("annotator")
            said = deed.work()
        except (G2GError, OSError) as error:
            desk.message = _Message(explained(error), is_refusal=True)
        else:
            desk.done[deed.key] += 1
            desk.turns[deed.key] += 1
            desk.to_set |= deed.then
            desk.message = _Message(said, is_refusal=False) if said else None


def action(
    label: str,
    work: Callable[[], str | None],
    *,
    key: str = "",
    submit: bool = False,
    ask: str = "",
    seen: object = None,
    working: str = "",
    then: Mapping[str, object] = {},
    **button: Any,
) -> None:
    """A button that does `work` once, however often it is pressed meanwhile, and then draws the page anew.

    `work` makes one change through the workflow, uses no `st`, and returns the message in plain text. A `G2GError` is
    shown as a refusal, and what was typed stays. `submit` is for a button in a form. `ask` is a question to confirm
    first. `seen` is whatever the person relies on: if it has changed since they saw it, nothing is done. `working` is
    shown meanwhile. `then` gives new values to widgets, by key, after a success; `work` may add to it.
    """
    desk, key = _desk(), key or label
    # A button that has done its work, or was outdated, gets a new identity: a press on its way then finds nothing.
    identity = f"{key} {desk.turns[key]}"
    pressed = (st.form_submit_button if submit else st.button)(label, key=identity, **button)
    before, desk.seen[key] = desk.seen.get(key), seen
    if not pressed:
        return
    deed = _Deed(key, label, work, ask, working, then)
    if before != seen:
        desk.turns[key] += 1
        desk.message = _Message(
            "This has changed since it was shown, so nothing was done. Look again.", is_refusal=True
        )
    elif ask:
        desk.asking = deed
    else:
        _perform(desk, deed)
    st.rerun()


def save_widget(key: str, saved: object, work: Callable[[], str | None], *, working: str = "") -> None:
    """An action with no button, for a widget that saves as it changes. A refusal puts it back to what is `saved`."""
    desk = _desk()
    _perform(desk, _Deed(key, "", work, "", working, {}))
    if desk.message and desk.message.is_refusal:
        desk.to_set[key] = saved
    st.rerun()


def times_done(key: str) -> int:
    """How often an action has succeeded. With that in its key, an uploader is emptied after each success."""
    return _desk().done[key]


def download(label: str, make: Callable[[], str | bytes], name: str, mime: str | None = None, **button: Any) -> None:
    """The file is made on the click, with no run of the page, and only for someone who is still signed in."""
    project = _desk().project

    def checked() -> str | bytes:
        if project:
            project.require("annotator")
        return make()

    st.download_button(label, checked, name, mime, on_click="ignore", **button)
