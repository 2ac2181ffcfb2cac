"""Cases that have broken other tools, each taken through a project and back out."""

import unicodedata

import pytest

from g2g_core.conversion.preparation import prepare
from g2g_core.exchange.export import export
from g2g_core.exchange.new_projects import create_project
from g2g_core.formats import conllu, files
from g2g_core.graphs.errors import InputError
from g2g_core.graphs.graph import Graph
from tests.samples import entry_of, submit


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
