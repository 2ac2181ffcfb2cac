"""Pickle sentences and graphs in half the time: pickle is slow at named tuples, so they go as plain ones.

Sparing memory, by parts and by room on disk; and room to build a file, so that it appears whole or not at all.
"""

import copyreg
import os
import pickle
import shutil
import tempfile
import threading
import uuid
import weakref
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import fields
from functools import cached_property
from itertools import chain, islice, repeat
from operator import eq
from pathlib import Path
from typing import IO, Any, TypeVar, overload

from filelock import FileLock, Timeout

from g2g_core.graphs.graph import Arc, Graph
from g2g_core.graphs.sentence import Sentence, Word

_BESIDE_WORDS = [one.name for one in fields(Sentence) if one.name != "words"]


def _graph(arcs: list[tuple[Any, ...]]) -> Graph:
    return Graph(tuple(map(tuple.__new__, repeat(Arc), arcs)))


def _sentence(words: list[tuple[Any, ...]], rest: list[Any]) -> Sentence:
    return Sentence(words=tuple(map(tuple.__new__, repeat(Word), words)), **dict(zip(_BESIDE_WORDS, rest, strict=True)))


class Pickler(pickle.Pickler):
    dispatch_table = copyreg.dispatch_table | {
        Graph: lambda one: (_graph, (list(map(tuple, one.arcs)),)),
        Sentence: lambda one: (
            _sentence,
            (list(map(tuple, one.words)), [getattr(one, name) for name in _BESIDE_WORDS]),
        ),
    }


Item = TypeVar("Item")
Key = TypeVar("Key")
MOST_IN_MEMORY = 30_000  # sentences; they take about 0.5 GB
_CHUNK_SENTENCES = 2000  # converted, fetched or stored at a time, which keeps memory flat
_PREFIX = ".g2g-unfinished-"


def chunks(items: Iterable[Item], size: int = 0) -> Iterator[list[Item]]:
    waiting = iter(items)
    while chunk := list(islice(waiting, size or _CHUNK_SENTENCES)):
        yield chunk


class Spool(Sequence[Item]):
    """Like a list that only grows. Once it has more than `in_memory` items, they all wait in a temporary file."""

    def __init__(self, items: Iterable[Item] = (), *, in_memory: int = 0) -> None:
        self._in_memory, self._held, self._starts = in_memory, list[Item](), array("q")
        self._lock = threading.Lock()
        self.extend(items)

    @cached_property
    def _file(self) -> IO[bytes]:
        file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, file.close)
        return file

    def append(self, item: Item) -> None:
        self._held.append(item)
        if len(self) > self._in_memory:
            for one in self._held:
                self._starts.append(self._file.seek(0, os.SEEK_END))
                Pickler(self._file, pickle.HIGHEST_PROTOCOL).dump(one)
            self._held.clear()

    def extend(self, items: Iterable[Item]) -> None:
        for item in items:
            self.append(item)

    def __len__(self) -> int:
        return len(self._held) + len(self._starts)

    def __iter__(self) -> Iterator[Item]:
        return chain(self._held, map(self._read, self._starts))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, list | Spool) and len(self) == len(other) and all(map(eq, self, other))

    @overload
    def __getitem__(self, at: int) -> Item: ...

    @overload
    def __getitem__(self, at: slice) -> list[Item]: ...

    def __getitem__(self, at: int | slice) -> Item | list[Item]:
        if isinstance(at, slice):
            return [self[place] for place in range(len(self))[at]]
        return self._read(self._starts[at]) if self._starts else self._held[at]

    def _read(self, start: int) -> Item:
        with self._lock:  # several pages may show the same results
            self._file.seek(start)
            item: Item = pickle.load(self._file)
        return item


def overflowing(items: Iterable[Item] = (), *, among: int = 0) -> Spool[Item]:
    """For an item to a sentence, `among` so many if that is known. A corpus of a usual size never touches the disk."""
    return Spool(items, in_memory=MOST_IN_MEMORY if among <= MOST_IN_MEMORY else MOST_IN_MEMORY // 10)


class Lazy(Sequence[Item]):
    """An item for each key, fetched whenever it is asked for."""

    def __init__(self, fetch: Callable[[Key], Item], keys: Sequence[Key]) -> None:
        self._fetch: Callable[[Any], Item] = fetch
        self._keys: Sequence[object] = keys

    def __len__(self) -> int:
        return len(self._keys)

    def __iter__(self) -> Iterator[Item]:
        return map(self._fetch, self._keys)

    @overload
    def __getitem__(self, at: int) -> Item: ...

    @overload
    def __getitem__(self, at: slice) -> list[Item]: ...

    def __getitem__(self, at: int | slice) -> Item | list[Item]:
        return list(map(self._fetch, self._keys[at])) if isinstance(at, slice) else self._fetch(self._keys[at])


def picked(items: Sequence[Item], places: Sequence[int]) -> Sequence[Item]:
    """Some of them, which stay where they are."""
    return Lazy[Item](items.__getitem__, places)


def parted(items: Sequence[Item], key: Callable[[Item], Key]) -> Iterator[tuple[Key, Sequence[Item]]]:
    """In groups, in the order of their first items."""
    places = defaultdict[Key, list[int]](list)
    for at, item in enumerate(items):
        places[key(item)].append(at)
    return ((own, picked(items, some)) for own, some in places.items())


class Shelf(Mapping[Key, Item]):
    """Like a dictionary that never changes, with its values `overflowing`."""

    def __init__(self, items: Iterable[tuple[Key, Item]], *, among: int = 0) -> None:
        self._places: dict[Key, int] = {}
        self._values: Spool[Item] = overflowing(among=among)
        for key, value in items:
            self._places[key] = len(self._values)
            self._values.append(value)

    def __getitem__(self, key: Key) -> Item:
        return self._values[self._places[key]]

    def __contains__(self, key: object) -> bool:
        return key in self._places

    def __iter__(self) -> Iterator[Key]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)


@contextmanager
def scratch_in(folder: Path) -> Iterator[Path]:
    """A private folder that is removed afterwards. What a killed process left in `folder` is removed first."""
    sweep(folder)
    with _owning(folder / f"{_PREFIX}{uuid.uuid4().hex}") as scratch:
        scratch.mkdir(mode=0o700)
        yield scratch


def sweep(folder: Path) -> None:
    for lock in folder.glob(f"{_PREFIX}*.lock"):
        if lock.with_suffix("").is_dir():  # until then, its owner may not have taken the lock
            with suppress(Timeout, PermissionError), _owning(lock.with_suffix("")):
                pass


@contextmanager
def _owning(scratch: Path) -> Iterator[Path]:
    """The system frees the lock if its process dies."""
    lock = scratch.with_name(f"{scratch.name}.lock")
    owner = FileLock(lock).acquire(blocking=False)
    try:
        with owner:
            try:
                yield scratch
            finally:
                shutil.rmtree(scratch, ignore_errors=True)
    finally:
        lock.unlink(missing_ok=True)
