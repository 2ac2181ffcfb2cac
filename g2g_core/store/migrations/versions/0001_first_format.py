"""Format 1."""

from alembic import op
from sqlalchemy import JSON, Boolean, Column, Float, ForeignKey, Integer, String, Text

revision = "1"
down_revision = None


def upgrade() -> None:
    op.create_table("properties", Column("key", String, primary_key=True), Column("value", JSON, nullable=False))
    op.create_table(
        "sentences",
        Column("id", Integer, primary_key=True),
        *(Column(name, Text, nullable=False) for name in ("name", "document", "file", "conllu")),
        Column("words", Integer, nullable=False),
        *(Column(name, Boolean, nullable=False) for name in ("in_corpus", "held_out", "flagged")),
        Column("status", String, nullable=False),
        Column("revision_id", Integer),
        Column("round_id", Integer),
        Column("priority", Float, nullable=False),
    )
    op.create_index("sentences_queue", "sentences", ["status", "priority"])
    op.create_table(
        "revisions",
        Column("id", Integer, primary_key=True),
        Column("sentence_id", Integer, ForeignKey("sentences.id"), nullable=False, index=True),
        Column("parent_id", Integer, ForeignKey("revisions.id")),
        Column("round_id", Integer),
        Column("author", Text, nullable=False),
        Column("created", Float, nullable=False),
        *(Column(name, String, nullable=False) for name in ("status", "origin", "writer")),
        Column("conllu", Text),
        Column("target", JSON),
        Column("settled", JSON),
        Column("number", Integer, nullable=False),
        Column("refused", Boolean, nullable=False),
    )
    op.create_index("revisions_once", "revisions", ["writer", "number", "sentence_id"], unique=True)
    op.create_table(
        "rounds",
        Column("id", Integer, primary_key=True, autoincrement=False),
        Column("state", String, nullable=False),
        *(Column(name, Text, nullable=False) for name in ("step", "error")),
        *(Column(name, Float, nullable=False) for name in ("progress", "started")),
        Column("finished", Float),
        Column("report", JSON, nullable=False),
    )
    op.create_table(
        "predictions",
        Column("round_id", Integer, ForeignKey("rounds.id"), primary_key=True),
        Column("sentence_id", Integer, ForeignKey("sentences.id"), primary_key=True),
        *(Column(name, JSON, nullable=False) for name in ("graph", "detail")),
    )
    op.create_table(
        "opinions",
        Column("name", Text, primary_key=True),
        Column("sentence_id", Integer, ForeignKey("sentences.id"), primary_key=True),
        Column("graph", JSON, nullable=False),
    )
    op.create_table(
        "disputes",
        Column("round_id", Integer, ForeignKey("rounds.id"), nullable=False, index=True),
        Column("sentence_id", Integer, ForeignKey("sentences.id"), nullable=False),
        *(Column(name, Text, nullable=False) for name in ("first_label", "second_label")),
    )
    op.create_table(
        "comments",
        Column("id", Integer, primary_key=True),
        Column("sentence_id", Integer, ForeignKey("sentences.id"), nullable=False, index=True),
        *(Column(name, Text, nullable=False) for name in ("author", "about", "text")),
        Column("created", Float, nullable=False),
        Column("writer", String, nullable=False),
        Column("number", Integer, nullable=False),
    )
    op.create_index("comments_once", "comments", ["writer", "number"], unique=True)
