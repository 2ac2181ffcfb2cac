"""Conversion without a project: the Python API, and what `g2g convert` runs."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import tee
from pathlib import Path

from g2g_core.conversion.encoders import choose_encoder
from g2g_core.conversion.guidelines import load_guideline
from g2g_core.conversion.pipeline import Pipeline, TrainingData, train_pipeline
from g2g_core.conversion.preparation import Prepared, prepare
from g2g_core.conversion.rule_files import Tally
from g2g_core.conversion.source_graphs import SourceParser
from g2g_core.formats.lexicon_files import read_lexicon
from g2g_core.graphs.comment_lines import with_new_graph_status
from g2g_core.graphs.empty_nodes import with_empty_nodes_of
from g2g_core.graphs.errors import Fault, G2GError, InputError
from g2g_core.graphs.graph import Graph
from g2g_core.graphs.lexicon import NO_LEXICON
from g2g_core.graphs.pair import Layers, Pair
from g2g_core.graphs.sentence import Layer, Sentence
from g2g_core.models.config import Freeze, Method, Preset, Settings
from g2g_core.models.converter_folder import load_committee, save_committee
from g2g_core.models.ensemble import Committee
from g2g_core.models.kinds import make_settings
from g2g_core.project.outputs import refuse_in_project
from g2g_core.project.paths import is_project, shared_cache
from g2g_core.project.project import Project
from g2g_core.project.storage import is_behind

_LOG = logging.getLogger("g2g_core")


class Converter:
    """Turns sentences under one guideline into sentences under another. Get one from `train` or `load`."""

    def __init__(
        self, committee: Committee, layers: Layers, notes: Sequence[str] = (), *, parser: SourceParser | None = None
    ) -> None:
        self._pipeline = Pipeline(committee, layers, parser)
        self.notes = tuple(notes)

    @classmethod
    def train(
        cls,
        source: Sequence[Sentence],
        parallel: Sequence[Sentence] = (),
        *,
        guideline: str | Path | None = None,
        lexicon: str | Path | None = None,
        method: Method | None = None,
        preset: Preset = "fast",
        encoder: str | None = None,
        seed: int = 0,
        freeze: Freeze = "biaffine",
        source_layer: Layer | None = None,
        target_layer: Layer | None = None,
    ) -> "Converter":
        """Learn from the parallel sentences. `notes` then lists any that could not be used."""
        settings = make_settings(method=method, preset=preset, encoder=encoder, seed=seed, freeze=freeze)
        rules = load_guideline(guideline) if guideline else None
        notes: list[str] = []
        entries = read_lexicon(Path(lexicon), notes) if lexicon else NO_LEXICON
        prepared = prepare(
            source, parallel, guideline=rules, lexicon=entries, source_layer=source_layer, target_layer=target_layer
        )
        chosen = choose_encoder(source, encoder)
        _LOG.info(chosen.note)  # `notes` is only for what went amiss
        trained = train_pipeline(training_data_of(prepared, lambda: source, settings.with_encoder(chosen.name)))
        return cls(trained.committee, trained.layers, [*notes, *prepared.notes], parser=trained.source_parser)

    @classmethod
    def load(cls, folder: str | Path) -> "Converter":
        loaded = load_pipeline(Path(folder))
        return cls(loaded.committee, loaded.layers)

    def save(self, folder: str | Path) -> None:
        refuse_in_project(Path(folder))
        save_committee(self._pipeline.committee, self._pipeline.layers, Path(folder))

    def convert(self, sentences: Iterable[Sentence]) -> Iterator[Sentence]:
        """Each sentence with its target layer filled in, in order. A few thousand are held in memory at a time."""
        return converted_sentences(self._pipeline, sentences)


def training_data_of(
    prepared: Prepared, source: Callable[[], Iterable[Sentence]], settings: Settings, checkpoints: Path | None = None
) -> TrainingData:
    if not prepared.parallel:
        raise G2GError("\n".join([*prepared.notes, "Give some wholly converted sentences as the parallel set."]))
    return TrainingData(
        parallel=prepared.parallel,
        corpus=lambda: map(prepared.layers.unconverted, source()),
        has_text=prepared.has_text,
        layers=prepared.layers,
        guideline=prepared.guideline,
        lexicon=prepared.lexicon,
        settings=prepared.fitting(settings),
        cache=shared_cache(),
        checkpoints=checkpoints,
    )


def load_pipeline(folder: Path) -> Pipeline:
    if is_behind(folder) and is_project(project := folder.resolve().parents[1]):
        Project(project).database.close()  # opening it finishes the rename
    return Pipeline(*load_committee(folder, shared_cache()))


def converted_sentences(
    pipeline: Pipeline, sentences: Iterable[Sentence], given: Mapping[int, Pair] = {}, rules: Tally | None = None
) -> Iterator[Sentence]:
    """Each with its target layer filled in. Those at the positions of `given` come out as they were given."""
    sources, again = tee(_checked(pipeline, sentences))
    made = pipeline.convert(map(pipeline.layers.unconverted, sources))
    return _finished(pipeline.layers, made, again, given, rules)


def converted_on_cluster(
    pipeline: Pipeline,
    sentences: Callable[[], Iterable[Sentence]],
    predict: Callable[[Iterable[Pair]], Iterable[Graph]],
    rules: Tally,
) -> Iterator[Sentence]:
    """`predict` takes in the whole corpus before its first answer, so the sentences are read again, and not kept."""
    unconverted = pipeline.layers.unconverted
    graphs = predict(map(unconverted, _checked(pipeline, sentences())))
    sources, again = tee(sentences())
    made = (unconverted(source).with_target(graph) for graph, source in zip(graphs, sources, strict=True))
    return _finished(pipeline.layers, made, again, {}, rules)


def _finished(
    layers: Layers, pairs: Iterable[Pair], sources: Iterable[Sentence], given: Mapping[int, Pair], rules: Tally | None
) -> Iterator[Sentence]:
    for position, (pair, source) in enumerate(zip(pairs, sources, strict=True)):
        made = given.get(position) or (pair.with_target(rules.apply(pair)) if rules else pair)
        sentence = with_new_graph_status(layers.converted(made), is_gold=position in given)
        yield with_empty_nodes_of(source, sentence) if layers.target == "graph" else sentence


def _checked(pipeline: Pipeline, sentences: Iterable[Sentence]) -> Iterator[Sentence]:
    """Passes the sentences on, and fails at the end if none had the source layer that the converter reads."""
    layer, sentence = pipeline.layers.source, None
    is_fed = bool(pipeline.source_parser) or not pipeline.committee.settings.recipe.read_source
    for sentence in sentences:
        is_fed = is_fed or bool(sentence.layer(layer))
        yield sentence
    if sentence and not is_fed and (layer == "tree" or sentence.tree):
        cause = f"the converter reads the source {layer}, and no sentence here has one"
        raise InputError([Fault(sentence.file or "input", sentence.line, cause)])
