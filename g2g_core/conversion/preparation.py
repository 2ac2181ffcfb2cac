"""The first step of making a project and of converting: from a source corpus and a parallel file to `Prepared`.

It settles the layers, the guideline and the training pairs, with notes on all that the user should know about them.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from g2g_core.conversion import guidelines
from g2g_core.conversion.guidelines import load_guideline
from g2g_core.conversion.parallel_set import Pairing, Vetted, layers_for, may_pair_with, pair_up, some_notes, vet
from g2g_core.conversion.source_graphs import displaced_note, faults_note, from_words_alone, is_bare, source_fault
from g2g_core.formats import files
from g2g_core.formats.language import Language, Sample, language_of, named_language
from g2g_core.graphs.errors import Fault, G2GError, InputError
from g2g_core.graphs.graph import ROOT
from g2g_core.graphs.guideline import Guideline
from g2g_core.graphs.lexicon import NO_LEXICON, Lexicon
from g2g_core.graphs.pair import Layers, Pair, as_source, default_target_layer
from g2g_core.graphs.prediction import Start
from g2g_core.graphs.senses import SENSE
from g2g_core.graphs.sentence import Format, Layer, Sentence
from g2g_core.models.config import DIRECT_METHOD, Settings
from g2g_core.project.paths import DEMO_CORPUS

_EXAMPLE_LAYERS = Layers("tree", "graph")
_LABELS_NAMED = 12


@dataclass(frozen=True)
class Prepared:
    layers: Layers
    guideline: Guideline
    corpus_size: int
    given: dict[int, Pair]  # by position in the source corpus
    examples: list[Pair]  # parallel sentences that are not in the corpus
    notes: list[str]  # what the user should know
    has_text: bool = False  # whether some of the corpus has no source graphs yet
    unfinished: dict[int, Pair] = field(default_factory=dict)  # like `given`, but not to be learned from
    flags: dict[int, str] = field(default_factory=dict)  # by position: what someone should look at
    has_source: bool = True  # whether any sentence has a source graph at all
    start: Start | None = None  # what the sentences begin with, if there is nothing to learn from
    files: dict[str, tuple[Format, str]] = field(default_factory=dict)  # of the corpus, by path, with checksums
    source_labels: frozenset[str] = frozenset()  # of arcs between words
    lexicon: Lexicon = NO_LEXICON

    def fitting(self, settings: Settings) -> Settings:
        """The settings as they are, or those for text alone if no sentence has a source graph."""
        return settings if self.has_source else from_words_alone(settings)

    @property
    def parallel(self) -> list[Pair]:
        return [*self.given.values(), *self.examples]


class _Survey:
    """One pass over the corpus, keeping only the sentences that the parallel set may refer to."""

    def __init__(self, source: Iterable[Sentence], parallel: Sequence[Sentence]) -> None:
        may_pair = may_pair_with(parallel)
        self.size = 0
        self.bare: dict[Layer, set[int]] = {"tree": set(), "graph": set()}  # for each as the source layer
        self.having: dict[Layer, set[int]] = {"tree": set(), "graph": set()}
        self.candidates: dict[int, Sentence] = {}
        self.broken: dict[int, Sentence] = {}
        self.sample = Sample()
        self.ids = Counter[str]()
        self.first: Sentence | None = None
        self.with_empty_nodes = 0
        self.with_senses: set[int] = set()
        self.has_own_source = False  # a source graph beside the target graph, as in the paper's files
        self.files: dict[str, tuple[Format, str]] = {}
        self.labels: dict[Layer, set[str]] = {"tree": set(), "graph": set()}
        for position, sentence in enumerate(self.sample.watch(source)):
            self.size += 1
            if (as_read := sentence) is not (sentence := as_source(as_read)):
                self.has_own_source = True
            self.first = self.first or sentence
            self.files[sentence.file] = sentence.format, sentence.checksum
            self.ids[sentence.id] += 1
            self.with_empty_nodes += bool(sentence.empty_nodes)
            if any(f"{SENSE}=" in word.misc for word in sentence.words):
                self.with_senses.add(position)
            for layer, having in self.having.items():
                if sentence.layer(layer):
                    having.add(position)
                    self.labels[layer].update([label for head, _, label in sentence.layer(layer) if head != ROOT])
                elif is_bare(sentence, layer):
                    self.bare[layer].add(position)
            if source_fault(sentence, "tree"):
                self.broken[position] = sentence
            if may_pair(sentence):
                self.candidates[position] = sentence

    def language(self, named: str) -> Language:
        return named_language(named) or language_of(self.sample.kept)

    def source_layer(self, wanted: Layer | None) -> Layer:
        if self.first is None:
            raise G2GError("The source corpus has no sentences.")
        present = [layer for layer, having in self.having.items() if having]
        if wanted and present and wanted not in present:
            cause = f"there is nothing to convert from: {'HEAD' if wanted == 'tree' else 'DEPS'} is empty throughout"
            raise InputError([Fault(self.first.file, self.first.line, cause)])
        return (wanted or ("graph" if self.has_own_source else present[0])) if present else "tree"

    def paired_with(self, parallel: Sequence[Sentence], layers: Layers) -> Pairing:
        return pair_up(self.candidates, parallel, layers, has_source=bool(self.having[layers.source]))

    def is_text_beside_targets(self, pairing: Pairing, layers: Layers) -> bool:
        """Whether the corpus's only arcs are the parallel set's own graphs, which no parser may read as a source."""
        has_text = layers.source == layers.target == "graph" and bool(self.bare["graph"]) and not self.having["tree"]
        return has_text and pairing.only_copies and self.having["graph"] <= pairing.given.keys()

    def notes(self, layers: Layers, given: Mapping[int, Pair], *, has_source: bool) -> list[str]:
        repeated = [name for name, count in self.ids.items() if name and count > 1]
        notes = some_notes([f"{self.ids[name]} sentences have the id {name}; all are kept." for name in repeated])
        if repeated:
            notes.append("Where they are in different files, an export to one file gives them ids of their own.")
        if bare := len(self.bare[layers.source]):
            what = "They get predicted ones when the parsers train"
            if not has_source:
                parser = DIRECT_METHOD.upper()
                what = f"As no sentence has one, a single parser ({parser}) will learn the target from the words"
            notes.append(f"Sentences with no source {layers.source}: {bare:,}. {what}.")
        if layers.source == "tree" and self.broken:
            first = next(iter(self.broken.values()))
            notes.append(faults_note(len(self.broken), first, source_fault(first, "tree")))
        if layers == _EXAMPLE_LAYERS and (filled := len(self.having["graph"] - given.keys())):
            notes.append(displaced_note(filled, has_empty_nodes=bool(self.with_empty_nodes)))
        return notes


def prepare(
    source: Iterable[Sentence],
    parallel: Sequence[Sentence] = (),
    *,
    guideline: Guideline | None = None,
    lexicon: Lexicon = NO_LEXICON,
    source_layer: Layer | None = None,
    target_layer: Layer | None = None,
    add_examples: bool = False,
    skip_broken: bool = False,
    advice: str = "",
    start: Start | None = None,
    language: str = "",
) -> Prepared:
    """`add_examples` adds the bundled SDG examples to a parallel set. Without one, they are used wherever they fit.

    A graph that breaks the guideline is an error, unless `skip_broken` is set, as `advice` says how.
    `start` counts only where there is nothing to learn from. `language` is the corpus's, if the user gave it.
    """
    survey = _Survey(source, parallel)
    layers = Layers(survey.source_layer(source_layer), target_layer or _target_layer(parallel, guideline))
    layers = layers_for(replace(layers, senses=lexicon.has_senses), parallel, guideline)
    if parallel:
        pairing = survey.paired_with(parallel, layers)
        if not source_layer and survey.is_text_beside_targets(pairing, layers):
            pairing = survey.paired_with(parallel, layers := replace(layers, source="tree"))
        vetted = vet(pairing, guideline, layers.target, advice, skip_broken=skip_broken)
        if add_examples and not _examples_fit(vetted.guideline, layers):
            raise G2GError("The bundled examples serve only for converting UD trees to graphs under the SDG guideline.")
        examples, last_notes = vetted.examples + (bundled_examples(besides=parallel) if add_examples else []), []
        if add_examples and (told := survey.language(language)).is_foreign:
            last_notes.append(f"{told}, but the bundled examples are English. They may help little.")
    else:
        vetted = Vetted((guideline or load_guideline("sdg")).for_layer(layers.target))
        fit = _examples_fit(vetted.guideline, layers)
        examples, last_notes = bundled_examples() if fit and not survey.language(language).is_foreign else [], []
        if examples:
            last_notes.append(
                f"With no parallel set, the parsers start from {len(examples)} bundled, model-labelled examples."
            )
        elif fit or add_examples or not guideline:
            last_notes.append("There is no parallel set, and the bundled examples serve only English UD trees to SDG.")
    if layers.senses and (count := len(survey.with_senses - vetted.given.keys())):
        last_notes.append(
            f"Senses are part of the target, so the source's own are not used. Sentences with some: {count:,}."
        )
    pairs = (*vetted.given.values(), *vetted.unfinished.values(), *examples)
    has_source = bool(survey.having[layers.source]) or any(pair.source for pair in pairs)
    flags = {at: fault for at, one in survey.broken.items() if (fault := source_fault(one, layers.source))}
    if vetted.given or examples:
        first = "start from a parser's suggestions, as it has examples to learn"
        if start:
            last_notes.append(f"The sentences {first if has_source else 'have no arcs until a round has trained'}.")
        start = None
    else:
        start = "empty" if start and not has_source else start or "copy"
    guideline = vetted.guideline.changed(senses=True) if layers.senses else vetted.guideline
    lexicon = lexicon.under(guideline)
    if lexicon:
        last_notes.append(f"The lexicon has {len(lexicon):,} entries.")
        if lexicon.role_labels and lexicon.role_labels.isdisjoint(guideline.names):
            last_notes[-1] += f" None of its roles is a label of the guideline: {_some(sorted(lexicon.role_labels))}."
    return Prepared(
        layers,
        guideline,
        survey.size,
        vetted.given,
        examples,
        [*vetted.notes, *survey.notes(layers, vetted.given, has_source=has_source), *last_notes],
        has_text=bool(survey.bare[layers.source]),
        unfinished=vetted.unfinished,
        flags=vetted.flags | flags,
        has_source=has_source,
        start=start,
        files=survey.files,
        source_labels=frozenset(survey.labels[layers.source]),
        lexicon=lexicon,
    )


def _target_layer(parallel: Sequence[Sentence], guideline: Guideline | None) -> Layer:
    """A guideline for trees is about HEAD and DEPREL, unless its labels fit the parallel set's DEPS better."""
    if not guideline or not guidelines.is_for_trees(guideline):
        return default_target_layer(parallel)

    def fit(layer: Layer) -> float:
        allowed = [guideline.allows(arc.label) for sentence in parallel for arc in sentence.layer(layer)]
        return sum(allowed) / len(allowed) if allowed else -1

    return "graph" if fit("graph") > fit("tree") else "tree"


def bundled_examples(besides: Iterable[Sentence] = ()) -> list[Pair]:
    taken = {sentence.forms for sentence in besides}
    return [_EXAMPLE_LAYERS.paired(one, one) for one in files.read(DEMO_CORPUS) if one.forms not in taken]


def _examples_fit(guideline: Guideline, layers: Layers) -> bool:
    return layers == _EXAMPLE_LAYERS and all(
        guideline.allows(arc.label) for pair in bundled_examples() for arc in pair.target
    )


def how_it_begins(prepared: Prepared) -> list[str]:
    """Notes on a new project's guideline and graphs. They name the labels, so that a misread spreadsheet shows."""
    guideline, layers = prepared.guideline, prepared.layers
    labels = _some([label.name for label in guideline.labels])
    has = f"has these labels: {labels}" if labels else "has no labels yet: make them as you annotate"
    notes = [f"The target is a {layers.target}. The guideline, {guideline.name}, {has}."]
    if prepared.start == "empty":
        notes.append("The sentences start with no arcs.")
    elif prepared.start == "copy" and prepared.has_source:
        notes.append("Each sentence starts as a copy of its source, which nobody has checked.")
        if lacking := sum(not guideline.allows(label) for label in prepared.source_labels):
            notes[-1] += f" The guideline lacks {lacking} of the source's labels: replace or add them as you go."
    return notes


def _some(names: Sequence[str]) -> str:
    more = len(names) - _LABELS_NAMED
    return ", ".join(names[:_LABELS_NAMED]) + (f" and {more:,} more" if more > 0 else "")
