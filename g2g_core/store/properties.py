"""What a project has just one of. Each is declared here, with its type and its default."""

import uuid
from typing import Generic, TypeVar

from pydantic import BaseModel, TypeAdapter
from sqlalchemy import delete, insert, select

from g2g_core.active.plan import Plan
from g2g_core.graphs.guideline import Guideline
from g2g_core.graphs.prediction import Start
from g2g_core.graphs.renames import Renaming
from g2g_core.graphs.sentence import Format, Layer
from g2g_core.models.config import Settings
from g2g_core.store.database import Transaction
from g2g_core.store.tables import properties

Value = TypeVar("Value")


class Property(Generic[Value]):
    def __init__(self, key: str, kind: type[Value], default: Value | None = None) -> None:
        """One without a default is set when the project is made."""
        self._key, self._adapter, self._default = key, TypeAdapter(kind), default

    def get(self, transaction: Transaction) -> Value:
        stored = transaction.scalar(select(properties.c.value).where(properties.c.key == self._key))
        return self._adapter.validate_python(self._default if stored is None else stored)

    def set(self, transaction: Transaction, value: Value) -> None:
        transaction.execute(delete(properties).where(properties.c.key == self._key))
        stored = self._adapter.dump_python(value, mode="json")
        transaction.execute(insert(properties).values(key=self._key, value=stored))


class About(BaseModel, frozen=True):
    uid: str
    name: str
    description: str
    source_layer: Layer
    target_layer: Layer
    sense_key: str = "Sense"  # see `Layers`
    start: Start | None = None  # of a project that began with nothing to learn from


class Worker(BaseModel, frozen=True):
    machine: str = ""
    seen: float = 0


class Publishing(BaseModel, frozen=True):
    """What the lead has given for every release to state."""

    licence: str = ""
    citation: str = ""


class Parts(BaseModel, frozen=True):
    """What releases have fixed for good."""

    by_sentence: dict[int, str] = {}  # "train", "dev" or "test"
    checked_test: bool = False  # whether the last release's test file had only checked sentences


class Rename(BaseModel, frozen=True):
    change_id: int
    renaming: Renaming
    created: float
    undone: float | None = None


ABOUT = Property("about", About)
GUIDELINE = Property("guideline", Guideline)
SETTINGS = Property("settings", Settings)
PLAN = Property("plan", Plan, Plan())
GOAL = Property("goal", float, 0.0)  # the LF to reach; 0 for none
DOUBLE_SHARE = Property("double_share", float, 0.0)
TRAIN_SPACY = Property("train_spacy", bool, False)
FORMATS = Property("formats", dict[str, Format], {})  # of each source file
SOURCE_PATHS = Property("source_paths", dict[str, str], {})  # where each came from
SOURCE_CHECKSUMS = Property("source_checksums", dict[str, str], {})  # SHA-256 of each, as it was read
PUBLISHING = Property("publishing", Publishing, Publishing())
PARTS = Property("parts", Parts, Parts())
OPINIONS = Property("opinions", dict[str, float], {})  # when each was last replaced
WHOLE_ROUNDS = Property("whole_rounds", list[int], [])  # those that still have all their graphs
RENAMES = Property("renames", list[Rename], [])
SYNCED = Property("synced", list[str], [])  # the git commits at which the last syncs ended
WORKER = Property("worker", Worker, Worker())
SOURCE_VERSION = Property("source_version", str, "")  # see `note_new_source`


def has_senses(transaction: Transaction) -> bool:
    """The guideline's `senses`, without reading the rest of it."""
    query = select(properties.c.value["senses"].as_boolean()).where(properties.c.key == "guideline")
    return bool(transaction.scalar(query))


def note_new_source(transaction: Transaction) -> None:
    """Tell every cache to read the sentences again, since their source or the names of labels have changed."""
    SOURCE_VERSION.set(transaction, uuid.uuid4().hex)
