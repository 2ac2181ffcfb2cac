"""What passes between the editor and the server."""

import json
from pathlib import Path

import streamlit as st

from g2g_core.conversion.preparation import prepare
from g2g_core.exchange.new_projects import create_project
from g2g_core.formats import conllu
from g2g_core.review.cards import cards
from pages import editor
from pages.editor import declarations
from pages.editor.exchange import Message
from tests.samples import ANN_ROWS, change_to, demo, entry_of, text_of


def send(project, changes):
    st.session_state.clear()
    message = Message(project=project.uid, visit="", tick="", current=None, accepted=None, changes=changes)
    return [receipt.outcome for receipt in editor.save_changes(project, message).values()]


def test_the_editors_types_are_those_of_the_server():
    assert declarations.FILE.read_text("utf-8") == declarations.declarations(), "run `make format`"


def test_what_an_earlier_editor_left_in_a_browser_is_saved(tmp_path, small):
    sentences = conllu.parse("".join(text_of(*ANN_ROWS, name=f"s{number}") for number in range(1, 6)))
    project = create_project(tmp_path / "own", sentences, prepare(sentences, sentences[:1]), small)
    left = json.loads((Path(__file__).parents[1] / "stored" / "format-2" / "outbox.json").read_text("utf-8"))
    for _ in range(2):
        assert send(project, sorted(left.values(), key=lambda change: change["number"])) == ["saved"] * 7
    passed, edited, accepted, split = found = cards(project, [2, 3, 4, 5])
    assert [card.status for card in found] == ["skipped", "skipped", "accepted", "draft"]
    assert (2, 1, "LOC") in edited.document.target and (2, 1, "PAT") in accepted.document.target
    assert accepted.flagged and [one.text for one in accepted.comments] == ["Why PAT?"] and not passed.flagged
    assert [node.form for node in split.document.nodes][-2:] == ["lea", "ve"] and project.guideline.allows("NEW")


def test_an_unreadable_change_does_not_hold_up_the_others(project):
    flag = {"writer": "tab", "number": 2, "sentence": 60, "kind": "flag", "flagged": True}
    assert send(project, [flag | {"number": 1, "kind": "draft"}, flag]) == ["error", "saved"]
    assert cards(project, [60])[0].flagged


def test_a_message_with_an_accepted_sentence_asks_whether_a_round_is_due(project, monkeypatch):
    asked = []
    monkeypatch.setattr(editor, "start_round_if_due", asked.append)
    for kind, expected in (("draft", []), ("accepted", [project])):
        assert send(project, [change_to(entry_of(project, 60), demo()[59].graph, kind)]) == ["saved"]
        assert asked == expected
