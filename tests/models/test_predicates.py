"""Senses are predicted, and the lexicon guides the arcs."""

from dataclasses import replace
from pathlib import Path

import pytest

from g2g_core import Converter, read, write
from g2g_core.formats.lexicon_files import read_lexicon
from g2g_core.graphs.graph import Arc
from g2g_core.graphs.guideline import induce_guideline
from g2g_core.graphs.lexicon import Lexicon
from g2g_core.models.config import Settings
from g2g_core.models.converter_folder import load_committee, save_committee
from g2g_core.models.training import train_committee
from tests.frames import clause, clauses, write_frames
from tests.predicates import WITH_SENSES, as_source


@pytest.fixture
def lexicon(tmp_path):
    return read_lexicon(write_frames(tmp_path / "frames"), [])


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def pair_of(sentence):
    return WITH_SENSES.paired(sentence, sentence)


def trained_on(sentences, lexicon, settings=None):
    pairs, settings = list(map(pair_of, sentences)), settings or Settings(method="linear")
    return train_committee(
        pairs, (), guideline=induce_guideline(pairs), lexicon=lexicon, settings=settings, cache=Path()
    )


def is_right(committee, sentence):
    [prediction] = committee.predict([pair_of(sentence)])
    return prediction.graph == pair_of(sentence).target


def test_a_verb_never_seen_gets_its_sense_and_its_roles_from_the_lexicon(lexicon):
    with_it, without = trained_on(clauses(), lexicon), trained_on(clauses(), Lexicon())
    assert is_right(with_it, clause("paint")) and is_right(with_it, clause("climb"))
    assert not (is_right(without, clause("paint")) and is_right(without, clause("climb")))
    assert all(is_right(one, clause("give", "Di", particle=up)) for one in (with_it, without) for up in ("", "up"))


def test_with_no_lexicon_a_new_verb_gets_a_doubtful_sense_of_the_usual_pattern():
    new, known = trained_on(clauses(), Lexicon()).predict(map(pair_of, [clause("hum"), clause("push", "Di")]))
    rivals = {Arc(*one[:3]).sense: one.probability for one in new.options if one.head == one.dependent}
    assert rivals.keys() == {"hum.01", "hum.05"} and new.graph.senses == ((2, max(rivals, key=rivals.get)),)
    assert new.confidence[1] <= max(rivals.values()) + 0.001 < known.confidence[1]
    assert not new.disputed_words()


def test_the_lexicon_gives_way_to_what_people_decided(lexicon):
    odd = [clause("wash", name, roles=("ARG0", "ARG2")) for name in ("Di", "Ed", "Flo")]
    committee = trained_on([*(one for one in clauses() if "wash" not in one.id), *odd], lexicon)
    assert is_right(committee, clause("wash", "Gus", roles=("ARG0", "ARG2")))
    assert committee.predicates.facts.exceptions == {"wash.01": ["ARG2"]}
    swapped = lexicon.relabelled(lambda label: {"ARG0": "ARG2", "ARG2": "ARG0"}.get(label, label))
    committee = trained_on(clauses(), swapped)
    assert committee.predicates.facts.exceptions is None and is_right(committee, clause("push", "Di"))


def test_no_arc_has_a_role_that_its_sense_lacks_even_if_the_members_want_it(lexicon):
    acting = [one for one in clauses() if "ARG0" in {arc.label for arc in one.graph}] + [clause("gain")]
    blind = replace(trained_on(acting, Lexicon()), predicates=trained_on(acting, lexicon).predicates)
    [prediction] = blind.predict([pair_of(clause("climb", "Bo"))])
    assert Arc(2, 1, "ARG0") in prediction.members["LINEAR"].arcs and prediction.graph.sense_of(2) == "climb.05"
    assert "ARG0" not in {arc.label for arc in prediction.graph}


def test_a_sentence_from_before_the_senses_does_not_teach_that_there_are_none(lexicon, tmp_path):
    bare = [replace(as_source(one), graph=one.graph) for one in clauses()]
    assert is_right(trained_on([*bare * 3, *clauses()[:20]], lexicon), clause("push", "Di"))
    converter = Converter.train(list(map(as_source, bare)), bare, lexicon=tmp_path / "frames", method="linear")
    assert next(converter.convert([as_source(clause("climb"))])).words[1].misc == "Sense=climb.05"


def test_a_whole_committee_is_saved_with_its_lexicon(lexicon, small):
    committee, pairs = trained_on(clauses(), lexicon, small), [pair_of(clause("climb")), pair_of(clause("hum"))]
    save_committee(committee, WITH_SENSES, Path("saved"))
    predicted = list(committee.predict(pairs))
    assert predicted[0].graph.senses and list(load_committee(Path("saved"), None)[0].predict(pairs)) == predicted


def test_a_converter_of_format_4_gives_what_it_gave():
    stored = Path(__file__).parents[1] / "stored" / "converter-4"
    earlier = read(stored / "converted.conllu")
    write(Converter.load(stored / "converter").convert(map(as_source, earlier)), "again.conllu")
    assert read("again.conllu") == earlier and earlier[0].words[1].misc == "Sense=climb.05"
