"""Run by `benchmarks.beside_supar` in SuPar's own environment. Prints its times as JSON."""

import json
import sys
import time
from typing import Any

from supar import BiaffineSemanticDependencyParser

work, epochs = sys.argv[1], int(sys.argv[2])
# Smaller than its published 3×600 LSTM and 600 label units, which are meant for a GPU.
options: dict[str, Any] = {
    "encoder": "lstm", "feat": ["tag", "char", "lemma"], "embed": None, "unk": None, "build": True, "checkpoint": False,
    "n_embed": 100, "n_pretrained": 0, "n_feat_embed": 100, "n_char_embed": 50, "n_char_hidden": 100,
    "n_lstm_hidden": 200, "n_lstm_layers": 2, "n_edge_mlp": 300, "n_label_mlp": 100, "interpolation": 0.1,
    "lr": 3e-3, "mu": 0.0, "nu": 0.95, "eps": 1e-12, "weight_decay": 3e-9, "decay": 0.75, "decay_steps": 5000,
    "train": f"{work}/parallel.conllu", "dev": f"{work}/valid.conllu", "test": f"{work}/one.conllu",
}  # fmt: skip
start = time.perf_counter()
parser = BiaffineSemanticDependencyParser.build(f"{work}/supar.model", min_freq=2, **options)
parser.train(**options, epochs=epochs, patience=epochs, batch_size=500, verbose=False)
trained = time.perf_counter()
parser = BiaffineSemanticDependencyParser.load(f"{work}/supar.model")
parser.predict(f"{work}/test.conllu", pred=f"{work}/supar.conllu", batch_size=2000, buckets=32, verbose=False)
print(json.dumps({"training": trained - start, "converting": time.perf_counter() - trained}))
