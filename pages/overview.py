"""Overview: how good the corpus is, where the parsers disagree, and what to do next."""

import streamlit as st

from g2g_core.evaluation.overview import disputed_labels, quality, standing, who_made
from g2g_core.rounds.schedule import start_round
from pages.shared.actions import action
from pages.shared.frame import enter
from pages.shared.jobs import show_training
from pages.shared.text import counted, plain, tally
from pages.shared.words import explain

LABELS_SHOWN = 7

project = enter().project
state, figure, guideline = standing(project), quality(project), project.guideline


def train() -> str:
    return f"Round {start_round(project)} has started. You can review meanwhile."


st.title(plain(project.name), anchor=False)
task = f"converted from their source {project.layers.source}s" if state.has_source else "annotated from their words"
about = project.description or f"{counted(state.total, 'sentence')}, to be {task}."
labels = counted(len(guideline.labels), "label") if guideline.labels else "no labels yet"
st.caption(plain(f"{about} Guideline: {guideline.name}, with {labels}."))
show_training(project, state.rounds)
good, disputes, next_step = st.columns(3, border=True)

with good:
    st.subheader("How good is it?", anchor=False)
    if figure.lf is not None:
        st.metric("Accuracy (LF)", f"{figure.lf:.1f}", help=explain("LF"))
    interval = f"Likely between {figure.low:.1f} and {figure.high:.1f}. " if figure.lf is not None else ""
    st.markdown(interval + figure.text, help=explain(figure.text))
    accepted = f"{state.accepted:,} of {counted(state.total, 'sentence')} accepted"
    st.progress(state.accepted / max(1, state.total), text=accepted)
    made = tally(who_made(project).items())
    st.caption(made, help=explain(made))
    if waiting := state.counts.get("waiting"):
        st.caption(f"Waiting for a second annotator: {counted(waiting, 'sentence')}.")

with disputes:
    st.subheader("Where do the parsers disagree?", anchor=False)
    if ranked := disputed_labels(project):
        st.caption(f"Disputed arcs in round {state.shown}. Click a label to review them.")
        with st.container(gap="xsmall", key="disputed"):
            for label, arcs in ranked[:LABELS_SHOWN]:
                text = f":blue[**{plain(label)}**] {counted(arcs, 'arc')}"
                st.page_link("pages/review.py", label=text, query_params={"label": label}, width="stretch")
        st.page_link("pages/agreement.py", label="All labels, and more", icon=":material/arrow_forward:")
    elif state.has_full_round:
        st.markdown(f"No arc is disputed in round {state.shown}.")
    else:
        st.markdown("That shows after a full round, in which several parsers convert the corpus.")

with next_step:
    st.subheader("What next?", anchor=False)
    step = state.next_step()
    st.markdown(step.advice, help=explain(step.advice))
    if step.page == "rounds":
        action(step.button, train, type="primary", disabled=bool(state.training) or not project.person.may("lead"))
    elif st.button(step.button, type="primary"):
        st.switch_page(f"pages/{step.page}.py")
    if step.page != "review" and state.accepted < state.total:
        st.page_link("pages/review.py", label="Or review", icon=":material/arrow_forward:")

with st.expander("How it works"):
    learning = "Parsers learn from the accepted sentences, and convert all the others."
    if state.examples:
        learning += f" They also learn from {counted(state.examples, 'example sentence')} outside the corpus."
    if state.until_quick is not None:
        learning = (
            "You annotate a varied sample first. A small parser learns from it in quick rounds, which start by "
            "themselves, and suggests graphs for the rest. You define the labels under **Project › Guideline**."
        )
    st.markdown(
        f"""
1. {learning}
2. In **Review** you correct their graphs, the most doubtful first. Every edit is saved by itself.
3. Under **Search** you find a construction, and decide it everywhere at once.
4. Under **Quality** you retrain the parsers in a round, and audit a random sample to learn how good the rest is.
5. Under **Project › Data** you export the corpus at any time, or start a project from your own files.
"""
    )
