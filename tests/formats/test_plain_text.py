"""Running text is read as such, and nothing else is."""

import re
import sys

import pytest

from g2g_core.formats import files, segmenters
from g2g_core.formats.detection import detect
from g2g_core.formats.prose import is_prose
from g2g_core.graphs.errors import InputError
from g2g_core.project.paths import GUIDELINES
from tests.formats.tools import ODD
from tests.samples import demo, text_of

FOREIGN = [
    (ODD / "01-ner-columns.conll").read_text(),
    "-DOCSTART- -X- O O\n\nOwls NNS B-NP O\nhunt VBP B-VP O\n. . O O\n",
    "Owls O\nhunt O\nin O\nOslo B-LOC\n",
    "1 Owls NOUN 2 nsubj\n2 hunt VERB 0 root\n",
    "Owls\tNNS\t2\tnsubj\nhunt\tVBP\t0\troot\n",
    "1\tOwls\n2\thunt\n\n1\tBats\n",
    "Owls hunt.\tEulen jagen.\nBats sleep.\tFledermäuse schlafen.\n",
    (ODD / "01-stanford-triples.txt").read_text(),
    (ODD / "23-webanno.tsv").read_text(),
    "name,age\nAnn,31\nBob,45\n",
    "Ann Lee;Oslo\nBob Ray;Rome\n",
    "name, town\nAnn Lee, Oslo\nBob Ray, Rome\n",
    'id,text\n1,"Owls hunt, they say."\n2,Bats sleep.\n',
    text_of("Owls NOUN 2 nsubj _", "hunt VERB 0 root _").replace("\t", ","),
    (GUIDELINES / "sdg.toml").read_text(),
    "name: owls\nlabels:\n  - name: a\n  - name: b\n",
    "(S (NP (NNS Owls)) (VP (VBP hunt)))\n",
    "( (S\n    (NP-SBJ (NNS Owls) )\n    (VP (VBP hunt) )\n    (. .) ))\n",
    "(ROOT (S (NP Owls) (VP hunt at night)))\n",
    "[S [NP Owls] [VP hunt]]\n",
    "# ::snt Owls hunt.\n(h / hunt-01\n   :ARG0 (o / owl))\n",
    '{"text": "Owls hunt.", "id": 1}\n',
    '[\n {\n  "words": [\n   "Owls",\n   "hunt"\n  ]\n }\n]\n',
    '<s id="1">\nOwls\tNNS\nhunt\tVBP\n</s>\n',
    '<?xml version="1.0"?>\n<p>\nOwls hunt.\nBats sleep.\n</p>\n',
    "<s>Owls hunt.</s>\n<s>Bats sleep.</s>\n",
    "Owls/NNS hunt/VBP ./.\nBats/NNS sleep/VBP ./.\n",
    "Owls\nhunt\nat\nnight\n.\n",
    '"<Owls>"\n\t"owl" N PL @SUBJ\n"<hunt>"\n\t"hunt" V\n',
    "T1\tAnimal 0 4\tOwls\nT2\tAct 5 9\thunt\n",
    (ODD / "39-framenet.conll").read_text(),
    (ODD / "39-framenet.conll").read_text().replace("\t0\t", "\t1\t"),
    '"<Ugler>"\n\t"ugle" subst appell fl\n"<jakter>"\n\t"jakte" verb pres\n"<.>"\n\t"$." clb\n',
    "1\n00:00:01,000 --> 00:00:02,000\nOwls hunt.\n\n2\n00:00:03,000 --> 00:00:04,000\nBats sleep.\n",
    "\\tx Eulen jagen\n\\ge owls hunt\n\\ft Owls hunt.\n",
    "<html>\nOwls hunt.\nBats sleep.\nMice hide.\nCats wait.\n",
    '{"text": "Owls hunt at night in the deep dark wood, or so they say."}\n',
    '"Owls hunt at night in the wood.",pos\n"Bats sleep all day in the cave.",neg\n',
    "bc/a 0 0 Owls NNS (TOP(S(NP*) - - - - * (ARG0*) -\nbc/a 0 1 hunt VBP (VP*))) hunt 01 - - * (V*) -\n",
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


@pytest.mark.parametrize("text", FOREIGN, ids=lambda text: text[:20])
def test_what_is_neither_prose_nor_a_treebank_is_refused_with_its_first_line(text):
    first = re.escape(" ".join(text.split("\n")[0].split())[:80])
    with pytest.raises(InputError, match=f"(?s)line 1: .* It begins “{first}”.*--from text"):
        files.Reader(language="none").read_data([(text.encode(), "no hint")])


def test_prose_is_not_refused_however_it_begins():
    refused = [text for text in PROSE if detect(text.split("\n")) or not is_prose(text.split("\n"))]
    assert refused == []


def test_text_is_split_and_says_so():
    text = "1\tA title\n\n2.\tAnn didn't go. She\nstayed at home!\n(3)\tフクロウは夜に狩る。東京に住む。\n"
    reader = files.Reader()
    found = reader.read_data([(text.encode(), "my story.txt")])
    assert [(one.id, one.text) for one in found] == [
        ("1", "A title"),
        ("2-1", "Ann didn't go."),
        ("2-2", "She stayed at home!"),
        ("3-1", "フクロウは夜に狩る。"),
        ("3-2", "東京に住む。"),
    ]
    assert (found[1].forms, found[1].line) == (("Ann", "did", "n't", "go", "."), 3)
    assert found[3].forms == ("フクロウ", "は", "夜", "に", "狩る", "。")
    assert "read as running text, with its first column as ids" in reader.notes[0]
    assert "Sentences: 5, beginning with “A title”, “Ann did n't go .”" in reader.notes[0]
    assert "Japanese was split into words by Sudachi" in reader.notes[1]


@pytest.mark.parametrize(
    "words",
    [
        ("猫头鹰", "在", "Oslo", "捕食", "，", "我们", "喜欢", "它", "。"),
        ("東京", "大学", "で", "言語", "を", "学ぶ", "。"),
        ("ฉัน", "รัก", "ภาษาไทย", "มาก"),
    ],
)
def test_a_script_with_no_spaces_is_split_into_real_words(words, monkeypatch):
    monkeypatch.setenv("PYTHAINLP_READ_ONLY", "1")
    assert segmenters.with_spaces(["".join(words)], "")[0][0].split() == list(words)


def test_with_no_segmenter_such_text_is_refused(monkeypatch):
    segmenters._segmenter.cache_clear()
    monkeypatch.setitem(sys.modules, "rjieba", None)
    with pytest.raises(InputError, match=r"a\.txt: its Chinese needs a word splitter.*\[chinese\]"):
        files.read_data("猫头鹰在夜里捕食。\n".encode(), "a.txt")
    with pytest.raises(InputError, match="no word splitter for the script"):
        files.read_data("ខ្ញុំស្រឡាញ់ភាសាខ្មែរ\n".encode(), "a.txt")


def test_words_between_spaces_stay_and_the_format_can_be_forced():
    reader = files.Reader(format="text", language="zh")
    found = reader.read_data([("猫头鹰 在 夜里 捕食。蝙蝠 睡觉\n".encode(), "my names.csv")])
    assert [one.forms for one in found] == [("猫头鹰", "在", "夜里", "捕食", "。"), ("蝙蝠", "睡觉")]
    assert found[1].id == "my_names-2" and len(reader.notes) == 1


def test_accents_that_are_signs_of_their_own_change_no_word(tmp_path):
    (path := tmp_path / "text.txt").write_text("Ann met Zoe\u0308-Marie there.\n\nAnn met Zoë-Marie there.\n", "utf-8")
    first, second = files.read(path)
    assert first.forms == second.forms
