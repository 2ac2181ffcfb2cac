"""The Agreement page's panels: clickable charts and tables, the choice of parsers, and people beside parsers."""

import io
from functools import partial
from pathlib import Path
from typing import NoReturn

import pandas as pd
import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from g2g_core.evaluation.agreement import measure_table, parse_label_map
from g2g_core.evaluation.agreement_report import Sheet
from g2g_core.evaluation.charts import Chart, Mark
from g2g_core.evaluation.project_agreement import shown_members
from g2g_core.evaluation.team import people_agreement
from g2g_core.formats import files
from g2g_core.formats.blocks import text_lines
from g2g_core.graphs.errors import G2GError
from g2g_core.project.project import Project
from g2g_core.project.round_record import Report
from g2g_core.rounds import opinions
from g2g_core.rounds.schedule import latest_report
from pages.shared.actions import action, save_widget, times_done
from pages.shared.hits import open_queue
from pages.shared.text import plain
from pages.shared.widget_state import kept, over_saved
from pages.shared.words import column_help, explain


def _key(title: str) -> str:
    """A chart's widget key. It changes after a click that led nowhere, which would otherwise stay selected."""
    return f"{title} {st.session_state.setdefault('dead ends', 0)}"


def _follow(project: Project, mark: Mark) -> NoReturn:
    try:
        open_queue(project, mark.queue(project))
    except G2GError as error:
        st.session_state["dead end"] = str(error)
        st.session_state["dead ends"] += 1
        st.rerun()


def show_dead_end() -> None:
    if cause := st.session_state.pop("dead end", None):
        st.toast(plain(cause), icon=":material/info:", duration="long")


def show_chart(project: Project, title: str, chart: Chart) -> None:
    st.subheader(title, anchor=False)
    state = st.plotly_chart(
        chart.figure, key=_key(title), on_select="rerun", selection_mode="points", config={"displayModeBar": False}
    )
    if chart.note:
        st.caption(chart.note, help=explain(chart.note))
    for point in state.selection.points:
        _follow(project, chart.marks[point["curve_number"]][point["point_index"]])


def show_sheet(project: Project, title: str, sheet: Sheet) -> None:
    state = st.dataframe(
        table := pd.DataFrame(sheet.rows),
        column_config=column_help(table.columns),
        hide_index=True,
        height="content" if len(sheet.rows) < 15 else 330,
        placeholder="",
        key=_key(f"{title} table"),
        on_select="rerun",
        selection_mode="single-cell",
    )
    _explain_statistics(table)
    for row, _ in state.selection.cells if sheet.marks else ():
        _follow(project, sheet.marks[row])


def _explain_statistics(table: pd.DataFrame) -> None:
    words = " ".join([*table.columns, *table.get("Measure", ())]).lower()
    if meanings := explain(" ".join(word for word in ("α", "support") if word in words)):
        st.caption(meanings.replace("\n\n", " "))


def choose_parsers(project: Project) -> tuple[list[str], bool]:
    """The parsers to leave out, and whether labels count."""
    is_lead, others = project.person.may("lead"), opinions.opinion_names(project)
    with st.popover("Add a parser", disabled=not is_lead):
        _offer_spacy(project)
        _offer_import(project, others)
    with st.popover("Compare"):
        without = [
            name
            for name in dict.fromkeys([*shown_members(project), *others])
            if not st.checkbox(plain(name), True, **kept(f"compare {name}"))
        ]
        labelled = not st.toggle("Ignore labels", **kept("ignore labels"))
        for name in others if is_lead else ():
            question = f"Remove the graphs of {name} from the project?"
            action(f"Remove {plain(name)}", partial(_remove, project, name), key=f"remove {name}", ask=question)
    return without, labelled


def show_weights(project: Project) -> None:
    if not (names := [name for name in opinions.opinion_names(project) if name != opinions.SPACY]):
        return
    round_id, report = latest_report(project) or (0, Report())
    st.subheader("What the outside opinions count for", anchor=False)
    st.caption(
        f"In round {round_id}. A weight of 0 is no say; 2 tips a close call; 5 overrules parsers that are 99% sure. "
        "The round's own score leaves these opinions out."
    )
    for name in names:
        record = report.opinions.get(name)
        st.markdown(f"**{plain(name)}**: {plain(record.summary) if record else 'the next round weighs it.'}")
        if record and (weights := record.weights).counts:
            labels = sorted({*weights.arc.by_label, *weights.label.by_label}, key=lambda one: -weights.label.of(one))
            rows: list[tuple[str, float, float | None]] = [
                *((label, weights.arc.of(label), weights.label.of(label)) for label in labels),
                ("any other label", weights.arc.usual, weights.label.usual),
                ("no arc", weights.no_arc, None),
            ]
            columns = ["Where it says", "Weight for the arc", "Weight for the label"]
            st.dataframe(pd.DataFrame(rows, columns=columns), hide_index=True, height=250, placeholder="")


def _remove(project: Project, name: str) -> str:
    opinions.remove_opinion(project, name)
    return f"The graphs of {name} were removed."


def _offer_spacy(project: Project) -> None:
    def save() -> str:
        opinions.set_trains_spacy(project, wanted=wanted)
        return f"From the next round on, spaCy's parser is {'also' if wanted else 'not'} trained."

    saved = opinions.trains_spacy(project)
    label = "Also train spaCy's transition-based parser in each round"
    if (wanted := st.checkbox(label, saved, key=over_saved("spacy", saved))) != saved:
        save_widget("spacy", saved, save)


def _offer_import(project: Project, others: list[str]) -> None:
    with st.form("opinion", border=False):
        output = st.file_uploader("Another parser's output on this corpus", key=f"output {times_done('Import')}")
        name = st.text_input("Its name", placeholder="The file's name", key="parser's name").strip()
        name = name or (Path(output.name).stem if output else "")
        labels = st.file_uploader(
            "A label mapping (optional)",
            help="Two labels a line: the parser's, and this project's.",
            key=f"mapping {times_done('Import')}",
        )
        action(
            "Import",
            partial(_import, project, name, output, labels),
            submit=True,
            ask=f"The project already has graphs from {name}. Replace them?" if output and name in others else "",
            working="Matching it to the corpus…",
            then={"parser's name": ""},
            type="primary",
        )


def _import(project: Project, name: str, output: UploadedFile | None, labels: UploadedFile | None) -> str:
    if not output:
        raise G2GError("Choose a file with the parser's output first. Nothing was imported.")
    mapping = labels and parse_label_map(list(text_lines(io.BytesIO(labels.getvalue()), labels.name)), labels.name)
    sentences = files.read_data(output.getvalue(), output.name)
    return "\n".join(opinions.import_opinion(project, name, sentences, label_map=mapping or None))


def show_people(project: Project) -> None:
    if not (found := people_agreement(project)):
        st.caption("People appear here once two have annotated the same sentence. A lead sets that up under Team.")
        return
    kinds = ("parser and parser", "person and parser", "person and person")
    rows = [
        (first, second, kinds[(first in found.people) + (second in found.people)], round(f1, 1), count)
        for (first, second), (f1, count) in found.pairs.items()
    ]
    left, right = st.columns(2, gap="large")
    left.subheader("People beside parsers", anchor=False)
    frame = pd.DataFrame(rows, columns=["One", "The other", "Kind", "Labelled F1", "Sentences"])
    left.dataframe(frame.sort_values("Kind", ascending=False, kind="stable"), hide_index=True)
    right.subheader("Among the people", anchor=False)
    right.dataframe(measures := pd.DataFrame(measure_table(found.agreement)), hide_index=True)
    _explain_statistics(measures)
    st.caption(
        "On the sentences annotated twice, before adjudication. Both people start from the parsers' graph, "
        "which raises every figure here."
    )
