"""G2G Annotator. The names below are its Python API (see docs/python.md); every submodule is internal."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from g2g_core.conversion.converter import Converter
    from g2g_core.evaluation.agreement import agree
    from g2g_core.evaluation.scores import score
    from g2g_core.formats.files import read
    from g2g_core.graphs.errors import G2GError
    from g2g_core.graphs.graph import Arc, Graph
    from g2g_core.graphs.sentence import Sentence, Word
    from g2g_core.metrics.alpha import alpha
    from g2g_core.project.outputs import write

__all__ = ["Arc", "Converter", "G2GError", "Graph", "Sentence", "Word", "agree", "alpha", "read", "score", "write"]

# Imported on first use, so that a command loads only the modules that it needs.
_MODULES = {
    "Arc": "graphs.graph",
    "Converter": "conversion.converter",
    "G2GError": "graphs.errors",
    "Graph": "graphs.graph",
    "Sentence": "graphs.sentence",
    "Word": "graphs.sentence",
    "agree": "evaluation.agreement",
    "alpha": "metrics.alpha",
    "read": "formats.files",
    "score": "evaluation.scores",
    "write": "project.outputs",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
