"""How far a project has come, and what to do next."""

from collections import Counter
from dataclasses import dataclass
from typing import Literal

from g2g_core.graphs.prediction import Start
from g2g_core.graphs.sentence import words_in
from g2g_core.llm.answers import models_of
from g2g_core.project.double_share import waiting_versions
from g2g_core.project.project import Project
from g2g_core.project.provenance import Checking, checking, provenance_of, untouched
from g2g_core.review.audits import Sample, newest_sample
from g2g_core.rounds.inputs import spot_reviewed
from g2g_core.rounds.schedule import HANDFUL, Round, all_rounds, is_quick, until_quick_round
from g2g_core.store import audits, predictions, revisions, sentences
from g2g_core.store.records import TRAINED_ON, Status

Step = tuple[Literal["review", "rounds", "audit", "data"], str]  # a page, and what to do there
_WORTH_A_ROUND = 20  # newly reviewed sentences
WORTH_A_FULL_ROUND = 50  # accepted sentences, of which it holds ten out


@dataclass(frozen=True)
class Standing:
    counts: dict[Status | Literal["waiting"], int]  # waiting: accepted by the first of two annotators
    examples: int  # parallel sentences outside the corpus
    rounds: list[Round]
    shown: int  # the round whose graphs are shown, or 0
    new_accepted: int  # sentences that the next round would be the first to learn from
    new_spots: int
    audit: Sample | None  # if one is open
    start: Start | None  # of a project that began with nothing to learn from
    until_quick: int | None  # sentences to review before the next quick round, if more of those come
    has_full_round: bool  # whether the graphs that are shown are a full round's
    has_new_answers: bool  # a language model's, which no round has heard
    has_drafts: bool  # for the time before the first round; they need a source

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
            return "audit", f"An audit is open, with {self.audit.progress}. Finish it to get its estimate."
        if self.audit:
            return "audit", "The audit is finished. Read its estimate, and close it so that rounds learn from it."
        if self.accepted == self.total:
            return "data", "Every sentence is accepted. Export the corpus."
        if self.start and not self.has_full_round:
            return self._early_step()
        if self.has_new_answers and not self.training:
            return "rounds", "The language model's answers have changed since the last round. Train one."
        if self.shown and not self.training and (new := self.new_accepted + self.new_spots) >= _WORTH_A_ROUND:
            return "rounds", f"No round has learned yet from {new:,} sentences that were reviewed. Train one."
        if not self.shown and not self.accepted + self.examples:
            return (
                "review",
                "The parsers have nothing to learn from yet. Correct and accept some sentences, then train.",
            )
        if not self.shown and not self.has_drafts:
            return "rounds", "With no source to start from, the sentences get their arcs when a round has trained."
        if not self.shown:
            return "review", "You can review the drafts now. Better graphs replace them when a round has trained."
        return "review", "Review the most doubtful sentences. Each one that you accept teaches the next round."

    def _early_step(self) -> Step:
        """From nothing to the first full round."""
        if self.training and not is_quick(self.training):
            return "review", f"Round {self.training.id} is training all the parsers. You can go on annotating."
        if self.training and not self.shown:
            return "review", "A parser is learning from your sentences, and suggestions will come shortly. Go on."
        if self.accepted >= WORTH_A_FULL_ROUND:
            return "rounds", (
                f"With {self.accepted:,} sentences accepted, a full round is worth its minutes: it trains all the "
                "parsers, and measures their accuracy. The first one downloads the encoder, unless it is here already."
            )
        goal = f"With {WORTH_A_FULL_ROUND} accepted, train a full round."
        if self.until_quick is None:
            return "review", f"Annotate and accept sentences; you have {self.accepted:,}. {goal}"
        more = f"{max(1, self.until_quick)} more"
        if self.shown:
            return "review", f"Correct the suggestions. They are renewed when you have accepted {more}. {goal}"
        if self.accepted:
            return "review", f"Accept {more}, and suggestions begin."
        first = "Change the copy of the source" if self.start == "copy" else "Draw the arcs"
        return "review", (
            f"{first} in {HANDFUL} sentences, and accept each; then suggestions begin. "
            "To make a new label, type its name when an arc asks for one."
        )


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
    reports = (project.report(one.id) for one in rounds)
    seen = {number for report in reports for number in (*report.trained_on, *report.held_out, *report.spots)}
    audit = newest_sample(project) if audited else None
    # A rewrite is no review.
    accepted, spots, seen = ({behind.get(one, one) for one in some} for some in (accepted, spots, seen))
    return Standing(
        dict(+counts),
        examples,
        rounds,
        shown,
        new_accepted=len(accepted - seen),
        new_spots=len(spots - seen),
        audit=audit,
        start=project.start,
        until_quick=until_quick_round(project),
        has_full_round=bool(shown) and not project.report(shown).quick,
        has_new_answers=any(one.awaits_round for one in models_of(project)),
        has_drafts=not project.settings.is_from_words,
    )
