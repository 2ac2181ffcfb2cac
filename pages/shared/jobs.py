"""A background job on a page: its progress, a way to cancel it, and why it failed."""

from typing import Any

import streamlit as st

from g2g_core.project import jobs
from g2g_core.project.jobs import Job, Kind
from g2g_core.project.project import Project
from g2g_core.project.round_record import Request
from g2g_core.rounds.schedule import ROUND, Round
from pages.shared.actions import action
from pages.shared.text import clock, duration, plain, without_paths


def show_job(
    project: Project,
    kind: Kind[Any],
    *,
    title: str = "",
    advice: str = "",
    in_detail: bool = True,
    then_refresh: bool = True,
) -> Job | None:
    """The newest job of its kind. `in_detail` adds its log and a Cancel button; `advice` follows a failure."""
    job, title = jobs.latest(project, kind), title or kind.title

    def show_failure(ended: Job) -> None:
        if ended.state == "failed":
            message = f"{title} did not finish. {without_paths(ended.outcome)}\n{advice}"
            st.warning(plain(message.strip()), icon=":material/warning:")

    def follow() -> None:
        if (now := jobs.latest(project, kind)) and not now.finished:
            _show_progress(project, kind, now, title, in_detail)
        elif then_refresh:
            st.rerun()
        elif now:
            show_failure(now)

    if job and job.finished:
        show_failure(job)
    elif job:
        # Every annotator's page asks, so it asks seldom.
        st.fragment(follow, run_every=1 if in_detail else 4)()
    return job


def _show_progress(project: Project, kind: Kind[Any], job: Job, title: str, in_detail: bool) -> None:
    text = f"{title}: {plain(job.step)}…"
    if left := jobs.seconds_left(project, job):
        text += f" About {duration(left[0])} left{'' if left[1] else ' in this step'}."
    st.progress(min(1.0, job.progress), text=text)
    if in_detail:

        def cancel() -> str:
            jobs.cancel(project, kind, job.id)
            return f"{title} was cancelled."

        label = f"Cancel {kind.title.lower()}"
        question = f"{title} will stop, and would have to be started again."
        action(label, cancel, key=f"cancel {job.id}", ask=question, disabled=not project.person.may(kind.role))
        show_log(job)


def show_log(job: Job) -> None:
    st.text("\n".join(f"{clock(when)}  {without_paths(line)}" for when, line in job.log))


def show_training(project: Project, rounds: list[Round], *, in_detail: bool = False, then_refresh: bool = True) -> None:
    if not rounds:
        return
    last, again = rounds[-1], Request.model_validate(rounds[-1].job.request).like
    graphs = (
        "the last round's graphs"
        if any(one.state == "published" for one in rounds)
        else "the first conversion's graphs"
    )
    show_job(
        project,
        ROUND,
        title=f"Round {last.id}" + (f", which makes the graphs of round {again} again" if again else ""),
        advice=f"You can go on reviewing {graphs}. To try again, start a round on the Rounds page.",
        in_detail=in_detail,
        then_refresh=then_refresh,
    )
    if last.state == "held back":
        message = f"Round {last.id} is clearly worse on the held-out sentences, so {graphs} stay."
        st.warning(message + " A lead can still publish it on the Rounds page.", icon=":material/warning:")
