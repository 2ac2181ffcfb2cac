"""Reading and importing EWT against the `conllu` package, ten times EWT against once, and refusals past the limits."""

import gc
import gzip
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import conllu

from benchmarks.common import Ewt, arguments
from g2g_core import G2GError, read, write
from g2g_core.conversion.preparation import prepare
from g2g_core.exchange.new_projects import create_project
from g2g_core.formats.archives import LARGEST_UNPACKED
from g2g_core.models.config import Settings


def seconds(work: Callable[[], object]) -> float:
    gc.collect()
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def make_project(path: Path, parallel: Path) -> None:
    source = read(path)
    create_project(path.with_suffix(""), source, prepare(source, read(parallel)), Settings())


def refuse(path: Path) -> None:
    try:
        read(path)
    except G2GError:
        return
    raise AssertionError(f"{path} was read")


def main() -> None:
    options = arguments(__doc__)
    gc.set_threshold(100_000, 20, 100)  # as in the command line; both readers gain from it
    with tempfile.TemporaryDirectory(dir=options.work) as scratch:
        once, tenfold, parallel, bomb = (Path(scratch) / name for name in ("1.conllu", "10.conllu", "p.conllu", "b.gz"))
        ewt = Ewt(options.data)
        write(ewt.gold, once)
        write(ewt.gold * 10, tenfold)
        write(ewt.split("parallel"), parallel)
        del ewt
        theirs = min(seconds(lambda: conllu.parse(once.read_text("utf-8"))) for _ in range(2))
        print(f"conllu.parse: {theirs:.2f} s")
        for name, work in (("reading", read), ("making a project", partial(make_project, parallel=parallel))):
            small, large = (seconds(partial(work, path)) for path in (once, tenfold))
            print(f"{name}: {small / theirs:.2f} of its time; ten times EWT takes {large / small:.1f} times that")
        bomb.write_bytes(gzip.compress(b"\n" * 10**7) * (2 * LARGEST_UNPACKED // 10**7))
        print(f"a gzip file of twice the limit is refused in {seconds(partial(refuse, bomb)):.1f} s")


if __name__ == "__main__":
    main()
