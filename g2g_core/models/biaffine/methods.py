"""The paper's methods (Wang et al. 2022): what each one learns first, and what it carries over to the parallel set."""

import random
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from g2g_core.graphs.graph import Graph
from g2g_core.models.member import Arrays, Member, ModelConfig, TrainingBatches
from g2g_core.models.switching_table import SwitchingTable

if TYPE_CHECKING:
    from g2g_core.models.config import Recipe


def _source_graphs(course: TrainingBatches, seed: int) -> list[Graph]:
    return [pair.source for pair in course.corpus.pairs]


def _switched_graphs(course: TrainingBatches, seed: int) -> list[Graph]:
    table, rng = SwitchingTable(course.parallel.pairs), random.Random(seed)
    return [table.sample(pair, rng) for pair in course.corpus.pairs]


@dataclass(frozen=True)
class Method:
    name: str
    first_graphs: Callable[[TrainingBatches, int], list[Graph]] | None  # what a first stage learns, given a seed
    first_epochs: Callable[["Recipe"], int] = lambda recipe: recipe.first_stage_epochs
    rate: Callable[["Recipe"], float] = lambda recipe: recipe.rate
    keeps_parser: bool = True  # of the first stage; or else its encoder alone
    transfers: bool = False  # whether the first stage's scorers are frozen, and only a linear map of them is learned
    is_neural: bool = True

    @property
    def reads_corpus(self) -> bool:
        return self.first_graphs is not None

    @property
    def needs_fine_tuning(self) -> bool:
        return not self.keeps_parser

    def train(self, course: TrainingBatches, earlier: Member | None, progress: Callable[[float], None]) -> Member:
        from g2g_core.models.biaffine.stages import Stages  # loads torch

        return Stages(self, course).train(earlier, progress)

    def load(self, basis: ModelConfig, saved: Arrays) -> Member:
        from g2g_core.models.biaffine.stages import BiaffineMember  # loads torch

        return BiaffineMember.load(basis, saved)


DFT = Method("DFT", None)
TSFT = Method("TSFT", _source_graphs, first_epochs=lambda recipe: recipe.tsft_epochs, keeps_parser=False)
LS = Method("LS", _switched_graphs)
GGLT = Method("GGLT", _source_graphs, rate=lambda recipe: recipe.gglt_rate, transfers=True)
