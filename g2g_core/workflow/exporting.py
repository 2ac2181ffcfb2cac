"""The corpus as it stands, with each sentence's status and round."""

from collections.abc import Iterator

from g2g_core.graphs.guideline import TREE_RULES, Guideline
from g2g_core.graphs.pair import Pair
from g2g_core.graphs.sentence import Sentence
from g2g_core.graphs.validation import violations
from g2g_core.store import revisions, sentences
from g2g_core.store.database import Transaction
from g2g_core.workflow.project import Entry, Project

_ANY_TREE = Guideline(name="tree", rules=TREE_RULES, root_label="")


def export(project: Project, *, status_comments: bool = True, accepted_only: bool = False) -> Iterator[Sentence]:
    with project.database.reading() as transaction:
        for stored in sentences.in_corpus(transaction):
            [entry] = project.entries([stored])
            if accepted_only and not entry.accepted:
                continue
            if project.layers.target == "tree" and not _is_tree(entry.pair):
                entry = _last_tree(project, transaction, entry)
            sentence = project.layers.converted(entry.pair)
            if status_comments:
                sentence = sentence.with_comment("g2g_status", entry.stored.status)
                sentence = sentence.with_comment("g2g_round", str(_round(entry)))
            yield sentence


def _round(entry: Entry) -> int:
    """The round that made the graph, or that its annotator started from. Drafts and given graphs are round 0."""
    revision = entry.stored.revision
    whole = revision and revision.target is not None and revision.settled is None
    return (revision.round_id if revision and whole else entry.stored.round_id) or 0


def _is_tree(pair: Pair) -> bool:
    return all(violation.rule == "unknown label" for violation in violations(pair, _ANY_TREE))


def _last_tree(project: Project, transaction: Transaction, entry: Entry) -> Entry:
    """HEAD and DEPREL cannot hold a draft that is no tree, so the last version that was one stands in."""
    for revision in reversed(revisions.history(transaction, entry.id)):
        if not (revision.refused or revision.private) and _is_tree(pair := project.pair_at(entry.stored, revision)):
            return Entry(entry.stored._replace(revision=revision), pair)
    return Entry(entry.stored._replace(revision=None, status="unreviewed"), project.pair_at(entry.stored, None))
