"""A person's unsaved changes to the guideline, which outlast a visit to another page and the renaming of a label."""

from contextlib import suppress
from typing import Any

from pydantic import BaseModel

from g2g_core.edits.guideline import plan_edit
from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.guideline import Guideline
from g2g_core.project.project import Project
from g2g_core.store import properties
from g2g_core.store.renames import RenameLog


def _fields(guideline: Guideline) -> dict[str, Any]:
    return guideline.model_dump(mode="json", exclude={"root_label", "constraints"})


class GuidelineDraft(BaseModel, frozen=True):
    shown: Guideline  # that the person began from
    typed: dict[str, Any]  # its fields as they are in the form, which need not be valid yet
    labelled: float  # the time of the last rename that both know of

    @property
    def is_changed(self) -> bool:
        return self.typed != _fields(self.shown)


def open_draft(project: Project, earlier: GuidelineDraft | None = None) -> GuidelineDraft:
    """The saved guideline, with the changes of an `earlier` draft carried over to it."""
    with project.database.reading() as transaction:
        saved, renames = properties.GUIDELINE.get(transaction), RenameLog(transaction)
    shown, typed = saved, _fields(saved)
    if earlier and earlier.is_changed:
        name, listed = renames.since(earlier.labelled), {label["name"] for label in earlier.typed["labels"]}
        labels = [
            label | {"name": new}
            for label in earlier.typed["labels"]
            if (new := name(label["name"])) == label["name"] or (new and new not in listed)  # else deleted or merged
        ]
        shown, typed = name.guideline(earlier.shown), earlier.typed | {"labels": labels}
        # A draft that is invalid, or that overrules someone, keeps its starting point: saving it will then say so.
        with suppress(G2GError):
            if not (edit := plan_edit(saved, shown, typed)).overruled:
                shown, typed = saved, _fields(edit.guideline)
    return GuidelineDraft(shown=shown, typed=typed, labelled=renames.last_moment)
