"""Make a release's files, and put them into a folder or a zip."""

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

from g2g_core.formats import conllu, guideline_toml
from g2g_core.formats.losses import Losses
from g2g_core.formats.scratch import overflowing, scratch_in
from g2g_core.graphs.errors import G2GError
from g2g_core.models.settings import Progress, no_progress
from g2g_core.patterns.rules import rules_file
from g2g_core.store import properties, rule_sets, sentences
from g2g_core.workflow.corpus.exporting import Exported, each_exported, remember, version_of
from g2g_core.workflow.exchange.release import reporting
from g2g_core.workflow.exchange.release.guideline_page import guideline_page
from g2g_core.workflow.exchange.release.splitting import split
from g2g_core.workflow.project.project import Entry, Project
from g2g_core.workflow.reports.data_sheet import sheet_on

CHECKSUMS = "SHA256SUMS"


class _Folder:
    """It lasts as long as anything refers to it."""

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
    exported: Sequence[Exported]
    places: Sequence[int]

    def __iter__(self) -> Iterator[Entry]:
        return (self.exported[at].entry for at in self.places)


def make_release(project: Project, progress: Progress = no_progress) -> Release:
    project.require("lead")
    folder = (scratch := _Folder()).path
    progress("Reading the corpus", 0)
    moment, losses = time.time(), Losses("conllu-plus", project.layers.target)
    with project.database.reading() as transaction:
        guideline, paths = properties.GUIDELINE.get(transaction), properties.SOURCE_PATHS.get(transaction)
        rules, notes = rule_sets.newest(transaction).rules, list[str]()
        entries, again = tee(each_exported(project, transaction, status_comments=True, notes=notes))
        with_own_ids = losses.watch(sentence for _, sentence in again)
        both = (one._replace(sentence=own) for one, own in zip(entries, with_own_ids, strict=True))
        exported = overflowing(both, among=len(sentences.corpus_ids(transaction)))
    progress("Writing train, dev and test", 0.3)
    whole = _Part(exported, range(len(exported)))
    made = split(whole, paths)
    parts = {part: _Part(exported, places) for part, places in made.parts.items()}
    suffix = ".conllup" if any(one.sentence.columns for one in exported) else ".conllu"
    names = {part: part + suffix for part, own in made.parts.items() if own}
    for part, name in names.items():
        with (folder / name).open("w", encoding="utf-8", newline="\n") as file:
            file.writelines(conllu.write_plus(exported[at].sentence for at in made.parts[part]))
    progress("Validating, and writing the reports", 0.6)
    findings = reporting.validated(guideline, parts)
    texts = {
        "README.md": reporting.readme(project, made, parts, names),
        "guideline.html": guideline_page(guideline, parts),
        "guideline.toml": guideline_toml.serialize(guideline),
        "rules.grs": rules_file(rules) or "% This project has no rules.\n",
        "data-sheet.md": sheet_on(project, whole, dated=False),
        "validation.md": reporting.validation_report(findings, len(exported)),
    }
    for name, text in texts.items():
        (folder / name).write_bytes(text.encode())
    (folder / "label-statistics.csv").write_bytes(reporting.label_statistics(guideline, parts))
    (folder / CHECKSUMS).write_bytes(_checksums(list(folder.iterdir())))
    remember(project, (version_of(entry, moment) for entry in whole))
    sizes = ", ".join(f"{len(own):,} in {part}" for part, own in made.parts.items())
    summary = f"Sentences: {sizes}. {' '.join(made.how)}"
    return Release(scratch, summary, [*notes, *losses.notes(), *reporting.warnings(findings)])


def _checksums(paths: Iterable[Path]) -> bytes:
    lines = []
    for path in sorted(paths, key=lambda path: path.name):
        with path.open("rb") as file:
            lines.append(f"{hashlib.file_digest(file, 'sha256').hexdigest()}  {path.name}\n")
    return "".join(lines).encode()


def check_place(folder: Path) -> None:
    """It must be new, empty, or an earlier release in which nobody has changed or added anything."""
    if folder.exists() and not folder.is_dir():
        raise G2GError(f"{folder} is a file. A release is a folder; nothing was changed.")
    present = list(folder.iterdir()) if folder.exists() else []
    if present and not (
        folder / CHECKSUMS in present
        and all(path.is_file() for path in present)
        and _checksums(path for path in present if path.name != CHECKSUMS) == (folder / CHECKSUMS).read_bytes()
    ):
        raise G2GError(
            f"{folder} holds other files than an unchanged release. Choose a new folder; nothing was changed."
        )


def write_release(release: Release, folder: Path) -> None:
    """It appears whole or not at all."""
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


def zipped(release: Release) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for path in release.files:
            member = zipfile.ZipInfo(path.name)  # dated 1980
            member.create_system, member.external_attr = 3, 0o100644 << 16  # a plain file, on any system
            archive.writestr(member, path.read_bytes(), zipfile.ZIP_DEFLATED)
    return packed.getvalue()
