"""A sentence's target, word by word. Every change to a graph is made, compared and undone in these terms.

A revision is a snapshot of the words that people's work holds. So what it changed, from what to what, is the difference
between its `held_words` and its parent's. A change takes `shown_words`, replaces the states of the words that it is
about, and stores them with `with_words`. The other words keep their arcs, their maker and their checking.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from g2g_core.graphs.graph import Arc, Graph
from g2g_core.graphs.sentence import words_in
from g2g_core.project.layers import Entry
from g2g_core.project.provenance import accepted_by
from g2g_core.store.records import OF_PEOPLE, TRAINED_ON, DatedArc, Mark, ProvenanceKind, Revision

TEXT = 0  # stands among the changed words for a change of forms, tags, comments or source arcs
_EMPTY_NODE = re.compile(r"^[0-9]+\.[0-9]+(?=\t)", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class WordState:
    arcs: frozenset[Arc]  # into the word, with the loop of its sense: see `Graph.parts`
    kind: ProvenanceKind = "round"
    name: str = ""
    checked: bool = False
    rewritten: bool = False
    # If a label has been renamed or merged since the arcs were set: the arcs as they were then, and when that was.
    as_written: frozenset[Arc] = frozenset()
    written_at: float = field(default=0.0, compare=False)

    @property
    def is_fixed(self) -> bool:
        """Whether it is people's work, which no round or rule changes."""
        return self.rewritten or self.kind in OF_PEOPLE

    def renumbered(self, numbers: Mapping[int, int]) -> "WordState":
        """Arcs from a head that has no new number are dropped."""
        arcs, as_written = (
            frozenset(Graph(tuple(one)).renumbered(numbers).parts) for one in (self.arcs, self.as_written)
        )
        return replace(self, arcs=arcs, as_written=as_written)


Words = dict[int, WordState]


def arcs_by_word(graph: Graph, size: int) -> dict[int, frozenset[Arc]]:
    incoming = graph.parts_by_word()
    return {word: frozenset(incoming[word]) for word in range(1, size + 1)}


def graph_of(words: Mapping[int, WordState]) -> Graph:
    return Graph.of(arc for state in words.values() for arc in state.arcs)


def by_person(arcs: Iterable[Arc], name: str, *, checked: bool) -> WordState:
    return WordState(frozenset(arcs), "person", name, checked)


def held_words(revision: Revision | None) -> Words:
    """The words whose arcs come from this revision. The others follow the rounds and the rules."""
    if not revision or revision.target is None:
        return {}
    token_hash, empty_nodes = nodes_of(revision)
    held = range(1, words_in(token_hash) + len(empty_nodes) + 1) if revision.is_whole else revision.fixed_words
    incoming, marks = revision.target.parts_by_word(), {mark.word: mark[1:] for mark in revision.marks}
    usual = (*accepted_by(revision), True) if revision.status in TRAINED_ON else ("round", "", False)
    words = {
        word: WordState(frozenset(incoming[word]), *marks.get(word, usual), word in revision.held) for word in held
    }
    for head, word, label, moment in revision.earlier_labels:
        if state := words.get(word):
            words[word] = replace(state, as_written=state.as_written | {Arc(head, word, label)}, written_at=moment)
    return words


def shown_words(entry: Entry) -> Words:
    """All the words of a sentence as it is shown."""
    arcs = arcs_by_word(entry.pair.target, entry.pair.sentence.size)
    shown = {
        word: WordState(arcs[word], one.kind, one.name, one.is_gold) for word, one in enumerate(entry.provenance, 1)
    }
    return shown | held_words(entry.stored.revision)


def with_words(revision: Revision, words: Mapping[int, WordState], *, whole: bool) -> Revision:
    """The revision with these states for all of its words. It holds only the fixed ones, unless `whole` or accepted.

    It stores the others' arcs too, to show if a later round's would break the guideline beside the fixed ones.
    """
    is_accepted, states = revision.status in TRAINED_ON, sorted(words.items())
    usual = (*accepted_by(revision), True) if is_accepted else ("round", "", False)
    marks = (Mark(word, one.kind, one.name, one.checked) for word, one in states)
    return replace(
        revision,
        target=graph_of(words),
        settled=None if whole or is_accepted else tuple(word for word, one in states if one.checked),
        held=tuple(word for word, one in states if one.rewritten),
        marks=tuple(mark for mark in marks if mark[1:] != usual),
        heads=() if whole or is_accepted else revision.heads,
        earlier_labels=tuple(DatedArc(*arc, one.written_at) for _, one in states for arc in sorted(one.as_written)),
    )


def nodes_of(revision: Revision) -> tuple[str, list[str]]:
    """Two revisions number their words and empty nodes alike if this is the same."""
    return revision.token_hash, _EMPTY_NODE.findall(revision.conllu or "")


def have_same_nodes(*revisions: Revision | None) -> bool:
    nodes = [nodes_of(one) for one in revisions if one and one.target is not None]
    return all(one == nodes[0] for one in nodes)


def changed_words(before: Revision | None, after: Revision | None) -> set[int]:
    """The words that differ between two revisions, and `TEXT` if their texts do. With other nodes, that is all."""
    old, new = held_words(before), held_words(after)
    if before and after and not have_same_nodes(before, after):
        return {TEXT, *old, *new, *range(1, max(words_in(one.token_hash) for one in (before, after)) + 1)}
    changed = {word for word in old.keys() | new.keys() if old.get(word) != new.get(word)}
    return changed if own_text(before) == own_text(after) else changed | {TEXT}


def own_text(revision: Revision | None) -> str | None:
    return revision.conllu if revision else None
