"""The changes that the editor sends, and the receipt that each gets.

Changes wait in browsers, which an upgrade does not reach: so a new field needs a default, and no field may be renamed.
"""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from g2g_core.graphs.document import Document, Token


class _Change(BaseModel, frozen=True):
    writer: str  # one opening of the editor
    number: int = Field(ge=0, lt=2**31)  # the writer's count of its changes
    sentence: int


class _GraphChange(_Change, frozen=True):
    """It holds the whole sentence, so a later one from the same writer stands in for an earlier one."""

    base: int | None = None  # the revision that the writer opened
    round: int | None = None  # the round whose graph it showed
    adjudicating: bool = False  # whether it showed the two sides of a conflict


class Draft(_GraphChange, frozen=True):
    kind: Literal["draft"] = "draft"
    document: Document


class Skip(_GraphChange, frozen=True):
    kind: Literal["skipped"] = "skipped"
    document: Document | None = None  # only if the graph was edited


class Spot(_GraphChange, frozen=True):
    kind: Literal["spot"] = "spot"
    document: Document
    settled: list[int] = []  # the words that the card pointed out, which a spot review checks
    heads: list[int] = []  # or else the heads whose arcs it confirms


class Accept(_GraphChange, frozen=True):
    kind: Literal["accepted"] = "accepted"
    document: Document


class NewComment(_Change, frozen=True):
    kind: Literal["comment"] = "comment"
    text: str
    about: str = ""  # an arc, described in words


class CommentChange(_Change, frozen=True):
    kind: Literal["comment change"] = "comment change"
    key: str  # the comment's writer and number
    text: str  # empty deletes it


class Flag(_Change, frozen=True):
    kind: Literal["flag"] = "flag"
    flagged: bool


class NewLabel(_Change, frozen=True):
    kind: Literal["label"] = "label"
    text: str
    definition: str = ""


class NewInLexicon(_Change, frozen=True):
    """A sense for a word or, with a label, a role for a sense."""

    kind: Literal["lexicon"] = "lexicon"
    word: Token
    text: str  # the sense's key
    label: str = ""


GraphChange = Draft | Skip | Spot | Accept
Change = Annotated[
    GraphChange | NewComment | CommentChange | Flag | NewLabel | NewInLexicon, Field(discriminator="kind")
]


class Receipt(BaseModel, frozen=True):
    outcome: Literal["saved", "conflict", "invalid", "error"]  # after an error the editor sends the change again
    revision: int | None = None
    message: str = ""
