"""Each format's reader and writer."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from g2g_core.formats import conllu, conllx, mrp, plain_text, propbank, role_columns, sdp, semeval_flat, wang22
from g2g_core.formats.blocks import Parsed
from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.sentence import Format, Layer, Sentence


class Kind(NamedTuple):
    title: str
    suffix: str
    layers: tuple[Layer, ...]  # those that it holds; a format for graphs can also take a tree for one


_BOTH: tuple[Layer, ...] = ("tree", "graph")
KINDS: dict[Format, Kind] = {
    "conllu": Kind("CoNLL-U", ".conllu", _BOTH),
    "conllu-plus": Kind("CoNLL-U Plus", ".conllup", _BOTH),
    "conllx": Kind("CoNLL-X", ".conll", ("tree",)),
    "corenlp": Kind("CoreNLP's CoNLL", ".conll", ("tree",)),
    "semeval16": Kind("SemEval-2016", ".conll", ("graph",)),
    "semeval16-flat": Kind("SemEval-2016's flat format", ".txt", ("graph",)),
    "wang22": Kind("Wang et al.'s format", ".conllu", _BOTH),
    "sequoia": Kind("Deep-Sequoia", ".conll", ("graph",)),
    "sdp2014": Kind("SDP 2014", ".sdp", ("graph",)),
    "sdp2015": Kind("SDP 2015", ".sdp", ("graph",)),
    "mrp": Kind("MRP", ".mrp", ("graph",)),
    "conll2008": Kind("CoNLL-2008", ".conll", _BOTH),
    "conll2009": Kind("CoNLL-2009", ".conll", _BOTH),
    "up1": Kind("Universal PropBank 1.0", ".conllu", _BOTH),
    "up1-ewt": Kind("Universal PropBank 1.0, English", ".conllu", _BOTH),
    "up2": Kind("Universal PropBank 2.0", ".conllup", _BOTH),
    "text": Kind("Plain text", ".txt", ()),
}


def checked(form: Format) -> Format:
    if form not in KINDS:
        raise G2GError(f"There is no format {form}. Choose from: {', '.join(KINDS)}.")
    return form


def parse(form: Format, lines: Iterable[str], name: str, notes: list[str]) -> Parsed:
    """Of any format but running text."""
    match checked(form):
        case "conllu" | "conllu-plus":
            return conllu.parse_lines(lines, name)
        case "sdp2014" | "sdp2015":
            return sdp.parse_lines(lines, name, form)
        case "mrp":
            return mrp.parse_lines(lines, name, notes)
        case "up2":
            return propbank.parse_lines(lines, name)
        case "semeval16-flat":
            return semeval_flat.parse_lines(lines, name)
        case "wang22":
            return wang22.parse_lines(lines, name)
        case "conllx" | "semeval16" | "sequoia":
            return conllx.parse_lines(lines, name, form)
    return role_columns.parse_lines(lines, name, form)


def write(form: Format, sentences: Iterable[Sentence]) -> Iterator[str]:
    match checked(form):
        case "conllu":
            return conllu.write(sentences)
        case "conllu-plus":
            return conllu.write_plus(sentences)
        case "sdp2014" | "sdp2015":
            return sdp.write(sentences, form)
        case "mrp":
            return mrp.write(sentences)
        case "up2":
            return propbank.write(sentences)
        case "semeval16-flat":
            return semeval_flat.write(sentences)
        case "wang22":
            return wang22.write(sentences)
        case "text":
            return plain_text.write(sentences)
        case "conllx" | "semeval16" | "sequoia":
            return conllx.write(sentences, form)
    return role_columns.write(sentences, form)
