"""Turns the sentences of a parallel file into training pairs.

This is the one door by which a file's graphs become gold: for a new project, an existing one, `convert`, an experiment
and the Python API. `pair_up` leaves out the graphs that an export calls unchecked, and matches each other sentence to
one of the source corpus. `vet` then brings the pairs under a guideline, and sets aside those unfit to train on.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import zip_longest

from g2g_core.conversion import guidelines
from g2g_core.formats.plain_text import SOURCE_COMMENT
from g2g_core.graphs.comment_lines import CHECKED, STATUS_COMMENT
from g2g_core.graphs.errors import Fault, InputError
from g2g_core.graphs.graph import Graph
from g2g_core.graphs.guideline import Guideline
from g2g_core.graphs.join import join, spelt
from g2g_core.graphs.pair import Layers, Pair, own_source
from g2g_core.graphs.senses import FRAME, NO_OWN_CELL, NO_SENSE, SENSE, SPANS, sense_in
from g2g_core.graphs.sentence import Layer, Sentence, Word
from g2g_core.graphs.validation import violations

_WITH_THE_GRAPH = (SENSE, NO_SENSE, NO_OWN_CELL, SPANS)  # in MISC
_NOTES_OF_A_KIND = 10
_UNCHECKED = f"their {STATUS_COMMENT} comments say that nobody has accepted them"


@dataclass(frozen=True)
class Pairing:
    given: dict[int, Pair] = field(default_factory=dict)  # by position in the source corpus
    examples: list[Pair] = field(default_factory=list)  # parallel sentences that are not in the corpus
    left_out: list[Fault] = field(default_factory=list)
    unchecked: int = 0  # sentences that were left out for their status

    @property
    def only_copies(self) -> bool:
        """Whether each target is just its source, as when one file is given as both."""
        pairs = [*self.given.values(), *self.examples]
        return bool(pairs) and all(pair.source and pair.source == pair.target.without_senses() for pair in pairs)


def may_pair_with(parallel: Sequence[Sentence]) -> Callable[[Sentence], bool]:
    """A test for the corpus sentences that `pair_up` needs to see, so that the rest need not be kept."""
    ids, texts = {sentence.id for sentence in parallel} - {""}, set(map(spelt, parallel))
    return lambda sentence: sentence.id in ids or (bool(texts) and spelt(sentence) in texts)


def layers_for(layers: Layers, parallel: Sequence[Sentence], guideline: Guideline | None) -> Layers:
    """A target graph has senses if the guideline or the parallel set does."""
    if layers.target != "graph" or layers.senses:
        return layers
    if first := next((word for one in parallel for word in one.words if word.misc != "_" and sense_in(word)), None):
        return replace(layers, senses=True, sense_key=SENSE if first.misc_value(SENSE) else FRAME)
    return replace(layers, senses=bool(guideline and guideline.senses))


def pair_up(
    candidates: Mapping[int, Sentence], parallel: Sequence[Sentence], layers: Layers, *, has_source: bool
) -> Pairing:
    """Matches by id or by words. A sentence with both graphs that is not in the corpus becomes an example.

    If the corpus has no source graphs at all, an example needs none either.
    """
    offered, parallel = parallel, [one for one in parallel if one.comment(STATUS_COMMENT) in (None, *CHECKED)]
    if offered and not parallel:
        raise InputError([Fault(offered[0].file, 0, f"these graphs are no parallel set: {_UNCHECKED}")])
    found, positions = Pairing(unchecked=len(offered) - len(parallel)), list(candidates)
    # A sentence may rightly have no roles, but a file in which none has any was never labelled.
    is_labelled = layers.target == "graph" and any(one.graph for one in parallel)
    annotated = [one for one in parallel if layers.target_of(one) or (one.has_roles and is_labelled)]
    has_both = [
        bool(
            own_source(one)
            if layers.source == layers.target == "graph"
            else layers.source != layers.target and one.layer(layers.source)
        )
        for one in annotated
    ]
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
    is_same = layers.target_of(first) == layers.target_of(again)
    how = f"the same {layers.target}" if is_same else f"different {layers.target}s"
    return f"{name} comes twice, with {how}; the first, in line {first.line}, was taken, and not this one"


def _completed(source: Sentence, parallel: Sentence, layers: Layers) -> Sentence:
    """The source sentence, with what only the parallel file has: marks of predicates, and a missing source graph."""
    words = source.words
    if layers.source != layers.target and parallel.layer(layers.source) and not source.layer(layers.source):
        source = source.with_layer(layers.source, parallel.layer(layers.source).within(len(words)))
        source = source.with_comment(SOURCE_COMMENT, None)
        if not any(word.pos != "_" for word in words):
            words = tuple(
                Word(own.form, *given[1:5], *own[5:]) for own, given in zip(words, parallel.words, strict=True)
            )
    if layers.target == "graph" and not layers.senses:
        words = tuple(map(_with_marks, words, parallel.words))
    # A fault in the graph is to be looked for in the parallel file.
    return replace(source, words=words, file=parallel.file, line=parallel.line)


def _with_marks(own: Word, given: Word) -> Word:
    new = {key: value for key in _WITH_THE_GRAPH if (value := given.misc_value(key)) and value != own.misc_value(key)}
    return own.with_misc(new) if new else own


@dataclass(frozen=True)
class Vetted:
    guideline: Guideline
    given: dict[int, Pair] = field(default_factory=dict)  # by position in the source corpus
    unfinished: dict[int, Pair] = field(default_factory=dict)
    examples: list[Pair] = field(default_factory=list)
    flags: dict[int, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def vet(pairing: Pairing, wanted: Guideline | None, layer: Layer, advice: str, *, skip_broken: bool) -> Vetted:
    """Checks the pairs against the `wanted` guideline, or else one that is recognised or induced from them."""
    if not pairing.given and not pairing.examples:
        raise InputError(pairing.left_out)
    pairs = _without_blank_labels([*pairing.given.values(), *pairing.examples])
    guideline = guidelines.with_tops_of(pairs, wanted or guidelines.recognise_guideline(pairs, layer))
    pairs, guideline, label_notes = guidelines.conform(pairs, guideline.for_layer(layer))
    unfit, found = _unfit(pairs, guideline, advice, skip_broken=skip_broken), Vetted(guideline)
    left_out, drafts, loops = [f"{fault}. It was left out." for fault in pairing.left_out], [], []
    for index, (position, pair) in enumerate(zip_longest(pairing.given, pairs)):
        if index in unfit and position is None:
            left_out.append(f"{unfit[index]} It was left out.")
        elif index in unfit:
            found.unfinished[position] = pair
            drafts.append(f"{unfit[index]} Nothing is learned from it; in a project it is a draft.")
        elif position is None:
            found.examples.append(pair)
        else:
            found.given[position] = pair
        if index not in unfit and (loop := _loop(pair)):
            loops.append(f"{loop} It was taken as it is.")
            found.flags.update({} if position is None else {position: f"In the parallel set, {loop.cause}"})
    if pairing.unchecked:
        found.notes.append(f"Left out, since {_UNCHECKED}: {pairing.unchecked:,}.")
    found.notes.extend([*some_notes(left_out), *some_notes(drafts), *some_notes(loops), *label_notes])
    if pairing.only_copies:
        found.notes.append(
            "Each graph of the parallel set is the same as its source. The parsers will learn only to copy, "
            "and their scores will say nothing. Are these the converted files?"
        )
    if count := len(found.examples):
        found.notes.append(f"{count} parallel sentences are not in the source corpus. They serve as examples only.")
    return found


def _without_blank_labels(pairs: list[Pair]) -> list[Pair]:
    """Beside real labels, “_” marks an arc that nobody has decided: some editors hang new words on the root so."""
    labels = {arc.label for pair in pairs for arc in pair.target}
    if "_" not in labels or len(labels) == 1:
        return pairs
    return [pair.with_target(Graph(tuple(arc for arc in pair.target.parts if arc.label != "_"))) for pair in pairs]


def _unfit(pairs: Sequence[Pair], guideline: Guideline, advice: str, *, skip_broken: bool) -> dict[int, Fault]:
    """The graphs that break the guideline, by position. One that is not merely unfinished is an error by default."""
    found, wrong = {}, []
    for index, pair in enumerate(pairs):
        if broken := violations(pair, guideline):
            is_unfinished = guidelines.is_unfinished(pair, guideline)
            what = "is only half annotated" if is_unfinished else "breaks the guideline"
            found[index] = Fault(pair.sentence.file, pair.sentence.line, f"this graph {what}. {broken[0].reason}")
            wrong += [] if is_unfinished else [found[index]]
    if wrong and not skip_broken:
        raise InputError(wrong, advice=advice)
    return found


def _loop(pair: Pair) -> Fault | None:
    """An arc from a word to itself, unless the word is a predicate, which may be its own argument."""
    for head, dependent, label in pair.target:
        word = pair.sentence.word(dependent)
        if head == dependent and not (pair.target.sense_of(head) or word.misc_value(SENSE)):
            cause = f"the arc {label} leads from word {pair.sentence.node_ids()[head]}, “{word.form}”, to itself."
            return Fault(pair.sentence.file, pair.sentence.line, cause)
    return None


def some_notes(notes: list[str]) -> list[str]:
    """The first few, and a count of the rest."""
    hidden = len(notes) - _NOTES_OF_A_KIND
    return notes[:_NOTES_OF_A_KIND] + ([f"… and {hidden} more like these."] if hidden > 0 else [])
