"""Step 1 of a round: `read_inputs` takes a snapshot of all that it needs, in one transaction. Nothing is written.

The corpus itself stays in the database, and is read in chunks by later steps. That is safe, since no stored text
changes while a round runs.
"""

import random
import re
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from g2g_core.active.plan import Plan
from g2g_core.conversion.source_graphs import needs_source
from g2g_core.formats.disk_list import DiskIndex, chunks
from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.guideline import Guideline
from g2g_core.graphs.lexicon import Lexicon
from g2g_core.graphs.pair import Pair
from g2g_core.graphs.prediction import Answer, Prediction
from g2g_core.graphs.sentence import Layer
from g2g_core.models.config import QUICK_METHOD, Progress, Settings
from g2g_core.project.layers import Entry
from g2g_core.project.paths import DEMO_CORPUS
from g2g_core.project.project import Project
from g2g_core.project.round_record import Report, Request
from g2g_core.rounds.opinions import SPACY
from g2g_core.store import (
    audits,
    language_models,
    lexicons,
    opinions,
    predictions,
    properties,
    revisions,
    rounds,
    sentences,
)
from g2g_core.store.database import Transaction
from g2g_core.store.records import StoredSentence

# In a text with the usual columns, these tell that it has a source graph, which spares parsing it.
_ARC: dict[Layer, re.Pattern[str]] = {
    "tree": re.compile(r"\n[0-9]+(?:\t[^\t\n]*){5}\t[0-9]"),
    "graph": re.compile(r"\n[0-9]+(?:\t[^\t\n]*){7}\t[0-9]+:"),
}
LEAST_TO_HOLD_OUT = 20  # a smaller parallel set is all needed for training
_RECENT = 1000  # corrections


class Row(NamedTuple):
    id: int
    pair: Pair  # with no target
    document: str


@dataclass(frozen=True)
class StoredCorpus:
    """The corpus's sentences without their targets, read from the database as they are needed."""

    project: Project
    ids: Sequence[int]
    corrected: Mapping[int, Pair]  # these stand in for their imported text
    sourceless: frozenset[int]
    texts: frozenset[int]  # those of them that wait for a source graph
    checksum: int  # of the imported texts

    @classmethod
    def of(cls, project: Project, transaction: Transaction) -> "StoredCorpus":
        ids, corrected = sentences.corpus_ids(transaction), _corrected_sources(project, transaction)
        layer, sourceless, checksum = project.layers.source, dict[int, bool](), 0
        for number, text, _ in sentences.imported_texts(transaction, ids):
            checksum = zlib.crc32(text.encode(), checksum)
            may_lack_source = text.startswith("# global.columns") or not _ARC[layer].search(text)
            if may_lack_source and number not in corrected and not (pair := project.imported_pair(text)).source:
                sourceless[number] = needs_source(pair, layer)
        texts = frozenset(number for number, waits in sourceless.items() if waits)
        return cls(project, ids, corrected, frozenset(sourceless), texts, checksum)

    def only_with_sources(self) -> "StoredCorpus":
        ids = [number for number in self.ids if number not in self.sourceless]
        return replace(self, ids=ids, sourceless=frozenset(), texts=frozenset())

    @cached_property
    def _present(self) -> frozenset[int]:
        return frozenset(self.ids)

    def __contains__(self, number: int) -> bool:
        return number in self._present

    def rows(self, ids: Iterable[int]) -> Iterator[Row]:
        for chunk in chunks(ids):
            with self.project.database.reading() as transaction:
                texts = list(sentences.imported_texts(transaction, chunk))
            for number, text, document in texts:
                yield Row(number, self.corrected.get(number) or self.project.imported_pair(text), document)

    def pairs(self, ids: Iterable[int] | None = None) -> Iterator[Pair]:
        return (row.pair for row in self.rows(self.ids if ids is None else ids))


def _corrected_sources(project: Project, transaction: Transaction) -> dict[int, Pair]:
    """The sentences whose source arcs or tags people have corrected, as long as their words are unchanged."""
    edited = (one for one in sentences.with_revision(transaction) if one.revision and one.revision.conllu)
    pairs = {
        entry.id: project.layers.unconverted(entry.pair.sentence)
        for entry in project.each_entry(one for one in edited if one.in_corpus)
        if entry.pair.sentence.token_hash == entry.stored.token_hash
    }
    return {number: pair for number, pair in pairs.items() if pair.source}  # plain text is parsed as it came


@dataclass(frozen=True)
class RoundData:
    """The sentences that people decided: whole ones to train on, spot-reviewed ones, and held-out ones."""

    training: list[Entry]
    spots: list[Entry]
    held_out: list[Entry]

    @property
    def pairs(self) -> list[Pair]:
        partial = [entry.pair.known_only_at(entry.settled, entry.confirmed_heads) for entry in self.spots]
        return [*(entry.pair for entry in self.training), *partial]


@dataclass(frozen=True)
class FinishedAudit:
    """The open audit, once all its sentences are accepted."""

    frame: audits.Frame
    drawn: float  # when
    ids: list[int]
    strata: list[int]
    pairs: list[Pair]


class Checked(NamedTuple):
    """A sentence as people decided it, beside the prediction of parsers that had not trained on it."""

    sentence_id: int
    truth: Pair
    prediction: Prediction
    round_id: int  # that made the prediction
    decided: float  # when


class OutsideOpinion(NamedTuple):
    added: float  # when
    answers: Mapping[int, Answer]
    trial: str  # how a language model passed its trial; empty for a parser

    def may_have_seen(self, decided: float) -> bool:
        """Whether it may have been made from a decision of that time. No question holds its own sentence's."""
        return not self.trial and decided < self.added


@dataclass(frozen=True, kw_only=True)
class RoundInputs:
    round_id: int
    request: Request
    settings: Settings
    plan: Plan
    guideline: Guideline
    lexicon: Lexicon
    trains_spacy: bool
    data: RoundData
    corrections: Sequence[Checked]  # the recent ones
    opinions: Mapping[str, OutsideOpinion]
    trusted: frozenset[str]  # those that have proved better than the parsers so far
    self_trained: Mapping[int, Pair]
    corpus: StoredCorpus
    waiting: Sequence[int]  # the sentences that nobody has accepted
    undecided: Sequence[int]  # those of them that nobody has worked on, less the open audit's
    audit: FinishedAudit | None
    shown_id: int  # the round in use, or 0
    shown: Report

    @property
    def corpus_checksum(self) -> int:
        """It changes with the source of any sentence that is to be converted."""
        corrected = (pair for number in self.waiting if (pair := self.corpus.corrected.get(number)))
        return zlib.crc32(repr([(one.sentence.words, one.source) for one in corrected]).encode(), self.corpus.checksum)


def read_inputs(project: Project, request: Request, progress: Progress) -> RoundInputs:
    progress("Reading the corpus", 0)
    like = project.report(request.like) if request.like else None
    with project.database.reading() as transaction:
        settings, plan = (
            like.settings if like else properties.SETTINGS.get(transaction).with_preset(request.preset),
            properties.PLAN.get(transaction),
        )
        data = _recorded_data(project, transaction, like) if like else _current_data(project, transaction, request)
        corpus, accepted = StoredCorpus.of(project, transaction), sentences.versions(transaction, parallel_only=True)
        if request.quick:  # plain text would need a source parser, and so the encoder
            settings, corpus = settings.model_copy(update={"method": QUICK_METHOD}), corpus.only_with_sources()
        waiting = [number for number in corpus.ids if number not in accepted]
        free = set(sentences.untouched(transaction)) - set(audits.in_open_audit(transaction))
        undecided, outside = [number for number in waiting if number in free], _opinions(transaction)
        shown = project.report(shown_id := rounds.newest_published(transaction))
        # Graphs that a withdrawn opinion had a hand in are not learned from.
        is_clean = all(_is_kept(name, shown, outside) for name, one in shown.opinions.items() if one.weights.counts)
        size = len(data.training) if plan.self_training and is_clean else 0
        agreed = _agreed(transaction, corpus, undecided, size, settings.seed) if size else {}
        return RoundInputs(
            round_id=rounds.last(transaction).id,
            request=request,
            settings=settings,
            plan=plan,
            guideline=properties.GUIDELINE.get(transaction),
            lexicon=lexicons.current(transaction),
            trains_spacy=properties.TRAIN_SPACY.get(transaction) and not request.quick,
            data=data,
            corrections=list(_corrections(transaction, data)),
            opinions=outside,
            trusted=frozenset(
                name
                for name, one in outside.items()
                if (shown.opinions[name].is_better if _is_kept(name, shown, outside) else one.trial)
            ),
            undecided=undecided,
            self_trained=agreed,
            corpus=corpus,
            waiting=waiting,
            audit=_finished_audit(project, transaction),
            shown_id=shown_id,
            shown=shown,
        )


def _opinions(transaction: Transaction) -> dict[str, OutsideOpinion]:
    models, found = language_models.by_name(transaction), {}
    for name, added in opinions.in_use(transaction).items():
        if name != SPACY:  # each round trains it anew on the decided sentences, so none can judge it
            parts = chunks(sentences.versions(transaction))
            answers = DiskIndex(item for ids in parts for item in opinions.answers(transaction, name, ids).items())
            trial = models[name].trial if name in models else None
            found[name] = OutsideOpinion(added, answers, trial.summary if trial else "")
    return found


def _is_kept(name: str, report: Report, outside: Mapping[str, OutsideOpinion]) -> bool:
    """Whether the opinion that this round weighed is still there, and has not been replaced."""
    return name in report.opinions and name in outside and report.opinions[name].version == outside[name].added


def _current_data(project: Project, transaction: Transaction, request: Request) -> RoundData:
    audited = audits.in_open_audit(transaction)
    parallel = project.entries(one for one in sentences.parallel_set(transaction) if one.id not in audited)
    if not parallel:
        raise G2GError("There is nothing to train on: all the accepted sentences belong to the open audit.")
    held = _held_out([entry for entry in parallel if not is_bundled(entry.stored)], may_choose=not request.quick)
    training, held_out = ([entry for entry in parallel if (entry.id in held) == out] for out in (False, True))
    return RoundData(training, project.entries(spot_reviewed(transaction)), held_out)


def spot_reviewed(transaction: Transaction) -> list[StoredSentence]:
    """The partly checked sentences whose settled words a round trains on."""
    audited = audits.in_open_audit(transaction)
    return [one for one in sentences.partly_settled(transaction) if one.id not in audited and not one.held_out]


def is_bundled(sentence: StoredSentence) -> bool:
    """Whether it is a bundled example. Those say nothing of how well the user's corpus is converted."""
    return not sentence.in_corpus and sentence.file == DEMO_CORPUS.name


def _held_out(parallel: Sequence[Entry], *, may_choose: bool) -> set[int]:
    """The ids to hold out. They are chosen once, so that rounds compare and every later correction is trained on."""
    held = {entry.id for entry in parallel if entry.stored.held_out}
    if held or not may_choose or len(parallel) < LEAST_TO_HOLD_OUT:
        return held
    size = min(100, max(len(parallel) // 10, min(20, len(parallel) // 5)))
    # The corpus's own sentences say most about it, and among those the ones that no queue has picked.
    own = [entry for entry in parallel if entry.stored.in_corpus]
    given = [entry for entry in own if entry.stored.revision and entry.stored.revision.origin == "parallel set"]
    pool = next(entries for entries in (given, own, parallel) if len(entries) >= 2 * size)
    return {entry.id for entry in random.Random(0).sample(pool, size)}


def _recorded_data(project: Project, transaction: Transaction, report: Report) -> RoundData:
    """The data that an earlier round had, to repeat it."""

    def entries(revision_ids: Sequence[int]) -> list[Entry]:
        then = {revision.sentence_id: revision for revision in revisions.by_ids(transaction, revision_ids)}
        return project.entries(one._replace(revision=then[one.id]) for one in sentences.by_ids(transaction, then))

    return RoundData(entries(report.trained_on), entries(report.spots), entries(report.held_out))


def _corrections(transaction: Transaction, data: RoundData) -> Iterator[Checked]:
    """The most recent of the trained-on sentences that a round had predicted before people decided them."""
    revised = [
        (revision, entry.pair if entry.accepted else entry.pair.known_only_at(entry.settled))
        for entry in (*data.training, *(one for one in data.spots if one.settled))
        if (revision := entry.stored.revision) and revision.round_id and revision.token_hash == entry.stored.token_hash
    ]
    for revision, pair in sorted(revised, key=lambda both: both[0].id)[-_RECENT:]:
        if prediction := predictions.of_sentence(transaction, revision.round_id, revision.sentence_id):
            yield Checked(revision.sentence_id, pair, prediction, revision.round_id or 0, revision.created)


def _agreed(
    transaction: Transaction, corpus: StoredCorpus, undecided: Sequence[int], size: int, seed: int
) -> dict[int, Pair]:
    """For self-training: some untouched sentences on which the last round's parsers agreed, with that graph."""
    shown = rounds.newest_published(transaction)
    agreed = [
        number
        for chunk in chunks(sorted(undecided) if shown else ())
        for number, prediction in sorted(predictions.of_sentences(transaction, shown, chunk).items())
        if len(prediction.members) > 1 and not prediction.disputed_words()
    ]
    return {
        number: pair.with_target(prediction.graph)
        for number, pair, _ in corpus.rows(random.Random(seed).sample(agreed, min(size, len(agreed))))
        if (prediction := predictions.of_sentence(transaction, shown, number))
    }


def _finished_audit(project: Project, transaction: Transaction) -> FinishedAudit | None:
    if not (audit := audits.newest(transaction)) or not audit.open:
        return None
    strata = {one.sentence_id: one.stratum for one in audits.sample(transaction, audit.id)}
    entries = project.entries(sentences.by_ids(transaction, strata))
    if not all(entry.accepted for entry in entries):
        return None
    ids = [entry.id for entry in entries]
    return FinishedAudit(
        audit.frame, audit.created, ids, [strata[number] for number in ids], [entry.pair for entry in entries]
    )
