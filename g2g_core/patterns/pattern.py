"""Parse a pattern: Grew's requests, with `source:` to reach the source layer. See docs/search.md."""

import operator
import re
from dataclasses import replace
from itertools import chain, islice, product
from typing import NamedTuple

from g2g_core.graphs.senses import SENSE
from g2g_core.patterns.clauses import (
    COLUMNS,
    LABEL_PARTS,
    META,
    NUMBER,
    Clauses,
    Comparison,
    Distance,
    Dominance,
    Edge,
    Feature,
    NumberTest,
    OpenEdge,
    Order,
    Structure,
    Term,
    Values,
    ValueTest,
)
from g2g_core.patterns.scanner import Scanner
from g2g_core.patterns.values import FEATURE, NAME, NUMBERED, STRING, TERM, WORD, Mention, ValueReader
from g2g_core.patterns.word_lists import read_word_lists

MOST_NODES = 8
_MOST_CLAUSES = 200
_MOST_READINGS = 64  # of one […]
_BLOCKS = ("pattern", "with", "without", "global")
_COMPARE = {
    "=": operator.eq,
    "<>": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_OLD_NAMES = {"phon": "form", "cat": "upos", "pos": "xpos"}


def quoted(text: str) -> str:
    """The text as a pattern must spell it."""
    return text if re.fullmatch(r"\w+", text) else '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


class Pattern(NamedTuple):
    wanted: Clauses
    unwanted: list[Clauses]
    required: list[Clauses]  # `with`


def parse_pattern(text: str) -> Pattern:
    scanner, ahead = Scanner(text, "Pattern"), Scanner(text, "Pattern")
    ahead.take(rf"(?:{STRING}|%.*|(?!#BEGIN)[\s\S])*")
    pattern = PatternReader(ValueReader(scanner, read_word_lists(ahead), in_rule=False)).pattern()
    read_word_lists(scanner)
    if not scanner.is_done:
        scanner.expect(*_BLOCKS)
    return pattern


class _Use(NamedTuple):
    """A use of a name. It is checked at the end, since the name may be declared further down."""

    block: Clauses
    term: Term
    start: int


class PatternReader:
    def __init__(self, values: ValueReader) -> None:
        self._values, self._scanner = values, values.scanner
        self._uses: list[_Use] = []
        self._node_uses: list[tuple[Clauses, str, int]] = []
        self._tests: list[tuple[Clauses, Term, Values | None, list[Mention]]] = []

    def pattern(self) -> Pattern:
        scanner, start, pattern = self._scanner, self._scanner.start, Pattern(Clauses(), [], [])
        while keyword := scanner.skip(*_BLOCKS):
            block = pattern.wanted if keyword in ("pattern", "global") else Clauses()
            if block is not pattern.wanted:
                (pattern.required if keyword == "with" else pattern.unwanted).append(block)
            scanner.expect("{")
            while not scanner.skip("}"):
                (self._global_clause if keyword == "global" else self._clause)(block)
                scanner.skip(";")
        if scanner.start == start:
            scanner.expect("pattern")
        self._resolve(pattern)
        for block in (pattern.wanted, *pattern.unwanted, *pattern.required):
            if (
                not (pattern.wanted.nodes or pattern.wanted.conditions)
                or len(pattern.wanted.nodes | block.nodes) > MOST_NODES
            ):
                raise scanner.error(f"a pattern needs between 1 and {MOST_NODES} nodes.", start)
            if len(block.edges) > _MOST_CLAUSES:
                raise scanner.error(f"a pattern has at most {_MOST_CLAUSES} arcs.", start)
        return pattern

    def _resolve(self, pattern: Pattern) -> None:
        """Check the names and place the tests, now that it is known which names are nodes and which are arcs."""

        def edges(block: Clauses) -> dict[str, Edge]:
            return pattern.wanted.named_edges | block.named_edges

        for block, name, start in self._node_uses:
            if name in edges(block):
                raise self._scanner.unsupported(f"the arc {name} in the place of a word", "Use its two ends.", start)
        for block, term, start in self._uses:
            if term.name in edges(block):
                if term.feature not in ("label", *LABEL_PARTS):
                    raise self._scanner.unsupported(
                        f"“{term.feature}” of an arc", "It has label, 1, 2 and deep.", start
                    )
            elif term.name not in (*pattern.wanted.nodes, *block.nodes, META):
                raise self._scanner.error(f"the pattern has no word or arc {term.name}.", start)
        for block, term, values, mentions in self._tests:
            if edge := edges(block).get(term.name):
                block.conditions.append(ValueTest(term, values))
                if not edge.in_source and term.feature in ("label", "1"):
                    self._values.mentions += mentions
                    self._values.label_expressions += values.expressions if values else ()
            elif term.name not in pattern.wanted.nodes | block.nodes:
                block.conditions.append(ValueTest(term, values))
            else:
                block.nodes.setdefault(term.name, []).append(Feature(term.feature, values))

    def _name(self) -> str:
        name = self._scanner.need(NAME, "a node's name, such as X")
        if self._scanner.peek(r"\$"):
            raise self._scanner.unsupported(f"“{name}$”", "Two names never stand for the same word.")
        return name

    def _node(self, block: Clauses) -> str:
        start, name = self._scanner.start, self._name()
        block.nodes.setdefault(name, [])
        self._node_uses.append((block, name, start))
        return name

    def _global_clause(self, block: Clauses) -> None:
        """`is_tree` and its like, or a test on the sentence's metadata."""
        scanner = self._scanner
        if shape := scanner.take(r"is_(not_)?(cyclic|forest|tree|projective)\b"):
            block.conditions.append(Structure(shape[2], not shape[1]))
            return
        if other := scanner.peek(r"is_\w+\s*[;}]"):
            advice = "There are is_tree, is_forest, is_cyclic and is_projective, each also with is_not_."
            raise scanner.unsupported(f"“{other[0][:-1].strip()}”", advice)
        absent, _ = scanner.skip("!"), scanner.take(rf"{META}\.")
        term = Term(META, scanner.need(r"\w+", "is_tree, or a comment's key such as sent_id"))
        values = None if absent else self._values.values(WORD, negated=scanner.expect("=", "<>") == "<>")
        block.conditions.append(ValueTest(term, values))

    def _clause(self, block: Clauses) -> None:
        scanner = self._scanner
        if scanner.peek(rf"!|{TERM}"):
            self._comparison(block)
        elif measure := scanner.take(r"(length|delta)\s*\("):
            self._distance(block, signed=measure[1] == "delta")
        elif named := scanner.take(rf"({NAME})\s*:"):
            if named[1] in block.named_edges:
                raise scanner.error(f"two arcs are named {named[1]}.", named.start())
            self._edge(block, self._node(block), named[1])
        elif scanner.skip("*"):
            self._edge(block, "*")
        else:
            self._about_node(block, self._node(block))

    def _about_node(self, block: Clauses, left: str) -> None:
        scanner = self._scanner
        if relation := scanner.peek("><|<>"):
            raise scanner.unsupported(f"“{relation[0]}” between two arcs")
        if scanner.skip("->>"):
            block.conditions.append(Dominance(left, self._node(block)))
        elif scanner.peek(r"->|-\["):
            self._edge(block, left)
        elif (mark := scanner.expect("[", "->", "-[", "<", "<<", ">", ">>")) == "[":
            self._features(block, left)
        else:
            right = self._node(block)
            first, second = (left, right) if "<" in mark else (right, left)
            block.orders.append(Order(first, second, adjacent=len(mark) == 1))

    def _edge(self, block: Clauses, head: str, name: str = "") -> None:
        scanner, edge = self._scanner, Edge(head, "", False, Values(), name)
        if scanner.expect("->", "-[") == "-[":
            layer = scanner.take("(source|target):")
            in_source = layer is not None and layer[1] == "source"
            labels = self._values.labels(in_target=not in_source, enhanced=(enhanced := set[str]()))
            edge = edge._replace(in_source=in_source, labels=labels, enhanced=frozenset(enhanced))
            scanner.expect("]->")
        edge = edge._replace(dependent="*" if head != "*" and not name and scanner.skip("*") else self._node(block))
        if "*" in edge[:2]:
            block.conditions.append(OpenEdge(edge))
        else:
            block.edges.append(edge)

    def _features(self, block: Clauses, node: str) -> None:
        start, lookups, choices = self._scanner.start, len(block.lookups), self._bracket(block, node)
        while self._scanner.take(r"\|\s*\["):
            choices += self._bracket(block, node)
            if len(block.lookups) > lookups:
                raise self._scanner.unsupported("a word list in […]|[…]", at=start)
        if len(choices) == 1:
            block.nodes[node] += choices[0]
        else:
            block.choices.append((node, choices))

    def _bracket(self, block: Clauses, node: str) -> list[list[Feature]]:
        """The readings of one […]. `PronType=Int,Rel` has two: one value as in FEATS, or a feature Rel."""
        scanner, apart, joined, fallbacks = self._scanner, [], [], []
        joined_until = 0
        while not scanner.skip("]"):
            absent, name = (
                scanner.skip("!"),
                self._feature_name(scanner.need(FEATURE, "a feature, such as upos, or “]”")),
            )
            sign = "" if absent else scanner.skip("=", "<>")
            listed = scanner.peek(r"\w+(,\w+)+(?=\s*[,|\]])") if sign == "=" and name not in COLUMNS else None
            values = _wanted(self._values, block, Term(node, name), sign) if sign else None if absent else Values()
            if sign == "=" and scanner.peek(r"/\w+\s*="):
                fallbacks.append(self._fallbacks(Feature(name, values)))
                scanner.skip(",")
                continue
            apart.append(Feature(name, values))
            if listed:
                joined.append(Feature(name, Values(frozenset({listed[0]}), negated=False)))
                joined_until = listed.end()
            elif scanner.end > joined_until:
                joined.append(apart[-1])
            scanner.skip(",", "|")
        readings = list(islice(product([apart, joined] if joined_until else [apart], *fallbacks), _MOST_READINGS + 1))
        if len(readings) > _MOST_READINGS:
            raise scanner.error("this node has too many features with “/”.")
        return [list(chain(*reading)) for reading in readings]

    def _fallbacks(self, first: Feature) -> list[list[Feature]]:
        """`ExtPos=ADV/upos=ADV` tests the first of these features that the word has. Gives one reading for each."""
        features = [first]
        while following := self._scanner.take(r"/(\w+)\s*="):
            features.append(Feature(self._feature_name(following[1]), self._values.values(WORD, negated=False)))
        return [[*(Feature(name, None) for name, _ in features[:at]), one] for at, one in enumerate(features)]

    def _feature_name(self, name: str) -> str:
        if self._values.in_rule and name in _OLD_NAMES:
            raise self._scanner.unsupported(f"“{name}”", f"Grew now calls it {_OLD_NAMES[name]}.", self._scanner.end)
        return name.lower() if name.isupper() and name.lower() in COLUMNS else name

    def _term(self, block: Clauses) -> Term:
        start = self._scanner.start
        name, feature = self._scanner.need(TERM, "a feature, such as X.lemma").split(".", 1)
        self._uses.append(_Use(block, term := Term(name, self._feature_name(feature)), start))
        return term

    def _comparison(self, block: Clauses) -> None:
        scanner = self._scanner
        absent, left = scanner.skip("!"), self._term(block)
        if absent:
            self._tests.append((block, left, None, []))
        elif left.feature == "__id__":
            sign = scanner.expect("<", ">")
            block.conditions.append(Distance(self._term(block).name, left.name, True, _COMPARE[sign], 0))
        elif bound := scanner.take(rf"([<>]=?)\s*({NUMBER})"):
            block.conditions.append(NumberTest(left, _COMPARE[bound[1]], float(bound[2])))
        elif order := scanner.peek("(?!<>)[<>]=?"):
            raise scanner.unsupported(f"“{order[0]}” between features")
        else:
            sign = scanner.expect("=", "<>")
            is_sense = left.feature == SENSE and scanner.peek(NUMBERED)
            if (other := scanner.peek(TERM)) and other[1] not in self._values.lists and not is_sense:
                block.conditions.append(Comparison(left, self._term(block), sign == "="))
            else:
                aside = replace(self._values, mentions=[], label_expressions=[])  # they may turn out to be labels
                self._tests.append((block, left, _wanted(aside, block, left, sign, is_label=True), aside.mentions))

    def _distance(self, block: Clauses, *, signed: bool) -> None:
        scanner = self._scanner
        first, _, second, _ = self._node(block), scanner.expect(","), self._node(block), scanner.expect(")")
        compare = _COMPARE[scanner.expect(*_COMPARE)]
        block.conditions.append(Distance(first, second, signed, compare, int(scanner.need(r"-?\d{1,9}", "a number"))))


def _wanted(reader: ValueReader, block: Clauses, term: Term, sign: str, *, is_label: bool = False) -> Values:
    if not (column := reader.column(is_label=is_label)):
        return reader.values(WORD, negated=sign == "<>", is_label=is_label)
    if sign == "=":
        block.lookups.append((term, column))
    return Values(column.texts, negated=sign == "<>")
