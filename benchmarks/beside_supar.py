"""Ours beside SuPar's biaffine semantic parser, both trained on EWT's 1,000 parallel Enhanced UD sentences."""

import json
import os
import shutil
import subprocess
import time
import venv
from dataclasses import replace
from pathlib import Path

from benchmarks.common import Ewt, arguments
from g2g_core import Converter, Graph, read, score, write

EPOCHS = 30


def main() -> None:
    options = arguments(__doc__)
    work, ewt = options.work / "supar", Ewt(options.data)
    python = work / "environment" / "bin" / "python"
    if not python.exists():
        venv.create(work / "environment", with_pip=True)
        subprocess.run([python, "-m", "pip", "install", "torch==2.13.0", "supar==1.1.4", "transformers<5"], check=True)
    parallel, gold = ewt.split("parallel"), ewt.split("test")
    test = [replace(sentence, graph=Graph(), empty_nodes=()) for sentence in gold]
    files = {"parallel": parallel, "valid": ewt.split("valid")[:100], "one": parallel[:1], "test": test}
    for name, sentences in files.items():  # SuPar reads no empty nodes
        write((sentence.without_empty_nodes() for sentence in sentences), work / f"{name}.conllu")

    def report(name: str, lf: float, training: float, converting: float) -> None:
        words = sum(len(sentence.words) for sentence in test)
        print(f"{name}: LF {lf:.2f}, training {training:.0f} s, {words / converting:.0f} words/s", flush=True)

    script = Path(__file__).with_name("supar_run.py")
    # It reloads the pickle that it has just written, which torch refuses by default.
    environment = os.environ | {"TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD": "1"}
    times = json.loads(subprocess.check_output([python, script, work, str(EPOCHS)], env=environment).splitlines()[-1])
    report("SuPar", score(gold, read(work / "supar.conllu"), root=False)["lf"], **times)

    shutil.rmtree(work / "vectors", ignore_errors=True)
    os.environ["G2G_HOME"] = str(work)
    start = time.perf_counter()
    converter = Converter.train(ewt.source, parallel)
    training = time.perf_counter() - start
    shutil.rmtree(work / "vectors")  # the first stage has encoded some of the test sentences
    for name in ("ours, encoding included", "ours, vectors cached"):
        start = time.perf_counter()
        converted = list(converter.convert(test))
        converting = time.perf_counter() - start
        report(name, score(gold, converted, root=False)["lf"], training, converting)


if __name__ == "__main__":
    main()
