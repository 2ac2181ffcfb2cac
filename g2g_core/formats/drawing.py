"""What a downloaded picture shows, whatever its file format."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from g2g_core.graphs.diff import Diff
from g2g_core.graphs.graph import Arc, Graph
from g2g_core.graphs.sentence import Sentence

Mark = Literal["plain", "added", "removed", "disputed"]
_SIGNS = {"plain": "", "added": "+ ", "removed": "− ", "disputed": ""}


class DrawnArc(NamedTuple):
    arc: Arc
    mark: Mark = "plain"

    @property
    def text(self) -> str:
        """The sign says what the colour says."""
        return _SIGNS[self.mark] + self.arc.label


class Drawing(NamedTuple):
    sentence: Sentence
    above: list[DrawnArc]
    below: list[DrawnArc]

    @classmethod
    def of(cls, sentence: Sentence, above: Graph, below: Graph | None = None) -> "Drawing":
        return cls(sentence, list(map(DrawnArc, above)), list(map(DrawnArc, below or ())))

    @classmethod
    def of_diff(cls, sentence: Sentence, diff: Diff) -> "Drawing":
        parts: Mapping[Mark, Graph] = {"plain": diff.kept, "added": diff.added, "removed": diff.removed}
        return cls(sentence, [DrawnArc(arc, mark) for mark, graph in parts.items() for arc in graph], [])

    @classmethod
    def of_opinions(cls, sentence: Sentence, graphs: Mapping[str, Graph]) -> "Drawing":
        """Each arc once. One that not every parser has names those that do."""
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
