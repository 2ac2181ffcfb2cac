"""Open a set of sentences in Review."""

from collections.abc import Iterable
from typing import NoReturn

import streamlit as st

from g2g_core.workflow.corpus.search import Hit
from g2g_core.workflow.project.project import Project
from g2g_core.workflow.review.queues import Queue, keep_queue, queue_of_hits


def open_queue(project: Project, queue: Queue, *, start: int | None = None) -> NoReturn:
    name = keep_queue(project, queue)
    st.session_state.pop("visit", None)
    st.switch_page("pages/review.py", query_params={"queue": name} | ({"sentence": str(start)} if start else {}))


def open_hits(project: Project, title: str, hits: Iterable[Hit], *, start: int | None = None) -> NoReturn:
    open_queue(project, queue_of_hits(title, hits), start=start)
