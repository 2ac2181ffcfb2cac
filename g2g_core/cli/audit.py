"""g2g plan and audit."""

from typing import Annotated

from typer import Option

from g2g_core.active.plan import Aim, Plan, StrategyName
from g2g_core.cli import terminal
from g2g_core.cli.terminal import ask_first
from g2g_core.evaluation.overview import documents_of
from g2g_core.graphs.errors import G2GError
from g2g_core.project.project import Project
from g2g_core.review import audits
from g2g_core.rounds.queue_order import set_plan

_LABELS_SHOWN = 10


def plan(
    project: terminal.ProjectFolder,
    strategy: Annotated[StrategyName | None, Option(help="What the queue is ordered by.")] = None,
    aim: Annotated[Aim | None, Option(help="Teach the model, or clean the corpus.")] = None,
    label: Annotated[list[str] | None, Option(help="Focus on this label. May be repeated.")] = None,
    document: Annotated[list[str] | None, Option(help="Focus on this document. May be repeated.")] = None,
    no_focus: Annotated[bool, Option("--no-focus", help="Drop the earlier focus.")] = False,
    spot: Annotated[bool | None, Option(help="Annotators settle only the doubtful words.")] = None,
    self_training: Annotated[bool | None, Option(help="Also train on sentences on which the parsers agree.")] = None,
    auto_after: Annotated[int | None, Option(min=0, help="Start a round after so many sentences; 0: never.")] = None,
) -> None:
    """Show or change what is reviewed next."""
    opened = Project(project)
    unknown = [name for name in label or () if not opened.guideline.allows(name)]
    if unknown := unknown + sorted(set(document or ()) - set(documents_of(opened))):
        raise G2GError(f"The project has no label or document {unknown[0]}.")
    fields = opened.plan.model_dump() | ({"labels": (), "documents": ()} if no_focus else {})
    given: dict[str, object] = {"strategy": strategy, "aim": aim, "labels": label, "documents": document, "spot": spot}
    given |= {"self_training": self_training, "auto_after": auto_after}
    set_plan(opened, Plan.model_validate(fields | {name: value for name, value in given.items() if value is not None}))
    for name, value in opened.plan.model_dump().items():
        print(f"{name}: {', '.join(value) if isinstance(value, tuple) else value}")


def audit(
    project: terminal.ProjectFolder,
    draw: Annotated[int | None, Option(help="Start a new audit of so many sentences.")] = None,
    blind: Annotated[
        bool, Option(help="With --draw: hide the graphs. If annotators see them, the estimate is only an upper bound.")
    ] = True,
    goal: Annotated[float | None, Option(help="The LF to reach in the whole corpus, such as 99.")] = None,
    no_goal: Annotated[bool, Option("--no-goal", help="Remove the goal.")] = False,
    close: Annotated[bool, Option("--close", help="Let the audit's sentences join the training data.")] = False,
    yes: Annotated[bool, Option("--yes", help="Close an unfinished audit without asking.")] = False,
) -> None:
    """Estimate the corpus's quality from a random sample, which is reviewed in the app."""
    if no_goal and goal is not None:
        raise G2GError("Give either --goal or --no-goal.")
    opened = Project(project)
    if (close or draw is not None) and (sample := audits.newest_sample(opened)) and sample.loss_on_closing:
        ask_first(sample.loss_on_closing, yes=yes)
    if goal is not None or no_goal:
        audits.set_goal(opened, goal)
    if draw is not None:
        audits.start_audit(opened, draw, blind=blind)
    elif close:
        audits.close_audit(opened)
    if not (samples := audits.samples(opened)):
        print("There is no audit yet. Start one with --draw 100.")
        return
    newest, *earlier = samples
    if not (found := audits.findings(newest)):
        then = "Review them from the app's Audit page." if newest.audit.open else "The audit is closed."
        print(f"{len(newest.waiting)} of {len(newest.drawn)} sentences are not checked. {then}")
    else:
        print(f"{found.headline}. {found.errors_title}:")
        for name, errors in [("in all", found.errors), *found.by_label.items()][: 1 + _LABELS_SHOWN]:
            print("  {}: {:,.0f} ({:,.0f}–{:,.0f})".format(name, *errors))
        if wanted := audits.goal_of(opened):
            print(found.advice(wanted))
    for one in earlier:
        outcome = found.headline if (found := audits.findings(one)) else f"closed with {one.progress}"
        print(f"Audit {one.audit.id}, of {one.day}: {outcome}.")
