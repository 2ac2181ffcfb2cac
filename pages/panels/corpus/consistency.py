"""Where accepted sentences disagree with each other."""

import streamlit as st

from g2g_core.search.consistency import inconsistencies
from g2g_core.search.hits import Filters
from pages.shared.frame import Workspace
from pages.shared.hits import open_hits, page_of
from pages.shared.text import counted, plain

_SHOWN = 15


def show_inconsistencies(workspace: Workspace) -> None:
    found = inconsistencies([hit.entry for hit in workspace.corpus.find(Filters(statuses=["accepted", "approved"]))])
    st.markdown(
        f"In {counted(len(found), 'case')}, accepted sentences treat the same two words differently although the "
        "source joins them in the same way. Some will be right in their context."
    )
    for one in page_of(found, _SHOWN, "inconsistencies"):
        words, analyses, action = st.columns([3, 5, 1], vertical_alignment="center")
        words.markdown(f"**{plain(one.words)}** ({plain(one.source_label)})")
        analyses.text(",   ".join(f"{name} × {len(hits)}" for name, hits in one.analyses.items()))
        if action.button("Review", key=f"inconsistency {one.words} {one.source_label}"):
            open_hits(workspace.project, one.words, [hit for hits in reversed(one.analyses.values()) for hit in hits])
