"""Routes. Start with `g2g serve PROJECT`, or `streamlit run app.py` for the demo."""

import streamlit as st

from pages.shared.frame import ICON, run_page

st.set_page_config(page_title="G2G Annotator", page_icon=ICON, layout="wide")
MENU = {
    "": [st.Page("pages/overview.py", title="Overview", default=True), st.Page("pages/review.py", title="Review")],
    "Search": [
        st.Page("pages/corpus.py", title="Corpus"),
        st.Page("pages/groups.py", title="Groups"),
        st.Page("pages/rules.py", title="Rules"),
    ],
    "Quality": [
        st.Page("pages/agreement.py", title="Agreement"),
        st.Page("pages/audit.py", title="Audit"),
        st.Page("pages/rounds.py", title="Rounds"),
        st.Page("pages/ask.py", title="Language model"),
        st.Page("pages/methods.py", title="Methods"),
    ],
    "Project": [
        st.Page("pages/guideline.py", title="Guideline"),
        st.Page("pages/data.py", title="Data"),
        st.Page("pages/team.py", title="Team"),
    ],
}
run_page(st.navigation(MENU, position="top"))
