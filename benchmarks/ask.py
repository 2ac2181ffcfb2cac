"""A language model on EWT → PropBank, from 300 given sentences. A stand-in replays a large model's recorded answers."""

import random
import shutil
import time
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks import day
from benchmarks.accuracy import WITH_SENSES, with_senses
from benchmarks.common import arguments, propbank_split
from g2g_core import Graph, read
from g2g_core.active.signals import signals_of
from g2g_core.conversion.preparation import prepare
from g2g_core.evaluation.estimate import corpus_estimate
from g2g_core.exchange.new_projects import create_project
from g2g_core.formats.lexicon_files import read_lexicon
from g2g_core.graphs.graph import changed_nodes
from g2g_core.graphs.guideline import induce_guideline
from g2g_core.graphs.lexicon import NO_LEXICON
from g2g_core.graphs.pair import Pair
from g2g_core.llm import asking, chat, trial
from g2g_core.llm.client import Server
from g2g_core.llm.questions import open_ids, questions_on
from g2g_core.metrics.scores import score_graphs
from g2g_core.models.config import Settings
from g2g_core.project import jobs
from g2g_core.project.project import Project
from g2g_core.project.round_record import Request
from g2g_core.rounds.opinions import imported_sentences, store_opinion
from g2g_core.rounds.schedule import reserve_round
from g2g_core.rounds.steps import run_round
from g2g_core.search.view import CorpusView
from g2g_core.store import predictions, sentences
from tests.llm import stand_in

GIVEN, TAUGHT, ALL_OF_EWT = 300, 1500, 16_576
SHARES = (0.1, 0.25, 0.5)
GraphOf = Callable[[int], Graph | None]


class Bench:
    """Every part begins from a copy of one project after its first round, and all share one vector cache."""

    def __init__(self, data: Path, work: Path) -> None:
        self.data, self.work = data, work
        self.treebank = [day.LAYERS.paired(one, one) for one in read(data / "ewt-propbank" / "ewt-propbank.conllu.gz")]
        by_name = {pair.sentence.id: pair for pair in self.treebank}
        answered = read(data / "ewt-propbank-answers" / "answered.conllu.gz")
        self.gold = {number: by_name[one.id] for number, one in enumerate(answered, 1)}
        self.answers = {number: one.graph for number, one in enumerate(answered, 1)}
        self.not_given = range(GIVEN + 1, len(answered) + 1)

    def create(self, name: str, corpus: Collection[Pair], *, senses: bool = False) -> Project:
        source, given, lexicon = [pair.sentence for pair in corpus], propbank_split(self.data, "parallel"), NO_LEXICON
        if senses:
            given = [WITH_SENSES.converted(pair) for pair in with_senses(self.data, "parallel")]
            lexicon = read_lexicon(self.data / "ewt-propbank" / "frames.zip", [])
        guideline = induce_guideline(self.treebank).changed(constraints=[])
        prepared = prepare(source, given[:GIVEN], guideline=guideline, lexicon=lexicon)
        shutil.rmtree(self.work / name, ignore_errors=True)
        project = create_project(self.work / name, source, prepared, Settings())
        project.vector_cache = self.work / "vectors"
        return project

    @contextmanager
    def project(self, name: str) -> Iterator[Project]:
        if not (first := self.work / "ask-first").exists():
            with closing((project := self.create("ask-unfinished", self.gold.values())).database):
                train(project)
                prepare_trial(project)
            project.folder.rename(first)
        shutil.rmtree(folder := self.work / f"ask-{name}", ignore_errors=True)
        project = Project(shutil.copytree(first, folder))
        project.vector_cache = self.work / "vectors"
        with closing(project.database):
            yield project

    def lf(self, project: Project, ids: Collection[int]) -> float:
        """Of the graphs as they are exported."""
        entries = CorpusView(project).entries().only(set(ids))
        return score_graphs(((self.gold[one.id].target, one.pair.target) for one in entries), root=False).labelled.f1

    def say(self, what: str, project: Project) -> None:
        found = corpus_estimate(project)
        estimate = f"{found.lf:.2f} ({found.low:.1f}–{found.high:.1f})" if found else "nothing"
        print(
            f"{what}: LF {self.lf(project, self.not_given):.2f} on the {len(self.not_given):,} not given. The whole "
            f"corpus has {self.lf(project, self.gold):.2f}, and Overview says {estimate}.",
            flush=True,
        )


def train(project: Project, request: Request | None = None) -> float:
    """Gives its CPU-seconds."""
    start = time.process_time()
    run_round(project, reserve_round(project, request))
    return time.process_time() - start


def prepare_trial(project: Project) -> None:
    jobs.run(project, trial.DRAFTS, trial.reserve_drafts(project), trial.make_drafts)


def ask(project: Project, graph_of: GraphOf, count: int) -> None:
    with stand_in.serving(stand_in.knowing(graph_of)) as running:
        server, seen = Server(running.url, "replay"), asking.preview(project, "replay", count)
        job_id = jobs.reserve(project, asking.ASKING, asking.request_for(project, server, count, seen.limit))
        said = jobs.run(project, asking.ASKING, job_id, partial(asking.ask, server))
    sent = sum(len(part["content"].encode()) for one in running.requests for part in one.body["messages"])
    print("", *said[:2], f"{len(running.requests)} requests, {sent / 1e6:.2f} MB, about {seen.tokens:,} tokens.")


def errors_offered_first(project: Project, gold: Mapping[int, Pair], share: float = 0.1) -> str:
    with project.database.reading() as transaction:
        queue = sentences.open_by_priority(transaction)
        shown = predictions.shown_for(transaction, queue)
        report = project.report(next(sentences.by_ids(transaction, queue[:1])).round_id)
    signals = signals_of((gold[number].source for number in queue), [shown[one] for one in queue], report.agreement)
    wrong = np.zeros(signals.starts[-1])
    for start, number in zip(signals.starts, queue, strict=False):
        wrong[[start + word - 1 for word in changed_nodes(shown[number].graph, gold[number].target)]] = 1
    first, by_doubt = round(share * len(wrong)), np.argsort(-report.error_model.probabilities(signals))
    return (
        f"Of {wrong.sum():,.0f} wrong words, {wrong[by_doubt[:first]].sum() / wrong.sum():.1%} are among the "
        f"{share:.0%} most doubted, and {wrong[:first].sum() / wrong.sum():.1%} in as many words of whole sentences."
    )


def answered(bench: Bench) -> None:
    with bench.project("answered") as project:
        bench.say("No model", project)
        print(f"  {errors_offered_first(project, bench.gold)}")
        ask(project, bench.answers.get, len(bench.gold))
        seconds = train(project)
        bench.say(f"All asked, after a round of {seconds:.0f} CPU-seconds", project)
        print(f"  {errors_offered_first(project, bench.gold)}", flush=True)


def working_day(bench: Bench) -> None:
    """It goes on from `answered`."""
    if not (bench.work / "ask-answered").exists():
        answered(bench)
    shutil.rmtree(folder := bench.work / "ask-day", ignore_errors=True)
    project = Project(shutil.copytree(bench.work / "ask-answered", folder))
    project.vector_cache = bench.work / "vectors"
    with closing(project.database):
        for state in day.review(project, bench.gold, 3600 * len(bench.not_given) / (ALL_OF_EWT - GIVEN)):
            seconds = train(project)
            bench.say(f"Scaled {state}, after a round of {seconds:.0f} CPU-seconds", project)


def never_asked(bench: Bench) -> None:
    """The validation sentences are among those answered, and the rest are test sentences."""
    last = GIVEN + TAUGHT
    with bench.project("never-asked") as project:
        before = bench.lf(project, rest := bench.not_given[TAUGHT:])
        files = chat.question_files(project, len(bench.gold)).values()
        replies = [stand_in.reply_to(text, lambda one: bench.answers[one] if one <= last else None) for text in files]
        chat.take_replies(project, "replay", replies)
        train(project)
        print(f"The {len(rest)} never asked: LF {before:.2f} before, and {bench.lf(project, rest):.2f} after.")
        bench.say(f"  With {TAUGHT:,} answered", project)


def sizes(bench: Bench) -> None:
    """With the answers merely laid over the first round's graphs: no parser learns from them."""
    with bench.project("sizes") as project:
        with project.database.reading() as transaction:
            ids = open_ids(transaction, None)
            drafts = {number: one.graph for number, one in predictions.shown_for(transaction, ids).items()}
        asked = [question.sentence_id for question, _ in questions_on(project, ids)]
        for count in (*(round(share * len(ids)) for share in SHARES), len(asked)):
            graphs = drafts | {number: bench.answers[number] for number in asked[:count]}
            lf = score_graphs(((bench.gold[one].target, graphs[one]) for one in ids), root=False).labelled.f1
            seen = asking.preview(project, "replay", count)
            print(f"{count:,} asked: LF {lf:.2f}, about {seen.tokens:,} tokens. Opening: {len(seen.opening):,} B.")


def shares(bench: Bench) -> None:
    for share in SHARES:
        with bench.project("share") as project:
            ask(project, bench.answers.get, round(share * len(bench.not_given)))
            train(project)
            bench.say(f"{share:.0%} asked", project)


def as_a_file(bench: Bench) -> None:
    """Through `g2g opinion`, which can judge it only on the held-out sentences."""
    with bench.project("file") as project:
        store_opinion(project, "file", bench.answers, imported_sentences(project))
        train(project)
        bench.say("As a parser's file", project)


def shuffled(bench: Bench) -> None:
    rng = random.Random(0)
    labels = [arc.label for graph in bench.answers.values() for arc in graph if arc.head]
    spoilt = {
        number: Graph.of(
            arc._replace(label=rng.choice(labels)) if arc.head and rng.random() < 0.5 else arc for arc in graph
        )
        for number, graph in bench.answers.items()
    }
    for way in ("no answers", "asked", "as a file"):
        with bench.project("shuffled") as project:
            if way == "asked":
                ask(project, spoilt.get, len(spoilt))
            elif way == "as a file":
                store_opinion(project, "file", spoilt, imported_sentences(project))
            train(project)
            bench.say(f"Half the labels shuffled, {way}", project)


def cost(bench: Bench) -> None:
    """On all of EWT, with the vectors cached. Only the time counts here, so the gold stands in for the answers."""
    with closing((project := bench.create("ask-cost", bench.treebank)).database):
        train(project)
        plain = train(project, Request(from_scratch=True)), train(project)
        prepare_trial(project)
        ask(project, lambda number: bench.treebank[number - 1].target, len(bench.treebank))
        advised = train(project, Request(from_scratch=True)), train(project)
    for kind, without, answered in zip(("from scratch", "going on"), plain, advised, strict=True):
        print(f"A round {kind}: {without:.0f} CPU-seconds; {answered:.0f} with all answered: {answered / without:.2f}.")


PARTS = {
    "answered": answered,
    "day": working_day,
    "never-asked": never_asked,
    "sizes": sizes,
    "shares": shares,
    "file": as_a_file,
    "shuffled": shuffled,
    "cost": cost,
}


def main() -> None:
    options = arguments(__doc__, list(PARTS))
    bench = Bench(options.data, options.work)
    for name in options.only:
        PARTS[name](bench)


if __name__ == "__main__":
    main()
