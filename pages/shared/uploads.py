"""Corpus files from the browser: the options for reading them, and a preview of those read as running text."""

from collections.abc import Iterable, Sequence

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator
from streamlit.runtime.uploaded_file_manager import UploadedFile

from g2g_core.formats.files import Advice, Reader
from g2g_core.formats.kinds import KINDS
from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.sentence import Sentence
from pages.shared.text import plain

ACCEPTED = (
    "CoNLL-U, CoNLL-X, CoNLL-2008 and 2009, Universal PropBank, CoreNLP, SemEval-2016, Deep-Sequoia, SDP, MRP or "
    "plain text; also as .gz or .zip."
)
_ENCODING, _FORMAT, _LANGUAGE, _SKIP = "Encoding", "Format", "Language", "Leave broken sentences out"
_SHOWN = 5  # of each file


def reading_options(key: str, place: str = "", *, takes_text: bool = True) -> Reader:
    """`place` says where the options are, if they are folded away. Files that must hold graphs take no running text."""
    advice = Advice(
        f"Or give its encoding, such as cp1252, as “{_ENCODING}”{place}.",
        f"If it is running text after all, choose “{KINDS['text'].title}” as “{_FORMAT}”{place}." * takes_text,
        f"For rules that fit any language, give xx as “{_LANGUAGE}”{place}.",
        f"To take the rest, tick “{_SKIP}”{place}.",
    )
    columns = st.columns(3 if takes_text else 2)
    titles = {None: "Tell from the files"} | {form: kind.title for form, kind in KINDS.items()}
    forms = [None, *(form for form in KINDS if takes_text or form != "text")]
    return Reader(
        columns[0]
        .text_input(_ENCODING, placeholder="UTF-8", key=f"{key} encoding", help="Such as cp1252 or gb18030.")
        .strip()
        or None,
        columns[1].selectbox(_FORMAT, forms, format_func=titles.__getitem__, key=f"{key} format"),
        _language(columns[2], key) if takes_text else "",
        st.checkbox(_SKIP, key=f"{key} skip"),
        advice=advice,
    )


def _language(column: DeltaGenerator, key: str) -> str:
    hint = "A name or a code, such as French or fr."
    return column.text_input(_LANGUAGE, placeholder="Tell from the files", key=f"{key} language", help=hint).strip()


def read_uploads(reader: Reader, uploads: Sequence[UploadedFile]) -> Sequence[Sentence]:
    if not uploads:
        raise G2GError("Choose at least one source file.")
    return reader.read_data((file.getvalue(), file.name) for file in uploads)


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
