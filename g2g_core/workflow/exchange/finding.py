"""Which of a project's sentences each sentence of a file is: by id and words, and never by its place alone."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Callable, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from g2g_core.formats import conllu
from g2g_core.graphs.sentence import Sentence
from g2g_core.store import sentences
from g2g_core.store.database import Transaction
from g2g_core.store.exchange import versions
from g2g_core.store.records import StoredSentence

_LEAST_LIKENESS = 0.75  # of the letters of two versions of one sentence
_MOST_LETTERS_MORE = 15  # beyond which it has been cut in two, or joined to another


class _Known(NamedTuple):
    id: int
    position: int  # not counting retired sentences, which no export has any more
    in_corpus: bool
    wordings: tuple[str, ...]  # all that it has had


class Finder:
    """It keeps only each sentence's name and wordings."""

    def __init__(self, transaction: Transaction) -> None:
        self._transaction, self._edited = transaction, versions.edited_texts(transaction)
        self._by_name = defaultdict[str, list[_Known]](list)
        self._by_wording = defaultdict[str, list[_Known]](list)
        self._by_position: dict[int, _Known] = {}
        place = 1
        for one in sentences.everything(transaction):
            wordings = {text.wording for text in (one.text, *one.earlier)}
            wordings.update(conllu.parse(text)[0].wording for text in self._edited_texts(one))
            known = self._by_position[place] = _Known(one.id, place, one.in_corpus, tuple(wordings))
            place += one.status != "retired"
            for wording in wordings:
                self._by_wording[wording].append(known)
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
        found, wordings, named = dict[int, _Known](), list[str](), list[Sequence[_Known]]()
        for one in read:
            wordings.append(one.wording)
            named.append(self._by_name.get(one.id, ()))

        def by_words(at: int) -> list[_Known]:
            return self._by_wording.get(wordings[at], [])

        def by_id(at: int) -> list[_Known]:
            return [one for one in named[at] if self._resembles(read[at], one)]

        def by_neighbours(at: int) -> list[_Known]:
            beside = (self._by_position.get(found[at - by].position + by) for by in (1, -1) if at - by in found)
            return [one for one in beside if one and self._resembles(read[at], one)]

        def by_both(at: int) -> list[_Known]:
            return [one for one in named[at] if wordings[at] in one.wordings]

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
