"""Store an import. Its revisions are their authors' own work, and only an accepted one has checked anything."""

import time
from collections.abc import Sequence
from dataclasses import replace

from g2g_core.formats import conllu
from g2g_core.formats.scratch import chunks
from g2g_core.graphs.diff import aligned
from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.graph import changed_nodes
from g2g_core.store import bulk_changes, claims, properties, revisions, sentences
from g2g_core.store.accounts import Role
from g2g_core.store.database import Transaction
from g2g_core.store.exchange import versions
from g2g_core.store.exchange.versions import Version
from g2g_core.store.records import Cause, Mark, Revision, StoredSentence
from g2g_core.workflow.corpus.bulk import BulkChange, Outcome
from g2g_core.workflow.exchange.planning import Correction, ImportPlan, reserved
from g2g_core.workflow.project.project import Project

ROLE: Role = "adjudicator"  # since it stores work under another's name


def storing(project: Project, plan: ImportPlan) -> BulkChange:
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
    versions.add(transaction, [_version(one, revision, cause) for one, revision in both])
    kept = [
        {key: getattr(one.entry.stored, key) for key in ("id", "status", "twice", "wording")} | {"made": revision.id}
        for one, revision in both
    ]
    bulk_changes.keep(transaction, cause.change_id, "sentences", kept)
    sentences.change(transaction, {one.sentence_id: {"twice": False} for one in new})
    sentences.change(transaction, {one.sentence_id: {"status": "conflict"} for one in new if one.refused})
    claims.release_all(transaction, [one.entry.id for one in corrections if one.fate != "draft"])


def _revision(project: Project, one: Correction, cause: Cause) -> Revision:
    """One that is in conflict is kept beside the project's version, and never becomes current."""
    stored, sentence = one.entry.stored, one.after.sentence
    source = stored.text_in(one.base.edition) or stored.text
    is_plain = source.wording == stored.wording and sentence == project.imported_pair(source.conllu).sentence
    revision = Revision(
        sentence_id=stored.id,
        parent_id=one.entry.revision_id,
        round_id=one.base.round_id,
        author=one.offer.author,
        created=time.time(),
        status="accepted" if one.fate == "accepted" else "draft",
        origin="import",
        wording=sentence.wording,
        edition=source.edition,
        conllu=None if is_plain else conllu.serialize([sentence]),
        target=one.after.target,
        writer=f"bulk-{cause.change_id}",
        refused=one.fate == "conflict",
    )
    return _with_makers(revision, one) if one.fate == "draft" else revision


def _with_makers(revision: Revision, one: Correction) -> Revision:
    """The words that were left alone keep the makers that they had in the export."""
    before, after, numbers = one.before, one.after, aligned(one.before.sentence, one.after.sentence)
    same = {new for old, new in numbers.items() if old and before.sentence.word(old) == after.sentence.word(new)}
    edited = changed_nodes(before.target.renumbered(numbers), after.target)
    edited |= changed_nodes(before.source.renumbered(numbers), after.source)
    edited |= set(range(1, after.sentence.size + 1)) - same
    makers = {numbers[old]: maker for old, maker in enumerate(one.entry.makers, 1) if old in numbers}
    marks = {word: Mark(word, "rule", rule, False) for word, rule in _ruled(one)}
    marks |= {
        word: Mark(word, maker.kind, maker.name, maker.is_gold and not one.entry.accepted)
        for word, maker in makers.items()
        if maker.kind not in ("round", "rule")
    }
    editors = dict(one.offer.editors)
    marks |= {word: Mark(word, "person", editors.get(word, revision.author), False) for word in edited}
    held = {word for word, maker in makers.items() if maker.rewritten} - edited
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
