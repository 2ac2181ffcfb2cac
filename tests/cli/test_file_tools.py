"""What came in goes out, or a note says what did not."""

import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st

from g2g_core import G2GError, agree, read, score
from g2g_core.formats import conllu, files
from g2g_core.graphs.join import spelling
from tests.formats.tools import ODD, g2g, table
from tests.samples import SHARED_DATA, needs_shared_data

UNREAD = ("01", "11", "12-standoff", "23")
_forms = st.sampled_from(
    ["a", '","', '"', '"a;b"', '"x"', " ", "\xa0", " a", "a b", "1\xa0000", "#", "_", "1|2", "\u2028"]
)
_misc = st.sampled_from(["_", "SpacesAfter=\xa0", 'Gloss="a,b"', "Gloss=a b", "SpaceAfter=No"])


@st.composite
def well_formed(draw):
    """CoNLL-U with everything that is legal and rare."""
    text, extra = "", draw(st.sampled_from([[], ["x"], ["_", "y"]]))
    for number in range(draw(st.integers(1, 3))):
        forms = draw(st.lists(_forms, min_size=1, max_size=4))
        if draw(st.booleans()):
            text += f"# sent_id = none{number}\n# text =\n\n"
        text += f"# sent_id = s{number}\n# text = {' '.join(forms)}\n"
        for node, form in enumerate(forms, 1):
            head = draw(st.sampled_from(["_", *map(str, range(len(forms) + 1))]))
            rows = [[str(node), form, draw(_forms), "X", "_", "_", head, "dep", "_", draw(_misc)]]
            if draw(st.booleans()):
                rows.append([f"{node}.1", *"_____", draw(st.sampled_from(["1", f"1|{len(forms)}"])), "Syl=1", "_", "_"])
            text += "".join("\t".join(row + extra) + "\n" for row in rows)
        text += "\n"
    return text + draw(st.sampled_from(["", "# the end\n\n"]))


@given(well_formed())
def test_a_well_formed_file_is_never_repaired(text):
    found = files.read_data(text.encode(), "in")
    assert conllu.serialize(found) == text
    assert conllu.serialize(conllu.parse(conllu.serialize([one]))[0] for one in found) == text  # as a project stores it


def test_the_odd_files_come_back_byte_for_byte(tmp_path):
    for path in sorted(path for path in ODD.iterdir() if path.name < "31" and not path.name.startswith(UNREAD)):
        told = g2g("reformat", path, "-o", tmp_path / "out")
        assert (tmp_path / "out").read_bytes() == path.read_bytes(), path.name
        assert ("Note" in told) == path.name.startswith("04"), told


@needs_shared_data
def test_real_files_come_back_byte_for_byte(tmp_path):
    for path in (*(SHARED_DATA / "sdp").iterdir(), *(SHARED_DATA / "ndt-agreement").glob("*.conll")):
        g2g("reformat", path, "-o", tmp_path / "again.gz")
        assert gzip.decompress((tmp_path / "again.gz").read_bytes()) == path.read_bytes(), path


def test_a_sentence_with_no_words_lends_its_id_to_no_other():
    reader = files.Reader()
    assert [one.id for one in reader.read(ODD / "04-wordless-sentence.conllu")] == ["b"]
    assert "no words" in reader.notes[0] and "sentence a" in reader.notes[0]
    assert [one.id for one in files.read_data(b"#0\n\n" + (ODD / "16-graph.sdp").read_bytes(), "x")] == ["1"]


def test_a_spreadsheets_quotes_are_taken_off_with_a_note():
    rows = ["1 Oh oh X _ _ 0 root _ _", "2 , , X , _ 1 a _ _"]
    for comments in ([], ["# text = Oh,"]):
        clean, reader = table(*comments, *rows), files.Reader()
        saved = clean.replace("\t,", '\t","').replace("# text = Oh,", '"# text = Oh,"\t\t')
        assert reader.read_data([(saved.encode(), "x")]) == conllu.parse(clean) and "spreadsheet" in reader.notes[0]


def test_several_files_get_one_header_and_ids_of_their_own(tmp_path):
    told = g2g("reformat", "08-part1.conllu", "09-plus.conllup", "08-part2.conllu", "-o", tmp_path / "out")
    lines = (tmp_path / "out").read_text().split("\n")
    assert [at for at, line in enumerate(lines) if "global.columns" in line] == [0]
    assert [line.split("\t")[10] for line in lines if "\t" in line] == [*"__**__"]
    assert [one.id for one in read(tmp_path / "out")] == ["1", "2", "08-part2-1"] and "1 became 08-part2-1" in told


def test_an_id_of_ud_1_is_an_id_and_a_loss_names_its_place(tmp_path):
    told = g2g("reformat", "22-old-id.conllu", "--to", "sdp2015", "-o", tmp_path / "out")
    assert read(tmp_path / "out")[0].id == "s7" and "cannot hold" not in told
    told = g2g("reformat", "08-part1.conllu", "12-extra-columns.conllu", "--to", "conllu", "-o", tmp_path / "out")
    assert "extra columns (1). They are first lost in sentence a." in told


@pytest.mark.parametrize(
    "forms", ["( -LRB- -lrb-", "“ `` \" '' ”", "1/2 1\\/2", "n't n’t", "… ...", "— -- –", "& &amp;", "é e\u0301"]
)
def test_one_token_has_many_spellings(forms):
    assert len(set(map(spelling, forms.split()))) == 1 and spelling(forms.split()[0]) not in ("", spelling(")"))


def test_score_compares_what_can_be_compared():
    gold, system, tree, graph, half = (
        read(next(ODD.glob(f"{name}*"))) for name in ("15-gold", "15-system", "08-part1", "16", "14-half")
    )
    assert score(gold, system)["las"] == 100
    joined = conllu.parse(table("1 -LRB-Owls _ X _ _ 3 a _ _", "2 -RRB- _ X _ _ 1 a _ _", "3 hunt _ X _ _ 0 root _ _"))
    assert score(gold, joined)["lr"] == 25
    assert score(tree, graph)["lf"] == score(graph, tree)["lf"] == agree(tree, graph).measures["lf"].value == 100
    assert "share no layer" in g2g("score", "08-part1.conllu", "16-graph.sdp")
    with pytest.raises(G2GError, match="Leave out --layer"):
        score(tree, graph, layer="tree")
    assert (
        score(half, read(ODD / "14-source.conllu"))["las"] == 100 > score(read(ODD / "14-source.conllu"), half)["las"]
    )
    assert agree(read(ODD / "13-cycle.conllu"), tree).measures["uas"].value == 50
