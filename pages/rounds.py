"""Rounds: plan the review, retrain, and see how each round scored."""

from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from g2g_core.conversion.encoders import title_of
from g2g_core.evaluation.overview import WORTH_A_FULL_ROUND, standing
from g2g_core.project.jobs import live_worker
from g2g_core.project.round_record import Request
from g2g_core.review.audits import showed_graphs
from g2g_core.rounds.rollback import move_for, use_round
from g2g_core.rounds.schedule import start_round
from pages.panels.rounds import plan_form, round_charts
from pages.shared.actions import action
from pages.shared.frame import enter
from pages.shared.jobs import show_log, show_training
from pages.shared.model_choices import tuning_panel
from pages.shared.text import counted, plain, when, without_paths
from pages.shared.words import column_help

RETRAINING = (
    "Only the last few rounds keep their graphs, and round {0}'s are gone. Train it again, on the sentences that it "
    "had then? That takes as long as a first round, and today's graphs stay until it is done."
)
THOROUGH = (
    "For a break: the parsers also learn from the sentences that nobody has reviewed. It takes several times as long "
    "as a first round, and later rounds go on from it."
)
FROM_SCRATCH = (
    "Without going on from the last round's parsers, so that nothing lingers of what you have since corrected. "
    "It takes as long as a first round."
)

project = enter().project
state = standing(project)
is_lead = project.person.may("lead")


def offer_round(label: str, request: Request, **button: Any) -> None:
    def train() -> None:
        start_round(project, request)

    action(label, train, disabled=bool(state.training) or not is_lead, **button)


def use(round_id: int) -> str:
    if again := use_round(project, round_id):
        return f"Round {again} is making the graphs of round {round_id} again."
    graphs = f"the graphs of round {round_id}" if round_id else "the first conversion"
    return f"What nobody has reviewed now shows {graphs}."


def other_rounds() -> None:
    with st.container(horizontal=True):
        if project.settings.preset == "fast":
            offer_round("Train thoroughly", Request(preset="thorough"), help=THOROUGH)
        if state.has_full_round:
            offer_round("Train from scratch", Request(from_scratch=True), help=FROM_SCRATCH)


st.title("Rounds", anchor=False)
st.markdown(
    "A round retrains the parsers on the accepted sentences, and reconverts what nobody has reviewed. "
    "You can go on reviewing meanwhile; your work is never overwritten."
)
with st.container(horizontal=True, vertical_alignment="center"):
    offer_round("Train a new round", Request(), type="primary")
    worker = f" A worker on {plain(machine)} trains." if (machine := live_worker(project)) else ""
    spots = f" and {counted(state.new_spots, 'spot review')}" if state.new_spots else ""
    unseen = f"round {state.shown} has not seen" if state.shown else "are waiting for a round"
    st.caption(f"{counted(state.new_accepted, 'accepted sentence')}{spots} that {unseen}.{worker}")
show_training(project, state.rounds, in_detail=True)
if state.until_quick is not None:
    st.caption(
        "Until you train a full round here, quick rounds start by themselves: the linear parser alone makes the "
        f"suggestions. A full one is worth it from about {WORTH_A_FULL_ROUND} accepted sentences; you have "
        f"{state.accepted:,}."
    )
order = project.plan.describe(has_doubts=bool(state.shown or not state.start))
with st.expander(f"What to review next: {plain(order.lower())}", key="plan panel"):
    plan_form(project)
tuning_panel(project, other_rounds)

rows = []
for one in reversed(state.rounds):
    stage = "in use" if one.id == state.shown else one.state if one.finished else "training"
    row: dict[str, object] = {"Round": one.id, "State": stage}
    row |= {"Started": when(one.started), "Seconds": one.finished and round(one.finished - one.started)}
    if (report := project.report(one.id)).trained_on:
        row["Preset"] = "linear parser alone" if report.quick else report.settings.preset
        row["Encoder"] = None if report.quick else title_of(report.settings.encoder, is_short=True)
        row |= {
            "Trained on": len(report.trained_on),
            "Held-out": len(report.held_out),
            "Converted": report.converted_anew,
        }
        row |= {f"LF, {name}": round(figures["lf"], 2) for name, figures in report.scores.items()}
        row |= {} if report.senses is None else {"F1 of senses": round(report.senses, 2)}
        if report.forecast:
            row["LF, the corpus (estimate)"] = round(report.forecast.lf()[0], 1)
        if report.copy_of:
            row["State"] = f"{stage}; round {report.copy_of} made again"
        if report.on_audit:
            bound = "at most " * showed_graphs(project, one.finished or one.started)
            row["LF on the audit"] = bound + "{:.2f} ({:.2f}–{:.2f})".format(*report.on_audit)
    rows.append(row)
if rows:
    table = pd.DataFrame(rows)
    st.dataframe(table, hide_index=True, placeholder="", column_config=column_help(table.columns))
    st.caption("LF is accuracy, from 0 to 100. Point at a column's name to see what it means.")
round_charts(project)

if ended := {one.id: one for one in reversed(state.rounds) if one.finished}:
    st.subheader("A round in detail, and rolling back", anchor=False)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        chosen = ended[st.selectbox("Round", ended, width=160, key=f"round of {len(ended)}")]
        if move := move_for(project, chosen.id):
            action(
                move.title,
                partial(use, move.to),
                key="use a round",
                seen=(state.shown, len(state.rounds)),
                ask=RETRAINING.format(move.to) if move.retrains else "",
                working="Changing the graphs that nobody has reviewed…",
                disabled=bool(state.training) or not is_lead,
            )
    show_log(chosen.job)
    if chosen.job.outcome:
        st.text(without_paths(chosen.job.outcome))
    if (report := project.report(chosen.id)).trained_on:
        settings = report.settings.model_dump() | {"encoder": title_of(report.settings.encoder)}
        st.json({"settings": settings, "plan": report.plan.model_dump()}, expanded=False)
