"""The mark by which an exported sentence names its own version, as in `# g2g_version = 3fa9c1d20b7e-91c2a4`.

The first part is a hash of the sentence as it was written, so an untouched sentence is known without the project, even
after a backup is restored. The second is a hash of who had decided which words. The same state thus always has the same
mark, and the project keeps one row for each mark, however often it is exported.
"""

import hashlib
from itertools import chain

from g2g_core.formats import conllu
from g2g_core.graphs.pair import Layers
from g2g_core.graphs.sentence import Sentence
from g2g_core.project.layers import Entry
from g2g_core.store.exchanged import Version
from g2g_core.store.records import OF_PEOPLE

VERSION_COMMENT = "g2g_version"


def _hashed(text: str, size: int) -> str:
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=size).hexdigest()


def content_hash(sentence: Sentence) -> str:
    """Of all that a file says of the sentence, apart from an export's own comments."""
    comments = (line for line in sentence.comments if not line.startswith(("# g2g_", "# global.columns")))
    words = ("\t".join(word[:6]) + repr(word.extra) for word in sentence.words)
    arcs = (repr(sorted(map(tuple, graph.arcs))) for graph in (sentence.tree, sentence.graph))
    return _hashed(
        "\n".join(chain(comments, words, arcs, [repr((sentence.empty_nodes, sentence.multiword_tokens))])), 6
    )


def mark_of(layers: Layers, entry: Entry) -> str:
    provenance = enumerate(entry.provenance, 1) if entry.stored.revision else ()
    work = [
        (word, one.kind, one.name, one.is_gold, one.rewritten)
        for word, one in provenance
        if one.kind in OF_PEOPLE or one.rewritten
    ]
    return f"{content_hash(layers.converted(entry.pair))}-{_hashed(repr((entry.stored.status, work)), 3)}"


def content_in(mark: str) -> str:
    return mark.partition("-")[0]


def is_as_marked(sentence: Sentence) -> bool:
    """Whether it is exactly as it was exported."""
    mark = sentence.comment(VERSION_COMMENT)
    return mark is not None and content_in(mark) == content_hash(sentence)


def version_of(layers: Layers, entry: Entry, moment: float, mark: str | None = None) -> Version:
    """What the project keeps of a sentence that it gives out. `mark` spares working that out again."""
    revision, provenance = entry.stored.revision, entry.provenance
    return Version(
        sentence_id=entry.id,
        digest=mark or mark_of(layers, entry),
        status=entry.stored.status,
        round_id=provenance[0].round_id,
        revision_id=entry.revision_id,
        source_version=entry.source_version,
        conllu=conllu.serialize([entry.pair.sentence]) if revision and revision.conllu else None,
        target=entry.pair.target,
        ruled=tuple((word, made_by.name) for word, made_by in enumerate(provenance, 1) if made_by.kind == "rule"),
        created=moment,
    )
