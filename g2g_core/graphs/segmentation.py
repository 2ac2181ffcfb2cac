"""Split a sentence or join two, and carry any graph over to the new sentences."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from g2g_core.graphs import comment_lines
from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.graph import ROOT, Arc, Graph, changed_nodes
from g2g_core.graphs.sentence import MAX_WORDS, EmptyNode, MultiwordToken, Sentence, Word, with_references

SPARE_LABEL = "dep"


@dataclass(frozen=True)
class Piece:
    """A new sentence, with the one or two old sentences that it was made from."""

    sentence: Sentence
    made_from: tuple[Sentence, ...]
    numbers: tuple[Mapping[int, int], ...]  # for each of those, the new numbers of the nodes that are here

    def carried(self, graphs: Sequence[Graph], link: str | None = None) -> Graph:
        """The new sentence's graph, given a graph of each old sentence. A tree stays a tree.

        In a join, the second sentence's tops are attached to the first one's top as `link`. With "" they only stop
        being tops, and with None they stay tops.
        """
        senses = dict(sense for part in self._renumbered(graphs) for sense in part.senses)
        return self._carried_arcs(graphs, link).with_senses(senses)

    def _carried_arcs(self, graphs: Sequence[Graph], link: str | None) -> Graph:
        parts = self._renumbered(graphs)
        if len(parts) == 1:
            return self._reattached(parts[0], graphs[0])
        first_tops, second_tops = (part.outgoing()[ROOT] for part in parts)
        if link is None or not first_tops:
            return Graph.of([*parts[0], *parts[1]])
        hung = [Arc(first_tops[0].dependent, top.dependent, link) for top in second_tops if link]
        return Graph.of([*parts[0], *hung, *(arc for arc in parts[1] if arc.head != ROOT)])

    def changed(self, graphs: Sequence[Graph], carried: Graph) -> set[int]:
        """The nodes that have lost or gained a head."""
        kept = Graph.of(arc for part in self._renumbered(graphs) for arc in part.parts)
        return changed_nodes(kept, carried) | self._cut_off(graphs[0]).keys()

    def _renumbered(self, graphs: Sequence[Graph]) -> list[Graph]:
        return [graph.renumbered(numbers) for graph, numbers in zip(graphs, self.numbers, strict=True)]

    def _cut_off(self, whole: Graph) -> dict[int, str]:
        """Each node that had a head in the other part, with that arc's label."""
        numbers = self.numbers[0]
        return {numbers[node]: label for head, node, label in whole if node in numbers and head not in numbers}

    def _reattached(self, part: Graph, whole: Graph) -> Graph:
        """Give a part of a split a top. If the whole was connected, attach what was cut off to that top."""
        if not (old_tops := whole.outgoing()[ROOT]):
            return part
        loose, is_connected = self._cut_off(whole), _is_connected(whole, self.made_from[0])
        tree_tops = {arc.dependent for arc in self.sentence.tree.outgoing()[ROOT]}

        def weight(node: int) -> tuple[int, bool, bool]:
            return len(part.reachable(node) - {node}), node in tree_tops, self.sentence.word(node).upos != "PUNCT"

        if not part.outgoing()[ROOT]:
            words = range(1, len(self.sentence.words) + 1)
            free = sorted(set(words) - {arc.dependent for arc in part})
            choice = list(loose) if is_connected else [node for node in free if node in tree_tops] or free
            part = Graph.of([*part, (ROOT, max(choice or words, key=weight), old_tops[0].label)])
        top = part.outgoing()[ROOT][0].dependent
        for node in sorted(loose, key=weight, reverse=True) if is_connected else ():
            if node not in part.reachable(ROOT):
                part = Graph.of([*part, (top, node, loose[node])])
        return part


def _is_connected(graph: Graph, sentence: Sentence) -> bool:
    return graph.reachable(ROOT) >= set(range(1, len(sentence.words) + 1))


def places_to_split(sentence: Sentence) -> list[MultiwordToken]:
    """The tokens with which a second part can begin."""
    return sentence.tokens()[1:]


def split(sentence: Sentence, at: int) -> list[Piece]:
    """The second part begins with word `at`. Both still have the whole's id."""
    if at not in [token.first for token in places_to_split(sentence)]:
        raise G2GError(
            f"A sentence cannot begin at word {at}: it must be one of the words after the first, and not inside a "
            "multiword token."
        )
    count, turn = len(sentence.words), _first_empty_node_from(sentence, at)
    first = _piece([(sentence, range(1, at), range(count + 1, turn))])
    second = _piece([(sentence, range(at, count + 1), range(turn, sentence.size + 1))])
    head = replace(first.sentence, after=())
    tail = replace(second.sentence, before=(), comments=comment_lines.of_later_part(sentence.comments))
    if tail.tokens()[0].word.misc_value("NewPar") == "Yes":
        tail = _with_token(tail, 1, lambda word: word.with_misc({"NewPar": None}))
        tail = replace(tail, comments=("# newpar", *tail.comments))
    if sentence.comment("text") is not None:
        texts = comment_lines.texts_of_parts(sentence, head, tail)
        head, tail = head.with_comment("text", texts[0]), tail.with_comment("text", texts[1])
    return [replace(first, sentence=head), replace(second, sentence=tail)]


def _first_empty_node_from(sentence: Sentence, at: int) -> int:
    """One that stands right at the break goes with the second part if all its arcs to words lead there."""
    count = len(sentence.words)
    for node, (after, _) in enumerate(sentence.empty_nodes, count + 1):
        ends = [end for arc in sentence.graph if node in arc[:2] for end in arc[:2] if 0 < end <= count]
        if after >= at or (after == at - 1 and min(ends, default=0) >= at):
            return node
    return sentence.size + 1


def joined(first: Sentence, second: Sentence) -> Piece:
    """The joined sentence, still under the first one's id."""
    if first.size + second.size > MAX_WORDS:
        raise G2GError(f"Together they would have more than {MAX_WORDS:,} words.")
    nodes = [(one, range(1, len(one.words) + 1), range(len(one.words) + 1, one.size + 1)) for one in (first, second)]
    piece = _piece(nodes)
    sentence = replace(piece.sentence, before=first.before + second.before, after=first.after + second.after)
    sentence = replace(sentence, comments=comment_lines.of_both(first, second))
    if comment_lines.starts_paragraph(second):  # CoNLL-U's way to say so within a sentence
        sentence = _with_token(sentence, len(first.words) + 1, lambda word: word.with_misc({"NewPar": "Yes"}))
    if first.comment("text") is not None or second.comment("text") is not None:
        sentence = sentence.with_comment("text", comment_lines.text_of_both(first, second))
    return replace(piece, sentence=sentence)


def _piece(parts: Sequence[tuple[Sentence, range, range]]) -> Piece:
    """Build a sentence from these ranges of words and of empty nodes. Its other fields are the first sentence's."""
    words, empty, tokens = list[Word](), list[EmptyNode](), list[MultiwordToken]()
    count, all_numbers = sum(len(own) for _, own, _ in parts), []
    for old, own, own_empty in parts:
        shift, first_empty = len(words) + 1 - own.start, count + len(empty) + 1
        numbers = {ROOT: ROOT} | {node: node + shift for node in own}
        numbers |= {node: new for new, node in enumerate(own_empty, first_empty)}
        words += [with_references(old.word(node), numbers) for node in own]
        for after, word in (old.empty_nodes[node - len(old.words) - 1] for node in own_empty):
            empty.append(EmptyNode(after + shift, with_references(word.renumbered(numbers), numbers)))
        tokens += [MultiwordToken(a + shift, b + shift, word) for a, b, word in old.multiword_tokens if a in own]
        all_numbers.append(numbers)
    olds = tuple(old for old, _, _ in parts)
    bare = replace(olds[0], words=tuple(words), empty_nodes=tuple(empty), multiword_tokens=tuple(tokens), tree=Graph())
    piece = Piece(bare, olds, tuple(all_numbers))
    piece = replace(piece, sentence=replace(bare, tree=piece.carried([old.tree for old in olds], SPARE_LABEL)))
    link = SPARE_LABEL if all(_is_connected(old.graph, old) for old in olds) else None
    return replace(piece, sentence=replace(piece.sentence, graph=piece.carried([old.graph for old in olds], link)))


def _with_token(sentence: Sentence, first: int, change: Callable[[Word], Word]) -> Sentence:
    """Apply `change` to the token that begins at word `first`: a multiword token, or else the word."""
    if any(token.first == first for token in sentence.multiword_tokens):
        tokens = (
            one._replace(word=change(one.word)) if one.first == first else one for one in sentence.multiword_tokens
        )
        return replace(sentence, multiword_tokens=tuple(tokens))
    words = (change(word) if node == first else word for node, word in enumerate(sentence.words, 1))
    return replace(sentence, words=tuple(words))
