"""g2g export. It has a module of its own so that it starts without loading what trains parsers."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Option

from g2g_core.cli import terminal
from g2g_core.cli.terminal import progress_bars, tell, tell_notes
from g2g_core.exchange import export as exporting
from g2g_core.exchange.data_sheet import data_sheet as sheet_of
from g2g_core.formats.disk_list import DiskList
from g2g_core.graphs.errors import G2GError
from g2g_core.project.outputs import Outputs
from g2g_core.project.project import Project


def export(
    project: terminal.ProjectFolder,
    output: terminal.Output,
    status_comments: Annotated[bool, Option(help="Add each sentence's status and round as comments.")] = True,
    accepted_only: Annotated[bool, Option("--accepted-only", help="Leave out what nobody has accepted.")] = False,
    to: terminal.OutputFormat = None,
    split: Annotated[bool, Option("--split", help="Write a folder, with a file for each source file.")] = False,
    data_sheet: Annotated[Path | None, Option(help="Also write who checked what, and the audit's estimate.")] = None,
    force: terminal.Force = False,
) -> None:
    """Write the corpus as it stands."""
    opened = Project(project)
    outputs = Outputs("export", force)
    sheets = replace(outputs, kind="data sheet")
    if data_sheet:
        if data_sheet.resolve() == output.resolve():
            raise G2GError(f"{output} cannot be both the export and its data sheet. Nothing was changed.")
        is_in_new_folder = split and data_sheet.resolve().parent == output.resolve()
        (sheets.check if is_in_new_folder else sheets.check_file)(data_sheet)
    write, guarded = (exporting.write_split, outputs.folder) if split else (exporting.write_target, outputs.file)
    displaced, given_out = list[str](), DiskList[exporting.Version](in_memory=0)
    exported = exporting.export(
        opened, status_comments=status_comments, accepted_only=accepted_only, notes=displaced, given_out=given_out
    )
    with progress_bars() as progress:
        progress("Exporting", 0)
        with guarded(output) as path:
            notes = write(exported, opened.layers.target, path, to)
        exporting.record_export(opened, given_out)
    tell_notes([*displaced, *notes])
    if data_sheet:
        with sheets.file(data_sheet) as path:
            path.write_text(sheet_of(opened, accepted_only=accepted_only), "utf-8")
    tell(f"Wrote {output}.")
