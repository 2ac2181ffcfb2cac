"""How far two parsers agree on each label. An item is a pair of words that at least one of them joins."""

from collections import Counter
from collections.abc import Mapping
from itertools import zip_longest

from g2g_core.graphs.graph import Graph
from g2g_core.metrics.scores import Counts

NO_ARC = ""
Confusion = Mapping[tuple[str, str], int]  # (the first parser's label, the second's) → items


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
