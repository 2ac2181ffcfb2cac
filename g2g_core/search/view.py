"""A server's view of one corpus, which all its visitors share: searches, and answers that last until it changes.

It leaves out the sentences that a blind audit hides, and so does every page that reads the corpus through it.
"""

import logging
import threading
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import takewhile
from typing import Any, NamedTuple, TypeVar, cast

from g2g_core.formats.disk_list import DiskList
from g2g_core.project.blind_audit import hidden_ids
from g2g_core.project.corpus import ChangeFeed, Entries, EntryCache, ProjectState
from g2g_core.project.layers import Entry
from g2g_core.project.project import Project
from g2g_core.search.hits import Filters, Hit, narrowed, search
from g2g_core.store import properties, sentences
from g2g_core.store.database import Transaction

Result = TypeVar("Result")
_SECONDS_BETWEEN_LOOKS = 2
_ANSWERS_KEPT = 4


class Inventory(NamedTuple):
    """The values that the corpus has, for a form to offer."""

    target_labels: list[str]
    source_labels: list[str]
    tags: list[str]
    annotators: list[str]


class _Values:
    """Collects an inventory. Another thread may ask for what it has so far."""

    def __init__(self) -> None:
        self._sets, self._lock = [set[str]() for _ in Inventory._fields], threading.Lock()

    def add(self, entries: Iterable[Entry]) -> "_Values":
        target_labels, source_labels, tags, annotators = self._sets
        for entry in entries:
            with self._lock:
                target_labels.update([arc.label for arc in entry.pair.target.arcs])
                source_labels.update([arc.label for arc in entry.pair.source.arcs])
                tags.update([word.upos for word in entry.pair.sentence.words])
                annotators.add(entry.author)
        return self

    def inventory(self, labels: Iterable[str] = (), authors: Iterable[str] = ()) -> Inventory:
        with self._lock:
            both = zip(self._sets, (labels, (), (), authors), strict=True)
            return Inventory(*(sorted(own.union(more) - {"", "_"}, key=str.casefold) for own, more in both))


def _visible(transaction: Transaction, ids: Iterable[int]) -> list[int]:
    hidden = hidden_ids(transaction)
    return [number for number in ids if number not in hidden]


class CorpusView:
    def __init__(self, project: Project) -> None:
        self.project = project
        self._cache, self._read_ahead = EntryCache(), _Values()
        self._answers = deque[tuple[object, Any]](maxlen=_ANSWERS_KEPT)
        self._closed = threading.Event()

    @property
    def fits_in_cache(self) -> bool:
        """Whether a page can afford to wait for a pass over all of it."""
        with self.project.database.reading() as transaction:
            return self._cache.has_room(transaction)

    def count_hidden(self) -> int:
        with self.project.database.reading() as transaction:
            return len(hidden_ids(transaction))

    def entries(self) -> Entries:
        """In corpus order, without the parallel set's examples that are not in the corpus."""
        with self.project.database.reading() as transaction:
            return Entries(self.project, _visible(transaction, sentences.corpus_ids(transaction)), cache=self._cache)

    def with_examples(self) -> Entries:
        with self.project.database.reading() as transaction:
            return Entries(self.project, _visible(transaction, sentences.versions(transaction)), cache=self._cache)

    def candidates(self, filters: Filters, pattern: str) -> list[int]:
        """The ids of the sentences that the database cannot rule out."""
        with self.project.database.reading() as transaction:
            return _visible(transaction, narrowed(transaction, filters, pattern))

    def find(self, filters: Filters, pattern: str = "", among: Sequence[int] | None = None) -> Sequence[Hit]:
        """In corpus order. `among` limits the search to some of the `candidates`."""
        with self.project.database.reading() as transaction:
            ids = _visible(transaction, narrowed(transaction, filters, pattern) if among is None else among)
        entries = Entries(self.project, ids, cache=self._cache)
        if pattern.strip():
            return search(filters.keep(entries), pattern, 0 if entries.are_cached else len(ids))
        if filters.labels or filters.text:  # the database has applied the other filters exactly
            entries = entries.only({entry.id for entry in filters.keep(entries)})
        return DiskList.view(Hit, entries)

    def worked_out(self, question: Hashable, work: Callable[[Entries], Result]) -> Result:
        """Call `work` on `with_examples`, unless the same question was answered since the last change."""
        with self.project.database.reading() as transaction:
            versions, guideline = sentences.versions(transaction), properties.GUIDELINE.get(transaction)
            ids = _visible(transaction, versions)
            key = question, ProjectState.of(transaction), guideline, hash((*versions.items(), *ids))
        for asked, answer in list(self._answers):
            if asked == key:
                return cast(Result, answer)
        self._answers.append((key, answer := work(Entries(self.project, ids, cache=self._cache))))
        return answer

    def labels_in_use(self) -> set[str]:
        def used(entries: Entries) -> set[str]:
            return {arc.label for entry in entries if entry.stored.in_corpus for arc in entry.pair.target.arcs}

        return self.worked_out("labels", used)

    def inventory(self) -> Inventory:
        """Of a corpus too large to wait for: the guideline's labels, and what `keep_fresh` has read so far."""
        if self.fits_in_cache:
            return self.worked_out("inventory", _Values().add).inventory()
        with self.project.database.reading() as transaction:
            return self._read_ahead.inventory(
                properties.GUIDELINE.get(transaction).names, sentences.authors(transaction)
            )

    def keep_fresh(self, then: Callable[[], object]) -> None:
        """Read the corpus in the background, now and after each change to many sentences, so that no page waits.

        `then` is called at the first pause in saving after each reading, since it would slow down a busy team.
        """
        threading.Thread(target=self._follow, args=[then], daemon=True).start()

    def close(self) -> None:
        """Stop keeping it fresh."""
        self._closed.set()

    def _follow(self, then: Callable[[], object]) -> None:
        feed, unread, is_due = ChangeFeed(self.project), set[str](), False
        while not self._closed.is_set():
            try:
                changes = feed.changes()
                if unread := (unread | changes) - {"revision"}:
                    if is_due := self.fits_in_cache:
                        self.inventory()
                    elif "source" in unread:
                        self._read_ahead.add(takewhile(lambda _: not self._closed.is_set(), self.entries()))
                    unread = set()
                if is_due and ("revision" not in changes or "source" in changes):
                    is_due = False
                    then()
            except Exception as error:  # a page that needs the same will report it
                logging.getLogger(__name__).warning("Reading ahead failed, and will be tried again: %s", error)
                self._closed.wait(_SECONDS_BETWEEN_LOOKS * 4)
            self._closed.wait(_SECONDS_BETWEEN_LOOKS)
