"""Agreement: its speed, voting among the CoNLL 2018 systems, and how well it predicts accuracy."""

import os
import random
import time
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from apted import APTED
from apted.helpers import Tree
from scipy.stats import spearmanr

from benchmarks.common import Ewt, arguments, g2g
from g2g_core import Graph, Sentence, read, score
from g2g_core.evaluation.agreement import combine, measure
from g2g_core.graphs.pair import Layers
from g2g_core.graphs.prediction import Prediction
from g2g_core.metrics.alignment import align, project
from g2g_core.metrics.error_rates import ErrorRates, arcs_with_disputes
from g2g_core.metrics.scores import Counts, score_graph
from g2g_core.metrics.tree_distance import Forest
from g2g_core.models.converter_folder import load_committee

SYSTEMS = ("HIT-SCIR-18", "Stanford-18", "TurkuNLP-18", "UDPipe-Future", "Uppsala-18", "conll18-baseline")  # best first
MEASURES = (
    "exact_match",
    "uf",
    "lf",
    "uas",
    "las",
    "label_accuracy",
    "observed",
    "bennett_s",
    "scott_pi",
    "cohen_kappa",
    "alpha_nominal",
    "alpha_plain",
    "alpha_diff",
    "alpha_norm",
)


class Case(NamedTuple):
    group: str  # genre or document
    gold: Graph
    prediction: Prediction


def speed(folder: Path, work: Path) -> None:
    def for_apted(tree: Graph, node: int = 0, label: str = "") -> Any:
        return Tree(label, *(for_apted(tree, arc.dependent, arc.label) for arc in tree if arc.head == node))

    trees = [sentence.tree for sentence in read(folder / "gold.conllu")]
    first, second = np.random.default_rng(0).integers(len(trees), size=(2, 100_000))
    forest, theirs = Forest(trees), [for_apted(tree) for tree in trees]
    forest.distances(first[:1], second[:1])  # compiles
    start = time.perf_counter()
    distances = forest.distances(first, second)
    middle = time.perf_counter()
    expected = [APTED(theirs[a], theirs[b]).compute_edit_distance() for a, b in zip(first[:500], second, strict=False)]
    ours, apted = len(first) / (middle - start), 500 / (time.perf_counter() - middle)
    assert distances[:500].tolist() == expected
    print(f"tree edit distance: {ours:,.0f} pairs/s, apted {apted:.0f}: {ours / apted:.0f} times")
    cost = g2g("agree", *(folder / f"{name}.conllu" for name in SYSTEMS), "--json", home=work)
    print(f"g2g agree, six parsers on 1,000 sentences: {cost.seconds:.1f} s")


def voting(folder: Path) -> None:
    """The weights use only the systems' order, which is that of their scores on this very file."""
    gold, systems = read(folder / "gold.conllu"), [read(folder / f"{name}.conllu") for name in SYSTEMS]
    print(f"1 system: LAS {score(gold, systems[0])['las']:.2f}")
    for count in range(2, len(systems) + 1):
        weightings = {
            "equal": [1.0] * count,
            "1/√rank": [rank**-0.5 for rank in range(1, count + 1)],
            "1/rank": [1 / rank for rank in range(1, count + 1)],
        }
        scores = {
            name: score(gold, combine(systems[:count], weights)[0])["las"] for name, weights in weightings.items()
        }
        print(f"{count} systems:", ", ".join(f"{name} {las:.2f}" for name, las in scores.items()))


def accuracy(cases: Sequence[Case]) -> float:
    return sum((score_graph(case.gold, case.prediction.graph, root=False).labelled for case in cases), Counts()).f1


def correlate(title: str, groups: Sequence[Sequence[Case]], *, trees: bool) -> None:
    """Spearman's ρ between each measure and LF, over the groups where the measure is defined."""
    found = [
        measure(
            [list(case.prediction.members.values()) for case in cases], len(cases[0].prediction.members), trees=trees
        )
        for cases in groups
    ]
    truths = [accuracy(cases) for cases in groups]
    parts = []
    for name in (name for name in MEASURES if name in found[0].measures):
        pairs = [
            (value, lf)
            for one, lf in zip(found, truths, strict=True)
            if (value := one.measures[name].value) is not None
        ]
        if len({value for value, _ in pairs}) > 1:
            parts.append(f"{name} {spearmanr(*zip(*pairs, strict=True)).statistic:.2f}")
    print(f"  {title} (n={len(groups)}):", ", ".join(parts), flush=True)


def correlate_labels(cases: Sequence[Case]) -> None:
    rows = [list(case.prediction.members.values()) for case in cases]
    agreement = measure(rows, len(rows[0]), trees=False).labels
    truth = measure([[case.gold, case.prediction.graph] for case in cases], 2, trees=False).labels
    labels = [label for label in agreement if label in truth and truth[label]["f1"].support >= 40]
    f1 = [truth[label]["f1"].value for label in labels]
    parts = (
        f"{name} {spearmanr([agreement[label][name].value for label in labels], f1).statistic:.2f}"
        for name in agreement[labels[0]]
    )
    print(f"  by label (n={len(labels)}):", ", ".join(parts))


def grouped(cases: Sequence[Case], key: Callable[[Case], Hashable]) -> dict[Hashable, list[Case]]:
    groups = defaultdict(list)
    for case in cases:
        groups[key(case)].append(case)
    return groups


def genre(case: Case) -> str:
    return case.group.partition("-")[0]


def estimate(name: str, fitted_on: Sequence[Case], cases: Sequence[Case]) -> None:
    rates = ErrorRates.fit((case.prediction, case.gold) for case in fitted_on)
    true = ErrorRates.fit((case.prediction, case.gold) for case in cases)
    arcs = [disputed for case in cases for _, disputed in arcs_with_disputes(case.prediction)]
    rate = np.where(arcs, rates.disputed_wrong / rates.disputed, rates.agreed_wrong / rates.agreed)
    expected = rates._replace(right_on_wrong_words=0).expected(rate)
    mean, most, least = (100 - 100 * errors / len(arcs) for errors in expected)
    wrong = true.wrong
    print(
        f"  {name}: estimated LP {mean:.2f} ({least:.2f}–{most:.2f}), true {100 - 100 * wrong / len(arcs):.2f}; "
        f"{true.agreed_wrong / wrong:.0%} of the wrong arcs are agreed on"
    )


def study(title: str, cases: Sequence[Case], *, trees: bool) -> None:
    print(title)
    correlate(
        "by sentence", [[case] for case in random.Random(0).sample(cases, 600) if len(case.gold) > 1], trees=trees
    )
    correlate_labels(cases)
    documents = sorted(grouped(cases, lambda case: case.group).values(), key=len)[-100:]
    correlate("by document, the 100 longest", documents, trees=trees)


def prediction(data: Path, work: Path) -> None:
    """Needs the project that `benchmarks.speed --only round` leaves in the work folder."""
    os.environ["G2G_HOME"] = str(work)
    committee, _ = load_committee(work / "eud" / "models" / "round-1", work / "vectors")

    def converted(sentences: Sequence[Sentence]) -> list[Case]:
        predictions = committee.predict(map(Layers("tree", "graph").unconverted, sentences))
        return [
            Case(one.id.rpartition("-")[0] or one.id[:6], one.graph, guess)
            for one, guess in zip(sentences, predictions, strict=True)
        ]

    ewt = converted(Ewt(data).split("test"))
    study("LS and GGLT, EWT → Enhanced UD", ewt, trees=False)
    genres = grouped(ewt, genre)
    correlate("by genre", list(genres.values()), trees=False)
    for name, cases in sorted(genres.items(), key=str):
        estimate(str(name), [case for case in ewt if genre(case) != name], cases)
    estimate("PUD", ewt, converted(read(data / "pud-ud-sud" / "en_pud-ud-test.conllu")))

    def plain(name: str) -> list[Sentence]:
        sentences = read(data / "conll18-en-pud" / f"{name}.conllu")
        return [
            replace(one, tree=Graph.of((*arc[:2], arc.label.partition(":")[0]) for arc in one.tree))
            for one in sentences
        ]

    gold = plain("gold")
    trees = {
        name: project(len(gold), system, "tree", align(gold, system)) for name in SYSTEMS for system in [plain(name)]
    }
    parsed = [
        Case(
            one.id[:6], one.tree, Prediction(trees[SYSTEMS[0]][at], (), {name: own[at] for name, own in trees.items()})
        )
        for at, one in enumerate(gold)
    ]
    study("Six CoNLL 2018 parsers on PUD, against the best one's accuracy", parsed, trees=True)
    estimate("the best of the six, from LS and GGLT's rates", ewt, parsed)


def main() -> None:
    options = arguments(__doc__, ["speed", "voting", "prediction"])
    if "speed" in options.only:
        speed(options.data / "conll18-en-pud", options.work)
    if "voting" in options.only:
        voting(options.data / "conll18-en-pud")
    if "prediction" in options.only:
        prediction(options.data, options.work)


if __name__ == "__main__":
    main()
