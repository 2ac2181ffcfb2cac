"""Language model: ask one about what the parsers doubt, and see whether it helps."""

import streamlit as st

from g2g_core.graphs.errors import G2GError
from g2g_core.llm import asking, trial
from g2g_core.llm.answers import models_of
from g2g_core.llm.questions import round_to_ask_about
from g2g_core.rounds.schedule import all_rounds
from pages.panels.ask import chat_form, server_form, show_model
from pages.shared.frame import enter
from pages.shared.jobs import show_job, show_training
from pages.shared.text import plain
from pages.shared.widget_state import remembered

project = enter().project

st.title("Language model", anchor=False)
st.markdown(
    "A large language model can decide the words that the parsers doubt. It is first tried on sentences that you have "
    "decided, and counts only if it clearly helps. Nothing is sent anywhere until a lead says so."
)
show_training(project, all_rounds(project))
job = show_job(project, asking.ASKING)
is_asking = bool(job and not job.finished)
preparation = None if is_asking else show_job(project, trial.DRAFTS)
models = models_of(project)
for standing in models:
    show_model(project, standing, is_asking=is_asking)
if job and job.state == "done" and models:
    st.caption(plain(f"The last run: {job.outcome}"))

if not project.person.may("lead"):
    st.info("Only a lead may ask a language model.")
elif not is_asking:
    try:
        round_to_ask_about(project)
    except G2GError as error:
        st.info(plain(str(error)))
        st.stop()
    server, chat = st.tabs(["Ask a server", "Use a chat, with no key"], key=remembered("ask"), on_change="rerun")
    if server.open:
        server_form(project, models)
    elif chat.open:
        chat_form(project, is_preparing=bool(preparation and not preparation.finished))
