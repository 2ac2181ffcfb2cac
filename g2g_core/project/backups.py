"""Back a project up, restore it into either kind of database, and check it."""

import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import BinaryIO

from g2g_core.formats.scratch import scratch_in
from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.validation import violations
from g2g_core.models.converter_folder import load_committee
from g2g_core.project.double_share import end_double_annotation
from g2g_core.project.outputs import refuse_in_project
from g2g_core.project.paths import DATABASE_FILE
from g2g_core.project.project import Project
from g2g_core.project.storage import new_database, pack
from g2g_core.store import rounds, rule_sets, schema, sentences
from g2g_core.store.database import Database


def back_up(project: Project, backup: Path) -> None:
    """People may go on working meanwhile. Vectors are left out, since they are computed again when needed."""
    refuse_in_project(backup)
    if backup.exists():
        raise G2GError(f"{backup} already exists. Choose another name; nothing was changed.")
    _pack(project, backup, with_accounts=True)


def _pack(project: Project, backup: Path, *, with_accounts: bool) -> None:
    project.require("lead")
    models = sorted(path for path in project.folder.glob("models/round-*/**/*") if path.is_file())
    named = [(path, path.relative_to(project.folder).as_posix()) for path in models]
    pack(project.database, backup, named, with_accounts=with_accounts)


def backup_to_download(project: Project) -> bytes:
    """Without the accounts: the hashes of people's passwords do not leave the server."""
    with scratch_in(project.folder) as scratch:
        _pack(project, scratch / "backup.zip", with_accounts=False)
        return (scratch / "backup.zip").read_bytes()


def restore(backup: Path, folder: Path, url: str | None = None) -> None:
    """Into a new folder, in the format in which it was stored."""
    refuse_in_project(folder.resolve().parent)
    with _unpacked(backup, str(backup), folder) as source, new_database(folder, url) as target:
        schema.copy(source, target)
        is_stranded = not schema.has_accounts(source) and schema.has_private_versions(source)
    if is_stranded:
        _go_on_alone(folder)


def restore_without_accounts(backup: BinaryIO, name: str, folder: Path) -> bool:
    """Gives whether the backup had accounts."""
    with _unpacked(backup, name, folder) as source, new_database(folder, None) as target:
        schema.copy(source, target, with_accounts=False)
        had_accounts = schema.has_accounts(source)
    _go_on_alone(folder)
    return had_accounts


def _go_on_alone(folder: Path) -> None:
    """With no accounts, no second annotator can come. So the versions that waited for one become the project's."""
    with closing(Project(folder).database) as database, database.writing() as transaction:
        end_double_annotation(transaction)


@contextmanager
def _unpacked(backup: Path | BinaryIO, name: str, folder: Path) -> Iterator[Database]:
    """Give the backup's database. If the block ends well, move the backup's parsers into `folder`."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with scratch_in(folder.parent) as scratch:
        try:
            with zipfile.ZipFile(backup) as archive:
                models = [member for member in archive.namelist() if member.startswith("models/")]
                archive.extractall(scratch, [DATABASE_FILE, *models])
        except (zipfile.BadZipFile, zlib.error, KeyError, EOFError, RuntimeError) as error:  # the last: it is encrypted
            raise G2GError(f"{name} is not a backup of a project, or it is damaged.") from error
        with closing(Database(scratch / DATABASE_FILE)) as source:
            source.name = name
            yield source
        if models:
            shutil.move(scratch / "models", folder / "models")


def faults(project: Project) -> Iterator[str]:
    """For `g2g check`: damage to what cannot be computed again."""
    with project.database.reading() as transaction:
        yield from schema.faults(project.database, transaction)
        rules = rule_sets.in_force(transaction)
        for stored in sentences.by_ids(transaction, sentences.versions(transaction)):
            try:
                entry = project.shown(stored, rules)
            except G2GError as error:
                yield f"sentence {stored.id} cannot be read: {error}"
                continue
            if stored.token_hash != project.imported_pair(stored.conllu).sentence.token_hash:
                yield f"sentence {stored.id} has other words than its graphs were made for"
            nodes = len(entry.pair.sentence.words) + len(entry.pair.sentence.empty_nodes)
            if any(max(arc[:2]) > nodes for arc in entry.pair.target):
                yield f"sentence {stored.id} has an arc to a word that it lacks"


def notes(project: Project) -> Iterator[str]:
    """For `g2g check`: what is amiss, but loses no work."""
    with project.database.reading() as transaction:
        shown = rounds.newest_published(transaction)
    if shown:
        try:
            load_committee(project.model_folder(shown), project.vector_cache)
        except G2GError as error:
            yield f"The parsers of round {shown} do not load, so the next round will train from scratch. {error}"
    guideline = project.guideline
    if broken := sum(bool(violations(entry.pair, guideline)) for entry in project.parallel_set()):
        yield f"{broken} accepted sentences break the guideline."
