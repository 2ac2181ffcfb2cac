"""The corpus as a round sees it. It stays in the database: no stored text changes while a round runs.

Each text is parsed and numbered once, and kept so for later rounds.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from g2g_core.formats.scratch import chunks
from g2g_core.graphs.pair import Pair
from g2g_core.graphs.sentence import Layer
from g2g_core.models import numbered
from g2g_core.models.encoding.shards import Shards
from g2g_core.store import sentences
from g2g_core.store.database import Transaction
from g2g_core.workflow.conversion.source_parsing import needs_source
from g2g_core.workflow.project.project import Project

# In a text with the usual columns, these tell that it has a source graph, which spares parsing it.
_ARC: dict[Layer, re.Pattern[str]] = {
    "tree": re.compile(r"\n[0-9]+(?:\t[^\t\n]*){5}\t[0-9]"),
    "graph": re.compile(r"\n[0-9]+(?:\t[^\t\n]*){7}\t[0-9]+:"),
}


class Row(NamedTuple):
    id: int
    pair: Pair  # with no target
    document: str


@dataclass(frozen=True)
class StoredCorpus:
    project: Project
    ids: Sequence[int]
    mended: Mapping[int, Pair]
    sourceless: frozenset[int]
    texts: frozenset[int]  # those of them that wait for a source graph

    @classmethod
    def of(cls, project: Project, transaction: Transaction) -> "StoredCorpus":
        ids, mended, layer = sentences.corpus_ids(transaction), _mended(project, transaction), project.layers.source
        sourceless = {
            number: needs_source(pair, layer)
            for number, text, _ in sentences.imported_texts(transaction, ids)
            if text.startswith("# global.columns") or not _ARC[layer].search(text)
            if number not in mended and not (pair := project.imported_pair(text)).source
        }
        texts = frozenset(number for number, waits in sourceless.items() if waits)
        return cls(project, ids, mended, frozenset(sourceless), texts)

    def only_with_sources(self) -> "StoredCorpus":
        ids = [number for number in self.ids if number not in self.sourceless]
        return replace(self, ids=ids, sourceless=frozenset(), texts=frozenset())

    @cached_property
    def _present(self) -> frozenset[int]:
        return frozenset(self.ids)

    def __contains__(self, number: int) -> bool:
        return number in self._present

    def rows(self, ids: Iterable[int]) -> Iterator[Row]:
        for chunk in chunks(ids):
            with self.project.database.reading() as transaction:
                texts = list(sentences.imported_texts(transaction, chunk))
            pairs = self._numbered([text for _, text, _ in texts])
            yield from (
                Row(number, self.mended.get(number) or pairs[text], document) for number, text, document in texts
            )

    @cached_property
    def _kept(self) -> Shards:
        return Shards(self.project.folder / "numbered", ".sentences")

    def _numbered(self, texts: Sequence[str]) -> dict[str, Pair]:
        layers = self.project.layers
        mark = f"{numbered.VERSION} {layers.source} {layers.target}\n"
        kept = {text: data for text in texts if (data := self._kept.get(mark + text))}
        if new := {text: numbered.to_bytes(self.project.imported_pair(text)) for text in texts if text not in kept}:
            self._kept.add((mark + text, data) for text, data in new.items())
        return {text: numbered.from_bytes(data, layers.source) for text, data in (kept | new).items()}

    def pairs(self, ids: Iterable[int] | None = None) -> Iterator[Pair]:
        return (row.pair for row in self.rows(self.ids if ids is None else ids))


def _mended(project: Project, transaction: Transaction) -> dict[int, Pair]:
    """With the source arcs and tags that people have corrected, where the words are still those to be converted."""
    edited = (one for one in sentences.with_revision(transaction) if one.revision and one.revision.conllu)
    pairs = {
        entry.id: project.layers.unconverted(entry.pair.sentence)
        for entry in project.each_entry(one for one in edited if one.in_corpus)
        if entry.pair.sentence.wording == entry.stored.wording
    }
    return {number: pair for number, pair in pairs.items() if pair.source}  # plain text is parsed as it came
