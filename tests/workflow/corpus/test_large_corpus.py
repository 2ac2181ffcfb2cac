"""A corpus that is too large to be kept is read a part at a time, and gives the same answers."""

import gc
import random
import tempfile

import numpy as np
import pytest

from g2g_core.formats import scratch
from g2g_core.models import committee
from g2g_core.patterns.rules import parse_rule, parse_rules
from g2g_core.workflow.corpus.labels.relabelling import plan_relabelling
from g2g_core.workflow.corpus.rules.outcomes import outcomes
from g2g_core.workflow.corpus.rules.previewing import preview
from g2g_core.workflow.corpus.rules.replacing import plan_replacement
from g2g_core.workflow.corpus.view import CorpusView
from g2g_core.workflow.exchange.release.releasing import make_release
from g2g_core.workflow.reports.project_agreement import AgreementView, disputed_in_round
from g2g_core.workflow.review.auditing import newest_sample, start_audit
from tests.samples import contents_of, entry_of, submit
from tests.workflow.corpus.changing import set_rules

FIRST = "rule articles { pattern { H -[source:det]-> W; W [lemma=the]; e: H -> W } commands { e.label = SCO } }"
SECOND = "rule after { pattern { e: H -[SCO]-> W } commands { e.label = FEAT } }"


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
    start_audit(project, 20, seed=1)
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
            patch.setattr(scratch, "MOST_IN_MEMORY", 5)
            patch.setattr(committee, "_CHUNK_SENTENCES", 7)
            assert not CorpusView(trained).is_kept and ask(trained) == kept
    gc.collect()
    assert not list(temporary.iterdir())


def test_an_answer_lasts_until_anything_changes(project, monkeypatch):
    monkeypatch.setattr(scratch, "MOST_IN_MEMORY", 5)
    view, asked = CorpusView(project), []

    def ask():
        return view.worked_out("accepted", lambda entries: asked.append(1) or sum(one.accepted for one in entries))

    assert (ask(), ask(), len(asked)) == (50, 50, 1)
    submit(project, 60, entry_of(project, 60).pair.target)
    assert (ask(), ask(), len(asked)) == (51, 51, 2)
    set_rules(project, FIRST)
    assert (ask(), len(asked)) == (51, 3)


def test_a_spool_reads_like_a_list_wherever_its_items_are():
    rng = random.Random(0)
    for size, in_memory in ((rng.randrange(1, 12), rng.randrange(12)) for _ in range(50)):
        items = [[number] for number in range(size)]
        spool, at = scratch.Spool(items, in_memory=in_memory), rng.randrange(-size, size)
        assert (list(spool), len(spool), spool[at], spool[at::2]) == (items, size, items[at], items[at::2])
        with pytest.raises(IndexError):
            spool[size]


def test_a_shelf_reads_like_a_dictionary(monkeypatch):
    monkeypatch.setattr(scratch, "MOST_IN_MEMORY", 2)
    shelf = scratch.Shelf(items := [("a", [1]), ("b", [2]), ("c", [3]), ("a", [4])])
    assert dict(shelf) == dict(items) and len(shelf) == 3 and "d" not in shelf and shelf.get("d") is None
