import random
import re

import pytest

from g2g_core.graphs.constraints import Constraint, breaches
from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.graph import Graph
from g2g_core.graphs.guideline import TREE_RULES, Guideline, Label, Rules
from g2g_core.graphs.validation import violations
from g2g_core.patterns.rule_set import RuleSet
from g2g_core.patterns.rules import misses_renaming, parse_rule, parse_rules, relabelled, rules_file
from tests.samples import ANN, demo_pairs, pair_of, random_pair

LABELS = [Label(name=name) for name in ["AGT", "EXP", "PAT", "mDEPD", "dCONT", "nsubj", "a", "b"]]
LOOSE = Guideline(name="loose", root_label="ROOT", subtypes=True, labels=LABELS)
CONNECTED = LOOSE.changed(rules=Rules(connected=True))
STRICT = LOOSE.changed(rules=Rules(single_root=True, connected=True, acyclic=True, one_arc_per_pair=True))


def rule(pattern, commands, rest=""):
    return f"rule r {{ pattern {{ {pattern} }} {rest} commands {{ {commands} }} }}"


def applied(text, pair=ANN, guideline=LOOSE):
    return RuleSet(parse_rules(text, "rules.grs"), guideline).apply(pair)


def changes(text, pair=ANN, guideline=LOOSE):
    before, after = set(pair.target), set(applied(text, pair, guideline).graph)
    signed = [("-", arc) for arc in sorted(before - after)] + [("+", arc) for arc in sorted(after - before)]
    return " ".join(f"{sign}{head}>{word}:{label}" for sign, (head, word, label) in signed)


@pytest.mark.parametrize(
    ("pattern", "commands", "expected"),
    [
        ("e: V -[AGT]-> S", "e.label = PAT", "-4>1:AGT +4>1:PAT"),
        ("e: V -[AGT]-> S", "del_edge e", "-4>1:AGT"),
        ("V -[AGT]-> S", "del_edge V -[AGT]-> S; add_edge V -[PAT]-> S;", "-4>1:AGT +4>1:PAT"),
        ("V -[AGT]-> S", "del_edge V -[EXP]-> S; add_edge V -[AGT]-> S; add_edge V -[a]-> S", "+4>1:a"),
        ("e: V -[mDEPD]-> T", "add_edge f: T -> V; f.label = e.label; del_edge e", "-4>3:mDEPD +3>4:mDEPD"),
        ("e: V -[EXP]-> S; s: V -[source:*]-> S", "e.label = s.label", "-2>1:EXP +2>1:nsubj"),
        ("e: W -[dCONT]-> V; V -> T; T [upos=PART]", "e.2 = T.lemma", "-2>4:dCONT +2>4:dCONT:to"),
        ("e: V -[AGT]-> S", 'e.label = "a:" + S.lemma; del_feat e.2; e.deep = x', "-4>1:AGT +4>1:a@x"),
        ("e: V -[AGT]-> S; V -[mDEPD]-> T", "add_edge T -[1=e.1, 2=x]-> S", "+3>1:AGT:x"),
        # An arc between two words of the pattern is never shifted.
        ("V -[mDEPD]-> T", "shift V ==> T", "-2>4:dCONT -4>1:AGT +2>3:dCONT +3>1:AGT"),
        ("V -[mDEPD]-> T", "shift_in V ==> T", "-2>4:dCONT +2>3:dCONT"),
        ("V -[mDEPD]-> T", "shift_out V ==> T", "-4>1:AGT +3>1:AGT"),
        ("W -[dCONT]-> V", "shift_out V =[^AGT|EXP]=> W", "-4>3:mDEPD +2>3:mDEPD"),
        ("W -[dCONT]-> V", "shift_in W =[ROOT]=> V", "-0>2:ROOT +0>4:ROOT"),
    ],
)
def test_commands_mean_what_they_do_in_grew(pattern, commands, expected):
    assert changes(rule(pattern, commands)) == expected


def test_a_rule_runs_until_nothing_changes_and_then_the_next_one_does():
    chain = pair_of("a X 0 root 0:ROOT", "b X 1 x 1:a", "c X 2 x 2:a", "d X 3 x 3:a")
    lift = rule("A -[a]-> B; e: B -[a]-> C", "del_edge e; add_edge A -[a]-> C")
    assert changes(lift, chain) == "-2>3:a -3>4:a +1>3:a +1>4:a"
    only_one = rule("e: A -[a]-> B", "e.label = b", "without { A -[b]-> * }").replace("rule r", "rule s")
    ruled = applied(lift + only_one, chain)
    assert ruled.arcs() == {(1, 2, "b"): "s", (1, 3, "a"): "r", (1, 4, "a"): "r"}
    assert ruled.after({"r"}) == applied(lift, chain).graph and ruled.after(()) == chain.target


def test_a_named_edge_is_one_of_two_arcs_on_a_pair():
    pair = pair_of("a X 0 root 0:ROOT", "b X 1 x 1:a|1:b")
    assert changes(rule("e: A -> B; e.label <> a; A [upos]", "e.label = PAT"), pair) == "-1>2:b +1>2:PAT"


ROLES = "\n#BEGIN roles\nverb\tname\trole\n%----\nwants\tann\tPAT\nleave\tbob\tEXP\nleave\tann\ta\n#END\n"
BY_LIST = rule("e: V -> S; V [lemma=roles.verb]; S.lemma = roles.name", "e.label = roles.role")


def test_a_word_list_is_narrowed_to_the_rows_that_fit():
    assert changes(BY_LIST + ROLES) == "-2>1:EXP -4>1:AGT +2>1:PAT +4>1:a"
    vague = applied(rule("e: V -[AGT]-> S; V [lemma=roles.verb]", "e.label = roles.role") + ROLES)
    assert vague.graph == ANN.target and "gives 2 values of role" in vague.obstacles[0].reason


def test_a_word_list_in_a_file_is_copied_into_the_rule():
    text = BY_LIST.replace("rule r", '% Roles\nrule r (roles from "roles.lex")')
    [read] = parse_rules(text, "rules.grs", {"roles.lex": "\r\n".join(ROLES.splitlines()[2:-1])}.get)
    assert read == parse_rule("% Roles\n" + BY_LIST + ROLES) and read.comment == "Roles"


def test_a_file_reads_back_with_its_order_its_comments_and_what_is_off():
    a, b, c = (f"% About {name}\n" + BY_LIST.replace("rule r", f"rule {name}") + ROLES for name in "abc")
    rules = parse_rules(f"{a}strat main {{ Seq (Onf(c), Iter(a)) }}\n{b}{c}% The end", "rules.grs")
    assert [(one.name, one.is_on) for one in rules] == [("c", True), ("b", False), ("a", True)]
    assert [one.comment for one in rules] == ["About c", "About b", "About a"] and rules[0].text.endswith("The end")
    rules = [parse_rule(text).switched(text != b) for text in (c, b, a)]
    assert parse_rules(rules_file(rules), "again.grs") == rules


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (rule("X []", "add_node Y :> X"), "“add_node” is not supported"),
        (rule("X []", "del_node X"), "“del_node” is not supported"),
        (rule("X []", "X.upos = VERB"), "setting a word's feature (X.upos) is not supported"),
        (rule("X []", "del_feat X.Tense"), "“del_feat” on a word (X.Tense) is not supported"),
        (rule("X -> Y", "append_feats X ==> Y"), "“append_feats” is not supported"),
        (rule("e: X -> Y", "del_edge e", "global { is_dag }"), "“is_dag” is not supported"),
        (rule("e: X -> Y$", "del_edge e"), "“Y$” is not supported"),
        (rule("e: X -> Y; f: A -> B; e >< f", "del_edge e"), "“><” between two arcs is not supported"),
        (rule("e: X -> Y; Z << e", "del_edge e"), "the arc e in the place of a word is not supported"),
        (rule("e: X -[enhanced=yes]-> Y", "del_edge e"), "“enhanced” as a part of a label is not supported"),
        (rule("e: X -[^E:nsubj]-> Y", "del_edge e"), "“E:” in this place is not supported"),
        (rule('e: X -[re"E:.*"]-> Y', "del_edge e"), "“E:” in this place is not supported"),
        (rule("e: X -> Y; e.label = E:nsubj", "del_edge e"), "“E:” in this place is not supported"),
        (rule("e: X -> Y; X [cat=V]", "del_edge e"), "“cat” is not supported"),
        (rule("e: X -> Y", "e.2 = Y.form[1:]"), "a slice such as [1:] is not supported"),
        (rule("e: X -[source:obj]-> Y", "e.label = PAT"), "e is an arc of the source"),
        (rule("e: X -> Y", "del_edge e; e.label = PAT"), "no arc e, or a command has deleted it"),
        (rule("e: X -> Y", "add_edge e: Y -> X"), "a new arc needs a new name"),
        (rule("X -> Y", "add_edge f: Y -> X"), "the new arc has no label"),
        (rule("X []", "add_edge X -[a]-> Y", "with { X -> Y }"), "“pattern” has no word Y"),
        (rule("e: X -> Y; X [lemma=lex.verb]", "del_edge e"), "there is no word list lex"),
        (rule("e: X -> Y; Z.lemma = X.lemma", "del_edge e"), "the pattern has no word or arc Z"),
        ('rule r (lex from "a.lex") { }', "the word list a.lex is not here"),
        (rule("e: X -> Y", "del_edge e") * 2, "two rules are named r"),
        ("package p { }", "“package” is not supported"),
        ('include "more.grs"', "“include” is not supported"),
        ("strat main { Onf(Alt(a, b)) }", "“Onf(Alt(a, b))” in “strat” is not supported"),
        ("strat main { Onf(a) }", "“strat” names a, and no rule has that name"),
    ],
)
def test_what_does_not_work_as_in_grew_is_refused_by_name_with_its_line(text, message):
    with pytest.raises(G2GError, match=rf"rules.grs, line 3, column \d+: .*{re.escape(message)}"):
        parse_rules(f"% Two lines\n\n{text}", "rules.grs")


def test_a_damaged_file_is_refused_or_read_and_never_crashes():
    rng, refused = random.Random(0), 0
    whole = BY_LIST + ROLES + rule("e: A -[1=a, !2]-> B; B [x=/y/i]|[!z]", "shift A =[^a]=> B; e.2 = A.form + x")
    for _ in range(600):
        start = rng.randrange(len(whole))
        text = whole[:start] + rng.choice(["", *'"*.$;[}\n']) + whole[start + rng.randrange(4) :]
        try:
            applied(text.replace("rule r", "rule s", 1))
        except G2GError as error:
            refused += 1
            assert re.match(r"rules.grs, line \d+", str(error)), text
    assert 100 < refused < 550


def test_a_change_that_breaks_the_guideline_is_left_out_and_listed():
    ruled = applied(rule("e: V -[AGT|EXP]-> S", "del_edge e"), guideline=STRICT)
    assert len(ruled.graph) == len(ANN.target) - 1
    assert ruled.obstacles == (("r", (1, 4), "With the change: “Ann” has no head."),)
    for state, reasons in (("confirmed", ["The guideline says: A head has at most one AGT."]), ("induced", [])):
        guideline = STRICT.with_constraint(Constraint(kind="once", label="AGT", state=state))
        ruled = applied(rule("e: V -[mDEPD]-> T", "e.label = AGT"), guideline=guideline)
        assert [one.reason for one in ruled.obstacles] == reasons


def test_a_rule_that_would_never_end_gives_up_on_the_sentence():
    [pair] = demo_pairs(0, 1)
    loose = rule("A[]; B[]; C[]; D[]; E[]; F[]; G[]; G << F; F << G", "add_edge A -[a]-> B")
    growing = rule("e: A -[AGT]-> B", "e.2 = x") + rule("e: A -[2=*]-> B", "e.2 = e.2 + e.2").replace(
        "rule r", "rule s"
    )
    for text, sentence, reason in ((loose, pair, "too loose"), (growing, ANN, "longer and longer")):
        [obstacle] = applied(text, sentence).obstacles
        assert reason in obstacle.reason and not obstacle.words


def random_rule(rng, name):
    def label():
        return rng.choice(["a", "b", "AGT", "PAT", "ROOT", "unknown"])

    def ends(arrow):
        return arrow.join(rng.sample("ABC", 2))

    pattern = f"e: A {rng.choice(['->', f'-[{label()}]->', f'-[^{label()}]->'])} B; "
    pattern += rng.choice(["C []", "B -> C", "C -[source:*]-> A", "C < B", "C [upos=VERB]"])
    commands = [
        f"e.label = {label()}",
        f"add_edge {ends(f' -[{label()}]-> ')}",
        f"del_edge {ends(f' -[{label()}]-> ')}",
        f"{rng.choice(['shift', 'shift_in', 'shift_out'])} {ends(' ==> ')}",
    ]
    chosen = rng.sample(commands, rng.randint(1, 3)) + ["del_edge e"] * (rng.random() < 0.4)
    return rule(pattern, "; ".join(chosen)).replace("rule r", f"rule {name}")


def test_any_rules_end_and_add_no_violation_of_the_guideline():
    rng, changed, listed = random.Random(0), 0, 0
    once = Constraint(kind="once", label="AGT")
    for _ in range(150):
        guideline = rng.choice([CONNECTED, STRICT, STRICT.with_constraint(once), LOOSE.changed(rules=TREE_RULES)])
        pair = random_pair(rng, rng.randint(2, 6))
        if rng.random() < 0.7:
            heads = [0, *(rng.randint(1, word) for word in range(1, len(pair.sentence.words)))]
            tree = Graph.of((head, word, rng.choice("ab") if head else "ROOT") for word, head in enumerate(heads, 1))
            pair = pair.with_target(tree)
        text = "\n".join(random_rule(rng, name) for name in "xyz")
        ruled = applied(text, pair, guideline)
        after = pair.with_target(ruled.graph)
        assert set(violations(after, guideline)) <= set(violations(pair, guideline)), text
        assert len(breaches(after, guideline.constraints)) <= len(breaches(pair, guideline.constraints)), text
        assert all(one.words for one in ruled.obstacles), text  # each came to its end by itself
        assert ruled == applied(text, pair, guideline) and ruled.after(()) == pair.target
        assert set(ruled.graph) - set(pair.target) <= ruled.arcs().keys()
        changed, listed = changed + bool(ruled.steps), listed + bool(ruled.obstacles)
    assert changed > 50 and listed > 50


def test_renaming_a_label_rewrites_it_wherever_it_is_a_target_label_and_nowhere_else():
    text = """% AGT stays in a comment
rule AGT {
  pattern { e: V -[{0}|EXP]-> S; s: V -[source:AGT]-> S; S [lemma=AGT]; e.label <> {0}; s.label = AGT }
  without { V -[1={0}]-> *; V [lemma=list.verb] }
  commands { e.label = list.role; del_edge V -[{0}]-> S; shift V =[^{0}]=> S; add_edge S -[{0}]-> V }
}
#BEGIN list
verb\trole
AGT\t{1}
#END"""
    before = parse_rule(text.replace("{0}", "AGT").replace("{1}", "AGT")).switched(False)
    after = relabelled(before, lambda label: {"AGT": "A-0"}.get(label, label))
    assert after.text == text.replace("{0}", '"A-0"').replace("{1}", "A-0") and not after.is_on
    by_expression = parse_rule(rule('e: V -[re"A.*"]-> S', "del_edge e"))
    assert misses_renaming(by_expression, "AGT", "DOER") and not misses_renaming(by_expression, "AGT", "A0")
