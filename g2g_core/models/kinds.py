"""Every kind of member that a committee can have, and the check of a user's settings against them.

A kind imports its parser only to train or load one, since torch and numba are slow to import and the web process must
do without torch.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from pydantic import ValidationError

from g2g_core.graphs.errors import G2GError
from g2g_core.models.biaffine.methods import DFT, GGLT, LS, TSFT, Method
from g2g_core.models.config import Settings
from g2g_core.models.member import Arrays, Kind, Member, ModelConfig, TrainingBatches


@dataclass(frozen=True)
class _Biaffine:
    method: Method
    about: str
    is_neural: bool = True

    @property
    def name(self) -> str:
        return self.method.name

    @property
    def reads_corpus(self) -> bool:
        return self.method.first_graphs is not None

    @property
    def needs_fine_tuning(self) -> bool:
        return not self.method.keeps_parser

    def train(self, data: TrainingBatches, earlier: Member | None, progress: Callable[[float], None]) -> Member:
        from g2g_core.models.biaffine.stages import Stages

        return Stages(self.method, data).train(earlier, progress)

    def load(self, config: ModelConfig, saved: Arrays) -> Member:
        from g2g_core.models.biaffine.stages import BiaffineMember

        return BiaffineMember.load(config, saved)


class _Linear:
    name = "LINEAR"
    about = "A sparse linear parser, which reads the source graph's paths, tags and lemmas, and no encoder."
    is_neural = reads_corpus = needs_fine_tuning = False

    def train(self, data: TrainingBatches, earlier: Member | None, progress: Callable[[float], None]) -> Member:
        """Always from scratch, which takes seconds."""
        from g2g_core.models.linear.parser import LinearParser

        return LinearParser.train(
            data.config, data.parallel.part(data.epoch) if data.silver else data.parallel, progress
        )

    def load(self, config: ModelConfig, saved: Arrays) -> Member:
        from g2g_core.models.linear.parser import LinearParser

        return LinearParser.load(config, saved)


_ALL: list[Kind] = [
    _Biaffine(DFT, "Direct fine-tuning: a parser trained on the accepted sentences alone."),
    _Biaffine(TSFT, "Two-step fine-tuning: its encoder first learns the source graphs."),
    _Biaffine(LS, "Label Switching: it first learns the source graphs, with labels drawn from the switching table."),
    _Biaffine(
        GGLT,
        "Graph2Graph Linear Transfer: it first learns the source graphs, then how to mix their labels into yours.",
    ),
    _Linear(),
]
KINDS = {kind.name: kind for kind in _ALL}


class Variant(NamedTuple):
    """A member under other settings, which an experiment lists as a method of its own."""

    title: str
    choices: dict[str, str]  # for `make_settings`


VARIANTS = {"gglt-frozen": Variant("GGLT, all frozen", {"method": "gglt", "freeze": "all"})}


def kinds_of(settings: Settings) -> list[Kind]:
    """The kind of each member that the settings name."""
    names = settings.members
    if len(set(names) & KINDS.keys()) < len(names):
        raise G2GError(f"method: give one of {', '.join(KINDS).lower()}, or several different ones joined by +")
    return [KINDS[name] for name in names]


def is_plain_average(settings: Settings) -> bool:
    """Neural members alone are averaged as in the paper: no fitted weights, kernel rescorer or induced constraints."""
    return all(kind.is_neural for kind in kinds_of(settings))


def make_settings(**choices: object) -> Settings:
    """Checked settings from a user's choices. None stands for the default."""
    try:
        settings = Settings.model_validate({name: value for name, value in choices.items() if value is not None})
        fine_tune = settings.recipe.fine_tune
    except ValidationError as error:
        raise G2GError("; ".join(f"{fault['loc'][0]}: {fault['msg']}" for fault in error.errors())) from error
    for kind in kinds_of(settings):
        if kind.needs_fine_tuning and not fine_tune:
            raise G2GError(f"{kind.name} carries over only a fine-tuned encoder, so it needs the preset `paper`.")
    return settings.with_encoder(settings.encoder)
