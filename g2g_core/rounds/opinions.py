"""Imports, lists and removes opinions: outside parsers' graphs for a project's sentences. A round weighs them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice

from g2g_core.formats.disk_list import DiskIndex, DiskList, chunks
from g2g_core.graphs.errors import G2GError, InputError
from g2g_core.graphs.graph import Graph
from g2g_core.graphs.join import join
from g2g_core.graphs.pair import default_target_layer
from g2g_core.graphs.renames import relabelled
from g2g_core.graphs.senses import senses_in
from g2g_core.graphs.sentence import Layer, Sentence
from g2g_core.metrics.alignment import align, project, stretches
from g2g_core.models.kinds import KINDS
from g2g_core.project.layers import Entry
from g2g_core.project.project import Project
from g2g_core.store import audits, language_models, opinions, predictions, properties, sentences

SPACY = "spaCy"


def imported_sentences(opened: Project) -> Mapping[int, Sentence]:
    with opened.database.reading() as transaction:
        texts = sentences.imported_texts(transaction, ids := sentences.corpus_ids(transaction))
        return DiskIndex(((number, opened.imported_pair(text).sentence) for number, text, _ in texts), among=len(ids))


def import_opinion(
    opened: Project,
    name: str,
    output: Sequence[Sentence],
    *,
    layer: Layer | None = None,
    label_map: Mapping[str, str] | None = None,
) -> list[str]:
    """Store a parser's output under this name, in place of any earlier one. Gives notes on how it was matched."""
    layer = layer or default_target_layer(output)
    corpus = imported_sentences(opened)
    reference = DiskList.view(corpus.__getitem__, numbers := list(corpus))
    matches, notes = join(reference, output).matches, []
    graphs: Iterable[tuple[int, Graph]] = (
        (numbers[place], graph.with_senses(senses_in(output[index])) if opened.layers.senses else graph)
        for index, place in matches.items()
        if (graph := output[index].layer(layer))
    )
    if unmatched := len(output) - len(matches):
        try:
            graphs = zip(
                numbers, (graph for one in stretches(reference, output) for graph in one.graphs(layer)), strict=True
            )
            notes.append(f"{unmatched} sentences have other words than the corpus, and were aligned by characters.")
        except InputError as error:
            lines = ", ".join(islice((str(output[at].line) for at in range(len(output)) if at not in matches), 10))
            notes.append(f"{unmatched} sentences are not in the corpus, and were left out (lines {lines}). {error}.")
    return notes + store_opinion(opened, name, DiskIndex(graphs, among=len(corpus)), corpus, label_map)


def import_by_sentence(
    opened: Project,
    name: str,
    corpus: Mapping[int, Sentence],
    parses: Iterable[Sentence],
    label_map: Mapping[str, str] | None,
) -> list[str]:
    """As `import_opinion`, for exactly one parse of each sentence's text."""

    def graphs() -> Iterator[tuple[int, Graph]]:
        for (number, sentence), parse in zip(corpus.items(), parses, strict=True):
            with suppress(InputError):  # the note on coverage counts it
                yield number, project(1, [parse], "tree", align([sentence], [parse]))[0]

    return store_opinion(opened, name, DiskIndex(graphs(), among=len(corpus)), corpus, label_map)


def store_opinion(
    opened: Project,
    name: str,
    graphs: Mapping[int, Graph],
    corpus: Mapping[int, Sentence],
    label_map: Mapping[str, str] | None = None,
) -> list[str]:
    opened.require("lead")
    if not name.strip() or name.strip().upper() in KINDS:
        raise G2GError(f"Give the parser a name, other than those of the project's own: {', '.join(KINDS)}.")
    if not any(graphs.values()):
        raise G2GError("No sentence of this output is in the corpus with arcs. Nothing was changed.")
    with opened.database.writing() as transaction:
        if (name := name.strip()) in language_models.by_name(transaction):
            raise G2GError(f"{name} is a language model of this project. Give the parser another name.")
        opinions.remove(transaction, name)
        for part in chunks(graphs):
            words = {number: corpus[number] for number in part}
            kept = {key: relabelled(graphs[key].within(len(one.words)), label_map or {}) for key, one in words.items()}
            opinions.extend(transaction, name, kept, words)
    return [f"{name} has an opinion on {len(graphs):,} of {len(corpus):,} sentences. The next round weighs it."]


def opinion_names(opened: Project) -> list[str]:
    with opened.database.reading() as transaction:
        return list(opinions.in_use(transaction))


def remove_opinion(opened: Project, name: str) -> None:
    opened.require("lead")
    with opened.database.writing() as transaction:
        if name not in (*opinions.versions(transaction), *language_models.by_name(transaction)):
            raise G2GError(f"The project has no opinion named {name}.")
        opinions.remove(transaction, name)


def trains_spacy(opened: Project) -> bool:
    with opened.database.reading() as transaction:
        return properties.TRAIN_SPACY.get(transaction)


def set_trains_spacy(opened: Project, *, wanted: bool) -> None:
    opened.require("lead")
    with opened.database.writing() as transaction:
        properties.TRAIN_SPACY.set(transaction, wanted)


def all_opinions_on(opened: Project, entry: Entry) -> tuple[Sentence, dict[str, Graph]]:
    """The sentence as the parsers saw it, and each one's graph."""
    with opened.database.reading() as transaction:
        if entry.id in audits.in_open_audit(transaction) and not entry.accepted:
            return entry.pair.sentence, {}
        prediction = predictions.of_sentence(transaction, entry.stored.round_id, entry.id)
        graphs = dict(prediction.members) if prediction else {}
        for name in opinions.in_use(transaction):
            if found := opinions.graphs(transaction, name, [entry.id]):
                graphs[name] = found[entry.id]
    return opened.imported_pair(entry.stored.conllu).sentence, graphs
