"""Changing a project's rules: one at a time, or all at once from a file.

No graph is stored, since `project/layers.py` runs the rules whenever a sentence is read.
"""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePath

from g2g_core.conversion.pipeline import counting
from g2g_core.conversion.rule_files import check_labels, tell_places
from g2g_core.edits.rule_previews import Outcome, Place, Preview, open_graphs, outcomes, preview
from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.guideline import Guideline
from g2g_core.graphs.pair import Pair
from g2g_core.models.config import Progress, no_progress
from g2g_core.patterns.matcher import Matcher
from g2g_core.patterns.rule_set import RuleSet
from g2g_core.patterns.rules import Rule, rules_file
from g2g_core.project.corpus import Entries
from g2g_core.project.project import Project
from g2g_core.rounds.queue_order import reorder
from g2g_core.search.hits import seconds_to_search, where_rules_may_match
from g2g_core.store import rule_sets
from g2g_core.store.accounts import Role
from g2g_core.store.rule_sets import RuleVersion as RuleVersion  # for the pages, which may not import the store

ROLE: Role = "adjudicator"
_CHANGED_MEANWHILE = "has changed the rules meanwhile, so nothing was saved. Look at them again."
_TIMED_SENTENCES = 500
_SECONDS_FOR_A_SENTENCE = 0.002  # of the processor, on average; an ordinary rule needs a fiftieth of it
_SECONDS_TO_START = 0.5
_CHANGES_TOLD = 3  # of each rule, in the preview of a file


def current_rules(project: Project) -> RuleVersion:
    with project.database.reading() as transaction:
        return rule_sets.newest(transaction)


def rules_as_file(project: Project) -> str:
    """The rules in Grew's syntax. `g2g rules` reads it back, with their order and what is switched off."""
    return rules_file(current_rules(project).rules)


def names_before(rules: Iterable[Rule], name: str) -> list[str]:
    """The names of the rules that run before this one. A new rule comes after all of them."""
    names = [rule.name for rule in rules]
    return names[: names.index(name)] if name in names else names


def check_rules(project: Project, rules: Iterable[Rule], entries: Entries, origin: str) -> None:
    """Refuses a rule that is newly on, if it gives an unknown label or would slow down every page of this corpus."""
    saved, guideline = current_rules(project).rules, project.guideline
    new = [rule for rule in rules if rule.is_on and rule not in saved]
    check_labels(new, guideline, origin)
    for rule in new:
        try:
            _try_out(rule, names_before(saved, rule.name), entries, guideline)
        except G2GError as error:
            raise G2GError(f"{origin}, line {rule.first_line}: the rule {rule.name} was refused. {error}") from error


def _try_out(rule: Rule, earlier: Sequence[str], entries: Entries, guideline: Guideline) -> None:
    has_open = any(entry.ruled for entry in entries)

    def pairs(some: Entries) -> Iterator[Pair]:
        return (pair for _, pair in open_graphs(some, earlier)) if has_open else (entry.pair for entry in some)

    timed = list(pairs(entries[:: 1 + len(entries) // _TIMED_SENTENCES]))
    alone, started = RuleSet([rule], guideline), time.thread_time()
    for count, pair in enumerate(timed, 1):
        alone.apply(pair)
        if time.thread_time() - started > _SECONDS_TO_START + count * _SECONDS_FOR_A_SENTENCE:
            raise G2GError("It is too slow. Join its nodes with arcs, give them features, or simplify its expressions.")
    matcher = Matcher(rule.pattern, seconds_to_search(len(entries)))
    for pair in pairs(where_rules_may_match(entries, [rule])):  # one odd word is enough to stall a regular expression
        matcher.found(pair)


def _change(project: Project, description: str, changed: Callable[[RuleVersion], Sequence[Rule]]) -> str:
    project.require(ROLE)
    with project.database.writing() as transaction:
        saved = rule_sets.newest(transaction)
        if (rules := tuple(changed(saved))) == saved.rules:
            return "The rules were so already."
        rule_sets.add(transaction, rules, project.person.name, description)
    reorder(project)  # what a rule settles needs no review
    return description


def replace_rules(project: Project, checked: Sequence[Rule], shown: int, description: str) -> str:
    """Put these rules in the place of version `shown`, unless there is a newer one."""

    def changed(saved: RuleVersion) -> Sequence[Rule]:
        if saved.id != shown:
            raise G2GError(f"{saved.author} {_CHANGED_MEANWHILE}")
        return checked

    return _change(project, description, changed)


def save_rule(project: Project, rule: Rule, entries: Entries, instead_of: Rule | None = None) -> str:
    """A new rule comes last. A changed one keeps its place, and stays off if it is."""
    project.require(ROLE)
    check_rules(project, [rule], entries, "Rule")

    def changed(saved: RuleVersion) -> Sequence[Rule]:
        old = next((one for one in saved.rules if instead_of and one.text == instead_of.text), None)
        if instead_of and not old:
            raise G2GError(f"{saved.author} {_CHANGED_MEANWHILE}")
        if any(one.name == rule.name and one is not old for one in saved.rules):
            raise G2GError(f"There is a rule named {rule.name} already. Give this one another name.")
        return [rule.switched(old.is_on) if one is old else one for one in saved.rules] if old else [*saved.rules, rule]

    return _change(project, f"The rule {rule.name} was {'changed' if instead_of else 'added'}.", changed)


def _named(saved: RuleVersion, name: str) -> Rule:
    if not (rule := next((one for one in saved.rules if one.name == name), None)):
        raise G2GError(f"There is no rule {name} any more.")
    return rule


def switch_rule(project: Project, name: str, entries: Entries, *, on: bool) -> str:
    project.require(ROLE)
    check_rules(project, [_named(current_rules(project), name).switched(on)], entries, "Rule")
    return _change(
        project,
        f"The rule {name} was switched {'on' if on else 'off'}.",
        lambda saved: [one.switched(on) if one is _named(saved, name) else one for one in saved.rules],
    )


def move_rule(project: Project, name: str, steps: int) -> str:
    def moved(saved: RuleVersion) -> Sequence[Rule]:
        rules = list(saved.rules)
        place = rules.index(_named(saved, name))
        rules.insert(max(0, place + steps), rules.pop(place))
        return rules

    return _change(project, f"The rule {name} was moved {'down' if steps > 0 else 'up'}.", moved)


def delete_rule(project: Project, name: str) -> str:
    return _change(
        project,
        f"The rule {name} was deleted.",
        lambda saved: [one for one in saved.rules if one is not _named(saved, name)],
    )


def undo_last_change(project: Project, entries: Entries, shown: int) -> str:
    """Back to the version before `shown`. That is a change too, so a second undo takes back the first."""
    with project.database.reading() as transaction:
        before = rule_sets.newest(transaction, up_to=shown - 1)
    check_rules(project, before.rules, entries, "The earlier rules")
    return replace_rules(project, before.rules, shown, "The change before this one was undone.")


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
    """A file's rules, with what each would do in the place of the project's."""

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
    project: Project, rules: Sequence[Rule], entries: Entries, origin: str, progress: Progress = no_progress
) -> Replacement:
    saved, guideline = current_rules(project), project.guideline
    notes = check_labels(rules, guideline, origin)
    check_rules(project, rules, entries, origin)
    progress("Running the rules", 0)
    after = entries.under(RuleSet(rules, guideline))
    done, lines = outcomes(rules, after), list[str]() if rules else [f"{origin} has no rules."]
    for rule in counting(rules, "Comparing with what people decided", len(rules), progress):
        if rule.is_on:
            lines += _account(rule, preview(rule, names_before(rules, rule.name), after, guideline), done[rule.name])
        else:
            lines.append(f"Rule {rule.name}: switched off, since “strat” does not name it.")
        lines.append("")
    return Replacement(PurePath(origin).name, saved, rules, lines, notes)
