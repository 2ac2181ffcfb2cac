"""Overview: what the project is, how far it has come, and what to do next."""

import streamlit as st

from g2g_core.evaluation.effort import accuracy_of
from g2g_core.evaluation.estimate import corpus_estimate
from g2g_core.evaluation.overview import standing, who_made
from g2g_core.rounds.inputs import LEAST_TO_HOLD_OUT
from pages.shared.frame import enter
from pages.shared.jobs import show_training
from pages.shared.text import counted, plain, tally

BEFORE_ROUNDS = {None: "Drafts", "copy": "The source", "empty": "–"}

project = enter().project
state = standing(project)
report = project.report(state.shown)
accuracy, estimate = accuracy_of(project, report), corpus_estimate(project)

st.title(plain(project.name), anchor=False)
task = f"converted from their source {project.layers.source}s" if state.has_drafts else "annotated from their words"
st.markdown(plain(project.description or f"{counted(state.total, 'sentence')}, to be {task}."))
guideline = project.guideline
labels = counted(len(guideline.labels), "label") if guideline.labels else "no labels yet"
st.caption(f"Guideline: {plain(guideline.name)}, with {labels}. The target is a {project.layers.target}.")
show_training(project, state.rounds)

page, advice = state.next_step()
with st.container(border=True):
    st.subheader("Next", anchor=False)
    st.markdown(advice)
    if st.button(f"Go to {page.title()}", type="primary"):
        st.switch_page(f"pages/{page}.py")

st.progress(state.accepted / state.total, text=f"{state.accepted:,} of {counted(state.total, 'sentence')} accepted")
st.caption(tally(who_made(project).items()))
columns = st.columns(5)
columns[0].metric("Accepted", f"{state.accepted:,}", border=True, help="The parallel set, with your corrections.")
columns[1].metric("Not yet reviewed", f"{state.counts.get('unreviewed', 0):,}", border=True)
columns[2].metric(
    "Begun or skipped", f"{state.total - state.accepted - state.counts.get('unreviewed', 0):,}", border=True
)
before_rounds = BEFORE_ROUNDS[state.start if state.has_drafts else "empty"]
columns[3].metric("Graphs from", f"Round {state.shown}" if state.shown else before_rounds, border=True)
columns[4].metric(
    "Accuracy (LF)",
    f"{estimate.lf:.1f}" if estimate else f"{accuracy.lf:.1f}" if accuracy else "–",
    border=True,
    help="Labelled F1, from 0 to 100, without root arcs.",
)
if estimate:
    st.caption(
        f"Accuracy is an estimate for the whole corpus as it is exported, in which what people decided counts as "
        f"right; its 95% interval is {estimate.low:.1f}–{estimate.high:.1f}. It rests on "
        f"{counted(estimate.sentences, 'decided sentence')}. An audit measures it."
    )
st.caption(
    f"The parsers alone score {accuracy.lf:.1f} ({accuracy.low:.1f}–{accuracy.high:.1f}) on "
    f"{counted(accuracy.sentences, 'held-out sentence')}."
    if accuracy
    else f"Accuracy is measured by a full round, once at least {LEAST_TO_HOLD_OUT} of your own sentences are accepted."
)
if waiting := state.counts.get("waiting"):
    st.caption(f"Begun, and waiting for a second annotator: {counted(waiting, 'sentence')}. See the Team page.")
if report.expectation:
    st.caption(f"{report.expectation} Review since then is not reflected.")
if state.examples:
    st.caption(f"The parsers also learn from {counted(state.examples, 'example sentence')} outside the corpus.")

st.subheader("How it works", anchor=False)
members = ", ".join(project.settings.members)
learning = f"The parsers ({members}) learn from the accepted sentences and convert all the others."
if state.until_quick is not None:
    learning = (
        "You annotate a varied sample first. A small parser learns from it in quick rounds, which start by "
        "themselves, and suggests graphs for the rest. In **Guideline** you define the labels, and download them."
    )
st.markdown(
    f"""
1. {learning}
2. In **Review** you correct their graphs, the most doubtful first. Every edit is saved by itself.
3. In **Rounds** you retrain the parsers on your corrections. **Agreement** shows which labels they dispute.
4. In **Audit** you correct a random sample, and learn how good the rest is.
5. In **Data** you export the corpus at any time, or start a project from your own files.
"""
)
