"""Agreement between files, and their vote: aligning their sentences and labels, the measures, and tables of them."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np

from g2g_core.evaluation.scores import on_one_layer, renumbered
from g2g_core.formats.blocks import opened, text_lines
from g2g_core.formats.disk_list import DiskList
from g2g_core.graphs.comment_lines import with_new_graph_status
from g2g_core.graphs.errors import Fault, G2GError, InputError
from g2g_core.graphs.graph import Graph
from g2g_core.graphs.guideline import is_writable_label
from g2g_core.graphs.join import join
from g2g_core.graphs.renames import relabelled
from g2g_core.graphs.senses import senses_in
from g2g_core.graphs.sentence import Layer, Sentence
from g2g_core.metrics.alignment import stretches
from g2g_core.metrics.alpha import structure_alphas
from g2g_core.metrics.coefficients import coefficients, overlap
from g2g_core.metrics.estimate import Estimate, ratio, totals
from g2g_core.metrics.panel import Row, items_of
from g2g_core.metrics.scores import Counts, score_senses
from g2g_core.metrics.vote import vote

_LEAST_SHARED_LABELS = 0.5  # of one parser's arcs, those whose label the other uses too
Table = list[dict[str, object]]
NAMES = {
    "exact_match": "Exact match",
    "uas": "UAS",
    "las": "LAS",
    "label_accuracy": "Label accuracy",
    "uf": "Unlabelled F1",
    "lf": "Labelled F1",
    "uf_several_heads": "Unlabelled F1, words with several heads",
    "lf_several_heads": "Labelled F1, words with several heads",
    "senses": "F1 of senses",
    "f1": "F1",
    "observed": "Observed agreement",
    "bennett_s": "Bennett's S",
    "scott_pi": "Scott's π",
    "cohen_kappa": "Cohen's κ",
    "alpha_nominal": "α, nominal",
    "alpha_plain": "α, plain",
    "alpha_diff": "α, diff",
    "alpha_norm": "α, norm",
}
_OF_LABELS = {"las", "label_accuracy", "lf", "lf_several_heads"}
_OF_LABELS_IN_TREES = {"observed", "bennett_s", "scott_pi", "cohen_kappa", "alpha_nominal"}


@dataclass(frozen=True)
class Agreement:
    measures: dict[str, Estimate]
    labels: dict[str, dict[str, Estimate]]
    notes: list[str] = field(default_factory=list)
    without_alignment: "Agreement | None" = None  # where words had to be aligned: on the sentences that are the same
    labelled: bool = True  # if not, the labelled measures only repeat the unlabelled ones


def measure(rows: Sequence[Row], raters: int, *, trees: bool, labelled: bool = True) -> Agreement:
    if not labelled:
        rows = DiskList([one and Graph.of((*arc[:2], "arc") for arc in one) for one in row] for row in rows)
    overall, labels = coefficients(items_of(rows, raters, by_word=trees))
    measures = overlap(rows, trees=trees) | overall | structure_alphas(rows, trees=trees)
    return Agreement(measures, labels, labelled=labelled)


def with_senses(agreement: Agreement, rows: Sequence[Row]) -> Agreement:
    """Adds the F1 of senses, pooled over all pairs of raters."""
    pairs = (combinations([graph for graph in row if graph is not None], 2) for row in rows)
    counts = [sum((score_senses(*both) for both in own), Counts()) for own in pairs]
    agreed, senses = totals(np.array([(2 * one.correct, one.gold + one.system) for one in counts]).reshape(-1, 2)).T
    estimate = Estimate.of(100 * ratio(agreed, senses), senses[0], "no compared sentence has a sense")
    return replace(agreement, measures=agreement.measures | {"senses": estimate})


def read_label_map(path: Path) -> dict[str, str]:
    with opened(path) as file:
        return parse_label_map(list(text_lines(file, str(path))), str(path))


def parse_label_map(lines: Sequence[str], name: str) -> dict[str, str]:
    """Two labels a line, the old and the new, with a space, tab, comma or semicolon between them."""
    mapping: dict[str, str] = {}
    for number, line in enumerate(lines, 1):
        cells = [cell for cell in next(csv.reader([re.sub(r"[\s;]+", ",", line.strip())])) if cell]
        if not cells or cells[0].startswith("#"):
            continue
        if len(cells) != 2 or not is_writable_label(cells[1]):
            raise InputError([Fault(name, number, f"expected a label and its new name, found “{line.strip()[:60]}”")])
        if mapping.setdefault(cells[0], cells[1]) != cells[1]:
            raise InputError([Fault(name, number, f"{cells[0]} is listed already, with another new name")])
    if not mapping:
        raise InputError([Fault(name, 0, "there is no label in it")])
    return mapping


def label_warnings(rows: Sequence[Row], names: Sequence[str]) -> Iterator[str]:
    used = [Counter(arc.label for row in rows for arc in row[rater] or ()) for rater in range(len(names))]
    for (name, ours), (other, theirs) in combinations(zip(names, used, strict=True), 2):
        if ours and theirs:
            share = min(sum(a[label] for label in b) / a.total() for a, b in ((ours, theirs), (theirs, ours)))
            if share < _LEAST_SHARED_LABELS:
                yield (
                    f"The label sets of {name} and {other} barely overlap ({share:.0%} of arcs have a shared label). "
                    "Compare them through a label mapping, or unlabelled."
                )


class _Table:
    """Each file's graph for each sentence, matched by equal words, and also by characters with the first file."""

    def __init__(self, analyses: Sequence[Sequence[Sentence]], layer: Layer | None) -> None:
        if len(analyses) < 2 or not all(analyses):
            raise G2GError("Give at least two analyses, each with sentences in it.")
        files = [sentences[0].file for sentences in analyses]
        self.names = [file or f"analysis {number}" for number, file in enumerate(files, 1)]
        analyses, self.layer, self.notes = on_one_layer(analyses, layer)
        self._analyses, size = analyses, len(analyses[0])
        self.has_senses = self.layer == "graph" and all(any(map(senses_in, own)) for own in analyses)
        places = self._places()
        self.exact = exact = DiskList(map(self._row, places), among=len(places))
        differing = [rater for rater in range(len(analyses)) if any(row[rater] is None for row in places[:size])]
        aligned = {rater: graphs for rater in differing if (graphs := self._aligned(rater))}
        self.was_aligned = bool(aligned)
        self.aligned = DiskList[Row].view(
            lambda at: [aligned[rater][at] if rater in aligned else graph for rater, graph in enumerate(exact[at])],
            range(size),
        )
        for rater, name in enumerate(self.names):
            alone = sum(row[rater] is not None and row.count(None) == len(row) - 1 for row in self.exact)
            if alone:
                where = "without alignment" if self.was_aligned else "at all"
                self.notes.append(
                    f"{name}: {alone} sentences have the same words in no other file, and are not compared {where}."
                )

    def _places(self) -> list[list[int | None]]:
        """For each distinct sentence, its index in each analysis."""
        places: list[list[int | None]] = []
        for rater, sentences in enumerate(self._analyses):
            matches = join(DiskList.view(self._first, places), sentences).matches if places else {}
            for index in range(len(sentences)):
                if index not in matches:
                    places.append([None] * len(self._analyses))
                places[matches.get(index, -1)][rater] = index
        return places

    def _first(self, places: Sequence[int | None]) -> Sentence:
        return next(own[at] for own, at in zip(self._analyses, places, strict=True) if at is not None)

    def _row(self, places: Sequence[int | None]) -> Row:
        found = [None if at is None else own[at] for own, at in zip(self._analyses, places, strict=True)]
        first = next(filter(None, found))

        def graph_of(one: Sentence) -> Graph:
            graph = renumbered(one, first, self.layer)
            return graph.with_senses(senses_in(one.without_empty_nodes())) if self.has_senses else graph

        return [graph_of(one) if one and (one.layer(self.layer) or self.layer == "graph") else None for one in found]

    def _aligned(self, rater: int) -> Sequence[Graph]:
        """One file's graphs projected onto the first file's sentences. Empty if the two texts differ."""
        reference, matched, words = self._analyses[0], 0, 0
        graphs = DiskList[Graph](among=len(reference))
        try:
            for stretch in stretches(reference, self._analyses[rater]):
                graphs.extend(stretch.graphs(self.layer))
                matched += len(stretch.matches)
                words += sum(len(sentence.words) for sentence in stretch.other)
        except InputError as error:
            self.notes.append(f"{error}. It cannot be aligned, so only its sentences with the same words count.")
            return ()
        self.notes.append(f"{self.names[rater]}: {matched:,} of {words:,} words were aligned with {self.names[0]}.")
        return graphs


def agree(
    *analyses: Sequence[Sentence],
    layer: Layer | None = None,
    label_map: Mapping[str, str] | None = None,
    labelled: bool = True,
) -> Agreement:
    """Every measure, for any number of analyses of the same sentences. An analysis may lack some of them."""
    table = _Table(analyses, layer)

    def measured(rows: Sequence[Row]) -> Agreement:
        if label_map:
            rows = DiskList(([one and relabelled(one, label_map) for one in row] for row in rows), among=len(rows))
        found = measure(rows, len(analyses), trees=table.layer == "tree", labelled=labelled)
        return replace(found, notes=list(label_warnings(rows, table.names))) if labelled else found

    exact = measured(table.exact)
    main = replace(measured(table.aligned), without_alignment=exact) if table.was_aligned else exact
    main = with_senses(main, table.exact) if table.has_senses else main
    return replace(main, notes=table.notes + main.notes)


def combine(
    analyses: Sequence[Sequence[Sentence]], weights: Sequence[float] | None = None, layer: Layer | None = None
) -> tuple[Sequence[Sentence], list[str]]:
    """The first analysis's sentences with the arcs that win the vote, and notes on how the others were matched."""
    table = _Table(analyses, layer)
    weights = weights or [1.0] * len(analyses)
    if len(weights) != len(analyses) or not all(0 < weight < float("inf") for weight in weights):
        raise G2GError(f"Give {len(analyses)} weights, one for each file, each above 0.")
    tree = table.layer == "tree"
    voted = (
        with_new_graph_status(sentence, is_gold=False).with_layer(
            table.layer, vote(row, weights, len(sentence.words) if tree else sentence.size, tree=tree)
        )
        for sentence, row in zip(analyses[0], table.aligned, strict=True)
    )
    return DiskList(voted, among=len(table.aligned)), [*table.notes, *label_warnings(table.aligned, table.names)]


def _digits(name: str) -> int:
    return 4 if name.startswith(("bennett", "scott", "cohen", "alpha")) else 2


def _sampling(estimate: Estimate) -> str:
    error = getattr(estimate, "sampling_error", 0)
    return f"±{error:.5f} from sampling" if error else ""


def _text(name: str, estimate: Estimate) -> str:
    return ", ".join(filter(None, (estimate.text(_digits(name)), _sampling(estimate))))


def _numbers(name: str, estimate: Estimate, column: str) -> dict[str, object]:
    """An estimate as three numeric cells: its value, and the ends of its interval."""
    values = (estimate.value, *(estimate.interval or (None, None)))
    return {
        title: value and round(value, _digits(name))
        for title, value in zip((column, f"{column}, 95% low", f"{column}, 95% high"), values, strict=True)
    }


def measure_table(agreement: Agreement, *, as_numbers: bool = False) -> Table:
    of_labels = _OF_LABELS | (_OF_LABELS_IN_TREES if "uas" in agreement.measures else set())
    return [
        {"Measure": NAMES[name]}
        | (_numbers(name, one, "Value") if as_numbers else {"Value (95% interval)": _text(name, one)})
        | {"Support": one.support}
        | ({"Note": one.reason or _sampling(one)} if as_numbers else {})
        for name, one in agreement.measures.items()
        if agreement.labelled or name not in of_labels
    ]


def label_table(agreement: Agreement, *, as_numbers: bool = False) -> Table:
    table: Table = []
    for label, own in agreement.labels.items() if agreement.labelled else ():
        table.append({"Label": label, "Support": own["f1"].support})
        for name, one in own.items():
            table[-1] |= _numbers(name, one, NAMES[name]) if as_numbers else {NAMES[name]: _text(name, one)}
    return table


def as_json(agreement: Agreement) -> dict[str, Any]:
    """Each measure's value under its name, with its support and interval under `details`."""

    def values(estimates: dict[str, Estimate]) -> dict[str, Any]:
        details = {name: asdict(estimate) for name, estimate in estimates.items()}
        return {name: estimate.value for name, estimate in estimates.items()} | {"details": details}

    return values(agreement.measures) | {
        "labels": {label: values(own) for label, own in agreement.labels.items()},
        "notes": agreement.notes,
        "without_alignment": agreement.without_alignment and as_json(agreement.without_alignment),
    }
