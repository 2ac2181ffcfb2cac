"""Reads a file of rules, checks its labels against a guideline, and counts what the rules do in a conversion."""

import io
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from g2g_core.formats.blocks import opened, text_lines
from g2g_core.graphs.errors import Fault, InputError
from g2g_core.graphs.graph import Graph
from g2g_core.graphs.guideline import Guideline, without_subtype
from g2g_core.graphs.pair import Pair
from g2g_core.patterns.commands import SetSense
from g2g_core.patterns.rule_set import Obstacle, RuleSet
from g2g_core.patterns.rules import Rule, parse_rules

_PLACES_TOLD = 20


def load_rules(path: Path) -> list[Rule]:
    """Its word lists are looked for beside it."""

    def read(file: Path) -> str:
        with opened(file) as data:
            return "\n".join(text_lines(data, str(file)))

    return parse_rules(read(path), str(path), lambda name: read(path.parent / name))


def rules_from_data(data: bytes, name: str) -> list[Rule]:
    return parse_rules("\n".join(text_lines(io.BytesIO(data), name)), name)


def check_labels(rules: Iterable[Rule], guideline: Guideline, origin: str) -> list[str]:
    """A rule that gives a label which the guideline lacks is refused. One that looks for such a label gets a note."""
    faults, notes = {}, {}
    known = set(map(without_subtype, guideline.names))
    for rule in rules:
        if rule.is_on and not guideline.senses and any(isinstance(one, SetSense) for one in rule.commands):
            cause = f"the rule {rule.name} sets a sense, but the guideline has no senses."
            faults[rule.name, ""] = Fault(origin, rule.first_line, cause)
        for mention in rule.mentions if rule.is_on else ():
            if not guideline.allows(label := mention.label) and label not in known:
                if mention.is_made:
                    cause = f"the rule {rule.name} gives the label {label}, which is not in the guideline."
                    faults[rule.name, label] = Fault(origin, rule.line_of(mention), cause)
                else:
                    notes[rule.name, label] = (
                        f"The rule {rule.name} looks for the label {label}, which is not in the guideline. "
                        f"For an arc of the source, write -[source:{label}]->."
                    )
    if faults:
        raise InputError(list(faults.values()))
    return list(notes.values())


def describe_obstacle(pair: Pair, obstacle: Obstacle) -> str:
    words = " … ".join(pair.sentence.word(word).form for word in obstacle.words)
    return f"At “{words}”. {obstacle.reason}" if words else obstacle.reason


def tell_places(places: Sequence[str], total: int) -> list[str]:
    shown = [f"  {place}" for place in places[:_PLACES_TOLD]]
    return shown + [f"  … and {total - len(shown):,} more"] * (total > len(shown))


class Tally:
    """Runs rules on graphs as they pass, and then says what they did."""

    def __init__(self, rules: Sequence[Rule], guideline: Guideline) -> None:
        self._rules = RuleSet(rules, guideline)
        self._made, self._removed = Counter[str](), Counter[str]()
        self._places: list[str] = []
        self._left_out = 0

    def apply(self, pair: Pair) -> Graph:
        ruled = self._rules.apply(pair)
        self._made.update(ruled.arcs().values())
        self._removed.update(ruled.removals().values())
        self._left_out += len(ruled.obstacles)
        for obstacle in ruled.obstacles if len(self._places) < _PLACES_TOLD else ():
            name = pair.sentence.id or f"{pair.sentence.file}, line {pair.sentence.line}"
            self._places.append(f"{name}, rule {obstacle.rule}. {describe_obstacle(pair, obstacle)}")
        return ruled.graph

    def lines(self) -> list[str]:
        lines = [
            f"Rule {rule.name}: arcs made {self._made[rule.name]:,}, deleted {self._removed[rule.name]:,}."
            for rule in self._rules.rules
        ]
        if self._left_out:
            lines += [f"Places that a rule left as they were: {self._left_out:,}."]
        return lines + tell_places(self._places, self._left_out)
