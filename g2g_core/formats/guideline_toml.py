"""Guidelines as TOML files."""

import re
import tomllib

import tomli_w
from pydantic import ValidationError

from g2g_core.graphs.errors import Fault, InputError
from g2g_core.graphs.guideline import Guideline


def parse(text: str, name: str) -> Guideline:
    try:
        return Guideline.model_validate(tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        line = re.search(r"at line (\d+)", str(error))
        cause = re.sub(r" \(at .*\)$", "", str(error))
        raise InputError([Fault(name, int(line[1]) if line else 0, f"not valid TOML: {cause}")]) from error
    except ValidationError as error:
        raise InputError(
            [
                Fault(name, _line_of(problem["loc"], text), _cause(problem["loc"], problem["msg"]))
                for problem in error.errors()
            ]
        ) from error


def _cause(location: tuple[int | str, ...], message: str) -> str:
    path = " → ".join(f"number {step + 1}" if isinstance(step, int) else step for step in location)
    return (f"{path}: " if path else "") + message.removeprefix("Value error, ")


def _line_of(location: tuple[int | str, ...], text: str) -> int:
    """tomllib keeps no positions, so look for the key, below its label's or constraint's heading if it has one."""
    if not location:
        return 0
    lines = text.split("\n")
    headings = [number for number, line in enumerate(lines) if line.strip() == f"[[{location[0]}]]"]
    entry = next((step for step in location if isinstance(step, int)), len(headings))
    start = headings[entry] if entry < len(headings) else 0
    key = re.compile(rf"\s*\[*{re.escape(str(location[-1]))}\b")
    return next((number + 1 for number in range(start, len(lines)) if key.match(lines[number])), start and start + 1)


def serialize(guideline: Guideline) -> str:
    fields = guideline.model_dump(exclude={"labels", "constraints", *([] if guideline.senses else ["senses"])})
    entries = (
        f"[[{heading}]]\n" + tomli_w.dumps(entry.model_dump(exclude_defaults=True))
        for heading, listed in (("labels", guideline.labels), ("constraints", guideline.constraints))
        for entry in listed
    )
    return "\n".join([tomli_w.dumps(fields, multiline_strings=True), *entries])
