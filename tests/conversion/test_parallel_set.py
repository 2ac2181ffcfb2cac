from pathlib import Path

import pytest

from g2g_core import G2GError, Graph, read, write
from g2g_core.conversion.preparation import prepare
from g2g_core.exchange.export import export
from g2g_core.project.project import Project
from tests.formats.tools import g2g
from tests.samples import demo, submit, without_graphs


def test_only_an_exports_checked_graphs_are_given(project, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    submit(project, 60)
    submit(project, 1, Graph(demo()[0].graph.arcs[1:]), "draft")
    write(source := without_graphs(demo()[:100]), "source.conllu")
    g2g("export", project.folder, "-o", "export.conllu")
    assert set(prepare(source, read("export.conllu")).given) == {*range(1, 50), 59}
    with pytest.raises(G2GError, match="no parallel set"):
        prepare(source, read("export.conllu")[70:])

    said = g2g("init", "new", "source.conllu", "--parallel", "export.conllu")
    assert "50 of them parallel" in said and "nobody has accepted them: 50" in said


def test_an_old_status_never_vouches_for_a_new_graph(project, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    g2g("export", project.folder, "-o", "export.conllu")
    write(demo()[90:100], "parallel.conllu")
    g2g("init", "new", "export.conllu", "--parallel", "parallel.conllu")
    assert not any(one.comment("g2g_status") for one in export(Project(Path("new")), status_comments=False))
    write(demo()[:100], "other.conllu")
    g2g("vote", "export.conllu", "other.conllu", "-o", "voted.conllu")
    assert {one.comment("g2g_status") for one in read("voted.conllu")} == {"unreviewed"}
