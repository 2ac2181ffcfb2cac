"""A sentence as one file shows it. What its format cannot hold, or a tool has dropped or sorted, is no correction."""

import unicodedata
from collections.abc import Sequence
from dataclasses import replace

from g2g_core.formats import kinds
from g2g_core.graphs.diff import aligned
from g2g_core.graphs.graph import ROOT, Graph, changed_nodes, tree_backbone
from g2g_core.graphs.pair import Layers, Pair
from g2g_core.graphs.sentence import Layer, Sentence, Word


def _plain(name: str, word: Word) -> object:
    value = getattr(word, name)
    if name == "extra":
        return frozenset(value)
    value = unicodedata.normalize("NFC", value)
    return frozenset(value.split("|")) if name in ("feats", "misc") else value


def is_same_word(first: Word, second: Word) -> bool:
    return first == second or all(_plain(name, first) == _plain(name, second) for name in Word._fields)


class FileView:
    def __init__(self, layers: Layers, read: Sequence[Sentence]) -> None:
        """`read` is all of one file."""
        self._layers, self._format = layers, read[0].format
        self._other: Layer = "tree" if layers.target == "graph" else "graph"
        self._has_one_layer = len(kinds.KINDS[self._format].layers) < 2
        has_other, self._has_ranges, empty = False, False, dict(enumerate(Word._fields))
        for one in read:
            has_other |= bool(one.layer(self._other))
            self._has_ranges |= bool(one.multiword_tokens)
            empty = {at: name for at, name in empty.items() if all(word[at] in ("_", ()) for word in one.words)}
        self._has_other = has_other and not self._has_one_layer
        self._columns = [name for name in Word._fields if name not in empty.values()]

    def target(self, sentence: Sentence) -> Graph:
        return sentence.only_graph() if self._has_one_layer else sentence.layer(self._layers.target)

    def shown(self, pair: Pair) -> Sentence:
        """As it would be read from this file."""
        sentence = self._layers.converted(pair)
        if self._format in ("conllu", "conllu-plus"):
            return sentence
        written = kinds.write(
            self._format, [sentence.with_layer(self._other, Graph()) if self._has_one_layer else sentence]
        )
        back = next(kinds.parse(self._format, "".join(written).split("\n"), "", []))
        return back if isinstance(back, Sentence) else sentence

    def facts(self, sentence: Sentence) -> set[object]:
        """Two versions are as far apart as these differ."""
        return {
            *(
                (at, name, _plain(name, sentence.word(at)))
                for at in range(1, sentence.size + 1)
                for name in self._columns
            ),
            *(("empty", at, node.after) for at, node in enumerate(sentence.empty_nodes)),
            *(("range", first, last, word.form) for first, last, word in sentence.multiword_tokens if self._has_ranges),
            *((self._other, arc) for arc in sentence.layer(self._other) if self._has_other),
            *self.target(sentence),
        }

    def same(self, first: Sentence, second: Sentence) -> bool:
        if self.target(first) != self.target(second):
            return False
        both = [(one.words, one.empty_nodes, one.multiword_tokens, one.layer(self._other)) for one in (first, second)]
        return both[0] == both[1] or self.facts(first) == self.facts(second)

    def corrected(self, base: Pair, theirs: Sentence, root_label: str) -> Pair:
        """`base` with whatever the file has changed in it."""
        seen, target = self.shown(base), self.target(theirs)
        if root_label and self._format.startswith(("sdp", "mrp")):  # their tops have no label
            target = Graph.of(arc._replace(label=root_label) if arc.head == ROOT else arc for arc in target)
        if (seen.forms, seen.node_ids()) == (theirs.forms, theirs.node_ids()):
            changed = changed_nodes(self.target(seen), self.target(theirs))
            kept = (arc for arc in base.target if arc.dependent not in changed)
            target = Graph.of([*kept, *(arc for arc in target if arc.dependent in changed)])
            sentence = self._with_same_nodes(base.sentence, seen, theirs)
        else:
            sentence = self._with_other_nodes(base.sentence, seen, theirs)
        if self._has_other and theirs.layer(self._other) != sentence.layer(self._other):
            sentence = sentence.with_layer(self._other, theirs.layer(self._other))
        sentence = sentence.with_text_after(base.sentence)
        return Pair(sentence, sentence.layer(self._layers.source), target)

    def _word(self, ours: Word, seen: Word, theirs: Word) -> Word:
        changed = (name for name in self._columns if _plain(name, seen) != _plain(name, theirs))
        return ours._replace(**{name: getattr(theirs, name) for name in changed})

    def _with_same_nodes(self, ours: Sentence, seen: Sentence, theirs: Sentence) -> Sentence:
        if self._has_ranges and seen.multiword_tokens != theirs.multiword_tokens:
            ours = replace(ours, multiword_tokens=theirs.multiword_tokens)
        return ours.with_words(
            self._word(ours.word(at), seen.word(at), theirs.word(at)) if at <= seen.size else ours.word(at)
            for at in range(1, ours.size + 1)
        )

    def _with_other_nodes(self, ours: Sentence, seen: Sentence, theirs: Sentence) -> Sentence:
        """The layers that the file does not show follow their words. In a tree, a new word hangs from the top."""
        numbers, count = aligned(seen, theirs), len(theirs.words)
        before = {new: old for old, new in numbers.items()}
        nodes = theirs.with_words(
            self._word(ours.word(before[at]), seen.word(before[at]), theirs.word(at))
            if at in before
            else theirs.word(at)
            for at in range(1, theirs.size + 1)
        )
        tree = ours.tree.renumbered(numbers).within(count)
        return replace(
            ours,
            words=nodes.words,
            empty_nodes=nodes.empty_nodes,
            multiword_tokens=nodes.multiword_tokens,
            tree=tree and tree_backbone(tree, count, next((a.label for a in ours.tree if not a.head), "root"), "dep"),
            graph=ours.graph.renumbered(numbers),
        )
