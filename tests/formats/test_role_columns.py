import random

import pytest

from g2g_core import G2GError, read
from g2g_core.formats import conllu, files, kinds
from g2g_core.formats.losses import Losses
from g2g_core.graphs.errors import InputError
from tests.formats.tools import ODD, g2g, table
from tests.samples import demo

TREE = {(2, 1, "SBJ"), (0, 2, "ROOT"), (2, 3, "OPRD")}
ROLES = {(2, 1, "A0"), (2, 3, "A1"), (3, 1, "A0")}
UP_COLUMNS = "UP:PRED UP:ARGHEADS UP:ARGSPANS"
SAMPLES = {
    "conll2009": table(
        "1 Owls owl owls NNS NNP _ _ 2 3 SBJ SBJ _ _ A0 A0",
        "2 like like like VBP VBP a|b a|b 0 0 ROOT ROOT Y like.01 _ _",
        "3 hunting hunt hunt VBG VBG _ x|y 2 2 OPRD OBJ Y hunt.01 A1 _",
    )
    + table("1 Yes yes yes UH UH _ _ 0 0 ROOT ROOT _ _"),
    "conll2008": table(
        "1 Owls owl NNS NNP Owls owl NNP 2 SBJ _ A0 A0",
        "2 like like VBP VBP like like VBP 0 ROOT like.01 _ _",
        "3 hunting hunt VBG VBG hunting hunt VBG 2 OPRD hunt.01 A1 _",
    )
    + table(
        "1 far-off far-off JJ JJ far far RB 3 HMOD _",
        "2 _ _ _ _ - - HYPH 1 HYPH _",
        "3 _ _ _ _ off off IN 0 ROOT _",
    ),
    "up1": table(
        "# sent_id = a",
        "1 Owls owl NOUN NNS _ 2 SBJ _ _ A0 A0",
        "2-3 likehunting _ _ _ _ _ _ _ _ _ _",
        "2 like like VERB VBP _ 0 ROOT Y like.01 _ _",
        "3 hunting hunt VERB VBG _ 2 OPRD Y hunt.01 A1 _",
    )
    + 2 * table("1 Yes yes INTJ UH _ 0 ROOT _ _"),
    "up1-ewt": table(
        "# sent_id = a",
        "1 Owls owl NOUN NNS _ 2 SBJ 2:SBJ|3:SBJ _ _ A0 A0",
        "2 like like VERB VBP _ 0 ROOT 0:ROOT _ like.01 V _",
        "2.1 to to PART TO _ _ _ 3:mark CopyOf=-1 _ _ _",
        "3 hunting hunt VERB VBG _ 2 OPRD 2:OPRD SpaceAfter=No hunt.01 A1 V",
    )
    + 2 * table("1 Yes yes INTJ UH _ 0 ROOT 0:ROOT _ _ _"),
    "up2": table(
        f"# global.columns = ID FORM LEMMA UPOS XPOS FEATS HEAD DEPREL DEPS MISC {UP_COLUMNS}",
        "1 Owls owl NOUN NNS _ 2 SBJ 2:SBJ _ _ _ _",
        "2 like like VERB VBP _ 0 ROOT 0:ROOT _ like.01 A1:3|A0:1 A1:3-3|A0:1-1",
        "3 hunting hunt VERB VBG _ 2 OPRD 2:OPRD _ hunt.01 A0:1 A0:1-1",
    ),
}


def text_in(form, found):
    return "".join(kinds.write(form, found))


@pytest.mark.parametrize("form", SAMPLES)
def test_roles_are_the_graph_and_every_cell_comes_back_even_from_a_project(form):
    found = files.read_data(SAMPLES[form].encode(), "no hint")
    first = found[0]
    assert (first.format, first.forms) == (form, ("Owls", "like", "hunting"))
    assert (set(first.tree), set(first.graph), first.words[0].xpos) == (TREE, ROLES, "NNS")
    assert [word.misc_value("Sense") for word in first.words] == [None, "like.01", "hunt.01"]
    assert text_in(form, found) == SAMPLES[form]
    stored = conllu.parse(conllu.serialize(found))
    assert stored == found and not stored[0].columns
    assert text_in(form, stored) == SAMPLES[form].replace("A1:3|A0:1", "A0:1|A1:3")
    for habit in (("\n", "\t\r\n"), ("\t", "  ")):
        assert files.read_data(SAMPLES[form].replace(*habit).encode(), "saved") == found


@pytest.mark.parametrize("form", SAMPLES)
def test_any_graph_can_be_written_as_roles(form):
    losses, some = Losses(form), demo()[:40]
    back = files.read_data(text_in(form, losses.watch(some)).encode(), "written")
    assert [(one.tree, set(one.graph)) for one in back] == [
        (one.tree, {arc for arc in one.graph if arc.head}) for one in some
    ]
    assert "the graph's tops (40)" in losses.notes()[-1] and "as in tell.XX: 40" in losses.notes()[0]


@pytest.mark.parametrize("form", SAMPLES)
def test_any_damage_gives_sentences_or_our_own_error(form):
    rng, outcomes = random.Random(0), set()
    for _ in range(400):
        text = list(SAMPLES[form])
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(text))
            text[at : at + rng.choice([0, 1, 5])] = rng.choice(["", *'\t\n |:_-.#"019YV'])
        try:
            found = files.Reader(format=rng.choice([None, form]), language="none").read_data(
                [("".join(text).encode(), "fuzzed")]
            )
        except InputError:
            outcomes.add("refused")
        else:
            outcomes.add("read")
            assert len(conllu.parse(conllu.serialize(found))) == len(found)
    assert outcomes == {"read", "refused"}


def test_conll_2009_as_parsers_and_other_languages_have_it():
    [odd] = read(ODD / "12-conll2009.conll")
    assert (set(odd.tree), set(odd.graph)) == ({(2, 1, "SBJ"), (0, 2, "ROOT")}, {(2, 1, "A0")})
    parsed = table("1 Owls _ owl _ NNS _ _ -1 2 _ SBJ _ _ ACT|PAT", "2 hunt _ hunt _ VBP _ _ -1 0 _ ROOT Y _ MANN")
    [one] = files.read_data(parsed.encode(), "parsed")
    assert (one.tree, one.words[0][:4]) == (odd.tree, ("Owls", "owl", "_", "NNS"))
    assert set(one.graph) == {(2, 1, "ACT"), (2, 1, "PAT"), (2, 2, "MANN")} and text_in("conll2009", [one]) == parsed
    with pytest.raises(G2GError, match=r"line 1: expected 16 columns \(one for each predicate"):
        files.read_data(SAMPLES["conll2009"].replace("A0\tA0", "A0").encode(), "short")


def test_the_parts_of_a_hyphenated_word_spell_it():
    assert files.read_data(SAMPLES["conll2008"].encode(), "x")[1].text == "far-off"


def test_a_standoff_file_is_joined_to_its_treebank(tmp_path):
    treebank = (ODD / "24-self-arc.conllu").read_text() + (ODD / "08-part2.conllu").read_text()
    (tmp_path / "z.conllu").write_text(treebank)
    (tmp_path / "a.conllup").write_text((ODD / "12-standoff.conllup").read_text() + table("# sent_id = b", "1 _ _ _"))
    told = g2g("reformat", tmp_path / "z.conllu", tmp_path / "a.conllup", "-o", tmp_path / "out")
    assert "no sentence with their id: 1. The first: b" in told and "kept in MISC as Deps: 1" in told
    joined = read(tmp_path / "out")
    assert [set(one.graph) for one in joined] == [{(2, 1, "A0")}, set()] and read(tmp_path) == joined
    assert joined[0].words[1].misc == "Sense=hunt.01|Spans=A0:1-1|Deps=0:root"
    assert files.Reader().beside(lambda: read(tmp_path / "z.conllu")).read(tmp_path / "a.conllup") == joined[:1]
    for others, cause in (([], "together with the treebank"), (["08-part1.conllu"], "has one of its ids")):
        with pytest.raises(InputError, match=cause) as refusal:
            g2g("reformat", tmp_path / "a.conllup", *others, "-o", tmp_path / "out")
        assert len(refusal.value.faults) == 1
    with pytest.raises(InputError, match="sentence a has 2 words here but 3 in"):
        g2g("reformat", "18-source.conllu", "12-standoff.conllup", "-o", tmp_path / "out")
