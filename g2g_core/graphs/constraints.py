"""What a label almost never does. Decoding obeys these constraints; people may overrule them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, NonNegativeInt, model_validator

from g2g_core.graphs.graph import ROOT, Arc
from g2g_core.graphs.pair import Pair

Kind = Literal["once", "sole", "head_pos", "dependent_pos"]
State = Literal["induced", "confirmed", "dropped"]
Key = tuple[Kind, str]  # with a label
POS_KINDS = ("head_pos", "dependent_pos")

_LEAST_CASES = 30
_MOST_EXCEPTIONS = 0.002  # as a share of the cases
_MOST_UNSEEN = 0.005  # the chance that the next arc joins a part of speech that none has joined yet


class Constraint(BaseModel):
    """`once`: a head has the label at most once. `sole`: a word with the label has no second head.

    `head_pos`, `dependent_pos`: that end of an arc with the label has one of the parts of speech `pos`.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    kind: Kind
    label: str
    pos: tuple[str, ...] = ()
    state: State = "confirmed"  # a lead's choice, confirmed or dropped, outlives every later induction
    cases: NonNegativeInt = 0  # the places in the parallel set to which it applies
    exceptions: NonNegativeInt = 0  # those of them that break it

    @model_validator(mode="after")
    def _has_pos_if_needed(self) -> Self:
        if bool(self.pos) != (self.kind in POS_KINDS):
            needs = "takes no" if self.pos else "needs at least one"
            raise ValueError(f"the constraint {self.kind} on {self.label} {needs} part of speech")
        return self

    @property
    def key(self) -> Key:
        return self.kind, self.label

    @property
    def statement(self) -> str:
        pos = " or ".join(self.pos)
        return {
            "once": f"A head has at most one {self.label}.",
            "sole": f"A word that is {self.label} has no second head.",
            "head_pos": f"The head of {self.label} is {pos}.",
            "dependent_pos": f"A word that is {self.label} is {pos}.",
        }[self.kind]


class Breach(NamedTuple):
    constraint: Constraint
    arcs: tuple[Arc, ...]  # that cannot all stay; the first has the constraint's label


def breaches(pair: Pair, constraints: Iterable[Constraint]) -> list[Breach]:
    """Where the target graph breaks a constraint that is not dropped."""
    return Checker(constraints).breaches(pair)


class Checker:
    """For many graphs under the same constraints."""

    def __init__(self, constraints: Iterable[Constraint]) -> None:
        self._by_label: dict[str, list[Constraint]] = {}
        for constraint in constraints:
            if constraint.state != "dropped":
                self._by_label.setdefault(constraint.label, []).append(constraint)

    def breaches(self, pair: Pair) -> list[Breach]:
        found = []
        arcs = pair.target.arcs
        heads, uses = Counter(arc.dependent for arc in arcs), Counter((arc.head, arc.label) for arc in arcs)
        for arc in arcs:
            for constraint in self._by_label.get(arc.label, ()):
                if constraint.kind == "once":
                    if uses.pop((arc.head, arc.label), 0) > 1:
                        same = (other for other in arcs if other.head == arc.head and other.label == arc.label)
                        found.append(Breach(constraint, tuple(same)))
                elif constraint.kind == "sole":
                    if heads[arc.dependent] > 1:
                        others = (other for other in arcs if other.dependent == arc.dependent and other != arc)
                        found.append(Breach(constraint, (arc, *others)))
                elif (pos := _pos(pair, arc, constraint.kind)) and pos not in constraint.pos:
                    found.append(Breach(constraint, (arc,)))
        return found


def _pos(pair: Pair, arc: Arc, kind: Kind) -> str:
    """Empty for the root, and for a word with no tag."""
    node = arc.head if kind == "head_pos" else arc.dependent
    return "" if node == ROOT or (pos := pair.sentence.word(node).pos) == "_" else pos


def induce(parallel: Sequence[Pair], chosen: Iterable[Constraint] = ()) -> tuple[Constraint, ...]:
    """Those of `chosen` that a lead has decided on, and all others that the parallel set bears out, with counts."""
    seen = _outcomes(parallel)
    several_heads = any(outcomes["broken"] for (kind, _), outcomes in seen.items() if kind == "sole")
    found = {key: one for key in seen if (several_heads or key[0] != "sole") and (one := _borne_out(key, seen[key]))}
    copied = _copied_labels(parallel)
    found = {key: one for key, one in found.items() if one.label not in copied}
    found |= {one.key: _counted(one, seen[one.key]) for one in chosen if one.state != "induced"}
    return tuple(sorted(found.values(), key=lambda one: (one.label, one.kind)))


def recounted(constraints: Iterable[Constraint], parallel: Sequence[Pair]) -> list[Constraint]:
    """The same constraints, by label, with their cases and exceptions in these sentences."""
    seen = _outcomes(parallel)
    return sorted((_counted(one, seen[one.key]) for one in constraints), key=lambda one: (one.label, one.kind))


def _outcomes(parallel: Sequence[Pair]) -> defaultdict[Key, Counter[str]]:
    seen = defaultdict[Key, Counter[str]](Counter)
    for pair in parallel:
        for key, outcome in _cases(pair):
            seen[key][outcome] += 1
    return seen


def _copied_labels(parallel: Sequence[Pair]) -> set[str]:
    """Those that repeat the source's. A breach of theirs is nearly always a true exception that the source has too."""
    total, copied = Counter[str](), Counter[str]()
    for pair in parallel:
        source = {(arc.dependent, arc.label.partition(":")[0]) for arc in pair.source}
        total.update(arc.label for arc in pair.target)
        copied.update(arc.label for arc in pair.target if (arc.dependent, arc.label.partition(":")[0]) in source)
    return {label for label, count in copied.items() if count > total[label] / 2}


def _cases(pair: Pair) -> Iterator[tuple[Key, str]]:
    """Each place that a constraint could be about, with "kept", "broken" or a part of speech."""
    arcs = [arc for arc in pair.target if arc.head != ROOT]
    heads = Counter(arc.dependent for arc in pair.target)
    for (head, label), count in Counter((arc.head, arc.label) for arc in arcs).items():
        # Where only some words are known, another may have the label too.
        if count > 1 or pair.known is None or head in pair.known_heads:
            yield ("once", label), "broken" if count > 1 else "kept"
    for arc in arcs:
        if heads[arc.dependent] > 1 or pair.known is None or arc.dependent in pair.known:
            yield ("sole", arc.label), "broken" if heads[arc.dependent] > 1 else "kept"
        ends: tuple[Kind, ...] = ("head_pos", "dependent_pos")
        yield from (((kind, arc.label), pos) for kind in ends if (pos := _pos(pair, arc, kind)))


def _borne_out(key: Key, outcomes: Counter[str]) -> Constraint | None:
    (kind, label), cases = key, outcomes.total()
    if kind in POS_KINDS:
        # Good and Turing: new values turn up about as often as values that were seen just once.
        holds = 1 + sum(count == 1 for count in outcomes.values()) <= _MOST_UNSEEN * cases
    else:
        holds = cases >= _LEAST_CASES and outcomes["broken"] <= _MOST_EXCEPTIONS * cases
    pos = tuple(sorted(outcomes)) if kind in POS_KINDS else ()
    return _counted(Constraint(kind=kind, label=label, pos=pos, state="induced"), outcomes) if holds else None


def _counted(constraint: Constraint, outcomes: Counter[str]) -> Constraint:
    kept = sum(outcomes[outcome] for outcome in constraint.pos or ["kept"])
    return constraint.model_copy(update={"cases": outcomes.total(), "exceptions": outcomes.total() - kept})
