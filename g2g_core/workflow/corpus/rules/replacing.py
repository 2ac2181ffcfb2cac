"""Put a file's rules in the place of a project's, after showing what each would do."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePath

from g2g_core.models.settings import Progress, no_progress
from g2g_core.patterns.applying import RuleSet
from g2g_core.patterns.rules import Rule
from g2g_core.store.rule_sets import RuleVersion
from g2g_core.workflow.conversion.pipeline import counting
from g2g_core.workflow.conversion.rule_files import check_labels, tell_places
from g2g_core.workflow.corpus.rules.keeping import check_rules, current_rules, names_before, replace_rules
from g2g_core.workflow.corpus.rules.outcomes import Outcome, outcomes
from g2g_core.workflow.corpus.rules.precision import Place
from g2g_core.workflow.corpus.rules.previewing import Preview, preview
from g2g_core.workflow.project.paging import under_rules
from g2g_core.workflow.project.project import Entry, Project

_CHANGES_TOLD = 3


def _account(rule: Rule, seen: Preview, outcome: Outcome) -> list[str]:
    return [
        f"Rule {rule.name}: matches {seen.matches:,}; arcs made {outcome.made:,}, deleted {outcome.deleted:,}.",
        str(seen.precision),
        *_listed("Exceptions", seen.precision.exceptions),
        *_listed("Some of its changes", seen.changes[:_CHANGES_TOLD], counted=False),
        *_listed("Places that it leaves as they are", outcome.left_out),
    ]


def _listed(title: str, places: Sequence[Place], *, counted: bool = True) -> list[str]:
    lines = tell_places([f"{hit.entry.name}: {remark}" for hit, remark in places], len(places))
    return [f"{title}: {len(places):,}" if counted else f"{title}:", *lines] if places else []


@dataclass(frozen=True)
class Replacement:
    origin: str
    saved: RuleVersion
    rules: Sequence[Rule]
    lines: list[str]  # what each would do
    notes: list[str]

    @property
    def question(self) -> str:
        names = {rule.name for rule in self.rules}
        lost = ", ".join(rule.name for rule in self.saved.rules if rule.name not in names)
        return f"The rules of {self.origin} take the place of the project's." + f" Dropped: {lost}." * bool(lost)

    def carry_out(self, project: Project) -> str:
        return replace_rules(project, self.rules, self.saved.id, f"The project has the rules of {self.origin}.")


def plan_replacement(
    project: Project, rules: Sequence[Rule], entries: Sequence[Entry], origin: str, progress: Progress = no_progress
) -> Replacement:
    saved, guideline = current_rules(project), project.guideline
    notes = check_labels(rules, guideline, origin)
    check_rules(project, rules, entries, origin)
    progress("Running the rules", 0)
    after = under_rules(project, entries, RuleSet(rules, guideline))
    done, lines = outcomes(rules, after), list[str]() if rules else [f"{origin} has no rules."]
    for rule in counting(rules, "Comparing with what people decided", len(rules), progress):
        if rule.is_on:
            lines += _account(rule, preview(rule, names_before(rules, rule.name), after, guideline), done[rule.name])
        else:
            lines.append(f"Rule {rule.name}: switched off, since “strat” does not name it.")
        lines.append("")
    return Replacement(PurePath(origin).name, saved, rules, lines, notes)
