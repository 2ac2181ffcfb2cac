"""Who changed each sentence of a file in git, and which version they started from."""

import hashlib
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial
from itertools import chain, groupby
from pathlib import Path

from g2g_core.formats import conllu
from g2g_core.formats.scratch import Spool, overflowing, picked
from g2g_core.graphs.graph import changed_nodes
from g2g_core.graphs.sentence import Sentence
from g2g_core.workflow.exchange.git.working_copy import Commit, WorkingCopy
from g2g_core.workflow.exchange.recognising import Memory, Offer, Recognised, Returned


@dataclass(slots=True)
class _Trail:
    """From a sentence as it stands, back to a version that the project knows."""

    authors: list[str] = field(default_factory=list)  # newest first
    merger: str = ""  # who counts only if nobody else changed it
    editors: dict[int, str] = field(default_factory=dict)
    base: int = 0  # that version's id
    has_ended: bool = False


class _States:
    """Each state that a file's sentences have had, kept once: most are the same in every commit."""

    def __init__(self, among: int) -> None:
        self.sentences: Spool[Sentence] = overflowing(among=among)
        self._places: dict[bytes, range] = {}

    def read(self, path: Path) -> Iterator[int]:
        """The places of its sentences. A commit on the way may hold broken ones that a later commit has mended."""
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            lines = (line.removesuffix("\n") for line in file)
            header = first if conllu.HEADER.fullmatch(first := next(lines, "")) else ""
            for is_block, block in groupby(chain(() if header else [first], lines), bool):
                yield from self._of_block([header, *block]) if is_block else ()

    def _of_block(self, lines: list[str]) -> range:
        if (key := hashlib.blake2b("\n".join(lines).encode(), digest_size=16).digest()) not in self._places:
            start = len(self.sentences)
            self.sentences.extend(one for one in conllu.parse_lines(lines, "") if isinstance(one, Sentence))
            self._places[key] = range(start, len(self.sentences))
        return self._places[key]


class History:
    """Of one file. Its commits pass through `scratch`, one at a time."""

    def __init__(self, memory: Memory, copy: WorkingCopy, name: str, scratch: Path) -> None:
        self._memory, self._copy, self._name, self._scratch = memory, copy, name, scratch
        self._states = _States(memory.finder.size)

    def _places_at(self, commit: str) -> dict[int, int]:
        """Of each of the project's sentences, among the states."""
        self._copy.fetch(commit, self._name, self._scratch)
        places = list(self._states.read(self._scratch))
        found = self._memory.finder.find(picked(self._states.sentences, places))
        return {number: places[at] for at, number in found.items()}

    def offers(self, file: Recognised, commits: Sequence[Commit], fresh: Collection[str]) -> Iterator[Offer]:
        """`commits` are other people's, newest first, and `fresh` those that no sync has seen.

        A sentence that is as the project once had it is merely out of date, unless a fresh commit has made it so.
        """
        trails, places_at = dict[int, _Trail](), lru_cache(maxsize=3)(self._places_at)
        for commit in commits:
            shown: list[dict[int, int]] = []  # by the commit, then by its parents; read only if a sentence needs them
            for at, number in file.ids.items():
                trail = trails.get(at) or _Trail()
                if trail.has_ended or (commit.id not in fresh and (at in file.known or trail.base)):
                    continue
                shown = shown or [places_at(one) for one in (commit.id, *commit.parents)]
                after, *before = (places.get(number) for places in shown)
                if after is not None and after not in before:
                    now, trails[at] = file[at], trail
                    state = partial(self._state, now)
                    self._follow(trail, now, commit, state(after), [state(one) for one in before if one is not None])
        for at, trail in sorted(trails.items()):
            if author := " and ".join(dict.fromkeys(trail.authors[::-1])) or trail.merger:
                yield from self._offer(trail, file[at], author)

    def _state(self, now: Returned, place: int) -> Sentence:
        return self._memory.bare(self._states.sentences[place], now.stored)

    def _follow(
        self, trail: _Trail, now: Returned, commit: Commit, after: Sentence, before: Sequence[Sentence]
    ) -> None:
        author, known = commit.author or "git", self._memory.versions_like
        if any(now.view.same(after, one) for one in before):
            return
        is_last_word = not (trail.authors or trail.merger) and now.view.same(after, now.sentence)
        if not is_last_word and (known(after, now) or (now.same and not (trail.authors or trail.merger))):
            trail.has_ended = True
        elif len(commit.parents) > 1:
            trail.merger = trail.merger or author
        else:
            trail.authors.append(author)
            for one in before:
                trail.base = max((version.id for version in known(one, now)), default=trail.base)
                if one.forms == after.forms == now.sentence.forms:
                    words = changed_nodes(now.view.target(one), now.view.target(after))
                    words |= {at for at in range(1, len(one.words) + 1) if one.word(at) != after.word(at)}
                    trail.editors = dict.fromkeys(words, author) | trail.editors

    def _offer(self, trail: _Trail, now: Returned, author: str) -> Iterator[Offer]:
        base = next((version for version in now.versions if version.id == trail.base), None)
        if not base:
            if not now.same:
                yield Offer(now, None, author)
        elif base not in now.same:
            again = [version for version in now.same if version.sender and version.id > base.id]
            yield Offer(now, again[-1] if again else base, author, editors=tuple(trail.editors.items()))
