"""A graph belongs to one version of the words, whatever a release does."""

import os
import subprocess
import sys
from dataclasses import replace

import pytest

from g2g_core import G2GError, read, write
from g2g_core.conversion.preparation import prepare
from g2g_core.edits import bulk
from g2g_core.edits.bulk import carry_out
from g2g_core.edits.source_updates import plan_release
from g2g_core.edits.sources import source_change
from g2g_core.edits.undo import listed
from g2g_core.exchange.export import export
from g2g_core.exchange.new_projects import create_project
from g2g_core.formats import conllu, files
from g2g_core.graphs.graph import Graph
from g2g_core.graphs.pair import Pair
from g2g_core.project import backups, jobs
from g2g_core.review.audits import findings, newest_sample, start_audit
from g2g_core.review.cards import cards
from g2g_core.review.history import versions
from g2g_core.review.saves import save
from g2g_core.rounds.opinions import all_opinions_on, import_opinion, imported_sentences, store_opinion
from g2g_core.store import predictions, revisions
from tests.edits.changing import add, longer, planned, publish, relabelled, release, shorter, undo
from tests.samples import change_to, demo, entry_of, submit, without_graphs

SOURCE = without_graphs(demo()[:100])
STOPS = "pattern { H -[mPUNC]-> W }"


def edited(edit, *numbers):
    """The source with these sentences changed, or dropped where the edit gives None."""
    return list(filter(None, (edit(one) if number in numbers else one for number, one in enumerate(SOURCE, 1))))


def named(sentence, graph):
    return {(head and sentence.word(head).form, sentence.word(word).form, label) for head, word, label in graph}


def accept_as_shown(project, number):
    assert submit(project, number, entry_of(project, number).pair.target).outcome == "saved"


def with_lemma(entry, lemma):
    sentence = entry.pair.sentence
    words = (sentence.words[0]._replace(lemma=lemma), *sentence.words[1:])
    return replace(entry, pair=replace(entry.pair, sentence=replace(sentence, words=words)))


@pytest.mark.parametrize("edit", [longer, shorter])
def test_a_rewrite_is_undone_after_a_release(project, edit):
    carry_out(project, planned(project, STOPS, "mDEPD")[1])
    release(project, edited(edit, 60))
    release(project, edited(edit, 1, 60))
    assert entry_of(project, 60).pair.target.arcs[-1].label == "mDEPD"
    with pytest.raises(G2GError, match="Undo change 3 first"):  # it has carried a rewritten graph over to other words
        undo(project, 1)
    undo(project, 3)
    assert "stays" not in undo(project, 1)
    given, drafted = entry_of(project, 1), entry_of(project, 60)
    assert (given.pair.sentence.forms, given.pair.target) == (demo()[0].forms, demo()[0].graph)
    assert (drafted.pair.sentence, drafted.pair.target) == (edit(SOURCE[59]), drafted.stored.predicted)
    assert versions(project, given) and versions(project, drafted) and not list(backups.faults(project))


def test_a_preview_from_before_a_release_leaves_its_sentences_alone(project):
    _, change = planned(project, STOPS, "mDEPD")
    stale = plan_release(project, edited(longer, 2))
    release(project, edited(shorter, 1, 60))
    assert "since the preview: 2" in carry_out(project, change) and not list(backups.faults(project))
    with pytest.raises(G2GError, match="source has changed since"):
        carry_out(project, source_change(project, stale))


@pytest.mark.both_databases
def test_the_store_refuses_a_graph_for_other_words_and_check_finds_one(project):
    old, corpus = entry_of(project, 60), imported_sentences(project)
    with project.database.reading() as transaction:
        guess = predictions.of_sentence(transaction, 0, 60)
    release(project, edited(longer, 60))
    given = entry_of(project, 1).stored.revision
    for store in (
        lambda transaction: predictions.add(transaction, 0, {60: guess}, {60: old.pair.sentence}),
        lambda transaction: revisions.append(transaction, replace(given, sentence_id=2, writer="other")),
        lambda transaction: revisions.append(transaction, replace(given, target=Graph.of([(0, 99, "ROOT")]), number=1)),
    ):
        with pytest.raises(G2GError, match="other words"), project.database.writing() as transaction:
            store(transaction)
    with pytest.raises(G2GError, match="other words"):
        store_opinion(project, "other", {60: old.pair.target}, corpus)
    with project.database.writing() as transaction:
        for table in ("predictions", "revisions"):
            transaction.exec_driver_sql(f"UPDATE {table} SET token_hash = '99:0' WHERE sentence_id IN (7, 70)")
    assert [fault.split()[4::11] for fault in backups.faults(project)] == [["prediction", "70"], ["revision", "7"]]


def test_source_files_keep_their_own_identity(tmp_path, small):
    parts = {
        folder: [one.with_comment("sent_id", str(at)) for at, one in enumerate(SOURCE[start : start + 3], 1)]
        for folder, start in (("en", 0), ("fr", 3), ("de", 6))
    }
    for folder, part in parts.items():
        (tmp_path / folder).mkdir()
        write(part, tmp_path / folder / "train.conllu")
    source = [*read(tmp_path / "en"), *read(tmp_path / "fr")]
    project = create_project(tmp_path / "project", source, prepare(source, demo()[20:40], add_examples=True), small)
    assert "flagged: 0; new: 0; gone: 0" in release(project, read(tmp_path / "en")) and not listed(project)
    with pytest.raises(G2GError, match=r"could be an update of en-train\.conllu or of fr-train"):
        release(project, read(tmp_path / "de"))
    add(project, read(tmp_path / "de"))
    parts["fr"][0] = longer(parts["fr"][0])
    upload = files.read_data(conllu.serialize(parts["fr"]).encode(), "train.conllu")
    assert "flagged: 1; new: 0; gone: 0" in release(project, upload)
    parts["en"] = [longer(one) for one in parts["en"]]
    write(parts["en"], tmp_path / "en" / "train.conllu")
    assert "flagged: 3; new: 0; gone: 0" in release(project, read(tmp_path / "en"))
    names = {"en": "en-train.conllu", "fr": "fr-train.conllu", "de": "train.conllu"}
    expected = [(names[folder], one.forms) for folder, part in parts.items() for one in part]
    assert [(one.file, one.forms) for one in export(project)] == expected


def test_an_audit_counts_only_what_was_drawn(project):
    start_audit(project, 20, blind=False, seed=0)
    drawn = newest_sample(project).waiting
    accept_as_shown(project, drawn[0])
    release(project, [one for one in edited(longer, *drawn[:4]) if one.id != SOURCE[drawn[4] - 1].id])
    assert newest_sample(project).waiting == drawn[5:]
    for number in (*drawn[1:4], *drawn[5:]):
        accept_as_shown(project, number)
    assert findings(newest_sample(project)).lf.value == 100 and newest_sample(project).withdrawn == 4
    undo(project)
    assert newest_sample(project).waiting == [drawn[4]]


def test_a_corrected_lemma_and_a_newer_source_go_together(project):
    for number in (60, 61):
        save(project, change_to(with_lemma(entry_of(project, number), "mine"), demo()[number - 1].graph))
    late = change_to(with_lemma(entry_of(project, 62), "mine"), demo()[61].graph)
    later = change_to(with_lemma(entry_of(project, 63), "mine"), demo()[62].graph)

    def retagged(sentence):
        return replace(relabelled(sentence), words=tuple(word._replace(lemma="new") for word in sentence.words))

    new = edited(retagged, 60, 62)
    new[62] = longer(new[62])
    release(project, new)
    assert [save(project, change).outcome for change in (late, later)] == ["saved", "saved"]
    exported = list(export(project))
    for at in (59, 61):
        one = exported[at]
        assert (one.tree, one.graph) == (new[at].tree, demo()[at].graph)
        assert [word.lemma for word in one.words[:2]] == ["mine", "new"]
    offered = entry_of(project, 63).pair
    assert (offered.sentence.forms, offered.sentence.words[1].lemma) == (new[62].forms, "mine")
    assert named(offered.sentence, offered.target) > named(demo()[62], demo()[62].graph)
    undo(project)
    assert (list(export(project))[59].tree, entry_of(project, 62).pair.sentence.words[0].lemma) == (
        SOURCE[59].tree,
        "mine",
    )


def test_a_sentence_with_words_of_its_own_takes_the_newer_arcs_of_the_others(project):
    entry, own = entry_of(project, 60), longer(SOURCE[59], "Mine")
    save(project, change_to(replace(entry, pair=Pair(own, own.tree)), own.tree, "draft"))
    release(project, edited(relabelled, 60))
    merged = entry_of(project, 60).pair
    assert (merged.sentence.forms, merged.target) == (own.forms, own.tree)
    assert merged.source == longer(relabelled(SOURCE[59])).tree
    release(project, edited(lambda one: relabelled(longer(one, "Mine"), "new"), 60))
    assert entry_of(project, 60).pair.source == relabelled(own, "new").tree


def test_a_spot_review_follows_its_words_into_a_release_and_the_rest_is_reconverted(project):
    entry = entry_of(project, 60)
    graph = Graph.of(arc._replace(label="MATL") if arc.dependent == 1 else arc for arc in entry.pair.target)
    save(project, change_to(entry, graph, "spot"))
    release(project, edited(longer, 60))
    carried = entry_of(project, 60)
    assert (carried.pair.sentence, carried.settled) == (longer(SOURCE[59]), (2,))
    assert cards(project, [60])[0].provenance[2] == "Checked by tester"
    predicted = Graph.of(arc._replace(label="SCO") if arc.head else arc for arc in carried.pair.target)
    publish(project, {60: carried.pair.with_target(predicted)})
    assert [arc.label for arc in entry_of(project, 60).pair.target][:3] == ["SCO", "MATL", "SCO"]
    undo(project)
    assert (entry_of(project, 60).pair.target, entry_of(project, 60).settled) == (graph, (1,))
    assert not list(backups.faults(project))


@pytest.mark.both_databases
def test_a_release_says_what_will_leave_and_is_undone_whole(trained):
    submit(trained, 60)
    import_opinion(trained, "other", demo()[:100])
    before, opinion = list(export(trained)), all_opinions_on(trained, entry_of(trained, 70))
    new = [replace(one, file="other.conllu") for one in (longer(SOURCE[69]), SOURCE[0], demo()[100])]
    plan = plan_release(trained, new)
    assert "gone: 98. Those that are gone will leave the corpus, among them 50 with" in plan.question
    assert len(plan.details) == 100 and list(export(trained)) == before
    assert "gone: 98" in carry_out(trained, source_change(trained, plan))
    add(trained, without_graphs(demo()[200:202]))
    with pytest.raises(G2GError, match="Undo change 2 first"):
        undo(trained, 1)
    undo(trained), undo(trained)
    assert list(export(trained)) == before and [one.file for one in export(trained)] == [one.file for one in before]
    [card] = cards(trained, [70])
    assert all_opinions_on(trained, entry_of(trained, 70)) == opinion and not card.flagged and not card.comments
    assert not list(backups.faults(trained))
    with pytest.raises(G2GError, match="no change to undo"):
        undo(trained)


def test_a_cancelled_change_stores_nothing(project, monkeypatch):
    monkeypatch.setattr(bulk, "_SECONDS_TO_WAIT", None)
    before = list(export(project))

    def prepare_and_cancel(progress):
        change = source_change(project, plan_release(project, SOURCE[:3]), progress)
        jobs.cancel(project, bulk.BULK_CHANGE, jobs.latest(project, bulk.BULK_CHANGE).id)
        return change

    with pytest.raises(G2GError, match="was cancelled"):
        bulk.start(project, "It", prepare_and_cancel)
    assert list(export(project)) == before and not listed(project)


@pytest.mark.parametrize("with_ids", [True, False])
def test_a_broken_sentence_stays_as_it_was(tmp_path, small, with_ids):
    source = [replace(one if with_ids else one.with_comment("sent_id", None), file="a.conllu") for one in SOURCE[:6]]
    project = create_project(tmp_path / "project", source, prepare(source, demo()[20:40], add_examples=True), small)
    texts = [conllu.serialize([one]) for one in source]
    text = "".join([*texts[:2], texts[2].replace("\n2\t", "\n9\t"), texts[3], texts[5]])
    reader = files.Reader(skip_broken=True)
    message = release(project, reader.read_data([(text.encode(), "a.conllu")]), reader.broken)
    assert "gone: 1" in message and "broken sentence in their place: 1" in message
    assert [one.forms for one in export(project)] == [source[at].forms for at in (0, 1, 2, 3, 5)]


def test_the_command_asks_on_a_terminal_and_not_in_a_script(project, tmp_path):
    write(SOURCE[:3], tmp_path / "three.conllu")

    def g2g(*words, typed=None):
        keyboard, terminal = os.openpty()
        os.write(keyboard, (typed or "").encode())
        command = [sys.executable, "-m", "g2g_core.cli", words[0], project.folder, *words[1:]]
        done = subprocess.run(command, stdin=terminal if typed else subprocess.DEVNULL, capture_output=True, text=True)
        os.close(keyboard), os.close(terminal)
        return done.returncode, len(list(export(project))), done.stderr

    code, left, said = g2g("add", tmp_path / "three.conllu", "--new-release", typed="n\n")
    assert (code, left) == (1, 100) and "gone: 97" in said
    assert g2g("add", tmp_path / "three.conllu", "--new-release", "--yes")[:2] == (0, 3)
    assert g2g("undo", "--yes", typed="n\n")[:2] == (0, 100)


def test_an_update_of_misc_alone_is_counted(project):
    new = without_graphs(demo()[:100])
    new[3] = replace(new[3], words=(new[3].words[0]._replace(misc="Note=new"), *new[3].words[1:]))
    plan = plan_release(project, new)
    assert "changed only in MISC, DEPS or comments: 1; changed and flagged: 0" in plan.question
    assert [name for _, name, _ in plan.details] == [new[3].id]
