"""The corpus files in a folder, a zip or a gzip file."""

import gzip
import io
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import BinaryIO, cast

import filetype

from g2g_core.formats.blocks import opened
from g2g_core.graphs.errors import Fault, InputError

LARGEST_FILE = 2 * 10**9  # bytes
LARGEST_UNPACKED = 10**9
MOST_FILES = 20_000
_TREEBANKS = {
    ".conllu",
    ".conllup",
    ".cupt",
    ".conll",
    ".conllx",
    ".conll08",
    ".conll09",
    ".conll2009",
    ".sdp",
    ".mrp",
    ".jsonl",
}
_ABOUT = ("readme", "license", "licence", "contributing", "changelog")

Opened = Iterator[tuple[BinaryIO, str]]


def _refusal(name: str, cause: str) -> InputError:
    return InputError([Fault(name, 0, cause)])


def paths_at(path: Path, notes: list[str]) -> list[Path]:
    """The file itself, or a folder's corpus files. `notes` gets a line on what was passed over."""
    if not path.is_dir():
        return [path]
    inside = [one.relative_to(path).as_posix() for one in path.rglob("*") if one.is_file()]
    return [path / name for name in _corpus_files(inside, str(path), notes)]


def files_at(path: Path, notes: list[str]) -> Opened:
    """Each of `paths_at`, open and unpacked, with its name."""
    for one in paths_at(path, notes):
        with opened(one) as file:
            if one.is_file() and one.stat().st_size > LARGEST_FILE:
                raise _refusal(str(one), f"it is larger than {LARGEST_FILE // 10**9} GB; split it")
            yield from files_in(file, str(one), notes)


def _corpus_files(names: Sequence[str], place: str, notes: list[str]) -> list[str]:
    """Treebanks if there are any: a release also has its licence, and often its text once more."""
    paths = {name: PurePosixPath(name.lower().removesuffix(".gz")) for name in sorted(names)}
    visible = [
        name for name, path in paths.items() if not any(part.startswith((".", "__macosx")) for part in path.parts)
    ]
    wanted = [name for name in visible if not paths[name].name.startswith(_ABOUT)]
    chosen = [name for name in wanted if paths[name].suffix in _TREEBANKS]
    chosen = chosen or [name for name in wanted if paths[name].suffix in (".txt", ".tsv", "")]
    if not 0 < len(chosen) <= MOST_FILES:
        raise _refusal(place, f"it must hold 1 to {MOST_FILES:,} corpus files, such as .conllu, .conll, .sdp or .txt")
    if others := sorted(set(wanted) - set(chosen)):
        notes.append(f"In {place}, these were passed over: {', '.join(others[:5])}{' …' if others[5:] else ''}.")
    return chosen


@contextmanager
def unpacking(name: str) -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError, OverflowError) as error:
        raise _refusal(name, f"it cannot be unpacked: it is damaged, incomplete or locked ({error})") from error


def files_in(file: BinaryIO, name: str, notes: list[str]) -> Opened:
    if not file.seekable():
        yield file, name
        return
    packing = getattr(filetype.archive_match(file.read(4) or b" "), "extension", None)
    file.seek(0)
    if packing == "gz":
        yield _gunzipped(file, name, LARGEST_UNPACKED)[0], name.removesuffix(".gz")
    elif packing == "zip":
        yield from _members(file, name, notes)
    else:
        yield file, name


def _too_large(name: str) -> InputError:
    return _refusal(name, f"unpacked, it is larger than {LARGEST_UNPACKED // 10**9} GB; unpack it yourself")


def _gunzipped(file: BinaryIO, name: str, room: int) -> tuple[BinaryIO, int]:
    """Its trailer may lie about the size, so it is unpacked once just to count."""
    unpacked, size = gzip.GzipFile(fileobj=file), 0
    with unpacking(name):
        while chunk := unpacked.read(1 << 20):
            if (size := size + len(chunk)) > room:
                raise _too_large(name)
        unpacked.seek(0)
    return cast(BinaryIO, unpacked), size


def _members(file: BinaryIO, name: str, notes: list[str]) -> Opened:
    with unpacking(name):
        archive = zipfile.ZipFile(file)
    sizes = {info.filename: info.file_size for info in archive.infolist() if not info.filename.endswith("/")}
    if sizes.keys() & {"[Content_Types].xml", "mimetype"}:
        raise _refusal(name, "it is an office document; save it as plain or tab-separated text")
    chosen = _corpus_files(list(sizes), name, notes)
    room = LARGEST_UNPACKED - sum(sizes[member] for member in chosen)
    if room < 0:
        raise _too_large(name)
    for member in chosen:
        with unpacking(name):
            if archive.getinfo(member).compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise _refusal(name, "it uses a rare compression method; unpack it yourself")
            with archive.open(member) as check:  # so that damage shows before any sentence is read
                while check.read(1 << 20):
                    pass
            inner = cast(BinaryIO, io.BufferedReader(cast(io.RawIOBase, archive.open(member))))
        if member.endswith(".gz"):
            inner, size = _gunzipped(inner, f"{name}/{member}", room)
            room -= size
        yield inner, f"{name}/{member.removesuffix('.gz')}"
