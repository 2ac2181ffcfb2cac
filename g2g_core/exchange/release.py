"""Train, dev and test: a source's own split where it has one, and otherwise whole documents.

What a release says about itself: its parts, its labels, and what is wrong with it.

Make a release's files, and put them into a folder or a zip.
"""

import hashlib
import io
import re
import shutil
import tempfile
import time
import weakref
import zipfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import tee
from pathlib import Path, PurePath
from typing import NamedTuple

from g2g_core.exchange.data_sheet import escaped, sheet_on
from g2g_core.exchange.export import Exported, each_exported, remember, version_of
from g2g_core.exchange.guideline_page import guideline_page
from g2g_core.formats import conllu, guideline_toml
from g2g_core.formats.disk_list import DiskList
from g2g_core.formats.losses import Losses
from g2g_core.formats.scratch import contents, scratch_in
from g2g_core.formats.spreadsheet import to_csv
from g2g_core.graphs.constraints import Checker
from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.guideline import Guideline
from g2g_core.graphs.validation import violations
from g2g_core.models.config import Progress, no_progress
from g2g_core.patterns.rules import rules_file
from g2g_core.project.layers import Entry
from g2g_core.project.outputs import refuse_in_project
from g2g_core.project.project import Project
from g2g_core.store import properties, rule_sets, sentences

PARTS = ("train", "dev", "test")
_SPELLINGS = {
    "train": ("train", "training", "trn"),
    "dev": ("dev", "devel", "development", "valid", "validation", "val"),
    "test": ("test", "testing", "tst"),
}
_HELD_BACK = 0.1  # of the words, for dev and for test each
_LONGEST_RUN = 10  # sentences that stay together in a corpus with no documents


class Split(NamedTuple):
    parts: dict[str, list[int]]  # places among the sentences
    how: list[str]


class _Member(NamedTuple):
    """What decides a sentence's part."""

    id: int
    file: str
    document: str
    words: int
    opens: bool  # a document, by a comment of its own
    names_it: bool

    @classmethod
    def of(cls, entry: Entry) -> "_Member":
        sentence = entry.pair.sentence
        opens = any(re.match(r"#\s*newdoc\b", line) for line in sentence.comments)
        names_it = bool(sentence.comment("newdoc id"))
        return cls(entry.id, entry.stored.file, entry.stored.document, len(sentence.words), opens, names_it)


def _part_named(name: str) -> str | None:
    words = set(re.findall(r"[^\W\d_]+", name.lower()))
    named = [part for part, spellings in _SPELLINGS.items() if words.intersection(spellings)]
    return named[0] if len(named) == 1 else None


def _own_split(files: Sequence[str], paths: Mapping[str, str]) -> dict[str, str]:
    """By the files' names or, if those say nothing and the folders name several parts, by their folders."""
    by_name = {file: part for file in files if (part := _part_named(file))}
    by_folder = {file: part for file in files if (part := _part_named(PurePath(paths.get(file, "")).parent.name))}
    return by_folder | by_name if len(set(by_folder.values())) > 1 else by_name


def split(entries: Iterable[Entry], paths: Mapping[str, str]) -> Split:
    members = list(map(_Member.of, entries))
    own = _own_split(list(dict.fromkeys(one.file for one in members)), paths)
    where = {one.id: own[one.file] for one in members if one.file in own}
    how = ["The source's own split is kept, as its files or folders name it."] * bool(own)
    if rest := [one for one in members if one.id not in where]:
        lacking = [part for part in ("test", "dev") if part not in own.values()]
        documents, said = _documents(rest)
        begun = {one.document: where[one.id] for one in members if one.id in where}
        where |= {one.id: begun[name] for name in begun.keys() & documents.keys() for one in documents.pop(name)}
        where |= _dealt(documents, lacking)
        what = "The other files are" if own else "The corpus is"
        aim = f"{what} split {said}, aiming at {_HELD_BACK:.0%} of the words for {' and for '.join(lacking[::-1])}."
        how.append(aim if lacking else "The other files are in train.")
    parts = {part: list[int]() for part in PARTS}
    for at, one in enumerate(members):
        parts[where[one.id]].append(at)
    return Split(parts, how)


def _documents(members: Sequence[_Member]) -> tuple[dict[str, list[_Member]], str]:
    documents, name, last = defaultdict[str, list[_Member]](list), "", None
    for one in members:
        place = one.file, one.document  # the sentence with the mark may be taken out
        if one.opens or place != last:
            name = f"{one.file} {one.id}" if one.opens and not one.names_it else one.document
        last = place
        documents[name].append(one)
    is_marked = any(one.opens for one in members)
    if is_marked or len(documents) >= len(PARTS):
        return documents, "by whole documents" if is_marked else "by whole files"
    run = max(1, min(_LONGEST_RUN, len(members) // 10))
    runs = {f"run {start}": list(members[start : start + run]) for start in range(0, len(members), run)}
    return runs, f"in runs of {run} consecutive sentence{'s' * (run != 1)}, since it marks no documents"


def _dealt(documents: Mapping[str, Sequence[_Member]], parts: Sequence[str]) -> dict[int, str]:
    """In an order that only their names decide, so that most stay where they are when the corpus grows."""
    sizes = {name: sum(one.words for one in own) for name, own in documents.items()}
    free = sorted(documents, key=lambda name: hashlib.sha256(name.encode(errors="replace")).digest())
    aim, dealt = _HELD_BACK * sum(sizes.values()), dict[str, str]()
    for part in parts:
        chosen, words = list[str](), 0
        for name in free:
            if words < aim and words + sizes[name] / 2 <= aim:
                chosen.append(name)
                words += sizes[name]
        if chosen or len(free) > 1:
            dealt |= dict.fromkeys(chosen or [min(free, key=sizes.__getitem__)], part)
            free = [name for name in free if name not in dealt]
    return {one.id: dealt.get(name, "train") for name, own in documents.items() for one in own}


Parts = Mapping[str, Iterable[Entry]]  # each can be gone through again
Findings = dict[str, list[str]]  # by check
_FAULTS = "Faults against the guideline's labels and shape"
_ABOUT = {
    "guideline.html": "The guideline, with examples from the corpus.",
    "guideline.toml": "The same, for `g2g init --guideline`.",
    "rules.grs": "The rules that run on the model's graphs, for `g2g rules`.",
    "label-statistics.csv": "Each label's arcs: in each part, and by who made them.",
    "data-sheet.md": "Who made the graphs, and the audit's estimate of their quality.",
    "validation.md": "What was checked automatically, and what that found.",
    "SHA256SUMS": "Checksums, for `sha256sum -c SHA256SUMS`.",
}


def _table(heading: str, alignment: str, rows: Iterable[Iterable[object]]) -> str:
    cells = (" | ".join(f"{cell:,}" if isinstance(cell, int) else str(cell) for cell in row) for row in rows)
    return "\n".join([heading, alignment, *(f"| {line} |" for line in cells)])


def readme(project: Project, split: Split, parts: Parts, names: Mapping[str, str]) -> str:
    """`names` has the file of each part that is not empty."""
    rows = [
        (name, *map(sum, zip(*((1, len(one.pair.sentence.words), one.accepted) for one in parts[part]), strict=True)))
        for part, name in names.items()
    ]
    column = "DEPS" if project.layers.target == "graph" else "HEAD and DEPREL"
    lines = [
        f"# {escaped(project.name)}",
        escaped(project.description),
        _table("| file | sentences | words | sentences given or accepted |", "|---|--:|--:|--:|", rows),
        " ".join([*split.how, *(f"Nothing is left for {part}." for part, own in split.parts.items() if not own)]),
        f"The annotation is in {column}. Each sentence's `g2g_status` comment says whether it is accepted. Nobody has "
        "checked the others whole, in dev and test as in train, and the model that made them may have learnt from "
        "accepted sentences of any part.",
        _table("| file | what it is |", "|---|---|", _ABOUT.items()),
    ]
    return "\n\n".join(filter(None, lines)) + "\n"


def label_statistics(guideline: Guideline, parts: Parts) -> bytes:
    counts = defaultdict[str, Counter[str]](Counter, {name: Counter() for name in guideline.names})
    for part, entries in parts.items():
        for entry in entries:
            provenance = entry.provenance
            for _, word, label in entry.pair.target:
                made_by = provenance[word - 1]
                is_seen = made_by.is_gold and not made_by.rewritten
                made = (
                    "not checked" if not is_seen else "given" if made_by.kind == "given file" else "checked by people"
                )
                counts[label].update(("arcs", part, made))
    columns = "arcs", *parts, "checked by people", "given", "not checked"
    ordered = sorted(counts, key=lambda label: (-counts[label]["arcs"], label))
    return to_csv([{"label": label, **{name: counts[label][name] for name in columns}} for label in ordered])


def validated(guideline: Guideline, parts: Parts) -> Findings:
    checker = Checker(one for one in guideline.constraints if one.state == "confirmed")
    faults, exceptions, empty, disputed, flagged, repeated = (list[str]() for _ in range(6))
    names, first = list[tuple[str, str]](), dict[int, tuple[str, str]]()
    documents = defaultdict[str, dict[str, None]](dict)
    for part, entries in parts.items():
        for entry in entries:
            at, stored, sentence = f"{entry.name} ({part})", entry.stored, entry.pair.sentence
            faults += [f"{at}: {one.reason}" for one in violations(entry.pair, guideline)]
            exceptions += [f"{at}: {one.constraint.statement}" for one in checker.breaches(entry.pair)]
            empty += [at] * (not entry.pair.target)
            disputed += [at] * (stored.status == "conflict")
            flagged += [at] * stored.flagged
            names += [(stored.name, at)] * bool(stored.name)
            like, where = first.setdefault(hash(sentence.forms), (at, part))
            repeated += [f"{at}: like {like}"] * (where != part)
            if document := sentence.comment("newdoc id"):
                documents[document][part] = None
    ids = Counter(name for name, _ in names)
    return {
        _FAULTS: faults,
        "Exceptions to its confirmed constraints": exceptions,
        "Sentences with no arcs": empty,
        "Sentences that wait for an adjudicator": disputed,
        "Flagged sentences": flagged,
        "Sentences that share their id in the source": [at for name, at in names if ids[name] > 1],
        "Dev and test sentences whose words are also in an earlier part": repeated,
        "Documents in several parts": [f"{name} ({', '.join(own)})" for name, own in documents.items() if len(own) > 1],
    }


def warnings(findings: Findings) -> list[str]:
    found = [f"{check.lower()}: {len(places):,}" for check, places in findings.items() if places]
    return [f"validation.md lists {'; '.join(found)}."] if found else []


def validation_report(findings: Findings, sentences: int) -> str:
    lines = [
        "# Validation",
        f"These checks ran on all {sentences:,} sentences. They are about form, and do not say that a graph is right. "
        "The UD validator was not run.",
        _table("| check | found |", "|---|--:|", ((check, len(places)) for check, places in findings.items())),
    ]
    for check, places in findings.items():
        lines += [f"## {check}", "\n".join(f"- {escaped(place)}" for place in places)] if places else []
    return "\n\n".join(lines) + "\n"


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
        exported = DiskList(both, among=len(sentences.corpus_ids(transaction)))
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
    findings = validated(guideline, parts)
    texts = {
        "README.md": readme(project, made, parts, names),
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
    remember(project, (version_of(entry, moment) for entry in whole))
    sizes = ", ".join(f"{len(own):,} in {part}" for part, own in made.parts.items())
    summary = f"Sentences: {sizes}. {' '.join(made.how)}"
    return Release(scratch, summary, [*notes, *losses.notes(), *warnings(findings)])


def _checksums(paths: Iterable[Path]) -> bytes:
    lines = []
    for path in sorted(paths, key=lambda path: path.name):
        with path.open("rb") as file:
            lines.append(f"{hashlib.file_digest(file, 'sha256').hexdigest()}  {path.name}\n")
    return "".join(lines).encode()


def check_place(folder: Path) -> None:
    """It must be new, empty, or an earlier release in which nobody has changed or added anything."""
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
