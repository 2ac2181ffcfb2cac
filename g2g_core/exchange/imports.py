"""Importing corrected files: planning it, and storing the plan. `docs/development.md` follows one import through."""

import time
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from pathlib import PurePath

from g2g_core.edits.bulk import BulkChange, Outcome
from g2g_core.edits.lineage import headings_ever_left
from g2g_core.exchange.file_view import FileView
from g2g_core.exchange.import_plan import Correction, ImportPlan, plan_for, reserved
from g2g_core.exchange.versions import Memory, Recognised
from g2g_core.formats.disk_list import DiskList, chunks, parted
from g2g_core.graphs.errors import Fault, G2GError, InputError
from g2g_core.graphs.sentence import Sentence
from g2g_core.project.accounts import account_named
from g2g_core.project.project import Project
from g2g_core.store import bulk_changes, claims, exchanged, properties, revisions, sentences
from g2g_core.store.accounts import Role
from g2g_core.store.database import Transaction
from g2g_core.store.records import Cause, StoredSentence

ROLE: Role = "adjudicator"  # since it stores work under another's name
_LONGEST_NAME = 100
_OF_TOOLS = ("g2g_", "sent_id", "text", "user_id", "timestamp", "global.columns")  # comments that no person writes


def plan_import(project: Project, read: Sequence[Sentence], name: str, *, accept: bool = False) -> ImportPlan:
    """`name` made the corrections. `accept` says that they checked each corrected sentence whole."""
    project.require(ROLE)
    name = unicodedata.normalize("NFC", name.strip())
    if not name or len(name) > _LONGEST_NAME or not name.isprintable():
        raise G2GError(f"Say who made the corrections: a name is one line of 1 to {_LONGEST_NAME} characters.")
    files = [(file, FileView(project.layers, file)) for _, file in parted(read, lambda sentence: sentence.file)]
    for file, view in files:
        if not any(map(view.target, file)):
            column = "DEPS" if project.layers.target == "graph" else "HEAD and DEPREL"
            cause = f"no sentence has a {project.layers.target}, which CoNLL-U holds in {column}"
            raise InputError([Fault(file[0].file, 0, cause)])
    with project.database.reading() as transaction:
        name = account.name if (account := account_named(transaction, name)) else name
        memory = Memory(project, transaction)
        found = [memory.recognise(file, view, spare=True) for file, view in files]
        if not any(file.ids or file.spared for file in found):
            raise InputError([Fault(read[0].file, 0, "none of its sentences is in this project")])
        what = PurePath(read[0].file).name if len(files) == 1 else f"{len(files):,} files"
        offers = DiskList((one for file in found for one in memory.offers(file, name)), among=len(read))
        plan = plan_for(memory, offers, found, f"{what or 'corrections'} from {name}", accept=accept)
        inherited = [line for lines in headings_ever_left(project, transaction).values() for line in lines]
    notes = _about_comments(found, inherited)
    return replace(plan, notes=[*notes, *(note for _, view in files for note in view.notes())])


def _about_comments(files: Iterable[Recognised], inherited: Collection[str]) -> list[str]:
    def is_by_hand(line: str) -> bool:
        return not line.lstrip("# ").startswith(_OF_TOOLS) and line not in inherited

    commented = (
        one
        for file in files
        for one in file.look_up(at for at in file.ids if any(map(is_by_hand, file.read[at].comments)))
    )
    new = (
        (one.stored.name or f"sentence {one.stored.id}", line.lstrip("# "))
        for one in commented
        for line in filter(is_by_hand, one.sentence.comments)
        if not any(line.lstrip("# ").rpartition("=")[2].strip() in text for text in one.texts)
    )
    if not (first := next(new, None)):
        return []
    return [f"New comments are not taken in: {1 + sum(1 for _ in new):,}, such as “{first[1]}” on {first[0]}."]


def import_change(project: Project, plan: ImportPlan) -> BulkChange:
    """The plan has its revisions ready, so storing it only checks that nothing has changed, and appends them."""

    def store(transaction: Transaction, cause: Cause) -> Outcome:
        guideline, source = properties.GUIDELINE.get(transaction), properties.SOURCE_VERSION.get(transaction)
        if guideline.names != plan.guideline.names or guideline.rules != plan.guideline.rules:
            raise G2GError("The guideline has changed since the preview. Try again; nothing was changed.")
        for part in chunks(plan.corrections):
            if source != plan.source_version or _have_changed(transaction, part):
                raise G2GError(
                    "Some of these sentences have changed since the preview. Try again; nothing was changed."
                )
            _store(transaction, part, cause)
        return Outcome(len(plan.corrections), plan.summary() + " Nothing was changed." * (not plan.corrections))

    return BulkChange("import", plan.description, ROLE, store)


def _have_changed(transaction: Transaction, corrections: Sequence[Correction]) -> bool:
    then = {one.entry.id: _state(one.entry.stored) for one in corrections}
    now = list(sentences.by_ids(transaction, then))
    return bool(reserved(transaction, now)) or any(_state(one) != then[one.id] for one in now)


def _state(stored: StoredSentence) -> tuple[object, ...]:
    return stored.revision and stored.revision.id, stored.status


def _store(transaction: Transaction, corrections: Sequence[Correction], cause: Cause) -> None:
    """A revision that is in conflict is kept beside the project's version, and never becomes current."""
    now = time.time()
    ready = [replace(one.merged.revision, created=now, writer=cause.writer) for one in corrections]
    both = list(zip(corrections, new := revisions.append_all(transaction, ready), strict=True))
    sent = [
        one.merged.sent._replace(
            revision_id=made.id, change_id=cause.change_id, created=min(one.merged.sent.created, now)
        )
        for one, made in both
    ]
    exchanged.add(transaction, sent)
    kept = [{"id": one.entry.id, "twice": one.entry.stored.twice, "made": made.id} for one, made in both]
    bulk_changes.keep(transaction, cause.change_id, "sentences", kept)
    decided = [one.entry.id for one in corrections if one.fate in ("accepted", "conflict")]
    sentences.change(transaction, {one.entry.id: {"twice": False} for one in corrections if one.fate != "amended"})
    sentences.change(transaction, {one.sentence_id: {"status": "conflict"} for one in new if one.refused})
    claims.release_all(transaction, decided)
