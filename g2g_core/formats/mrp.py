"""MRP's JSON lines, for graphs whose nodes are words (DM, PSD). The text between the nodes becomes words too."""

import json
import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from g2g_core.formats.blocks import Parsed
from g2g_core.formats.sdp import TOP_LABEL, frame_of
from g2g_core.graphs.errors import Fault
from g2g_core.graphs.graph import ROOT, Arc, Graph
from g2g_core.graphs.guideline import is_writable_label
from g2g_core.graphs.sentence import MAX_WORDS, Sentence, Word

_TOKEN = re.compile(r"n['’]t\b|['’](?:s|re|ve|ll|d|m)\b|\w+(?=n['’]t\b)|\w+|\.\.\.|--|``|''|\S")


class _Anchor(BaseModel):
    start: int = Field(alias="from")
    to: int


class _Node(BaseModel):
    id: int
    label: str = "_"
    properties: list[str] = []
    values: list[str] = []
    anchors: list[_Anchor] = Field(min_length=1, max_length=1)


class _Edge(BaseModel):
    source: int
    target: int
    label: str


class _Record(BaseModel):
    model_config = ConfigDict(extra="allow", coerce_numbers_to_str=True)

    id: str = ""
    input: str
    tops: list[int] | None = None
    nodes: list[_Node] | None = None
    edges: list[_Edge] | None = None


def parse_lines(lines: Iterable[str], name: str) -> Parsed:
    for number, line in enumerate(lines, 1):
        if line.strip():
            try:
                yield _sentence(_Record.model_validate_json(line), name, number)
            except ValidationError as error:
                problem = error.errors()[0]
                place = ".".join(map(str, problem["loc"])) or "the line"
                yield Fault(name, number, f"this is no MRP graph over words; {place}: {problem['msg']}")
            except ValueError as error:
                yield Fault(name, number, str(error))


def _cell(text: str) -> str:
    return " ".join(text.replace("\0", " ").split()) or "_"


def _anchored_text(record: _Record) -> str:
    """An editor may have decomposed the accents after the anchors were counted, which shifts them."""
    text = record.input
    edges = (text[at : at + 1] for node in record.nodes or () for at in (node.anchors[0].start, node.anchors[0].to))
    starts = (text[node.anchors[0].start :][:1] for node in record.nodes or ())
    is_shifted = any(edge and unicodedata.combining(edge) for edge in edges) or any(map(str.isspace, starts))
    return unicodedata.normalize("NFC", text) if is_shifted else text


def _sentence(record: _Record, name: str, line: int) -> Sentence:
    text, words, numbers, end = _anchored_text(record), list[Word](), dict[int, int](), 0
    joined = {*(record.tops or ()), *(node for edge in record.edges or () for node in (edge.source, edge.target))}
    for node in sorted(record.nodes or (), key=lambda node: node.anchors[0].start):
        anchor = node.anchors[0]
        if not end <= anchor.start < anchor.to <= len(text) or node.id in numbers:
            raise ValueError(f"node {node.id} is there twice, overlaps another, or lies outside the input")
        words += [Word(_cell(form)) for form in _TOKEN.findall(text, end, anchor.start)]
        values = dict(zip(node.properties, map(_cell, node.values), strict=False))
        pos = values.pop("pos", "_")
        misc = {"Frame" if key == "frame" else f"Mrp.{_cell(key)}": value for key, value in values.items()}
        if node.id != len(words) or node.id not in joined:
            misc["Node"] = str(node.id)
        items = "|".join(f"{key}={value}".replace("|", "¦") for key, value in misc.items())
        words.append(Word(_cell(text[anchor.start : anchor.to]), _cell(node.label), xpos=pos, misc=items or "_"))
        numbers[node.id], end = len(words), anchor.to
    words += [Word(_cell(form)) for form in _TOKEN.findall(text, end)]
    if not 0 < len(words) <= MAX_WORDS:
        raise ValueError(f"a sentence needs between 1 and {MAX_WORDS:,} words")
    if missing := joined - numbers.keys():
        raise ValueError(f"an edge or a top names node {min(missing)}, which is not there")
    arcs = [Arc(ROOT, numbers[top], TOP_LABEL) for top in record.tops or ()]
    arcs += [Arc(numbers[edge.source], numbers[edge.target], edge.label) for edge in record.edges or ()]
    if not all(is_writable_label(arc.label) for arc in arcs):
        raise ValueError("a label is empty, or holds a space or a “|”")
    rest = (record.model_extra or {}) | ({} if text == _cell(text) else {"input": text})
    comments = [f"# sent_id = {_cell(record.id)}"] if record.id else []
    comments += [f"# text = {_cell(text)}", f"# mrp = {json.dumps(rest)}"]
    graph = Graph(tuple(arcs))
    return Sentence(words=tuple(words), graph=graph, comments=tuple(comments), file=name, line=line, format="mrp")


def write(sentences: Iterable[Sentence]) -> Iterator[str]:
    for position, sentence in enumerate(sentences, 1):
        graph, about = sentence.only_graph(), _about(sentence)
        text, spans = _spans(sentence, str(about.pop("input", sentence.text)))
        joined = {node for arc in graph for node in arc[:2]}
        kept = {node: word for node, word in enumerate(sentence.words, 1) if node in joined or word.misc_value("Node")}
        ids = {node: _number(word.misc_value("Node"), node - 1) for node, word in kept.items()}
        if len(set(ids.values())) < len(ids):
            ids = {node: node - 1 for node in kept}
        record: dict[str, Any] = {"id": sentence.id or str(position), **about, "input": text}
        if tops := [ids[arc.dependent] for arc in graph if arc.head == ROOT]:
            record["tops"] = tops
        record["nodes"] = [_node(ids[node], word, spans[node - 1]) for node, word in kept.items()]
        record["edges"] = [
            {"source": ids[head], "target": ids[node], "label": label} for head, node, label in graph if head
        ]
        yield json.dumps(record, ensure_ascii=False) + "\n"


def _number(text: str | None, default: int) -> int:
    return int(text) if text and text.isdecimal() and len(text) < 10 else default


def _about(sentence: Sentence) -> dict[str, Any]:
    with suppress(ValueError, TypeError, RecursionError):
        return dict(json.loads(sentence.comment("mrp") or ""))
    labels = [arc.label for arc in sentence.only_graph() if arc.head]
    is_psd = labels and all(label[:2].isupper() and not label.startswith(("ARG", "BV")) for label in labels)
    return {"flavor": 0, "framework": "psd" if is_psd else "dm", "version": 1.0}


def _spans(sentence: Sentence, text: str) -> tuple[str, list[tuple[int, int]]]:
    """Where each word stands in the text, or in the words with spaces between them if the text has other ones."""
    spans, end = [], 0
    for word in sentence.words:
        start = text.find(word.form, end)
        if start < 0 or text[end:start].strip():
            spaced = " ".join(word.form for word in sentence.words)
            if text != spaced:
                return _spans(sentence, spaced)
        end = start + len(word.form)
        spans.append((start, end))
    return text, spans


def _node(number: int, word: Word, span: tuple[int, int]) -> dict[str, Any]:
    values = {"pos": word.pos if word.xpos == "_" else word.xpos, "frame": frame_of(word)}
    values |= dict(
        item[4:].replace("¦", "|").partition("=")[::2] for item in word.misc.split("|") if item.startswith("Mrp.")
    )
    known = {key: value for key, value in values.items() if value and value != "_"}
    properties = {"properties": list(known), "values": list(known.values())} if known else {}
    return {"id": number, "label": word.lemma, **properties, "anchors": [{"from": span[0], "to": span[1]}]}
