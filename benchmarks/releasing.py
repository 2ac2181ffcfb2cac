"""How long bulk changes hold the write lock, on a quarter of EWT and on all of it."""

import gc
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from benchmarks.common import Ewt, arguments
from g2g_core import Sentence
from g2g_core.conversion.preparation import prepare
from g2g_core.edits.bulk import BulkChange, carry_out
from g2g_core.edits.rewrites import plan_rewrite
from g2g_core.edits.source_updates import plan_release
from g2g_core.edits.sources import source_change
from g2g_core.edits.undo import plan_undo
from g2g_core.exchange.new_projects import create_project
from g2g_core.models.config import Settings
from g2g_core.patterns.rewrite import Rewrite
from g2g_core.project.project import Project
from g2g_core.rounds.opinions import import_opinion
from g2g_core.search.hits import search
from g2g_core.search.view import CorpusView

_STOPS = "pattern { H -[punct]-> W }"


def changes(project: Project, source: Sequence[Sentence]) -> Iterator[tuple[str, BulkChange]]:
    reworded = [replace(one, words=(one.words[0]._replace(form="Reworded"), *one.words[1:])) for one in source]
    yield "a release that rewords every sentence", source_change(project, plan_release(project, reworded))
    yield "undoing it", plan_undo(project)[1]
    hits = search(CorpusView(project).entries(), _STOPS)
    yield "a rewrite of all punctuation", plan_rewrite(project, hits, _STOPS, Rewrite("relabel", "H", "W", "det"))[1]
    yield "undoing that", plan_undo(project)[1]


def lock_seconds(folder: Path, source: Sequence[Sentence], gold: Sequence[Sentence]) -> dict[str, float]:
    project = create_project(folder, source, prepare(source, gold[:200]), Settings())
    import_opinion(project, "other", source)
    found = {}
    for name, change in changes(project, source):
        start = time.process_time()
        carry_out(project, change)
        found[name] = time.process_time() - start
    return found


def main() -> None:
    options = arguments(__doc__)
    gc.set_threshold(100_000, 20, 100)  # as in the command line
    ewt = Ewt(options.data)
    with tempfile.TemporaryDirectory(dir=options.work) as scratch:
        quarter, whole = (lock_seconds(Path(scratch) / str(n), ewt.source[::n], ewt.gold[::n]) for n in (4, 1))
    for name, seconds in whole.items():
        print(f"{name}: {seconds:.1f} s of CPU, {seconds / quarter[name]:.1f} times that of a quarter")


if __name__ == "__main__":
    main()
