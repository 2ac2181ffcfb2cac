"""g2g status: what the Overview page says, for a terminal or a script."""

import json

from g2g_core.cli import terminal
from g2g_core.evaluation.overview import disputed_labels, quality, standing
from g2g_core.project.project import Project

_LABELS_SHOWN = 5
_COMMANDS = {"review": "serve {}", "rounds": "train {}", "audit": "audit {}", "data": "export {} -o FILE"}


def status(project: terminal.ProjectFolder, as_json: terminal.AsJson = False) -> None:
    """Show the counts, the last round, how good the corpus is, and what to do next."""
    opened = Project(project)
    state, figure, disputed = standing(opened), quality(opened), disputed_labels(opened)
    step, last = state.next_step(), next((one for one in reversed(state.rounds) if one.id), None)
    page = "review" if state.audit and state.audit.waiting else step.page  # an audit's sentences are read in the app
    command = f"g2g {_COMMANDS[page].format(project)}"
    if as_json:
        found = {
            "name": opened.name,
            "guideline": opened.guideline.name,
            "sentences": state.total,
            "counts": state.counts,
            "round": state.shown,
            "last_round": last and {"number": last.id, "state": last.state},
            "estimate": None if figure.lf is None else figure._asdict(),
            "disputed": dict(disputed),
            "next": {"advice": step.advice, "command": command},
        }
        print(json.dumps(found, ensure_ascii=False, indent=2))
        return
    counts = ", ".join(f"{count:,} {name}" for name, count in sorted(state.counts.items()))
    print(f"{opened.name}: {state.total:,} sentences ({counts}). Guideline: {opened.guideline.name}.")
    shown = f"round {state.shown}" if state.shown else "the first conversion"
    print(f"Last round: {f'{last.id}, {last.state}' if last else 'none yet'}. The graphs are those of {shown}.")
    measured = "" if figure.lf is None else f"{figure.lf:.1f} ({figure.low:.1f}–{figure.high:.1f}). "
    print(f"Accuracy (labelled F1): {measured}{figure.text}")
    if disputed:
        print("Most disputed arcs:", ", ".join(f"{label} {arcs:,}" for label, arcs in disputed[:_LABELS_SHOWN]))
    print(f"Next: {step.advice}", f"  {command}", sep="\n")
