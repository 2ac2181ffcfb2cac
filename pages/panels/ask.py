"""The Language model page's panels: each model's standing, and the two ways to ask."""

import io
import zipfile
from collections.abc import Sequence
from functools import partial

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from g2g_core.graphs.errors import G2GError
from g2g_core.llm import answers, asking, chat, keys, trial, why
from g2g_core.llm.answers import Standing
from g2g_core.llm.client import KEY_VARIABLE, Server
from g2g_core.project.project import Project
from g2g_core.rounds.opinions import remove_opinion
from g2g_core.rounds.schedule import all_rounds, start_round
from pages.shared.actions import action, download, times_done
from pages.shared.text import plain
from pages.shared.widget_state import kept, over_saved

_SEND, _TAKE = "Send the questions", "Take the answers"
_HOW_MANY = "The most useful go first. The parsers learn from the answers, and carry them to the other sentences."


def show_model(project: Project, standing: Standing, *, is_asking: bool) -> None:
    name, model = standing.name, standing.model
    verdict, *rest = standing.lines

    def train() -> None:
        start_round(project)

    def remove() -> str:
        remove_opinion(project, name)
        return f"{name} was removed. The next round has no trace of it."

    with st.container(border=True):
        st.markdown(f"**{plain(verdict)}**  \n{plain(' '.join(rest))}")
        if is_asking or not project.person.may("lead"):
            return
        with st.container(horizontal=True, vertical_alignment="center"):
            if standing.awaits_round and all_rounds(project)[-1].finished:
                label = "Train a round with its answers" if model.counts else "Train a round without it"
                action(label, train, key=f"train {name}", type="primary")
            switch = partial(answers.switch, project, name, on=not model.is_on)
            action("Switch off" if model.is_on else "Switch on", switch, key=f"switch {name} {model.is_on}")
            action("Remove", remove, key=f"remove {name}", ask=f"Delete all the answers of {name}, and its trial?")
            if model.counts and model.address:
                _offer_why(project, standing)


def _offer_why(project: Project, standing: Standing) -> None:
    name, model = standing.name, standing.model
    with st.popover(f"Reviewers may ask why: {model.explanations:,} times"), st.form(f"why {name}", border=False):
        st.caption(plain(f"Each time, the sentence, the guideline and decided sentences go to {model.address}."))
        key = over_saved(f"explanations {name}", model.explanations)
        times = st.number_input("How many more times", 0, 100_000, model.explanations, 50, key=key)
        typed = st.text_input(
            "Key, if the app has been restarted",
            type="password",
            autocomplete="off",
            key=f"why key {name} {model.address} {times_done(f'allow {name}')}",
        )

        def allow() -> str:
            server = Server(model.address, name, typed.strip())
            said = why.allow(project, name, times)
            keys.hold(project, server)
            return said

        action("Save", allow, key=f"allow {name}", submit=True)


@st.cache_data(show_spinner="Writing the questions…", max_entries=20)
def _preview(_project: Project, name: str, count: int, state: object) -> asking.Preview:
    return asking.preview(_project, name, count)


def server_form(project: Project, models: Sequence[Standing]) -> None:
    last = next((one for one in reversed(models) if one.model.address), None)
    left, middle, right = st.columns([3, 2, 2])
    url = left.text_input(
        "The server's address",
        last.model.address if last else "",
        placeholder="https://HOST/v1",
        help="Any server that speaks OpenAI's chat protocol. For Ollama on this machine: http://localhost:11434/v1",
        **kept("ask url"),
    ).strip()
    name = middle.text_input("The model's name there", last.name if last else "", **kept("ask model")).strip()
    held = keys.held_for(project, url) if url else ""
    # Another address gets an empty field, so that a key never follows a change of address.
    typed = right.text_input(
        "Key, if it needs one",
        type="password",
        placeholder="The one given for this address" if held else "",
        help="It is never stored. It stays in memory until the app stops, and goes only to this address.",
        autocomplete="off",
        disabled=not url,
        key=f"ask key {url} {times_done(_SEND)}",
    ).strip()
    if url and not (typed or held) and (spare := keys.spare_key(project)):
        held = spare if right.checkbox(plain(f"Use the key in {KEY_VARIABLE}"), key=f"spare key {url}") else ""
    if not (url and name):
        return
    server, name = Server(url, name, typed or held), answers.checked_name(project, name)
    if not chat.has_questions(project, name):
        st.info(chat.NOTHING_TO_ASK)
        return
    left, right = st.columns([2, 3], gap="large")
    with left.container(horizontal=True):
        count = st.number_input("Sentences", 1, None, chat.USUAL_SENTENCES, 100, help=_HOW_MANY, **kept("ask count"))
        seen = _preview(project, name, count, asking.state_of(project))
        limit = st.number_input(
            "Limit, in tokens",
            1,
            None,
            seen.limit,
            100_000,
            help="The run stops before it could use more. Your provider's price list says what a million cost.",
            key=f"ask limit {seen.limit}",
        )

    def send() -> None:
        asking.start(project, server, count, limit)
        keys.hold(project, server)

    with left:
        st.markdown(plain(" ".join(seen.lines(server))))
        action(_SEND, send, ask=" ".join([*seen.lines(server), f"The limit is {limit:,}."]), type="primary")
    with right:
        st.caption("One of the questions")
        st.code(seen.question, None, wrap_lines=True, height=170)
        with st.expander("What comes before the questions in each request"):
            st.code(seen.opening, None, wrap_lines=True, height=300)


def chat_form(project: Project, *, is_preparing: bool) -> None:
    left, right = st.columns(2, gap="large")
    with left:
        name = st.text_input("The model's name", placeholder="As the chat calls it", **kept("chat model")).strip()
        count = st.number_input("Sentences", 1, None, chat.USUAL_SENTENCES, 100, help=_HOW_MANY, **kept("chat count"))
        if chat.needs_trial(project, name or None) and not trial.has_drafts(project):
            action("Prepare the questions", partial(trial.start_drafts, project), disabled=is_preparing, type="primary")
        elif chat.has_questions(project, name or None):
            download("Download the questions", partial(_zipped, project, count, name), "questions.zip", type="primary")
        else:
            st.info(chat.NOTHING_TO_ASK)
        st.caption(
            f"{chat.HOW} The files hold the guideline, decided sentences and the sentences that are asked about."
        )
    with right, st.form("replies", border=False):
        files = st.file_uploader("The replies", accept_multiple_files=True, key=f"replies {times_done(_TAKE)}")
        pasted = st.text_area("Or paste one, just as it came", height=80, key="pasted reply")
        action(_TAKE, partial(_take, project, name, files, pasted), submit=True, then={"pasted reply": ""})


def _zipped(project: Project, count: int, name: str) -> bytes:
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for file, text in chat.question_files(project, count, name or None).items():
            archive.writestr(file, text)
    return data.getvalue()


def _take(project: Project, name: str, files: Sequence[UploadedFile], pasted: str) -> str:
    if not (files or pasted.strip()):
        raise G2GError("Choose the files with the replies, or paste one.")
    replies = [chat.reply_in(io.BytesIO(file.getvalue()), file.name) for file in files]
    return " ".join(chat.take_replies(project, name, [*replies, pasted]))
