"""A project's folder: opening its database in today's format, packing it, and keeping its saved parsers in step."""

import os
import time
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from g2g_core.formats.scratch import contents, scratch_in, sweep
from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.renames import Renamings
from g2g_core.models.renamed_labels import has_renamings, write_renamings
from g2g_core.project.outputs import refuse_in_project
from g2g_core.project.paths import DATABASE_FILE, URL_FILE, is_project
from g2g_core.store import rounds, schema
from g2g_core.store.database import Database, Transaction
from g2g_core.store.renames import RenameLog

_BEHIND = "behind-on-renames"
_PRIVATE = 0o600  # for files that hold passwords or their hashes


def database_in(folder: Path) -> Database:
    """Open it without migrating it."""
    if not is_project(folder):
        raise G2GError(f"{folder} is not a project. Make one with: g2g init PROJECT SOURCE")
    if (folder / URL_FILE).is_file():
        return Database((folder / URL_FILE).read_text("utf-8-sig"))
    return Database(folder / DATABASE_FILE)


def open_database(folder: Path) -> Database:
    """A database of an earlier format is backed up, and then migrated."""
    database = database_in(folder)
    for place in (folder, folder / "backups", folder / "models"):
        sweep(place)
    if _format_of(database) < schema.FORMAT:
        with FileLock(folder / "upgrade.lock"):
            if (stored := _format_of(database)) < schema.FORMAT:
                pack(database, folder / "backups" / f"format-{stored}-{time.strftime('%Y%m%d-%H%M%S')}.zip")
                with database.writing() as transaction:
                    schema.migrate(transaction)
    return database


def _format_of(database: Database) -> int:
    with database.reading() as transaction:
        return schema.stored_format(database, transaction)


def pack(
    database: Database, backup: Path, files: Iterable[tuple[Path, str]] = (), *, with_accounts: bool = True
) -> None:
    """A zip of the database as a SQLite file, and of these files under these names. It appears whole or not at all."""
    backup.parent.mkdir(parents=True, exist_ok=True)
    with scratch_in(backup.parent) as scratch:
        copy, partial = scratch / DATABASE_FILE, scratch / "backup.zip"
        with closing(Database(copy)) as target:
            schema.copy(database, target, with_accounts=with_accounts)
        with partial.open("wb") as stream:
            with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
                archive.write(copy, DATABASE_FILE)
                for path, name in files:
                    with suppress(FileNotFoundError):  # a round has pruned it meanwhile
                        archive.write(path, name)
            stream.flush()
            os.fsync(stream.fileno())
        partial.chmod(_PRIVATE)
        partial.replace(backup)


@contextmanager
def new_database(folder: Path, url: str | None) -> Iterator[Database]:
    """An empty database, to be filled in one transaction. The folder is a project only once that is done."""
    # A URL file alone is what a killed import leaves; `schema.create` refuses the database if it has been filled.
    left_over = {URL_FILE} if url and _holds_only(folder, url) else set()
    if folder.exists() and (folder.is_file() or {path.name for path in contents(folder)} - left_over):
        raise G2GError(f"{folder} already exists. Choose another name; nothing was changed.")
    refuse_in_project(folder.resolve().parent)
    folder.parent.mkdir(parents=True, exist_ok=True)
    if url:
        with closing(Database(url)) as database:
            with database.reading() as transaction:
                schema.refuse_unless_empty(database, transaction)
            folder.mkdir(exist_ok=True)
            (folder / URL_FILE).touch(mode=_PRIVATE)
            (folder / URL_FILE).write_text(url, "utf-8")
            try:
                yield database
            except Exception:  # its transaction was rolled back, so the folder is free for another try
                (folder / URL_FILE).unlink()
                raise
        return
    with scratch_in(folder.parent) as scratch:
        with closing(Database(scratch / DATABASE_FILE)) as database:
            yield database
        folder.mkdir(exist_ok=True)
        (scratch / DATABASE_FILE).chmod(_PRIVATE)
        (scratch / DATABASE_FILE).rename(folder / DATABASE_FILE)


def _holds_only(folder: Path, url: str) -> bool:
    return (folder / URL_FILE).is_file() and (folder / URL_FILE).read_text("utf-8") in (url, "")


def round_folder(project_folder: Path, round_id: int) -> Path:
    return project_folder / "models" / f"round-{round_id}"


def mark_as_behind(project_folder: Path) -> None:
    """Note that the saved parsers may not know of a label's rename. Call it before the rename's commit.

    Their folders are outside the database's transactions. If the process is killed after the commit, the mark tells the
    next one to `catch_up`.
    """
    if (project_folder / "models").is_dir():
        (project_folder / "models" / _BEHIND).touch()


def is_behind(converter: Path) -> bool:
    return (converter.resolve().parent / _BEHIND).exists()


def catch_up(database: Database, project_folder: Path) -> None:
    """Write the renames into each round's folder that lacks them. A backup has no mark, so look at the folders."""
    mark = project_folder / "models" / _BEHIND
    with database.reading() as transaction:
        if not (mark.exists() or _outdated(transaction, project_folder)):
            return
    with database.writing() as transaction:  # so that no rename comes between
        for folder, renamings in _outdated(transaction, project_folder).items():
            write_renamings(folder, renamings)
        mark.unlink(missing_ok=True)


def _outdated(transaction: Transaction, project_folder: Path) -> dict[Path, Renamings]:
    log = RenameLog(transaction)
    wanted = {round_folder(project_folder, one.id): log.since(one.started) for one in rounds.all_rounds(transaction)}
    return {folder: own for folder, own in wanted.items() if folder.is_dir() and not has_renamings(folder, own)}
