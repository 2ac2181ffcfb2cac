"""The pipeline that every conversion goes through, in a round, a command or the Python API.

It gives plain text a source graph, and lets the committee predict. A "twin" of a sentence that people decided, with the
same words and source graph, gets that sentence's graph instead.
"""

from collections.abc import Callable, Container, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple, TypeVar

from g2g_core.active.acquisition import twin_key
from g2g_core.conversion.source_graphs import SourceParser
from g2g_core.formats.disk_list import chunks
from g2g_core.graphs.graph import Graph, changed_nodes
from g2g_core.graphs.guideline import Guideline
from g2g_core.graphs.lexicon import NO_LEXICON, Lexicon
from g2g_core.graphs.pair import Layers, Pair
from g2g_core.graphs.prediction import Prediction
from g2g_core.graphs.sentence import Sentence
from g2g_core.models.config import Progress, Settings, no_progress
from g2g_core.models.ensemble import Committee
from g2g_core.models.kinds import is_plain_average
from g2g_core.models.rescorers.opinion import Opinion, sentence_key
from g2g_core.models.training import train_committee, train_stand_in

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
    lexicon: Lexicon = NO_LEXICON
    silver: Sequence[Pair] = ()  # with graphs that no person made
    held_out: Sequence[Pair] = ()  # to fit the weights on, and not to learn
    earlier: Committee | None = None  # to go on from
    fresh: Container[tuple[str, ...]] = ()  # the words of the sentences that are new to it
    checkpoints: Path | None = None

    def without(self, forms: Container[tuple[str, ...]]) -> "TrainingData":
        """For parsers that must never have seen the sentences with these words. They start from scratch."""
        parallel, silver = (
            [pair for pair in own if pair.sentence.forms not in forms] for own in (self.parallel, self.silver)
        )
        return replace(self, parallel=parallel, silver=silver, earlier=None, checkpoints=None)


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
    # A committee only repeats the silver that it trained on. So `routes` sends each such sentence, by its
    # `sentence_key`, to a stand-in that did not.
    stand_ins: Sequence[Committee] = ()
    routes: Mapping[Hashable, int] = field(default_factory=dict)

    def advised_by(self, opinions: Sequence[Opinion]) -> "Pipeline":
        """A copy whose committees are rescored by these opinions."""
        stand_ins = [
            replace(
                one.beside(self.committee),
                rescorers=[replace(opinion, labels=one.labels, templates=one.templates) for opinion in opinions],
            )
            for one in self.stand_ins
        ]
        committee = replace(self.committee, rescorers=opinions)
        return replace(self, committee=committee, stand_ins=stand_ins, opinions=opinions)

    def knowing(self, known: Iterable[Pair]) -> "Pipeline":
        """A copy that gives each twin of these sentences that sentence's graph."""
        whole = (pair for pair in known if pair.known is None and not pair.sentence.empty_nodes)
        return replace(self, twins={twin_key(pair): pair.target for pair in whole})

    def with_sources(self, pairs: Iterable[Pair]) -> Iterator[Pair]:
        return _with_sources(self.source_parser, pairs)

    def run(self, pairs: Iterable[Pair]) -> Iterator[Converted]:
        """In order. No target that comes in is looked at."""
        for chunk in chunks(self.with_sources(pair.without_target() for pair in pairs)):
            routes = [self.routes.get(sentence_key(pair), -1) if self.routes else -1 for pair in chunk]
            predicted = [
                committee.predict([pair for pair, route in zip(chunk, routes, strict=True) if route == at])
                for at, committee in (*enumerate(self.stand_ins), (-1, self.committee))
            ]
            for pair, route in zip(chunk, routes, strict=True):
                yield Converted(pair, self._or_twin(pair, self._with_advice(pair, next(predicted[route]), route >= 0)))

    def run_except(self, chunk: Sequence[Pair], ready: Mapping[int, Prediction]) -> Iterator[Converted]:
        """Like `run`, but the pairs at some places have a prediction already, and do not go to the committee."""
        others = self.run(pair for at, pair in enumerate(chunk) if at not in ready)
        for at, pair in enumerate(chunk):
            yield Converted(pair, self._or_twin(pair, ready[at])) if at in ready else next(others)

    def convert(self, pairs: Iterable[Pair]) -> Iterator[Pair]:
        """Each with its graph. Nobody reads the members' own graphs here, so plain sentences skip the slow ones."""
        for chunk in chunks(self.with_sources(pair.without_target() for pair in pairs)):
            for pair, prediction in self.run_except(chunk, self.committee.plain_cases(chunk)):
                yield pair.with_target(prediction.graph)

    def predict(self, pairs: Iterable[Pair]) -> list[Prediction]:
        return [prediction for _, prediction in self.run(pairs)]

    def predict_held_out(self, pairs: Iterable[Pair]) -> list[Prediction]:
        """For the sentences that the weights were fitted on: no sentence's own target has a say in its weights."""
        held_out = list(self.with_sources(pairs))
        return list(map(self._with_advice, held_out, self.committee.predict_held_out(held_out)))

    def _with_advice(self, pair: Pair, prediction: Prediction, by_stand_in: bool = False) -> Prediction:
        """Records what each opinion said and made, and how strongly any disagrees with the graph.

        An opinion made a word if its arcs stand there, and are not those of the parsers or of the draft that it saw.
        """
        if not (advice := prediction.advice):
            return prediction
        said = [(one, answer) for one in self.opinions if (answer := one.answers.get(sentence_key(pair)))]
        if not said:
            return replace(prediction, advice=None)
        graph, size = prediction.graph, len(prediction.confidence)
        unadvised = advice.unadvised.with_senses(dict(graph.senses))
        for opinion, answer in sorted(said, key=lambda both: both[0].weights.senses):  # the best has the last word
            graph = graph.with_senses(opinion.senses_for(answer, graph))
        for at, (opinion, answer) in enumerate(said):  # senses that do not count are no dissent
            heard = answer.graph.with_senses(opinion.senses_for(answer, graph))
            changed = answer.changed - changed_nodes(heard, answer.graph)
            said[at] = opinion, replace(answer, graph=heard, changed=changed)
        makers, turned = dict[str, tuple[int, ...]](), changed_nodes(unadvised, graph)
        for opinion, answer in said:
            own = (turned | answer.changed).difference(changed_nodes(answer.graph, graph), *makers.values())
            if words := tuple(sorted(filter(answer.covers, own))):
                makers[opinion.name] = words
        advice = replace(
            advice,
            unadvised=unadvised,
            heard=tuple(word for word in range(1, size + 1) if any(answer.covers(word) for _, answer in said)),
            opinions={opinion.name: answer.over(graph) for opinion, answer in said},
            makers=makers,
            by_stand_in=by_stand_in,
        )
        dissent = zip(*(opinion.dissent(answer, graph, size) for opinion, answer in said), strict=True)
        graph = prediction.graph if graph == prediction.graph else graph
        return replace(prediction, graph=graph, advice=advice, dissent=tuple(round(max(own), 2) for own in dissent))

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
        lexicon=data.lexicon,
        guideline=data.guideline,
        settings=data.settings,
        cache=data.cache,
        silver=list(_with_sources(parser, data.silver)),
        held_out=list(_with_sources(parser, data.held_out)),
        earlier=data.earlier,
        fresh=data.fresh,
        checkpoints=data.checkpoints,
        progress=progress,
    )
    return Pipeline(committee, data.layers, parser)


def stand_in_for(data: TrainingData, like: Pipeline | None = None) -> Pipeline:
    """Parsers to predict what `data` leaves out. They train quickly, unless all the members are neural."""
    parser = like.source_parser if like else None
    parallel, silver, held_out = (
        list(_with_sources(parser, own)) for own in (data.parallel, data.silver, data.held_out)
    )
    if is_plain_average(data.settings):
        corpus = _with_sources(parser, data.corpus())
        whole = train_committee(
            parallel,
            corpus,
            guideline=data.guideline,
            lexicon=data.lexicon,
            settings=data.settings,
            cache=data.cache,
            silver=silver,
        )
        return Pipeline(whole, data.layers, parser)
    committee = train_stand_in(
        parallel,
        silver,
        guideline=data.guideline,
        settings=data.settings,
        cache=data.cache,
        lexicon=data.lexicon,
        held_out=held_out,
        like=like.committee if like else None,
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
