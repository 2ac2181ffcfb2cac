"""A sentence as the editor holds it, and the check that what a person typed can be written as CoNLL-U.

A document's nodes have keys that never change, so words can be split and merged freely. Turning it back into a pair
numbers the nodes afresh, in every layer at once.
"""

import re
from collections.abc import Container, Iterator, Sequence
from dataclasses import replace

from pydantic import AliasChoices, BaseModel, Field

from g2g_core.graphs.comment_lines import FIXED, free_comments, with_free_comments
from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.graph import ROOT, Graph
from g2g_core.graphs.guideline import is_writable_label
from g2g_core.graphs.pair import Layers, Pair
from g2g_core.graphs.senses import BAD_SENSE, SENSE, is_writable_sense, sense_in
from g2g_core.graphs.sentence import (
    MAX_WORDS,
    OF_OTHER_FORMATS,
    EmptyNode,
    MultiwordToken,
    Sentence,
    Word,
    with_references,
)

Triple = tuple[int, int, str]
BREAKS = re.compile(r"[\t\n\r\x00]")
FEATURE = re.compile(r"^[^\s=|]+=[^\s=|]+$")


class Token(BaseModel):
    form: str
    lemma: str = "_"
    upos: str = "_"
    xpos: str = "_"
    feats: str = "_"
    misc: str = "_"
    extra: tuple[tuple[str, str], ...] = ()

    def word(self, as_they_came: Container[str] = ()) -> Word:
        fields = (self.form, self.lemma, self.upos, self.xpos, self.feats, self.misc)
        form, lemma, upos, xpos, feats, misc = (one if one in as_they_came else _one_line(one) for one in fields)
        return Word(form, lemma, upos, xpos, feats, misc, self.extra)


class Node(Token):
    key: int
    empty: bool = False
    sense: str = ""  # in the target


class Range(Token):
    keys: list[int]  # of the words that it covers


class Document(BaseModel):
    nodes: list[Node]  # in reading order
    ranges: list[Range]
    tree: list[Triple]
    graph: list[Triple]
    target: list[Triple]
    comments: list[str] | None = None  # the free ones; None from an editor that could not change them
    # Of the text when the sentence was opened. Edits that a browser kept unsent may call it "edition".
    source_version: str = Field("", validation_alias=AliasChoices("source_version", "edition"))
    rules: int = 0  # the version of the project's rules then
    # Only in unsent edits from an earlier version, which could offer another graph in place of the round's.
    suggested: list[Triple] | None = None


def _one_line(field: str) -> str:
    return " ".join(part for part in re.split(r"[\t\r\n\0]+", field) if part).strip(" \xa0") or "_"


def to_document(pair: Pair, source_version: str = "", rules: int = 0) -> Document:
    """Each node's key is its present number."""
    sentence = pair.sentence
    words, senses = len(sentence.words), dict(pair.target.senses)
    return Document(
        nodes=[
            Node(key=key, empty=key > words, sense=senses.get(key, ""), **sentence.word(key)._asdict())
            for key in sentence.reading_order()
        ],
        ranges=[
            Range(keys=list(range(first, last + 1)), **word._asdict())
            for first, last, word in sentence.multiword_tokens
        ],
        tree=list(sentence.tree),
        graph=list(sentence.graph),
        target=list(pair.target),
        comments=free_comments(sentence),
        source_version=source_version,
        rules=rules,
    )


def from_document(document: Document, before: Sentence, layers: Layers) -> Pair:
    """Number the nodes and build the pair. `before` supplies what a document lacks, such as fixed comments."""
    words = [node for node in document.nodes if not node.empty]
    empty = [node for node in document.nodes if node.empty]
    numbers = {ROOT: ROOT} | {node.key: number for number, node in enumerate([*words, *empty], 1)}
    if len(numbers) != len(document.nodes) + 1 or not words:
        raise G2GError("The sentence has no words, or two nodes with one key.")

    def graph(arcs: list[Triple], unchanged: Graph) -> Graph:
        for head, dependent, label in arcs:
            if head not in numbers or dependent == ROOT or dependent not in numbers or not is_writable_label(label):
                raise G2GError(
                    f"The arc “{label}” joins no two words of the sentence, or its label has a space or “|”."
                )
        new = Graph.of((numbers[head], numbers[dependent], label) for head, dependent, label in arcs)
        return unchanged if new == unchanged else new  # the same arcs keep the order that the file gave them

    known = {field for node in range(1, before.size + 1) for field in before.word(node)[:6]}
    empty_nodes, after = [], 0
    for node in document.nodes:
        if node.empty:
            empty_nodes.append(EmptyNode(after, node.word(known).renumbered(numbers)))
        else:
            after += 1
    spans = [([numbers[key] for key in token.keys if key in numbers], token.word()) for token in document.ranges]
    spans.sort()
    sentence = replace(
        before,
        words=tuple(node.word(known) for node in words),
        empty_nodes=tuple(empty_nodes),
        multiword_tokens=tuple(MultiwordToken(min(span), max(span), word) for span, word in spans if len(span) > 1),
        tree=graph(document.tree, before.tree),
        graph=graph(document.graph, before.graph),
    )
    if len(words) != len(before.words) or any(
        key != number for key, number in numbers.items()
    ):  # the editor sees to CopyOf
        nodes = map(sentence.word, range(1, sentence.size + 1))
        sentence = sentence.with_words(with_references(word, numbers, OF_OTHER_FORMATS) for word in nodes)
    if document.comments is not None:
        sentence = with_free_comments(sentence, document.comments)
    sentence = sentence.with_text_after(before)
    senses = {numbers[node.key]: _sense_of(node, layers) for node in document.nodes}
    if layers.senses:
        nodes = map(sentence.word, range(1, sentence.size + 1))
        sentence = sentence.with_words(one.with_misc({SENSE: None}) if sense_in(one) else one for one in nodes)
    return Pair(sentence, sentence.layer(layers.source), graph(document.target, Graph()).with_senses(senses))


def _sense_of(node: Node, layers: Layers) -> str:
    """One that was typed into MISC counts too. An unsent edit of an earlier version has it only there."""
    if layers.senses and (node.word().misc_value(SENSE) or "sense" not in node.model_fields_set):
        return sense_in(node.word())
    if node.sense and not is_writable_sense(node.sense):
        raise G2GError(f"“{node.form}” cannot have the sense “{node.sense}”. {BAD_SENSE}")
    return node.sense


def unwritable(document: Document, earlier: Sequence[Sentence] = ()) -> str:
    """Why the document cannot be written as CoNLL-U, or "". The editor's `fields.js` makes the same checks.

    A fault that an `earlier` version of the sentence had is tolerated, since it came with the file.
    """
    documents = [to_document(Pair(sentence, Graph())) for sentence in earlier]
    known = {text for one in documents for text, _ in _faults(one)}
    return next((reason for text, reason in _faults(document) if text not in known), "")


def _faults(document: Document) -> Iterator[tuple[str, str]]:
    """Each fault as (the offending text, the message)."""
    for token in (*document.nodes, *document.ranges):
        yield from _faults_of_token(token)
    for line in document.comments or ():
        if BREAKS.search(line) or not line.startswith("#"):
            yield line, f"The comment “{line}” must be one line that begins with #, with no tab."
        elif FIXED.match(line):
            yield line, f"The comment “{line}” cannot be added or changed: the project keeps that one itself."
    words, seen = {node.key: node.form for node in document.nodes if not node.empty}, set[int]()
    for head, word, _ in document.tree:
        if word in seen or word not in words or (head and head not in words):
            yield "tree", "In HEAD, a word can have only one head, and an empty node takes no part."
        seen.add(word)
    if len(document.nodes) > MAX_WORDS:
        yield "size", f"A sentence can have at most {MAX_WORDS:,} words."


def _faults_of_token(token: Token) -> Iterator[tuple[str, str]]:
    columns = {"FORM": token.form, "LEMMA": token.lemma, "UPOS": token.upos, "XPOS": token.xpos, "MISC": token.misc}
    for name, text in (*columns.items(), ("FEATS", token.feats), *token.extra):
        if BREAKS.search(text):
            yield text, f"{name} of “{token.form}” holds a tab or a line break."
    features = [] if token.feats in ("_", "") else token.feats.split("|")
    if not all(map(FEATURE.match, features)):
        yield "FEATS", f"FEATS of “{token.form}” must be like Case=Nom|Number=Sing, which “{token.feats}” is not."
    elif len({feature.partition("=")[0] for feature in features}) < len(features):
        yield token.feats, f"FEATS of “{token.form}” names a feature twice."
