"""An open project: its folder and database, who is acting in it, and its sentences."""

import copy
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from g2g_core.active.plan import Plan
from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.graph import Graph
from g2g_core.graphs.guideline import Guideline
from g2g_core.graphs.lexicon import Lexicon
from g2g_core.graphs.pair import Layers, Pair
from g2g_core.models.config import Settings
from g2g_core.patterns.rule_set import RuleSet
from g2g_core.project import layers, storage
from g2g_core.project.layers import Entry
from g2g_core.project.people import Person, owner
from g2g_core.project.round_record import Report
from g2g_core.project.storage import open_database
from g2g_core.store import lexicons, properties, rounds, rule_sets, sentences
from g2g_core.store.accounts import Role
from g2g_core.store.database import Transaction
from g2g_core.store.records import Revision, StoredSentence
from g2g_core.store.renames import renamed_since_round

_LONGEST_NAME = 100


class Project:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        self.database = open_database(self.folder)
        self.vector_cache = self.folder / "vectors"
        self.person = owner()
        self._identify: Callable[[], Person | None] | None = None
        self._reports: dict[object, Report] = {}
        with self.database.reading() as transaction:
            about = properties.ABOUT.get(transaction)
        self.uid = about.uid
        self.layers = Layers(about.source_layer, about.target_layer)
        self.follow_guideline()
        self.start = about.start
        storage.catch_up(self.database, self.folder)

    def follow_guideline(self) -> None:
        """Give the target senses, if the guideline has gained them since the project was opened."""
        if self.layers.target == "graph" and not self.layers.senses:
            with self.database.reading() as transaction:
                if properties.has_senses(transaction):
                    self.layers = replace(
                        self.layers, senses=True, sense_key=properties.ABOUT.get(transaction).sense_key
                    )

    def acting_as(self, person: Person, identify: Callable[[], Person | None] | None = None) -> "Project":
        """The same project, with this person's rights. `identify` checks their sign-in again before each change."""
        self.follow_guideline()
        view = copy.copy(self)
        view.person, view._identify = person, identify
        return view

    def close(self) -> None:
        self.database.close()

    def require(self, role: Role) -> None:
        person = self._identify() if self._identify else self.person
        if not person:
            raise G2GError("You are no longer signed in. Nothing was changed.")
        if not person.may(role):
            who = "a lead" if role == "lead" else "an adjudicator or a lead"
            raise G2GError(f"Only {who} may do that. Nothing was changed.")

    def report(self, round_id: int | None) -> Report:
        """Empty for a round that did not finish. The first conversion's has at most an error model."""
        with self.database.reading() as transaction:
            renamed = renamed_since_round(transaction, round_id)
            if (key := (round_id, renamed.steps)) not in self._reports:
                if not (stored := rounds.report(transaction, round_id)):
                    return Report()
                self._reports[key] = Report.model_validate(stored).renamed(renamed)
        return self._reports[key]

    @property
    def name(self) -> str:
        with self.database.reading() as transaction:
            return properties.ABOUT.get(transaction).name

    @property
    def description(self) -> str:
        with self.database.reading() as transaction:
            return properties.ABOUT.get(transaction).description

    @property
    def plan(self) -> Plan:
        with self.database.reading() as transaction:
            return properties.PLAN.get(transaction)

    def model_folder(self, round_id: int) -> Path:
        return storage.round_folder(self.folder, round_id)

    @property
    def guideline(self) -> Guideline:
        with self.database.reading() as transaction:
            return properties.GUIDELINE.get(transaction)

    @property
    def lexicon(self) -> Lexicon:
        """Cheap to ask for: it is read again only after a change."""
        with self.database.reading() as transaction:
            return lexicons.current(transaction)

    @property
    def rules(self) -> RuleSet:
        with self.database.reading() as transaction:
            return rule_sets.in_force(transaction)

    @property
    def settings(self) -> Settings:
        with self.database.reading() as transaction:
            return properties.SETTINGS.get(transaction)

    def set_settings(self, settings: Settings) -> None:
        self.require("lead")
        with self.database.writing() as transaction:
            properties.SETTINGS.set(transaction, settings)

    def imported_pair(self, text: str) -> Pair:
        return layers.imported_pair(self.layers, text)

    def pair_at(self, stored: StoredSentence, revision: Revision | None) -> Pair:
        return layers.pair_at(self.layers, stored, revision)

    def shown(
        self, stored: StoredSentence, rules: RuleSet, *, predicted: Graph | None = None, same_words: Pair | None = None
    ) -> Entry:
        """See `layers.shown`."""
        return layers.shown(self.layers, stored, rules, predicted=predicted, same_words=same_words)

    def each_entry(self, stored_sentences: Iterable[StoredSentence], rules: RuleSet | None = None) -> Iterator[Entry]:
        """Each as it is shown, by default under the project's rules."""
        for stored in stored_sentences:
            yield self.shown(stored, rules := rules or self.rules)

    def entries(self, stored_sentences: Iterable[StoredSentence], rules: RuleSet | None = None) -> list[Entry]:
        return list(self.each_entry(stored_sentences, rules))

    def entry(self, transaction: Transaction, sentence_id: int) -> Entry:
        stored = sentences.by_ids(transaction, [sentence_id] if 0 < sentence_id < 2**31 else [])
        if not (found := self.entries(stored, rules=rule_sets.in_force(transaction))):
            raise G2GError(f"This project has no sentence {sentence_id}.")
        return found[0]

    def parallel_set(self) -> list[Entry]:
        with self.database.reading() as transaction:
            return self.entries(sentences.parallel_set(transaction))


def checked_name(name: str) -> str:
    name = unicodedata.normalize("NFC", " ".join(name.replace("\0", "").split()))
    if len(name) > _LONGEST_NAME or not any(map(str.isalnum, name)):
        raise G2GError(f"A project's name needs a letter or a digit, and has at most {_LONGEST_NAME} characters.")
    return name


def rename(project: Project, name: str, description: str) -> None:
    """The folder and the links to the project stay as they are."""
    project.require("lead")
    new = {"name": checked_name(name), "description": description.replace("\0", "").strip()}
    with project.database.writing() as transaction:
        properties.ABOUT.set(transaction, properties.ABOUT.get(transaction).model_copy(update=new))
