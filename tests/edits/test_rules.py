import pytest

from g2g_core.edits import rules as keeping
from g2g_core.edits.guideline import edit_guideline
from g2g_core.edits.rule_forms import Form, corrections, rule_from
from g2g_core.edits.rule_previews import outcomes, precision, preview
from g2g_core.exchange.data_sheet import data_sheet
from g2g_core.exchange.export import export
from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.graph import Graph
from g2g_core.graphs.prediction import Prediction
from g2g_core.patterns import clauses as expressions
from g2g_core.patterns.rule_set import RuleSet
from g2g_core.patterns.rules import parse_rule, parse_rules
from g2g_core.project.backups import back_up, restore
from g2g_core.project.people import Person
from g2g_core.project.project import Project
from g2g_core.review.audits import newest_sample, start_audit
from g2g_core.review.cards import cards
from g2g_core.review.history import starting_graph, versions
from g2g_core.review.saves import save
from g2g_core.rounds.inputs import spot_reviewed
from g2g_core.rounds.rollback import use_round
from g2g_core.search.hits import search
from g2g_core.search.view import CorpusView
from g2g_core.store import revisions
from tests.edits.changing import add, publish, set_rules
from tests.patterns.test_rules import LOOSE
from tests.samples import ANN, change_to, demo, demo_pairs, entry_of, pair_of, submit, without_graphs

POSSESSORS = """% Possessors are EXP.
rule possessors { pattern { H -[source:nmod:poss]-> W; e: H -> W } commands { e.label = EXP } }"""
GOLD = dict(enumerate(demo_pairs(0, 140), 1))


def possessors(pair):
    owned = {arc[:2] for arc in pair.source if arc.label == "nmod:poss"}
    return [arc for arc in pair.target if arc[:2] in owned]


def with_label(graph, arcs, label):
    return Graph.of(arc._replace(label=label) if arc in arcs else arc for arc in graph)


def labels_of(project, first=51):
    return {arc.label for entry in CorpusView(project).entries()[first - 1 :] for arc in possessors(entry.pair)}


OWNED = [number for number in range(51, 101) if len(possessors(GOLD[number])) == 1]
WAITING = {number: GOLD[number] for number in range(51, 101)}


@pytest.fixture
def converted(project):
    """A round has given every sentence its gold graph."""
    publish(project, WAITING)
    return project


@pytest.mark.both_databases
def test_a_rule_holds_over_rounds_and_additions_and_leaves_no_trace(converted, tmp_path):
    project, view = converted, CorpusView(converted)
    before, _ = list(export(project)), list(view.entries())
    made = sum(len(possessors(pair)) for pair in WAITING.values())
    assert f"matches {made}; arcs made {made}, deleted 0" in set_rules(project, POSSESSORS)
    assert labels_of(project) == {"EXP"} and list(export(project))[:50] == before[:50]
    assert [sentence.graph for sentence in export(project)] == [entry.pair.target for entry in view.entries()]
    assert len(search(view.entries(), "pattern { H -[source:nmod:poss]-> W; H -[EXP]-> W }")) >= len(OWNED)
    assert outcomes(project.rules.rules, view.entries())["possessors"].made == made
    sheet = data_sheet(project)
    assert "| Made by a model, not checked | 50 |" in sheet and f"| possessors | {made} | Possessors are EXP." in sheet
    with project.database.reading() as transaction:
        assert not any(revisions.history(transaction, number) for number in WAITING)

    keeping.switch_rule(project, "possessors", view.entries(), on=False)
    assert list(export(project)) == before and "possessors" not in data_sheet(project)
    assert parse_rules(keeping.rules_as_file(project), "file") == list(keeping.current_rules(project).rules)
    keeping.undo_last_change(project, view.entries(), keeping.current_rules(project).id)
    publish(
        project,
        {key: pair.with_target(with_label(pair.target, possessors(pair), "PAT")) for key, pair in WAITING.items()},
    )
    assert labels_of(project) == {"EXP"}
    use_round(project, 0)
    add(project, without_graphs(demo()[100:140]))
    assert labels_of(project) == labels_of(project, 101) == {"EXP"}
    back_up(project, tmp_path / "backup.zip")
    restore(tmp_path / "backup.zip", tmp_path / "copy")
    assert list(export(Project(tmp_path / "copy"))) == list(export(project))


def test_a_rule_checks_nothing_and_people_overrule_it(converted):
    project, (drafted, spotted, overruled, late, *_) = converted, OWNED
    opened_early = entry_of(project, late)
    set_rules(project, POSSESSORS)
    arcs = {number: possessors(entry_of(project, number).pair)[0] for number in OWNED}

    def said(number):
        return str(entry_of(project, number).provenance[arcs[number].dependent - 1])

    def spot(entry, graph):
        top = entry.pair.target.outgoing()[0][0].dependent
        assert save(project, change_to(entry, graph, "spot", settled=[top])).outcome == "saved"
        return top

    assert said(drafted) == "Made by the rule possessors, not checked"
    assert cards(project, [drafted])[0].by_rules == [(arcs[drafted], "possessors")]
    newest, first = versions(project, entry_of(project, drafted))
    assert (newest.name, newest.diff.added.arcs) == ("After the rules: possessors", (arcs[drafted],))
    assert first.pair.target == GOLD[drafted].target
    submit(project, drafted, entry_of(project, drafted).pair.target, "draft")
    entry = entry_of(project, spotted)
    top = spot(entry, entry.pair.target)
    assert entry_of(project, spotted).settled == (top,) and said(spotted) == said(drafted)
    assert starting_graph(project, entry_of(project, spotted)) == entry.pair.target  # so nothing was "corrected"
    spot(entry_of(project, overruled), GOLD[overruled].target)  # back to what the parsers had
    assert said(overruled) == "Checked by tester" and entry_of(project, overruled).pair.target == GOLD[overruled].target
    spot(opened_early, opened_early.pair.target)  # the person never saw the rule's arc, so did not overrule it
    assert said(late) == said(drafted)
    with project.database.reading() as transaction:
        for entry in project.entries(spot_reviewed(transaction)):
            assert arcs[entry.id] not in entry.pair.known_only_at(entry.settled).target

    opened_before = entry_of(project, OWNED[4])
    set_rules(project, "")
    spot(opened_before, opened_before.pair.target)  # nor did this person choose it
    for number in (drafted, spotted, late, OWNED[4]):
        assert entry_of(project, number).pair.target == GOLD[number].target
        assert said(number) == "Made by round 1, not checked"


def test_rules_give_way_where_they_do_not_fit_what_people_settled(converted):
    entry = entry_of(converted, OWNED[0])
    save(converted, change_to(entry, entry.pair.target, "spot", settled=[possessors(entry.pair)[0].dependent]))
    turn = POSSESSORS.replace("e.label = EXP", "del_edge e; shift_in H ==> W; add_edge W -[mDEPD]-> H")
    assert f"{entry.name}: Together with what people" in set_rules(converted, turn)
    assert entry_of(converted, OWNED[0]).pair.target == entry.pair.target
    assert {made_by.kind for made_by in entry_of(converted, OWNED[0]).provenance} == {"round", "person"}
    assert not possessors(entry_of(converted, OWNED[1]).pair)


def test_an_audit_draws_what_is_exported_and_the_sheet_tells_of_later_rules(converted):
    set_rules(converted, POSSESSORS)
    start_audit(converted, 20, blind=False, seed=0)
    exported, drawn = list(export(converted)), newest_sample(converted).drawn
    assert all(one.graph == exported[one.sentence_id - 1].graph for one in drawn)
    assert any(one.graph != GOLD[one.sentence_id].target for one in drawn)
    assert not any(card.by_rules for card in cards(converted, [one.sentence_id for one in drawn]))
    for one in drawn:
        submit(converted, one.sentence_id)
    assert "rules have changed" not in data_sheet(converted)
    set_rules(converted, "")
    assert "The rules have changed since the draw" in data_sheet(converted)


def test_rules_follow_the_guideline_as_it_changes(converted):
    view, guideline = CorpusView(converted), converted.guideline
    edit_guideline(converted, {"labels": guideline.with_labels(["POSS"]).labels})
    set_rules(converted, POSSESSORS.replace("= EXP", "= POSS"))
    assert labels_of(converted) == {"POSS"} and outcomes(converted.rules.rules, view.entries())["possessors"].made
    edit_guideline(converted, {"labels": guideline.labels})
    outcome = outcomes(converted.rules.rules, view.entries())["possessors"]
    assert not outcome.made and "POSS" in outcome.left_out[0].remark and labels_of(converted) == {"FEAT"}


def test_a_doubt_goes_only_where_the_rules_leave_the_parsers_nothing_to_dispute(project):
    rule = parse_rule("rule r { pattern { H -[source:nsubj]-> W; e: H -> W } commands { e.label = PAT } }")
    rules, own = RuleSet([rule], project.guideline), ANN.target.arcs[0]
    other_label, other_head = with_label(ANN.target, [own], "AGT"), Graph.of(set(ANN.target) - {own})
    for rival, settled in ((other_label, {1}), (other_head, set())):
        assert rules.settled_words(ANN, Prediction(ANN.target, (), {"a": ANN.target, "b": rival})) == settled


def test_precision_counts_each_decided_place_once_however_the_rule_is_guarded(project):
    wrong = {key: pair.with_target(with_label(pair.target, possessors(pair), "PAT")) for key, pair in WAITING.items()}
    publish(project, wrong)
    submit(project, OWNED[0])
    submit(project, OWNED[1], with_label(GOLD[OWNED[1]].target, possessors(GOLD[OWNED[1]]), "EXP"))
    for number, word in ((OWNED[2], possessors(GOLD[OWNED[2]])[0].dependent), (OWNED[3], None)):
        graph = GOLD[number].target if word else wrong[number].target
        save(project, change_to(entry_of(project, number), graph, "spot", settled=[word or len(GOLD[number].source)]))
    entries = CorpusView(project).entries()
    given = [arc.label for number in range(1, 51) for arc in possessors(GOLD[number])]
    assert set(given) == {"FEAT"}

    def measured(clauses, rest="", commands="e.label = FEAT"):
        text = f"rule r {{ pattern {{ H -[source:nmod:poss]-> W; {clauses} }} {rest} commands {{ {commands} }} }}"
        found = precision(parse_rule(text), entries)
        return found.agreeing, [place.hit.entry.id for place in found.exceptions]

    expected = (len(given) + 2, [OWNED[1]])
    assert measured("e: H -> W") == measured("e: H -[^FEAT]-> W") == expected
    assert measured("", "without { H -[FEAT]-> W }", "add_edge H -[FEAT]-> W") == expected
    assert measured("e: H -[PAT]-> W") == (2, [OWNED[1]])  # only the parsers ever had PAT
    assert measured("e: H -> W", commands="del_edge e; add_edge H -[AGT]-> W")[0] == 0

    seen = preview(parse_rule(POSSESSORS), [], entries, project.guideline)
    assert {OWNED[0], OWNED[2]}.isdisjoint(place.hit.entry.id for place in seen.changes)
    assert len(seen.changes) == sum(bool(possessors(pair)) for pair in wrong.values()) - 3 <= 20


def test_a_rule_drawn_from_a_correction_makes_that_correction(converted):
    """Each demo sentence is taken as corrected from its draft, which has all kinds of errors."""
    use_round(converted, 0)
    entries, kinds = CorpusView(converted).entries(), set()
    loose = converted.guideline.changed(rules={})
    for entry in entries[50:80]:
        for correction in corrections(entry.pair.target, GOLD[entry.id]):
            rule = parse_rule(rule_from(correction, entries[:5], ["taken"]))
            after = RuleSet([rule], loose).apply(entry.pair).graph
            assert set(correction.added) <= set(after) and set(correction.removed).isdisjoint(after), rule.text
            kinds.add((len(correction.removed), len(correction.added), len(rule.commands)))
    assert {(1, 1, 1), (1, 1, 2), (0, 1, 1)} <= kinds


@pytest.mark.parametrize(
    ("deed", "source", "target", "arcs"),
    [
        ("relabel", [], ["EXP"], {(2, 1, "PAT"), (4, 1, "AGT")}),
        ("attach", ["nsubj"], ["AGT"], {(2, 1, "EXP"), (2, 1, "PAT")}),
        ("add", ["nsubj"], [], {(2, 1, "EXP"), (2, 1, "PAT"), (4, 1, "AGT")}),
        ("delete", ["nsubj"], [], {(4, 1, "AGT")}),
    ],
)
def test_the_form_writes_rules(deed, source, target, arcs):
    form = Form('my "rule"', "a\nnote }", {"lemma": ["wants", "l'a"]}, {"upos": ["PROPN"]}, source, target, deed, "PAT")
    rule = parse_rule(form.text([]))
    assert (rule.name, rule.comment, form.missing()) == ("my_rule", "a note }", "")
    assert set(RuleSet([rule], LOOSE).apply(ANN).graph.incoming()[1]) == arcs


def test_an_expression_that_stalls_on_a_word_added_later_gives_up_there_and_is_not_tried_again(converted, monkeypatch):
    monkeypatch.setattr(expressions, "_SECONDS_FOR_A_VALUE", 0.2)
    slow = r'rule slow { pattern { e: H -> W; W [form=re"(z|zz|[x-z])+\d"] } commands { e.label = PAT } }'
    set_rules(converted, f"{slow}\n{POSSESSORS}")
    stalling = [
        pair_of("z" * length + " NOUN 2 nmod:poss _", "b NOUN 0 root _", name=f"z{length}") for length in range(60, 160)
    ]
    add(converted, [pair.sentence for pair in stalling])
    entries = CorpusView(converted).entries()
    assert (
        sum("takes too long" in place.remark for place in outcomes(converted.rules.rules, entries)["slow"].left_out)
        == 100
    )
    [(_, values)] = keeping.current_rules(converted).rules[0].pattern.wanted.nodes["W"]
    assert len(values.expressions[0]._too_slow) == 3 and labels_of(converted) == {"EXP"}


def test_bad_or_slow_rules_and_the_wrong_people_change_nothing(converted):
    set_rules(converted, POSSESSORS)
    entries, saved = CorpusView(converted).entries(), keeping.current_rules(converted)
    slow = "rule slow { pattern { A[]; B[]; C[]; D[]; A.form = D.upos } commands { add_edge A -[AGT]-> B } }"
    for text, message in (
        ("\n\n" + POSSESSORS.replace("= EXP", "= EXPP"), "rules.grs, line 4: the rule possessors gives the label EXPP"),
        (POSSESSORS + "\n" + slow, "rules.grs, line 3: the rule slow was refused. It is too slow"),
    ):
        with pytest.raises(G2GError, match=message):
            set_rules(converted, text)
    annotator, other = converted.acting_as(Person("Ann", "annotator")), parse_rule(POSSESSORS.replace("EXP", "PAT"))
    for change in (
        lambda: set_rules(annotator, ""),
        lambda: keeping.save_rule(annotator, other, entries, saved.rules[0]),
        lambda: keeping.switch_rule(annotator, "possessors", entries, on=False),
        lambda: keeping.move_rule(annotator, "possessors", 1),
        lambda: keeping.delete_rule(annotator, "possessors"),
        lambda: keeping.undo_last_change(annotator, entries, saved.id),
    ):
        with pytest.raises(G2GError, match="Only an adjudicator"):
            change()
    for change, message in (
        (lambda: keeping.save_rule(converted, other, entries), "a rule named possessors already"),
        (lambda: keeping.save_rule(converted, other, entries, other), "changed the rules meanwhile"),
        (lambda: keeping.replace_rules(converted, [], saved.id - 1, ""), "changed the rules meanwhile"),
    ):
        with pytest.raises(G2GError, match=message):
            change()
    assert keeping.current_rules(converted) == saved
    assert "write -[source:obj]->" in set_rules(converted, POSSESSORS.replace("source:nmod:poss", "obj"))
