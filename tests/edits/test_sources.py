import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from g2g_core import G2GError, read, write
from g2g_core.cli.main import main
from g2g_core.conversion.preparation import prepare
from g2g_core.evaluation.project_agreement import AgreementView
from g2g_core.exchange.export import export, write_split
from g2g_core.exchange.new_projects import create_project
from g2g_core.formats import files
from g2g_core.graphs.graph import Graph
from g2g_core.project import backups
from g2g_core.review.cards import cards
from g2g_core.review.history import versions
from g2g_core.review.queues import upcoming
from g2g_core.review.saves import save
from g2g_core.rounds.schedule import reserve_round
from g2g_core.search.view import CorpusView
from tests.conftest import SMALL_OPTIONS
from tests.edits.changing import add, longer, relabelled, release
from tests.formats.test_formats import SAMPLES
from tests.samples import change_to, demo, entry_of, submit, without_graphs


@pytest.mark.both_databases
def test_sentences_and_text_are_added_and_the_next_round_converts_them(trained, new_round):
    text = files.read_data(b"The farmer sold the horse.", "more.txt")
    assert "already: 2" in add(trained, [*without_graphs(demo()[98:103]), *text])
    view = CorpusView(trained)
    assert (
        len(view.entries()) == 104
        and entry_of(trained, 101).pair.target
        and upcoming(trained, None, None, 99)[-1] == 104
    )
    assert not cards(trained, [104])[0].document.tree and not list(backups.faults(trained))
    new_round(trained)
    last = list(export(trained))[-1]
    assert (last.comment("g2g_source"), len(last.tree), last.words[0].upos) == ("predicted", 6, "DET") and last.graph
    assert view.entries()[-1].pair.source == last.tree


@pytest.mark.both_databases
def test_a_new_release_keeps_peoples_work_and_flags_what_changed(trained, new_round):
    for number in (60, 61, 62):
        submit(trained, number)
    save(trained, change_to(entry_of(trained, 70), entry_of(trained, 70).pair.target, "spot", settled=[1]))
    edited = dict(enumerate(without_graphs(demo()[:100]), 1))
    edited |= {60: relabelled(edited[60]), 61: longer(edited[61]), 70: longer(edited[70])}
    edited[80] = edited[80].with_comment("note", "only a comment is new")
    del edited[62], edited[90]
    new = [without_graphs(demo()[100:101])[0], *edited.values()]
    assert "changed and flagged: 3; new: 1; gone: 2" in release(trained, new)

    exported = {one.id: one for one in export(trained)}
    assert list(exported) == [one.id for one in new] and exported[edited[80].id].comment("note")
    assert [number for number in range(1, 102) if entry_of(trained, number).stored.flagged] == [60, 61, 70]
    kept = [entry_of(trained, number) for number in (60, 61, 62)]
    assert [(one.accepted, one.pair.target) for one in kept[::2]] == [(True, one.graph) for one in demo()[59:62:2]]
    assert (kept[0].pair.source, kept[1].pair.sentence.forms) == (edited[60].tree, edited[61].forms)
    assert [made_by.is_gold for made_by in kept[1].provenance] == [False] + [True] * len(demo()[60].words)
    assert "now read" in cards(trained, [61])[0].comments[0].text and versions(trained, kept[1])
    assert len(entry_of(trained, 70).pair.target.incoming()) == len(edited[70].words)
    assert 90 not in upcoming(trained, None, None, 99)
    assert not list(backups.faults(trained)) and AgreementView(CorpusView(trained)).current()
    assert "changed and flagged: 0; new: 0; gone: 0" in release(trained, new)
    report = new_round(trained)
    assert (len(report.trained_on), len(report.spots)) == (42, 2)


def test_nothing_is_imported_while_a_round_trains(project):
    before = list(export(project))
    reserve_round(project)
    with pytest.raises(G2GError, match="is training"):
        release(project, without_graphs(demo()[:3]))
    assert list(export(project)) == before


def test_an_export_keeps_the_file_split_and_changes_only_what_changed(tmp_path, small):
    (source := tmp_path / "source").mkdir()
    write(demo()[:3], source / "a.conllu")
    (source / "b.cupt").write_text(SAMPLES["conllu-plus"], "utf-8")
    sentences = read(source)
    prepared = prepare(sentences, sentences, target_layer="tree")
    project = create_project(tmp_path / "project", sentences, prepared, small)
    odd = next(arc for arc in demo()[1].tree if arc.head)
    submit(project, 2, Graph.of(arc._replace(label="suj") if arc == odd else arc for arc in demo()[1].tree))
    assert write_split(export(project, status_comments=False), "tree", tmp_path / "out", None) == []
    assert (tmp_path / "out" / "b.cupt").read_bytes() == (source / "b.cupt").read_bytes()
    before, after = ((folder / "a.conllu").read_text("utf-8").split("\n") for folder in (source, tmp_path / "out"))
    assert sum(old != new for old, new in zip(before, after, strict=True)) == 1


def test_an_enhanced_export_passes_the_official_validator(tmp_path, small, new_round):
    enhanced = [replace(sentence, graph=sentence.tree) for sentence in demo()[:60]]
    source = without_graphs(enhanced)
    project = create_project(tmp_path / "project", source, prepare(source, enhanced[:30]), small)
    new_round(project)
    write(export(project), tmp_path / "out.conllu")
    validator = [Path(sys.executable).with_name("udvalidate"), "--lang", "en", "--level", "2", tmp_path / "out.conllu"]
    assert "PASSED" in subprocess.run(validator, capture_output=True, text=True).stderr


def test_convert_takes_plain_text_and_writes_another_format(tmp_path, tiny_encoder, monkeypatch):
    (tmp_path / "in.txt").write_text("The farmer sold the horse. Nobody came.")
    write(demo()[:30], tmp_path / "parallel.conllu")
    words = ["convert", tmp_path / "in.txt", "--parallel", tmp_path / "parallel.conllu", "--to", "semeval16"]
    words += ["-o", tmp_path / "out", "--encoder", tiny_encoder, *SMALL_OPTIONS]
    monkeypatch.setattr(sys, "argv", ["g2g", *map(str, words)])
    with pytest.raises(SystemExit, match="0"):
        main()
    found = read(tmp_path / "out", format="semeval16")
    assert [{arc.dependent for arc in one.graph} for one in found] == [{1, 2, 3, 4, 5, 6}, {1, 2, 3}]
