"""spaCy as a source of opinions: its transition-based parser trained on the parallel set, or an installed pipeline."""

import random
from collections.abc import Iterable, Iterator, Sequence

import spacy
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import minibatch
from thinc.api import fix_random_seed

from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.graph import ROOT, Graph, tree_backbone
from g2g_core.graphs.pair import Pair
from g2g_core.graphs.sentence import Sentence, Word
from g2g_core.models.config import Progress

EPOCHS = 10
_BATCH_SENTENCES = 16
# Beside the words it reads the source: each word's POS and label travel as TAG, and the way to its head as MORPH.
_ATTRIBUTES = ["NORM", "SUFFIX", "LEMMA", "TAG", "MORPH"]
_CONFIG = {
    "min_action_freq": 1,
    "model": {
        "@architectures": "spacy.TransitionBasedParser.v2",
        "state_type": "parser",
        "extra_state_tokens": False,
        "hidden_width": 64,
        "maxout_pieces": 2,
        "use_upper": True,
        "tok2vec": {
            "@architectures": "spacy.Tok2Vec.v2",
            "embed": {
                "@architectures": "spacy.MultiHashEmbed.v2",
                "width": 64,
                "attrs": _ATTRIBUTES,
                "rows": [2000, 1000, 2000, 500, 1000],
                "include_static_vectors": False,
            },
            "encode": {
                "@architectures": "spacy.MaxoutWindowEncoder.v2",
                "width": 64,
                "window_size": 1,
                "maxout_pieces": 2,
                "depth": 2,
            },
        },
    },
}


def train_and_parse(
    parallel: Sequence[Pair], corpus: Iterable[Pair], *, root_label: str, seed: int, progress: Progress
) -> Iterator[Graph]:
    """Train on each target graph's tree backbone, and give a tree for each sentence of the corpus."""
    fix_random_seed(seed)
    language = spacy.blank("xx")
    parser = language.add_pipe("parser", config=_CONFIG)
    # spaCy gives some label names and characters a meaning of its own, so it sees numbers.
    labels = sorted({arc.label for pair in parallel for arc in pair.target} | {root_label})
    examples = []
    for pair in parallel:
        size = len(pair.sentence.words)
        tree = tree_backbone(pair.target.within(size), size, root_label, labels[0])
        heads = [(arc.head or arc.dependent) - 1 for arc in tree]
        deps = [f"L{labels.index(arc.label)}" if arc.head != ROOT else "ROOT" for arc in tree]
        gold = Doc(language.vocab, words=list(pair.sentence.forms), heads=heads, deps=deps)
        examples.append(Example(_input(language, pair), gold))
    optimizer = language.initialize(lambda: examples)
    optimizer.learn_rate = 3e-3
    rng = random.Random(seed)
    for epoch in range(EPOCHS):
        progress("Training spaCy's parser", epoch / EPOCHS)
        for batch in minibatch(rng.sample(examples, len(examples)), _BATCH_SENTENCES):
            language.update(batch, sgd=optimizer, drop=0.1)
    names = {f"L{number}": label for number, label in enumerate(labels)}
    for doc in parser.pipe((_input(language, pair) for pair in corpus), batch_size=256):  # type: ignore[attr-defined]
        yield Graph.of(
            (ROOT, token.i + 1, root_label)
            if token.head == token
            else (token.head.i + 1, token.i + 1, names.get(token.dep_, "dep"))
            for token in doc
        )


def _input(language: Language, pair: Pair) -> Doc:
    """A sentence for spaCy, with its source arcs packed into TAG and MORPH."""
    words, source = pair.sentence.words, pair.source.incoming()
    first_arcs = [source[node][0] if source[node] else None for node in range(1, len(words) + 1)]
    return Doc(
        language.vocab,
        words=list(pair.sentence.forms),
        lemmas=[word.base_form for word in words],
        tags=[f"{word.pos} {arc and arc.label}" for word, arc in zip(words, first_arcs, strict=True)],
        morphs=[f"Head={max(-9, min(9, arc.head - arc.dependent)) if arc and arc.head else 0}" for arc in first_arcs],
        sent_starts=[index == 0 for index in range(len(words))],
    )


def run_pipeline(name: str, texts: Iterable[str]) -> Iterator[Sentence]:
    """Each text with the pipeline's own tokens and tree. Where it sees several sentences, the tree has several tops."""
    try:
        language = spacy.load(name)
    except (OSError, ValueError) as error:
        raise G2GError(f"The spaCy pipeline {name} is not installed. Try: python -m spacy download {name}") from error
    for doc in language.pipe(texts):
        if not doc.has_annotation("DEP"):
            raise G2GError(f"The spaCy pipeline {name} has no parser.")
        tokens = [token for token in doc if not token.is_space]
        numbers = {token.i: number for number, token in enumerate(tokens, 1)}
        arcs = [
            (ROOT, numbers[token.i], "root")
            if token.head == token
            else (numbers.get(token.head.i, ROOT), numbers[token.i], token.dep_)
            for token in tokens
        ]
        yield Sentence(words=tuple(Word(token.text) for token in tokens), tree=Graph.of(arcs))
