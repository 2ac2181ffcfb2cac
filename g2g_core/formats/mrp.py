"""MRP's JSON lines, for graphs whose nodes are words (DM, PSD, UD). The text between the nodes becomes words too.

A node's label is its lemma, except in the framework `ud`: there it is the form, and the lemma is a property.
"""

import json
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import date
from itertools import accumulate, chain, groupby, islice, pairwise
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from g2g_core.formats.blocks import Parsed
from g2g_core.formats.sdp import TOP_LABEL, frame_of
from g2g_core.graphs.errors import Fault
from g2g_core.graphs.graph import ROOT, Arc, Graph
from g2g_core.graphs.guideline import is_writable_label, without_subtype
from g2g_core.graphs.senses import senses_in
from g2g_core.graphs.sentence import MAX_WORDS, MultiwordToken, Sentence, Word

_TOKEN = re.compile(r"n['’]t\b|['’](?:s|re|ve|ll|d|m)\b|\w+(?=n['’]t\b)|\w+|\.\.\.|--|``|''|\S")
_SENTENCES_TO_TELL_FRAMEWORK = 200
_ONLY_IN_UD = {"nsubj", "obj", "obl", "nmod", "amod", "advmod", "det", "case", "punct"}


class _Anchor(BaseModel):
    start: int = Field(alias="from")
    to: int


class _Node(BaseModel, extra="allow"):
    id: int
    label: str = "_"
    properties: list[str] = []
    values: list[str] = []
    anchors: list[_Anchor] = Field(min_length=1, max_length=1)


class _Edge(BaseModel, extra="allow"):
    id: int | None = None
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


def parse_lines(lines: Iterable[str], name: str, notes: list[str]) -> Parsed:
    lost: set[str] = set()
    for number, line in enumerate(lines, 1):
        if line.strip():
            try:
                record = _Record.model_validate_json(line)
                parts: list[BaseModel] = [*(record.nodes or ()), *(record.edges or ())]
                if new := {key for part in parts for key in part.model_extra or ()} - lost:
                    keys = ", ".join(f"“{key}”" for key in sorted(new))
                    notes.append(f"{name}, from line {number} on: {keys} of nodes and edges is not kept.")
                    lost |= new
                yield _sentence(record, name, number)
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
    # Files that an earlier version wrote as `ud` have lemmas for labels, and the property `pos`.
    is_ud = (record.model_extra or {}).get("framework") == "ud"
    is_ud, tokens = is_ud and not any("pos" in node.properties for node in record.nodes or ()), []
    for (start, stop), group in groupby(sorted(record.nodes or (), key=_span), key=_span):
        nodes, form = list(group), _cell(text[start:stop])
        words += [Word(_cell(form)) for form in _TOKEN.findall(text, end, start)]
        for node in nodes:
            is_shared = len(nodes) > 1 and not is_ud and "form" not in node.properties
            if not end <= start < stop <= len(text) or node.id in numbers or is_shared:
                raise ValueError(f"node {node.id} is there twice, overlaps another, or lies outside the input")
            has_number = node.id != len(words) or node.id not in joined
            words.append(_word(node, form if len(nodes) == 1 else None, has_number=has_number, is_ud=is_ud))
            numbers[node.id] = len(words)
        if len(nodes) > 1:
            tokens.append(MultiwordToken(len(words) - len(nodes) + 1, len(words), Word(form)))
        end = stop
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
    return Sentence(
        words=tuple(words),
        graph=Graph(tuple(arcs)),
        comments=tuple(comments),
        multiword_tokens=tuple(tokens),
        file=name,
        line=line,
        format="mrp",
    )


def _span(node: _Node) -> tuple[int, int]:
    return node.anchors[0].start, node.anchors[0].to


def _word(node: _Node, form: str | None, *, has_number: bool, is_ud: bool) -> Word:
    """The words of a multiword token share its anchor, and have their `form` as a property."""
    values = dict(zip(node.properties, map(_cell, node.values), strict=False))
    if is_ud:
        lemma, upos, xpos = (values.pop(name, "_") for name in ("lemma", "upos", "xpos"))
        feats = "|".join(f"{name}={values.pop(name)}" for name in list(values) if name[:1].isupper())
        word = Word(_cell(node.label) if node.label != "_" else form or "_", lemma, upos, xpos, feats or "_")
    else:
        word = Word(form or values.pop("form", "_"), _cell(node.label), xpos=values.pop("pos", "_"))
    misc = {"Frame" if key == "frame" else f"Mrp.{_cell(key)}": value for key, value in values.items()}
    if has_number:
        misc["Node"] = str(node.id)
    items = "|".join(f"{key}={value}".replace("|", "¦") for key, value in misc.items())
    return word._replace(misc=items or "_")


def write(sentences: Iterable[Sentence]) -> Iterator[str]:
    rest = iter(sentences)
    first = list(islice(rest, _SENTENCES_TO_TELL_FRAMEWORK))
    usual = {"flavor": 0, "framework": _framework(first), "version": 1.1, "time": date.today().isoformat()}
    for position, sentence in enumerate(chain(first, rest), 1):
        graph, about = sentence.only_graph(), _about(sentence) or dict(usual)
        as_it_came = str(about.pop("input", ""))  # with its own white space, unless the sentence was mended
        text, spans = _spans(sentence, as_it_came if _cell(as_it_came) == sentence.text else sentence.text)
        shared = {node for node, span in enumerate(spans, 1) if spans[max(0, node - 2) : node + 1].count(span) > 1}
        joined = {node for arc in graph for node in arc[:2]} | shared | senses_in(sentence).keys()
        kept = {node: word for node, word in enumerate(sentence.words, 1) if node in joined or word.misc_value("Node")}
        ids = {node: _number(word.misc_value("Node"), node - 1) for node, word in kept.items()}
        if len(set(ids.values())) < len(ids):
            ids = {node: node - 1 for node in kept}
        record: dict[str, Any] = {"id": sentence.id or str(position), **about, "input": text}
        if tops := [ids[arc.dependent] for arc in graph if arc.head == ROOT]:
            record["tops"] = tops
        is_ud = about.get("framework") == "ud"
        record["nodes"] = [
            _node(ids[node], word, spans[node - 1], is_part=node in shared, is_ud=is_ud) for node, word in kept.items()
        ]
        record["edges"] = [
            {"source": ids[head], "target": ids[node], "label": label} for head, node, label in graph if head
        ]
        yield json.dumps(record, ensure_ascii=False) + "\n"


def _number(text: str | None, default: int) -> int:
    return int(text) if text and text.isdecimal() and len(text) < 10 else default


def _about(sentence: Sentence) -> dict[str, Any]:
    with suppress(ValueError, TypeError, RecursionError):
        return dict(json.loads(sentence.comment("mrp") or ""))
    return {}


def _framework(sentences: Sequence[Sentence]) -> str:
    """The nearest of those that MRP's tools know. DM stands for any other graph over words."""
    labels = {without_subtype(arc.label) for sentence in sentences for arc in sentence.only_graph()}
    if labels & _ONLY_IN_UD or not any(sentence.graph for sentence in sentences):
        return "ud"
    if any(label.endswith("-arg") or label == "RSTR" for label in labels):
        return "psd"
    return "pas" if any(label.endswith("_ARG1") for label in labels) else "dm"


def _spans(sentence: Sentence, text: str) -> tuple[str, list[tuple[int, int]]]:
    """Where each word stands in the text, or in the text that the tokens spell if it has other ones."""
    spans, end = list[tuple[int, int]](), 0
    for first, last, token in sentence.tokens():
        start = text.find(token.form, end)
        if start < 0 or text[end:start].strip():
            spelt = sentence.text_from_tokens()
            if text != spelt:
                return _spans(sentence, spelt)
            start = max(start, end)
        end, parts = start + len(token.form), [word.form for word in sentence.words[first - 1 : last]]
        if "".join(parts) == token.form:
            spans += pairwise(accumulate(map(len, parts), initial=start))
        else:
            spans += [(start, end)] * len(parts)
    return text, spans


def _node(number: int, word: Word, span: tuple[int, int], *, is_part: bool, is_ud: bool) -> dict[str, Any]:
    values = {"pos": word.pos if word.xpos == "_" else word.xpos, "frame": frame_of(word)}
    if is_ud:
        values = {"lemma": word.lemma, "upos": word.upos, "xpos": word.xpos, "frame": frame_of(word)}
        values |= dict(item.partition("=")[::2] for item in word.feats.split("|") if item[:1].isupper())
    values |= dict(
        item[4:].replace("¦", "|").partition("=")[::2] for item in word.misc.split("|") if item.startswith("Mrp.")
    )
    known = {key: value for key, value in values.items() if value and value != "_"}
    known |= {"form": word.form} if is_part and not is_ud else {}
    label = {"label": word.form} if is_ud else {} if word.lemma == "_" else {"label": word.lemma}
    properties = {"properties": list(known), "values": list(known.values())} if known else {}
    return {"id": number, **label, **properties, "anchors": [{"from": span[0], "to": span[1]}]}
