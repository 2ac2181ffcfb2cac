"""Everything that the editor shows for a sentence."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from g2g_core.active.acquisition import words_with_label
from g2g_core.active.error_model import DOUBTFUL
from g2g_core.active.plan import Plan
from g2g_core.active.rivals import Rival, reason
from g2g_core.active.signals import signals_of
from g2g_core.formats.conllu import COLUMNS
from g2g_core.graphs.comment_lines import FIXED
from g2g_core.graphs.diff import diff, merged
from g2g_core.graphs.document import Document, to_document
from g2g_core.graphs.graph import Arc, Graph, changed_nodes
from g2g_core.graphs.pair import Pair
from g2g_core.graphs.prediction import Prediction
from g2g_core.metrics.label_agreement import words_in_dispute
from g2g_core.project.layers import Entry
from g2g_core.project.project import Project
from g2g_core.review.double_annotation import conflict_in, is_private, own_view
from g2g_core.review.evidence import DecidedPlaces
from g2g_core.review.heads import ListedSense, listed_senses
from g2g_core.review.queues import Queue
from g2g_core.store import audits, claims, comments, lexicons, predictions, rule_sets, sentences
from g2g_core.store.claims import Claim
from g2g_core.store.database import Transaction
from g2g_core.store.records import OF_PEOPLE, OPEN, Comment, Status

_LIKELY_WRONG, _MOST_LIKELY_WRONG = 0.55, 3  # the chance from which a word stands out, and how many may
_STARTS = {
    "copy": "It is still a copy of the source. Change its arcs and labels to fit the guideline.",
    "empty": "It has no arcs yet. Drag from a head to a word to add one, or select a word and press A.",
}


@dataclass(frozen=True)
class Neighbour:
    id: int
    text: str


@dataclass(frozen=True)
class Remark:
    key: str  # its writer and number
    author: str
    created: float
    about: str
    text: str


@dataclass(frozen=True)
class Proposal:
    """An arc that some parsers or one person have, where the graph has none."""

    arc: Arc
    holders: Sequence[str]


@dataclass(frozen=True, kw_only=True)
class Card:
    id: int
    name: str
    status: Status
    author: str
    revision: int | None
    round: int | None
    flagged: bool
    right_to_left: bool
    document: Document
    fixed_comments: Sequence[str]  # the lines of its file that nobody edits
    more_columns: Sequence[str]  # of a CoNLL-U Plus file
    provenance: Mapping[int, str]  # who decided each word's arcs
    neighbours: Sequence[Neighbour | None]  # before and after
    comments: Sequence[Remark]
    mode: Literal["whole", "spot", "audit", "adjudication"] = "whole"
    note: str = ""
    reason: str = ""  # why the sentence is worth a look
    by_rules: Sequence[tuple[Arc, str]] = ()  # each with the name of the rule that made it
    disputed: Sequence[Arc] = ()
    proposed: Sequence[Proposal] = ()
    doubtful: Sequence[int] = ()  # the likeliest errors first
    likely_wrong: Sequence[int] = ()  # the first few of those, which are marked strongly
    marked: Sequence[int] = ()  # the words that the queue is about; the first is selected
    rivals: Mapping[int, Sequence[Rival]] = field(default_factory=dict)
    options: Sequence[tuple[int, int, str, float]] = ()  # arcs, each with its probability
    senses: Mapping[int, Sequence[ListedSense]] = field(default_factory=dict)  # the lexicon's, for each word
    confirmed: Sequence[int] = ()  # heads
    may_confirm: bool = False


def cards(
    project: Project, ids: Collection[int], queue: Queue | None = None, decided: DecidedPlaces | None = None
) -> list[Card]:
    """The sentences as this person may see them. Without `decided`, no rivals come from precedents."""
    decided, guideline = decided or DecidedPlaces(project), project.guideline
    rules, plan = guideline.rules, project.plan
    with project.database.reading() as transaction:
        ids = [number for number in ids if 0 < number < 2**31]
        around, in_force = sentences.neighbours(transaction, ids), rule_sets.in_force(transaction)
        entries = project.entries(sentences.by_ids(transaction, around), rules=in_force)
        by_id, lexicon = {entry.id: entry for entry in entries}, lexicons.current(transaction)
        corpus = sorted((entry for entry in entries if entry.stored.in_corpus), key=lambda one: one.stored.position)
        audited, predicted = audits.in_open_audit(transaction), predictions.shown_for(transaction, ids)
        claimed, remarks = claims.on_sentences(transaction, ids), comments.on_sentences(transaction, ids)
        found, wanted = [], [own_view(project, transaction, by_id[number]) for number in ids if number in by_id]
        for entry in wanted:
            card = _plain_card(project, entry, corpus, claimed, remarks)
            if entry.stored.status != "conflict" and entry.id not in audited:
                card = replace(card, by_rules=_made_by_rules(entry))
            if entry.stored.status == "conflict":
                card = _in_conflict(card, project, transaction, entry)
            elif entry.id in audited:
                card = _audited(card, blind=audited[entry.id])
            elif (prediction := predicted.get(entry.id)) and has_imported_words(project, entry):
                may_spot = not entry.accepted and not is_private(project, entry)
                settled = {*entry.settled, *(in_force.settled_words(entry.pair, prediction) if entry.ruled else ())}
                card = _with_doubts(card, project, entry, prediction, settled, spot=plan.spot and may_spot)
                rivals = decided.rivals(
                    entry.id, entry.pair, prediction, rules, range(1, len(prediction.confidence) + 1)
                )
                card = replace(card, rivals=rivals, marked=_marked(entry, prediction, queue, plan))
            elif queue and not queue.about_disputes:  # the parsers' disputes were about other words
                card = replace(card, marked=queue.marked.get(entry.id, []))
            is_open = card.mode in ("whole", "spot") and card.status in OPEN and not is_private(project, entry)
            senses = listed_senses(lexicon, entry.pair)
            found.append(replace(card, senses=senses, confirmed=entry.confirmed_heads, may_confirm=is_open))
        return found


def _plain_card(
    project: Project, entry: Entry, corpus: Sequence[Entry], claimed: list[Claim], remarks: list[Comment]
) -> Card:
    stored, name, private = entry.stored, project.person.name, is_private(project, entry)
    neighbours = [
        next((other for other in reversed(corpus) if other.stored.position < stored.position), None),
        next((other for other in corpus if other.stored.position > stored.position), None),
    ]
    others = [claim.name for claim in claimed if claim.sentence_id == entry.id and claim.name != name]
    return Card(
        id=entry.id,
        name=entry.name,
        status=stored.status,
        author=entry.author,
        revision=entry.revision_id,
        round=stored.round_id,
        flagged=stored.flagged,
        right_to_left=entry.pair.sentence.is_right_to_left(),
        document=entry.document,
        fixed_comments=[line for line in entry.pair.sentence.comments if FIXED.match(line)],
        more_columns=[name for name in entry.pair.sentence.columns if name not in COLUMNS],
        provenance=dict(enumerate(map(str, entry.provenance), 1)),
        neighbours=[
            Neighbour(other.id, other.pair.sentence.text)
            if other and other.stored.document == stored.document
            else None
            for other in neighbours
        ],
        comments=[
            Remark(f"{comment.writer}:{comment.number}", comment.author, comment.created, comment.about, comment.text)
            for comment in remarks
            if comment.sentence_id == entry.id and (not private or comment.author == name)
        ],
        note=f"{' and '.join(others)} may be working on this sentence." if others and not private else "",
    )


def _made_by_rules(entry: Entry) -> list[tuple[Arc, str]]:
    """Each arc that a rule made, with its name. A draft stores only words, so there all a word's arcs count."""
    provenance, named = entry.provenance, entry.ruled.arcs() if entry.ruled else None
    return [
        (arc, named[arc] if named else made_by.name)
        for arc in entry.pair.target
        if (made_by := provenance[arc.dependent - 1]).kind == "rule"
        and not made_by.rewritten
        and (named is None or arc in named)
    ]


def _in_conflict(card: Card, project: Project, transaction: Transaction, entry: Entry) -> Card:
    """Overlay the two versions: what they share is in the graph, and each difference is a choice."""
    sides, begun = conflict_in(project, transaction, entry)
    both = " and ".join(sides)
    if not project.person.may("adjudicator"):
        return replace(card, note=f"{both} differ on this sentence. It waits for an adjudicator.")
    first, second = sides.values()
    if (first.sentence.forms, len(first.sentence.empty_nodes)) != (
        second.sentence.forms,
        len(second.sentence.empty_nodes),
    ):
        note = f"{both} differ on the words themselves. This starts from the first one's version; History has both."
        return replace(
            card,
            mode="adjudication",
            note=note,
            document=to_document(entry.pair if begun else first, entry.source_version),
            provenance={},
        )
    sentence = merged(project.imported_pair(entry.stored.conllu).sentence, first.sentence, second.sentence)
    agreed = Graph.of(set(first.target.parts) & set(second.target.parts))
    shared = Pair(sentence, sentence.layer(project.layers.source), agreed)
    shown = entry.pair if begun else shared
    differences = sorted(changed_nodes(first.target, second.target))
    still_open = [node for node in differences if node not in changed_nodes(shared.target, shown.target)]
    named = {name: pair.target for name, pair in sides.items()}
    other_senses = dict(set(first.target.senses) ^ set(second.target.senses))
    return replace(
        card,
        mode="adjudication",
        document=to_document(shown, entry.source_version),
        provenance={},
        note=_other_differences(sides),
        reason=f"{both} differ on the marked words. Press 1 or 2 for each."
        if differences
        else f"{both} agree on the arcs.",
        doubtful=still_open,
        likely_wrong=still_open,
        proposed=[
            Proposal(arc, [name])
            for name, graph in named.items()
            for arc in graph
            if arc not in set(shared.target) and arc.dependent in still_open
        ],
        rivals={
            node: [
                Rival(
                    tuple((arc.head, arc.label) for arc in graph.incoming()[node]),
                    0,
                    {name: 0},
                    sense=graph.sense_of(node) if node in other_senses else None,
                )
                for name, graph in named.items()
            ]
            for node in differences
        },
    )


def _other_differences(sides: Mapping[str, Pair]) -> str:
    """A note on how the two versions differ in tags, comments or source arcs."""
    (one, first), (other, second) = sides.items()
    lines = diff(first.with_target(Graph()), second.with_target(Graph())).lines
    said = f"Outside the target, from {one}'s version to {other}'s: {'; '.join(lines)}."
    return f"{said} This has the corrections of both, and {one}'s where both changed one thing." if lines else ""


def _audited(card: Card, *, blind: bool) -> Card:
    """Nothing is pointed out. In a blind audit, the words' provenance would tell which arcs are also the model's."""
    if blind:
        why = "Drawn at random for a blind audit. Annotate it from nothing."
        return replace(card, mode="audit", provenance={}, reason=why)
    return replace(card, mode="audit", reason="Drawn at random for the audit, so nothing is marked. Check every word.")


def _with_doubts(
    card: Card, project: Project, entry: Entry, prediction: Prediction, settled: set[int], *, spot: bool
) -> Card:
    """Point out the unsettled words that are likely wrong, and the arcs on which the parsers differ."""
    if prediction.start:
        return replace(card, reason=_STARTS[prediction.start] if card.status == "unreviewed" else "")
    report = project.report(entry.stored.round_id)
    chances = report.error_model.probabilities(signals_of([entry.pair.source], [prediction], report.agreement))
    unsettled = sorted(set(range(1, len(chances) + 1)) - settled, key=lambda node: -chances[node - 1])
    waiting = {node for node, one in enumerate(entry.provenance, 1) if one.kind in OF_PEOPLE and not one.is_gold}
    if (work := entry.stored.revision) and work.cause and work.cause.kind == "new release":
        waiting = set(unsettled)  # a source update has changed just these words of a checked sentence
    doubtful = [node for node in unsettled if chances[node - 1] >= DOUBTFUL or (entry.settled and node in waiting)]
    doubtful = doubtful or unsettled[: 1 if spot else 0]
    members = [set(graph) for graph in prediction.views.values()]
    disputed_words = prediction.disputed_words() - settled
    joined = {arc[:2] for arc in prediction.graph}
    return replace(
        card,
        mode="spot" if spot else "whole",
        proposed=[
            Proposal(arc, [name for name, graph in prediction.views.items() if arc in graph.arcs])
            for arc in sorted(set().union(*members))
            if arc[:2] not in joined and arc.dependent in disputed_words
        ],
        reason=reason(prediction, len(doubtful), report.agreement),
        disputed=[
            arc
            for arc in prediction.graph
            if arc.dependent in disputed_words and not all(arc in arcs for arcs in members)
        ],
        doubtful=doubtful,
        likely_wrong=[node for node in doubtful[:_MOST_LIKELY_WRONG] if chances[node - 1] >= _LIKELY_WRONG],
        options=[option[:4] for option in prediction.options],
    )


def _marked(entry: Entry, prediction: Prediction, queue: Queue | None, plan: Plan) -> list[int]:
    """The words that a queue is about, or else those with a label in the plan's focus, those in dispute first."""
    if queue:
        return queue.marked.get(entry.id, []) if queue.label is None else words_in_dispute(prediction, queue.label)
    disputed = prediction.disputed_words()
    return sorted(words_with_label(prediction, plan.labels), key=lambda node: node not in disputed)


def has_imported_words(project: Project, entry: Entry) -> bool:
    return entry.pair.sentence.forms == project.imported_pair(entry.stored.conllu).sentence.forms
