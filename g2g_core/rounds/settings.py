"""Changes the encoder and the preset of a project's later rounds. The earlier ones keep theirs."""

import random
import subprocess
import sys
from dataclasses import replace

from g2g_core.conversion.encoders import title_of
from g2g_core.formats.language import SAMPLED, Language, language_of
from g2g_core.graphs.errors import G2GError
from g2g_core.models.config import Preset, Settings
from g2g_core.models.kinds import make_settings
from g2g_core.project.project import Project
from g2g_core.rounds.schedule import all_rounds, latest_report
from g2g_core.store import properties, sentences

_SECONDS_TO_TRY = 600


def corpus_language(project: Project) -> Language:
    with project.database.reading() as transaction:
        ids = sentences.order(transaction)
        some = list(sentences.by_ids(transaction, random.Random(0).sample(ids, min(SAMPLED, len(ids)))))
    return language_of(replace(project.imported_pair(one.conllu).sentence, file=one.file) for one in some)


def retune(project: Project, *, encoder: str | None = None, preset: Preset | None = None) -> str:
    """Makes both changes or neither; None is no change. Gives a message for the user."""
    project.require("lead")
    if (
        encoder is not None
        and (encoder := _changed(project.settings, encoder, None).encoder) != project.settings.encoder
    ):
        _try_out(encoder)
    with project.database.writing() as transaction:
        saved = properties.SETTINGS.get(transaction)
        properties.SETTINGS.set(transaction, new := _changed(saved, encoder, preset))
    if new == saved:
        return "The project has these settings already."
    message = [f"Rounds that start from now on use the encoder {title_of(new.encoder)} and the preset {new.preset}."]
    if (shown := latest_report(project)) and not shown[1].settings.trains_like(new):
        message.append("The next one trains from scratch. No graph changes until then.")
    message += [
        f"Round {one.id} has started already; you can cancel it." for one in all_rounds(project) if not one.finished
    ]
    return " ".join(message)


def _changed(settings: Settings, encoder: str | None, preset: Preset | None) -> Settings:
    if encoder is not None and not (encoder.strip() and encoder.isprintable()):
        raise G2GError("Give the encoder's name on Hugging Face, or its folder. Nothing was changed.")
    choices = settings.model_dump() | {"encoder": (encoder or settings.encoder).strip()}
    if preset and settings.method == make_settings(preset=settings.preset).method:
        choices["method"] = None  # it follows the preset, unless the project has one of its own
    return make_settings(**choices | {"preset": preset or settings.preset})


def _try_out(encoder: str) -> None:
    # In a process of its own: it loads torch, which the web server must do without.
    command = [sys.executable, "-P", "-m", "g2g_core.models.encoder.trial", encoder]
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=_SECONDS_TO_TRY
        )
    except subprocess.TimeoutExpired as error:
        raise G2GError(f"The encoder {encoder} did not load in time. Nothing was changed.") from error
    if done.returncode:
        cause = done.stderr.strip().rpartition("\n")[2] or f"The encoder {encoder} could not be loaded."
        raise G2GError(f"{cause} Nothing was changed.")
