"""The table of Label Switching (Wang et al. 2022): P(target label | head POS, dependent POS, source label)."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable

from g2g_core.graphs.graph import ROOT, Arc, Graph
from g2g_core.graphs.pair import Pair
from g2g_core.graphs.sentence import Sentence

Case = tuple[str, str, str]  # head POS, dependent POS, source label
ROOT_POS = "ROOT"


def case_of(sentence: Sentence, arc: Arc) -> Case:
    head_pos = ROOT_POS if arc.head == ROOT else sentence.word(arc.head).pos
    return head_pos, sentence.word(arc.dependent).pos, arc.label


class SwitchingTable:
    """Counted over the arcs that both layers of the parallel set have."""

    def __init__(self, parallel: Iterable[Pair]) -> None:
        counts = defaultdict[Case, Counter[str]](Counter)
        for pair in parallel:
            targets = pair.target.incoming()
            for arc in pair.source:
                for target in targets[arc.dependent]:
                    if target.head == arc.head:
                        counts[case_of(pair.sentence, arc)][target.label] += 1
        self.counts = dict(counts)

    def probabilities(self, case: Case) -> dict[str, float]:
        """Likeliest first. A case that was never seen keeps its label."""
        counts = self.counts.get(case) or Counter([case[2]])
        total = counts.total()
        return {label: count / total for label, count in counts.most_common()}

    def sample(self, pair: Pair, rng: random.Random) -> Graph:
        """The source graph with a label drawn for each arc: the paper's pseudo data."""
        arcs = []
        for arc in pair.source:
            chances = self.probabilities(case_of(pair.sentence, arc))
            arcs.append(arc._replace(label=rng.choices(list(chances), list(chances.values()))[0]))
        return Graph.of(arcs)

    def likeliest(self, pair: Pair) -> Graph:
        """The source graph with each arc's likeliest label."""
        return Graph.of((*arc[:2], next(iter(self.probabilities(case_of(pair.sentence, arc))))) for arc in pair.source)
