"""The frozen encoder on one thread, by each way to run it. `torchao` needs that package."""

import copy
import time
from collections.abc import Callable

import torch

from benchmarks.common import arguments, ewt_files
from g2g_core import read
from g2g_core.models.config import ENGLISH_ENCODER, Recipe
from g2g_core.models.encoder.int8 import quantise
from g2g_core.models.encoder.transformer import Encoder

LENGTHS, BATCH_PIECES = (12, 20, 28), 384


def with_torchao(encoder: Encoder) -> None:
    from torchao.quantization import Int8DynamicActivationInt8WeightConfig, quantize_

    quantize_(encoder.transformer, Int8DynamicActivationInt8WeightConfig())


RUNTIMES: dict[str, Callable[[Encoder], None]] = {"fp32": lambda _: None, "ours": quantise, "torchao": with_torchao}


def main() -> None:
    options = arguments(__doc__, list(RUNTIMES))
    torch.set_num_threads(1)
    exact = Encoder(ENGLISH_ENCODER, layers=Recipe().encoder_layers).eval()
    windows = [one for own in exact.windows([one.forms for one in read(ewt_files(options.data)[1])]) for one in own]
    batches = [[one for one in windows if len(one.pieces) == size][: BATCH_PIECES // size] for size in LENGTHS]
    for name in options.only:
        RUNTIMES[name](encoder := copy.deepcopy(exact))
        with torch.inference_mode():
            wanted = torch.cat([exact(batch, mix_layers=True) for batch in batches])
            alone, start = encoder(batches[0][:1], mix_layers=True), time.perf_counter()
            vectors = torch.cat([encoder(batch, mix_layers=True) for batch in batches])
        rate, cosine = len(vectors) / (time.perf_counter() - start), torch.cosine_similarity(vectors, wanted).mean()
        print(f"{name}: {rate:.0f} words/s, cosine {cosine:.4f}, the same alone: {alone.equal(vectors[: len(alone)])}")


if __name__ == "__main__":
    main()
