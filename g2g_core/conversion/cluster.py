"""Converts blocks of sentences with Ray Data, on a cluster or on a private one on this machine.

Only the machine that runs the command reads or writes the user's files. Workers get the converter and blocks from Ray.
"""

import logging
import os
import pickle
import secrets
import site
import socket
import tempfile
import warnings
import zlib
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple
from unittest import mock
from urllib.parse import urlsplit

from g2g_core.conversion.pipeline import Pipeline
from g2g_core.formats.disk_list import chunks
from g2g_core.formats.scratch import scratch_in
from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.graph import Graph
from g2g_core.graphs.pair import Pair
from g2g_core.models.converter_folder import load_committee

LOCAL = "local"
_SECONDS_TO_ANSWER = 10
_RETRIES = 3  # of a block whose worker has died
_WORKER_BYTES = 1_500_000_000


def check_installed() -> None:
    if not find_spec("ray"):
        raise G2GError('--ray needs Ray. In the folder of G2G Annotator, install it with: pip install ".[ray]"')


class _Block(NamedTuple):
    path: Path
    start: str  # the file and line of its first sentence


class _Worker:
    def __init__(self, converter: Callable[[], Mapping[str, bytes]]) -> None:
        with tempfile.TemporaryDirectory() as folder:
            for name, data in converter().items():
                (Path(folder) / name).write_bytes(data)
            # With no cache: vectors take 1.5 kB a word.
            self._pipeline = Pipeline(*load_committee(Path(folder), None))

    def __call__(self, row: Mapping[str, Any]) -> dict[str, Any]:
        pairs, graphs, refusal = pickle.loads(zlib.decompress(row["bytes"])), [], ""
        try:
            graphs = [pair.target for pair in self._pipeline.convert(pairs)]
        except G2GError as error:
            refusal = str(error)
        return {"block": Path(row["path"]).name, "graphs": pickle.dumps(graphs), "refusal": refusal}


def graphs_from_cluster(pairs: Iterable[Pair], converter: Path, address: str, room: Path) -> Iterator[Graph]:
    """Each pair's graph, in order. The blocks wait in the folder `room`.

    They are the very chunks that one process would convert, so the output is the same.
    """
    with scratch_in(room) as scratch:
        blocks = [_stored(chunk, scratch / f"{number:09}") for number, chunk in enumerate(chunks(pairs))]
        with joined(address) as ray, closing(_converted(ray, blocks, converter)) as rows:
            early = dict[str, bytes]()
            for block in blocks:
                while block.path.name not in early:
                    row = _next_row(ray, rows, block)
                    early[row["block"]] = row["graphs"]
                yield from pickle.loads(early.pop(block.path.name))


def _stored(chunk: list[Pair], path: Path) -> _Block:
    path.write_bytes(zlib.compress(pickle.dumps(chunk), 1))
    return _Block(path, f"{chunk[0].sentence.file}, line {chunk[0].sentence.line}")


def _read(row: Mapping[str, Any]) -> dict[str, Any]:
    return {"path": row["item"], "bytes": Path(row["item"]).read_bytes()}


def _converted(ray: ModuleType, blocks: list[_Block], converter: Path) -> Generator[Mapping[str, Any], None, None]:
    shared = ray.put({path.name: path.read_bytes() for path in converter.iterdir() if path.is_file()})
    ray.data.DataContext.get_current().enable_progress_bars = False
    logging.getLogger("ray.data").setLevel(logging.CRITICAL)
    warnings.filterwarnings("ignore", "`ray_remote_args`")  # the only way to limit retries; pyproject.toml bounds Ray
    resources = ray.cluster_resources()
    workers = max(1, min(len(blocks), int(resources.get("CPU", 0)), int(resources.get("memory", 0) // _WORKER_BYTES)))
    here = {"ray.io/node-id": ray.get_runtime_context().get_node_id()}
    yield from (
        ray.data.from_items([str(block.path) for block in blocks], override_num_blocks=len(blocks))
        .map(_read, label_selector=here, num_cpus=0, compute=ray.data.TaskPoolStrategy(size=1))
        .map(
            _Worker,
            fn_constructor_args=[partial(ray.get, shared)],
            compute=ray.data.ActorPoolStrategy(size=workers, max_tasks_in_flight_per_actor=1),
            num_cpus=1,
            max_task_retries=_RETRIES,
        )
        .iter_rows()
    )


def _next_row(ray: ModuleType, rows: Iterator[Mapping[str, Any]], awaited: _Block) -> Mapping[str, Any]:
    try:
        row = next(rows)
    except ray.exceptions.RayError as error:
        cause = str(error).strip().rpartition("\n")[2]
        raise G2GError(f"The cluster failed on the block from {awaited.start}, or a later one. ({cause})") from error
    if row["refusal"]:
        raise G2GError(f"On a worker: {row['refusal']}")
    return row


@contextmanager
def joined(address: str) -> Iterator[ModuleType]:
    """Connects to the cluster, and gives the module `ray`. It is imported here, as it reads its settings on import."""
    if "://" in address:
        raise G2GError("Run this on one of the cluster's machines, and give --ray the head's HOST:PORT, or auto.")
    settings = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_BACKEND_LOG_LEVEL": "fatal"}
    if address == LOCAL:  # Ray's ports run any program, so they stay on loopback, and ask for a secret
        settings |= {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_AUTH_TOKEN": secrets.token_hex()}
    with mock.patch.dict(os.environ, settings), tempfile.TemporaryDirectory() as home:
        import ray

        try:
            try:
                if address == LOCAL:
                    _start(ray, Path(home))
                else:
                    _knock(address)
                    ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
            except (OSError, ValueError, RuntimeError, ray.exceptions.RayError) as error:
                cause = str(error).strip().partition("\n")[0]
                raise G2GError(f"No Ray cluster could be joined at {address}. ({cause})") from error
            yield ray
        finally:
            ray.shutdown()


def _knock(address: str) -> None:
    """Fails quickly if nothing listens at the address. Ray itself would go on trying for many minutes."""
    if (place := urlsplit(f"//{address}")).port:
        socket.create_connection((place.hostname, place.port), _SECONDS_TO_ANSWER).close()


def _start(ray: ModuleType, home: Path) -> None:
    """Starts a local cluster, with a temporary home folder.

    Even with its statistics off, Ray asks the network whose cloud it is in, unless its home has a bootstrap file.
    """
    (home / "ray_bootstrap_config.yaml").write_text("{}", "utf-8")
    variable = "USERPROFILE" if os.name == "nt" else "HOME"
    for_workers = {"env_vars": {variable: str(Path.home())}}  # the encoder is kept there
    with mock.patch.dict(os.environ, {variable: str(home), "PYTHONUSERBASE": site.getuserbase()}):
        ray.init(
            LOCAL, include_dashboard=False, runtime_env=for_workers, logging_level=logging.ERROR, log_to_driver=False
        )
