"""What a simulated review shows: words saved, errors found early, and whether the probabilities and audits hold."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import mean

import numpy as np
import plotly.graph_objects as go
from pydantic import BaseModel

from g2g_core.active import sampling
from g2g_core.active.acquisition import AcquisitionFeatures, Candidate
from g2g_core.active.error_model import Outcomes, calibration_error
from g2g_core.active.plan import Plan
from g2g_core.active.rivals import analysis_of
from g2g_core.active.signals import Floats
from g2g_core.active.strategies import STRATEGIES, Ranker, rank
from g2g_core.evaluation.label_errors import ArcDoubts
from g2g_core.graphs.graph import changed_nodes
from g2g_core.graphs.pair import Pair
from g2g_core.metrics.error_rates import ErrorRates
from g2g_core.metrics.scores import score_graph
from g2g_core.project.project import Project
from g2g_core.review.evidence import DecidedPlaces
from g2g_core.rounds.queue_order import stored_candidates

RANDOM = "random"
_FIRST_SHARE = 0.1
_AUDITS, _AUDIT_SIZE = 1000, 100


class Audits(BaseModel):
    coverage: float  # % of the 95% intervals that hold the true LF
    width: float  # their mean, in LF


class FirstLook(BaseModel):
    """The unreviewed sentences after the first round. Shares are of the wrong words, in %."""

    in_first_sentences: dict[str, float]  # with whole sentences offered, up to a tenth of the words
    in_first_words: dict[str, float]  # with single words offered
    calibration_error: float
    audits: dict[str, Audits]
    among_rivals: float | None = None  # whose right analysis is one of the numbered ones in Review
    errors: dict[str, tuple[float, int]] = {}  # the expected number and the true one, of each kind that is shown


class Simulation(BaseModel):
    words: int
    first_looks: list[FirstLook] = []  # for each seed
    curves: dict[str, list[list[tuple[int, float]]]] = {}  # for each plan and seed: words and LF

    def mean_curve(self, name: str) -> tuple[Floats, Floats]:
        curves = self.curves[name]
        words = np.linspace(max(one[0][0] for one in curves), min(self.words, *(one[-1][0] for one in curves)), 200)
        return words, np.mean(
            [np.interp(words, np.array(curve)[:, 0], np.array(curve)[:, 1]) for curve in curves], axis=0
        )

    def words_saved(self, name: str) -> float | None:
        """In %, to reach for good the LF that random order ends with; None if the plan ends below it."""
        (random_words, random_lf), (words, lf) = self.mean_curve(RANDOM), self.mean_curve(name)
        below = np.flatnonzero(lf < random_lf[-1])
        reached = below[-1] + 1 if len(below) else 0
        return float(100 * (1 - words[reached] / random_words[-1])) if reached < len(words) else None


def first_look(project: Project, gold: Mapping[int, Pair], plans: Mapping[str, Plan]) -> FirstLook:
    candidates, report = list(stored_candidates(project, 1)), project.report(1)
    guesses = [one.prediction for one in candidates]
    signals, wrong, _ = Outcomes.of([gold[one.id] for one in candidates], guesses, report.agreement)
    by_id = dict(zip((one.id for one in candidates), signals.by_sentence(wrong), strict=True))
    first, errors = round(_FIRST_SHARE * len(wrong)), max(wrong.sum(), 1)
    in_sentences, in_words = {}, {}
    for name, plan in plans.items():
        ranker = Ranker(report.error_model, report.agreement, 0)
        order = rank([AcquisitionFeatures.of(candidates, plan)], ranker, plan.model_copy(update={"aim": "clean"}))
        in_sentences[name] = 100 * np.concatenate([by_id[number] for number in order])[:first].sum() / errors
        worth = STRATEGIES[plan.strategy](signals, report.error_model)
        in_words[name] = (
            100 * wrong[np.lexsort((np.random.default_rng(0).random(len(wrong)), -worth))[:first]].sum() / errors
        )
    chances = report.error_model.probabilities(signals)
    counts = [score_graph(gold[one.id].target, one.prediction.graph, root=False).labelled for one in candidates]
    audits = {}
    if len(candidates) >= 3 * _AUDIT_SIZE:
        expected = np.array([values.sum() for values in signals.by_sentence(chances)])
        arcs = np.array(
            [(one.gold + one.system - 2 * one.correct, one.gold + one.system) for one in counts], dtype=float
        )
        audits = {
            "stratified": _audits(
                *sampling.stratify([bool(one.disputed_words()) for one in guesses], expected, _AUDIT_SIZE), arcs
            ),
            "plain random": _audits([list(range(len(candidates)))], [_AUDIT_SIZE], arcs),
        }
    return FirstLook(
        in_first_sentences=in_sentences,
        in_first_words=in_words,
        calibration_error=calibration_error(chances, wrong),
        audits=audits,
        among_rivals=_among_rivals(project, candidates, gold),
        errors=_errors(project, candidates, gold),
    )


def _errors(
    project: Project, candidates: Sequence[Candidate], gold: Mapping[int, Pair]
) -> dict[str, tuple[float, int]]:
    errors, report = {}, project.report(1)
    for name, expected, graphs in (
        ("wrong words in the drafts", project.report(0).expected_errors, list(stored_candidates(project, 0))),
        ("wrong words", report.expected_errors, candidates),
    ):
        if expected is not None:
            wrong = Outcomes.of([gold[one.id] for one in graphs], [one.prediction for one in graphs], {}).wrong
            errors[name] = expected, int(wrong.sum())
    if report.error_rates:
        guesses = {one.id: one.prediction for one in candidates}
        (doubts := ArcDoubts(report)).add([one.pair for one in candidates], guesses)
        true = ErrorRates.fit((guess, gold[number].target) for number, guess in guesses.items()).wrong
        errors["wrong arcs"] = sum(one.expected[0] - one.missing for one in doubts.errors() if one.expected), true
    return errors


def _among_rivals(project: Project, candidates: Sequence[Candidate], gold: Mapping[int, Pair]) -> float | None:
    decided, rules = DecidedPlaces(project), project.guideline.rules
    decided.catch_up()
    hits: list[bool] = []
    for one in candidates:
        right, words = gold[one.id].target, range(1, len(one.prediction.confidence) + 1)
        wrong = sorted(changed_nodes(one.prediction.graph, right).intersection(words))
        shown, incoming = decided.rivals(one.id, one.pair, one.prediction, rules, wrong), right.incoming()
        hits += (analysis_of(incoming[word]) in [rival.arcs for rival in shown.get(word, ())] for word in wrong)
    return 100 * mean(hits) if hits else None


def _audits(strata: Sequence[Sequence[int]], counts: Sequence[int], errors_and_arcs: Floats) -> Audits:
    errors, arcs = errors_and_arcs.T
    rng, covered, widths = np.random.default_rng(0), 0, []
    for _ in range(_AUDITS):
        drawn, numbers = map(list, zip(*sampling.draw(strata, counts, rng), strict=True))
        estimate = sampling.total_outside([len(one) for one in strata], numbers, errors[drawn].tolist())
        lf = sampling.labelled_f1(estimate, arcs.sum())
        covered += estimate.low <= errors.sum() - errors[drawn].sum() <= estimate.high
        widths.append(lf.high - lf.low)
    return Audits(coverage=100 * covered / _AUDITS, width=mean(widths))


def as_markdown(results: Simulation) -> str:
    looks = results.first_looks
    lines = [
        f"Means of {len(looks)} seeds. Errors are wrong words after the first round, found in the first 10% of words.",
        "",
        "| plan | last LF | words saved against random | errors, by sentence | errors, by word |",
        "|---|--:|--:|--:|--:|",
    ]
    for name in looks[0].in_first_words:
        last = f"{results.mean_curve(name)[1][-1]:.2f}" if results.curves else ""
        saved = ""
        if RANDOM in results.curves and name != RANDOM:
            saved = "none" if (share := results.words_saved(name)) is None else f"{share:.0f}%"
        shares = (mean(one.in_first_sentences[name] for one in looks), mean(one.in_first_words[name] for one in looks))
        lines.append(f"| {name} | {last} | {saved} | {shares[0]:.1f}% | {shares[1]:.1f}% |")
    lines += ["", f"Calibration error: {mean(one.calibration_error for one in looks):.4f}."]
    if among := [one.among_rivals for one in looks if one.among_rivals is not None]:
        lines.append(f"The right analysis is one of the numbered rivals for {mean(among):.1f}% of the errors.")
    for name in looks[0].errors:
        both = (f"{expected:,.0f} against {true:,}" for expected, true in (one.errors[name] for one in looks))
        lines.append(f"Expected against true {name}: {'; '.join(both)}.")
    for name in looks[0].audits:
        coverage, width = (mean(getattr(one.audits[name], field) for one in looks) for field in ("coverage", "width"))
        lines.append(
            f"{_AUDITS:,} {name} audits of {_AUDIT_SIZE} sentences: the interval covers the true LF in "
            f"{coverage:.1f}%, and is {width:.2f} wide."
        )
    return "\n".join(lines) + "\n"


def write_results(results: Simulation, folder: Path) -> None:
    figure = go.Figure(layout={"xaxis_title": "Words annotated", "yaxis_title": "LF on the test sentences"})
    for name in results.curves:
        words, lf = results.mean_curve(name)
        figure.add_scatter(x=words, y=lf, name=name, line={"dash": "dash", "color": "grey"} if name == RANDOM else {})
    figure.write_html(folder / "simulation.html")
    (folder / "simulation.md").write_text(as_markdown(results), "utf-8")
    (folder / "simulation.json").write_text(results.model_dump_json(indent=1), "utf-8")
