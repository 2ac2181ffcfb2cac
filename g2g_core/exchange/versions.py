"""Which version each sentence of a returned file was made from: its base.

A sentence with a version mark names its base. For one without, every version that the project gave out is a possible
base, and `import_plan.py` takes the sentence only if they all lead to the same result. Nothing is guessed.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

from g2g_core.exchange.file_view import FileView
from g2g_core.exchange.matching import Finder
from g2g_core.exchange.version_marks import VERSION_COMMENT, content_hash, content_in, version_of
from g2g_core.formats import conllu
from g2g_core.formats.disk_list import chunks, picked
from g2g_core.graphs.comment_lines import ROUND_COMMENT, STATUS_COMMENT
from g2g_core.graphs.empty_nodes import without_empty_nodes_of
from g2g_core.graphs.pair import Pair
from g2g_core.graphs.sentence import Sentence
from g2g_core.project.layers import decided_places, source_with_empty_nodes
from g2g_core.project.project import Project
from g2g_core.store import exchanged, predictions, rounds, rule_sets, sentences
from g2g_core.store.database import Transaction
from g2g_core.store.exchanged import Version
from g2g_core.store.records import OPEN, TRAINED_ON, StoredSentence

_NEVER = float("inf")  # the time of a version that was not exported: no label has been renamed since


@dataclass(frozen=True, eq=False)
class Returned:
    """A sentence of a file, which is one of the project's."""

    at: int  # its index in the file
    as_read: Sentence
    sentence: Sentence  # without the source's empty nodes, which an export adds, and without a spreadsheet's retyping
    view: FileView
    stored: StoredSentence
    versions: list[Version]  # all that were given out or taken in, oldest first
    same: list[Version]  # those that it equals

    @property
    def texts(self) -> list[str]:
        """All the texts that its source has had, and that were exchanged."""
        source = [one.conllu for one in (self.stored.text, *self.stored.earlier)]
        return source + [one.conllu for one in self.versions if one.conllu]


@dataclass(frozen=True)
class Recognised:
    """One file's sentences, and which of the project's they are. Only those that differ need looking up."""

    read: Sequence[Sentence] = ()
    ids: Mapping[int, int] = field(default_factory=dict)  # of the project's sentences, by their index in `read`
    lines: Sequence[int] = ()  # by that index: where each begins
    contents: Sequence[str] = ()  # likewise, its `content_hash`
    look_up: Callable[[Iterable[int]], Iterator[Returned]] = lambda _: iter(())  # of some of those indices
    spared: int = 0  # how many more the file has, which are just as their marks say

    def __getitem__(self, at: int) -> Returned:
        return next(self.look_up([at]))

    @property
    def strangers(self) -> Iterator[Sentence]:
        return (self.read[at] for at in range(len(self.read)) if at not in self.ids)


class Base(NamedTuple):
    """A version that a sentence may have been made from."""

    exported: Version
    taken_in: Sequence[Version] = ()  # what earlier imports of the same author's file have made of it, oldest first

    @property
    def last(self) -> Version:
        """What the author's file had when the project last saw it."""
        return self.taken_in[-1] if self.taken_in else self.exported


class Offer(NamedTuple):
    """A sentence that someone may have corrected."""

    returned: Returned
    bases: Sequence[Base]
    author: str
    obstacle: str = ""  # why it has no base
    editors: tuple[tuple[int, str], ...] = ()  # of single words, where several people worked on it


class Memory:
    """What a project knows of the versions that it has given out and taken in."""

    def __init__(self, project: Project, transaction: Transaction) -> None:
        self.project, self.transaction = project, transaction
        self.finder = Finder(transaction)
        self.rules = rule_sets.in_force(transaction)
        self._corrected = exchanged.taken_in(transaction)
        self._round_ids = [one.id for one in rounds.all_rounds(transaction)]

    def recognise(self, read: Sequence[Sentence], view: FileView, *, spare: bool = False) -> Recognised:
        """Find all of one file in the project. With `spare`, pass over the sentences that are just as marked.

        One that an import has corrected is never passed over, since its author may be taking that back.
        """
        found, places, lines, contents = self.finder.find(read), [], [], []
        for at, one in enumerate(read):
            content, mark = content_hash(one), one.comment(VERSION_COMMENT) or ""
            if not (spare and at in found and found[at] not in self._corrected and content_in(mark) == content):
                places.append(at)
                lines.append(one.line)
                contents.append(content)
        kept, ids = picked(read, places), {new: found[at] for new, at in enumerate(places) if at in found}
        return Recognised(kept, ids, lines, contents, partial(self._look_up, kept, ids, view), len(read) - len(places))

    def _reading(self) -> AbstractContextManager[Transaction]:
        """A plan must see one state of the project. A sync also looks up sentences after its plan has been stored."""
        return self.project.database.reading() if self.transaction.closed else nullcontext(self.transaction)

    def _look_up(
        self, read: Sequence[Sentence], ids: Mapping[int, int], view: FileView, places: Iterable[int]
    ) -> Iterator[Returned]:
        for chunk in chunks(places):
            numbers = {ids[at] for at in chunk}
            with self._reading() as transaction:
                stored = {one.id: one for one in sentences.by_ids(transaction, numbers)}
                versions = exchanged.by_sentence(transaction, numbers)
            for at in chunk:
                one = Returned(at, sentence := read[at], sentence, view, stored[ids[at]], versions[ids[at]], [])
                one = replace(one, sentence=self.as_meant(sentence, one))
                yield replace(one, same=self.versions_like(one.sentence, one))

    def known(self, file: Recognised) -> set[int]:
        """The indices of the sentences that equal a version which was given out or taken in."""
        known = set[int]()
        for chunk in chunks(file.ids):
            marks = exchanged.given_out(self.transaction, [file.ids[at] for at in chunk])
            contents = {(number, content_in(mark)) for number, mark in marks}
            exact = {at for at in chunk if (file.ids[at], file.contents[at]) in contents}
            known.update(exact, (one.at for one in file.look_up(at for at in chunk if at not in exact) if one.same))
        return known

    def as_meant(self, sentence: Sentence, one: Returned) -> Sentence:
        """Some state of `one` in a file, without what an export or a spreadsheet has done to it."""
        is_graph = self.project.layers.target == "graph"
        if sentence.empty_nodes and is_graph and (source := source_with_empty_nodes(one.stored)):
            with self._reading() as transaction:
                sentence = without_empty_nodes_of(source, sentence, decided_places(transaction, one.stored.id))
        return one.view.without_retyping(sentence, (self.project.imported_pair(text).sentence for text in one.texts))

    def versions_like(self, sentence: Sentence, one: Returned) -> list[Version]:
        """The versions of `one` that this state of it equals."""
        content = content_hash(sentence)
        exact = [version for version in one.versions if not version.sender and version.digest.startswith(content)]
        others = (version for version in one.versions if version.sender or not exact)
        return sorted([*exact, *(v for v in others if self.equals(sentence, one, v))], key=lambda version: version.id)

    def equals(self, sentence: Sentence, one: Returned, version: Version) -> bool:
        return one.view.same(one.view.shown(self.pair_of(one.stored, version)), sentence)

    def pair_of(self, stored: StoredSentence, version: Version) -> Pair:
        """In the labels of its time."""
        if version.conllu:
            [sentence] = conllu.parse(version.conllu)
            return Pair(sentence, sentence.layer(self.project.layers.source), version.target)
        text = stored.text_in(version.source_version) or stored.text
        return self.project.imported_pair(text.conllu).with_target(version.target)

    def as_it_stands(self, stored: StoredSentence) -> Version:
        return version_of(self.project.layers, self.project.shown(stored, self.rules), _NEVER)

    def offers(self, file: Recognised, author: str) -> Iterator[Offer]:
        """Leaves out the sentences that are untouched whichever version they came from."""
        for one in file.look_up(file.ids):
            exported, obstacle = self._exported_as(one)
            own = [version for version in one.versions if version.sender == author]
            bases = [Base(base, [version for version in own if version.was_made_from(base)]) for base in exported]
            if not bases or any(base.taken_in or not self.equals(one.sentence, one, base.exported) for base in bases):
                yield Offer(one, bases, author, obstacle)

    def _exported_as(self, one: Returned) -> tuple[list[Version], str]:
        """The versions that it may have been made from, or why none is known."""
        given_out = [version for version in one.versions if not version.sender]
        if mark := one.sentence.comment(VERSION_COMMENT):
            marked = [version for version in given_out if version.digest == mark]
            marked = marked or [now for now in [self.as_it_stands(one.stored)] if now.digest == mark]
            return marked[:1], (
                "The project does not know the version that its comment names, so its corrections cannot be told. "
                "It may be from another copy of the project, or from after a backup that was restored."
            )
        if fitting := [version for version in given_out if _fits_round(one.sentence, version)]:
            is_open = one.sentence.comment(STATUS_COMMENT) in OPEN
            return [version for version in fitting if not (is_open and version.status in TRAINED_ON)] or fitting, ""
        return self._never_exported(one), (
            f"Its comment says that it came from round {one.sentence.comment(ROUND_COMMENT)}, and no such graph is "
            f"kept, so its corrections cannot be told. To take it even so, delete its {ROUND_COMMENT} comment."
        )

    def _never_exported(self, one: Returned) -> list[Version]:
        """For a file of no recorded export: the sentence as it stands, or else the graphs that rounds have made."""
        now = self.as_it_stands(one.stored)
        said = one.sentence.comment(ROUND_COMMENT)
        if self.equals(one.sentence, one, now):
            return [now]
        made = [
            self.as_it_stands(
                one.stored._replace(revision=None, status="unreviewed", round_id=key, predicted=its.graph)
            )
            for key in self._round_ids
            if said in (None, str(key)) and one.sentence.comment(STATUS_COMMENT) in (None, "unreviewed")
            if (its := predictions.of_sentence(self.transaction, key, one.stored.id))
        ]
        return made or [now] * (said in (None, str(now.round_id)))


def _fits_round(sentence: Sentence, version: Version) -> bool:
    """A marked version is recorded with the first round that gave it out, and later ones may have done so too."""
    if (said := sentence.comment(ROUND_COMMENT)) is None or said == str(version.round_id):
        return True
    return "-" in version.digest and said.isdecimal() and int(said) > version.round_id
