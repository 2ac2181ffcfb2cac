import random
from dataclasses import replace
from itertools import combinations
from xml.etree import ElementTree

from g2g_core.formats.drawing import Drawing, to_svg, to_tikz
from g2g_core.graphs.diff import diff
from g2g_core.graphs.graph import Graph
from g2g_core.graphs.sentence import Sentence, Word
from tests.samples import ANN, random_pair

HOSTILE = ("<script>", "**x**", "$x$", r"\input{a}&%")


def elements(drawing, tag):
    return ElementTree.fromstring(to_svg(drawing)).findall(f"{{*}}{tag}")


def test_words_and_labels_stay_text():
    drawing = Drawing.of(Sentence(words=tuple(map(Word, HOSTILE))), Graph.of([(1, 2, "<b>_#")]))
    assert [text.text for text in elements(drawing, "text")] == ["<b>_#", *HOSTILE]
    tikz = to_tikz(drawing)
    assert r"\textless{}script\textgreater{} \& **x** \& \$x\$ \& \textbackslash{}input\{a\}{\char38}\% \\" in tikz
    assert r"\depedge{1}{2}{\textless{}b\textgreater{}\_\#}" in tikz


def test_no_two_labels_overlap():
    rng = random.Random(0)
    for _ in range(100):
        pair = random_pair(rng, 7, labels=("a", "a:very:long:label"))
        rectangles = elements(Drawing.of(pair.sentence, pair.target, pair.source), "rect")[1:]
        boxes = [[float(box.get(name)) for name in ("x", "y", "width", "height")] for box in rectangles]
        assert len(boxes) == len(pair.target) + len(pair.source)
        for (x, y, width, height), (x2, y2, width2, height2) in combinations(boxes, 2):
            assert x + width <= x2 or x2 + width2 <= x or y + height <= y2 or y2 + height2 <= y


def test_arabic_runs_right_to_left():
    sentence = replace(ANN.sentence, words=tuple(map(Word, ["أريد", "أن", "أذهب", "الآن"])))
    places = {text.text: float(text.get("x")) for text in elements(Drawing.of(sentence, ANN.target), "text")}
    assert places["أريد"] > places["أن"] > places["الآن"]


def test_a_diff_is_told_by_signs_as_well_as_colours():
    changed = ANN.with_target(Graph.of(set(ANN.target) - {(2, 1, "EXP")} | {(2, 1, "AGT")}))
    drawing = Drawing.of_diff(ANN.sentence, diff(ANN, changed))
    assert {"+ AGT", "− EXP"} <= {text.text for text in elements(drawing, "text")}
    assert r"\depedge[edge style={dashed}, edge unit distance=5.5ex]{2}{1}{$-$ EXP}" in to_tikz(drawing)
