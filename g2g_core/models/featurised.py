"""A sentence with all the numbers that members make of it and no training changes, and how those are kept."""

import json
from typing import Any

import numpy as np

from g2g_core.graphs.graph import Arc, Graph
from g2g_core.graphs.pair import Pair
from g2g_core.graphs.sentence import EmptyNode, Layer, MultiwordToken, Sentence, Word
from g2g_core.models.features import HashedFeatures, cut
from g2g_core.models.linear.features import HashedWords

VERSION = 1  # raise it when the bytes of a sentence would change


class Featurised(Pair):
    """Only `from_bytes` gives it numbers, so a changed copy never has outdated ones."""

    numbers: tuple[HashedFeatures, HashedWords] | None = None


def hashed_features(pair: Pair) -> HashedFeatures:
    return pair.numbers[0] if isinstance(pair, Featurised) and pair.numbers else HashedFeatures.of(pair)


def hashed_words(pair: Pair) -> HashedWords:
    return pair.numbers[1] if isinstance(pair, Featurised) and pair.numbers else HashedWords.of(pair)


def to_bytes(pair: Pair) -> bytes:
    """A line of JSON, and then the arrays. No pickle: a project's folder may come from someone else."""
    one, arrays = pair.sentence, (*HashedFeatures.of(pair), *HashedWords.of(pair))
    nodes = one.words, one.tree.arcs, one.graph.arcs, one.empty_nodes, one.multiword_tokens
    rest = one.comments, one.before, one.after, one.columns, one.file, one.line, one.format
    line = json.dumps([nodes, rest, [(array.size, array.shape) for array in arrays]], separators=(",", ":"))
    return b"".join([line.encode(), b"\n", *(array.astype("<i8").tobytes() for array in arrays)])


def from_bytes(data: bytes, source: Layer) -> Pair:
    line, _, numbers = data.partition(b"\n")
    (words, tree, graph, empty, ranges), (comments, before, after, columns, file, at, form), shapes = json.loads(line)
    sentence = Sentence(
        words=tuple(map(_word, words)),
        tree=Graph(tuple(map(Arc._make, tree))),
        graph=Graph(tuple(map(Arc._make, graph))),
        empty_nodes=tuple(EmptyNode(place, _word(word)) for place, word in empty),
        multiword_tokens=tuple(MultiwordToken(first, last, _word(word)) for first, last, word in ranges),
        comments=tuple(comments),
        before=tuple(before),
        after=tuple(after),
        columns=tuple(columns),
        file=file,
        line=at,
        format=form,
    )
    parts = cut(np.frombuffer(numbers, dtype="<i8"), [size for size, _ in shapes])
    arrays = [part.reshape(shape) for part, (_, shape) in zip(parts, shapes, strict=True)]
    pair = Featurised(sentence, sentence.layer(source))
    vars(pair)["numbers"] = HashedFeatures(*arrays[:3]), HashedWords(*arrays[3:])
    return pair


def _word(fields: list[Any]) -> Word:
    fields[-1] = tuple(map(tuple, fields[-1])) if fields[-1] else ()
    return Word._make(fields)
