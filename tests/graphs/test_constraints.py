import pytest

from g2g_core.conversion.guidelines import load_guideline
from g2g_core.formats import guideline_toml
from g2g_core.graphs.constraints import Constraint, breaches, induce
from g2g_core.graphs.errors import InputError
from tests.samples import demo_pairs, pair_of

SHARED = pair_of("Ann PROPN 2 x 2:AGT|3:AGT", "came VERB 0 x 0:ROOT", "slept VERB 2 x 2:eCOO", "Bo NOUN 2 x 2:AGT")


@pytest.mark.parametrize(
    ("fields", "places"),
    [
        ({"kind": "once"}, [[(2, 1), (2, 4)]]),
        ({"kind": "once", "state": "dropped"}, []),
        ({"kind": "sole"}, [[(2, 1), (3, 1)], [(3, 1), (2, 1)]]),
        ({"kind": "head_pos", "pos": ["VERB"]}, []),
        ({"kind": "dependent_pos", "pos": ["PROPN"]}, [[(2, 4)]]),
    ],
)
def test_breaches_name_their_arcs(fields, places):
    found = breaches(SHARED, [Constraint(label="AGT", **fields)])
    assert [[arc[:2] for arc in breach.arcs] for breach in found] == places


def test_induced_counts_are_true_and_a_leads_choice_outlives_induction():
    pairs = demo_pairs()
    induced = {one.key: one for one in induce(pairs)}
    assert {("once", "DATV"), ("sole", "mPUNC"), ("dependent_pos", "mPUNC")} <= induced.keys()
    assert not {("once", "mPUNC"), ("sole", "AGT")} & induced.keys()
    assert induce([pair.with_target(pair.source) for pair in pairs]) == ()
    chosen = [induced["once", "DATV"].model_copy(update={"state": "dropped"}), Constraint(kind="sole", label="AGT")]
    again = {one.key: one for one in induce(pairs, [*chosen, Constraint(kind="once", label="mPUNC", state="induced")])}
    assert (again["once", "DATV"].state, again["sole", "AGT"].state) == ("dropped", "confirmed")
    assert ("once", "mPUNC") not in again
    for one in again.values():
        assert one.state == "dropped" or one.exceptions == sum(len(breaches(pair, [one])) for pair in pairs)
    assert again["sole", "AGT"].cases == sum(arc.label == "AGT" for pair in pairs for arc in pair.target)


def test_constraints_go_through_toml_and_a_bad_one_is_named_by_its_line():
    guideline = load_guideline("sdg").with_induced_constraints(demo_pairs())
    assert guideline.constraints
    assert guideline_toml.parse(guideline_toml.serialize(guideline), "g") == guideline
    text = 'name = "g"\n[[labels]]\nname = "A"\n[[constraints]]\nkind = "once"\nlabel = "A"\n[[constraints]]\n'
    assert guideline_toml.parse(text + 'kind = "sole"\nlabel = "A"', "g").constraints[1].state == "confirmed"
    for rest, message in {
        'kind = "twice"\nlabel = "A"': "8.*kind",
        'kind = "once"\nlabel = "A"': "listed 2 times",
        'kind = "once"\nlabel = "B"': "B, which is not a label",
        'kind = "head_pos"\nlabel = "A"': "7.*needs at least one part of speech",
    }.items():
        with pytest.raises(InputError, match=message):
            guideline_toml.parse(text + rest, "g")
