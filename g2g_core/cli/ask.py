"""g2g ask."""

import os
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from g2g_core.cli import terminal
from g2g_core.cli.terminal import ask_first, progress_bars, tell
from g2g_core.graphs.errors import G2GError
from g2g_core.llm import answers as stored
from g2g_core.llm import asking, chat, trial
from g2g_core.llm.client import KEY_VARIABLE, Server
from g2g_core.project import jobs
from g2g_core.project.outputs import refuse_in_project
from g2g_core.project.project import Project
from g2g_core.rounds.opinions import remove_opinion


def ask(
    project: terminal.ProjectFolder,
    more: Annotated[list[Path] | None, Argument(hidden=True)] = None,
    url: Annotated[str | None, Option(help=f"A server's address, up to /v1. Its key is in {KEY_VARIABLE}.")] = None,
    model: Annotated[str | None, Option(metavar="NAME", help="The model, as its server calls it.")] = None,
    sentences: Annotated[int, Option(min=1, help="How many to ask about.")] = chat.USUAL_SENTENCES,
    limit: Annotated[
        int | None, Option(min=1, metavar="TOKENS", help="Never use more. Default: by the estimate.")
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Show what would be done, and do nothing.")] = False,
    questions: Annotated[Path | None, Option(metavar="FOLDER", help="Write the questions as files for a chat.")] = None,
    answers: Annotated[list[Path] | None, Option(metavar="FILE...", help="Read a chat's replies.")] = None,
    switch_on: Annotated[bool | None, Option("--on/--off", help="Switch the model on or off.")] = None,
    remove: Annotated[bool, Option("--remove", help="Remove the model and its answers.")] = False,
    yes: terminal.Yes = False,
) -> None:
    """Ask a language model about what the parsers doubt. With no option, list the models that were asked."""
    tasks = sum([url is not None, bool(questions), bool(answers), switch_on is not None, remove])
    if tasks > 1 or (not tasks and (model or dry_run)) or (more and not answers):
        raise G2GError("Give one of --url, --questions, --answers, --on, --off and --remove.")
    if tasks and not questions and not model:
        raise G2GError("Give the model's name with --model.")
    if dry_run and not (url or answers):
        raise G2GError("--dry-run goes with --url or --answers.")
    opened = Project(project)
    name = stored.checked_name(opened, model) if model else ""
    if url is not None:
        server = Server(url.strip(), name, os.environ.get(KEY_VARIABLE, "").strip())
        _ask_server(opened, server, sentences, limit, dry_run=dry_run, yes=yes)
    elif questions:
        _write_questions(opened, questions, sentences, name or None)
    elif answers:
        replies = [_reply_in(path) for path in (*answers, *(more or ()))]
        tell(*chat.take_replies(opened, name, replies, only_look=True))
        if not dry_run:
            ask_first(f"They will be stored as the answers of {name}.", yes=yes)
            print(*chat.take_replies(opened, name, replies), sep="\n")
    elif remove:
        stored.require_known([one.name for one in stored.models_of(opened)], name)
        ask_first(f"All the answers of {name} will be deleted. --off would keep them.", yes=yes)
        remove_opinion(opened, name)
    elif switch_on is not None:
        print(stored.switch(opened, name, on=switch_on))
    else:
        print("\n".join(line for one in stored.models_of(opened) for line in one.lines) or "No model has been asked.")


def _ask_server(opened: Project, server: Server, count: int, limit: int | None, *, dry_run: bool, yes: bool) -> None:
    seen = asking.preview(opened, server.model, count)
    limit = limit or seen.limit
    shown = ["One of the questions:", "", seen.question, "", *seen.lines(server), f"The limit is {limit:,} tokens."]
    if dry_run:
        print(*shown, "Nothing was sent.", sep="\n")
        return
    tell(*shown)
    ask_first("This text will be sent.", yes=yes)
    if seen.trial:
        _prepare_trial(opened)
    job_id = jobs.reserve(opened, asking.ASKING, asking.request_for(opened, server, count, limit))
    with progress_bars() as progress:
        said = jobs.run(opened, asking.ASKING, job_id, partial(asking.ask, server), progress)
    print(*said, sep="\n")


def _reply_in(path: Path) -> str:
    with path.open("rb") as file:
        return chat.reply_in(file, str(path))


def _prepare_trial(opened: Project) -> None:
    if not trial.has_drafts(opened):
        with progress_bars() as progress:
            jobs.run(opened, trial.DRAFTS, trial.reserve_drafts(opened), trial.make_drafts, progress)


def _write_questions(opened: Project, folder: Path, count: int, name: str | None) -> None:
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise G2GError(f"{folder} is not empty. Name a new folder for the questions.")
    refuse_in_project(folder)
    if chat.needs_trial(opened, name):
        _prepare_trial(opened)
    files = chat.question_files(opened, count, name)
    folder.mkdir(parents=True, exist_ok=True)
    for file, text in files.items():
        (folder / file).write_text(text, "utf-8")
    print(f"Wrote {', '.join(files) if len(files) < 6 else f'{len(files)} files'} to {folder}. {chat.HOW}")
    print("Then: g2g ask PROJECT --answers FILE... --model NAME")
