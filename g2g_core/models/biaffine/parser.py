"""The biaffine graph parser of Dozat and Manning (2018), as a torch module. `Parser`, at the end, joins the parts.

Word vectors go through a BiLSTM and four projections to two scorers xᵀUy + W(x⊕y) + b, for arcs and for labels. There
are two additions. `Transferred` is GGLT's linear map of a frozen scorer (Wang et al. 2022). `SourceReader` adds the
source graph as input, in the second stage of training only.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from g2g_core.models.biaffine.batches import Arcs, Batch, SourceBatch
from g2g_core.models.config import Recipe
from g2g_core.models.encoder.transformer import Encoder
from g2g_core.models.features import SHAPE_FEATURES, STEPS, SourceFeatures, Vocabulary
from g2g_core.models.member import IMPOSSIBLE
from g2g_core.models.templates import SLOT

_CHUNK_PAIRS = 128  # keeps the outer products in the processor's cache
# Adam moves every weight equally fast; these factors let embeddings keep up with the dense layers.
_SCALE = 4.0
_ARC_SCALE = 8.0  # whether there is an arc depends on the path more than its label does
_BESIDE_READER = 0.5  # the biaffine scores' weight; below 1, so that the reader can soon overrule the first stage


class Noise(nn.Module):
    """Dropout from a generator of its own, so that parsers trained side by side do not disturb each other's draws."""

    def __init__(self) -> None:
        super().__init__()
        self.rng = np.random.default_rng(0)

    def keep(self, rates: Tensor) -> Tensor:
        """For each rate, 0 with that probability and else 1."""
        return (torch.from_numpy(self.rng.random(len(rates))).to(rates.device) >= rates).float()

    def forward(self, inputs: Tensor, rate: float) -> Tensor:
        if not (self.training and rate):
            return inputs
        draws = np.frombuffer(self.rng.bytes(inputs.numel()), dtype=np.uint8)[: inputs.numel()]
        kept = torch.from_numpy(draws >= round(256 * rate)).view(inputs.shape)
        return inputs * kept.to(inputs.device).float().div_(1 - rate)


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


class Biaffine(nn.Module):
    def __init__(self, units: int, channels: int) -> None:
        super().__init__()
        self.U = nn.Parameter(torch.zeros(channels, units, units))
        self.W = nn.Parameter(torch.zeros(channels, 2 * units))
        self.b = nn.Parameter(torch.zeros(channels))

    def terms(self, x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
        """The bilinear and the linear term for row-by-row pairs: [pairs, units] twice → [pairs, channels] twice."""
        U = self.U.flatten(1).T
        chunks = zip(x.split(_CHUNK_PAIRS), y.split(_CHUNK_PAIRS), strict=True)
        bilinear = torch.cat([(xs[:, :, None] * ys[:, None, :]).flatten(1) @ U for xs, ys in chunks])
        return bilinear, torch.cat([x, y], dim=1) @ self.W.T + self.b

    def weights(self) -> tuple[Tensor, Tensor, Tensor]:
        return self.U, self.W, self.b

    def forward(self, x: Tensor, y: Tensor) -> Tensor:
        bilinear, linear = self.terms(x, y)
        return bilinear + linear


class Transferred(nn.Module):
    """A frozen source scorer whose channels are mixed into target channels: U_t = U_s·V_u and W_t = W_s·V_w."""

    def __init__(self, source: Biaffine, channels: int) -> None:
        super().__init__()
        self.source = source.requires_grad_(False)
        start = torch.ones(1, 1) if channels == len(source.b) == 1 else torch.zeros(channels, len(source.b))
        self.V_u = nn.Parameter(start.clone())  # [target channels, source channels]
        self.V_w = nn.Parameter(start.clone())

    def weights(self) -> tuple[Tensor, Tensor, Tensor]:
        U, W, b = self.source.weights()
        return torch.einsum("ts,sij->tij", self.V_u, U), self.V_w @ W, self.V_w @ b

    def forward(self, x: Tensor, y: Tensor) -> Tensor:
        # The same as scoring with `weights()`, without building U_t.
        bilinear, linear = self.source.terms(x, y)
        return bilinear @ self.V_u.T + linear @ self.V_w.T


def score_all_pairs(scorer: Biaffine | Transferred, x: Tensor, y: Tensor) -> Tensor:
    """For a scorer of one channel: [sentences, width, units] twice → [sentences, x's node, y's node]."""
    U, W, b = scorer.weights()
    for_x, for_y = W[0].chunk(2)
    return (x @ U[0] + for_y) @ y.transpose(1, 2) + (x @ for_x)[:, :, None] + b


def _table(rows: int, units: int, spread: float = 0.03) -> nn.Parameter:
    return nn.Parameter(spread * torch.randn(rows, units))


class GraphLayer(nn.Module):
    """One step of message passing along the source arcs, in both directions, with a gate for each label."""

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
        """The same as `forward`, but quicker where there are only about as many pairs as words."""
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
    """Embeds the source graph, and scores arcs and labels from its paths. Its scores are added to the biaffine ones."""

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
        """Sets each feature's dropout from its count: a rare one is dropped often, so that it is not memorised."""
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
        """[nodes, units] the BiLSTM's states after message passing."""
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


class Scored(NamedTuple):
    states: Tensor  # [nodes, units]
    arcs: Tensor  # [sentences, dependent, head]


class Parser(nn.Module):
    vector_mean: Tensor
    vector_spread: Tensor

    def __init__(
        self,
        recipe: Recipe,
        *,
        vector_width: int,
        labels: Sequence[str],
        encoder: Encoder | None = None,
        vocabulary: Vocabulary | None = None,
        transfer_from: int = 0,
    ) -> None:
        """With a `vocabulary` it reads the source graph. `transfer_from` is GGLT's number of source labels."""
        super().__init__()
        units = 2 * recipe.lstm_units
        self.recipe, self.labels, self.transfer_from = recipe, tuple(labels), transfer_from
        self.encoder = encoder
        self.noise = Noise()
        # A few of an encoder's dimensions are huge; without standardising they would drown the rest.
        self.register_buffer("vector_mean", torch.zeros(vector_width))
        self.register_buffer("vector_spread", torch.ones(vector_width))
        self.input = nn.Linear(vector_width, recipe.input_units)
        self.root = nn.Parameter(torch.zeros(recipe.input_units))
        sizes = [recipe.input_units] + [units] * (recipe.lstm_layers - 1)
        self.lstm = nn.ModuleList(BiLstm(size, recipe.lstm_units) for size in sizes)
        self.arc_head, self.arc_dependent = (nn.Linear(units, recipe.arc_units) for _ in range(2))
        self.label_head, self.label_dependent = (nn.Linear(units, recipe.label_units) for _ in range(2))
        arc_scorer = Biaffine(recipe.arc_units, 1)
        label_scorer = Biaffine(recipe.label_units, transfer_from or len(labels))
        self.arc_scorer = Transferred(arc_scorer, 1) if transfer_from else arc_scorer
        self.label_scorer = Transferred(label_scorer, len(labels)) if transfer_from else label_scorer
        self.reader = SourceReader(recipe, vocabulary, labels, self.noise) if vocabulary else None

    def _inputs(self, batch: Batch) -> Tensor:
        """[sentences, width, input units]"""
        vectors = batch.vectors
        if self.encoder is not None:
            vectors = self.encoder([window for windows in self.encoder.windows(batch.words) for window in windows])
        assert vectors is not None
        words = self.input(self.noise((vectors - self.vector_mean) / self.vector_spread, self.recipe.vector_dropout))
        is_word = batch.is_node()
        is_word[:, 0] = False
        inputs = self.root.expand(is_word.numel(), -1).index_copy(0, is_word.flatten().nonzero()[:, 0], words.float())
        if self.reader and batch.source:
            inputs = inputs + self.reader.embed(batch.source)
        noisy: Tensor = self.noise(inputs, self.recipe.dropout)
        return noisy.view(*is_word.shape, -1)

    def _project(self, projection: nn.Linear, states: Tensor) -> Tensor:
        projected: Tensor = self.noise(functional.leaky_relu(projection(states), 0.1), self.recipe.dropout)
        return projected

    def forward(self, batch: Batch) -> Scored:
        states = inputs = self._inputs(batch)
        for layer in self.lstm:
            states = self.noise(layer(states, batch.lengths), self.recipe.dropout)
        states = states.flatten(0, 1)
        if self.reader and batch.source:
            states = self.noise(self.reader.refine(inputs.flatten(0, 1), states, batch.source), self.recipe.dropout)
        grid = states.view(len(batch.words), batch.width, -1)
        dependents, heads = self._project(self.arc_dependent, grid), self._project(self.arc_head, grid)
        scores = score_all_pairs(self.arc_scorer, dependents, heads).float()
        if self.reader and batch.source:
            scores = _BESIDE_READER * scores + self.reader.arc_scores(states, batch.source, batch.width)
        return Scored(states, scores.masked_fill(~batch.possible_arcs(), IMPOSSIBLE))

    def label_scores(self, batch: Batch, scored: Scored, arcs: Arcs) -> Tensor:
        """[arcs, labels]"""
        first = arcs.sentence * batch.width
        dependents = self._project(self.label_dependent, scored.states.index_select(0, first + arcs.dependent))
        heads = self._project(self.label_head, scored.states.index_select(0, first + arcs.head))
        scores: Tensor = self.label_scorer(dependents, heads).float()
        if self.reader and batch.source:
            scores = _BESIDE_READER * scores + self.reader.label_scores(scored.states, batch.source, arcs, batch.width)
        return scores

    def loss(self, batch: Batch, gold: Arcs, labels: Tensor, probability: Tensor, known: Tensor) -> Tensor:
        """Summed over the batch's pairs of words that are `known` to have an arc or none."""
        scored: Scored = self(batch)
        present = torch.zeros_like(scored.arcs).index_put_(tuple(gold), probability, accumulate=True).clamp_(max=1)
        loss = functional.binary_cross_entropy_with_logits(scored.arcs, present, known, reduction="sum")
        if self.recipe.read_source:  # also make heads compete, since decoding takes each word's best one
            likely = present > 0.5
            best = scored.arcs.masked_fill(~likely, IMPOSSIBLE).logsumexp(dim=-1)
            every = scored.arcs.masked_fill(known == 0, IMPOSSIBLE).logsumexp(dim=-1)
            loss = loss + ((every - best) * likely.any(dim=-1)).sum()
        label_losses = functional.cross_entropy(self.label_scores(batch, scored, gold), labels, reduction="none")
        return loss + (probability * label_losses).sum()
