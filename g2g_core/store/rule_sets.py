"""The project's rules. Each change adds a version, so it can be told which rules someone saw."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import func, insert, select

from g2g_core.patterns.rule_set import RuleSet
from g2g_core.patterns.rules import Rule, parse_rule, relabelled
from g2g_core.store import properties
from g2g_core.store.database import Transaction
from g2g_core.store.renames import renamed_since
from g2g_core.store.tables import rule_sets

_NEWEST = select(rule_sets).order_by(rule_sets.c.id.desc()).limit(1)


class RuleVersion(NamedTuple):
    id: int = 0  # 0 before the first, with no rules
    author: str = ""
    created: float = 0
    description: str = ""  # of the change that made it
    rules: tuple[Rule, ...] = ()


def add(transaction: Transaction, rules: Sequence[Rule], author: str, description: str) -> None:
    row = {"id": newest_id(transaction) + 1, "author": author, "created": time.time(), "description": description}
    transaction.execute(insert(rule_sets).values(**row, rules=[(rule.text, rule.is_on) for rule in rules]))


def newest_id(transaction: Transaction) -> int:
    return transaction.scalar(select(func.max(rule_sets.c.id))) or 0


def newest(transaction: Transaction, *, up_to: int | None = None, before: float | None = None) -> RuleVersion:
    query = _NEWEST if up_to is None else _NEWEST.where(rule_sets.c.id <= up_to)
    row = transaction.execute(query if before is None else query.where(rule_sets.c.created <= before)).first()
    if not row:
        return RuleVersion()
    rules = tuple(parse_rule(text).switched(is_on) for text, is_on in row.rules)
    if renamed := renamed_since(transaction, row.created):
        rules = tuple(relabelled(rule, renamed.unless_deleted) for rule in rules)
    return RuleVersion(row.id, row.author, row.created, row.description, rules)


def in_force(transaction: Transaction, *, up_to: int | None = None, before: float | None = None) -> RuleSet:
    """Ready to run, under today's guideline."""
    version = newest(transaction, up_to=up_to, before=before)
    return RuleSet(version.rules, properties.GUIDELINE.get(transaction), version.id)
