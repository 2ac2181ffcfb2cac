"""A lead's settings for the review: the queue's strategy and focus, spot review, and automatic rounds."""

from collections.abc import Callable
from typing import Literal

from pydantic import BaseModel, Field

StrategyName = Literal["default", "uncertainty", "disagreement", "label-agreement", "random"]
Aim = Literal["teach", "clean"]


class Plan(BaseModel, frozen=True):
    strategy: StrategyName = "default"
    aim: Aim = "teach"
    labels: tuple[str, ...] = ()  # to focus on
    documents: tuple[str, ...] = ()
    spot: bool = False  # annotators settle only the doubtful words
    self_training: bool = False
    auto_after: int = Field(default=0, ge=0)  # a round starts after so many accepted sentences; 0 for never

    def renamed(self, name: Callable[[str], str]) -> "Plan":
        return self.model_copy(update={"labels": tuple(dict.fromkeys(filter(None, map(name, self.labels))))})

    @property
    def focus(self) -> str:
        return ", ".join((*self.labels, *self.documents))

    def describe(self, *, has_doubts: bool = True, is_spent: bool = False) -> str:
        """`is_spent` says that no sentence is left in the focus."""
        order = {
            "default": "Most doubtful first",
            "uncertainty": "Least certain first",
            "disagreement": "Most disputed first",
            "label-agreement": "Least agreed labels first",
            "random": "In random order",
        }[self.strategy]
        order = order if has_doubts or self.strategy == "random" else "A varied sample first"
        if is_spent:
            return f"The focus on {self.focus} has run out. {order}"
        return f"{order}, with a focus on {self.focus}" if self.focus else order
