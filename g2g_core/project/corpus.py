"""Sentences that stay in the database, for a corpus that is too large to be kept in memory."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import overload

from g2g_core.formats.disk_list import chunks
from g2g_core.patterns.rule_set import RuleSet
from g2g_core.project.project import Entry, Project
from g2g_core.store import rule_sets, sentences


@dataclass(frozen=True)
class StoredEntries(Sequence[Entry]):
    """Each pass reads them again, a page at a time, as they stand then."""

    project: Project
    ids: Sequence[int]  # in corpus order
    rules: RuleSet | None = None  # in place of the project's

    def __len__(self) -> int:
        return len(self.ids)

    def __iter__(self) -> Iterator[Entry]:
        for chunk in chunks(self.ids):
            with self.project.database.reading() as transaction:
                stored, rules = (
                    list(sentences.by_ids(transaction, chunk)),
                    self.rules or rule_sets.in_force(transaction),
                )
            yield from self.project.each_entry(stored, rules=rules)

    @overload
    def __getitem__(self, at: int) -> Entry: ...

    @overload
    def __getitem__(self, at: slice) -> "StoredEntries": ...

    def __getitem__(self, at: int | slice) -> "Entry | StoredEntries":
        if isinstance(at, slice):
            return replace(self, ids=self.ids[at])
        return next(iter(replace(self, ids=[self.ids[at]])))


def under_rules(project: Project, entries: Sequence[Entry], rules: RuleSet) -> Sequence[Entry]:
    """As they would be with these rules in place of the project's."""
    if isinstance(entries, StoredEntries):
        return replace(entries, rules=rules)
    return project.entries((entry.stored for entry in entries), {entry.id: entry.pair for entry in entries}, rules)


def revised(entries: Sequence[Entry]) -> Sequence[Entry]:
    """Those that have a revision."""
    if not isinstance(entries, StoredEntries):
        return [entry for entry in entries if entry.stored.revision]
    with entries.project.database.reading() as transaction:
        wanted = {number for number, version in sentences.versions(transaction).items() if version[0]}
    return replace(entries, ids=[number for number in entries.ids if number in wanted])
