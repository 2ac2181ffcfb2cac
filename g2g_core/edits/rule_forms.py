"""Writing a rule's text for people who do not know the syntax: from a form, a search or a correction."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from g2g_core.edits.rule_previews import arcs_changed, precision
from g2g_core.graphs.diff import describe_arc
from g2g_core.graphs.graph import ROOT, Arc, Graph
from g2g_core.graphs.guideline import Guideline
from g2g_core.graphs.pair import Pair
from g2g_core.patterns.pattern import MOST_NODES, quoted
from g2g_core.patterns.rewrite import Rewrite
from g2g_core.patterns.rule_set import RuleSet
from g2g_core.patterns.rules import parse_rule
from g2g_core.project.corpus import Entries
from g2g_core.search.hits import Hit

Deed = Literal["relabel", "attach", "add", "delete"]
_PLACES_TRIED = 50
_LONGEST_PATH = 3  # in the source, from a word to its new head


def _rule(name: str, comment: str, clauses: Iterable[str], commands: Iterable[str]) -> str:
    above = f"% {' '.join(comment.split())}\n" if comment.strip() else ""
    pattern = "".join(f"    {clause};\n" for clause in clauses)
    return f"{above}rule {name} {{\n  pattern {{\n{pattern}  }}\n  commands {{ {'; '.join(commands)} }}\n}}"


def _free_name(wish: str, taken: Collection[str]) -> str:
    name = re.sub(r"\W+", "_", wish).strip("_") or "rule"
    return next(one for one in (name, *(f"{name}_{n}" for n in range(2, len(taken) + 3))) if one not in taken)


def _any_of(values: Iterable[str]) -> str:
    return "|".join(map(quoted, values))


def _node(name: str, features: Mapping[str, Sequence[str]]) -> list[str]:
    asked = [f"{key}={_any_of(values)}" for key, values in features.items() if values]
    return [f"{name} [{', '.join(asked)}]"] if asked else []


class Form(NamedTuple):
    """What a person has chosen in the form. An empty list means any."""

    name: str
    comment: str
    head: Mapping[str, Sequence[str]]  # the values that each feature may have
    word: Mapping[str, Sequence[str]]
    source: Sequence[str]  # labels of an arc from the head to the word
    target: Sequence[str]  # labels of the arc that is changed
    deed: Deed
    label: str

    def missing(self) -> str:
        """What must still be chosen, if anything."""
        if self.deed in ("attach", "add") and not self.source:
            return "Choose a source label, which tells where the head is."
        if not (self.source or self.target or any(self.head.values()) or any(self.word.values())):
            return "Say where the rule applies: choose a label, a part of speech or some lemmas."
        return "" if self.label or self.deed == "delete" else "Choose the new label."

    def text(self, taken: Collection[str]) -> str:
        arrow, label = f"-[{_any_of(self.target)}]->" if self.target else "->", quoted(self.label)
        clauses = _node("Head", self.head) + _node("Word", self.word)
        clauses += [f"Head -[source:{_any_of(self.source)}]-> Word"] * bool(self.source)
        arcs, commands = {
            "relabel": ([f"e: Head {arrow} Word"], [f"e.label = {label}"]),
            "attach": ([f"e: Other {arrow} Word"], ["del_edge e", f"add_edge Head -[{label}]-> Word"]),
            "add": ([], [f"add_edge Head -[{label}]-> Word"]),
            "delete": ([f"e: Head {arrow} Word"], ["del_edge e"]),
        }[self.deed]
        wish = "_".join([*(self.source or self.target)[:1], *(["to", self.label] if self.label else ["deleted"])])
        name = _free_name(self.name, ()) if self.name.strip() else _free_name(wish, taken)
        return _rule(name, self.comment, clauses + arcs, commands)


def rule_of_search(pattern: str, rewrite: Rewrite, taken: Collection[str]) -> str:
    """The rule that makes this change wherever the pattern matches."""
    head, word, label = rewrite.head, rewrite.dependent, quoted(rewrite.label)
    added = f"add_edge {rewrite.new_head or head} -[{label}]-> {word}"
    copied = f"add_edge moved: {rewrite.new_head} -> {word}; moved.label = arc.label"
    commands = {
        "relabel": f"arc.label = {label}",
        "re-attach": f"{added if rewrite.label else copied}; del_edge arc",
        "add": added,
        "delete": "del_edge arc",
    }[rewrite.action]
    if rewrite.action != "add":
        pattern = re.sub(r"\bpattern\s*\{", lambda _: f"pattern {{ arc: {head} -> {word};", pattern, count=1)
    name = _free_name(f"{rewrite.action} {rewrite.label}", taken)
    return f"rule {name} {{\n  {pattern.strip()}\n  commands {{ {commands} }}\n}}"


class Correction(NamedTuple):
    """A person's change to the arcs of one word, or of two whose arc was turned round."""

    pair: Pair
    removed: list[Arc]
    added: list[Arc]
    links: list[Arc]  # of the source, which tie all these arcs' ends together

    @property
    def word(self) -> int:
        return (self.removed or self.added)[0].dependent

    def __str__(self) -> str:
        return describe_arc(self.pair.sentence, (self.removed or self.added)[0])


def corrections(before: Graph, corrected: Pair) -> Iterator[Correction]:
    """The corrections in one sentence from which a rule can be drawn."""
    old, new = set(before) - set(corrected.target), set(corrected.target) - set(before)
    turned = {arc[:2] for arc in old} & {(arc.dependent, arc.head) for arc in new}
    waiting = sorted({arc.dependent for arc in old | new})
    while waiting:
        words = {waiting[0]}.union(*(ends for ends in turned if waiting[0] in ends))
        waiting = [word for word in waiting if word not in words]
        removed, added = (sorted(arc for arc in arcs if arc.dependent in words) for arcs in (old, new))
        if (links := _links(corrected.source, removed, added)) is not None:
            nodes = {node for arc in (*removed, *added, *links) for node in arc[:2]}
            if len(nodes) <= MOST_NODES and max(nodes) <= len(corrected.sentence.words):
                yield Correction(corrected, removed, added, links)


def _links(source: Graph, removed: Sequence[Arc], added: Sequence[Arc]) -> list[Arc] | None:
    """The words' own source arcs, and a path to each new head. None if one is too far."""
    words, known = {arc.dependent for arc in (*removed, *added)}, {node for arc in removed for node in arc[:2]}
    links = [arc for arc in source if arc.dependent in words or {arc.head, arc.dependent} <= known]
    for head, word, _ in added:
        paths: dict[int, list[Arc]] = {word: []}
        for _ in range(_LONGEST_PATH):
            steps = ((near, far, arc) for arc in source for near, far in (arc[:2], arc[1::-1]) if near in paths)
            paths = {far: [*paths[near], arc] for near, far, arc in steps} | paths
        if head not in paths and head not in known:
            return None
        links += paths.get(head, [])
    return list(dict.fromkeys(links))


def rule_from(correction: Correction, entries: Entries, taken: Collection[str], places: Sequence[Hit] = ()) -> str:
    """The most general pattern that nothing people have decided speaks against, or failing that the narrowest.

    If it is offered for some `places`, only the patterns that mend one of them are considered.
    """
    texts = rules_mending(correction, places, entries.project.guideline, taken) or _patterns(correction, taken)
    return next((text for text in texts[:-1] if not precision(parse_rule(text), entries).exceptions), texts[-1])


def rules_mending(
    correction: Correction, places: Sequence[Hit], guideline: Guideline, taken: Collection[str] = ()
) -> list[str]:
    """The rules that can be drawn from the correction and would change one of these places, the most general first."""

    def mends(rules: RuleSet) -> bool:
        return any(arcs_changed(rules, hit.entry, hit.entry.pair) for hit in places[:_PLACES_TRIED])

    return [text for text in _patterns(correction, taken) if mends(RuleSet([parse_rule(text)], guideline))]


def _patterns(correction: Correction, taken: Collection[str]) -> list[str]:
    return [_drawn(correction, lemmas, taken) for lemmas in ((), ("Head",), ("Word",), ("Head", "Word"))]


def _drawn(correction: Correction, with_lemma: Collection[str], taken: Collection[str]) -> str:
    pair, removed, added, links = correction
    names = {correction.word: "Word", (removed or added)[0].head: "Head"}
    for kind, arcs in (("New", added), ("Other", [*removed, *links])):
        for node in (node for arc in arcs for node in arc[:2]):
            count = sum(name.startswith(kind) for name in names.values())
            names.setdefault(node, f"{kind}{count + 1 if count else ''}")
    clauses = []
    for node, name in names.items():
        if node != ROOT and not name.startswith("Other"):
            word = pair.sentence.word(node)
            keys = ["upos", *(["lemma" if word.lemma != "_" else "form"] if name in with_lemma else [])]
            clauses += _node(name, {key: [value] for key in keys if (value := getattr(word, key)) != "_"})

    def edge(arc: Arc, layer: str = "") -> str:
        return f"{names[arc.head]} -[{layer}{quoted(arc.label)}]-> {names[arc.dependent]}"

    edges = {f"e{number if number > 1 else ''}": arc for number, arc in enumerate(removed, 1)}
    clauses += [edge(arc, "source:") for arc in links] + [f"{name}: {edge(arc)}" for name, arc in edges.items()]
    commands = [f"del_edge {name}" for name in edges] + [f"add_edge {edge(arc)}" for arc in added]
    if len(removed) == 1 and [removed[0][:2]] == [arc[:2] for arc in added]:
        commands = [f"e.label = {quoted(added[0].label)}"]
    wish = "_to_".join(arcs[0].label if arcs else "none" for arcs in (removed, added))
    now = ", ".join(describe_arc(pair.sentence, arc) for arc in added) or f"no arc {correction}"
    return _rule(_free_name(wish, taken), f"As in: {now}", clauses, commands)
