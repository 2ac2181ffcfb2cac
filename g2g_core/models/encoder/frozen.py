"""Word vectors from the first layers of a frozen encoder, behind a cache. It runs in int8 on a CPU, or on a GPU."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import torch

from g2g_core.models.config import Progress, no_progress
from g2g_core.models.encoder.cache import VectorCache, Vectors, Words
from g2g_core.models.encoder.threads import in_threads
from g2g_core.models.encoder.transformer import Encoder, Window

_BATCH_PIECES, _BATCH_PIECES_ON_GPU = 192, 2048
_VERSION = 2  # raise it when the vectors of a sentence would change


def gpu() -> torch.device | None:
    return torch.device("cuda") if torch.cuda.is_available() else None


class FrozenEncoder:
    side_by_side = staticmethod(in_threads)  # parsers that read these vectors are small: each gets a core of its own

    def __init__(self, name: str, *, layers: int | None, cache: Path | None) -> None:
        self._name, self._layers, self._gpu = name, layers, gpu()
        # A model in a folder may be replaced under the same name.
        files = [(path.name, path.stat().st_mtime_ns) for path in sorted(Path(name).glob("*.safetensors"))]
        key = hashlib.sha256(repr((_VERSION, name, layers, files)).encode()).hexdigest()[:16]
        self._cache = VectorCache(cache / f"{key}{'-gpu' if self._gpu else ''}.sqlite") if cache else None

    @cached_property
    def _encoder(self) -> Encoder:
        """Loaded only when a sentence is not in the cache."""
        from g2g_core.models.encoder.int8 import quantise  # slow to import

        encoder = Encoder(self._name, layers=self._layers).eval()
        if self._gpu:
            return encoder.to(self._gpu)
        quantise(encoder)
        return encoder

    def vectors(self, sentences: Sequence[Words], progress: Progress = no_progress) -> list[Vectors]:
        """[words, width] for each sentence. Only those that the cache lacks are encoded."""
        if not self._cache:
            return self._encode(sentences, progress)
        distinct = dict.fromkeys(sentences)
        known = self._cache.get(distinct)
        if missing := [words for words in distinct if words not in known]:
            progress("Rebuilding a damaged vector cache" if self._cache.was_damaged else "Loading the encoder", 0)
            new = dict(zip(missing, self._encode(missing, progress), strict=True))
            self._cache.add(new)
            known |= new
        return [known[words] for words in sentences]

    def _batch_size(self, length: int) -> int:
        return max(1, (_BATCH_PIECES_ON_GPU if self._gpu else _BATCH_PIECES) // length)

    def _encode(self, sentences: Sequence[Words], progress: Progress) -> list[Vectors]:
        encoder = self._encoder
        windows = encoder.windows(sentences)
        # Windows of one length go together: no work is spent on padding, and none can affect a vector.
        by_length = defaultdict[int, list[tuple[int, int]]](list)
        for sentence, parts in enumerate(windows):
            for part, window in enumerate(parts):
                by_length[len(window.pieces)].append((sentence, part))
        batches = [
            places[start : start + size]
            for length, places in sorted(by_length.items(), reverse=True)
            for size in [self._batch_size(length)]
            for start in range(0, len(places), size)
        ]

        def encode(places: list[tuple[int, int]]) -> list[Vectors]:
            batch: list[Window] = [windows[sentence][part] for sentence, part in places]
            if self._gpu:  # it chooses how to add up by the batch's shape, so a length has only one shape
                batch += batch[:1] * (self._batch_size(len(batch[0].pieces)) - len(batch))
            with torch.inference_mode():
                vectors = encoder(batch, mix_layers=True).half()
            each = vectors.split([len(window.piece_counts) for window in batch])
            return [words.numpy() for words in each[: len(places)]]

        encoded: dict[tuple[int, int], Vectors] = {}
        total = sum(map(len, windows))
        for places, vectors in zip(batches, (map if self._gpu else in_threads)(encode, batches), strict=True):
            encoded.update(zip(places, vectors, strict=True))
            progress("Reading sentences with the encoder", len(encoded) / total)
        return [
            np.concatenate([encoded.pop((sentence, part)) for part in range(len(parts))])
            for sentence, parts in enumerate(windows)
        ]
