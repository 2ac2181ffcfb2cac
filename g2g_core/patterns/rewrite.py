"""One change to the target graph, applied wherever a pattern matches."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.graph import ROOT, Arc, Graph
from g2g_core.patterns.clauses import Match
from g2g_core.patterns.pattern import Pattern

Action = Literal["relabel", "re-attach", "add", "delete"]


@dataclass(frozen=True)
class Rewrite:
    """`head`, `dependent` and `new_head` are names from the pattern."""

    action: Action
    head: str
    dependent: str
    label: str = ""  # a re-attached arc keeps its own if this is empty
    new_head: str = ""

    def __str__(self) -> str:
        parts = [f"{self.action} {self.head} → {self.dependent}", self.new_head and f"to {self.new_head}"]
        return " ".join(filter(None, [*parts, self.label and f"as {self.label}"]))

    def check(self, pattern: Pattern) -> None:
        names = [self.head, self.dependent, *([self.new_head] if self.action == "re-attach" else [])]
        if len(set(names)) < len(names) or not set(names) <= pattern.wanted.nodes.keys():
            raise G2GError(f"To {self.action} an arc, choose {len(names)} different nodes of the pattern.")
        if self.action in ("relabel", "add") and not self.label:
            raise G2GError("Choose a label.")

    def apply(self, graph: Graph, pattern: Pattern, matches: Iterable[Match]) -> Graph:
        # Where two arcs join the pair, only one that the pattern asked for is changed.
        ends = (self.head, self.dependent, False)
        asked = [edge.labels for edge in pattern.wanted.edges if edge[:3] == ends]
        removed: set[Arc] = set()
        added: set[Arc] = set()
        for match in matches:
            head, dependent = match[self.head], match[self.dependent]
            if self.action == "add":
                added |= {Arc(head, dependent, self.label)} if dependent != ROOT else set()
                continue
            for arc in graph:
                if arc[:2] == (head, dependent) and all(labels.accepts(arc.label) for labels in asked):
                    removed.add(arc)
                    if self.action != "delete":
                        new_head = match[self.new_head] if self.action == "re-attach" else head
                        added.add(Arc(new_head, dependent, self.label or arc.label))
        return Graph.of((set(graph.parts) - removed) | added)
