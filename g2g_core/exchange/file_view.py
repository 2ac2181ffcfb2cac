"""A sentence as one file shows it, so that only a person's corrections count as differences.

These are none: what the file's format cannot hold, a column or an item of MISC that the whole file lacks, the order of
features and heads, the offsets that a tool adds, and a spreadsheet's retyping of a cell.
"""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import replace

from g2g_core.formats import kinds
from g2g_core.formats.spreadsheet import is_retyped, may_be_retyped
from g2g_core.graphs.diff import aligned
from g2g_core.graphs.graph import ROOT, Graph, changed_nodes, overlaid, tree_backbone
from g2g_core.graphs.pair import Layers, Pair
from g2g_core.graphs.senses import FRAME, SENSE, senses_in, without_items
from g2g_core.graphs.sentence import Layer, Sentence, Word

_OFFSETS = {"start_char", "end_char", "TokenRange", "CharacterOffsetBegin", "CharacterOffsetEnd"}  # items of MISC


def _key(item: str) -> str:
    return item.partition("=")[0]


def _plain(name: str, word: Word) -> object:
    """A field's value, whatever its order and its spelling of accents."""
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
        self._misc_keys, self._dropped, self._retyped = set[str](), set[str](), dict[str, str]()
        for one in read:
            self._misc_keys.update(
                _key(item) for word in one.words if word.misc != "_" for item in word.misc.split("|")
            )
            self._misc_keys.update(_key(item) for node in one.empty_nodes for item in node.word.misc.split("|"))
            has_other |= bool(one.layer(self._other))
            self._has_ranges |= bool(one.multiword_tokens)
            empty = {at: name for at, name in empty.items() if all(word[at] in ("_", ()) for word in one.words)}
        self._has_other = has_other and not self._has_one_layer
        self._columns = [name for name in Word._fields if name not in empty.values()]
        self._has_senses = layers.senses and any(map(senses_in, read))
        self._passed_over = {"_", *_OFFSETS, *([SENSE, FRAME] if self._has_senses else [])}  # senses are the target's
        self._misc_keys -= self._passed_over

    def notes(self) -> list[str]:
        """On what the comparisons so far have passed over."""
        dropped = ", ".join(sorted(self._dropped - self._passed_over))
        retyped = ", ".join(f"“{ours}” as “{theirs}”" for ours, theirs in list(self._retyped.items())[:3])
        return [
            *[f"No word of the file has these items of MISC, so the project keeps its own: {dropped}."] * bool(dropped),
            *[f"A spreadsheet seems to have retyped cells, such as {retyped}. That is no correction."] * bool(retyped),
        ]

    def without_retyping(self, sentence: Sentence, known: Iterable[Sentence]) -> Sentence:
        """With the forms and lemmas of the `known` versions where a spreadsheet has made a number or a date of them."""
        if not any(may_be_retyped(cell) for word in sentence.words for cell in word[:2]):
            return sentence
        words, versions = list(sentence.words), [one.words for one in known if len(one.words) == len(sentence.words)]
        for at, word in enumerate(sentence.words):
            for name in ("form", "lemma"):
                cell, cells = getattr(word, name), [getattr(one[at], name) for one in versions]
                if cell not in cells and (ours := next((one for one in cells if is_retyped(one, cell)), None)):
                    words[at], self._retyped[ours] = words[at]._replace(**{name: ours}), cell
        return replace(sentence, words=tuple(words))

    def _value(self, name: str, word: Word) -> object:
        return self._misc(word) if name == "misc" else _plain(name, word)

    def _misc(self, word: Word) -> frozenset[str]:
        """The items that this file would show."""
        items = unicodedata.normalize("NFC", word.misc).split("|")
        self._dropped.update(_key(item) for item in items if _key(item) not in self._misc_keys)
        return frozenset(item for item in items if _key(item) in self._misc_keys)

    def target(self, sentence: Sentence) -> Graph:
        graph = sentence.only_graph() if self._has_one_layer else sentence.layer(self._layers.target)
        return graph.with_senses(senses_in(sentence)) if self._has_senses else graph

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

    def _facts(self, sentence: Sentence) -> set[object]:
        """All that this file can say of the sentence."""
        return {
            *(
                (at, name, self._value(name, sentence.word(at)))
                for at in range(1, sentence.size + 1)
                for name in self._columns
            ),
            *(("empty", at, node.after) for at, node in enumerate(sentence.empty_nodes)),
            *(("range", first, last, word.form) for first, last, word in sentence.multiword_tokens if self._has_ranges),
            *((self._other, arc) for arc in sentence.layer(self._other) if self._has_other),
            *self.target(sentence).parts,
        }

    def same(self, first: Sentence, second: Sentence) -> bool:
        if self.target(first) != self.target(second):
            return False
        both = [(one.words, one.empty_nodes, one.multiword_tokens, one.layer(self._other)) for one in (first, second)]
        return both[0] == both[1] or self._facts(first) == self._facts(second)

    def corrected(self, base: Pair, theirs: Sentence, root_label: str) -> Pair:
        """`base` with whatever the file has changed in it."""
        seen, target = self.shown(base), self.target(theirs)
        if root_label and self._format.startswith(("sdp", "mrp")):  # their tops have no label
            target = Graph.of(arc._replace(label=root_label) if arc.head == ROOT else arc for arc in target.parts)
        senses = target.senses if self._has_senses else base.target.renumbered(aligned(seen, theirs)).senses
        if (seen.forms, seen.node_ids()) == (theirs.forms, theirs.node_ids()):
            was, now = self.target(seen), self.target(theirs)
            # A word's arcs and its sense are compared apart, since a format may hold less of either.
            changed = changed_nodes(was.without_senses(), now.without_senses())
            target = overlaid(base.target, target, changed)
            senses = overlaid(base.target, now, changed_nodes(Graph((), was.senses), Graph((), now.senses))).senses
            sentence = self._with_same_nodes(base.sentence, seen, theirs)
        else:
            sentence = self._with_other_nodes(
                base.sentence, seen, without_items(theirs, self._passed_over & {SENSE, FRAME})
            )
        if self._has_other and theirs.layer(self._other) != sentence.layer(self._other):
            sentence = sentence.with_layer(self._other, theirs.layer(self._other))
        sentence = sentence.with_text_after(base.sentence)
        return Pair(sentence, sentence.layer(self._layers.source), target.with_senses(dict(senses)))

    def _word(self, ours: Word, seen: Word, theirs: Word) -> Word:
        """Ours, with the fields in which theirs differs from what the file showed of it."""
        changed = {
            name: getattr(theirs, name)
            for name in self._columns
            if self._value(name, seen) != self._value(name, theirs)
        }
        if "misc" in changed:
            unseen = [item for item in ours.misc.split("|") if item != "_" and _key(item) not in self._misc_keys]
            changed["misc"] = (
                "|".join([*unseen, *(item for item in theirs.misc.split("|") if _key(item) in self._misc_keys)]) or "_"
            )
        return ours._replace(**changed)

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
