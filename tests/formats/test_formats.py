import gzip
import io
import json
import random
import unicodedata
import zipfile
from dataclasses import replace
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from g2g_core import G2GError, read, write
from g2g_core.formats import archives, conllu, files, kinds
from g2g_core.formats.losses import Losses
from g2g_core.graphs.errors import InputError
from g2g_core.graphs.graph import Graph
from tests.formats.tools import g2g, table
from tests.samples import ANN, ANN_ROWS, demo, sentences, text_of

TREE = {(2, 1, "suj"), (0, 2, "root"), (2, 3, "obj")}
GRAPH = TREE | {(3, 1, "suj")}


SAMPLES = {
    "conllu": text_of("Zoé X 2 suj 2:suj|3:suj", "veut X 0 root 0:root", "lire X 2 obj 2:obj"),
    "conllu-plus": table(
        "# global.columns = ID FORM HEAD DEPREL PARSEME:MWE", "1 Zoé 2 suj *", "2 veut 0 root 1:LVC", "3 lire 2 obj 1"
    ),
    "conllx": table("1 Zoé _ N NP _ 2 suj 2 a", "2 veut _ V V p|3 0 root 0 b", "3 lire _ V V _ 2 obj 2 c"),
    "corenlp": table("1 Zoé z NP PERSON 2 suj", "2 veut v V O 0 root", "3 lire l V O 2 obj"),
    "semeval16": table(
        "1 Zoé _ N N _ 2 suj _ _", "1 Zoé _ N N _ 3 suj _ _", "2 veut _ V V _ 0 root _ _", "3 lire _ V V _ 2 obj _ _"
    ),
    "sequoia": table("1 Zoé _ N N _ 3|2 suj|suj _ _", "2 veut _ V V _ 0 root _ _", "3 lire _ V V _ 2 obj _ _"),
    "sdp2014": table("#7", "1 Zoé Zoé N - - suj suj", "2 veut v V + + _ _", "3 lire l V - + obj _"),
    "sdp2015": table(
        "#SDP 2015", "#7", "1 Zoé Zoé N - - _ suj suj", "2 veut v V + + v:e _ _", "3 lire l V - + _ obj _"
    ),
    "mrp": '{"id": "7", "flavor": 0, "framework": "dm", "input": "Zoé veut lire.", "tops": [1], "nodes": ['
    '{"id": 0, "label": "Zoé", "anchors": [{"from": 0, "to": 3}]}, '
    '{"id": 1, "label": "v", "properties": ["pos", "frame"], "values": ["V", "v:e"], "anchors": [{"from": 4, "to": 8}]}'
    ', {"id": 2, "label": "l", "anchors": [{"from": 9, "to": 13}]}], "edges": ['
    '{"source": 2, "target": 0, "label": "suj"}, {"source": 1, "target": 0, "label": "suj"}, '
    '{"source": 1, "target": 2, "label": "obj"}]}\n',
}
HABITS = {
    "BOM and CRLF": lambda text: ("\ufeff" + text.replace("\n", "\r\n")).encode(),
    "UTF-16": lambda text: text.encode("utf-16"),
    "no last line end": lambda text: text.rstrip().encode(),
    "more blank lines": lambda text: ("\n \n" + text + "\n\t\n").encode(),
    "trailing tabs": lambda text: text.replace("\n", "\t\n").encode(),
    "spaces for tabs": lambda text: text.replace("\t", "  ").encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
}


def text_in(form, found):
    return "".join(kinds.write(form, found))


def zipped(members):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


@pytest.mark.parametrize("form", SAMPLES)
def test_each_format_is_told_read_stored_and_written_back(form):
    [sentence] = files.read_data(SAMPLES[form].encode(), "no hint")
    assert (sentence.format, sentence.forms[:3]) == (form, ("Zoé", "veut", "lire"))
    assert set(sentence.only_graph()) == (TREE if form in ("conllu-plus", "conllx", "corenlp") else GRAPH)
    assert text_in(form, [sentence]) == SAMPLES[form]
    assert conllu.parse(conllu.serialize([sentence])) == [sentence]


@pytest.mark.parametrize("habit", HABITS)
@pytest.mark.parametrize("form", SAMPLES)
def test_a_file_as_people_save_it_reads_like_a_clean_one(form, habit):
    assert files.read_data(HABITS[habit](SAMPLES[form]), "saved") == files.read_data(SAMPLES[form].encode(), "clean")


def test_decomposed_accents_do_not_shift_anchors():
    [sentence] = files.read_data(unicodedata.normalize("NFD", SAMPLES["mrp"]).encode(), "saved")
    assert (sentence.forms, set(sentence.graph)) == (("Zoé", "veut", "lire", "."), GRAPH)


def test_a_spreadsheet_may_quote_every_text_cell():
    rows = [
        [cell if cell.isdecimal() else f'"{cell}"' for cell in line.split("\t")]
        for line in SAMPLES["conllu"].split("\n")[:-2]
    ]
    assert files.read_data("\n".join(map("\t".join, rows)).encode(), "sheet") == conllu.parse(SAMPLES["conllu"])


@pytest.mark.parametrize("form", SAMPLES)
@given(found=st.lists(sentences(), min_size=1, max_size=3))
def test_what_a_format_holds_survives_and_any_loss_of_arcs_is_reported(form, found):
    losses = Losses(form)
    text = text_in(form, losses.watch(found))
    back = files.Reader(format=form).read_data([(text.encode(), "written")])
    assert len(back) == len(found)
    again = files.Reader(format=form).read_data([(text_in(form, back).encode(), "again")])
    assert [(one.forms, one.only_graph()) for one in again] == [(one.forms, one.only_graph()) for one in back]
    if "arcs" not in str(losses.notes()):
        assert [{arc for arc in one.only_graph() if arc.head} for one in back] == [
            {
                arc
                for arc in (one.only_graph() if form not in ("conllx", "corenlp") else one.tree or one.graph)
                if arc.head
            }
            for one in found
        ]


@pytest.mark.parametrize("form", [*SAMPLES, "zip", "gzip"])
def test_any_damage_gives_sentences_or_our_own_error(form):
    rng, packed = (
        random.Random(0),
        {"zip": zipped({"a.conllu": SAMPLES["conllu"]}), "gzip": gzip.compress(SAMPLES["conllu"].encode())},
    )
    pieces = [*(bytes([byte]) for byte in b'\t\n |:_-.#"0129+{[\0\xff'), b"", "²".encode(), b"9" * 5000, b"null"]
    outcomes = set()
    for _ in range(600):
        data = bytearray(packed.get(form) or SAMPLES[form].encode())
        for _ in range(rng.randint(1, 4)):
            at = rng.randrange(len(data))
            data[at : at + rng.choice([0, 1, 1, 9])] = rng.choice(pieces)
        try:
            found = files.Reader(
                format=rng.choice([None, form]) if form in SAMPLES else "conllu", language="none"
            ).read_data([(bytes(data), "fuzzed")])
        except InputError:
            outcomes.add("refused")
        else:
            outcomes.add("read")
            assert len(conllu.parse(conllu.serialize(found))) == len(found)  # so a project can store it
    assert outcomes == {"read", "refused"}


def test_reformat_says_what_the_target_cannot_hold(tmp_path):
    both = replace(ANN.sentence, graph=Graph.of([*ANN.target, (2, 1, "second")]))
    write([both], tmp_path / "in.conllu.gz")
    told = g2g("reformat", tmp_path / "in.conllu.gz", "--to", "sdp2015", "-o", tmp_path / "out")
    assert all(part in told for part in ("SDP 2015 cannot hold", "arcs (1)", "a tree beside the graph (1)"))
    assert "lemmas" not in told and read(tmp_path / "out")[0].format == "sdp2015"


def test_a_folder_and_a_zip_give_their_treebanks_in_order(tmp_path):
    members = {
        "b.conllu.gz": gzip.compress(text_of(*ANN_ROWS, name="b").encode()),
        "a.sdp": SAMPLES["sdp2015"].encode(),
    }
    members |= {"LICENSE.txt": b"Free", "a.txt": b"The text again.", "._a.sdp": b"\0"}
    (tmp_path / "release").mkdir()
    for name, content in members.items():
        (tmp_path / "release" / name).write_bytes(content)
    (tmp_path / "release.zip").write_bytes(zipped({f"top/{name}": content for name, content in members.items()}))
    for name in ("release", "release.zip"):
        reader = files.Reader()
        assert [one.id for one in reader.read(tmp_path / name)] == ["7", "b"] and "a.txt" in reader.notes[0]


def test_a_legacy_encoding_is_named_by_an_option(tmp_path):
    (tmp_path / "old").write_bytes(SAMPLES["conllu"].encode("cp1252"))
    (tmp_path / "new").write_bytes(SAMPLES["conllu"].encode("utf-8-sig"))
    with pytest.raises(G2GError, match=r"old, line 2: .*--encoding"):
        read(tmp_path / "old")
    assert files.Reader("cp1252").read(tmp_path / "old", tmp_path / "new") == 2 * read(tmp_path / "new")
    with pytest.raises(G2GError, match="is no encoding"):
        read(tmp_path / "old", encoding="base64")


@pytest.mark.parametrize("form", ["conllu", "sdp2014", "semeval16", "mrp"])
def test_broken_sentences_are_all_listed_and_can_be_left_out(form):
    good = SAMPLES[form]
    bad = good.replace("3\tlire", "5\tlire").replace('"source": 2', '"source": 9')
    upload, lines = [((good + bad + good + bad).encode(), "mixed")], good.count("\n")
    with pytest.raises(InputError, match="--skip-broken") as refusal:
        files.Reader().read_data(upload)
    assert [(fault.line - 1) // lines for fault in refusal.value.faults] == [1, 3]
    reader = files.Reader(skip_broken=True)
    assert len(reader.read_data(upload)) == 2 and len(reader.notes) == 3


def test_limits(tmp_path, monkeypatch):
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(archives.LARGEST_FILE + 1)
    with pytest.raises(InputError, match="larger than 2 GB"):
        read(tmp_path / "huge")
    with pytest.raises(InputError, match="blank lines missing"):
        files.read_data(SAMPLES["conllu"][:-1].encode() * 50_000, "endless")
    monkeypatch.setattr(archives, "LARGEST_UNPACKED", 10_000)
    blank = b"\n" * 20_000
    for data in (gzip.compress(blank), zipped({"a.conllu": blank}), zipped({"a.conllu.gz": gzip.compress(blank)})):
        with pytest.raises(InputError, match="unpacked, it is larger"):
            files.read_data(data, "bomb")


def test_mrp_is_written_as_its_own_tool_wants_it():
    [sentence] = conllu.parse(
        table(
            "# text = Parle-t-il du chat?",
            "1-2 Parle-t-il _ _ _ _ _ _ _ _",
            "1 Parle parler VERB _ _ 0 root _ _",
            "2 -t-il _ PRON _ _ 1 nsubj _ _",
            "3-4 du _ _ _ _ _ _ _ _",
            "3 de de ADP _ _ 5 case _ _",
            "4 le le DET _ _ 5 det _ _",
            "5 chat chat NOUN _ _ 1 obl _ SpaceAfter=No",
            "6 ? ? PUNCT _ _ 1 punct _ _",
        )
    )
    record = json.loads(text_in("mrp", [sentence]))
    assert datetime.strptime(record["time"], "%Y-%m-%d") and record["framework"] == "ud"
    anchored = [record["input"][node["anchors"][0]["from"] : node["anchors"][0]["to"]] for node in record["nodes"]]
    assert (record["input"], anchored) == (sentence.text, ["Parle", "-t-il", "du", "du", "chat", "?"])
    assert [node.get("label") for node in record["nodes"]] == ["Parle", "-t-il", "de", "le", "chat", "?"]
    [back] = files.read_data(json.dumps(record).encode(), "again")
    assert (back.forms, back.graph, back.tokens()[2].word.form) == (sentence.forms, sentence.tree, "du")
    assert {json.loads(line)["framework"] for line in kinds.write("mrp", demo())} == {"dm"}


def test_what_mrp_has_and_we_do_not_keep_gets_a_note():
    reader = files.Reader()
    reader.read_data([(SAMPLES["mrp"].replace('"obj"', '"obj", "attributes": ["member"]').encode(), "x")])
    assert reader.notes == ["x, from line 1 on: “attributes” of nodes and edges is not kept."]
