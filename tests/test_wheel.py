import subprocess
import sys
import zipfile
from pathlib import Path


def test_the_wheel_carries_the_app_under_a_name_of_its_own(tmp_path):
    root = Path(__file__).parents[1]
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=root, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        names = set(wheel.namelist())
        wheel.extractall(tmp_path / "site")
    assert {name.partition("/")[0] for name in names if "dist-info" not in name} == {"g2g_core", "g2g_app"}
    assert {"g2g_app/app.py", "g2g_app/pages/parts/editor/main.js", "g2g_app/.streamlit/config.toml"} <= names
    check = "from g2g_core.workflow import importing, places; importing.open_demo(); print(places.APP_FOLDER)"
    printed = subprocess.check_output([sys.executable, "-c", check], cwd=tmp_path / "site", text=True)
    assert Path(printed.strip()) == tmp_path / "site" / "g2g_app"
