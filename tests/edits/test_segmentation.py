"""What splits, joins and removals do to the rest of a project, and where mended words, tags and source arcs go."""

from dataclasses import replace

import pytest

from g2g_core.conversion.preparation import prepare
from g2g_core.conversion.source_graphs import source_fault
from g2g_core.edits import lineage
from g2g_core.edits.segmentation import Wish, labels_to_link, plan
from g2g_core.edits.segmentation import resegment as store
from g2g_core.edits.source_updates import plan_release
from g2g_core.evaluation.overview import who_made
from g2g_core.evaluation.team import assign, open_comments, team_standing
from g2g_core.exchange.data_sheet import data_sheet
from g2g_core.exchange.export import export, write_target
from g2g_core.exchange.new_projects import create_project
from g2g_core.exchange.release import make_release
from g2g_core.exchange.sync import sync
from g2g_core.formats import conllu, files
from g2g_core.formats.kinds import KINDS
from g2g_core.graphs.errors import Fault, G2GError
from g2g_core.graphs.graph import Graph
from g2g_core.graphs.guideline import Label
from g2g_core.graphs.pair import Pair
from g2g_core.project import backups
from g2g_core.project.double_share import set_double_share
from g2g_core.project.project import Project
from g2g_core.project.round_record import Request
from g2g_core.review.changes import NewComment
from g2g_core.review.queues import Queue, keep_queue, kept_queue, upcoming
from g2g_core.review.saves import save
from g2g_core.review.visits import first_sentence
from g2g_core.rounds import steps
from g2g_core.rounds.inputs import read_inputs
from g2g_core.search.hits import search
from g2g_core.search.view import CorpusView
from g2g_core.store import properties
from tests.edits.changing import longer, mend, relabel, release, set_rules, undo
from tests.exchange.colleagues import changed, edited, sent, take_in
from tests.exchange.test_sync import git
from tests.samples import change_to, contents_of, demo, entry_of, submit, text_of, without_graphs

SOURCE = without_graphs(demo()[:100])


def gathered(project):
    return read_inputs(project, Request(), lambda *_: None)


def to_convert(project, number):
    return next(gathered(project).corpus.pairs([number])).sentence


def correct(project, number, change, kind="draft"):
    """Save the sentence as `change` leaves it, with the same target."""
    entry = entry_of(project, number)
    sentence = change(entry.pair.sentence)
    pair = Pair(sentence, sentence.tree, entry.pair.target)
    assert save(project, change_to(replace(entry, pair=pair), pair.target, kind)).outcome == "saved"


def test_mending_while_a_round_runs_then_a_backup_and_the_undo(trained, monkeypatch, tmp_path, new_round):
    held = next(entry for entry in trained.parallel_set() if entry.stored.held_out)
    before, made, rank = sent(trained, status_comments=False), {}, steps.rank

    def meanwhile(*arguments):
        made["parts"] = mend(trained, "split", 60, at=3).new
        made["held"] = mend(trained, "split", held.id, at=3).new
        mend(trained, "removal", 70, reason="a heading")
        return rank(*arguments)

    monkeypatch.setattr(steps, "rank", meanwhile)
    new_round(trained, Request(force=True))
    assert [entry_of(trained, number).stored.round_id for number in (59, *made["parts"])] == [2, 0, 0]
    assert upcoming(trained, None, None, 2) == made["held"]
    for number in made["held"]:
        submit(trained, number, entry_of(trained, number).pair.target)
    found = gathered(trained)
    assert set(made["held"]) <= {one.id for one in found.data.held_out} and set(made["parts"]) <= set(found.waiting)
    assert {60, 70, held.id}.isdisjoint(
        [*found.corpus.ids, *(one.id for one in found.data.held_out + found.data.training)]
    )
    assert "Sentences taken out: 1; split in two: 2." in data_sheet(trained)

    backups.back_up(trained, tmp_path / "backup.zip")
    backups.restore(tmp_path / "backup.zip", tmp_path / "copy")
    for project in (trained, Project(tmp_path / "copy")):
        assert [(one.entry.id, one.resegmentation.reason) for one in lineage.taken_out(project)] == [(70, "a heading")]
        assert not list(backups.faults(project))
        for _ in range(3):
            undo(project)
        assert [one.comments for one in sent(project, status_comments=False)] == [one.comments for one in before]
        assert [entry_of(project, number).stored.round_id for number in (60, 70)] == [2, 2]
        assert entry_of(project, held.id).accepted and entry_of(project, held.id).stored.held_out


@pytest.mark.both_databases
def test_a_team_s_roles_batches_comments_links_and_blind_work(team):
    assign(team.lead, "one", 1)
    [number] = upcoming(team.one, None, None, 1)
    save(team.one, NewComment(writer="tab", number=1, sentence=number, text="Two sentences"))
    queue, stale = keep_queue(team.one, Queue("Some", [1, number, 2])), plan(team.judge, Wish("split", number, 3))
    with pytest.raises(G2GError, match="Only an adjudicator"):
        store(team.one, stale)
    submit(team.one, number, changed(demo()[number - 1].graph), kind="draft")
    with pytest.raises(G2GError, match="has changed since it was shown"):
        store(team.judge, stale)
    parts = mend(team.judge, "split", number, at=3).new
    assert kept_queue(team.one, queue).ids == [1, *parts, 2] and first_sentence(team.one, None, str(number)) == parts[0]
    assert [one.sentence_id for one in open_comments(team.one)] == parts == sorted(upcoming(team.one, None, None, 2))
    assert {one.name: one.batch for one in team_standing(team.lead)}["one"] == 2
    with pytest.raises(G2GError, match="Only an adjudicator"):
        undo(team.one)

    set_double_share(team.lead, 1)
    blind = next(one for one in range(52, 99) if abs(one - number) > 1)
    assert not entry_of(team.lead, parts[0]).stored.twice
    submit(team.one, blind)
    with pytest.raises(G2GError, match="blind"):
        mend(team.judge, "join", blind - 1, link="eCOO")
    with pytest.raises(G2GError, match="Say why"):
        mend(team.judge, "removal", blind, reason=" \0")
    mend(team.judge, "removal", blind, reason="doubtful")
    assert "judge has taken this sentence out of the corpus (doubtful)" in submit(team.two, blind).message
    undo(team.judge)
    assert blind in upcoming(team.two, None, None, 1) and blind not in upcoming(team.one, None, None, 100)


def test_ids_documents_and_a_guideline_that_changed_meanwhile(project):
    names = [one.id for one in SOURCE]
    with pytest.raises(G2GError, match="ends its document"):
        mend(project, "join", 20, link="eCOO")
    with pytest.raises(G2GError, match="Choose the label"):
        mend(project, "join", 1, link="ROOT")
    first, _ = mend(project, "split", 2, at=4).new
    mend(project, "join", first, link="eCOO")
    mend(project, "join", 3, link="eCOO")
    assert [one.id for one in sent(project)[:4]] == [*names[:2], f"{names[2]}+{names[3].split('-')[-1]}", names[4]]
    with pytest.raises(G2GError, match="Undo change 2 first"):
        undo(project, 1)

    mend(project, "removal", 21, reason="a title")
    assert sent(project)[19].comments[0] == SOURCE[20].comments[0]
    assert sum(one.count(b"# newdoc") for one in contents_of(make_release(project)).values()) == 5
    with project.database.writing() as transaction:
        properties.GUIDELINE.set(transaction, project.guideline.changed(labels=[Label(name="ROOT")], constraints=[]))
    assert "is a draft now" in undo(project)
    assert not entry_of(project, 21).accepted and {one.kind for one in entry_of(project, 21).provenance} == {
        "given file"
    }


def test_a_release_keeps_mendings_also_where_it_has_other_words(project):
    parts = mend(project, "split", 60, at=3).new
    submit(project, parts[0], entry_of(project, parts[0]).pair.target)
    [both] = mend(project, "join", 62, link="eCOO").new
    mend(project, "removal", 70, reason="noise")
    before = sent(project)
    assert plan_release(project, SOURCE).is_empty
    assert not plan_release(project, [replace(one, file=SOURCE[0].file) for one in without_graphs(before)]).gone
    broken = [Fault(SOURCE[0].file, SOURCE[62].line, "broken", SOURCE[62].id)]
    assert plan_release(project, SOURCE[:62] + SOURCE[63:], broken).is_empty

    new = [longer(one) if at in (62, 70) else one for at, one in enumerate(SOURCE, 1) if at != 69]
    assert "Stay taken out: 1" in release(project, new)
    assert entry_of(project, parts[0]).accepted and entry_of(project, both).stored.in_corpus
    assert sent(project)[62].forms == longer(SOURCE[61]).forms + SOURCE[62].forms
    with pytest.raises(G2GError, match="Undo change 4 first"):
        undo(project, 1)
    undo(project)
    assert sent(project) == before
    undo(project)
    assert [one.id for one in sent(project)[68:71]] == [one.id for one in SOURCE[68:71]]


def test_mended_tags_comments_and_source_arcs_reach_rounds_rules_search_releases_and_imports(project):
    leaf = min(set(range(1, len(SOURCE[59].words))) - {arc.head for arc in SOURCE[59].tree})

    def mended(sentence):
        words = [word._replace(feats="Odd=Yes") if at == leaf else word for at, word in enumerate(sentence.words, 1)]
        tree = Graph.of(arc._replace(label="odd") if arc.dependent == leaf else arc for arc in sentence.tree)
        return replace(sentence.with_words(words), tree=tree).with_comment("text_fr", "Bonjour")

    def is_mended(sentence, at=leaf):
        labels = [arc.label for arc in sentence.tree.incoming()[at]]
        return (labels, sentence.word(at).feats, sentence.comment("text_fr")) == (["odd"], "Odd=Yes", "Bonjour")

    correct(project, 60, mended)
    assert is_mended(to_convert(project, 60)) and is_mended(sent(project)[59])
    assert [hit.entry.id for hit in search(CorpusView(project).entries(), "pattern { W [Odd=Yes] }")] == [60]
    set_rules(project, "rule r { pattern { W [Odd=Yes]; e: H -> W } commands { e.label = TIME } }")
    assert entry_of(project, 60).provenance[leaf - 1].name == "r"
    relabel(project, "AGT", "DOER")
    assert not list(backups.faults(project))

    release(project, [longer(one) if at == 60 else one for at, one in enumerate(SOURCE, 1)])
    assert is_mended(sent(project)[59], leaf + 1) and is_mended(to_convert(project, 60), leaf + 1)
    undo(project)
    taken_in = take_in(project, edited(sent(project), 60))
    assert len(taken_in.corrections) == 1 and not taken_in.notes and is_mended(sent(project)[59])
    undo(project)
    [both] = mend(project, "join", 59, link="eCOO").new
    assert plan_release(project, SOURCE).is_empty
    assert is_mended(to_convert(project, both), leaf + len(SOURCE[58].words))


def test_files_that_were_given_out_before_and_the_working_copy(project, tmp_path):
    git(tmp_path, "init", "ours")
    path, old = tmp_path / "ours" / "corpus.conllu", sent(project)

    def is_synced():
        sync(project, path.parent)
        [file] = path.parent.glob("*.conllu")
        return files.read(file) == sent(project, status_comments=False) and not sync(project, path.parent).written

    assert is_synced()
    mend(project, "split", 60, at=3)
    correct(project, 61, lambda one: one.with_comment("text_fr", "Un"))
    mend(project, "removal", 41, reason="a title")
    assert is_synced()
    undo(project)
    correct(project, 61, lambda one: one.with_comment("text_fr", "Deux"))
    assert is_synced()
    correct(project, 61, lambda one: one.with_comment("text_fr", None))
    assert is_synced()
    taken_in = take_in(project, edited(old, 60, 62))
    assert [one.entry.id for one in taken_in.corrections] == [62]
    assert [one.reason for one in taken_in.left_out] == ["tester has split this sentence in two."]


def test_every_format_gets_the_new_sentences(tmp_path, small):
    rows = ("Owls NOUN 2 nsubj 2:A0", "hunt VERB 0 root 0:root", "mice NOUN 4 nsubj 4:A0", "hide VERB 2 conj 2:A1")
    text = '# text = Owls hunt mice hide\n# mrp = {"input": "Owls hunt  mice hide"}\n' + text_of(*rows)
    source = conllu.parse(text.replace("2:A1\t_", "2:A1\tSpans=A0:2-3¦A1:1-1") + text_of(*rows, name="s2"))
    project = create_project(tmp_path / "project", source, prepare(source, source, add_examples=False), small)
    mend(project, "split", 1, at=3)
    assert sent(project)[1].word(2).misc == "Spans=A0:1-1"
    for form in (name for name in KINDS if name != "text"):
        write_target(export(project), "graph", path := tmp_path / form, form)
        read = files.Reader(format=form).read(path)
        assert [one.text for one in read] == ["Owls hunt", "mice hide", "Owls hunt mice hide"], form
        assert (2, 1) in {arc[:2] for arc in read[1].only_graph()}, form


@pytest.mark.parametrize("start", [None, "copy", "empty"])
def test_a_tree_target_and_a_new_scheme(tmp_path, small, start):
    source = SOURCE[:4]
    prepared = prepare(source, [] if start else source[:2], target_layer="tree", start=start)
    project = create_project(tmp_path / "project", source, prepared, small)
    made = who_made(project)
    mend(project, "split", 1, at=4)
    labels = labels_to_link(project, Wish("join", 3))
    mend(project, "join", 3, link=labels[0] if labels else "")
    exported = sent(project)
    assert [form for one in exported for form in one.forms] == [form for one in source for form in one.forms]
    for one in exported:
        assert not source_fault(one, "tree") and len(one.tree.outgoing()[0]) == (start != "empty")
    assert not start or who_made(project) == made
    assert not list(backups.faults(project)) and plan_release(project, source).is_empty
