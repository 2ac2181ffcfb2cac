"""The project's rules. Each change adds a version, so it can be told which rules someone saw."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import func, insert, select

from g2g_core.patterns.rule_set import RuleSet
from g2g_core.patterns.rules import Rule, parse_rule, relabelled
from g2g_core.store import properties
from g2g_core.store.database import Transaction
from g2g_core.store.renames import RenameLog
from g2g_core.store.tables import rule_sets

_NEWEST = select(rule_sets).order_by(rule_sets.c.id.desc()).limit(1)


class RuleVersion(NamedTuple):
    id: int = 0  # 0 before the first, with no rules
    author: str = ""
    created: float = 0
    description: str = ""  # of the change that made it
    rules: tuple[Rule, ...] = ()


def add(transaction: Transaction, rules: Sequence[Rule], author: str, description: str) -> None:
    """A rule that one of the last two versions has keeps its stored text and time, so that a merge can be undone."""
    now, log = time.time(), RenameLog(transaction)
    last = list(transaction.scalars(select(rule_sets.c.rules).order_by(rule_sets.c.id.desc()).limit(2)))
    known = {_as_today(text, moment, log).text: (text, moment) for one in last[::-1] for text, _, moment in one}
    dated = [(text, rule.is_on, moment) for rule in rules for text, moment in [known.get(rule.text, (rule.text, now))]]
    row = {"id": newest_id(transaction) + 1, "author": author, "created": now, "description": description}
    transaction.execute(insert(rule_sets).values(**row, rules=dated))


def _as_today(text: str, moment: float, log: RenameLog) -> Rule:
    return relabelled(parse_rule(text), renamed.unless_deleted) if (renamed := log.since(moment)) else parse_rule(text)


def newest_id(transaction: Transaction) -> int:
    return transaction.scalar(select(func.max(rule_sets.c.id))) or 0


def newest(transaction: Transaction, *, up_to: int | None = None, before: float | None = None) -> RuleVersion:
    query = _NEWEST if up_to is None else _NEWEST.where(rule_sets.c.id <= up_to)
    row = transaction.execute(query if before is None else query.where(rule_sets.c.created <= before)).first()
    if not row:
        return RuleVersion()
    log = RenameLog(transaction)
    rules = tuple(_as_today(text, moment, log).switched(is_on) for text, is_on, moment in row.rules)
    return RuleVersion(row.id, row.author, row.created, row.description, rules)


def in_force(transaction: Transaction, *, up_to: int | None = None, before: float | None = None) -> RuleSet:
    """Ready to run, under today's guideline."""
    version = newest(transaction, up_to=up_to, before=before)
    return RuleSet(version.rules, properties.GUIDELINE.get(transaction), version.id)
