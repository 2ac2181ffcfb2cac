"""Which version each sentence of a file was made from. A file need not say, so the whole of it is the evidence."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import accumulate
from typing import NamedTuple

from g2g_core.formats import conllu
from g2g_core.graphs.empty_nodes import without_empty_nodes_of
from g2g_core.graphs.pair import Pair
from g2g_core.graphs.sentence import Sentence
from g2g_core.store import predictions, rounds, rule_sets
from g2g_core.store.database import Transaction
from g2g_core.store.exchange import versions
from g2g_core.store.exchange.versions import Version
from g2g_core.store.records import StoredSentence
from g2g_core.workflow.corpus.exporting import (
    ROUND_COMMENT,
    STATUS_COMMENT,
    decided_places,
    source_with_empty_nodes,
    version_of,
)
from g2g_core.workflow.exchange.file_view import FileView
from g2g_core.workflow.exchange.finding import Finder
from g2g_core.workflow.project.project import Project


@dataclass(frozen=True, eq=False)
class Returned:
    """A sentence of a file, which is one of the project's."""

    as_read: Sentence
    sentence: Sentence  # without the source's empty nodes, which an export adds
    view: FileView
    stored: StoredSentence
    same: list[Version]  # the known versions that it equals, oldest first
    texts: list[str]  # all that the project has had of it in its source, or has given out

    def says(self, version: Version, *, status: bool = True) -> bool:
        """Whether its comments, where it has them, are those of that version."""
        return self.sentence.comment(ROUND_COMMENT) in (None, str(version.round_id)) and (
            not status or self.sentence.comment(STATUS_COMMENT) in (None, version.status)
        )


class Offer(NamedTuple):
    """A sentence that is not as it was exported."""

    returned: Returned
    base: Version | None  # what its author started from
    author: str
    obstacle: str = ""  # why there is no base
    editors: tuple[tuple[int, str], ...] = ()  # of single words, where several people worked on it

    @property
    def is_known(self) -> bool:
        """An earlier import has brought it."""
        return self.base in self.returned.same


class Memory:
    """What a project knows of the versions that it has given out and taken in."""

    def __init__(self, project: Project, transaction: Transaction) -> None:
        self.project, self.transaction = project, transaction
        self.versions: dict[int, list[Version]] = {}  # of the sentences that it has recognised
        self.has_versions = versions.has_any(transaction)
        self.finder = Finder(transaction)
        self.rules = rule_sets.in_force(transaction)
        self._round_ids = [one.id for one in rounds.all_rounds(transaction)]
        self._predicted = cache(lambda round_id: predictions.of_sentences(transaction, round_id, self.versions))

    def pair_of(self, stored: StoredSentence, version: Version) -> Pair:
        if version.conllu:
            [sentence] = conllu.parse(version.conllu)
            return Pair(sentence, sentence.layer(self.project.layers.source), version.target)
        text = stored.text_in(version.edition) or stored.text
        return self.project.imported_pair(text.conllu).with_target(version.target)

    def bare(self, sentence: Sentence, stored: StoredSentence) -> Sentence:
        if (
            sentence.empty_nodes
            and self.project.layers.target == "graph"
            and (source := source_with_empty_nodes(stored))
        ):
            return without_empty_nodes_of(source, sentence, decided_places(self.transaction, stored.id))
        return sentence

    def returned(self, as_read: Sentence, view: FileView, stored: StoredSentence) -> Returned:
        known, sentence = self.versions[stored.id], self.bare(as_read, stored)
        same = [one for one in known if view.same(view.shown(self.pair_of(stored, one)), sentence)]
        texts = [one.conllu for one in (stored.text, *stored.earlier)] + [one.conllu for one in known if one.conllu]
        return Returned(as_read, sentence, view, stored, same, texts)

    def recognise(self, read: Sequence[Sentence]) -> list[Returned | Sentence]:
        """All of one file. A sentence that the project lacks comes as it is."""
        view, found = FileView(self.project.layers, read), self.finder.find(read)
        self.versions |= versions.by_sentence(self.transaction, {one.id for one in found.values()})
        self._predicted.cache_clear()
        return [self.returned(one, view, found[at]) if at in found else one for at, one in enumerate(read)]

    def offers(self, file: Sequence[Returned], author: str) -> Iterator[Offer]:
        likeliest = self._likeliest_exports(file)
        for one in file:
            plausible = self._plausible(one, likeliest) or self._recalled(one)
            if not plausible:
                said = one.sentence.comment(ROUND_COMMENT)
                obstacle = (
                    f"Its comment says that it came from round {said}, and no such graph is kept, so its corrections "
                    f"cannot be told. To take it whole, delete its {ROUND_COMMENT} comment."
                )
                yield Offer(one, None, author, obstacle)
            elif not any(self._equals(one, version) for version in plausible):
                yield self._offer(one, plausible, author)

    def _equals(self, one: Returned, version: Version) -> bool:
        if version.id:
            return version in one.same
        return one.view.same(one.view.shown(self.pair_of(one.stored, version)), one.sentence)

    def _given_out(self, one: Returned) -> list[Version]:
        return sorted((v for v in self.versions[one.stored.id] if not v.sender), key=lambda version: version.created)

    def _likeliest_exports(self, file: Sequence[Returned]) -> list[float]:
        """The times of those with which most of the file's sentences and comments agree."""
        gains = Counter[float]()
        for one in file:
            before, is_witness = 0, not any(version.sender for version in one.same)
            for version in self._given_out(one):
                now = is_witness * one.says(version) * (1 + (version in one.same))
                gains[version.created] += now - before
                before = now
        times = sorted(gains)
        totals = list(accumulate(gains[time] for time in times))
        best = max(totals, default=0)
        return [time for time, total in zip(times, totals, strict=True) if total == best]

    def _plausible(self, one: Returned, exports: Collection[float]) -> list[Version]:
        """Oldest first. People do edit the status comment, so it counts for less than the round's."""
        known = self._given_out(one)
        times = {max((v.created for v in known if v.created <= time), default=None) for time in exports}
        then = [version for version in known if version.created in times]
        fitting = [version for version in known if one.says(version, status=False)]
        return (
            [version for version in then if one.says(version)]
            or [version for version in fitting if version in then or one.says(version)]
            or fitting
        )

    def _recalled(self, one: Returned) -> list[Version]:
        """For a file of no known export: the sentence as it stands, or the graphs that rounds have made."""

        def version(stored: StoredSentence) -> Version:
            return version_of(self.project.entries([stored], rules=self.rules)[0], float("inf"))

        now = version(one.stored)
        if self._equals(one, now):
            return [now]
        made = [
            version(one.stored._replace(revision=None, status="unreviewed", round_id=number, predicted=guess.graph))
            for number in self._round_ids
            if one.says(now._replace(round_id=number, status="unreviewed"))
            and (guess := self._predicted(number).get(one.stored.id))
        ]
        return made or [now] * one.says(now, status=False)

    def _offer(self, one: Returned, plausible: Sequence[Version], author: str) -> Offer:
        taken_in = [v for v in self.versions[one.stored.id] if v.sender and v.id > plausible[0].id]
        if again := [version for version in taken_in if version in one.same]:
            return Offer(one, again[-1], author)
        theirs, base = one.view.facts(one.sentence), plausible[0]
        for later in (*plausible[1:], *taken_in):
            old, new = (one.view.facts(one.view.shown(self.pair_of(one.stored, v))) for v in (base, later))
            # To mistake someone's later work for the base would overwrite it, so all of that must be in the file.
            is_nearer = later.revision_id == base.revision_id and len(theirs ^ new) < len(theirs ^ old)
            if later.sender == author or is_nearer or (old != new and old ^ new <= old ^ theirs):
                base = later
        if any(v.id < base.id and v.revision_id != base.revision_id and one.says(v) for v in one.same):
            return Offer(one, None, author, "It is as in an older export, from before people worked on it.")
        return Offer(one, base, author)


def by_file(read: Sequence[Sentence]) -> list[list[Sentence]]:
    files = defaultdict[str, list[Sentence]](list)
    for sentence in read:
        files[sentence.file].append(sentence)
    return list(files.values())
