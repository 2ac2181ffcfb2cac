"""The state of the newest round."""

import streamlit as st

from g2g_core.store.records import Round
from g2g_core.workflow.project import Project
from g2g_core.workflow.rounds import all_rounds
from pages.parts.text import plain


def show_training(project: Project, rounds: list[Round]) -> None:
    if rounds and rounds[-1].finished is None:
        _follow(project)
    elif rounds:
        _show_failure(rounds)


@st.fragment(run_every=1.5)
def _follow(project: Project) -> None:
    last = all_rounds(project)[-1]
    if last.finished is None:
        st.progress(min(1.0, last.progress), text=f"Round {last.id}: {plain(last.step)}…")
    else:
        st.rerun()


def _show_failure(rounds: list[Round]) -> None:
    if rounds[-1].state == "failed":
        graphs = "the last round's graphs" if any(one.state == "published" for one in rounds) else "the drafts"
        message = f"Round {rounds[-1].id} did not finish. {rounds[-1].error}\nYou can go on reviewing {graphs}."
        st.warning(plain(message) + " To try again, start a round on the Rounds page.", icon=":material/warning:")
