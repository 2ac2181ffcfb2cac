"""Change a project's guideline without making any accepted graph invalid."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from pydantic import ValidationError

from g2g_core.graphs.constraints import POS_KINDS, Checker, Constraint, Kind, State, recounted
from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.guideline import Guideline, is_writable_label
from g2g_core.graphs.validation import violations
from g2g_core.project.project import Project
from g2g_core.search.hits import Hit
from g2g_core.store import properties, sentences

BAD_LABEL = "A label needs a name other than “_”, with no space, comma or “|” in it, and no stop at its end."
_SENTENCES_NAMED = 5
_HOW_TO_RENAME = "A label and its arcs are renamed together under “Rename, merge, delete or split a label”."


def may_name_label(name: str) -> bool:
    """Whether a typed name will do. In CoNLL-U, “_” stands for no label; a comma or a last stop is a slip."""
    return is_writable_label(name) and name != "_" and not re.search(r"[\0,;]|[.:]$", name)


def add_labels(project: Project, names: Sequence[str], definition: str = "") -> None:
    """Add labels to the guideline. One that it has already stays as it is."""
    project.require("adjudicator")
    if not all(map(may_name_label, names)):
        raise G2GError(BAD_LABEL)
    with project.database.writing() as transaction:
        guideline = properties.GUIDELINE.get(transaction)
        properties.GUIDELINE.set(transaction, guideline.with_labels(names, definition.replace("\0", "").strip()))


class Edit(NamedTuple):
    guideline: Guideline
    removed: list[str]  # labels that the saved guideline has, and this one lacks
    overruled: list[str]  # what someone else has changed meanwhile, in another way


def plan_edit(saved: Guideline, shown: Guideline, fields: Mapping[str, object]) -> Edit:
    """What a person changed in the guideline that was `shown`, carried over to the one that is saved by now."""
    overruled: list[str] = []
    shown = shown.changed(constraints=())  # no edit of the form is about them
    try:
        merged = _merged(_by_name(shown), _by_name(shown.changed(**fields)), _by_name(saved), (), overruled)
        guideline = Guideline.model_validate(merged | {"labels": list(merged["labels"].values())})
    except ValidationError as error:
        causes = (problem["msg"].removeprefix("Value error, ") for problem in error.errors())
        raise G2GError(f"The guideline was not changed: {'; '.join(causes)}.") from error
    removed = [label.name for label in saved.labels if label.name not in merged["labels"]]
    if bad := sorted(name for name in guideline.names - saved.names if not may_name_label(name)):
        raise G2GError(f"The guideline was not changed: “{bad[0]}” cannot be a label. {BAD_LABEL}")
    if not guideline.name.strip():
        raise G2GError("The guideline was not changed: it needs a name.")
    if saved.root_label in removed:
        raise G2GError(
            f"The guideline was not changed: {saved.root_label} is the root label, which the graphs and the parsers "
            f"have on every top. Put {saved.root_label} back in the table. {_HOW_TO_RENAME}"
        )
    return Edit(guideline, removed, overruled)


def _by_name(guideline: Guideline) -> dict[str, Any]:
    return guideline.model_dump() | {"labels": {label.name: label.model_dump() for label in guideline.labels}}


def _merged(shown: Any, typed: Any, saved: Any, path: tuple[str, ...], overruled: list[str]) -> Any:
    """Three-way merge of one value of the guideline. None stands for a label that is not there."""
    if all(isinstance(one, dict) for one in (shown, typed, saved)):
        keys = typed | saved
        parts = {key: _merged(shown.get(key), typed.get(key), saved.get(key), (*path, key), overruled) for key in keys}
        return {key: part for key, part in parts.items() if part is not None}
    if typed == shown:
        return saved
    if saved not in (shown, typed):
        overruled.append(" of ".join(reversed(path[1:] or path)))
    return typed


def edit_guideline(project: Project, fields: Mapping[str, object], shown: Guideline | None = None) -> None:
    """Replace these fields of the guideline. What others have changed since it was `shown` stays, where it can."""
    project.require("lead")
    with project.database.writing() as transaction:
        saved = properties.GUIDELINE.get(transaction)
        guideline = plan_edit(saved, shown or saved, fields).guideline.for_layer(project.layers.target)
        if saved.senses and not guideline.senses:  # the graphs have them, whatever an uploaded guideline says
            guideline = guideline.changed(senses=True)
        accepted = project.entries(sentences.parallel_set(transaction))
        broken = [
            f"{entry.name}: {found[0].reason}" for entry in accepted if (found := violations(entry.pair, guideline))
        ]
        if broken:
            heading = (
                f"The guideline was not changed: {len(broken)} accepted sentences would break it. Correct them first."
            )
            advice = [_HOW_TO_RENAME] if saved.names - guideline.names else []
            raise G2GError("\n".join([heading, *broken[:_SENTENCES_NAMED], *advice]))
        properties.GUIDELINE.set(transaction, guideline)
    project.follow_guideline()


def add_constraint(project: Project, kind: Kind, label: str, pos: Sequence[str]) -> Constraint:
    """Add a constraint, in place of any of its kind on that label. Gives it with its counts in accepted sentences."""
    project.require("lead")
    if not label or (kind in POS_KINDS and not pos):
        raise G2GError(f"Choose {'at least one part of speech' if label else 'a label'}. Nothing was added.")
    wanted = Constraint(kind=kind, label=label, pos=tuple(sorted(set(pos))))
    [counted] = recounted([wanted], [one.pair for one in project.parallel_set()])
    set_constraint_state(project, counted, "confirmed")
    return counted


def set_constraint_state(project: Project, constraint: Constraint, state: State) -> None:
    project.require("lead")
    with project.database.writing() as transaction:
        guideline = properties.GUIDELINE.get(transaction)
        if state == "confirmed" and not guideline.allows(constraint.label):
            raise G2GError(f"{constraint.label} is not a label of the guideline. Nothing was changed.")
        properties.GUIDELINE.set(transaction, guideline.with_constraint(constraint.model_copy(update={"state": state})))


def exceptions_to(project: Project, constraint: Constraint) -> list[Hit]:
    """The places in accepted sentences that break the constraint."""
    checker = Checker([constraint.model_copy(update={"state": "confirmed"})])
    return [
        Hit(entry, [{"Head": arc.head, "Word": arc.dependent} for breach in found for arc in breach.arcs])
        for entry in project.parallel_set()
        if (found := checker.breaches(entry.pair))
    ]
