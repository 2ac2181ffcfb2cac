"""Stores a language model's answers as its opinion, and lets a lead switch the model off."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.prediction import Answer
from g2g_core.graphs.sentence import Sentence
from g2g_core.llm.replies import Asked, Line, most_used, read_answers
from g2g_core.models.kinds import KINDS
from g2g_core.project.project import Project
from g2g_core.rounds.opinions import SPACY
from g2g_core.store import language_models, opinions, properties, rounds, sentences
from g2g_core.store.database import Transaction
from g2g_core.store.language_models import LanguageModel
from g2g_core.store.questions import Question
from g2g_core.store.renames import RenameLog

_LONGEST_NAME = 200


@dataclass
class Taken:
    """What some replies came to."""

    answers: dict[int, Answer] = field(default_factory=dict)  # by sentence
    words: dict[int, Sentence] = field(default_factory=dict)  # that each is for
    dropped: Counter[str] = field(default_factory=Counter)
    unknown_labels: Counter[str] = field(default_factory=Counter)


@dataclass
class Tally:
    """The same in figures, over a whole run."""

    trial: int = 0  # answers
    answered: int = 0
    changed: int = 0  # words, outside the trial
    dropped: Counter[str] = field(default_factory=Counter)
    unknown_labels: Counter[str] = field(default_factory=Counter)

    def add(self, taken: Taken) -> None:
        usual = [one for one in taken.answers.values() if one.trial_draft is None]
        self.trial += len(taken.answers) - len(usual)
        self.answered += len(usual)
        self.changed += sum(len(one.changed) for one in usual)
        self.dropped += taken.dropped
        self.unknown_labels += taken.unknown_labels

    @property
    def lines(self) -> list[str]:
        said = (
            f"Answers: {self.answered:,}, which change {self.changed:,} words"
            + f"; {self.trial:,} more for the trial" * bool(self.trial)
        )
        return [f"{said}.", *faults(self.dropped, most_used(self.unknown_labels))]


def faults(dropped: dict[str, int], unknown_labels: dict[str, int]) -> list[str]:
    lines = [f"Dropped: {', '.join(f'{count:,} {fault}' for fault, count in dropped.items())}."] * bool(dropped)
    labels = ", ".join(f"{label} ({count:,})" for label, count in unknown_labels.items())
    return lines + [f"Labels that the guideline lacks, which were not taken: {labels}."] * bool(labels)


def checked_name(project: Project, name: str) -> str:
    name = name.strip()
    if not (name and name.isprintable() and len(name) <= _LONGEST_NAME):
        raise G2GError(f"Give the model's name, on one line of at most {_LONGEST_NAME} characters.")
    with project.database.reading() as transaction:
        parsers = opinions.versions(transaction).keys() - language_models.by_name(transaction).keys()
    if name.upper() in KINDS or name in (SPACY, *parsers):
        raise G2GError(f"{name} is the name of a parser in this project. Give the model another.")
    return name


def take(project: Project, transaction: Transaction, lines: list[Line], asked: Iterable[Question]) -> Taken:
    """Reads answers to these questions, as far as their sentences still have the same words. Nothing is written."""
    by_code, log = {one.code: one for one in asked}, RenameLog(transaction)
    stored = {one.id: one for one in sentences.by_ids(transaction, {one.sentence_id for one in by_code.values()})}
    still_open = {}
    for code, one in by_code.items():
        now, rename = stored.get(one.sentence_id), log.since(one.labelled)
        if now and now.token_hash == one.token_hash and now.status != "retired":
            pair = project.imported_pair(now.conllu).with_target(rename.graph(one.draft.graph))
            still_open[code] = Asked(pair, one.words, rename)
    reading = read_answers(lines, still_open, properties.GUIDELINE.get(transaction))
    taken = Taken(dropped=Counter(reading.dropped.values()), unknown_labels=reading.unknown_labels)
    for code, answer in reading.answers.items():
        question, pair = by_code[code], still_open[code].pair
        taken.answers[question.sentence_id] = replace(answer, trial_draft=pair.target if question.trial_round else None)
        taken.words[question.sentence_id] = pair.sentence
    return taken


def store(transaction: Transaction, name: str, taken: Taken) -> None:
    before = language_models.get(transaction, name)
    opinions.add_answers(transaction, name, taken.answers, taken.words)
    language_models.change(
        transaction,
        name,
        dropped=dict(Counter(before.dropped) + taken.dropped),
        unknown_labels=most_used(Counter(before.unknown_labels) + taken.unknown_labels),
    )


class Standing(NamedTuple):
    """A model as the lead sees it."""

    name: str
    model: LanguageModel
    answers: int  # the trial's included
    awaits_round: bool  # the graphs that are shown are not yet what its answers and its switch would make them

    @property
    def lines(self) -> list[str]:
        model = self.model
        used = f" {model.tokens:,} tokens were used at {model.address}." * bool(model.address)
        state = f"It has answered {self.answers:,} sentences.{used}{' It is switched off.' * (not model.is_on)}"
        return [model.verdict(self.name), state, *faults(model.dropped, model.unknown_labels)]


def models_of(project: Project) -> list[Standing]:
    with project.database.reading() as transaction:
        sizes, models = opinions.sizes(transaction), language_models.by_name(transaction)
        records = project.report(rounds.newest_published(transaction)).opinions
    heard = {name: record.sentences for name, record in records.items()}
    return [
        Standing(name, one, sizes.get(name, 0), heard.get(name, 0) != sizes.get(name, 0) * one.counts)
        for name, one in models.items()
    ]


def require_known(known: Collection[str], name: str) -> None:
    if name not in known:
        raise G2GError(f"The project has asked no language model named {name}.")


def switch(project: Project, name: str, *, on: bool) -> str:
    """Its answers are kept either way. Gives a message for the user."""
    project.require("lead")
    with project.database.writing() as transaction:
        require_known(language_models.by_name(transaction), name)
        language_models.change(transaction, name, is_on=on)
    then = "hears it again" if on else "has no trace of it"
    return f"{name} is switched {'on' if on else 'off'}. The next round {then}."
