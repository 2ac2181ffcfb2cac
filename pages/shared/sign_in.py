"""Who is at this browser: signing in and out. A project without accounts asks nobody."""

import json
from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

import streamlit as st

from g2g_core.graphs.errors import G2GError
from g2g_core.project import accounts
from g2g_core.project.people import Person
from g2g_core.project.project import Project
from pages.shared import cookie
from pages.shared.text import explained, plain

_PROXY_HEADERS = ("X-Forwarded-For", "Forwarded", "X-Real-Ip")
_TELL_OTHER_TABS = 'localStorage["g2g signed out"] = Date.now()'  # frame.js then runs their pages again
# A tab knows only the cookies from when it connected, so it cannot see that another has signed in since.
_NAME_THE_BROWSER = """export default ({ setStateValue }) => {
  localStorage["g2g browser"] ??= crypto.getRandomValues(new Uint32Array(4)).join("-");
  setStateValue("name", localStorage["g2g browser"]);
}"""


def run_script(name: str, script: str) -> None:
    """Run JavaScript in the browser: when it first appears, and again whenever its text changes."""
    with st.container(key=f"unseen-{name}"):
        st.html(f"<script>{script}</script>", unsafe_allow_javascript=True)


def _cookie(project: Project) -> str:
    return f"g2g_{project.uid}"


def _token(project: Project) -> str:
    return str(st.session_state.get("token") or st.context.cookies.get(_cookie(project), ""))


def has_provider() -> bool:
    return st.secrets.load_if_toml_exists() and "auth" in st.secrets


def _verified_email() -> str:
    is_verified = st.user.get("is_logged_in") and st.user.get("email_verified") not in (False, "false")
    return str(st.user.get("email", "")) if is_verified else ""


def _hosts() -> list[str | None]:
    headers = st.context.headers
    if any(name in headers for name in _PROXY_HEADERS):
        return [None]
    return [st.get_option("server.address"), urlsplit(f"//{headers.get('Host', 'localhost')}").hostname]


def refuse_other_machines() -> None:
    """Stop unless the browser is on this machine. It guards pages with no project, and so no accounts."""
    accounts.check_exposure(None, *_hosts())


def identification(project: Project) -> Callable[[], Person | None]:
    """A function that gives the signed-in person. Pages call it on every run, and actions before they act."""
    hosts, keys = _hosts(), [accounts.key_of(_token(project))]
    if email := _verified_email():
        proof = json.dumps(st.user.to_dict(), sort_keys=True)
        keys.append(accounts.vouch(project, email, proof, float(str(st.user["iat"]))))

    def identify() -> Person | None:
        if not accounts.members(project):
            accounts.check_exposure(project, *hosts)
            return project.person
        return next(filter(None, (accounts.holder_of(project, key) for key in keys)), None)

    return identify


def keep_signed_in(project: Project) -> None:
    """Have the browser fetch the cookie, once for each sign-in."""
    if token := st.session_state.get("token"):
        if (key := f"cookie script {token}") not in st.session_state:
            st.session_state[key] = cookie.script_that_sets(_cookie(project), token)
        run_script("cookie", st.session_state[key])


def sign_in(project: Project, name: str, password: str, browser: str = "") -> None:
    st.session_state["token"] = accounts.sign_in(project, name, password, browser)


@st.cache_resource(show_spinner=False)
def _browser_namer() -> Any:
    return st.components.v2.component("g2g_browser", js=_NAME_THE_BROWSER)


def sign_in_form(project: Project) -> None:
    run_script("signed-out", _TELL_OTHER_TABS)
    with st.container(key="unseen-browser"):
        browser = _browser_namer()(key="browser", on_name_change=lambda: None).get("name")
    with st.columns([1, 1, 1])[1]:
        st.title("Sign in", anchor=False)
        st.markdown(f"to **{plain(project.name)}**")
        with st.form("sign in"):
            name = st.text_input("Name", autocomplete="username")
            password = st.text_input("Password", type="password", autocomplete="current-password")
            if st.form_submit_button("Sign in", type="primary"):
                try:
                    sign_in(project, name, password, str(browser or ""))
                    st.rerun()
                except G2GError as error:
                    st.error(plain(explained(error)))
        if st.user.get("is_logged_in") and not accounts.is_member(project, _verified_email()):
            st.warning(f"{plain(str(st.user.get('email')))} has no account here, or is not verified. Ask the lead.")
            st.button("Sign out of the provider", on_click=st.logout)
        elif has_provider():
            st.button("Sign in through your organisation", on_click=st.login, width="stretch")


def show_identity(project: Project) -> None:
    """In the corner of every page: the project, and in a team the person and the way out."""
    with st.container(key="identity", horizontal=True, vertical_alignment="center", wrap=False):
        st.caption(plain(f"{project.person.name} · " * project.person.in_team + project.name), width="content")
        if project.person.in_team:
            st.button("Sign out", type="tertiary", on_click=_sign_out, args=[project])


def _sign_out(project: Project) -> None:
    accounts.sign_out(project, _token(project))
    st.session_state.clear()
    if st.user.get("is_logged_in"):
        st.logout()
