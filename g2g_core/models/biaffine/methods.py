"""The methods of Wang et al. (2022): what each one pretrains on, and what it carries over to the parallel set."""

import random
from collections.abc import Callable
from dataclasses import dataclass

from g2g_core.graphs.graph import Graph
from g2g_core.models.config import Recipe
from g2g_core.models.member import TrainingBatches
from g2g_core.models.switching_table import SwitchingTable


def _source_graphs(data: TrainingBatches, seed: int) -> list[Graph]:
    return [pair.source for pair in data.corpus.pairs]


def _switched_graphs(data: TrainingBatches, seed: int) -> list[Graph]:
    table, rng = SwitchingTable(data.parallel.pairs), random.Random(seed)
    return [table.sample(pair, rng) for pair in data.corpus.pairs]


@dataclass(frozen=True)
class Method:
    name: str
    first_graphs: Callable[[TrainingBatches, int], list[Graph]] | None  # what a first stage learns, given a seed
    first_epochs: Callable[[Recipe], int] = lambda recipe: recipe.first_stage_epochs
    rate: Callable[[Recipe], float] = lambda recipe: recipe.rate
    keeps_parser: bool = True  # of the first stage; or else its encoder alone
    transfers: bool = False  # whether the first stage's scorers are frozen, and only a linear map of them is learned


DFT = Method("DFT", None)
TSFT = Method("TSFT", _source_graphs, first_epochs=lambda recipe: recipe.tsft_epochs, keeps_parser=False)
LS = Method("LS", _switched_graphs)
GGLT = Method("GGLT", _source_graphs, rate=lambda recipe: recipe.gglt_rate, transfers=True)
