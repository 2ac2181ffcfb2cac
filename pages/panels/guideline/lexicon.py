"""The lexicon: search it, edit one sense at a time, and load or download it."""

import zlib
from collections.abc import Iterable

import pandas as pd
import streamlit as st

from g2g_core.edits.lexicon import remove_sense, save_sense, set_lexicon
from g2g_core.formats.lexicon_files import lexicon_as_csv, lexicon_from_data
from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.lexicon import Lexicon, Role, Sense, Use
from g2g_core.project.project import Project
from pages.shared.actions import action, download, times_done
from pages.shared.text import plain
from pages.shared.widget_state import kept

_SEARCH, _LOAD, _SAVE = "lexicon search", "load lexicon", "save sense"
_NEW = "|new"  # no sense can have this name
_MOST_LISTED = 50


def show_lexicon(project: Project) -> None:
    lexicon, may_edit = project.lexicon, project.person.may("adjudicator")
    left, right = st.columns([2, 3], gap="large")
    with left:
        with st.container(horizontal=True, vertical_alignment="center"):
            hint = "A lemma, a sense, or a word of a gloss"
            text = st.text_input("Search the lexicon", placeholder=hint, label_visibility="collapsed", **kept(_SEARCH))
            with st.popover("File"):
                _files(project, lexicon)
        found = lexicon.search(text or "")
        st.caption(plain(_summary(lexicon, len(found) if text else None)))
        titles = {one.key: f"{one.key}  {one.gloss}" for one in found[:_MOST_LISTED]}
        titles |= {_NEW: "Add a sense…"} if may_edit else {}
        with st.container(height=330, border=False):
            key = st.radio(
                "Senses",
                titles,
                format_func=lambda key: plain(titles[key]),
                label_visibility="collapsed",
                key=_choice(text or ""),
            )
    if key:
        with right:
            _sense_form(project, lexicon.get(key), (text or "").strip(), is_locked=not may_edit)


def _choice(search: str) -> str:
    """The key of the list of senses. A new search or a new lexicon begins at the first one."""
    return f"lexicon sense {times_done(_LOAD)} {search}"


def _summary(lexicon: Lexicon, matches: int | None) -> str:
    if not lexicon:
        return "There is no lexicon yet of each lemma's senses and their roles. Load one under File, or add senses."
    origin = f"from {lexicon.source}" if lexicon.source else "from the decided sentences, or typed in here"
    more = f" The first {_MOST_LISTED} are listed." * ((len(lexicon) if matches is None else matches) > _MOST_LISTED)
    return f"Senses: {len(lexicon):,}, {origin}." + ("" if matches is None else f" Found: {matches:,}.") + more


def _files(project: Project, lexicon: Lexicon) -> None:
    if lexicon:
        download("Download the lexicon", lambda: lexicon_as_csv(project.lexicon), "lexicon.csv")
    if not project.person.may("lead"):
        st.caption("A lead can load another lexicon.")
        return
    file = st.file_uploader(
        "A zip of PropBank's frame files, or a spreadsheet",
        help="A spreadsheet has the columns Lemma, POS, Sense, Gloss, Role and Role gloss, and a row for each role.",
        key=f"lexicon file {times_done(_LOAD)}",
    )

    def load() -> str:
        if not file:
            raise G2GError("Choose a file first.")
        notes: list[str] = []
        set_lexicon(project, new := lexicon_from_data(file.getvalue(), file.name, notes))
        return " ".join(
            [f"The lexicon now has {len(new):,} senses. The parsers use it from the next round on.", *notes]
        )

    def remove() -> str:
        set_lexicon(project, Lexicon())
        return "The lexicon was removed. The senses of decided sentences stand in for it."

    has_own = any(not sense.is_induced for sense in lexicon)
    loss = "The present lexicon will be lost, with all that was edited in it. No graph changes." * has_own
    action("Load the lexicon", load, key=_LOAD, ask=loss if file else "", working="Reading the lexicon…")
    if has_own:
        action("Remove the lexicon", remove, ask=loss)


def _table(rows: Iterable[tuple[str, ...]], widths: dict[str, int], key: str, *, is_locked: bool) -> list[list[str]]:
    edited = st.data_editor(
        pd.DataFrame(list(rows), columns=list(widths), dtype="string"),
        num_rows="dynamic",
        hide_index=True,
        height=215,
        column_config={name: st.column_config.TextColumn(width=width) for name, width in widths.items()},
        disabled=is_locked,
        key=key,
    )
    return [cells for row in edited.fillna("").to_numpy().tolist() if any(cells := [cell.strip() for cell in row])]


def _sense_form(project: Project, shown: Sense | None, searched: str, *, is_locked: bool) -> None:
    start = shown or Sense("", uses=(Use(searched),) if searched else ())
    key = f"sense {zlib.crc32(repr(start).encode())} {times_done(_SAVE)}"
    with st.form(key, border=False):
        left, right = st.columns([1, 2])
        hint = "Such as tell.01. Leave it empty if your scheme has no senses, and you only list a word's roles."
        name = left.text_input("Sense", start.name, help=hint, disabled=is_locked, key=f"{key} name")
        gloss = right.text_input("Gloss", start.gloss, disabled=is_locked, key=f"{key} gloss")
        with left:
            uses = _table(start.uses, {"Lemma": 110, "POS": 60}, f"{key} uses", is_locked=is_locked)
        with right:
            roles = _table(start.roles, {"Role": 80, "Gloss": 270, "Kind": 55}, f"{key} roles", is_locked=is_locked)
        sense = Sense(name.strip(), gloss, tuple(map(Use._make, uses)), tuple(map(Role._make, roles)))
        then: dict[str, object] = {}

        def save() -> str:
            saved = save_sense(project, sense, shown)
            if not shown or shown.key != saved.key:
                search = saved.name or saved.uses[0].lemma
                then.update({_SEARCH: search, _choice(search): saved.key})
            return f"{saved.key} was saved."

        def remove() -> str:
            remove_sense(project, start.key)
            return f"{start.key} was removed from the lexicon."

        with st.container(horizontal=True):
            action("Save the sense", save, key=_SAVE, submit=True, then=then, disabled=is_locked)
            if shown and not shown.is_induced:
                question = f"{shown.key} will leave the lexicon. Words that have this sense keep it."
                action("Remove the sense", remove, submit=True, ask=question, disabled=is_locked)
