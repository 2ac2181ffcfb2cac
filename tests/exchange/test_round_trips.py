"""Files as people have them, some of which have broken other tools, taken through a project and back out."""

import itertools
import subprocess
import sys
import unicodedata
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings

from g2g_core import read
from g2g_core.conversion.preparation import prepare
from g2g_core.exchange.export import export
from g2g_core.exchange.new_projects import create_project
from g2g_core.formats import conllu, files, kinds
from g2g_core.graphs.document import from_document, to_document
from g2g_core.graphs.errors import InputError
from g2g_core.graphs.graph import Graph
from g2g_core.graphs.guideline import induce_guideline
from g2g_core.graphs.pair import Layers
from g2g_core.models.config import Settings
from g2g_core.project.project import Project
from g2g_core.store import comments
from tests.cli.test_file_tools import well_formed
from tests.formats.test_role_columns import SAMPLES as ROLES
from tests.formats.tools import ODD, g2g, table
from tests.samples import SHARED_DATA, demo, entry_of, needs_shared_data, submit

TREEBANKS = (
    "other-languages/fi_tdt-ud-dev.conllu",
    "other-languages/fr_gsd-sud-test.conllu",
    "ndt-agreement/odin-danish.conll",
    "semeval16-zh/text.valid.conll",
    "sdp/dm.sdp",
    "sdp/psd.mrp",
)
_numbers = itertools.count()


class Made:
    def __init__(self, folder, *words):
        self.folder = folder / f"project{next(_numbers)}"
        self.told = g2g("init", self.folder, *words)
        self.project, self.out = Project(self.folder), self.folder.with_suffix(".conllu")

    def text(self, *options):
        self.told += g2g("export", self.folder, "-o", self.out, "--no-status-comments", *options)
        return self.out.read_text()

    def flags(self):
        with self.project.database.reading() as transaction:
            found = {one.sentence_id: one.text for one in comments.unresolved(transaction)}
        assert all(entry_of(self.project, number).stored.flagged for number in found)
        return found


def odd(number):
    return next(ODD.glob(f"{number}*")).read_text()


def assert_comes_back(found, folder):
    """As its own parallel set, whole; and with no parallel set, in all but the layer that is converted."""
    layer = "graph" if any(one.graph for one in found) else "tree"
    other = {"graph": "tree", "tree": "graph"}[layer]
    pairs = [Layers(layer, layer).paired(one, one) for one in found if one.layer(layer)]
    for parallel, target in ((found, layer), ((), other)):
        guideline = induce_guideline(pairs)
        prepared = prepare(found, parallel, guideline=guideline, source_layer=layer, target_layer=target)
        project = create_project(folder / f"project{next(_numbers)}", found, prepared, Settings())
        back = list(export(project, status_comments=False))
        project.database.close()
        if not parallel:
            back = [new.with_layer(other, old.layer(other)) for new, old in zip(back, found, strict=True)]
        assert back == found
        if found[0].format != "mrp":  # whose edges come back in another order
            assert list(kinds.write(found[0].format, [replace(one, format=found[0].format) for one in back])) == list(
                kinds.write(found[0].format, found)
            )


@needs_shared_data
def test_a_part_of_each_treebank_comes_back(tmp_path):
    for name in TREEBANKS:
        assert_comes_back(list(itertools.islice(files.Reader().stream(SHARED_DATA / name), 20)), tmp_path)


@settings(max_examples=8)
@given(text=well_formed())
def test_a_well_formed_file_comes_back_but_for_its_target(text, tmp_path_factory):
    found = files.read_data(text.encode(), "in")
    prepared = prepare(found, guideline=induce_guideline([]).changed(rules={}), target_layer="graph")
    project = create_project(tmp_path_factory.mktemp("back") / "project", found, prepared, Settings())
    for number in range(1, len(found) + 1):
        assert submit(project, number, Graph()).outcome == "saved"
    assert conllu.serialize(export(project, status_comments=False)) == text


@pytest.mark.parametrize("form", ROLES)
def test_roles_and_senses_come_back_in_their_own_format(form, tmp_path):
    (tmp_path / "roles").write_text(ROLES[form])
    made = Made(tmp_path, tmp_path / "roles", "--parallel", tmp_path / "roles")
    g2g("export", made.folder, "-o", tmp_path / "again", "--split", "--no-status-comments")
    assert (tmp_path / "again" / "roles").read_text() == ROLES[form] and "left out" not in made.told


def test_a_standoff_file_can_be_the_parallel_set(tmp_path):
    made = Made(tmp_path, "24-self-arc.conllu", "--parallel", "12-standoff.conllup")
    [back] = conllu.parse(made.text())
    assert (set(back.graph), back.words[1].misc_value("Sense")) == ({(2, 1, "A0")}, "hunt.01")


def test_a_guideline_for_trees_leaves_deps_alone(tmp_path):
    for more in ([], ["--parallel", "06-enhanced.conllu"]):
        assert Made(tmp_path, "06-enhanced.conllu", "--guideline", "ud", *more).text() == odd("06")
    assert "takes the place of the source's own DEPS" in prepare(conllu.parse(odd("06"))).notes[0]


def test_empty_nodes_survive_or_get_a_note_and_the_validator_finds_nothing_new(tmp_path):
    gap = table(
        "# sent_id = gap",
        "# text = Ella no",
        "1 Ella él PRON _ _ 0 root 1.1:nsubj _",
        "1.1 brilla brillar VERB _ _ _ _ 0:root CopyOf=-1",
        "2 no no ADV _ _ 1 advmod 1.1:advmod _",
    )
    zero = odd("07")
    (tmp_path / "source.conllu").write_text(zero + gap)
    (tmp_path / "more.conllu").write_text(zero[zero.index("# sent_id") :].replace("e1", "e2"))
    made = Made(tmp_path, tmp_path / "source.conllu", tmp_path / "more.conllu", "--guideline", "eud")
    assert made.text().startswith(zero) and "are not in the target's: gap." in made.told
    assert submit(made.project, 3, entry_of(made.project, 3).pair.target).outcome == "saved"
    assert made.text("--accepted-only").startswith(zero.replace("e1", "e2"))
    g2g("export", made.folder, "-o", made.out)
    validator = [Path(sys.executable).with_name("udvalidate"), "--lang", "ud", "--level", "2", "--coref", made.out]
    checked = subprocess.run(validator, capture_output=True, text=True)
    assert checked.returncode == 0, checked.stderr


def test_one_export_of_several_files_has_one_header_and_each_id_once(tmp_path):
    made = Made(tmp_path, "08-part1.conllu", "08-part2.conllu", "09-plus.conllup", "--guideline", "ud")
    assert made.text().startswith("# global.columns") and made.text().count("global.columns") == 1
    assert [one.id for one in read(made.out)] == ["1", "08-part2-1", "2"]
    g2g("export", made.folder, "-o", tmp_path / "each", "--split", "--no-status-comments")
    assert all(path.read_bytes() == (ODD / path.name).read_bytes() for path in (tmp_path / "each").iterdir())


def test_tokens_and_tags_are_a_corpus_and_arcs_that_form_no_tree_are_flagged(tmp_path):
    made = Made(tmp_path, "10-tokens-only.conllu", "13-cycle.conllu", "--guideline", "eud")
    assert "no source tree: 1" in made.told and "broken source tree" in made.told
    for name in ("19-headless-root.conllu", "10-tokens-only.conllu"):
        (tmp_path / name[3:]).write_text(odd(name).replace("= a", f"= {name[:2]}"))
        assert "Sentences added: 1" in g2g("add", made.folder, tmp_path / name[3:])
    flags = made.flags()
    assert list(flags) == [2, 3] and "back to itself" in flags[2] and "“hunt” has no head" in flags[3]
    sources = [one for number in ("10", "13", "19", "10") for one in conllu.parse(odd(number))]
    assert [(one.words, one.tree) for one in conllu.parse(made.text())] == [(one.words, one.tree) for one in sources]
    assert prepare(conllu.parse(odd("10"))).layers == Layers("tree", "graph")


def test_a_draft_keeps_the_arcs_of_a_source_with_no_root(tmp_path):
    for name in ("19-headless-root.conllu", "13-cycle.conllu"):
        [back] = conllu.parse(Made(tmp_path, name, "--guideline", "ud").text())
        assert len(set(back.tree) & set(read(ODD / name)[0].tree)) == 1 and len(back.tree.outgoing()[0]) == 1


@pytest.mark.parametrize("blank", ["_\t_\t_\t_\t_", "_\t_\t0\t_\t_"])
def test_a_half_annotated_sentence_becomes_a_draft(blank, tmp_path):
    (tmp_path / "half").write_text(odd("14-half").replace("_\t_\t_\t_\t_", blank))
    made = Made(tmp_path, "14-source.conllu", "--parallel", tmp_path / "half")
    entry = entry_of(made.project, 2)
    assert (entry.stored.status, [one.id for one in made.project.parallel_set()]) == ("draft", [1])
    assert [(made_by.kind, made_by.is_gold) for made_by in entry.provenance] == [
        ("round", False),
        ("given file", False),
    ]
    assert made.text() == odd("14-source") and made.project.guideline.name == "Universal Dependencies"
    assert "line 6: this graph is only half annotated" in made.told


def test_a_half_annotated_graph_does_not_change_the_guideline_and_a_wrong_one_can_be_skipped():
    some = list(demo()[:5])
    some[1] = replace(some[1], graph=Graph(some[1].graph.arcs[:2]))
    prepared = prepare(some, some)
    assert (list(prepared.unfinished), prepared.guideline.rules.connected) == ([1], True)
    some[2] = replace(some[2], graph=Graph.of([*some[2].graph, (1, 2, "PAT"), (2, 1, "PAT")]))
    with pytest.raises(InputError, match="breaks the guideline"):
        prepare(some, some, guideline=prepared.guideline)
    assert list(prepare(some, some, guideline=prepared.guideline, skip_broken=True).given) == [0, 3, 4]


def test_trees_have_several_roots_where_the_guideline_says_so(tmp_path):
    for rules in ("single_root = false", None):
        (tmp_path / "own.toml").write_text(f'name = "Prague"\n[rules]\n{rules}')
        own = ["--guideline", tmp_path / "own.toml"] if rules else []
        made = Made(tmp_path, "18-source.conllu", "--parallel", "18-two-roots.conllu", *own)
        assert made.text() == odd("18-two") and not made.project.guideline.rules.single_root
        assert submit(made.project, 1, entry_of(made.project, 1).pair.target).outcome == "saved"
    (tmp_path / "own.toml").write_text('name = "Silent"')
    with pytest.raises(InputError, match="one of 2 roots"):
        Made(tmp_path, "18-source.conllu", "--parallel", "18-two-roots.conllu", "--guideline", tmp_path / "own.toml")


def test_the_notes_on_a_repeated_sentence_and_on_an_arc_to_itself_are_true(tmp_path):
    made = Made(tmp_path, "08-part1.conllu", "--parallel", "20-two-annotators.conllu")
    assert "sentence 1 comes twice, with different trees; the first, in line 1, was taken" in made.told
    assert made.text() == odd("08-part1")
    made = Made(tmp_path, "24-self-arc.conllu", "--parallel", "24-self-arc.conllu")
    assert "from word 1, “Owls”, to itself" in made.told and "to itself" in made.flags()[1]


def test_the_text_stays_true_after_a_word_is_edited():
    rows = ["1 Owls _ X _ _ 2 a _ CorrectSpaceAfter=No", "2 hunt _ X _ _ 0 root _ SpaceAfter=No", "3 . _ X _ _ 2 a _ _"]
    [sentence], layers = conllu.parse(table("# text = Owls hunt.", *rows)), Layers("tree", "tree")
    document = to_document(layers.unconverted(sentence))
    document.nodes[1].form = "sleep"
    assert from_document(document, sentence, layers).sentence.text == "Owls sleep."


@pytest.mark.parametrize("target", ["graph", "tree"])
def test_a_round_converts_bare_tokens_and_keeps_their_tags(target, tmp_path, small, new_round):
    """With a tree beside the given graphs there is a source to predict; with trees as the target there is none."""
    bare = [replace(one, tree=Graph(), graph=Graph()) for one in demo()[:14]]
    given = [one if target == "graph" else replace(one, graph=Graph()) for one in demo()[:12]]
    source = [*bare, *(read(ODD / "13-cycle.conllu") if target == "graph" else ())]
    project = create_project(tmp_path / "project", source, prepare(source, given), small)
    new_round(project)
    back = list(export(project))
    assert [one.words for one in back] == [one.words for one in source] and back[0].tree == given[0].tree
    assert len(back[13].tree) == len(bare[13].words) and back[13].comment("g2g_round") == "1"
    expected = ("predicted", small.method) if target == "graph" else (None, "dft")
    assert (back[13].comment("g2g_source"), project.settings.method) == expected


def lines(*rows):
    """Commas stand for tabs."""
    return "".join((row if row[0] == "#" else row.replace(",", "\t")) + "\n" for row in rows) + "\n"


PLAIN = lines("# sent_id = a", "1,Zoé,_,X,_,_,2,a,2:a,_", "2,lit,_,X,_,_,0,root,0:root,_")
CASES = {
    "an empty node first": lines("0.1,is,_,X,_,_,_,_,0:root,_", "1,here,_,X,_,_,0,root,0.1:a,_"),
    "odd comments, MISC and ranges": lines(
        "# note = a = b",
        "# no equals sign",
        "1-2,du,_,_,_,_,_,_,_,SpaceAfter=No",
        "1,de,_,X,_,_,2,a,2:a,Bare",
        "2,le,_,X,_,_,0,root,0:root,A=b=c",
    ),
    "a shared id": PLAIN + PLAIN.replace("lit", "dort"),
    "two labels on a pair, two tops, and none": lines("1,a,_,X,_,_,0,root,0:root,_", "2,b,_,X,_,_,1,a,0:root|1:a|1:b,_")
    + lines("1,c,_,X,_,_,0,root,_,_", "2,d,_,X,_,_,1,a,1:a,_"),
    "odd labels and forms": lines(
        "1,1 000,_,X,_,_,0,root,0:root,_", "2,_,_,X,_,_,1,a@b,1:obl:في:gen,_", "3,#,#,X,_,_,1,a,1:a>b|2:obl:இல்,_"
    ),
    "no HEAD, but DEPS": lines("1,a,_,X,_,_,_,_,0:root,_", "2,b,_,X,_,_,_,_,1:a,_"),
    "no DEPS": lines("1,a,_,X,_,_,0,root,_,_", "2,b,_,X,_,_,1,a,_,_"),
}


def project_from(text, folder, settings):
    found = files.read_data(text.encode(), "in")
    prepared = prepare(found, found)
    return create_project(folder / "project", found, prepared, settings), prepared.notes


def exported(project):
    return conllu.serialize(export(project, status_comments=False))


@pytest.mark.parametrize("case", CASES)
def test_it_comes_back_unchanged_even_after_an_annotator_accepts_it(case, tmp_path, small):
    project, notes = project_from(CASES[case], tmp_path, small)
    assert exported(project) == CASES[case]
    assert submit(project, 1, entry_of(project, 1).pair.target).outcome == "saved"
    assert exported(project) == CASES[case]
    assert (case == "a shared id") == any("all are kept" in note for note in notes)


def test_a_deleted_arc_does_not_come_back_from_the_tree(tmp_path, small):
    project, _ = project_from(PLAIN, tmp_path, small)
    submit(project, 1, Graph.of([(0, 2, "root")]), "draft")
    assert exported(project) == PLAIN.replace("2:a", "_")
    assert set(conllu.parse(exported(project))[0].graph) == {(0, 2, "root")}


def test_a_range_is_never_an_arcs_end():
    with pytest.raises(InputError, match="line 4: DEPS names the head “1-2”"):
        conllu.parse(CASES["odd comments, MISC and ranges"].replace("2:a", "1-2:a"))


def test_files_join_despite_order_coverage_missing_ids_and_decomposed_accents():
    other, third = (PLAIN.replace("= a", f"= {word}").replace("lit", word) for word in ("dort", "rit"))
    parallel = other.replace("2\tdort", "2\tdormait") + unicodedata.normalize("NFD", PLAIN.split("\n", 1)[1])
    prepared = prepare(conllu.parse(PLAIN + other + third), conllu.parse(parallel))
    assert list(prepared.given) == [0] and "“dormait” here but “dort”" in prepared.notes[0]
