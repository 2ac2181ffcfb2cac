"""Give each sentence of a parallel file to its sentence of the source."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from g2g_core.formats.plain_text import SOURCE_COMMENT
from g2g_core.formats.roles.columns import NO_SENSE, SENSE
from g2g_core.formats.roles.propbank import SPANS
from g2g_core.graphs.errors import Fault
from g2g_core.graphs.graph import Graph
from g2g_core.graphs.joining import join, spelt
from g2g_core.graphs.pair import Layers, Pair
from g2g_core.graphs.sentence import Sentence, Word

_WITH_THE_GRAPH = (SENSE, NO_SENSE, SPANS, "Frame")  # in MISC


@dataclass(frozen=True)
class Pairing:
    given: dict[int, Pair] = field(default_factory=dict)  # by position in the source corpus
    examples: list[Pair] = field(default_factory=list)  # parallel sentences that are not in the corpus
    left_out: list[Fault] = field(default_factory=list)

    @property
    def only_copies(self) -> bool:
        """Whether each target is just its source, as when one file is given as both."""
        pairs = [*self.given.values(), *self.examples]
        return bool(pairs) and all(pair.source and pair.source == pair.target for pair in pairs)


def may_pair_with(parallel: Sequence[Sentence]) -> Callable[[Sentence], bool]:
    """Tells the sentences of a corpus that `pair_up` needs to see."""
    ids, texts = {sentence.id for sentence in parallel} - {""}, set(map(spelt, parallel))
    return lambda sentence: sentence.id in ids or (bool(texts) and spelt(sentence) in texts)


def pair_up(
    candidates: Mapping[int, Sentence], parallel: Sequence[Sentence], layers: Layers, *, has_source: bool
) -> Pairing:
    """If no sentence of the corpus `has_source` graphs, an example needs none either: parsers learn from its words."""
    found, positions = Pairing(), list(candidates)
    annotated = [one for one in parallel if one.layer(layers.target) or (one.has_roles and layers.target == "graph")]
    has_both = [layers.source != layers.target and bool(one.layer(layers.source)) for one in annotated]
    from_words = not has_source and not any(has_both)
    joined = join(list(candidates.values()), annotated)
    for index, sentence in enumerate(annotated):
        place = Fault(sentence.file, sentence.line, "no sentence of the source has this id or these words")
        if index in joined.matches:
            position = positions[joined.matches[index]]
            found.given[position] = layers.paired(_completed(candidates[position], sentence, layers), sentence)
        elif index in joined.repeats:
            found.left_out.append(place._replace(cause=_twice(annotated[joined.repeats[index]], sentence, layers)))
        elif index not in joined.clashes and has_both[index]:
            found.examples.append(layers.paired(sentence, sentence))
        elif index not in joined.clashes and from_words:
            found.examples.append(layers.paired(sentence.with_layer(layers.target, Graph()), sentence))
        else:
            found.left_out.append(joined.clashes.get(index, place))
    taken = set(map(id, annotated))
    cause = f"the sentence has no target {layers.target}"
    found.left_out.extend(Fault(one.file, one.line, cause) for one in parallel if id(one) not in taken)
    return found


def _twice(first: Sentence, again: Sentence, layers: Layers) -> str:
    name = f"sentence {again.id}" if again.id else "this sentence"
    is_same = first.layer(layers.target) == again.layer(layers.target)
    how = f"the same {layers.target}" if is_same else f"different {layers.target}s"
    return f"{name} comes twice, with {how}; the first, in line {first.line}, was taken, and not this one"


def _completed(source: Sentence, parallel: Sentence, layers: Layers) -> Sentence:
    """With what only the parallel file has: the senses of its graph, and a source graph if there is none yet."""
    words = source.words
    if layers.source != layers.target and parallel.layer(layers.source) and not source.layer(layers.source):
        source = source.with_layer(layers.source, parallel.layer(layers.source).within(len(words)))
        source = source.with_comment(SOURCE_COMMENT, None)
        if not any(word.pos != "_" for word in words):
            words = tuple(
                Word(own.form, *given[1:5], *own[5:]) for own, given in zip(words, parallel.words, strict=True)
            )
    if layers.target == "graph":
        words = tuple(map(_with_senses, words, parallel.words))
    # A fault in the graph is to be looked for in the parallel file.
    return replace(source, words=words, file=parallel.file, line=parallel.line)


def _with_senses(own: Word, given: Word) -> Word:
    new = {key: value for key in _WITH_THE_GRAPH if (value := given.misc_value(key)) and value != own.misc_value(key)}
    return own.with_misc(new) if new else own
