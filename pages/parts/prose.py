"""Files that were read as running text are shown before they enter a project."""

from collections.abc import Iterable, Sequence

import pandas as pd
import streamlit as st

from g2g_core.graphs.sentence import Sentence
from pages.parts.text import plain

_SHOWN = 5  # of each file


def has_prose(sentences: Sequence[Sentence]) -> bool:
    return any(sentence.format == "text" for sentence in sentences)


def show_prose(sentences: Iterable[Sentence], notes: Sequence[str]) -> None:
    first: dict[str, list[Sentence]] = {}
    for sentence in sentences:
        if sentence.format == "text" and len(first.setdefault(sentence.file, [])) < _SHOWN:
            first[sentence.file].append(sentence)
    if first:
        st.info(plain("\n".join(["Nothing has been changed yet. Are these the sentences that you meant?", *notes])))
        rows = [(one.id, " · ".join(one.forms)) for some in first.values() for one in some]
        st.dataframe(pd.DataFrame(rows, columns=["Sentence", "Words"]), hide_index=True)
