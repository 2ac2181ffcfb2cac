"""The accuracy figures of docs/benchmarks.md. Each is one `g2g experiment`, except for those of senses."""

import gzip
from collections import defaultdict
from pathlib import Path

from benchmarks.common import arguments, ewt_files, g2g, propbank_split
from g2g_core import read
from g2g_core.evaluation.experiment_results import read_results
from g2g_core.formats.lexicon_files import read_lexicon
from g2g_core.graphs.guideline import induce_guideline
from g2g_core.graphs.lexicon import NO_LEXICON
from g2g_core.graphs.pair import Layers, Pair
from g2g_core.metrics.scores import Counts, f1_interval, score_graph
from g2g_core.models.config import DEFAULT_METHOD, PAPER_METHOD, Settings
from g2g_core.models.ensemble import Committee
from g2g_core.models.training import train_committee

WITH_SENSES = Layers("tree", "graph", senses=True)
SENSES = {"senses": False, "senses-frames": True}  # whether the part has PropBank's frame files


def propbank(data: Path, work: Path, size: int) -> list[object]:
    gold = data / "ewt-propbank" / "ewt-propbank.conllu.gz"
    train, test = work / f"propbank-{size}.ids", work / "propbank-test.ids"
    for split, path, most in (("parallel", train, size), ("test", test, None)):
        path.write_text("\n".join(sentence.id for sentence in propbank_split(data, split)[:most]), "utf-8")
    return [*ewt_files(data), "--gold", gold, "--train-ids", train, "--test-ids", test, "--methods", DEFAULT_METHOD]


# The parts on PropBank: the parallel sentences, and further options.
PROPBANK: dict[str, tuple[int, list[object]]] = {
    "propbank": (1000, []),
    "propbank-thorough": (1000, ["--preset", "thorough"]),
    "propbank-300": (300, ["--methods", f"{PAPER_METHOD},{DEFAULT_METHOD}"]),
    "propbank-no-analogy": (1000, ["--set", "analogy_arcs=0"]),
    "propbank-no-constraints": (1000, ["--set", "analogy_arcs=0", "--set", "induce_constraints=false"]),
    "propbank-paper-pair": (1000, ["--methods", PAPER_METHOD]),
}


def with_senses(data: Path, split: str) -> list[Pair]:
    senses = defaultdict[str, dict[int, str]](dict)
    with gzip.open(data / "ewt-propbank" / "senses.tsv.gz", "rt", encoding="utf-8") as file:
        for name, word, sense in map(str.split, list(file)[1:]):
            senses[name][int(word)] = sense
    pairs = (WITH_SENSES.paired(one, one) for one in propbank_split(data, split))
    return [pair.with_target(pair.target.with_senses(senses[pair.sentence.id])) for pair in pairs]


def committee_with_senses(data: Path, work: Path, *, frames: bool) -> Committee:
    parallel, corpus = with_senses(data, "parallel"), read(data / "ewt-propbank" / "ewt-propbank.conllu.gz")
    return train_committee(
        parallel,
        map(WITH_SENSES.unconverted, corpus),
        guideline=induce_guideline(parallel),
        lexicon=read_lexicon(data / "ewt-propbank" / "frames.zip", []) if frames else NO_LEXICON,
        settings=Settings(),
        cache=work / "vectors",
    )


def sense_figures(committee: Committee, test: list[Pair]) -> str:
    both = [(pair.target, one.graph) for pair, one in zip(test, committee.predict(test), strict=True)]
    counts = {
        "LF": [score_graph(gold, own, root=False).labelled for gold, own in both],
        "sense F1": [Counts.of(set(gold.senses), set(own.senses)) for gold, own in both],
    }
    shape = "{} {:.2f} ({:.2f}–{:.2f})"
    return ", ".join(shape.format(name, sum(own, Counts()).f1, *f1_interval(own)) for name, own in counts.items())


def tasks(data: Path) -> dict[str, list[object]]:
    ewt, sdg = ewt_files(data), data / "ewt-sdg" / "ewt-sdg.conllu"
    ids = data / "ewt-2.5" / "split-parallel.ids", data / "ewt-2.5" / "split-test.ids"
    eud = [*ewt, "--train-ids", ids[0], "--test-ids", ids[1]]
    pud = [data / "pud-ud-sud" / f"en_pud-{scheme}-test.conllu" for scheme in ("ud", "sud")]
    french = [data / "other-languages" / f"fr_gsd-{scheme}-test.conllu" for scheme in ("ud", "sud")]
    dm, psd = data / "sdp" / "dm.sdp", data / "sdp" / "psd.sdp"
    default, pair = ["--methods", f"{PAPER_METHOD},{DEFAULT_METHOD}"], ["--methods", PAPER_METHOD]
    small_paper = [*ewt, "--train-ids", ids[0], "--test-ids", data / "ewt-2.5" / "split-valid.ids", "--methods", "dft"]
    small_paper += ["--preset", "paper", "--set", "fine_tune=false", "--set", "epochs=15"]
    return {
        "sdg": [*ewt, "--gold", sdg, "--folds", 5, "--guideline", "sdg", *default],
        "sdg-and-bundled": [*ewt, "--gold", sdg, "--folds", 5, "--guideline", "sdg", "--add-examples", *default],
        "bundled": [*ewt, "--gold", sdg, "--bundled", "--guideline", "sdg", *default],
        "eud": [*eud, *default],
        "eud-curve": [*eud, "--curve", *pair],
        "pud": [pud[0], "--gold", pud[1], "--first", 500, *default],
        "french": [
            french[0],
            "--gold",
            french[1],
            "--first",
            200,
            "--encoder",
            "FacebookAI/xlm-roberta-base",
            *default,
        ],
        "dm-psd": [dm, "--gold", psd, "--folds", 5, *default],
        "psd-dm": [psd, "--gold", dm, "--folds", 5, *default],
        "eud-others": [*eud, "--methods", "dft,gglt-frozen"],
        "paper-rate": small_paper,
        "paper-rate-published": [*small_paper, "--set", "rate=0.02"],
    }


def main() -> None:
    options = arguments(__doc__, [*PROPBANK, *SENSES, *tasks(Path())])
    for name in options.only:
        if name in SENSES:
            committee = committee_with_senses(options.data, options.work, frames=SENSES[name])
            print(f"{name}: {sense_figures(committee, with_senses(options.data, 'test'))}", flush=True)
            continue
        output = options.work / name
        size, more = PROPBANK.get(name, (0, []))
        task = [*propbank(options.data, options.work, size), *more] if size else tasks(options.data)[name]
        g2g("experiment", *task, "-o", output, home=options.work)
        results = read_results((output / "results.json").read_bytes(), name)
        for row in results.curve or results.rows:
            low, high = row.lf_interval
            print(f"{name}, {row.parallel} parallel, {row.method}: LF {row.lf:.2f} ({low:.2f}–{high:.2f})", flush=True)


if __name__ == "__main__":
    main()
