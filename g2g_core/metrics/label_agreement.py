"""How far parsers agree on each label, two at a time. An item is a pair of words that at least one of the two joins."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import combinations, zip_longest
from typing import NamedTuple

from g2g_core.graphs.graph import Graph
from g2g_core.graphs.prediction import Prediction
from g2g_core.metrics.scores import Counts

NO_ARC = ""
Confusion = Mapping[tuple[str, str], int]  # (the first parser's label, the second's) → items


class LabelAgreement(NamedTuple):
    f1: float
    arcs: float  # that two members give it between them, on average


class MemberAgreement(NamedTuple):
    """Between the members of a committee and the opinions that count, on the sentences that it converted."""

    confusion: list[tuple[str, str, int]]  # pooled over all pairs of members
    pairs: list[tuple[str, str, float]]  # two members, and the F1 between them
    disputes: list[tuple[tuple[str, ...], int]]  # the different answers that an item got, and how many items got them


def label_pairs(first: Graph, second: Graph) -> list[tuple[str, str]]:
    """Both graphs' label for each item."""
    if first is second:
        return [(label, label) for _, _, label in first.arcs]
    ours, theirs = set(first), set(second)
    pairs = [(label, label) for _, _, label in ours & theirs]
    for ends in {arc[:2] for arc in ours ^ theirs}:
        labels = [sorted(arc.label for arc in only if arc[:2] == ends) for only in (ours - theirs, theirs - ours)]
        pairs += zip_longest(labels[0], labels[1], fillvalue=NO_ARC)
    return pairs


def by_label(confusion: Confusion) -> dict[str, Counts]:
    """For each label, counts whose F1 is the agreement: the arcs that both give it, and that each one does."""
    both, first, second = Counter[str](), Counter[str](), Counter[str]()
    for (ours, theirs), count in confusion.items():
        first[ours] += count
        second[theirs] += count
        both[ours] += count * (ours == theirs)
    return {label: Counts(both[label], first[label], second[label]) for label in first | second if label != NO_ARC}


def overall_f1(confusion: Confusion) -> float:
    return sum(by_label(confusion).values(), Counts()).f1


def agreement_on_labels(confusion: Iterable[tuple[str, str, int]], pairs: int) -> dict[str, LabelAgreement]:
    """`confusion` is pooled over so many pairs of members."""
    counts = by_label({(first, second): count for first, second, count in confusion})
    return {label: LabelAgreement(own.f1, (own.gold + own.system) / pairs) for label, own in counts.items()}


def disputed_arcs(disputes: Iterable[tuple[Iterable[str], int]]) -> Counter[str]:
    """For each label, the items to which one parser gives it and another does not. An answer may be `A|B`."""
    counts = Counter[str]()
    for answers, count in disputes:
        labels = [set(answer.split("|")) - {NO_ARC} for answer in answers]
        counts.update(dict.fromkeys(set.union(*labels) - set.intersection(*labels), count))
    return counts


def _disputes(graphs: Iterable[Graph]) -> Iterator[tuple[str, ...]]:
    every = [set(graph) for graph in graphs]
    for ends in {arc[:2] for arcs in every[1:] for arc in arcs ^ every[0]}:
        yield tuple(sorted({"|".join(sorted(arc.label for arc in arcs if arc[:2] == ends)) for arcs in every}))


class MemberTally:
    def __init__(self) -> None:
        self._confusions = defaultdict[tuple[str, str], Counter[tuple[str, str]]](Counter)
        self._disputes = Counter[tuple[str, ...]]()

    def add(self, predictions: Mapping[int, Prediction]) -> list[tuple[int, str, str]]:
        """Gives the disputes: each a sentence, and the labels that two members give one of its items."""
        disputes: set[tuple[int, str, str]] = set()
        for number, prediction in predictions.items():
            self._disputes.update(_disputes(prediction.views.values()))
            for (name, ours), (other, theirs) in combinations(prediction.views.items(), 2):
                labels = label_pairs(ours, theirs)
                self._confusions[name, other].update(labels)
                if ours is not theirs:
                    disputes.update((number, first, second) for first, second in labels if first != second)
        return sorted(disputes)

    @property
    def agreement(self) -> MemberAgreement:
        pooled = sum(self._confusions.values(), Counter[tuple[str, str]]())
        return MemberAgreement(
            sorted((*labels, count) for labels, count in pooled.items()),
            [(*names, overall_f1(confusion)) for names, confusion in self._confusions.items()],
            sorted(self._disputes.items()),
        )


def words_in_dispute(prediction: Prediction, label: str) -> list[int]:
    """Those to which some members, but not all, give an arc with this label."""
    arcs = [{arc for arc in graph if arc.label == label} for graph in prediction.views.values()]
    return sorted({arc.dependent for own in arcs for other in arcs for arc in own - other})
