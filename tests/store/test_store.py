import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from g2g_core.edits.guideline import add_labels, edit_guideline
from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.graph import Graph
from g2g_core.project.project import Project
from g2g_core.review.changes import NewComment, Skip
from g2g_core.review.evidence import LabelUsage
from g2g_core.review.history import versions
from g2g_core.review.queues import upcoming
from g2g_core.review.saves import save
from g2g_core.store import comments, tables
from tests.samples import by, change_to, demo, entry_of, submit

pytestmark = pytest.mark.both_databases

GOLD = demo()[59].graph
OTHER = Graph.of(arc._replace(label="MATL") if arc.head else arc for arc in GOLD)


def history(project, sentence_id=60):
    return [version.revision for version in versions(project, entry_of(project, sentence_id)) if version.revision]


def test_the_migration_builds_the_tables(project):
    with project.database.reading() as transaction:
        assert compare_metadata(MigrationContext.configure(transaction), tables.metadata) == []
        assert not project.database.is_sqlite or transaction.exec_driver_sql("PRAGMA journal_mode").scalar() == "wal"


def test_a_newer_format_is_refused(project):
    with project.database.writing() as transaction:
        transaction.exec_driver_sql("UPDATE alembic_version SET version_num = '99'")
    project.database.close()
    before = {path: path.read_bytes() for path in project.folder.iterdir()}
    with pytest.raises(G2GError, match="newer G2G Annotator"):
        Project(project.folder)
    assert {path: path.read_bytes() for path in before} == before
    assert not (project.folder / "backups").exists()


def test_a_save_is_there_after_reopening(project):
    assert submit(project, 60, OTHER).outcome == "saved"
    entry = entry_of(Project(project.folder), 60)
    assert (entry.pair.target, entry.stored.status, entry.author) == (OTHER, "accepted", "tester")


def test_a_repeated_or_late_change_changes_nothing(project):
    entry = entry_of(project, 60)
    first, second = (change_to(entry, graph, "draft", writer="tab", number=n) for n, graph in ((1, OTHER), (2, GOLD)))
    assert {save(project, change).outcome for change in (second, second, first)} == {"saved"}
    assert [revision.target for revision in history(project)] == [GOLD]


def test_a_stale_save_is_refused_but_kept(project):
    entry = entry_of(project, 60)
    theirs = save(by(project, "first"), change_to(entry, GOLD))
    mine = save(by(project, "second"), change_to(entry, OTHER))
    assert (mine.outcome, mine.revision) == ("conflict", theirs.revision)
    assert entry_of(project, 60).pair.target == GOLD
    assert [(revision.target, revision.refused) for revision in history(project)] == [(OTHER, True), (GOLD, False)]


def test_of_simultaneous_saves_exactly_one_wins(project):
    changes = [change_to(entry_of(project, 60), GOLD) for _ in range(8)]
    with ThreadPoolExecutor(8) as pool:
        outcomes = [receipt.outcome for receipt in pool.map(lambda change: save(project, change), changes)]
    assert (outcomes.count("saved"), len(history(project))) == (1, 8)


def test_an_invalid_graph_is_kept_as_a_draft_only(project):
    broken = Graph(GOLD.arcs[1:])
    receipt = submit(project, 60, broken)
    assert receipt.outcome == "invalid" and "has no head" in receipt.message
    entry = entry_of(project, 60)
    assert (entry.pair.target, entry.stored.status) == (broken, "draft")


def test_skipping_sends_a_sentence_to_the_back_and_never_undoes_an_acceptance(project):
    queue = upcoming(project, None, None, 100)
    for number in (queue[0], 1):
        entry = entry_of(project, number)
        save(project, Skip(writer="t", number=number, sentence=number, base=entry.revision_id))
    assert upcoming(project, None, None, 100) == queue[1:] + queue[:1]
    assert entry_of(project, 1).accepted


def test_comments_stay_text_and_are_stored_once(project):
    change = NewComment(writer="t", number=1, sentence=60, text="'); DROP TABLE comments; --\0")
    save(project, change)
    save(project, change)
    with project.database.reading() as transaction:
        assert [comment.text for comment in comments.on_sentences(transaction, [60])] == [change.text[:-1]]


def test_label_counts_follow_the_accepted_sentences(project):
    usage, chance = LabelUsage(project), random.Random(0)
    for _ in range(25):
        number = chance.choice([1, 2, 59, 60])
        other = Graph.of(arc._replace(label="MATL") if arc.head else arc for arc in demo()[number - 1].graph)
        submit(project, number, chance.choice([None, other]), chance.choice(["accepted", "draft"]))
        labels = Counter(arc.label for entry in project.parallel_set() for arc in entry.pair.target if arc.head)
        assert usage.current().counts[""] == labels


def test_the_guideline_may_grow_but_not_break_accepted_work(project):
    add_labels(project, ["NEW"])
    assert (
        submit(project, 60, Graph.of(arc._replace(label="NEW") if arc.head else arc for arc in GOLD)).outcome == "saved"
    )
    with pytest.raises(G2GError, match="1 accepted sentences would break it"):
        edit_guideline(project, {"labels": project.guideline.labels[:-1]})
    assert project.guideline.allows("NEW")
