"""Where a correction is probably needed again, and where accepted sentences disagree with each other."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from g2g_core.graphs.diff import arrow, describe_arc
from g2g_core.graphs.graph import ROOT, Arc, Graph
from g2g_core.graphs.pair import Pair
from g2g_core.patterns.pattern import quoted
from g2g_core.project.layers import Entry
from g2g_core.search.hits import Filters, Hit
from g2g_core.search.view import CorpusView

_MOST_READ = 1000  # from the database, for each pattern: the next save may be waiting


class SimilarPlaces(NamedTuple):
    correction: str
    word: int
    pattern: str
    hits: Sequence[Hit]
    is_all: bool  # false if only some of a large corpus was searched


def similar_places(predicted: Graph, corrected: Entry, corpus: CorpusView) -> list[SimilarPlaces]:
    """For each arc that was corrected, the unreviewed places with the same source pattern and the same analysis.

    The pattern keeps the head's lemma if that finds any, else the word's, else only their parts of speech.
    """
    pair, found = corrected.pair, []
    most = None if corpus.fits_in_cache else _MOST_READ
    for wrong in (arc for arc in predicted if arc not in pair.target.arcs):
        unreviewed = Filters(statuses=["unreviewed"], labels=[wrong.label])
        for keep_lemma in ("Head", "Word", ""):
            ids = corpus.candidates(unreviewed, pattern := _pattern(pair, wrong, keep_lemma))
            hits = corpus.find(unreviewed, pattern, ids[:most])
            if hits:
                name = describe_arc(pair.sentence, wrong)
                found.append(SimilarPlaces(name, wrong.dependent, pattern, hits, not most or len(ids) <= most))
                break
    return found


def _pattern(pair: Pair, wrong: Arc, keep_lemma: str) -> str:
    names = {wrong.head: "Head", wrong.dependent: "Word"}
    edges = [f"Head -[{quoted(wrong.label)}]-> Word"]
    for arc in pair.source:
        if arc.dependent == wrong.dependent or (arc.head, arc.dependent) == (wrong.dependent, wrong.head):
            head = names.setdefault(arc.head, f"Other{len(names) - 1}")
            edges.append(f"{head} -[source:{quoted(arc.label)}]-> {names[arc.dependent]}")
    nodes = []
    for node, name in names.items():
        word = pair.sentence.word(node) if node != ROOT else None
        wanted = ("upos", *(["lemma" if word and word.lemma != "_" else "form"] if name == keep_lemma else []))
        features = [f"{key}={quoted(value)}" for key in wanted if word and (value := getattr(word, key)) != "_"]
        if features and name in ("Head", "Word"):
            nodes.append(f"{name} [{', '.join(features)}]")
    return f"pattern {{ {'; '.join(nodes + edges)} }}"


class Inconsistency(NamedTuple):
    words: str
    source_label: str
    analyses: dict[str, list[Hit]]  # commonest first


def inconsistencies(accepted: Sequence[Entry]) -> list[Inconsistency]:
    """The same two lemmas, joined by the same source label, that were given different target arcs."""
    places = defaultdict[tuple[str, str, str], defaultdict[str, list[Hit]]](lambda: defaultdict(list))
    for entry in accepted:
        pair, incoming = entry.pair, entry.pair.target.incoming()
        for head, dependent, label in pair.source:
            if head != ROOT:
                forward = [arc.label for arc in incoming[dependent] if arc.head == head]
                backward = [f"{arc.label}, reversed" for arc in incoming[head] if arc.head == dependent]
                key = pair.sentence.word(head).base_form, pair.sentence.word(dependent).base_form, label
                analysis = " + ".join(sorted(forward + backward)) or "no arc"
                places[key][analysis].append(Hit(entry, [{"Head": head, "Word": dependent}]))
    found = [
        Inconsistency(arrow(head, word), label, dict(sorted(analyses.items(), key=lambda item: -len(item[1]))))
        for (head, word, label), analyses in places.items()
        if len(analyses) > 1
    ]
    return sorted(found, key=lambda one: -sum(map(len, one.analyses.values())))
