"""How far a project has come, and its three answers: how good it is, where the parsers differ, and what to do next."""

from collections import Counter
from dataclasses import dataclass
from typing import Literal, NamedTuple

from g2g_core.evaluation.effort import accuracy_of
from g2g_core.evaluation.estimate import corpus_estimate
from g2g_core.graphs.prediction import Start
from g2g_core.graphs.sentence import words_in
from g2g_core.llm.answers import models_of
from g2g_core.project.double_share import waiting_versions
from g2g_core.project.project import Project
from g2g_core.project.provenance import Checking, checking, provenance_of, untouched
from g2g_core.review.audits import Sample, findings, newest_sample
from g2g_core.rounds.inputs import LEAST_TO_HOLD_OUT, spot_reviewed
from g2g_core.rounds.schedule import HANDFUL, Round, all_rounds, is_quick, latest_report, until_quick_round
from g2g_core.store import audits, predictions, revisions, sentences
from g2g_core.store.records import TRAINED_ON, Status

_WORTH_A_ROUND = 20  # newly reviewed sentences
WORTH_A_FULL_ROUND = 50  # accepted sentences, of which it holds ten out


class Step(NamedTuple):
    page: Literal["review", "rounds", "audit", "data"]  # where it is done
    advice: str

    @property
    def button(self) -> str:
        titles = {"review": "Start reviewing", "rounds": "Train a round", "audit": "Open the audit", "data": "Export"}
        return titles[self.page]


class Quality(NamedTuple):
    text: str  # what the figure is, or why there is none
    basis: Literal["audit", "estimate", "held-out", ""] = ""
    lf: float | None = None
    low: float | None = None  # of a 95% interval
    high: float | None = None


@dataclass(frozen=True)
class Standing:
    counts: dict[Status | Literal["waiting"], int]  # waiting: accepted by the first of two annotators
    examples: int  # parallel sentences outside the corpus
    rounds: list[Round]
    shown: int  # the round whose graphs are shown, or 0
    new_accepted: int  # sentences that the round in use has not learned from, and the next would
    new_spots: int
    untried: int  # those of both that no round has had, not even one that was rolled back or held back
    audit: Sample | None  # if one is open
    start: Start | None  # of a project that began with nothing to learn from
    until_quick: int | None  # sentences to review before the next quick round, if more of those come
    has_full_round: bool  # whether the graphs that are shown are a full round's
    has_new_answers: bool  # a language model's, which no round has heard
    has_source: bool  # without one, there are no graphs before the first round

    @property
    def total(self) -> int:
        return sum(self.counts.values())

    @property
    def accepted(self) -> int:
        return sum(self.counts.get(status, 0) for status in TRAINED_ON)

    @property
    def training(self) -> Round | None:
        return self.rounds[-1] if self.rounds and self.rounds[-1].finished is None else None

    def next_step(self) -> Step:
        if self.audit and self.audit.waiting:
            return Step("audit", f"An audit is open, with {self.audit.progress}. Finish it to get its estimate.")
        if self.audit:
            return Step("audit", "The audit is finished. Read its estimate, and close it so that rounds learn from it.")
        if self.accepted == self.total:
            return Step("data", "Every sentence is accepted. Export the corpus.")
        if self.start and not self.has_full_round:
            return self._early_step()
        if self.has_new_answers and not self.training:
            return Step("rounds", "The language model's answers have changed since the last round. Train one.")
        if self.shown and not self.training and self.untried >= _WORTH_A_ROUND:
            return Step("rounds", f"No round has learned yet from {self.untried:,} reviewed sentences. Train one.")
        if not self.shown and not self.accepted + self.examples:
            return Step("review", "The parsers have nothing to learn from yet. Correct and accept some sentences.")
        if not self.shown and not self.has_source:
            advice = "With no source to start from, the sentences get their arcs when a round has trained."
            return Step("rounds", advice)
        if not self.shown:
            return Step("review", "You can review the first conversion now. A round replaces it with better graphs.")
        return Step("review", "Review the most doubtful sentences. Each one that you accept teaches the next round.")

    def _early_step(self) -> Step:
        """From nothing to the first full round."""
        if self.training and not is_quick(self.training):
            return Step("review", f"Round {self.training.id} is training all the parsers. You can go on annotating.")
        if self.training and not self.shown:
            return Step("review", "A parser is learning from your sentences, and suggestions will come shortly. Go on.")
        if self.accepted >= WORTH_A_FULL_ROUND:
            return Step(
                "rounds",
                f"With {self.accepted:,} sentences accepted, a full round is worth its minutes: it trains all the "
                "parsers, and measures their accuracy. The first one downloads the encoder, unless it is here already.",
            )
        goal = f"With {WORTH_A_FULL_ROUND} accepted, train a full round."
        if self.until_quick is None:
            return Step("review", f"Annotate and accept sentences; you have {self.accepted:,}. {goal}")
        more = f"{max(1, self.until_quick)} more"
        if self.shown:
            return Step("review", f"Correct the suggestions. They are renewed when you have accepted {more}. {goal}")
        if self.accepted:
            return Step("review", f"Accept {more}, and suggestions begin.")
        first = "Change the copy of the source" if self.start == "copy" else "Draw the arcs"
        return Step(
            "review",
            f"{first} in {HANDFUL} sentences, and accept each; then suggestions begin. "
            "To make a new label, type its name when an arc asks for one.",
        )


def quality(project: Project) -> Quality:
    """The best figure that there is for the graphs as they are: an audit's, the estimate, or the parsers' score."""
    state, sample = standing(project), newest_sample(project)
    began = next((one.finished or 0 for one in state.rounds if one.id == state.shown), 0)
    is_newest = not any(one.state == "rolled back" and one.id > state.shown for one in state.rounds)
    found = findings(sample) if sample and is_newest and sample.audit.created > began else None
    if sample and found and not found.is_upper_bound:
        text = f"Measured by an audit of {len(sample.drawn):,} random sentences. Work since then is not counted."
        return Quality(text, "audit", *found.lf)
    if estimate := corpus_estimate(project):
        text = (
            f"An estimate for the whole corpus, from {estimate.sentences:,} given or accepted sentences. "
            "An audit measures it."
        )
        return Quality(text, "estimate", estimate.lf, estimate.low, estimate.high)
    if score := accuracy_of(project, project.report(state.shown)):
        text = f"The parsers' score on {score.sentences:,} held-out sentences. An audit measures the corpus itself."
        return Quality(text, "held-out", score.lf, score.low, score.high)
    if (lacking := LEAST_TO_HOLD_OUT - state.accepted) > 0:
        return Quality(f"Not known yet. Accept {lacking} more of your sentences, and a full round measures it.")
    if state.training and not is_quick(state.training):
        return Quality(f"Not known yet. It is measured when a round ends, and round {state.training.id} is training.")
    return Quality("Not known yet. The next full round measures it.")


def disputed_labels(project: Project) -> list[tuple[str, int]]:
    """Each label with the arcs on which the shown round's parsers dispute it, the most first."""
    shown = latest_report(project)
    return sorted((+shown[1].disputed).items(), key=lambda both: (-both[1], both[0])) if shown else []


def documents_of(project: Project) -> list[str]:
    with project.database.reading() as transaction:
        return sentences.documents(transaction)


def who_made(project: Project) -> dict[Checking, int]:
    """The sentences of each kind, as in the data sheet. Few need to be parsed for it."""
    with project.database.reading() as transaction:
        counts = Counter({untouched(start): count for start, count in predictions.count_starts(transaction).items()})
        for stored in sentences.with_work(transaction):
            counts[untouched(stored.start if stored.round_id == 0 else None)] -= 1
            is_plain = (
                stored.revision and stored.revision.token_hash == stored.token_hash and not stored.revision.conllu
            )
            provenance = (
                provenance_of(stored, words_in(stored.token_hash))
                if is_plain
                else project.entries([stored])[0].provenance
            )
            counts[checking(provenance)] += 1
    return dict(sorted((+counts).items()))


def standing(project: Project) -> Standing:
    rounds = all_rounds(project)
    shown = max((one.id for one in rounds if one.state == "published"), default=0)
    with project.database.reading() as transaction:
        counts = Counter[Status | Literal["waiting"]]()
        for status, count in sentences.count_by_status(transaction).items():
            counts[status] = count
        for one in sentences.by_ids(transaction, waiting_versions(transaction)):
            counts[one.status] -= 1
            counts["waiting"] += 1
        outside = sentences.count_by_status(transaction, corpus=False)
        audited, versions = audits.in_open_audit(transaction), sentences.versions(transaction, parallel_only=True)
        spots = {one.revision.id for one in spot_reviewed(transaction) if one.revision}
        behind = revisions.reviews_behind(transaction)
    examples = sum(outside.get(status, 0) for status in TRAINED_ON)
    accepted = {version[0] for number, version in versions.items() if number not in audited}

    def seen_by(*numbers: int) -> set[int]:
        reports = map(project.report, numbers)
        return {behind.get(one, one) for own in reports for one in (*own.trained_on, *own.held_out, *own.spots)}

    audit = newest_sample(project) if audited else None
    # A rewrite is no review.
    accepted, spots = ({behind.get(one, one) for one in some} for some in (accepted, spots))
    seen = seen_by(shown)
    return Standing(
        dict(+counts),
        examples,
        rounds,
        shown,
        new_accepted=len(accepted - seen),
        new_spots=len(spots - seen),
        untried=len((accepted | spots) - seen_by(*(one.id for one in rounds if one.id >= shown))),
        audit=audit,
        start=project.start,
        until_quick=until_quick_round(project),
        has_full_round=bool(shown) and not project.report(shown).quick,
        has_new_answers=any(one.awaits_round for one in models_of(project)),
        has_source=not project.settings.is_from_words,
    )
