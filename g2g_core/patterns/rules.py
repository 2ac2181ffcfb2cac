"""Rules, and files of them, in Grew's syntax. See docs/rules.md."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache

from g2g_core.graphs.errors import G2GError
from g2g_core.patterns.clauses import Expression
from g2g_core.patterns.commands import Command, CommandReader
from g2g_core.patterns.pattern import Pattern, PatternReader, quoted
from g2g_core.patterns.scanner import Scanner
from g2g_core.patterns.values import NAME, STRING, Mention, ValueReader
from g2g_core.patterns.word_lists import WordList, read_word_lists

ReadFile = Callable[[str], str]
_RULE_NAME = r"\w[\w'-]*"
_UP_TO_THE_END = rf"(?:{STRING}|%.*|/\*[\s\S]*?\*/|(?!#BEGIN|\brule\s+{_RULE_NAME}\s*[{{(])[\s\S])*"
_ORDER = "Rules run in order, each until it changes nothing more, as in strat main { Seq(Onf(first), Onf(second)) }."
_NOT_HERE = {
    "package": f"Take the rules out of it. {_ORDER}",
    "import": "Copy the other file's rules into this one.",
    "include": "Copy the other file's rules into this one.",
    "features": "Grew has dropped it too.",
    "labels": "The guideline lists the labels.",
}


@dataclass(frozen=True)
class Rule:
    text: str  # all of it: the comments above it, and its word lists
    is_on: bool
    name: str = field(compare=False)
    pattern: Pattern = field(compare=False, repr=False)
    commands: tuple[Command, ...] = field(compare=False, repr=False)
    mentions: tuple[Mention, ...] = field(compare=False, repr=False)
    label_expressions: tuple[Expression, ...] = field(compare=False, repr=False)
    first_line: int = field(default=1, compare=False)  # of the text, in the file that it came from

    @property
    def comment(self) -> str:
        """The comment just above the rule, as one line."""
        above = re.split(r"\n\s*\n", self.text[: Scanner(self.text, "").start])[-1]
        return " ".join(re.sub(r"(?m)^\s*%+|/\*|\*/", "", above).strip(" \n=-").split())

    def line_of(self, mention: Mention) -> int:
        return self.first_line + self.text.count("\n", 0, mention.start)

    def switched(self, is_on: bool) -> "Rule":
        return self if is_on == self.is_on else replace(self, is_on=is_on)


@lru_cache(1024)
def parse_rule(text: str) -> Rule:
    """Parse a text that holds exactly one rule."""
    scanner = Scanner(_with_plain_line_ends(text), "Rule")
    _refuse_others(scanner)
    rule = _rule(scanner, None)
    if not scanner.is_done:
        raise scanner.unexpected("the end of the rule")
    return replace(rule, text=text) if text == scanner.text.strip() else parse_rule(scanner.text.strip())


def _with_plain_line_ends(text: str) -> str:
    return re.sub(r"\r\n?", "\n", text)


def _refuse_others(scanner: Scanner) -> None:
    if other := scanner.peek(rf"({'|'.join(_NOT_HERE)})\b"):
        raise scanner.unsupported(f"“{other[0]}”", _NOT_HERE[other[0]])


def parse_rules(text: str, origin: str, read_file: ReadFile | None = None) -> list[Rule]:
    """`read_file` gives a word list that the text names. It is copied into the rule, which then stands alone."""
    scanner = Scanner(_with_plain_line_ends(text), origin)
    rules: dict[str, Rule] = {}
    order: dict[str, int] | None = None
    while not scanner.is_done:
        start = scanner.start
        _refuse_others(scanner)
        if scanner.skip("strat"):
            if order is not None:
                raise scanner.unsupported("a second “strat”", _ORDER, start)
            scanner.need(_RULE_NAME, "a name")
            scanner.expect("{")
            order = {}
            _strategy(scanner, order)
            scanner.expect("}")
            continue
        first = len(scanner.text) - len(scanner.text[scanner.end :].lstrip())
        if (rule := _rule(scanner, read_file)).name in rules:
            raise scanner.error(f"two rules are named {rule.name}.", start)
        alone = parse_rule(rule.text[first:] + (scanner.text[scanner.end :] if scanner.is_done else ""))
        rules[rule.name] = replace(alone, first_line=scanner.text.count("\n", 0, first) + 1)
    return list(rules.values()) if order is None else _in_order(scanner, rules, order)


def _rule(scanner: Scanner, read_file: ReadFile | None) -> Rule:
    """Parse the next rule. The `text` of the result starts at the beginning of the scanner's text."""
    scanner.expect("rule")
    name, after_name = scanner.need(_RULE_NAME, "the rule's name"), scanner.end
    files = _word_list_files(scanner, read_file)
    header_end, ahead = scanner.end, Scanner(scanner.text, scanner.origin)
    ahead.end = header_end
    ahead.take(_UP_TO_THE_END)
    lists = dict(following := read_word_lists(ahead))
    for key, file in files:
        lists.setdefault(key, WordList()).read(file, 0, len(file.text))
    values = ValueReader(scanner, lists, in_rule=True)
    scanner.expect("{")
    pattern = PatternReader(values).pattern()
    scanner.expect("commands")
    commands = CommandReader(values, pattern).commands()
    scanner.expect("}")
    if following and not read_word_lists(scanner):
        raise scanner.unexpected("the rule's word lists")
    text = scanner.text[:after_name] + scanner.text[header_end : scanner.end]
    text += "".join(f"\n#BEGIN {key}\n{file.text.rstrip()}\n#END" for key, file in files)
    return Rule(text, True, name, pattern, commands, tuple(values.mentions), tuple(values.label_expressions))


def _word_list_files(scanner: Scanner, read_file: ReadFile | None) -> list[tuple[str, Scanner]]:
    files: list[tuple[str, Scanner]] = []
    if scanner.skip("("):
        while not files or scanner.skip(","):
            start, name = scanner.start, scanner.need(NAME, "a word list's name")
            scanner.expect("from")
            file = scanner.need(STRING, "a file's name in quotes")[1:-1]
            if not read_file:
                advice = f"Put its lines after the rule, between “#BEGIN {name}” and “#END”."
                raise scanner.error(f"the word list {file} is not here. {advice}", start)
            try:
                files.append((name, Scanner(_with_plain_line_ends(read_file(file)), file)))
            except G2GError as error:
                raise scanner.error(str(error), start) from error
        scanner.expect(")")
    return files


def _strategy(scanner: Scanner, order: dict[str, int]) -> None:
    """Parse a `strat` into `order`. It may only order the rules and leave some out."""
    start = scanner.start
    if scanner.take(r"Seq\s*\("):
        while not scanner.skip(")"):
            if scanner.peek(r"Seq\b"):
                raise scanner.unsupported("“Seq” inside “Seq”", _ORDER)
            _strategy(scanner, order)
            scanner.skip(",")
    elif found := scanner.take(rf"(?:Onf|Iter)\s*\(\s*({_RULE_NAME})\s*\)"):
        if found[1] in order:
            raise scanner.unsupported(f"running {found[1]} twice in “strat”", "Copy it under another name.", start)
        order[found[1]] = start
    elif not scanner.skip("Empty"):
        what = scanner.peek(r"[^\n}]{0,40}")
        raise scanner.unsupported(f"“{what[0].strip() if what else ''}” in “strat”", _ORDER)


def _in_order(scanner: Scanner, rules: Mapping[str, Rule], order: Mapping[str, int]) -> list[Rule]:
    for name, start in order.items():
        if name not in rules:
            raise scanner.error(f"“strat” names {name}, and no rule has that name.", start)
    names = iter(order)
    return [rules[next(names)] if name in order else rule.switched(False) for name, rule in rules.items()]


def rules_file(rules: Sequence[Rule]) -> str:
    """The rules as a file that `parse_rules` reads back."""
    parts = [rule.text for rule in rules]
    if not all(rule.is_on for rule in rules):
        steps = ", ".join(f"Onf({rule.name})" for rule in rules if rule.is_on)
        parts.append(f"% A rule that is not named here is switched off.\nstrat main {{ Seq({steps}) }}")
    return "\n".join(f"{part}\n" for part in parts)


def relabelled(rule: Rule, new_name: Callable[[str], str]) -> Rule:
    """With each label of the target layer renamed, in its pattern, its commands and its word lists."""
    text = rule.text
    for start, end, old, in_list in sorted({(m.start, m.end, m.label, m.in_list) for m in rule.mentions}, reverse=True):
        if (new := new_name(old)) != old:
            spelt = new if in_list else quoted(new) if text[start] != '"' or not new.isalnum() else f'"{new}"'
            text = text[:start] + spelt + text[end:]
    return parse_rule(text).switched(rule.is_on)


def misses_renaming(rule: Rule, old: str, new: str) -> bool:
    """Whether a regular expression on labels, which `relabelled` cannot rewrite, tells the two names apart."""
    return any(expression.matches(old) != expression.matches(new) for expression in rule.label_expressions)
