"""What the user chooses, and the numbers behind each preset."""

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
    ValidationError,
    field_validator,
    model_validator,
)

from g2g_core.graphs.errors import G2GError
from g2g_core.models.kinds import KINDS

Method = str  # the members' names in lower case, joined by "+"
Preset = Literal["fast", "thorough", "paper"]
Freeze = Literal["biaffine", "all"]
Share = Annotated[float, Field(ge=0, lt=1)]
Progress = Callable[[str, float], None]  # the step's name, and how much of it is done (0–1)

DEFAULT_METHOD = "ls+gglt+linear"
PAPER_METHOD = "ls+gglt"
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
    warm_share: PositiveFloat = 0.12  # of the epochs, when going on from an earlier round
    analogy_arcs: NonNegativeInt = 7000  # the most that are compared with a doubtful arc; 0 for no analogy
    induce_constraints: bool = True
    taught_sentences: NonNegativeInt = 0  # of the corpus, which the committee labels for its neural members to learn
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
    def _names_members(cls, method: str) -> str:
        names = method.upper().split("+")
        if len(set(names) & KINDS.keys()) < len(names):
            raise ValueError(f"give one of {', '.join(KINDS).lower()}, or several different ones joined by +")
        return method.lower()

    @property
    def recipe(self) -> Recipe:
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
        """Whether a committee with one can go on from a committee with the other: they differ at most in teaching."""

        def essence(settings: Settings) -> tuple[object, object]:
            recipe = settings.recipe.model_dump(exclude={"taught_sentences", "taught_epochs"})
            return settings.model_dump(exclude={"preset", "overrides"}), recipe

        return essence(self) == essence(other)

    @property
    def is_from_words(self) -> bool:
        """As for a corpus that has no source graphs."""
        return self.method == "dft" and not self.recipe.read_source

    @property
    def is_plain(self) -> bool:
        """The paper's parsers alone are combined as in the paper: no weights, analogy or induced constraints."""
        return all(KINDS[name].is_neural for name in self.members)


def make_settings(**choices: object) -> Settings:
    """Settings from a user's choices. None stands for the default."""
    try:
        settings = Settings.model_validate({name: value for name, value in choices.items() if value is not None})
        fine_tune = settings.recipe.fine_tune
    except ValidationError as error:
        raise G2GError(
            "; ".join(f"{fault['loc'][0]}: {fault['msg'].removeprefix('Value error, ')}" for fault in error.errors())
        ) from error
    for name in settings.members:
        if KINDS[name].needs_fine_tuning and not fine_tune:
            raise G2GError(f"{name} carries over only a fine-tuned encoder, so it needs the preset `paper`.")
    return settings.with_encoder(settings.encoder)
