"""A rule's commands: what each does to the arcs and senses of one match, and how they are parsed."""

from collections.abc import Sequence
from typing import NamedTuple

from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.graph import Arc, Graph, sense_loop
from g2g_core.graphs.senses import BAD_SENSE, SENSE, is_writable_sense
from g2g_core.graphs.sentence import Sentence
from g2g_core.patterns.clauses import META, Column, Found, Parts, Term, Values, with_part
from g2g_core.patterns.pattern import Pattern
from g2g_core.patterns.values import ENHANCED, LABEL, NAME, NUMBERED, TERM, ValueReader

Text = tuple[str | Term | Column, ...]  # to be joined
Spelling = tuple[tuple[str, Text], ...]  # of a label: the whole ("label") or its parts
_ON_WORDS = r"(add_node|del_node|append_feats|prepend_feats|unorder|insert)\b"
_ONLY_ARCS = "Rules change arcs and senses, never words."


class Effect:
    """The outcome of a rule's commands on one match: arcs that must be there, and arcs that must not."""

    __slots__ = ("_graph", "_sentence", "absent", "found", "named", "present")

    def __init__(self, sentence: Sentence, graph: Graph, found: Found) -> None:
        self._sentence, self._graph = sentence, graph
        self.named = dict(found.arcs)
        self.found = Found(found.nodes, self.named, found.rows)
        self.present: set[Arc] = set()
        self.absent: set[Arc] = set()

    def add(self, arc: Arc) -> None:
        self.present.add(arc)
        self.absent.discard(arc)

    def remove(self, arc: Arc) -> None:
        self.absent.add(arc)
        self.present.discard(arc)

    def arcs(self) -> set[Arc]:
        return (set(self._graph.parts) - self.absent) | self.present

    def label(self, spelling: Spelling, before: str = "") -> str:
        for part, pieces in spelling:
            text = "".join(map(self._text, pieces))
            before = text if part == "label" else with_part(before, part, text)
        return before

    def _text(self, piece: str | Term | Column) -> str:
        if isinstance(piece, str):
            return piece
        if isinstance(piece, Term):
            if (value := piece.value(self._sentence, self._graph, self.found)) is None:
                raise G2GError(f"{piece.name} has no {piece.feature} here.")
            return value
        cells = piece.word_list.columns[piece.name]
        texts = {cells[row].text for row in self.found.rows.get(piece.word_list, range(len(cells)))}
        if len(texts) != 1:
            raise G2GError(f"The word list gives {len(texts)} values of {piece.name} here, not one.")
        return texts.pop()


class AddEdge(NamedTuple):
    head: str
    dependent: str
    spelling: Spelling  # empty if a later command gives the label
    name: str = ""

    def run(self, effect: Effect) -> None:
        arc = Arc(effect.found.nodes[self.head], effect.found.nodes[self.dependent], effect.label(self.spelling))
        effect.add(arc)
        effect.named[self.name] = arc


class DeleteEdge(NamedTuple):
    head: str
    dependent: str
    spelling: Spelling

    def run(self, effect: Effect) -> None:
        nodes = effect.found.nodes
        effect.remove(Arc(nodes[self.head], nodes[self.dependent], effect.label(self.spelling)))


class DeleteNamed(NamedTuple):
    name: str

    def run(self, effect: Effect) -> None:
        effect.remove(effect.named[self.name])


class SetLabel(NamedTuple):
    name: str
    spelling: Spelling

    def run(self, effect: Effect) -> None:
        old = effect.named[self.name]
        effect.named[self.name] = new = Arc(old.head, old.dependent, effect.label(self.spelling, old.label))
        effect.remove(old)
        effect.add(new)


class SetSense(NamedTuple):
    node: str
    text: Text  # empty to take the sense away

    def run(self, effect: Effect) -> None:
        word, sense = effect.found.nodes[self.node], effect.label((("label", self.text),))
        if self.text and not (word and is_writable_sense(sense)):
            raise G2GError(BAD_SENSE if word else "The root has no sense.")
        for arc in effect.arcs():
            if arc.sense and arc.dependent == word:
                effect.remove(arc)
        if sense:
            effect.add(sense_loop(word, sense))


class Shift(NamedTuple):
    """Move a node's arcs to another node. As in Grew, an arc between two nodes of the pattern stays."""

    origin: str
    goal: str
    labels: Values | Parts
    inward: bool
    outward: bool

    def run(self, effect: Effect) -> None:
        nodes = effect.found.nodes
        origin, goal, matched = nodes[self.origin], nodes[self.goal], set(nodes.values())
        for arc in effect.arcs():
            if self.inward and arc.dependent == origin and arc.head not in matched:
                moved = arc._replace(dependent=goal)
            elif self.outward and arc.head == origin and arc.dependent not in matched:
                moved = arc._replace(head=goal)
            else:
                continue
            if self.labels.accepts(arc.label):
                effect.remove(arc)
                effect.add(moved)


Command = AddEdge | DeleteEdge | DeleteNamed | SetLabel | SetSense | Shift


def effect_of(commands: Sequence[Command], sentence: Sentence, graph: Graph, found: Found) -> Effect:
    """Raises G2GError if a command lacks a value here."""
    effect = Effect(sentence, graph, found)
    for command in commands:
        command.run(effect)
    return effect


class CommandReader:
    """Parses a `commands` block, and checks its names against the rule's pattern."""

    def __init__(self, values: ValueReader, pattern: Pattern) -> None:
        self._values, self._scanner = values, values.scanner
        self._nodes = pattern.wanted.nodes
        self._in_source = {
            name: edge.in_source for name, edge in pattern.wanted.named_edges.items()
        }  # those still there
        self._unlabelled: dict[str, int] = {}

    def commands(self) -> tuple[Command, ...]:
        scanner, commands = self._scanner, []
        scanner.expect("{")
        while not scanner.skip("}"):
            commands.append(self._command())
            scanner.skip(";")
        if not commands:
            raise scanner.error("a rule needs a command.", scanner.end - 1)
        for name, start in self._unlabelled.items():
            raise scanner.error(f"the new arc has no label. Give it one, as in {name}.label = e.label.", start)
        return tuple(commands)

    def _command(self) -> Command:
        scanner = self._scanner
        if other := scanner.peek(_ON_WORDS):
            raise scanner.unsupported(f"“{other[0]}”", _ONLY_ARCS)
        if node := self._sense_of():
            scanner.expect("=")
            return SetSense(node, self._text(SENSE))
        if scanner.peek(TERM):
            name, part = self._part_of_arc("setting a word's feature")
            scanner.expect("=")
            self._unlabelled.pop(name, None)
            return SetLabel(name, ((part, self._text(part)),))
        keyword = scanner.expect("add_edge", "del_edge", "shift", "shift_in", "shift_out", "del_feat")
        if keyword == "del_feat" and (node := self._sense_of()):
            return SetSense(node, ())
        if keyword == "del_feat":
            name, part = self._part_of_arc("“del_feat” on a word")
            return SetLabel(name, ((part, ()),))
        if keyword == "add_edge":
            return self._add()
        return self._delete() if keyword == "del_edge" else self._shift(keyword)

    def _sense_of(self) -> str:
        """Read `V.Sense` and give V, if that comes next."""
        if not (term := self._scanner.peek(TERM)) or term[1] not in self._nodes or term[2] != SENSE:
            return ""
        self._scanner.end = term.end()
        return term[1]

    def _node(self) -> str:
        start = self._scanner.start
        if (name := self._scanner.need(NAME, "a node's name, such as X")) not in self._nodes:
            raise self._scanner.error(f"“pattern” has no word {name}.", start)
        return name

    def _arc(self, name: str, start: int, *, is_changed: bool) -> str:
        if name not in self._in_source:
            raise self._scanner.error(f"“pattern” has no arc {name}, or a command has deleted it.", start)
        if is_changed and self._in_source[name]:
            raise self._scanner.error(f"{name} is an arc of the source, which rules never change.", start)
        return name

    def _part_of_arc(self, on_a_word: str) -> tuple[str, str]:
        scanner, start = self._scanner, self._scanner.start
        if (term := scanner.peek(TERM)) and term[1] in self._nodes:
            raise scanner.unsupported(f"{on_a_word} ({term[0]})", _ONLY_ARCS)
        name = self._arc(scanner.need(rf"{NAME}\.", "an arc's label, as in e.label")[:-1], start, is_changed=True)
        return name, scanner.skip("label") or self._values.label_part()

    def _add(self) -> AddEdge:
        scanner, named = self._scanner, self._scanner.take(rf"({NAME})\s*:")
        if named and (named[1] in self._in_source or named[1] in self._nodes):
            advice = f"To copy a label, write add_edge new: X -> Y; new.label = {named[1]}.label."
            raise scanner.error(f"a new arc needs a new name. {advice}", named.start())
        head, spelling = self._node(), self._spelling(is_made=True) if not (named and scanner.skip("->")) else ()
        if named:
            self._in_source[named[1]] = False
            self._unlabelled |= {} if spelling else {named[1]: named.start()}
        return AddEdge(head, self._node(), spelling, named[1] if named else "")

    def _delete(self) -> DeleteEdge | DeleteNamed:
        scanner, start = self._scanner, self._scanner.start
        if scanner.peek(rf"{NAME}\s*-"):
            head, spelling = self._node(), self._spelling(is_made=False)
            return DeleteEdge(head, self._node(), spelling)
        name = self._arc(scanner.need(NAME, "an arc"), start, is_changed=True)
        del self._in_source[name]
        self._unlabelled.pop(name, None)
        return DeleteNamed(name)

    def _shift(self, keyword: str) -> Shift:
        scanner, origin = self._scanner, self._node()
        shift = Shift(origin, "", Values(), inward=keyword != "shift_out", outward=keyword != "shift_in")
        if scanner.expect("==>", "=[") == "=[":
            self._refuse_source()
            shift = shift._replace(labels=self._values.labels(in_target=True))
            scanner.expect("]=>")
        return shift._replace(goal=self._node())

    def _refuse_source(self) -> None:
        if self._scanner.peek("source:"):
            raise self._scanner.error("rules never change the source.")
        self._scanner.take("target:")

    def _spelling(self, *, is_made: bool) -> Spelling:
        scanner = self._scanner
        scanner.need(r"-\[", "an arrow with a label, such as -[obj]->")
        self._refuse_source()
        spelling = [] if scanner.peek(r"\w+\s*=") else [("label", self._text("label", is_made=is_made))]
        while not spelling or (spelling[0][0] != "label" and scanner.skip(",")):
            part, _ = self._values.label_part(), scanner.expect("=")
            spelling.append((part, self._text(part, is_made=is_made)))
        scanner.expect("]->")
        return tuple(spelling)

    def _text(self, part: str, *, is_made: bool = True) -> Text:
        is_label, mentions = part in ("label", "1"), len(self._values.mentions)
        pieces = [self._piece(is_label=is_label, is_made=is_made)]
        while self._scanner.skip("+"):
            del self._values.mentions[mentions:]  # only a piece of a label
            pieces.append(self._piece(is_label=False, is_made=False))
        if self._scanner.peek(r"\[-?\d*:"):
            raise self._scanner.unsupported("a slice such as [1:]")
        return tuple(pieces)

    def _piece(self, *, is_label: bool, is_made: bool) -> str | Term | Column:
        scanner, values = self._scanner, self._values
        if not (term := scanner.peek(TERM)):
            if is_label:
                scanner.take(ENHANCED)  # the target has one layer, whatever Grew would call the arc
            return values.text(LABEL, is_label=is_label, is_made=is_made)
        if term[1] in values.lists and (column := values.column(is_label=is_label, is_made=is_made)):
            return column
        if term[1] not in self._in_source and scanner.peek(NUMBERED):
            return values.text(LABEL, is_label=is_label, is_made=is_made)
        if term[1] not in (*self._nodes, META):
            self._arc(term[1], term.start(), is_changed=False)
        scanner.end = term.end()
        return Term(term[1], term[2])
