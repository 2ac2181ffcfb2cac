"""What the editor and the page send each other. `types.d.ts` is generated from these."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from g2g_core.graphs.comment_lines import FIXED
from g2g_core.graphs.document import BREAKS, FEATURE, Document
from g2g_core.graphs.guideline import Guideline
from g2g_core.graphs.sentence import Layer
from g2g_core.graphs.validation import Rulebook
from g2g_core.review.cards import Card
from g2g_core.review.changes import Change, Receipt
from g2g_core.review.evidence import Evidence
from g2g_core.review.tagsets import Tagset

# One that cannot be read stays as it came and gets an error, so that it does not hold up the others.
SentChange = Annotated[Change | dict[str, Any], Field(union_mode="left_to_right")]


Panel = Literal["", "history", "segmentation", "picture", "parsers", "why"]  # what the page shows below the editor


class Message(BaseModel, frozen=True):
    project: str
    visit: str
    tick: str  # which the answer repeats
    queue: str = ""
    current: int | None
    trail: list[int] = []  # the last few sentences before it
    accepted: int | None  # the last sentence that was
    panel: Panel = ""
    word: int = 0  # the selected one
    seeking: str = ""  # the id or number of a sentence to go to
    changes: list[SentChange]  # all that have no receipt yet


@dataclass(frozen=True)
class Restore:
    """A version from the history. The editor applies it as an edit, to be saved and undone like any other."""

    nonce: str
    sentence: int
    document: Document


@dataclass(frozen=True)
class Found:
    """The answer to `Message.seeking`."""

    asked: str
    id: int | None


@dataclass(frozen=True)
class Spelling:
    """Regular expressions, with which the editor refuses what the server would."""

    breaks: str = BREAKS.pattern
    feature: str = FEATURE.pattern
    fixed_comment: str = FIXED.pattern


@dataclass(frozen=True, kw_only=True)
class PageData:
    project: str
    session: str  # another one means that the server has forgotten the visit
    visit: str
    tick: str | None
    author: str
    in_team: bool
    may_add_labels: bool
    source_layer: Layer
    guideline: Guideline
    rulebook: Rulebook
    role_labels: list[str]  # that a sense takes only if the lexicon lists them for it
    lists_senses: bool  # whether the lexicon has any
    by_head: bool  # whether the queue is one of heads' cards
    usage: str  # a Usage as JSON, which Streamlit would otherwise encode and sort twice
    tagset: Tagset
    spelling: Spelling = Spelling()
    queue: str  # its name; the main one has none
    place: str
    current: int | None
    upcoming: list[int]
    cards: list[Card]
    evidence: list[Evidence]  # of the current sentence
    receipts: dict[str, Receipt]
    restore: Restore | None
    found: Found | None
    panel: Panel  # that is open when a visit begins
