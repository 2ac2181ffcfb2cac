"""A project's lexicon: given, induced, edited, and used by rounds and questions."""

from contextlib import closing

import pytest

from g2g_core.conversion.preparation import prepare
from g2g_core.edits.lexicon import add_role, add_sense, remove_sense, save_sense, set_lexicon
from g2g_core.exchange.new_projects import create_project
from g2g_core.formats.lexicon_files import read_lexicon
from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.lexicon import Lexicon, Role, Sense, Use
from g2g_core.graphs.prediction import Option, Prediction
from g2g_core.llm.questions import Wording
from g2g_core.models.config import Settings
from g2g_core.project.people import Person
from g2g_core.project.project import Project
from g2g_core.store.questions import Question
from tests.edits.changing import relabel, undo
from tests.frames import clause, clauses, write_frames
from tests.predicates import as_source, sense_of
from tests.samples import entry_of


@pytest.fixture
def frames(tmp_path):
    return read_lexicon(write_frames(tmp_path / "frames"), [])


@pytest.fixture
def roles(tmp_path, database):
    """Sentence 1 has a verb that no given sentence has."""
    source = list(map(as_source, [clause("climb"), *clauses()]))
    made = create_project(
        tmp_path / "p", source, prepare(source, clauses()), Settings(method="linear"), database=database()
    )
    with closing(made.database):
        yield made


def labels(project, name):
    return [role.label for role in project.lexicon.get(name).roles]


def test_an_induced_lexicon_keeps_what_people_typed_through_a_round(roles, new_round):
    assert labels(roles, "gain.05") == ["ARG1", "ARG2"] and roles.lexicon.get("gain.05").is_induced
    add_sense(roles, "hum.01", Use("Hum", "v"), "sing")
    add_role(roles, "gain.05", "R-ARG0", "cause")
    new_round(roles)
    assert roles.lexicon.get("hum.01") == Sense("hum.01", "sing", (Use("hum", "VERB"),))
    assert labels(roles, "gain.05") == ["ARG1", "ARG2", "ARG0"] and roles.lexicon.get("push.01").is_induced


@pytest.mark.both_databases
def test_a_loaded_lexicon_guides_the_next_round_and_follows_labels(roles, frames, new_round):
    set_lexicon(roles, frames)
    assert roles.lexicon is roles.lexicon and list(roles.lexicon) == list(frames)
    assert new_round(roles).senses and sense_of(roles, 1, 2) == "climb.05" and list(roles.lexicon) == list(frames)
    assert {arc.label for arc in entry_of(roles, 1).pair.target} == {"root", "ARG1", "ARG2"}
    relabel(roles, "ARG2", "ARG1")
    add_sense(roles, "hum.01", Use("hum"))
    assert labels(roles, "give.01") == ["ARG0", "ARG1"]
    undo(roles)
    assert roles.lexicon.get("give.01") == frames.get("give.01")
    set_lexicon(roles, Lexicon())
    assert roles.lexicon.get("give.01").is_induced and not roles.lexicon.get("climb.05")


def test_an_edit_loses_nothing_of_others(roles, frames):
    set_lexicon(roles, frames)
    shown = roles.lexicon.get("give.01")
    save_sense(roles, shown._replace(name="give.03"), shown)
    with pytest.raises(G2GError, match="changed meanwhile"):
        save_sense(roles, shown._replace(gloss="late"), shown)
    with pytest.raises(G2GError, match="already"):
        save_sense(roles, Sense("push.01", uses=(Use("push"),)))
    with pytest.raises(G2GError, match="twice"):
        save_sense(roles, Sense("a.01", uses=(Use("a"),), roles=(Role("X"), Role("X"))))
    with pytest.raises(G2GError, match="Only an adjudicator"):
        remove_sense(roles.acting_as(Person("ann", "annotator")), "push.01")
    assert [one.name for one in roles.lexicon.search("Give")] == ["give.03", "give_up.02"]
    assert [one.name for one in roles.lexicon.search("taker")] == ["give.03"]


def test_a_lexicon_with_senses_gives_a_project_senses_and_one_without_does_not(project, frames):
    set_lexicon(project, Lexicon([Sense("", uses=(Use("give"),), roles=(Role("Agt"),))], "valency.csv"))
    assert not project.guideline.senses
    set_lexicon(project, frames)
    with closing((again := Project(project.folder)).database):
        assert project.layers.senses and again.layers.senses


def test_a_language_model_is_shown_given_entries_but_no_induced_ones(roles, frames):
    pair = entry_of(roles, 2).pair
    draft = Prediction(pair.target, (0.5, 1, 1), options=(Option(2, 1, "ARG0", 0.5, ()),))

    def text():
        return next(Wording.of(roles).worded([(Question("2-abc", 2, "", draft, (1,), 0), pair)])).text

    assert "lexicon" not in text()
    set_lexicon(roles, frames)
    assert "lexicon for pushs/2: push.01 act (ARG0 doer; ARG1 thing)" in text()
