"""Each format's reader and writer, and what a format cannot hold."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Set
from typing import NamedTuple

from g2g_core.formats import conllu, conllx, mrp, plain_text, sdp
from g2g_core.formats.blocks import Parsed
from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.graph import Graph
from g2g_core.graphs.sentence import Format, Layer, Sentence


class Kind(NamedTuple):
    title: str
    suffix: str


KINDS: dict[Format, Kind] = {
    "conllu": Kind("CoNLL-U", ".conllu"),
    "conllu-plus": Kind("CoNLL-U Plus", ".conllup"),
    "conllx": Kind("CoNLL-X", ".conll"),
    "semeval16": Kind("SemEval-2016", ".conll"),
    "sequoia": Kind("Deep-Sequoia", ".conll"),
    "sdp2014": Kind("SDP 2014", ".sdp"),
    "sdp2015": Kind("SDP 2015", ".sdp"),
    "mrp": Kind("MRP", ".mrp"),
    "text": Kind("Plain text", ".txt"),
}


def _checked(form: Format) -> Format:
    if form not in KINDS:
        raise G2GError(f"There is no format {form}. Choose from: {', '.join(KINDS)}.")
    return form


def parse(form: Format, lines: Iterable[str], name: str, language: str = "en") -> Parsed:
    match _checked(form):
        case "conllu" | "conllu-plus":
            return conllu.parse_lines(lines, name)
        case "sdp2014" | "sdp2015":
            return sdp.parse_lines(lines, name, form)
        case "mrp":
            return mrp.parse_lines(lines, name)
        case "text":
            return plain_text.parse_lines(lines, name, language)
    return conllx.parse_lines(lines, name, form)


def write(form: Format, sentences: Iterable[Sentence]) -> Iterator[str]:
    match _checked(form):
        case "conllu" | "conllu-plus":
            return conllu.write(sentences, plus=form == "conllu-plus")
        case "sdp2014" | "sdp2015":
            return sdp.write(sentences, form)
        case "mrp":
            return mrp.write(sentences)
        case "text":
            return plain_text.write(sentences)
    return conllx.write(sentences, form)


def _column(name: str) -> Callable[[Sentence], set[object]]:
    return lambda one: {(at, getattr(word, name)) for at, word in enumerate(one.words) if getattr(word, name) != "_"}


_PARTS: dict[str, Callable[[Sentence], Set[object]]] = {
    "word boundaries": _column("form"),
    "lemmas": _column("lemma"),
    "POS tags": lambda one: {
        (at, tag) for at, word in enumerate(one.words) for tag in (word.upos, word.xpos) if tag != "_"
    },
    "features": _column("feats"),
    "MISC items": lambda one: {
        (at, item) for at, word in enumerate(one.words) for item in word.misc.split("|") if item != "_"
    },
    "extra columns": lambda one: {(at, item) for at, word in enumerate(one.words) for item in word.extra},
    "arcs": lambda one: {arc if arc.head else arc.dependent for arc in (*one.tree, *one.graph)},
    "labels of tops": lambda one: {arc.label for arc in one.only_graph() if not arc.head} - {sdp.TOP_LABEL},
    "a tree beside the graph": lambda one: {True} if one.tree and one.graph else set(),
    "empty nodes": lambda one: set(one.empty_nodes),
    "multiword tokens": lambda one: set(one.multiword_tokens),
    "comments": lambda one: {line for line in one.comments if not conllu.HEADER.fullmatch(line)},
}


class Losses:
    """Finds what a format cannot hold by writing each sentence and reading it back."""

    def __init__(self, form: Format, keep: Layer | None = None) -> None:
        """`keep` is the layer that a format with only one must get."""
        self._form, self._lost = form, Counter[str]()
        self._dropped: Layer | None = None
        if keep and not form.startswith("conllu"):
            self._dropped = "tree" if keep == "graph" else "graph"

    def watch(self, sentences: Iterable[Sentence]) -> Iterator[Sentence]:
        for sentence in sentences:
            if self._dropped and sentence.layer(self._dropped):
                self._lost[f"the {self._dropped} beside the target"] += 1
                sentence = sentence.with_layer(self._dropped, Graph())
            holds_all = self._form in ("conllu", "conllu-plus") and not any(word.extra for word in sentence.words)
            if not holds_all and self._form != "text":
                back = next(parse(self._form, "".join(write(self._form, [sentence])).split("\n"), ""))
                if not isinstance(back, Sentence):
                    raise G2GError(f"{KINDS[self._form].title} cannot hold sentence {sentence.id}: {back.cause}.")
                self._lost.update(name for name, part in _PARTS.items() if part(sentence) - part(back))
                if _PARTS["arcs"](back) - _PARTS["arcs"](sentence):
                    self._lost["words with no head, which were given arcs"] += 1
            yield sentence

    def notes(self) -> list[str]:
        if self._form == "text":
            return ["Plain text holds only the sentences' text."]
        lost = ", ".join(f"{name} ({count:,})" for name, count in self._lost.most_common())
        return (
            [f"{KINDS[self._form].title} cannot hold all of these (with the number of sentences): {lost}."]
            if lost
            else []
        )
