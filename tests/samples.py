"""Small sentences and projects for tests."""

import random
import time
from dataclasses import replace
from functools import cache
from itertools import count
from pathlib import Path

import pytest
from hypothesis import strategies as st

from g2g_core.formats import conllu, files
from g2g_core.graphs.document import to_document
from g2g_core.graphs.graph import Graph
from g2g_core.graphs.pair import Layers, Pair
from g2g_core.graphs.sentence import EmptyNode, MultiwordToken, Sentence, Word
from g2g_core.project.paths import DEMO_CORPUS
from g2g_core.review.changes import Accept, Draft, Skip, Spot
from g2g_core.review.double_annotation import own_view
from g2g_core.review.saves import save
from g2g_core.store import predictions

TO_GRAPH = Layers("tree", "graph")
SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"
needs_shared_data = pytest.mark.skipif(
    not SHARED_DATA.is_dir(), reason="the public treebanks are not in ../shared/data"
)
_numbers = count(1)


def text_of(*rows, name="s1"):
    """CoNLL-U from rows of `form upos head deprel deps`."""
    lines = [f"# sent_id = {name}"] if name else []
    for number, row in enumerate(rows, 1):
        form, upos, head, label, deps = row.split()
        lines.append("\t".join([str(number), form, form.lower(), upos, "_", "_", head, label, deps, "_"]))
    return "\n".join(lines) + "\n\n"


def pair_of(*rows, name="s1"):
    [sentence] = conllu.parse(text_of(*rows, name=name))
    return TO_GRAPH.paired(sentence, sentence)


ANN_ROWS = (
    "Ann PROPN 2 nsubj 2:EXP|4:AGT",
    "wants VERB 0 root 0:ROOT",
    "to PART 4 mark 4:mDEPD",
    "leave VERB 2 xcomp 2:dCONT",
)
ANN = pair_of(*ANN_ROWS)


@cache
def demo():
    return files.read(DEMO_CORPUS)


@cache
def easy_demo():
    """With a target that parsers get nearly all right: the source tree, with its labels in capitals."""
    return [
        replace(one, graph=Graph.of(arc._replace(label=arc.label.partition(":")[0].upper()) for arc in one.tree))
        for one in demo()
    ]


def demo_pairs(start=0, end=None):
    return [TO_GRAPH.paired(sentence, sentence) for sentence in demo()[start:end]]


def without_graphs(sentences):
    return [replace(sentence, graph=Graph()) for sentence in sentences]


def entry_of(project, sentence_id):
    with project.database.reading() as transaction:
        return project.entry(transaction, sentence_id)


def guesses_of(project, round_id):
    with project.database.reading() as transaction:
        ids = predictions.sentences_of(transaction, round_id)
        return dict(sorted(predictions.of_sentences(transaction, round_id, ids).items()))


def contents_of(release):
    return {path.name: path.read_bytes() for path in release.files}


def change_to(entry, target, kind="accepted", **fields):
    document = to_document(entry.pair.with_target(target), entry.source_version, entry.rules_version)
    defaults = {
        "writer": f"tab{next(_numbers)}",
        "number": 1,
        "base": entry.revision_id,
        "round": entry.stored.round_id,
    }
    model = {"draft": Draft, "skipped": Skip, "spot": Spot, "accepted": Accept}[kind]
    return model(sentence=entry.id, document=document, **defaults | fields)


def by(project, name):
    """The project in the hands of an owner with this name."""
    return project.acting_as(project.person._replace(name=name))


def submit(project, sentence_id, target=None, kind="accepted", author=None):
    """Save a graph, by default the demo's own for that sentence."""
    target = demo()[sentence_id - 1].graph if target is None else target
    with project.database.reading() as transaction:
        entry = own_view(project, transaction, project.entry(transaction, sentence_id))
    return save(by(project, author) if author else project, change_to(entry, target, kind))


def eventually(holds, seconds=120):
    deadline = time.monotonic() + seconds
    while not holds():
        assert time.monotonic() < deadline, "it never came true"
        time.sleep(0.05)


def random_pair(rng: random.Random, size, labels=("AGT", "PAT", "ROOT", "odd")):
    """Any arcs at all between `size` words."""
    words = tuple(Word(f"w{number}", upos=rng.choice(["NOUN", "VERB"])) for number in range(size))
    arcs = [(rng.randint(0, size), rng.randint(1, size), rng.choice(labels)) for _ in range(rng.randint(0, 2 * size))]
    tree = Graph.of((rng.randrange(node), node, rng.choice(["a", "b"])) for node in range(1, size + 1))
    return Pair(Sentence(words=words, tree=tree), tree, Graph.of(arc for arc in arcs if arc[0] != arc[1]))


_forms = st.sampled_from(["cat", "_", "#", "1 000", '"', '"hi"', "<b>", "猫", "قط", "é", "a=b", "\\", "'"])
_labels = st.sampled_from(["obj", "obl:in", "comp@x", "a>b", "nmod:في", "obl:இல்", "_"])
_misc = st.sampled_from(["_", "Odd", "A=b=c|SpaceAfter=No"])
_words = st.builds(lambda form, lemma, misc: Word(form, lemma, misc=misc), _forms, _forms, _misc)


@st.composite
def sentences(draw):
    words = tuple(draw(st.lists(_words, min_size=1, max_size=6)))
    size = len(words)
    empty = sorted(draw(st.lists(st.builds(EmptyNode, st.integers(0, size), _words), max_size=2)))
    nodes = size + len(empty)
    tree = [(draw(st.integers(0, node - 1)), node, draw(_labels)) for node in range(1, size + 1)]
    graph = draw(st.lists(st.tuples(st.integers(0, nodes), st.integers(1, nodes), _labels), max_size=8))
    return Sentence(
        words=words,
        tree=Graph.of(tree if draw(st.booleans()) else ()),
        graph=Graph.of(graph),
        comments=tuple(draw(st.lists(st.sampled_from(["# newpar", "# note = a = b", "#x"]), max_size=2))),
        empty_nodes=tuple(empty),
        multiword_tokens=(MultiwordToken(1, 2, draw(_words)),) if size > 1 and draw(st.booleans()) else (),
    )
