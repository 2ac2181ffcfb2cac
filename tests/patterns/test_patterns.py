import random
import re
from itertools import permutations
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from g2g_core.formats import conllu
from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.pair import Pair
from g2g_core.patterns.clauses import Expression
from g2g_core.patterns.matcher import Matcher
from g2g_core.patterns.pattern import parse_pattern, quoted
from g2g_core.patterns.rewrite import Rewrite
from g2g_core.search.hits import Filters
from tests.samples import ANN, demo, demo_pairs, pair_of, random_pair


def found(pattern, pair=ANN):
    return sorted(
        tuple(match[name] for name in sorted(match)) for match in Matcher(parse_pattern(pattern)).matches(pair)
    )


@pytest.mark.parametrize(
    ("pattern", "matches"),
    [
        ("pattern { A [upos=VERB] }", [(2,), (4,)]),
        ('pattern { A [upos<>VERB|PART, form=re"A.*", !Tense] }', [(1,)]),
        ("pattern { A -[AGT|EXP]-> B }", [(2, 1), (4, 1)]),
        ("pattern{A-[^AGT|ROOT|mDEPD]->B;B[lemma]}", [(2, 1), (2, 4)]),
        ('pattern { A -[source:re"n.*"]-> B; A -> B }', [(2, 1)]),
        ("pattern { A -[AGT]-> B } without { A -[source:*]-> B }", [(4, 1)]),
        ("pattern { A [upos=VERB] } without { A -[dCONT]-> C } % a comment", [(4,)]),
        ("pattern { A -> B; B < A }", [(2, 1), (4, 3)]),
        ("pattern { A [upos=VERB]; B [upos=VERB]; A >> B }", [(4, 2)]),
        ("pattern { A [upos=PART]; A < B }", [(3, 4)]),
        ("pattern { A -[ROOT]-> B }", [(0, 2)]),
        ("with { A -[AGT]-> B } pattern { A [upos=VERB] }", [(4,)]),
        ("pattern { A -> B; A.upos = B.upos }", [(2, 4)]),
        ("pattern { A -[source:*]-> B; A.upos <> B.upos; B.lemma <> to }", [(2, 1)]),
        ("pattern { e: A -> C; f: B -> C; e.label <> f.label; e.label = EXP }", [(2, 4, 1)]),
        ('pattern { e: A -> B } without { e.label = re"[A-Z]+" }', [(2, 4), (4, 3)]),
        ("pattern { A [upos=PART]|[lemma=ann] }", [(1,), (3,)]),
        ("pattern { A [form=/aNN|TO/i] } /* a comment */", [(1,), (3,)]),
        ("pattern { A [upos]; * -[AGT]-> A }", [(1,)]),
        ("pattern { A [upos=VERB] } without { A -[source:mark]-> * }", [(2,)]),
        ("pattern { A ->> B; B [upos=PART] }", [(2, 3), (4, 3)]),
        ("pattern { A -> B; delta(A,B) <= -2 }", [(4, 1)]),
        ("pattern { A -> C; B -> C; A.__id__ < B.__id__ }", [(2, 4, 1)]),
        ("pattern { A [lemma=verbs.lemma] }\n#BEGIN verbs\nlemma\n%---\nleave\nstay\n#END", [(4,)]),
    ],
)
def test_patterns(pattern, matches):
    assert found(pattern) == matches


@pytest.mark.parametrize(
    ("labels", "matched"),
    [
        ("1=comp", "comp comp:obl comp:obl@agent comp:aux comp:obj@lvc"),
        ("1=comp, 2=obl|aux", "comp:obl comp:obl@agent comp:aux"),
        ("1=comp, 2<>obl|aux", "comp:obj@lvc"),
        ("1=comp, !deep", "comp comp:obl comp:aux"),
        ("1=comp, 2=*", "comp:obl comp:obl@agent comp:aux comp:obj@lvc"),
        ("comp", "comp"),
    ],
)
def test_a_label_has_the_parts_that_grew_gives_it(labels, matched):
    every = ["subj", "comp", "comp:obl", "comp:obl@agent", "comp:aux", "comp:obj@lvc"]
    pair = pair_of("a X 0 root 0:root", *(f"b X 1 dep 1:{label}" for label in every))
    assert [every[b - 2] for _, b in found(f"pattern {{ A -[{labels}]-> B }}", pair)] == matched.split()


TYPED = """1-2\tdu\t_\t_\t_\t_\t_\t_\t_\t_
1\tde\tde\tADP\t_\t_\t3\tcase\t_\tGloss=of=the
2\tle\t_\tDET\t_\tCase=Nom|PronType=Int,Rel\t3\tdet\t_\tCase=Gen
3\tcafe\u0301\tU.S.\tNOUN\t_\tNumber=Plur|Number[psor]=Sing\t0\troot\t_\twordform=bar
4\t!\t/\tPUNCT\t_\t_\t3\tpunct\t_\t_

"""


@pytest.mark.parametrize(
    ("features", "words"),
    [
        ("Number__psor=Sing", [3]),
        ("Number[psor]=Sing", [3]),
        ("Number[psor]", [3]),
        ("Number=Sing", []),
        ("textform=du", [1]),
        ("textform=_", [2]),
        ("wordform=bar|le", [2, 3]),
        ("Gloss=of=the", [1]),
        ('Gloss="of=the"', [1]),
        ("Gloss=of", []),
        ("form=caf\u00e9", [3]),
        ('form=re"caf."', [3]),
        ("form=“le”", [2]),
        ("form=!", [4]),
        ("lemma=/", [4]),
        ("lemma=U.S.", [3]),
        ('lemma="_"', [2]),
        ("UPOS=ADP", [1]),
        ("PronType=Int,Rel", [2]),
        ("Case=Nom,PronType", [2]),
        ("Case=Nom|PronType=Int,Rel", [2]),
        ("__MISC__Case=Gen", [2]),
    ],
)
def test_a_word_or_a_feature_is_found_as_a_linguist_types_it(features, words):
    [sentence] = conllu.parse(TYPED)
    assert found(f"pattern {{ A [{features}] }}", Pair(sentence, sentence.tree)) == [(word,) for word in words]


def test_the_text_filter_finds_a_token_and_its_words():
    [sentence] = conllu.parse(TYPED)
    entry = SimpleNamespace(name="s1", pair=Pair(sentence, sentence.tree))
    assert [any(Filters(text=text).keep([entry])) for text in ("du café", "de le", "la")] == [True, True, False]


def test_matching_agrees_with_brute_force():
    rng = random.Random(0)
    pattern = "pattern { A [upos=VERB]; A -[AGT|PAT]-> B; C -[source:a]-> B; A << B } without { B -> D }"
    total = 0
    for _ in range(400):
        pair = random_pair(rng, 5)
        expected = [
            (a, b, c)
            for a, b, c in permutations(range(6), 3)
            if 0 < a < b
            and pair.sentence.word(a).upos == "VERB"
            and {(a, b, "AGT"), (a, b, "PAT")} & set(pair.target)
            and (c, b, "a") in pair.source.arcs
            and not any(arc.head == b and arc.dependent not in (a, c) for arc in pair.target)
        ]
        assert found(pattern, pair) == expected
        total += len(expected)
    assert total > 5


@pytest.mark.parametrize(
    ("pattern", "message"),
    [
        ("pattern { A [upos=] }", "line 1, column 19: expected a value"),
        ("pattern {\n A -[x-> B }", "line 2, column 7: expected “]->”"),
        ('pattern { A [form=re"("] }', "expected a regular expression"),
        ('pattern { A [form=re"a{99999999999}"] }', "column 19: .* repeats or nests too much"),
        ('pattern { A [form=re"((a{999}){999}){999}"] }', "repeats or nests too much"),
        ('pattern { A [form=re"' + "(" * 40 + "a" + ")+" * 40 + '"] }', "repeats or nests too much"),
        ("pattern {" + "A -> B;" * 999 + "}", "at most 200 arcs"),
        ("A -> B", "expected “pattern”"),
    ],
)
def test_a_bad_pattern_names_its_place(pattern, message):
    with pytest.raises(G2GError, match=message):
        parse_pattern(pattern)


@given(st.text(st.characters(exclude_characters="\n"), min_size=1))
def test_any_text_can_be_searched_for(text):
    [feature] = parse_pattern(f"pattern {{ A [form={quoted(text)}] }}").wanted.nodes["A"]
    assert feature.accepts(text) and not feature.accepts(text + "x")


@pytest.mark.parametrize(
    ("rewrite", "removed", "added"),
    [
        (Rewrite("relabel", "V", "S", "PAT"), {(4, 1, "AGT")}, {(4, 1, "PAT")}),
        (Rewrite("re-attach", "V", "S", new_head="T"), {(4, 1, "AGT")}, {(3, 1, "AGT")}),
        (Rewrite("add", "T", "S", "LOC"), set(), {(3, 1, "LOC")}),
        (Rewrite("delete", "V", "S"), {(4, 1, "AGT")}, set()),
    ],
)
def test_rewrites(rewrite, removed, added):
    pattern = parse_pattern("pattern { V -[AGT]-> S; V -[mDEPD]-> T }")
    assert set(rewrite.apply(ANN.target, pattern, Matcher(pattern).matches(ANN))) == set(ANN.target) - removed | added


@pytest.mark.parametrize("text", [r"(?i)THE", r"(\w)\w*\1", r"(?!un)\w+(?<=ed)", r"(t)?(?(1)he|an?)", r"[^\W\d]{2,3}+"])
def test_a_regular_expression_means_what_it_does_in_python(text):
    forms, expression = sorted({form for sentence in demo() for form in sentence.forms}), Expression(text)
    expected = [form for form in forms if re.fullmatch(text, form)]
    assert expected and [form for form in forms if expression.matches(form)] == expected


def test_a_regular_expression_that_backtracks_ends():
    pair = pair_of("a" * 60 + " X 0 root _")
    with pytest.raises(G2GError, match="takes too long on “aaa"):
        found(r'pattern { X [form=re"(a|aa|\w)+\d"] }', pair)
    assert found(r'pattern { X [form=re"(\w+-?)+ing"] }', pair) == []


@pytest.mark.parametrize(
    ("rest", "seconds"),
    [("} without { A [form] }", 600), ("G << H; H << G }", 0.05)],
    ids=["every match is rejected", "nothing matches"],
)
def test_a_search_that_finds_nothing_ends_within_a_sentence(rest, seconds):
    pattern = parse_pattern("pattern { A[]; B[]; C[]; D[]; E[]; F[]; G[]; H[]; " + rest)
    [pair] = demo_pairs(0, 1)
    with pytest.raises(G2GError, match="too loose"):
        Matcher(pattern, seconds).matches(pair)
