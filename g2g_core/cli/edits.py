"""The commands that change many sentences: add, relabel and rules; changes lists them, and undo takes one back."""

import time
from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option

from g2g_core.cli import terminal
from g2g_core.cli.terminal import ask_first, progress_bars, tell, tell_notes
from g2g_core.conversion.rule_files import load_rules
from g2g_core.edits.bulk import carry_out
from g2g_core.edits.labels import plan_relabelling
from g2g_core.edits.rules import plan_replacement, rules_as_file
from g2g_core.edits.source_updates import plan_addition, plan_release
from g2g_core.edits.sources import source_change
from g2g_core.edits.undo import listed, plan_undo
from g2g_core.formats import files
from g2g_core.graphs.errors import FAULTS_SHOWN
from g2g_core.project.project import Project
from g2g_core.search.view import CorpusView


def add(
    project: terminal.ProjectFolder,
    source: terminal.Sources,
    new_release: Annotated[bool, Option("--new-release", help="These files replace the project's source.")] = False,
    source_format: terminal.SourceFormat = None,
    encoding: terminal.Encoding = None,
    language: terminal.Language = "",
    skip_broken: terminal.SkipBroken = False,
    yes: terminal.Yes = False,
) -> None:
    """Add sentences to a project, or update its source. People's work stays."""
    opened, reader = Project(project), files.Reader(encoding, source_format, language, skip_broken)
    with progress_bars() as progress:
        progress("Reading", 0)
        new = reader.spooled(*source)
        plan = plan_release(opened, new, reader.broken) if new_release else plan_addition(opened, new)
    tell_notes(reader.notes)
    if new_release and not plan.is_empty:
        details = plan.details
        tell(*(f"  {file}: {name} {what}" for file, name, what in details[:FAULTS_SHOWN]))
        if len(details) > FAULTS_SHOWN:
            tell(f"  … and {len(details) - FAULTS_SHOWN:,} more")
        ask_first(plan.question, yes=yes)
    with progress_bars() as progress:
        message = carry_out(opened, source_change(opened, plan, progress))
    print(message, f"Next: g2g train {project}", sep="\n")
    if not plan.is_empty:
        tell(f"To take it back: g2g undo {project}")


def changes(project: terminal.ProjectFolder) -> None:
    """List the rewrites, imports, additions, source updates, splits, joins and removals, newest first."""
    found = listed(Project(project))
    for one in found:
        when = time.strftime("%Y-%m-%d %H:%M", time.localtime(one.record.created))
        print(f"{one.title} ({when}, {one.extent}{', undone' * one.record.undone})")
    if not found:
        tell("No change has been made to many sentences at once.")


def undo(
    project: terminal.ProjectFolder,
    change: Annotated[int | None, Option(min=1, help="Its number in g2g changes. Default: the newest.")] = None,
    yes: terminal.Yes = False,
) -> None:
    """Take back a rewrite, a rename, an import, an addition, a source update, a split, a join or a removal."""
    opened = Project(project)
    chosen, undoing = plan_undo(opened, change)
    ask_first(chosen.question, yes=yes)
    print(carry_out(opened, undoing))


def relabel(
    project: terminal.ProjectFolder,
    old: Annotated[str, Argument(metavar="OLD", help="A label. Its subtypes follow it.")],
    new: Annotated[str | None, Argument(metavar="NEW", help="Its new name, or the label that it joins.")] = None,
    delete: Annotated[bool, Option("--delete", help="Delete OLD and its arcs.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Only show what would change.")] = False,
    yes: terminal.Yes = False,
) -> None:
    """Rename a label everywhere, or merge it into NEW if that exists. Nothing is retrained."""
    if delete == (new is not None):
        raise BadParameter("Give either NEW or --delete.")
    opened = Project(project)
    plan = plan_relabelling(opened, old, new)
    print(*plan.lines, sep="\n", flush=True)
    if dry_run:
        return
    if delete:
        ask_first(f"The arcs labelled {plan.renaming.old} will be removed.", yes=yes)
    print(carry_out(opened, plan.change))
    tell(f"To take it back: g2g undo {project}")


def rules(
    project: terminal.ProjectFolder,
    file: Annotated[Path | None, Argument(metavar="FILE", help="Rules in Grew's syntax.")] = None,
    yes: terminal.Yes = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Only show what the rules would do.")] = False,
) -> None:
    """Make FILE the project's rules, after showing what each would do. With no FILE, print the rules."""
    opened = Project(project)
    if not file:
        print(rules_as_file(opened), end="")
        return
    wanted = load_rules(file)
    with progress_bars() as progress:
        progress("Reading the corpus", 0)
        plan = plan_replacement(opened, wanted, CorpusView(opened).with_examples(), str(file), progress)
    print(*plan.lines, sep="\n", flush=True)
    tell_notes(plan.notes)
    if not dry_run:
        ask_first(plan.question, yes=yes)
        print(plan.carry_out(opened))
