"""The one way to change many sentences at once: previewed, stored whole or not at all, listed, and undoable."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

from pydantic import BaseModel

from g2g_core.graphs.errors import G2GError
from g2g_core.models.config import Progress
from g2g_core.project import jobs
from g2g_core.project.jobs import Monitor
from g2g_core.project.project import Project
from g2g_core.store import bulk_changes
from g2g_core.store.accounts import Role
from g2g_core.store.database import Transaction
from g2g_core.store.records import BulkKind, Cause, Revision, StoredSentence

_SECONDS_TO_WAIT = 3  # for a job, before the page goes on without it


class Outcome(NamedTuple):
    sentences: int  # that were changed
    message: str
    of_guideline: bool = False  # a change of no sentence is stored and listed only if it changed the guideline


@dataclass(frozen=True)
class BulkChange:
    """A change that is ready to be stored. Whatever is slow has been done, so that others' saves wait little."""

    kind: BulkKind
    description: str  # for the list
    role: Role
    store: Callable[[Transaction, Cause], Outcome]  # it leaves alone, or refuses, what has changed since the preview
    afterwards: Callable[[], None] = lambda: None  # for what lies outside the database


class Request(BaseModel, frozen=True):
    title: str  # such as "The rewrite"


BULK_CHANGE = jobs.Kind("bulk change", "The change", Request, role="adjudicator")


def carry_out(project: Project, change: BulkChange, monitor: Monitor | None = None) -> str:
    """Store the change in one transaction, and give its message."""
    project.require(change.role)
    with project.database.writing() as transaction:
        with transaction.begin_nested() as attempt:
            cause = bulk_changes.add(transaction, change.kind, change.description, project.person.name)
            outcome = change.store(transaction, cause)
            bulk_changes.change(transaction, cause.change_id, sentences=outcome.sentences)
            if not (outcome.sentences or outcome.of_guideline or change.kind == "undo"):
                attempt.rollback()
        if monitor:
            monitor.finish(transaction, outcome.message)
    change.afterwards()
    return outcome.message


def caused(before: Revision | None, stored: StoredSentence, cause: Cause) -> Revision:
    """The sentence's next revision, as a copy of `before` that names the change. A copy of None holds no word."""
    before = before or Revision(
        sentence_id=stored.id, author="", created=0, status="draft", origin="model", target=None, writer=""
    )
    if before.target is None:
        before = replace(before, token_hash=stored.token_hash, source_version=stored.text.source_version)
    return replace(
        before,
        parent_id=stored.revision_id,
        round_id=before.round_id if before.is_whole else stored.round_id,
        created=time.time(),
        cause=cause,
        writer=cause.writer,
        number=0,
    )


def start(project: Project, title: str, prepare: Callable[[Progress], BulkChange]) -> str:
    """Prepare and store a change as a job. A small one ends at once, with its message or its refusal."""

    def work(_: Project, __: Request, monitor: Monitor) -> None:
        change = prepare(monitor)
        monitor("Storing", 0.9)
        carry_out(project, change, monitor)

    jobs.start_in_thread(project, BULK_CHANGE, Request(title=title), work).join(_SECONDS_TO_WAIT)
    job = jobs.latest(project, BULK_CHANGE)
    if not job or not job.finished:
        return f"{title} goes on in the background."
    if job.state != "done":
        raise G2GError(job.outcome or f"{title} was cancelled. Nothing was changed.")
    return job.outcome
