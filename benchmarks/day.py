"""A working day on all of EWT → PropBank: six simulated hours through the real queue, saves and rounds."""

import shutil
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import closing
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from benchmarks.common import arguments, propbank_split
from g2g_core import Graph, read
from g2g_core.active.plan import Plan
from g2g_core.conversion.preparation import prepare
from g2g_core.exchange.new_projects import create_project
from g2g_core.graphs.document import to_document
from g2g_core.graphs.graph import changed_nodes, overlaid
from g2g_core.graphs.guideline import induce_guideline
from g2g_core.graphs.pair import Layers, Pair
from g2g_core.metrics.scores import score_graphs
from g2g_core.models.config import DEFAULT_METHOD, PAPER_METHOD, Settings
from g2g_core.project.project import Project
from g2g_core.project.round_record import Request
from g2g_core.review.cards import cards
from g2g_core.review.changes import Accept, Spot
from g2g_core.review.heads import lemma_queue
from g2g_core.review.queues import upcoming
from g2g_core.review.saves import save
from g2g_core.rounds.queue_order import set_plan
from g2g_core.rounds.schedule import reserve_round
from g2g_core.rounds.steps import run_round
from g2g_core.search.view import CorpusView

HOURS, GIVEN = 6, 300
# Assumed, not measured. Training is taken to run beside the work, and costs the linguist nothing.
SECONDS_A_SENTENCE, SECONDS_A_WORD, SECONDS_A_CHANGED_ARC, SECONDS_A_CARD = 4, 1, 5, 2
LAYERS = Layers("tree", "graph")


class Arm(NamedTuple):
    method: str
    plan: Plan


ARMS = {
    "default": Arm(DEFAULT_METHOD, Plan()),
    "random": Arm(DEFAULT_METHOD, Plan(strategy="random")),
    "paper-pair": Arm(PAPER_METHOD, Plan()),
}


def begin(folder: Path, data: Path, method: str, every: int = 1) -> dict[int, Pair]:
    """Make the project, and give each sentence's gold graph. The linguist knows all the guideline's labels."""
    gold = [LAYERS.paired(one, one) for one in read(data / "ewt-propbank" / "ewt-propbank.conllu.gz")]
    given = propbank_split(data, "parallel")[:GIVEN]
    kept = {one.id for one in given}
    gold = [pair for at, pair in enumerate(gold) if at % every == 0 or pair.sentence.id in kept]
    source = [pair.sentence for pair in gold]
    prepared = prepare(source, given, guideline=induce_guideline(gold).changed(constraints=[]))
    shutil.rmtree(folder, ignore_errors=True)
    create_project(folder, source, prepared, Settings(method=method)).database.close()
    return dict(enumerate(gold, 1))


def seconds_for(shown: Graph, gold: Pair) -> int:
    """Adding, deleting or relabelling an arc is one change; giving it another head is two."""
    changed = {arc[:2] for arc in set(shown) ^ set(gold.target)}
    return SECONDS_A_SENTENCE + SECONDS_A_WORD * len(gold.sentence.words) + SECONDS_A_CHANGED_ARC * len(changed)


def review(project: Project, gold: Mapping[int, Pair], seconds_an_hour: float = 3600) -> Iterator[str]:
    """Stops at the end of each hour, to say how far it has come."""
    seconds = done = wrong = 0
    for hour in range(1, HOURS + 1):
        while True:
            [card] = cards(project, upcoming(project, None, None, 1))
            cost = seconds_for(Graph.of(card.document.target), gold[card.id])
            if seconds + cost > seconds_an_hour * hour:
                break
            wrong += len(changed_nodes(Graph.of(card.document.target), gold[card.id].target))
            document = to_document(gold[card.id])
            change = Accept(
                writer="day", number=done, sentence=card.id, base=card.revision, round=card.round, document=document
            )
            if (receipt := save(project, change)).outcome != "saved":
                raise SystemExit(f"Sentence {card.id}: {receipt.message}")
            seconds, done = seconds + cost, done + 1
        yield f"hour {hour}, {done} sentences accepted, with {wrong} wrong words"


def review_cards(project: Project, gold: Mapping[int, Pair], seconds_an_hour: float) -> Iterator[str]:
    """Lemma by lemma, the commonest heads first. A card is read from its first word to its last."""
    shown = (entry.pair for entry in CorpusView(project).entries())
    lemmas = Counter(pair.sentence.word(head).base_form for pair in shown for head in pair.target.outgoing() if head)
    queues = (lemma_queue(project, lemma) for lemma, _ in lemmas.most_common())
    seconds, hour = 0, 1
    uses = ((number, head) for queue in queues for number, heads in queue.marked.items() for head in heads)
    for done, (number, head) in enumerate(uses):
        [card] = cards(project, [number])
        before = Graph.of(card.document.target)
        after = overlaid(before, gold[number].target, (), [head])
        ends = [head, *(arc.dependent for arc in (*before, *after) if arc.head == head)]
        seconds += SECONDS_A_CARD + SECONDS_A_WORD * (max(ends) - min(ends) + 1)
        seconds += SECONDS_A_CHANGED_ARC * len({arc[:2] for arc in set(before) ^ set(after)})
        if seconds > seconds_an_hour * hour:
            yield f"hour {hour}, {done} cards"
            if (hour := hour + 1) > HOURS:
                return
        document, base = to_document(gold[number].with_target(after)), card.revision
        save(
            project,
            Spot(
                writer="day", number=done, sentence=number, base=base, round=card.round, document=document, heads=[head]
            ),
        )


def small_day(name: str, data: Path, work: Path) -> None:
    """An eighth of the corpus and of the time, with a quick round every second hour, by sentences or by cards."""
    gold = begin(work / f"day-{name}", data, DEFAULT_METHOD, every=8)
    project = Project(work / f"day-{name}")
    hours = (review_cards if name == "small-cards" else review)(project, gold, 3600 / 8)
    for state in chain(["at the start"], islice(hours, 1, None, 2)):
        run_round(project, reserve_round(project, Request(quick=True)))
        print(f"{name}, {state}: the whole corpus has LF {corpus_lf(CorpusView(project), gold):.2f}", flush=True)


def corpus_lf(corpus: CorpusView, gold: Mapping[int, Pair]) -> float:
    return score_graphs(((gold[one.id].target, one.pair.target) for one in corpus.entries()), root=False).labelled.f1


def day(name: str, data: Path, work: Path) -> None:
    method, plan = ARMS[name]
    gold = begin(work / f"day-{name}", data, method)
    project = Project(work / f"day-{name}")
    project.vector_cache, corpus = work / "vectors", CorpusView(project)

    def after_a_round(when: str, request: Request) -> None:
        run_round(project, reserve_round(project, request))
        print(f"{name}, {when}: the whole corpus has LF {corpus_lf(corpus, gold):.2f}", flush=True)

    with closing(project.database):
        set_plan(project, plan)
        after_a_round("at the start", Request())
        for state in review(project, gold):
            after_a_round(state, Request())
        if method == DEFAULT_METHOD:
            after_a_round("after a thorough round", Request(preset="thorough"))


def main() -> None:
    options = arguments(__doc__, [*ARMS, "small-sentences", "small-cards"])
    for name in options.only:
        (day if name in ARMS else small_day)(name, options.data, options.work)


if __name__ == "__main__":
    main()
