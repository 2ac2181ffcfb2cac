"""Write a rule, with the form or as text, and see what it would do."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from g2g_core.graphs.guideline import Guideline
from g2g_core.patterns.rules import Rule, parse_rule
from g2g_core.workflow.conversion.rule_files import check_labels
from g2g_core.workflow.corpus.rules.drafting import Deed, Form
from g2g_core.workflow.corpus.rules.keeping import ROLE, RuleVersion, names_before, save_rule
from g2g_core.workflow.corpus.rules.previewing import Preview, preview
from g2g_core.workflow.corpus.view import CorpusView, Inventory
from g2g_core.workflow.project.project import Entry, Project
from pages.parts.actions import action
from pages.parts.frame import errors_shown
from pages.parts.keeping import kept
from pages.parts.queues import open_hits
from pages.parts.rules.places import LIST, OPENED, TABS, TEXT, WAY, show_places
from pages.parts.text import counted, plain

_DEEDS: dict[Deed, str] = {
    "relabel": "Relabel the arc from the head to the word",
    "attach": "Move the word's arcs from elsewhere to the head",
    "add": "Add an arc from the head to the word",
    "delete": "Delete the arc from the head to the word",
}
_BLANK = {
    **dict.fromkeys(
        [TEXT, OPENED, "carried rule", "rule name", "rule comment", "rule Head lemmas", "rule Word lemmas"], ""
    ),
    **{f"rule {key}": list[str]() for key in ("Head POS", "Word POS", "source", "target")},
    "rule label": None,
    WAY: "Form",
}
_EXAMPLE = """% Possessors are EXP.
rule possessors {
  pattern { Head -[source:nmod:poss]-> Word; e: Head -> Word }
  commands { e.label = EXP }
}"""
_PRECISION = (
    "Counted in the sentences and words that people have accepted, checked or given: wherever the pattern matches "
    "their graph, or the parsers' graph that they corrected."
)
_SYNTAX = """
| [Grew](https://grew.fr/doc/rule/)'s syntax | for |
|---|---|
| `X [upos=VERB, lemma=see\\|hear]` | a word |
| `X -[source:obj]-> Y` | an arc of the source |
| `e: X -[PAT]-> Y`, `e: X -> Y` | a target arc, named `e` |
| `without { … }`, `with { … }` | after `pattern`: conditions |
| `e.label = EXP`, `del_edge e` | relabel or delete |
| `add_edge X -[EXP]-> Y` | add an arc |
| `shift_out X ==> Y` | give X's dependents to Y |
"""


def _carry_form_over() -> None:
    """Only a form that has changed takes the place of what was typed."""
    if (text := st.session_state.get("form rule")) and text != st.session_state.get("carried rule"):
        st.session_state[TEXT] = st.session_state["carried rule"] = text


def rule_form(project: Project, saved: RuleVersion, corpus: CorpusView, entries: Sequence[Entry]) -> None:
    guideline = project.guideline
    opened = next((rule for rule in saved.rules if rule.text == st.session_state.get(OPENED)), None)
    with st.container(horizontal=True, vertical_alignment="center"):
        # It is always drawn: the browser then holds its value, and so the text, over a restart of the server.
        way = st.radio(
            "Write it with",
            ["Form", "Text"],
            horizontal=True,
            label_visibility="collapsed",
            on_change=_carry_form_over,
            disabled=bool(opened),
            **kept(WAY),
        )
        if opened:
            st.markdown(f"The saved rule **{plain(opened.name)}**", width="content")
        st.button("Start a new rule", on_click=st.session_state.update, args=(_BLANK,))
    if way == "Text":
        typing, syntax = st.columns([1, 1])
        text = typing.text_area("Rule", placeholder=_EXAMPLE, height=270, **kept(TEXT)) or ""
        typing.button("Show what it would do")  # leaving the box sends the text
        syntax.markdown(_SYNTAX)
    else:
        text = _from_form(saved, corpus.inventory(), guideline)
    if text.strip():
        with errors_shown():
            rule = parse_rule(text)
            old = opened or next((one for one in saved.rules if one.name == rule.name), None)
            for note in check_labels([rule], guideline, "Rule"):
                st.warning(plain(note))
            with st.spinner("Searching…"):
                earlier = tuple(names_before(saved.rules, (old or rule).name))
                seen = corpus.worked_out((text, earlier), partial(preview, rule, earlier, guideline=guideline))
            with st.container(border=True):
                _summary(project, rule, seen)
                _save_button(project, rule, old, entries, is_opened=bool(opened))
            _places(project, rule, seen)


def _from_form(saved: RuleVersion, inventory: Inventory, guideline: Guideline) -> str:
    columns = st.columns([2, 3, 3, 2, 3])
    head, word = (
        {
            "upos": pos.multiselect(f"{name}'s POS", inventory.tags, placeholder="Any", **kept(f"rule {name} POS")),
            "lemma": lemmas.text_input(
                f"{name}'s lemmas", placeholder="Any, or: see, hear, feel", **kept(f"rule {name} lemmas")
            )
            .replace(",", " ")
            .split(),
        }
        for name, pos, lemmas in (("Head", columns[0], columns[1]), ("Word", columns[3], columns[4]))
    )
    source = columns[2].multiselect(
        "Source label between them", inventory.source_labels, placeholder="Any", **kept("rule source")
    )
    columns, labels = st.columns([2, 1, 1, 1]), sorted(guideline.names, key=str.casefold)
    deed = columns[0].selectbox("What to do", list(_DEEDS), format_func=_DEEDS.__getitem__, **kept("rule deed"))
    target = columns[1].multiselect(
        "If its label is", labels, disabled=deed == "add", placeholder="Any", **kept("rule target")
    )
    label = columns[2].selectbox(
        "New label",
        labels,
        None,
        placeholder="Choose",
        accept_new_options=guideline.subtypes,
        disabled=deed == "delete",
        **kept("rule label"),
    )
    name = columns[3].text_input("Name", placeholder="Optional", **kept("rule name"))
    comment = st.text_input("Note", placeholder="Optional: the decision, in words", **kept("rule comment"))
    form = Form(name, comment, head, word, source, target * (deed != "add"), deed, (label or "") * (deed != "delete"))
    text = st.session_state["form rule"] = "" if form.missing() else form.text([rule.name for rule in saved.rules])
    if text:
        st.expander("The rule as text").code(text, language=None)
    else:
        st.caption(form.missing())
    return text


def _summary(project: Project, rule: Rule, seen: Preview) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        matches = f"{counted(seen.matches, 'place')} in {counted(len(seen.hits), 'sentence')}"
        idle = "" if seen.changes or seen.left_out else " It changes nothing now."
        st.markdown(f"In the parsers' graphs it matches **{matches}**.{idle}", width="content")
        if seen.hits and st.button("Open the matches"):
            open_hits(project, f"Matches of {rule.name}", seen.hits)
    with st.container(horizontal=True, vertical_alignment="center"):
        exceptions = seen.precision.exceptions
        st.markdown(f"**{plain(str(seen.precision))}**", width="content", help=_PRECISION)
        if exceptions and st.button(f"Open {counted(len(exceptions), 'exception')}"):
            open_hits(project, f"Exceptions to {rule.name}", [place.hit for place in exceptions])


def _places(project: Project, rule: Rule, seen: Preview) -> None:
    for heading, title, places, column in (
        ("A sample of its changes", "Changes by", seen.changes, "Change"),
        ("A sample of the places that it must leave as they are", "Left out by", seen.left_out, "Cause"),
        ("Where people decided otherwise", "Exceptions to", seen.precision.exceptions, "Difference"),
    ):
        if places:
            st.subheader(heading, anchor=False)
            show_places(project, f"{title} {rule.name}", places, column)


def _save_button(project: Project, rule: Rule, old: Rule | None, entries: Sequence[Entry], *, is_opened: bool) -> None:
    if not project.person.may(ROLE):
        st.caption("An adjudicator or a lead can save it.")
        return
    action(
        "Save the rule",
        partial(save_rule, project, rule, entries, old),
        ask=f"There is a rule named {rule.name} already. This one takes its place." if old and not is_opened else "",
        seen=(project.uid, rule.text, old and old.text),
        working="Checking the rule…",
        then={**_BLANK, TABS: LIST},
        type="primary",
    )
