"""New projects: made from a prepared corpus, from the demo's data, or from an uploaded backup.

Each appears whole or not at all. Those made in the app go into one folder, where its pages find them.
"""

import re
import uuid
from collections.abc import Collection, Iterable
from contextlib import closing, suppress
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import BinaryIO, NamedTuple

from g2g_core.active.acquisition import Candidate
from g2g_core.conversion.guidelines import load_guideline
from g2g_core.conversion.preparation import Prepared, prepare
from g2g_core.edits.sources import SourceFile, flag, new_names, note_files, with_rows
from g2g_core.exchange.parallel_sets import as_begun, given_revision
from g2g_core.formats import files
from g2g_core.formats.disk_list import chunks
from g2g_core.formats.scratch import scratch_in
from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.graph import Graph
from g2g_core.graphs.pair import Pair
from g2g_core.graphs.sentence import Sentence
from g2g_core.models.config import Progress, Settings, no_progress
from g2g_core.models.first_conversion import first_converter
from g2g_core.project import jobs
from g2g_core.project.accounts import members
from g2g_core.project.backups import restore_without_accounts
from g2g_core.project.paths import DATABASE_FILE, DEMO_CORPUS, demo_folder, is_project, projects_folder
from g2g_core.project.people import Person
from g2g_core.project.project import Project, checked_name, rename
from g2g_core.project.storage import new_database
from g2g_core.rounds.first_conversion import FirstConversion, calibrate
from g2g_core.rounds.queue_order import ranker_of
from g2g_core.store import lexicons, properties, revisions, rounds, schema, sentences
from g2g_core.store.database import Transaction
from g2g_core.store.records import NewSentence, Revision

_DEMO_PARALLEL = 140
_DEMO_DESCRIPTION = (
    "A demo: 440 English sentences with UD trees, to be converted into Semantic Dependency Graphs. "
    "The text is model-written, and both its trees and its graphs are model-labelled."
)


def create_project(
    folder: Path,
    source: Iterable[Sentence],
    prepared: Prepared,
    settings: Settings,
    *,
    name: str = "",
    description: str = "",
    database: str | None = None,
    progress: Progress = no_progress,
) -> Project:
    """`database` is the URL of an empty PostgreSQL database, to use in place of a file."""
    about = properties.About(
        uid=uuid.uuid4().hex[:12],
        name=name or folder.resolve().name,
        description=description,
        source_layer=prepared.layers.source,
        target_layer=prepared.layers.target,
        sense_key=prepared.layers.sense_key,
        start=prepared.start,
    )
    with new_database(folder, database) as new, new.writing() as transaction:
        schema.create(new, transaction)
        properties.ABOUT.set(transaction, about)
        properties.GUIDELINE.set(transaction, prepared.guideline.with_induced_constraints(prepared.parallel))
        if lexicon := prepared.lexicon.with_induced(prepared.parallel):
            lexicons.replace(transaction, lexicon)
        properties.SETTINGS.set(transaction, prepared.fitting(settings))
        rounds.add_first_conversion(transaction, {})
        _store_sentences(transaction, source, prepared, progress)
        flag(transaction, {at + 1: reason for at, reason in prepared.flags.items()}, "the import", "import")
    return Project(folder)


def _store_sentences(
    transaction: Transaction, source: Iterable[Sentence], prepared: Prepared, progress: Progress
) -> None:
    """Store the corpus with its first conversion, then the examples, and the given graphs as revisions."""
    progress("Making the first conversion", 0)
    names, size = new_names(prepared.files), 0
    note_files(transaction, {names[path]: SourceFile(path, *file) for path, file in prepared.files.items()})
    draft = first_converter(prepared.parallel, prepared.guideline, prepared.start, prepared.lexicon)
    drafts = FirstConversion(transaction)
    given, begun = dict[int, Revision](), dict[int, Revision]()
    completed = (_with_given_source(sentence, at, prepared) for at, sentence in enumerate(source))
    for chunk in chunks(with_rows(completed, names, 1)):
        sentences.add(transaction, [row for row, _ in chunk])
        pairs = {row.id: prepared.layers.unconverted(one) for row, one in chunk if row.id - 1 not in prepared.given}
        guesses = dict(zip(pairs, draft(pairs.values()), strict=True))
        drafts.add(list(map(Candidate, pairs, pairs.values(), guesses.values())))
        for at, (row, sentence) in enumerate(chunk, size):
            if at in prepared.given:
                given[at] = _given(row, sentence, prepared.given[at], prepared)
            elif at in prepared.unfinished:
                begun[at] = _begun(row, sentence, prepared.unfinished[at], guesses[row.id].graph, prepared)
        progress("Making the first conversion", (size := size + len(chunk)) / prepared.corpus_size)
    if size != prepared.corpus_size:
        raise G2GError("The source files changed while they were being read. No project was made.")
    others = new_names(pair.sentence.file for pair in prepared.examples)
    examples = list(with_rows((pair.sentence for pair in prepared.examples), others, size + 1, in_corpus=False))
    sentences.add(transaction, [row for row, _ in examples])
    outside = [_given(*both, pair, prepared) for both, pair in zip(examples, prepared.examples, strict=True)]
    revisions.append_all(transaction, [*(given[at] for at in prepared.given), *outside])
    if drafts.has_parsed and (report := calibrate(prepared)).error_rates:
        figures = {
            "converted": drafts.count,
            "expected_errors": ranker_of(report).expected_errors(drafts.features_by_chunk),
        }
        rounds.record(transaction, 0, "published", report.model_dump() | figures)
    drafts.show()
    revisions.append_all(transaction, [begun[at] for at in prepared.unfinished])


def _with_given_source(sentence: Sentence, at: int, prepared: Prepared) -> Sentence:
    """The sentence, with the parallel file's source graph if it has none of its own."""
    pair, layer = prepared.unfinished.get(at) or prepared.given.get(at), prepared.layers.source
    if not pair or not pair.source or sentence.layer(layer):
        return sentence
    return replace(sentence, words=pair.sentence.words, comments=pair.sentence.comments).with_layer(layer, pair.source)


def _begun(row: NewSentence, source: Sentence, pair: Pair, guess: Graph, prepared: Prepared) -> Revision:
    return as_begun(_given(row, source, pair, prepared), pair, guess, prepared.guideline, prepared.layers.target)


def _given(row: NewSentence, source: Sentence, pair: Pair, prepared: Prepared) -> Revision:
    shown = prepared.layers.unconverted(source).sentence
    has_own_words = bool(pair.sentence.empty_nodes) or pair.sentence.words != shown.words
    return given_revision(row, pair, has_own_words=has_own_words)


def folder_for(name: str, made_by: Person, served: Path | None = None) -> Path:
    """Where a project made in the app goes. Whatever the name holds, it is one new folder among the projects.

    `served` is the server's project, whose name is taken too, wherever its folder is.
    """
    if made_by.in_team:
        raise G2GError("A team's server has one project. Make another with: g2g init PROJECT SOURCE")
    slug = re.sub(r"[\W_]+", "-", name).strip("-").lower()[:60]
    if not slug:
        raise G2GError("Give the project a name with a letter or a digit in it.")
    _refuse_taken(checked_name(name), served)
    return _free_folder(projects_folder() / slug)


def _refuse_taken(name: str, served: Path | None, own: Path | None = None) -> None:
    others = _names_by_uid({*known_projects(), *filter(None, [served])} - {own})
    if any(other.casefold() == name.casefold() for _, other in others):
        raise G2GError(f"There is a project named {name} already. Give another name; nothing was changed.")


def rename_project(project: Project, name: str, description: str, served: Path | None = None) -> None:
    if not project.person.in_team and checked_name(name) != project.name:  # a team knows of no other project
        _refuse_taken(checked_name(name), served, project.folder)
    rename(project, name, description)


def why_not_deleted(project: Project, served: Path | None) -> str:
    """Empty if the app may delete it."""
    if project.folder == served:
        return "The app was started on this project. To delete it, stop the app and delete its folder."
    if project.folder not in known_projects() or members(project):
        return "Only a project that was made in the app, and has no accounts, can be deleted here."
    return ""


def delete_project(folder: Path, served: Path | None) -> str:
    if not is_project(folder):
        raise G2GError("That project is gone already.")
    with closing((project := Project(folder)).database):
        name = project.name
        if cause := why_not_deleted(project, served):
            raise G2GError(cause)
        if jobs.any_running(project):
            raise G2GError(f"A round or another job is running in {name}. Cancel it first; nothing was deleted.")
    with scratch_in(projects_folder()) as scratch:  # so that it goes whole or not at all
        folder.rename(scratch / "deleted")
    return f"{name} was deleted."


def known_projects() -> list[Path]:
    return sorted(path.parent for path in projects_folder().glob(f"[!.]*/{DATABASE_FILE}"))


def open_demo() -> Project:
    """The demo project, made on first use. The graphs outside its parallel set never enter it."""
    folder = demo_folder()
    if is_project(folder):
        return Project(folder)
    corpus = files.read(DEMO_CORPUS)
    parallel = [corpus[index * len(corpus) // _DEMO_PARALLEL] for index in range(_DEMO_PARALLEL)]
    source = [replace(sentence, graph=Graph()) for sentence in corpus]
    prepared = prepare(source, parallel, guideline=load_guideline("sdg"))
    return create_project(folder, source, prepared, Settings(), name="Demo", description=_DEMO_DESCRIPTION)


class Restored(NamedTuple):
    folder: Path
    message: str


def restore_upload(backup: BinaryIO, file: str, name: str, person: Person, served: Path | None = None) -> Restored:
    """Restore a backup as one more project, without its accounts.

    With no `name` it keeps its own, numbered if that is taken. `served` is the server's project, whose name is taken
    too, wherever its folder is.
    """
    if person.in_team:
        raise G2GError("A team's server has one project. Restore a backup with: g2g restore BACKUP PROJECT")
    name = checked_name(name) if name.strip() else ""
    others = _names_by_uid({*known_projects(), *filter(None, [served])})
    taken = {other.casefold() for _, other in others}
    _refuse_taken(name, served)
    projects_folder().mkdir(parents=True, exist_ok=True)
    with scratch_in(projects_folder()) as scratch:
        had_accounts = restore_without_accounts(backup, file, scratch / "project")
        with closing(Project(scratch / "project").database) as database, database.writing() as transaction:
            about = properties.ABOUT.get(transaction)
            name = name or _free_name(about.name, taken)
            # Beside its original it needs a uid of its own: links, and changes that wait in a browser, go by that.
            uid = uuid.uuid4().hex[:12] if about.uid in dict(others) else about.uid
            properties.ABOUT.set(transaction, about.model_copy(update={"name": name, "uid": uid}))
        folder = (scratch / "project").rename(folder_for(name, person, served))
    accounts = " Its accounts were left out, since a project with accounts needs a server of its own." * had_accounts
    return Restored(folder, f"{file} was restored as {name}, which is now the open project.{accounts}")


def _names_by_uid(folders: Collection[Path]) -> list[tuple[str, str]]:
    found = []
    for folder in folders:
        with suppress(G2GError), closing((other := Project(folder)).database):  # skip a damaged one
            found.append((other.uid, other.name))
    return found


def _free_name(own: str, taken: Collection[str]) -> str:
    numbered = (f"{own} (restored{f' {number}' * (number > 1)})" if number else own for number in count())
    return next(name for name in numbered if name.casefold() not in taken)


def _free_folder(wanted: Path) -> Path:
    """`wanted`, numbered if it exists: a name may be free while a renamed or damaged project has its folder."""
    numbered = (wanted.with_name(f"{wanted.name}-{number}") if number > 1 else wanted for number in count(1))
    return next(folder for folder in numbered if not folder.exists())
