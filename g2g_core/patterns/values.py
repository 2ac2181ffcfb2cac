"""Parse the values in patterns and commands: texts, regular expressions, labels, and columns of word lists."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from g2g_core.patterns.clauses import (
    LABEL_PARTS,
    Column,
    Expression,
    Feature,
    Parts,
    Values,
)
from g2g_core.patterns.scanner import Scanner
from g2g_core.patterns.word_lists import WordList, spellings

NAME = r"[^\W\d]\w*"
STRING = r'"(?:[^"\\\n]|\\.)*"'
_LETTER = r'(?:(?!->|-\[)[^\s{}\[\];,|=<>^!*"%])'
FEATURE = rf"{_LETTER}+(?:\[\w+\])?"
TERM = rf"({NAME})\.(\w+(?:\[\w+\])?)(?!(?!\+){_LETTER})"
NUMBERED = rf"{NAME}\.[0-9]+(?!{_LETTER})"  # a sense such as tell.01, which only looks like a term
LABEL = rf"{_LETTER}+"
WORD = rf"(?:{_LETTER}|!)(?:(?!/\w+=)(?:{_LETTER}|[=!]))*"  # it ends before Grew's /upos=ADV
ENHANCED = r"E:(?=[^\s\]|,;}])"  # Grew's mark on the label of an enhanced arc
_STR_OPERATORS = {r"\|": "|", r"\(": "(", r"\)": ")"}
_ONLY_IN_ARROWS = "Write it alone or among labels in an arrow, as in -[E:nsubj]->."
_IN_CURLY_QUOTES = r"“([^”\n\]]+)”"
_IN_SLASHES = r"/(?![\s\],|])((?:[^/\\\n]|\\.)+)/(i?)(?=[\s\],|;}])"


def _unescaped(text: str) -> str:
    """What stands between quotes, as Grew reads it: a backslash escapes only a quote or another backslash."""
    return re.sub(r'\\([\\"])', r"\1", text)


def _as_python(text: str) -> str:
    r"""A regular expression with \|, \( or \) is in the syntax of OCaml's Str, as in Grew. Others stay as they are.

    In that syntax, | ( ) { } with no backslash are plain signs, and so is a backslash in a set.
    """
    parts = re.findall(r"\[\^?\]?[^\]]*\]|\\.|.", text)
    if not any(part in _STR_OPERATORS for part in parts):
        return text

    def translated(part: str) -> str:
        if part.startswith("[") and len(part) > 1:
            return "[" + re.sub(r"[\\\[]", r"\\\g<0>", part[1:])
        if part.startswith("\\") and len(part) > 1:
            return _STR_OPERATORS.get(part) or (part if part[1] in "b123456789" else re.escape(part[1]))
        return "\\" + part if part in "|(){}" else part

    return "".join(map(translated, parts))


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
    in_rule: bool  # there an unknown `name.column` is an error; a search takes it for a text
    mentions: list[Mention] = field(default_factory=list)
    label_expressions: list[Expression] = field(default_factory=list)

    def text(self, bare: str, *, is_label: bool = False, is_made: bool = False) -> str:
        scanner, start = self.scanner, self.scanner.start
        if found := scanner.take(STRING):
            text = _unescaped(found[0][1:-1])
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
        if term[1] not in self.lists and self.scanner.peek(NUMBERED):
            return None
        if term[1] not in self.lists:
            raise self.scanner.error(f'there is no word list {term[1]}. For the text itself, write "{term[0]}".')
        if (cells := self.lists[term[1]].columns.get(term[2])) is None:
            raise self.scanner.error(f"the word list {term[1]} has no column {term[2]}.")
        self.scanner.end = term.end()
        if is_label:
            self.mentions += [Mention(text, start, start + len(text), is_made, True) for text, start in cells]
        return Column(self.lists[term[1]], term[2])

    def values(self, bare: str, *, negated: bool, is_label: bool = False, enhanced: set[str] | None = None) -> Values:
        """Parse `a|b|…`. In an arrow, the labels that are only given as E:label are added to `enhanced`."""
        if self.scanner.skip("*"):
            return Values(negated=not negated)
        texts, marked, expressions = set[str](), set[str](), []
        while True:
            if (bare == LABEL or is_label) and self.scanner.peek(f'(re"|/)?{ENHANCED}'):
                if enhanced is None or negated or not self.scanner.take(ENHANCED):
                    raise self.scanner.unsupported("“E:” in this place", _ONLY_IN_ARROWS)
                marked |= spellings(self.text(bare, is_label=is_label))
            elif expression := self._expression():
                expressions.append(expression)
            else:
                texts |= spellings(self.text(bare, is_label=is_label))
            # In Case=Nom|Number=Sing, as copied from FEATS, the bar begins another feature.
            if (bare == WORD and self.scanner.peek(r"\|[A-Z]\w+(\[\w+\])?=")) or not self.scanner.skip("|"):
                self.label_expressions += expressions if is_label else []
                unmarked = Values(frozenset(texts), tuple(expressions), negated)
                if enhanced is not None:
                    enhanced.update(label for label in marked if not unmarked.accepts(label))
                return unmarked._replace(texts=frozenset(texts | marked))

    def _expression(self) -> Expression | None:
        start = self.scanner.start
        if found := self.scanner.take(f"re{STRING}"):
            text = _as_python(_unescaped(found[0][3:-1]))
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

    def labels(self, *, in_target: bool, enhanced: set[str] | None = None) -> Values | Parts:
        """What stands between an arrow's brackets."""
        scanner = self.scanner
        if not scanner.peek(r"!|\w+\s*(=|<>)"):
            return self.values(LABEL, negated=bool(scanner.skip("^")), is_label=in_target, enhanced=enhanced)
        features: list[Feature] = []
        while not features or scanner.skip(","):
            absent, part = scanner.skip("!"), self.label_part()
            if not absent and self.in_rule and scanner.peek(rf"(=|<>)\s*{TERM}"):
                raise scanner.unsupported("a comparison inside an arrow", "Name the arc, and write it as e.1 = f.1.")
            negated = not absent and scanner.expect("=", "<>") == "<>"
            values = None if absent else self.values(LABEL, negated=negated, is_label=in_target and part == "1")
            features.append(Feature(part, values))
        return Parts(tuple(features))
