"""What a project records about each language model that it has asked. The answers are among the opinions."""

from pydantic import BaseModel

from g2g_core.store.database import Transaction
from g2g_core.store.properties import Property

LEAST_IN_TRIAL = 10  # sentences
# The trial's parsers have had to do without some sentences, so they are a little worse than the round's.
_HANDICAP = 1.0


class Trial(BaseModel, frozen=True):
    """A model's answers about decided sentences, scored as LF without root arcs."""

    sentences: int  # for which it gave an answer that could be used
    before: float = 0  # the drafts' score
    after: float = 0
    interval: tuple[float, float] = (0, 0)  # 95%, of `after`
    gain: tuple[float, float] = (0, 0)  # likewise, of the difference

    @property
    def passed(self) -> bool:
        return self.sentences >= LEAST_IN_TRIAL and self.gain[0] > _HANDICAP

    @property
    def summary(self) -> str:
        if self.sentences < LEAST_IN_TRIAL:
            return f"It gave a usable answer for {self.sentences} of the trial's sentences, which is too few to judge."
        before, after, (low, high) = f"{self.before:.0f}", f"{self.after:.0f}", self.interval
        change = f"{'raised' if self.after > self.before else 'lowered'} the score from {before} to {after}"
        said = f"left the score at {after}" if before == after else change
        verdict = "" if self.passed else " That is no clear gain."
        return f"On {self.sentences:,} of your sentences it {said} ({low:.0f}–{high:.0f}).{verdict}"


class LanguageModel(BaseModel, frozen=True):
    address: str = ""  # of its server; empty if its answers came in files
    is_on: bool = True
    trial: Trial | None = None
    tokens: int = 0  # sent and received, in all runs
    dropped: dict[str, int] = {}  # answers, by their fault
    unknown_labels: dict[str, int] = {}  # how often it used each
    explanations: int = 0  # how many more times reviewers may ask it why

    @property
    def counts(self) -> bool:
        """Whether rounds hear it."""
        return self.is_on and self.trial is not None and self.trial.passed

    def verdict(self, name: str) -> str:
        if self.trial is None:
            return f"{name} has not answered the trial, so its answers change nothing until it has."
        if self.trial.passed:
            return f"{name} passed its trial. {self.trial.summary}"
        return f"{name} did not pass its trial, so its answers change nothing. {self.trial.summary}"


_ALL = Property("language_models", dict[str, LanguageModel], {})


def by_name(transaction: Transaction) -> dict[str, LanguageModel]:
    return _ALL.get(transaction)


def get(transaction: Transaction, name: str) -> LanguageModel:
    """A blank record for a new one."""
    return by_name(transaction).get(name, LanguageModel())


def change(transaction: Transaction, name: str, **fields: object) -> None:
    _ALL.set(transaction, by_name(transaction) | {name: get(transaction, name).model_copy(update=fields)})


def remove(transaction: Transaction, name: str) -> None:
    _ALL.set(transaction, {other: one for other, one in by_name(transaction).items() if other != name})
