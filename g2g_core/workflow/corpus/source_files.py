"""Which of a project's source files a new file is. Each has a name of its own, which the export gives it too."""

import sys
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import count, takewhile
from pathlib import PurePath
from typing import NamedTuple

from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.sentence import Format, Sentence
from g2g_core.store.records import Outline


class Glance(NamedTuple):
    """As much of a new sentence as it takes to place it."""

    id: str
    wording: str
    file: str
    line: int
    format: Format

    @classmethod
    def at(cls, sentence: Sentence) -> "Glance":
        return cls(sentence.id, sentence.wording, sys.intern(sentence.file), sentence.line, sentence.format)


def new_names(paths: Iterable[str], taken: Collection[str] = ()) -> dict[str, str]:
    """The file's own name if no other has it; else with its folders before it, or a number."""
    paths, names = list(dict.fromkeys(paths)), dict[str, str]()
    repeated, used = Counter(PurePath(path).name for path in paths), set(taken)
    for path in paths:
        parts = [part for part in PurePath(path).parts if part not in (PurePath(path).anchor, "..")] or [""]
        longer = ["-".join(parts[-size:]) for size in range(1 + (repeated[parts[-1]] > 1), len(parts) + 1)]
        numbered = (f"{number}-{parts[-1]}" for number in count(2))
        names[path] = next(name for some in (longer, parts[-1:], numbered) for name in some if name not in used)
        used.add(names[path])
    return names


def same_files(
    new: Sequence[Glance], corpus: Sequence[Outline], paths: Mapping[str, str], *, must_overlap: bool
) -> dict[str, str]:
    """The project's name for each new file that is a version of one of its own.

    Among those of the same file name, it is the one with most of its sentences, or else with the likest folders.
    """
    holders: dict[tuple[str, str], tuple[str, ...]] = {}
    for one in corpus:
        if one.file not in (files := holders.get((one.name, one.wording), ())):
            holders[one.name, one.wording] = (*files, one.file)
    sizes = Counter(one.file for one in new)
    shared = Counter((one.file, name) for one in new for name in holders.get((one.id, one.wording), ()))
    namesakes: dict[str, set[str]] = {}
    for name in {one.file for one in corpus}:
        # Format 2 kept no paths, but put the folder before a repeated name.
        endings = [PurePath(paths[name]).name] if name in paths else _endings(name)
        for ending in (name, *endings):
            namesakes.setdefault(ending, set()).add(name)
    scores = {
        (path, name): (2 * shared[path, name] > size, likeness, shared[path, name])
        for path, size in sizes.items()
        for name in sorted(namesakes.get(PurePath(path).name, ()))
        if (likeness := _likeness(PurePath(path), name, paths.get(name))) or shared[path, name]
        if shared[path, name] or not must_overlap
    }
    found: dict[str, str] = {}
    taken: set[str] = set()
    for (path, name), score in sorted(scores.items(), key=lambda item: item[1], reverse=True):
        if path not in found and name not in taken:
            rivals = [one for one in sorted(namesakes[PurePath(path).name] - taken) if scores.get((path, one)) == score]
            if len(rivals) > 1 and not must_overlap:
                raise G2GError(
                    f"{path} could be a release of {' or of '.join(rivals)}. Give it one of these names. "
                    "Nothing was changed."
                )
            found[path] = name
            taken.add(name)
    return found


def _endings(name: str) -> list[str]:
    return [name[at + 1 :] for at, letter in enumerate(name) if letter == "-"]


def _likeness(path: PurePath, name: str, known: str | None) -> int:
    """How many parts the two paths share at their ends."""
    pairs = zip(reversed(path.parts), reversed(PurePath(known or name).parts), strict=False)
    same = len(list(takewhile(lambda both: both[0] == both[1], pairs)))
    return max(same, name == path.name, 2 * (name == f"{path.parent.name}-{path.name}"))
