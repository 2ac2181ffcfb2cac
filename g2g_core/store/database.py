"""Opening the database, and its transactions."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, create_engine, delete, event, insert, select, text
from sqlalchemy.exc import DBAPIError, IntegrityError

from g2g_core.graphs.errors import G2GError
from g2g_core.store import tables

FORMAT = "1"  # the newest migration
Transaction = Connection
_WAIT_SECONDS = 60


class Database:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._engine = create_engine(
            URL.create("sqlite", database=str(path)),
            connect_args={"timeout": _WAIT_SECONDS},
            json_serializer=partial(json.dumps, ensure_ascii=False, separators=(",", ":")),
        )
        event.listen(self._engine, "connect", _configure)

    @classmethod
    def create(cls, path: Path) -> "Database":
        from alembic import command, config  # slow to import, and seldom needed

        database = cls(path)
        settings = config.Config()
        settings.set_main_option("script_location", "g2g_core.store:migrations")
        with database.writing() as transaction:
            settings.attributes["connection"] = transaction
            command.upgrade(settings, "head")
        return database

    @classmethod
    def open(cls, path: Path) -> "Database":
        database = cls(path)
        with database.reading() as transaction:
            stored = transaction.scalar(text("SELECT version_num FROM alembic_version"))
        if stored != FORMAT:
            database.close()
            raise G2GError(f"{path} has format {stored}, from a newer G2G Annotator. Upgrade to open it.")
        return database

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Transaction]:
        try:
            with self._engine.begin() as connection:
                connection.exec_driver_sql(begin)
                yield connection
        except IntegrityError:
            raise
        except DBAPIError as error:
            raise G2GError(f"{self._path}: {error.orig}. Nothing was changed.") from error

    def reading(self) -> AbstractContextManager[Transaction]:
        """One consistent view, whatever is written meanwhile."""
        return self._transaction("BEGIN")

    def writing(self) -> AbstractContextManager[Transaction]:
        """All or nothing. Writers take turns, so what is read inside still holds at the commit."""
        return self._transaction("BEGIN IMMEDIATE")


def _configure(connection: sqlite3.Connection, _record: object) -> None:
    connection.isolation_level = None  # the driver would begin transactions late, and not for a migration
    connection.execute("PRAGMA journal_mode = WAL")
    connection.execute("PRAGMA synchronous = FULL")  # a confirmed save outlives a power cut
    connection.execute("PRAGMA foreign_keys = ON")


def get_property(transaction: Transaction, key: str) -> Any:
    return transaction.scalar(select(tables.properties.c.value).where(tables.properties.c.key == key))


def set_property(transaction: Transaction, key: str, value: object) -> None:
    transaction.execute(delete(tables.properties).where(tables.properties.c.key == key))
    transaction.execute(insert(tables.properties).values(key=key, value=value))
