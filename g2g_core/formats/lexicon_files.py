"""Lexicons in files: PropBank's frame files, in a folder or a zip, or a spreadsheet with a row for each role."""

import csv
import io
import re
import unicodedata
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from itertools import islice
from pathlib import Path, PurePosixPath
from xml.etree import ElementTree
from xml.parsers.expat import ErrorString

from g2g_core.formats.archives import MOST_FILES, unpacking
from g2g_core.formats.blocks import opened, text_lines
from g2g_core.formats.spreadsheet import to_csv
from g2g_core.graphs.errors import Fault, InputError
from g2g_core.graphs.guideline import is_writable_label
from g2g_core.graphs.lexicon import Lexicon, Role, Sense, Use, lemma_key, pos_key
from g2g_core.graphs.senses import is_writable_sense

LARGEST = 200 * 10**6  # bytes, unpacked
_MOST_ROWS, _MOST_COLUMNS = 200_000, 200
_POS_OF_ALIASES = {"v": "VERB", "n": "NOUN", "j": "ADJ", "r": "ADV", "p": "ADP"}  # the others are idioms
_HEADINGS = {
    "lemma": r"lemmas?|lemmata|word|predicate|verb",
    "pos": r"u?pos|part of speech|kind of word|word class|category",
    "sense": r"(sense|roleset|frame)( id| number)?",
    "role gloss": r"(role|label|argument) (gloss|description|definition|meaning)",
    "role kind": r"(role |label |argument )?(kind|function)",
    "role": r"roles?|labels?|arguments?",
    "gloss": r"(sense )?(gloss|description|definition|meaning|name)",
    "ignored": r"(examples?|notes?|comments?|source|id|frequency|count)",
}
_ADVICE = "Head its columns Lemma, POS, Sense, Gloss, Role and Role gloss, with a row for each role of a sense."

Rows = list[tuple[int, list[str]]]  # each with its line


def _refusal(name: str, cause: str, line: int = 0) -> InputError:
    return InputError([Fault(name, line, cause)])


def read_lexicon(path: Path, notes: list[str]) -> Lexicon:
    """`notes` gets a line on any frame files that were passed over."""
    if not path.is_dir():
        with opened(path) as file:
            return lexicon_from_data(file.read(LARGEST + 1), str(path), notes)
    sizes = {one.relative_to(path).as_posix(): one.stat().st_size for one in path.rglob("*") if one.is_file()}

    def content(name: str) -> bytes:
        with opened(path / name) as file:
            return file.read()

    return _from_frames(((name, content(name)) for name in _frame_files(sizes, str(path))), str(path.resolve()), notes)


def lexicon_from_data(data: bytes, name: str, notes: list[str]) -> Lexicon:
    """A zip of frame files, one frame file, a workbook, or text with tabs, semicolons or commas."""
    if len(data) > LARGEST:
        raise _refusal(name, f"it is larger than {LARGEST // 10**6} MB")
    if data.startswith(b"PK"):
        with unpacking(name):
            archive = zipfile.ZipFile(io.BytesIO(data))
            sizes = {info.filename: info.file_size for info in archive.infolist()}
            if "[Content_Types].xml" not in sizes:
                return _from_frames(((one, archive.read(one)) for one in _frame_files(sizes, name)), name, notes)
        if sum(sizes.values()) > LARGEST:
            raise _refusal(name, f"unpacked, it is larger than {LARGEST // 10**6} MB")
        return _from_sheets(_workbook(data, name), name)
    if name.lower().endswith(".xml") or b"<frameset" in data[:1000]:
        return _from_frames([(Path(name).name, data)], name, notes)
    lines = [line + "\n" for line in text_lines(io.BytesIO(data), name, advice="Save it as .xlsx, or as “CSV UTF-8”.")]
    separator = max("\t;,", key=lambda one: max((len(_columns(row.split(one))) for row in lines[:20]), default=0))
    reader, rows = csv.reader(lines, delimiter=separator, strict=separator != "\t"), Rows()
    try:
        rows.extend((reader.line_num, cells) for cells in islice(reader, _MOST_ROWS + 1))
    except csv.Error as error:
        raise _refusal(name, "a quote is left open, or stands inside a cell", len(rows) + 1) from error
    return _from_sheets([rows], name)


def _frame_files(sizes: Mapping[str, int], place: str) -> list[str]:
    visible = (one for one in sizes if not any(part.startswith((".", "__MACOSX")) for part in PurePosixPath(one).parts))
    names = sorted(one for one in visible if one.lower().endswith(".xml"))
    if not 0 < len(names) <= MOST_FILES or sum(sizes[one] for one in names) > LARGEST:
        raise _refusal(place, f"it must hold 1 to {MOST_FILES:,} frame files (.xml), of {LARGEST // 10**6} MB at most")
    return names


def _from_frames(files: Iterable[tuple[str, bytes]], place: str, notes: list[str]) -> Lexicon:
    """PropBank's own releases have a few files that are not well-formed, so those are passed over and named."""
    senses, light, faults = dict[str, Sense](), list[Sense](), list[Fault]()
    for name, data in files:
        try:
            root = ElementTree.fromstring(data)
        except ElementTree.ParseError as error:
            faults.append(Fault(name, error.position[0], f"it is not XML ({ErrorString(error.code)})"))
            continue
        except (LookupError, ValueError):
            faults.append(Fault(name, 1, "its encoding cannot be read; save it as UTF-8"))
            continue
        for predicate in root.iter("predicate"):
            for roleset in predicate.iter("roleset"):
                if is_writable_sense((sense := _roleset(roleset, predicate.get("lemma", ""))).name) and sense.uses:
                    _add(senses, sense)
                    light += _light_verbs(roleset)
                else:
                    faults.append(Fault(name, 0, "a roleset has no id or no lemma"))
    for sense in light:
        _add(senses, sense)
    if not senses:
        raise InputError(faults or [Fault(place, 0, "it has no roleset, so it is not in PropBank's format")])
    if faults:
        notes.append(f"Passed over in {place}: {'; '.join(map(str, faults[:5]))}{' …' * (len(faults) > 5)}.")
    return Lexicon(senses.values(), Path(place).name)


def _roleset(element: ElementTree.Element, lemma: str) -> Sense:
    """Before version 3 there were no aliases, and the predicate's lemma is the only word."""
    uses = [
        Use(lemma_key(text), _POS_OF_ALIASES.get(alias.get("pos", ""), ""))
        for alias in element.iter("alias")
        if (text := (alias.text or "").strip()) and alias.get("pos") != "l"
    ]
    roles = []
    for role in element.iter("role"):
        number, kind = (role.get(key, "").strip().upper() for key in "nf")
        label = f"ARGM-{kind}" if number == "M" and kind else f"ARG{number}"
        if number and is_writable_label(label):
            roles.append(Role(label, _plain(role.get("descr", "")), kind))
    own = [Use(lemma_key(lemma))] if lemma.strip() else []
    return Sense(element.get("id", "").strip(), _plain(element.get("name", "")), tuple(uses or own), tuple(roles))


def _light_verbs(roleset: ElementTree.Element) -> Iterator[Sense]:
    """The alias `make_decision` of decide.01 says that `make` is a light verb there, which PropBank calls make.LV."""
    for alias in roleset.iter("alias"):
        if alias.get("pos") == "l" and len(words := lemma_key(alias.text or "").split()) > 1:
            uses = Use(words[0], "VERB"), Use(f"{words[0]} {words[-1]}")
            yield Sense(f"{words[0].replace('|', '')}.LV", "light verb: a noun is the true predicate", uses)


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).replace("\0", "").split())


def _add(senses: dict[str, Sense], new: Sense) -> None:
    """Where a sense comes twice, it has the words and roles of both, and the first glosses."""
    old = senses.get(new.key, new)
    both = old._replace(uses=tuple(dict.fromkeys(old.uses + new.uses)), roles=old.roles + new.roles)
    senses[new.key] = both._replace(gloss=old.gloss or new.gloss).relabelled(str)


def _workbook(data: bytes, name: str) -> list[Rows]:
    from openpyxl import load_workbook  # it is slow to import

    try:
        with closing(load_workbook(io.BytesIO(data), read_only=True, data_only=True)) as book:
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # some programs write a wrong size, which would cut rows off
            return [
                [
                    (line, ["" if cell is None else str(cell) for cell in row[:_MOST_COLUMNS]])
                    for line, row in enumerate(islice(sheet.iter_rows(values_only=True), _MOST_ROWS + 1), 1)
                ]
                for sheet in book.worksheets
            ]
    except Exception as error:  # a damaged file raises whatever zipfile or the XML parser does
        raise _refusal(name, "it cannot be read as an .xlsx workbook. Save it as .xlsx, or as “CSV UTF-8”") from error


def _columns(cells: Sequence[str]) -> dict[int, str]:
    """The field of each column, if this is the row of headings."""
    found = {
        at: next((field for field, one in _HEADINGS.items() if re.fullmatch(one, lemma_key(cell).strip("\"' :"))), "")
        for at, cell in enumerate(cells)
    }
    return {at: field for at, field in found.items() if field} if "lemma" in found.values() else {}


def _from_sheets(sheets: Sequence[Rows], name: str) -> Lexicon:
    senses, faults = dict[str, Sense](), list[Fault]()
    for rows in sheets:
        if len(rows) > _MOST_ROWS:
            raise _refusal(name, f"it has more than {_MOST_ROWS:,} rows")
        start = next((at for at, (_, cells) in enumerate(rows[:20]) if _columns(cells)), None)
        for line, sense in () if start is None else _entries(rows[start][1], rows[start + 1 :]):
            if cause := _objection(sense):
                faults.append(Fault(name, line, cause))
            else:
                _add(senses, sense)
    if faults or not senses:
        raise InputError(faults or [Fault(name, 0, "it has no entries under a heading “Lemma”")], advice=_ADVICE)
    return Lexicon(senses.values(), Path(name).name)


def _entries(heading: Sequence[str], rows: Rows) -> Iterator[tuple[int, Sense]]:
    """With no column of roles, each other heading is a role, and has its glosses below it.

    A row that leaves the lemma or the sense empty goes on with that of the row above.
    """
    columns = _columns(heading)
    if "role" in columns.values():
        wide = {}
        if "role gloss" not in columns.values():  # a gloss to the right of the role is the role's
            role_at = next(at for at, field in columns.items() if field == "role")
            columns |= {at: "role gloss" for at, field in columns.items() if field == "gloss" and at > role_at}
    else:
        wide = {at: cell.strip() for at, cell in enumerate(heading) if at not in columns and cell.strip()}
    above = dict.fromkeys(("lemma", "pos", "sense"), "")
    for line, raw in rows:
        cells = dict(enumerate(re.sub(r"^'(?=[-=+@])", "", _plain(cell)) for cell in raw))  # see `to_csv`
        row = dict.fromkeys(_HEADINGS, "") | {columns[at]: cells[at] for at in reversed(columns) if cells.get(at)}
        if not any(cell.strip("`") for cell in cells.values()):  # a table from a chat may end in its fence
            continue
        if not row["lemma"]:
            row |= {field: row[field] or above[field] for field in above}
        above = {field: row[field] for field in above}
        name = row["sense"]
        if re.fullmatch(r"[0-9]{1,3}", name):  # a spreadsheet has made 1 of 01
            name = f"{lemma_key(row['lemma']).replace(' ', '_')}.{int(name):02}"
        roles = [Role(label, cells[at]) for at, label in wide.items() if cells.get(at)]
        if row["role"] or row["role gloss"]:
            roles.append(Role(row["role"], row["role gloss"], row["role kind"]))
        yield line, Sense(name, row["gloss"], (Use(lemma_key(row["lemma"]), pos_key(row["pos"])),), tuple(roles))


def _objection(sense: Sense) -> str:
    if not sense.uses[0].lemma:
        return "this row has no lemma"
    if sense.name and not is_writable_sense(sense.name):
        return f"“{sense.name[:40]}” cannot be a sense, since it is “_” or has “|” in it"
    bad = next((role.label for role in sense.roles if not is_writable_label(role.label)), None)
    return "" if bad is None else f"“{bad[:40]}” cannot be a role: it needs a name, with no space or “|” in it"


def lexicon_as_csv(lexicon: Lexicon) -> bytes:
    """A sense's roles are listed under its first word, and each other word has one row."""
    names = ("Lemma", "POS", "Sense", "Gloss", "Role", "Role gloss", "Role kind")
    rows = (
        (*use, sense.name, sense.gloss, *role)
        for sense in lexicon
        for use in sense.uses
        for role in (use == sense.uses[0] and sense.roles) or [Role("")]
    )
    return to_csv([dict(zip(names, row, strict=True)) for row in rows])
