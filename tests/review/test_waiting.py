"""Work that waits: for a second annotator, or for an adjudicator."""

import io
from contextlib import closing
from dataclasses import replace

import pytest

from g2g_core.conversion.preparation import prepare
from g2g_core.evaluation.overview import standing
from g2g_core.exchange.data_sheet import data_sheet
from g2g_core.exchange.export import export
from g2g_core.exchange.new_projects import create_project
from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.graph import Graph
from g2g_core.project import accounts, backups
from g2g_core.project.double_share import set_double_share, stop_waiting
from g2g_core.project.people import Person
from g2g_core.project.project import Project
from g2g_core.review.queues import conflict_queue, upcoming
from g2g_core.review.saves import save
from g2g_core.search.groups import Line
from tests.edits.changing import decide
from tests.samples import change_to, demo, entry_of, submit, without_graphs

pytestmark = pytest.mark.both_databases


def status_of(project, number):
    return list(export(project))[number - 1].comment("g2g_status")


def test_a_first_version_is_counted_as_waiting_and_is_never_stranded(team, trained, tmp_path):
    def has_it(project):
        entry = entry_of(project, 60)
        return (status_of(project, 60), entry.author, entry.pair.target) == ("accepted", "one", demo()[59].graph)

    set_double_share(team.lead, 1)
    submit(team.one, 60)
    submit(team.two, 61, kind="draft")
    assert standing(team.lead).counts == {"accepted": 50, "unreviewed": 49, "waiting": 1}
    assert status_of(team.two, 60) == "waiting" and not has_it(team.lead)

    (tmp_path / "backup.zip").write_bytes(download := backups.backup_to_download(team.lead))
    backups.restore(tmp_path / "backup.zip", tmp_path / "by command")
    backups.restore_without_accounts(io.BytesIO(download), "backup.zip", tmp_path / "by upload")
    for name in ("by command", "by upload"):
        with closing((copy := Project(tmp_path / name)).database):
            assert has_it(copy) and entry_of(copy, 61).author == "two" and not list(backups.faults(copy))

    with pytest.raises(G2GError, match="Only a lead"):
        stop_waiting(team.judge)
    assert [stop_waiting(team.lead), stop_waiting(team.lead)] == [1, 0] and has_it(team.lead)
    assert 60 not in upcoming(team.two, None, None, 100) and status_of(team.lead, 61) == "unreviewed"
    submit(team.two, 61)
    for name in ("one", "two", "judge", "lead"):
        accounts.remove_account(trained, name)
    assert status_of(trained, 61) == "accepted"


def test_a_conflict_reaches_the_adjudicator_and_stays_one_until_it_is_settled(tmp_path, small, database):
    source = without_graphs(demo()[:12])
    chains = [replace(one, tree=Graph.of((h - 1, h, "next") for _, h, _ in one.tree)) for one in source]
    project = create_project(tmp_path / "trees", source, prepare(source, chains[:8]), small, database=database())
    roles = {"lead": "lead", "one": "annotator", "two": "annotator"}
    for name, role in roles.items():
        accounts.add_account(project, name, role, None)
    lead, one, two = (project.acting_as(Person(*both)) for both in roles.items())
    set_double_share(lead, 1)
    submit(one, 10, chains[9].tree)
    submit(two, 10, Graph.of((h if d < 3 else 1, d, label) for h, d, label in chains[9].tree))
    upcoming(one, None, 10, 1)  # which is what opening it does
    assert upcoming(lead, conflict_queue(lead), None, 1) == [10]
    save(lead, change_to(entry_of(lead, 10), Graph(chains[9].tree.arcs[:2]), "draft", adjudicating=True))
    assert status_of(lead, 10) == "conflict"
    project.database.close()


def test_accepted_only_and_its_data_sheet_count_the_same_sentences(project):
    entry = entry_of(project, 60)
    decide(project, [Line(entry, head, word, entry.provenance[word - 1]) for head, word, _ in entry.pair.target])
    statuses = [one.comment("g2g_status") for one in export(project, accepted_only=True)]
    assert statuses == ["accepted"] * 51 and "| Checked by a person | 1 |" in data_sheet(project, accepted_only=True)
