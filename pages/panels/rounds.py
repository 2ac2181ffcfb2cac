"""The Rounds page's panels: the lead's plan for the review, and charts of what the rounds have gained."""

import plotly.graph_objects as go
import streamlit as st

from g2g_core.active.plan import Aim, Plan, StrategyName
from g2g_core.evaluation.effort import learning_curve
from g2g_core.evaluation.overview import documents_of
from g2g_core.project.project import Project
from g2g_core.rounds.queue_order import set_plan
from pages.shared.actions import action
from pages.shared.widget_state import kept, over_saved

_AIMS: dict[Aim, str] = {"teach": "Teach the model", "clean": "Clean the corpus"}
_STRATEGIES: dict[StrategyName, str] = {
    "default": "Expected errors (recommended)",
    "uncertainty": "Uncertainty",
    "disagreement": "Disagreement between parsers",
    "label-agreement": "Low agreement on the label",
    "random": "Random",
}
_ACCURACY = "LF on held-out sentences"


def plan_form(project: Project) -> None:
    plan = project.plan
    key = {name: over_saved(f"plan {name}", saved) for name, saved in plan.model_dump(mode="json").items()}
    with st.form("plan", border=False):
        left, right = st.columns(2, gap="large")
        rare = st.expander("Other orders, and self-training")
        aim = rare.radio(
            "Aim",
            _AIMS,
            list(_AIMS).index(plan.aim),
            format_func=_AIMS.__getitem__,
            captions=["Many different problems, once each.", "As many errors as possible, alike or not."],
            horizontal=True,
            key=key["aim"],
        )
        strategy = rare.selectbox(
            "Order by", _STRATEGIES, list(_STRATEGIES).index(plan.strategy), _STRATEGIES.__getitem__, key["strategy"]
        )
        auto_after = left.number_input(
            "Start a round after so many accepted sentences (0: never)",
            0,
            None,
            plan.auto_after,
            10,
            key=key["auto_after"],
        )
        labels = right.multiselect(
            "Focus on labels", sorted({*project.guideline.names, *plan.labels}), plan.labels, key=key["labels"]
        )
        documents = right.multiselect(
            "Focus on documents",
            sorted({*documents_of(project), *plan.documents}),
            plan.documents,
            key=key["documents"],
        )
        spot = left.checkbox("Spot review: settle only the doubtful words of each sentence", plan.spot, key["spot"])
        self_training = rare.checkbox(
            "Also train on sentences on which the parsers agree", plan.self_training, key["self_training"]
        )

        def save() -> str:
            chosen = Plan(
                strategy=strategy,
                aim=aim,
                labels=tuple(labels),
                documents=tuple(documents),
                spot=spot,
                self_training=self_training,
                auto_after=auto_after,
            )
            set_plan(project, chosen)
            return f"Saved: {chosen.describe()}. The queue follows this plan now."

        action(
            "Save the plan", save, submit=True, working="Ordering the queue…", disabled=not project.person.may("lead")
        )


def round_charts(project: Project) -> None:
    points = list(learning_curve(project))
    if not points:
        return
    st.subheader("What the work has gained", anchor=False)
    along = {
        "Words reviewed": [point.effort.words for point in points],
        "Minutes spent": [round(point.effort.minutes, 1) for point in points],
        "Round": [point.round_id for point in points],
    }
    scores = [point.accuracy for point in points]
    measures = {
        _ACCURACY: [one and one.lf for one in scores],
        "Words corrected per sentence": [point.corrections for point in points],
        "Agreement between the parsers, F1": [point.agreement for point in points],
    }
    axis = st.radio("Against", along, horizontal=True, **kept("against"))
    for column, (title, values) in zip(st.columns(3), measures.items(), strict=True):
        column.markdown(f"**{title}**")
        if all(value is None for value in values):
            column.caption("Nothing to measure this on yet.")
            continue
        names = [f"Round {point.round_id}" for point in points]
        line = go.Scatter(
            x=along[axis], y=values, text=names, mode="lines+markers", marker={"size": 9}, connectgaps=True
        )
        if title == _ACCURACY:
            line.error_y = {
                "array": [one and one.high - one.lf for one in scores],
                "arrayminus": [one and one.lf - one.low for one in scores],
            }
        layout = {
            "xaxis": {"title": axis} | ({"tickvals": along[axis]} if axis == "Round" else {}),
            "height": 280,
            "margin": {"t": 10},
        }
        column.plotly_chart(go.Figure(line, layout), key=title)
    st.caption(
        "LF is labelled F1 without root arcs, on accepted sentences that no round trains on; once 20 of your own are "
        "accepted, some are held out for it. A change within the bars (95% intervals) may be chance. Held-out and "
        "corrected sentences are no random sample of the corpus: for its quality, see Audit. Agreement is pooled over "
        "all pairs of parsers. Breaks of over five minutes do not count as time spent."
    )
