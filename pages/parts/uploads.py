"""Corpus files from the browser."""

from collections.abc import Sequence
from dataclasses import replace

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from g2g_core.formats.files import Reader
from g2g_core.formats.kinds import KINDS
from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.sentence import Sentence

ACCEPTED = "CoNLL-U, CoNLL-X, SemEval-2016, Deep-Sequoia, SDP, MRP or plain text; also as .gz or .zip."


def reading_options(key: str) -> Reader:
    left, middle, right = st.columns(3)
    titles = {None: "Tell from the files"} | {form: kind.title for form, kind in KINDS.items()}
    return Reader(
        left.text_input(
            "Encoding", placeholder="UTF-8", key=f"{key} encoding", help="Such as cp1252 or gb18030."
        ).strip()
        or None,
        middle.selectbox("Format", [None, *KINDS], format_func=titles.__getitem__, key=f"{key} format"),
        right.text_input("Language of plain text", "en", key=f"{key} language", help="A code: en, fr, zh…")
        .strip()
        .lower(),
        st.checkbox("Leave broken sentences out (--skip-broken)", key=f"{key} skip"),
    )


def read_uploads(reader: Reader, uploads: Sequence[UploadedFile], *, any_format: bool = False) -> list[Sentence]:
    if not uploads:
        raise G2GError("Choose at least one source file.")
    reader = replace(reader, format=None) if any_format else reader
    return reader.read_data((file.getvalue(), file.name) for file in uploads)
