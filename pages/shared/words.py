"""The field's words in plain English, for the help mark beside whatever uses them."""

import re
from collections.abc import Iterable
from typing import Any

import streamlit as st

from g2g_core.models.kinds import KINDS

MEANINGS = {
    **{kind.name: f"A parser. {kind.about}" for kind in KINDS.values()},
    "LF": "Labelled F1, from 0 to 100: how many arcs have the right head and label. Root arcs are left out.",
    "UF": "Unlabelled F1: like LF, but only the head must be right.",
    "F1": "The overlap of two sets of arcs, from 0 (none shared) to 100 (the same).",
    "support": "How many arcs or sentences the figure rests on. With few, it may be chance.",
    "α": "Krippendorff's agreement, corrected for chance: 0 is no better than chance, and 1 is perfect.",
    "encoder": "The pretrained model, such as RoBERTa, with which the parsers read the words.",
    "source layer": "Where your files keep the graphs to convert from: HEAD and DEPREL (a tree), or DEPS (a graph).",
    "parallel set": "The sentences whose new graphs count as right, given or accepted. The parsers learn from them.",
    "held-out": "Accepted sentences that the parsers never learn from, so that they can be scored on them.",
    "first conversion": "The rough graphs that a project shows until its first round.",
    "SDG": "Semantic Dependency Graphs: roles such as agent and patient, in which a word may have several heads.",
}


def explain(text: str) -> str | None:
    """What the words of this text mean, if any of them needs it."""
    found = (word for word in MEANINGS if re.search(rf"\b{word}\b", text, re.IGNORECASE if word.islower() else 0))
    return "\n\n".join(f"**{word}**: {MEANINGS[word]}" for word in found) or None


def column_help(names: Iterable[str]) -> dict[str, Any]:
    """For a table's `column_config`."""
    return {name: st.column_config.Column(help=meaning) for name in names if (meaning := explain(name))}
