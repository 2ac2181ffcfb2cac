"""Loads, recognises or makes a guideline, and brings the labels of a parallel set under it."""

import io
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Literal

from g2g_core.formats import guideline_toml
from g2g_core.formats.blocks import opened, text_lines
from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.graph import ROOT, Graph
from g2g_core.graphs.guideline import Guideline, Rules, guideline_of_labels, induce_guideline
from g2g_core.graphs.pair import Pair, as_source, own_source
from g2g_core.graphs.renames import relabelled
from g2g_core.graphs.sentence import Layer, Sentence
from g2g_core.graphs.validation import violations
from g2g_core.project.paths import GUIDELINES

NewScheme = Literal["no-labels", "source-labels"]
BUNDLED = ("sdg", "eud", "ud", "sud", "semeval16", "propbank")
_OTHER_SPELLINGS = {"eEFFT": "eEFTT"}  # of SDG's labels: its authors' files, and their paper
_GAPS = {"no head", "no root"}
_LIKE_TOML = re.compile(r"^\s*(\w+\s*=|\[+\w+\]+\s*$)", re.MULTILINE)


def load_guideline(name_or_path: str | Path) -> Guideline:
    """A bundled one, or a file. `FILE#CHOICE` picks one of a spreadsheet's several lists of labels."""
    bundled = str(name_or_path).lower() in BUNDLED
    path, choice = GUIDELINES / f"{str(name_or_path).lower()}.toml" if bundled else Path(name_or_path), ""
    parts = str(name_or_path).split("#")
    for cut in range(1, len(parts)):
        if not path.exists() and Path("#".join(parts[:cut])).is_file():
            path, choice = Path("#".join(parts[:cut])), "#".join(parts[cut:])
    if not path.exists():
        raise G2GError(f"{path}: no such guideline. Give {', '.join(BUNDLED)}, a TOML file or a spreadsheet.")
    with opened(path) as file:
        return guideline_from_data(file.read(), str(path), choice)


def guideline_from_data(data: bytes, name: str, choice: str = "") -> Guideline:
    """TOML, or a spreadsheet. Where the name's ending does not tell, the content does."""
    ending = Path(name).suffix.lower()
    from g2g_core.formats import guideline_sheet  # openpyxl is slow to import

    if not (guideline_sheet.is_workbook(data) or ending in (".csv", ".tsv")):
        text = "\n".join(text_lines(io.BytesIO(data), name))
        if ending == ".toml" or _LIKE_TOML.search(text):
            return guideline_toml.parse(text, name)
    return guideline_sheet.parse(data, name, choice)


def new_guideline(
    name: str, labels: NewScheme, source: Callable[[], Iterable[Sentence]], wanted: Layer | None
) -> Guideline:
    """One for a new scheme, with no rules. `wanted` is the source layer, if the user named it."""
    if labels == "no-labels":
        return Guideline(name=name)
    layer: Layer = wanted or ("tree" if any(one.tree and not own_source(one) for one in source()) else "graph")
    if not (guideline := guideline_of_labels(name, (as_source(one).layer(layer) for one in source()))).labels:
        raise G2GError("The source has no arcs, and so no labels to begin with.")
    return guideline


def tells_its_layer(guideline: Guideline) -> bool:
    """Whether its rules say if it is for trees or for graphs. A mere list of labels could be for either."""
    return any(guideline.rules.model_dump().values())


def is_for_trees(guideline: Guideline) -> bool:
    return guideline.rules.single_head and guideline.rules.connected


def is_unfinished(pair: Pair, guideline: Guideline) -> bool:
    """Whether it lacks arcs, and breaks no rule in another way."""
    broken = {violation.rule for violation in violations(pair, guideline)}
    return "no head" in broken and broken <= _GAPS


def recognise_guideline(parallel: Sequence[Pair], layer: Layer) -> Guideline:
    """A bundled guideline that the parallel set obeys, as far as it is finished, or else one induced from it."""
    for name in ("sdg", "eud", "semeval16") if layer == "graph" else ("ud", "sud"):
        guideline = load_guideline(name)
        respelt = (pair.with_target(relabelled(pair.target, _OTHER_SPELLINGS)) for pair in parallel)
        broken = (pair for pair in respelt if violations(pair, guideline))
        # Graphs that mostly leave words out are of another kind, not unfinished.
        most = len(parallel) if layer == "tree" else len(parallel) // 2
        if all(count <= most and is_unfinished(pair, guideline) for count, pair in enumerate(broken, 1)):
            return guideline
    if layer == "graph":
        return _with_propbank_definitions(induce_guideline(parallel))
    whole = [
        pair for pair in parallel if pair.target.reachable(ROOT).issuperset(range(1, len(pair.sentence.words) + 1))
    ]
    single_root = not any(len(pair.target.outgoing()[ROOT]) > 1 for pair in whole)
    return induce_guideline(parallel).changed(rules=Rules(single_root=single_root))


def _with_propbank_definitions(induced: Guideline) -> Guideline:
    """If its labels are mostly PropBank's. Its rules and its list of labels stay those of the parallel set."""
    known = {label.name: label for label in load_guideline("propbank").labels}
    if "ARGM-TMP" not in induced.names or 2 * len(induced.names & known.keys()) < len(induced.names):
        return induced
    return induced.changed(labels=[known.get(label.name, label) for label in induced.labels])


def with_tops_of(parallel: Sequence[Pair], guideline: Guideline) -> Guideline:
    """A guideline that names no label for tops, and has no “root”, lets them keep those that they are given."""
    is_open = "root_label" not in guideline.model_fields_set and all(one.name != "root" for one in guideline.labels)
    if is_open and not any(arc.label.lower() == "root" for pair in parallel for arc in pair.target):
        return guideline.model_copy(update={"root_label": ""})
    return guideline


def conform(parallel: Sequence[Pair], guideline: Guideline) -> tuple[list[Pair], Guideline, list[str]]:
    """Labels in another letter case take the guideline's; new labels join it."""
    used = dict.fromkeys(arc.label for pair in parallel for arc in pair.target)
    spellings = {name.lower(): name for name in sorted(guideline.names)}
    spellings |= {other.lower(): name for other, name in _OTHER_SPELLINGS.items() if name in guideline.names}
    respelt = {old: spellings[old.lower()] for old in used if not guideline.allows(old) and old.lower() in spellings}
    new = [label for label in used if not guideline.allows(label) and label not in respelt]
    notes = [f"The label {old} was read as {label}." for old, label in respelt.items()]
    if new:
        notes.append(f"These labels of the parallel set were added to the guideline: {', '.join(new)}.")
    guideline = guideline.with_labels(new)
    if not guideline.senses and any(pair.target.senses for pair in parallel):
        guideline = guideline.changed(senses=True)
    pairs = [
        pair.with_target(
            Graph(tuple(arc._replace(label=respelt.get(arc.label, arc.label)) for arc in pair.target.parts))
        )
        for pair in parallel
    ]
    return pairs, guideline, notes
