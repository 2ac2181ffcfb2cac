"""Below the editor: the sentence's history, its pictures, and other places that need the same correction."""

import base64
import uuid
from functools import partial

import streamlit as st

from g2g_core.edits.lineage import events
from g2g_core.edits.rule_forms import Correction, corrections, rule_from, rules_mending
from g2g_core.edits.rules import ROLE, current_rules
from g2g_core.edits.undo import kind_title
from g2g_core.formats.drawing import Drawing, to_svg, to_tikz
from g2g_core.graphs.diff import describe_arc
from g2g_core.graphs.document import to_document
from g2g_core.project.layers import Entry
from g2g_core.project.project import Project
from g2g_core.review.history import Version, entry_to_inspect, opinions_in_round, starting_graph, whole_history
from g2g_core.review.queues import Queue
from g2g_core.search.consistency import SimilarPlaces, similar_places
from pages.editor.exchange import Restore
from pages.panels.rules import to_editor
from pages.shared.actions import download
from pages.shared.frame import Workspace
from pages.shared.hits import open_hits
from pages.shared.text import counted, plain, when
from pages.shared.words import explain

_PLACES_OFFERED = 3


def show_picture(drawing: Drawing) -> None:
    source = base64.b64encode(to_svg(drawing).encode()).decode()
    image = f'<img alt="The graph" style="max-width: none" src="data:image/svg+xml;base64,{source}">'
    st.html(f'<div style="overflow-x: auto">{image}</div>')


def downloads(drawing: Drawing, name: str, what: str) -> None:
    download(f"{what} as SVG", partial(to_svg, drawing), f"{name}.svg", "image/svg+xml")
    download(f"{what} as tikz-dependency", partial(to_tikz, drawing), f"{name}.tex", "text/x-tex")


def inspection_panel(project: Project, sentence_id: int, queue: Queue | None, panel: str) -> None:
    if not (entry := entry_to_inspect(project, sentence_id)):
        st.caption("This stays closed until the sentence is accepted, since the audit is blind.")
    elif panel == "parsers":
        _parsers(project, entry, queue.round_id if queue else None)
    elif panel == "history":
        _history(project, entry)
    else:
        _pictures(entry)


def _parsers(project: Project, entry: Entry, round_id: int | None) -> None:
    sentence, graphs = opinions_in_round(project, entry, round_id)
    if not graphs:
        st.caption("No parser's graph of this sentence is kept, or it belongs to the open audit.")
        return
    if round_id and round_id != entry.stored.round_id:
        st.caption(f"This is what they said in round {round_id}. The editor has the sentence's graph as it is now.")
    drawing = Drawing.of_opinions(sentence, graphs)
    show_picture(drawing)
    with st.container(horizontal=True, vertical_alignment="center"):
        names = ", ".join(graphs)
        said = f"{plain(names)}. A dashed arc names the parsers that have it; all have the others."
        st.caption(said, help=explain(names))
        downloads(drawing, f"sentence-{entry.id}-parsers", "Overlay")


def _pictures(entry: Entry) -> None:
    pair = entry.pair
    layers = {"Target": (pair.target, None), "Source": (pair.source, None), "Both": (pair.target, pair.source)}
    with st.container(horizontal=True, vertical_alignment="center"):
        drawing = Drawing.of(
            pair.sentence, *layers[st.radio("Layers", layers, horizontal=True, label_visibility="collapsed")]
        )
        downloads(drawing, f"sentence-{entry.id}", "Graph")
    show_picture(drawing)


def _title(version: Version) -> str:
    revision = version.revision
    if not revision:
        return version.name
    who, how = (
        (revision.cause.author, kind_title(revision.cause.kind))
        if revision.cause
        else (revision.author, revision.status)
    )
    title = f"{when(revision.created)}  ·  {who}  ·  {how}{', not used (conflict)' if revision.refused else ''}"
    lines = version.diff.lines
    return title + (f"  ·  {'; '.join(lines[:3])}{' …' if len(lines) > 3 else ''}" if lines else "")


def _history(project: Project, entry: Entry) -> None:
    for event in events(project, entry.id):
        st.text(f"{when(event.created)}  ·  {event.author}  ·  {event.what}")
    found = whole_history(project, entry)
    if not found:
        st.caption("This sentence has no graph yet.")
        return
    titles = {len(found) - at: f"{one.former}  ·  " * bool(one.former) + _title(one) for at, one in enumerate(found)}
    # Unlike a select box, radio buttons leave the keyboard to the editor.
    versions, shown = st.columns([2, 3])
    number = versions.radio("Version, newest first", titles, format_func=lambda key: plain(f"{key}.  {titles[key]}"))
    version = found[len(found) - number]
    drawing = Drawing.of_diff(version.pair.sentence, version.diff)

    def restore() -> None:
        st.session_state["restore"] = Restore(
            uuid.uuid4().hex, entry.id, to_document(version.pair, rules=entry.rules_version)
        )

    with shown:
        with st.container(horizontal=True):
            st.button("Restore this version", on_click=restore, disabled=bool(version.former))
            downloads(drawing, f"sentence-{entry.id}-version-{number}", "Diff")
        if version.diff.lines:
            st.text("\n".join(version.diff.lines))
        show_picture(drawing)


@st.cache_resource(show_spinner=False, max_entries=50)
def _offers(
    _workspace: Workspace, _entry: Entry, project: str, revision: int | None, labels: list[str]
) -> list[tuple[SimilarPlaces | None, Correction | None]]:
    """For each correction, the places like it and the makings of a rule, as far as there are any."""
    before = starting_graph(_workspace.project, _entry)
    if not before or not (_entry.accepted or _entry.settled) or before == _entry.pair.target:
        return []
    by_word = {one.word: one for one in corrections(before, _entry.pair) if _entry.provenance[one.word - 1].is_gold}
    similar = similar_places(before, _entry, _workspace.corpus) if _entry.accepted else []

    def rule_for(places: SimilarPlaces) -> Correction | None:
        """Beside a count of places, a rule is offered only if it would mend some of them."""
        correction = by_word.pop(places.word, None)
        return (
            correction if correction and rules_mending(correction, places.hits, _workspace.project.guideline) else None
        )

    return [*((one, rule_for(one)) for one in similar), *((None, one) for one in by_word.values())]


def offer_similar_places(workspace: Workspace, accepted_id: int) -> None:
    project = workspace.project
    if not (entry := entry_to_inspect(project, accepted_id)):
        return
    offers = _offers(workspace, entry, project.uid, entry.revision_id, sorted(project.guideline.names))
    if not project.person.may(ROLE):
        offers = [(places, None) for places, _ in offers if places]
    if offers:
        _offer(workspace, entry, *offers[0], index=0)
    if others := offers[1:_PLACES_OFFERED]:
        with st.popover(f"{len(others)} more"):
            for index, offer in enumerate(others, 1):
                with st.container(horizontal=True, vertical_alignment="center"):
                    _offer(workspace, entry, *offer, index=index)


def _offer(
    workspace: Workspace, entry: Entry, places: SimilarPlaces | None, correction: Correction | None, *, index: int
) -> None:
    project, pair = workspace.project, entry.pair
    word = places.word if places else correction.word if correction else 0
    arcs = [describe_arc(pair.sentence, arc) for arc in pair.target if arc.dependent == word]
    said = f"You corrected **{plain(pair.sentence.word(word).form)}** to **{plain(', '.join(arcs) or 'no head')}**."
    if places:
        count = "at least " * (not places.is_all) + counted(len(places.hits), "unreviewed sentence")
        said += f" The old analysis recurs in {count}."
    st.markdown(said, width="content")
    if places and st.button("Review them", key=f"similar-{index}"):
        open_hits(project, f"Like {places.correction}", places.hits)
    if places and st.button("Open as a search", key=f"search-{index}"):
        st.switch_page("pages/corpus.py", query_params={"pattern": places.pattern})
    if correction and st.button("Make this a rule", key=f"rule-{index}"):
        names = [rule.name for rule in current_rules(project).rules]
        text = rule_from(correction, workspace.corpus.with_examples(), names, places.hits if places else ())
        st.session_state.update(to_editor(text))
        st.switch_page("pages/rules.py")
