"""Format 4. Each step is a function, and uses no code of the product, which will change."""

import re

from alembic import op
from sqlalchemy import JSON, Text, cast, column, func, select, table

revision = "4"
down_revision = "3"


def upgrade() -> None:
    _rename_version_columns()
    _respell_rules()


def _respell_rules() -> None:
    """Backslashes, `E:` and repeated word lists now mean what they mean in Grew. Saved rules keep their old meaning."""

    def respelt(found: re.Match[str]) -> str:
        if text := found["regex"]:
            return re.sub(r'^re"E:', 're"[E]:', re.sub(r"\\.", lambda one: one[0] * (1 + (one[0] == "\\\\")), text))
        if text := found["text"]:
            return re.sub(r"\\(.)", lambda one: one[0] if one[1] in '\\"' else one[1], text)
        if name := found["list"]:  # the last one of a name used to replace the others
            return "" if re.search(rf"#BEGIN[ \t]+{name}\b", found.string[found.end() :]) else found[0]
        return f'"{found[0]}"' if found["label"] else found[0].replace("/E:", "/[E]:" if found["slashes"] else "/E:")

    string = r'"(?:[^"\\\n]|\\.)*"'
    tokens = re.compile(
        rf"%.*|#BEGIN[ \t]+(?P<list>\w+)[\s\S]*?#END|(?P<regex>re{string})|(?P<text>{string})|(?P<slashes>/E:)"
        r"|(?:(?<=[\[|^=])|(?<== )|(?<=source:)|(?<=target:))(?P<label>E:[^\s\]|,;}]+)"
    )
    rule_sets = table("rule_sets", column("id"), column("rules", JSON))
    for number, rules in op.get_bind().execute(select(rule_sets)).all():
        if (new := [[tokens.sub(respelt, text), is_on] for text, is_on in rules]) != rules:
            op.get_bind().execute(rule_sets.update().where(rule_sets.c.id == number).values(rules=new))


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
