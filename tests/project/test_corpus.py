"""A corpus that is too large to be kept is read a part at a time, and gives the same answers."""

import gc
import random
import tempfile
from dataclasses import replace

import numpy as np
import pytest

from g2g_core import Sentence, agree, score
from g2g_core.edits.bulk import carry_out
from g2g_core.edits.labels import plan_relabelling
from g2g_core.edits.rule_previews import outcomes, preview
from g2g_core.edits.rules import plan_replacement
from g2g_core.edits.source_updates import plan_addition, plan_release
from g2g_core.edits.sources import source_change
from g2g_core.evaluation.agreement import combine
from g2g_core.evaluation.project_agreement import AgreementView, disputed_in_round
from g2g_core.exchange.imports import plan_import
from g2g_core.exchange.release import make_release
from g2g_core.exchange.sync import sync
from g2g_core.formats import conllu, disk_list, files
from g2g_core.metrics import coefficients
from g2g_core.patterns.rules import parse_rule, parse_rules
from g2g_core.project import layers
from g2g_core.project.backups import back_up, restore
from g2g_core.project.corpus import ChangeFeed
from g2g_core.project.paths import DEMO_CORPUS
from g2g_core.project.project import Project
from g2g_core.review.audits import newest_sample, start_audit
from g2g_core.review.changes import Flag
from g2g_core.review.saves import save
from g2g_core.rounds.opinions import import_opinion
from g2g_core.search.groups import group_rows, line_rows
from g2g_core.search.view import CorpusView
from g2g_core.store import opinions
from tests.edits.changing import add, everything, groups_of, longer, mend, planned, relabelled, set_rules, undo
from tests.exchange.colleagues import edited, git, sent, take_in
from tests.samples import contents_of, demo, entry_of, submit, without_graphs

FIRST = "rule articles { pattern { H -[source:det]-> W; W [lemma=the]; e: H -> W } commands { e.label = SCO } }"
SECOND = "rule after { pattern { e: H -[SCO]-> W } commands { e.label = FEAT } }"


ARTICLES = "pattern { H -[source:det]-> W }"


def as_if_large(patch):
    patch.setattr(disk_list, "MOST_IN_MEMORY", 5)
    patch.setattr(disk_list, "_CHUNK_SENTENCES", 7)
    patch.setattr(coefficients, "_SENTENCES_AT_A_TIME", 11)


def uploaded(sentences):
    return files.read_data(conllu.serialize(sentences).encode(), DEMO_CORPUS.name)


def answers(project):
    view = CorpusView(project)
    entries, agreement = view.with_examples(), AgreementView(view).current()
    seen = preview(parse_rule(SECOND), ["articles"], entries, project.guideline)
    done = outcomes(project.rules.rules, entries)["articles"]
    assert seen.matches > 10 < done.made and seen.changes and agreement.confusion
    return {
        "rules": (list(seen.hits), seen.changes, seen.precision, done.made, done.words, list(done.left_out)),
        "file": plan_replacement(project, parse_rules(f"{FIRST}\n{SECOND}", "r.grs"), entries, "r.grs").lines,
        "labels": (view.labels_in_use(), plan_relabelling(project, "SCO", "FEAT").lines),
        "agreement": (agreement.agreement, agreement.labels, agreement.confusion, agreement.matrix),
        "suspects": [one._replace(expected=np.round(one.expected, 6).tolist()) for one in agreement.errors],
        "groups": [(one.name, one.items, one.disputes.tolist()) for own in agreement.groups.values() for one in own],
        "disputes": disputed_in_round(project, 1, ("LS", "GGLT")),
        "release": contents_of(make_release(project)),
    }


def drawn(project):
    start_audit(project, 20, blind=False, seed=1)
    sample = newest_sample(project)
    return sample.drawn, sample.audit.frame.sizes, sample.audit.frame.reviewed_arcs, sample.audit.frame.unreviewed_arcs


def test_every_answer_is_the_same_and_no_temporary_file_stays(trained, monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(temporary := tmp_path / "temporary"))
    temporary.mkdir()
    set_rules(trained, FIRST)
    submit(trained, 60)
    for ask in (answers, drawn):
        kept = ask(trained)
        with monkeypatch.context() as patch:
            as_if_large(patch)
            assert not CorpusView(trained).fits_in_cache and ask(trained) == kept
    gc.collect()
    assert not list(temporary.iterdir())


def changes(project, copy):
    """Each change that takes in much at once, and its undo: what it says, and the project after it."""

    def state():
        with project.database.reading() as transaction:
            others = opinions.graphs(transaction, "other")
        return (
            [one._replace(revision=one.revision and one.revision.marks) for one in everything(project)],
            others,
            sent(project),
        )

    source = without_graphs(demo()[:100])
    split = [replace(one, words=one.words[:1], tree=one.tree.within(0), multiword_tokens=()) for one in source[:1]]
    split += [replace(one, words=one.words[1:], tree=one.tree.within(0), multiword_tokens=()) for one in source[:1]]
    yield import_opinion(project, "other", uploaded([*split, *source[1:]])), state()
    yield group_rows(groups := groups_of(project, ARTICLES), ["Label"]), line_rows(groups, ["Label"])
    yield carry_out(project, planned(project, ARTICLES, "SCO")[1]), state(), undo(project), state()
    plan = take_in(project, uploaded([*edited(sent(project), *range(40, 70)), demo()[300]]))
    yield plan.summary(), list(plan.details()), state(), undo(project), state()

    git(copy.parent, "init", copy.name)
    sync(project, copy)
    for name, read in (
        ("Ann", lambda some: edited(some, *range(60, 80))),
        ("Bob", lambda some: [demo()[300], *edited(some, 61, 90, which=1)]),
    ):
        files.write(read(files.read(copy / DEMO_CORPUS.name)), copy / DEMO_CORPUS.name)
        git(copy, "commit", "-am", "Correct", by=name)
    submit(project, 62)
    yield list(sync(project, copy).taken_in.details()), state(), (copy / DEMO_CORPUS.name).read_bytes()

    mend(project, "removal", 99, reason="A heading")
    new = [*map(longer, source[20:40]), *map(relabelled, source[40:60]), *source[60:], *without_graphs(demo()[100:120])]
    release = plan_release(project, uploaded(new))
    yield (
        release.question,
        release.details,
        carry_out(project, source_change(project, release)),
        state(),
        undo(project),
        state(),
    )
    yield add(project, uploaded(without_graphs(demo()[90:130]))), state()
    both = uploaded(source[:30]), uploaded([*split, *map(relabelled, source[1:30])])
    yield score(*both), agree(*both), combine(both)


@pytest.mark.both_databases
def test_every_change_is_the_same(project, monkeypatch, tmp_path):
    back_up(project, tmp_path / "backup.zip")
    restore(tmp_path / "backup.zip", tmp_path / "twin")
    kept = list(changes(twin := Project(tmp_path / "twin"), tmp_path / "one"))
    twin.database.close()
    as_if_large(monkeypatch)
    for large, usual in zip(changes(project, tmp_path / "other"), kept, strict=True):
        assert large == usual


def test_a_plan_holds_none_of_its_sentences(project, monkeypatch):
    def alive():
        layers.imported_pair.cache_clear()
        gc.collect()
        return sum(type(one) is Sentence for one in gc.get_objects())

    as_if_large(monkeypatch)
    before, source = alive(), without_graphs(demo()[:200])
    plans = (
        plan_import(project, uploaded(edited(sent(project), *range(101))), "Ann").corrections,
        plan_release(project, uploaded(map(longer, source[:100]))).arrivals,
        plan_addition(project, uploaded(source)).arrivals,
        planned(project, ARTICLES, "SCO")[0],
    )
    del source
    assert min(map(len, plans)) > 50 and alive() - before < 10


def test_an_answer_lasts_until_anything_changes(project, monkeypatch):
    monkeypatch.setattr(disk_list, "MOST_IN_MEMORY", 5)
    view, asked = CorpusView(project), []

    def ask():
        return view.worked_out("accepted", lambda entries: asked.append(1) or sum(one.accepted for one in entries))

    assert (ask(), ask(), len(asked)) == (50, 50, 1)
    submit(project, 60, entry_of(project, 60).pair.target)
    assert (ask(), ask(), len(asked)) == (51, 51, 2)
    set_rules(project, FIRST)
    assert (ask(), len(asked)) == (51, 3)


def test_only_what_has_changed_is_read_again_and_a_larger_corpus_is_not_cached(project, monkeypatch):
    def read_again():
        nonlocal before
        old, before = before, list(entries)
        return [one.id for one, other in zip(before, old, strict=True) if one is not other]

    before = list(entries := CorpusView(project).entries())
    assert read_again() == [] and entries.are_cached
    submit(project, 60)
    save(project, Flag(writer="tab", number=1, sentence=70, flagged=True))
    assert read_again() == [60, 70] and before[59].accepted and before[69].stored.flagged
    words = before[80].pair.sentence
    set_rules(project, FIRST)
    assert len(read_again()) == 100 and before[80].pair.sentence is words
    monkeypatch.setattr(disk_list, "MOST_IN_MEMORY", 99)
    entries = CorpusView(project).entries()
    assert list(entries) == before and not entries[:1].are_cached


def test_a_feed_tells_each_change_once(project):
    kinds, work = ChangeFeed(project), ChangeFeed(project)
    assert "source" in kinds.changes() and len(work.revised()) >= 50
    submit(project, 60)
    set_rules(project, FIRST)
    assert kinds.changes() == {"revision", "rules"} and [one.id for one in work.revised()] == [60]
    assert not kinds.changes() and not work.revised()


def test_a_disk_list_reads_like_a_list_wherever_its_items_are():
    rng = random.Random(0)
    for size, in_memory in ((rng.randrange(1, 12), rng.randrange(12)) for _ in range(50)):
        items = [[number] for number in range(size)]
        stored, at = disk_list.DiskList(items, in_memory=in_memory), rng.randrange(-size, size)
        assert (list(stored), len(stored), stored[at], stored[at::2]) == (items, size, items[at], items[at::2])
        assert stored == items and stored != items[1:] and stored != [*items[1:], None]
        with pytest.raises(IndexError):
            stored[size]


def test_a_sentence_comes_back_from_disk_with_every_field():
    assert repr(list(disk_list.DiskList(demo()[:20], in_memory=0))) == repr(list(demo()[:20]))


def test_a_disk_index_reads_like_a_dictionary(monkeypatch):
    monkeypatch.setattr(disk_list, "MOST_IN_MEMORY", 2)
    index = disk_list.DiskIndex(items := [("a", [1]), ("b", [2]), ("c", [3]), ("a", [4])])
    assert dict(index) == dict(items) and len(index) == 3 and "d" not in index and index.get("d") is None
