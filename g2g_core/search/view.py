"""The project's sentences, for browsing and search.

A corpus of a usual size is kept in memory, and only what has changed is read again. A larger one stays in the
database.
"""

import logging
import threading
from collections import deque
from collections.abc import Callable, Collection, Hashable, Sequence
from typing import Any, NamedTuple, TypeVar, cast

from g2g_core.formats import disk_list
from g2g_core.project.corpus import StoredEntries
from g2g_core.project.project import Entry, Project
from g2g_core.search.hits import Filters, Hit, narrowed, search
from g2g_core.store import properties, revisions, rounds, rule_sets, sentences
from g2g_core.store import sentences as candidates

Result = TypeVar("Result")
_SECONDS_BETWEEN_LOOKS = 2
_ANSWERS_KEPT = 3


class Inventory(NamedTuple):
    """What the corpus has, for choosing among."""

    target_labels: list[str]
    source_labels: list[str]
    tags: list[str]
    annotators: list[str]


class CorpusView:
    def __init__(self, project: Project) -> None:
        self.project = project
        self._versions: dict[int, tuple[Any, ...]] = {}
        self._source: str | None = None
        self._ruling: object = None  # what the rules' results depend on
        self._entries: dict[int, Entry] = {}
        self._seen: tuple[set[str], ...] = (set(), set(), set(), set())  # as in Inventory
        self._answers = deque[tuple[object, Any]](maxlen=_ANSWERS_KEPT)
        self._lock, self._closed = threading.Lock(), threading.Event()

    @property
    def is_kept(self) -> bool:
        if self._versions:
            return True
        with self.project.database.reading() as transaction:
            size = sum(sentences.count_by_status(transaction).values())
        return size <= disk_list.MOST_IN_MEMORY

    def candidates(self, filters: Filters, pattern: str) -> list[int]:
        with self.project.database.reading() as transaction:
            return narrowed(transaction, filters, pattern)

    def find(self, filters: Filters, pattern: str = "", among: Sequence[int] | None = None) -> Sequence[Hit]:
        """In corpus order. `among` are some of the `candidates`."""
        ids = self.candidates(filters, pattern) if among is None else among
        if ids and self.is_kept:
            wanted = set(ids)
            return search(filters.keep(entry for entry in self.entries() if entry.id in wanted), pattern)
        passing = filters.keep(StoredEntries(self.project, ids))
        if pattern.strip():
            return search(passing, pattern, len(ids))
        ids = [entry.id for entry in passing] if filters.labels or filters.text else ids
        return disk_list.DiskList.view(Hit, StoredEntries(self.project, ids))

    def entries(self) -> Sequence[Entry]:
        """As they stand now, in corpus order, without the examples that are not in the corpus."""
        if self.is_kept:
            return [entry for entry in self._kept() if entry.stored.in_corpus]
        with self.project.database.reading() as transaction:
            return StoredEntries(self.project, sentences.corpus_ids(transaction))

    def with_examples(self) -> Sequence[Entry]:
        if self.is_kept:
            return self._kept()
        with self.project.database.reading() as transaction:
            return StoredEntries(self.project, list(sentences.versions(transaction)))

    def worked_out(self, question: Hashable, work: Callable[[Sequence[Entry]], Result]) -> Result:
        """`work` on `with_examples`. A large corpus takes long to read, so answers last until anything changes."""
        if self.is_kept:
            return work(self._kept())
        with self.project.database.reading() as transaction:
            versions, rules = sentences.versions(transaction), rule_sets.in_force(transaction)
            state = hash(tuple(versions.items())), rules.version, rules.guideline
            key = question, state, properties.SOURCE_VERSION.get(transaction)
        for asked, answer in list(self._answers):
            if asked == key:
                return cast(Result, answer)
        self._answers.append((key, answer := work(StoredEntries(self.project, list(versions)))))
        return answer

    def labels_in_use(self) -> set[str]:
        def used(entries: Sequence[Entry]) -> set[str]:
            return {arc.label for entry in entries if entry.stored.in_corpus for arc in entry.pair.target.arcs}

        return self.worked_out("labels", used)

    def _kept(self) -> list[Entry]:
        with self._lock, self.project.database.reading() as transaction:
            if (source := properties.SOURCE_VERSION.get(transaction)) != self._source:
                self._source, self._versions = source, {}
                self._seen[0].clear()  # a label may be gone
            versions = sentences.versions(transaction)
            rules = rule_sets.in_force(transaction)
            ruling = (rules.version, rules.guideline if rules.rules else None)
            changed = [number for number, version in versions.items() if self._versions.get(number) != version]
            changed = changed if ruling == self._ruling else list(versions)
            known = {number: self._entries[number].pair for number in self._same_words(changed, versions)}
            for entry in self.project.each_entry(sentences.by_ids(transaction, changed), known, rules):
                self._entries[entry.id] = entry
                self._note(entry)
            self._versions, self._ruling = versions, ruling
            return [self._entries[number] for number in versions]

    def _note(self, entry: Entry) -> None:
        target_labels, source_labels, tags, annotators = self._seen
        target_labels.update([arc.label for arc in entry.pair.target.arcs])
        source_labels.update([arc.label for arc in entry.pair.source.arcs])
        tags.update([word.upos for word in entry.pair.sentence.words])
        annotators.add(entry.author)

    def inventory(self) -> Inventory:
        """Of a corpus that is not kept: the guideline's labels, and what `keep_fresh` has come across so far."""
        more = Inventory([], [], [], [])
        if self.is_kept:
            self.entries()
        else:
            with self.project.database.reading() as transaction:
                more = Inventory(
                    [*properties.GUIDELINE.get(transaction).names], [], [], candidates.authors(transaction)
                )
        with self._lock:
            both = zip(self._seen, more, strict=True)
            return Inventory(*(sorted(seen.union(others) - {"", "_"}, key=str.casefold) for seen, others in both))

    def _look_through(self) -> None:
        for entry in self.entries():
            if self._closed.is_set():
                break
            with self._lock:
                self._note(entry)

    def keep_fresh(self, then: Callable[[], object]) -> None:
        """Read the corpus now, and again after each round or change of rules, in the background, so no page waits.

        `then` follows in the first lull, since it would slow down the saves of a busy team.
        """

        def follow() -> None:
            seen, saved_before, owed = tuple[object, ...](), None, False
            while not self._closed.is_set():
                try:
                    with self.project.database.reading() as transaction:
                        source = properties.SOURCE_VERSION.get(transaction)
                        newest = rounds.newest_published(transaction), rule_sets.newest(transaction).id, source
                        saved = revisions.last_id(transaction)
                    if newest != seen:
                        if owed := self.is_kept:
                            self.entries()
                        elif not seen or seen[-1] != source:
                            self._look_through()
                        seen = newest
                    if owed and saved_before in (None, saved):
                        owed = False
                        then()
                    saved_before = saved
                except Exception as error:  # a page that needs the same will report it
                    logging.getLogger(__name__).warning("Reading ahead failed, and will be tried again: %s", error)
                    self._closed.wait(_SECONDS_BETWEEN_LOOKS * 4)
                self._closed.wait(_SECONDS_BETWEEN_LOOKS)

        threading.Thread(target=follow, daemon=True).start()

    def close(self) -> None:
        """Stop keeping it fresh."""
        self._closed.set()

    def _same_words(self, changed: Collection[int], versions: dict[int, tuple[Any, ...]]) -> list[int]:
        """A new round changes most graphs but no words, so those need not be parsed again."""
        return [
            number
            for number in changed
            if number in self._versions and self._versions[number][0] == versions[number][0]
        ]
