"""Below the editor: split the sentence, join it with the next, or take it out; and the list of those taken out."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from g2g_core.edits import lineage
from g2g_core.edits.bulk import carry_out
from g2g_core.edits.segmentation import ON_UNDOING, ROLE, Plan, Wish, labels_to_link, plan, resegment
from g2g_core.edits.undo import plan_undo
from g2g_core.formats.drawing import Drawing
from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.segmentation import SPARE_LABEL, places_to_split
from g2g_core.project.project import Project
from pages.panels.review.sentence import show_picture
from pages.shared.actions import action
from pages.shared.hits import page_of
from pages.shared.text import plain, when

GO_TO = "go to sentence"  # in the session: the one that Review opens next, or 0 for the queue's next
_LISTED_AT_A_TIME = 10
_WORDS_SHOWN = 5
_LONGEST_REASON = 300


def segmentation_panel(project: Project, sentence_id: int, *, all_saved: bool) -> None:
    if not project.person.may(ROLE):
        st.caption("An adjudicator or a lead can do this. Flag the sentence with F, and say why with C.")
    elif not all_saved:
        st.warning("Some edits are not saved yet, and would be left behind.")
    else:
        _forms(project, sentence_id)


def _forms(project: Project, sentence_id: int) -> None:
    forms = {"Split": _split_form, "Join with the next": _join_form, "Take out": _removal_form}
    with st.container(horizontal=True, vertical_alignment="center"):
        chosen = st.radio("What to do", forms, horizontal=True, label_visibility="collapsed", key="way to mend")
        if (made := lineage.last_resegmentation(project, sentence_id)) and made.new:
            _undo_button(project, made, f"Undo the {made.kind} that made it", key="undo mending")
    try:
        forms[chosen](project, sentence_id)
    except G2GError as error:
        st.info(plain(str(error)))


def _split_form(project: Project, sentence_id: int) -> None:
    sentence = lineage.entry_of(project, sentence_id).pair.sentence
    tokens = places_to_split(sentence)
    if not tokens:
        raise G2GError("This sentence has only one token.")
    places = {
        token.first: f"{token.first}. " + " ".join(one.word.form for one in tokens[at : at + _WORDS_SHOWN])
        for at, token in enumerate(tokens)
    }
    key = f"split {sentence_id} {sentence.token_hash}"  # a word's number means another word after an edit
    at = st.selectbox("The second sentence begins with", places, None, places.__getitem__, key=key)
    if at:
        _offer(project, plan(project, Wish("split", sentence_id, at)), "Split it")


def _join_form(project: Project, sentence_id: int) -> None:
    wish = Wish("join", sentence_id)
    if labels := labels_to_link(project, wish):
        question = "The guideline allows one root. The second sentence's root hangs from the first one's as"
        spare = labels.index(SPARE_LABEL) if SPARE_LABEL in labels else None
        if not (link := st.selectbox(question, labels, spare, key=f"link {sentence_id}")):
            return
        wish = wish._replace(link=link)
    _offer(project, plan(project, wish), "Join them")


def _removal_form(project: Project, sentence_id: int) -> None:
    planned = plan(project, Wish("removal", sentence_id))
    with st.form(f"removal {sentence_id}", border=False):
        reason = st.text_input("Why it is taken out", max_chars=_LONGEST_REASON, key=f"reason {sentence_id}")
        st.caption("It leaves the queue, the exports and the training data. It can be put back from Corpus.")
        _mend_button(project, planned, "Take it out", lambda: plan(project, planned.wish._replace(reason=reason)))


def _offer(project: Project, planned: Plan, label: str) -> None:
    _mend_button(project, planned, label, lambda: planned)
    for part in planned.parts:
        sentence = part.piece.sentence
        st.text(f"{part.name}: {sentence.text}" if part.name else sentence.text)
        show_picture(Drawing.of(sentence, part.target))
    for note in planned.notes:
        st.caption(plain(note))


def _mend_button(project: Project, shown: Plan, label: str, final: Callable[[], Plan]) -> None:
    then = dict[str, object]()

    def work() -> str:
        mended = resegment(project, final())
        then.update({GO_TO: mended.new[0] if mended.new else 0})
        return mended.message

    key, submit = f"{label} {shown.wish.sentence_id}", shown.wish.kind == "removal"
    action(label, work, key=key, seen=shown.version, then=then, submit=submit, type="primary")


def _undo_button(
    project: Project, resegmentation: lineage.Resegmentation, label: str, *, key: str, go_there: bool = True
) -> None:
    action(
        label,
        partial(_undo, project, resegmentation.change_id),
        key=f"{key} {resegmentation.change_id}",
        ask=ON_UNDOING[resegmentation.kind] if resegmentation.new else "",
        then={GO_TO: resegmentation.old[0]} if go_there else {},
        icon=":material/undo:",
    )


def _undo(project: Project, change_id: int) -> str:
    return carry_out(project, plan_undo(project, change_id)[1])


def offer_way_on(project: Project, sentence_id: int) -> None:
    """Offer where to go from a sentence that has left the corpus. An old link or tab may still lead to it."""
    fate, successors = lineage.fate_of(project, sentence_id)
    st.markdown(f":orange[**⚠**] **{plain(fate)} Edits to it are only kept in its history.**", width="content")
    with st.container(horizontal=True, width="content"):
        ways = {entry.id: f"Open {plain(entry.name)}" for entry in successors} or {0: "Go to the next sentence"}
        for number, label in ways.items():
            st.button(label, key=f"way on {number}", on_click=st.session_state.update, args=({GO_TO: number},))
        if (last := lineage.last_resegmentation(project, sentence_id)) and not last.new and project.person.may(ROLE):
            _undo_button(project, last, "Put it back", key="put this back")


def taken_out_panel(project: Project) -> None:
    if not (taken_out := lineage.taken_out(project)):
        return
    with st.popover("Sentences taken out of the corpus", key="taken out"), st.container(width=640):
        st.caption(f"{len(taken_out):,} in all, newest first.")
        for entry, resegmentation in page_of(taken_out, _LISTED_AT_A_TIME, "taken out"):
            words, button = st.columns([4, 1], vertical_alignment="center")
            said = f"{resegmentation.reason} ({resegmentation.made.author}, {when(resegmentation.made.created)})"
            words.text(f"{entry.name}: {entry.pair.sentence.text}\n{said}")
            if project.person.may(ROLE):
                with button:
                    _undo_button(project, resegmentation, "Put back", key="put back", go_there=False)
