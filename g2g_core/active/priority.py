"""How doubtful a word or sentence is. The weights rank; they are not calibrated probabilities."""

from collections.abc import Mapping, Sequence

from g2g_core.graphs.prediction import Prediction

DOUBTFUL = 0.15  # from here on, a word is pointed out to the annotator
_DISPUTE_WEIGHT = 0.3
_LABEL_WEIGHT = 0.2
_EFFORT_TO_OPEN = 8  # what it costs to take in a new sentence, in words


def word_doubts(prediction: Prediction, agreement: Mapping[str, float]) -> list[float]:
    """For each word, 0–1. It rises with low confidence, a dispute, and low agreement (0–100) on its label."""
    trust = list(prediction.confidence)
    for node in prediction.disputed_words():
        trust[node - 1] *= 1 - _DISPUTE_WEIGHT
    for _, node, label in prediction.graph:
        trust[node - 1] *= 1 - _LABEL_WEIGHT * (1 - agreement.get(label, 100) / 100)
    return [1 - value for value in trust]


def priority(doubts: Sequence[float]) -> float:
    """Doubt for the effort, so that long sentences do not win by length alone."""
    return sum(doubts) / (len(doubts) + _EFFORT_TO_OPEN)


def reason(prediction: Prediction, agreement: Mapping[str, float]) -> str:
    """One line on why the sentence is worth a look."""
    doubtful = sum(doubt >= DOUBTFUL for doubt in word_doubts(prediction, agreement))
    parts = []
    if not prediction.members:
        parts.append("a draft from the label-switching table, which keeps the source's heads")
    if disputed := len(prediction.disputed_words()):
        parts.append(f"{' and '.join(prediction.members)} differ on {_words(disputed)}")
    parts.append(f"{_words(doubtful)} in doubt")
    labels = [arc.label for arc in prediction.graph if agreement.get(arc.label, 100) < 80]
    if labels:
        weakest = min(labels, key=agreement.__getitem__)
        parts.append(f"the parsers agree on only {agreement[weakest]:.0f}% of {weakest} arcs")
    line = "; ".join(parts)
    return f"{line[0].upper()}{line[1:]}."


def _words(count: int) -> str:
    return {0: "no word", 1: "1 word"}.get(count, f"{count} words")
