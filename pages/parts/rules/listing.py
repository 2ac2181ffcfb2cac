"""The saved rules in their order, with what each does to the corpus."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from g2g_core.formats.scratch import overflowing
from g2g_core.patterns.rules import Rule
from g2g_core.workflow.corpus.rules import keeping
from g2g_core.workflow.corpus.rules.keeping import RuleVersion
from g2g_core.workflow.corpus.rules.outcomes import Outcome, outcomes
from g2g_core.workflow.corpus.view import CorpusView
from g2g_core.workflow.project.project import Entry, Project
from g2g_core.workflow.review.queues import Queue
from pages.parts.actions import action, save_widget
from pages.parts.queues import open_queue
from pages.parts.rules.places import TABS, WRITE, show_places, to_editor
from pages.parts.text import counted, plain, when

_COLUMNS = [4, 3, 4]


def show_rules(project: Project, saved: RuleVersion, corpus: CorpusView, entries: Sequence[Entry]) -> None:
    with st.spinner("Counting what the rules do…"):
        done = corpus.worked_out(("outcomes", saved.id), partial(outcomes, saved.rules))
    may_change = project.person.may(keeping.ROLE)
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
                undo = partial(keeping.undo_last_change, project, entries, saved.id)
                action("Undo the last change", undo, seen=(project.uid, saved.id), working="Checking the rules…")
    left_out = overflowing(
        place._replace(remark=f"{rule.name}. {place.remark}")
        for rule in saved.rules
        for place in done[rule.name].left_out
    )
    if left_out:
        st.subheader(f"{counted(len(left_out), 'place')} left out", anchor=False)
        st.caption("A rule never makes a graph that breaks the guideline. Correct these by hand, or change the rule.")
        show_places(project, "Left out by rules", left_out, "Rule and cause")


def _switch(project: Project, rule: Rule, place: int, entries: Sequence[Entry]) -> None:
    # With the saved state in its key, a switch that another tab has outdated is not taken for a wish.
    key, label = f"switch {rule.name} {rule.is_on}", f"{place}\\. **{plain(rule.name)}**"
    wanted = st.toggle(label, rule.is_on, key=key, disabled=not project.person.may(keeping.ROLE))
    if rule.comment:
        st.caption(plain(rule.comment))
    if wanted != rule.is_on:
        switch = partial(keeping.switch_rule, project, rule.name, entries, on=wanted)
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
    action("Up", partial(keeping.move_rule, project, name, -1), key=f"up {name}", disabled=is_first)
    action("Down", partial(keeping.move_rule, project, name, 1), key=f"down {name}", disabled=is_last)
    question = f"Delete the rule {name}? The parsers' own arcs come back wherever no person has decided."
    action("Delete", partial(keeping.delete_rule, project, name), key=f"delete {name}", ask=question)
