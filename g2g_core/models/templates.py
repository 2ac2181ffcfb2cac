"""Labels that repeat a nearby word, such as `obl:in`, are learned as a template (`obl:[word]`) and filled in after.

Nothing here knows a language or a guideline: where to find the word is induced from the parallel set, as a list of
rules that are tried in turn.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from g2g_core.graphs.graph import ROOT, Graph
from g2g_core.graphs.pair import Pair

SLOT = "[word]"
_LONGEST_PATH = 3
_LEAST_FILLERS = 3  # a path that yields fewer different words matches by chance
# How sure a filling is, which the parsers cannot know: with no word, several, a contested one, or just one.
_IF_UNFILLED, _IF_SEVERAL, _IF_CONTESTED, _IF_PLAIN = 0.95, 0.8, 0.99, 0.99999
_RIVAL_RULES = 4

Step = tuple[bool, str]  # whether it goes up to a head, and the source label without its subtype
Path = tuple[Step, ...]


class Rule(NamedTuple):
    """Where to find the word that fills a slot."""

    path: Path  # from the arc's dependent, in the source graph
    pick: str  # where the path leads to several words: the "first", the "last", or the "next" after the dependent
    lemma: bool


Verdicts = dict[Rule, bool]  # for each rule that finds a word, whether it is the right one


class _Neighbours:
    """One sentence's source graph, ready for walking."""

    def __init__(self, pair: Pair, joiner: str) -> None:
        self.words, self.joiner = pair.sentence.words, joiner
        self.steps: list[dict[Step, list[int]]] = [{} for _ in range(len(self.words) + 1)]
        for head, dependent, label in pair.source.within(len(self.words)):
            if head != ROOT:
                base = label.partition(":")[0]
                self.steps[head].setdefault((False, base), []).append(dependent)
                self.steps[dependent].setdefault((True, base), []).append(head)

    def paths(self, start: int) -> dict[Path, set[int]]:
        found = defaultdict[Path, set[int]](set)
        walks: list[tuple[Path, tuple[int, ...]]] = [((), (start,))]
        for _ in range(_LONGEST_PATH):
            walks = [
                ((*path, step), (*visited, node))
                for path, visited in walks
                for step, nodes in self.steps[visited[-1]].items()
                for node in nodes
                if node not in visited
            ]
            for path, visited in walks:
                found[path].add(visited[-1])
        return found

    def expression(self, node: int, *, lemma: bool) -> str:
        nodes = [node, *self.steps[node].get((False, self.joiner), ())]
        words = [self.words[number - 1] for number in sorted(nodes)]
        return "_".join("_".join((word.base_form if lemma else word.form.lower()).split()) for word in words)

    def ends(self, start: int, path: Path) -> list[int]:
        nodes, visited = [start], {start}
        for step in path:
            nodes = [after for node in nodes for after in self.steps[node].get(step, ()) if after not in visited]
            if not nodes:
                break
            visited.update(nodes)
        return nodes

    def filler(self, start: int, rule: Rule) -> str | None:
        if not (nodes := self.ends(start, rule.path)):
            return None
        if rule.pick == "next":
            nodes = [node for node in nodes if node > start] or [max(nodes)]
        return self.expression(max(nodes) if rule.pick == "last" else min(nodes), lemma=rule.lemma)


class _Example(NamedTuple):
    neighbours: _Neighbours
    dependent: int
    template: str
    filler: str

    def verdicts(self, candidates: Mapping[Path, Sequence[Rule]]) -> Verdicts:
        reached = (rules for path, rules in candidates.items() if self.neighbours.ends(self.dependent, path))
        return {
            rule: self.neighbours.filler(self.dependent, rule) == self.filler for rules in reached for rule in rules
        }


class Templates(NamedTuple):
    """The decision list of each template."""

    joiner: str  # the source label that makes one expression of several words, as in `because_of`
    rules: dict[str, list[Rule]]  # for each template
    symbols: frozenset[str] = frozenset()  # the fillers with no letter in them that were seen; no others are used

    @classmethod
    def induce(cls, parallel: Sequence[Pair]) -> "Templates":
        """Learns them from the labels in the parallel set that repeat a word of their sentence."""
        joiner = _induce_joiner(parallel)
        examples = _examples(parallel, joiner)
        by_path = _candidate_rules(examples)
        by_template = defaultdict[str, list[Verdicts]](list)
        for example in examples:
            if any((verdicts := example.verdicts(by_path)).values()):
                by_template[example.template].append(verdicts)
        candidates = [rule for rules in by_path.values() for rule in rules]
        shared = _decision_list([verdicts for group in by_template.values() for verdicts in group], candidates)
        rules = {name: _decision_list(group, shared + candidates) for name, group in by_template.items()}
        symbols = frozenset(example.filler for example in examples if not _has_letter(example.filler))
        return cls(joiner, {name: list(dict.fromkeys(own + shared)) for name, own in rules.items() if own}, symbols)

    def abstract(self, pair: Pair) -> Graph:
        """The target graph, with a template for each label that the rules can give back."""
        filler = Filler(self, pair)
        arcs = []
        for arc in pair.target.within(len(pair.sentence.words)):
            fitting = (name for name, _ in _templates_of(arc.label) if name in self.rules)
            label = next((name for name in fitting if filler.can_give(name, arc.dependent, arc.label)), arc.label)
            arcs.append(arc._replace(label=label))
        return Graph(tuple(arcs), pair.target.senses)


class Filler:
    """Fills in templates for one sentence."""

    def __init__(self, templates: Templates, pair: Pair) -> None:
        self._templates, self._pair = templates, pair
        self.certainty: dict[tuple[int, str], float] = {}  # of each label filled in so far, by its word

    @cached_property
    def _neighbours(self) -> _Neighbours:
        return _Neighbours(self._pair, self._templates.joiner)

    def _fillings(self, template: str, dependent: int) -> Iterator[tuple[str, Rule]]:
        for rule in self._templates.rules[template]:
            word = self._neighbours.filler(dependent, rule)
            if word and "|" not in word and (_has_letter(word) or word in self._templates.symbols):
                yield template.replace(SLOT, word), rule

    def can_give(self, template: str, dependent: int, label: str) -> bool:
        return any(label == filled for filled, _ in self._fillings(template, dependent))

    def fill(self, label: str, dependent: int) -> str:
        """A label with no slot is returned as it is. A slot that no word fits is left out."""
        if label not in self._templates.rules:
            return label
        filled, rule = next(self._fillings(label, dependent), (label.replace(":" + SLOT, ""), None))
        self.certainty[dependent, filled] = self._certainty(label, rule, dependent) if rule else _IF_UNFILLED
        return filled

    def _certainty(self, template: str, rule: Rule, dependent: int) -> float:
        ends = self._neighbours.ends(dependent, rule.path)
        words = {self._neighbours.expression(node, lemma=lemma) for node in ends for lemma in (True, False)}
        if len(words) > 1:
            return _IF_SEVERAL
        rivals = (other for other in self._templates.rules[template][:_RIVAL_RULES] if other.path != rule.path)
        contested = any(self._neighbours.filler(dependent, other) not in (None, *words) for other in rivals)
        return _IF_CONTESTED if contested or len(rule.path) > 1 else _IF_PLAIN


def _has_letter(text: str) -> bool:
    return any(map(str.isalpha, text))


def _templates_of(label: str) -> list[tuple[str, str]]:
    """Each way to make a slot of one subtype, with the text that it held."""
    parts = label.split(":")
    return [(":".join([*parts[:at], SLOT, *parts[at + 1 :]]), parts[at]) for at in range(1, len(parts))]


def _examples(parallel: Sequence[Pair], joiner: str) -> list[_Example]:
    examples = []
    for pair in parallel:
        neighbours = _Neighbours(pair, joiner)
        for arc in pair.target.within(len(pair.sentence.words)):
            examples += [_Example(neighbours, arc.dependent, *split) for split in _templates_of(arc.label)]
    return examples


def _induce_joiner(parallel: Sequence[Pair]) -> str:
    """The source label that most often joins two words which appear in a subtype as `first_second`."""
    votes = Counter[str]()
    for pair in parallel:
        subtypes = {part for arc in pair.target for part in arc.label.split(":")[1:] if "_" in part}
        words = pair.sentence.words
        for head, dependent, label in pair.source.within(len(words)) if subtypes else ():
            if head != ROOT and f"{words[head - 1].base_form}_{words[dependent - 1].base_form}" in subtypes:
                votes[label.partition(":")[0]] += 1
    return max(votes, key=votes.__getitem__, default="")


def _candidate_rules(examples: Sequence[_Example]) -> dict[Path, list[Rule]]:
    """Rules for the paths that lead to the repeated word, shortest first."""
    fillers = defaultdict[Path, set[str]](set)
    for neighbours, dependent, _, filler in examples:
        if any(filler.startswith((word.base_form, word.form.lower())) for word in neighbours.words):
            for path, nodes in neighbours.paths(dependent).items():
                if any(filler == neighbours.expression(node, lemma=lemma) for node in nodes for lemma in (True, False)):
                    fillers[path].add(filler)
    # A rare path is believed if it ends in the same step as a well-attested one.
    endings = {path[-1] for path, words in fillers.items() if len(words) >= _LEAST_FILLERS}
    paths = sorted((path for path in fillers if path[-1] in endings), key=lambda path: (len(path), path))
    picks = ("next", "last", "first")
    return {path: [Rule(path, pick, lemma) for lemma in (True, False) for pick in picks] for path in paths}


def _decision_list(examples: Sequence[Verdicts], candidates: Sequence[Rule]) -> list[Rule]:
    """Take the most precise rule, drop the examples that it settles, and repeat."""
    chosen = []
    while examples:
        tried = Counter(rule for verdicts in examples for rule in verdicts)
        right = Counter(rule for verdicts in examples for rule, is_right in verdicts.items() if is_right)
        precision = {rule: right[rule] / (tried[rule] + 2) for rule in candidates}
        chosen.append(max(precision, key=precision.__getitem__))
        examples = [verdicts for verdicts in examples if chosen[-1] not in verdicts]
    return chosen
