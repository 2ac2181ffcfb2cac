"""The Guideline page's logic: unsaved changes, the names of labels, their mentions, and a constraint's counts."""

import pytest

from g2g_core.edits.bulk import carry_out
from g2g_core.edits.guideline import add_constraint, add_labels, edit_guideline, exceptions_to
from g2g_core.edits.guideline_drafts import open_draft
from g2g_core.edits.labels import plan_relabelling
from g2g_core.graphs.constraints import recounted
from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.graph import Graph
from tests.samples import demo, submit


def defining(draft, **definitions):
    labels = [one | {"definition": definitions.get(one["name"], one["definition"])} for one in draft.typed["labels"]]
    return draft.model_copy(update={"typed": draft.typed | {"labels": labels, "description": "Typed."}})


@pytest.mark.parametrize("name", ["Ours", ""])  # with no name, the draft is invalid meanwhile
def test_unsaved_text_outlasts_a_rename_a_merge_and_a_new_label(project, name):
    assert not open_draft(project).is_changed
    draft = defining(open_draft(project), AGT="Acts.", LOC="Where.")
    draft.typed["name"] = name
    for old, new in (("AGT", "ACTOR"), ("CONT", "PAT")):
        carry_out(project, plan_relabelling(project, old, new).change)
        draft = open_draft(project, draft)
    add_labels(project, ["NEW"])
    draft = open_draft(project, draft)
    assert draft.is_changed and project.guideline.description != "Typed."
    edit_guideline(project, draft.typed | {"name": "Ours"}, draft.shown)
    saved = {label.name: label.definition for label in project.guideline.labels}
    assert (saved["ACTOR"], saved["LOC"], project.guideline.description) == ("Acts.", "Where.", "Typed.")
    assert "NEW" in saved and saved.keys().isdisjoint({"AGT", "CONT"})


@pytest.mark.parametrize("name", ["_", "GOAL,"])
def test_a_slip_is_no_label(project, name):
    before = project.guideline
    with pytest.raises(G2GError, match="cannot be a label"):
        edit_guideline(project, {"labels": [*before.labels, {"name": name}]})
    with pytest.raises(G2GError, match="A label needs a name"):
        plan_relabelling(project, "AGT", name)
    assert project.guideline == before


def test_a_rename_says_where_the_text_keeps_the_old_name(project):
    labels = [one.model_copy(update={"definition": "", "examples": ()}) for one in project.guideline.labels]
    labels += [{"name": "A", "definition": "Not an AGT."}, {"name": "B", "definition": "Like rAGT."}]
    edit_guideline(project, {"labels": labels, "description": "AGT comes first."})
    plan, said = (
        plan_relabelling(project, "AGT", "ACTOR"),
        "still says AGT, for you to reword, in: the notes, the entry of A.",
    )
    assert said in " ".join(plan.lines) and said in carry_out(project, plan.change)
    assert "still says" not in " ".join(plan_relabelling(project, "PAT", "PATIENT").lines)


def test_a_constraints_counts_follow_the_accepted_sentences(project):
    made = add_constraint(project, "once", "MATL", [])
    submit(project, 60, Graph.of(arc._replace(label="MATL") if arc.head else arc for arc in demo()[59].graph))
    [now] = recounted([made], [entry.pair for entry in project.parallel_set()])
    assert now.exceptions > made.exceptions == 0 and [hit.entry.id for hit in exceptions_to(project, now)] == [60]
