"""Guidelines as spreadsheets: a row for each label. A workbook of ours has the rest on two more sheets."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from itertools import count, islice
from pathlib import PurePath
from typing import Any, NamedTuple

from openpyxl import Workbook, load_workbook
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.styles import Alignment, Font
from openpyxl.utils import get_column_letter
from pydantic import ValidationError

from g2g_core.formats.blocks import text_lines
from g2g_core.graphs.constraints import Constraint
from g2g_core.graphs.errors import Fault, G2GError, InputError
from g2g_core.graphs.guideline import Guideline, Label, Rules, is_writable_label

EXAMPLE_SEPARATOR = "¦"
_LABELS, _SETTINGS, _CONSTRAINTS = "Labels", "G2G settings", "G2G constraints"
_MOST_ROWS, _MOST_COLUMNS = 20_000, 200
_NUMBER = re.compile(r"\(?[0-9]+(\.[0-9]+)*[.)]?")
_PARTS_OF_SPEECH = {"noun", "verb", "nn", "vb"}
_MARKDOWN_FRAME = re.compile(r"[|:\s]*-[|:\s-]*")
_ENCODING_ADVICE = "In a spreadsheet, choose “CSV UTF-8” or .xlsx."
# How a heading begins, in lower case and without accents. Of two columns, the earlier pattern's is taken.
_HEADINGS = {
    "definition": (
        r"defin|bedeutung|определение|定义|定義|تعريف",
        r"descri|meaning|beschreibung|explanation|说明|описание",
    ),
    "examples": (r"examples?\b|exemples?\b|ejemplos?\b|exemplos?\b|esempi|beispiel|пример|例|示例|مثال",),
    "group": (r"groupe?s?$|grupo$|gruppe$|categor(y|ie|ia)$|kategorie$|class$",),
    "layer": (r"(layer|level|tier|tag ?set)$",),
    "name": (
        r"labels?\b|etiquet(te|a)s?$|etichetta$|метка$|标签$|標籤$|(tag|deprel|code|symbol|sigle)s?$|abb?r|abk|short|kurzel",
    ),
    "long name": (r"(relation|role|function|fonction|rolle|关系)s?$", r"(name|nom|nombre)$"),
}


class _Row(NamedTuple):
    line: int
    cells: list[str]

    def at(self, column: int) -> str:
        return self.cells[column].strip() if column < len(self.cells) else ""


class _List(NamedTuple):
    labels: list[Label]
    faults: list[Fault]


class SeveralLists(G2GError):
    """A spreadsheet in which more than one sheet, column or part could hold the labels. Someone has to choose."""

    def __init__(self, file: str, lists: Mapping[str, _List]) -> None:
        # Each choice, with its first labels.
        self.choices = {key: ", ".join(label.name for label in own.labels[:5]) for key, own in lists.items()}
        lines = (f'  --guideline "{file}#{key}"    {start}, …' for key, start in self.choices.items())
        super().__init__("\n".join([f"{file} has several lists that could be the labels. Give one of:", *lines]))


def is_workbook(data: bytes) -> bool:
    """Or another file of an office program."""
    return data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))


def parse(data: bytes, name: str, choice: str = "") -> Guideline:
    """From .xlsx, a Markdown table, or text with tabs, semicolons or commas. `choice` answers `SeveralLists`."""
    sheets = _workbook(data, name) if is_workbook(data) else {_LABELS: _delimited(data, name)}
    settings, constraints = sheets.pop(_SETTINGS, []), sheets.pop(_CONSTRAINTS, [])
    lists = _lists(sheets, name)
    if choice not in lists:
        # A scheme's table often lists its parts of speech too.
        likely = {key: own for key, own in lists.items() if not _is_tagset(own.labels)} or lists
        if len(likely) > 1 or choice:
            raise SeveralLists(name, lists)
        choice = next(iter(likely), "")
    labels, faults = lists.get(choice, _List([], []))
    if faults:
        advice = "Each row needs a label and may have a definition. Head their columns “Label” and “Definition”."
        raise InputError(faults, advice=advice)
    if not labels and not settings:
        raise InputError([Fault(name, 0, "it has no labels. Give each a row, with its definition beside it")])
    tops = [{"root_label": label.name} for label in labels if label.name.lower() == "root"]
    fields: dict[str, Any] = {"name": PurePath(name).stem, "labels": labels} | (tops[0] if tops else {})
    for row in settings[1:]:
        place = fields.setdefault("rules", {}) if row.at(0) in Rules.model_fields else fields
        place[row.at(0)] = "".join(row.cells[1:2])
    fields["constraints"] = [_constraint(constraints[0], row) for row in constraints[1:]]
    try:
        return Guideline.model_validate(fields)
    except ValidationError as error:
        causes = (
            ": ".join([*map(str, one["loc"]), one["msg"].removeprefix("Value error, ")]) for one in error.errors()
        )
        raise InputError([Fault(name, 0, cause) for cause in causes]) from error


def _filled(rows: Iterable[_Row]) -> list[_Row]:
    return [row for row in islice(rows, _MOST_ROWS) if any(map(str.strip, row.cells))]


def _workbook(data: bytes, name: str) -> dict[str, list[_Row]]:
    try:
        with closing(load_workbook(io.BytesIO(data), read_only=True, data_only=True)) as book:
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # some programs write a wrong size, which would cut rows off
            return {
                sheet.title: _filled(
                    _Row(line, ["" if cell is None else str(cell) for cell in row[:_MOST_COLUMNS]])
                    for line, row in enumerate(sheet.iter_rows(values_only=True), 1)
                )
                for sheet in book.worksheets
            }
    except Exception as error:  # a damaged file raises whatever zipfile or the XML parser does
        cause = "it cannot be read as an .xlsx workbook. Save it as .xlsx, or as “CSV UTF-8”"
        raise InputError([Fault(name, 0, cause)]) from error


def _delimited(data: bytes, name: str) -> list[_Row]:
    """By the separator that gives the most rows a label with something beside it; headings decide first."""
    lines = [line + "\n" for line in text_lines(io.BytesIO(data), name, advice=_ENCODING_ADVICE)]
    if lines and re.fullmatch(r'"?sep=."?\s*', lines[0]):  # a hint for Excel
        lines[0] = "\n"
    lines = ["\n" if line.startswith(("```", "~~~")) else line for line in lines]  # as copied from a chat
    if any("|" in line and _MARKDOWN_FRAME.fullmatch(line) for line in lines[:_MOST_ROWS]):
        return _filled(
            _Row(number, [cell.strip(" `*").replace("\\|", "|") for cell in re.split(r"(?<!\\)\|", line.strip())])
            for number, line in enumerate(lines, 1)
            if "|" in line and not _MARKDOWN_FRAME.fullmatch(line)
        )

    def read(separator: str) -> list[_Row]:
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=separator != "\t")
        try:
            return _filled(_Row(reader.line_num - "".join(cells).count("\n"), cells) for cells in reader)
        except csv.Error as error:
            raise InputError(
                [Fault(name, reader.line_num, "a cell goes on too long; is a quote left open?")]
            ) from error

    def fit(rows: list[_Row]) -> tuple[int, int]:
        starts = (row.at(_first_column(rows)) for row in rows if len(row.cells) > 1)
        return len(_columns(heading)) if (heading := _heading(rows)) else 0, sum(map(is_writable_label, starts))

    rows = max(map(read, "\t;,"), key=fit)
    # Only a quote that is never closed leaves the file's last line end in a cell.
    if rows and rows[-1].cells[-1].endswith("\n") and not "".join(lines).rstrip().endswith('"'):
        raise InputError([Fault(name, min(rows[-1].line + 1, len(lines)), "a quote is left open")])
    return rows


def _first_column(rows: Sequence[_Row]) -> int:
    return min((next(at for at, cell in enumerate(row.cells) if cell.strip()) for row in rows[:50]), default=0)


def _columns(row: _Row) -> dict[str, list[int]]:
    """Of each field, if this is the row of headings."""
    bare = (
        "".join(c for c in unicodedata.normalize("NFD", cell) if not unicodedata.combining(c)) for cell in row.cells
    )
    free = {at: cell.casefold().strip(" \xa0:*#0123456789") for at, cell in enumerate(bare) if len(cell.split()) < 4}
    found = {}
    for field, patterns in _HEADINGS.items():
        if own := [at for pattern in patterns for at, cell in free.items() if re.match(pattern, cell)]:
            found[field] = own
            free = {at: cell for at, cell in free.items() if at not in own}
    return found


def _heading(rows: Sequence[_Row]) -> _Row | None:
    """A title may stand above it."""
    if sure := next((row for row in rows[:20] if len(_columns(row)) > 1), None):
        return sure
    first = next((row for row in rows[:20] if any(is_writable_label(cell.strip()) for cell in row.cells)), None)
    below = rows[rows.index(first) + 1 :][:20] if first else ()
    # One known heading is enough if it is a single word, or if it stands above labels, as “Short form” may.
    is_named = first and any(
        is_writable_label(first.at(own[0]))
        or (field == "name" and len(below) > 1 and all(is_writable_label(row.at(own[0])) for row in below))
        for field, own in _columns(first).items()
        if field in ("name", "long name", "definition")
    )
    return first if is_named else None


def _lists(sheets: Mapping[str, Sequence[_Row]], name: str) -> dict[str, _List]:
    """Each list that could be the labels, named by its sheet, its layer and its column as far as those differ."""
    filled = {title: rows for title, rows in sheets.items() if rows}
    found: dict[tuple[str, ...], _List] = {}
    for title, rows in ({title: rows for title, rows in filled.items() if _heading(rows)} or filled).items():
        heading = _heading(rows)
        columns, body = (_columns(heading), rows[rows.index(heading) + 1 :]) if heading else ({}, rows)
        for layer, part in _layers(body, columns).items():
            for column in _label_columns(part, columns, _first_column([heading, *part] if heading else part)):
                key = title, layer, (heading and heading.at(column)) or f"column {get_column_letter(column + 1)}"
                found[key] = _labels(part, column, columns, name)
    found = {key: own for key, own in found.items() if own.labels} or dict(islice(found.items(), 1))
    differing = [at for at in range(3) if len({key[at] for key in found}) > 1]
    shortest = next(([at] for at in differing if len({key[at] for key in found}) == len(found)), differing)
    return {"/".join(key[at] for at in shortest if key[at]): own for key, own in found.items()}


def _layers(rows: Sequence[_Row], columns: Mapping[str, Sequence[int]]) -> dict[str, list[_Row]]:
    """The rows of each tagset, if a column names several. An empty cell there continues the one above."""
    parts, layer = dict[str, list[_Row]](), ""
    for row in rows:
        layer = (row.at(columns["layer"][0]) if "layer" in columns else "") or layer
        parts.setdefault(layer, []).append(row)
    return parts


def _is_tagset(labels: Sequence[Label]) -> bool:
    return any(label.name.lower() in _PARTS_OF_SPEECH for label in labels)


def _label_columns(rows: Sequence[_Row], columns: Mapping[str, Sequence[int]], first: int) -> list[int]:
    """The columns that could hold the labels. If none fits, the likeliest, so that its faults are listed."""
    full = [row for row in rows if sum(map(bool, map(str.strip, row.cells))) > 1] or rows

    def cells(column: int) -> list[str]:
        return [row.at(column) for row in full]

    def is_numbering(column: int) -> bool:
        return all(map(_NUMBER.fullmatch, cells(column)))

    def fits(column: int) -> bool:
        own = cells(column)
        return all(map(is_writable_label, own)) and len(set(own)) == len(own) and not is_numbering(column)

    def in_capitals(column: int) -> bool:
        return 2 * sum(cell[1:] != cell[1:].lower() for cell in cells(column)) > len(full)

    named, taken = list(columns.get("name", ())), {at for own in columns.values() for at in own}
    free = [at for at in range(first, max(first + 1, *(len(row.cells) for row in full))) if at not in taken]
    if fitting := list(filter(fits, named)):
        return fitting
    if worded := [at for at in named if not is_numbering(at)]:
        return worded[:1]
    # With no heading to tell, labels stand first; a later column of abbreviations raises a doubt.
    ordered = [at for at in (*columns.get("long name", ()), *free) if not is_numbering(at) and any(cells(at))]
    if not ordered or (named and not fits(ordered[0])):
        return (named or free or [max(taken) + 1])[:1]
    others = [at for at in ordered[1:] if fits(at) and in_capitals(at) and not in_capitals(ordered[0])]
    return [*named, *([] if others and not fits(ordered[0]) else ordered[:1]), *others]


def _section(row: _Row, column: int, defined: Sequence[str]) -> str:
    """The title in a row that only heads the next ones, or "". It stands alone, and does not look like the labels."""
    filled = [cell.strip() for cell in row.cells if cell.strip()]
    if len(filled) > 1 or not defined:
        return ""
    [text] = filled
    is_marked = text[0] == "#" and not any(label[0] == "#" for label in defined)
    is_word = text.istitle() and len(text) > 4 and not any(label.istitle() for label in defined)
    is_elsewhere = not row.at(column) and not any(map(str.strip, row.cells[column:]))
    is_title = is_elsewhere or (row.at(column) and (is_marked or is_word or text[-1] == ":" or " " in text))
    return text.strip("#:*=- ") or text if is_title else ""


def _labels(rows: Sequence[_Row], column: int, columns: Mapping[str, Sequence[int]], name: str) -> _List:
    taken = {column, *(at for own in columns.values() for at in own)}
    beside = [at for at in columns.get("long name", ()) if at != column]  # it explains an abbreviation
    [explained, *_] = columns.get("definition") or beside or [next(at for at in count(column) if at not in taken)]
    defined = [row.at(column) for row in rows if row.at(column) and row.at(explained)]
    labels, lines, faults, section = list[Label](), dict[str, int](), [], ""
    for row in rows:
        label, definition = row.at(column), row.at(explained)
        if title := _section(row, column, defined):
            section = title
            continue
        if cause := _objection(label, lines):
            faults.append(Fault(name, row.line, cause))
            continue
        lines[label] = row.line
        cells = [row.at(at) for at in columns.get("examples", ())]
        examples = (one.strip() for cell in cells for one in re.split(f"[\n{EXAMPLE_SEPARATOR}]", cell))
        group = row.at(columns["group"][0]) if "group" in columns else section
        labels.append(Label(name=label, definition=definition, examples=tuple(filter(None, examples)), group=group))
    return _List(labels, faults)


def _objection(label: str, lines: Mapping[str, int]) -> str:
    if not label:
        return "this row has no label"
    if label in lines:
        return f"the label {label} is on line {lines[label]} already"
    return "" if is_writable_label(label) else f"“{label[:40]}” cannot be a label, since it has a space or “|” in it"


def _constraint(heading: _Row, row: _Row) -> dict[str, object]:
    cells = {key: row.at(at) for at, key in enumerate(heading.cells) if key and row.at(at)}
    return {**cells, "pos": cells.get("pos", "").split()}


def serialize(guideline: Guideline) -> bytes:
    """An .xlsx workbook."""
    book = Workbook()
    book.remove(book.worksheets[0])
    labels = [(one.name, one.definition, "\n".join(one.examples), one.group) for one in guideline.labels]
    _add_sheet(book, _LABELS, {"Label": 14, "Definition": 70, "Examples": 50, "Group": 20}, labels)
    settings = guideline.model_dump(exclude={"labels", "constraints", "rules"}) | guideline.rules.model_dump()
    _add_sheet(book, _SETTINGS, {"Setting": 20, "Value": 100}, settings.items())
    constraints = [(one.model_dump() | {"pos": " ".join(one.pos)}).values() for one in guideline.constraints]
    _add_sheet(book, _CONSTRAINTS, dict.fromkeys(Constraint.model_fields, 16), constraints)
    book.save(file := io.BytesIO())
    return file.getvalue()


def _add_sheet(book: Workbook, title: str, widths: Mapping[str, int], rows: Iterable[Iterable[Any]]) -> None:
    sheet = book.create_sheet(title)
    sheet.freeze_panes = "A2"
    for column, width in enumerate(widths.values(), 1):
        sheet.column_dimensions[get_column_letter(column)].width = width
    for line, row in enumerate([widths, *rows], 1):
        for column, value in enumerate(row, 1):
            is_text = isinstance(value, str)
            cell = sheet.cell(line, column, ILLEGAL_CHARACTERS_RE.sub("", value) if is_text else value)
            cell.alignment, cell.font = Alignment(wrap_text=True, vertical="top"), Font(bold=line == 1)
            if is_text:
                cell.data_type, cell.number_format = "s", "@"  # never a formula
