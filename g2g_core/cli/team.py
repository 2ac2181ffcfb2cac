"""g2g user, worker, backup, restore and check."""

import os
import sys
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from g2g_core.cli import terminal
from g2g_core.cli.terminal import progress_bars, tell, tell_notes
from g2g_core.cli.worker import run_job, work
from g2g_core.graphs.errors import G2GError
from g2g_core.project import backups
from g2g_core.project.accounts import add_account, change_account, members, remove_account
from g2g_core.project.backups import back_up
from g2g_core.project.project import Project

RoleName = Literal["annotator", "adjudicator", "lead"]
Name = Annotated[str, Argument(help="The account's name.")]

user = typer.Typer(help="Manage a project's accounts.", no_args_is_help=True)


def _ask_password() -> str:
    if not sys.stdin.isatty():
        return sys.stdin.readline().rstrip("\r\n")
    return str(typer.prompt("Password", hide_input=True, confirmation_prompt=True))


@user.command("add")
def add_user(
    project: terminal.ProjectFolder,
    name: Name,
    role: Annotated[RoleName, Option(help="The first account must be a lead's.")] = "annotator",
    no_password: Annotated[bool, Option("--no-password", help="Signs in through OIDC; NAME is the e-mail.")] = False,
) -> None:
    """Add an account. The password is asked for, or read from standard input."""
    add_account(Project(project), name, role, None if no_password else _ask_password())
    print(f"Added {name}, {role}.")


@user.command("list")
def list_users(project: terminal.ProjectFolder) -> None:
    """Print each account and its role."""
    for person in members(Project(project)):
        print(f"{person.name}\t{person.role}")


@user.command("password")
def change_password(project: terminal.ProjectFolder, name: Name) -> None:
    """Set a new password, and sign that person out."""
    change_account(Project(project), name, password=_ask_password())


@user.command("role")
def change_role(project: terminal.ProjectFolder, name: Name, role: RoleName) -> None:
    """Change a person's role."""
    change_account(Project(project), name, role=role)


@user.command("remove")
def remove_user(project: terminal.ProjectFolder, name: Name) -> None:
    """Remove an account. The person's work stays."""
    remove_account(Project(project), name)


def worker(project: terminal.ProjectFolder) -> None:
    """Train the rounds and comparisons that are started in the app, in place of the web server."""
    opened = Project(project)
    tell("Waiting for rounds and comparisons. Ctrl+C stops.")
    work(opened, tell)


def job(project: terminal.ProjectFolder, number: int) -> None:
    """Run a job that the app has reserved."""
    if hasattr(os, "nice"):
        os.nice(10)  # reviewing comes first
    run_job(Project(project), number)


def backup(project: terminal.ProjectFolder, output: terminal.Output) -> None:
    """Write a project into one zip file. People may go on working."""
    with progress_bars() as progress:
        progress("Backing up", 0)
        back_up(Project(project), output)
    print(f"Wrote {output}.")


def restore(
    file: Annotated[Path, Argument(metavar="BACKUP", help="A file that g2g backup wrote.")],
    project: Annotated[Path, Argument(help="A new folder.")],
    database: terminal.DatabaseUrl = None,
) -> None:
    """Make a project from a backup."""
    with progress_bars() as progress:
        progress("Restoring", 0)
        backups.restore(file, project, database)
    print(f"Restored {project}.")


def check(project: terminal.ProjectFolder) -> None:
    """Verify that a project is whole."""
    opened = Project(project)
    with progress_bars() as progress:
        progress("Checking", 0)
        if faults := list(backups.faults(opened)):
            raise G2GError("\n".join([f"{project} is damaged. Restore it from a backup.", *faults[:20]]))
        notes = list(backups.notes(opened))
    tell_notes(notes)
    print(f"{project} is whole.")
