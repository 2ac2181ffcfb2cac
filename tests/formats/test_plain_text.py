"""Running text is read as such, and nothing else is."""

import pytest

from g2g_core.formats import files
from g2g_core.formats.detection import detect, foreign_format
from g2g_core.graphs.errors import InputError
from g2g_core.project.paths import GUIDELINES
from tests.formats.tools import ODD
from tests.samples import demo, text_of

FOREIGN = [
    ((ODD / "01-ner-columns.conll").read_text(), "CoNLL-2003"),
    ("-DOCSTART- -X- O O\n\nOwls NNS B-NP O\nhunt VBP B-VP O\n. . O O\n", "CoNLL-2003"),
    ("Owls O\nhunt O\nin O\nOslo B-LOC\n", "CoNLL-2003"),
    ("1 Owls NOUN 2 nsubj\n2 hunt VERB 0 root\n", "CoNLL-2003"),
    ("Owls\tNNS\t2\tnsubj\nhunt\tVBP\t0\troot\n", "columns between tabs"),
    ("1\tOwls\n2\thunt\n\n1\tBats\n", "columns between tabs"),
    ("Owls hunt.\tEulen jagen.\nBats sleep.\tFledermäuse schlafen.\n", "columns between tabs"),
    ((ODD / "01-stanford-triples.txt").read_text(), "Stanford dependency triples"),
    ((ODD / "23-webanno.tsv").read_text(), "WebAnno TSV.*Export CoNLL-U"),
    ("name,age\nAnn,31\nBob,45\n", "CSV"),
    ("Ann Lee;Oslo\nBob Ray;Rome\n", "CSV"),
    ("name, town\nAnn Lee, Oslo\nBob Ray, Rome\n", "CSV"),
    ('id,text\n1,"Owls hunt, they say."\n2,Bats sleep.\n', "CSV"),
    (text_of("Owls NOUN 2 nsubj _", "hunt VERB 0 root _").replace("\t", ","), "CSV"),
    ((GUIDELINES / "sdg.toml").read_text(), "TOML"),
    ("name: owls\nlabels:\n  - name: a\n  - name: b\n", "settings"),
    ("(S (NP (NNS Owls)) (VP (VBP hunt)))\n", "Penn Treebank"),
    ("( (S\n    (NP-SBJ (NNS Owls) )\n    (VP (VBP hunt) )\n    (. .) ))\n", "Penn Treebank"),
    ("(ROOT (S (NP Owls) (VP hunt at night)))\n", "Penn Treebank"),
    ("[S [NP Owls] [VP hunt]]\n", "labelled brackets"),
    ("# ::snt Owls hunt.\n(h / hunt-01\n   :ARG0 (o / owl))\n", "AMR"),
    ('{"text": "Owls hunt.", "id": 1}\n', "JSON"),
    ('[\n {\n  "words": [\n   "Owls",\n   "hunt"\n  ]\n }\n]\n', "JSON"),
    ('<s id="1">\nOwls\tNNS\nhunt\tVBP\n</s>\n', "XML|columns"),
    ('<?xml version="1.0"?>\n<p>\nOwls hunt.\nBats sleep.\n</p>\n', "XML"),
    ("<s>Owls hunt.</s>\n<s>Bats sleep.</s>\n", "XML"),
    ("Owls/NNS hunt/VBP ./.\nBats/NNS sleep/VBP ./.\n", "tagged text"),
    ("Owls\nhunt\nat\nnight\n.\n", "one word a line"),
    ('"<Owls>"\n\t"owl" N PL @SUBJ\n"<hunt>"\n\t"hunt" V\n', "Constraint Grammar"),
    ("T1\tAnimal 0 4\tOwls\nT2\tAct 5 9\thunt\n", "brat"),
]
STARTS = [
    "{laughs}",
    "<unclear>",
    "[1]",
    "[{",
    "(a)",
    "(S)",
    "1.",
    "1\t",
    "12 _ _",
    "#1",
    "# text =",
    '"',
    "\t\t",
    "a = b",
]
PROSE = [
    *((ODD / name).read_text() for name in ("01-id-tab-text.txt", "11-numbered.txt", "11-unclear.txt")),
    *(f"{start} Owls hunt at night, they say.\n{rest}" for start in STARTS[:-1] for rest in ("", "Bats sleep.\n")),
    "a = b is what she wrote.\nNobody knew why.\nSo it goes.\n",
    "Hello, world.\nGoodbye, moon.\nWell, then.\n",
    "1,000 owls hunt\n2,500 bats sleep\n",
    "1 owl hunts in the wood with 2 bats.\n2 bats sleep in the cave with 1 owl.\n",
    "ANN:\tOwls hunt at night.\nBOB:\tAnd bats do too.\n",
    "the owl hunts\nthe bat sleeps\nand I sing\n",
    "OWLS HUNT!\nBATS SLEEP!\n",
    "猫头鹰在夜里捕食,蝙蝠也是。\n蝙蝠白天睡觉,猫头鹰也是。\n它们都会飞,也都会叫。\n",
    "# Owls\n\nOwls hunt at night.\n\n- They see well.\n- They hear well.\n",
    "Owls\n",
    "\n".join(sentence.text for sentence in demo()),
    *("\n".join(sentence.text for sentence in demo()[at : at + 2]) for at in range(0, 440, 2)),
]


def test_columns_and_brackets_are_refused_by_name():
    for text, name in FOREIGN:
        with pytest.raises(InputError, match=f"(?s)it looks like .*({name}).*--from text"):
            files.Reader(language="none").read_data([(text.encode(), "no hint")])


def test_prose_is_not_refused_however_it_begins():
    refused = [text for text in PROSE if detect(text.split("\n")) or foreign_format(text.split("\n"), "a.txt")]
    assert refused == []


def test_text_is_split_and_says_so_and_a_script_with_no_spaces_is_not_split_in_silence():
    text = "1\tA title\n\n2.\tAnn didn't go. She\nstayed at home!\n(3)\t猫头鹰在Oslo捕食。フクロウは夜に狩る。\n"
    reader = files.Reader()
    found = reader.read_data([(text.encode(), "my story.txt")])
    assert [(one.id, one.text) for one in found] == [
        ("1", "A title"),
        ("2-1", "Ann didn't go."),
        ("2-2", "She stayed at home!"),
        ("3-1", "猫头鹰在Oslo捕食。"),
        ("3-2", "フクロウは夜に狩る。"),
    ]
    assert (found[1].forms, found[1].line) == (("Ann", "did", "n't", "go", "."), 3)
    assert found[3].forms == (*"猫头鹰在", "Oslo", *"捕食。")
    assert "read as running text, with its first column as ids" in reader.notes[0]
    assert "Sentences: 5, beginning with “A title”, “Ann did n't go .”" in reader.notes[0]
    assert "each character became a word" in reader.notes[1]


def test_words_between_spaces_stay_and_the_format_can_be_forced():
    reader = files.Reader(format="text", language="zh")
    found = reader.read_data([("猫头鹰 在 夜里 捕食。蝙蝠 睡觉\n".encode(), "my names.csv")])
    assert [one.forms for one in found] == [("猫头鹰", "在", "夜里", "捕食", "。"), ("蝙蝠", "睡觉")]
    assert found[1].id == "my_names-2" and len(reader.notes) == 1
