"""Reads the answers in a model's reply, among whatever else it says.

A reply is data. All that can come of it is arcs and senses for the words of a question that was asked, and counts of
its faults.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from g2g_core.graphs.graph import Arc, Graph, changed_nodes
from g2g_core.graphs.guideline import Guideline
from g2g_core.graphs.pair import Pair
from g2g_core.graphs.prediction import Answer
from g2g_core.graphs.senses import is_writable_sense
from g2g_core.graphs.validation import violations

Fault = Literal["malformed", "cut off", "impossible", "for no open question"]
_LONGEST_LABEL = 60
_MOST_UNKNOWN_LABELS = 50  # that are listed
_CODE = re.compile(r"(?<![\w-])([0-9]{1,10}-[a-z]{3})(?![\w-])")
_WORD = re.compile(r"(?<![^\s;,])([0-9]{1,9}) ?= ?")
_ARC = re.compile(rf"([0-9]{{1,9}}):(\S{{1,{_LONGEST_LABEL}}})")
_SENSE = re.compile(rf"(?<![^\s;,])([0-9]{{1,9}}) ?~ ?([^\s;,|]{{1,{_LONGEST_LABEL}}})(?![^\s;,])[;,]?")
_DECORATION = " \t`*|:"  # of Markdown's code, emphasis and tables


class Line(NamedTuple):
    code: str
    text: str  # after the code
    is_cut_off: bool


class Asked(NamedTuple):
    """What an answer is read against."""

    pair: Pair  # with the draft as its target
    words: tuple[int, ...]
    rename: Callable[[str], str]  # from the labels of the question to today's


@dataclass
class Reading:
    answers: dict[str, Answer] = field(default_factory=dict)  # by the question's code
    dropped: dict[str, Fault] = field(default_factory=dict)  # likewise
    unknown_labels: Counter[str] = field(default_factory=Counter)


def answer_lines(reply: str, *, is_whole: bool = False) -> Iterator[Line]:
    """Those that name a question. Unless the reply is known to be whole, its very last line may be cut off."""
    lines = reply.strip().splitlines()
    for number, line in enumerate(lines, 1):
        if found := _CODE.search(line):
            yield Line(found[1], line[found.end() :].strip(_DECORATION), number == len(lines) and not is_whole)


def read_answers(lines: list[Line], asked: Mapping[str, Asked], guideline: Guideline) -> Reading:
    """Of several usable answers to one question, the last counts."""
    reading = Reading()
    for code, text, is_cut_off in lines:
        found: Answer | Fault = "cut off" if is_cut_off else "for no open question"
        if code in asked and not is_cut_off:
            found = _answer(text, asked[code], guideline, reading.unknown_labels)
        if isinstance(found, Answer):
            reading.answers[code] = found
            reading.dropped.pop(code, None)
        elif code not in reading.answers:
            reading.dropped[code] = found
    return reading


def most_used(labels: Counter[str]) -> dict[str, int]:
    return dict(labels.most_common(_MOST_UNKNOWN_LABELS))


def _answer(text: str, asked: Asked, guideline: Guideline, unknown: Counter[str]) -> Answer | Fault:
    """A word with a label that the guideline lacks counts as undecided."""
    named = [(int(word), sense.rstrip(".")) for word, sense in _SENSE.findall(text)] if guideline.senses else []
    if (said := _parse(_SENSE.sub("", text).strip() or "ok" if named else text, guideline)) is None:
        return "malformed"
    draft, size = asked.pair.target, len(asked.pair.sentence.words)
    if len(dict(named)) < len(named) or not all(is_writable_sense(sense) for _, sense in named):
        return "malformed"
    if not all(0 < word <= size for word, _ in named):
        return "impossible"
    decided, unsure = dict[int, list[Arc]](), {word for word, sense in named if sense == "?"}
    senses = dict(draft.senses) | {word: "" if sense == "-" else sense for word, sense in named if sense != "?"}
    for word, heads in said.items():
        if not 0 < word <= size or any(
            head > size or (head == word and not senses.get(word)) for head, _ in heads or ()
        ):
            return "impossible"
        arcs = [Arc(head, word, new) for head, label in heads or () if (new := asked.rename(label))]
        unknown.update(lacking := [arc.label for arc in arcs if not guideline.allows(arc.label)])
        if heads is None or lacking:
            unsure.add(word)
        else:
            decided[word] = arcs
    kept = (arc for arc in draft if arc.dependent not in decided)
    graph = Graph.of([*kept, *(arc for arcs in decided.values() for arc in arcs)]).with_senses(senses)
    broken, before = ({one.rule for one in violations(asked.pair.with_target(g), guideline)} for g in (graph, draft))
    if broken - before:
        return "impossible"
    words = {*asked.words, *decided, *dict(named)} - unsure
    return Answer(graph, frozenset(words), frozenset(changed_nodes(draft, graph) - unsure), frozenset(unsure))


def _parse(text: str, guideline: Guideline) -> dict[int, list[tuple[int, str]] | None] | None:
    """Each named word's heads with their labels, or None where the model abstains. None if it has another form."""
    if text.rstrip(".").lower() == "ok":
        return {}
    before, *parts = _WORD.split(text)
    if before.strip() or not parts:
        return None
    said: dict[int, list[tuple[int, str]] | None] = {}
    for word, rest in zip(map(int, parts[::2]), parts[1::2], strict=True):
        arcs = [_ARC.fullmatch(token) for token in rest.split() if token.strip(";,")]
        if word in said:
            return None
        if (mark := rest.strip(" ;,.")) in ("?", "-"):
            said[word] = None if mark == "?" else []
        elif arcs and all(arcs):
            said[word] = [(int(arc[1]), _label(arc[2], guideline)) for arc in arcs if arc]
        else:
            return None
    return said


def _label(text: str, guideline: Guideline) -> str:
    """Without the punctuation after it, unless that is part of a label's name."""
    bare = text.rstrip(";,.") or text
    return next((text[:end] for end in range(len(text), len(bare), -1) if text[:end] in guideline.names), bare)
