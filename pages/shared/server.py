"""What `g2g serve` runs: the app, and beside it the route that sets the sign-in cookie."""

import sys
import threading
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import streamlit as st
from starlette.routing import Route

from g2g_core.project.paths import APP_FOLDER
from pages.shared import cookie


@asynccontextmanager
async def _opening_a_browser(_: object) -> AsyncIterator[None]:
    """Streamlit opens one only for an app with no routes of its own."""
    if "--open-browser" in sys.argv:
        host, port = st.get_option("server.address"), st.get_option("server.port")
        host = "localhost" if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
        threading.Thread(target=webbrowser.open, args=[f"http://{host}:{port}"], daemon=True).start()
    yield


app = st.App(
    APP_FOLDER / "app.py", routes=[Route(cookie.PATH, cookie.set_cookie, methods=["POST"])], lifespan=_opening_a_browser
)
