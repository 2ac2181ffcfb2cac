"""Rewrite what a search has found."""

from collections.abc import Sequence

from g2g_core.patterns.pattern import parse_pattern
from g2g_core.patterns.rewrite import Rewrite
from g2g_core.workflow.corpus.bulk import BulkChange
from g2g_core.workflow.corpus.graph_edits import Edit, editing, preview
from g2g_core.workflow.corpus.search import Hit
from g2g_core.workflow.project.project import Project


def plan_rewrite(
    project: Project, hits: Sequence[Hit], text: str, rewrite: Rewrite
) -> tuple[Sequence[Edit], BulkChange]:
    """The preview, and the change that it stands for. `text` is the pattern that found the hits."""
    rewrite.check(pattern := parse_pattern(text))
    wanted = ((entry, rewrite.apply(entry.pair.target, pattern, matches)) for entry, matches in hits)
    edits = preview(project, wanted, len(hits))
    return edits, editing("rewrite", f"{rewrite} in {' '.join(text.split())}", edits)
