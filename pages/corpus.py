"""Corpus: browse, search by structure, group and decide, rewrite, and check consistency."""

import streamlit as st

from g2g_core.search.consistency import inconsistencies
from g2g_core.search.hits import Filters
from pages.panels.corpus.groups import group_form
from pages.panels.corpus.search import BROWSE, TABS, filter_form, follow_link, pattern_form, rewrite_form
from pages.panels.data.changes import offer_undo, show_running_change
from pages.panels.review.segmentation import taken_out_panel
from pages.shared.frame import enter
from pages.shared.hits import open_hits, page_of, show_hits
from pages.shared.text import counted, plain
from pages.shared.widget_state import remembered

INCONSISTENCIES_SHOWN = 15

workspace = enter()
project = workspace.project
st.title("Corpus", anchor=False)
if hidden := workspace.corpus.count_hidden():
    st.caption(f"Searches and rewrites leave out the {counted(hidden, 'sentence')} that a blind audit still hides.")
follow_link()
browse, consistency = st.tabs([BROWSE, "Consistency"], key=remembered(TABS), on_change="rerun")
with st.spinner("Reading the corpus…"):
    inventory = workspace.corpus.inventory()

if consistency.open:
    found = inconsistencies([hit.entry for hit in workspace.corpus.find(Filters(statuses=["accepted", "approved"]))])
    st.markdown(
        f"In {counted(len(found), 'case')}, accepted sentences treat the same two words differently although the "
        "source joins them in the same way. Some will be right in their context."
    )
    for one in page_of(found, INCONSISTENCIES_SHOWN, "inconsistencies"):
        words, analyses, action = st.columns([3, 5, 1], vertical_alignment="center")
        words.markdown(f"**{plain(one.words)}** ({plain(one.source_label)})")
        analyses.text(",   ".join(f"{name} × {len(hits)}" for name, hits in one.analyses.items()))
        if action.button("Review", key=f"inconsistency {one.words} {one.source_label}"):
            open_hits(project, one.words, [hit for hits in reversed(one.analyses.values()) for hit in hits])
    st.stop()

filters = filter_form(inventory)
pattern = pattern_form(inventory)
with st.spinner("Searching…"):
    hits = workspace.corpus.find(filters, pattern)
show_running_change(project)
offer_undo(project, of_files=False)
taken_out_panel(project)
show_hits(project, hits, f"{filters} {pattern}", searched=bool(pattern.strip()))
if hits and pattern.strip():
    group_form(project, hits, pattern)
    rewrite_form(project, hits, pattern)
