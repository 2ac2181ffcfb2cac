"""A guideline: the labels that a target graph may use and the shape that it must have."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from typing import Self

from pydantic import BaseModel, ConfigDict, field_validator, model_validator

from g2g_core.graphs.constraints import Constraint, induce
from g2g_core.graphs.graph import ROOT, Graph
from g2g_core.graphs.pair import Pair
from g2g_core.graphs.sentence import Layer

SUBTYPE_MARKS = ":@"
NOT_IN_LABELS = "|" + "".join(filter(str.isspace, map(chr, range(0x3001))))  # U+3000 is the last kind of space


class _Strict(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Rules(_Strict):
    single_root: bool = False
    connected: bool = False  # every word can be reached from the root, so every word has a head
    acyclic: bool = False
    single_head: bool = False
    one_arc_per_pair: bool = False


TREE_RULES = Rules(single_root=True, connected=True, acyclic=True, single_head=True, one_arc_per_pair=True)


class Label(_Strict):
    name: str
    definition: str = ""
    examples: tuple[str, ...] = ()
    group: str = ""

    @field_validator("name")
    @classmethod
    def _fits_a_file(cls, name: str) -> str:
        if not is_writable_label(name):
            raise ValueError("a label needs a name, with no space and no “|” in it")
        return name


class Guideline(_Strict):
    name: str
    description: str = ""
    root_label: str = "root"  # empty if tops may take any label
    subtypes: bool = False  # whether `label:anything` or `label@anything` is allowed for each label
    senses: bool = False  # whether predicates have senses
    rules: Rules = Rules()
    labels: tuple[Label, ...] = ()
    constraints: tuple[Constraint, ...] = ()

    @field_validator("labels")
    @classmethod
    def _unique(cls, labels: tuple[Label, ...]) -> tuple[Label, ...]:
        for name, count in Counter(label.name for label in labels).items():
            if count > 1:
                raise ValueError(f"the label {name} is listed {count} times")
        return labels

    @model_validator(mode="after")
    def _constraints_fit(self) -> Self:
        for (kind, label), count in Counter(constraint.key for constraint in self.constraints).items():
            if count > 1:
                raise ValueError(f"the constraint {kind} on {label} is listed {count} times")
        for constraint in self.constraints:
            if constraint.state == "confirmed" and not self.allows(constraint.label):
                raise ValueError(f"a confirmed constraint is about {constraint.label}, which is not a label")
        return self

    @cached_property
    def names(self) -> frozenset[str]:
        return frozenset(label.name for label in self.labels) | ({self.root_label} - {""})

    def allows(self, label: str) -> bool:
        return label in self.names or (
            self.subtypes and is_writable_label(label) and without_subtype(label) in self.names
        )

    def changed(self, **fields: object) -> "Guideline":
        return Guideline.model_validate(self.model_dump() | fields)

    def with_labels(self, names: Sequence[str], definition: str = "") -> "Guideline":
        """A copy that also allows these labels."""
        new = [Label(name=name, definition=definition) for name in dict.fromkeys(names) if not self.allows(name)]
        return self.changed(labels=[*self.labels, *new]) if new else self

    def with_induced_constraints(self, parallel: Sequence[Pair]) -> "Guideline":
        return self.changed(constraints=induce(parallel, self.constraints))

    def with_constraint(self, constraint: Constraint) -> "Guideline":
        """In place of the one of its kind and label, if there is one."""
        by_key = {one.key: one for one in (*self.constraints, constraint)}
        return self.changed(constraints=list(by_key.values()))

    def for_layer(self, layer: Layer) -> "Guideline":
        """HEAD and DEPREL can hold nothing but a tree, which has several roots only if the guideline says so."""
        single_root = self.rules.single_root or "single_root" not in self.rules.model_fields_set
        rules = TREE_RULES.model_dump() | {"single_root": single_root}
        return self.changed(rules=rules, senses=False) if layer == "tree" else self


@lru_cache(4096)  # asked for every arc that is read
def is_writable_label(label: str) -> bool:
    return bool(label) and not any(letter in NOT_IN_LABELS for letter in label)


@lru_cache(4096)
def without_subtype(label: str) -> str:
    return re.split(f"[{SUBTYPE_MARKS}]", label, maxsplit=1)[0]


def guideline_of_labels(name: str, graphs: Iterable[Graph]) -> Guideline:
    """With the labels that they use, and no rules."""
    uses = Counter((arc.label, arc.head == ROOT) for graph in graphs for arc in graph)
    counts = {label: uses[label, True] + uses[label, False] for label, _ in uses}
    root_labels = [label for label, is_top in uses if is_top]
    return Guideline(
        name=name,
        root_label=root_labels[0] if len(root_labels) == 1 and not uses[root_labels[0], False] else "",
        subtypes=any(":" in label for label in counts),
        labels=tuple(Label(name=label) for label, _ in Counter(counts).most_common()),
    )


def induce_guideline(parallel: Sequence[Pair]) -> Guideline:
    """The labels that a parallel set uses, and every rule that none of its graphs breaks."""
    graphs = [pair.target for pair in parallel]
    return guideline_of_labels("Induced from the parallel set", graphs).changed(
        senses=any(graph.senses for graph in graphs),
        rules=Rules(
            single_root=all(sum(arc.head == ROOT for arc in graph) == 1 for graph in graphs),
            connected=all(p.target.reachable(ROOT).issuperset(range(1, len(p.sentence.words) + 1)) for p in parallel),
            acyclic=not any(graph.arcs_on_cycles() for graph in graphs),
            single_head=all(len({arc.dependent for arc in graph}) == len(graph) for graph in graphs),
            one_arc_per_pair=all(len({arc[:2] for arc in graph}) == len(graph) for graph in graphs),
        ),
    )
