"""Below the editor: ask a language model why the selected word has its arcs."""

import streamlit as st

from g2g_core.llm.why import explain, explainers
from g2g_core.project.project import Project
from pages.shared.actions import action
from pages.shared.text import plain


def why_panel(project: Project, sentence_id: int, word: int) -> None:
    # Kept, so that coming back to a word costs nothing.
    replies: dict[tuple[int, int], tuple[str, str]] = st.session_state.setdefault("explanations", {})
    if reply := replies.get((sentence_id, word)):
        st.caption(plain(f"What {reply[0]} says of word {word} in the round's graph. It may be wrong."))
        st.text(reply[1])
    elif not (names := explainers(project)):
        st.caption("No language model may be asked why. A lead allows that on the page Language model.")
    elif not word:
        st.caption("Select a word first.")
    else:

        def ask() -> None:
            replies[sentence_id, word] = names[-1], explain(project, names[-1], sentence_id, word)

        action(plain(f"Ask {names[-1]} about word {word}"), ask, key=f"why {sentence_id} {word}", working="Asking…")
