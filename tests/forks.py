"""Real processes that start at once: each is forked from one that has already loaded the libraries."""

import multiprocessing
import os
import signal
import sys
import threading
from contextlib import suppress

from g2g_core.cli.main import main

forks = multiprocessing.get_context("forkserver")
# Never torch: the web server does without it, and its threads do not survive a fork.
forks.set_forkserver_preload(
    ["tests.crashing", "g2g_core.cli.server", "pages.shared.frame", "streamlit.web.cli", "pandas", "pyarrow", __name__]
)


def _end_with_the_tests():
    multiprocessing.parent_process().join()
    os.killpg(0, signal.SIGKILL)


def _run_g2g(words, environment):
    os.setsid()
    threading.Thread(target=_end_with_the_tests, daemon=True).start()
    os.environ.clear()
    os.environ.update(environment)
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    sys.argv = ["g2g", *words]
    main()


class ForkedCommand:
    """`g2g` with these words, and as much of `Popen` as a server needs."""

    def __init__(self, *words):
        self._process = forks.Process(target=_run_g2g, args=(list(map(str, words)), dict(os.environ)), daemon=True)
        self._process.start()

    def poll(self):
        return self._process.exitcode

    def kill(self):
        """With the rounds that it has started, which would take a core from later tests."""
        if self.poll() is None:
            with suppress(ProcessLookupError):  # it has no group of its own yet
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.kill()

    def wait(self):
        self._process.join()
