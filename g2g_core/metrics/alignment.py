"""Match the words of two analyses of one text by their characters, as the CoNLL 2018 shared task does."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate, chain, islice, zip_longest
from typing import NamedTuple
from unicodedata import normalize

from g2g_core.graphs.errors import Fault, InputError
from g2g_core.graphs.graph import ROOT, Graph
from g2g_core.graphs.join import spelling
from g2g_core.graphs.sentence import Layer, Sentence

Place = tuple[int, int]  # a sentence's index, and a word's number in it
Spell = Callable[[str], str]
ELSEWHERE = 1_000_000  # added to the number of a head that the reference sentence does not have


class _Token(NamedTuple):
    start: int
    end: int
    words: list[tuple[Place, str]]


class Stretch(NamedTuple):
    """Sentences of two analyses that begin and end at the same characters."""

    reference: list[Sentence]
    other: list[Sentence]
    matches: dict[Place, Place]  # as `align` gives them for just these

    def graphs(self, layer: Layer) -> list[Graph]:
        return project(len(self.reference), self.other, layer, self.matches)


def _as_written(form: str) -> str:
    return "".join(normalize("NFC", form).split())


def _tokens(sentences: Sequence[Sentence], spell: Spell) -> list[_Token]:
    found = [
        (
            text,
            [((index, n), sentence.words[n - 1].form.lower()) for n in range(first, last + 1)],
        )
        for index, sentence in enumerate(sentences)
        for first, last, word in sentence.tokens()
        if (text := spell(word.form))
    ]
    ends = accumulate(len(text) for text, _ in found)
    return [_Token(end - len(text), end, words) for (text, words), end in zip(found, ends, strict=True)]


def _text(sentence: Sentence, spell: Spell) -> str:
    return "".join([spell(token.word.form) for token in sentence.tokens()])


def _shared_spelling(reference: Sequence[Sentence], other: Sequence[Sentence]) -> Spell:
    """In which the two spell the same text."""

    def letters(sentences: Iterable[Sentence], spell: Spell) -> Iterator[str]:
        return chain.from_iterable(_text(one, spell) for one in sentences)

    for spell in (_as_written, spelling):
        both = zip_longest(letters(reference, spell), letters(other, spell), fillvalue="")
        at, unlike = next(((at, pair) for at, pair in enumerate(both) if pair[0] != pair[1]), (0, ()))
        if not unlike:
            return spell
    ours, theirs = map("".join, zip(unlike, *islice(both, 19), strict=True))
    ends = accumulate(len(_text(one, spell)) for one in other)
    sentence = other[next((index for index, end in enumerate(ends) if end > at), -1)]
    cause = f"the text goes on “{theirs}” here but “{ours}” in the other file"
    raise InputError([Fault(sentence.file or "input", sentence.line, cause)])


def align(reference: Sequence[Sentence], other: Sequence[Sentence]) -> dict[Place, Place]:
    """The reference's word for each of the other's words that has one. The two must spell the same text."""
    return _matches(reference, other, _shared_spelling(reference, other))


def stretches(reference: Sequence[Sentence], other: Sequence[Sentence]) -> Iterator[Stretch]:
    """As `align`, a few sentences at a time. Texts that differ are refused at once."""
    return _stretches(iter(reference), iter(other), _shared_spelling(reference, other))


def _stretches(reference: Iterator[Sentence], other: Iterator[Sentence], spell: Spell) -> Iterator[Stretch]:
    while any(both := (list(islice(reference, 1)), list(islice(other, 1)))):
        lengths = [sum(len(_text(one, spell)) for one in side) for side in both]
        while lengths[0] != lengths[1]:
            shorter = lengths.index(min(lengths))
            both[shorter].append(next((reference, other)[shorter]))
            lengths[shorter] += len(_text(both[shorter][-1], spell))
        yield Stretch(*both, _matches(*both, spell))


def _matches(reference: Sequence[Sentence], other: Sequence[Sentence], spell: Spell) -> dict[Place, Place]:
    ours, theirs = _tokens(reference, spell), _tokens(other, spell)
    matches: dict[Place, Place] = {}
    i = j = 0
    while i < len(ours) and j < len(theirs):
        # The shortest runs of tokens that end at the same character.
        end_i, end_j = i, j
        while ours[end_i].end != theirs[end_j].end:
            end_i, end_j = (end_i + 1, end_j) if ours[end_i].end < theirs[end_j].end else (end_i, end_j + 1)
        runs = ours[i : end_i + 1], theirs[j : end_j + 1]
        our_words, their_words = ([word for token in run for word in token.words] for run in runs)
        if len(our_words) == len(their_words) == 1:
            matches[their_words[0][0]] = our_words[0][0]
        elif len(our_words) + len(their_words) > len(runs[0]) + len(runs[1]):  # a multiword token
            matches.update(_common_words(their_words, our_words))
        i, j = end_i + 1, end_j + 1
    return matches


def _common_words(first: Sequence[tuple[Place, str]], second: Sequence[tuple[Place, str]]) -> list[tuple[Place, Place]]:
    """A longest common subsequence of forms."""
    best: list[list[tuple[Place, Place]]] = [[] for _ in range(len(second) + 1)]
    for place, form in first:
        row = [best[0]]
        for at, (other_place, other_form) in enumerate(second):
            matched = [[*best[at], (place, other_place)]] if form == other_form else []
            row.append(max([best[at + 1], row[at], *matched], key=len))
        best = row
    return best[-1]


def project(size: int, other: Sequence[Sentence], layer: Layer, matches: dict[Place, Place]) -> list[Graph]:
    """The other's arcs in each of the `size` reference sentences. A reference word with no counterpart gets no arc."""
    arcs: list[list[tuple[int, int, str]]] = [[] for _ in range(size)]
    for index, sentence in enumerate(other):
        for head, dependent, label in sentence.layer(layer):
            if place := matches.get((index, dependent)):
                there = matches.get((index, head), (-1, 0))
                number = ROOT if head == ROOT else there[1] if there[0] == place[0] else ELSEWHERE + head
                arcs[place[0]].append((number, place[1], label))
    return [Graph.of(own) for own in arcs]


def as_one_graph(sentences: Sequence[Sentence], layer: Layer, numbers: dict[Place, int]) -> Graph:
    """These sentences' arcs between words. Words that are not in `numbers` yet are added to it, with new numbers."""

    def number(index: int, node: int) -> int:
        return node and numbers.setdefault((index, node), -len(numbers) - 1)

    return Graph.of(
        (number(index, head), number(index, dependent), label)
        for index, sentence in enumerate(sentences)
        for head, dependent, label in sentence.layer(layer).within(len(sentence.words))
    )
