import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from g2g_core import G2GError, write
from g2g_core.conversion import cluster
from tests.programs import free_port
from tests.samples import demo, without_graphs


@pytest.fixture
def convert_in_new_process(trained, tmp_path):
    command = [sys.executable, "-c", "from tests.conversion.watched_blocks import run; run()", "convert"]
    command += ["source.conllu", "--converter", trained.model_folder(1)]
    environment = os.environ | {
        "PYTHONPATH": str(Path(__file__).parents[2]),
        "RAY_worker_niceness": "0",
        "RAY_OVERRIDE_RESOURCES": '{"CPU": 2, "memory": 4000000000}',
    }
    return lambda *words: subprocess.run(
        [*command, *words], cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=600
    )


def test_two_workers_write_what_one_process_does_and_a_killed_one_costs_its_block(convert_in_new_process, tmp_path):
    write(without_graphs(demo()), tmp_path / "source.conllu")
    (tmp_path / "blocks.log").touch()
    for output, more in (("one", []), ("two", ["--ray", "local"])):
        done = convert_in_new_process("-o", output, *more)
        assert not done.returncode and "Traceback" not in done.stderr, done.stderr
    assert (tmp_path / "one").read_bytes() == (tmp_path / "two").read_bytes()
    blocks, workers = zip(*map(str.split, (tmp_path / "blocks.log").read_text().splitlines()), strict=True)
    assert Counter(blocks) == Counter("012234567") and len(set(workers)) in (2, 3)  # the third replaces the dead one


def test_a_bad_sentence_is_named_before_any_cluster_starts(convert_in_new_process, tmp_path):
    write(without_graphs(demo()[:3]), tmp_path / "source.conllu")
    lines = (tmp_path / "source.conllu").read_text("utf-8").split("\n")
    (tmp_path / "source.conllu").write_text("\n".join([*lines[:5], "3\tbroken", *lines[6:]]), "utf-8")
    done = convert_in_new_process("-o", "out", "--ray", "local")
    assert done.returncode and "source.conllu, line 6" in done.stderr and not (tmp_path / "out").exists()


def test_an_address_with_no_cluster_is_refused(convert_in_new_process, tmp_path):
    write(without_graphs(demo()[:3]), tmp_path / "source.conllu")
    done = convert_in_new_process("-o", "out", "--ray", f"127.0.0.1:{free_port()}")
    assert "No Ray cluster could be joined" in done.stderr and not (tmp_path / "out").exists()


def test_without_the_extra_the_flag_says_how_to_install_it(monkeypatch):
    monkeypatch.setattr(cluster, "find_spec", lambda name: None)
    with pytest.raises(G2GError, match=r'pip install "\.\[ray\]"'):
        cluster.check_installed()
