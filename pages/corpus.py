"""Corpus: browse and search, change what was found, and check consistency."""

import streamlit as st

from g2g_core.search.misses import why_empty
from pages.panels.corpus.consistency import show_inconsistencies
from pages.panels.corpus.groups import GROUPS, RESULTS, group_form
from pages.panels.corpus.search import BROWSE, TABS, filter_form, follow_link, pattern_form, rewrite_form, rule_form
from pages.panels.data.changes import offer_undo, show_running_change
from pages.panels.review.segmentation import taken_out_panel
from pages.shared.frame import enter
from pages.shared.hits import open_hits, show_hits
from pages.shared.text import counted, plain
from pages.shared.widget_state import remembered

WAYS = {
    GROUPS: (
        "A **decision** covers the lines that you read and tick. Their words count as checked, and teach the parsers.",
        group_form,
    ),
    "Rewrite all matches": (
        "A **rewrite** changes every match once, unread. Later rounds leave those words alone; none counts as checked.",
        rewrite_form,
    ),
    "Make a rule": (
        "A **rule** is a saved rewrite. It runs again after every round, never overrules a person, and checks nothing.",
        rule_form,
    ),
}

workspace = enter()
project = workspace.project
follow_link()
with st.container(horizontal=True, vertical_alignment="center"):
    st.title("Corpus", anchor=False)
    way = st.segmented_control(
        "Show",
        [BROWSE, "Consistency"],
        default=BROWSE,
        required=True,
        label_visibility="collapsed",
        key=remembered(TABS),
    )
if hidden := workspace.corpus.count_hidden():
    st.caption(f"Searches and rewrites leave out the {counted(hidden, 'sentence')} that a blind audit still hides.")
with st.spinner("Reading the corpus…"):
    inventory = workspace.corpus.inventory()
if way != BROWSE:
    show_inconsistencies(workspace)
    st.stop()

filters = filter_form(inventory)
pattern = pattern_form(inventory).strip()
with st.spinner("Searching…"):
    hits = workspace.corpus.find(filters, pattern)
show_running_change(project)
with st.container(horizontal=True, vertical_alignment="center"):
    places = f", {counted(sum(len(hit.matches) for hit in hits), 'matching place')}" if pattern else ""
    st.markdown(f"**{counted(len(hits), 'sentence')}**{places}", width="content")
    if st.button("Review these", type="primary", disabled=not hits):
        open_hits(project, "Search results", hits)
    offer_undo(project, of_files=False)
    taken_out_panel(project)

if not hits:
    st.info(plain("\n".join(why_empty(workspace.corpus, filters, pattern))))
    st.stop()
listing, *tabs = st.tabs(["Sentences", *WAYS], key=remembered(RESULTS), on_change="rerun")
if listing.open:
    with listing:
        show_hits(project, hits, f"{filters} {pattern}")
for tab, (meaning, form) in zip(tabs, WAYS.values(), strict=True):
    if tab.open:
        with tab:
            st.markdown(meaning)
            if pattern:
                form(project, hits, pattern)
            else:
                st.info("First say which arcs you mean: choose a label under “Search by structure”.")
