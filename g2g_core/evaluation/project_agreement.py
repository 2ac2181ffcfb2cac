"""Agreement between a project's parsers in the shown round, by label and group, with the words behind each figure."""

import threading
from array import array
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from g2g_core.evaluation.agreement import Agreement, label_warnings, measure
from g2g_core.evaluation.effort import rounds_of_progress
from g2g_core.evaluation.label_errors import ArcDoubts, LabelErrors
from g2g_core.formats.disk_list import DiskList, chunks
from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.graph import ROOT, changed_nodes, is_projective
from g2g_core.graphs.pair import Pair
from g2g_core.metrics.estimate import Estimate
from g2g_core.metrics.panel import MISSING, Items, Mask, Row, items_of
from g2g_core.project.blind_audit import hidden_ids
from g2g_core.project.layers import Entry
from g2g_core.project.project import Project
from g2g_core.rounds.rollback import whole_rounds
from g2g_core.rounds.schedule import latest_report
from g2g_core.search.view import CorpusView
from g2g_core.store import opinions, predictions, properties, rounds

Ints = NDArray[np.integer]
Places = dict[int, list[int]]  # words, by sentence
_SENTENCE_LENGTHS = (1, 6, 11, 16, 21, 31, 41)
_ARC_LENGTHS = (1, 2, 3, 4, 6, 11)


class ComparedGraphs:
    def __init__(self, corpus: CorpusView, round_id: int, without: Sequence[str]) -> None:
        every = corpus.entries()
        self.parsers: list[str] = []
        self.doubts = ArcDoubts(corpus.project.report(round_id))
        self.rows = DiskList[Row](among=len(every))  # this and the next four: one for each sentence
        self.ids, self.lengths = array("q"), array("q")
        self.documents: list[str] = []
        self.is_projective: list[bool] = []
        self.tags = array("i")  # for each word, a place in `tag_numbers`
        self.tag_numbers: dict[str, int] = {}
        with corpus.project.database.reading() as transaction:
            outside = [name for name in opinions.in_use(transaction) if name not in without]
        for entries in chunks(every):
            self._read(corpus.project, round_id, entries, outside, without)

    def _read(
        self, project: Project, round_id: int, entries: Sequence[Entry], outside: list[str], without: Sequence[str]
    ) -> None:
        ids = [entry.id for entry in entries]
        with project.database.reading() as transaction:
            made = predictions.of_sentences(transaction, round_id, ids)
            others = {name: opinions.graphs(transaction, name, ids) for name in outside}
        entries = [entry for entry in entries if entry.id in made]
        pairs = [_as_converted(project, entry) for entry in entries]
        self.doubts.add(pairs, {entry.id: made[entry.id] for entry in entries})
        for entry, pair in zip(entries, pairs, strict=True):
            guess, words = made[entry.id], pair.sentence.words
            graphs = {**guess.members, **{name: own.get(entry.id) for name, own in others.items()}}
            self.parsers = self.parsers or [name for name in graphs if name not in without]
            self.rows.append([graphs.get(name) for name in self.parsers])
            self.ids.append(entry.id)
            self.lengths.append(len(words))
            self.documents.append(entry.stored.document)
            self.is_projective.append(is_projective(guess.graph))
            self.tags.extend([self.tag_numbers.setdefault(word.pos, len(self.tag_numbers)) for word in words])


def _as_converted(project: Project, entry: Entry) -> Pair:
    revision = entry.stored.revision
    return (
        project.imported_pair(entry.stored.conllu)
        if revision and (revision.conllu or revision.token_hash != entry.stored.token_hash)
        else entry.pair
    )


class LabelStanding(NamedTuple):
    label: str
    f1: float
    arcs: int  # to which some parser gives it
    disputed: int


class Group(NamedTuple):
    name: str
    items: int
    disputes: Ints  # items


@dataclass(frozen=True)
class ProjectAgreement:
    round_id: int
    parsers: list[str]
    ids: Ints
    items: Items
    compared: Items  # the same, without their labels if those are ignored
    agreement: Agreement
    errors: list[LabelErrors]  # the most first
    labels: list[LabelStanding]  # the least agreed first
    confusion: dict[tuple[str, str], int]  # the largest first
    matrix: dict[tuple[str, str], float]  # F1 between two parsers
    groups: dict[str, list[Group]]
    trend: dict[tuple[str, str], dict[int, float]]  # F1 between two members, in each round

    @property
    def f1_name(self) -> str:
        return "Labelled F1" if self.agreement.labelled else "Unlabelled F1"

    @property
    def f1(self) -> Estimate:
        return self.agreement.measures.get("lf") or self.agreement.measures["las"]

    def places(self, items: Mask | Ints) -> Places:
        words = defaultdict[int, set[int]](set)
        sentences, dependents = self.ids[self.items.sentence[items]], self.items.dependent[items]
        for number, word in zip(sentences.tolist(), dependents.tolist(), strict=True):
            words[number].add(word)
        return {number: sorted(own) for number, own in words.items()}

    def with_label(self, label: str) -> Places:
        return self.places(_disputing(self.items.ratings, _having(self.items, label)) & self.compared.disputed())

    def confusing(self, first: str, second: str) -> Places:
        ours, theirs = (self.compared.ratings == self.compared.categories.index(label) for label in (first, second))
        in_order = len(self.parsers) == 2
        return self.places(ours[:, 0] & theirs[:, 1] if in_order else ours.any(axis=1) & theirs.any(axis=1))

    def between(self, first: str, second: str) -> Places:
        ours, theirs = (self.compared.ratings[:, self.parsers.index(name)] for name in (first, second))
        return self.places((ours != theirs) & (ours != MISSING) & (theirs != MISSING))


class AgreementView:
    """Caches the agreement for each round, source, set of opinions and choice of parsers."""

    def __init__(self, corpus: CorpusView) -> None:
        self._corpus = corpus
        self._kept: dict[object, ProjectAgreement | None] = {}
        self._version: object = None
        self._lock = threading.Lock()

    def current(self, *, without: Sequence[str] = (), labelled: bool = True) -> ProjectAgreement | None:
        """None unless at least two parsers have an opinion."""
        with self._lock:
            with self._corpus.project.database.reading() as transaction:
                shown, is_blind = rounds.newest_published(transaction), bool(hidden_ids(transaction))
                version = (
                    shown,
                    is_blind,
                    opinions.in_use(transaction),
                    opinions.sizes(transaction),
                    properties.SOURCE_VERSION.get(transaction),
                )
            if version != self._version:
                self._kept, self._version = {}, version
            key = frozenset(without), labelled
            if key not in self._kept:
                self._kept[key] = self._measure(shown, without, labelled)
            return self._kept[key]

    def _measure(self, round_id: int, without: Sequence[str], labelled: bool) -> ProjectAgreement | None:
        project, graphs = self._corpus.project, ComparedGraphs(self._corpus, round_id, without)
        parsers, rows = graphs.parsers, graphs.rows
        if not any(any(row) and len(row) - row.count(None) > 1 for row in rows):
            return None
        agreement = measure(rows, len(parsers), trees=project.layers.target == "tree", labelled=labelled)
        items, ids = items_of(rows, len(parsers)), np.asarray(graphs.ids)
        compared = items if labelled else items.unlabelled()
        agreement.notes.extend(label_warnings(rows, parsers) if labelled else ())
        ratings = items.ratings[compared.disputed()]
        disputed = {label: int(_disputing(ratings, _having(items, label)).sum()) for label in _labels_in(items)}
        return ProjectAgreement(
            round_id,
            parsers,
            ids,
            items,
            compared,
            agreement,
            graphs.doubts.errors(disputed),
            _labels(items, agreement) if labelled else [],
            _confusion(compared) if labelled else {},
            _matrix(compared, parsers),
            _groups(compared, graphs),
            _trend(project),
        )


def shown_members(project: Project) -> list[str]:
    """The members of the round whose graphs are shown. The settings may name others by now."""
    latest = latest_report(project)
    return (latest[1].settings if latest else project.settings).members


def disputed_in_round(project: Project, round_id: int, members: tuple[str, str]) -> Places:
    with project.database.reading() as transaction:
        if round_id not in whole_rounds(transaction):
            raise G2GError(f"Round {round_id} is too old: its figures were kept, but not its graphs.")
        return {
            number: sorted(words)
            for part in chunks(sorted(predictions.sentences_of(transaction, round_id)))
            for number, one in sorted(predictions.of_sentences(transaction, round_id, part).items())
            if set(members) <= one.members.keys() and (words := changed_nodes(*map(one.members.__getitem__, members)))
        }


def _trend(project: Project) -> dict[tuple[str, str], dict[int, float]]:
    trend: dict[tuple[str, str], dict[int, float]] = {}
    for one in rounds_of_progress(project):
        for first, second, f1 in project.report(one.id).pairs:
            trend.setdefault((first, second), {})[one.id] = f1
    return trend


def _labels_in(items: Items) -> set[str]:
    return {label for category in items.categories for label in category.split("|") if label}


def _having(items: Items, label: str) -> Mask:
    """Which categories include the label; the last entry is for a missing rating. A double arc has two labels."""
    return np.array([label in (category, *category.split("|")) for category in items.categories] + [False])


def _disputing(ratings: Ints, having: Mask) -> Mask:
    return np.asarray(having[ratings].any(axis=1) & (~having[ratings] & (ratings != MISSING)).any(axis=1))


def _labels(items: Items, agreement: Agreement) -> list[LabelStanding]:
    ratings, counts = np.unique(items.ratings, axis=0, return_counts=True)
    found = []
    for label, own in agreement.labels.items():
        having = _having(items, label)
        arcs, disputed = (
            int(counts[rows].sum()) for rows in (having[ratings].any(axis=1), _disputing(ratings, having))
        )
        found.append(LabelStanding(label, own["f1"].value or 0, arcs, disputed))
    return sorted(found, key=lambda one: (one.f1, -one.disputed, one.label))


def _confusion(items: Items) -> dict[tuple[str, str], int]:
    """How many items have each pair of labels. With two parsers, the first one's label comes first."""
    confusion = Counter[tuple[str, str]]()
    for ratings in items.ratings[items.disputed()].tolist():
        labels = [items.categories[rating] for rating in ratings if rating != MISSING]
        confusion.update(combinations(labels if len(ratings) == 2 else sorted(set(labels)), 2))
    return dict(confusion.most_common())


def _matrix(items: Items, parsers: Sequence[str]) -> dict[tuple[str, str], float]:
    matrix = {}
    for first, second in items.rater_pairs:
        ratings = items.ratings[:, [first, second]]
        ours, theirs = ratings[(ratings != MISSING).all(axis=1)].T
        if arcs := np.count_nonzero(ours) + np.count_nonzero(theirs):
            matrix[parsers[first], parsers[second]] = float(200 * np.count_nonzero(ours[ours == theirs]) / arcs)
    return matrix


def _bands(values: Ints, starts: Sequence[int]) -> tuple[Ints, list[str]]:
    names = [f"{a}–{b - 1}" if b - 1 > a else str(a) for a, b in pairwise(starts)]
    return np.maximum(np.searchsorted(starts, values, side="right") - 1, 0), [*names, f"{starts[-1]}+"]


def _groups(items: Items, graphs: ComparedGraphs) -> dict[str, list[Group]]:
    def named(values: Sequence[str]) -> tuple[Ints, list[str]]:
        numbers = {name: number for number, name in enumerate(sorted(set(values)))}
        return np.array([numbers[value] for value in values], dtype=np.int64), list(numbers)

    lengths, (tag_order, tag_names) = np.asarray(graphs.lengths), named(list(graphs.tag_numbers))
    word = (np.cumsum(lengths) - lengths)[items.sentence] + np.minimum(items.dependent, lengths[items.sentence]) - 1
    spans, span_names = _bands(np.abs(items.head - items.dependent), _ARC_LENGTHS)
    by_sentence = {
        "Sentence length": _bands(lengths, _SENTENCE_LENGTHS),
        "Projectivity": named(["no arcs cross" if is_so else "arcs cross" for is_so in graphs.is_projective]),
        "Document": named(graphs.documents),
    }
    divisions = {
        "Arc length": (np.where(items.head == ROOT, len(span_names), spans), [*span_names, "root"]),
        "POS": (tag_order[np.asarray(graphs.tags)[word]], tag_names),
    } | {title: (numbers[items.sentence], names) for title, (numbers, names) in by_sentence.items()}
    disputed = np.flatnonzero(items.disputed())
    groups = {}
    for title, (numbers, names) in divisions.items():
        sizes, troubled = np.bincount(numbers, minlength=len(names)), numbers[disputed]
        groups[title] = [
            Group(name, int(sizes[at]), disputed[troubled == at]) for at, name in enumerate(names) if sizes[at]
        ]
    for title in ("POS", "Document"):
        groups[title].sort(key=lambda group: -len(group.disputes) / (group.items + 50))  # no tiny one leads by chance
    return groups
