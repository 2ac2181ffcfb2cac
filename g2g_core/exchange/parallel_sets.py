"""A parallel set inside a project: its graphs become revisions, marked as given.

A new project stores them through `given_revision` and `as_begun`. For a project that exists, `plan_parallel` says what
more files would do, sparing people's work, and `parallel_set_change` stores that plan, to be undone as an import is.
"""

import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import NamedTuple

from g2g_core.conversion.parallel_set import layers_for, may_pair_with, pair_up, vet
from g2g_core.edits.bulk import BulkChange, Outcome
from g2g_core.edits.sources import flag, new_names, rows_for
from g2g_core.exchange.import_plan import reserved
from g2g_core.formats import conllu
from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.graph import ROOT, Graph, changed_nodes, tree_backbone
from g2g_core.graphs.guideline import Guideline
from g2g_core.graphs.pair import Pair
from g2g_core.graphs.senses import OF_PREDICATES, without_items
from g2g_core.graphs.sentence import Layer, Sentence
from g2g_core.project.corpus import Entries
from g2g_core.project.layers import Entry
from g2g_core.project.project import Project
from g2g_core.store import bulk_changes, claims, properties, revisions, rule_sets, sentences
from g2g_core.store.database import Transaction
from g2g_core.store.records import Cause, Mark, NewSentence, Revision, StoredSentence, Text


def given_revision(row: NewSentence | StoredSentence, pair: Pair, *, has_own_words: bool) -> Revision:
    """A whole given graph. With `has_own_words` the sentence's text is stored too, as it differs from the source's."""
    return Revision(
        sentence_id=row.id,
        author="parallel set",
        created=time.time(),
        status="accepted",
        origin="parallel set",
        token_hash=pair.sentence.token_hash,
        source_version=Text(row.token_hash, row.conllu).source_version,
        conllu=conllu.serialize([pair.sentence]) if has_own_words else None,
        target=pair.target,
        writer="import",
    )


def as_begun(whole: Revision, pair: Pair, guess: Graph, guideline: Guideline, layer: Layer) -> Revision:
    """A half-annotated graph, as a draft: the arcs that were given, and the model's `guess` for the other words."""
    given, graph = {arc.dependent for arc in pair.target.parts}, pair.target
    for arc in guess.parts:
        is_second_top = not arc.head and guideline.rules.single_root and graph.outgoing()[ROOT]
        if arc.dependent not in given and not is_second_top and arc.head not in graph.reachable(arc.dependent):
            graph = Graph.of([*graph.parts, arc])
    if layer == "tree":
        size, single_root = len(pair.sentence.words), guideline.rules.single_root
        graph = tree_backbone(graph, size, guideline.root_label, "dep", single_root=single_root)
    kept = given - changed_nodes(graph, pair.target)
    marks = tuple(Mark(word, "given file", "parallel set", False) for word in sorted(kept))
    return replace(whole, status="draft", target=graph, marks=marks)


_PRESENT = "The project has this graph already."


class Given(NamedTuple):
    """A graph of the files, and the sentence of the corpus that it is for."""

    entry: Entry
    pair: Pair
    is_whole: bool
    flag: str

    @property
    def outcome(self) -> str:
        if not self.is_whole:
            return "It becomes a draft."
        return "It replaces the graph that was given before." if self.entry.accepted else "It takes the file's graph."


@dataclass(frozen=True, kw_only=True)
class ParallelPlan:
    description: str
    saved: Guideline  # the project's at the preview; the plan is refused if it has changed since
    source_version: str  # likewise
    guideline: Guideline  # with the files' new labels
    sense_key: str
    given: Sequence[Given]
    examples: Sequence[Pair]
    left_alone: Sequence[tuple[str, str]]  # a sentence's name, and why
    present: int  # graphs that the project has already
    notes: Sequence[str]

    @property
    def size(self) -> int:
        return len(self.given) + len(self.examples)

    def summary(self) -> str:
        wholes = Counter(one.is_whole for one in self.given)
        counts = {
            "Given to sentences of the corpus": wholes[True],
            "As examples outside the corpus": len(self.examples),
            "As drafts": wholes[False],
            "In the project already": self.present,
            "Not taken, since people have worked or are working there": len(self.left_alone),
        }
        return " ".join(f"{what}: {count:,}." for what, count in counts.items() if count)

    def details(self) -> list[tuple[str, str]]:
        return [*self.left_alone, *((one.entry.name, one.outcome) for one in self.given)]


class Corpus(NamedTuple):
    """What `plan_parallel` needs of a project, read at one moment."""

    guideline: Guideline
    source_version: str
    entries: Entries
    examples: list[Entry]

    @classmethod
    def of(cls, project: Project) -> "Corpus":
        project.require("lead")
        with project.database.reading() as transaction:
            rules = rule_sets.in_force(transaction)
            return cls(
                properties.GUIDELINE.get(transaction),
                properties.SOURCE_VERSION.get(transaction),
                Entries(project, sentences.corpus_ids(transaction), rules),
                project.entries((one for one in sentences.parallel_set(transaction) if not one.in_corpus), rules=rules),
            )

    def sentences(self) -> Iterator[Sentence]:
        return (entry.pair.sentence for entry in self.entries)


def plan_parallel(
    project: Project, corpus: Corpus, read: Sequence[Sentence], *, skip_broken: bool = False, advice: str = ""
) -> ParallelPlan:
    """A graph that breaks the guideline is an error, unless `skip_broken` is set, as `advice` says how."""

    has_source, may_pair = any(entry.pair.source for entry in corpus.examples), may_pair_with(read)
    candidates: dict[int, Entry] = {}
    for at, entry in enumerate(corpus.entries):
        has_source = has_source or bool(entry.pair.source)
        if may_pair(entry.pair.sentence):
            candidates[at] = entry
    with project.database.reading() as transaction:
        in_use = reserved(transaction, [entry.stored for entry in candidates.values()])
    words = {at: entry.pair.sentence for at, entry in candidates.items()}
    layers = layers_for(project.layers, read, corpus.guideline)
    pairing = pair_up(words, read, layers, has_source=has_source)
    vetted = vet(pairing, corpus.guideline, project.layers.target, advice, skip_broken=skip_broken)
    found = [
        Given(candidates[at], pair, at in vetted.given, vetted.flags.get(at, ""))
        for at, pair in sorted((vetted.given | vetted.unfinished).items())
    ]
    judged = [(one, _obstacle(one, in_use)) for one in found]
    known = {(entry.pair.sentence.forms, entry.pair.target) for entry in corpus.examples}
    examples = [pair for pair in vetted.examples if (pair.sentence.forms, pair.target) not in known]
    files = list(dict.fromkeys(one.file for one in read))
    return ParallelPlan(
        description="the parallel set " + (PurePath(files[0]).name if len(files) == 1 else f"in {len(files):,} files"),
        saved=corpus.guideline,
        source_version=corpus.source_version,
        guideline=vetted.guideline,
        sense_key=layers.sense_key,
        given=[one for one, obstacle in judged if not obstacle],
        examples=examples,
        left_alone=[(one.entry.name, obstacle) for one, obstacle in judged if obstacle not in ("", _PRESENT)],
        present=sum(obstacle == _PRESENT for _, obstacle in judged) + len(vetted.examples) - len(examples),
        notes=vetted.notes,
    )


def _obstacle(one: Given, in_use: Mapping[int, str]) -> str:
    """Why the sentence does not take the file's graph; empty if it does."""
    entry, provenance = one.entry, {made_by.kind for made_by in one.entry.provenance}
    if entry.accepted and entry.pair.target == one.pair.target:
        return _PRESENT
    if not one.is_whole and "given file" in provenance and set(one.pair.target.parts) <= set(entry.pair.target.parts):
        return _PRESENT
    if provenance & {"person", "two people"} or entry.stored.status == "approved":
        return "It keeps what people have made of it."
    if entry.accepted and not one.is_whole:
        return "It keeps the whole graph that it has."
    return in_use.get(entry.id, "")


def parallel_set_change(project: Project, plan: ParallelPlan) -> BulkChange:
    def store(transaction: Transaction, cause: Cause) -> Outcome:
        _refuse_if_changed(transaction, plan)
        new = [*(_revision(project, plan, one) for one in plan.given), *_add_examples(transaction, plan.examples)]
        before = {one.id: one for one in sentences.by_ids(transaction, [one.sentence_id for one in new])}
        made = revisions.append_all(transaction, [replace(one, writer=f"bulk-{cause.change_id}") for one in new])
        kept = [
            {key: getattr(before[one.sentence_id], key) for key in ("id", "status", "twice", "token_hash")}
            | {"made": one.id}
            for one in made
        ]
        bulk_changes.keep(transaction, cause.change_id, "sentences", kept)
        sentences.change(transaction, {number: {"twice": False} for number in before})
        claims.release_all(transaction, [one.entry.id for one in plan.given if one.is_whole])
        flagged = {one.entry.id: one.flag for one in plan.given if one.flag}
        flag(transaction, flagged, cause.author, f"bulk-{cause.change_id}")
        saved = properties.GUIDELINE.get(transaction)
        if plan.guideline.senses and not saved.senses:
            about = properties.ABOUT.get(transaction)
            properties.ABOUT.set(transaction, about.model_copy(update={"sense_key": plan.sense_key}))
        saved = saved.with_labels([label.name for label in plan.guideline.labels])
        properties.GUIDELINE.set(transaction, saved.changed(senses=saved.senses or plan.guideline.senses))
        return Outcome(len(made), f"{plan.summary()} Train a new round to learn from them.")

    return BulkChange("import", plan.description, "lead", store, afterwards=project.follow_guideline)


def _refuse_if_changed(transaction: Transaction, plan: ParallelPlan) -> None:
    guideline, then = properties.GUIDELINE.get(transaction), {one.entry.id: one.entry.stored for one in plan.given}
    now = list(sentences.by_ids(transaction, then))
    if (
        (guideline.names, guideline.rules) != (plan.saved.names, plan.saved.rules)
        or properties.SOURCE_VERSION.get(transaction) != plan.source_version
        or any((one.revision, one.status) != (then[one.id].revision, then[one.id].status) for one in now)
        or reserved(transaction, now)
    ):
        raise G2GError(
            "The guideline or some sentences have changed since the preview. Try again; nothing was changed."
        )


def _revision(project: Project, plan: ParallelPlan, one: Given) -> Revision:
    stored = one.entry.stored
    has_own_words = one.pair.sentence != project.imported_pair(stored.conllu).sentence
    whole = replace(given_revision(stored, one.pair, has_own_words=has_own_words), parent_id=one.entry.revision_id)
    guess = one.entry.pair.target.within(len(one.pair.sentence.words))
    return whole if one.is_whole else as_begun(whole, one.pair, guess, plan.guideline, project.layers.target)


def _has_marks(sentence: Sentence) -> bool:
    """Whether MISC has items about predicates, which would be dropped from a source's text."""
    return without_items(sentence, OF_PREDICATES) is not sentence


def _add_examples(transaction: Transaction, examples: Sequence[Pair]) -> list[Revision]:
    if not examples:
        return []
    new, first = [pair.sentence for pair in examples], max(sentences.versions(transaction)) + 1
    rows = rows_for(new, new_names(one.file for one in new), first, in_corpus=False)
    sentences.add(transaction, rows)
    properties.note_new_source(transaction)
    return [
        given_revision(row, pair, has_own_words=bool(pair.sentence.empty_nodes) or _has_marks(pair.sentence))
        for row, pair in zip(rows, examples, strict=True)
    ]
