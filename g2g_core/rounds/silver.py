"""Silver: undecided sentences that the parsers train on, with graphs that no person made. It weighs less than gold.

It comes from each opinion that has proved better than the parsers and, if the plan asks for self-training, from the
parsers themselves where they agree.
"""

import zlib
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from g2g_core.graphs.graph import Graph
from g2g_core.graphs.pair import Pair
from g2g_core.graphs.prediction import Answer
from g2g_core.rounds.inputs import RoundInputs

SELF = ""  # the source of self-training
FOLDS = 4
_MOST_WORDS = 30_000  # from opinions. More gains little, and a round would take over three times as long
_LONGEST = 80  # words in a sentence


class Silver(NamedTuple):
    pair: Pair
    source: str


def choose_silver(inputs: RoundInputs, trusted: Collection[str]) -> Mapping[int, Silver]:
    """By sentence id. Of an opinion's sentences it takes a random sample, which changes little from round to round."""
    answers = {name: opinion.answers for name, opinion in inputs.opinions.items() if name in trusted}
    earlier = set(inputs.shown.silver)
    covered = (number for number in inputs.undecided if any(number in own for own in answers.values()))
    order = sorted(covered, key=lambda number: (number not in earlier, zlib.crc32(str(number).encode())))
    held_out = {entry.pair.sentence.forms for entry in inputs.data.held_out}

    def from_opinions() -> Iterator[tuple[int, Silver]]:
        words = 0
        for number, pair, _ in inputs.corpus.rows(order):
            if (size := len(pair.sentence.words)) <= _LONGEST and pair.sentence.forms not in held_out:
                if (words := words + size) > _MOST_WORDS:
                    return
                name = [name for name, own in answers.items() if number in own][-1]  # the newest
                yield number, Silver(_taught(pair, name, answers[name][number], inputs), name)

    return {number: Silver(pair, SELF) for number, pair in inputs.self_trained.items()} | dict(from_opinions())


def _taught(pair: Pair, name: str, answer: Answer, inputs: RoundInputs) -> Pair:
    """Less the words on which the opinion abstains, or uses a label that the guideline lacks."""
    unknown = answer.unsure | {arc.dependent for arc in answer.graph if not inputs.guideline.allows(arc.label)}
    knows_senses = (record := inputs.shown.opinions.get(name)) and record.weights.senses
    whole = pair.with_target(Graph.of(answer.graph.parts if knows_senses else answer.graph))
    return whole.known_only_at(set(range(1, len(pair.sentence.words) + 1)) - unknown) if unknown else whole


def fold_of(pair: Pair) -> int:
    """Sentences with the same words share one."""
    return zlib.crc32(" ".join(pair.sentence.forms).encode()) % FOLDS
