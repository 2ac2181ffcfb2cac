"""What is said of a rule or a decision before it is made, and what a rule does to the queue."""

from dataclasses import replace

import pytest

from g2g_core.edits.rewrites import added_heads
from g2g_core.edits.rule_forms import corrections, rule_from, rule_of_search, rules_mending
from g2g_core.edits.rule_previews import outcomes, preview
from g2g_core.edits.rules import delete_rule
from g2g_core.graphs.prediction import Prediction
from g2g_core.patterns.matcher import Matcher
from g2g_core.patterns.pattern import parse_pattern
from g2g_core.patterns.rewrite import Rewrite
from g2g_core.patterns.rule_set import RuleSet
from g2g_core.patterns.rules import parse_rule
from g2g_core.review.queues import upcoming
from g2g_core.rounds.queue_order import reorder
from g2g_core.search.consistency import similar_places
from g2g_core.search.groups import NO_ARC
from g2g_core.search.view import CorpusView
from g2g_core.store import predictions
from tests.edits.changing import decide, groups_of, publish, set_rules
from tests.edits.test_rules import GOLD, OWNED, POSSESSORS, WAITING, possessors, with_label
from tests.patterns.test_rules import LOOSE
from tests.samples import entry_of, submit


def test_a_preview_counts_the_arcs_that_would_change(project):
    half = {
        key: WAITING[key].with_target(with_label(GOLD[key].target, possessors(GOLD[key]), "EXP")) for key in OWNED[::2]
    }
    publish(project, WAITING | half)
    view = CorpusView(project)
    seen = preview(parse_rule(POSSESSORS), [], view.entries(), project.guideline)
    set_rules(project, POSSESSORS)
    made = outcomes(project.rules.rules, view.entries())["possessors"]
    assert 0 < seen.arcs == made.made == seen.matches - len(half) and seen.sentences == len(made.words)


def test_a_rule_that_is_offered_beside_some_places_changes_some(project):
    view, offered = CorpusView(project), 0
    for number in range(51, 61):
        before = entry_of(project, number).pair.target
        submit(project, number)
        entry = entry_of(project, number)
        by_word = {one.word: one for one in corrections(before, entry.pair)}
        for places in similar_places(before, entry, view):
            if (correction := by_word.get(places.word)) and rules_mending(correction, places.hits, project.guideline):
                rule = parse_rule(rule_from(correction, view.entries(), [], places.hits))
                seen, offered = preview(rule, [], view.entries(), project.guideline), offered + 1
                assert seen.arcs and ("Precision" in str(seen.precision)) == (seen.precision.cases >= 5)
    assert offered > 3


@pytest.mark.parametrize(
    "rewrite",
    [
        Rewrite("relabel", "V", "S", "EXP"),
        Rewrite("delete", "V", "S"),
        Rewrite("add", "O", "S", "EXP"),
        Rewrite("re-attach", "V", "S", "", "O"),
        Rewrite("re-attach", "V", "S", "EXP", "O"),
    ],
    ids=str,
)
def test_a_rule_from_a_search_does_what_the_rewrite_would(rewrite):
    text = "pattern { V -[AGT]-> S; V -[source:obj]-> O } without { S [upos=PRON] }"
    rules, pattern = RuleSet([parse_rule(rule_of_search(text, rewrite, []))], LOOSE), parse_pattern(text)
    matched = [(pair, found) for pair in GOLD.values() if (found := Matcher(pattern).matches(pair))]
    single = [(pair, found) for pair, found in matched if len(found) == 1]
    assert single and all(
        rules.apply(pair).graph == rewrite.apply(pair.target, pattern, found) != pair.target for pair, found in single
    )


def test_what_a_rule_settles_no_longer_leads_the_queue(project):
    number = publish(project, {})
    doubtful = {OWNED[0]: (possessors(GOLD[OWNED[0]])[0].dependent, 0.05), max(set(WAITING) - set(OWNED)): (1, 0.8)}

    def guess(key, pair):
        word, confidence = doubtful.get(key, (1, 0.999))
        sure = Prediction(pair.target, (0.999,) * pair.sentence.size)
        return replace(sure, confidence=(*sure.confidence[: word - 1], confidence, *sure.confidence[word:]))

    with project.database.writing() as transaction:
        guesses = {key: guess(key, pair) for key, pair in WAITING.items()}
        predictions.add(transaction, number, guesses, {key: pair.sentence for key, pair in WAITING.items()})
        predictions.show(transaction, number, dict.fromkeys(WAITING, 1.0))
    reorder(project)
    assert upcoming(project, None, None, 2) == list(doubtful)
    set_rules(project, POSSESSORS)
    assert upcoming(project, None, None, 1) == list(doubtful)[1:]
    delete_rule(project, "possessors")
    assert upcoming(project, None, None, 2) == list(doubtful)


def test_relabelling_a_line_with_no_arc_says_that_it_adds_a_head(project):
    [line, *_] = groups_of(project, "pattern { W [upos=DET]; H [upos=ADJ]; W < H; N -[source:det]-> W }")[0].lines
    assert not added_heads([line])
    line = line._replace(head=line.word + 1)
    assert line.label == NO_ARC and f"stays {line.other_arcs}" in added_heads([line])
    assert "Words that now have one more head: 1." in decide(project, [line], "FEAT")
