import io
import re
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook, load_workbook

from g2g_core.conversion.guidelines import BUNDLED, guideline_from_data, load_guideline
from g2g_core.formats import guideline_sheet, guideline_toml
from g2g_core.graphs.errors import InputError
from g2g_core.graphs.guideline import Guideline, Label, Rules, is_writable_label
from tests.formats.tools import ODD
from tests.samples import demo_pairs

EXPECTED = [("AGT", "Who acts; or, rarely, what"), ("THÈME", "What is acted on"), ("1", "")]


def workbook(*sheets):
    book = Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.csv", 'Label,Definition\nAGT,"Who acts; or, rarely, what"\nTHÈME,What is acted on\n1,\n'.encode()),
        (
            "a.csv",
            'Étiquette;Définition;\r\nAGT ;"Who acts; or, rarely, what";\r\n;;\r\n'.encode("utf-8-sig")
            + "THÈME;What is acted on;\r\n1;;\r\n".encode(),
        ),
        ("a.csv", 'sep=;\nAGT;"Who acts; or, rarely, what"\nTHÈME;What is acted on\n1\n'.encode()),
        ("a.txt", "AGT\tWho acts; or, rarely, what\nTHÈME\tWhat is acted on\n1\t\n".encode("utf-16")),
        (
            "a",
            "Roles\n#\tMeaning\tTag\n1\tWho acts; or, rarely, what\tAGT\n2\tWhat is acted on\tTHÈME\n3\t\t1".encode(),
        ),
        (
            "a.xlsx",
            workbook(
                [["Read me first"]],
                [
                    [None, "Our roles"],
                    [],
                    [None, "Label", "What it is"],
                    *([None, int(a) if a == "1" else a, b] for a, b in EXPECTED),
                ],
            ),
        ),
    ],
    ids=["commas", "excel", "no headings", "unicode text", "title and other order", "second sheet"],
)
def test_a_sheet_is_read_as_people_save_it(name, data):
    guideline = guideline_from_data(data, name)
    assert [(label.name, label.definition) for label in guideline.labels] == EXPECTED
    assert (guideline.name, guideline.rules) == ("a", Rules())
    assert guideline.for_layer("tree").rules.single_root


def test_examples_groups_and_the_root_label_are_read():
    data = 'name,label,example 1,example 2,category\nthe top,ROOT,"a\nb",c ¦ d,tops\n'
    guideline = guideline_from_data(data.replace("name,", "definition,").encode(), "a.csv")
    assert guideline.labels == (Label(name="ROOT", definition="the top", examples=tuple("abcd"), group="tops"),)
    assert guideline.root_label == "ROOT"


@pytest.mark.parametrize(
    ("data", "said"),
    [
        (b"Label,Definition\nA,x\n\nmain verb,y\n", "line 4: “main verb” cannot be a label"),
        (b'Label;Definition\nA;"x\ny"\nA;z\n', "line 4: the label A is on line 2 already"),
        (b"Label,Definition\n,x\n", "line 2: this row has no label"),
        (b"Label,Definition\n", "it has no labels"),
        (b'Label,Definition\nA,"x\nB,y\n', "line 2: a quote is left open"),
        ("A;thème\n".encode("cp1252"), "CSV UTF-8"),
        (workbook([["A", "x"]])[:200], "cannot be read as an .xlsx"),
    ],
    ids=range(7),
)
def test_a_faulty_sheet_is_refused_with_its_place(data, said):
    with pytest.raises(InputError, match=said):
        guideline_from_data(data, "a.csv")


def names(guideline):
    return " ".join(label.name for label in guideline.labels)


@pytest.mark.parametrize(
    ("file", "labels"),
    [
        ("numbered.csv", "AGT PAT LOC"),
        ("long-name.csv", "AGT PAT LOC"),
        ("section-rows.csv", "AGT PAT LOC"),
        ("two-tagsets.csv", "AGT PAT"),
        ("two-sheets.xlsx", "AGT PAT"),
        ("fenced.md", "AGT PAT"),
    ],
)
def test_the_labels_are_found_among_numbers_names_sections_and_tags(file, labels):
    guideline = load_guideline(ODD / f"37-{file}")
    assert names(guideline) == labels and guideline.labels[0].definition == "Who acts"


@pytest.mark.parametrize(
    "text", ["No.,Short form\n1,AGT\n2,PAT\n", "```csv\nLabel,Definition\nAGT,acts\nPAT,is hit\n```\n"]
)
def test_neither_a_heading_nor_a_fence_is_a_label(text):
    assert [label.name for label in guideline_from_data(text.encode(), "labels.csv").labels] == ["AGT", "PAT"]


@pytest.mark.parametrize("title", ["#{}", "{}", "{}:,", "Main {},", "== {} =="])
def test_section_rows_give_groups(title):
    data = f"{title.format('Participants')}\nAGT,Who acts\nROOT,\n{title.format('Circumstances')}\nLOC,Where\n"
    guideline = guideline_from_data(f"Role,Description\n{data}".encode(), "a.csv")
    groups = [label.group.removeprefix("Main ") for label in guideline.labels]
    assert (names(guideline), groups) == ("AGT ROOT LOC", ["Participants", "Participants", "Circumstances"])


@pytest.mark.parametrize(
    ("data", "choices"),
    [
        (b"Label,Code,Meaning\nAgent,AGT,x\nPatient,PAT,y\n", {"Label": "Agent Patient", "Code": "AGT PAT"}),
        (b"Agent,AGT,Who acts\nPatient,PAT,Who suffers\n", {"column A": "Agent Patient", "column B": "AGT PAT"}),
        (b"Layer,Tag\nsyntax,subj\n,obj\nroles,AGT\n", {"syntax": "subj obj", "roles": "AGT"}),
        (workbook([["Label"], ["subj"]], [["Label"], ["AGT"]]), {"Sheet1": "subj", "Sheet2": "AGT"}),
    ],
    ids=["columns", "no headings", "layers", "sheets"],
)
def test_a_doubt_about_the_labels_is_put_to_the_user(tmp_path, data, choices):
    (path := tmp_path / "a#1.csv").write_bytes(data)
    for wrong in ("", "#other"):
        with pytest.raises(guideline_sheet.SeveralLists, match=re.escape(f'--guideline "{path}#{min(choices)}"')):
            load_guideline(f"{path}{wrong}")
    assert {key: names(load_guideline(f"{path}#{key}")) for key in choices} == choices


def test_a_workbook_that_misstates_its_size_loses_no_label():
    with zipfile.ZipFile(io.BytesIO(workbook([["A", "x"], ["B", "y"], ["C", "z"]]))) as right:
        parts = {name: right.read(name) for name in right.namelist()}
    with zipfile.ZipFile(file := io.BytesIO(), "w") as wrong:
        for name, content in parts.items():
            wrong.writestr(name, content.replace(b'ref="A1:B3"', b'ref="A1:B2"'))
    assert any(b'ref="A1:B3"' in content for content in parts.values())
    assert names(guideline_from_data(file.getvalue(), "a.xlsx")) == "A B C"


def assert_reads_back(guideline):
    assert guideline_from_data(guideline_sheet.serialize(guideline), "x.xlsx") == guideline
    assert guideline_from_data(guideline_toml.serialize(guideline).encode(), "x") == guideline


def test_downloads_read_back_equal():
    constrained = load_guideline("sdg").with_induced_constraints(demo_pairs())
    assert any(one.pos for one in constrained.constraints)
    for guideline in (*map(load_guideline, BUNDLED), constrained, Guideline(name="Empty")):
        assert_reads_back(guideline)


_texts = st.sampled_from(
    ["=1+1", "-", "TRUE", "007", "1e3", "Label", "Definition", "施事", "a; b, c", '"', "root", "<b>"]
)
_labels = st.builds(
    Label,
    name=_texts.filter(is_writable_label),
    definition=_texts | st.just("two\nlines"),
    examples=st.lists(_texts, max_size=2).map(tuple),
    group=_texts,
)


@settings(max_examples=12)
@given(_texts, st.lists(_labels, max_size=4, unique_by=lambda one: one.name), st.sampled_from(["", "TOP"]))
def test_any_text_stays_text(name, labels, top):
    guideline = Guideline(name=name, description=name, labels=labels, root_label=top, rules=Rules(acyclic=True))
    assert_reads_back(guideline)
    book = load_workbook(io.BytesIO(guideline_sheet.serialize(guideline)))
    assert not any(cell.data_type == "f" for sheet in book for row in sheet for cell in row)
