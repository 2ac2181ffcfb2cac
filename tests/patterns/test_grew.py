"""What Grew's users write means here what Grew's manual and its lexer say."""

import pytest
from sqlalchemy import text

from g2g_core import read
from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.graph import Graph
from g2g_core.graphs.guideline import Guideline, Label
from g2g_core.graphs.pair import Pair
from g2g_core.patterns.rule_set import RuleSet
from g2g_core.patterns.rules import parse_rules, relabelled
from g2g_core.store import rule_sets, schema
from g2g_core.store.database import Database
from tests.formats.tools import ODD
from tests.patterns.test_patterns import found

[OWLS] = read(ODD / "35-corpus.conllu")  # Owls hunt and eat
WORDS = OWLS.words
MARKED = OWLS.with_words([WORDS[0]._replace(form="1\\/2"), WORDS[1]._replace(feats="ExtPos=ADV"), *WORDS[2:]])
PAIR = Pair(MARKED.with_comment("speaker", "Ann"), OWLS.graph, OWLS.graph)
GUIDELINE = Guideline(name="any", subtypes=True, labels=[Label(name=one) for one in ("nsubj", "obj", "cc", "conj")])


@pytest.mark.parametrize(
    ("clauses", "matches"),
    [
        (r'V [lemma=re"hunt\|eat"]', [(2,), (4,)]),
        (r'V [lemma=re"hunt\\|eat"]', [(2,), (4,)]),
        (r'V [lemma=re"\(hun\|ea\)t"]', [(2,), (4,)]),
        (r'V [lemma=re"(hunt)\|eat"]', [(4,)]),
        ('V [lemma=re"(hun|ea)t"]', [(2,), (4,)]),
        (r'V [lemma=re"ea\\."]', []),
        (r'V [lemma=re"\\beat"]', [(4,)]),
        (r'V [form="1\/2"]', [(1,)]),
        (r'V [form=re"1[\/]+2\|x"]', [(1,)]),
        ("V -[E:nsubj]-> S", [(1, 4)]),
        ("V -[source:E:nsubj]-> S", [(1, 4)]),
        ("V -[nsubj|E:nsubj]-> S", [(1, 2), (1, 4)]),
        ("V -[E:conj:and|E:cc]-> *", [(2,)]),
        ('V -["E:nsubj"]-> S', []),
        ("X [ExtPos=VERB/upos=VERB]", [(4,)]),
        ('X [ExtPos="ADV"/upos=NOUN|CCONJ, lemma<>and]', [(1,), (2,)]),
        ("X []; X.__out__ = 2", [(2,), (4,)]),
        ("X [__in__=2]", [(1,)]),
        ("X []; X.__in__ > 1", [(1,)]),
        ('X [lemma=owl]; meta.sent_id = "a"; meta.speaker = re"A.*"; !meta.genre', [(1,)]),
        ('X [lemma=owl]; meta.sent_id <> "a"', []),
        ("meta.speaker = *", [()]),
    ],
)
def test_a_clause_matches_as_in_grew(clauses, matches):
    assert found(f"pattern {{ {clauses} }}", PAIR) == matches


@pytest.mark.parametrize(
    ("arcs", "true"),
    [
        ([(0, 2), (2, 1), (2, 4), (4, 3)], {"tree", "forest", "projective"}),
        ([(0, 2), (2, 4), (4, 3)], {"forest", "projective"}),
        ([(0, 2), (2, 1), (4, 1), (2, 4), (4, 3)], set()),
        ([(0, 1), (1, 2), (3, 4), (4, 3)], {"cyclic", "projective"}),
    ],
)
def test_global_asks_about_the_whole_graph(arcs, true):
    pair = PAIR.with_target(Graph.of((*arc, "x") for arc in arcs))
    for kind in ("tree", "forest", "cyclic", "projective"):
        assert bool(found(f'global {{ is_{kind}; sent_id = "a"|"b" }}', pair)) == (kind in true)
        assert bool(found(f"pattern {{ X [] }} global {{ is_not_{kind} }}", pair)) == (kind not in true)


def changed(rules):
    return set(RuleSet(rules, GUIDELINE).apply(PAIR).graph) ^ set(PAIR.target)


def test_a_rule_reads_and_gives_enhanced_labels_and_follows_their_renaming():
    text = 'rule r { pattern { e: V -[E:nsubj]-> S; meta.sent_id = "a" } commands { e.label = E:obj } }'
    [rule] = parse_rules(text, "rules.grs")
    assert changed([rule]) == {(4, 1, "nsubj"), (4, 1, "obj")}
    assert '-[E:"nsubj:x"]->' in relabelled(rule, lambda label: label + ":x").text


def test_word_lists_of_one_name_are_united():
    body = "{ pattern { V [lemma=verbs.lemma]; e: V -[nsubj]-> S } commands { e.label = verbs.role } }\n"
    inline = "#BEGIN verbs\nrole\tlemma\ncc\teat\n#END\n"
    text = f'rule r (verbs from "a.lex") {body}{inline}'
    assert changed(parse_rules(text, "r", lambda _: "lemma\trole\nhunt\tobj\n")) >= {(2, 1, "obj"), (4, 1, "cc")}
    with pytest.raises(G2GError, match="this name, and other columns"):
        parse_rules(text, "r", lambda _: "lemma\nhunt\n")


def test_rules_of_format_3_keep_their_meaning(tmp_path):
    old = r"""rule r { pattern { V [form=re"1\\/2", lemma="ow\l"]; e: H -[^E:nsubj]-> V; H [lemma=l.lemma] } % "\l"
commands { del_edge e } }
#BEGIN l
other
x
#END
#BEGIN l
lemma
eat
#END"""
    database = Database(tmp_path / "old.sqlite")
    with database.writing() as transaction:
        schema.create(database, transaction, to=3)
        row = "INSERT INTO rule_sets VALUES (1, '', 0, '', json_array(json_array(:rule, json('true'))))"
        transaction.execute(text(row), {"rule": old})
        schema.migrate(transaction)
        [rule] = rule_sets.newest(transaction).rules
    database.close()
    assert changed([rule]) == {(4, 1, "nsubj")} and '% "\\l"' in rule.text
