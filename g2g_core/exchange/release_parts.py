"""Which sentences of a release are in train, dev and test.

A sentence keeps for good the part that a release first gave it. A new one takes the part that its source file names,
or else that of its document. The remaining documents are dealt out, until dev and test have their share of the words.
"""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import PurePath
from typing import Literal, NamedTuple

from g2g_core.exchange.export import is_checked
from g2g_core.project.layers import Entry
from g2g_core.store import properties

PARTS = ("train", "dev", "test")
UNCHECKED_TEST = "test-unchecked"  # the file for what belongs to a checked test part, but is not checked yet
TestPart = Literal["checked", "any"]
_SPELLINGS = {
    "train": ("train", "training", "trn"),
    "dev": ("dev", "devel", "development", "valid", "validation", "val"),
    "test": ("test", "testing", "tst"),
}
_HELD_BACK = 0.1  # of the words, for dev and for test each
_LONGEST_RUN = 10  # sentences that stay together in a corpus with no documents


_ENOUGH_CHECKED = 100  # sentences, for a test part to have only such by default


class Split(NamedTuple):
    parts: dict[str, list[int]]  # for each file, its sentences' places in the corpus
    how: list[str]  # in words, for the README
    fixed: properties.Parts  # to be stored for the next release


class Member(NamedTuple):
    """What decides a sentence's part."""

    id: int
    file: str
    document: str
    words: int
    opens: bool  # whether it has a `newdoc` comment
    names_it: bool  # whether that has an id
    is_checked: bool

    @classmethod
    def of(cls, entry: Entry) -> "Member":
        sentence = entry.pair.sentence
        opens = any(re.match(r"#\s*newdoc\b", line) for line in sentence.comments)
        names_it = bool(sentence.comment("newdoc id"))
        return cls(
            entry.id, entry.stored.file, entry.stored.document, len(sentence.words), opens, names_it, is_checked(entry)
        )


def split(
    members: Sequence[Member], paths: Mapping[str, str], fixed: properties.Parts, test_part: TestPart | None = None
) -> Split:
    """`paths` has where each source file came from, and `fixed` what earlier releases settled."""
    own = _own_split(list(dict.fromkeys(one.file for one in members)), paths)
    where = {one.id: part for one in members if (part := fixed.by_sentence.get(one.id) or own.get(one.file))}
    checked_test = test_part == "checked" if test_part else fixed.checked_test or _has_enough_checked(members, where)
    how = ["The source's own split is kept, as its files or folders name it."] * bool(own)
    if unnamed := [one for one in members if one.file not in own]:
        lacking = [part for part in ("test", "dev") if part not in own.values()]
        documents, said = _documents(unnamed)
        begun = {one.document: where[one.id] for one in members if one.file in own}
        where = _dealt(documents, lacking, where, begun, checked_test=checked_test)
        what = "The other files are" if own else "The corpus is"
        aim = f"{what} split {said}, aiming at {_HELD_BACK:.0%} of the words for {' and for '.join(lacking[::-1])}."
        how.append(aim if lacking else "The other files are in train.")
    if checked_test:
        tested = {one.document for one in unnamed if where[one.id] == "test"}
        is_cut = any(one.document in tested and where[one.id] != "test" for one in unnamed)
        how.append(f"The test file has only checked sentences{', some without the rest of their document' * is_cut}.")
    parts = {part: list[int]() for part in PARTS}
    for at, one in enumerate(members):
        is_held_apart = checked_test and where[one.id] == "test" and not one.is_checked
        parts.setdefault(UNCHECKED_TEST if is_held_apart else where[one.id], []).append(at)
    return Split(parts, how, properties.Parts(by_sentence=fixed.by_sentence | where, checked_test=checked_test))


def _has_enough_checked(members: Sequence[Member], where: Mapping[int, str]) -> bool:
    """In the test part or, if that is still to be chosen, in the corpus. A small one needs twice the test's share."""
    if test := [one for one in members if where.get(one.id) == "test"]:
        return sum(one.is_checked for one in test) >= _ENOUGH_CHECKED
    checked = [one for one in members if one.is_checked and one.id not in where]
    return len(checked) >= _ENOUGH_CHECKED or _words(checked) >= 2 * _HELD_BACK * _words(members)


def _words(members: Iterable[Member]) -> int:
    return sum(one.words for one in members)


def _part_named(name: str) -> str | None:
    words = set(re.findall(r"[^\W\d_]+", name.lower()))
    named = [part for part, spellings in _SPELLINGS.items() if words.intersection(spellings)]
    return named[0] if len(named) == 1 else None


def _own_split(files: Sequence[str], paths: Mapping[str, str]) -> dict[str, str]:
    """The part that each file names: by the files' names or, if the folders name several parts, by their folders."""
    by_name = {file: part for file in files if (part := _part_named(file))}
    by_folder = {file: part for file in files if (part := _part_named(PurePath(paths.get(file, "")).parent.name))}
    return by_folder | by_name if len(set(by_folder.values())) > 1 else by_name


def _documents(members: Sequence[Member]) -> tuple[dict[str, list[Member]], str]:
    """The groups of sentences that stay together, by name, and a few words on what they are."""
    documents, name, last = defaultdict[str, list[Member]](list), "", None
    for one in members:
        place = one.file, one.document  # it tells documents apart even if a `newdoc` sentence was removed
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


def _dealt(
    documents: Mapping[str, Sequence[Member]],
    parts: Sequence[str],
    known: Mapping[int, str],
    begun: Mapping[str, str],
    *,
    checked_test: bool,
) -> dict[int, str]:
    """Every sentence's part. Those in `known` keep theirs, `parts` are filled up, and the rest is train.

    `begun` has the part of documents that begin in a file which names one. The order of dealing is by a hash of names.
    """
    where, free = dict(known), dict[str, Sequence[Member]]()
    for name in sorted(documents, key=lambda name: hashlib.sha256(name.encode(errors="replace")).digest()):
        placed = (known[one.id] for one in documents[name] if one.id in known)
        own = Counter(part for part in placed if not (checked_test and part == "test"))  # that takes only checked ones
        new = [one for one in documents[name] if one.id not in known]
        if part := begun.get(name) or max(own, key=own.__getitem__, default=None):
            where |= {one.id: part for one in new}
        elif new:
            free[name] = new
    members = [one for document in documents.values() for one in document]
    for part in parts:
        offered = [new for own in free.values() if (new := [one for one in own if one.id not in where])]
        aim, has_others = _HELD_BACK * _words(members), len(offered) > 1
        if part == "test" and checked_test:
            most = _words(one for one in members if one.is_checked) / 2  # the other half is for training
            aim = min(aim, most)
            whole = [own for own in offered if all(one.is_checked for one in own) and _words(own) <= most]
            of_any = [checked for own in offered if (checked := [one for one in own if one.is_checked])]
            offered = whole if sum(map(_words, whole)) >= aim else of_any  # only the first keeps documents whole
        words = _words(one for one in members if where.get(one.id) == part)
        for group in offered:
            if words < aim and words + _words(group) / 2 <= aim:
                where |= {one.id: part for one in group}
                words += _words(group)
        if not words and offered and has_others:
            where |= {one.id: part for one in min(offered, key=_words)}
    return {one.id: "train" for one in members} | where
