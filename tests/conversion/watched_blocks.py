"""`g2g` with small blocks. Each notes which process takes it up, and the third kills the first that does."""

import os
import pickle
import signal
from itertools import count
from pathlib import Path

from g2g_core.cli.main import main
from g2g_core.conversion import cluster
from g2g_core.formats import disk_list

_numbers = count()


def taken_up(log, number, pairs):
    is_first = f"{number} " not in log.read_text()
    with log.open("a") as file:
        file.write(f"{number} {os.getpid()}\n")
    if number == 2 and is_first:
        os.kill(os.getpid(), signal.SIGKILL)
    return pickle.loads(pairs)


class Watched(list):
    def __reduce__(self):
        return taken_up, (Path("blocks.log").absolute(), next(_numbers), pickle.dumps(list(self)))


def run():
    stored, disk_list._CHUNK_SENTENCES = cluster._stored, 55
    cluster._stored = lambda chunk, path: stored(Watched(chunk), path)
    main()
