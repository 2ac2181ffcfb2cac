"""Save an annotator's work. A change may arrive twice or late, and is never dropped for being stale or invalid."""

import getpass
import os
import time
from dataclasses import replace
from typing import Literal, NamedTuple

from pydantic import BaseModel, Field

from g2g_core.formats import conllu
from g2g_core.graphs.document import Document, from_document
from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.validation import violations
from g2g_core.store import revisions, sentences
from g2g_core.store.database import Transaction
from g2g_core.store.records import Comment, Revision, RevisionStatus
from g2g_core.workflow.guideline_editing import add_labels
from g2g_core.workflow.project import Entry, Project


class Change(BaseModel):
    """A graph change holds the whole sentence, so a later one from the same writer stands in for an earlier one."""

    writer: str
    number: int = Field(ge=0, lt=2**31)
    sentence: int
    kind: Literal["draft", "skipped", "accepted", "comment", "flag", "label"]
    base: int | None = None  # the revision that the writer opened
    round: int | None = None  # the round whose graph it saw
    document: Document | None = None  # a skip has none unless the graph was edited
    text: str = ""  # of a comment, or a new label's name
    about: str = ""
    flagged: bool = False


class Receipt(NamedTuple):
    outcome: Literal["saved", "conflict", "invalid"]
    revision: int | None = None
    message: str = ""


def default_author() -> str:
    try:
        return os.environ.get("G2G_ANNOTATOR") or getpass.getuser()
    except (OSError, KeyError):
        return "annotator"


def save(project: Project, change: Change, author: str) -> Receipt:
    if change.kind == "label":
        add_labels(project, [change.text])
        return Receipt("saved")
    with project.database.writing() as transaction:
        entry = project.entry(transaction, change.sentence)
        if change.kind == "comment":
            comment = Comment(entry.id, author, time.time(), change.about, change.text, change.writer, change.number)
            sentences.add_comment(transaction, comment)
        elif change.kind == "flag":
            sentences.set_flag(transaction, entry.id, flagged=change.flagged)
        else:
            return _save_graph(project, transaction, entry, change, change.kind, author)
    return Receipt("saved")


def _save_graph(
    project: Project, transaction: Transaction, entry: Entry, change: Change, status: RevisionStatus, author: str
) -> Receipt:
    current = entry.stored.revision
    revision = Revision(
        sentence_id=entry.id,
        parent_id=entry.revision_id,
        round_id=change.round,
        author=author,
        created=time.time(),
        status=status,
        origin="editor",
        target=None,
        writer=change.writer,
        number=change.number,
    )
    problem = ""
    if change.document:
        imported = project.imported_pair(entry.stored.conllu).sentence
        pair = from_document(change.document, imported, project.layers)
        text = None if pair.sentence == imported else conllu.serialize([pair.sentence])
        if text:
            conllu.parse(text, entry.name)  # what is stored must open again
        revision = replace(revision, conllu=text, target=pair.target)
        if status == "accepted" and (broken := violations(pair, project.guideline)):
            revision, problem = replace(revision, status="draft"), f"Saved as a draft only. {broken[0].reason}"
    elif status != "skipped":
        raise G2GError("The change holds no graph.")
    elif entry.accepted:
        return Receipt("saved", change.base)  # passing over a sentence never takes an acceptance back
    elif current:
        revision = replace(revision, conllu=current.conllu, target=current.target, settled=current.settled)

    stale = current is not None and current.id != change.base and current.writer != change.writer
    if stale and not change.document:
        return Receipt("saved", change.base)
    if earlier := revisions.sent_since(transaction, change.writer, change.number, entry.id):
        revision = earlier[-1]
    else:
        revision = replace(revision, parent_id=change.base, refused=True) if stale else revision
        revision = revisions.append(transaction, revision)
    if revision.refused and current:
        return Receipt("conflict", current.id, f"{current.author} saved this sentence while you had it open.")
    return Receipt("invalid" if problem else "saved", revision.id, problem)
