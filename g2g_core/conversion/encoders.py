"""Chooses the encoder that suits a corpus's language, and says why."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from g2g_core.formats.language import Language, language_of, named_language
from g2g_core.graphs.sentence import Sentence
from g2g_core.models.config import ENGLISH_ENCODER, MULTILINGUAL_ENCODER

_TITLES = {ENGLISH_ENCODER: "RoBERTa", MULTILINGUAL_ENCODER: "XLM-R"}


class EncoderChoice(NamedTuple):
    name: str  # for `Settings.encoder`
    note: str  # which it is, and why


def choose_encoder(corpus: Iterable[Sentence], given: str | None = None, language: str = "") -> EncoderChoice:
    """`given` wins, then G2G_ENCODER, then the language. That is detected, unless the user gave its name or code."""
    named = named_language(language)
    if not (name := given or os.environ.get("G2G_ENCODER")):
        return encoder_for(named or language_of(corpus))
    note = f"The encoder is {title_of(name)}, as {'you chose' if given else 'G2G_ENCODER says'}."
    warning = misfit(name, named or language_of(corpus)) if is_english_only(name) else ""
    return EncoderChoice(name, f"{note} {warning}".rstrip())


def encoder_for(language: Language) -> EncoderChoice:
    name = MULTILINGUAL_ENCODER if language.is_foreign else ENGLISH_ENCODER
    knows = "knows about 100 languages" if language.is_foreign else "is made for English"
    return EncoderChoice(name, f"{language}, so the encoder is {title_of(name)}, which {knows}.")


def is_english_only(name: str) -> bool:
    return name in (ENGLISH_ENCODER, "roberta-base")


def misfit(name: str, language: Language) -> str:
    """A warning, if this encoder is known not to read that language."""
    if language.is_foreign and is_english_only(name):
        return f"{language}, and RoBERTa knows only English: {title_of(MULTILINGUAL_ENCODER)} would suit it better."
    return ""


def title_of(name: str, *, is_short: bool = False) -> str:
    """Its name for users. Of a folder, only the last part, since pages show no paths of the server."""
    if name in _TITLES:
        return _TITLES[name] if is_short else f"{_TITLES[name]} ({name})"
    return Path(name).name if Path(name).is_absolute() else name
