"""Guideline: read and edit the project's labels and rules."""

import zlib
from collections.abc import Mapping
from contextlib import suppress

import pandas as pd
import streamlit as st

from g2g_core.edits.guideline import edit_guideline, plan_edit
from g2g_core.formats import guideline_sheet, guideline_toml
from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.guideline import Guideline
from pages.panels.guideline import relabelling_form, show_constraints
from pages.shared.actions import action, download
from pages.shared.frame import enter
from pages.shared.text import plain
from pages.shared.widget_state import as_first_shown

RULES = {
    "single_root": "Exactly one root",
    "connected": "Every word can be reached from the root",
    "acyclic": "No cycles",
    "single_head": "At most one head for a word",
    "one_arc_per_pair": "At most one arc from a head to a word",
}
SEPARATOR = f" {guideline_sheet.EXAMPLE_SEPARATOR} "
SHOWN = "guideline shown"

workspace = enter()
project = workspace.project
saved = project.guideline
# The form stays on the guideline that it began from: a newer one would wipe what is being typed.
shown_text = as_first_shown(SHOWN, saved.model_dump_json())
shown = Guideline.model_validate_json(shown_text)


def question(fields: Mapping[str, object]) -> str:
    lines = []
    with suppress(G2GError):  # saving says why it refuses
        edit = plan_edit(saved, shown, fields)
        if edit.removed:
            lines.append(f"These labels will leave the guideline: {', '.join(edit.removed)}.")
        if edit.overruled:
            lines.append(f"Your version replaces what was changed elsewhere meanwhile: {', '.join(edit.overruled)}.")
    return "\n".join(lines)


def save(fields: Mapping[str, object]) -> str:
    edit_guideline(project, fields, shown)
    return "The guideline was saved."


st.title(plain(saved.name.strip() or "Guideline"), anchor=False)
with st.form(f"guideline {zlib.crc32(shown_text.encode())}", border=False):
    st.caption("Double-click a cell to change it, or add a label in the last row. Then save. Labels are renamed below.")
    rows = [(label.name, label.definition, SEPARATOR.join(label.examples), label.group) for label in shown.labels]
    frame = pd.DataFrame(rows, columns=["Label", "Definition", "Examples", "Group"], dtype="string")
    widths = {"Label": 90, "Definition": 620, "Examples": 380, "Group": 130}
    columns = {name: st.column_config.TextColumn(width=width) for name, width in widths.items()}
    edited = st.data_editor(frame, num_rows="dynamic", hide_index=True, height=390, column_config=columns)
    left, right = st.columns([2, 1], gap="large")
    name = left.text_input("Name", shown.name)
    description = left.text_area("Notes for annotators", shown.description, height=230)
    right.markdown("**Rules for a graph**")
    is_tree = project.layers.target == "tree"
    rules = {
        key: right.checkbox(text, getattr(shown.rules, key), disabled=is_tree and key != "single_root")
        for key, text in RULES.items()
    }
    subtypes = right.checkbox("Labels may have subtypes, after : or @", shown.subtypes)
    labels = [
        {
            "name": label.strip(),
            "definition": definition,
            "examples": [example.strip() for example in examples.split(SEPARATOR.strip()) if example.strip()],
            "group": group,
        }
        for label, definition, examples, group in edited.fillna("").itertuples(index=False)
        if label or definition or examples
    ]
    typed = {"name": name.strip(), "description": description, "labels": labels, "rules": rules, "subtypes": subtypes}
    action(
        "Save the guideline",
        lambda: save(typed),
        submit=True,
        ask=question(typed),
        then={SHOWN: ""},
        type="primary",
        disabled=not project.person.may("lead"),
    )
with st.container(horizontal=True, vertical_alignment="center"):
    download("Download as a spreadsheet", lambda: guideline_sheet.serialize(project.guideline), "guideline.xlsx")
    download("Download as TOML", lambda: guideline_toml.serialize(project.guideline), "guideline.toml")
    st.caption("Either has the whole guideline as it is saved, and can start another project.")
relabelling_form(workspace, {SHOWN: ""})
show_constraints(workspace)
