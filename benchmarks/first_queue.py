"""The first queue of a new scheme against random order, at the same number of words annotated."""

import random
from collections.abc import Sequence
from statistics import mean

from benchmarks.common import arguments
from g2g_core import read
from g2g_core.active.acquisition import constructions, varied
from g2g_core.active.strategies import EFFORT_TO_OPEN
from g2g_core.conversion.guidelines import load_guideline
from g2g_core.graphs.pair import Layers, Pair
from g2g_core.metrics.scores import score_graphs
from g2g_core.models.first_conversion import first_converter

TREEBANKS = {
    "English PUD": ("pud-ud-sud/en_pud-ud-test.conllu", "pud-ud-sud/en_pud-sud-test.conllu"),
    "French GSD": ("other-languages/fr_gsd-ud-test.conllu", "other-languages/fr_gsd-sud-test.conllu"),
}
SENTENCES = (5, 20, 50)
RANDOM_ORDERS = 10


def words_of(pairs: Sequence[Pair]) -> int:
    return sum(len(pair.sentence.words) for pair in pairs)


def nearest_in_words(pairs: Sequence[Pair], words: int) -> Sequence[Pair]:
    return min((pairs[:size] for size in range(1, 4 * max(SENTENCES))), key=lambda some: abs(words_of(some) - words))


def figures(annotated: Sequence[Pair], test: Sequence[Pair]) -> tuple[float, float, float]:
    """Its constructions, the share of the test's arcs that are of one of them, and the suggestions' LF there."""
    seen = {one for pair in annotated for one in constructions(pair)}
    covered = mean(one in seen for pair in test for one in constructions(pair))
    guesses = first_converter(annotated, load_guideline("sud"))(pair.without_target() for pair in test)
    scored = score_graphs(((pair.target, guess.graph) for pair, guess in zip(test, guesses, strict=True)), root=False)
    return len(seen), 100 * covered, scored.figures()["lf"]


def main() -> None:
    data = arguments(__doc__).data
    print("| treebank | sentences (words) | constructions | arcs covered, % | LF |\n|---|---|---|---|---|")
    for name, (source, target) in TREEBANKS.items():
        both = zip(read(data / source), read(data / target), strict=True)
        pairs = [Layers("tree", "tree").paired(ud, sud) for ud, sud in both if ud.forms == sud.forms]
        test, pool = pairs[::4], [pair for at, pair in enumerate(pairs) if at % 4]
        efforts = [len(pair.sentence.words) + EFFORT_TO_OPEN for pair in pool]
        queue = [pool[at] for at in varied([constructions(pair) for pair in pool], efforts)]
        orders = [random.Random(seed).sample(pool, len(pool)) for seed in range(RANDOM_ORDERS)]
        for size in SENTENCES:
            words = words_of(queue[:size])
            chance = zip(*(figures(nearest_in_words(order, words), test) for order in orders), strict=True)
            cells = (
                f"{own:.0f} / {mean(others):.0f}"
                for own, others in zip(figures(queue[:size], test), chance, strict=True)
            )
            print(f"| {name} | {size} ({words:,}) | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
