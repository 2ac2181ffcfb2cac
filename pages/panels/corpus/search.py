"""The Corpus page's search: its filters, its two ways to write a pattern, and a rewrite or a rule from its matches."""

from collections.abc import Sequence
from typing import get_args

import pandas as pd
import streamlit as st

from g2g_core.edits import bulk
from g2g_core.edits.rewrites import Edit, plan_rewrite
from g2g_core.edits.rule_forms import rule_of_search
from g2g_core.edits.rules import current_rules
from g2g_core.graphs.diff import diff
from g2g_core.patterns.pattern import parse_pattern
from g2g_core.patterns.rewrite import Action, Rewrite
from g2g_core.project.project import Project
from g2g_core.search.hits import STATUSES, Filters, Hit, pattern_from_form
from g2g_core.search.view import Inventory
from pages.panels.rules import to_editor
from pages.shared.actions import action
from pages.shared.text import counted
from pages.shared.widget_state import kept, remembered

TABS, BROWSE, STRUCTURE = "corpus", "Browse and search", "search panel"
_NO_FILTERS = {"search text": "", "search status": [], "has label": [], "annotator": [], "search flagged": False}
_ORDERS = {"": "Any", "<<": "Head first", ">>": "Word first"}
_SYNTAX = """
`pattern { V [upos=VERB]; V -[AGT|EXP]-> S; V -[source:nsubj]-> S; V << S } without { S [lemma=it] }`

`[…]` gives a word's features, `-[…]->` an arc of the target, `-[source:…]->` an arc of the source,
`<` and `<<` order, and `without` what must not be there. This is a subset of Grew's syntax.
"""
_PREVIEWED = 500


def follow_link() -> None:
    """A link's pattern takes the place of the last search, once."""
    linked = st.query_params.get("pattern", "")
    if linked and linked != st.session_state.get("visit"):
        st.session_state.update(_NO_FILTERS | {"search way": "Pattern", "search pattern": linked})
        st.session_state.update({TABS: BROWSE, STRUCTURE: True, "visit": linked})


def filter_form(inventory: Inventory) -> Filters:
    text, status, label, annotator, flagged = st.columns([4, 3, 3, 3, 2], vertical_alignment="bottom")
    return Filters(
        text=text.text_input("Text or sentence id", **kept("search text")),
        statuses=status.multiselect("Status", STATUSES, placeholder="Any", **kept("search status")),
        labels=label.multiselect("Has the label", inventory.target_labels, placeholder="Any", **kept("has label")),
        annotators=annotator.multiselect("Annotator", inventory.annotators, placeholder="Any", **kept("annotator")),
        flagged=flagged.checkbox("Flagged", **kept("search flagged")),
    )


def _carry_form_over() -> None:
    if pattern := st.session_state.pop("form pattern", ""):
        st.session_state["search pattern"] = pattern


def pattern_form(inventory: Inventory) -> str:
    with st.expander("Search by structure", key=remembered(STRUCTURE), on_change="rerun"):
        switch, fields = st.columns([1, 11], vertical_alignment="center")
        way = switch.radio(
            "Search with",
            ["Form", "Pattern"],
            label_visibility="collapsed",
            on_change=_carry_form_over,
            **kept("search way"),
        )
        with fields:
            if way == "Form":
                return _from_form(inventory)
            example = "pattern { X -[AGT]-> Y }"
            return st.text_area("Pattern", placeholder=example, height=68, help=_SYNTAX, **kept("search pattern")) or ""


def _from_form(inventory: Inventory) -> str:
    columns, tags = st.columns([2, 2, 3, 3, 2, 2, 2]), inventory.tags
    head, word = (
        {
            "lemma": lemma.text_input(f"{name}'s lemma", **kept(f"{name} lemma")),
            "upos": pos.selectbox(f"{name}'s POS", tags, None, placeholder="Any", **kept(f"{name} POS")) or "",
        }
        for name, lemma, pos in (("Head", columns[0], columns[1]), ("Word", columns[4], columns[5]))
    )
    target = columns[2].multiselect("Target label", inventory.target_labels, placeholder="Any", **kept("target label"))
    source = columns[3].multiselect("Source label", inventory.source_labels, placeholder="Any", **kept("source label"))
    order = columns[6].selectbox("Order", list(_ORDERS), format_func=_ORDERS.__getitem__, **kept("search order"))
    pattern = pattern_from_form(head, word, target=target, source=source, order=order)
    st.session_state["form pattern"] = pattern

    return pattern


def _ask_change(project: Project, text: str) -> Rewrite | None:
    """None until it is complete."""
    wanted = parse_pattern(text).wanted
    if not (names := list(wanted.nodes)):
        return None
    edge, columns = min(wanted.edges, key=lambda one: one.in_source, default=None), st.columns(5)
    change = columns[0].selectbox("Change", get_args(Action), **kept(f"change for {text}"))
    first, last = (names.index(edge.head), names.index(edge.dependent)) if edge else (0, len(names) - 1)
    head = columns[1].selectbox("The arc from", names, first, **kept(f"head for {text}"))
    dependent = columns[2].selectbox("To", names, last, **kept(f"word for {text}"))
    new_head = change == "re-attach" and columns[3].selectbox("New head", names, None, **kept(f"new for {text}"))
    label = None
    if change != "delete":
        guideline = project.guideline
        label = columns[3 + (change == "re-attach")].selectbox(
            "New label",
            sorted(guideline.names),
            index=None,
            placeholder="Keep it" if change == "re-attach" else "Choose a label",
            accept_new_options=guideline.subtypes,
            **kept(f"label for {text}"),
        )
    is_complete = change == "delete" or (new_head if change == "re-attach" else label)
    return Rewrite(change, head, dependent, label or "", new_head or "") if is_complete else None


def rule_form(project: Project, _hits: Sequence[Hit], text: str) -> None:
    rewrite = _ask_change(project, text)
    with st.container(horizontal=True, vertical_alignment="center"):
        pressed = st.button("Preview the rule", type="primary", disabled=not rewrite)
        st.caption("A rule takes the structure that you searched for, and none of the filters.")
    if pressed and rewrite:
        rewrite.check(parse_pattern(text))
        names = [rule.name for rule in current_rules(project).rules]
        st.session_state.update(to_editor(rule_of_search(text, rewrite, names)))
        st.switch_page("pages/rules.py")


def rewrite_form(project: Project, hits: Sequence[Hit], text: str) -> None:
    if not project.person.may("adjudicator"):
        st.caption("An adjudicator or a lead can do this.")
    elif rewrite := _ask_change(project, text):
        overrule = st.checkbox("Also rewrite words that a person decided", **kept(f"overrule for {text}"))
        _preview(project, *plan_rewrite(project, hits, text, rewrite, overrule=overrule), overrule=overrule)


def _preview(project: Project, edits: Sequence[Edit], change: bulk.BulkChange, *, overrule: bool) -> None:
    blocked, decided = sum(bool(edit.obstacle) for edit in edits), sum(edit.decided for edit in edits)
    rows = [
        (entry.name, entry.stored.status, ";  ".join(diff(entry.pair, entry.pair.with_target(after)).lines), own, why)
        for entry, after, why, own, _ in edits[:_PREVIEWED]
    ]
    if rows:
        frame = pd.DataFrame(rows, columns=["Sentence", "Status", "Change", "Decided words", "Left out because"])
        st.dataframe(frame, hide_index=True, height=min(280, 38 + 35 * len(rows)))
    st.caption(
        (f"The first {_PREVIEWED} are shown. " if len(edits) > _PREVIEWED else "")
        + f"{counted(decided, 'word')} that a person decided will be {'rewritten' if overrule else 'kept'}. "
        * bool(decided)
        + (f"{counted(blocked, 'sentence')} will be left out. " if blocked else "")
    )
    # A press runs the page anew, but it means the preview that was on the screen.
    shown, st.session_state["shown rewrite"] = st.session_state.get("shown rewrite", change), change
    action(
        f"Rewrite {counted(len(edits) - blocked, 'sentence')}",
        lambda: bulk.start(project, "The rewrite", lambda _: shown),
        key="rewrite all",
        seen=(project.uid, change.description, overrule),
        working="Rewriting…",
        type="primary",
        disabled=len(edits) == blocked,
    )
