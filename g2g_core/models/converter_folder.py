"""Saves and loads a committee as a folder: a JSON manifest, and a safetensors file for each model."""

import json
import shutil
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from pydantic import BaseModel, ValidationError
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from g2g_core.formats.scratch import contents, scratch_in
from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.guideline import Guideline
from g2g_core.graphs.lexicon import NO_LEXICON
from g2g_core.graphs.pair import Layers
from g2g_core.graphs.renames import Renamings
from g2g_core.models.config import Settings
from g2g_core.models.ensemble import Committee, frozen_encoder
from g2g_core.models.features import Ints, Vocabulary
from g2g_core.models.kinds import KINDS
from g2g_core.models.member import IMPOSSIBLE, Batch, Floats, ModelConfig
from g2g_core.models.predicates.model import PREDICATES, Predicates
from g2g_core.models.renamed_labels import RENAMED_FILE, read_renamings, write_renamings
from g2g_core.models.rescorers.kernel import KERNEL, KernelModel
from g2g_core.models.templates import Templates
from g2g_core.models.weights import Weights

FORMAT = 4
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
    is_taught: bool = False  # Committee.is_distilled
    has_predicates: bool = False  # since format 4


def check_free(folder: Path) -> None:
    """Refuses a folder that holds anything but an earlier converter."""
    if folder.is_file() or any(
        path.name not in (_MANIFEST, RENAMED_FILE)
        and (path.suffix != ".safetensors" or not (folder / _MANIFEST).exists())
        for path in contents(folder)
    ):
        raise G2GError(f"{folder} holds other files. Give a new folder to save the converter in.")


def save_committee(committee: Committee, layers: Layers, folder: Path) -> None:
    check_free(folder)
    settings, vocabulary = committee.settings, committee.vocabulary or Vocabulary()
    manifest = _Manifest(
        format=FORMAT if committee.predicates else 3,  # which earlier versions can still read
        has_predicates=bool(committee.predicates),
        layers=layers,
        settings=settings.model_copy(update={"overrides": settings.recipe.model_dump()}),
        guideline=committee.guideline,
        labels=committee.labels,
        features=list(vocabulary.features),
        source_labels=list(vocabulary.source_labels),
        templates=committee.templates,
        weights=committee.weights,
        is_taught=committee.is_distilled,
    )
    folder.parent.mkdir(parents=True, exist_ok=True)
    with scratch_in(folder.parent) as scratch:
        partial = scratch / "converter"
        partial.mkdir()
        parts = {name: member.save() for name, member in committee.members.items()}
        if committee.kernel:
            parts[KERNEL] = committee.kernel.save()
        if committee.predicates:
            parts[PREDICATES] = committee.predicates.save()
        for name, arrays in parts.items():
            (partial / f"{name}.safetensors").write_bytes(save(dict(arrays)))
        (partial / _MANIFEST).write_text(manifest.model_dump_json(), encoding="utf-8")
        write_renamings(partial, committee.renamings)
        if folder.exists():
            shutil.rmtree(folder)
        partial.rename(folder)


def load_committee(folder: Path, cache: Path | None, *, to_retrain: bool = False) -> tuple[Committee, Layers]:
    """The committee keeps the labels that it was trained with, and renames only its predictions.

    A parser can copy a source label that is spelt like a target label, so renaming its own labels would change what it
    predicts. With `to_retrain` they are renamed all the same, since a new parser inherits weights by label name.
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
        config = ModelConfig(settings, manifest.labels, vocabulary)
        members = {
            name: KINDS[name].load(config, load_file(folder / f"{name}.safetensors")) for name in settings.members
        }
        weights = manifest.weights or Weights.equal(settings.members)
        if not list(weights.members.arcs) == list(weights.members.labels) == settings.members:
            raise ValueError("its weights are not for its members")
        kernel = KernelModel.load(load_file(folder / f"{KERNEL}.safetensors")) if weights.with_analogy else None
        predicates = None
        if manifest.has_predicates:
            predicates = Predicates.load(load_file(folder / f"{PREDICATES}.safetensors"), manifest.labels)
    except (OSError, ValueError, LookupError, TypeError, RuntimeError, ValidationError, SafetensorError) as error:
        cause = str(error).partition("\n")[0]
        raise G2GError(f"{folder} does not hold a whole saved converter ({cause})") from error
    needs_other_labels = manifest.guideline.rules.connected and not all(map(renamings, manifest.labels))
    committee = Committee(
        config=config,
        guideline=manifest.guideline,
        templates=manifest.templates,
        encoder=frozen_encoder(settings, cache),
        weights=weights,
        members=members,
        kernel=kernel,
        lexicon=predicates.lexicon if predicates else NO_LEXICON,
        predicates=predicates,
        is_distilled=manifest.is_taught,
        rescorers=[_WithoutDeletedLabels(manifest.labels, renamings)] if needs_other_labels else (),
        renamings=renamings,
    )
    return committee, manifest.layers


def _in_new_names(manifest: _Manifest, name: Renamings) -> _Manifest:
    rules = {name.unless_deleted(template): own for template, own in manifest.templates.rules.items()}
    fields = {
        "labels": tuple(map(name.unless_deleted, manifest.labels)),
        "guideline": name.guideline(manifest.guideline),
        "templates": manifest.templates._replace(rules=rules),
    }
    return manifest.model_copy(update=fields)


class _WithoutDeletedLabels:
    """A rescorer for a guideline under which no arc can be dropped: one with a deleted label gets its next best."""

    def __init__(self, labels: Sequence[str], renamings: Renamings) -> None:
        self._penalties = np.array([0 if renamings(label) else IMPOSSIBLE for label in labels], dtype=np.float32)

    def rescore_arcs(self, batch: Batch, candidates: Ints, scores: Floats, by_member: Sequence[Floats]) -> Floats:
        return scores

    def rescore_labels(self, batch: Batch, candidates: Ints, scores: Floats, by_member: Sequence[Floats]) -> Floats:
        return scores + self._penalties
