"""Better graphs to start from than the shown round has. They are offered in Review, and nothing else sees them."""

import threading
from collections.abc import Collection
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from g2g_core.graphs.graph import Graph, changed_nodes
from g2g_core.graphs.guideline import Guideline
from g2g_core.graphs.pair import Pair
from g2g_core.graphs.prediction import Prediction
from g2g_core.models.linear.between_rounds import Learner
from g2g_core.project.layers import Entry
from g2g_core.project.project import Project
from g2g_core.store import audits, predictions, properties, revisions, rounds, sentences
from g2g_core.store.database import Transaction

_MOST_AT_ONCE = 200  # of the newest sentences, after a start or an import: a save waits while they are learned


class Suggestion(NamedTuple):
    prediction: Prediction
    origin: str  # to follow “Suggested by”


class Suggester:
    def __init__(self, project: Project) -> None:
        self._project, self._lock = project, threading.Lock()
        self._basis: object = None
        self._learner, self._learned, self._last_revision = Learner(), dict[int, Pair](), 0
        self._remembered = lru_cache(maxsize=200)(self._revised)

    def suggestions(
        self, transaction: Transaction, entries: Collection[Entry], shown: dict[int, Prediction], guideline: Guideline
    ) -> dict[int, Suggestion]:
        """For those that nobody has begun. An audit and double annotation must see the round's own graphs."""
        audited, round_id = audits.in_open_audit(transaction), rounds.newest_published(transaction)
        free = {
            entry.id: entry
            for entry in entries
            if entry.stored.status in ("unreviewed", "skipped") and entry.id in shown and entry.id not in audited
            if not entry.stored.twice and not (entry.stored.revision and entry.stored.revision.target is not None)
        }
        last, coming = rounds.last(transaction), dict[int, Prediction]()
        if last.finished is None and properties.COMING_ROUND.get(transaction) == last.id:
            coming = predictions.of_sentences(transaction, last.id, free)
        found = {}
        with self._lock:
            self._catch_up(transaction, round_id, audited)
            for number, entry in free.items():
                own = shown[number]
                if number in coming:
                    found[number] = Suggestion(coming[number], f"round {last.id}, which is still running")
                elif not own.start and entry.stored.round_id == round_id:
                    graph = self._remembered(entry.pair, own, guideline)
                    found[number] = Suggestion(replace(own, graph=graph), "recent corrections")
        return {key: one for key, one in found.items() if changed_nodes(one.prediction.graph, shown[key].graph)}

    def _revised(self, pair: Pair, guess: Prediction, guideline: Guideline) -> Graph:
        return self._learner.revised(pair, guess, guideline)

    def _catch_up(self, transaction: Transaction, shown: int, audited: Collection[int]) -> None:
        """What was learned cannot be taken out again, so a decision that is taken back means starting afresh."""
        basis = shown, properties.SOURCE_VERSION.get(transaction), frozenset(audited)
        decided, last = self._decided_after(transaction, self._last_revision) if basis == self._basis else ({}, 0)
        if basis != self._basis or any(self._learned.get(number, pair) != pair for number, pair in decided.items()):
            self._basis, self._learner, self._learned = basis, Learner(), {}
            self._remembered.cache_clear()
            decided, last = self._decided_after(transaction, 0)
        self._last_revision = last
        new = {key: pair for key, pair in decided.items() if pair and key not in audited and key not in self._learned}
        guesses = predictions.of_sentences(transaction, shown, new) if new else {}
        for number, pair in new.items():
            if number in guesses and not guesses[number].start:  # a round has no guess for what it has learned
                self._learner.learn(pair, guesses[number])
                self._learned[number] = pair
                self._remembered.cache_clear()

    def _decided_after(self, transaction: Transaction, revision_id: int) -> tuple[dict[int, Pair | None], int]:
        """The sentences with a later revision, oldest first, and the last revision."""
        made = revisions.made_after(transaction, revision_id)
        ids = list(dict.fromkeys(made[key] for key in sorted(made, reverse=True)))
        decided: dict[int, Pair | None] = dict.fromkeys(reversed(ids))
        for entry in self._project.each_entry(sentences.by_ids(transaction, ids[:_MOST_AT_ONCE])):
            sentence = entry.pair.sentence
            if sentence.token_hash == entry.stored.token_hash and not sentence.empty_nodes and entry.stored.in_corpus:
                checked = [word for word, made_by in enumerate(entry.provenance, 1) if made_by.is_gold]
                decided[entry.id] = entry.pair.known_only_at(checked) if checked else None
        return decided, max(made, default=revision_id)
