"""Keeping memory flat on a large corpus: work in chunks, and keep long lists in a temporary file."""

import copyreg
import os
import pickle
import tempfile
import threading
import weakref
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import fields
from itertools import islice, repeat
from operator import eq
from typing import Any, TypeVar, overload

from g2g_core.graphs.graph import Arc, Graph
from g2g_core.graphs.sentence import Sentence, Word

Item = TypeVar("Item")
Key = TypeVar("Key")
MOST_IN_MEMORY = 30_000  # sentences; they take about 0.5 GB
_CHUNK_SENTENCES = 2000  # converted, fetched or stored at a time
_BESIDE_WORDS = [one.name for one in fields(Sentence) if one.name != "words"]


def chunks(items: Iterable[Item], size: int = 0) -> Iterator[list[Item]]:
    waiting = iter(items)
    while chunk := list(islice(waiting, size or _CHUNK_SENTENCES)):
        yield chunk


class DiskList(Sequence[Item]):
    """A list that only grows. Once it has more than `in_memory` items, they all move to a temporary file.

    By default there is room for one item for each sentence of a usual corpus. `among` is the corpus's size, if that
    is known: the list of a larger corpus moves early, since it would have to in the end.
    """

    def __init__(self, items: Iterable[Item] = (), *, among: int = 0, in_memory: int | None = None) -> None:
        usual = MOST_IN_MEMORY if among <= MOST_IN_MEMORY else MOST_IN_MEMORY // 10
        self._in_memory = usual if in_memory is None else in_memory
        self._file: _PickleFile | None = None
        self._keys: Any = []  # the items themselves, or else what `_fetch` finds each by
        self._fetch: Callable[[Any], Item] = lambda item: item
        self.extend(items)

    @staticmethod
    def view(fetch: Callable[[Key], Item], keys: Sequence[Key]) -> Sequence[Item]:
        """A read-only list of items that are stored elsewhere. Each is fetched by its key whenever it is needed."""
        view = DiskList[Item]()
        view._fetch, view._keys = fetch, keys
        return view

    def append(self, item: Item) -> None:
        if not self._file and len(self) >= self._in_memory:
            self._file = _PickleFile()
            self._fetch, self._keys = self._file.read, array("q", map(self._file.write, self._keys))
        self._keys.append(self._file.write(item) if self._file else item)

    def extend(self, items: Iterable[Item]) -> None:
        for item in items:
            self.append(item)

    def __len__(self) -> int:
        return len(self._keys)

    def __iter__(self) -> Iterator[Item]:
        return map(self._fetch, self._keys)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, list | DiskList) and len(self) == len(other) and all(map(eq, self, other))

    @overload
    def __getitem__(self, at: int) -> Item: ...

    @overload
    def __getitem__(self, at: slice) -> list[Item]: ...

    def __getitem__(self, at: int | slice) -> Item | list[Item]:
        return list(map(self._fetch, self._keys[at])) if isinstance(at, slice) else self._fetch(self._keys[at])


def picked(items: Sequence[Item], places: Sequence[int]) -> Sequence[Item]:
    """The items at these places, without copying them."""
    return DiskList[Item].view(items.__getitem__, places)


def parted(items: Sequence[Item], key: Callable[[Item], Key]) -> Iterator[tuple[Key, Sequence[Item]]]:
    """Group the items by key, without copying them. The groups come in the order of their first items."""
    places = defaultdict[Key, list[int]](list)
    for at, item in enumerate(items):
        places[key(item)].append(at)
    return ((own, picked(items, some)) for own, some in places.items())


class DiskIndex(Mapping[Key, Item]):
    """Finds the items of a `DiskList` by key. Only the keys stay in memory."""

    def __init__(self, items: Iterable[tuple[Key, Item]], *, among: int = 0) -> None:
        self._places, self._values = dict[Key, int](), DiskList[Item](among=among)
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


class _PickleFile:
    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._lock = threading.Lock()  # several pages may show the same results
        weakref.finalize(self, self._file.close)

    def write(self, item: object) -> int:
        with self._lock:
            start = self._file.seek(0, os.SEEK_END)
            _Pickler(self._file, pickle.HIGHEST_PROTOCOL).dump(item)
        return start

    def read(self, start: int) -> Any:
        with self._lock:
            self._file.seek(start)
            return pickle.load(self._file)


def _graph(arcs: list[tuple[Any, ...]]) -> Graph:
    return Graph(tuple(map(tuple.__new__, repeat(Arc), arcs)))


def _sentence(words: list[tuple[Any, ...]], rest: list[Any]) -> Sentence:
    return Sentence(words=tuple(map(tuple.__new__, repeat(Word), words)), **dict(zip(_BESIDE_WORDS, rest, strict=True)))


class _Pickler(pickle.Pickler):
    """Pickle is slow at named tuples, so arcs and words go as plain ones, in half the time."""

    dispatch_table = copyreg.dispatch_table | {
        Graph: lambda one: (_graph, (list(map(tuple, one.arcs)),)),
        Sentence: lambda one: (
            _sentence,
            (list(map(tuple, one.words)), [getattr(one, name) for name in _BESIDE_WORDS]),
        ),
    }
