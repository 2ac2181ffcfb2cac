"""What people have committed to one file of a working copy: who changed which words, and from what.

The files have no version marks, since git knows the base. It is the sentence as it stands, with other people's commits
wound back, which leaves what our own last commit wrote. So nothing that a sync wrote counts as anyone's correction,
after a merge or a rebase too, and whether or not the project remembers writing it.
"""

import hashlib
from collections.abc import Collection, Iterator, Sequence, Set
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import groupby
from pathlib import Path

from g2g_core.exchange.git import Commit, WorkingCopy
from g2g_core.exchange.version_marks import is_as_marked
from g2g_core.exchange.versions import Base, Memory, Offer, Recognised, Returned
from g2g_core.formats import conllu
from g2g_core.formats.disk_list import DiskList, picked
from g2g_core.graphs.graph import Graph, changed_nodes
from g2g_core.graphs.sentence import Sentence
from g2g_core.store.exchanged import Version

_AS_IT_STANDS = -1  # in place of the index of a sentence's earlier state


@dataclass(slots=True)
class _Trail:
    """One sentence, while the commits that changed it are wound back."""

    base: Sentence  # so far
    authors: list[str] = field(default_factory=list)  # newest first
    editors: dict[int, str] = field(default_factory=dict)  # of single words
    known: Version | None = None  # the version that `base` equals, which ends the trail


class FileHistory:
    """Earlier states of the file pass through `scratch`. Only the sentences that differ from today's are parsed."""

    def __init__(self, memory: Memory, copy: WorkingCopy, name: str, file: Recognised, scratch: Path) -> None:
        self._memory, self._copy, self._name, self._file, self._scratch = memory, copy, name, file, scratch
        self._places = {number: at for at, number in file.ids.items()}
        self._today: dict[bytes, int | None] | None = None  # the id for each block's hash; None if it is repeated
        self._states, self._parsed = DiskList[Sentence](among=memory.finder.size), dict[bytes, int | None]()
        self._read = lru_cache(maxsize=4)(self._states_at)

    def offers(
        self, commits: Sequence[Commit], fresh: Collection[str], known: Set[int], *, is_ours: bool
    ) -> Iterator[Offer]:
        """`commits` may have people's changes, and come newest first. `fresh` are those that no sync has seen.

        The others are read only for sentences that are not among the `known`, such as one that could not be taken in.
        Unless a sync has written the file, which `is_ours` says, only changes to a known version count.
        """
        trails, unknown = dict[int, _Trail](), {number for at, number in self._file.ids.items() if at not in known}
        for commit in commits:
            if commit.id not in fresh and not unknown:
                continue
            after, *parents = map(self._read, (commit.id, *self._copy.trees_as_made(commit), *commit.parents))
            for number in self._places.keys() & (after if commit.id in fresh else unknown & after.keys()):
                before = [states[number] for states in parents if number in states]
                if before and after[number] not in before and not (number in trails and trails[number].known):
                    now = self._file[self._places[number]]
                    trail = trails.setdefault(number, _Trail(now.sentence))
                    self._wind_back(trail, now, commit, [self._state(now, at) for at in (after[number], *before)])
                    (unknown.discard if trail.known else unknown.add)(number)
        for number, trail in sorted(trails.items()):
            if trail.authors and (trail.known or is_ours):
                yield from self._offer(self._file[self._places[number]], trail)

    def _wind_back(self, trail: _Trail, now: Returned, commit: Commit, states: Sequence[Sentence]) -> None:
        """A commit changed the words that are unlike all its parents'. They count if still as it left them."""
        (after, *before), author = states, commit.author or "git"
        if is_as_marked(after) or any(now.view.same(after, one) for one in before):
            return
        if all(one.node_ids() == trail.base.node_ids() for one in states):
            words = set.intersection(*(_differing(after, one) for one in before)) - _differing(after, trail.base)
            if not words and after.multiword_tokens in (one.multiword_tokens for one in before):
                return
            trail.base = _with_words_of(before[0], trail.base, words)
            trail.editors = dict.fromkeys(words, author) | trail.editors
        else:
            trail.base, trail.editors = before[0], {}
        trail.authors.append(author)
        trail.known = next(reversed(self._memory.versions_like(trail.base, now)), None)

    def _offer(self, now: Returned, trail: _Trail) -> Iterator[Offer]:
        base = trail.known or self._unknown_version(now, trail.base)
        is_our_newer = base.id and any(one.id > base.id and not one.sender for one in now.same)
        if not (is_our_newer or now.view.same(trail.base, now.sentence)):
            since = [one for one in now.versions if one.id > base.id and one.was_made_from(base)]
            author = " and ".join(dict.fromkeys(trail.authors[::-1]))
            yield Offer(now, [Base(base, since)], author, editors=tuple(trail.editors.items()))

    def _unknown_version(self, now: Returned, base: Sentence) -> Version:
        """A base with no record, as after a restore. It is taken to be older than all people's work here."""
        ours = self._memory.as_it_stands(now.stored)
        root_label = self._memory.rules.guideline.root_label
        pair = now.view.corrected(self._memory.pair_of(now.stored, ours), base, root_label)
        return ours._replace(revision_id=None, conllu=conllu.serialize([pair.sentence]), target=pair.target, ruled=())

    def _state(self, now: Returned, at: int) -> Sentence:
        return now.sentence if at == _AS_IT_STANDS else self._memory.as_meant(self._states[at], now)

    def _states_at(self, commit: str) -> dict[int, int]:
        """For each of the project's sentences that the commit has, the index of its state there."""
        if self._today is None:
            self._today = {}
            by_line = {self._file.lines[at]: number for at, number in self._file.ids.items()}
            for line, key, _ in self._blocks(self._copy.head):
                self._today[key] = None if key in self._today else by_line.get(line)
        states, given = list[int](), dict[int, int]()
        for _, key, lines in self._blocks(commit):
            if number := self._today.get(key):
                given[len(states)] = number
                states.append(_AS_IT_STANDS)
            elif (at := self._index_of(key, lines)) is not None:
                states.append(at)
        found = self._memory.finder.find(picked(self._states, states), given)
        return {number: states[at] for at, number in found.items()}

    def _index_of(self, key: bytes, lines: list[str]) -> int | None:
        """A commit on the way may hold a broken sentence that a later one has mended."""
        if key not in self._parsed:
            sentence = next((one for one in conllu.parse_lines(lines, "") if isinstance(one, Sentence)), None)
            self._parsed[key] = len(self._states) if sentence else None
            self._states.extend([sentence] if sentence else ())
        return self._parsed[key]

    def _blocks(self, commit: str) -> Iterator[tuple[int, bytes, list[str]]]:
        """Each block's first line, its hash, and its lines after the file's header, if that has one."""
        self._copy.fetch(commit, self._name, self._scratch)
        with self._scratch.open(encoding="utf-8-sig", errors="replace") as file:
            header, line = "", 1
            for is_blank, group in groupby(file, str.isspace):
                block = list(group)
                header = block[0] if line == 1 and conllu.HEADER.match(block[0]) else header
                if not is_blank:
                    text = "".join(block if line == 1 else [header, *block])
                    yield line, hashlib.blake2b(text.encode(), digest_size=16).digest(), text.split("\n")
                line += len(block)


def _differing(first: Sentence, second: Sentence) -> set[int]:
    """The nodes whose lines differ, in two sentences with the same nodes."""
    words = {node for node in range(1, first.size + 1) if first.word(node) != second.word(node)}
    return words | changed_nodes(first.tree, second.tree) | changed_nodes(first.graph, second.graph)


def _with_words_of(other: Sentence, sentence: Sentence, words: Collection[int]) -> Sentence:
    """The sentence with these words' lines, and the multiword tokens, from `other`."""

    def arcs(theirs: Graph, own: Graph) -> Graph:
        return Graph.of([*(a for a in theirs if a.dependent in words), *(a for a in own if a.dependent not in words)])

    return replace(
        sentence.with_words((other if node in words else sentence).word(node) for node in range(1, other.size + 1)),
        tree=arcs(other.tree, sentence.tree),
        graph=arcs(other.graph, sentence.graph),
        multiword_tokens=other.multiword_tokens,
    )
