"""Building blocks of the parser."""

import numpy as np
import torch
from torch import Tensor, nn


class Noise(nn.Module):
    """Dropout from a generator of its own, so that parsers trained side by side do not disturb each other's draws."""

    def __init__(self) -> None:
        super().__init__()
        self.rng = np.random.default_rng(0)

    def keep(self, like: Tensor, rate: float) -> Tensor:
        """Factors that are 0 at this rate, and 1 on average."""
        draws = np.frombuffer(self.rng.bytes(like.numel()), dtype=np.uint8)[: like.numel()]
        kept = torch.from_numpy(draws >= round(256 * rate)).view(like.shape)
        return kept.to(like.device).float().div_(1 - rate)

    def forward(self, inputs: Tensor, rate: float) -> Tensor:
        return inputs * self.keep(inputs, rate) if self.training and rate else inputs


class BiLstm(nn.Module):
    """One layer. Reversing each sentence by hand keeps padding out, and is quicker on a CPU than packed sequences."""

    def __init__(self, inputs: int, units: int) -> None:
        super().__init__()
        self.rightward = nn.LSTM(inputs, units, batch_first=True)
        self.leftward = nn.LSTM(inputs, units, batch_first=True)

    def forward(self, inputs: Tensor, lengths: Tensor) -> Tensor:
        """[sentences, width, inputs] → [sentences, width, 2 * units]"""
        sentences, width, _ = inputs.shape
        position = torch.arange(width, device=inputs.device)
        mirror = torch.where(position < lengths[:, None], lengths[:, None] - 1 - position, position)
        mirror = (mirror + width * torch.arange(sentences, device=inputs.device)[:, None]).flatten()

        def reverse(states: Tensor) -> Tensor:
            return states.flatten(0, 1).index_select(0, mirror).view(sentences, width, -1)

        return torch.cat([self.rightward(inputs)[0], reverse(self.leftward(reverse(inputs))[0])], dim=-1)
