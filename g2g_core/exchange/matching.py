"""Which of a project's sentences each sentence of a file is: by its id and its words, and never by its place alone."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from g2g_core.formats import conllu
from g2g_core.graphs.sentence import Sentence
from g2g_core.store import exchanged, sentences
from g2g_core.store.database import Transaction

_LEAST_LIKENESS = 0.75  # of the letters of two versions of one sentence
_MOST_LETTERS_MORE = 15  # beyond which it has been cut in two, or joined to another


class _Known(NamedTuple):
    id: int
    position: int  # not counting retired sentences, which no export has any more
    in_corpus: bool
    token_hashes: tuple[str, ...]  # all that it has had


class Finder:
    """Finds a file's sentences in the project. It keeps only each sentence's id, place and token hashes."""

    def __init__(self, transaction: Transaction) -> None:
        self._transaction, self._edited = transaction, exchanged.edited_texts(transaction)
        self._by_name = defaultdict[str, list[_Known]](list)
        self._by_token_hash = defaultdict[str, list[_Known]](list)
        self._by_position: dict[int, _Known] = {}
        self._by_id: dict[int, _Known] = {}
        place = 1
        for number, name, in_corpus, is_retired, token_hashes in sentences.all_token_hashes(transaction):
            token_hashes.update(conllu.parse(text)[0].token_hash for text in self._edited.get(number, ()))
            known = self._by_id[number] = self._by_position[place] = _Known(
                number, place, in_corpus, tuple(token_hashes)
            )
            place += not is_retired
            for token_hash in token_hashes:
                self._by_token_hash[token_hash].append(known)
            if name:
                self._by_name[name].append(known)

    @property
    def size(self) -> int:
        return len(self._by_position)

    def find(self, read: Sequence[Sentence], given: Mapping[int, int] = {}) -> dict[int, int]:
        """The project's sentence for each index that has one. Those that are `given` are not read.

        A file may have several versions of a sentence under one id.
        """
        found = {at: self._by_id[number] for at, number in given.items()}
        token_hashes, named = dict[int, str](), dict[int, Sequence[_Known]]()
        for at in range(len(read)):
            if at not in found:
                one = read[at]
                token_hashes[at], named[at] = one.token_hash, self._by_name.get(one.id, ())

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
        texts = self._edited.get(known.id, set()) | {text.conllu for text in (stored.text, *stored.earlier)}
        texts.update([stored.revision.conllu] if stored.revision and stored.revision.conllu else ())
        return any(
            abs(len(ours) - len(theirs)) <= _MOST_LETTERS_MORE
            and SequenceMatcher(None, ours, theirs, autojunk=False).ratio() >= _LEAST_LIKENESS
            for ours in ("".join(conllu.parse(text)[0].forms) for text in texts)
        )


def _match(count: int, found: dict[int, _Known], candidates: Callable[[int], list[_Known]], *, again: bool) -> None:
    """Add to `found`. Of several candidates, choose the one that stands where its neighbours in the file expect it.

    With `again`, a sentence that has been found already may be found once more.
    """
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
