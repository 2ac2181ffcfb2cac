"""Routes. Start with `g2g serve PROJECT`, or `streamlit run app.py` for the demo."""

import streamlit as st

from pages.shared.frame import ICON, run_page

st.set_page_config(page_title="G2G Annotator", page_icon=ICON, layout="wide")
run_page(
    st.navigation(
        [
            st.Page("pages/overview.py", title="Overview", icon=":material/home:", default=True),
            st.Page("pages/review.py", title="Review", icon=":material/edit:"),
            st.Page("pages/corpus.py", title="Corpus", icon=":material/search:"),
            st.Page("pages/rules.py", title="Rules", icon=":material/rule:"),
            st.Page("pages/rounds.py", title="Rounds", icon=":material/autorenew:"),
            st.Page("pages/ask.py", title="Language model", icon=":material/forum:", url_path="ask"),
            st.Page("pages/agreement.py", title="Agreement", icon=":material/compare_arrows:"),
            st.Page("pages/audit.py", title="Audit", icon=":material/fact_check:"),
            st.Page("pages/team.py", title="Team", icon=":material/group:"),
            st.Page("pages/methods.py", title="Methods", icon=":material/science:"),
            st.Page("pages/guideline.py", title="Guideline", icon=":material/menu_book:"),
            st.Page("pages/data.py", title="Data", icon=":material/folder_open:"),
        ],
        position="top",
    )
)
