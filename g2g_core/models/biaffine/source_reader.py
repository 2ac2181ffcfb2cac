"""The part of the parser that reads the source graph. It is added for the second stage only."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from g2g_core.models.biaffine.batches import Arcs, SourceBatch
from g2g_core.models.biaffine.layers import Noise
from g2g_core.models.features import SourceFeatures, Vocabulary
from g2g_core.models.paths import SHAPE_FEATURES, STEPS
from g2g_core.models.settings import Recipe
from g2g_core.models.templates import SLOT

# Adam moves every weight equally fast; these factors let embeddings keep up with the dense layers.
_SCALE = 4.0
_ARC_SCALE = 8.0  # whether there is an arc depends on the path more than its label does


def _table(rows: int, units: int, spread: float = 0.03) -> nn.Parameter:
    return nn.Parameter(spread * torch.randn(rows, units))


class GraphLayer(nn.Module):
    """Each word hears from its heads and dependents in the source graph, through a gate for each label."""

    def __init__(self, units: int, source_labels: int) -> None:
        super().__init__()
        self.send = nn.Linear(units, 2 * units)
        self.gates = _table(source_labels, 2 * units)
        self.receive = nn.Linear(2 * units, units)

    def forward(self, states: Tensor, arcs: Tensor) -> Tensor:
        head, dependent, label = arcs.T
        down, up = self.send(states).chunk(2, dim=1)
        gate_down, gate_up = torch.sigmoid(_SCALE * self.gates).index_select(0, label).chunk(2, dim=1)
        from_heads = torch.zeros_like(down).index_add_(0, dependent, down.index_select(0, head) * gate_down)
        from_dependents = torch.zeros_like(up).index_add_(0, head, up.index_select(0, dependent) * gate_up)
        heard: Tensor = self.receive(torch.cat([from_heads, from_dependents], dim=1).relu_())
        return heard


class PathLayer(nn.Module):
    """A vector for a pair of words, from the two words, those between them in the source graph, and the path."""

    def __init__(self, inputs: int, units: int, source_labels: int, scale: float) -> None:
        super().__init__()
        self.places = nn.Linear(inputs, (STEPS + 1) * units)
        self.steps = _table((2 * source_labels + 1) * STEPS, units)
        self.shapes = _table(SHAPE_FEATURES, units)
        self.units, self.scale = units, scale

    def forward(self, states: Tensor, nodes: Tensor, steps: Tensor, shape: Tensor) -> Tensor:
        """`nodes` is [pairs, STEPS + 1]: dependent, head and the nodes between them, or -1."""
        places = functional.pad(self.places(states), (0, 0, 1, 0)).view(-1, self.units)
        slot = torch.arange(STEPS + 1, device=states.device)
        words = functional.embedding_bag((nodes + 1) * (STEPS + 1) + slot, places, mode="sum")
        return words.add_(self._path(steps, shape)).relu_()

    def of_few(self, states: Tensor, nodes: Tensor, steps: Tensor, shape: Tensor) -> Tensor:
        """The same, and quicker for about as many pairs as words: a node is projected only for the places it has."""
        total = self._path(steps, shape)
        each = zip(nodes.T, self.places.weight.split(self.units), self.places.bias.split(self.units), strict=True)
        for place, weight, bias in each:
            rows = (place >= 0).nonzero()[:, 0]
            used, which = place[rows].unique(return_inverse=True)
            projected = functional.linear(states.index_select(0, used), weight, bias)
            total.index_add_(0, rows, projected.index_select(0, which))
        return total.relu_()

    def _path(self, steps: Tensor, shape: Tensor) -> Tensor:
        path = torch.cat(
            [SHAPE_FEATURES + (steps + 1) * STEPS + torch.arange(STEPS, device=steps.device), shape], dim=1
        )
        return functional.embedding_bag(path, self.scale * torch.cat([self.shapes, self.steps]), mode="sum")


class SourceReader(nn.Module):
    copies: Tensor
    dropout_rates: Tensor

    def __init__(self, recipe: Recipe, vocabulary: Vocabulary, labels: Sequence[str], noise: Noise) -> None:
        super().__init__()
        units, source_labels = 2 * recipe.lstm_units, len(vocabulary.source_labels)
        self.recipe, self.noise = recipe, noise
        self.features = _table(len(vocabulary.features), recipe.input_units, spread=0.01)
        self.shortcut = nn.Linear(recipe.input_units, units)
        self.graph_layers = nn.ModuleList(GraphLayer(units, source_labels) for _ in range(recipe.graph_layers))
        self.norm = nn.LayerNorm(units)
        self.arc_paths = PathLayer(units, recipe.pair_units, source_labels, _ARC_SCALE)
        self.arc_hidden = nn.Linear(recipe.pair_units, recipe.pair_units // 2)
        self.arc_output = nn.Linear(recipe.pair_units // 2, 1)
        self.far = nn.Parameter(torch.tensor(-6 / _ARC_SCALE))
        self.label_paths = PathLayer(units, 2 * recipe.pair_units, source_labels, _SCALE)
        self.label_output = nn.Linear(2 * recipe.pair_units, len(labels))
        self.copy_gates = nn.Linear(2 * recipe.pair_units, 2)
        # [source label, kind, label]: the same label in the target, bare or with a word added.
        copies = [
            [[label == source + end for label in labels] for end in ("", ":" + SLOT)]
            for source in vocabulary.source_labels
        ]
        self.register_buffer("copies", torch.tensor(copies).float(), persistent=False)
        self.register_buffer("dropout_rates", torch.zeros(len(vocabulary.features)), persistent=False)

    def fit_dropout(self, sources: Sequence[SourceFeatures]) -> None:
        """A rare feature is dropped often, lest it be memorised. A common one may decide an arc, and seldom is."""
        counts = np.bincount(np.concatenate([source.features for source in sources]), minlength=len(self.features))
        rates = self.recipe.feature_dropout + self.recipe.rare_count / (self.recipe.rare_count + counts)
        self.dropout_rates.copy_(torch.from_numpy(np.minimum(rates, 0.8)))

    def embed(self, source: SourceBatch) -> Tensor:
        """[nodes, input units]"""
        kept = self.noise.keep(self.dropout_rates[source.features]) if self.training else None
        bags = functional.embedding_bag(
            source.features, self.features, source.offsets, mode="sum", per_sample_weights=kept
        )
        return _SCALE * bags

    def refine(self, inputs: Tensor, states: Tensor, source: SourceBatch) -> Tensor:
        """[nodes, units]"""
        states = states + self.shortcut(inputs)
        for layer in self.graph_layers:
            states = states + layer(self.noise(self.norm(states), self.recipe.dropout), source.arcs)
        refined: Tensor = self.norm(states)
        return refined

    def arc_scores(self, states: Tensor, source: SourceBatch, width: int) -> Tensor:
        """[sentences, dependent, head]. Only near pairs are scored one by one; all others share a score."""
        nodes = torch.column_stack([source.dependent, source.head, source.via])
        near = self.arc_output(self.arc_hidden(self.arc_paths(states, nodes, source.steps, source.shape)).relu_())
        scores = (_ARC_SCALE * self.far).expand(len(states) * width)
        return scores.scatter(0, source.dependent * width + source.head % width, near[:, 0]).view(-1, width, width)

    def label_scores(self, states: Tensor, source: SourceBatch, arcs: Arcs, width: int) -> Tensor:
        """[arcs, labels]"""
        dependent, head = arcs.sentence * width + arcs.dependent, arcs.sentence * width + arcs.head
        near = source.dependent * width + source.head % width
        wanted = dependent * width + arcs.head
        row = torch.searchsorted(near, wanted)
        row = torch.where(functional.pad(near, (0, 1), value=-1)[row] == wanted, row, len(near))

        def of_arcs(table: Tensor, far: int) -> Tensor:
            return functional.pad(table, (0, 0, 0, 1), value=far)[row]

        nodes = torch.column_stack([dependent, head, of_arcs(source.via, -1)])
        hidden = self.label_paths.of_few(states, nodes, of_arcs(source.steps, -1), of_arcs(source.shape, 0))
        hidden = self.noise(hidden, self.recipe.dropout)
        copied = (self.copy_gates(hidden)[:, :, None] * self.copies[source.label[dependent]]).sum(dim=1)
        scores: Tensor = self.label_output(hidden) + copied
        return scores
