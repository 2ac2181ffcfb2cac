"""The file in a converter's folder that lists the labels renamed since training, so that a rename rewrites no model."""

from pathlib import Path

from pydantic import TypeAdapter

from g2g_core.formats.scratch import scratch_in
from g2g_core.graphs.renames import Renaming, Renamings

RENAMED_FILE = "renamed.json"
_STEPS = TypeAdapter(tuple[Renaming, ...])


def read_renamings(folder: Path) -> Renamings:
    path = folder / RENAMED_FILE
    return Renamings(_STEPS.validate_json(path.read_bytes()) if path.exists() else ())


def has_renamings(folder: Path, renamings: Renamings) -> bool:
    """Whether the folder lists exactly these."""
    path = folder / RENAMED_FILE
    return path.read_bytes() == _STEPS.dump_json(renamings.steps) if path.exists() else not renamings


def write_renamings(folder: Path, renamings: Renamings) -> None:
    if not renamings:
        (folder / RENAMED_FILE).unlink(missing_ok=True)
        return
    with scratch_in(folder.parent) as scratch:
        (scratch / RENAMED_FILE).write_bytes(_STEPS.dump_json(renamings.steps))
        (scratch / RENAMED_FILE).replace(folder / RENAMED_FILE)
