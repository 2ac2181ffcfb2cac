"""Corrected files come back in.

Store an import. Its revisions are their authors' own work, and only an accepted one has checked anything.
"""

import time
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from pathlib import PurePath

from g2g_core.edits.bulk import BulkChange, Outcome
from g2g_core.edits.lineage import headings_ever_left
from g2g_core.exchange.file_view import FileView
from g2g_core.exchange.import_plan import Correction, ImportPlan, plan_for, reserved
from g2g_core.exchange.versions import Memory, Returned
from g2g_core.formats import conllu
from g2g_core.formats.disk_list import DiskList, chunks, parted
from g2g_core.graphs.diff import aligned
from g2g_core.graphs.errors import Fault, G2GError, InputError
from g2g_core.graphs.graph import changed_nodes
from g2g_core.graphs.sentence import Sentence
from g2g_core.project.accounts import account_named
from g2g_core.project.project import Project
from g2g_core.store import bulk_changes, claims, exchanged, properties, revisions, sentences
from g2g_core.store.accounts import Role
from g2g_core.store.database import Transaction
from g2g_core.store.exchanged import Version
from g2g_core.store.records import Cause, Mark, Revision, StoredSentence

_LONGEST_NAME = 100
_OF_TOOLS = ("g2g_", "sent_id", "text", "user_id", "timestamp", "global.columns")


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
        found = [memory.recognise(file, view) for file, view in files]
        if not any(file.ids for file in found):
            raise InputError([Fault(read[0].file, 0, "none of its sentences is in this project")])
        what = PurePath(read[0].file).name if len(files) == 1 else f"{len(files):,} files"
        offers = DiskList((one for file in found for one in memory.offers(file.returned, name)), among=len(read))
        plan = plan_for(memory, offers, found, f"{what or 'corrections'} from {name}", accept=accept)
        inherited = [line for lines in headings_ever_left(project, transaction).values() for line in lines]
    return replace(plan, notes=_about_comments((one for file in found for one in file.returned), inherited))


def _about_comments(known: Iterable[Returned], inherited: Collection[str]) -> list[str]:
    new = (
        (one.stored.name or f"sentence {one.stored.id}", said)
        for one in known
        for line in one.sentence.comments
        if not (said := line.lstrip("# ")).startswith(_OF_TOOLS)
        and not any(said.rpartition("=")[2].strip() in text for text in one.texts)
        and line not in inherited
    )
    if not (first := next(new, None)):
        return []
    return [f"New comments are not taken in: {1 + sum(1 for _ in new):,}, such as “{first[1]}” on {first[0]}."]


ROLE: Role = "adjudicator"  # since it stores work under another's name


def import_change(project: Project, plan: ImportPlan) -> BulkChange:
    def store(transaction: Transaction, cause: Cause) -> Outcome:
        guideline, source = properties.GUIDELINE.get(transaction), properties.SOURCE_VERSION.get(transaction)
        if guideline.names != plan.guideline.names or guideline.rules != plan.guideline.rules:
            raise G2GError("The guideline has changed since the preview. Try again; nothing was changed.")
        for part in chunks(plan.corrections):
            if source != plan.source_version or _have_changed(transaction, part):
                raise G2GError(
                    "Some of these sentences have changed since the preview. Try again; nothing was changed."
                )
            _store(project, transaction, part, cause)
        return Outcome(len(plan.corrections), plan.summary() + " Nothing was changed." * (not plan.corrections))

    return BulkChange("import", plan.description, ROLE, store)


def _have_changed(transaction: Transaction, corrections: Sequence[Correction]) -> bool:
    then = {one.entry.id: _state(one.entry.stored) for one in corrections}
    now = list(sentences.by_ids(transaction, then))
    return bool(reserved(transaction, now)) or any(_state(one) != then[one.id] for one in now)


def _state(stored: StoredSentence) -> tuple[object, ...]:
    return stored.revision and stored.revision.id, stored.status


def _store(project: Project, transaction: Transaction, corrections: Sequence[Correction], cause: Cause) -> None:
    new = revisions.append_all(transaction, [_revision(project, one, cause) for one in corrections])
    both = list(zip(corrections, new, strict=True))
    exchanged.add(transaction, [_version(one, revision, cause) for one, revision in both])
    kept = [
        {key: getattr(one.entry.stored, key) for key in ("id", "status", "twice", "token_hash")} | {"made": revision.id}
        for one, revision in both
    ]
    bulk_changes.keep(transaction, cause.change_id, "sentences", kept)
    sentences.change(transaction, {one.sentence_id: {"twice": False} for one in new})
    sentences.change(transaction, {one.sentence_id: {"status": "conflict"} for one in new if one.refused})
    claims.release_all(transaction, [one.entry.id for one in corrections if one.fate != "draft"])


def _revision(project: Project, one: Correction, cause: Cause) -> Revision:
    """One that is in conflict is kept beside the project's version, and never becomes current."""
    stored, sentence = one.entry.stored, one.after.sentence
    source = stored.text_in(one.base.source_version) or stored.text
    is_plain = source.token_hash == stored.token_hash and sentence == project.imported_pair(source.conllu).sentence
    revision = Revision(
        sentence_id=stored.id,
        parent_id=one.entry.revision_id,
        round_id=one.base.round_id,
        author=one.offer.author,
        created=time.time(),
        status="accepted" if one.fate == "accepted" else "draft",
        origin="import",
        token_hash=sentence.token_hash,
        source_version=source.source_version,
        conllu=None if is_plain else conllu.serialize([sentence]),
        target=one.after.target,
        writer=f"bulk-{cause.change_id}",
        refused=one.fate == "conflict",
    )
    return _with_provenance(revision, one) if one.fate == "draft" else revision


def _with_provenance(revision: Revision, one: Correction) -> Revision:
    """The words that were left alone keep the makers that they had in the export."""
    before, after, numbers = one.before, one.after, aligned(one.before.sentence, one.after.sentence)
    same = {new for old, new in numbers.items() if old and before.sentence.word(old) == after.sentence.word(new)}
    edited = changed_nodes(before.target.renumbered(numbers), after.target)
    edited |= changed_nodes(before.source.renumbered(numbers), after.source)
    edited |= set(range(1, after.sentence.size + 1)) - same
    provenance = {numbers[old]: made_by for old, made_by in enumerate(one.entry.provenance, 1) if old in numbers}
    marks = {word: Mark(word, "rule", rule, False) for word, rule in _ruled(one)}
    marks |= {
        word: Mark(word, made_by.kind, made_by.name, made_by.is_gold and not one.entry.accepted)
        for word, made_by in provenance.items()
        if made_by.kind not in ("round", "rule")
    }
    editors = dict(one.offer.editors)
    marks |= {word: Mark(word, "person", editors.get(word, revision.author), False) for word in edited}
    held = {word for word, made_by in provenance.items() if made_by.rewritten} - edited
    return replace(revision, marks=tuple(sorted(marks.values())), held=tuple(sorted(held)))


def _ruled(one: Correction) -> tuple[tuple[int, str], ...]:
    numbers = aligned(one.before.sentence, one.after.sentence)
    return tuple((numbers[word], rule) for word, rule in one.base.ruled if word in numbers)


def _version(one: Correction, revision: Revision, cause: Cause) -> Version:
    """As the file has it, so that the file is known again."""
    return one.base._replace(
        status=one.fate,
        revision_id=revision.id,
        conllu=revision.conllu,
        target=one.as_sent,
        ruled=_ruled(one),
        created=min(one.base.created, revision.created),
        sender=one.offer.author,
        change_id=cause.change_id,
    )
