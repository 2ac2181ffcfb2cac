"""Provenance: who or what made each word's arcs, and whether a person has checked them."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from g2g_core.graphs.prediction import Start
from g2g_core.patterns.rule_set import Ruled
from g2g_core.store.records import OF_PEOPLE, TRAINED_ON, Origin, ProvenanceKind, Revision, StoredSentence

Checking = Literal[
    "Checked by a person",
    "Checked by two people",
    "Given with the parallel set",
    "Made by a model, not checked",
    "Made by a model, partly checked or edited",
    "Copied from the source, not checked",
    "Copied from the source, partly checked or edited",
    "Not annotated yet",
    "Partly annotated",
]
_UNFINISHED: dict[Start | None, tuple[Checking, Checking]] = {
    None: ("Made by a model, not checked", "Made by a model, partly checked or edited"),
    "copy": ("Copied from the source, not checked", "Copied from the source, partly checked or edited"),
    "empty": ("Not annotated yet", "Partly annotated"),
}
_KINDS: dict[Origin, ProvenanceKind] = {
    "parallel set": "given file",
    "agreement": "two people",
    "adjudication": "two people",
}


class Provenance(NamedTuple):
    """The provenance of one word's arcs."""

    kind: ProvenanceKind
    name: str  # of the people, of the rule, or of the opinion that had its way in the round
    round_id: int  # that made the arcs, or that the people started from; 0 for the first conversion and given graphs
    is_gold: bool  # given, or looked at and confirmed: only these are trained on and scored against
    rewritten: bool = False  # by a later bulk change, which leaves `is_gold` as it was
    start: Start | None = None  # what the sentence's graph began as, if not as a model's
    on_card_of: str = ""  # who confirmed a head's card that has this word

    def __str__(self) -> str:
        if self.kind == "round" and self.start == "empty" and not self.rewritten:
            return "Not annotated yet"
        if self.kind == "round" and self.start:
            said = "Copied from the source" if self.start == "copy" else "Begun with no arc"
        elif self.kind == "round" and self.name:
            said = f"Made by {self.name} in round {self.round_id}"
        elif self.kind == "round":
            said = f"Made by round {self.round_id}" if self.round_id else "Made by the first conversion"
        elif self.kind == "rule":
            said = f"Made by the rule {self.name}"
        elif self.kind == "given file":
            said = "Given with the parallel set"
        else:
            said = f"{'Checked' if self.is_gold else 'Edited'} by {self.name}"
        unchecked = f", checked only on a head's card, by {self.on_card_of}" if self.on_card_of else ", not checked"
        return said + ", then rewritten" * self.rewritten + unchecked * (not self.is_gold)


def provenance_of(stored: StoredSentence, size: int, ruled: Ruled | None = None) -> list[Provenance]:
    """One for each node, from the first word on. Without `ruled`, a rule's arcs count as the round's."""
    revision = stored.revision
    round_id = (revision.round_id if revision and revision.is_whole else stored.round_id) or 0
    unchecked = Provenance("round", "", round_id, False, start=None if round_id else stored.start)
    provenance = [unchecked] * size
    for word, name in stored.advised if not (revision and revision.is_whole) else ():  # a whole graph has marks
        if word <= size:
            provenance[word - 1] = unchecked._replace(name=name)
    for word, rule in ruled.words().items() if ruled else ():
        provenance[word - 1] = unchecked._replace(kind="rule", name=rule)
    if not revision:
        return provenance
    is_suspended = stored.status in ("conflict", "retired")  # the authors stay, but nothing counts as checked
    if stored.status in TRAINED_ON or (is_suspended and revision.status in TRAINED_ON):
        kind, name = accepted_by(revision)
        provenance = [unchecked._replace(kind=kind, name=name, is_gold=not is_suspended)] * size
    for word, kind, name, checked in revision.marks:
        if word <= size and (kind in OF_PEOPLE or word in revision.held or not ruled):  # else today's layers made it
            provenance[word - 1] = unchecked._replace(kind=kind, name=name, is_gold=checked and not is_suspended)
    for word in revision.held:
        if word <= size:
            provenance[word - 1] = provenance[word - 1]._replace(rewritten=True)
    for mark in revision.heads:
        if mark.word <= size and mark.checked:
            provenance[mark.word - 1] = provenance[mark.word - 1]._replace(on_card_of=mark.name)
    return provenance


def accepted_by(revision: Revision) -> tuple[ProvenanceKind, str]:
    """The kind and the name that an accepted revision gives to each word for which it has no mark."""
    return _KINDS.get(revision.origin, "person"), revision.author


def untouched(start: Start | None) -> Checking:
    return _UNFINISHED[start][0]


def checking(provenance: Sequence[Provenance]) -> Checking:
    """How far a whole sentence is checked, as the data sheet names it."""
    kinds = {made_by.kind for made_by in provenance}
    if not all(made_by.is_gold for made_by in provenance):
        is_begun = not kinds <= {"round", "rule"} or any(made_by.on_card_of for made_by in provenance)
        return _UNFINISHED[provenance[0].start][is_begun]
    if "given file" in kinds:  # a person may have decided single words since
        return "Given with the parallel set"
    return "Checked by two people" if kinds == {"two people"} else "Checked by a person"
