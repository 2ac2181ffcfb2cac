import shutil
from pathlib import Path

import pytest
from openpyxl import Workbook

from g2g_core.formats.lexicon_files import lexicon_as_csv, lexicon_from_data, read_lexicon
from g2g_core.graphs.errors import InputError
from g2g_core.graphs.guideline import Guideline
from g2g_core.graphs.lexicon import Lexicon, Role, Sense, Use
from tests.frames import clause, write_frames

TELL = Sense("tell.01", "pass on", (Use("tell", "VERB"),), (Role("ARG0", "speaker"), Role("ARG2", "hearer, é")))
SHEETS = [
    'Lemma,POS,Sense,Gloss,Role,Role gloss\ntell,VERB,tell.01,pass on,ARG0,speaker\ntell,V,tell.01,,ARG2,"hearer, é"',
    '```csv\nLemma,POS,Sense,Gloss,ARG0,ARG2\ntell,\uff36,1,pass on,speaker,"hearer, e\u0301"\n```\n',
    "Verbs\n\nlemma;pos;sense;gloss;label;gloss\r\nTell ;v;1;pass on;ARG0;speaker\r\n;;;;ARG2;hearer, é\r\n;;;;;\r\n",
    "\ufeffLemma\tUPOS\tSense\tMeaning\tARG0\tARG1\tARG2\tNotes\ntell\tverb\t01\tpass on\tspeaker\t\thearer, é\tx",
]


def parsed(text, name="lexicon.csv"):
    return lexicon_from_data(text.encode(), name, [])


def test_frames_read_alike_from_a_folder_and_a_zip_with_aliases_and_particles(tmp_path):
    folder, notes = write_frames(tmp_path / "frames"), []
    (folder / "broken.xml").write_text("<frameset>\n<predicate></frameset>")
    lexicon = read_lexicon(folder, notes)
    assert list(read_lexicon(Path(shutil.make_archive(tmp_path / "all", "zip", tmp_path, "frames")), [])) == list(
        lexicon
    )
    assert "broken.xml, line 2" in notes[0] and lexicon.source == "frames"
    give = lexicon.get("give.01")
    assert give.uses == (Use("give", "VERB"), Use("gift", "NOUN")) and give.role("R-ARG2") == Role(
        "ARG2", "taker", "GOL"
    )

    def names(sentence, node=2):
        return [sense.name for sense in lexicon.senses_of(sentence, node)]

    assert names(clause("give")) == ["give.01"] and names(clause("give", particle="up")) == ["give_up.02", "give.01"]
    assert names(light := clause("make", thing="gift")) == ["make.LV"] and names(light, 3) == ["give.01"]
    lacking = [
        one for one in ("ARG0", "C-ARG2", "ARGM-LOC", "ARGM-TMP") if lexicon.lacks_role(lexicon.get("push.01"), one)
    ]
    assert lacking == ["C-ARG2"]
    assert lexicon.under(Guideline(name="2009").with_labels(["A0", "AM-LOC"])).get("give_up.02").role("AM-LOC")


@pytest.mark.parametrize("text", SHEETS)
def test_spreadsheets_as_people_lay_them_out(text):
    assert list(parsed(text)) == [TELL]


def test_a_workbook_reads_like_text(tmp_path):
    book = Workbook()
    for row in [
        ("Lemma", "POS", "Sense", "Gloss", "ARG0", "ARG2"),
        ("tell", "V", 1, "pass on", "speaker", "hearer, é"),
    ]:
        book.active.append(row)
    book.save(tmp_path / "lexicon.xlsx")
    assert list(read_lexicon(tmp_path / "lexicon.xlsx", [])) == [TELL]


def test_a_download_reads_back_whole(tmp_path):
    odd = Sense("", "=SUM(A1)", (Use("-ize"),), (Role("Agt", '+ "one"'),))
    lexicon = Lexicon([*read_lexicon(write_frames(tmp_path / "frames"), []), odd])
    assert b",=SUM" not in (data := lexicon_as_csv(lexicon))
    assert list(lexicon_from_data(data, "lexicon.csv", [])) == list(lexicon)


@pytest.mark.parametrize(
    ("text", "name", "cause"),
    [
        ("", "a.csv", "no entries"),
        ("Lemma,Sense,Role\ntell,tell.01,ARG 0", "a.csv", "line 2: “ARG 0” cannot be a role"),
        ("Lemma,Sense\n,tell.01", "a.csv", "line 2: this row has no lemma"),
        ("Lemma,Sense\ntell,a|b", "a.csv", "cannot be a sense"),
        ('Lemma,Sense\ntell,"tell.01\nask,ask.01', "a.csv", "line 2: a quote is left open"),
        ("<html/>", "a.xml", "no roleset"),
        ("PK\x03\x04 cut short", "a.zip", "cannot be unpacked"),
    ],
)
def test_a_bad_lexicon_is_refused_with_its_place(text, name, cause):
    with pytest.raises(InputError, match=cause):
        parsed(text, name)
