"""What the store takes and gives."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from g2g_core.graphs.graph import Arc, Graph
from g2g_core.graphs.prediction import Prediction

RevisionStatus = Literal["draft", "skipped", "accepted", "approved"]
Status = Literal["unreviewed", "draft", "skipped", "accepted", "approved"]
Origin = Literal["parallel set", "editor", "rewrite", "undo"]
OPEN: tuple[Status, ...] = ("unreviewed", "draft", "skipped")
TRAINED_ON: tuple[Status, ...] = ("accepted", "approved")


def graph_from_json(arcs: Iterable[Iterable[Any]]) -> Graph:
    return Graph(tuple(map(Arc._make, arcs)))


@dataclass(frozen=True, slots=True, kw_only=True)
class Revision:
    """See `tables.revisions` for the fields."""

    id: int = 0  # given by the store
    sentence_id: int
    parent_id: int | None = None
    round_id: int | None = None
    author: str
    created: float
    status: RevisionStatus
    origin: Origin
    conllu: str | None = None
    target: Graph | None
    settled: tuple[int, ...] | None = None
    writer: str
    number: int = 0
    refused: bool = False

    @property
    def sentence_status(self) -> Status:
        """A draft in which nobody has seen the whole graph leaves the sentence unreviewed."""
        partial = self.target is None or self.settled is not None
        return "unreviewed" if self.status == "draft" and partial else self.status


class StoredSentence(NamedTuple):
    id: int
    name: str
    document: str
    conllu: str
    in_corpus: bool
    held_out: bool
    flagged: bool
    status: Status
    round_id: int | None
    predicted: Graph
    revision: Revision | None


class NewSentence(NamedTuple):
    id: int
    name: str
    document: str
    file: str
    conllu: str
    words: int
    in_corpus: bool


class Ranked(NamedTuple):
    sentence_id: int
    prediction: Prediction
    priority: float


class Round(NamedTuple):
    id: int
    state: Literal["waiting", "running", "published", "failed"]
    step: str
    progress: float
    started: float
    finished: float | None
    error: str
    report: dict[str, Any]


class Comment(NamedTuple):
    sentence_id: int
    author: str
    created: float
    about: str
    text: str
    writer: str
    number: int
