"""The Rules page's panels: the saved rules, writing one with a preview, and the rules as a file."""

from collections.abc import Mapping, Sequence
from functools import partial

import pandas as pd
import streamlit as st

from g2g_core.conversion.rule_files import check_labels, rules_from_data
from g2g_core.edits import rules
from g2g_core.edits.rule_forms import Deed, Form
from g2g_core.edits.rule_previews import Outcome, Place, Preview, outcomes, preview
from g2g_core.edits.rules import ROLE, RuleVersion, names_before, plan_replacement, rules_as_file, save_rule
from g2g_core.formats.disk_list import DiskList
from g2g_core.graphs.guideline import Guideline
from g2g_core.patterns.rules import Rule, parse_rule
from g2g_core.project.corpus import Entries
from g2g_core.project.project import Project
from g2g_core.review.queues import Queue
from g2g_core.search.view import CorpusView, Inventory
from pages.shared.actions import action, download, save_widget, times_done
from pages.shared.frame import errors_shown
from pages.shared.hits import marked_text, open_hits, open_queue, page_of
from pages.shared.text import counted, plain, when
from pages.shared.widget_state import kept

TABS, LIST, WRITE, FILE = "rule tabs", "The rules", "Write a rule", "Load or download a file"
WAY, TEXT, OPENED = "rule way", "rule text", "opened rule"
_PAGE = 100
_COLUMNS = [4, 3, 4]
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
_USE = "Use these rules"


def to_editor(text: str, *, is_saved: bool = False) -> Mapping[str, object]:
    """The session state that opens this text in the rule editor."""
    return {TABS: WRITE, WAY: "Text", TEXT: text, OPENED: text if is_saved else ""}


def show_places(project: Project, title: str, places: Sequence[Place], column: str) -> None:
    shown, text = page_of(places, _PAGE, title), "Text (click to open)"
    table = st.dataframe(
        pd.DataFrame(
            [(hit.entry.name, remark, marked_text(hit)) for hit, remark in shown], columns=["Sentence", column, text]
        ),
        hide_index=True,
        height=min(283, 38 + 35 * len(shown)),
        on_select="rerun",
        selection_mode="single-cell",
        column_config={"Sentence": st.column_config.TextColumn(width=140)},
        key=f"places {title}",
    )
    for row, _ in table.selection.cells:
        if row < len(shown):
            open_hits(project, title, (place.hit for place in places), start=shown[row].hit.entry.id)


def show_rules(project: Project, saved: RuleVersion, corpus: CorpusView, entries: Entries) -> None:
    with st.spinner("Counting what the rules do…"):
        done = corpus.worked_out(("outcomes", saved.id), partial(outcomes, saved.rules))
    may_change = project.person.may(rules.ROLE)
    if not saved.rules:
        st.markdown("There are no rules yet. Write one, or press **Make this a rule** after a correction in Review.")
        st.button("Write the first rule", type="primary", on_click=st.session_state.update, args=({TABS: WRITE},))
    for place, rule in enumerate(saved.rules, 1):
        with st.container(border=True, key=f"rule-{place}"):
            about, effect, buttons = st.columns(_COLUMNS, vertical_alignment="center")
            with about.container(gap=None):
                _switch(project, rule, place, entries)
            with effect.container(gap=None):
                _effect(project, rule, done[rule.name])
            with buttons.container(horizontal=True, horizontal_alignment="right"):
                opening = to_editor(rule.text, is_saved=True)
                st.button("Open", key=f"open {rule.name}", on_click=st.session_state.update, args=(opening,))
                if may_change:
                    _buttons(project, rule, is_first=place == 1, is_last=place == len(saved.rules))
    if saved.id:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(plain(f"Last change: {when(saved.created)}, by {saved.author}. {saved.description}"))
            if may_change:
                undo = partial(rules.undo_last_change, project, entries, saved.id)
                action("Undo the last change", undo, seen=(project.uid, saved.id), working="Checking the rules…")
    left_out = DiskList(
        place._replace(remark=f"{rule.name}. {place.remark}")
        for rule in saved.rules
        for place in done[rule.name].left_out
    )
    if left_out:
        st.subheader(f"{counted(len(left_out), 'place')} left out", anchor=False)
        st.caption("A rule never makes a graph that breaks the guideline. Correct these by hand, or change the rule.")
        show_places(project, "Left out by rules", left_out, "Rule and cause")


def _switch(project: Project, rule: Rule, place: int, entries: Entries) -> None:
    # With the saved state in its key, a switch that another tab has outdated is not taken for a wish.
    key, label = f"switch {rule.name} {rule.is_on}", f"{place}\\. **{plain(rule.name)}**"
    wanted = st.toggle(label, rule.is_on, key=key, disabled=not project.person.may(rules.ROLE))
    if rule.comment:
        st.caption(plain(rule.comment))
    if wanted != rule.is_on:
        switch = partial(rules.switch_rule, project, rule.name, entries, on=wanted)
        save_widget(key, rule.is_on, switch, working="Checking the rule…")


def _effect(project: Project, rule: Rule, outcome: Outcome) -> None:
    parts = {"makes {}": outcome.made, "deletes {}": outcome.deleted}
    said = ", ".join(text.format(counted(count, "arc")) for text, count in parts.items() if count).capitalize()
    if not said:
        st.caption("Changes nothing at present" if rule.is_on else "Switched off")
    elif st.button(said, key=f"arcs {rule.name}", type="tertiary", icon=":material/visibility:"):
        open_queue(project, Queue(f"Rule {rule.name}", list(outcome.words), outcome.words))
    if outcome.left_out:
        st.markdown(f":orange[{counted(len(outcome.left_out), 'place')} left out; see below]")


def _buttons(project: Project, rule: Rule, *, is_first: bool, is_last: bool) -> None:
    name = rule.name
    act = partial(action, working="Ordering the queue…")
    act("Up", partial(rules.move_rule, project, name, -1), key=f"up {name}", disabled=is_first)
    act("Down", partial(rules.move_rule, project, name, 1), key=f"down {name}", disabled=is_last)
    question = f"Delete the rule {name}? The parsers' own arcs come back wherever no person has decided."
    act("Delete", partial(rules.delete_rule, project, name), key=f"delete {name}", ask=question)


def _carry_form_over() -> None:
    """Replace the rule's text with the form's, but only if the form has changed."""
    if (text := st.session_state.get("form rule")) and text != st.session_state.get("carried rule"):
        st.session_state[TEXT] = st.session_state["carried rule"] = text


def rule_form(project: Project, saved: RuleVersion, corpus: CorpusView, entries: Entries) -> None:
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
        verdict = st.container(width="content")
    if way == "Text":
        typing, syntax = st.columns([1, 1])
        text = typing.text_area("Rule", placeholder=_EXAMPLE, height=225, **kept(TEXT)) or ""
        typing.button("Show what it would do")  # leaving the box sends the text
        syntax.container(height=310, border=False).markdown(_SYNTAX)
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
            with verdict:
                _save_button(project, rule, old, entries, is_opened=bool(opened))
            _summary(project, rule, seen)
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
        effect = f"{counted(seen.arcs, 'arc')} in {counted(seen.sentences, 'sentence')}" if seen.arcs else "no arc"
        st.markdown(f"It would now change **{effect}**. Matches: {seen.matches:,}.", width="content")
        if seen.hits and st.button("Open the matches"):
            open_hits(project, f"Matches of {rule.name}", seen.hits)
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


def _save_button(project: Project, rule: Rule, old: Rule | None, entries: Entries, *, is_opened: bool) -> None:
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


def file_form(project: Project, saved: RuleVersion, entries: Entries) -> None:
    name = f"{project.folder.name}.grs"
    download("Download the rules", partial(rules_as_file, project), name, "text/plain", disabled=not saved.rules)
    if not project.person.may(ROLE):
        return
    label = "A file of rules in Grew's syntax, to take the place of the project's. You see first what each would do."
    if not (file := st.file_uploader(label, key=f"rules file {times_done(_USE)}")):
        return
    with errors_shown():
        # Only the last plan is kept: pressing the button must not run the rules on the whole corpus twice more.
        key, plan = st.session_state.get("rules plan", (None, None))
        if key != (wanted := (file.file_id, saved.id)):
            with st.spinner("Running the rules…", show_time=True):
                plan = plan_replacement(project, rules_from_data(file.getvalue(), file.name), entries, file.name)
            st.session_state["rules plan"] = wanted, plan
        for note in plan.notes:
            st.warning(plain(note))
        st.code(
            "\n".join(plan.lines), language=None, wrap_lines=True, height=400 if len(plan.lines) > 18 else "content"
        )
        ask, work = plan.question if saved.rules else "", partial(plan.carry_out, project)
        action(_USE, work, ask=ask, seen=wanted, then={TABS: LIST}, type="primary")
