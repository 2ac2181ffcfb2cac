"""A drawing for LaTeX's tikz-dependency package."""

from g2g_core.formats.drawing import Drawing
from g2g_core.graphs.graph import ROOT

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


def to_tikz(drawing: Drawing) -> str:
    column = {node: index for index, node in enumerate(drawing.columns(), 1)}
    words = r" \& ".join(drawing.sentence.word(node).form.translate(_ESCAPES) for node in column)
    lines = [r"% \usepackage{tikz-dependency}", r"\begin{dependency}", r"  \begin{deptext}[column sep=1em]"]
    lines += [f"    {words} \\\\", r"  \end{deptext}"]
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
