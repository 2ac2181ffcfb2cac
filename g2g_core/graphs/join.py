"""Find the same sentence in two files: by `sent_id`, failing that by its words, never by position alone."""

import hashlib
import html
import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from g2g_core.graphs.errors import Fault
from g2g_core.graphs.sentence import Sentence

_BRACKETS = {"LRB": "(", "RRB": ")", "LSB": "[", "RSB": "]", "LCB": "{", "RCB": "}"}
_BRACKET = re.compile(f"-({'|'.join(_BRACKETS)})-", re.IGNORECASE | re.ASCII)
_ENTITY = re.compile(r"&#?\w+;")
_MARKS = [
    (re.compile(marks), plain)
    for marks, plain in (
        (r"""['`‘’‚‹›"“”„«»]+""", "'"),
        (r"[-‐‑‒–—―−]+", "-"),
        (r"\\(?=[/*])|[\s\xad\u200b]|(?<=[^\W_])_(?=[^\W_])", ""),
    )
]


@lru_cache(1 << 16)
def spelling(form: str) -> str:
    """The same for each way in which formats write a token: -LRB- for (, `` for “, 1\\/2, New_York, &amp;."""
    form = _ENTITY.sub(lambda found: html.unescape(found[0]), form)
    form = _BRACKET.sub(lambda found: _BRACKETS[found[1].upper()], unicodedata.normalize("NFKC", form))
    for marks, plain in _MARKS:
        form = marks.sub(plain, form)
    return form


def spelt(sentence: Sentence) -> tuple[str, ...]:
    return tuple([spelling(word.form) for word in sentence.words])


@dataclass(frozen=True)
class Join:
    matches: dict[int, int]  # index in the second file → index in the first
    clashes: dict[int, Fault]  # sentences of the second file whose id names other words in the first
    repeats: dict[int, int]  # index in the second file → the one before it that took its match


def _key(name: str, words: tuple[str, ...]) -> bytes:
    """Short, since one is kept for each sentence."""
    return hashlib.blake2b(ascii((name, words)).encode(), digest_size=16).digest()


def join(first: Sequence[Sentence], second: Sequence[Sentence]) -> Join:
    """Match each sentence at most once. Repeated sentences are matched in their order."""
    matches: dict[int, int] = {}
    for use_id in (True, False):
        for words in (lambda sentence: sentence.forms, spelt):
            if len(matches) == min(len(first), len(second)):
                break
            taken, free = set(matches.values()), defaultdict[bytes, list[int]](list)
            for index in reversed(range(len(first))):
                if index not in taken and ((one := first[index]).id or not use_id):
                    free[_key(one.id * use_id, words(one))].append(index)
            for index in (index for index in range(len(second)) if index not in matches):
                if candidates := free.get(_key((one := second[index]).id * use_id, words(one))):
                    matches[index] = candidates.pop()

    clashes, repeats = dict[int, Fault](), dict[int, int]()
    if left := [index for index in range(len(second)) if index not in matches]:
        earlier = {_key((one := second[index]).id, spelt(one)): index for index in matches}
        by_id = {one.id: index for index, one in enumerate(first) if one.id}
        for index in left:
            if (key := _key((one := second[index]).id, spelt(one))) in earlier:
                repeats[index] = earlier[key]
            elif one.id in by_id and spelt(namesake := first[by_id[one.id]]) != spelt(one):
                clashes[index] = Fault(one.file, one.line, _difference(one, namesake))
    return Join(matches, clashes, repeats)


def _difference(here: Sentence, there: Sentence) -> str:
    for number, (ours, theirs) in enumerate(zip(here.forms, there.forms, strict=False), 1):
        if spelling(ours) != spelling(theirs):
            return f"word {number} of sentence {here.id} is “{ours}” here but “{theirs}” in the other file"
    return f"sentence {here.id} has {len(here.words)} words here but {len(there.words)} in the other file"
