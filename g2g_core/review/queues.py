"""Which sentences a person gets next. In a team they are leased, so that two people do not get the same one."""

import hashlib
import time
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace

from pydantic import TypeAdapter

from g2g_core.active.acquisition import words_with_label
from g2g_core.active.plan import Plan
from g2g_core.edits.lineage import present_ids
from g2g_core.graphs.errors import G2GError
from g2g_core.project.project import Project
from g2g_core.review.audits import newest_sample
from g2g_core.search.hits import Hit
from g2g_core.store import audits, claims, predictions, properties, queues, rounds, sentences
from g2g_core.store.claims import Claim
from g2g_core.store.database import Transaction

LEASE_SECONDS = 1800


@dataclass(frozen=True)
class Queue:
    """Some sentences to go through in turn, instead of the project's own order."""

    title: str
    ids: list[int]
    marked: dict[int, list[int]] = field(default_factory=dict)  # the words to point out in each; the first is selected
    about_disputes: bool = False
    round_id: int | None = None  # whose parsers had the disputes, unless it is the round that is shown
    label: str | None = None  # the words on which the parsers dispute it are pointed out too
    by_head: bool = False  # whether the marked words open with their cards


_STORED = TypeAdapter(Queue)


def keep_queue(project: Project, queue: Queue) -> str:
    """Store the queue, and give the name by which a link finds it."""
    project.require("annotator")
    name = hashlib.sha256(_STORED.dump_json(queue)).hexdigest()[:12]
    with project.database.writing() as transaction:
        queues.put(transaction, name, _STORED.dump_python(queue, mode="json"))
    return name


def kept_queue(project: Project, name: str) -> Queue | None:
    """An empty name stands for the main queue, which is None."""
    if not name:
        return None
    with project.database.reading() as transaction:
        content = queues.content(transaction, name) if name.isalnum() else None
    if content is None:
        raise G2GError("The queue in this link is no longer kept. Open it again from the search or the chart.")
    queue = _STORED.validate_python(content)
    return replace(queue, ids=present_ids(project, queue.ids))


def queue_of_hits(title: str, hits: Iterable[Hit]) -> Queue:
    """A word that hangs from another of its hit is marked first, since its arc is the one to look at."""
    marked: dict[int, list[int]] = {}
    for hit in hits:
        nodes = hit.nodes
        dependents = [word for head, word, _ in hit.entry.pair.target if head in nodes and word in nodes]
        marked[hit.entry.id] = list(dict.fromkeys([*marked.get(hit.entry.id, []), *dependents, *nodes]))
    return Queue(title, list(marked), marked)


def queue_of(
    project: Project,
    title: str,
    disputed: Collection[int],
    *,
    words: Mapping[int, Collection[int]] = {},
    round_id: int | None = None,
) -> Queue:
    """Those of the sentences that nobody has accepted, the most doubtful first. An audit must not know of disputes."""
    with project.database.reading() as transaction:
        wanted = set(disputed) - audits.in_open_audit(transaction).keys()
        ids = [number for number in sentences.open_by_priority(transaction) if number in wanted]
    return Queue(title, ids, {number: sorted(words[number]) for number in ids if number in words}, True, round_id)


def disputed_queue(project: Project, label: str) -> Queue:
    with project.database.reading() as transaction:
        disputed = predictions.disputed_in(transaction, rounds.newest_published(transaction), label)
    return replace(queue_of(project, f"Disputed: {label}", disputed), label=label)


def audit_queue(project: Project) -> Queue:
    sample = newest_sample(project)
    return Queue("Audit", sample.waiting if sample and sample.audit.open else [])


def conflict_queue(project: Project) -> Queue:
    project.require("adjudicator")
    with project.database.reading() as transaction:
        return Queue("Adjudication", sentences.with_status(transaction, "conflict"))


def upcoming(project: Project, queue: Queue | None, after: int | None, count: int) -> list[int]:
    """The next sentences. For a member of a team this leases them, and `after` too unless someone else has it."""
    name = project.person.name if project.person.in_team else None
    with project.database.reading() as transaction:
        ids = _next(transaction, name, queue, after, count)
        if not name or not (wanted := _to_lease(transaction, name, [after or 0, *ids])):
            return ids
    with project.database.writing() as transaction:
        if claims.free_among(transaction, name, wanted) != wanted:  # someone else was quicker
            ids = _next(transaction, name, queue, after, count)
            wanted = _to_lease(transaction, name, [after or 0, *ids])
        claims.put(transaction, [Claim(number, name, "leased", time.time() + LEASE_SECONDS) for number in wanted])
    return ids


def _next(transaction: Transaction, name: str | None, queue: Queue | None, after: int | None, count: int) -> list[int]:
    if not queue:
        return [number for number in claims.queue(transaction, count + 1, name) if number != after][:count]
    rest = queue.ids[queue.ids.index(after) + 1 if after in queue.ids else 0 :]
    if name:
        rest = rest[: count + len(claims.live(transaction))]
        free = claims.free_among(transaction, name, rest)
        rest = [number for number in rest if number in free]
    return rest[:count]


def _to_lease(transaction: Transaction, name: str, ids: Collection[int]) -> set[int]:
    """Those that are free, and that this person has no claim on or a lease that is half over."""
    now = time.time()
    held = {
        claim.sentence_id
        for claim in claims.live(transaction, name=name)
        if claim.expires is None or claim.expires > now + LEASE_SECONDS / 2
    }
    return claims.free_among(transaction, name, set(ids) - held)


def queue_line(project: Project, queue: Queue | None, current: int | None) -> str:
    if queue:
        place = f"{queue.ids.index(current) + 1} of " if current in queue.ids else ""
        return f"{queue.title} ({place}{len(queue.ids):,})"
    with project.database.reading() as transaction:
        plan = properties.PLAN.get(transaction)
        left = sentences.count_open(transaction) - (claims.count_spot_reviewed(transaction) if plan.spot else 0)
        is_spent = bool(plan.focus) and not _focus_is_next(transaction, plan)
        batch = len(claims.live(transaction, name=project.person.name, kind="assigned"))
        has_doubts = not project.start or bool(rounds.newest_published(transaction))
    order = plan.describe(has_doubts=has_doubts, is_spent=is_spent)
    return f"Your batch, {batch:,} left" if batch else f"{order}, {left:,} left"


def _focus_is_next(transaction: Transaction, plan: Plan) -> bool:
    """The sentences in focus come first, so the first unreviewed one tells whether any is left."""
    ids = claims.first_unreviewed(transaction)
    made = predictions.shown_for(transaction, ids)
    return any(
        (not plan.documents or one.document in plan.documents)
        and (not plan.labels or (one.id in made and words_with_label(made[one.id], plan.labels)))
        for one in sentences.by_ids(transaction, ids)
    )
