"""The frozen encoder's word vectors, kept by sentence in one SQLite table.

The file is no part of a project's database: it may be deleted at any time, and conversions outside a project share
one. Each call opens a connection of its own, so threads and processes need only SQLite's locks.
"""

import hashlib
import sqlite3
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Words = tuple[str, ...]
Vectors = NDArray[np.float16]  # [words, width]

_TABLE = "CREATE TABLE IF NOT EXISTS vectors (sentence BLOB PRIMARY KEY, checksum INTEGER, data BLOB)"
_SECONDS_TO_WAIT = 60  # for another writer
# The file is sound, but cannot be used just now. The encoder then does without it.
_UNAVAILABLE = {sqlite3.SQLITE_BUSY, sqlite3.SQLITE_FULL, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_IOERR}


class VectorCache:
    def __init__(self, path: Path) -> None:
        self._path = path
        self.was_damaged = False

    def get(self, sentences: Iterable[Words]) -> dict[Words, Vectors]:
        """The vectors of those sentences that are stored and intact."""
        try:
            with closing(self._connect()) as connection:
                connection.execute(_TABLE)
                return dict(self._read(connection, sentences))
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:  # SQLite's message may quote damaged bytes
            self._delete_if_damaged(error)
            return {}

    def add(self, vectors: Mapping[Words, Vectors]) -> None:
        rows = ((_key(words), array.tobytes()) for words, array in vectors.items())
        try:
            with closing(self._connect()) as connection, connection:
                connection.execute(_TABLE)
                checked = ((key, zlib.crc32(key + data), data) for key, data in rows)
                connection.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?, ?)", checked)
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
            self._delete_if_damaged(error)

    def _connect(self) -> sqlite3.Connection:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        return sqlite3.connect(self._path, timeout=_SECONDS_TO_WAIT)

    def _read(self, connection: sqlite3.Connection, sentences: Iterable[Words]) -> Iterator[tuple[Words, Vectors]]:
        for words in sentences:
            key = _key(words)
            for checksum, data in connection.execute("SELECT checksum, data FROM vectors WHERE sentence = ?", [key]):
                # SQLite notices damage to its own structures, but not to the bytes of a value.
                if isinstance(data, bytes) and zlib.crc32(key + data) == checksum:
                    yield words, np.frombuffer(data, dtype=np.float16).reshape(len(words), -1)
                else:
                    self.was_damaged = True

    def _delete_if_damaged(self, error: Exception) -> None:
        if getattr(error, "sqlite_errorcode", 0) & 0xFF not in _UNAVAILABLE:  # the low byte is the error's kind
            self.was_damaged = True
            with suppress(OSError):
                self._path.unlink()


def _key(words: Words) -> bytes:
    return hashlib.blake2b("\t".join(words).encode(), digest_size=16).digest()
