"""An audit: a random sample of the unreviewed sentences, and what their corrections say about the whole corpus."""

import time
from collections import Counter
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from g2g_core.active import sampling
from g2g_core.active.sampling import Estimate
from g2g_core.active.signals import signals_of
from g2g_core.active.strategies import EFFORT_TO_OPEN
from g2g_core.formats.disk_list import chunks
from g2g_core.graphs.diff import aligned
from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.graph import Graph
from g2g_core.graphs.prediction import Prediction
from g2g_core.metrics.scores import score_senses, scored_arcs
from g2g_core.project.corpus import snapshot
from g2g_core.project.project import Project
from g2g_core.store import audits, claims, predictions, properties, revisions, rounds, sentences
from g2g_core.store.audits import Audit, Drawn, Frame
from g2g_core.store.database import Transaction

SMALLEST = 20
_CURVE_POINTS = 200


@dataclass(frozen=True)
class Findings:
    """For the corpus as it was at the draw, with the sample's corrections. Accepted graphs count as right."""

    lf: Estimate  # of the whole corpus
    unread_lf: Estimate | None  # of the sentences that were neither accepted nor drawn, if there were any
    errors: Estimate  # wrong arcs and missing arcs; a wrong label or head is one of each
    by_label: dict[str, Estimate]
    arcs: float  # of the corpus and of the truth together
    frame: Frame
    is_upper_bound: bool  # because the annotators saw the graphs, and people tend to accept what they are shown
    senses: Estimate | None = None  # their F1 in the whole corpus, if it had any at the draw

    @property
    def headline(self) -> str:
        named = {"the whole corpus": self.lf, "the unread part": self.unread_lf}
        said = ", and ".join(
            f"{'at most ' * self.is_upper_bound}LF {lf.value:.2f} (95% interval {lf.low:.2f}–{lf.high:.2f}) for {name}"
            for name, lf in named.items()
            if lf
        )
        if one := self.senses:
            said += (
                f"; {'at most ' * self.is_upper_bound}F1 {one.value:.2f} ({one.low:.2f}–{one.high:.2f}) for its senses"
            )
        return f"An upper bound, since the annotators saw the graphs: {said}" if self.is_upper_bound else said

    @property
    def errors_title(self) -> str:
        return "Wrong or missing arcs left" + ", at least" * self.is_upper_bound

    def verdict(self, goal: float) -> Literal["met", "not met", "too close to tell", "not confirmed"]:
        if self.lf.high < goal:
            return "not met"
        return "not confirmed" if self.is_upper_bound else "met" if self.lf.low >= goal else "too close to tell"

    def review_left(self, goal: float, errors: float) -> tuple[int, int]:
        """Sentences and words to reach the goal with so many errors, taking the worst first and training no more."""
        share = 1 - (1 - goal / 100) * self.arcs / errors if errors else 0.0
        return next(((count, words) for count, words, found in self.frame.curve if found >= share - 1e-9), (0, 0))

    def advice(self, goal: float) -> str:
        verdict = f"The goal of LF {goal:g} is {self.verdict(goal)}."
        if self.verdict(goal) == "met":
            return verdict
        if self.is_upper_bound:
            return (
                f"{verdict} An upper bound cannot show that a goal is met, or what is left to do. Draw a blind audit."
            )
        (count, words), (most, _) = (self.review_left(goal, errors) for errors in (self.errors.value, self.errors.high))
        if not count:
            return f"{verdict} It is more likely met than not; reviewing about {most:,} sentences would make it safe."
        return (
            f"{verdict} About {count:,} sentences ({words:,} words) remain to review with the aim “clean the corpus”, "
            f"or {most:,} at worst. Further rounds will make that less."
        )


@dataclass(frozen=True)
class Sample:
    audit: Audit
    drawn: list[Drawn]
    checked: dict[int, Graph]  # what people accepted while the audit was open
    withdrawn: int  # drawn sentences that a source update has dropped, or given other words

    @property
    def waiting(self) -> list[int]:
        return [one.sentence_id for one in self.drawn if one.sentence_id not in self.checked]

    @property
    def day(self) -> str:
        return time.strftime("%Y-%m-%d", time.localtime(self.audit.created))

    @property
    def graphs_from(self) -> str:
        return f"round {self.audit.round_id}" if self.audit.round_id else "the first conversion"

    @property
    def progress(self) -> str:
        left_out = (
            f" ({self.withdrawn} more were drawn, but a source update took their words away)" if self.withdrawn else ""
        )
        return f"{len(self.drawn) - len(self.waiting)} of {len(self.drawn)} sentences checked{left_out}"

    @property
    def loss_on_closing(self) -> str:
        """A warning to confirm before closing it, if that would lose something."""
        if not self.audit.open or not self.waiting:
            return ""
        return f"Audit {self.audit.id} has only {self.progress}. Once closed, it can never give an estimate."


def start_audit(project: Project, size: int, *, blind: bool = True, seed: int | None = None) -> int:
    """Any earlier audit is closed. Gives the sample's size, which is less if few sentences are left."""
    project.require("lead")
    if size < SMALLEST:
        raise G2GError(f"An audit needs at least {SMALLEST} sentences to say anything.")
    with project.database.reading() as transaction:
        shown, source = rounds.newest_published(transaction), properties.SOURCE_VERSION.get(transaction)
        waiting, reviewed = _unreviewed(project, transaction, shown)
        if not waiting:
            raise G2GError("Every sentence is accepted, so there is nothing to audit.")
        expected = np.array([one.errors for one in waiting])
        strata, counts = sampling.stratify([one.is_disputed for one in waiting], expected, size)
        drawn = sampling.draw(strata, counts, np.random.default_rng(seed))
        pairs = {at: project.entry(transaction, waiting[at].id).pair for at, _ in drawn}
    frame = Frame(
        sizes=[len(stratum) for stratum in strata],
        reviewed_senses=reviewed["senses"],
        unreviewed_senses=sum(one.senses for one in waiting),
        reviewed_arcs=reviewed["arcs"],
        unreviewed_arcs=sum(one.arcs for one in waiting),
        curve=_curve([(one.errors, one.words) for at, one in enumerate(waiting) if at not in pairs]),
    )
    sample = [Drawn(waiting[at].id, stratum, pairs[at].target, pairs[at].sentence) for at, stratum in drawn]
    with project.database.writing() as transaction:
        if properties.SOURCE_VERSION.get(transaction) != source:
            raise G2GError("The source or a label changed during the draw. Draw again; nothing was changed.")
        audits.add(transaction, shown, frame, sample, blind=blind)
        # One person must be able to finish the audit.
        for number in {one.sentence_id for one in sample} - {one.sentence_id for one in revisions.private(transaction)}:
            sentences.change(transaction, {number: {"twice": False}})
            claims.release(transaction, sentence_id=number)
    return len(sample)


class _Unreviewed(NamedTuple):
    id: int
    words: int
    arcs: int
    senses: int
    errors: float  # expected, among the words that nobody has settled
    is_disputed: bool


def _unreviewed(project: Project, transaction: Transaction, round_id: int) -> tuple[list[_Unreviewed], Counter[str]]:
    """The sentences that nobody has accepted, and the numbers of "arcs" and "senses" in the accepted ones."""
    report, found, reviewed = project.report(round_id), list[_Unreviewed](), Counter[str]()
    for chunk in chunks(snapshot(project, transaction)):
        for graph in (entry.pair.target for entry in chunk if entry.accepted):
            reviewed.update(arcs=len(_arcs(graph)), senses=len(graph.senses))
        waiting = [entry for entry in chunk if not entry.accepted]
        made = predictions.of_sentences(transaction, round_id, [entry.id for entry in waiting])
        predicted = [made.get(one.id) or Prediction(Graph(), (0.5,) * len(one.pair.sentence.words)) for one in waiting]
        signals = signals_of((entry.pair.source for entry in waiting), predicted, report.agreement)
        doubts = signals.by_sentence(report.error_model.probabilities(signals))
        for entry, prediction, doubt in zip(waiting, predicted, doubts, strict=True):
            errors = sum(value for node, value in enumerate(doubt.tolist(), 1) if node not in entry.settled)
            sizes = len(entry.pair.sentence.words), len(_arcs(entry.pair.target)), len(entry.pair.target.senses)
            found.append(_Unreviewed(entry.id, *sizes, float(errors), bool(prediction.disputed_words())))
    return found, reviewed


def _arcs(graph: Graph) -> set[tuple[int, int, str]]:
    return set(scored_arcs(graph, root=False))


def _curve(expected_and_words: list[tuple[float, int]]) -> list[tuple[int, int, float]]:
    """See `Frame.curve`."""
    ordered = sorted(expected_and_words, key=lambda both: -both[0] / (both[1] + EFFORT_TO_OPEN))
    errors, words = np.cumsum([(0.0, 0), *ordered], axis=0).T
    ends = sorted({round(len(ordered) * (point / _CURVE_POINTS) ** 2) for point in range(_CURVE_POINTS + 1)})
    return [(end, int(words[end]), float(errors[end] / errors[-1]) if errors[-1] else 1.0) for end in ends]


def close_audit(project: Project) -> None:
    """Its accepted sentences join the training data, and its estimate stays as it is now."""
    project.require("lead")
    with project.database.writing() as transaction:
        audits.close(transaction)


def samples(project: Project) -> list[Sample]:
    """The sample of every audit, the newest first."""
    with project.database.reading() as transaction:
        return [_sample(project, transaction, audit) for audit in audits.newest_first(transaction)]


def newest_sample(project: Project) -> Sample | None:
    with project.database.reading() as transaction:
        audit = audits.newest(transaction)
        return _sample(project, transaction, audit) if audit else None


def _sample(project: Project, transaction: Transaction, audit: Audit) -> Sample:
    drawn, accepted = audits.sample(transaction, audit.id), audits.checked(transaction, audit.id)
    checked = {}
    for at, one in enumerate(drawn):
        if revision := accepted.get(one.sentence_id):
            checked[one.sentence_id] = revision.target or Graph()
            if revision.conllu or revision.token_hash != one.sentence.token_hash:  # a split or a merge moves the arcs
                words = project.pair_at(project.entry(transaction, one.sentence_id).stored, revision).sentence
                drawn[at] = one._replace(graph=one.graph.renumbered(aligned(one.sentence, words)), sentence=words)
    return Sample(audit, drawn, checked, audits.count_withdrawn(transaction, audit.id))


def showed_graphs(project: Project, moment: float) -> bool:
    """Whether the last audit that was drawn before then was not blind."""
    with project.database.reading() as transaction:
        return next((not one.blind for one in audits.newest_first(transaction) if one.created <= moment), False)


def newest_findings(project: Project) -> tuple[Sample, Findings] | None:
    """Of the last audit that was finished."""
    return next(((sample, found) for sample in samples(project) if (found := findings(sample))), None)


def findings(sample: Sample) -> Findings | None:
    """None until every sentence is accepted: those that people leave for last are the hard ones."""
    if sample.waiting or min(2, sum(sample.audit.frame.sizes)) > len(sample.drawn):
        return None
    frame, strata = sample.audit.frame, [one.stratum for one in sample.drawn]
    both = [(_arcs(sample.checked[one.sentence_id]), _arcs(one.graph)) for one in sample.drawn]
    labels = [Counter(arc[2] for arc in truth ^ shown) for truth, shown in both]
    errors = sampling.total_outside(frame.sizes, strata, [counts.total() for counts in labels])
    lacking = [len(truth) - len(shown) for truth, shown in both]
    unread_arcs = 2 * (frame.unreviewed_arcs - sum(len(shown) for _, shown in both))
    unread_arcs_of_both = unread_arcs + sampling.total_outside(frame.sizes, strata, lacking).value
    arcs_of_both = unread_arcs_of_both + 2 * (frame.reviewed_arcs + sum(len(truth) for truth, _ in both))
    by_label = {
        label: sampling.total_outside(frame.sizes, strata, [counts[label] for counts in labels])
        for label in sorted({arc[2] for truth, shown in both for arc in truth | shown})
    }
    by_label = dict(sorted(by_label.items(), key=lambda item: -item[1].value))
    whole = sampling.labelled_f1(errors, arcs_of_both)
    unread = sampling.labelled_f1(errors, unread_arcs_of_both) if sum(frame.sizes) > len(both) else None
    return Findings(whole, unread, errors, by_label, arcs_of_both, frame, not sample.audit.blind, _senses_f1(sample))


def _senses_f1(sample: Sample) -> Estimate | None:
    """Estimated as the whole corpus's LF is."""
    frame, strata = sample.audit.frame, [one.stratum for one in sample.drawn]
    counts = [score_senses(sample.checked[one.sentence_id], one.graph) for one in sample.drawn]
    if not (frame.reviewed_senses or frame.unreviewed_senses):
        return None
    errors = sampling.total_outside(frame.sizes, strata, [one.gold + one.system - 2 * one.correct for one in counts])
    lacking = [one.gold - one.system for one in counts]
    shown = frame.reviewed_senses + frame.unreviewed_senses + sum(lacking)
    return sampling.labelled_f1(errors, 2 * shown + sampling.total_outside(frame.sizes, strata, lacking).value)


def goal_of(project: Project) -> float | None:
    with project.database.reading() as transaction:
        return properties.GOAL.get(transaction) or None


def set_goal(project: Project, goal: float | None) -> None:
    project.require("lead")
    if goal is not None and not 1 < goal <= 100:  # a number up to 1 was meant as a share
        raise G2GError(f"A goal is an LF above 1 and up to 100, which {goal:g} is not. For 95%, give 95.")
    with project.database.writing() as transaction:
        properties.GOAL.set(transaction, goal or 0)
