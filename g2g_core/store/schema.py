"""The database as a whole: its format, migrating it, copying it, and checking it."""

from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter

from sqlalchemy import JSON, MetaData, exists, func, insert, inspect, select, text

from g2g_core.graphs.errors import G2GError
from g2g_core.store.database import Database, Transaction
from g2g_core.store.records import OF_LABELS
from g2g_core.store.tables import accounts, bulk_changes, metadata, predictions, revisions, rounds, sentences
from g2g_core.store.token_hashes import mismatches

FORMAT = 4  # the newest migration
_ROWS_AT_A_TIME = 2000
_OF_ACCOUNTS = ("accounts", "sessions", "attempts", "claims")


def stored_format(database: Database, transaction: Transaction) -> int:
    """Refuses a format that this version does not know."""
    if not inspect(transaction).has_table("alembic_version"):
        raise G2GError(f"{database.name} holds no project.")
    stored = str(transaction.scalar(text("SELECT version_num FROM alembic_version")))
    if not stored.isdecimal() or int(stored) > FORMAT:
        raise G2GError(f"{database.name} has format {stored}, from a newer G2G Annotator. Upgrade to open it.")
    return int(stored)


def migrate(transaction: Transaction, to: int = FORMAT) -> None:
    from alembic import command, config  # slow to import, and seldom needed

    settings = config.Config()
    settings.set_main_option("script_location", "g2g_core.store:migrations")
    settings.attributes["connection"] = transaction
    command.upgrade(settings, str(to))


def refuse_unless_empty(database: Database, transaction: Transaction) -> None:
    if inspect(transaction).get_table_names():
        raise G2GError(f"{database.name} is not empty. Give an empty one; nothing was changed.")
    if not database.is_sqlite and (encoding := transaction.scalar(text("SHOW server_encoding"))) != "UTF8":
        raise G2GError(
            f"{database.name} has the encoding {encoding}, which cannot hold every script. "
            "Make one with: createdb --encoding UTF8 --template template0 NAME"
        )


def create(database: Database, transaction: Transaction, to: int = FORMAT) -> None:
    refuse_unless_empty(database, transaction)
    migrate(transaction, to)


def copy(source: Database, target: Database, *, with_accounts: bool = True) -> None:
    """Everything as it is at one moment, in its stored format, into an empty database of either kind."""
    # Accounts are never copied if unwanted: rows that were deleted afterwards would stay readable in the file.
    left_out = ("alembic_version", *(() if with_accounts else _OF_ACCOUNTS))
    with source.reading() as reading, target.writing() as writing:
        create(target, writing, stored_format(source, reading))
        found = MetaData()
        found.reflect(writing, only=lambda name, _: name not in left_out)
        for table in found.sorted_tables:
            for column in table.c:
                if isinstance(column.type, JSON):
                    column.type = JSON(none_as_null=column.nullable is True)
            rows = reading.execute(select(table).order_by(*table.primary_key).execution_options(stream_results=True))
            for part in rows.mappings().partitions(_ROWS_AT_A_TIME):
                writing.execute(insert(table), [dict(row) for row in part])
            if not target.is_sqlite and "id" in table.c:
                sequence = func.pg_get_serial_sequence(table.name, "id")
                writing.execute(select(func.setval(sequence, func.coalesce(func.max(table.c.id), 0) + 1, False)))


def has_accounts(database: Database) -> bool:
    """It works on a database of any format."""
    with database.reading() as transaction:
        return inspect(transaction).has_table(accounts.name) and bool(transaction.scalar(select(accounts.c.name)))


def has_private_versions(database: Database) -> bool:
    """It works on a database of any format."""
    with database.reading() as transaction:
        is_possible = inspect(transaction).has_table(accounts.name)  # both came with format 2
        return is_possible and bool(transaction.scalar(select(revisions.c.id).where(revisions.c.private).limit(1)))


def faults(database: Database, transaction: Transaction) -> Iterator[str]:
    """Damage to the file, and rows that do not fit together."""
    if database.is_sqlite:
        yield from (line for line in transaction.scalars(text("PRAGMA integrity_check(20)")) if line != "ok")
    for key in (key for table in metadata.sorted_tables for key in table.foreign_keys):
        other = key.column.table.alias()
        loose = key.parent.is_not(None), ~exists().where(other.c[key.column.name] == key.parent)
        if count := transaction.scalar(select(func.count()).select_from(key.parent.table).where(*loose)):
            yield f"{count} rows of {key.parent.table.name} refer to missing rows of {key.column.table.name}"
    own = sentences.c
    counted = revisions.c.sentence_id == own.id, ~revisions.c.refused, ~revisions.c.private
    # A change of labels only leaves a line in the history.
    of_labels = exists().where(bulk_changes.c.id == revisions.c.change_id, bulk_changes.c.kind.in_(OF_LABELS))
    newest = select(func.max(revisions.c.id)).where(*counted, ~of_labels).scalar_subquery()
    has_graph = exists().where(predictions.c.sentence_id == own.id, predictions.c.round_id == own.round_id)
    is_published = exists().where(rounds.c.id == own.round_id, rounds.c.state == "published")
    for cause, conditions in {
        "do not show their newest revision": [own.revision_id.is_distinct_from(newest)],
        "are both retired and in the corpus": [own.in_corpus, own.status == "retired"],
        "have no graph": [own.in_corpus, own.revision_id.is_(None), ~has_graph],
        "show a round that is not published": [own.in_corpus, own.revision_id.is_(None), ~is_published],
    }.items():
        if ids := list(transaction.scalars(select(own.id).where(*conditions).order_by(own.id))):
            yield f"{len(ids)} sentences {cause}, the first being sentence {ids[0]}"
    for kind, found in groupby(mismatches(transaction), itemgetter(0)):
        ids = sorted({number for _, number in found})
        yield f"{len(ids)} sentences have {kind} that was made for other words, the first being sentence {ids[0]}"
