"""Which of a project's sentences each sentence of a file is: by id and words, and never by its place alone.

Which version each sentence of a file was made from. A file need not say, so the whole of it is the evidence.
"""

from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from functools import cache, partial
from itertools import accumulate
from typing import NamedTuple, cast

from g2g_core.exchange.export import version_of
from g2g_core.exchange.file_view import FileView
from g2g_core.formats import conllu
from g2g_core.formats.disk_list import DiskList, chunks, picked
from g2g_core.graphs.comment_lines import ROUND_COMMENT, STATUS_COMMENT
from g2g_core.graphs.empty_nodes import without_empty_nodes_of
from g2g_core.graphs.pair import Pair
from g2g_core.graphs.prediction import Prediction
from g2g_core.graphs.sentence import Sentence
from g2g_core.project.layers import decided_places, source_with_empty_nodes
from g2g_core.project.project import Project
from g2g_core.store import exchanged, predictions, rounds, rule_sets, sentences
from g2g_core.store.database import Transaction
from g2g_core.store.exchanged import Version
from g2g_core.store.records import StoredSentence

_LEAST_LIKENESS = 0.75  # of the letters of two versions of one sentence
_MOST_LETTERS_MORE = 15  # beyond which it has been cut in two, or joined to another


class _Known(NamedTuple):
    id: int
    position: int  # not counting retired sentences, which no export has any more
    in_corpus: bool
    token_hashes: tuple[str, ...]  # all that it has had


class Finder:
    """It keeps only each sentence's name and token hashes."""

    def __init__(self, transaction: Transaction) -> None:
        self._transaction, self._edited = transaction, exchanged.edited_texts(transaction)
        self._by_name = defaultdict[str, list[_Known]](list)
        self._by_token_hash = defaultdict[str, list[_Known]](list)
        self._by_position: dict[int, _Known] = {}
        place = 1
        for one in sentences.everything(transaction):
            token_hashes = {text.token_hash for text in (one.text, *one.earlier)}
            token_hashes.update(conllu.parse(text)[0].token_hash for text in self._edited_texts(one))
            known = self._by_position[place] = _Known(one.id, place, one.in_corpus, tuple(token_hashes))
            place += one.status != "retired"
            for token_hash in token_hashes:
                self._by_token_hash[token_hash].append(known)
            if one.name:
                self._by_name[one.name].append(known)

    @property
    def size(self) -> int:
        return len(self._by_position)

    def _edited_texts(self, stored: StoredSentence) -> set[str]:
        own = stored.revision.conllu if stored.revision else None
        return self._edited.get(stored.id, set()).union([own] if own else [])

    def find(self, read: Sequence[Sentence]) -> dict[int, int]:
        """The id for each index, in order. A file may have several versions of a sentence under one id."""
        found, token_hashes, named = dict[int, _Known](), list[str](), list[Sequence[_Known]]()
        for one in read:
            token_hashes.append(one.token_hash)
            named.append(self._by_name.get(one.id, ()))

        def by_words(at: int) -> list[_Known]:
            return self._by_token_hash.get(token_hashes[at], [])

        def by_id(at: int) -> list[_Known]:
            return [one for one in named[at] if self._resembles(read[at], one)]

        def by_neighbours(at: int) -> list[_Known]:
            beside = (self._by_position.get(found[at - by].position + by) for by in (1, -1) if at - by in found)
            return [one for one in beside if one and self._resembles(read[at], one)]

        def by_both(at: int) -> list[_Known]:
            return [one for one in named[at] if token_hashes[at] in one.token_hashes]

        _match(len(read), found, by_both, again=True)
        has_our_ids = 2 * len(found) >= len(read)  # a tool may have numbered the sentences afresh
        for candidates in (by_id, by_words, by_neighbours) if has_our_ids else (by_words, by_id, by_neighbours):
            _match(len(read), found, candidates, again=has_our_ids and candidates is by_id)
        return {at: found[at].id for at in sorted(found)}

    def has_id(self, sentence: Sentence) -> bool:
        return sentence.id in self._by_name

    def _resembles(self, sentence: Sentence, known: _Known) -> bool:
        theirs, [stored] = "".join(sentence.forms), sentences.by_ids(self._transaction, [known.id])
        texts = self._edited_texts(stored) | {text.conllu for text in (stored.text, *stored.earlier)}
        return any(
            abs(len(ours) - len(theirs)) <= _MOST_LETTERS_MORE
            and SequenceMatcher(None, ours, theirs, autojunk=False).ratio() >= _LEAST_LIKENESS
            for ours in ("".join(conllu.parse(text)[0].forms) for text in texts)
        )


def _match(count: int, found: dict[int, _Known], candidates: Callable[[int], list[_Known]], *, again: bool) -> None:
    """Of several candidates, the one that stands where its neighbours in the file would have it."""
    taken, several = {one.id for one in found.values()}, {}
    for at in range(count):
        if at not in found and (some := candidates(at)):
            if len(some) > 1:
                several[at] = some
            elif again or some[0].id not in taken:
                found[at] = some[0]
                taken.add(some[0].id)
    anchors = sorted(found)
    for at, some in several.items():
        anchor = anchors[max(0, bisect(anchors, at) - 1)] if anchors else None
        expected = 0 if anchor is None else found[anchor].position + at - anchor
        if free := [one for one in some if one.id not in taken] or some * again:
            found[at] = min(free, key=lambda one: (not one.in_corpus, abs(one.position - expected)))
            taken.add(found[at].id)


@dataclass(frozen=True, eq=False)
class Returned:
    """A sentence of a file, which is one of the project's."""

    at: int  # its index there
    as_read: Sentence
    sentence: Sentence  # without the source's empty nodes, which an export adds
    view: FileView
    stored: StoredSentence
    versions: list[Version]  # all that are known, oldest first
    same: list[Version]  # those that it equals

    @property
    def texts(self) -> list[str]:
        """All that the project has had of it in its source, or has given out."""
        source = [one.conllu for one in (self.stored.text, *self.stored.earlier)]
        return source + [one.conllu for one in self.versions if one.conllu]

    @property
    def given_out(self) -> list[Version]:
        return sorted((one for one in self.versions if not one.sender), key=lambda version: version.created)

    def says(self, version: Version, *, status: bool = True) -> bool:
        """Whether its comments, where it has them, are those of that version."""
        return self.sentence.comment(ROUND_COMMENT) in (None, str(version.round_id)) and (
            not status or self.sentence.comment(STATUS_COMMENT) in (None, version.status)
        )


@dataclass(frozen=True)
class Recognised:
    """One file. A sentence that the project lacks comes as it is."""

    everything: Sequence[Returned | Sentence] = ()
    ids: Mapping[int, int] = field(default_factory=dict)  # by index, of the project's
    known: Collection[int] = ()  # the indices of those that equal a known version

    def __getitem__(self, at: int) -> Returned:
        return cast(Returned, self.everything[at])

    @property
    def returned(self) -> Sequence[Returned]:
        return cast(Sequence[Returned], picked(self.everything, list(self.ids)))

    @property
    def strangers(self) -> Iterator[Sentence]:
        return (cast(Sentence, self.everything[at]) for at in range(len(self.everything)) if at not in self.ids)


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
        self.has_versions = exchanged.has_any(transaction)
        self.finder = Finder(transaction)
        self.rules = rule_sets.in_force(transaction)
        self._round_ids = [one.id for one in rounds.all_rounds(transaction)]
        self._recognised = DiskList[Returned | Sentence](among=self.finder.size)  # of all files

    def pair_of(self, stored: StoredSentence, version: Version) -> Pair:
        if version.conllu:
            [sentence] = conllu.parse(version.conllu)
            return Pair(sentence, sentence.layer(self.project.layers.source), version.target)
        text = stored.text_in(version.source_version) or stored.text
        return self.project.imported_pair(text.conllu).with_target(version.target)

    def bare(self, sentence: Sentence, stored: StoredSentence) -> Sentence:
        if (
            sentence.empty_nodes
            and self.project.layers.target == "graph"
            and (source := source_with_empty_nodes(stored))
        ):
            return without_empty_nodes_of(source, sentence, decided_places(self.transaction, stored.id))
        return sentence

    def versions_like(self, sentence: Sentence, one: Returned) -> list[Version]:
        """Those of `one` that this other state of it equals."""
        return [v for v in one.versions if one.view.same(one.view.shown(self.pair_of(one.stored, v)), sentence)]

    def recognise(self, read: Sequence[Sentence], view: FileView) -> Recognised:
        """All of one file."""
        ids, known, start = self.finder.find(read), set[int](), len(self._recognised)
        for chunk in chunks(enumerate(read)):
            wanted = {ids[at] for at, _ in chunk if at in ids}
            stored = {one.id: one for one in sentences.by_ids(self.transaction, wanted)}
            own = exchanged.by_sentence(self.transaction, wanted)
            for at, sentence in chunk:
                if not (number := ids.get(at)):
                    self._recognised.append(sentence)
                    continue
                one = Returned(at, sentence, self.bare(sentence, stored[number]), view, stored[number], own[number], [])
                same = self.versions_like(one.sentence, one)
                self._recognised.append(replace(one, same=same))
                if same:
                    known.add(at)
        return Recognised(picked(self._recognised, range(start, len(self._recognised))), ids, known)

    def offers(self, file: Sequence[Returned], author: str) -> Iterator[Offer]:
        likeliest = self._likeliest_exports(file)
        return (offer for part in chunks(file) for offer in self._offers(part, likeliest, author))

    def _offers(self, part: Sequence[Returned], exports: Collection[float], author: str) -> Iterator[Offer]:
        predicted = cache(partial(predictions.of_sentences, self.transaction, ids=[one.stored.id for one in part]))
        for one in part:
            plausible = self._plausible(one, exports) or self._recalled(one, predicted)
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

    def _likeliest_exports(self, file: Sequence[Returned]) -> list[float]:
        """The times of those with which most of the file's sentences and comments agree."""
        gains = Counter[float]()
        for one in file:
            before, is_witness = 0, not any(version.sender for version in one.same)
            for version in one.given_out:
                now = is_witness * one.says(version) * (1 + (version in one.same))
                gains[version.created] += now - before
                before = now
        times = sorted(gains)
        totals = list(accumulate(gains[time] for time in times))
        best = max(totals, default=0)
        return [time for time, total in zip(times, totals, strict=True) if total == best]

    def _plausible(self, one: Returned, exports: Collection[float]) -> list[Version]:
        """Oldest first. People do edit the status comment, so it counts for less than the round's."""
        known = one.given_out
        times = {max((v.created for v in known if v.created <= time), default=None) for time in exports}
        then = [version for version in known if version.created in times]
        fitting = [version for version in known if one.says(version, status=False)]
        return (
            [version for version in then if one.says(version)]
            or [version for version in fitting if version in then or one.says(version)]
            or fitting
        )

    def _recalled(self, one: Returned, predicted: Callable[[int], Mapping[int, Prediction]]) -> list[Version]:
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
            and (guess := predicted(number).get(one.stored.id))
        ]
        return made or [now] * one.says(now, status=False)

    def _offer(self, one: Returned, plausible: Sequence[Version], author: str) -> Offer:
        taken_in = [v for v in one.versions if v.sender and v.id > plausible[0].id]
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
