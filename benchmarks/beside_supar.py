"""Ours beside SuPar's biaffine semantic parser with the same frozen RoBERTa, on 1,000 PropBank sentences.

Both run on one core. Times are CPU seconds, and converting includes loading.
"""

import os
import shutil
import subprocess
import venv
from dataclasses import replace
from pathlib import Path

from benchmarks.common import arguments, g2g, propbank_split
from g2g_core import Graph, read, score, write
from g2g_core.models.config import ENGLISH_ENCODER

TEST_SENTENCES = 1500
VALIDATION_SENTENCES = 100  # by which SuPar picks its best epoch


def supar(step: str, work: Path) -> float:
    python = work / "environment" / "bin" / "python"
    if not python.exists():
        venv.create(work / "environment", with_pip=True)
        subprocess.run([python, "-m", "pip", "install", "torch==2.13.0", "supar==1.1.4", "transformers<5"], check=True)
    # It reloads the pickle that it has just written, which torch refuses by default.
    environment = os.environ | {"TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD": "1"}
    command = [str(python), "-m", "benchmarks.supar_run", step, str(work), ENGLISH_ENCODER]
    return float(subprocess.check_output(command, env=environment).splitlines()[-1])


def main() -> None:
    options = arguments(__doc__, ["supar", "ours", "convert"])
    work, os.environ["OMP_NUM_THREADS"] = options.work / "supar", "1"
    work.mkdir(exist_ok=True)
    parallel, valid, gold = (propbank_split(options.data, name) for name in ("parallel", "valid", "test"))
    gold = gold[:TEST_SENTENCES]
    test = [replace(sentence, graph=Graph()) for sentence in gold]
    files = {"parallel": parallel, "valid": valid[:VALIDATION_SENTENCES], "one": parallel[:1], "test": test}
    for name, sentences in files.items():
        write(sentences, work / f"{name}.conllu")
    given, saved, ours = work / "parallel.conllu", work / "saved", work / "ours.conllu"

    def report(name: str, output: Path, seconds: float) -> None:
        words = sum(len(sentence.words) for sentence in test)
        print(
            f"{name}: LF {score(gold, read(output), root=False)['lf']:.2f}, {words / seconds:.0f} words/s", flush=True
        )

    if "supar" in options.only:
        print(f"SuPar: training {supar('train', work):.0f} s", flush=True)
    if "ours" in options.only:
        shutil.rmtree(work / "vectors", ignore_errors=True)
        cost = g2g("convert", given, "--parallel", given, "-o", ours, "--save", saved, home=work)
        print(f"ours: training {cost.cpu_seconds:.0f} s", flush=True)
    if "convert" in options.only:
        report("SuPar", work / "supar.conllu", supar("convert", work))
        shutil.rmtree(work / "vectors", ignore_errors=True)
        for name in ("ours, encoding included", "ours, vectors cached"):
            report(
                name,
                ours,
                g2g("convert", work / "test.conllu", "--converter", saved, "-o", ours, home=work).cpu_seconds,
            )


if __name__ == "__main__":
    main()
