"""Team: each person's progress, conflicts to settle, and open comments."""

from functools import partial

import pandas as pd
import streamlit as st

from g2g_core.evaluation.overview import standing
from g2g_core.evaluation.team import open_comments, resolve_comment, team_standing
from pages.panels.team import first_account_form, lead_forms, password_form, waiting_line
from pages.shared.actions import action
from pages.shared.frame import enter
from pages.shared.text import counted, plain, when

COMMENTS_SHOWN = 30

project = enter().project
person = project.person
st.title("Team", anchor=False)
if person.in_team:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"You are signed in as **{plain(person.name)}**, {person.role}.")
        with st.popover("Change your password"):
            password_form(project)

else:
    first_account_form(project)

counts = standing(project).counts
if waiting := counts.get("waiting", 0):
    waiting_line(project, waiting)
if conflicts := counts.get("conflict", 0):
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button("Adjudicate", type="primary", disabled=not person.may("adjudicator")):
            st.switch_page("pages/review.py", query_params={"queue": "conflicts"})
        st.markdown(f"Two people differ on {counted(conflicts, 'sentence')}. No round trains on an unsettled one.")

rows = [
    {
        "Name": one.name,
        "Role": one.role,
        "Sentences": one.effort.sentences,
        "Words": one.effort.words,
        "Minutes": round(one.effort.minutes),
        "Words an hour": round(60 * one.effort.words / one.effort.minutes) if one.effort.minutes >= 1 else None,
        "Left in batch": one.batch,
        "Open comments": one.open_comments,
        "Annotated twice": one.shared,
        "Agreement, F1": one.agreement and round(one.agreement, 1),
    }
    for one in team_standing(project)
]
if rows:
    st.dataframe(pd.DataFrame(rows), hide_index=True, placeholder="")
if person.in_team and person.may("lead"):
    lead_forms(project)

remarks = open_comments(project)
st.subheader(f"Open comments ({len(remarks):,})", anchor=False)
for remark in remarks[:COMMENTS_SHOWN]:
    key = f"{remark.writer} {remark.number}"
    with st.container(horizontal=True, vertical_alignment="center", border=True):
        with st.container(gap=None):
            st.caption(
                plain(f"{remark.author}, {when(remark.created)}" + (f", on {remark.about}" if remark.about else ""))
            )
            st.text(remark.text)
        if st.button("Open the sentence", key=f"open {key}"):
            st.switch_page("pages/review.py", query_params={"sentence": str(remark.sentence_id)})
        may = remark.author == person.name or person.may("adjudicator")
        action("Resolve", partial(resolve_comment, project, remark), key=f"resolve {key}", disabled=not may)
