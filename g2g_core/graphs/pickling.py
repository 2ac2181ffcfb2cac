"""Pickle sentences and graphs in half the time: pickle is slow at named tuples, so they go as plain ones."""

import copyreg
import pickle
from dataclasses import fields
from itertools import repeat
from typing import Any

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
