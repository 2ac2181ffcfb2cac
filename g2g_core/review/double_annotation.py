"""Double annotation and conflicts.

Two people each save a private version of a sentence, blind to the other's. If the two differ, an adjudicator decides.
A conflict also arises where an imported correction meets other work in the project.
"""

import time
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from g2g_core.graphs.pair import Pair
from g2g_core.project.blind_audit import drawn_so_far, hidden_ids
from g2g_core.project.layers import Entry
from g2g_core.project.project import Project
from g2g_core.store import claims, revisions, rule_sets, sentences
from g2g_core.store.claims import Claim
from g2g_core.store.database import Transaction
from g2g_core.store.records import Mark, Revision, StoredSentence


def is_private(project: Project, entry: Entry) -> bool:
    """Whether this person's saves of the sentence are hidden from everyone else."""
    return entry.stored.twice and project.person.in_team


def own_view(project: Project, transaction: Transaction, entry: Entry) -> Entry:
    """The sentence with this person's own version, while it is annotated twice or for a blind audit."""
    if entry.id in hidden_ids(transaction):
        return drawn_so_far(project, transaction, entry)
    if is_private(project, entry):
        for revision in reversed(revisions.private(transaction, entry.id)):
            if revision.author == project.person.name:
                return project.entries([entry.stored._replace(revision=revision, status=revision.sentence_status)])[0]
    return entry


def finished_versions(private: Iterable[Revision]) -> dict[int, list[Revision]]:
    """For each sentence, each person's last version if they accepted it, in the order in which they began."""
    last = {(revision.sentence_id, revision.author): revision for revision in private}
    found = defaultdict[int, list[Revision]](list)
    for revision in last.values():
        if revision.status == "accepted":
            found[revision.sentence_id].append(revision)
    return found


def take_in(project: Project, transaction: Transaction, stored: StoredSentence, revision: Revision) -> None:
    """Compare the versions after a private save. Two equal ones are accepted; two others become a conflict."""
    if not stored.twice:  # it is a blind audit's draft
        return
    number = revision.sentence_id
    if revision.status != "draft":
        claims.put(transaction, [Claim(number, revision.author, "done" if revision.status == "accepted" else "passed")])
    elif claims.live(transaction, sentence_id=number, name=revision.author, kind="done"):
        claims.put(transaction, [Claim(number, revision.author, "assigned")])  # reopened, so it is theirs to finish
    versions = finished_versions(revisions.private(transaction, number))[number]
    if len(versions) < 2:
        return
    first, second = versions[:2]
    claims.release(transaction, sentence_id=number)
    sentences.change(transaction, {number: {"twice": False, "status": "conflict"}})
    if project.pair_at(stored, first) == project.pair_at(stored, second):
        authors, writer = f"{first.author} and {second.author}", f"agreement-{revision.id}"
        agreed = replace(revision, author=authors, created=time.time(), origin="agreement", writer=writer)
        revisions.append(transaction, replace(agreed, parent_id=revision.id, private=False))


class Conflict(NamedTuple):
    sides: dict[str, Pair]  # by name
    is_begun: bool  # whether the sentence now shows an adjudicator's draft


def _imported(history: list[Revision]) -> Revision | None:
    """The version whose import began the present conflict, unless double annotation did."""
    causes = [one for one in history if one.private or (one.refused and one.origin == "import")]
    return causes[-1] if causes and not causes[-1].private else None


def conflict_in(project: Project, transaction: Transaction, entry: Entry) -> Conflict:
    history, current = revisions.history(transaction, entry.id), entry.stored.revision
    is_begun = current is not None and current.origin == "adjudication" and current.status != "approved"
    if not (theirs := _imported(history)):
        versions = finished_versions(one for one in history if one.private and not one.refused)[entry.id][:2]
        return Conflict({one.author: project.pair_at(entry.stored, one) for one in versions}, is_begun)
    ours = next((one for one in history if one.id == theirs.parent_id), None)
    before = project.shown(entry.stored._replace(revision=ours), rule_sets.in_force(transaction))
    sides = {
        (ours and ours.author) or "The project": before.pair if is_begun else entry.pair,
        f"{theirs.author} (imported)": project.pair_at(entry.stored, theirs),
    }
    return Conflict(sides, is_begun)


def with_ruling_provenance(transaction: Transaction, ruling: Revision, size: int) -> Revision:
    """Credit a ruling on an import's conflict to the adjudicator alone: neither side need have checked it."""
    if not _imported(revisions.history(transaction, ruling.sentence_id)):
        return ruling
    return replace(ruling, marks=tuple(Mark(word, "person", ruling.author, True) for word in range(1, size + 1)))
