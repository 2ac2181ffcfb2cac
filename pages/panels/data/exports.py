"""The Data page's downloads: an export, and a release."""

import time
from dataclasses import dataclass
from functools import partial

import streamlit as st

from g2g_core.evaluation.overview import who_made
from g2g_core.exchange.data_sheet import data_sheet
from g2g_core.exchange.export import Version, export, export_losses, left_out_notes, packed_export, record_export
from g2g_core.exchange.release import Release, make_release, publishing_of, set_publishing, zipped
from g2g_core.exchange.release_parts import TestPart
from g2g_core.formats.disk_list import DiskList
from g2g_core.formats.kinds import KINDS
from g2g_core.project.project import Project
from pages.shared.actions import action, download
from pages.shared.text import plain, tally, when
from pages.shared.widget_state import over_saved
from pages.shared.words import explain

_TEST_PARTS: dict[TestPart | None, str] = {
    None: "Checked, if there are enough",
    "checked": "Only checked sentences",
    "any": "Any sentences",
}


def export_form(project: Project) -> None:
    column = "DEPS, beside the source tree" if project.layers.target == "graph" else "HEAD and DEPREL"
    st.markdown(f"Each sentence's newest graph. In CoNLL-U it is in {column}.")
    st.caption(made := tally(who_made(project).items()), help=explain(made))
    for note in left_out_notes(project):
        st.info(note)
    choice, options = st.columns([1, 3])
    split = options.checkbox("A file for each source file, in a zip")
    titles = {None: "As each file came" if split else "CoNLL-U"} | {form: kind.title for form, kind in KINDS.items()}
    forms = [None, *(form for form in KINDS if split or form not in ("conllu", "conllu-plus"))]
    form = choice.selectbox("Export as", forms, format_func=titles.__getitem__)
    comments = options.checkbox("Add each sentence's status and round as comments", value=True)
    accepted = options.checkbox("Only accepted sentences")

    exported = partial(export, project, status_comments=comments, accepted_only=accepted)

    def packed() -> bytes:
        given_out = DiskList[Version](in_memory=0)
        content = packed_export(project, exported(given_out=given_out), form, split=split)
        record_export(project, given_out)
        return content

    if form:
        with st.spinner("Checking what the format can hold…"):
            for note in export_losses(project, exported(), form):
                st.warning(plain(note))
    kind, name = KINDS[form or "conllu"], project.folder.name
    with st.container(horizontal=True):
        download(
            "Download the zip" if split else f"Download {kind.title}",
            packed,
            name + (".zip" if split else kind.suffix),
            "application/zip" if split else "text/plain",
            type="primary",
        )
        download(
            "Download a data sheet",
            lambda: data_sheet(project, accepted_only=accepted),
            f"{name}-data-sheet.md",
            help="What people checked, what a model made, and the audit's estimate.",
        )


@dataclass
class _Made:
    release: Release | None = None
    moment: float = 0


def release_form(project: Project) -> None:
    made = st.session_state.setdefault(f"made release of {project.folder}", _Made())

    def make() -> None:
        set_publishing(project, licence=licence, citation=citation)
        made.moment, made.release = time.time(), make_release(project, test_part=test_part)

    st.markdown("What you publish: train, dev and test files, with the guideline, the rules, reports and checksums.")
    saved = publishing_of(project)
    with st.container(horizontal=True):
        licence = st.text_input(
            "Licence", saved.licence, placeholder="such as CC BY-SA 4.0", key=over_saved("licence", saved.licence)
        )
        test_part = st.selectbox("Test part", list(_TEST_PARTS), format_func=_TEST_PARTS.__getitem__, key="test part")
    citation = st.text_area("How to cite it", saved.citation, height=68, key=over_saved("citation", saved.citation))
    with st.container(horizontal=True):
        action("Make it again" if made.release else "Make a release", make, key="release", working="Making it…")
        if release := made.release:
            name = f"{project.folder.name}-release.zip"
            download("Download the release", lambda: zipped(project, release), name, "application/zip", type="primary")
    if made.release:
        st.caption(plain(f"It has the project as it was at {when(made.moment)}. {made.release.summary}"))
        for note in made.release.notes:
            st.warning(plain(note))
