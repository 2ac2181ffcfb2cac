"""Making, naming, backing up and restoring projects."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, TypeVar

import streamlit as st
from streamlit.delta_generator import DeltaGenerator
from streamlit.runtime.uploaded_file_manager import UploadedFile

from g2g_core.conversion import guidelines
from g2g_core.conversion.encoders import choose_encoder
from g2g_core.conversion.preparation import how_it_begins, prepare
from g2g_core.exchange.new_projects import create_project, folder_for, rename_project, restore_upload
from g2g_core.formats.guideline_sheet import SeveralLists
from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.guideline import Guideline
from g2g_core.graphs.prediction import Start
from g2g_core.graphs.sentence import Layer, Sentence
from g2g_core.models.kinds import make_settings
from g2g_core.project.backups import backup_to_download
from g2g_core.project.people import Person
from g2g_core.project.project import Project, checked_name
from pages.shared.actions import action, download, times_done
from pages.shared.model_choices import PRESETS
from pages.shared.text import plain
from pages.shared.uploads import ACCEPTED, has_prose, read_uploads, reading_options, show_prose
from pages.shared.widget_state import over_saved
from pages.shared.words import MEANINGS, explain

Choice = TypeVar("Choice")
MADE = "made project"  # in the session, its folder until it is opened
_NEW: dict[guidelines.NewScheme, str] = {
    "no-labels": "A new one, with no labels yet",
    "source-labels": "A new one, with the source's labels to begin with",
}
_TARGETS: dict[Layer | None, str] = {
    None: "As the guideline or the parallel set has it",
    "tree": "A tree: one head for each word",
    "graph": "A graph: several heads, or none",
}
_ASSUMING_SDG = (
    f"You gave no guideline and no parallel set. Should the target be SDG?\nSDG stands for {MEANINGS['SDG']}\n"
    "For any other scheme, cancel and choose under “Guideline”."
)
_STARTS: dict[Start, str] = {"copy": "A copy of the source", "empty": "No arcs"}
_SOURCES: dict[Layer | None, str] = {
    None: "Tell from the files",
    "tree": "tree (HEAD, DEPREL)",
    "graph": "graph (DEPS)",
}


@dataclass
class _Making:
    done: int  # opening a project starts this afresh, so a preview in between does not empty the form
    waiting: Callable[[], Project] | None = None  # until its running text has been looked at
    source: Sequence[Sentence] = ()
    notes: Sequence[str] = ()


def _making() -> _Making:
    making: _Making = st.session_state.setdefault("making a project", _Making(times_done(MADE)))
    return making


def _one_of(label: str, titles: Mapping[Choice, str], *, as_radio: bool = False, help: str = "") -> Choice:
    if as_radio:
        return st.radio(label, list(titles), format_func=titles.__getitem__, help=help or None)
    return st.selectbox(label, list(titles), format_func=titles.__getitem__, help=help or None)


class _Scheme(NamedTuple):
    named: str | None
    file: UploadedFile | None
    choice: str | None  # among the file's lists of labels; None until it is made
    target: Layer | None
    start: Start

    def guideline(self, name: str, source: Sequence[Sentence], layer: Layer | None) -> Guideline | None:
        if self.file:
            if self.choice is None:
                raise G2GError(f"{self.file.name} has several lists. Choose the one with your labels, below the file.")
            return guidelines.guideline_from_data(self.file.getvalue(), self.file.name, self.choice)
        if new := next((one for one in _NEW if one == self.named), None):
            return guidelines.new_guideline(name, new, source.__iter__, layer)
        return guidelines.load_guideline(self.named) if self.named else None


def _ask_list(file: UploadedFile) -> str | None:
    try:
        guidelines.guideline_from_data(file.getvalue(), file.name)
    except SeveralLists as doubt:
        starts = [plain(f"{start}, …") for start in doubt.choices.values()]
        return st.radio("Which of these are your labels?", doubt.choices, None, plain, captions=starts, horizontal=True)
    except G2GError:
        pass  # making the project reports it
    return ""


def _ask_scheme(place: DeltaGenerator, options: DeltaGenerator) -> _Scheme:
    bundled = {key: guidelines.load_guideline(key).name for key in guidelines.BUNDLED}
    titles: dict[str | None, str] = dict([(None, "From the parallel set"), *_NEW.items(), *bundled.items()])
    with place:
        named = _one_of("Guideline", titles, help=f"New labels can be made while you annotate.\n\n{explain('SDG')}")
        file = st.file_uploader(
            "Or a guideline of your own (optional)",
            help="A spreadsheet (.xlsx, CSV or TSV) with a row for each label and its definition, or a TOML file.",
        )
        choice = _ask_list(file) if file else ""
        target = _one_of("The target is", _TARGETS, help="This cannot be changed later.")
    with options:
        about = "Until a parser has something to learn from. With a parallel set, suggestions come at once."
        start = _one_of("A sentence starts from", _STARTS, as_radio=True, help=about)
    return _Scheme(named, file, choice, target, start)


def new_project_form(made_by: Person, served: Path | None) -> None:
    making = _making()
    with st.form(f"new project {making.done}", border=False):
        (left, right), button, options = st.columns(2, gap="medium"), st.container(), st.expander("More options")
    typed_name = left.text_input("Name")
    sources = left.file_uploader("Source corpus", accept_multiple_files=True, help=ACCEPTED)
    parallel = left.file_uploader("Parallel set: sentences that are converted already (optional)")
    scheme = _ask_scheme(right, options)
    with options:
        add_examples = st.checkbox(
            "Also learn from the bundled English SDG examples (model-labelled)", help=explain("SDG")
        )
        reader = reading_options("new", ", under “More options”")
        source_layer = _one_of("Source layer", _SOURCES, help=MEANINGS["source layer"])
        preset = st.radio("Preset", list(PRESETS), captions=list(PRESETS.values()))
        about = f"{MEANINGS['encoder']} Give its name on Hugging Face."
        encoder = st.text_input("Encoder", placeholder="RoBERTa for English, else XLM-R", help=about).strip()
    made: dict[str, Path] = {}

    def read() -> str | None:
        making.waiting = None
        folder, name = folder_for(typed_name, made_by, served), checked_name(typed_name)
        source = read_uploads(reader, sources)
        guideline = scheme.guideline(name, source, source_layer)
        if guideline and not (scheme.target or parallel or guidelines.tells_its_layer(guideline)):
            raise G2GError("Say whether the target is a tree or a graph: this guideline does not tell.")
        prepared = prepare(
            source,
            read_uploads(reader.beside(lambda: source), [parallel]) if parallel else (),
            guideline=guideline,
            source_layer=source_layer,
            target_layer=scheme.target,
            add_examples=add_examples,
            skip_broken=reader.skip_broken,
            advice=reader.advice.skip_broken,
            start=scheme.start,
            language=reader.language,
        )
        chosen = choose_encoder(source, encoder or None, reader.language)
        settings = make_settings(encoder=chosen.name, preset=preset)
        making.waiting = lambda: create_project(folder, source, prepared, settings, name=name)
        making.source, making.notes = (
            source,
            [*reader.notes, *prepared.notes, *how_it_begins(prepared), chosen.note],
        )
        return None if has_prose(source) else make()

    def make() -> str | None:
        create, making.waiting, making.source = making.waiting, None, ()
        if not create:
            return None
        project = create()
        made[MADE] = project.folder
        return "\n".join([f"{project.name} was made, and is now the open project.", *making.notes])

    with button:
        ask = _ASSUMING_SDG if sources and typed_name and not (parallel or scheme.named or scheme.file) else ""
        working = "Reading the files and making the first conversion…"
        action("Make the project", read, key=MADE, submit=True, ask=ask, working=working, then=made, type="primary")
    if making.waiting:
        show_prose(making.source, making.notes)
        with st.container(horizontal=True):
            action(
                "Make it with these sentences", make, working="Making the first conversion…", then=made, type="primary"
            )
            st.button("Cancel", key="cancel project", on_click=setattr, args=(making, "waiting", None))


def naming_form(project: Project, served: Path | None) -> None:
    def save() -> str:
        rename_project(project, name, description, served)
        return f"Saved. The project is called {project.name}."

    with st.form("naming", border=False):
        name = st.text_input("The project's name", project.name, key=over_saved("project name", project.name))
        description = st.text_area(
            "Description",
            project.description,
            key=over_saved("project description", project.description),
            help="Shown on Overview, in the data sheet and in a release.",
        )
        action("Save the name", save, submit=True)


def backup_form(project: Project) -> None:
    accounts = " Accounts and passwords stay on the server." * project.person.in_team
    st.markdown(f"The whole project in one file: sentences, history, guideline, rules and parsers.{accounts}")
    name = f"{project.folder.name}-backup-{time.strftime('%Y-%m-%d')}.zip"
    download("Download a backup", lambda: backup_to_download(project), name, "application/zip")


def restoring_form(person: Person, served: Path | None) -> None:
    made: dict[str, Path] = {}

    def restore() -> str:
        if not backup:
            raise G2GError("Choose a backup first.")
        made[MADE], message = restore_upload(backup, backup.name, name, person, served)
        return message

    with st.form(f"restore {times_done('restore')}", border=False):
        st.markdown("It becomes a new project. No project that you have is changed.")
        backup = st.file_uploader("Backup", help="A zip from “Download a backup”, or from g2g backup.")
        name = st.text_input("Name of the restored project", placeholder="As in the backup")
        action("Restore it", restore, key="restore", submit=True, working="Restoring…", then=made)
