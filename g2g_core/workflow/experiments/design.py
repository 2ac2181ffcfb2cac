"""Which sentences an experiment trains on, and which it tests on."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from g2g_core.formats.scratch import overflowing
from g2g_core.formats.text_input import opened, text_lines
from g2g_core.graphs.errors import Fault, G2GError, InputError
from g2g_core.graphs.guideline import Guideline
from g2g_core.graphs.pair import Layers, Pair
from g2g_core.graphs.sentence import Layer, Sentence
from g2g_core.workflow.conversion.preparation import bundled_examples, prepare

CURVE = (200, 500, 1000, 2000)


@dataclass(frozen=True)
class Material:
    name: str
    layers: Layers
    corpus: Sequence[Pair]  # source graphs only
    gold: Sequence[Pair]
    guideline: Guideline | None  # None: induced from each training set, so that no test label is known in advance


@dataclass(frozen=True, kw_only=True)
class Choices:
    methods: Sequence[str] | None = None
    folds: int = 5
    first: int | None = None
    train_ids: Path | None = None
    test_ids: Path | None = None
    bundled: bool = False
    add_examples: bool = False
    sizes: Sequence[int] = ()


class Split(NamedTuple):
    train: Sequence[Pair]
    test: Sequence[Pair]
    spare: Sequence[Pair] = ()  # in neither; the curve draws on them once `train` is used up


def material_from(
    corpus: Sequence[Sentence],
    answers: Sequence[Sentence],
    guideline: Guideline | None,
    source_layer: Layer | None,
    target_layer: Layer | None,
) -> tuple[Material, list[str]]:
    prepared = prepare(corpus, answers, guideline=guideline, source_layer=source_layer, target_layer=target_layer)
    layers = prepared.layers
    if answers is corpus and layers.source == layers.target:
        raise G2GError(f"Source and target are the same {layers.source}. Give the target graphs with --gold.")
    name = f"{Path(corpus[0].file).name} ({layers.source}) → {Path(answers[0].file).name} ({layers.target})"
    pairs = overflowing(map(layers.unconverted, corpus), among=len(corpus))
    return Material(name, layers, pairs, prepared.parallel, guideline and prepared.guideline), prepared.notes


def splits(gold: Sequence[Pair], choices: Choices) -> tuple[list[Split], str]:
    """The splits, and a few words on how they were made. Folds do not depend on the seed."""
    if choices.bundled:
        found, how = [Split(bundled_examples(), gold)], "bundled examples only"
    elif choices.first:
        found, how = [Split(gold[: choices.first], gold[choices.first :])], "a fixed split"
    elif choices.train_ids and choices.test_ids:
        found, how = [_by_ids(gold, choices.train_ids, choices.test_ids)], "a fixed split"
    elif choices.train_ids or choices.test_ids:
        raise G2GError("Give both --train-ids and --test-ids.")
    else:
        order, count = random.Random(0).sample(list(gold), len(gold)), choices.folds
        rest = [[pair for index, pair in enumerate(order) if index % count != fold] for fold in range(count)]
        found, how = [Split(rest[fold], order[fold::count]) for fold in range(count)], f"{count} folds"
    if not all(split.train and split.test for split in found):
        raise G2GError(f"{len(gold)} sentences with target graphs are too few for {how}.")
    if choices.add_examples and not choices.bundled:
        examples = bundled_examples(besides=(pair.sentence for pair in gold))
        return [split._replace(train=[*split.train, *examples]) for split in found], f"{how}, with the bundled examples"
    return found, how


def _by_ids(gold: Sequence[Pair], train_ids: Path, test_ids: Path) -> Split:
    unused = {pair.sentence.id: pair for pair in gold}
    parts: list[list[Pair]] = []
    for path in (train_ids, test_ids):
        with opened(path) as file:
            names = [
                (number, line.strip()) for number, line in enumerate(text_lines(file, str(path)), 1) if line.strip()
            ]
        if not names:
            raise InputError([Fault(str(path), 0, "there is no id in it")])
        parts.append([])
        for number, name in names:
            if name not in unused:
                raise InputError([Fault(str(path), number, f"“{name}” is listed twice, or is no gold sentence's id")])
            parts[-1].append(unused.pop(name))
    return Split(parts[0], parts[1], random.Random(0).sample(list(unused.values()), len(unused)))
