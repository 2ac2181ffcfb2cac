"""Graphs for the time before a project's first round, from a parser that trains in seconds and needs no download."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import tee
from pathlib import Path

from g2g_core.graphs.graph import ROOT, Graph, tree_backbone
from g2g_core.graphs.guideline import Guideline
from g2g_core.graphs.lexicon import NO_LEXICON, Lexicon
from g2g_core.graphs.pair import Pair
from g2g_core.graphs.prediction import Prediction, Start
from g2g_core.models.config import QUICK_METHOD, Settings
from g2g_core.models.training import train_committee


def first_converter(
    parallel: Sequence[Pair], guideline: Guideline, start: Start | None = None, lexicon: Lexicon = NO_LEXICON
) -> Callable[[Iterable[Pair]], Iterable[Prediction]]:
    """A function from pairs to predictions. With nothing to train on, it gives what `start` says.

    They have confidences and options, but list no members, which tells them from a round's.
    """
    examples = [pair for pair in parallel if pair.source and pair.target]
    if not examples:
        return lambda pairs: (_stand_in(pair, guideline, start) for pair in pairs)
    parser = train_committee(
        examples, (), guideline=guideline, lexicon=lexicon, settings=Settings(method=QUICK_METHOD), cache=Path()
    )

    def convert(pairs: Iterable[Pair]) -> Iterator[Prediction]:
        every, to_parse = tee(pairs)
        predictions = parser.predict(pair for pair in to_parse if pair.source)
        for pair in every:
            yield _without_members(next(predictions)) if pair.source else _stand_in(pair, guideline, start)

    return convert


def _without_members(prediction: Prediction) -> Prediction:
    return Prediction(
        prediction.graph, prediction.confidence, {}, tuple(one._replace(by_member=()) for one in prediction.options)
    )


def _stand_in(pair: Pair, guideline: Guideline, start: Start | None) -> Prediction:
    """A prediction that no model made: no arcs, or a copy of the source in the shape that the guideline asks for."""
    size, top = len(pair.sentence.words), guideline.root_label
    if start == "empty":
        return Prediction(Graph(), (0.0 if pair.source else 1.0,) * size, start="empty")
    graph = Graph.of(arc._replace(label=top) if top and arc.head == ROOT else arc for arc in pair.source.within(size))
    if guideline.rules.single_head and guideline.rules.connected:
        spare = next((label.name for label in guideline.labels if label.name != top), "dep")
        spare = "dep" if guideline.allows("dep") else spare
        graph = tree_backbone(graph, size, top, spare, single_root=guideline.rules.single_root)
    if pair.source:
        return Prediction(graph, (0.0,) * size, start="copy")
    return Prediction(graph, (1.0,) * size, start=None if graph else "empty")
