"""What the review has cost, and what each round got for it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import mean
from typing import NamedTuple

from g2g_core.graphs.graph import changed_nodes
from g2g_core.project.project import Project
from g2g_core.project.round_record import Report
from g2g_core.rounds.inputs import is_bundled
from g2g_core.rounds.schedule import Round, all_rounds
from g2g_core.store import revisions, sentences
from g2g_core.store.records import TRAINED_ON, Step

_BREAK_SECONDS = 300  # a longer gap between two saves is a break, and does not count


class Effort(NamedTuple):
    sentences: int  # accepted whole
    words: int  # in those, and settled in spot review
    minutes: float


class Accuracy(NamedTuple):
    lf: float
    low: float
    high: float
    sentences: int


class Point(NamedTuple):
    round_id: int
    effort: Effort  # when the round began
    accuracy: Accuracy | None
    corrections: float | None  # words changed per sentence, in those accepted from this round's graphs
    agreement: float | None


def effort_of(steps: Sequence[Step]) -> Effort:
    """A sentence counts once for each person who reviewed it."""
    words: dict[tuple[str, int], int] = {}
    whole, last, seconds = set(), dict[str, float](), 0.0
    for step in steps:
        gap = step.created - last.get(step.author, step.created)
        seconds += gap if gap <= _BREAK_SECONDS else 0
        last[step.author] = step.created
        if step.status in TRAINED_ON:
            words[step.author, step.sentence_id] = step.words
            whole.add((step.author, step.sentence_id))
        elif step.status == "spot":
            words[step.author, step.sentence_id] = len(step.settled or ())
    return Effort(len(whole), sum(words.values()), seconds / 60)


def rounds_of_progress(project: Project) -> list[Round]:
    """The published ones, without those that only made a pruned round's graphs again."""
    return [one for one in all_rounds(project) if one.state == "published" and not project.report(one.id).copy_of]


def accuracy_of(project: Project, report: Report) -> Accuracy | None:
    """None unless it was measured on the user's own sentences. Rounds of format 2 also held out bundled examples."""
    with project.database.reading() as transaction:
        held_out = {revision.sentence_id for revision in revisions.by_ids(transaction, report.held_out)}
        if report.lf is None or any(map(is_bundled, sentences.by_ids(transaction, held_out))):
            return None
    return Accuracy(report.lf, *(report.interval or (report.lf, report.lf)), len(held_out))


def learning_curve(project: Project) -> Iterator[Point]:
    changes = defaultdict[int | None, list[int]](list)
    with project.database.reading() as transaction:
        steps = revisions.activity(transaction)
        for stored in sentences.parallel_set(transaction):
            revision = stored.revision
            if stored.predicted and revision and revision.target and revision.token_hash == stored.token_hash:
                changes[stored.round_id].append(len(changed_nodes(stored.predicted, revision.target)))
    for one in rounds_of_progress(project):
        report, effort = project.report(one.id), effort_of([step for step in steps if step.created < one.started])
        corrections = mean(changes[one.id]) if changes[one.id] else None
        yield Point(one.id, effort, accuracy_of(project, report), corrections, report.overall_agreement)
