"""Review: correct one sentence at a time."""

import uuid
from typing import NamedTuple

import streamlit as st

from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.validation import rulebook
from g2g_core.review.queues import Queue, kept_queue
from g2g_core.review.tagsets import tagset
from g2g_core.review.visits import find_sentence, first_sentence, linked_queue, next_after_removal, prefetch
from g2g_core.rounds.schedule import all_rounds
from pages import editor
from pages.editor.exchange import Found, PageData, Panel
from pages.panels.review.segmentation import GO_TO, offer_way_on, segmentation_panel
from pages.panels.review.sentence import inspection_panel, offer_similar_places
from pages.panels.review.why import why_panel
from pages.shared.frame import enter
from pages.shared.jobs import show_training

workspace = enter()
project = workspace.project


class Visit(NamedTuple):
    """It lasts until another page or another queue is opened."""

    id: str
    queue_name: str
    queue: Queue | None
    start: int | None


def clear_address() -> None:
    for key in ("queue", "label", "lemma", "sentence"):
        st.query_params.pop(key, None)


def follow_address() -> Visit:
    address = st.query_params
    try:
        name = linked_queue(project, address.get("queue", ""), address.get("label"), address.get("lemma", ""))
        queue = kept_queue(project, name)
        return Visit(uuid.uuid4().hex, name, queue, first_sentence(project, queue, address.get("sentence", "")))
    except G2GError:
        clear_address()  # the menu's link to this page would keep it
        raise


def moved_on(visit: Visit, sentence_id: int, left: int | None) -> Visit:
    """After a resegmentation. A new visit makes the editor forget the sentences that it holds."""
    queue = kept_queue(project, visit.queue_name)
    start = sentence_id or next_after_removal(project, visit.queue, queue, left)
    if not start:
        st.query_params.pop("sentence", None)
    return Visit(uuid.uuid4().hex, visit.queue_name, queue, start)


message = editor.last_message(project)
receipts = editor.save_changes(project, message) if message else {}
if "visit" not in st.session_state:
    st.session_state["visit"] = follow_address()
visit = st.session_state["visit"]
if message and message.visit != visit.id:
    message = None
if message and message.queue != visit.queue_name:  # the editor has outlived a server, and knows where it was
    visit = visit._replace(queue_name=message.queue, queue=kept_queue(project, message.queue))
    st.session_state["visit"] = visit
if GO_TO in st.session_state:
    visit = moved_on(visit, st.session_state[GO_TO], message.current if message else visit.start)
    st.session_state["visit"], message = visit, None
    del st.session_state[GO_TO]

current = message.current if message else visit.start
changed = [change.sentence for change in message.changes if not isinstance(change, dict)] if message else []
trail = message.trail if message else []
hand = prefetch(project, workspace.decided, visit.queue, current, changed=changed, trail=trail)
guideline, lexicon = project.guideline, hand.lexicon
is_retired = any(card.id == current and card.status == "retired" for card in hand.cards)
first_panel: Panel = "parsers" if visit.queue and visit.queue.round_id else ""  # an earlier round's disputes
panel = message.panel if message else first_panel
editor.mount(
    PageData(
        project=project.uid,
        session=st.session_state.setdefault("session", uuid.uuid4().hex),
        visit=visit.id,
        tick=message.tick if message else None,
        author=project.person.name,
        in_team=project.person.in_team,
        may_add_labels=project.person.may("adjudicator"),
        source_layer=project.layers.source,
        guideline=guideline,
        rulebook=rulebook(guideline),
        role_labels=sorted(lexicon.role_labels),
        lists_senses=lexicon.has_senses,
        by_head=bool(visit.queue and visit.queue.by_head),
        usage=workspace.usage.current().model_dump_json(),
        tagset=tagset(project),
        queue=visit.queue_name,
        place=hand.place,
        current=current,
        upcoming=hand.upcoming,
        cards=hand.cards,
        evidence=hand.evidence,
        receipts=receipts,
        restore=st.session_state.get("restore"),
        found=Found(message.seeking, find_sentence(project, message.seeking)) if message and message.seeking else None,
        panel=first_panel,
    )
)

# The editor leaves room in the window for these two; see frame.css.
if panel and current:
    with st.container(key="review-panel"):
        if panel == "why":
            why_panel(project, current, message.word if message else 0)
        elif panel != "segmentation":
            inspection_panel(project, current, visit.queue, panel)
        elif not is_retired:
            segmentation_panel(project, current, all_saved=all(one.outcome != "error" for one in receipts.values()))
with st.container(key="review-footer", horizontal=True, vertical_alignment="center"):
    if visit.queue and st.button("Back to the main queue", icon=":material/sort:"):
        del st.session_state["visit"]
        clear_address()
        st.rerun()
    offers = st.container(horizontal=True, vertical_alignment="center", key="review-offers")
    # A team's pages would all refresh at once, and hold up its saves. The next save shows the new round.
    show_training(project, all_rounds(project), then_refresh=not project.person.in_team)
with offers:
    if current and is_retired:
        offer_way_on(project, current)
    elif message and message.accepted:
        offer_similar_places(workspace, message.accepted)
