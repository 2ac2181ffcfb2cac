"""Train, dev and test: a source's own split where it has one, and otherwise whole documents."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import PurePath
from typing import NamedTuple

from g2g_core.workflow.project.project import Entry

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
