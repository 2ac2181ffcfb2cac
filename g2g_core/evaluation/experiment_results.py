"""An experiment's results, as tables and a plot."""

import html
from collections.abc import Mapping, Sequence
from pathlib import Path

import plotly.graph_objects as go
from plotly.subplots import make_subplots
from pydantic import BaseModel, ValidationError

from g2g_core.graphs.errors import G2GError
from g2g_core.models.config import Settings

Table = list[dict[str, str]]


class Row(BaseModel):
    method: str
    parallel: int
    figures: dict[str, float]
    lf_interval: tuple[float, float]
    changed_f1: float  # on just the arcs that the source does not have
    changed_interval: tuple[float, float]

    @property
    def lf(self) -> float:
        return self.figures["lf"]


class Similarity(BaseModel):
    sentences: int
    source_labels: int
    target_labels: int
    shared_labels: int
    source_arcs_per_word: float
    target_arcs_per_word: float
    figures: dict[str, float]  # of the source, scored against the target


class PseudoData(BaseModel):
    parallel: int
    figures: dict[str, float]
    label_coverage: float  # of the test set's labels, the share that the pseudo data has
    arc_coverage: float  # of its arcs, the share with such a label


class Results(BaseModel):
    format: int = 1
    name: str
    split: str
    test_sentences: int
    settings: Settings
    rows: list[Row]
    curve: list[Row]
    sizes_left_out: list[int]
    similarity: Similarity
    pseudo_data: list[PseudoData]

    @property
    def summary(self) -> str:
        sizes = ", ".join(f"{size:,}" for size in self.sizes_left_out)
        return (
            f"{self.rows[0].parallel:,} parallel and {self.test_sentences:,} test sentences ({self.split}); "
            f"preset {self.settings.preset}, seed {self.settings.seed}. Root arcs are left out. "
            "Intervals are 95%, from resampling test sentences."
        ) + (f" There are too few gold sentences for a curve at {sizes}." if sizes else "")


def read_results(data: bytes, name: str) -> Results:
    try:
        return Results.model_validate_json(data)
    except ValidationError as error:
        raise G2GError(f"{name} is not a results.json from `g2g experiment`: {error.errors()[0]['msg']}") from error


def _figures(figures: Mapping[str, float], *keys: str) -> dict[str, str]:
    return {key.upper(): f"{figures[key]:.2f}" for key in keys or figures}


def tables(results: Results) -> dict[str, Table]:
    similar = results.similarity
    by_size = {row.parallel: [one for one in results.curve if one.parallel == row.parallel] for row in results.curve}
    found = {
        "Methods": [
            {
                "Method": row.method,
                **_figures(row.figures),
                "LF interval": "{:.2f}–{:.2f}".format(*row.lf_interval),
                "F1 on changed arcs": f"{row.changed_f1:.2f}",
                "Its interval": "{:.2f}–{:.2f}".format(*row.changed_interval),
            }
            for row in results.rows
        ],
        "How similar source and target are": [
            {
                "Sentences": f"{similar.sentences:,}",
                "Source labels": str(similar.source_labels),
                "Target labels": str(similar.target_labels),
                "Shared labels": str(similar.shared_labels),
                "Source arcs a word": f"{similar.source_arcs_per_word:.2f}",
                "Target arcs a word": f"{similar.target_arcs_per_word:.2f}",
                **_figures(similar.figures, "uf", "lf"),
            }
        ],
        "Pseudo data": [
            {
                "Parallel sentences": f"{pseudo.parallel:,}",
                **_figures(pseudo.figures, "uf", "lf"),
                "Labels covered, %": f"{pseudo.label_coverage:.1f}",
                "Arcs with a covered label, %": f"{pseudo.arc_coverage:.1f}",
            }
            for pseudo in results.pseudo_data
        ],
        "LF by size of the parallel set": [
            {"Parallel sentences": f"{size:,}"} | {row.method: f"{row.lf:.2f}" for row in rows}
            for size, rows in by_size.items()
        ],
    }
    return {title: table for title, table in found.items() if table}


def as_markdown(results: Results) -> str:
    def line(cells: Sequence[str]) -> str:
        return "| " + " | ".join(cells) + " |"

    lines = [f"# {results.name}", "", results.summary]
    for title, table in tables(results).items():
        lines += ["", f"## {title}", "", line(list(table[0])), line(["---"] * len(table[0]))]
        lines += (line(list(row.values())) for row in table)
    return "\n".join(lines) + "\n"


def plot(results: Results) -> go.Figure:
    titles = ["LF of each method", *(["LF by size of the parallel set"] if results.curve else [])]
    figure = make_subplots(cols=len(titles), subplot_titles=titles)
    rows = results.rows[::-1]
    bars = {"array": [r.lf_interval[1] - r.lf for r in rows], "arrayminus": [r.lf - r.lf_interval[0] for r in rows]}
    figure.add_scatter(
        x=[row.lf for row in rows],
        y=[html.escape(row.method) for row in rows],
        text=[f"{row.lf:.2f}" for row in rows],
        error_x=bars,
        mode="markers+text",
        textposition="top center",
        showlegend=False,
        name="LF",
    )
    for symbol, method in enumerate(dict.fromkeys(row.method for row in results.curve)):
        points = [row for row in results.curve if row.method == method]
        x, y = [row.parallel for row in points], [row.lf for row in points]
        figure.add_scatter(x=x, y=y, name=html.escape(method), marker={"symbol": symbol, "size": 8}, row=1, col=2)
    return figure.update_layout(height=380, margin={"t": 40, "b": 30})


def write_results(results: Results, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "results.md").write_text(as_markdown(results), encoding="utf-8")
    plot(results).write_html(folder / "results.html")
    (folder / "results.json").write_text(results.model_dump_json(indent=1), encoding="utf-8")
