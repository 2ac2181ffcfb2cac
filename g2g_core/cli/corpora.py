"""g2g add, changes and undo."""

import time
from typing import Annotated

from typer import Option

from g2g_core.cli import options
from g2g_core.cli.terminal import ask_first, progress_bars, tell, tell_notes
from g2g_core.formats import files
from g2g_core.graphs.errors import FAULTS_SHOWN
from g2g_core.workflow.corpus.bulk import carry_out
from g2g_core.workflow.corpus.releases import plan_addition, plan_release
from g2g_core.workflow.corpus.sources import storing
from g2g_core.workflow.corpus.undoing import listed, plan_undo
from g2g_core.workflow.project.project import Project


def add(
    project: options.ProjectFolder,
    source: options.Sources,
    new_release: Annotated[bool, Option("--new-release", help="These files replace the project's source.")] = False,
    source_format: options.SourceFormat = None,
    encoding: options.Encoding = None,
    language: options.Language = "",
    skip_broken: options.SkipBroken = False,
    yes: options.Yes = False,
) -> None:
    """Add sentences to a project, or import a new release of its source. People's work stays."""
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
        news = carry_out(opened, storing(opened, plan, progress))
    print(news, f"Next: g2g train {project}", sep="\n")
    if not plan.is_empty:
        tell(f"To take it back: g2g undo {project}")


def changes(project: options.ProjectFolder) -> None:
    """List the rewrites, imports, additions, new releases, splits, joins and removals, newest first."""
    found = listed(Project(project))
    for one in found:
        when = time.strftime("%Y-%m-%d %H:%M", time.localtime(one.record.created))
        print(f"{one.title} ({when}, {one.extent}{', undone' * one.record.undone})")
    if not found:
        tell("No change has been made to many sentences at once.")


def undo(
    project: options.ProjectFolder,
    change: Annotated[int | None, Option(min=1, help="Its number in g2g changes. Default: the newest.")] = None,
    yes: options.Yes = False,
) -> None:
    """Take back a rewrite, a rename, an import, an addition, a new release, a split, a join or a removal."""
    opened = Project(project)
    chosen, undoing = plan_undo(opened, change)
    ask_first(chosen.question, yes=yes)
    print(carry_out(opened, undoing))
