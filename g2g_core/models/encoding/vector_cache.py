"""Each sentence's word vectors, on disk."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from g2g_core.models.encoding.shards import Shards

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
