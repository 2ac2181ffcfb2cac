"""Group a search's matches, and decide the lines of a group."""

import zlib
from collections.abc import Sequence
from functools import partial
from typing import NoReturn

import pandas as pd
import streamlit as st

from g2g_core.edits.bulk import carry_out
from g2g_core.edits.rewrites import added_heads, decision_change, may_decide
from g2g_core.formats.spreadsheet import to_csv
from g2g_core.graphs.errors import G2GError
from g2g_core.patterns.pattern import Pattern, parse_pattern
from g2g_core.project.project import Project
from g2g_core.search.groups import Ends, Group, Line, group_rows, grouped, keys_for, line_rows, senses_for
from g2g_core.search.hits import Hit
from pages.panels.corpus.search import BROWSE, STRUCTURE, TABS
from pages.shared.actions import action, download, times_done
from pages.shared.hits import open_hits, page_of
from pages.shared.text import counted, plain
from pages.shared.widget_state import kept

RESULTS, GROUPS = "search results", "Group and decide"  # the tabs' key, and this one's title
_KEYS, _OPEN, _TABLE, _LABEL = "group keys", "open group", "table of groups", "group's label"
_CONFIRM, _RELABEL = "Confirm the ticked lines", "Relabel the ticked lines"
_SENSE_KEYS, _SENSE = "group keys of senses", "group's sense"
_LINES = 20


def open_groups(pattern: str = "") -> NoReturn:
    """Without a pattern, of the last search."""
    st.session_state.update({RESULTS: GROUPS, TABS: BROWSE, STRUCTURE: True})
    if pattern:
        st.session_state[_KEYS] = ["Source path", "Marker"]
    st.switch_page("pages/corpus.py", query_params={"pattern": pattern} if pattern else None)


def group_form(project: Project, hits: Sequence[Hit], text: str) -> None:
    if not (pattern := parse_pattern(text)).wanted.nodes:
        return
    ends, keys = _choices(pattern, text, senses=project.layers.senses)
    if not keys:
        st.caption("Choose one or two keys.")
        return
    groups, reserved = grouped(project, hits, pattern, ends, keys)
    if reserved:
        st.caption(
            f"Left out, whether or not they match: {counted(reserved, 'sentence')} in the open audit, in double "
            "annotation or in conflict."
        )
    if group := _choose_group(groups, keys):
        _show_group(project, group, keys)


def _choices(pattern: Pattern, text: str, *, senses: bool) -> tuple[Ends, list[str]]:
    names, ends = list(pattern.wanted.nodes), Ends.of(pattern)
    is_sense = senses and st.toggle("Decide senses", len(names) == 1, **kept(f"group's senses {text}"))
    columns = st.columns([3, 1, 1])
    if is_sense:
        word = columns[1].selectbox(
            "Word", names, names.index(ends.head or ends.word), **kept(f"group's predicate {text}")
        )
        ends = Ends(word, word)
    elif len(names) > 2 or (len(names) == 2 and not ends.head):
        heads = [*names, None]
        ends = Ends(
            columns[1].selectbox(
                "Head", heads, heads.index(ends.head), lambda name: name or "Its own", **kept(f"group's head {text}")
            ),
            columns[2].selectbox("Word", names, names.index(ends.word), **kept(f"group's word {text}")),
        )
    keys = list(keys_for(pattern, ends, senses=senses))
    state = _SENSE_KEYS if senses and ends.head == ends.word else _KEYS
    first = None if state in st.session_state else keys[:1]
    return ends, columns[0].multiselect("Group by", keys, first, max_selections=2, **kept(state))


def _choose_group(groups: Sequence[Group], keys: Sequence[str]) -> Group | None:
    rows, by_name = group_rows(groups, keys), {group.name: group for group in groups}
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**{counted(len(groups), 'group')}**")
        download("Download the groups", lambda: to_csv(rows), "groups.csv", "text/csv", disabled=not rows)
        download(
            "Download all lines", lambda: to_csv(line_rows(groups, keys)), "lines.csv", "text/csv", disabled=not rows
        )
    if not rows:
        return None

    def open_clicked() -> None:
        for row, _ in st.session_state[_TABLE].selection.cells:
            if row < len(groups):
                st.session_state[_OPEN] = groups[row].name

    height = min(248, 38 + 35 * len(rows))
    st.dataframe(
        pd.DataFrame(rows),
        hide_index=True,
        height=height,
        key=_TABLE,
        on_select=open_clicked,
        selection_mode="single-cell",
    )
    name = st.selectbox("Open a group", list(by_name), None, placeholder="Or click it in the table", **kept(_OPEN))
    return by_name.get(name or "")


def _show_group(project: Project, group: Group, keys: Sequence[str]) -> None:
    place = f"{keys} {group.name}"
    with st.container(horizontal=True, vertical_alignment="center"):
        lines = page_of(group.lines, _LINES, place)
        shown = [line.identity for line in lines]
        # Ticks belong to just these lines: any others start with none.
        view = zlib.crc32(repr((place, shown, times_done(_CONFIRM), times_done(_RELABEL))).encode())
        all_ticked = st.toggle(f"Tick all {len(lines)} shown", key=f"tick all {view}")
        if st.button("Review these lines"):
            open_hits(project, group.name, [Hit(one.entry, [{"Head": one.head, "Word": one.word}]) for one in lines])
    marked = ":orange[**word**] is" if lines[0].is_about_sense else ":blue[**head**] and the :orange[**word**] are"
    st.caption(
        f"The {marked} marked. Deciding a line says that all the word's arcs{' and its sense' * project.layers.senses} "
        "are right, and nothing about the rest of the sentence. Lines that are decided come last."
    )
    with st.form("lines", border=False):
        with st.container(gap="xxsmall"):
            ticked = [line for at, line in enumerate(lines) if _show_line(project, line, f"{view} {at}", all_ticked)]
        decide = partial(decision_change, project, ticked, unticked=[line for line in lines if line not in ticked])
        with st.container(horizontal=True, vertical_alignment="bottom"):
            action(_CONFIRM, lambda: carry_out(project, decide()), submit=True, seen=shown)
            label = _new_label(project, lines)

            def relabel() -> str:
                if not label:
                    raise G2GError("Choose the label that the ticked lines should have. Nothing was changed.")
                return carry_out(project, decide(label))

            action(_RELABEL, relabel, submit=True, seen=shown, ask=added_heads(ticked) if label else "")


def _new_label(project: Project, lines: Sequence[Line]) -> str | None:
    guideline = project.guideline
    if not lines[0].is_about_sense:
        names, is_open = sorted(guideline.names), guideline.subtypes
        return st.selectbox("Their label", names, None, accept_new_options=is_open, width=220, key=_LABEL)
    glosses = senses_for(project, lines)

    def with_gloss(name: str) -> str:
        return f"{name}: {glosses[name]}" if glosses.get(name) else name

    return st.selectbox("Their sense", list(glosses), None, with_gloss, accept_new_options=True, width=320, key=_SENSE)


def _show_line(project: Project, line: Line, key: str, all_ticked: bool) -> bool:
    colours = {line.head: "blue", line.word: "orange"}
    context = " ".join(
        f":{colours[node]}[**{plain(form)}**]" if node in colours else plain(form) for node, form in line.context()
    )
    words, arcs, made_by = st.columns([6, 2, 2], vertical_alignment="center")
    arcs.markdown(f"**{plain(line.label)}**" + f"; also {plain(line.other_arcs)}" * bool(line.other_arcs))
    allowed = may_decide(project, line)
    made_by.caption(plain(f"{line.made_by}{'' if allowed else ', approved'}"))
    return words.checkbox(
        context,
        all_ticked and allowed,
        key=f"line {key} {all_ticked}",
        help=plain(line.entry.name),
        disabled=not allowed,
    )
