"""The renames since a converter was trained. They lie in a file beside its parsers, which keep the old names.

A trained committee as a folder of JSON and safetensors.
"""

import json
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from pydantic import BaseModel, TypeAdapter, ValidationError
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from g2g_core.formats.scratch import scratch_in
from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.guideline import Guideline
from g2g_core.graphs.pair import Layers
from g2g_core.graphs.renames import Renaming, Renamings
from g2g_core.models.config import Settings
from g2g_core.models.ensemble import Committee, frozen_encoder
from g2g_core.models.features import Vocabulary
from g2g_core.models.kinds import KINDS
from g2g_core.models.member import IMPOSSIBLE, Batch, ModelConfig, Scores
from g2g_core.models.rescorers.kernel import KernelRescorer
from g2g_core.models.templates import Templates
from g2g_core.models.weights import ANALOGY, Weights

RENAMED_FILE = "renamed.json"
_STEPS = TypeAdapter(tuple[Renaming, ...])


def read_renamings(folder: Path) -> Renamings:
    path = folder / RENAMED_FILE
    return Renamings(_STEPS.validate_json(path.read_bytes()) if path.exists() else ())


def has_renamings(folder: Path, renamings: Renamings) -> bool:
    path = folder / RENAMED_FILE
    return path.read_bytes() == _STEPS.dump_json(renamings.steps) if path.exists() else not renamings


def write_renamings(folder: Path, renamings: Renamings) -> None:
    if not renamings:
        (folder / RENAMED_FILE).unlink(missing_ok=True)
        return
    with scratch_in(folder.parent) as scratch:
        (scratch / RENAMED_FILE).write_bytes(_STEPS.dump_json(renamings.steps))
        (scratch / RENAMED_FILE).replace(folder / RENAMED_FILE)


def against_deleted(labels: Sequence[str], renamings: Renamings) -> Callable[[Batch], Scores]:
    """Evidence for a committee that may drop no arc: one whose label is deleted gets its next best."""
    row = np.array([0 if renamings(label) else IMPOSSIBLE for label in labels], dtype=np.float32)

    def scores(batch: Batch) -> Scores:
        return Scores(np.zeros(batch.possible_arcs.shape, np.float32), lambda arcs: np.tile(row, (len(arcs), 1)))

    return scores


FORMAT = 3
_MANIFEST = "converter.json"


class _Manifest(BaseModel):
    format: int = FORMAT
    layers: Layers
    settings: Settings  # with the whole recipe as overrides, since a preset's numbers may change
    guideline: Guideline
    labels: tuple[str, ...]
    features: list[str]
    source_labels: list[str]
    templates: Templates
    # Format 1 has none of these.
    weights: Weights | None = None
    is_taught: bool = False


def check_free(folder: Path) -> None:
    """A converter may replace an earlier one, and nothing else."""
    if folder.is_file() or any(
        path.name not in (_MANIFEST, RENAMED_FILE)
        and (path.suffix != ".safetensors" or not (folder / _MANIFEST).exists())
        for path in folder.glob("*")
    ):
        raise G2GError(f"{folder} holds other files. Give a new folder to save the converter in.")


def save_committee(committee: Committee, layers: Layers, folder: Path) -> None:
    check_free(folder)
    settings, vocabulary = committee.settings, committee.vocabulary or Vocabulary()
    manifest = _Manifest(
        layers=layers,
        settings=settings.model_copy(update={"overrides": settings.recipe.model_dump()}),
        guideline=committee.guideline,
        labels=committee.basis.labels,
        features=list(vocabulary.features),
        source_labels=list(vocabulary.source_labels),
        templates=committee.templates,
        weights=committee.weights,
        is_taught=committee.is_taught,
    )
    folder.parent.mkdir(parents=True, exist_ok=True)
    with scratch_in(folder.parent) as scratch:
        partial = scratch / "converter"
        partial.mkdir()
        parts = {name: member.save() for name, member in committee.members.items()}
        if committee.analogy:
            parts[ANALOGY] = committee.analogy.save()
        for name, arrays in parts.items():
            (partial / f"{name}.safetensors").write_bytes(save(dict(arrays)))
        (partial / _MANIFEST).write_text(manifest.model_dump_json(), encoding="utf-8")
        write_renamings(partial, committee.renamings)
        if folder.exists():
            shutil.rmtree(folder)
        partial.rename(folder)


def _in_new_names(manifest: _Manifest, name: Renamings) -> _Manifest:
    rules = {name.unless_deleted(template): own for template, own in manifest.templates.rules.items()}
    fields = {
        "labels": tuple(map(name.unless_deleted, manifest.labels)),
        "guideline": name.guideline(manifest.guideline),
        "templates": manifest.templates._replace(rules=rules),
    }
    return manifest.model_copy(update=fields)


def load_committee(folder: Path, cache: Path | None, *, to_retrain: bool = False) -> tuple[Committee, Layers]:
    """A parser knows which labels the source has too, so only under their old names does it predict just as before.

    One that is loaded `to_retrain` gets the new ones, by which its successor inherits its weights.
    """
    try:
        fields = json.loads((folder / _MANIFEST).read_bytes())
        if fields["format"] > FORMAT:
            raise G2GError(f"{folder} was saved by a newer G2G Annotator. Upgrade to use it.")
        manifest, renamings = _Manifest.model_validate(fields), read_renamings(folder)
        if to_retrain:
            manifest, renamings = _in_new_names(manifest, renamings), Renamings()
        settings = manifest.settings
        vocabulary = Vocabulary(manifest.features, manifest.source_labels) if settings.recipe.read_source else None
        basis = ModelConfig(settings, manifest.labels, vocabulary)
        members = {
            name: KINDS[name].load(basis, load_file(folder / f"{name}.safetensors")) for name in settings.members
        }
        weights = manifest.weights or Weights.equal(settings.members)
        if not list(weights.members.arcs) == list(weights.members.labels) == settings.members:
            raise ValueError("its weights are not for its members")
        analogy = KernelRescorer.load(load_file(folder / f"{ANALOGY}.safetensors")) if weights.with_analogy else None
    except (OSError, ValueError, LookupError, TypeError, RuntimeError, ValidationError, SafetensorError) as error:
        cause = str(error).partition("\n")[0]
        raise G2GError(f"{folder} does not hold a whole saved converter ({cause})") from error
    needs_other_labels = manifest.guideline.rules.connected and not all(map(renamings, manifest.labels))
    committee = Committee(
        basis=basis,
        guideline=manifest.guideline,
        templates=manifest.templates,
        encoder=frozen_encoder(settings, cache),
        weights=weights,
        members=members,
        analogy=analogy,
        is_taught=manifest.is_taught,
        evidence=[against_deleted(manifest.labels, renamings)] if needs_other_labels else (),
        renamings=renamings,
    )
    return committee, manifest.layers
