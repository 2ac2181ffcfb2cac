"""A graph bank with no trees, and new text to annotate in the same way."""

from dataclasses import replace

import pytest

from g2g_core.conversion.preparation import prepare
from g2g_core.evaluation.overview import standing
from g2g_core.exchange.export import export
from g2g_core.exchange.new_projects import create_project
from g2g_core.formats.plain_text import SOURCE_COMMENT, UNPARSED
from g2g_core.graphs.graph import Graph
from g2g_core.models.converter_folder import load_committee
from tests.samples import demo

BANK = [replace(one, tree=Graph()) for one in demo()[:12]]
TREEBANK = [replace(one, graph=Graph()) for one in demo()[:12]]
TEXT = [replace(one, tree=Graph(), graph=Graph()).with_comment(SOURCE_COMMENT, UNPARSED) for one in demo()[12:16]]


@pytest.mark.parametrize(("source", "parallel"), [(TEXT, BANK), (BANK + TEXT, BANK), (TEXT, TREEBANK)])
def test_the_graphs_are_learned_from_the_words_and_never_read_as_a_source(source, parallel, small, tmp_path):
    project = create_project(tmp_path / "project", source, prepare(source, parallel), small)
    learned = [entry.pair for entry in project.parallel_set()]
    assert [pair.target for pair in learned] == [one.graph or one.tree for one in parallel]
    assert not any(pair.source or pair.sentence.tree or pair.sentence.graph for pair in learned)
    assert project.settings.method == "dft" and len(list(export(project))) == len(source)
    assert "when a round has trained" in standing(project).next_step()[1] and not standing(project).has_source


def test_the_parser_obeys_the_constraints_that_the_editor_warns_of(small, tmp_path, new_round):
    bank = [replace(one, tree=Graph()) for one in demo()[20:120]]
    brief = small.model_copy(update={"overrides": small.overrides | {"epochs": 1, "most_epochs": 1}})
    project = create_project(tmp_path / "project", TEXT, prepare(TEXT, bank), brief)
    new_round(project)
    committee, _ = load_committee(project.model_folder(1), None)
    assert committee.guideline.constraints == project.guideline.constraints != ()


def test_one_file_as_both_source_and_parallel_set_gets_a_warning():
    assert any("will learn only to copy" in note for note in prepare(BANK, BANK[:6]).notes)
    assert not any("copy" in note for note in prepare(demo()[:12], demo()[:6]).notes)
