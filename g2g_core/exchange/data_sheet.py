"""The data sheet, a page of Markdown to go with an export: what people checked, what a model made, and how well."""

import re
import time
from collections import Counter
from collections.abc import Iterable

from g2g_core.conversion.encoders import title_of
from g2g_core.edits import lineage
from g2g_core.exchange.export import is_checked
from g2g_core.project.blind_audit import hidden_ids
from g2g_core.project.corpus import snapshot
from g2g_core.project.layers import Entry
from g2g_core.project.project import Project
from g2g_core.project.provenance import Provenance, checking
from g2g_core.review.audits import goal_of, newest_findings
from g2g_core.rounds.schedule import latest_report
from g2g_core.store import rule_sets


def data_sheet(project: Project, *, accepted_only: bool = False) -> str:
    """For an export of the project as it stands."""
    with project.database.reading() as transaction:
        hidden = set() if project.person.may("lead") else hidden_ids(transaction)
        entries = (entry for entry in snapshot(project, transaction) if entry.id not in hidden)
        return sheet_on(project, (entry for entry in entries if not accepted_only or is_checked(entry)), accepted_only)


def sheet_on(project: Project, entries: Iterable[Entry], accepted_only: bool = False, *, dated: bool = True) -> str:
    """For just these sentences. A release's is not `dated`, so that it has the same bytes on any day."""
    day = f" on {time.strftime('%Y-%m-%d')}" * dated
    count, words = Counter[str](), Counter[str]()
    provenance, settled = Counter[Provenance](), 0
    for entry in entries:
        count[made := checking(own := entry.provenance)] += 1
        words[made] += len(entry.pair.sentence.words)
        provenance.update(own)
        settled += 0 if is_checked(entry) else sum(made_by.is_gold for made_by in own)
    lines = [
        f"# Data sheet: {escaped(project.name)}",
        escaped(project.description),
        f"Exported from G2G Annotator{day}. Guideline: {escaped(project.guideline.name)}.",
        "## Who made the graphs",
        "\n".join(
            ["| graphs | sentences | words |", "|---|--:|--:|"]
            + [f"| {made_by} | {count[made_by]:,} | {words[made_by]:,} |" for made_by in sorted(count)]
        ),
    ]
    if rewritten := sum(number for made_by, number in provenance.items() if made_by.rewritten):
        lines.append(f"Rewrites have changed the arcs of {rewritten:,} words, which nobody has looked at since.")
    if mended := lineage.counts(project):
        done = {"split": "split in two", "join": "joined with the next", "removal": "taken out"}
        said = "; ".join(f"{done[kind]}: {number:,}" for kind, number in sorted(mended.items()))
        lines.append(f"The sentences are not all the source's. Sentences {said}.")
    if not accepted_only:
        if settled:
            lines.append(f"In the partly checked sentences, people settled {settled:,} words.")
        lines += [
            "## The model",
            _model(project),
            *_opinions(project, provenance),
            *_rules(project, provenance),
            "## Estimated quality",
            *_quality(project, dated=dated),
        ]
    return "\n\n".join(filter(None, lines)) + "\n"


def escaped(text: str) -> str:
    """The text on one line, with no sign that Markdown would act on."""
    return re.sub(r"([\\`*_\[\]<>|#&!])", r"\\\1", " ".join(text.split()))


def _model(project: Project) -> str:
    if not (latest := latest_report(project)):
        if project.start:
            began = "a copy of its source graph" if project.start == "copy" else "no arcs"
            return f"No round is published. A sentence began with {began}, which is no one's decision and no gold."
        return "No round is published: the unchecked graphs are the first conversion, made without the encoder."
    round_id, report = latest
    settings = report.settings
    encoder = "" if report.quick else f" encoder {escaped(title_of(settings.encoder))},"
    return (
        f"Round {round_id}: {settings.method.upper()},{encoder} preset {settings.preset}, seed {settings.seed}, "
        f"trained on {len(report.trained_on):,} sentences"
        + f", and on {len(report.silver) + len(report.self_trained):,} model-labelled ones"
        * bool(report.silver or report.self_trained)
        + "."
    )


def _opinions(project: Project, provenance: Counter[Provenance]) -> list[str]:
    """Those that had a say in the shown round, even if they have been removed since."""
    words = Counter(made_by.name for made_by in provenance.elements() if made_by.kind == "round")
    records = latest[1].opinions if (latest := latest_report(project)) else {}
    rows = [
        f"| {escaped(name)} | {'language model' if one.trial else 'outside parser'} | {words[name]:,} | "
        f"{one.silver:,} | {one.trial or f'None. It was weighed on {one.judged_on:,} decided sentences.'} |"
        for name, one in records.items()
        if one.weights.counts or one.silver
    ]
    said = "These also had a say in the graphs. What they made is model-labelled, and counts above as not checked."
    head = [
        "| name | kind | words whose arcs it made | sentences that the parsers learned | trial |",
        "|---|---|--:|--:|---|",
    ]
    return ["## Language models and other opinions", said, "\n".join([*head, *rows])] if rows else []


def _rules(project: Project, provenance: Counter[Provenance]) -> list[str]:
    words = Counter(made_by.name for made_by in provenance.elements() if made_by.kind == "rule")
    notes = {rule.name: rule.comment for rule in project.rules.rules}
    rows = [f"| {escaped(name)} | {words[name]:,} | {escaped(notes.get(name, ''))} |" for name in notes | words]
    said = (
        "These ran in order on the model's graphs. What a rule made counts above as made by a model, and not checked."
    )
    if any(made_by.start for made_by in provenance):
        said += " Where no model has made a graph yet, it counts with what the sentence began as."
    table = "\n".join(["| rule | words whose arcs it made | note |", "|---|--:|---|", *rows])
    return ["## The rules", said, table] if rows else []


def _quality(project: Project, *, dated: bool) -> list[str]:
    if not (newest := newest_findings(project)):
        return ["No audit has been completed, so there is no estimate."]
    sample, found = newest
    audit, day = sample.audit, f" on {sample.day}" * dated
    lines = [
        f"{found.headline}. Root arcs are left out, and accepted graphs count as right. "
        f"It rests on a stratified random sample of {len(sample.drawn)} of the "
        f"{sum(found.frame.sizes):,} sentences then unreviewed, drawn{day} from {sample.graphs_from} and "
        f"{'annotated blind' if audit.blind else 'corrected with the graphs shown'}. Later work is not reflected in it."
    ]
    with project.database.reading() as transaction:
        if rule_sets.in_force(transaction, before=audit.created).rules != rule_sets.in_force(transaction).rules:
            lines.append("The rules have changed since the draw, and the estimate is of the graphs before that.")
    if goal := goal_of(project):
        lines.append(f"The goal of LF {goal:g} is {found.verdict(goal)}.")
    rows = [
        f"| {escaped(label)} | {errors.value:,.0f} | {errors.low:,.0f}–{errors.high:,.0f} |"
        for label, errors in found.by_label.items()
        if errors.value
    ]
    return [*lines, "\n".join([f"| label | {found.errors_title.lower()} | 95% interval |", "|---|--:|--:|", *rows])]
