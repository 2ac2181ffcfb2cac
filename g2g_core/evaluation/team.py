"""How a team's work stands: each person's progress, their agreement, batches and open comments."""

from collections import Counter, defaultdict
from itertools import combinations
from textwrap import shorten
from typing import NamedTuple

from g2g_core.evaluation.agreement import Agreement, measure, with_senses
from g2g_core.evaluation.effort import Effort, effort_of
from g2g_core.graphs.graph import Graph
from g2g_core.metrics.scores import Counts, score_graph
from g2g_core.project.accounts import existing_account, members
from g2g_core.project.project import Project
from g2g_core.review.double_annotation import finished_versions
from g2g_core.store import claims, comments, predictions, revisions, sentences
from g2g_core.store.claims import Claim
from g2g_core.store.records import Comment


class Member(NamedTuple):
    name: str
    role: str
    effort: Effort
    batch: int  # assigned sentences left
    open_comments: int
    shared: int  # sentences annotated by this person and another
    agreement: float | None  # labelled F1 with the others on those


class PeopleAgreement(NamedTuple):
    people: list[str]
    parsers: list[str]
    agreement: Agreement  # among the people alone
    pairs: dict[tuple[str, str], tuple[float, int]]  # labelled F1, and on how many sentences


def _double_annotated(project: Project) -> dict[int, tuple[dict[str, Graph], dict[str, Graph]]]:
    """Each person's and each parser's graph, for the sentences that two people finished with the same words."""
    found = {}
    with project.database.reading() as transaction:
        finished = {key: both for key, both in finished_versions(revisions.private(transaction)).items() if both[1:]}
        for stored in sentences.by_ids(transaction, finished):
            versions = finished[stored.id]
            if len(words := {one.token_hash for one in versions}) == 1:
                guess = predictions.of_sentence(transaction, versions[0].round_id, stored.id)
                parsers = dict(guess.members) if guess and words == {stored.token_hash} else {}
                found[stored.id] = {one.author: one.target or Graph() for one in versions}, parsers
    return found


def people_agreement(project: Project) -> PeopleAgreement | None:
    """Before adjudication. The parsers' graphs are those from before anyone had corrected the sentence."""
    if not (found := list(_double_annotated(project).values())):
        return None
    people, parsers = (sorted({name for both in found for name in both[side]}) for side in (0, 1))
    pairs = {}
    for first, second in combinations([*people, *parsers], 2):
        shared = [graphs for graphs in (ours | theirs for ours, theirs in found) if {first, second} <= graphs.keys()]
        if shared:
            counts = (score_graph(graphs[first], graphs[second], root=True).labelled for graphs in shared)
            pairs[first, second] = sum(counts, Counts()).f1, len(shared)
    rows = [[graphs.get(name) for name in people] for graphs, _ in found]
    agreement = measure(rows, len(people), trees=project.layers.target == "tree")
    return PeopleAgreement(people, parsers, with_senses(agreement, rows) if project.layers.senses else agreement, pairs)


def team_standing(project: Project) -> list[Member]:
    with project.database.reading() as transaction:
        steps = revisions.activity(transaction)
        batches = Counter(claim.name for claim in claims.live(transaction, kind="assigned"))
        remarks = Counter(comment.author for comment in comments.unresolved(transaction))
    shared = defaultdict[str, list[Counts]](list)
    for graphs, _ in _double_annotated(project).values():
        first, second = list(graphs.values())[:2]
        for name in graphs:
            shared[name].append(score_graph(first, second, root=True).labelled)
    roles: dict[str, str] = dict.fromkeys((step.author for step in steps), "no account")
    roles |= {person.name: person.role for person in members(project)}
    return [
        Member(
            name,
            roles[name],
            effort_of([step for step in steps if step.author == name]),
            batches[name],
            remarks[name],
            len(shared[name]),
            sum(shared[name], Counts()).f1 if shared[name] else None,
        )
        for name in sorted(roles, key=str.casefold)
    ]


def assign(project: Project, name: str, count: int) -> int:
    """Give a person the next sentences of the queue, until they are done or taken back. Counts them."""
    project.require("lead")
    with project.database.writing() as transaction:
        name = existing_account(transaction, name).name
        ids = claims.queue(transaction, count, name, unclaimed=True)
        claims.put(transaction, [Claim(number, name, "assigned") for number in ids])
    return len(ids)


def take_back(project: Project, name: str) -> int:
    """Counts the sentences that were left in the batch."""
    project.require("lead")
    with project.database.writing() as transaction:
        batch = claims.live(transaction, name=name, kind="assigned")
        claims.release(transaction, name=name, kind="assigned")
    return len(batch)


def open_comments(project: Project) -> list[Comment]:
    """Others' comments on a sentence that is still being annotated twice would give their version away."""
    with project.database.reading() as transaction:
        found = comments.unresolved(transaction)
        blind = {one.id for one in sentences.by_ids(transaction, {one.sentence_id for one in found}) if one.twice}
    person = project.person
    return [one for one in found if one.sentence_id not in blind or one.author == person.name or not person.in_team]


def resolve_comment(project: Project, comment: Comment) -> str:
    """Says what was done."""
    project.require("annotator" if comment.author == project.person.name else "adjudicator")
    with project.database.writing() as transaction:
        comments.resolve(transaction, comment)
    return f"Resolved the comment by {comment.author}: {shorten(comment.text, 80, placeholder='…')}"
