"""The records that the store takes and gives."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from g2g_core.formats import conllu
from g2g_core.graphs.graph import Arc, Graph
from g2g_core.graphs.prediction import Start
from g2g_core.graphs.sentence import Sentence

RevisionStatus = Literal["draft", "skipped", "spot", "accepted", "approved"]
# A retired sentence was split, joined or removed.
Status = Literal["unreviewed", "draft", "skipped", "conflict", "accepted", "approved", "retired"]
Origin = Literal["parallel set", "editor", "agreement", "adjudication", "import", "model"]
ResegmentationKind = Literal["split", "join", "removal"]
BulkKind = Literal[
    "rewrite",
    "addition",
    "new release",
    "import",
    "rename",
    "merge",
    "deletion",
    "decision",
    "undo",
    ResegmentationKind,
]
ProvenanceKind = Literal["round", "rule", "given file", "person", "two people"]
OF_PEOPLE: tuple[ProvenanceKind, ...] = ("given file", "person", "two people")  # the others are rounds' and rules'
OF_LABELS: tuple[BulkKind, ...] = ("rename", "merge", "deletion")
RESEGMENTATIONS: tuple[ResegmentationKind, ...] = ("split", "join", "removal")
OPEN: tuple[Status, ...] = ("unreviewed", "draft", "skipped")
TRAINED_ON: tuple[Status, ...] = ("accepted", "approved")


def kind_title(kind: BulkKind) -> str:
    """What people call it. On screen, a release is only what they publish."""
    return "source update" if kind == "new release" else kind


def graph_from_json(arcs: Iterable[Iterable[Any]]) -> Graph:
    return Graph(tuple(map(Arc._make, arcs)))


class Text(NamedTuple):
    """One version of a sentence's source, as CoNLL-U."""

    token_hash: str
    conllu: str

    @classmethod
    def of(cls, sentence: Sentence) -> "Text":
        return cls(sentence.token_hash, conllu.serialize([sentence]))

    @property
    def source_version(self) -> str:
        """Unlike the token hash, it also changes with a tag or a source arc."""
        return hashlib.blake2b(self.conllu.encode(), digest_size=8).hexdigest()


class Cause(NamedTuple):
    """The bulk change that made a revision."""

    change_id: int
    kind: BulkKind
    author: str

    def __str__(self) -> str:
        return f"{self.author}'s {kind_title(self.kind)}"

    @property
    def writer(self) -> str:
        """Of the revisions and comments that it makes."""
        return f"bulk-{self.change_id}"


class DatedArc(NamedTuple):
    """An arc with the label that it had at some moment: see `renames.py`."""

    head: int
    dependent: int
    label: str
    moment: float


class Mark(NamedTuple):
    """The stored provenance of one word's arcs."""

    word: int
    kind: ProvenanceKind
    name: str
    checked: bool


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
    cause: Cause | None = None
    token_hash: str = ""
    source_version: str = ""
    conllu: str | None = None
    target: Graph | None
    settled: tuple[int, ...] | None = None
    held: tuple[int, ...] = ()
    marks: tuple[Mark, ...] = ()
    heads: tuple[Mark, ...] = ()
    earlier_labels: tuple[DatedArc, ...] = ()
    writer: str
    number: int = 0
    refused: bool = False
    private: bool = False

    @property
    def change_id(self) -> int:
        """The bulk change that wrote it, or 0. An import's revisions have no `cause`, being their authors' own work."""
        if self.cause:
            return self.cause.change_id
        kind, _, number = self.writer.partition("-")
        return int(number) if kind == "bulk" and number.isdecimal() else 0

    @property
    def is_whole(self) -> bool:
        """Whether it holds every word's arcs, so that rounds and rules change none."""
        return self.target is not None and self.settled is None

    @property
    def fixed_words(self) -> set[int]:
        """The words whose arcs were checked, edited or rewritten. One that is not whole holds only these."""
        return {*(self.settled or ()), *self.held, *(mark.word for mark in self.marks if mark.kind in OF_PEOPLE)}

    @property
    def fixed_heads(self) -> set[int]:
        """The heads whose card was confirmed. It holds all their arcs, also if one has been edited since."""
        return {mark.word for mark in self.heads}

    @property
    def sentence_status(self) -> Status:
        """Work on single words leaves the sentence unreviewed, unless one has an edit that nobody has checked."""
        if self.status not in ("draft", "spot"):
            return self.status
        # Confirming a card checks the edits on it, though not the other arcs of their words.
        marks = self.heads if self.heads and self.status == "spot" else (*self.marks, *self.heads)
        is_unfinished = any(mark.kind in OF_PEOPLE and not mark.checked for mark in marks)
        return "draft" if is_unfinished or (self.is_whole and self.status == "draft") else "unreviewed"


class Step(NamedTuple):
    """A revision without its graph."""

    id: int
    sentence_id: int
    author: str
    created: float
    status: RevisionStatus
    settled: list[int] | None
    words: int


class StoredSentence(NamedTuple):
    """A row of `tables.sentences`, with its shown round's graph and its current revision."""

    id: int
    name: str
    document: str
    conllu: str
    in_corpus: bool
    held_out: bool
    flagged: bool
    twice: bool
    position: int
    file: str
    status: Status
    round_id: int | None
    token_hash: str
    earlier: tuple[Text, ...]
    predicted: Graph
    revision: Revision | None
    start: Start | None = None  # what the first conversion gave it, if no model made that
    advised: tuple[tuple[int, str], ...] = ()  # the words of `predicted` that an opinion made, each with its name

    @property
    def revision_id(self) -> int | None:
        return self.revision.id if self.revision else None

    @property
    def status_of_work(self) -> Status:
        """Its status, were it neither in conflict nor retired."""
        return self.revision.sentence_status if self.revision else "unreviewed"

    @property
    def version(self) -> tuple[Any, ...]:
        """As `sentences.versions` gives it."""
        return self.revision_id, self.round_id, self.flagged, self.status

    @property
    def text(self) -> Text:
        return Text(self.token_hash, self.conllu)

    def text_in(self, source_version: str) -> Text | None:
        return next((text for text in (self.text, *self.earlier) if text.source_version == source_version), None)

    def text_with(self, token_hash: str) -> Text | None:
        """The newest text that has these words."""
        return next((text for text in (self.text, *self.earlier[::-1]) if text.token_hash == token_hash), None)

    @property
    def has_work(self) -> bool:
        """Whether a person or a given file has made any of it."""
        return self.revision is not None and self.revision.origin != "model"


class Outline(NamedTuple):
    """What is needed to recognise a sentence in a file."""

    id: int
    name: str
    file: str
    token_hash: str
    in_corpus: bool


class NewSentence(NamedTuple):
    id: int
    name: str
    document: str
    file: str
    conllu: str
    token_hash: str
    in_corpus: bool


class Comment(NamedTuple):
    sentence_id: int
    author: str
    created: float
    about: str
    text: str
    writer: str
    number: int
    resolved: bool = False
