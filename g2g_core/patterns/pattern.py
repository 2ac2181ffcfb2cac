"""Parse a pattern: Grew's requests, with `source:` to reach the source layer. See docs/search.md."""

import operator
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from g2g_core.patterns.clauses import (
    COLUMNS,
    LABEL_PARTS,
    Clauses,
    Column,
    Comparison,
    Distance,
    Dominance,
    Edge,
    Expression,
    Feature,
    LabelTest,
    OpenEdge,
    Order,
    Parts,
    Term,
    Values,
)
from g2g_core.patterns.scanner import Scanner
from g2g_core.patterns.word_lists import WordList, read_word_lists, spellings

NAME = r"[^\W\d]\w*"
STRING = r'"(?:[^"\\\n]|\\.)*"'
_LETTER = r'(?:(?!->|-\[)[^\s{}\[\];,|=<>^!*"%])'
FEATURE = rf"{_LETTER}+(?:\[\w+\])?"
TERM = rf"({NAME})\.(\w+(?:\[\w+\])?)(?!(?!\+){_LETTER})"
LABEL = rf"{_LETTER}+"
WORD = rf"(?:{_LETTER}|!)(?:{_LETTER}|[=!])*"
_IN_CURLY_QUOTES = r"“([^”\n\]]+)”"
_IN_SLASHES = r"/(?![\s\],|])((?:[^/\\\n]|\\.)+)/(i?)(?=[\s\],|;}])"
MOST_NODES = 8
_MOST_CLAUSES = 200
_BLOCKS = ("pattern", "with", "without")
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


class Mention(NamedTuple):
    """A target label that the text names, and where. Renaming a label rewrites these places."""

    label: str
    start: int
    end: int
    is_made: bool = False  # by a command
    in_list: bool = False


@dataclass
class ValueReader:
    """Parses the values of patterns and commands: texts, regular expressions, labels, and columns of lexicons."""

    scanner: Scanner
    lists: Mapping[str, WordList]
    in_rule: bool  # a rule is kept and may come from Grew, so it is refused where a search is given its plain sense
    mentions: list[Mention] = field(default_factory=list)
    label_expressions: list[Expression] = field(default_factory=list)

    def text(self, bare: str, *, is_label: bool = False, is_made: bool = False) -> str:
        scanner, start = self.scanner, self.scanner.start
        if found := scanner.take(STRING):
            text = re.sub(r"\\(.)", r"\1", found[0][1:-1])
        elif scanner.peek('(?:re)?"'):
            raise scanner.unexpected("a value" if scanner.peek(f"re{STRING}") else "a closing quote")
        elif found := scanner.take(_IN_CURLY_QUOTES):
            text = found[1]
        else:
            text = scanner.need(bare, 'a value (signs go in quotes, as in form=",")')
        if is_label:
            self.mentions.append(Mention(text, start, scanner.end, is_made))
        return text

    def column(self, *, is_label: bool = False, is_made: bool = False) -> Column | None:
        if not (term := self.scanner.peek(TERM)) or not (self.in_rule or term[1] in self.lists):
            return None
        if term[1] not in self.lists:
            raise self.scanner.error(f'there is no word list {term[1]}. For the text itself, write "{term[0]}".')
        if (cells := self.lists[term[1]].columns.get(term[2])) is None:
            raise self.scanner.error(f"the word list {term[1]} has no column {term[2]}.")
        self.scanner.end = term.end()
        if is_label:
            self.mentions += [Mention(text, start, start + len(text), is_made, True) for text, start in cells]
        return Column(self.lists[term[1]], term[2])

    def values(self, bare: str, *, negated: bool, is_label: bool = False) -> Values:
        if self.scanner.skip("*"):
            return Values(negated=not negated)
        texts, expressions = set(), []
        while True:
            if expression := self._expression():
                expressions.append(expression)
            else:
                texts |= spellings(self.text(bare, is_label=is_label))
            # In Case=Nom|Number=Sing, as copied from FEATS, the bar begins another feature.
            if (bare == WORD and self.scanner.peek(r"\|[A-Z]\w+(\[\w+\])?=")) or not self.scanner.skip("|"):
                self.label_expressions += expressions if is_label else []
                return Values(frozenset(texts), tuple(expressions), negated)

    def _expression(self) -> Expression | None:
        start = self.scanner.start
        if found := self.scanner.take(f"re{STRING}"):
            text = found[0][3:-1]
            if self.in_rule and (odd := {r"\|", r"\(", r"\)"} & set(re.findall(r"\\.", text))):
                advice = "Write Python's syntax, such as (a|b), and [(] for the sign itself."
                raise self.scanner.unsupported(f"“{min(odd)}” in a regular expression", advice, start)
        elif found := self.scanner.take(_IN_SLASHES):
            text = "(?i)" * len(found[2]) + found[1]
        else:
            return None
        try:
            return Expression(text)
        except ValueError as error:
            raise self.scanner.unexpected(f"a regular expression ({error})", start) from error

    def label_part(self) -> str:
        start = self.scanner.start
        if (part := self.scanner.need(r"\w+", "1, 2 or deep")) not in LABEL_PARTS:
            raise self.scanner.unsupported(f"“{part}” as a part of a label", "The parts are 1:2@deep.", start)
        return part

    def labels(self, *, in_target: bool) -> Values | Parts:
        """What stands between an arrow's brackets."""
        scanner = self.scanner
        if not scanner.peek(r"!|\w+\s*(=|<>)"):
            return self.values(LABEL, negated=bool(scanner.skip("^")), is_label=in_target)
        features: list[Feature] = []
        while not features or scanner.skip(","):
            absent, part = scanner.skip("!"), self.label_part()
            if not absent and self.in_rule and scanner.peek(rf"(=|<>)\s*{TERM}"):
                raise scanner.unsupported("a comparison inside an arrow", "Name the arc, and write it as e.1 = f.1.")
            negated = not absent and scanner.expect("=", "<>") == "<>"
            values = None if absent else self.values(LABEL, negated=negated, is_label=in_target and part == "1")
            features.append(Feature(part, values))
        return Parts(tuple(features))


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
            block = pattern.wanted if keyword == "pattern" else Clauses()
            if keyword != "pattern":
                (pattern.required if keyword == "with" else pattern.unwanted).append(block)
            scanner.expect("{")
            while not scanner.skip("}"):
                self._clause(block)
                scanner.skip(";")
        if other := scanner.peek(r"(global|meta)\b"):
            raise scanner.unsupported(f"“{other[0]}”")
        if scanner.start == start:
            scanner.expect("pattern")
        self._resolve(pattern)
        for block in (pattern.wanted, *pattern.unwanted, *pattern.required):
            if not pattern.wanted.nodes or len(pattern.wanted.nodes | block.nodes) > MOST_NODES:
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
            elif term.name not in pattern.wanted.nodes | block.nodes:
                raise self._scanner.error(f"the pattern has no word or arc {term.name}.", start)
        for block, term, values, mentions in self._tests:
            if edge := edges(block).get(term.name):
                block.conditions.append(LabelTest(term, values))
                if not edge.in_source and term.feature in ("label", "1"):
                    self._values.mentions += mentions
                    self._values.label_expressions += values.expressions if values else ()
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
            edge = edge._replace(in_source=in_source, labels=self._values.labels(in_target=not in_source))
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
        scanner, apart, joined = self._scanner, [], []
        joined_until = 0
        while not scanner.skip("]"):
            absent, name = (
                scanner.skip("!"),
                self._feature_name(scanner.need(FEATURE, "a feature, such as upos, or “]”")),
            )
            sign = "" if absent else scanner.skip("=", "<>")
            listed = scanner.peek(r"\w+(,\w+)+(?=\s*[,|\]])") if sign == "=" and name not in COLUMNS else None
            values = _wanted(self._values, block, Term(node, name), sign) if sign else None if absent else Values()
            apart.append(Feature(name, values))
            if listed:
                joined.append(Feature(name, Values(frozenset({listed[0]}), negated=False)))
                joined_until = listed.end()
            elif scanner.end > joined_until:
                joined.append(apart[-1])
            scanner.skip(",", "|")
        return [apart, joined] if joined_until else [apart]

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
        elif order := scanner.peek("(?!<>)[<>]=?"):
            raise scanner.unsupported(f"“{order[0]}” between features")
        else:
            sign = scanner.expect("=", "<>")
            if (other := scanner.peek(TERM)) and other[1] not in self._values.lists:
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
