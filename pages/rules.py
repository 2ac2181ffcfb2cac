"""Rules: saved rewrites, which hold in every round."""

import streamlit as st

from g2g_core.edits.rules import current_rules
from pages.panels.rules import FILE, LIST, TABS, WRITE, file_form, rule_form, show_rules
from pages.shared.frame import enter
from pages.shared.widget_state import remembered

workspace = enter()
st.title("Rules", anchor=False)
st.caption(
    "A rule is a saved rewrite. Rules run in order on the parsers' graphs, after every round and on sentences "
    "added later. They never overrule a person, and do not count as checking."
)
saved, corpus = current_rules(workspace.project), workspace.corpus
with st.spinner("Reading the corpus…"):
    entries = corpus.with_examples()
listing, writing, loading = st.tabs([LIST, WRITE, FILE], key=remembered(TABS), on_change="rerun")
if listing.open:
    with listing:
        show_rules(workspace.project, saved, corpus, entries)
elif writing.open:
    with writing:
        rule_form(workspace.project, saved, corpus, entries)
else:
    with loading:
        file_form(workspace.project, saved, entries)
