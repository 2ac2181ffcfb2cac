"""Universal PropBank 2.0: CoNLL-U Plus in which each predicate's line lists its arguments.

It is published as stand-off files with no words, whose columns are joined to a treebank by sentence id.
"""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import NamedTuple

from g2g_core.formats import conllu
from g2g_core.formats.blocks import LineError, Parsed, comments_and_rows, sentence_blocks
from g2g_core.formats.role_columns import (
    OWN_DEPS,
    UNLABELLED,
    is_marked_predicate,
    is_marked_unlabelled,
    is_unlabelled,
    kept,
    sense_cell,
)
from g2g_core.graphs.errors import Fault, InputError
from g2g_core.graphs.graph import Arc, Graph
from g2g_core.graphs.guideline import is_writable_label
from g2g_core.graphs.senses import NO_SENSE, SENSE, SPANS
from g2g_core.graphs.sentence import Sentence, Word

HEADS = "UP:ARGHEADS"
_COLUMNS = ("UP:PRED", HEADS, "UP:ARGSPANS")
_IN_MISC = {"UP:PRED": SENSE, "UP:PREDS": SENSE, "UP:ARGSPANS": SPANS}
_LINES_BEFORE_HEADER = 20


def parse_lines(lines: Iterable[str], name: str) -> Parsed:
    for found in conllu.parse_lines(lines, name):
        yield with_roles(replace(found, format="up2")) if isinstance(found, Sentence) else found


def with_roles(sentence: Sentence) -> Sentence | Fault:
    """Turn the UP columns into the sentence's graph. The arcs that DEPS held are kept in MISC."""
    nodes = {name: node for node, name in enumerate(sentence.node_ids()) if node}
    words, arcs = {}, []
    for word, (name, *fields) in conllu.rows_of(sentence):
        cells = dict(word.extra)
        if name in nodes:
            for item in cells.pop(HEADS).split("|") if HEADS in cells else ():
                label, _, argument = item.strip().rpartition(":")
                if argument not in nodes or not is_writable_label(label):
                    cause = f"{HEADS} of word {name} holds “{item}”, which is not a role and a word of this sentence"
                    return Fault(sentence.file, sentence.line, cause, sentence.id)
                arcs.append(Arc(nodes[name], nodes[argument], label))
            values = {key: cells.pop(column) for column, key in _IN_MISC.items() if column in cells}
            values |= {OWN_DEPS: fields[7]} if fields[7] != "_" else {}
            misc = {key: value.replace("|", "¦") for key, value in values.items()}
            words[nodes[name]] = (word.with_misc(misc) if misc else word)._replace(extra=tuple(cells.items()))
    columns = tuple(name for name in sentence.columns if name != HEADS and name not in _IN_MISC)
    with_words = sentence.with_words(words[node] for node in range(1, sentence.size + 1))
    columns = () if columns == conllu.COLUMNS else columns
    return replace(with_words, graph=Graph(tuple(arcs)), columns=columns, has_roles=not is_marked_unlabelled(sentence))


def write(sentences: Iterable[Sentence]) -> Iterator[str]:
    return conllu.write_plus(map(_with_columns, sentences))


def _with_columns(sentence: Sentence) -> Sentence:
    if is_unlabelled(sentence):
        sentence = sentence.with_comment(*UNLABELLED)
    ids, outgoing = sentence.node_ids(), sentence.graph.outgoing()

    def filled(node: int) -> Word:
        word = sentence.word(node)
        heads = "|".join(f"{arc.label}:{ids[arc.dependent]}" for arc in outgoing[node])
        sense = sense_cell(word) if heads or is_marked_predicate(word) else None
        cells = zip(("DEPS", *_COLUMNS), (kept(word, OWN_DEPS), sense, heads, kept(word, SPANS)), strict=True)
        bare = word.with_misc(dict.fromkeys((SENSE, NO_SENSE, SPANS, OWN_DEPS)))
        return bare._replace(extra=(*word.extra, *((column, cell) for column, cell in cells if cell)))

    columns = tuple(dict.fromkeys((*(sentence.columns or conllu.COLUMNS), *_COLUMNS)))
    return replace(sentence.with_words(map(filled, range(1, sentence.size + 1))), graph=Graph(), columns=columns)


class _Annotation(NamedTuple):
    file: str
    line: int
    columns: tuple[str, ...]  # after ID
    rows: dict[str, list[str]]  # by ID


class Standoff:
    """The annotations of stand-off files, waiting for their sentences to be read."""

    def __init__(self) -> None:
        self.files: list[str] = []
        self._met = self._joined = 0
        self._waiting = defaultdict[str, deque[_Annotation]](deque)

    def take(self, lines: Iterable[str], name: str) -> None:
        """Keeps the file if it is a stand-off file."""
        rest = iter(lines)
        start = list(islice(rest, _LINES_BEFORE_HEADER))
        columns = next((tuple(found[1].split()) for line in start if (found := conllu.HEADER.fullmatch(line))), ())
        if columns[:1] != ("ID",) or "FORM" in columns:
            return
        if usual := set(columns[1:]) & set(conllu.COLUMNS):
            raise InputError([Fault(name, 0, f"a file with no FORM cannot replace its treebank's {min(usual)}")])
        self.files.append(name)
        for _, block, _ in sentence_blocks(chain(start, rest), name):
            try:
                comments, rows = comments_and_rows(block, len(columns))
            except LineError as error:
                raise InputError([Fault(name, error.line, error.cause)]) from error
            about = Sentence(words=(), comments=tuple(comments))
            sentence_id = (about.comment("source_sent_id") or "").rpartition(" ")[2] or about.id
            cells = {fields[0]: fields[1:] for _, fields in rows}
            self._waiting[sentence_id].append(_Annotation(name, block[0][0], columns[1:], cells))

    def has(self, sentence: Sentence) -> bool:
        return bool(sentence.id and self._waiting.get(sentence.id))

    def join(self, sentence: Sentence) -> Sentence | Fault:
        if not self.has(sentence):
            return sentence
        file, line, columns, rows = self._waiting[sentence.id].popleft()
        self._met += 1
        if (count := sum(map(str.isdecimal, rows))) != len(sentence.words):
            cause = f"sentence {sentence.id} has {count} words here but {len(sentence.words)} in {sentence.file}"
            return Fault(file, line, f"{cause}; is that another release of the treebank?", sentence.id)
        self._joined += 1
        words = []
        for node, name in enumerate(sentence.node_ids()[1:], 1):
            word, cells = sentence.word(node), zip(columns, rows.get(name, ()), strict=False)
            words.append(word._replace(extra=(*word.extra, *(cell for cell in cells if cell[1] != "_"))))
        every = tuple(dict.fromkeys((*(sentence.columns or conllu.COLUMNS), *columns)))
        joined = replace(sentence.with_words(words), columns=every)
        found = with_roles(joined) if HEADS in columns else joined
        return found._replace(file=file, line=line) if isinstance(found, Fault) else found

    def report(self, *, has_treebank: bool) -> list[str]:
        """Notes on how the join went, once every sentence has passed."""
        left = [(name, one) for name, waiting in self._waiting.items() for one in waiting]
        if self.files and not self._met:
            cause = "no sentence of the treebank has one of its ids" if has_treebank else conllu.STANDOFF
            raise InputError([Fault(self.files[0], 0, cause)])
        notes = [f"Sentences joined with {', '.join(self.files)}: {self._joined:,}."] if self.files else []
        if left:
            name, first = left[0]
            where = f"The first: {name or 'one with no id'} in {first.file}, line {first.line}."
            notes.append(f"Left out, since the treebank has no sentence with their id: {len(left):,}. {where}")
        return notes
