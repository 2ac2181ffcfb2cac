"""A release: the corpus in train, dev and test, with its guideline, rules, reports and checksums.

`make_release` writes the files to a temporary folder. `write_release` puts them in place, and `zipped` packs them.
"""

import hashlib
import io
import shutil
import tempfile
import time
import weakref
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import tee
from pathlib import Path
from typing import NamedTuple

from g2g_core.exchange.data_sheet import sheet_on
from g2g_core.exchange.export import Exported, each_exported, remember
from g2g_core.exchange.guideline_page import guideline_page
from g2g_core.exchange.release_parts import Member, Split, TestPart, split
from g2g_core.exchange.release_reports import Origin, label_statistics, readme, validated, validation_report, warnings
from g2g_core.exchange.version_marks import version_of
from g2g_core.formats import conllu, guideline_toml
from g2g_core.formats.disk_list import DiskList
from g2g_core.formats.losses import Losses
from g2g_core.formats.scratch import contents, scratch_in
from g2g_core.graphs.errors import G2GError
from g2g_core.models.config import Progress, no_progress
from g2g_core.patterns.rules import rules_file
from g2g_core.project.layers import Entry
from g2g_core.project.outputs import refuse_in_project
from g2g_core.project.project import Project
from g2g_core.store import lexicons, properties, resegmentations, rule_sets, sentences
from g2g_core.store.database import Transaction
from g2g_core.store.properties import Publishing

CHECKSUMS = "SHA256SUMS"


class _Folder:
    """A temporary folder that is removed once nothing refers to it: a page keeps a release until it is downloaded."""

    def __init__(self) -> None:
        self.path = Path(tempfile.mkdtemp())
        weakref.finalize(self, shutil.rmtree, self.path, ignore_errors=True)


class Release(NamedTuple):
    folder: _Folder
    summary: str
    notes: list[str]

    @property
    def files(self) -> list[Path]:
        return sorted(self.folder.path.iterdir(), key=lambda path: path.name)


@dataclass(frozen=True)
class _Part:
    """Some of the exported sentences. Unlike a generator it can be read again, and unlike a list it stays on disk."""

    exported: Sequence[Exported]
    places: Sequence[int]

    def __iter__(self) -> Iterator[Entry]:
        return (self.exported[at].entry for at in self.places)


def publishing_of(project: Project) -> Publishing:
    with project.database.reading() as transaction:
        return properties.PUBLISHING.get(transaction)


def set_publishing(project: Project, *, licence: str | None = None, citation: str | None = None) -> None:
    """For this release and all later ones. None leaves a text as it is."""
    project.require("lead")
    given = {"licence": licence, "citation": citation}
    new = {name: text.replace("\0", "").strip() for name, text in given.items() if text is not None}
    with project.database.writing() as transaction:
        properties.PUBLISHING.set(transaction, properties.PUBLISHING.get(transaction).model_copy(update=new))


def make_release(project: Project, progress: Progress = no_progress, test_part: TestPart | None = None) -> Release:
    """By default the test part has only checked sentences, if there are enough."""
    project.require("lead")
    folder = (scratch := _Folder()).path
    progress("Reading the corpus", 0)
    moment, losses = time.time(), Losses("conllu-plus", project.layers.target)
    with project.database.reading() as transaction:
        guideline, origin = properties.GUIDELINE.get(transaction), _origin(transaction)
        rules, lexicon, notes = rule_sets.newest(transaction).rules, lexicons.current(transaction), list[str]()
        entries, again = tee(each_exported(project, transaction, status_comments=True, notes=notes))
        with_own_ids = losses.watch(sentence for _, sentence in again)
        both = (one._replace(sentence=own) for one, own in zip(entries, with_own_ids, strict=True))
        exported = DiskList(both, among=len(sentences.corpus_ids(transaction)))
    progress("Writing train, dev and test", 0.3)
    whole = _Part(exported, range(len(exported)))
    made = _split_for_good(project, list(map(Member.of, whole)), test_part)
    parts = {part: _Part(exported, places) for part, places in made.parts.items()}
    suffix = ".conllup" if any(one.sentence.columns for one in exported) else ".conllu"
    names = {part: part + suffix for part, own in made.parts.items() if own}
    for part, name in names.items():
        with (folder / name).open("w", encoding="utf-8", newline="\n") as file:
            file.writelines(conllu.write_plus(exported[at].sentence for at in made.parts[part]))
    progress("Validating, and writing the reports", 0.6)
    findings = validated(guideline, lexicon, parts)
    texts = {
        "README.md": readme(project, origin, made, parts, names),
        "guideline.html": guideline_page(guideline, parts),
        "guideline.toml": guideline_toml.serialize(guideline),
        "rules.grs": rules_file(rules) or "% This project has no rules.\n",
        "data-sheet.md": sheet_on(project, whole, dated=False),
        "validation.md": validation_report(findings, len(exported)),
    }
    for name, text in texts.items():
        (folder / name).write_bytes(text.encode())
    (folder / "label-statistics.csv").write_bytes(label_statistics(guideline, parts))
    (folder / CHECKSUMS).write_bytes(_checksums(list(folder.iterdir())))
    remember(project, (version_of(project.layers, entry, moment) for entry in whole))
    sizes = ", ".join(f"{len(own):,} in {part}" for part, own in made.parts.items())
    summary = f"Sentences: {sizes}. {' '.join(made.how)}"
    notes += ["The release states no licence, since none was given."] * (not origin.publishing.licence)
    return Release(scratch, summary, [*notes, *losses.notes(), *warnings(findings)])


def _origin(transaction: Transaction) -> Origin:
    known = properties.SOURCE_CHECKSUMS.get(transaction)
    checksums = {name: known.get(name, "") for name in sentences.files(transaction)}
    return Origin(checksums, properties.PUBLISHING.get(transaction))


def _split_for_good(project: Project, members: Sequence[Member], test_part: TestPart | None) -> Split:
    """Split, and store each sentence's part. What a split or a join has made keeps the part that its words had."""
    with project.database.writing() as transaction:
        fixed = properties.PARTS.get(transaction)
        known = dict(fixed.by_sentence)
        for one in resegmentations.everything(transaction):
            ids = [*one.old, *one.new]
            if part := next((known[number] for number in ids if number in known), None):
                known |= {number: part for number in ids if number not in known}
        fixed = fixed.model_copy(update={"by_sentence": known})
        made = split(members, properties.SOURCE_PATHS.get(transaction), fixed, test_part)
        if test_part == "checked" and not made.parts["test"]:
            raise G2GError("No checked sentence is in the test part, or free to join it. Nothing was changed.")
        properties.PARTS.set(transaction, made.fixed)
    return made


def _checksums(paths: Iterable[Path]) -> bytes:
    lines = []
    for path in sorted(paths, key=lambda path: path.name):
        with path.open("rb") as file:
            lines.append(f"{hashlib.file_digest(file, 'sha256').hexdigest()}  {path.name}\n")
    return "".join(lines).encode()


def check_place(folder: Path) -> None:
    """Refuse a folder unless it is new, empty, or an earlier release in which nobody has changed or added anything."""
    refuse_in_project(folder)
    if folder.exists() and not folder.is_dir():
        raise G2GError(f"{folder} is a file. A release is a folder; nothing was changed.")
    present = contents(folder)
    if present and not (
        folder / CHECKSUMS in present
        and all(path.is_file() for path in present)
        and _checksums(path for path in present if path.name != CHECKSUMS) == (folder / CHECKSUMS).read_bytes()
    ):
        raise G2GError(
            f"{folder} holds other files than an unchanged release. Choose a new folder; nothing was changed."
        )


def write_release(release: Release, folder: Path) -> None:
    """The folder appears whole or not at all."""
    folder = folder.resolve()
    folder.parent.mkdir(parents=True, exist_ok=True)
    with scratch_in(folder.parent) as scratch:
        (new := scratch / "new").mkdir()
        for path in release.files:
            shutil.copyfile(path, new / path.name)
        check_place(folder)
        try:
            if folder.exists():
                folder.rename(scratch / "old")
            new.rename(folder)
        finally:
            if not folder.exists() and (scratch / "old").exists():
                (scratch / "old").rename(folder)


def zipped(project: Project, release: Release) -> bytes:
    """For a download, which may come long after the release was made, and so checks the role again."""
    project.require("lead")
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for path in release.files:
            member = zipfile.ZipInfo(path.name)  # with a fixed date, so that the same release gives the same bytes
            member.create_system, member.external_attr = 3, 0o100644 << 16  # a plain file, on any system
            archive.writestr(member, path.read_bytes(), zipfile.ZIP_DEFLATED)
    return packed.getvalue()
