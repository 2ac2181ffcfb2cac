"""A project folder, and the current state of its sentences.

What a project is called. Its folder and its links stay as they are.
"""

import copy
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from g2g_core.active.plan import Plan
from g2g_core.graphs.document import Document, to_document
from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.guideline import Guideline
from g2g_core.graphs.pair import Layers, Pair
from g2g_core.models.config import Settings
from g2g_core.patterns.rule_set import Ruled, RuleSet
from g2g_core.project import layers, storage
from g2g_core.project.people import Person, owner
from g2g_core.project.provenance import Provenance, provenance_of
from g2g_core.project.round_record import Report
from g2g_core.project.storage import open_database
from g2g_core.store import properties, rounds, rule_sets, sentences
from g2g_core.store.accounts import Role
from g2g_core.store.database import Transaction
from g2g_core.store.records import TRAINED_ON, Revision, StoredSentence
from g2g_core.store.renames import renamed_since_round


@dataclass(frozen=True, slots=True)
class Entry:
    """A sentence as it stands now; see `layering`."""

    stored: StoredSentence
    pair: Pair
    ruled: Ruled | None = None
    rules_version: int = 0

    @property
    def id(self) -> int:
        return self.stored.id

    @property
    def name(self) -> str:
        return self.stored.name or f"sentence {self.id}"

    @property
    def revision_id(self) -> int | None:
        return self.stored.revision.id if self.stored.revision else None

    @property
    def author(self) -> str:
        return self.stored.revision.author if self.stored.revision else ""

    @property
    def settled(self) -> tuple[int, ...]:
        """The words that a person has checked, in a sentence that nobody has read whole."""
        return (self.stored.revision.settled if self.stored.revision else None) or ()

    @property
    def fixed_words(self) -> Collection[int]:
        """Those that keep their arcs whatever rounds and rules make: settled or rewritten."""
        return (*self.settled, *self.stored.revision.held) if self.stored.revision else ()

    @property
    def accepted(self) -> bool:
        return self.stored.status in TRAINED_ON

    @property
    def provenance(self) -> list[Provenance]:
        """Who decided each word's arcs."""
        return provenance_of(self.stored, self.pair.sentence.size, self.ruled)

    @property
    def source_version(self) -> str:
        """Of the source's text that it is shown with."""
        return layers.source_of(self.stored, self.stored.revision).source_version

    @property
    def document(self) -> Document:
        return to_document(self.pair, self.source_version, self.rules_version)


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
        self.start = about.start
        storage.catch_up(self.database, self.folder)

    def acting_as(self, person: Person, identify: Callable[[], Person | None] | None = None) -> "Project":
        """The same project, with what this person may do. `identify` tells who their sign-in is good for by now."""
        view = copy.copy(self)
        view.person, view._identify = person, identify
        return view

    def require(self, role: Role) -> None:
        person = self._identify() if self._identify else self.person
        if not person:
            raise G2GError("You are no longer signed in. Nothing was changed.")
        if not person.may(role):
            who = "a lead" if role == "lead" else "an adjudicator or a lead"
            raise G2GError(f"Only {who} may do that. Nothing was changed.")

    def report(self, round_id: int | None) -> Report:
        """An empty one for a round that did not finish. That of the drafts has at most their error model."""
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

    def each_entry(
        self, stored_sentences: Iterable[StoredSentence], known: Mapping[int, Pair] = {}, rules: RuleSet | None = None
    ) -> Iterator[Entry]:
        """`known` has pairs whose words are still right, which spares parsing them again. `rules` replace its own."""
        in_force = cache(lambda: rules or self.rules)
        for stored in stored_sentences:
            pair, revision, ruled = layers.layered(self.layers, stored, in_force, known.get(stored.id))
            renumbered = stored if revision is stored.revision else stored._replace(revision=revision)
            yield Entry(renumbered, pair, ruled, in_force().version)

    def entries(
        self, stored_sentences: Iterable[StoredSentence], known: Mapping[int, Pair] = {}, rules: RuleSet | None = None
    ) -> list[Entry]:
        return list(self.each_entry(stored_sentences, known, rules))

    def entry(self, transaction: Transaction, sentence_id: int) -> Entry:
        stored = sentences.by_ids(transaction, [sentence_id] if 0 < sentence_id < 2**31 else [])
        if not (found := self.entries(stored, rules=rule_sets.in_force(transaction))):
            raise G2GError(f"This project has no sentence {sentence_id}.")
        return found[0]

    def parallel_set(self) -> list[Entry]:
        with self.database.reading() as transaction:
            return self.entries(sentences.parallel_set(transaction))


_LONGEST_NAME = 100


def checked_name(name: str) -> str:
    name = unicodedata.normalize("NFC", " ".join(name.replace("\0", "").split()))
    if len(name) > _LONGEST_NAME or not any(map(str.isalnum, name)):
        raise G2GError(f"A project's name needs a letter or a digit, and has at most {_LONGEST_NAME} characters.")
    return name


def rename(project: Project, name: str, description: str) -> None:
    project.require("lead")
    new = {"name": checked_name(name), "description": description.replace("\0", "").strip()}
    with project.database.writing() as transaction:
        properties.ABOUT.set(transaction, properties.ABOUT.get(transaction).model_copy(update=new))
