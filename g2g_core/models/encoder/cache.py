"""Bytes by key, on disk. Nothing in the cache is trusted: what is missing or damaged is made again.

Each sentence's word vectors, on disk.
"""

import hashlib
import uuid
import zlib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

_ENTRY = np.dtype([("key", "<u8"), ("start", "<u8"), ("size", "<u4"), ("checksum", "<u4")])
_LARGEST = 1 << 26  # bytes; a damaged index may name any size


def _number(key: str) -> int:
    return int.from_bytes(hashlib.blake2b(key.encode(), digest_size=8).digest())


class Shards:
    """They are written once and never changed, so several processes can share a folder."""

    def __init__(self, folder: Path, suffix: str) -> None:
        self._folder, self._suffix = folder, suffix
        self._places: dict[int, tuple[Path, int, int, int]] = {}
        self.is_damaged = False
        for index in sorted(folder.glob("*.index"), key=lambda path: path.stat().st_mtime_ns):
            try:
                self._note(index.with_suffix(suffix), np.frombuffer(index.read_bytes(), dtype=_ENTRY))
            except (OSError, ValueError):
                self.is_damaged = True

    def _note(self, shard: Path, entries: NDArray[np.void]) -> None:
        self._places.update((key, (shard, start, size, checksum)) for key, start, size, checksum in entries.tolist())

    def get(self, key: str) -> bytes | None:
        if place := self._places.get(_number(key)):
            shard, start, size, checksum = place
            with suppress(OSError, ValueError, OverflowError), shard.open("rb", buffering=0) as file:
                file.seek(start)
                data = file.read(min(size, _LARGEST))
                if data and zlib.crc32(data) == checksum:
                    return data
            self.is_damaged = True
        return None

    def add(self, items: Iterable[tuple[str, bytes]]) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        shard = self._folder / f"{uuid.uuid4().hex}{self._suffix}"
        rows = []
        with shard.open("wb") as file:
            for key, data in items:
                rows.append((_number(key), file.tell(), len(data), zlib.crc32(data)))
                file.write(data)
        entries = np.array(rows, dtype=_ENTRY)
        shard.with_suffix(".index").write_bytes(entries.tobytes())
        self._note(shard, entries)


Vectors = NDArray[np.float16]  # [words, width]


class VectorCache:
    def __init__(self, folder: Path) -> None:
        self._shards = Shards(folder, ".vectors")

    @property
    def is_damaged(self) -> bool:
        return self._shards.is_damaged

    def get(self, words: tuple[str, ...]) -> Vectors | None:
        data = self._shards.get("\t".join(words))
        return np.frombuffer(data, dtype=np.float16).reshape(len(words), -1) if data else None

    def add(self, vectors: Mapping[tuple[str, ...], Vectors]) -> None:
        self._shards.add(("\t".join(words), array.tobytes()) for words, array in vectors.items())
