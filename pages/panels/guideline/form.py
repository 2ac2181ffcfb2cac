"""The guideline's labels, notes and shape as one form. What is typed stays in the session until it is saved."""

import uuid
import zlib
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import pandas as pd
import streamlit as st

from g2g_core.edits.guideline import edit_guideline, plan_edit
from g2g_core.edits.guideline_drafts import GuidelineDraft, open_draft
from g2g_core.formats.guideline_sheet import EXAMPLE_SEPARATOR
from g2g_core.graphs.errors import G2GError
from g2g_core.project.project import Project
from pages.shared.actions import action
from pages.shared.frame import UNSAVED
from pages.shared.widget_state import as_first_shown

_OPENED, _DRAFT, _SERIAL = "guideline opened", "guideline draft", "guideline form"
REOPEN = {_OPENED: ""}  # for an action's `then`, if it changes the labels
_WIDTHS = {"Label": 90, "Definition": 620, "Examples": 380, "Group": 130}
_SHAPE = {
    "single_root": "Exactly one root",
    "connected": "Every word can be reached from the root",
    "acyclic": "No cycles",
    "single_head": "At most one head for a word",
    "one_arc_per_pair": "At most one arc from a head to a word",
}


def _row(label: Mapping[str, Any]) -> dict[str, str]:
    cells = label["name"], label["definition"], f" {EXAMPLE_SEPARATOR} ".join(label["examples"]), label["group"]
    return dict(zip(_WIDTHS, cells, strict=True))


def _label(row: Mapping[str, str | None]) -> dict[str, Any]:
    name, definition, examples, group = (row.get(column) or "" for column in _WIDTHS)
    listed = [example.strip() for example in examples.split(EXAMPLE_SEPARATOR) if example.strip()]
    return {"name": name.strip(), "definition": definition, "examples": listed, "group": group}


class GuidelineForm:
    def __init__(self, project: Project) -> None:
        self._project, self._is_locked = project, not project.person.may("lead")
        # The form stays as it was opened: a newer guideline would wipe what is being typed.
        draft = open_draft(project, st.session_state.get(_DRAFT))
        serial = st.session_state.setdefault(_SERIAL, uuid.uuid4().hex)  # a new one empties the widgets
        opened = as_first_shown(_OPENED, f"{serial} {draft.model_dump_json()}")
        self._opened = GuidelineDraft.model_validate_json(opened.partition(" ")[2])
        self._start = self._opened.typed
        self._key = f"guideline {zlib.crc32(opened.encode())}"

    def _note_draft(self) -> None:
        """Also each widget's callback, since a click on the menu can stop a run before it gets to this page."""

        def value(field: str, start: Any) -> Any:
            return st.session_state.get(f"{self._key} {field}", start)

        table, start = value("labels", {}), self._start
        edited, deleted = table.get("edited_rows", {}), table.get("deleted_rows", ())
        labels = [
            *(
                _label(_row(label) | edited[at]) if at in edited else label
                for at, label in enumerate(start["labels"])
                if at not in deleted
            ),
            *map(_label, table.get("added_rows", ())),
        ]
        typed = {field: value(field, start[field]) for field in start}
        typed["rules"] = {rule: value(rule, holds) for rule, holds in start["rules"].items()}
        typed["labels"] = [label for label in labels if any(label.values())]
        draft = self._opened.model_copy(update={"typed": typed})
        st.session_state.update({_DRAFT: draft, UNSAVED: draft.is_changed})

    def _widget(self, field: str, *, disabled: bool = False) -> dict[str, Any]:
        return {"key": f"{self._key} {field}", "on_change": self._note_draft, "disabled": disabled or self._is_locked}

    def buttons(self) -> None:
        """Call it after the fields are drawn: a restarted server knows their values only then."""
        self._note_draft()
        project, draft = self._project, st.session_state[_DRAFT]
        typed, questions = draft.typed | {"name": draft.typed["name"].strip()}, []
        with suppress(G2GError):  # saving says why it refuses
            edit = plan_edit(project.guideline, draft.shown, typed)
            if edit.removed:
                questions.append(f"These labels will leave the guideline: {', '.join(edit.removed)}.")
            if edit.overruled:
                questions.append(f"Your version replaces what others changed meanwhile: {', '.join(edit.overruled)}.")

        def save() -> str:
            edit_guideline(project, typed, draft.shown)
            return "The guideline was saved."

        afresh = {**REOPEN, _DRAFT: None, _SERIAL: uuid.uuid4().hex}
        if draft.is_changed:
            st.container(key="unsaved", width="content").markdown(":orange[Not saved yet]")  # frame.js looks for it
            action("Discard", lambda: None, ask="Your unsaved changes to the guideline will be lost.", then=afresh)
        action(
            "Save the guideline", save, ask="\n".join(questions), then=afresh, type="primary", disabled=self._is_locked
        )

    def labels(self) -> None:
        st.container(key="label-table", height=390, border=False).data_editor(  # frame.css fits it to the window
            pd.DataFrame(map(_row, self._start["labels"]), columns=list(_WIDTHS), dtype="string"),
            num_rows="dynamic",
            hide_index=True,
            height="stretch",
            column_config={name: st.column_config.TextColumn(width=width) for name, width in _WIDTHS.items()},
            **self._widget("labels"),
        )
        if not self._is_locked:
            st.caption("Double-click a cell to change it, or add a label in the last row.")

    def notes(self) -> None:
        start, (left, right) = self._start, st.columns([2, 1], gap="large")
        left.text_input("Name", start["name"], **self._widget("name"))
        left.text_area("Notes for annotators", start["description"], height=300, **self._widget("description"))
        right.markdown("**The shape of every graph**")
        for rule, text in _SHAPE.items():
            is_fixed = self._project.layers.target == "tree" and rule != "single_root"
            right.checkbox(text, start["rules"][rule], **self._widget(rule, disabled=is_fixed))
        right.checkbox("Labels may have subtypes, after : or @", start["subtypes"], **self._widget("subtypes"))
