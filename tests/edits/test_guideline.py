import pytest
from hypothesis import given
from hypothesis import strategies as st

from g2g_core.edits.guideline import (
    add_constraint,
    add_labels,
    edit_guideline,
    exceptions_to,
    plan_edit,
    set_constraint_state,
)
from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.guideline import Guideline, Label

DEFINITIONS = st.dictionaries(st.sampled_from("ABCD"), st.sampled_from(["", "one", "other"]))


def guideline_of(definitions):
    return Guideline(name="ours", labels=[Label(name=name, definition=text) for name, text in definitions.items()])


@given(DEFINITIONS, DEFINITIONS, DEFINITIONS)
def test_an_edit_keeps_all_that_was_typed_and_names_all_that_it_takes_from_others(saved, shown, typed):
    edit = plan_edit(guideline_of(saved), guideline_of(shown), {"labels": guideline_of(typed).labels})
    merged = {label.name: label.definition for label in edit.guideline.labels}
    for name in "ABCD":
        before, ours, theirs = shown.get(name), typed.get(name), saved.get(name)
        assert merged.get(name) == (theirs if ours == before else ours)
        assert any(place.endswith(name) for place in edit.overruled) == (len({before, ours, theirs}) == 3)
        assert (name in edit.removed) == (name in saved and name not in merged)


def test_two_edits_from_one_view_keep_a_label_added_meanwhile_and_refuse_what_cannot_work(project):
    shown = project.guideline
    add_labels(project, ["NEW"])
    edit_guideline(project, {"name": "Ours", "labels": shown.labels}, shown)
    edit_guideline(project, {"name": shown.name, "description": "Read this."}, shown)
    saved = project.guideline
    assert (saved.name, saved.description, saved.labels[-1].name) == ("Ours", "Read this.", "NEW")
    renamed = [Label(name="TOP") if label.name == saved.root_label else label for label in saved.labels]
    for fields, cause in (({"labels": renamed}, "is the root label"), ({"name": " "}, "needs a name")):
        with pytest.raises(G2GError, match=cause):
            edit_guideline(project, fields)
    assert project.guideline == saved


def test_only_a_lead_decides_on_constraints_and_an_open_form_does_not_undo_it(project):
    add_labels(project, ["NEW"])
    for tags in (["VERB"], ["VERB", "ADJ"]):
        made = add_constraint(project, "head_pos", "AGT", tags)
        assert [one for one in project.guideline.constraints if one.key == made.key] == [made]
        assert made.cases > made.exceptions == sum(len(hit.matches) for hit in exceptions_to(project, made))
    new, shown = add_constraint(project, "once", "NEW", []), project.guideline
    with pytest.raises(G2GError, match="confirmed constraint"):
        edit_guideline(project, {"labels": shown.labels[:-1]}, shown)
    with pytest.raises(G2GError, match="Only a lead"):
        set_constraint_state(project.acting_as(project.person._replace(role="adjudicator")), new, "dropped")
    set_constraint_state(project, new, "dropped")
    edit_guideline(project, {"labels": shown.labels[:-1]}, shown)
    assert [one.state for one in project.guideline.constraints if one.label == "NEW"] == ["dropped"]
