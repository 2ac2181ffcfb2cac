"""Servers that the tests need: installing them, and starting them on loopback."""

import os
import shutil
import socket
import subprocess
import time
from pathlib import Path


def own_folder(package):
    return Path(__file__).parents[1] / ".venv" / package


def install(package):
    if shutil.which("micromamba"):
        command = ["micromamba", "create", "-y", "-p", own_folder(package), "-c", "conda-forge", package]
        subprocess.run(command, check=True)
    elif shutil.which("apt-get") and os.geteuid() == 0:
        subprocess.run(["apt-get", "update"], check=True)
        subprocess.run(["apt-get", "install", "-y", package], check=True)
    else:
        raise SystemExit(f"The tests need {package}. Install it, and put its programs on the PATH.")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_for(process, port):
    for _ in range(3000):
        try:
            return socket.create_connection(("127.0.0.1", port), timeout=1).close()
        except OSError:
            assert process.poll() is None, "the server did not start"
            time.sleep(0.02)
    raise TimeoutError("the server did not start")
