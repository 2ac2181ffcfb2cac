"""What a round is asked for, and what it records about itself."""

from collections import Counter
from collections.abc import Mapping
from functools import cached_property

from pydantic import BaseModel

from g2g_core.active.error_model import ErrorModel
from g2g_core.active.plan import Plan
from g2g_core.graphs.renames import Renamings
from g2g_core.metrics.error_rates import ErrorRates
from g2g_core.metrics.forecast import Forecast
from g2g_core.metrics.label_agreement import LabelAgreement, agreement_on_labels, disputed_arcs, overall_f1
from g2g_core.models.config import Preset, Settings
from g2g_core.models.rescorers.opinion import OpinionWeights


class Request(BaseModel, frozen=True):
    from_scratch: bool = False
    force: bool = False  # publish it even if it is clearly worse
    preset: Preset | None = None  # for this round alone
    like: int | None = None  # use this round's data and settings, not today's
    quick: bool = False  # the linear parser alone, which needs no download; it holds nothing out


def _rekeyed(values: Mapping[str, float], name: Renamings) -> dict[str, float]:
    """Rename the label in which each key ends. Where labels were merged, the surviving label's value stays."""
    found: dict[str, float] = {}
    for key, value in values.items():
        source, space, label = key.rpartition(" ")
        if name(label) == label:
            found[key] = value
        elif name(label):
            found.setdefault(source + space + name(label), value)
    return found


def is_clearly_worse(gain: tuple[float, float] | None) -> bool:
    """Whether the whole confidence interval of a round's change in LF lies below zero."""
    return gain is not None and gain[1] < 0


class OpinionRecord(BaseModel, frozen=True):
    weights: OpinionWeights
    judged_on: int  # sentences that people decided
    passed_over: int  # others that they decided, whose answers the opinion may have been made from
    version: float = 0  # as `opinions.versions` gives it
    trial: str = ""  # how it went, for a language model
    sentences: int = 0  # that it covered
    is_better: bool = False  # than the parsers, so that they may learn from it
    silver: int = 0  # its sentences that they trained on

    def renamed(self, name: Renamings) -> "OpinionRecord":
        both = {"arc": self.weights.arc, "label": self.weights.label}
        new = {kind: own.model_copy(update={"by_label": _rekeyed(own.by_label, name)}) for kind, own in both.items()}
        return self.model_copy(update={"weights": self.weights.model_copy(update=new)})

    @property
    def summary(self) -> str:
        sentences = f"{self.judged_on:,} sentence{'' if self.judged_on == 1 else 's'} that people decided"
        if not self.judged_on:
            said = "it has no weight yet, and can earn one on the sentences that people decide from now on."
        elif self.weights.counts:
            said = f"it has earned a weight on {sentences}." + " Its senses count too." * (self.weights.senses > 0)
        else:
            said = f"it has no weight: on {sentences}, it knew no better than the parsers."
        why = f" {self.passed_over:,} were decided before it came, so it may have their answers; they do not count."
        learned = f" The parsers learned from {self.silver:,} of its sentences."
        return said + learned * bool(self.silver) + why * bool(self.passed_over)


class Report(BaseModel, frozen=True):
    settings: Settings = Settings()
    plan: Plan = Plan()
    quick: bool = False  # see `Request`
    started_from: int | None = None  # the round whose parsers it went on training
    copy_of: int | None = None  # the pruned round whose graphs it made again, for a rollback
    trained_on: list[int] = []  # revisions
    spots: list[int] = []  # revisions of which only the settled words were trained on
    self_trained: list[int] = []  # sentences
    silver: list[int] = []  # sentences, with an opinion's graphs
    held_out: list[int] = []  # revisions
    held_out_counts: list[tuple[int, int, int]] = []  # for each held-out revision: correct, gold and system arcs
    converted: int = 0  # sentences that have a graph of this round
    carried_over: int = 0  # those of them whose graphs it took from `started_from`
    corpus_checksum: int | None = None  # of the source that the parsers read
    scores: dict[str, dict[str, float]] = {}  # on the held-out sentences, root arcs left out
    interval: tuple[float, float] | None = None  # of the committee's LF
    gain: tuple[float, float] | None = None  # the interval of its change from the round that was shown
    on_audit: tuple[float, float, float] | None = None  # LF and its interval, on what the open audit was drawn from
    error_rates: ErrorRates | None = None  # on the held-out sentences
    missed: dict[str, int] | None = None  # their right arcs that it lacked, by label; format 3 did not count them
    error_model: ErrorModel = ErrorModel()
    expected_errors: float | None = None  # wrong words in the converted sentences; None with none to calibrate on
    forecast: Forecast | None = None  # of the whole corpus, with the opinions and the rules
    confusion: list[tuple[str, str, int]] = []  # pooled over pairs of members, on the converted sentences
    pairs: list[tuple[str, str, float]] = []  # two members, and the F1 between them
    disputes: list[tuple[tuple[str, ...], int]] | None = None  # see `MemberAgreement`; format 3 did not count them
    opinions: dict[str, OpinionRecord] = {}  # these count in the graphs, but not in `lf`

    def renamed(self, name: Renamings) -> "Report":
        """In today's labels. The scores stay those that were measured."""
        if not name:
            return self
        confusion = Counter[tuple[str, str]]()
        for first, second, count in self.confusion:
            confusion[name(first), name(second)] += count
        missed = Counter[str]()
        for label, count in (self.missed or {}).items():
            missed[name(label)] += count
        disputes = [
            (tuple("|".join(map(name, answer.split("|"))) for answer in answers), count)
            for answers, count in self.disputes or ()
        ]
        model = self.error_model
        offsets = {
            "label_offsets": _rekeyed(model.label_offsets, name),
            "switch_offsets": _rekeyed(model.switch_offsets, name),
        }
        fields = {
            "plan": self.plan.renamed(name),
            "missed": self.missed and {label: count for label, count in missed.items() if label},
            "disputes": self.disputes and disputes,
            "error_model": model.model_copy(update=offsets),
            "confusion": sorted((*labels, count) for labels, count in confusion.items() if any(labels)),
            "opinions": {parser: record.renamed(name) for parser, record in self.opinions.items()},
        }
        return Report.model_validate({field: getattr(self, field) for field in Report.model_fields} | fields)

    @property
    def converted_anew(self) -> int:
        return self.converted - self.carried_over

    @property
    def lf(self) -> float | None:
        return self.scores.get(self.settings.method.upper(), {}).get("lf")

    @property
    def senses(self) -> float | None:
        """Their F1 on the held-out sentences, if those have any."""
        return self.scores.get(self.settings.method.upper(), {}).get("senses")

    @property
    def expectation(self) -> str:
        """In words, and with no more digits than it deserves."""
        if self.expected_errors is None:
            return ""
        words = round(float(f"{self.expected_errors:.2g}"))
        return f"About {words:,} words were expected to be wrong in the {self.converted:,} converted sentences."

    @property
    def clearly_worse(self) -> bool:
        return is_clearly_worse(self.gain)

    @cached_property
    def agreement(self) -> dict[str, LabelAgreement]:
        """Between the members, for each label."""
        return agreement_on_labels(self.confusion, len(self.pairs))

    @property
    def disputed(self) -> Counter[str]:
        """For each label, the arcs to which one member gives it and another does not."""
        if self.disputes is not None:
            return disputed_arcs(self.disputes)
        # Among three members, each such arc is disputed by two of the three pairs.
        pooled = disputed_arcs(((first, second), count) for first, second, count in self.confusion)
        others = len({name for pair in self.pairs for name in pair[:2]}) - 1
        return Counter({label: round(count / max(1, others)) for label, count in pooled.items()})

    @property
    def overall_agreement(self) -> float | None:
        return overall_f1({(a, b): count for a, b, count in self.confusion}) if self.confusion else None
