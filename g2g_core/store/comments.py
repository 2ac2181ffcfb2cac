"""Comments on sentences and arcs."""

from collections.abc import Collection

from sqlalchemy import ColumnElement, delete, insert, select, update

from g2g_core.store.database import Transaction
from g2g_core.store.records import Comment
from g2g_core.store.tables import comments, sentences


def add(transaction: Transaction, comment: Comment) -> None:
    """A comment that arrives twice is stored once."""
    if not _select(transaction, comments.c.writer == comment.writer, comments.c.number == comment.number):
        transaction.execute(insert(comments).values(comment._asdict()))


def add_all(transaction: Transaction, new: Collection[Comment]) -> None:
    if new:
        transaction.execute(insert(comments), [comment._asdict() for comment in new])


def change(transaction: Transaction, comment: Comment, text: str) -> None:
    """With no text it is deleted."""
    same = comments.c.writer == comment.writer, comments.c.number == comment.number
    transaction.execute(update(comments).where(*same).values(text=text) if text else delete(comments).where(*same))


def remove_by(transaction: Transaction, writer: str) -> None:
    transaction.execute(delete(comments).where(comments.c.writer == writer))


def _select(transaction: Transaction, *conditions: ColumnElement[bool]) -> list[Comment]:
    query = select(*(comments.c[name] for name in Comment._fields)).where(*conditions).order_by(comments.c.id)
    return [Comment._make(row) for row in transaction.execute(query)]


def on_sentences(transaction: Transaction, ids: Collection[int]) -> list[Comment]:
    return _select(transaction, comments.c.sentence_id.in_(ids))


def unresolved(transaction: Transaction) -> list[Comment]:
    """Those on a sentence that was split or joined have gone to the new ones."""
    retired = select(sentences.c.id).where(sentences.c.status == "retired")
    return _select(transaction, ~comments.c.resolved, comments.c.sentence_id.not_in(retired))


def resolve(transaction: Transaction, comment: Comment) -> None:
    same = comments.c.writer == comment.writer, comments.c.number == comment.number
    transaction.execute(update(comments).where(*same).values(resolved=True))
