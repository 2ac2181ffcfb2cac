"""Lists of sentences that were found, and opening them in Review."""

from collections.abc import Iterable, Sequence
from typing import NoReturn, TypeVar

import pandas as pd
import streamlit as st

from g2g_core.project.project import Project
from g2g_core.project.provenance import checking
from g2g_core.review.queues import Queue, keep_queue, queue_of_hits
from g2g_core.search.hits import Hit
from pages.shared.widget_state import kept

Item = TypeVar("Item")
_PAGE = 100


def open_queue(project: Project, queue: Queue, *, start: int | None = None) -> NoReturn:
    name = keep_queue(project, queue)
    st.session_state.pop("visit", None)
    st.switch_page("pages/review.py", query_params={"queue": name} | ({"sentence": str(start)} if start else {}))


def open_hits(project: Project, title: str, hits: Iterable[Hit], *, start: int | None = None) -> NoReturn:
    open_queue(project, queue_of_hits(title, hits), start=start)


def marked_text(hit: Hit) -> str:
    sentence, marked = hit.entry.pair.sentence, hit.nodes
    if not marked:
        return sentence.text
    forms = ((node, sentence.word(node).form) for node in sentence.reading_order())
    return " ".join(f"⟦{form}⟧" if node in marked else form for node, form in forms)


def _row(hit: Hit) -> tuple[str, ...]:
    entry = hit.entry
    return (
        entry.name,
        marked_text(hit),
        entry.stored.status + " ⚑" * entry.stored.flagged,
        entry.author,
        checking(entry.provenance),
    )


def page_of(items: Sequence[Item], size: int, key: str) -> Sequence[Item]:
    page = st.pagination(-(-len(items) // size), **kept(f"page of {key}")) if len(items) > size else 1
    return items[(page - 1) * size : page * size]


def show_hits(project: Project, hits: Sequence[Hit], search: str) -> None:
    """A page of hits. The page number is kept for each `search`."""
    place, shown = st.container(), page_of(hits, _PAGE, search)
    table = place.dataframe(
        pd.DataFrame(map(_row, shown), columns=["Sentence", "Text (click to open)", "Status", "Annotator", "Graph"]),
        hide_index=True,
        height=min(318, 38 + 35 * len(shown)),
        on_select="rerun",
        selection_mode="single-cell",
        column_config={
            "Sentence": st.column_config.TextColumn(width=140),
            "Text (click to open)": st.column_config.TextColumn(width=600),
        },
    )
    for row, _ in table.selection.cells:
        open_hits(project, "Search results", hits, start=shown[row].entry.id)
