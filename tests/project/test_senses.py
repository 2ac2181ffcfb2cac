"""Senses go through a project as arcs do."""

from contextlib import closing
from dataclasses import replace

import pytest

from g2g_core import agree, score
from g2g_core.conversion.preparation import prepare
from g2g_core.edits.bulk import carry_out
from g2g_core.edits.guideline import edit_guideline
from g2g_core.edits.rule_forms import corrections
from g2g_core.exchange.export import export
from g2g_core.exchange.new_projects import create_project
from g2g_core.exchange.parallel_sets import Corpus, parallel_set_change, plan_parallel
from g2g_core.exchange.release import make_release
from g2g_core.exchange.release_reports import validated
from g2g_core.formats import conllu, kinds
from g2g_core.formats.drawing import Drawing, to_svg, to_tikz
from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.graph import Graph
from g2g_core.graphs.lexicon import Lexicon, Role, Sense
from g2g_core.graphs.senses import senses_in
from g2g_core.models.config import Settings
from g2g_core.patterns.pattern import parse_pattern
from g2g_core.review.audits import findings, newest_sample, start_audit
from g2g_core.review.cards import cards
from g2g_core.review.history import versions
from g2g_core.review.saves import save
from g2g_core.rounds.opinions import import_opinion
from g2g_core.search.groups import NO_SENSE, Ends, grouped
from g2g_core.search.hits import Filters
from g2g_core.search.view import CorpusView
from tests.edits.changing import decide, groups_of, mend, publish, relabel, rewrite, set_rules, undo
from tests.exchange.colleagues import fates, recorded, sent, take_in
from tests.predicates import as_source, give_lexicon, project_with_senses, sense_of, told, told_pair, with_sense
from tests.samples import change_to, entry_of, submit

WITH_A_PLACE_FOR_SENSES = ["conllu", "conll2008", "conll2009", "up1", "up1-ewt", "up2", "sdp2015", "mrp"]


@pytest.fixture
def project(tmp_path):
    with closing((made := project_with_senses(tmp_path / "project")).database):
        yield made


def through(form, sentences):
    return list(kinds.parse(form, "".join(kinds.write(form, sentences)).split("\n"), "file", []))


def found(project, pattern):
    return [hit.entry.id for hit in CorpusView(project).find(Filters(), f"pattern {{ {pattern} }}")]


def test_a_sense_is_in_the_target_and_in_misc_only_in_files(project):
    pair = entry_of(project, 1).pair
    assert project.guideline.senses and pair.target.senses == ((2, "have.01"), (3, "tell.01")) and len(pair.target) == 3
    assert {word.misc for word in pair.sentence.words} == {"_"}
    assert list(export(project, status_comments=False))[:2] == [told(1), told(2, "tell.02")]


def test_the_senses_of_a_source_reach_no_graph_and_no_blind_audit(tmp_path):
    source = [replace(told(number, "secret.01"), graph=Graph()) for number in range(1, 4)]
    prepared = prepare(source, [told(1)])
    project = create_project(tmp_path / "project", source, prepared, Settings())
    assert any("the source's own are not used" in note for note in prepared.notes)
    assert "secret" not in conllu.serialize(list(export(project))) and not found(project, "V [Sense=secret.01]")
    publish(project, {2: told_pair(2, "predicted.01")})
    start_audit(project, 20, seed=0)
    assert not any("secret" in repr(card) or "predicted.01" in repr(card) for card in cards(project, [2, 3]))


def test_they_only_pass_through_until_a_parallel_set_has_some(tmp_path):
    source = [as_source(told(1)), as_source(told(2)), replace(told(3, "own.01"), graph=Graph())]
    bare = replace(source[0], graph=told(1).graph)
    project = create_project(tmp_path / "project", source, prepare(source, [bare]), Settings())
    assert not project.layers.senses and senses_in(list(export(project))[2])[3] == "own.01"
    with pytest.raises(G2GError, match="sets a sense, but the guideline has no senses"):
        set_rules(project, "rule r { pattern { V [lemma=tell] } commands { V.Sense = tell.01 } }")
    carry_out(project, parallel_set_change(project, plan_parallel(project, Corpus.of(project), [told(2)])))
    assert project.layers.senses and sense_of(project, 2) == "tell.01"
    edit_guideline(project, {"senses": False})
    assert project.guideline.senses


def test_an_edited_sense_is_its_authors_and_outlasts_a_round(project):
    submit(project, 2, told_pair(2, "tell.03").target, "draft", "Ann")
    publish(project, {2: told_pair(2).with_target(with_sense(told_pair(2).target, 2, "have.03"))})
    entry = entry_of(project, 2)
    assert entry.pair.target.senses == ((2, "have.03"), (3, "tell.03"))
    assert [one.name for one in entry.provenance] == ["", "", "Ann", ""]
    assert "+ told: sense tell.03" in versions(project, entry)[0].diff.lines
    drawing = Drawing.of_diff(entry.pair.sentence, versions(project, entry)[0].diff)
    assert all("+ tell.03" in text and "have.0" in text for text in (to_svg(drawing), to_tikz(drawing)))
    assert not list(corrections(told_pair(2).target, entry.pair))


def test_a_sense_typed_into_misc_counts_and_a_bad_one_is_refused(project):
    change = change_to(entry := entry_of(project, 2), entry.pair.target)
    change.document.nodes[2].sense = "a|b"
    with pytest.raises(G2GError, match="“told” cannot have the sense"):
        save(project, change)
    change.document.nodes[2].misc = "Sense=tell.04|Odd=1"
    save(project, change)
    assert sense_of(project, 2) == "tell.04" and entry_of(project, 2).pair.sentence.word(3).misc == "Odd=1"


@pytest.mark.parametrize("test", ["V [Sense=tell.01]", 'V []; V.Sense = "tell.01"', "V []; V.Sense = tell.01"])
def test_a_search_finds_a_sense(project, test):
    assert found(project, test) == [1]
    assert found(project, 'V [Sense=re".*02", __out__=2]') == [2, 3, 4, 5, 6]
    assert not found(project, "V [lemma=tell, !Sense]") and not found(project, "V [lemma=have]; V -> W")


def test_a_rule_sets_and_deletes_senses(project):
    said = set_rules(
        project,
        "rule set { pattern { V [lemma=tell, Sense<>tell.01] } commands { V.Sense = tell.01 } }"
        "rule aux { pattern { V [upos=AUX] } commands { del_feat V.Sense } }"
        'rule noun { pattern { V [upos=NOUN] } commands { V.Sense = V.lemma + ".01" } }',
    )
    assert "as the rule would in 1 of 1 place" in said and "+ told: sense tell.01" in said
    entry = entry_of(project, 2)
    assert entry.pair.target == told_pair(2).target.with_senses({3: "tell.01", 4: "tale.01"})
    assert [one.name for one in entry.provenance] == ["", "aux", "set", "noun"] and sense_of(project, 1, 2) == "have.01"


def test_lines_of_senses_are_grouped_decided_and_undone(project):
    text = "pattern { V [lemma=tell] }"
    hits = CorpusView(project).find(Filters(), text)
    [most, given], _ = grouped(project, hits, parse_pattern(text), Ends("V", "V"), ["Sense", "Its roles"])
    assert (most.values, len(most.lines), given.decided) == (("tell.02", "ARG0 ARG1"), 5, 1)
    assert (most.lines[0].label, most.lines[0].other_arcs) == ("tell.02", "root of the root")
    give_lexicon(project)
    for bad, cause in (("tell.99", "not a sense of the lexicon"), ("a|b", "A sense needs a name")):
        with pytest.raises(G2GError, match=cause):
            decide(project, most.lines, bad)
    decide(project, most.lines[:2], "tell.01")
    decide(project, most.lines[2:3], NO_SENSE)
    assert [sense_of(project, number) for number in (2, 3, 4, 5)] == ["tell.01", "tell.01", "", "tell.02"]
    assert entry_of(project, 2).settled == (3,) and len(entry_of(project, 2).pair.target) == 3
    undo(project)
    assert sense_of(project, 4) == "tell.02" and not entry_of(project, 4).settled
    agents = groups_of(project, "pattern { H -[ARG0]-> W }", "Head's sense")
    assert [one.name for one in agents] == ["tell.01", "tell.02"]


def test_changes_to_arcs_and_to_segmentation_keep_senses(project):
    submit(project, 2, with_sense(told_pair(2).target, 4, "tale.01"))
    before = [entry.pair.target.senses for entry in CorpusView(project).entries()]
    rewrite(project, "pattern { H -[ARG1]-> W }", "ARG0", overrule=True)
    relabel(project, "ARG0", "AGENT")
    decide(project, [line for group in groups_of(project, "pattern { H -[AGENT]-> W }") for line in group.lines])
    assert [entry.pair.target.senses for entry in CorpusView(project).entries()] == before
    mend(project, "split", 2, at=3)
    assert [senses_in(one) for one in list(export(project))[1:3]] == [{2: "have.01"}, {1: "tell.01", 2: "tale.01"}]


@pytest.mark.parametrize("form", WITH_A_PLACE_FOR_SENSES)
def test_a_corrected_sense_comes_back_from_any_format(project, form):
    exported = recorded(project)
    assert not take_in(project, through(form, exported)).corrections
    exported[2] = exported[2].with_words(told(3, "tell.05").words)
    assert fates(take_in(project, through(form, exported))) == {3: "draft"}
    entry = entry_of(project, 3)
    assert entry.pair == told_pair(3, "tell.05") and list(entry.fixed_words) == [3]
    undo(project)
    assert sense_of(project, 3) == "tell.02"


def test_a_file_without_senses_deletes_none(project):
    read = [replace(as_source(one), graph=one.graph) for one in sent(project)]
    read[1] = replace(read[1], graph=Graph.of([*read[1].graph, (1, 3, "ARG1")]))
    take_in(project, read)
    assert entry_of(project, 2).pair.target == read[1].graph.with_senses({2: "have.01", 3: "tell.02"})


def test_two_senses_of_one_word_go_to_an_adjudicator(project):
    read = sent(project)
    submit(project, 2, told_pair(2).target, author="Bob")
    read[1] = read[1].with_words(told(2, "tell.05").words)
    assert fates(take_in(project, read)) == {2: "conflict"}
    [card] = cards(project, [2])
    assert card.doubtful == [3] and [rival.sense for rival in card.rivals[3]] == ["tell.01", "tell.05"]
    assert [node.sense for node in card.document.nodes] == ["", "have.01", "", ""]


def test_an_audit_estimates_senses_apart_from_arcs(tmp_path):
    project = project_with_senses(tmp_path / "project", size=41)
    start_audit(project, 20, seed=0)
    for number in newest_sample(project).waiting:
        submit(project, number, told_pair(number).target)
    result = findings(newest_sample(project))
    # Each of the 20 unread sentences has one wrong sense, of the corpus's 82.
    assert result.lf.value == 100 and result.senses.value == pytest.approx(100 * 62 / 82)
    assert "F1 75.61" in result.headline


@pytest.mark.parametrize("form", WITH_A_PLACE_FOR_SENSES)
def test_a_format_keeps_every_sense_and_makes_up_none(form):
    senseless = replace(as_source(told(2)), graph=told(2).graph)
    first, second = through(form, [told(1), senseless])
    assert senses_in(first) == {2: "have.01", 3: "tell.01"} and not senses_in(second)
    if form not in ("conllu", "sdp2015", "mrp"):  # in the others, the sense is what marks a predicate
        assert second.word(3).misc_value("Sense") == "tell.XX"


def test_a_score_has_senses_only_if_the_gold_has():
    gold, system = [told(1), told(2)], [told(1), replace(as_source(told(2)), graph=told(2).graph)]
    assert score(gold, system)["senses"] == pytest.approx(200 * 2 / 6) and score(gold, system)["lf"] == 100
    assert score(gold, [told(1), told(2, "tell.02")])["senses"] == 75 and "senses" not in score(system[1:], gold)


def test_agreement_has_senses_if_all_files_do():
    first, second = [told(1), told(2)], [told(1), told(2, "tell.02")]
    assert agree(first, second).measures["senses"].value == 75 and agree(first, second).measures["lf"].value == 100
    assert "senses" not in agree(first, [replace(as_source(one), graph=one.graph) for one in first]).measures


def test_a_release_lists_what_the_lexicon_lacks(project):
    listed = [Sense(name, roles=(Role("ARG0"),)) for name in ("have.01", "tell.02")]
    lexicon = Lexicon([*listed, Sense("tell.01", roles=(Role("ARG0"), Role("ARG1")))], "frames.zip")
    for number, sense in ((2, "tell.99"), (3, "")):
        submit(project, number, with_sense(told_pair(number).target, 3, sense))
    checks = validated(project.guideline, lexicon, {"train": list(CorpusView(project).entries())[:4]})
    assert checks["Senses that the lexicon lacks"] == ["s2 (train): tell.99"]
    assert checks["Heads with no sense"] == ["s3 (train): told"]
    assert checks["Roles that the lexicon lacks for their sense"] == ["s4 (train): ARG1 of tell.02"]
    assert "heads with no sense: 1" in make_release(project).notes[-1]


def test_an_opinions_senses_are_taken_once_they_prove_better(tmp_path, small, new_round):
    project = project_with_senses(tmp_path / "project", size=90)
    project.set_settings(small.model_copy(update={"method": "linear"}))
    right = {number: f"tell.{number:02}" for number in range(2, 91)}  # so that no parser can learn them
    import_opinion(project, "wise", [told(number, sense) for number, sense in right.items()])
    import_opinion(project, "wrong", [told(number, "tell.99") for number in right])
    for number in range(2, 81):
        submit(project, number, told_pair(number, right[number]).target)
    report = new_round(project)
    assert report.opinions["wise"].weights.senses and report.senses < 100
    entry = entry_of(project, 85)
    assert entry.pair == told_pair(85, "tell.85") and entry.provenance[2].name == "wise"
