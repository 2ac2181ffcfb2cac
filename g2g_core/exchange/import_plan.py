"""What an import or a sync would do: each corrected sentence's merge, and the sentences that are left out, with why."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from g2g_core.edits import lineage
from g2g_core.exchange.merging import Fate, Merge, Merged
from g2g_core.exchange.versions import Memory, Offer, Recognised
from g2g_core.formats.disk_list import DiskList, parted
from g2g_core.graphs.diff import diff
from g2g_core.graphs.guideline import Guideline
from g2g_core.graphs.sentence import Sentence
from g2g_core.project.layers import Entry
from g2g_core.store import audits, properties, revisions
from g2g_core.store.database import Transaction
from g2g_core.store.records import StoredSentence
from g2g_core.store.renames import RenameLog

_SAID: dict[Fate, str] = {
    "accepted": "accepted",
    "draft": "a draft, not checked",
    "amended": "taken in, with no new arc",
    "conflict": "a conflict",
}
_TWO_READINGS = (
    "It has no g2g_version comment, and the project has given out several versions of it, so its corrections cannot be "
    "told. Make them again in a new export, and keep that one's comments."
)


class Correction(NamedTuple):
    offer: Offer
    entry: Entry  # as it was previewed
    merged: Merged

    @property
    def fate(self) -> Fate:
        return self.merged.fate

    def changes(self) -> list[str]:
        """All that changes in the project."""
        before, after = self.entry.pair, self.merged.after
        return diff(before, after).lines or ["other columns"] * (before != after)


class LeftOut(NamedTuple):
    sentence: Sentence
    reason: str


class Detail(NamedTuple):
    """A line of the preview."""

    sentence: str
    author: str
    outcome: str
    changes: str


@dataclass(frozen=True, kw_only=True)
class ImportPlan:
    description: str
    guideline: Guideline  # under which it was made
    source_version: str  # likewise
    corrections: Sequence[Correction]
    outcomes: Sequence[tuple[Fate, str]]  # each one's fate and reason, to count and sort them without reading them
    left_out: Sequence[LeftOut]
    present: int  # corrections that the project has already
    total: int
    notes: Sequence[str] = ()

    @property
    def question(self) -> str:
        count = len(self.corrections)
        return f"This takes in {count:,} sentence{'s' * (count != 1)}: {self.description}. It can be undone."

    @property
    def fates(self) -> Counter[Fate]:
        return Counter(fate for fate, _ in self.outcomes)

    def summary(self) -> str:
        fates = self.fates
        counts = {
            "untouched": self.total - len(self.corrections) - len(self.left_out) - self.present,
            "corrected and accepted": fates["accepted"],
            "corrected, as drafts that nobody has checked": fates["draft"],
            "corrected, with no new arc": fates["amended"],
            "in conflict, for an adjudicator": fates["conflict"],
            "already in the project": self.present,
            "left out": len(self.left_out),
        }
        said = "; ".join(f"{what}: {count:,}" for what, count in counts.items() if count)
        return f"Of {self.total:,} sentence{'s' * (self.total != 1)}, {said}."

    def details(self) -> Sequence[Detail]:
        """Those that are left out come first, then the conflicts."""
        ranks = [(fate != "conflict", not reason) for fate, reason in self.outcomes]
        return DiskList.view(
            self._detail, [*range(-len(self.left_out), 0), *sorted(range(len(ranks)), key=ranks.__getitem__)]
        )

    def _detail(self, at: int) -> Detail:
        if at < 0:
            sentence, reason = self.left_out[at]
            place = f"{sentence.file}, line {sentence.line}"
            return Detail(f"{sentence.id} ({place})" if sentence.id else place, "", f"left out. {reason}", "")
        one = self.corrections[at]
        outcome = f"{_SAID[one.fate]}. {one.merged.reason}".strip()
        return Detail(one.entry.name, one.offer.author, outcome, "; ".join(one.changes()))


def plan_for(
    memory: Memory, offers: Sequence[Offer], files: Collection[Recognised], description: str, *, accept: bool
) -> ImportPlan:
    total, renames = sum(len(file.read) + file.spared for file in files), RenameLog(memory.transaction)
    corrections, left_out = DiskList[Correction](among=total), DiskList[LeftOut](among=total)
    outcomes, present = [], 0
    for offer in _one_for_each_sentence(offers):
        one = offer if isinstance(offer, LeftOut) else _judged(memory, renames, offer, accept=accept)
        if isinstance(one, Correction):
            corrections.append(one)
            outcomes.append((one.fate, one.merged.reason))
        elif one:
            left_out.append(one)
        elif isinstance(offer, Offer):
            present += all(version.sender for version in offer.returned.same)  # or else it is untouched
    left_out.extend(_stranger(memory, one) for file in files for one in file.strangers)
    return ImportPlan(
        description=description,
        guideline=memory.rules.guideline,
        source_version=properties.SOURCE_VERSION.get(memory.transaction),
        corrections=corrections,
        outcomes=outcomes,
        left_out=left_out,
        present=present,
        total=total,
    )


def _one_for_each_sentence(offers: Sequence[Offer]) -> Iterator[Offer | LeftOut]:
    """ArboratorGrew can write a version for each of its users, whom it names in a comment."""
    for group in (list(some) for _, some in parted(offers, lambda offer: offer.returned.stored.id)):
        own = [
            one for one in group if (one.returned.sentence.comment("user_id") or "").casefold() == one.author.casefold()
        ]
        first = (own or group)[0].returned
        unlike = [one for one in group if not first.view.same(first.sentence, one.returned.sentence)]
        is_clear = not any(one in unlike for one in own or group)
        if is_clear:
            yield (own or group)[0]
        for one in unlike if is_clear else group:
            yield LeftOut(one.returned.sentence, "The file has several corrected versions of it. Import one at a time.")


def _judged(memory: Memory, renames: RenameLog, offer: Offer, *, accept: bool) -> Correction | LeftOut | None:
    """Merge it from each possible base. It is taken only if all of them agree. None if it changes nothing."""
    stored, theirs, view = offer.returned.stored, offer.returned.sentence, offer.returned.view
    entry = memory.project.shown(stored, memory.rules)
    readings = [Merge(memory, renames, entry, offer, base).result(accept=accept) for base in offer.bases]
    if not readings or any(_outcome(one) != _outcome(readings[-1]) for one in readings):
        is_ours = view.same(view.shown(entry.pair), theirs)
        return None if is_ours else LeftOut(theirs, _TWO_READINGS if readings else offer.obstacle)
    if not (merged := readings[-1]):
        return None
    if offer.bases[-1].exported.target and not merged.sent.target and not theirs.has_roles:
        return LeftOut(theirs, f"It has no {memory.project.layers.target}.")
    if obstacle := reserved(memory.transaction, [stored]).get(stored.id):
        return LeftOut(theirs, obstacle)
    return Correction(offer, entry, merged)


def _outcome(merged: Merged | None) -> object:
    return merged and (merged.fate, merged.after, merged.revision.fixed_words)


def _stranger(memory: Memory, sentence: Sentence) -> LeftOut:
    if memory.finder.has_id(sentence):
        return LeftOut(sentence, "Its words are too unlike those of the project's sentence with this id.")
    return LeftOut(sentence, "The project has no such sentence. New ones can be added to its source.")


def reserved(transaction: Transaction, found: Collection[StoredSentence]) -> dict[int, str]:
    """For those of these sentences that no import may change now, the reason."""
    audited = audits.in_open_audit(transaction)
    reasons = {}
    for one in found:
        if one.status == "retired":
            reasons[one.id] = lineage.fate(transaction, one.id)
        elif not one.in_corpus:
            reasons[one.id] = "It is not in the corpus."
        elif one.status == "conflict":
            reasons[one.id] = "It waits for an adjudicator. It can come in after that."
        elif one.id in audited:
            reasons[one.id] = "It belongs to the open audit. It can come in once that is closed."
        elif one.twice and revisions.private(transaction, one.id):
            reasons[one.id] = "Two people are annotating it blind. It can come in once they have finished."
    return reasons
