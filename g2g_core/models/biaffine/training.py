"""The biaffine parser's training loop, its checkpoints, and starting a parser from another one's weights."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file

from g2g_core.graphs.errors import G2GError
from g2g_core.models.biaffine.batches import Item, gold_arcs, make_batch
from g2g_core.models.biaffine.parser import Parser
from g2g_core.models.encoder.threads import stop_if_abandoned
from g2g_core.models.member import by_length

_BY_LABEL = ("label_scorer.U", "label_scorer.W", "label_scorer.b", "label_scorer.V_", "reader.label_output.")


_WARM_UP = 0.05
_LARGEST_GRADIENT = 1.0


class Schedule(NamedTuple):
    epochs: int
    rate: float
    seed: int


def fit(
    parser: Parser,
    items: Sequence[Item],
    schedule: Schedule,
    *,
    progress: Callable[[float], None],
    checkpoint: Path | None = None,
) -> None:
    """Train with a rate that rises, then falls to zero. No validation data is needed: the last weights are used."""
    recipe, device = parser.recipe, parser.root.device
    optimizer = _optimizer(parser, schedule.rate)
    peaks = [group["lr"] for group in optimizer.param_groups]
    weights = [weight for group in optimizer.param_groups for weight in group["params"]]
    on_gpu = device.type == "cuda"
    precision = torch.bfloat16 if on_gpu and torch.cuda.is_bf16_supported() else torch.float16
    scaler = torch.amp.GradScaler(device.type, enabled=on_gpu and precision == torch.float16)
    first_epoch = _resume(checkpoint, parser, optimizer) if checkpoint else 0
    lengths = np.array([len(item.words) + 1 for item in items])
    parser.train()
    for epoch in range(first_epoch, schedule.epochs):
        # Seeded by epoch, so a resumed run draws what an unbroken one would.
        rng = parser.noise.rng = np.random.default_rng([schedule.seed, epoch])
        if parser.encoder is not None:
            torch.manual_seed(int(rng.integers(2**32)))
        batches = by_length(lengths, recipe.batch_words, rng)
        for step, numbers in enumerate(batches):
            stop_if_abandoned()
            done = (epoch + (step + 0.5) / len(batches)) / schedule.epochs
            for group, peak in zip(optimizer.param_groups, peaks, strict=True):
                group["lr"] = peak * min(done / _WARM_UP, (1 - done) / (1 - _WARM_UP))
            chosen = [items[number] for number in numbers]
            with torch.autocast(device.type, dtype=precision, enabled=on_gpu):
                loss = parser.loss(make_batch(chosen, device), *gold_arcs(chosen, device)) / recipe.batch_words
            optimizer.zero_grad()
            scaler.scale(loss).backward()
            scaler.unscale_(optimizer)
            torch.nn.utils.clip_grad_norm_(weights, _LARGEST_GRADIENT, foreach=True)
            scaler.step(optimizer)
            scaler.update()
            progress(done)
        if checkpoint:
            _save_checkpoint(checkpoint, parser, optimizer, epochs_done=epoch + 1)
    optimizer.zero_grad()
    parser.eval()
    progress(1.0)


def _optimizer(parser: Parser, rate: float) -> torch.optim.Optimizer:
    trained = {name: weight for name, weight in parser.named_parameters() if weight.requires_grad}
    own = [weight for name, weight in trained.items() if not name.startswith("encoder.")]
    encoder = [weight for name, weight in trained.items() if name.startswith("encoder.")]
    groups = [{"params": own, "lr": rate}, {"params": encoder, "lr": parser.recipe.encoder_rate}]
    return torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=parser.recipe.weight_decay, fused=True)


@torch.no_grad()
def inherit(new: Parser, old: Parser) -> set[str]:
    """Copy every weight that `old` has a counterpart of, and return their names. Labels are matched by name."""
    weights = old.state_dict()
    if new.transfer_from and not old.transfer_from:
        weights = {name.replace("_scorer.", "_scorer.source."): weight for name, weight in weights.items()}
    shared = [label for label in new.labels if label in old.labels]
    new_rows, old_rows = ([parser.labels.index(label) for label in shared] for parser in (new, old))
    inherited = set()
    for name, weight in new.state_dict().items():
        if name in weights:
            inherited.add(name)
            if name.startswith(_BY_LABEL):
                weight[new_rows] = weights[name][old_rows]
            else:  # a table may have grown at its end
                (weight[: len(weights[name])] if weight.ndim else weight).copy_(weights[name])
    return inherited


def freeze(parser: Parser, names: set[str]) -> None:
    for name, weight in parser.named_parameters():
        if name in names:
            weight.requires_grad_(False)


def _save_checkpoint(path: Path, parser: Parser, optimizer: torch.optim.Optimizer, *, epochs_done: int) -> None:
    """Saves the weights and the optimiser after an epoch, so that a long run can go on where it stopped."""
    tensors = {f"weight/{name}": weight for name, weight in parser.state_dict().items()}
    for number, state in optimizer.state_dict()["state"].items():
        tensors |= {f"optimizer/{number}/{name}": value for name, value in state.items()}
    tensors["epochs_done"] = torch.tensor(epochs_done)
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(".partial")
    save_file({name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}, partial)
    partial.replace(path)


def _resume(path: Path, parser: Parser, optimizer: torch.optim.Optimizer) -> int:
    """Load the checkpoint if there is one, and return the number of epochs that it had done."""
    if not path.exists():
        return 0
    try:
        tensors = load_file(path)
    except SafetensorError as error:
        raise G2GError(f"{path}: the checkpoint is damaged. Delete it to train this stage again.") from error
    weights = {name.removeprefix("weight/"): tensor for name, tensor in tensors.items() if name.startswith("weight/")}
    parser.load_state_dict(weights)
    saved = optimizer.state_dict()
    for name, tensor in tensors.items():
        if name.startswith("optimizer/"):
            _, number, field = name.split("/")
            saved["state"].setdefault(int(number), {})[field] = tensor
    optimizer.load_state_dict(saved)
    return int(tensors["epochs_done"])
