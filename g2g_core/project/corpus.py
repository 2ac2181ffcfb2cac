"""Reading many sentences as they are shown, and following what changes in them."""

import threading
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, overload

from g2g_core.formats import disk_list
from g2g_core.patterns.rule_set import RuleSet
from g2g_core.project.layers import Entry
from g2g_core.project.project import Project
from g2g_core.store import properties, revisions, rounds, rule_sets, sentences
from g2g_core.store.database import Transaction
from g2g_core.store.records import StoredSentence


class _Basis(NamedTuple):
    """What an entry was computed from, besides its own row."""

    source: str
    rules: int
    guideline: int | None  # its hash, if there are rules: they give way to it


class EntryCache:
    """Spares parsing sentences and running rules again. It holds at most `MOST_IN_MEMORY` entries.

    Of a larger project it holds none, since a pass over the corpus would push each out before its next use. Threads
    may share it: each entry is stored with what it was computed from, and is checked against that on every read.
    """

    def __init__(self, *, is_on: bool = True) -> None:
        self._is_on, self._lock = is_on, threading.Lock()
        self._entries: dict[int, tuple[_Basis, Entry]] = {}
        self._room: tuple[str | None, bool] = None, False  # a source version, and whether its sentences fit

    def __contains__(self, sentence_id: int) -> bool:
        return sentence_id in self._entries

    def copy(self) -> "EntryCache":
        other = EntryCache(is_on=self._is_on)
        other._entries, other._room = self._entries.copy(), self._room
        return other

    def has_room(self, transaction: Transaction) -> bool:
        """Whether all of the project's sentences fit. Their number changes only with the source version."""
        if self._is_on and (source := properties.SOURCE_VERSION.get(transaction)) != self._room[0]:
            self._entries, self._room = {}, (source, sentences.count(transaction) <= disk_list.MOST_IN_MEMORY)
        return self._room[1]

    def read(self, project: Project, ids: Sequence[int], rules: RuleSet | None) -> Iterator[Entry]:
        """One page, in the order of `ids`. Only the sentences that are missing or stale are fetched."""
        with project.database.reading() as transaction:
            rules, has_room = rules or rule_sets.in_force(transaction), self.has_room(transaction)
            guideline = hash(rules.guideline) if rules.rules else None
            basis = _Basis(properties.SOURCE_VERSION.get(transaction), rules.version, guideline)
            fresh = self._fresh(transaction, ids, basis)
            rows = {row.id: row for row in sentences.by_ids(transaction, set(ids) - fresh.keys())}
        for number in ids:
            if number in fresh:
                yield fresh[number]
            elif row := rows.get(number):
                yield self._put(project, row, rules, basis) if has_room else project.shown(row, rules)

    def _fresh(self, transaction: Transaction, ids: Sequence[int], basis: _Basis) -> dict[int, Entry]:
        held = {number: one[1] for number in ids if (one := self._entries.get(number)) and one[0] == basis}
        versions = sentences.versions_of(transaction, held)
        return {number: entry for number, entry in held.items() if versions.get(number) == entry.stored.version}

    def _put(self, project: Project, row: StoredSentence, rules: RuleSet, basis: _Basis) -> Entry:
        with self._lock:  # so that two threads that read the same page share the work
            its_basis, old = self._entries.get(row.id, (None, None))
            same_words = None
            if its_basis and old and (its_basis.source, old.revision_id) == (basis.source, row.revision_id):
                if its_basis == basis and old.stored.version == row.version:
                    return old
                same_words = old.pair  # a round or a rule changes most graphs, but no words
            self._entries[row.id] = basis, (entry := project.shown(row, rules, same_words=same_words))
            return entry


@dataclass(frozen=True)
class Entries(Sequence[Entry]):
    """The corpus reader. It holds ids, and each pass reads their sentences a page at a time, as they stand then."""

    project: Project
    ids: Sequence[int]  # in corpus order
    rules: RuleSet | None = None  # in place of the project's
    cache: EntryCache = field(default_factory=lambda: EntryCache(is_on=False))

    def __len__(self) -> int:
        return len(self.ids)

    def __iter__(self) -> Iterator[Entry]:
        for page in disk_list.chunks(self.ids):
            yield from self.cache.read(self.project, page, self.rules)

    @overload
    def __getitem__(self, at: int) -> Entry: ...

    @overload
    def __getitem__(self, at: slice) -> "Entries": ...

    def __getitem__(self, at: int | slice) -> "Entry | Entries":
        if isinstance(at, slice):
            return replace(self, ids=self.ids[at])
        return next(iter(replace(self, ids=[self.ids[at]])))

    @property
    def are_cached(self) -> bool:
        """Whether a pass is quick, since none needs to be parsed."""
        return all(map(self.cache.__contains__, self.ids))

    def only(self, ids: Collection[int]) -> "Entries":
        return replace(self, ids=[number for number in self.ids if number in ids])

    def with_revision(self) -> "Entries":
        with self.project.database.reading() as transaction:
            return self.only({number for number, one in sentences.versions(transaction).items() if one[0]})

    def under(self, rules: RuleSet) -> "Entries":
        """As they would be with these rules in place of the project's."""
        return replace(self, rules=rules, cache=self.cache.copy())


def snapshot(project: Project, transaction: Transaction) -> Iterator[Entry]:
    """The whole corpus at the transaction's one moment, as an export or an audit needs it."""
    return project.each_entry(sentences.in_corpus(transaction), rule_sets.in_force(transaction))


class ProjectState(NamedTuple):
    """The newest of each thing that can change a graph. Reading it is quick, whatever the corpus's size."""

    source: str | None = None  # also changes when a label is renamed
    round: int = 0
    rules: int = 0
    revision: int = 0

    @classmethod
    def of(cls, transaction: Transaction) -> "ProjectState":
        source, shown = properties.SOURCE_VERSION.get(transaction), rounds.newest_published(transaction)
        return cls(source, shown, rule_sets.newest_id(transaction), revisions.last_id(transaction))


class ChangeFeed:
    """Tells one follower what has changed since it last asked. The first time, everything has."""

    def __init__(self, project: Project) -> None:
        self._project, self._seen = project, ProjectState()

    def changes(self) -> set[str]:
        """The names of the fields of `ProjectState` that differ."""
        with self._project.database.reading() as transaction:
            before, self._seen = self._seen, ProjectState.of(transaction)
        return {name for name, old, new in zip(before._fields, before, self._seen, strict=True) if old != new}

    def revised(self) -> list[Entry]:
        """The sentences with a new revision or, after a change of the source, with any revision."""
        with self._project.database.reading() as transaction:
            now = ProjectState.of(transaction)
            newer = revisions.made_after(transaction, self._seen.revision if now.source == self._seen.source else 0)
            entries = self._project.entries(sentences.by_ids(transaction, set(newer.values())))
        self._seen = now
        return entries
