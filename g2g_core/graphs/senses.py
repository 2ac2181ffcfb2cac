"""Senses in a file's terms. A file has a sense in its word's MISC, while a project has it in the target graph."""

import re
from collections.abc import Collection

from g2g_core.graphs.sentence import Sentence, Word

# Keys in MISC.
SENSE = "Sense"
FRAME = "Frame"  # SDP's name for a sense
NO_SENSE = "Pred"  # on a predicate that has no sense
NO_OWN_CELL = "OwnCell"  # on a predicate whose column has its V on another word only
SPANS = "Spans"  # of a predicate's arguments
OF_PREDICATES = (SENSE, FRAME, NO_SENSE, NO_OWN_CELL, SPANS)
_AFTER_THE_SENSE = (NO_SENSE, NO_OWN_CELL, SPANS, "Deps", "Node")  # as the readers order them

UNDECIDED = ".XX"  # PropBank's ending for a predicate whose sense nobody has chosen
BAD_SENSE = "A sense needs a name other than “_”, with no “|”, tab or line break in it."
_WRITABLE = re.compile(r"[^|\s\0](?:[^|\t\n\r\0]*[^|\s\0])?")


def is_writable_sense(sense: str) -> bool:
    return sense != "_" and bool(_WRITABLE.fullmatch(sense))


def sense_in(word: Word) -> str:
    """The sense or frame in a word's MISC, or ""."""
    sense = (word.misc_value(SENSE) or word.misc_value(FRAME) or "").strip()
    return "" if sense == "_" or sense.endswith(UNDECIDED) else sense


def senses_in(sentence: Sentence) -> dict[int, str]:
    """By node."""
    words = ((node, sentence.word(node)) for node in range(1, sentence.size + 1))
    return {node: sense for node, word in words if word.misc != "_" and (sense := sense_in(word))}


def without_items(sentence: Sentence, keys: Collection[str]) -> Sentence:
    """The sentence without these items in any word's MISC."""
    words, gone = [sentence.word(node) for node in range(1, sentence.size + 1)], dict.fromkeys(keys)
    bare = [word.with_misc(gone) if "=" in word.misc else word for word in words]
    return sentence if bare == words else sentence.with_words(bare)


def with_senses_in_misc(sentence: Sentence, senses: dict[int, str], key: str = SENSE) -> Sentence:
    def with_sense(word: Word, sense: str) -> Word:
        items = [item for item in word.with_misc({SENSE: None, FRAME: None}).misc.split("|") if item != "_"]
        at = next((at for at, item in enumerate(items) if item.partition("=")[0] in _AFTER_THE_SENSE), len(items))
        return word._replace(misc="|".join([*items[:at], f"{key}={sense}", *items[at:]]))

    words = ((sentence.word(node), senses.get(node)) for node in range(1, sentence.size + 1))
    return sentence.with_words(with_sense(word, sense) if sense else word for word, sense in words)
