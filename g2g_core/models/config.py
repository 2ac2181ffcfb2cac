"""The user's choice of members, preset, encoder and seed (`Settings`), and each preset's hyperparameters (`Recipe`).

Field names are stored in projects and converters, and typed after `--set`, so they keep their spelling.
`kinds.make_settings` checks a user's choices.
"""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Literal

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    field_validator,
    model_validator,
)

Method = str  # the members' names in lower case, joined by "+"
Preset = Literal["fast", "thorough", "paper"]
Freeze = Literal["biaffine", "all"]
Share = Annotated[float, Field(ge=0, lt=1)]
Progress = Callable[[str, float], None]  # the step's name, and how much of it is done (0–1)

# Default values of `Settings.method`. What the names stand for is in kinds.py.
DEFAULT_METHOD = "ls+gglt+linear"
PAPER_METHOD = "ls+gglt"
QUICK_METHOD = "linear"  # needs no encoder: for the first conversion and for quick rounds
DIRECT_METHOD = "dft"  # needs no source graphs
ENGLISH_ENCODER = "FacebookAI/roberta-base"
MULTILINGUAL_ENCODER = "FacebookAI/xlm-roberta-base"


def no_progress(step: str, done: float) -> None:
    """For callers that show none."""


class Recipe(BaseModel):
    """Sizes, rates and lengths of training. The defaults are the `fast` preset."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    fine_tune: bool = False
    read_source: bool = True
    encoder_layers: PositiveInt | None = 6  # None keeps them all
    input_units: PositiveInt = 192
    lstm_layers: PositiveInt = 1
    lstm_units: PositiveInt = 96
    arc_units: PositiveInt = 96
    label_units: PositiveInt = 32
    pair_units: int = Field(default=96, ge=2)
    graph_layers: NonNegativeInt = 1
    dropout: Share = 0.1
    vector_dropout: Share = 0.45
    feature_dropout: Share = 0.03
    rare_count: PositiveFloat = 3  # a feature seen this often is dropped half the time
    rate: PositiveFloat = 4e-3
    gglt_rate: PositiveFloat = 4e-3
    encoder_rate: PositiveFloat = 2e-5
    weight_decay: Share = 0.2
    batch_words: PositiveInt = 300
    first_stage_sentences: PositiveInt | None = 2000  # a random sample of the corpus; None takes it all
    first_stage_epochs: PositiveInt = 1
    tsft_epochs: PositiveInt = 5
    epochs: PositiveInt = 16
    least_steps: NonNegativeInt = 720  # a small parallel set gets more epochs, up to `most_epochs`
    most_epochs: PositiveInt = 50
    warm_share: PositiveFloat = 0.12  # of the epochs, when starting from an earlier round's weights
    analogy_arcs: NonNegativeInt = 7000  # the most examples that the kernel rescorer keeps; 0 for no rescorer
    induce_constraints: bool = True
    taught_sentences: NonNegativeInt = 0  # of the corpus, on which the committee is distilled into its neural members
    taught_epochs: PositiveInt = 3


RECIPES: dict[Preset, Recipe] = {
    "fast": Recipe(),
    "thorough": Recipe(taught_sentences=20_000),
    "paper": Recipe(
        fine_tune=True,
        read_source=False,
        encoder_layers=None,
        input_units=768,
        lstm_layers=3,
        lstm_units=400,
        arc_units=500,
        label_units=100,
        dropout=0.33,
        vector_dropout=0.33,
        rate=2e-3,  # the published 2e-2 hardly learns here; see docs/benchmarks.md
        gglt_rate=2e-3,
        weight_decay=0.0,
        batch_words=500,
        first_stage_sentences=None,
        first_stage_epochs=10,
        epochs=50,
    ),
}


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    method: Method = DEFAULT_METHOD
    preset: Preset = "fast"
    encoder: str = Field(default_factory=lambda: os.environ.get("G2G_ENCODER") or ENGLISH_ENCODER)
    seed: int = Field(default=0, ge=0, lt=2**32)
    freeze: Freeze = "biaffine"  # what GGLT keeps fixed of the source parser
    overrides: dict[str, int | float | bool | None] = {}  # fields of the preset's Recipe

    @model_validator(mode="before")
    @classmethod
    def _paper_has_its_own_default(cls, fields: object) -> object:
        return (
            {"method": PAPER_METHOD} | fields
            if isinstance(fields, dict) and fields.get("preset") == "paper"
            else fields
        )

    @field_validator("method")
    @classmethod
    def _in_lower_case(cls, method: str) -> str:
        return method.lower()

    @property
    def recipe(self) -> Recipe:
        """The preset's hyperparameters, with the overrides applied."""
        # Epochs that the user sets are not stretched for a small parallel set.
        epochs = self.overrides.get("epochs") or 0
        ceiling = {"most_epochs": epochs} if epochs > 0 else {}
        return Recipe.model_validate(RECIPES[self.preset].model_dump() | ceiling | self.overrides)

    @property
    def members(self) -> list[str]:
        return self.method.upper().split("+")

    def with_preset(self, preset: Preset | None) -> "Settings":
        return self.model_copy(update={"preset": preset}) if preset else self

    def with_encoder(self, name: str) -> "Settings":
        folder = Path(name)  # seen from another working folder, a relative one would pass for a hub's name
        return self.model_copy(update={"encoder": str(folder.absolute()) if folder.is_dir() else name})

    def trains_like(self, other: "Settings") -> bool:
        """Whether training under one may start from a committee of the other: they differ at most in distillation."""

        def essence(settings: Settings) -> tuple[object, object]:
            recipe = settings.recipe.model_dump(exclude={"taught_sentences", "taught_epochs"})
            return settings.model_dump(exclude={"preset", "overrides"}), recipe

        return essence(self) == essence(other)

    @property
    def is_from_words(self) -> bool:
        """Whether the parser reads only the text, as for a corpus with no source graphs."""
        return self.method == DIRECT_METHOD and not self.recipe.read_source
