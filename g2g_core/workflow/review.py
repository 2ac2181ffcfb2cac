"""Everything that the editor shows for a sentence."""

import threading
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from g2g_core.active.priority import DOUBTFUL, reason, word_doubts
from g2g_core.active.rivals import rivals
from g2g_core.graphs.diff import describe_arc
from g2g_core.graphs.document import to_document
from g2g_core.graphs.graph import ROOT, Arc
from g2g_core.graphs.guideline import Rules
from g2g_core.graphs.prediction import Prediction
from g2g_core.graphs.sentence import Sentence
from g2g_core.store import rounds, sentences
from g2g_core.store.database import Transaction
from g2g_core.workflow.corpus import CorpusView
from g2g_core.workflow.project import Entry, Project
from g2g_core.workflow.rounds import Report

_EXAMPLES = 3
_EXAMPLE_MARGIN = 2  # words on either side


class Queue(NamedTuple):
    """Some sentences to go through in turn, instead of the most doubtful first."""

    title: str
    ids: Sequence[int]
    marked: dict[int, list[int]]  # the words to point out in each
    about_disputes: bool = False


def queue_of(project: Project, title: str, disputed: Collection[int]) -> Queue:
    """Those of the sentences that nobody has accepted, the most doubtful first."""
    wanted = set(disputed)
    with project.database.reading() as transaction:
        return Queue(
            title, [number for number in sentences.open_by_priority(transaction) if number in wanted], {}, True
        )


def disputed_queue(project: Project, label: str) -> Queue:
    with project.database.reading() as transaction:
        disputed = rounds.disputed_in(transaction, rounds.newest_published(transaction), label)
    return queue_of(project, f"Disputed: {label}", disputed)


def upcoming(project: Project, queue: Queue | None, after: int | None, count: int) -> list[int]:
    if queue:
        start = queue.ids.index(after) + 1 if after in queue.ids else 0
        return list(queue.ids[start : start + count])
    with project.database.reading() as transaction:
        return [number for number in sentences.queue(transaction, count + 1) if number != after][:count]


class Desk:
    """Prepares sentences for the editor, keeping what stays the same from one to the next."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self._agreement: dict[int | None, dict[str, float]] = {}

    def cards(self, ids: Collection[int]) -> list[dict[str, Any]]:
        rules = self.project.guideline.rules
        with self.project.database.reading() as transaction:
            around = {number + step for number in ids for step in (-1, 0, 1) if 0 < number < 2**31 - 1}
            entries = {entry.id: entry for entry in self.project.entries(sentences.by_ids(transaction, around))}
            return [self._card(transaction, entries[number], entries, rules) for number in ids if number in entries]

    def queue_line(self, queue: Queue | None, current: int | None) -> str:
        if queue:
            place = f"{queue.ids.index(current) + 1} of " if current in queue.ids else ""
            return f"{queue.title} ({place}{len(queue.ids):,})"
        with self.project.database.reading() as transaction:
            return f"Most doubtful first, {sentences.count_open(transaction):,} left"

    def _card(self, transaction: Transaction, entry: Entry, entries: dict[int, Entry], rules: Rules) -> dict[str, Any]:
        stored, sentence = entry.stored, entry.pair.sentence
        neighbours = [entries.get(entry.id + step) for step in (-1, 1)]
        card = {
            "id": entry.id,
            "name": entry.name,
            "status": stored.status,
            "author": entry.author,
            "revision": entry.revision_id,
            "round": stored.round_id,
            "flagged": stored.flagged,
            "rightToLeft": sentence.is_right_to_left(),
            "document": to_document(entry.pair).model_dump(),
            "neighbours": [
                {"id": other.id, "text": other.pair.sentence.text}
                if other and other.stored.document == stored.document and other.stored.in_corpus
                else None
                for other in neighbours
            ],
            "comments": [comment._asdict() for comment in sentences.comments_on(transaction, entry.id)],
            "reason": "",
            "disputed": [],
            "proposed": [],
            "doubtful": [],
            "rivals": {},
            "options": [],
        }
        prediction = rounds.prediction(transaction, stored.round_id, entry.id)
        if prediction and sentence.forms == self.project.imported_pair(stored.conllu).sentence.forms:
            card |= _doubts(prediction, self._round_agreement(transaction, stored.round_id), rules)
        return card

    def _round_agreement(self, transaction: Transaction, round_id: int | None) -> dict[str, float]:
        if round_id not in self._agreement:
            self._agreement[round_id] = Report.model_validate(rounds.report(transaction, round_id)).agreement
        return self._agreement[round_id]


def _doubts(prediction: Prediction, agreement: dict[str, float], rules: Rules) -> dict[str, Any]:
    doubts = dict(enumerate(word_doubts(prediction, agreement), 1))
    members = [set(graph) for graph in prediction.members.values()]
    disputed_words = prediction.disputed_words()
    joined = {arc[:2] for arc in prediction.graph}
    return {
        # Arcs that one parser has where the committee has none.
        "proposed": [
            {"arc": arc, "parser": name}
            for name, graph in prediction.members.items()
            for arc in graph
            if arc[:2] not in joined
        ],
        "reason": reason(prediction, agreement),
        "disputed": [
            arc
            for arc in prediction.graph
            if arc.dependent in disputed_words and not all(arc in arcs for arcs in members)
        ],
        "doubtful": sorted((node for node in doubts if doubts[node] >= DOUBTFUL), key=lambda node: -doubts[node]),
        "options": [option[:4] for option in prediction.options],
        "rivals": {node: [rival._asdict() for rival in found] for node, found in rivals(prediction, rules).items()},
    }


class LabelUsage:
    """How the accepted sentences use each label: examples, and counts for ranking labels where no parser has."""

    def __init__(self, project: Project) -> None:
        self._view = CorpusView(project, parallel_only=True)
        self._counted: dict[int, Entry] = {}
        self._counts = defaultdict[str, Counter[str]](Counter)
        self._examples = defaultdict[str, list[str]](list)
        self._lock = threading.Lock()

    def accepted(self) -> list[Entry]:
        return self._view.entries()

    def current(self) -> dict[str, Any]:
        with self._lock:
            entries = {entry.id: entry for entry in self.accepted()}
            if any(entries.get(number) is not entry for number, entry in self._counted.items()):
                self._counted, self._counts, self._examples = {}, defaultdict(Counter), defaultdict(list)
            for number in sorted(entries.keys() - self._counted.keys()):
                self._count(entries[number])
            self._counted = entries
            return {
                "counts": {key: dict(counts) for key, counts in self._counts.items()},
                "examples": {label: examples[::-1] for label, examples in self._examples.items()},
            }

    def _count(self, entry: Entry) -> None:
        sentence = entry.pair.sentence
        for arc in entry.pair.target:
            if arc.head != ROOT:
                self._counts[f"{sentence.word(arc.head).pos} {sentence.word(arc.dependent).pos}"][arc.label] += 1
                self._counts[""][arc.label] += 1
            examples = self._examples[arc.label]
            if len(examples) < _EXAMPLES or (entry.stored.revision and entry.stored.revision.origin == "editor"):
                examples[:] = [*examples, _example(sentence, arc)][-_EXAMPLES:]


def _example(sentence: Sentence, arc: Arc) -> str:
    ends = [node for node in (arc.head, arc.dependent) if 0 < node <= len(sentence.words)] or [1]
    shown = [
        node for node in range(1, len(sentence.words) + 1) if any(abs(node - end) <= _EXAMPLE_MARGIN for end in ends)
    ]
    words = [("" if node - 1 in shown or node == shown[0] else "… ") + sentence.word(node).form for node in shown]
    return f"“{' '.join(words)}”: {describe_arc(sentence, arc).removesuffix(' ' + arc.label)}"
