"""Text for a page: a user's is not read as markup, and the server's paths stay out."""

import os
import re
import sys
import time
from collections.abc import Iterable
from pathlib import Path

from g2g_core.project.paths import APP_FOLDER, home, projects_folder


def plain(text: str) -> str:
    """Escape text for anything that Streamlit renders as Markdown: titles, captions, alerts and widget labels."""
    escaped = re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", text)
    # Emoji codes, icons and arrows are replaced after escapes are resolved; an invisible joiner breaks them up.
    escaped = re.sub(r"(\\[:<>~-])(?=\S)", "\\1\u2060", escaped)
    return escaped.replace("\n", "  \n")


def without_paths(text: str) -> str:
    """Remove the server's folders from a message. The names of files stay."""
    served = Path(os.environ.get("G2G_PROJECT", "")).resolve().parent
    folders = {projects_folder(), home(), served, APP_FOLDER, Path(sys.prefix), Path(sys.base_prefix), Path.home()}
    for folder in sorted((str(one) for one in folders if one.name), key=len, reverse=True):
        text = text.replace(folder + os.sep, "")
    return text


def explained(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"The server could not read or write a file: {error.strerror}."
    return without_paths(str(error))


def when(seconds: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(seconds))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")


def tally(counts: Iterable[tuple[str, int]]) -> str:
    return "  ·  ".join(f"{name}: {count:,}" for name, count in counts)


def clock(seconds: float) -> str:
    return time.strftime("%H:%M:%S", time.localtime(seconds))


def duration(seconds: float) -> str:
    return f"{max(5, 5 * round(seconds / 5))} s" if seconds < 90 else f"{seconds / 60:.0f} min"
