"""Make a project. It appears whole or not at all."""

import re
import uuid
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from g2g_core.active.digests import Candidate
from g2g_core.formats import files
from g2g_core.formats.scratch import chunks
from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.graph import Graph
from g2g_core.graphs.pair import Pair
from g2g_core.graphs.sentence import Sentence
from g2g_core.models.drafts import drafter
from g2g_core.models.settings import Progress, Settings, no_progress
from g2g_core.store import properties, revisions, rounds, schema, sentences
from g2g_core.store.database import Transaction
from g2g_core.store.records import NewSentence, Revision
from g2g_core.workflow.conversion.guidelines import load_guideline
from g2g_core.workflow.conversion.preparation import Prepared, prepare
from g2g_core.workflow.corpus.drafting import NewDrafts, calibrate
from g2g_core.workflow.corpus.source_files import new_names
from g2g_core.workflow.corpus.sources import SourceFile, flag, note_files, with_rows
from g2g_core.workflow.project.given_graphs import as_begun, given_revision
from g2g_core.workflow.project.people import Person
from g2g_core.workflow.project.places import DEMO_CORPUS, demo_folder, projects_folder
from g2g_core.workflow.project.project import Project
from g2g_core.workflow.project.storage import DATABASE_FILE, is_project, new_database
from g2g_core.workflow.rounds.queue_order import ranker_of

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
        start=prepared.start,
    )
    with new_database(folder, database) as new, new.writing() as transaction:
        schema.create(new, transaction)
        properties.ABOUT.set(transaction, about)
        properties.GUIDELINE.set(transaction, prepared.guideline.with_induced_constraints(prepared.parallel))
        properties.SETTINGS.set(transaction, prepared.fitting(settings))
        rounds.add_for_drafts(transaction, {})
        _store_sentences(transaction, source, prepared, progress)
        flag(transaction, {at + 1: reason for at, reason in prepared.flags.items()}, "the import", "import")
    return Project(folder)


def _store_sentences(
    transaction: Transaction, source: Iterable[Sentence], prepared: Prepared, progress: Progress
) -> None:
    progress("Making drafts", 0)
    names, size = new_names(prepared.files), 0
    note_files(transaction, {names[path]: SourceFile(path, form) for path, form in prepared.files.items()})
    draft, drafts = drafter(prepared.parallel, prepared.guideline, prepared.start), NewDrafts(transaction)
    given, begun = dict[int, Revision](), dict[int, Revision]()
    completed = (_with_given_source(sentence, at, prepared) for at, sentence in enumerate(source))
    for chunk in chunks(with_rows(completed, names, 1)):
        sentences.add(transaction, [row for row, _ in chunk])
        pairs = {row.id: prepared.layers.unconverted(one) for row, one in chunk if row.id - 1 not in prepared.given}
        guesses = dict(zip(pairs, draft(pairs.values()), strict=True))
        drafts.add(list(map(Candidate, pairs, pairs.values(), guesses.values())))
        for at, (row, sentence) in enumerate(chunk, size):
            if at in prepared.given:
                given[at] = _given(row, sentence, prepared.given[at])
            elif at in prepared.unfinished:
                begun[at] = _begun(row, sentence, prepared.unfinished[at], guesses[row.id].graph, prepared)
        progress("Making drafts", (size := size + len(chunk)) / prepared.corpus_size)
    if size != prepared.corpus_size:
        raise G2GError("The source files changed while they were being read. No project was made.")
    others = new_names(pair.sentence.file for pair in prepared.examples)
    examples = list(with_rows((pair.sentence for pair in prepared.examples), others, size + 1, in_corpus=False))
    sentences.add(transaction, [row for row, _ in examples])
    outside = [_given(*both, pair) for both, pair in zip(examples, prepared.examples, strict=True)]
    revisions.append_all(transaction, [*(given[at] for at in prepared.given), *outside])
    if drafts.has_parsed and (report := calibrate(prepared)).error_rates:
        figures = {"converted": drafts.count, "expected_errors": ranker_of(report).expected_errors(drafts.digests)}
        rounds.record(transaction, 0, "published", report.model_dump() | figures)
    drafts.show()
    revisions.append_all(transaction, [begun[at] for at in prepared.unfinished])


def _with_given_source(sentence: Sentence, at: int, prepared: Prepared) -> Sentence:
    """One with no source graph of its own takes the parallel file's."""
    pair, layer = prepared.unfinished.get(at) or prepared.given.get(at), prepared.layers.source
    if not pair or not pair.source or sentence.layer(layer):
        return sentence
    return replace(sentence, words=pair.sentence.words, comments=pair.sentence.comments).with_layer(layer, pair.source)


def _begun(row: NewSentence, source: Sentence, pair: Pair, guess: Graph, prepared: Prepared) -> Revision:
    return as_begun(_given(row, source, pair), pair, guess, prepared.guideline, prepared.layers.target)


def _given(row: NewSentence, source: Sentence, pair: Pair) -> Revision:
    has_own_words = bool(pair.sentence.empty_nodes) or pair.sentence.words != source.words
    return given_revision(row, pair, has_own_words=has_own_words)


def folder_for(name: str, maker: Person) -> Path:
    """Where a project made in the app goes. Whatever the name holds, it is one folder among the projects."""
    if maker.in_team:
        raise G2GError("A team's server has one project. Make another with: g2g init PROJECT SOURCE")
    slug = re.sub(r"[\W_]+", "-", name).strip("-").lower()[:60]
    if not slug:
        raise G2GError("Give the project a name with a letter or a digit in it.")
    return projects_folder() / slug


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
