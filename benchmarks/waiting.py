"""What a user waits for outside a round: a command's start, and a few corrections coming back into a large project.

Also how a project's folder grows. `exchange` needs the project that `benchmarks.memory --only init` leaves in WORK.
"""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from statistics import median

from benchmarks.common import Ewt, arguments, g2g, measured, propbank_split
from g2g_core import Graph, Sentence, write
from g2g_core.exchange.export import export, record_export
from g2g_core.exchange.new_projects import open_demo
from g2g_core.formats.disk_list import DiskList
from g2g_core.formats.files import Reader
from g2g_core.graphs.document import to_document
from g2g_core.project.project import Project
from g2g_core.project.round_record import Request
from g2g_core.review.changes import Accept
from g2g_core.review.queues import upcoming
from g2g_core.review.saves import save
from g2g_core.rounds.schedule import reserve_round
from g2g_core.rounds.steps import run_round
from g2g_core.store.exchanged import Version

CORRECTED = 100


def start(work: Path) -> None:
    os.environ["G2G_HOME"] = str(work)
    demo = open_demo().folder
    typer = median(measured([sys.executable, "-c", "import typer"], work).seconds for _ in range(5))
    commands = (
        ["--help"],
        ["--version"],
        ["export", demo, "-o", work / "demo.conllu"],
        ["status", demo],
        ["changes", demo],
    )
    for words in commands:
        seconds = median(g2g(*words, home=work).seconds for _ in range(5))
        print(f"g2g {words[0]}: {seconds:.2f} s, {seconds / typer:.1f} times the import of typer", flush=True)


def corrected(sentences: Iterable[Sentence], label: str) -> Iterator[Sentence]:
    """A hundred of them get this label on each word but the top."""
    left = iter(range(CORRECTED))
    for at, one in enumerate(sentences):
        arcs = (arc._replace(label=label) if arc.head else arc for arc in one.graph)
        is_chosen = at % 50 == 0 and len(one.words) > 1 and next(left, None) is not None
        yield replace(one, graph=Graph.of(arcs)) if is_chosen else one


def exchange(work: Path) -> None:
    folder, exported, copy = work / "times-10", work / "exported.conllu", work / "copy"
    seconds = g2g("export", folder, "-o", exported, "--force", home=work).seconds
    write(corrected(Reader().stream(exported), "discourse"), work / "corrected.conllu")
    taken = g2g("import", folder, work / "corrected.conllu", "--as", "Colleague", "--yes", home=work).seconds
    print(f"export: {seconds:.0f} s; import: {taken / seconds:.2f} times that", flush=True)
    shutil.rmtree(copy, ignore_errors=True)
    subprocess.run(["git", "init", "--quiet", copy], check=True)
    g2g("sync", folder, copy, home=work)
    for path in copy.glob("*.conllu"):
        write(corrected(Reader().stream(path), "vocative"), path)
    commit = ["git", "-c", "user.name=Colleague", "-c", "user.email=", "commit", "-qam", "Correct"]
    subprocess.run(commit, cwd=copy, check=True)
    print(f"sync: {g2g('sync', folder, copy, home=work).seconds / seconds:.2f} times that")


def growth(work: Path, data: Path) -> None:
    """Quick rounds on 1,000 PropBank sentences. They cache no vectors, which would add much to both sizes."""
    gold, folder = propbank_split(data, "parallel"), work / "growing"
    by_id = {one.id: one for one in Ewt(data).source}
    source = [by_id[one.id] for one in gold]
    write(source, work / "source.conllu")
    write(gold[:100], work / "parallel.conllu")
    shutil.rmtree(folder, ignore_errors=True)
    g2g("init", folder, work / "source.conllu", "--parallel", work / "parallel.conllu", home=work)
    sizes = []
    for turn in range(1, 31):
        if turn <= 3:  # a source update that changes every sentence
            write((one.with_comment("edition", str(turn)) for one in source), work / "source.conllu")
            g2g("add", folder, work / "source.conllu", "--new-release", "--yes", home=work)
        project, given_out = Project(folder), DiskList[Version]()
        for number in upcoming(project, None, None, 3):
            pair = project.layers.paired(
                source[number - 1].with_comment("edition", str(min(turn, 3))), gold[number - 1]
            )
            save(project, Accept(writer=f"gold-{turn}", number=number, sentence=number, document=to_document(pair)))
        run_round(project, reserve_round(project, Request(quick=True, force=True)))
        write(export(project, given_out=given_out), work / "exported.conllu")
        record_export(project, given_out)
        project.database.close()
        sizes.append(sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1e6)
    print(f"{sizes[2]:.1f} MB after three of each; {sizes[-1] / sizes[2]:.2f} times that after 30 rounds and exports")


def main() -> None:
    options = arguments(__doc__, ["start", "exchange", "growth"])
    if "start" in options.only:
        start(options.work)
    if "exchange" in options.only:
        exchange(options.work)
    if "growth" in options.only:
        growth(options.work, options.data)


if __name__ == "__main__":
    main()
