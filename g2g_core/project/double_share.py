"""Which sentences are to be annotated twice."""

import zlib

from g2g_core.graphs.errors import G2GError
from g2g_core.project.project import Project
from g2g_core.store import audits, properties, sentences
from g2g_core.store.database import Transaction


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
