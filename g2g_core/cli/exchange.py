"""g2g import, sync and release."""

from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from g2g_core.cli import terminal
from g2g_core.cli.terminal import ask_first, progress_bars, tell, tell_notes
from g2g_core.edits.bulk import carry_out
from g2g_core.exchange import sync as syncing
from g2g_core.exchange.import_plan import ImportPlan
from g2g_core.exchange.imports import import_change, plan_import
from g2g_core.exchange.release import check_place, make_release, set_publishing, write_release
from g2g_core.exchange.release_parts import TestPart
from g2g_core.formats import files
from g2g_core.project.project import Project

_CORRECTIONS_SHOWN = 50


def _tell_details(plan: ImportPlan, *, everything: bool = False) -> None:
    """All that is left out, and the first of the rest."""
    details = plan.details()
    shown = len(details) if everything else len(plan.left_out) + _CORRECTIONS_SHOWN
    for sentence, author, outcome, changes in islice(details, shown):
        tell(f"  {sentence}{f', by {author}' * bool(author)}: {outcome}", *[f"      {changes}"] * bool(changes))
    if shown < len(details):
        tell(f"  … and {len(details) - shown:,} more")
    tell_notes(plan.notes)


def _tell_next(project: Path, plan: ImportPlan) -> None:
    if plan.fates["conflict"]:
        tell(f"Conflicts are settled with “Adjudicate” on the Team page: g2g serve {project}")
    if plan.corrections:
        tell(f"To take it back: g2g undo {project}")


def import_(
    project: terminal.ProjectFolder,
    file: Annotated[list[Path], Argument(help="Corrected exports: files, folders, .gz or .zip.")],
    name: Annotated[str, Option("--as", metavar="NAME", help="Who made the corrections.")],
    accept: Annotated[bool, Option("--accept", help="That person checked each corrected sentence whole.")] = False,
    yes: terminal.Yes = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Show all that would change, and change nothing.")] = False,
    source_format: terminal.SourceFormat = None,
    encoding: terminal.Encoding = None,
    skip_broken: terminal.SkipBroken = False,
) -> None:
    """Take in graphs that someone corrected elsewhere. A sentence that is as it was exported changes nothing."""
    opened, reader = Project(project), files.Reader(encoding, source_format, skip_broken=skip_broken)
    with progress_bars() as progress:
        progress("Reading", 0)
        read = reader.spooled(*file)
        progress("Comparing", 0.4)
        plan = plan_import(opened, read, name, accept=accept)
    _tell_details(replace(plan, notes=[*reader.notes, *plan.notes]), everything=dry_run)
    if dry_run:
        print(f"{plan.summary()} Nothing was changed.")
        return
    if plan.corrections:
        ask_first(plan.question, yes=yes)
    print(carry_out(opened, import_change(opened, plan)))
    _tell_next(project, plan)


def sync(
    project: terminal.ProjectFolder,
    folder: Annotated[Path, Argument(help="A git working copy, or a folder in one.")],
    force: Annotated[bool, Option("--force", help="Replace graphs that were committed before the first sync.")] = False,
) -> None:
    """Take in what others have committed to a git working copy, and commit the corpus there. It never pushes."""
    with progress_bars() as progress:
        synced = syncing.sync(Project(project), folder, progress, force=force)
    plan = synced.taken_in
    _tell_details(replace(plan, notes=synced.notes))
    print(plan.summary() if plan.corrections or plan.left_out else "Nothing to take in.")
    count = len(synced.written)
    print(f"Committed {count:,} file{'s' * (count != 1)} as {synced.commit[:10]}." if count else "Nothing to commit.")
    _tell_next(project, plan)


def release(
    project: terminal.ProjectFolder,
    output: Annotated[Path, Option("--output", "-o", metavar="FOLDER", help="A new folder, or an earlier release.")],
    test_part: Annotated[
        TestPart | None, Option(help="Which sentences the test file may have. Default: checked, once there are enough.")
    ] = None,
    licence: Annotated[str | None, Option("--licence", "--license", help="Such as CC BY-SA 4.0. It is kept.")] = None,
    citation: Annotated[str | None, Option(help="How to cite the corpus. It is kept for later releases.")] = None,
) -> None:
    """Write a folder to publish: train, dev and test, the guideline, the rules, reports and checksums."""
    opened = Project(project)
    check_place(output)
    set_publishing(opened, licence=licence, citation=citation)
    with progress_bars() as progress:
        made = make_release(opened, progress, test_part)
        write_release(made, output)
    tell_notes(made.notes)
    print(f"Wrote {output}. {made.summary}")
