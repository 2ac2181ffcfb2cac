"""Files from other tools mean here what they meant there."""

import json
from dataclasses import replace

import pytest

from g2g_core import G2GError, Graph, read, write
from g2g_core.conversion.guidelines import load_guideline
from g2g_core.conversion.preparation import prepare
from g2g_core.formats import files
from g2g_core.graphs.pair import Layers
from g2g_core.project.project import Project
from tests.formats.tools import ODD, g2g, table
from tests.samples import entry_of


@pytest.mark.parametrize(
    "name",
    [
        "31-graph-in-misc.conllu",
        "31-no-tree.conllu",
        "38-propbank.conllu",
        "38-verb-elsewhere.conllu",
        "39-semeval-flat.txt",
        "42-tiger-ids.conll09",
    ],
)
def test_a_file_comes_back_byte_for_byte_with_no_note_of_a_loss(name, tmp_path):
    said = g2g("reformat", name, "-o", tmp_path / "out")
    expected = (ODD / name).read_text().rstrip("\n")
    assert (tmp_path / "out").read_text().rstrip("\n") == expected
    assert "cannot hold" not in said and "MISC" not in said


def test_the_papers_format_has_the_source_in_column_10(tmp_path):
    name = "31-graph-in-misc.conllu"
    g2g("init", tmp_path / "p", name, "--parallel", name)
    project = Project(tmp_path / "p")
    pair = entry_of(project, 1).pair
    project.database.close()
    assert {(4, 1, "nsubj"), (2, 4, "conj:and")} <= set(pair.source) and (4, 1, "AGT") in pair.target
    assert "AGT" not in str(replace(pair, target=Graph())), "the answer must not reach a model"
    g2g("export", tmp_path / "p", "-o", tmp_path / "out", "--to", "wang22", "--no-status-comments")
    assert (tmp_path / "out").read_text() == (ODD / name).read_text()
    said = g2g("init", tmp_path / "q", "31-no-tree.conllu", "--new-scheme", "source-labels", "--target-layer", "graph")
    assert "nsubj" in said and "AGT" not in said


def test_a_source_with_no_target_yet_is_known_by_its_last_column():
    text = table("1 Owls owl NOUN NNS _ 2 nsubj _ 2:nsubj:xsubj", "2 hunt hunt VERB VBP _ 0 root _ 0:root")
    source = files.read_data(text.encode(), "a")
    assert prepare(source).layers == (layers := Layers("graph", "graph"))
    assert (2, 1, "nsubj:xsubj") in layers.unconverted(source[0]).source


def test_the_labels_of_the_papers_authors_are_sdg():
    given = read(ODD / "40-authors-labels.conllu")
    prepared = prepare(given, given)
    assert prepared.guideline == load_guideline("sdg") and len(prepared.guideline.labels) == 71
    assert {"MANN", "eEFTT"} <= {arc.label for arc in prepared.given[0].target}


@pytest.mark.parametrize(("heads", "is_tree"), [("0123", False), ("0000", False), ("2303", True)])
def test_placeholder_heads_are_no_tree(heads, is_tree):
    text = table(*(f"{at} w{at} _ X _ _ {head} _ _ _" for at, head in enumerate(heads, 1)))
    two_words = table("1 Go _ X _ _ 0 _ _ _", "2 ! _ X _ _ 1 _ _ _")
    reader = files.Reader()
    assert [bool(one.tree) for one in reader.read_data([((two_words + text).encode(), "a")])] == [is_tree] * 2
    assert any("only placeholders" in note for note in reader.notes) != is_tree


def test_tigers_ids_and_semevals_flat_files_are_read():
    assert [(one.id, one.forms, len(one.tree)) for one in read(ODD / "42-tiger-ids.conll09")] == [
        ("1", ("Eulen", "jagen"), 2),
        ("2", ("Mäuse", "fliehen"), 2),
    ]
    first, second = read(ODD / "39-semeval-flat.txt")
    assert (first.forms[2], (2, 3, "Pat") in first.graph, len(second.graph)) == ("牛奶", True, 3)
    with pytest.raises(G2GError, match=r"line 2: “\[2\]跑_\[9\]x\(Agt\)” is no arc"):
        files.read_data("[0]Root/Root [1]猫/NN [2]跑/VV\n[2]跑_[9]x(Agt)\n".encode(), "a")


@pytest.mark.parametrize("form", ["up1-ewt", "up1", "up2", "conll2009", "conllu"])
def test_a_sentence_that_nobody_labelled_never_becomes_gold(form, tmp_path):
    source = read(ODD / "38-propbank.conllu")
    write(source, tmp_path / "out", format=form)
    given = prepare(source, read(tmp_path / "out", format=form)).given
    assert list(given) == ([0] if form == "conllu" else [0, 1])


def test_notes_say_only_what_the_output_shows(tmp_path):
    assert "kept in MISC as Deps" in g2g("reformat", "38-propbank.conllu", "-o", tmp_path / "a", "--to", "conllu")
    said = g2g("reformat", "44-no-text.sdp", "-o", tmp_path / "b", "--to", "up2")
    assert "the graph's tops (1)" in said and "arcs (1)" not in said
    assert "made up from the tokens" in g2g("reformat", "44-no-text.sdp", "-o", tmp_path / "c", "--to", "mrp")
    assert "made up" not in g2g("reformat", "44-real-text.mrp", "-o", tmp_path / "d")
    assert json.loads((tmp_path / "d").read_text())["nodes"][1]["anchors"] == [{"from": 13, "to": 17}]


def test_mrps_ud_has_forms_as_labels(tmp_path):
    text = table(
        "# text = du pain",
        "1-2 du _ _ _ _ _ _ _ _",
        "1 de de ADP P _ 3 case _ _",
        "2 le le DET D _ 3 det _ _",
        "3 pain pains NOUN N Number=Sing 0 root _ _",
    )
    write(given := files.read_data(text.encode(), "a"), tmp_path / "out", format="mrp")
    node = json.loads((tmp_path / "out").read_text())["nodes"][2]
    assert (node["label"], node["properties"][:3]) == ("pain", ["lemma", "upos", "xpos"])
    [back] = read(tmp_path / "out")
    assert (back.words, back.graph, back.multiword_tokens) == (given[0].words, given[0].tree, given[0].multiword_tokens)
