"""Tell a corpus's language: from what its files say of it, or else from its words."""

import random
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import PurePath
from typing import Any, Literal

from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.sentence import Sentence

ENGLISH = "en"
ANY_LANGUAGE = "xx"  # spaCy's code for its general rules
Basis = Literal["choice", "comments", "file names", "words", "too few words"]
SAMPLED = 500  # sentences
_COMMENTS = ("lang", "language", "meta::lang", "meta::language")
_UD_FILE = re.compile(r"([a-z]{2,3})_\w+-s?ud-")  # as in fr_gsd-ud-test.conllu
_SURE = 0.5  # the identifier's probability
_MIXED = 0.1  # of the letters
_FEW_LETTERS = 60
_LONGEST_TEXT = 2000  # characters that are read of one sentence or paragraph


@dataclass(frozen=True)
class Language:
    code: str  # ISO 639, in two letters where it has them; "" if the language is not known
    basis: Basis
    with_english: bool = False  # the corpus has English beside it

    @property
    def is_foreign(self) -> bool:
        """Whether it is known not to be English throughout."""
        return self.code != ENGLISH and self.basis != "too few words"

    @property
    def name(self) -> str:
        from iso639 import Lang  # its tables are slow to load

        return re.sub(r" \(.*", "", Lang(self.code).name) if self.code else ""

    def __str__(self) -> str:
        if not self.code:
            return (
                "The text does not look like English"
                if self.is_foreign
                else "There is too little text to tell its language"
            )
        name = self.name + (" mixed with English" if self.with_english else "")
        if self.basis in ("comments", "file names"):
            return f"The corpus's {self.basis} say that it is in {name}"
        return f"You gave {name} as the language" if self.basis == "choice" else f"The text looks like {name}"


class Sample:
    """Some sentences from all over a corpus that need not fit in memory. The same corpus gives the same ones."""

    def __init__(self, sentences: Iterable[Sentence] = ()) -> None:
        self.kept: list[Sentence] = []
        for _ in self.watch(sentences):
            pass

    def watch(self, sentences: Iterable[Sentence]) -> Iterator[Sentence]:
        """Passes them all on."""
        chance = random.Random(0)
        for seen, sentence in enumerate(sentences, 1):
            if seen <= SAMPLED:
                self.kept.append(sentence)
            elif (place := chance.randrange(seen)) < SAMPLED:
                self.kept[place] = sentence
            yield sentence


def code_of(name: str) -> str:
    """Of "fr", "fra", "fr-CA" or "French". Empty for what names no language."""
    from iso639 import Lang, is_language

    for one in (name.strip().title(), re.split("[-_]", name.strip())[0].lower()):
        # Some languages have names that look like codes: "En" is spoken in Vietnam.
        if is_language(one) and (len(one) > 3 or one.islower()) and Lang(one).scope() != "Special":
            return str(Lang(one).pt1 or Lang(one).pt3 or Lang(one).pt5)
    return ""


def named_language(name: str) -> Language | None:
    """What the user gave, if that is one language."""
    if name in ("", ANY_LANGUAGE):
        return None
    if not code_of(name):
        raise G2GError(f"“{name}” is no language's name or code, such as French or fr.")
    return Language(code_of(name), "choice")


def language_of(sentences: Iterable[Sentence]) -> Language:
    sample = Sample(sentences).kept
    declared: dict[Basis, list[str]] = {
        "comments": [code_of(next(filter(None, map(one.comment, _COMMENTS)), "")) for one in sample],
        "file names": [_code_in_name(one.file) for one in sample],
    }
    for basis, codes in declared.items():
        if codes and all(codes):  # a comment on only some sentences marks the exceptions
            return _commonest(Counter(codes), basis)
    # Not `# text`, which a treebank may have in another script than the words that the encoder reads.
    return language_of_texts([one.text_from_tokens() for one in sample])


def language_of_texts(texts: Sequence[str]) -> Language:
    some = texts if len(texts) <= SAMPLED else random.Random(0).sample(texts, SAMPLED)
    some = [text[:_LONGEST_TEXT] for text in some]
    if not (letters := sum(map(_letters, some))):
        return Language("", "too few words")
    votes = Counter[str]()
    for text in some:
        if code := _identified(text):
            votes[code] += _letters(text)
    if 2 * votes.total() > letters:
        return _commonest(votes, "words")
    code = _identified(whole := " ".join(some))  # short sentences say more together
    is_little = letters < _FEW_LETTERS and all(letter.isascii() for letter in whole if letter.isalpha())
    return Language(code, "too few words" if is_little and not code else "words")


def _code_in_name(file: str) -> str:
    return code_of(found[1]) if (found := _UD_FILE.match(PurePath(file).name)) else ""


def _letters(text: str) -> int:
    return sum(map(str.isalpha, text))


def _commonest(votes: Counter[str], basis: Basis) -> Language:
    english = votes[ENGLISH] / votes.total()
    if english > 1 - _MIXED:
        return Language(ENGLISH, basis)
    return Language(max(sorted(votes.keys() - {ENGLISH}), key=votes.__getitem__), basis, english >= _MIXED)


def _identified(text: str) -> str:
    code, probability = _identifier().classify(text)
    return code_of(code) if probability >= _SURE else ""


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
