"""Find Chromium for the browser tests. Run as a script, it installs one if there is none."""

import os
import shutil
import subprocess
import sys

FLAGS = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"]
FLAGS += ["--disable-gpu"]  # or it emulates one on the CPU
_NAMES = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")  # the first is the lightest


def installed_chromium():
    """None means Playwright's own download."""
    found = (shutil.which(name) for name in _NAMES)
    return os.environ.get("G2G_CHROMIUM") or next(filter(None, found), None)


if __name__ == "__main__" and not installed_chromium():
    if shutil.which("apt-get") and os.geteuid() == 0:
        subprocess.run(["apt-get", "update", "-q"], check=True)
        subprocess.run(["apt-get", "install", "-y", "-q", _NAMES[0]], check=True)
    else:
        subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"], check=True)
