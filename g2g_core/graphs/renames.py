"""Renaming, merging and deleting a label, as functions on labels, graphs, predictions and guidelines."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cache

from pydantic import BaseModel

from g2g_core.graphs.graph import Arc, Graph
from g2g_core.graphs.guideline import SUBTYPE_MARKS, Guideline
from g2g_core.graphs.prediction import Option, Prediction


def is_subtype(label: str, of: str) -> bool:
    return label.startswith(tuple(of + mark for mark in SUBTYPE_MARKS))


class Renaming(BaseModel, frozen=True):
    old: str
    new: str  # empty if the label and its arcs are deleted
    subtypes: bool = False  # whether `old:x` becomes `new:x`
    merges: bool = False  # whether `new` was there already

    def __call__(self, label: str) -> str:
        if label == self.old or (self.subtypes and is_subtype(label, self.old)):
            return self.new and self.new + label[len(self.old) :]
        return label

    @property
    def backwards(self) -> "Renaming | None":
        """The inverse. A merge and a deletion have none."""
        return Renaming(old=self.new, new=self.old, subtypes=self.subtypes) if self.new and not self.merges else None

    def guideline(self, before: Guideline) -> Guideline:
        """The guideline afterwards. In a merge, the surviving label keeps its definition and chosen constraints."""
        is_narrowed = before.subtypes and is_subtype(self.new, self.old)  # the other subtypes still need the label
        names = {label.name: label.name if is_narrowed else self(label.name) for label in before.labels}
        labels = [
            label.model_copy(update={"name": name})
            for label in before.labels
            if (name := names[label.name]) and (name == label.name or names.get(name) != name)
        ]
        constraints = {
            (one.kind, name): one.model_copy(update={"label": name})
            for one in before.constraints
            if (name := self(one.label))
            and not (self.merges and (name != one.label or (name == self.new and one.state == "induced")))
        }
        bare = before.changed(labels=labels, root_label=self(before.root_label), constraints=[])
        return bare.with_labels([self.new] if self.new else []).changed(constraints=list(constraints.values()))


class Renamings:
    """A series of renamings, applied in order. A deleted label becomes the empty string."""

    def __init__(self, steps: Iterable[Renaming] = ()) -> None:
        self.steps = tuple(steps)
        self._name = cache(self._through_all)

    def __bool__(self) -> bool:
        return bool(self.steps)

    def __call__(self, label: str) -> str:
        return self._name(label)

    def _through_all(self, label: str) -> str:
        for step in self.steps:
            label = step(label)
        return label

    def unless_deleted(self, label: str) -> str:
        return self(label) or label

    def graph(self, graph: Graph) -> Graph:
        name = self._name
        if not self.steps or all(name(label) == label for _, _, label in graph.arcs):
            return graph
        return Graph(tuple({Arc(head, word, new): None for head, word, label in graph.parts if (new := name(label))}))

    def prediction(self, before: Prediction) -> Prediction:
        """Rename its labels. Options that become one have their probabilities added; confidences stay."""
        if not self.steps:
            return before
        graph, options = self.graph(before.graph), dict[tuple[int, int, str], Option]()
        for option in before.options:
            if label := self(option.label):
                key = option.head, option.dependent, label
                options[key] = _added(options[key], option) if key in options else Option(*key, *option[3:])
        members = {name: graph if own is before.graph else self.graph(own) for name, own in before.members.items()}
        if advice := before.advice:
            opinions = {name: self.graph(own) for name, own in advice.opinions.items()}
            advice = replace(advice, unadvised=self.graph(advice.unadvised), opinions=opinions)
        return replace(before, graph=graph, members=members, options=tuple(options.values()), advice=advice)

    def guideline(self, guideline: Guideline) -> Guideline:
        for step in self.steps:
            guideline = step.guideline(guideline)
        return guideline


def _added(first: Option, second: Option) -> Option:
    both = zip((first.probability, *first.by_member), (second.probability, *second.by_member), strict=True)
    chance, *by_member = (min(1.0, round(one + other, 3)) for one, other in both)
    return first._replace(probability=chance, by_member=tuple(by_member))


def relabelled(graph: Graph, mapping: Mapping[str, str]) -> Graph:
    """Map the labels. One that is not in the mapping, such as `obl:in`, is mapped by its main type, `obl`."""
    if not mapping:
        return graph
    return Graph.of(
        (head, node, mapping.get(label) or mapping.get(label.partition(":")[0], label)) for head, node, label in graph
    ).with_senses(dict(graph.senses))
