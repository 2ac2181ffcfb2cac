"""Renaming, merging or deleting a label everywhere: the preview, storing it, and its undo.

No stored graph is rewritten (see `store/renames.py`). What was stored before keeps the old labels, so an undo is exact.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import NamedTuple

from g2g_core.edits.bulk import BulkChange, Outcome, caused
from g2g_core.edits.guideline import BAD_LABEL, may_name_label
from g2g_core.edits.sources import refuse_while_training
from g2g_core.formats.disk_list import DiskList, chunks
from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.guideline import Guideline
from g2g_core.graphs.renames import Renaming, Renamings, is_subtype
from g2g_core.graphs.validation import violations
from g2g_core.patterns.rule_set import RuleSet
from g2g_core.patterns.rules import Rule, misses_renaming, relabelled
from g2g_core.project import storage
from g2g_core.project.layers import graph_without_words
from g2g_core.project.project import Project
from g2g_core.rounds.schedule import all_rounds
from g2g_core.store import bulk_changes, properties, renames, revisions, rule_sets, sentences
from g2g_core.store.accounts import Role
from g2g_core.store.bulk_changes import BulkRecord
from g2g_core.store.database import Transaction
from g2g_core.store.records import TRAINED_ON, BulkKind, Cause, StoredSentence

ROLE: Role = "lead"
LATER_WORK = "Words and rules that were given the other label since, and rounds that have run since, keep it."
_NAMED = 5  # subtypes, in the preview


@dataclass(frozen=True)
class Relabelling:
    renaming: Renaming
    lines: Sequence[str]  # the preview
    change: BulkChange


def plan_relabelling(project: Project, old: str, new: str | None) -> Relabelling:
    """A rename, or a merge if `new` exists. None deletes the label with its arcs."""
    project.require(ROLE)
    all_rounds(project)  # clears a dead round out of the way
    with project.database.reading() as transaction:
        rules, written = rule_sets.in_force(transaction), rule_sets.newest(transaction).rules
        stored = (one for one in sentences.everything(transaction) if one.in_corpus or one.status in TRAINED_ON)
        used, uses = _uses(project, stored, rules, _respelt(old))
        guideline, renaming = rules.guideline, _checked(rules.guideline, used, old, new)
        moved = {label for label in used if renaming(label) != label}
        uses = [one for one in uses if not moved.isdisjoint(one.labels)]
        if not renaming.new:
            touched = (one for part in chunks(uses) for one in sentences.by_ids(transaction, [use.id for use in part]))
            _check_deletion(project, renaming, touched, rules, written)
    lines = [
        _extent(renaming, uses, moved),
        *_on_the_guideline(renaming, guideline, moved),
        *_on_prose(renaming, guideline),
        *_on_rules(renaming, written, moved),
        "History, the parsers and their graphs, outside opinions and audits follow, with no retraining. "
        "No sentence's status changes.",
    ]

    def store(transaction: Transaction, cause: Cause) -> Outcome:
        now = rule_sets.in_force(transaction)
        if (now.guideline.names, now.guideline.subtypes) != (guideline.names, guideline.subtypes):
            raise G2GError("The guideline has changed since the preview. Look again; nothing was changed.")
        worked_on = _worked_on(transaction, renaming)
        if not renaming.new:
            _check_deletion(project, renaming, worked_on, now, rule_sets.newest(transaction).rules)
        _store(project, transaction, renaming, worked_on, cause)
        message = f"{_described(renaming, 'was')}, in {_counted(len(uses), 'sentence')}. No status has changed."
        return Outcome(len(uses), " ".join([message, *_on_prose(renaming, now.guideline)]), of_guideline=True)

    kind: BulkKind = "merge" if renaming.merges else "rename" if renaming.new else "deletion"
    change = BulkChange(kind, _described(renaming, "was"), ROLE, store, afterwards(project))
    return Relabelling(renaming, lines, change)


def afterwards(project: Project) -> partial[None]:
    """The step that tells the saved parsers, which lie outside the database, of the labels' new names."""
    return partial(storage.catch_up, project.database, project.folder)


class _Use(NamedTuple):
    id: int
    is_accepted: bool
    in_corpus: bool
    labels: list[str]  # of its arcs, those that begin with the old label


def _uses(project: Project, stored: Iterable[StoredSentence], rules: RuleSet, old: str) -> tuple[set[str], list[_Use]]:
    """All the labels that the graphs have, and the sentences with one that begins with `old`."""
    used, uses, is_like = set[str](), list[_Use](), cache(lambda label: _respelt(label).startswith(old))
    for one in stored:
        if (graph := graph_without_words(one, rules)) is None:  # reading the words would take most of the time
            graph = project.entries([one], rules=rules)[0].pair.target
        used.update(labels := [arc.label for arc in graph.arcs])
        if labels := list(filter(is_like, labels)):
            uses.append(_Use(one.id, one.status in TRAINED_ON, one.in_corpus, labels))
    return used, uses


def _respelt(label: str) -> str:
    """A terminal may spell an accent in another way than the files do."""
    return unicodedata.normalize("NFC", label)


def _checked(guideline: Guideline, used: set[str], old: str, new: str | None) -> Renaming:
    known = guideline.names | used
    spellings = {_respelt(label): label for label in known}
    old, name = (one if one in known else spellings.get(_respelt(one), one) for one in (old, new or ""))
    if old not in known:
        alike = "".join(f" Did you mean {label}?" for label in sorted(known) if label.casefold() == old.casefold())
        raise G2GError(f"{old} is not a label of the guideline, and no graph has it.{alike} Nothing was changed.")
    if new is not None and name not in known and not (may_name_label(name) and name.isprintable()):
        raise G2GError(f"{BAD_LABEL} Nothing was changed.")
    if old == name:
        raise G2GError(f"{old} has that name already. Nothing was changed.")
    subtypes = guideline.subtypes and not is_subtype(name, old)
    merges = any(label == name or (subtypes and is_subtype(label, name) and label != old) for label in known)
    renaming = Renaming(old=old, new=name, subtypes=subtypes, merges=bool(name) and merges)
    if guideline.root_label in (old, name or None) and not renaming.backwards:
        raise G2GError(
            f"{guideline.root_label} is the root label, which is for tops only. It can be renamed, but not merged or "
            "deleted. Nothing was changed."
        )
    after = renaming.guideline(guideline.changed(constraints=[]))
    for label in sorted(known | {one.label for one in guideline.constraints}):
        if guideline.allows(label) and (made := renaming(label)) and not after.allows(made):
            raise G2GError(f"{label} would become {made}, which the guideline would not allow. Nothing was changed.")
    return renaming


def _check_deletion(
    project: Project, renaming: Renaming, stored: Iterable[StoredSentence], rules: RuleSet, written: Sequence[Rule]
) -> None:
    refusal, without = f"{renaming.old} cannot be deleted", Renamings([renaming])
    if names := [rule.name for rule in written if any(not renaming(one.label) for one in rule.mentions if one.label)]:
        raise G2GError(f"{refusal}, since rules name it: {', '.join(names)}. Change them first; nothing was changed.")
    broken = 0
    for entry in project.each_entry(stored, rules=rules):
        before = {one[:2] for one in violations(entry.pair, rules.guideline)}
        after = violations(entry.pair.with_target(without.graph(entry.pair.target)), rules.guideline)
        broken += any(one[:2] not in before for one in after)
    if broken:
        raise G2GError(
            f"{refusal}: without its arcs, {_counted(broken, 'sentence')} would break the guideline, as by a "
            "word with no head. Merge it into another label, or split it first. Nothing was changed."
        )


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _described(renaming: Renaming, verb: str) -> str:
    how = f"merged into {renaming.new}" if renaming.merges else f"renamed to {renaming.new}"
    return f"{renaming.old} {verb} {how if renaming.new else 'deleted'}"


def _extent(renaming: Renaming, uses: Sequence[_Use], moved: set[str]) -> str:
    arcs = Counter(one.is_accepted for one in uses for label in one.labels if label in moved)
    outside = sum(not one.in_corpus for one in uses)
    return (
        f"{_described(renaming, 'will be')}{'' if renaming.new else ' with its arcs'}: {_counted(arcs.total(), 'arc')} "
        f"in {_counted(len(uses), 'sentence')}{f' ({outside:,} outside the corpus)' * bool(outside)}. "
        f"Arcs in accepted sentences: {arcs[True]:,}."
    )


def _on_the_guideline(renaming: Renaming, guideline: Guideline, moved: set[str]) -> Iterator[str]:
    if subtypes := sorted(moved - {renaming.old}):
        some = ", ".join(f"{one} → {renaming(one)}" if renaming.new else one for one in subtypes[:_NAMED])
        yield f"That includes {_counted(len(subtypes), 'subtype')}: {some}{', …' * (len(subtypes) > _NAMED)}."
    if renaming.merges and renaming.old in guideline.names - renaming.guideline(guideline).names:
        yield f"The definition and the examples of {renaming.old} leave the guideline."
    chosen = [one for one in guideline.constraints if one.state == "confirmed" and renaming(one.label) != one.label]
    if chosen and not renaming.backwards:
        yield f"These confirmed constraints go: {' '.join(one.statement for one in chosen)}"


def _on_prose(renaming: Renaming, guideline: Guideline) -> Iterator[str]:
    """The guideline's texts are left to their author, since a label such as `case` is also an ordinary word."""
    after = renaming.guideline(guideline)
    texts = {"the notes": after.description}
    texts |= {f"the entry of {one.name}": " ".join([one.definition, *one.examples]) for one in after.labels}
    name = re.compile(rf"(?<![\w-]){re.escape(renaming.old)}(?![\w-])")
    if renaming.old not in after.names and (places := [place for place, text in texts.items() if name.search(text)]):
        yield f"The guideline's text still says {renaming.old}, for you to reword, in: {', '.join(places)}."


def _on_rules(renaming: Renaming, rules: Sequence[Rule], moved: set[str]) -> Iterator[str]:
    if not renaming.new:
        return
    if names := [rule.name for rule in rules if relabelled(rule, renaming).text != rule.text]:
        yield f"These rules get the new name: {', '.join(names)}."
    if renaming.merges and (
        names := [rule.name for rule in rules if any(renaming(one.label) == renaming.new for one in rule.mentions)]
    ):
        yield f"These rules can no longer tell the two labels apart, and may change other arcs: {', '.join(names)}."
    labels = moved | {renaming.old}
    if names := [rule.name for rule in rules if any(misses_renaming(rule, one, renaming(one)) for one in labels)]:
        yield f"These rules have a regular expression that fits only one of the names. Mend them: {', '.join(names)}."


def _worked_on(transaction: Transaction, renaming: Renaming) -> Sequence[StoredSentence]:
    """The sentences in which the label is part of what a person or a given file has left."""
    name = Renamings([renaming])
    return DiskList(
        one
        for one in sentences.with_revision(transaction)
        if one.revision and one.revision.target and name.graph(one.revision.target) is not one.revision.target
    )


def _store(
    project: Project, transaction: Transaction, renaming: Renaming, worked_on: Sequence[StoredSentence], cause: Cause
) -> None:
    refuse_while_training(transaction)
    guideline, plan = properties.GUIDELINE.get(transaction), properties.PLAN.get(transaction)
    after, focus = renaming.guideline(guideline), plan.renamed(renaming)
    kept = {"before": guideline.model_dump(), "after": after.model_dump(), "focus": [plan.labels, focus.labels]}
    bulk_changes.keep(transaction, cause.change_id, "guideline", [kept])
    properties.GUIDELINE.set(transaction, after)
    properties.PLAN.set(transaction, focus)
    renames.note(transaction, cause.change_id, renaming)
    for part in chunks(worked_on):
        renamed = sentences.by_ids(transaction, [one.id for one in part])
        revisions.append_all(transaction, [caused(one.revision, one, cause) for one in renamed])
    storage.mark_as_behind(project.folder)


def undo_relabelling(project: Project, transaction: Transaction, record: BulkRecord) -> Outcome:
    refuse_while_training(transaction)
    [kept] = bulk_changes.take(transaction, record.id, "guideline")
    before, after = (Guideline.model_validate(kept[name]) for name in ("before", "after"))
    renaming, now = renames.note_undone(transaction, record.id), properties.GUIDELINE.get(transaction)
    properties.GUIDELINE.set(transaction, before if now == after else _restored(renaming, before, after, now))

    plan, (focus, changed) = properties.PLAN.get(transaction), kept["focus"]
    if list(plan.labels) == changed:
        properties.PLAN.set(transaction, plan.model_copy(update={"labels": tuple(focus)}))
    elif renaming.backwards:
        properties.PLAN.set(transaction, plan.renamed(renaming.backwards))
    storage.mark_as_behind(project.folder)
    message = f"The {record.kind} was undone: {renaming.old} is back."
    return Outcome(record.sentences, message if renaming.backwards else f"{message} {LATER_WORK}", of_guideline=True)


def _restored(renaming: Renaming, before: Guideline, after: Guideline, now: Guideline) -> Guideline:
    """The guideline from before the change, with the edits that it has had since."""
    if backwards := renaming.backwards:
        if renaming.old in now.names - after.names:
            raise G2GError(
                f"The guideline has a new label {renaming.old} by now, which undoing the rename would merge with "
                f"{renaming.new}. Remove that label first, or give {renaming.new} another name. Nothing was changed."
            )
        return backwards.guideline(now)
    labels = list(now.labels)
    for place, label in enumerate(before.labels):
        if label.name not in after.names | now.names:
            labels.insert(place, label)
    now = now.changed(labels=labels)
    present = {one.key for one in (*after.constraints, *now.constraints)}
    lost = [one for one in before.constraints if one.key not in present and now.allows(one.label)]
    return now.changed(constraints=[*now.constraints, *lost])
