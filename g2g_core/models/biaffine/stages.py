"""The biaffine parser as a committee member, and its two stages of training.

The first stage pretrains on the corpus, with the graphs that the `Method` makes of its source. The second trains on the
parallel set. A parser that starts from an earlier round's has only a short second stage.
"""

import math
import random
import zlib
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from g2g_core.graphs.graph import Graph
from g2g_core.models.biaffine.batches import Arcs, Item, items_of, make_batch
from g2g_core.models.biaffine.methods import Method
from g2g_core.models.biaffine.parser import Parser
from g2g_core.models.biaffine.training import Schedule, fit, freeze, inherit
from g2g_core.models.config import Recipe, Settings
from g2g_core.models.encoder.cache import Words
from g2g_core.models.encoder.threads import seeded
from g2g_core.models.encoder.transformer import Encoder
from g2g_core.models.features import Ints, Vocabulary
from g2g_core.models.member import Arrays, Batch, Floats, Member, ModelConfig, Scores, TrainingBatches

_FIRST_STAGE_SHARE = 0.2  # of the progress bar
_STATISTICS_SENTENCES = 500
_STEPS_WITH_SILVER = 1.5  # times as many as on the gold alone, however much silver there is
_REHEARSED, _LEAST_REHEARSED = 3, 400  # old sentences for each new one, and in all
_GOLD_SHARE = 0.1  # in distillation, the parallel set is repeated until it is this share of the soft-labelled data


def device_for(recipe: Recipe) -> torch.device:
    return torch.device("cuda" if recipe.fine_tune and torch.cuda.is_available() else "cpu")


@dataclass(frozen=True)
class BiaffineMember:
    parser: Parser

    @torch.inference_mode()
    def scores(self, batch: Batch) -> Scores:
        device = self.parser.root.device
        if (tensors := batch.shared.get(device)) is None:
            tensors = batch.shared[device] = make_batch(items_of(batch), device)
        scored = self.parser(tensors)

        @torch.inference_mode()
        def labels(arcs: Ints) -> Floats:
            scores = self.parser.label_scores(tensors, scored, Arcs(*torch.from_numpy(arcs).to(device).T))
            return scores.log_softmax(dim=-1).cpu().numpy()

        return Scores(scored.arcs.cpu().numpy(), labels)

    def save(self) -> Arrays:
        return {name: weight.cpu().contiguous().numpy() for name, weight in self.parser.state_dict().items()}

    @classmethod
    def load(cls, config: ModelConfig, saved: Arrays) -> "BiaffineMember":
        recipe = config.settings.recipe
        with seeded(0):
            parser = Parser(
                recipe,
                vector_width=len(saved["vector_mean"]),
                labels=config.labels,
                encoder=Encoder(config.settings.encoder, layers=recipe.encoder_layers) if recipe.fine_tune else None,
                vocabulary=config.vocabulary,
                transfer_from=len(saved.get("label_scorer.source.b", ())),
            )
        parser.load_state_dict({name: torch.from_numpy(weight) for name, weight in saved.items()})
        return cls(parser.to(device_for(recipe)).eval())


@dataclass(frozen=True)
class Stages:
    method: Method
    data: TrainingBatches

    @property
    def _settings(self) -> Settings:
        return self.data.config.settings

    def train(self, earlier: Member | None, progress: Callable[[float], None]) -> BiaffineMember:
        assert earlier is None or isinstance(earlier, BiaffineMember)
        method, config, recipe = self.method, self.data.config, self._settings.recipe
        start = earlier.parser if earlier else self._first_stage(lambda done: progress(_FIRST_STAGE_SHARE * done))
        transfer_from = (start.transfer_from or len(start.labels)) if start and method.transfers else 0
        parser = self._new_parser(config.labels, start, config.vocabulary, transfer_from)
        if start and (earlier or method.keeps_parser):
            inherited = inherit(parser, start)
            if method.transfers and self._settings.freeze == "all":
                freeze(parser, {name for name in inherited if not name.startswith("reader.") and ".V_" not in name})

        parallel = self.data.parallel
        if parser.reader and parallel.sources:
            parser.reader.fit_dropout(parallel.sources)

        gold_words = parallel.lengths[: self.data.gold].sum()
        enough = math.ceil(recipe.least_steps * recipe.batch_words / gold_words)
        epochs = max(recipe.epochs, min(enough, recipe.most_epochs))
        rate = method.rate(recipe)
        items = _with_gold(parallel, [pair.target for pair in parallel.pairs], config.labels)
        if self.data.silver:
            items = [items[number] for number in self.data.epoch]
            epochs = math.ceil(_STEPS_WITH_SILVER * epochs * gold_words / parallel.lengths[self.data.epoch].sum())
        if earlier:
            epochs, rate = math.ceil(epochs * recipe.warm_share), rate / 2
        if distillation := self.data.distillation:
            labelled = zip(items_of(distillation.batch), distillation.soft_labels, strict=True)
            repeats = max(
                math.ceil(epochs / distillation.epochs), round(_GOLD_SHARE * len(distillation.soft_labels) / len(items))
            )
            items = items * repeats + [
                item._replace(gold=one.arcs, probability=one.probability) for item, one in labelled
            ]
            epochs = distillation.epochs
        elif self.data.fresh is not None:
            items, epochs, rate = self._rehearsal(items, self.data.fresh, epochs), 1, rate / 3
        begun = _FIRST_STAGE_SHARE if start and not earlier else 0.0
        fit(
            parser,
            items,
            Schedule(epochs, rate, self._seed("second")),
            progress=lambda done: progress(begun + (1 - begun) * done),
            checkpoint=self._checkpoint("second"),
        )
        return BiaffineMember(parser)

    def _rehearsal(self, items: Sequence[Item], fresh: Container[Words], epochs: int) -> list[Item]:
        """In place of these epochs: the new sentences, among enough old ones that the parser does not forget those."""
        new, old = ([item for item in items if (item.words in fresh) == is_new] * epochs for is_new in (True, False))
        size = min(len(old), max(_LEAST_REHEARSED, _REHEARSED * len(new)))
        return new + random.Random(self._seed(f"rehearsal {len(items)}")).sample(old, size)

    def _first_stage(self, progress: Callable[[float], None]) -> Parser | None:
        """The pretrained parser, or None for a method that has no first stage."""
        if self.method.first_graphs is None:
            return None
        recipe, seed = self._settings.recipe, self._seed("first")
        graphs = self.method.first_graphs(self.data, seed)
        parser = self._new_parser(sorted({arc.label for graph in graphs for arc in graph}))
        # A first stage that saw the source would learn only to copy it.
        text = Batch(self.data.corpus.pairs, self.data.corpus.vectors)
        fit(
            parser,
            _with_gold(text, graphs, parser.labels),
            Schedule(self.method.first_epochs(recipe), self.method.rate(recipe), seed),
            progress=progress,
            checkpoint=self._checkpoint("first"),
        )
        return parser

    def _new_parser(
        self,
        labels: Sequence[str],
        start: Parser | None = None,
        vocabulary: Vocabulary | None = None,
        transfer_from: int = 0,
    ) -> Parser:
        """With fresh weights, except that it takes over `start`'s fine-tuned encoder."""
        recipe = self._settings.recipe
        sample = (self.data.parallel.vectors or [])[:_STATISTICS_SENTENCES]
        with seeded(self._seed("weights")):
            encoder = start.encoder if start else None
            if recipe.fine_tune and encoder is None:
                encoder = Encoder(self._settings.encoder, layers=recipe.encoder_layers)
            parser = Parser(
                recipe,
                vector_width=sample[0].shape[1] if encoder is None else encoder.width,
                labels=labels,
                encoder=encoder,
                vocabulary=vocabulary,
                transfer_from=transfer_from,
            )
        if sample:
            vectors = torch.from_numpy(np.concatenate(sample)).float()
            parser.vector_mean.copy_(vectors.mean(dim=0))
            parser.vector_spread.copy_(vectors.std(dim=0, correction=0) + 0.01)
        return parser.to(device_for(recipe))

    def _seed(self, purpose: str) -> int:
        return zlib.crc32(f"{self._settings.seed} {self.method.name} {purpose}".encode())

    def _checkpoint(self, stage: str) -> Path | None:
        folder = self.data.checkpoints
        return folder / f"{self.method.name}-{stage}.safetensors" if folder else None


def _with_gold(batch: Batch, graphs: Sequence[Graph], labels: Sequence[str]) -> list[Item]:
    numbers = {label: number for number, label in enumerate(labels)}
    return [item.with_gold(graph, numbers) for item, graph in zip(items_of(batch), graphs, strict=True)]
