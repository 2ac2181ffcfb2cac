"""The guideline as one page for people to read, with examples from the corpus. It loads nothing and runs no script."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from heapq import nsmallest
from html import escape
from typing import NamedTuple

from g2g_core.formats.drawing import Drawing, DrawnArc, to_svg
from g2g_core.graphs.diff import describe_arc
from g2g_core.graphs.graph import Arc
from g2g_core.graphs.guideline import Guideline, Label, without_subtype
from g2g_core.project.layers import Entry
from g2g_core.project.provenance import Provenance

_EXAMPLES, _CANDIDATES = 3, 30
_BEST_LENGTH = 7  # words
_SHAPES = {
    "single_root": "A sentence has one root.",
    "connected": "Every word can be reached from the root.",
    "acyclic": "There are no cycles.",
    "single_head": "A word has at most one head.",
    "one_arc_per_pair": "At most one arc leads from one word to another.",
}
_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; max-width: 60rem; margin: 2rem auto; padding: 0 1rem; color: #222; }
h2 { border-bottom: 1px solid #ccc; margin-top: 2.5rem; }
h3 { margin: 2rem 0 0; }
p { white-space: pre-line; margin: .4rem 0; }
nav a { margin-right: .8rem; display: inline-block; }
figure { margin: 1rem 0; break-inside: avoid; }
figure div { overflow-x: auto; }
small { color: #555; }
"""


class _Use(NamedTuple):
    """One arc of the corpus, which might serve as an example of its label."""

    entry: Entry
    arc: Arc
    made_by: Provenance
    part: str

    @property
    def is_seen(self) -> bool:
        """Whether a person checked or gave the arc as it is now, with no rewrite since."""
        return self.made_by.is_gold and not self.made_by.rewritten

    @property
    def rank(self) -> tuple[bool, bool, int, int, Arc]:
        """Lowest for the best example: a checked arc, from train, in a sentence of a handy length."""
        length = abs(self.entry.pair.sentence.size - _BEST_LENGTH)
        return not self.is_seen, self.part != "train", length, self.entry.stored.position, self.arc

    @property
    def standing(self) -> str:
        if not self.is_seen:
            return "Nobody has checked this arc."
        return (
            "This arc was given with the parallel set."
            if self.made_by.kind == "given file"
            else "A person checked this arc."
        )


class _Uses:
    """Counts one label's arcs, and keeps only those that would make the best examples."""

    def __init__(self) -> None:
        self.count, self._some = 0, list[_Use]()

    def add(self, use: _Use) -> None:
        self.count += 1
        self._some.append(use)
        if len(self._some) > 4 * _CANDIDATES:
            self._some = self.best()

    def best(self) -> list[_Use]:
        return nsmallest(_CANDIDATES, self._some, key=lambda one: one.rank)


def guideline_page(guideline: Guideline, parts: Mapping[str, Iterable[Entry]]) -> str:
    """The HTML. `parts` has the release's sentences, by the name of their part."""
    uses = defaultdict[str, _Uses](_Uses)
    for part, entries in parts.items():
        for entry in entries:
            provenance = entry.provenance
            for arc in entry.pair.target:
                name = arc.label if arc.label in guideline.names else without_subtype(arc.label)
                uses[name].add(_Use(entry, arc, provenance[arc.dependent - 1], part))
    labels = list(guideline.labels)
    if guideline.root_label and all(label.name != guideline.root_label for label in labels):
        labels.insert(0, Label(name=guideline.root_label))
    groups = defaultdict[str, list[tuple[int, Label]]](list)
    for number, label in enumerate(labels, 1):
        groups[label.group or "Labels"].append((number, label))
    links = (f'<a href="#label-{number}">{escape(label.name)}</a>' for number, label in enumerate(labels, 1))
    lines = [
        '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"{_tag('title', guideline.name)}\n<style>{_STYLE}</style>\n</head>\n<body>",
        _tag("h1", guideline.name),
        _tag("p", guideline.description),
        f"<nav>{' '.join(links)}</nav>",
        *_shape(guideline),
    ]
    for group, members in groups.items():
        lines.append(_tag("h2", group))
        for number, label in members:
            lines += _section(guideline, number, label, uses[label.name])
    return "\n".join([*filter(None, lines), "</body>\n</html>\n"])


def _tag(name: str, text: str, attributes: str = "") -> str:
    return text and f"<{name}{attributes}>{escape(text)}</{name}>"


def _list(items: Iterable[str]) -> str:
    listed = "".join(_tag("li", item, ' dir="auto"') for item in items)
    return listed and f"<ul>{listed}</ul>"


def _shape(guideline: Guideline) -> list[str]:
    said = [_SHAPES[rule] for rule, holds in guideline.rules if holds and rule in _SHAPES]
    said += [f"An arc from the root has the label {guideline.root_label}."] * bool(guideline.root_label)
    said += ["Every label may have a subtype."] * guideline.subtypes
    return [_tag("h2", "The shape of a graph"), _list(said)] if said else []


def _section(guideline: Guideline, number: int, label: Label, uses: _Uses) -> Iterator[str]:
    yield _tag("h3", label.name, f' id="label-{number}"')
    yield _tag("p", label.definition, ' dir="auto"')
    confirmed = (one.statement for one in guideline.constraints if one.label == label.name and one.state == "confirmed")
    yield _list([*label.examples, *confirmed])
    count = f"{uses.count:,} arc{'s' * (uses.count != 1)} in this release."
    yield f"<p>{_tag('small', count if uses.count else 'No arc in this release has it.')}</p>"
    shown = set[str]()
    for use in uses.best():
        text = use.entry.pair.sentence.text
        if text not in shown and len(shown) < _EXAMPLES and (use.is_seen or not shown):
            shown.add(text)
            yield _figure(use)


def _figure(use: _Use) -> str:
    sentence = use.entry.pair.sentence
    drawing = to_svg(Drawing(sentence, [DrawnArc(use.arc)], []))
    said = f"{describe_arc(sentence, use.arc)}, in {use.entry.name} ({use.part}). {use.standing}"
    caption = f"{_tag('bdi', sentence.text)}<br>{_tag('small', said)}"
    return f"<figure><div>{drawing}</div><figcaption>{caption}</figcaption></figure>"
