import random
from dataclasses import replace

import pytest

from g2g_core.edits.bulk import carry_out
from g2g_core.edits.undo import listed
from g2g_core.evaluation.overview import standing, who_made
from g2g_core.evaluation.team import team_standing
from g2g_core.exchange.data_sheet import data_sheet
from g2g_core.formats import disk_list
from g2g_core.graphs.graph import Graph
from g2g_core.patterns.matcher import Matcher
from g2g_core.patterns.pattern import parse_pattern, quoted
from g2g_core.project.double_share import set_double_share
from g2g_core.review.cards import cards
from g2g_core.review.history import starting_graph, versions
from g2g_core.review.saves import save
from g2g_core.search.consistency import inconsistencies, similar_places
from g2g_core.search.hits import Filters, pattern_from_form, search
from g2g_core.search.view import CorpusView
from tests.edits.changing import everything, planned, relabel, set_rules, undo
from tests.samples import ANN, by, change_to, entry_of, submit

pytestmark = pytest.mark.both_databases

ARTICLES = "pattern { W [lemma=the]; H -[mDEPD]-> W }"


def test_the_form_writes_a_pattern():
    pattern = pattern_from_form({"lemma": "wants"}, {"upos": ""}, target=["EXP"], source=["nsubj", "a:b"], order=">>")
    assert Matcher(parse_pattern(pattern)).matches(ANN) == [{"Head": 2, "Word": 1}]


def test_a_rewrite_changes_no_status_and_is_undone_at_once(project):
    view = CorpusView(project)
    before = list(view.entries())
    edits, change = planned(project, ARTICLES, "SCO")
    overtaken, reworked = edits[-1].entry.id, edits[-2].entry.id
    submit(project, overtaken)
    assert f"Rewrote {len(edits) - 1} sentences" in carry_out(project, change)
    assert [hit.entry.id for hit in search(view.entries(), ARTICLES)] == [overtaken]
    submit(project, reworked)
    assert sum(entry.accepted for entry in view.entries()) == 52
    assert undo(project).startswith(f"Put back {len(edits) - 2} sentences")
    changed = [
        a.id
        for a, b in zip(before, view.entries(), strict=True)
        if (a.pair, a.stored.status, a.provenance, a.author) != (b.pair, b.stored.status, b.provenance, b.author)
    ]
    assert changed == [reworked, overtaken]
    set_double_share(project, 1)
    assert sum(one.twice for one in everything(project)) == 48


def test_a_rewrite_checks_nothing(project):
    submit(project, 60, author="Ann")
    counts, effort = who_made(project), team_standing(project)
    assert list(counts.values()) == [1, 50, 49]
    carry_out(by(project, "Bob"), planned(project, "pattern { H -[mPUNC]-> W }", "mDEPD", overrule=True)[1])
    assert (who_made(project), team_standing(project)) == (counts, effort)
    assert all(f"| {made} | {count} |" in data_sheet(project) for made, count in counts.items())
    said = [card.provenance[len(card.provenance)] for card in cards(project, [1, 60, 70])]
    assert said == [
        "Given with the parallel set, then rewritten",
        "Checked by Ann, then rewritten",
        "Made by the first conversion, then rewritten, not checked",
    ]
    assert versions(project, entry_of(project, 60))[0].revision.cause.author == "Bob"
    entry = entry_of(project, 70)
    save(project, change_to(entry, entry.pair.target, "spot", settled=[1]))
    assert entry_of(project, 70).settled == (1,) and entry_of(project, 70).provenance[-1].rewritten


def test_a_rewrite_that_breaks_a_rule_is_left_out(project):
    edits, change = planned(project, ARTICLES, "", "delete")
    assert edits and all("has no head" in edit.obstacle for edit in edits)
    assert "Rewrote 0" in carry_out(project, change) and not listed(project)


def test_a_rewrite_holds_in_later_rounds_while_the_rest_is_reconverted(project, new_round):
    edits, change = planned(project, ARTICLES, "SCO")
    carry_out(project, change)
    assert not new_round(project).spots
    carry_out(project, planned(project, "pattern { H -[mPUNC]-> W }", "mDEPD")[1])
    undo(project)
    assert standing(project).new_accepted == 0
    now = {entry.id: set(entry.pair.target) for entry in CorpusView(project).entries()}
    assert all(set(edit.after) - set(edit.entry.pair.target) <= now[edit.entry.id] for edit in edits)
    assert any(set(edit.after) != now[edit.entry.id] for edit in edits)


def test_filters(project):
    submit(project, 60, author="someone")
    entries = CorpusView(project).entries()
    assert [entry.id for entry in Filters(annotators=["someone"]).keep(entries)] == [60]
    assert [
        entry.id for entry in Filters(text="OLD FOOTBRIDGE", labels=["REAS"], statuses=["accepted"]).keep(entries)
    ] == [1]


def some_searches(entries, rng):
    for entry in rng.sample(entries, 12) + entries[59:62]:
        sentence, (_, word, label) = entry.pair.sentence, rng.choice(entry.pair.target.arcs)
        own, source = sentence.word(word), quoted(entry.pair.source.incoming()[word][0].label)
        yield Filters(), f"pattern {{ H -[{quoted(label)}]-> W; W [lemma={quoted(own.lemma)}|nothing] }}"
        yield Filters(labels=[label]), f"pattern {{ W [form={quoted(own.form)}] }} with {{ A -[source:{source}]-> W }}"
        yield Filters(text=sentence.text[3:12].upper(), statuses=[entry.stored.status]), ""
    yield Filters(annotators=["tester"]), ""
    yield Filters(), "pattern { W [SpaceAfter=No, xpos=_|NNS, form<>cats] } without { W [lemma=cat] }"
    yield Filters(), 'pattern { R [form=__0__]; R -> W; W [form="100%"|"Straße"] }'
    yield Filters(text="STRASSE"), ""


def test_narrowing_in_the_database_loses_no_hit_and_a_large_corpus_is_not_kept(project, monkeypatch):
    monkeypatch.setattr(disk_list, "MOST_IN_MEMORY", 10)
    large, entry = CorpusView(project), entry_of(project, 60)
    assert len(large.candidates(Filters(), "pattern { W [lemma=footbridge] }")) < 5
    assert 50 < len(large.candidates(Filters(), "pattern { H -[TIME]-> W }")) < 90
    words = [word._replace(form="Straße", lemma="Straße") for word in entry.pair.sentence.words]
    edited = replace(entry, pair=replace(entry.pair, sentence=entry.pair.sentence.with_words(words)))
    for change in (
        lambda: save(project, change_to(edited, entry.pair.target, "draft")),
        lambda: set_rules(project, "rule r { pattern { e: H -[mDEPD]-> W } commands { e.label = SCO } }"),
        lambda: (set_rules(project, ""), relabel(project, "mPUNC", "stop")),
    ):
        change()
        entries = list(large.entries())
        for filters, pattern in some_searches(entries, random.Random(0)):
            hits = large.find(filters, pattern)
            assert list(hits) == list(search(filters.keep(entries), pattern))
            assert hits and hits[-1:] == [hits[-1]], (filters, pattern)
    assert not large.fits_in_cache and "stop" in large.inventory().target_labels


@pytest.mark.parametrize("most_kept", [10, 1000])
def test_a_correction_finds_its_like(project, most_kept, monkeypatch):
    monkeypatch.setattr(disk_list, "MOST_IN_MEMORY", most_kept)
    view = CorpusView(project)
    hits = search(CorpusView(project).entries()[50:], "pattern { H -[source:det]-> W; W [lemma=the] }")
    entry, match = hits[0].entry, hits[0].matches[0]
    submit(
        project,
        entry.id,
        Graph.of(a._replace(label="SCO") if a.dependent == match["W"] else a for a in entry.pair.target),
    )
    corrected = entry_of(project, entry.id)
    [places] = similar_places(starting_graph(project, corrected), corrected, view)
    assert "-[source:det]->" in places.pattern and places.correction.endswith("mDEPD")
    assert places.hits and all(hit.entry.stored.status == "unreviewed" for hit in places.hits)


def test_the_same_words_treated_differently_are_listed(project):
    first = entry_of(project, 1)
    other = Graph.of(arc._replace(label="SCO") if arc.dependent == 1 else arc for arc in first.pair.target)
    assert inconsistencies([first, first]) == []
    [clash] = inconsistencies([first, first, replace(first, pair=first.pair.with_target(other))])
    assert (clash.words, list(clash.analyses)) == ("footbridge → the", ["mDEPD", "SCO"])
