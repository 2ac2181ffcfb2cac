"""Scratch folders, in which a file is built so that it appears whole or not at all."""

import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

_PREFIX = ".g2g-unfinished-"
_LITTER = (".ds_store", "thumbs.db", "desktop.ini")


@contextmanager
def scratch_in(folder: Path) -> Iterator[Path]:
    """A private folder that is removed afterwards. What a killed process left in `folder` is removed first."""
    sweep(folder)
    with _owning(folder / f"{_PREFIX}{uuid.uuid4().hex}") as scratch:
        # On Windows, mkdir(mode=0o700) sets an owner-only ACL, which the files made here would keep for good.
        scratch.mkdir()
        scratch.chmod(0o700)
        yield scratch


def contents(folder: Path) -> list[Path]:
    """What a folder holds, apart from the files that macOS and Windows leave in any folder that someone opens."""
    paths = folder.iterdir() if folder.is_dir() else ()
    return [path for path in paths if path.name.lower() not in _LITTER and not path.name.startswith("._")]


def sweep(folder: Path) -> None:
    for lock in folder.glob(f"{_PREFIX}*.lock"):
        if lock.with_suffix("").is_dir():  # until then, its owner may not have taken the lock
            with suppress(Timeout, PermissionError), _owning(lock.with_suffix("")):
                pass


@contextmanager
def _owning(scratch: Path) -> Iterator[Path]:
    """The system frees the lock if its process dies."""
    lock = scratch.with_name(f"{scratch.name}.lock")
    owner = FileLock(lock).acquire(blocking=False)
    try:
        with owner:
            try:
                yield scratch
            finally:
                shutil.rmtree(scratch, ignore_errors=True)
    finally:
        lock.unlink(missing_ok=True)
