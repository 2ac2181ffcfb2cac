"""The format of Wang et al. (2022): CoNLL-U with the target graph in column 9, and the source graph in column 10.

A sentence has only one graph layer, so the source graph waits in MISC until `Layers.unconverted` takes it.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from g2g_core.formats import conllu
from g2g_core.formats.blocks import Block, Parsed, block_text, comments_and_rows, parse_blocks
from g2g_core.graphs.pair import own_source, with_own_source
from g2g_core.graphs.sentence import Sentence


def parse_lines(lines: Iterable[str], name: str) -> Parsed:
    def build(block: Block) -> Sentence:
        comments, rows = comments_and_rows(block, len(conllu.COLUMNS))
        target, source = (
            conllu.sentence_from(comments, [(at, [*fields[:8], fields[column], "_"]) for at, fields in rows])
            for column in (8, 9)
        )
        return replace(with_own_source(target, source.graph), file=name, line=block[0][0], format="wang22")

    return parse_blocks(lines, name, build)


def write(sentences: Iterable[Sentence]) -> Iterator[str]:
    """A sentence with no source graph of its own gets its tree for one."""
    for sentence in sentences:
        source = conllu.rows_of(replace(sentence, graph=own_source(sentence) or sentence.tree))
        rows = zip(conllu.rows_of(sentence), source, strict=True)
        comments = [line for line in sentence.comments if not conllu.HEADER.fullmatch(line)]
        yield block_text(sentence, comments, ["\t".join([*own[:9], other[8]]) for (_, own), (_, other) in rows])
