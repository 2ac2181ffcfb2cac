"""Format 4. Each step is a function, and uses no code of the product, which will change."""

from alembic import op
from sqlalchemy import JSON, Text, cast, column, func, table

revision = "4"
down_revision = "3"


def upgrade() -> None:
    _rename_version_columns()


def _rename_version_columns() -> None:
    """Rows that wait in `set_aside` for an undo have the columns' names as keys."""
    for name in ("sentences", "revisions", "predictions", "opinions"):
        op.execute(f"ALTER TABLE {name} RENAME COLUMN wording TO token_hash")
    for name in ("revisions", "exchanged"):
        op.execute(f"ALTER TABLE {name} RENAME COLUMN edition TO source_version")
    kept = table("set_aside", column("name"), column("row"))
    text = func.replace(cast(kept.c.row, Text), '"wording":', '"token_hash":')
    text = func.replace(text, '"edition":', '"source_version":')
    is_sqlite = op.get_bind().dialect.name == "sqlite"  # there JSON is text, and a cast to it gives a number
    having_versions = kept.c.name.in_(["sentences", "taken out", "predictions", "opinions"])
    op.execute(kept.update().where(having_versions).values(row=text if is_sqlite else cast(text, JSON)))
