"""Runs torch tasks in parallel, one thread each, since small matrices do not divide well between cores.

That also fixes the order of each sum, so the output is the same on any number of cores.
"""

import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

import torch
from threadpoolctl import threadpool_limits

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_WORKERS = 8
_TURN_SECONDS = 0.0002  # after each torch operation a task waits up to this long for the interpreter
_random_state = threading.Lock()
_worker = threading.local()


class _AbandonedError(Exception):
    """Nobody waits for this task's result any more."""


def in_threads(task: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Like `map`. After a failure or Ctrl-C, running tasks end at their next `stop_if_abandoned`."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    workers = cores + (cores > 1)  # with one more, no core idles while a task waits for the interpreter
    if (allowed := os.environ.get("OMP_NUM_THREADS", "")).isdecimal():  # as Ray and other schedulers set it
        workers = min(workers, int(allowed) or workers)
    threads_before, turn_before = torch.get_num_threads(), sys.getswitchinterval()
    sys.setswitchinterval(_TURN_SECONDS)
    abandoned = threading.Event()

    def start() -> None:
        torch.get_num_threads()  # lets torch set this thread up now, or it would undo the next line later
        torch.set_num_threads(1)
        torch.set_flush_denormal(True)  # a saturated LSTM's tiny gradients would slow it down several times
        _worker.abandoned = abandoned

    pool = ThreadPoolExecutor(min(workers, _MOST_WORKERS), initializer=start)
    try:
        with threadpool_limits(1, "blas"):  # NumPy's and SciPy's
            yield from pool.map(task, items)
    finally:
        abandoned.set()
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(threads_before)
        sys.setswitchinterval(turn_before)


def stop_if_abandoned() -> None:
    if hasattr(_worker, "abandoned") and _worker.abandoned.is_set():
        raise _AbandonedError


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Torch's random state is global: borrow it, one thread at a time, and put it back."""
    with _random_state, torch.random.fork_rng():
        torch.manual_seed(seed)
        yield
