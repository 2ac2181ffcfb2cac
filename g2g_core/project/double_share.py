"""Which sentences are to be annotated twice, and ending the wait for a second version."""

import time
import zlib
from collections.abc import Iterable
from dataclasses import replace

from g2g_core.graphs.errors import G2GError
from g2g_core.project.project import Project
from g2g_core.store import audits, claims, properties, revisions, sentences
from g2g_core.store.database import Transaction
from g2g_core.store.records import OPEN, Revision


def double_share(project: Project) -> float:
    with project.database.reading() as transaction:
        return properties.DOUBLE_SHARE.get(transaction)


def set_double_share(project: Project, share: float) -> None:
    """It applies to the sentences that nobody has begun. Those that wait for a second version go on waiting."""
    project.require("lead")
    if not 0 <= share <= 1:
        raise G2GError("The share to annotate twice lies between 0 and 100%.")
    with project.database.writing() as transaction:
        properties.DOUBLE_SHARE.set(transaction, share)
        choose_doubles(project, transaction)


def choose_doubles(project: Project, transaction: Transaction) -> None:
    """By a hash of each id, so that a larger share includes the sentences of a smaller one."""
    share = properties.DOUBLE_SHARE.get(transaction)
    free = set(sentences.untouched(transaction)) - set(audits.in_open_audit(transaction))
    draws = {number: zlib.crc32(f"{project.uid} {number}".encode()) / 2**32 for number in free}
    sentences.change(transaction, {number: {"twice": draw < share} for number, draw in draws.items()})


def _own_versions(transaction: Transaction) -> list[Revision]:
    """Each person's last version of each sentence that is still being annotated twice, the oldest first."""
    if not (twice := set(sentences.annotated_twice(transaction))):
        return []
    private = (one for one in revisions.private(transaction) if one.sentence_id in twice and one.target is not None)
    last = {(one.sentence_id, one.author): one for one in private}
    still_open = {one.id for one in sentences.by_ids(transaction, {key[0] for key in last}) if one.status in OPEN}
    return sorted((one for one in last.values() if one.sentence_id in still_open), key=lambda one: one.id)


def waiting_versions(transaction: Transaction) -> dict[int, Revision]:
    """By sentence, the versions that one person has accepted, and that wait for a second person's."""
    return {one.sentence_id: one for one in _own_versions(transaction) if one.status == "accepted"}


def stop_waiting(project: Project) -> int:
    """Accept each waiting version as its sentence's graph, checked by one person. Counts them.

    Those of a blind audit go on waiting, since they may have been made with the model's graph in view.
    """
    project.require("lead")
    with project.database.writing() as transaction:
        hidden = audits.hidden_ids(transaction)
        waiting = [one for number, one in waiting_versions(transaction).items() if number not in hidden]
        _publish(transaction, waiting)
    return len(waiting)


def end_double_annotation(transaction: Transaction) -> None:
    """For a project that loses its accounts, where no second version can come. Drafts are published too."""
    hidden = audits.hidden_ids(transaction)
    begun = {one.sentence_id: one for one in _own_versions(transaction) if one.sentence_id not in hidden}
    _publish(transaction, (begun | waiting_versions(transaction)).values())


def _publish(transaction: Transaction, private: Iterable[Revision]) -> None:
    made = [
        replace(one, parent_id=one.id, created=time.time(), writer=f"published-{one.id}", private=False)
        for one in private
    ]
    revisions.append_all(transaction, made)
    sentences.change(transaction, {one.sentence_id: {"twice": False} for one in made})
    claims.release_all(transaction, [one.sentence_id for one in made])
