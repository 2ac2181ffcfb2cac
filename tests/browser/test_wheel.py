import os
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

from playwright.sync_api import expect

from g2g_core import read, write
from tests.browser.driving import Review, Server, go_to
from tests.conftest import SMALL_OPTIONS
from tests.samples import demo


def test_the_installed_wheel_serves_the_app_and_converts(tmp_path, tiny_encoder, page):
    """Its dependencies are borrowed from this environment, but nothing of the checkout is."""
    root, own = Path(__file__).parents[2], tmp_path / "environment"
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=root, check=True)
    [wheel] = tmp_path.glob("*.whl")
    names = zipfile.ZipFile(wheel).namelist()
    assert {name.partition("/")[0] for name in names if "dist-info" not in name} == {"g2g_core", "g2g_app"}
    venv.create(own)
    install = ["--python", own / "bin" / "python", "install", "--quiet", "--no-deps", "--no-index", wheel]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True)
    (next(own.glob("lib/*/site-packages")) / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    outside = {"cwd": tmp_path, "env": os.environ | {"G2G_HOME": str(tmp_path / "home"), "PYTHONPATH": ""}}
    where = [own / "bin" / "python", "-c", "from g2g_core.project.paths import APP_FOLDER; print(APP_FOLDER)"]
    assert subprocess.check_output(where, text=True, **outside).startswith(str(own))

    write(demo()[:10], tmp_path / "in.conllu")
    convert = ["convert", "in.conllu", "--parallel", "in.conllu", "-o", "out", "--encoder", tiny_encoder]
    subprocess.run([own / "bin" / "g2g", *convert, *SMALL_OPTIONS], check=True, **outside)
    assert len(read(tmp_path / "out")) == 10

    server = Server(None)
    outside["env"]["G2G_ENCODER"] = str(tmp_path / "no" / "model")  # so that no round outlives the test
    server.start([own / "bin" / "g2g", "demo", "--port", str(server.port), "--no-browser"], **outside)
    try:
        assert Review(page, server).arcs()
        for title in ("Corpus", "Rounds", "Agreement", "Audit", "Team", "Methods", "Data"):
            go_to(page, title)
            expect(page.get_by_role("heading", name=title, exact=True)).to_be_visible()
            assert not page.get_by_test_id("stException").count()
    finally:
        server.kill()
