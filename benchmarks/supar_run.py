"""Run by `benchmarks.beside_supar` in SuPar's own environment. Prints the CPU seconds that its step took."""

import sys
import time
from contextlib import redirect_stdout
from typing import Any

import torch
from supar import BiaffineSemanticDependencyParser

from benchmarks.supar_shortcuts import shorten_training

step, work, encoder = sys.argv[1:]
# The model's sizes and dropouts are SuPar's defaults, and those and the optimiser are Dozat and Manning's (2018).
options: dict[str, Any] = {
    "encoder": "lstm", "feat": ["tag", "char", "lemma", "bert"], "bert": encoder, "freeze": True,
    "embed": None, "unk": None, "n_pretrained": 0, "build": True, "checkpoint": False,
    "lr": 1e-3, "mu": 0.0, "nu": 0.95, "eps": 1e-12, "weight_decay": 3e-9, "decay": 0.75, "decay_steps": 5000,
    "train": f"{work}/parallel.conllu", "dev": f"{work}/valid.conllu", "test": f"{work}/one.conllu",
    "epochs": 70, "batch_size": 3000,
}  # fmt: skip
torch.manual_seed(1)
torch.set_flush_denormal(True)
start = time.process_time()
if step == "train":
    parser = BiaffineSemanticDependencyParser.build(f"{work}/supar.model", min_freq=7, **options)
    shorten_training(parser)
    with redirect_stdout(sys.stderr):  # its log of each epoch
        parser.train(**options)
else:
    parser = BiaffineSemanticDependencyParser.load(f"{work}/supar.model")
    parser.predict(f"{work}/test.conllu", pred=f"{work}/supar.conllu", batch_size=1000, buckets=32, verbose=False)
print(time.process_time() - start)
