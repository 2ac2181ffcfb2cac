"""The pipeline that every conversion goes through, in a round, a command or the Python API.

It gives plain text a source graph, and lets the committee predict. A "twin" of a sentence that people decided, with the
same words and source graph, gets that sentence's graph instead.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple, TypeVar

from g2g_core.active.acquisition import twin_key
from g2g_core.conversion.source_graphs import SourceParser
from g2g_core.formats.disk_list import chunks
from g2g_core.graphs.graph import Graph
from g2g_core.graphs.guideline import Guideline
from g2g_core.graphs.pair import Layers, Pair
from g2g_core.graphs.prediction import Prediction
from g2g_core.graphs.sentence import Sentence
from g2g_core.models.config import Progress, Settings, no_progress
from g2g_core.models.ensemble import Committee
from g2g_core.models.rescorers.opinion import Opinion
from g2g_core.models.training import train_committee

Item = TypeVar("Item")


@dataclass(frozen=True, kw_only=True)
class TrainingData:
    """What a pipeline is trained on."""

    parallel: Sequence[Pair]
    corpus: Callable[[], Iterable[Pair]]  # with no targets; it may be read more than once
    has_text: bool  # whether some of it is plain text, with no source graph yet
    layers: Layers
    guideline: Guideline
    settings: Settings
    cache: Path
    held_out: Sequence[Pair] = ()  # to fit the weights on, and not to learn
    earlier: Committee | None = None  # to go on from
    checkpoints: Path | None = None


class Converted(NamedTuple):
    pair: Pair  # as the committee saw it: with a source graph, and no target
    prediction: Prediction


@dataclass(frozen=True)
class Pipeline:
    """A committee, with what comes before and after it."""

    committee: Committee
    layers: Layers
    source_parser: SourceParser | None = None
    twins: Mapping[Hashable, Graph] = field(default_factory=dict)
    opinions: Sequence[Opinion] = ()

    def advised_by(self, opinions: Sequence[Opinion]) -> "Pipeline":
        """A copy whose committee is rescored by these opinions."""
        return replace(self, committee=replace(self.committee, rescorers=opinions), opinions=opinions)

    def knowing(self, known: Iterable[Pair]) -> "Pipeline":
        """A copy that gives each twin of these sentences that sentence's graph."""
        whole = (pair for pair in known if pair.known is None and not pair.sentence.empty_nodes)
        return replace(self, twins={twin_key(pair): pair.target for pair in whole})

    def with_sources(self, pairs: Iterable[Pair]) -> Iterator[Pair]:
        return _with_sources(self.source_parser, pairs)

    def run(self, pairs: Iterable[Pair]) -> Iterator[Converted]:
        """In order. No target that comes in is looked at."""
        for chunk in chunks(self.with_sources(pair.without_target() for pair in pairs)):
            for pair, prediction in zip(chunk, self.committee.predict(chunk), strict=True):
                yield Converted(pair, self._or_twin(pair, self._with_dissent(pair, prediction)))

    def predict(self, pairs: Iterable[Pair]) -> list[Prediction]:
        return [prediction for _, prediction in self.run(pairs)]

    def predict_held_out(self, pairs: Iterable[Pair]) -> list[Prediction]:
        """For the sentences that the weights were fitted on: no sentence's own target has a say in its weights."""
        held_out = list(self.with_sources(pairs))
        return list(map(self._with_dissent, held_out, self.committee.predict_held_out(held_out)))

    def _with_dissent(self, pair: Pair, prediction: Prediction) -> Prediction:
        """Records for each word how strongly any opinion disagrees, for the error model."""
        said = [dissent for opinion in self.opinions if (dissent := opinion.dissent(pair, prediction.graph))]
        return (
            replace(prediction, dissent=tuple(round(max(own), 2) for own in zip(*said, strict=True)))
            if said
            else prediction
        )

    def _or_twin(self, pair: Pair, prediction: Prediction) -> Prediction:
        if not self.twins or (graph := self.twins.get(twin_key(pair))) is None:
            return prediction
        return Prediction(graph, (1.0,) * len(pair.sentence.words), dict.fromkeys(prediction.members, graph))


def train_pipeline(data: TrainingData, progress: Progress = no_progress) -> Pipeline:
    parser = None
    if data.has_text:
        parser = SourceParser.train(_treebank(data), data.layers.source, data.settings, data.cache, progress)
    committee = train_committee(
        list(_with_sources(parser, data.parallel)),
        _with_sources(parser, data.corpus()),
        guideline=data.guideline,
        settings=data.settings,
        cache=data.cache,
        held_out=list(_with_sources(parser, data.held_out)),
        earlier=data.earlier,
        checkpoints=data.checkpoints,
        progress=progress,
    )
    return Pipeline(committee, data.layers, parser)


def _treebank(data: TrainingData) -> Iterator[Sentence]:
    """What a source parser trains on: the corpus, and the parallel sentences that it has no source graph of."""
    lacking = {pair.sentence.forms for pair in data.parallel}
    for sentence in (pair.sentence for pair in data.corpus()):
        if sentence.layer(data.layers.source):
            lacking.discard(sentence.forms)
        yield sentence
    yield from (pair.sentence for pair in data.parallel if pair.sentence.forms in lacking)


def _with_sources(parser: SourceParser | None, pairs: Iterable[Pair]) -> Iterator[Pair]:
    return (pair for chunk in chunks(pairs) for pair in parser.complete(chunk)) if parser else iter(pairs)


def counting(items: Iterable[Item], step: str, size: int, progress: Progress) -> Iterator[Item]:
    """The same items, with progress told as they pass."""
    progress(step, 0)
    for done, item in enumerate(items, 1):
        progress(step, done / size)
        yield item
