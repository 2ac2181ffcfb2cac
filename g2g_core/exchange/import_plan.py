"""What a corrected sentence would do to the project, given the version that it was made from."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from g2g_core.edits import lineage
from g2g_core.edits.rewrites import still_standing
from g2g_core.exchange.versions import Memory, Offer, Recognised
from g2g_core.formats.disk_list import DiskList, parted
from g2g_core.graphs.diff import diff
from g2g_core.graphs.graph import Graph
from g2g_core.graphs.guideline import Guideline
from g2g_core.graphs.pair import Pair
from g2g_core.graphs.sentence import Sentence
from g2g_core.graphs.validation import violations
from g2g_core.project.layers import Entry
from g2g_core.store import audits, properties, revisions
from g2g_core.store.database import Transaction
from g2g_core.store.exchanged import Version
from g2g_core.store.records import Revision, StoredSentence
from g2g_core.store.renames import renamed_since

Fate = Literal["accepted", "draft", "conflict"]
_SAID: dict[Fate, str] = {"accepted": "accepted", "draft": "a draft, not checked", "conflict": "a conflict"}


class Correction(NamedTuple):
    offer: Offer
    entry: Entry  # as it was previewed
    base: Version
    before: Pair  # the base, in today's labels
    after: Pair  # likewise
    as_sent: Graph  # the target, in the file's labels
    fate: Fate
    reason: str

    def changes(self) -> list[str]:
        return diff(self.before, self.after).lines or ["other columns"] * (self.before != self.after)


class LeftOut(NamedTuple):
    sentence: Sentence
    reason: str


class Detail(NamedTuple):
    sentence: str
    author: str
    outcome: str
    changes: str


@dataclass(frozen=True, kw_only=True)
class ImportPlan:
    description: str
    guideline: Guideline  # that it was made under, as with the source's version
    source_version: str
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
            return Detail(_place(sentence), "", f"left out. {reason}", "")
        one = self.corrections[at]
        outcome = f"{_SAID[one.fate]}. {one.reason}".strip()
        return Detail(one.entry.name, one.offer.author, outcome, "; ".join(one.changes()))


def _place(sentence: Sentence) -> str:
    place = f"{sentence.file}, line {sentence.line}"
    return f"{sentence.id} ({place})" if sentence.id else place


def stranger(memory: Memory, sentence: Sentence) -> LeftOut:
    if memory.finder.has_id(sentence):
        return LeftOut(sentence, "Its words are too unlike those of the project's sentence with this id.")
    return LeftOut(sentence, "The project has no such sentence. New ones can be added to its source.")


def plan_for(
    memory: Memory, offers: Sequence[Offer], files: Collection[Recognised], description: str, *, accept: bool
) -> ImportPlan:
    judge, total = _Judge(memory, accept=accept), sum(len(file.everything) for file in files)
    corrections = DiskList[Correction](among=total)
    left_out = DiskList[LeftOut](among=total)
    outcomes = []
    for offer in _one_for_each_sentence(offers):
        if isinstance(one := offer if isinstance(offer, LeftOut) else judge(offer), Correction):
            corrections.append(one)
            outcomes.append((one.fate, one.reason))
        elif one:
            left_out.append(one)
    present = len(offers) - len(corrections) - len(left_out)
    left_out.extend(stranger(memory, one) for file in files for one in file.strangers)
    return ImportPlan(
        description=description,
        guideline=judge.guideline,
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


def reserved(transaction: Transaction, found: Collection[StoredSentence]) -> dict[int, str]:
    """Why no import may change some of them now."""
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


def _last_work(history: Sequence[Revision], up_to: int | None) -> Revision | None:
    """Passing over a sentence is no work on it."""
    standing = still_standing(one for one in history if one.id <= (up_to or 0) and not (one.refused or one.private))
    for before, one in reversed(list(zip([None, *standing], standing, strict=False))):
        is_as_before = (one.target, one.conllu) == ((before.target, before.conllu) if before else (None, None))
        if one.cause or not (one.status in ("skipped", "draft") and is_as_before):
            return one
    return None


class _Judge:
    def __init__(self, memory: Memory, *, accept: bool) -> None:
        self._memory, self._accept = memory, accept
        self.guideline = properties.GUIDELINE.get(memory.transaction)

    def __call__(self, offer: Offer) -> Correction | LeftOut | None:
        """None if the project has it already."""
        memory, base, stored = self._memory, offer.base, offer.returned.stored
        theirs, view = offer.returned.sentence, offer.returned.view
        [entry] = memory.project.entries([stored], rules=memory.rules)
        if not base:
            return None if view.same(view.shown(entry.pair), theirs) else LeftOut(theirs, offer.obstacle)
        exported = memory.pair_of(stored, base)
        sent = view.corrected(exported, theirs, self.guideline.root_label)
        before, after = self._in_todays_labels(base, exported, sent)
        broken = violations(after, self.guideline)
        fate: Fate = "accepted" if self._accept and not broken else "draft"
        dispute = self._dispute(entry, base, before)
        is_so = view.same(view.shown(entry.pair), view.shown(after))
        if (offer.is_known or is_so) and not (is_so and fate == "accepted" and not entry.accepted):
            return None
        if exported.target and not sent.target and not theirs.has_roles:
            return LeftOut(theirs, f"It has no {memory.project.layers.target}.")
        if obstacle := reserved(memory.transaction, [stored]).get(stored.id):
            return None if offer.is_known else LeftOut(theirs, obstacle)
        if offer.is_known and dispute:
            return None
        reason = broken[0].reason if broken else ""
        if dispute and not is_so:
            fate, reason = "conflict", dispute
        elif fate == "draft" and entry.accepted:
            reason = f"It was accepted, and must be checked again. {reason}".strip()
        return Correction(offer, entry, base, before, after, sent.target, fate, reason)

    def _in_todays_labels(self, base: Version, exported: Pair, sent: Pair) -> tuple[Pair, Pair]:
        """A label that the file brings anew, and the guideline has today, is meant as it is today."""
        renamed, old = renamed_since(self._memory.transaction, base.created), {arc.label for arc in exported.target}

        def name(label: str) -> str:
            if label in old:
                return renamed(label)
            return label if self.guideline.allows(label) else renamed.unless_deleted(label)

        def today(pair: Pair) -> Pair:
            return pair.with_target(
                Graph.of((head, word, new) for head, word, label in pair.target if (new := name(label)))
            )

        return today(exported), today(sent)

    def _dispute(self, entry: Entry, base: Version, before: Pair) -> str:
        """What has happened to the sentence here, other than rounds, rules and renames."""
        history = revisions.history(self._memory.transaction, entry.id)
        then, now = (_last_work(history, up_to) for up_to in (base.revision_id, entry.revision_id))
        if base.status == "conflict":
            return "It was in conflict when this version was made."
        if now != then:
            who = now and (f"{now.cause.author}'s {now.cause.kind}" if now.cause else now.author)
            return f"{who} has worked on it here since." if who else "What was exported has been undone here since."
        if entry.pair.sentence.token_hash != before.sentence.token_hash:
            return "A new release of the source has changed its words since."
        return f"{entry.author} has approved it." if entry.stored.status == "approved" else ""
