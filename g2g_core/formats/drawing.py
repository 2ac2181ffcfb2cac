"""Pictures of a sentence to download: as SVG, and for LaTeX's tikz-dependency package."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from html import escape
from typing import Literal, NamedTuple

from g2g_core.graphs.diff import Diff
from g2g_core.graphs.graph import ROOT, Arc, Graph
from g2g_core.graphs.sentence import Sentence

Mark = Literal["plain", "added", "removed", "disputed"]
_SIGNS = {"plain": "", "added": "+ ", "removed": "− ", "disputed": ""}
_LEVEL, _GAP, _MARGIN = 24, 18, 12
_WORD_SIZE, _LABEL_SIZE = 16, 12
_STROKES = {
    "plain": 'stroke="#333"',
    "added": 'stroke="#0a7a3d" stroke-width="2.5"',
    "disputed": 'stroke="#b36b00" stroke-width="1.5" stroke-dasharray="4 3"',
    "removed": 'stroke="#b3261e" stroke-dasharray="4 3"',
}
_ESCAPES = str.maketrans(
    {letter: "\\" + letter for letter in "{}$#%_"}
    | {
        "&": r"{\char38}",  # \& is the column separator in deptext
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "[": "{[}",
        "]": "{]}",
        "−": "$-$",
    }
)
_STYLES = {
    "plain": [],
    "added": ["edge style={very thick}"],
    "removed": ["edge style={dashed}"],
    "disputed": ["edge style={dashed}"],
}


class DrawnArc(NamedTuple):
    arc: Arc
    mark: Mark = "plain"

    @property
    def text(self) -> str:
        """The label, with a sign for a change, so that colour is not the only cue."""
        return _SIGNS[self.mark] + self.arc.label


class Drawing(NamedTuple):
    sentence: Sentence
    above: list[DrawnArc]
    below: list[DrawnArc]
    senses: Mapping[int, str] = {}  # written under their words

    @classmethod
    def of(cls, sentence: Sentence, above: Graph, below: Graph | None = None) -> "Drawing":
        return cls(sentence, list(map(DrawnArc, above)), list(map(DrawnArc, below or ())), dict(above.senses))

    @classmethod
    def of_diff(cls, sentence: Sentence, diff: Diff) -> "Drawing":
        parts: Mapping[Mark, Graph] = {"plain": diff.kept, "added": diff.added, "removed": diff.removed}
        senses = dict[int, str]()
        for mark, graph in parts.items():
            senses |= {word: f"{senses.get(word, '')} {_SIGNS[mark]}{sense}".strip() for word, sense in graph.senses}
        return cls(sentence, [DrawnArc(arc, mark) for mark, graph in parts.items() for arc in graph], [], senses)

    @classmethod
    def of_opinions(cls, sentence: Sentence, graphs: Mapping[str, Graph]) -> "Drawing":
        """Several parsers' graphs in one drawing. An arc that only some have names them."""
        holders: dict[Arc, list[str]] = {}
        for name, graph in graphs.items():
            for arc in graph:
                holders.setdefault(arc, []).append(name)
        arcs = [
            DrawnArc(arc)
            if len(names) == len(graphs)
            else DrawnArc(arc._replace(label=f"{arc.label} ({', '.join(names)})"), "disputed")
            for arc, names in holders.items()
        ]
        return cls(sentence, arcs, [])

    def columns(self) -> list[int]:
        """The nodes from left to right."""
        order = self.sentence.reading_order()
        return order[::-1] if self.sentence.is_right_to_left() else order


def _width(text: str, size: int) -> float:
    """A generous estimate of a text's width, since the viewer's font is not known."""
    wide = sum(unicodedata.east_asian_width(letter) in "WF" or letter in "MWmw@" for letter in text)
    return size * (wide + 0.72 * (len(text) - wide))


def _text(x: float, y: float, text: str, size: int, extra: str = "") -> str:
    shown = escape(re.sub(r"[\x00-\x1f\ufffe\uffff]", "\ufffd", text))
    return f'<text x="{x:.0f}" y="{y:.0f}" font-size="{size}"{extra}>{shown}</text>'


def _span(drawn: DrawnArc, column: Mapping[int, int]) -> tuple[int, int]:
    ends = column[drawn.arc.head or drawn.arc.dependent], column[drawn.arc.dependent]
    return min(ends), max(ends)


def _levels(arcs: Sequence[DrawnArc], column: Mapping[int, int]) -> dict[DrawnArc, int]:
    """Each arc's height, such that no two arcs overlap: short ones go below long ones."""
    levels: dict[DrawnArc, int] = {}
    height = [0] * (len(column) + 1)  # over each gap between words
    for drawn in sorted(arcs, key=lambda one: (one.arc.head == ROOT, _span(one, column)[1] - _span(one, column)[0])):
        left, right = _span(drawn, column)
        gaps = range(left + 1, right + 1) if left < right else range(left, right + 2)
        levels[drawn] = 1 + max(height[gap] for gap in gaps)
        for gap in gaps:
            height[gap] = levels[drawn]
    return levels


def _positions(drawing: Drawing, column: Mapping[int, int]) -> tuple[list[float], float]:
    """Each word's x, and the whole width. Words move apart to make room for labels."""
    widths = [_width(drawing.sentence.word(node).form, _WORD_SIZE) for node in column]
    for node, sense in drawing.senses.items():
        widths[column[node]] = max(widths[column[node]], _width(sense, _LABEL_SIZE))
    spans = [(*_span(one, column), _width(one.text, _LABEL_SIZE)) for one in drawing.above + drawing.below]
    for left, right, width in spans:
        if left == right:
            widths[left] = max(widths[left], width)
    xs: list[float] = []
    for index, width in enumerate(widths):
        after_word = xs[-1] + widths[index - 1] / 2 + _GAP if xs else _MARGIN
        after_labels = (xs[left] + needed + 2 * _GAP for left, right, needed in spans if left < right == index)
        xs.append(max(after_word + width / 2, *after_labels, 0))
    return xs, xs[-1] + widths[-1] / 2 + _MARGIN


def _arcs(levels: Mapping[DrawnArc, int], x: Mapping[int, float], base: float, up: int) -> Iterator[str]:
    for drawn, level in levels.items():
        end, y = x[drawn.arc.dependent], base - up * level * _LEVEL
        start = x[drawn.arc.head] if drawn.arc.head != ROOT else end
        way = 1 if end > start else -1
        route = f"M{end:.0f} {y:.0f}"
        if start != end:
            start += 6 * way
            route = f"M{start:.0f} {base:.0f}V{y + up * 6:.0f}q0 {-up * 6} {way * 6} {-up * 6}"
            route += f"H{end - way * 6:.0f}q{way * 6} 0 {way * 6} {up * 6}"
        yield f'<path d="{route}V{base:.0f}m-3 {-up * 6}l3 {up * 6}l3 {-up * 6}" fill="none" {_STROKES[drawn.mark]}/>'
    for drawn, level in levels.items():
        middle = (x[drawn.arc.head or drawn.arc.dependent] + x[drawn.arc.dependent]) / 2
        y, width = base - up * level * _LEVEL, _width(drawn.text, _LABEL_SIZE)
        yield f'<rect x="{middle - width / 2:.0f}" y="{y - 8:.0f}" width="{width:.0f}" height="16" fill="#fff"/>'
        yield _text(middle, y + 4, drawn.text, _LABEL_SIZE)


def to_svg(drawing: Drawing) -> str:
    column = {node: index for index, node in enumerate(drawing.columns())}
    xs, width = _positions(drawing, column)
    x = dict(zip(column, xs, strict=True))
    above, below = _levels(drawing.above, column), _levels(drawing.below, column)
    top = 2 * _MARGIN + _LEVEL * max(above.values(), default=0)
    bottom = top + 30 + 16 * bool(drawing.senses)
    height = bottom + _LEVEL * max(below.values(), default=0) + 2 * _MARGIN
    sentence = drawing.sentence
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0f}" height="{height}" '
        f'viewBox="0 0 {width:.0f} {height}" font-family="sans-serif" text-anchor="middle">',
        '<rect width="100%" height="100%" fill="#fff"/>',
        *_arcs(above, x, top, up=1),
        *_arcs(below, x, bottom, up=-1),
        *(_text(x[node], top + 37, sense, _LABEL_SIZE, ' fill="#555"') for node, sense in drawing.senses.items()),
    ]
    for node in column:
        style = ' font-style="italic"' if node > len(sentence.words) else ""
        parts.append(_text(x[node], top + 20, sentence.word(node).form, _WORD_SIZE, style))
    return "\n".join([*parts, "</svg>\n"])


def to_tikz(drawing: Drawing) -> str:
    column = {node: index for index, node in enumerate(drawing.columns(), 1)}
    words = r" \& ".join(drawing.sentence.word(node).form.translate(_ESCAPES) for node in column)
    lines = [r"% \usepackage{tikz-dependency}", r"\begin{dependency}", r"  \begin{deptext}[column sep=1em]"]
    senses = r" \& ".join(drawing.senses.get(node, "").translate(_ESCAPES) for node in column)
    lines += [f"    {words} \\\\", *[f"    {senses} \\\\"] * bool(drawing.senses), r"  \end{deptext}"]
    for arcs, side in ((drawing.above, []), (drawing.below, ["edge below"])):
        seen: list[set[int]] = []
        for drawn in arcs:
            head, dependent, _ = drawn.arc
            options = side + _STYLES[drawn.mark]
            if repeats := seen.count({head, dependent}):  # raised, or it would lie on the earlier arc
                options.append(f"edge unit distance={3 + 2.5 * repeats}ex")
            seen.append({head, dependent})
            bracket = f"[{', '.join(options)}]" if options else ""
            command = rf"\deproot{bracket}" if head == ROOT else rf"\depedge{bracket}{{{column[head]}}}"
            lines.append(f"  {command}{{{column[dependent]}}}{{{drawn.text.translate(_ESCAPES)}}}")
    return "\n".join([*lines, "\\end{dependency}\n"])
