"""Exports: the corpus as it stands, with comments that say how far each sentence is checked.

In order: reading the sentences, recording what was given out for later imports, and writing the files.
"""

import logging
import re
import shutil
import tempfile
import time
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from g2g_core.edits.lineage import headings_left
from g2g_core.exchange.version_marks import VERSION_COMMENT, mark_of, version_of
from g2g_core.formats import files
from g2g_core.formats.disk_list import DiskList, chunks, picked
from g2g_core.formats.kinds import KINDS
from g2g_core.formats.losses import Losses
from g2g_core.graphs.comment_lines import ROUND_COMMENT, STATUS_COMMENT, lacking, passed_on, without_export_comments
from g2g_core.graphs.empty_nodes import with_empty_nodes_of
from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.guideline import Guideline
from g2g_core.graphs.pair import Pair
from g2g_core.graphs.prediction import Start
from g2g_core.graphs.sentence import Format, Layer, Sentence
from g2g_core.graphs.validation import violations
from g2g_core.project.blind_audit import hidden_ids
from g2g_core.project.corpus import snapshot
from g2g_core.project.double_share import waiting_versions
from g2g_core.project.layers import Entry, decided_places, source_with_empty_nodes
from g2g_core.project.project import Project
from g2g_core.store import exchanged, properties, resegmentations, revisions
from g2g_core.store.database import Transaction
from g2g_core.store.exchanged import Version as Version


class Exported(NamedTuple):
    entry: Entry
    sentence: Sentence


def export(
    project: Project,
    *,
    status_comments: bool = True,
    accepted_only: bool = False,
    notes: list[str] | None = None,
    given_out: DiskList[Version] | None = None,
) -> Iterator[Sentence]:
    """It only reads. `given_out` gets the version of each sentence, for `record_export`."""
    moment = time.time()
    with project.database.reading() as transaction:
        for entry, sentence in each_exported(project, transaction, status_comments, accepted_only, notes):
            if given_out is not None:
                given_out.append(version_of(project.layers, entry, moment, sentence.comment(VERSION_COMMENT)))
            yield sentence


def each_exported(
    project: Project,
    transaction: Transaction,
    status_comments: bool,
    accepted_only: bool = False,
    notes: list[str] | None = None,
) -> Iterator[Exported]:
    """Each sentence as it is written. After the last one, `notes` gets what the user should know about them all.

    Only a lead gets the sentences that a blind audit hides.
    """
    waiting, hidden = waiting_versions(transaction), set() if project.person.may("lead") else hidden_ids(transaction)
    starts = Counter[Start]()
    displaced, headings, formats = list[str](), list[str](), properties.FORMATS.get(transaction)
    any_tree = Guideline(name="tree", rules=properties.GUIDELINE.get(transaction).rules, root_label="")
    inherited = headings_left(project, transaction, resegmentations.taken_out(transaction))
    for entry in snapshot(project, transaction):
        headings += inherited.get(entry.id, ())
        if entry.id in hidden or (accepted_only and not is_checked(entry)):
            headings = passed_on(headings, entry.pair.sentence)
            continue
        if project.layers.target == "tree" and not _is_tree(entry.pair, any_tree):
            entry = _last_tree(project, transaction, entry, any_tree)
        if (start := entry.stored.start) and entry.stored.round_id == 0 and not entry.stored.has_work:
            starts[start] += 1
        sentence, file = without_export_comments(project.layers.converted(entry.pair)), entry.stored.file
        if project.layers.target == "graph" and (source := source_with_empty_nodes(entry.stored)):
            sentence = with_empty_nodes_of(source, sentence, decided_places(transaction, entry.id))
            displaced += [entry.name] * (len(sentence.empty_nodes) < len(source.empty_nodes))
        if headings:
            sentence, headings = replace(sentence, comments=(*lacking(headings, sentence), *sentence.comments)), []
        if status_comments:
            sentence = sentence.with_comment(STATUS_COMMENT, "waiting" if entry.id in waiting else _status(entry))
            sentence = sentence.with_comment(ROUND_COMMENT, str(entry.provenance[0].round_id))
            sentence = sentence.with_comment(VERSION_COMMENT, mark_of(project.layers, entry))
        yield Exported(entry, replace(sentence, file=file, format=formats.get(file, "conllu")))
    if notes is not None:
        notes += [_unannotated_note(start, count) for start, count in starts.items()]
        notes += left_out_notes(project)
    if displaced and notes is not None:
        names = ", ".join(displaced[:5]) + (f" and {len(displaced) - 5:,} more" if displaced[5:] else "")
        notes.append(f"Empty nodes that belonged to the source's own graph are not in the target's: {names}.")


def is_checked(entry: Entry) -> bool:
    """Whether every word's arcs are gold. Exports, data sheets and releases all count such a sentence as accepted."""
    return all(made_by.is_gold for made_by in entry.provenance)


def _status(entry: Entry) -> str:
    """It is accepted or approved exactly if it is checked, since a parallel file is taken as gold on that word."""
    if is_checked(entry) == entry.accepted:
        return entry.stored.status
    return "draft" if entry.accepted else "accepted"


def _is_tree(pair: Pair, any_tree: Guideline) -> bool:
    return all(violation.rule == "unknown label" for violation in violations(pair, any_tree))


def _last_tree(project: Project, transaction: Transaction, entry: Entry, any_tree: Guideline) -> Entry:
    """HEAD and DEPREL cannot hold a draft that is no tree, so the last version that was one stands in."""
    for revision in reversed(revisions.history(transaction, entry.id)):
        if not (revision.refused or revision.private):
            [earlier] = project.entries([entry.stored._replace(revision=revision)])
            if _is_tree(earlier.pair, any_tree):
                return earlier
    is_conflict = entry.stored.status == "conflict"
    return project.entries([entry.stored._replace(revision=None, status="conflict" if is_conflict else "unreviewed")])[
        0
    ]


def left_out_notes(project: Project) -> list[str]:
    """On what an export for this person lacks, or has although Review hides it."""
    with project.database.reading() as transaction:
        waiting, hidden = len(waiting_versions(transaction)), len(hidden_ids(transaction))
    first = f"First versions that wait for a second annotator are left out: {waiting:,}. The Team page can accept them."
    fate = "are in it, so keep it from their annotators" if project.person.may("lead") else "are left out"
    return [first] * bool(waiting) + [f"The {hidden:,} sentences that a blind audit hides {fate}."] * bool(hidden)


def _unannotated_note(start: Start, count: int) -> str:
    state = "a copy of the source" if start == "copy" else "no arcs"
    return f"In {count:,} of the sentences, no person or parser has made the graph. They began with {state}."


def remember(project: Project, given_out: Iterable[Version]) -> None:
    """Keep the versions that no earlier export has had, as the bases of files that come back."""
    for chunk in chunks(given_out):
        with project.database.reading() as transaction:
            known = exchanged.given_out(transaction, [one.sentence_id for one in chunk])
        if new := [one for one in chunk if (one.sentence_id, one.digest) not in known]:
            with project.database.writing() as transaction:
                exchanged.add(transaction, new)


def record_export(project: Project, given_out: Iterable[Version]) -> None:
    """Call it once an export is written. It is `remember`, but a failure is only logged."""
    try:
        remember(project, given_out)
    except (G2GError, OSError) as error:  # a full disk must not keep anyone from getting the work out
        logging.getLogger(__name__).warning("The project could not note this export for later imports: %s", error)


def file_name_for(source: str) -> str:
    return re.sub(r"[\\/:]", "-", source).lstrip(".") or "corpus.conllu"


def write_target(exported: Iterable[Sentence], target: Layer, path: Path, form: Format | None) -> list[str]:
    """Write one file, and give notes on what its format cannot hold."""
    losses = Losses(form := form or "conllu-plus", target)
    files.write(losses.watch(exported), path, format=form)
    return losses.notes()


def write_split(exported: Iterable[Sentence], target: Layer, folder: Path, form: Format | None) -> list[str]:
    """A file for each of the source's, by default in that one's format if it can hold the target."""
    waiting, by_file, formats = DiskList[Sentence](in_memory=0), defaultdict[str, list[int]](list), dict[str, Format]()
    for at, sentence in enumerate(exported):
        waiting.append(sentence)
        by_file[sentence.file].append(at)
        formats.setdefault(sentence.file, sentence.format)
    folder.mkdir(parents=True, exist_ok=True)
    notes = []
    for name, places in by_file.items():
        part, own, layers = picked(waiting, places), formats[name], KINDS[formats[name]].layers
        chosen = form or (own if "graph" in layers or target in layers else "conllu")
        safe = file_name_for(name)
        path = folder / (safe if chosen == own else safe + KINDS[chosen].suffix)
        notes += [f"{path.name}: {note}" for note in write_target(part, target, path, form or _widened(chosen))]
    return notes


def _widened(form: Format) -> Format | None:
    """None in place of CoNLL-U, which lets the file keep any extra columns that were joined to it."""
    return None if form == "conllu" else form


def packed_export(project: Project, exported: Iterable[Sentence], form: Format | None, *, split: bool) -> bytes:
    """For a download: one file, or a zip of the source's files."""
    with tempfile.TemporaryDirectory() as scratch:
        if not split:
            write_target(exported, project.layers.target, Path(scratch) / "export", form)
            return (Path(scratch) / "export").read_bytes()
        write_split(exported, project.layers.target, Path(scratch) / "files", form)
        return Path(shutil.make_archive(f"{scratch}/export", "zip", f"{scratch}/files")).read_bytes()


def export_losses(project: Project, exported: Iterable[Sentence], form: Format) -> list[str]:
    losses = Losses(form, project.layers.target)
    deque(losses.watch(exported), maxlen=0)
    return losses.notes()
