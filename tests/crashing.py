"""Kill the product at random moments, or let its disk run out, and check what is left."""

import resource
import time
from collections import Counter
from contextlib import closing
from itertools import count

from g2g_core.conversion.preparation import prepare
from g2g_core.exchange.new_projects import create_project
from g2g_core.graphs.errors import G2GError
from g2g_core.project import backups
from g2g_core.project.project import Project
from g2g_core.review.saves import save
from g2g_core.rounds.schedule import all_rounds, latest_report, reserve_round
from g2g_core.rounds.steps import run_round
from g2g_core.store import revisions, sentences
from tests.forks import forks
from tests.samples import change_to, demo, entry_of, without_graphs


def _import(folder, settings, url=None):
    source = without_graphs(demo())
    return create_project(folder, source, prepare(source, demo()[:50]), settings, database=url)


def importing(pipe, *arguments):
    demo()
    pipe.send("begun")
    _import(*arguments)


def saving(pipe, folder):
    project, writer = Project(folder), f"tab {time.time()}"
    demo()
    pipe.send("begun")
    for number in count():
        entry = entry_of(project, 51 + number % 20)
        receipt = save(project, change_to(entry, demo()[entry.id - 1].graph, writer=writer, number=number))
        pipe.send((receipt.revision, writer, number))


def training(pipe, folder, step="Reading the corpus"):
    project = Project(folder)
    run_round(project, reserve_round(project), progress=lambda now, _: now == step and pipe.send("begun"))


def publishing(pipe, folder):
    training(pipe, folder, "Publishing")


def _run(victim, arguments, seconds):
    """Kills it so long after it has begun. Gives what it confirmed, how long it ran, and whether it was killed."""
    ours, theirs = forks.Pipe(duplex=False)
    process = forks.Process(target=victim, args=(theirs, *arguments))
    process.start()
    theirs.close()
    assert ours.recv() == "begun"
    begun, sent = time.monotonic(), []
    process.join(seconds)
    ran = time.monotonic() - begun
    process.kill()
    process.join()
    assert process.exitcode in (0, -9)
    try:
        while True:
            sent.append(ours.recv())
    except (EOFError, OSError):
        return [one for one in sent if one != "begun"], ran, process.exitcode == -9


def check_whole(project, confirmed=()):
    assert list(backups.faults(project)) == []
    assert all(one.finished for one in all_rounds(project))
    shown = (latest_report(project) or (0,))[0]
    with project.database.reading() as transaction:
        assert {one.round_id for one in sentences.in_corpus(transaction) if not one.revision} == {shown}
        stored = revisions.by_ids(transaction, [number for number, _, _ in confirmed])
    assert [(one.id, one.writer, one.number) for one in stored] == sorted(confirmed)
    assert not any("do not load" in note for note in backups.notes(project))


def kill_at_random(project, times, rng, new_url=lambda: None):
    """Kill each of four kinds of work so many times, and count the kills and the saves confirmed before them."""
    tally, confirmed, folders = Counter(), [], count()
    for victim in (saving, training, publishing, importing):
        longest = 0.5 if victim is saving else None  # the others first run to their end, to be timed
        while tally[victim.__name__] < times:
            arguments = [project.folder]
            if victim is importing:
                arguments = [project.folder.with_name(f"import-{next(folders)}"), project.settings, new_url()]
            sent, ran, killed = _run(victim, arguments, longest and rng.uniform(0, longest))
            longest = longest if killed else ran
            tally[victim.__name__] += killed
            confirmed += sent
            check_whole(project, confirmed)
            if victim is importing:
                _check_import(*arguments)
    return tally + Counter({"confirmed saves": len(confirmed)})


def _check_import(folder, *rest):
    try:
        imported = Project(folder)
    except G2GError as error:
        assert "is not a project" in str(error) or "holds no project" in str(error)
        imported = _import(folder, *rest)
    with closing(imported.database):
        check_whole(imported)
        assert len(imported.parallel_set()) == 50 and entry_of(imported, len(demo())).pair.target


def _without_room(pipe, victim, folder, room):
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
    try:
        victim(pipe, folder)
    except (G2GError, OSError) as error:
        pipe.send(f"error: {error}")


def run_out_of_room(project, victim, room):
    """No file may grow beyond so many bytes. Gives the message."""
    project.database.close()
    *confirmed, message = _run(_without_room, (victim, project.folder, room), 120)[0]
    check_whole(project, confirmed)
    return message
