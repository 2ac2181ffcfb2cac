"""Start rounds and list them. The training itself is a job, in a process of its own.

Change the encoder and the preset of a project's later rounds. The earlier ones keep theirs.
"""

import random
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from g2g_core.conversion.encoders import title_of
from g2g_core.formats.language import SAMPLED, Language, language_of
from g2g_core.graphs.errors import G2GError
from g2g_core.models.config import Preset, Settings, make_settings
from g2g_core.project import jobs
from g2g_core.project.project import Project
from g2g_core.project.round_record import Report, Request
from g2g_core.store import properties, revisions, rounds, sentences
from g2g_core.store.records import TRAINED_ON
from g2g_core.store.rounds import Round as Round

ROUND = jobs.Kind(rounds.JOB_KIND, "The round", Request)
HANDFUL = 5  # of reviewed sentences, after which a project that began with nothing gets suggestions


def all_rounds(project: Project) -> list[Round]:
    """Oldest first, without the drafts."""
    jobs.latest(project, ROUND)  # marks a round whose process has died
    with project.database.reading() as transaction:
        return rounds.all_rounds(transaction)[1:]


def latest_report(project: Project) -> tuple[int, Report] | None:
    """Of the round whose graphs are shown."""
    with project.database.reading() as transaction:
        shown = rounds.newest_published(transaction)
    return (shown, project.report(shown)) if shown else None


def reserve_round(project: Project, request: Request | None = None) -> Round:
    project.require(ROUND.role)
    return _reserve(project, request or Request())


def _reserve(project: Project, request: Request) -> Round:
    jobs.latest(project, ROUND)
    with project.database.writing() as transaction:
        if (last := rounds.last(transaction)).finished is None:
            raise G2GError(f"Round {last.id} is still training. Wait for it to finish.")
        counts = [sentences.count_by_status(transaction, corpus=corpus) for corpus in (True, False)]
        if not any(status in found for found in counts for status in TRAINED_ON):
            raise G2GError("There is nothing to train on yet. Correct and accept a few sentences in Review first.")
        rounds.add(transaction, jobs.add(transaction, ROUND, request))
        return rounds.last(transaction)


def start_round(project: Project, request: Request | None = None) -> int:
    reserved = reserve_round(project, request)
    jobs.launch(project, reserved.job.id)
    return reserved.id


def start_first_round(project: Project) -> None:
    """Unless one is published or training already, or there is nothing to train on."""
    if project.start:  # the lead decides when there is enough for a full one
        start_round_if_due(project)
    elif not any(one.state in ("published", "rolled back", "cancelled") for one in all_rounds(project)):
        with suppress(G2GError):
            jobs.launch(project, _reserve(project, Request()).job.id)


def start_round_if_due(project: Project) -> None:
    """On the lead's standing order, or for the first suggestions, whoever accepted the last sentence."""
    needed = project.plan.auto_after
    is_full = bool(needed) and _reviewed_since(project, lambda one: not is_quick(one)) >= needed
    if is_full or until_quick_round(project) == 0:
        with suppress(G2GError, OSError):
            jobs.launch(project, _reserve(project, Request(quick=not is_full)).job.id)


def is_quick(one: Round) -> bool:
    return Request.model_validate(one.job.request).quick


def until_quick_round(project: Project) -> int | None:
    """How many more sentences must be reviewed. None if no more come: after a full round, or a rollback."""
    if not project.start or not project.settings.recipe.read_source:
        return None
    made = [one for one in all_rounds(project) if one.state in ("published", "held back", "rolled back")]
    if not all(is_quick(one) and one.state == "published" for one in made):
        return None
    learned = len(project.report(made[-1].id).trained_on) if made else 0
    return max(0, max(HANDFUL, learned // 3) - _reviewed_since(project, lambda _: True))


def _reviewed_since(project: Project, counts: Callable[[Round], bool]) -> int:
    """Since the start of the last round that counts; the drafts are one."""
    with project.database.reading() as transaction:
        last = [one for one in rounds.all_rounds(transaction) if counts(one)][-1]
        return revisions.count_reviewed_since(transaction, last.started)


_SECONDS_TO_TRY = 600


def corpus_language(project: Project) -> Language:
    with project.database.reading() as transaction:
        ids = sentences.order(transaction)
        some = list(sentences.by_ids(transaction, random.Random(0).sample(ids, min(SAMPLED, len(ids)))))
    return language_of(replace(project.imported_pair(one.conllu).sentence, file=one.file) for one in some)


def retune(project: Project, *, encoder: str | None = None, preset: Preset | None = None) -> str:
    """Both changes or neither; None is no change. Gives the message."""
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
