"""Chooses what a language model is asked, and what it may see while it answers."""

import hashlib
import string
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from g2g_core.formats.disk_list import chunks
from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.guideline import Guideline
from g2g_core.graphs.lexicon import NO_LEXICON, Lexicon
from g2g_core.graphs.pair import Pair
from g2g_core.graphs.prediction import Prediction
from g2g_core.llm.prompts import Examples, Style, opening, question_text
from g2g_core.project.project import Project
from g2g_core.store import audits, language_models, opinions, predictions, rounds, sentences
from g2g_core.store.database import Transaction
from g2g_core.store.questions import Question
from g2g_core.store.renames import RenameLog

USUAL = Style()
# A model that lets the draft stand has confirmed the words below this confidence, even those that were not pointed out.
# On validation data, retrained parsers changed them for the worse. The surer words stay the parsers'.
_SURE = 0.9
_READ_AT_A_TIME = 200
_BYTES_IN_TOKEN = 2.0  # RoBERTa's tokenizer has 2.1 and SmolLM2's 1.9, since questions are full of numbers and marks


class Worded(NamedTuple):
    question: Question
    text: str


def estimated_tokens(text: str) -> int:
    return round(len(text.encode()) / _BYTES_IN_TOKEN)


def round_to_ask_about(project: Project) -> int:
    with project.database.reading() as transaction:
        shown = rounds.newest_published(transaction)
    if not shown or project.report(shown).quick:
        raise G2GError("A language model answers what a full round's parsers doubt. Train a round first.")
    return shown


def question_about(
    project: Project, number: int, pair: Pair, draft: Prediction, labelled: float, style: Style
) -> Question:
    """Its code depends on all that a reply is read against, so no reply fits another draft or another project."""
    words = tuple(word for word, chance in enumerate(draft.confidence, 1) if chance < max(style.doubt, _SURE))
    about = project.uid, number, pair.sentence.token_hash, sorted(map(tuple, draft.graph.parts)), words
    check = "".join(string.ascii_lowercase[byte % 26] for byte in hashlib.blake2b(repr(about).encode()).digest()[:3])
    bare = Prediction(draft.graph, draft.confidence, options=tuple(one._replace(by_member=()) for one in draft.options))
    return Question(f"{number}-{check}", number, pair.sentence.token_hash, bare, words, labelled)


def open_ids(transaction: Transaction, name: str | None) -> list[int]:
    """The sentences that nobody has worked on and this model has not answered, in the order of the review queue.

    With no name, those that no model which counts has answered.
    """
    known = language_models.by_name(transaction)
    names = [name] if name else [other for other, model in known.items() if model.counts]
    free = set(sentences.untouched(transaction)) - set(audits.in_open_audit(transaction))
    free = free.difference(*(opinions.sentences_of(transaction, other) for other in names))
    return [number for number in sentences.open_by_priority(transaction) if number in free]


def questions_on(project: Project, ids: Iterable[int], style: Style = USUAL) -> Iterator[tuple[Question, Pair]]:
    """For those of the sentences that have a doubtful word. The draft is the round's graph, before any rule."""
    for chunk in chunks(ids, _READ_AT_A_TIME):
        with project.database.reading() as transaction:
            drafts, labelled = predictions.shown_for(transaction, chunk), RenameLog(transaction).last_moment
            texts = list(sentences.imported_texts(transaction, chunk))
        for number, text, _ in texts:
            if (draft := drafts.get(number)) and not draft.start and min(draft.confidence) < style.doubt:
                pair = project.imported_pair(text)
                yield question_about(project, number, pair, draft, labelled, style), pair


def decided_examples(project: Project, without: Collection[int] = ()) -> Examples:
    """The gold that a model may see: none of the open audit, the held-out sentences, `without`, or their duplicates.

    The held-out sentences are kept from it so that they can still measure parsers which have learned from it.
    """
    with project.database.reading() as transaction:
        hidden = {*without, *audits.in_open_audit(transaction)}
        stored = {one.id: one for one in (*sentences.parallel_set(transaction), *sentences.partly_settled(transaction))}
    entries = project.entries(stored.values())
    secret = {entry.pair.sentence.forms for entry in entries if entry.id in hidden or entry.stored.held_out}
    decided = {}
    for entry in entries:
        gold = [word for word, made_by in enumerate(entry.provenance, 1) if made_by.is_gold]
        if gold and entry.pair.sentence.forms not in secret:
            decided[entry.id] = entry.pair if len(gold) == entry.pair.sentence.size else entry.pair.known_only_at(gold)
    return Examples(decided)


@dataclass(frozen=True)
class Wording:
    """Words the questions of one run."""

    guideline: Guideline
    examples: Examples
    style: Style = USUAL
    lexicon: Lexicon = NO_LEXICON

    @classmethod
    def of(cls, project: Project, without: Collection[int] = (), style: Style = USUAL) -> "Wording":
        return cls(project.guideline, decided_examples(project, without), style, project.lexicon)

    @property
    def opening(self) -> str:
        return opening(self.guideline, self.examples, self.style, self.lexicon)

    def worded(self, found: Iterable[tuple[Question, Pair]]) -> Iterator[Worded]:
        return (Worded(one, question_text(one, pair, self.examples, self.style, self.lexicon)) for one, pair in found)
