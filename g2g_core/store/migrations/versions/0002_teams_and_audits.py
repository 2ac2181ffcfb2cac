"""Format 2: accounts, claims, double annotation, audits, and rounds that any machine can run."""

from alembic import op
from sqlalchemy import JSON, Boolean, Column, Float, ForeignKey, Integer, String, Text, false

revision = "2"
down_revision = "1"


def upgrade() -> None:
    for table, name in (("sentences", "twice"), ("revisions", "private"), ("comments", "resolved")):
        op.add_column(table, Column(name, Boolean, nullable=False, server_default=false()))
    op.add_column("sentences", Column("position", Integer, nullable=False, server_default="0"))
    op.execute("UPDATE sentences SET position = id")
    op.create_index("ix_sentences_position", "sentences", ["position"])
    op.add_column("rounds", Column("request", JSON, nullable=False, server_default="{}"))
    op.add_column("rounds", Column("log", JSON, nullable=False, server_default="[]"))
    op.add_column("rounds", Column("machine", Text, nullable=False, server_default=""))
    op.add_column("rounds", Column("heartbeat", Float, nullable=False, server_default="0"))
    op.create_table(
        "audits",
        Column("id", Integer, primary_key=True),
        Column("created", Float, nullable=False),
        Column("round_id", Integer, nullable=False),
        *(Column(name, Boolean, nullable=False) for name in ("blind", "open")),
        Column("frame", JSON, nullable=False),
    )
    op.create_table(
        "audited",
        Column("audit_id", Integer, ForeignKey("audits.id"), primary_key=True),
        Column("sentence_id", Integer, ForeignKey("sentences.id"), primary_key=True),
        *(Column(name, Integer, nullable=False) for name in ("turn", "stratum")),
        Column("graph", JSON, nullable=False),
    )
    op.create_table(
        "accounts",
        Column("name", Text, primary_key=True),
        Column("role", String, nullable=False),
        Column("password_hash", Text),
    )
    op.create_table(
        "sessions",
        Column("token_hash", String, primary_key=True),
        Column("name", Text, nullable=False),
        Column("expires", Float, nullable=False),
    )
    op.create_table(
        "attempts",
        Column("name", Text, primary_key=True),
        Column("failures", Integer, nullable=False),
        Column("last", Float, nullable=False),
    )
    op.create_table(
        "claims",
        Column("sentence_id", Integer, ForeignKey("sentences.id"), primary_key=True),
        Column("name", Text, primary_key=True),
        Column("kind", String, nullable=False),
        Column("expires", Float),
    )
    op.create_index("claims_of_person", "claims", ["name", "kind"])
