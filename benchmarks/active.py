"""The active-learning and audit figures of docs/benchmarks.md, from the loop that `g2g simulate` runs."""

import random
from collections.abc import Sequence
from pathlib import Path

from benchmarks.common import Ewt, arguments
from g2g_core import Sentence, read
from g2g_core.active.plan import Plan
from g2g_core.conversion.preparation import bundled_examples
from g2g_core.evaluation.experiments import material_from
from g2g_core.evaluation.simulation import Setup, simulate
from g2g_core.evaluation.simulation_results import as_markdown, write_results
from g2g_core.graphs.pair import Layers, Pair
from g2g_core.models.config import Settings

SEEDS = (0, 1, 2)
ONE_SEED = ("propbank-errors", "sdg-errors")
START, WORDS, STEP = 100, 7500, 1500
PAIR = {"default": Plan(), "random": Plan(strategy="random")}
SINGLE = {
    "uncertainty": Plan(strategy="uncertainty"),
    "disagreement": Plan(strategy="disagreement"),
    "label-agreement": Plan(strategy="label-agreement"),
}
SELF = {"default": Plan(), "self-training": Plan(self_training=True)}


def shuffled(source: Sequence[Sentence], answers: Sequence[Sentence]) -> list[Pair]:
    gold = material_from(source, answers, None, None, None)[0].gold
    return random.Random(0).sample(list(gold), len(gold))


def tasks(data: Path) -> dict[str, tuple[Setup, dict[str, Plan]]]:
    ewt, graphs, trees = Ewt(data), Layers("tree", "graph"), Layers("tree", "tree")
    eud, test_ids = shuffled(ewt.gold, ewt.gold), {sentence.id for sentence in ewt.split("test")}
    test, others = ([pair for pair in eud if (pair.sentence.id in test_ids) == wanted] for wanted in (True, False))
    sdg = shuffled(ewt.source, read(data / "ewt-sdg" / "ewt-sdg.conllu"))
    roles = [one for one in read(data / "ewt-propbank" / "ewt-propbank.conllu.gz") if one.id in test_ids]
    ud, sud = (read(data / "pud-ud-sud" / f"en_pud-{scheme}-test.conllu") for scheme in ("ud", "sud"))
    pud, demo = shuffled(ud, sud), bundled_examples()
    return {
        "eud": (Setup(graphs, others[:3000], test[:2500], START, WORDS, STEP), PAIR | {"spot": Plan(spot=True)}),
        "sdg": (Setup(graphs, sdg[160:], sdg[:160], START, WORDS, STEP), PAIR),
        "sud": (Setup(trees, pud[300:], pud[:300], 70, WORDS, STEP), PAIR),
        "eud-errors": (Setup(graphs, test, [], 1000, 0, STEP), PAIR | SINGLE),
        "propbank-errors": (Setup(graphs, shuffled(ewt.source, roles), [], 1000, 0, STEP), PAIR | SINGLE),
        "sdg-errors": (Setup(graphs, sdg, [], 640, 0, STEP), PAIR | SINGLE),
        # These two decide a default, so they use no test sentence.
        "eud-self": (Setup(graphs, others[:3000], others[3000:5000], START, 4500, STEP), SELF),
        "sdg-self": (
            Setup(graphs, [pair for at, pair in enumerate(demo) if at % 4], demo[::4], START, 3000, 1000),
            SELF,
        ),
    }


def main() -> None:
    parts = ["eud", "sdg", "sud", "eud-errors", "propbank-errors", "sdg-errors", "eud-self", "sdg-self"]
    options = arguments(__doc__, parts)
    found = tasks(options.data)
    for name in options.only:
        seeds = SEEDS[:1] if name in ONE_SEED else SEEDS
        results = simulate(*found[name], Settings(), seeds, cache=options.work / "vectors")
        (folder := options.work / f"active-{name}").mkdir(exist_ok=True)
        write_results(results, folder)
        print(f"## {name}\n{as_markdown(results)}", flush=True)


if __name__ == "__main__":
    main()
