"""Splitting a sentence and joining two."""

from dataclasses import replace
from itertools import pairwise

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from g2g_core.conversion.guidelines import load_guideline
from g2g_core.conversion.source_graphs import source_fault
from g2g_core.formats import conllu, files
from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.graph import Graph
from g2g_core.graphs.segmentation import joined, places_to_split, split
from g2g_core.graphs.validation import violations
from tests.samples import SHARED_DATA, TO_GRAPH, demo_pairs, needs_shared_data, sentences

WHOLE = """# newdoc id = d
# sent_id = s
# text = Va au  lit.Lui non
# text_en = Go to bed. He doesn't
# speaker = A
1	Va	_	VERB	_	_	0	root	0:root	_
2-3	au	_	_	_	_	_	_	_	_
2	à	_	ADP	_	_	4	case	4:case	_
3	le	_	DET	_	_	4	det	4:det	_
4	lit	_	NOUN	_	_	1	obl	1:obl	SpaceAfter=No
5	.	_	PUNCT	_	_	1	punct	1:punct	SpaceAfter=No
5.1	va	_	VERB	_	_	_	_	0:root	CopyOf=1
6	Lui	_	PRON	_	_	1	conj	5.1:nsubj	NewPar=Yes
7	non	_	ADV	_	_	1	advmod	5.1:advmod	_

"""
SECOND = """# newpar
# sent_id = s
# text = Lui non
# text_en = Go to bed. He doesn't
# speaker = A
0.1	va	_	VERB	_	_	_	_	0:root	_
1	Lui	_	PRON	_	_	0	root	0.1:nsubj	_
2	non	_	ADV	_	_	1	advmod	0.1:advmod	_

"""


def test_each_part_gets_its_own_lines():
    [whole] = conllu.parse(WHOLE)
    first, second = (piece.sentence for piece in split(whole, 6))
    assert conllu.serialize([second]) == SECOND
    assert (first.text, first.comment("newdoc id"), first.empty_nodes) == ("Va au  lit.", "d", ())
    for at in (0, 1, 3, 8):
        with pytest.raises(G2GError, match=f"cannot begin at word {at}"):
            split(whole, at)


def test_a_join_runs_translations_together_and_keeps_other_comments():
    first, second = (piece.sentence for piece in split(conllu.parse(WHOLE)[0], 6))
    second = second.with_comment("text_en", "Not he").with_comment("speaker", "B").with_comment("sent_id", "t")
    both = joined(first.with_comment("text_en", "Go."), second).sentence
    assert both.comments[1:] == (
        "# sent_id = s",
        "# text = Va au  lit.Lui non",
        "# text_en = Go. Not he",
        "# speaker = A",
        "# speaker = B",
    )
    assert both.word(6).misc == "NewPar=Yes" and (1, 6, "dep") in both.tree


def test_a_text_with_no_spaces_gets_none():
    [whole] = conllu.parse(
        "# text = 你好再见\n" + "".join(f"{at}\t{form}" + "\t_" * 8 + "\n" for at, form in enumerate("你好再见", 1))
    )
    first, second = (piece.sentence for piece in split(whole, 3))
    assert (first.text, second.text, joined(first, second).sentence) == ("你好", "再见", whole)


def check_round_trip(whole, at):
    pieces = split(whole, at)
    parts = [piece.sentence for piece in pieces]
    back = joined(*parts).sentence
    for one in (*parts, back):
        assert conllu.parse(conllu.serialize([one])) == [one] and not source_fault(one, "tree")
        assert one.text == one.text_from_tokens() or whole.text != whole.text_from_tokens()
    for layer in ("tree", "graph"):
        within = {
            arc for arc in whole.layer(layer) for piece in pieces if arc.head and {*arc[:2]} <= piece.numbers[0].keys()
        }
        assert within <= set(back.layer(layer))
    return back


@given(sentences(), st.integers(0, 9))
def test_split_then_join_gives_the_sentence_back_but_for_arcs_across_the_break(whole, place):
    assume(places := places_to_split(whole))
    whole = whole.with_comment("text", whole.text_from_tokens())
    back = check_round_trip(whole, places[place % len(places)].first)
    assert replace(back, tree=Graph(), graph=Graph()) == replace(whole, tree=Graph(), graph=Graph())


def test_valid_graphs_stay_valid_and_join_then_split_gives_them_back():
    guideline, pairs = load_guideline("sdg"), demo_pairs(0, 40)
    for pair, following in pairwise(pairs):
        for piece in (piece for token in places_to_split(pair.sentence) for piece in split(pair.sentence, token.first)):
            target = piece.carried([pair.target])
            assert not violations(TO_GRAPH.unconverted(piece.sentence).with_target(target), guideline)
            carried = pair.target.renumbered(piece.numbers[0])
            assert {arc.dependent for arc in set(target) - set(carried)} <= piece.changed([pair.target], target)
        both = joined(pair.sentence, following.sentence)
        target = both.carried([pair.target, following.target], "mDEPD")
        assert not violations(TO_GRAPH.unconverted(both.sentence).with_target(target), guideline)
        for piece, old in zip(split(both.sentence, len(pair.sentence.words) + 1), (pair, following), strict=True):
            assert (piece.sentence.text, piece.sentence.tree) == (old.sentence.text, old.sentence.tree)
            assert piece.carried([target]) == old.target


@needs_shared_data
def test_real_treebanks_with_empty_nodes_and_multiword_tokens():
    paths = sorted((SHARED_DATA / "other-languages").glob("*.conllu"))
    assert paths
    for path in paths:
        read = files.read(path)
        for whole in [one for one in read if one.empty_nodes][:5] + read[:3]:
            for token in places_to_split(whole)[::3]:
                back = check_round_trip(whole, token.first)
                assert (back.forms, back.node_ids(), back.text) == (whole.forms, whole.node_ids(), whole.text)
                assert back.multiword_tokens == whole.multiword_tokens and back.comments == whole.comments
