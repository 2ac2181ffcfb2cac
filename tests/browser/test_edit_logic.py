"""The editor's pure edits, run with no server, and what the server makes of their documents."""

import json
from dataclasses import replace

import pytest
from pydantic_core import to_json

from g2g_core.conversion.guidelines import load_guideline
from g2g_core.conversion.source_graphs import source_fault
from g2g_core.formats import conllu
from g2g_core.graphs.document import Document, from_document, to_document, unwritable
from g2g_core.graphs.guideline import Guideline
from g2g_core.graphs.pair import Layers, Pair
from g2g_core.graphs.validation import rulebook, violations
from pages.editor import script
from tests.samples import demo

TREES = Layers("tree", "tree")
ROWS = """# sent_id = f1
# text = L'eau du lac, (très) froide.
1 L' le DET _ _ 2 det 2:det SpaceAfter=No
2 eau eau NOUN _ _ 10 nsubj 10:nsubj _
3-4 du _ _ _ _ _ _ _ _
3 de de ADP _ _ 5 case 5:case _
4 le le DET _ _ 5 det 5:det _
5 lac lac NOUN _ _ 2 nmod:of 2:nmod SpaceAfter=No
6 , , PUNCT _ _ 10 punct 10:punct _
6.1 eau eau NOUN _ _ _ _ 10:dep CopyOf=2
7 ( ( PUNCT _ _ 8 punct 8:punct SpaceAfter=No
8 très très ADV _ _ 10 advmod 6.1:advmod SpaceAfter=No
9 ) ) PUNCT _ _ 8 punct 8:punct _
10 froide froid ADJ _ _ 0 root 0:root SpaceAfter=No
11 . . PUNCT _ _ 10 punct 10:punct _
"""
[LAKE] = conllu.parse("\n".join(row if row[0] == "#" else row.replace(" ", "\t") for row in ROWS.splitlines()))
RANDOM_EDITS = """(doc, seed) => {
  const draw = (count) => (seed = (seed * 48271) % 2147483647) % count;
  const word = () => { const all = doc.nodes.filter((one) => !one.empty); return all[draw(all.length)].key; };
  const edits = [
    () => (doc.nodes.filter((one) => !one.empty).length > 1 ? e.removeNode(doc, word(), rules) : doc),
    () => {
      const [longer, key] = e.insertWord(doc, draw(doc.nodes.length + 1), ["new", ",", "("][draw(3)]);
      return e.placeArcs(longer, [[word(), key, "dep"]], [], rules);
    },
    () => {
      const place = (key) => doc.nodes.findIndex((one) => one.key === key);
      const words = e.wordsFrom(doc, ...[word(), word()].sort((a, b) => place(a) - place(b)));
      return words.length > 1 ? e.makeToken(doc, words, "token") : doc;
    },
    () => (doc.ranges.length ? e.dissolveToken(doc, doc.ranges[0]) : doc),
    () => {
      const head = word();
      const arcs = [word(), word(), word()].filter((key) => key !== head).map((key) => [head, key, "flat"]);
      return e.placeArcs(doc, arcs, [], rules);
    },
    () => {
      const [from, to] = [word(), word()];
      return from === to ? doc : e.moveDependents(doc, from, to, rules).result;
    },
    () => {
      const key = word();
      return e.copyFromSource(doc, key, doc.tree.filter((arc) => arc[1] === key), !draw(2), data).result;
    },
  ];
  for (let step = 0; step < 8; step++) doc = edits[draw(edits.length)]();
  return doc;
}"""


@pytest.fixture(scope="module")
def edited(browser):
    """Gives the pairs after a JavaScript function of a document and a number. The editor's exports are in `e`."""
    page = browser.new_page()
    page.evaluate(
        """async (source) => {
          window.e = await import(URL.createObjectURL(new Blob([source], { type: "text/javascript" })));
        }""",
        script(),
    )

    def run(function, pairs, guideline=None):
        guideline = (guideline or load_guideline("ud")).for_layer("tree")
        data = {"guideline": guideline, "rulebook": rulebook(guideline), "source_layer": "tree"}
        documents = page.evaluate(
            f"""(sent) => {{
              const [docs, data] = JSON.parse(sent), {{ rules }} = data.guideline;
              const edit = (doc, at) => e.withCopiesRenumbered(doc, ({function})(doc, 7919 * (at + 1)));
              return JSON.stringify(docs.map(edit));
            }}""",
            to_json([[to_document(pair) for pair in pairs], data]).decode(),
        )
        documents = [Document.model_validate(one) for one in json.loads(documents)]
        assert not any(map(unwritable, documents))
        return [from_document(one, pair.sentence, TREES) for one, pair in zip(documents, pairs, strict=True)]

    yield run
    page.close()


def both_trees(sentence):
    return Pair(sentence, sentence.tree, sentence.tree)


def test_after_any_edits_both_layers_are_trees_and_the_file_reads_back(edited):
    before = [both_trees(sentence) for sentence in (*demo()[:200], *[LAKE] * 200)]
    after, ud = edited(RANDOM_EDITS, before), load_guideline("ud").for_layer("tree")
    for pair in after:
        assert not source_fault(pair.sentence, "tree") and not violations(pair, ud)
        assert conllu.parse(conllu.serialize([pair.sentence])) == [pair.sentence]
        assert pair.sentence.text == pair.sentence.text_from_tokens()
        for first, last, _ in pair.sentence.multiword_tokens:
            assert all(word.has_space_after for word in pair.sentence.words[first - 1 : last])
    assert sum(old.sentence.forms != new.sentence.forms for old, new in zip(before, after, strict=True)) > 300


def test_the_text_follows_the_words(edited):
    for edit, text in {
        "e.removeNode(doc, 2, rules)": "L'du lac, (très) froide.",
        "e.removeNode(doc, 4, rules)": "L'eau de lac, (très) froide.",
        "e.removeNode(doc, 5, rules)": "L'eau du, (très) froide.",
        "e.removeNode(doc, 6, rules)": "L'eau du lac (très) froide.",
        "e.removeNode(doc, 7, rules)": "L'eau du lac, très) froide.",
        "e.insertWord(doc, 1, 'autre')[0]": "L'autre eau du lac, (très) froide.",
        "e.insertWord(doc, 3, 'x')[0]": "L'eau du lac, (très) froide.",
        "e.insertWord(doc, 5, 'bleu')[0]": "L'eau du lac bleu, (très) froide.",
        "e.insertWord(doc, 2, ',')[0]": "L'eau, du lac, (très) froide.",
        "e.dissolveToken(doc, doc.ranges[0])": "L'eau de le lac, (très) froide.",
        "e.makeToken(doc, e.wordsFrom(doc, 4, 5), 'dulac')": "L'eau dulac, (très) froide.",
        'e.dissolveToken(doc = e.makeToken(doc, e.wordsFrom(doc, 1, 2), "L\'eau"), doc.ranges[1])': LAKE.text,
    }.items():
        assert edited(f"(doc) => {edit}", [both_trees(LAKE)])[0].sentence.text == text, edit


def test_an_empty_node_and_its_arcs_follow_the_words(edited):
    [pair] = edited("(doc) => e.removeNode(doc, 1, rules)", [both_trees(LAKE)])
    lines = [line.split("\t") for line in conllu.serialize([pair.sentence]).splitlines()[2:-1]]
    assert [(line[0], *line[8:]) for line in lines if "." in line[0] + line[8]] == [
        ("5.1", "9:dep", "CopyOf=1"),
        ("7", "5.1:advmod", "SpaceAfter=No"),
    ]


def test_a_copied_subtree_takes_the_guidelines_nearest_labels_and_guesses_none(edited):
    guideline = Guideline(name="own", root_label="TOP").with_labels(["NMOD", "det", "kept"])
    bare = replace(both_trees(LAKE), target=LAKE.tree.of([(5, 3, "kept")]))
    copy = "(doc) => e.copyFromSource(doc, 2, [[10, 2, 'nsubj']], true, data).result"
    [pair] = edited(copy, [bare], guideline)
    assert set(pair.target) == {(2, 1, "det"), (10, 2, "nsubj"), (5, 3, "kept"), (5, 4, "det"), (2, 5, "NMOD")}


def test_a_files_own_column_is_edited_like_the_others(edited):
    [sentence] = conllu.parse("# global.columns = ID FORM HEAD DEPREL MWE\n1\tgive\t0\troot\t1:VPC\n2\tup\t1\tprt\t_\n")
    edit = """(doc) => {
      const cells = { ...e.columnsOf(doc.nodes[1], ["MWE"]), MWE: "1" };
      return e.editToken(doc, doc.nodes[1], e.changedColumns(doc.nodes[1], cells, ["MWE"]));
    }"""
    [pair] = edited(edit, [both_trees(sentence)])
    assert conllu.serialize([pair.sentence]).splitlines()[1:3] == ["1\tgive\t0\troot\t1:VPC", "2\tup\t1\tprt\t1"]
